//! The thread that owns the store. The order in which it takes utterances is the order of the log.
//!
//! Whatever arrives during one commit goes into the next, so a busy service syncs the disk once for many utterances
//! and an idle one makes nobody wait for company.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::clock::Clock;
use super::metrics::Metrics;
use super::notifier::Notifier;
use super::pacing::Turn;
use super::problem::{Code, Problem, Result};
use crate::conversation::Update;
use crate::log::open_counts::OpenLimits;
use crate::store::{Group, Receipt, Store, StoreError, Submission};
use crate::values::Number;

const LONGEST_QUEUE: usize = 4096;
const LARGEST_GROUP: usize = 512;
/// How often it looks for a change of rules that was asked for, and for a system clock that was set forward.
/// A write that failed is tried again after this too.
const LONGEST_SLEEP: Duration = Duration::from_millis(250);

/// An utterance, with what its speaker is allowed.
pub(super) struct Post {
    pub submission: Submission,
    pub limits: Option<OpenLimits>,
    pub turn: Turn,
}

enum Job {
    Say(Box<Post>, oneshot::Sender<Result<Receipt>>),
    Advance(Number, oneshot::Sender<Result<Number>>),
}

/// The way to the sequencer, which ends when this is dropped and all that was sent is done.
#[derive(Debug)]
pub(super) struct Queue(SyncSender<Job>);

impl Queue {
    /// Answers once the utterance is on disk.
    pub async fn say(&self, post: Post) -> Result<Receipt> {
        self.send(|reply| Job::Say(Box::new(post), reply)).await
    }

    /// Moves the clock, and gives the time that it then shows.
    pub async fn advance(&self, time: Number) -> Result<Number> {
        self.send(|reply| Job::Advance(time, reply)).await
    }

    async fn send<T>(&self, job: impl FnOnce(oneshot::Sender<Result<T>>) -> Job) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.0.try_send(job(reply)).map_err(|error| match error {
            TrySendError::Full(_) => Code::Unavailable.because("too many utterances are waiting to be written"),
            TrySendError::Disconnected(_) => Problem::stopping(),
        })?;
        answer.await.map_err(|_| Problem::stopping())?
    }
}

pub(super) struct Sequencer {
    store: Store,
    jobs: Receiver<Job>,
    clock: Clock,
    notifier: Arc<Notifier>,
    metrics: Arc<Metrics>,
}

impl Sequencer {
    pub fn new(store: Store, clock: Clock, notifier: Arc<Notifier>, metrics: Arc<Metrics>) -> (Self, Queue) {
        let (queue, jobs) = mpsc::sync_channel(LONGEST_QUEUE);
        metrics.stored.set(store.engine().seq().cast_signed());
        let mut sequencer = Self { store, jobs, clock, notifier, metrics };
        // What came due while the service was down is in the log before anyone can read it. A failure is tried again.
        if sequencer.until_deadline() == Some(Duration::ZERO) {
            _ = sequencer.commit(&[], false);
        }
        (sequencer, Queue(queue))
    }

    /// The callers wait on `runtime`.
    pub fn run(mut self, runtime: &Handle) {
        let (mut has_failed, mut looked) = (false, Instant::now());
        loop {
            let sleep = self.until_deadline().filter(|_| !has_failed).map_or(LONGEST_SLEEP, |it| it.min(LONGEST_SLEEP));
            let jobs: Vec<_> = match self.jobs.recv_timeout(sleep) {
                Ok(first) => [first].into_iter().chain(self.jobs.try_iter()).take(LARGEST_GROUP).collect(),
                Err(RecvTimeoutError::Timeout) => Vec::new(),
                Err(RecvTimeoutError::Disconnected) => return,
            };
            let looks = looked.elapsed() >= LONGEST_SLEEP;
            if looks {
                looked = Instant::now();
                // A load balancer sends nothing to a service that is not ready, so no utterance would end that.
                if self.metrics.write_failing.get() != 0 && self.store.check_writable().is_ok() {
                    self.metrics.write_failing.set(0);
                }
            }
            let (is_unattended, has_requests) = (jobs.is_empty(), looks && self.store.has_requests());
            if is_unattended && !has_requests && self.until_deadline() != Some(Duration::ZERO) {
                continue;
            }
            let receipts = self.commit(&jobs, has_requests);
            receipts.as_ref().err().filter(|_| is_unattended && !has_failed).into_iter().for_each(Problem::report);
            has_failed = receipts.is_err();
            // Answering from here would wake one of the runtime's threads for each caller.
            let (clock, metrics) = (self.store.engine().clock().clone(), Arc::clone(&self.metrics));
            runtime.spawn(async move { answer(jobs, receipts, &clock, &metrics) });
        }
    }

