//! The node that owns the store. The order in which it takes utterances is the order of the log.
//!
//! Whatever arrives during one commit goes into the next, so a busy service syncs the disk once for many utterances
//! and an idle one makes nobody wait for company.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use super::node::{Answer, Batch, Node, PASSED_ON, POLLING_INTERVAL};
use super::pacing::measured;
use super::problem::{Code, Problem, Result};
use super::queue::{Done, Job, Task};
use crate::conversation::Update;
use crate::store::{Group, Notice, Notices, Store, StoreError};

/// How often it looks for a change of rules that was asked for, and for a system clock that was set forward.
/// A write that failed is tried again after this too.
const LONGEST_SLEEP: Duration = Duration::from_millis(250);
const SWEEPING_INTERVAL: Duration = Duration::from_secs(60);

/// What other processes have asked for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Asked {
    rules: bool,
    tasks: bool,
}

/// Says when an interval has passed again.
struct Every(Duration, Instant);

impl Every {
    fn is_due(&mut self) -> bool {
        let is_due = self.1.elapsed() >= self.0;
        self.1 = if is_due { Instant::now() } else { self.1 };
        is_due
    }
}

pub(super) struct Sequencer {
    /// With a store that other nodes can share.
    notices: Option<Notices>,
    store: Store,
    looks: Every,
    polls: Every,
    sweeps: Every,
}

impl Sequencer {
    pub fn new(mut store: Store, node: &Node) -> Result<Self, StoreError> {
        store.prepare_to_serve(!node.clock.trusts_callers())?;
        node.metrics.stored.set(store.engine().seq().cast_signed());
        node.metrics.is_sequencer.set(1);
        let [looks, polls, sweeps] =
            [LONGEST_SLEEP, POLLING_INTERVAL, SWEEPING_INTERVAL].map(|it| Every(it, Instant::now()));
        let notices = node.location.listen_for(Notice::Asked, node.inbox.waker());
        let mut sequencer = Self { notices, store, looks, polls, sweeps };
        // What came due while the service was down is in the log before anyone can read it. A failure is tried again.
        if sequencer.until_deadline(node) == Some(Duration::ZERO) {
            _ = sequencer.commit(node, &[], Asked::default());
        }
        Ok(sequencer)
    }

    /// Works until the queue closes. If another node takes over first, it gives the jobs that it has not done.
    ///
    /// The callers wait on `runtime`.
    pub fn run(mut self, node: &Node, runtime: &Handle, mut jobs: Vec<Job>) -> Result<Option<Vec<Job>>, StoreError> {
        let longest_sleep = if self.notices.is_some() { POLLING_INTERVAL } else { LONGEST_SLEEP };
        loop {
            let outcomes = match self.work(node, &jobs) {
                Err(StoreError::Deposed) => return Ok(Some(jobs)),
                Err(fatal @ StoreError::Rewound) => return Err(fatal),
                outcomes => outcomes.map_err(Problem::from).inspect_err(|problem| node.note_failure(problem)),
            };
            let deadline = self.until_deadline(node).filter(|_| outcomes.is_ok());
            if !jobs.is_empty() {
                // Answering from here would wake one of the runtime's threads for each caller.
                let metrics = Arc::clone(&node.metrics);
                runtime.spawn(async move {
                    match outcomes {
                        Ok(all) => jobs.into_iter().zip(all).for_each(|(job, outcome)| job.answer(outcome, &metrics)),
                        Err(problem) => jobs.into_iter().for_each(|job| job.answer(Err(problem.clone()), &metrics)),
                    }
                });
            }
            let Some(next) = node.inbox.receive(deadline.map_or(longest_sleep, |it| it.min(longest_sleep))) else {
                return Ok(None);
            };
            jobs = next;
        }
    }

