//! The way from those who speak to the one thread that has their utterances recorded, and back.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::sync::{Arc, Weak};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::metrics::Metrics;
use super::pacing::Turn;
use super::problem::{Code, Problem, Result};
use crate::log::open_counts::OpenLimits;
use crate::store::{Receipt, Submission};
use crate::values::Number;

pub(super) const LONGEST_QUEUE: usize = 4096;
pub(super) const LARGEST_GROUP: usize = 512;

/// Something for the sequencer to do.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Task {
    /// With the limits on what its speaker may have open.
    Say(Box<Submission>, Option<OpenLimits>),
    Advance(Number),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Done {
    Said(Box<Receipt>),
    /// The time that the clock then shows.
    Advanced(Number),
}

/// A task, and the caller who waits for it.
pub(super) struct Job {
    pub task: Task,
    pub turn: Turn,
    reply: oneshot::Sender<Result<Done>>,
}

impl Job {
    /// A caller that has gone learns the outcome by sending the same id again.
    pub fn answer(self, outcome: Result<Done>, metrics: &Metrics) {
        // The caller's turn is over before it can ask for another.
        drop(self.turn);
        if let Task::Say(..) = self.task {
            metrics.count_utterance(match &outcome {
                Ok(Done::Said(receipt)) if receipt.is_retry => "retried",
                Ok(_) => "recorded",
                Err(problem) if problem.code.status().is_client_error() => "refused",
                Err(_) => "failed",
            });
        }
        _ = self.reply.send(outcome);
    }
}

pub(super) fn overloaded() -> Problem {
    Code::Unavailable.because("too many utterances are waiting to be written")
}

/// The sending end. `None` only wakes the other end, which closes when this is dropped and all that was sent is taken.
#[derive(Debug)]
pub(super) struct Queue(Arc<SyncSender<Option<Job>>>);

/// The receiving end.
pub(super) struct Inbox {
    jobs: Receiver<Option<Job>>,
    sender: Weak<SyncSender<Option<Job>>>,
    is_woken: Arc<AtomicBool>,
}

impl Queue {
    pub fn new() -> (Self, Inbox) {
        let (sender, jobs) = mpsc::sync_channel(LONGEST_QUEUE);
        let queue = Self(Arc::new(sender));
        let inbox = Inbox { jobs, sender: Arc::downgrade(&queue.0), is_woken: Arc::default() };
        (queue, inbox)
    }

    /// Answers once the utterance is on disk.
    pub async fn say(&self, submission: Submission, limits: Option<OpenLimits>, turn: Turn) -> Result<Receipt> {
        let done = self.send(Task::Say(submission.into(), limits), turn).await?;
        if let Done::Said(receipt) = done {
            Ok(*receipt)
        } else {
            Err(Problem::internal("an utterance got no receipt"))
        }
    }

    /// Moves the clock, and gives the time that it then shows.
    pub async fn advance(&self, time: Number) -> Result<Number> {
        let done = self.send(Task::Advance(time), Turn::default()).await?;
        if let Done::Advanced(time) = done { Ok(time) } else { Err(Problem::internal("the clock gave no time")) }
    }

    async fn send(&self, task: Task, turn: Turn) -> Result<Done> {
        let (reply, answer) = oneshot::channel();
        self.0.try_send(Some(Job { task, turn, reply })).map_err(|error| match error {
            TrySendError::Full(_) => overloaded(),
            TrySendError::Disconnected(_) => Problem::stopping(),
        })?;
        answer.await.map_err(|_| Problem::stopping())?
    }
}

impl Inbox {
    /// Waits at most so long for jobs, or to be woken. Gives `None` once the queue is closed.
    pub fn receive(&self, patience: Duration) -> Option<Vec<Job>> {
        match self.jobs.recv_timeout(patience) {
            Ok(first) => Some([first].into_iter().chain(self.jobs.try_iter()).take(LARGEST_GROUP).flatten().collect()),
            Err(RecvTimeoutError::Timeout) => Some(Vec::new()),
            Err(RecvTimeoutError::Disconnected) => None,
        }
    }

    /// A function that ends the wait of [`Inbox::receive`].
    pub fn waker(&self) -> impl Fn() + Send + Sync + use<> {
        let (sender, is_woken) = (self.sender.clone(), Arc::clone(&self.is_woken));
        move || {
            if !is_woken.swap(true, Ordering::SeqCst) {
                _ = sender.upgrade().map(|sender| sender.try_send(None).is_ok());
            }
        }
    }

    /// Whether it has been woken since this was last asked.
    pub fn was_woken(&self) -> bool {
        self.is_woken.swap(false, Ordering::SeqCst)
    }
}
