//! Undoing. Transactions nest, and what they do becomes final only when the outermost one is committed.

use std::ops::{Deref, DerefMut};

use super::engine::Engine;
use super::position::Checkpoint;

/// An open transaction, through which the engine is used. Dropping it undoes all that was done.
///
/// ```
/// # use spondeo::{Engine, Rules};
/// # let mut engine = Engine::new(&Rules::load(["pfp"])?)?;
/// let mut trial = engine.transaction();
/// trial.apply(&"ann -> bob: propose add(bob, ann, sing)".parse()?)?;
/// drop(trial);
/// assert_eq!(engine.seq(), 0);
/// # Ok::<(), spondeo::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a transaction is rolled back when it is dropped"]
pub struct Transaction<'a> {
    engine: &'a mut Engine,
    mark: Mark,
}

impl Transaction<'_> {
    /// Keeps what was done.
    #[inline]
    pub fn commit(self) {
        self.engine.keep_since(&self.mark);
    }
}

impl Drop for Transaction<'_> {
    #[inline]
    fn drop(&mut self) {
        self.engine.undo_since(&self.mark);
    }
}

impl Deref for Transaction<'_> {
    type Target = Engine;

    #[inline]
    fn deref(&self) -> &Engine {
        self.engine
    }
}

impl DerefMut for Transaction<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Engine {
        self.engine
    }
}

/// The start of a transaction that outlives a scope. Hand it back to [`Engine::commit`] or [`Engine::rollback`].
///
/// Once its transaction has ended it is stale, and those calls ignore it, as they do a mark of another engine.
#[derive(Debug)]
#[must_use = "a transaction stays open, and holds memory, until it is committed or rolled back"]
pub struct Mark {
    engine: u64,
    number: u64,
    depth: usize,
}

impl Engine {
    /// Opens a transaction that is rolled back when it is dropped, unless it is committed first.
    #[inline]
    pub fn transaction(&mut self) -> Transaction<'_> {
        Transaction { mark: self.begin(), engine: self }
    }

    /// Lets `explore` apply utterances, move the clock and query, and then undoes all that it did.
    pub fn supposing<T>(&mut self, explore: impl FnOnce(&mut Self) -> T) -> T {
        explore(&mut self.transaction())
    }

    /// Keeps what `work` does if it succeeds, and otherwise undoes it.
    pub(crate) fn atomically<T, E>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        let mut transaction = self.transaction();
        work(&mut transaction).inspect(|_| transaction.commit())
    }

    /// Opens a transaction that stays open until its mark is handed back. Ending one ends those opened inside it.
    #[inline]
    pub fn begin(&mut self) -> Mark {
        let open = &mut self.transactions;
        open.begun += 1;
        open.checkpoints.push(Checkpoint {
            number: open.begun,
            position: self.position.clone(),
            savepoint: self.machine.savepoint(),
            extent: self.extent,
            superseded: self.superseded.len(),
            editions: self.editions.len(),
        });
        Mark { engine: open.engine, number: open.begun, depth: open.checkpoints.len() - 1 }
    }

    /// Keeps what was done since the mark.
    pub fn commit(&mut self, mark: Mark) {
        self.keep_since(&mark);
    }

    /// Undoes what was done since the mark.
    pub fn rollback(&mut self, mark: Mark) {
        self.undo_since(&mark);
    }

    #[inline]
    fn is_open(&self, mark: &Mark) -> bool {
        let open = &self.transactions;
        open.checkpoints.get(mark.depth).is_some_and(|it| it.number == mark.number) && open.engine == mark.engine
    }

    #[inline]
    fn keep_since(&mut self, mark: &Mark) {
        if !self.is_open(mark) {
            return;
        }
        if mark.depth == 0 {
            self.machine.commit();
            self.superseded.clear();
            if self.extent != self.transactions.checkpoints[0].extent {
                let mut past = self.past.lock();
                past.save();
                self.extent = past.extent();
            }
        }
        self.transactions.checkpoints.truncate(mark.depth);
        self.machine.finish();
    }

    #[inline]
    fn undo_since(&mut self, mark: &Mark) {
        if self.is_open(mark) {
            self.transactions.checkpoints.truncate(mark.depth + 1);
            self.undo_innermost();
        }
    }

    fn undo_innermost(&mut self) {
        let Some(checkpoint) = self.transactions.checkpoints.pop() else { return };
        self.superseded.truncate(checkpoint.superseded + 1);
        if self.superseded.len() > checkpoint.superseded
            && let Some(earlier) = self.superseded.pop()
        {
            self.swap_runtime(earlier);
        }
        self.editions.truncate(checkpoint.editions);
        self.machine.rollback(checkpoint.savepoint);
        if std::mem::replace(&mut self.extent, checkpoint.extent) != checkpoint.extent {
            self.past.lock().truncate(checkpoint.extent);
        }
        self.position = checkpoint.position;
        self.newly_due.clear();
        self.machine.finish();
    }
}
