//! Fits the connections within the process's limit on open files.
//!
//! Connections must never take the descriptors that the store needs, or reads and writes would fail under load.

use std::num::NonZeroUsize;

/// So many connections past the limit are told why they are refused. Any more are just closed.
pub(super) const MOST_TURNED_AWAY: usize = 32;
/// For the store's writer and readers, the runtime and the standard streams.
const OTHER_FILES: usize = 64;

/// Raises the soft limit as far as these connections need, and gives how many of them fit under it.
pub(super) fn make_room_for(connections: NonZeroUsize) -> NonZeroUsize {
    let reserved = MOST_TURNED_AWAY + OTHER_FILES;
    let wanted = connections.get().saturating_add(reserved);
    // On macOS this also keeps under `kern.maxfilesperproc`. A system that has no such limit grants what is asked.
    let granted = rlimit::increase_nofile_limit(wanted as u64).map_or(wanted, |it| it.try_into().unwrap_or(wanted));
    NonZeroUsize::new(granted.saturating_sub(reserved)).unwrap_or(NonZeroUsize::MIN).min(connections)
}
