//! The thread that writes the index and snapshots, so that no speaker waits for either.
//!
//! It follows the log on a connection and an engine of its own, and writes in small transactions that take turns with
//! the writer's. All that it writes can be derived from the log again, so a failure only puts the work off.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use super::error::{Result, StoreError};
use super::index::deferred::{BATCH_WEIGHT, DeferredIndex, Transact};
use super::records;
use super::replica::Replica;
use super::snapshots::{self, Manifest};
use super::storage::database::Database;
use super::stored_log::StoredLog;
use crate::limits::Limits;

/// Values nest deeply, and are read, written and dropped by recursion.
const STACK_BYTES: usize = 8 << 20;

/// A lock that two threads get in turn. SQLite's own lock makes the loser sleep for up to 100 ms, and is not fair.
#[derive(Debug, Default)]
pub struct FairLock {
    /// Held by the thread that is next, so that the other cannot release the lock and take it straight back.
    next: Mutex<()>,
    held: Mutex<()>,
}

impl FairLock {
    pub fn lock(&self) -> MutexGuard<'_, ()> {
        let _next = self.next.lock().unwrap_or_else(PoisonError::into_inner);
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The running thread. Dropping this stops it at its next write, and waits for that.
#[derive(Debug)]
pub struct Maintenance {
    wakeups: SyncSender<()>,
    is_stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Maintenance {
    pub fn start(writer: &Database, write_lock: Arc<FairLock>) -> Result<Self> {
        let ((wakeups, woken), is_stopping) = (mpsc::sync_channel(1), Arc::<AtomicBool>::default());
        let worker =
            Worker { database: writer.connect_for_maintenance()?, write_lock, is_stopping: Arc::clone(&is_stopping) };
        let thread = std::thread::Builder::new().name("maintenance".into()).stack_size(STACK_BYTES);
        let thread = thread.spawn(move || worker.run(&woken)).map_err(StoreError::failed)?;
        Ok(Self { wakeups, is_stopping, thread: Some(thread) })
    }

    /// Says that another batch of records has been committed.
    pub fn wake(&self) {
        _ = self.wakeups.try_send(());
    }
}

impl Drop for Maintenance {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        self.wake();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    database: Database,
    write_lock: Arc<FairLock>,
    is_stopping: Arc<AtomicBool>,
}

impl Worker {
    fn run(self, woken: &Receiver<()>) {
        let transact: Transact<'_> = &|write| {
            if self.is_stopping.load(Ordering::Relaxed) {
                return Err(StoreError::Failed("the store is closing".into()));
            }
            let _turn = self.write_lock.lock();
            self.database.writing(write)
        };
        let mut replica = None;
        while !self.is_stopping.load(Ordering::Relaxed)
            && woken.recv().is_ok()
            && !self.is_stopping.load(Ordering::Relaxed)
        {
            _ = self.write_index(transact).and_then(|()| self.write_snapshot(&mut replica, transact));
        }
    }

    fn write_index(&self, transact: Transact<'_>) -> Result<()> {
        let (mut index, last) = (DeferredIndex::default(), records::last(&self.database)?);
        while index.end < last {
            index.catch_up(&self.database, last, 4 * BATCH_WEIGHT)?;
            index.write(&self.database, transact)?;
        }
        Ok(())
    }

    fn write_snapshot(&self, kept: &mut Option<Replica>, transact: Transact<'_>) -> Result<()> {
        if !Manifest::read(&self.database)?.is_stale_at(records::last(&self.database)?) {
            return Ok(());
        }
        let open = || Replica::load(StoredLog::new(self.database.connect_for_maintenance()?), Limits::default());
        let replica = kept.take().map_or_else(open, Ok)?;
        let replica = kept.insert(replica);
        replica.catch_up()?;
        snapshots::save(&self.database, replica.record(), &replica.engine.snapshot(), transact)
    }
}
