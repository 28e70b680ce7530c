//! The thread that saves snapshots, so that no speaker waits for one.
//!
//! The writer hands over the net changes to its state, a few rows at a time. When a snapshot is due, the thread applies
//! them to the last one, and writes the result in small transactions that take turns with the writer's. If the changes
//! do not start at the last snapshot, as after a crash, a change of rules or a failure here, it replays the log up to
//! where they do start. So a failure only puts the work off.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use super::error::{Result, StoreError};
use super::replica::Replica;
use super::snapshots::{self, Manifest, Transact};
use super::storage::database::Database;
use super::stored_log::StoredLog;
use crate::conversation::{Snapshot, SnapshotChanges};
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

/// What some committed records did to the state.
#[derive(Debug)]
pub struct Progress {
    /// The changes lead from the state after the record at the start to the state after the one at the end.
    pub records: Range<u64>,
    pub changes: SnapshotChanges,
    /// No snapshot is saved within a batch, however small the state is.
    pub ends_batch: bool,
}

impl Progress {
    /// Both together or, if there is a gap between them, the later.
    fn followed_by(mut self, later: Self) -> Self {
        let ends_batch = self.ends_batch || later.ends_batch;
        if self.records.end != later.records.start {
            return Self { ends_batch, ..later };
        }
        self.changes.append(later.changes);
        Self { records: self.records.start..later.records.end, changes: self.changes, ends_batch }
    }
}

/// The running thread. Dropping this stops it at its next write, and waits for that.
#[derive(Debug)]
pub struct Maintenance {
    progress: Option<Sender<Progress>>,
    is_stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Maintenance {
    pub fn start(writer: &Database, write_lock: Arc<FairLock>) -> Result<Self> {
        let ((progress, reports), is_stopping) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let worker =
            Worker { database: writer.connect_for_maintenance()?, write_lock, is_stopping: Arc::clone(&is_stopping) };
        let thread = std::thread::Builder::new().name("maintenance".into()).stack_size(STACK_BYTES);
        let thread = thread.spawn(move || worker.run(&reports)).map_err(StoreError::failed)?;
        Ok(Self { progress: Some(progress), is_stopping, thread: Some(thread) })
    }

    pub fn report(&self, progress: Progress) {
        _ = self.progress.as_ref().map(|sender| sender.send(progress));
    }
}

impl Drop for Maintenance {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::Relaxed);
        self.progress = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    database: Database,
    write_lock: Arc<FairLock>,
    is_stopping: Arc<AtomicBool>,
}

impl Worker {
    fn run(self, reports: &Receiver<Progress>) {
        let mut unsaved = None;
        while let Ok(next) = reports.recv()
            && !self.is_stopping.load(Ordering::Relaxed)
        {
            unsaved = unsaved.into_iter().chain([next]).chain(reports.try_iter()).reduce(Progress::followed_by);
            let is_due = |progress: &mut Progress| {
                std::mem::take(&mut progress.ends_batch)
                    && Manifest::read(&self.database).is_ok_and(|last| last.is_stale_at(progress.records.end))
            };
            _ = unsaved.take_if(is_due).map(|progress| self.save(progress));
        }
    }

    fn save(&self, Progress { records, changes, .. }: Progress) -> Result<()> {
        let transact: Transact<'_> = &|write| {
            if self.is_stopping.load(Ordering::Relaxed) {
                return Err(StoreError::Failed("the store is closing".into()));
            }
            let _turn = self.write_lock.lock();
            self.database.writing(write)
        };
        let mut snapshot = self.snapshot_after(records.start)?;
        changes.apply_to(&mut snapshot);
        snapshots::save(&self.database, records.end, &snapshot, transact)
    }

    fn snapshot_after(&self, record: u64) -> Result<Snapshot> {
        if Manifest::read(&self.database)?.record == record
            && let Some((_, saved)) = snapshots::load(&self.database)?
        {
            return Ok(saved);
        }
        let log = StoredLog::new(self.database.connect_for_maintenance()?);
        Ok(Replica::load_until(log, Some(record), Limits::default())?.engine.snapshot())
    }
}