    fn until_deadline(&self) -> Option<Duration> {
        self.clock.until(&self.store.next_deadline()?)
    }

    /// If the group fails, all its jobs do: even a refusal may rest on an utterance that is now undone.
    fn commit(&mut self, jobs: &[Job], has_requests: bool) -> Result<Vec<Result<Receipt>>> {
        let (start, seq) = (Instant::now(), self.store.engine().seq());
        let outcome = self.store.group::<_, StoreError>(|group| {
            self.clock.now().map_or(Ok(()), |now| group.set_now(now))?;
            if has_requests {
                group.answer_requests()?;
            }
            let mut receipts = Vec::with_capacity(jobs.len());
            for job in jobs {
                receipts.extend(work_on(job, group)?);
            }
            Ok((receipts, group.take_listeners(), group.updates().filter_map(timer_failure).collect::<Vec<_>>()))
        });
        self.metrics.commit_seconds.observe(start.elapsed().as_secs_f64());
        self.metrics.stored.set(self.store.engine().seq().cast_signed());
        if outcome.is_err() || self.store.engine().seq() > seq {
            self.metrics.write_failing.set(outcome.is_err().into());
        }
        let (receipts, listeners, failed_timers) = outcome?;
        listeners.into_iter().for_each(|listeners| self.notifier.notify(listeners));
        failed_timers.iter().for_each(Problem::report);
        Ok(receipts)
    }
}

/// Tells the callers of one group how it went.
fn answer(jobs: Vec<Job>, receipts: Result<Vec<Result<Receipt>>>, clock: &Number, metrics: &Metrics) {
    let mut receipts = receipts.map(Vec::into_iter);
    for job in jobs {
        let receipts = receipts.as_mut().map_err(|problem| problem.clone());
        // A caller that has gone learns the outcome by sending the same id again.
        match job {
            Job::Say(post, reply) => {
                // The caller's turn is over before it can ask for another.
                drop(post);
                let answer = receipts.and_then(|all| all.next().unwrap_or_else(|| Err(Problem::stopping())));
                metrics.count_utterance(outcome_of(&answer));
                _ = reply.send(answer);
            }
            Job::Advance(_, reply) => _ = reply.send(receipts.map(|_| clock.clone())),
        }
    }
}

/// Gives the answer to an utterance. The outer error is one that fails the group.
fn work_on(job: &Job, group: &mut Group<'_>) -> Result<Option<Result<Receipt>>, StoreError> {
    match job {
        Job::Advance(time, _) => group.advance(time.clone()).map(|()| None),
        Job::Say(post, _) => match post.turn.spend(|| group.submit_within(&post.submission, post.limits)) {
            Err(error) if !error.is_rejection() => Err(error),
            answer => Ok(Some(answer.map_err(Problem::from))),
        },
    }
}

/// Nobody is waiting for a timer's answer, so the operator is told.
fn timer_failure(update: &Update) -> Option<Problem> {
    let (timer, error) = update.timer.as_ref().zip(update.error.as_ref())?;
    Some(Problem::internal(format_args!("the timer {timer} failed: {error}")))
}

fn outcome_of(answer: &Result<Receipt>) -> &'static str {
    match answer {
        Ok(receipt) if receipt.is_retry => "retried",
        Ok(_) => "recorded",
        Err(problem) if problem.code.status().is_client_error() => "refused",
        Err(_) => "failed",
    }
}