    /// Does the jobs, and whatever else is due.
    fn work(&mut self, node: &Node, jobs: &[Job]) -> Result<Vec<Result<Done>>, StoreError> {
        let (mut asked, is_shared) = (Asked { rules: false, tasks: node.inbox.was_woken() }, self.notices.is_some());
        if self.looks.is_due() {
            asked.rules = self.store.has_rule_requests()?;
            // A load balancer sends nothing to a service that is not ready, so no utterance would end that.
            if node.metrics.write_failing.get() != 0 && self.store.check_writable().is_ok() {
                node.note_recovery();
            }
        }
        if is_shared && !asked.tasks && self.polls.is_due() {
            asked.tasks = self.store.with_database(|database| PASSED_ON.are_waiting(database))?;
        }
        if is_shared && self.sweeps.is_due() {
            self.store.with_database(|database| PASSED_ON.sweep(database))?;
        }
        let is_idle = jobs.is_empty() && asked == Asked::default() && self.until_deadline(node) != Some(Duration::ZERO);
        if is_idle { Ok(Vec::new()) } else { self.commit(node, jobs, asked) }
    }

    fn until_deadline(&self, node: &Node) -> Option<Duration> {
        node.clock.until(&self.store.next_deadline()?)
    }

    /// If the group fails, all its jobs do: even a refusal may rest on an utterance that is now undone.
    fn commit(&mut self, node: &Node, jobs: &[Job], asked: Asked) -> Result<Vec<Result<Done>>, StoreError> {
        let (start, seq) = (Instant::now(), self.store.engine().seq());
        let outcome = self.store.group::<_, StoreError>(|group| {
            node.clock.now().map_or(Ok(()), |now| group.set_now(now))?;
            if asked.rules {
                group.answer_rule_requests()?;
            }
            let batches =
                if asked.tasks { group.with_database(|database| PASSED_ON.take(database))? } else { Vec::new() };
            let tasks = batches.iter().flat_map(|(_, batch)| &batch.tasks).chain(jobs.iter().map(|job| &job.task));
            group.prefetch(
                tasks.filter_map(|task| if let Task::Say(it, _) = task { Some(&it.utterance) } else { None }),
            )?;
            for (ticket, batch) in &batches {
                let answers = answer(batch, node, group)?;
                group.with_database(|database| PASSED_ON.answer(database, *ticket, &answers))?;
            }
            let outcomes =
                jobs.iter().map(|job| job.turn.spend(|| work_on(&job.task, group))).collect::<Result<_, _>>()?;
            Ok((outcomes, group.take_listeners(), group.updates().filter_map(timer_failure).collect::<Vec<_>>()))
        });
        node.metrics.commit_seconds.observe(start.elapsed().as_secs_f64());
        node.metrics.stored.set(self.store.engine().seq().cast_signed());
        let (outcomes, listeners, failed_timers) = outcome?;
        if self.store.engine().seq() > seq {
            node.note_recovery();
        }
        self.notices.iter().for_each(Notices::send);
        listeners.into_iter().for_each(|listeners| node.notifier.notify(listeners));
        failed_timers.iter().for_each(Problem::report);
        Ok(outcomes)
    }
}

/// Does what a follower has passed on.
fn answer(batch: &Batch, node: &Node, group: &mut Group<'_>) -> Result<Vec<Answer>, StoreError> {
    let answer = |task| {
        let (outcome, cost) = measured(|| match batch.trusts_times == node.clock.trusts_callers() {
            true => work_on(task, group),
            false => Ok(Err(Code::Internal.because("this node and the sequencer differ in `--trust-times`"))),
        });
        Ok(Answer { outcome: outcome?.map_err(Into::into), cost })
    };
    batch.tasks.iter().map(answer).collect()
}

/// The outer error is one that fails the group.
fn work_on(task: &Task, group: &mut Group<'_>) -> Result<Result<Done>, StoreError> {
    let outcome = match task {
        Task::Advance(time) => group.advance(time.clone()).map(|()| Done::Advanced(group.clock().clone())),
        Task::Say(submission, limits) => group.submit_within(submission, *limits).map(|it| Done::Said(it.into())),
    };
    match outcome {
        Err(error) if !error.is_rejection() => Err(error),
        outcome => Ok(outcome.map_err(Problem::from)),
    }
}

/// Nobody is waiting for a timer's answer, so the operator is told.
fn timer_failure(update: &Update) -> Option<Problem> {
    let (timer, error) = update.timer.as_ref().zip(update.error.as_ref())?;
    Some(Problem::internal(format_args!("the timer {timer} failed: {error}")))
}
