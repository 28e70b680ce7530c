/* Preloaded into the binary to make its disk or its clock fail.
 *
 * KILL_AT_WRITE=N   The process is killed just before its Nth write or sync of a store.
 * FAIL_SYNC_IF=FILE While FILE exists, a sync fails with EIO. What was written stays in the file.
 * CLOCK_ERROR=N     The time of day is N seconds ahead.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void count_write(void) {
    static long count;
    const char *last = getenv("KILL_AT_WRITE");
    if (last && ++count == atol(last)) raise(SIGKILL);
}

ssize_t pwrite64(int file, const void *bytes, size_t length, off64_t offset) {
    count_write();
    return syscall(SYS_pwrite64, file, bytes, length, offset);
}

ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset) {
    return pwrite64(file, bytes, length, offset);
}

int fsync(int file) {
    const char *flag = getenv("FAIL_SYNC_IF");
    count_write();
    if (flag && access(flag, F_OK) == 0) {
        errno = EIO;
        return -1;
    }
    return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    return fsync(file);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    const char *error = getenv("CLOCK_ERROR");
    int outcome = syscall(SYS_clock_gettime, clock, time);
    if (error && clock == CLOCK_REALTIME) time->tv_sec += atol(error);
    return outcome;
}
