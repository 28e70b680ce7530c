//! Making a store's file, and locking it.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::store::error::{Result, StoreError};

/// The most symbolic links followed in a row, as in Linux.
const MOST_LINKS: usize = 40;

/// Lets `fill` write a draft and then gives the draft the name `path`, so that a crash leaves all of the file or none.
///
/// Gives `false` if there is a file at `path` already. The new file is for its owner alone.
pub fn create_atomically(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
    let failed = |cause| StoreError::Create { path: path.to_owned(), cause };
    if path.try_exists().map_err(failed)? {
        return Ok(false);
    }
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let links = std::iter::successors(Some(std::path::absolute(path).map_err(failed)?), follow);
    let path = links.take(MOST_LINKS).last().unwrap_or_default();
    let folder = path.parent().unwrap_or(&path);
    let draft = tempfile::Builder::new().prefix(".spondeo-draft-").tempfile_in(folder).map_err(failed)?;
    fill(draft.path())?;
    draft.as_file().sync_all().map_err(failed)?;
    // Once the file has its name, closing a handle on it would release this process's SQLite locks.
    let draft = draft.into_temp_path();

    // Only Unix can open a folder. Its lock keeps a second creator from deleting the first one's write-ahead log.
    let folder = File::open(folder).ok().inspect(|folder| _ = folder.lock());
    if path.exists() {
        return Ok(false);
    }
    // SQLite would replay into the new file whatever a deleted store left under the same name.
    for suffix in ["-wal", "-shm", "-journal"] {
        match std::fs::remove_file(with_suffix(&path, suffix)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(failed(cause)),
            _ => {}
        }
    }
    match draft.persist_noclobber(&path).map_err(|refusal| refusal.error) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
        outcome => outcome.and_then(|()| folder.iter().try_for_each(File::sync_all)).map(|()| true).map_err(failed),
    }
}

/// Makes this process the store's one writer, until the file is dropped or the process ends.
///
/// The lock is on a file of its own, because closing any handle on the database would release SQLite's locks.
pub fn lock(store: &Path) -> Result<File> {
    let path = with_suffix(&store.canonicalize().map_err(StoreError::failed)?, "-lock");
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).truncate(false).write(true).open(&path).map_err(TryLockError::Error);
    file.and_then(|file| file.try_lock().map(|()| file)).map_err(|error| match error {
        TryLockError::WouldBlock => StoreError::InUse,
        TryLockError::Error(cause) => StoreError::Lock { path, cause },
    })
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.to_owned();
    path.as_mut_os_string().push(suffix);
    path
}
