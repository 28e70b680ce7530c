//! A node that is not the sequencer. It passes its callers' utterances on, wakes its listeners, and is ready to take over.

use std::time::Instant;

use super::node::{Batch, Node, PASSED_ON, POLLING_INTERVAL};
use super::problem::{Code, Problem};
use super::queue::{self, Job, LARGEST_GROUP, LONGEST_QUEUE};
use super::sequencer::Sequencer;
use crate::store::{Notice, Notices, Standby, StoreError, Ticket};

#[derive(Default)]
pub(super) struct Follower {
    /// Opened again after this node has been the sequencer, or has failed to become it.
    standby: Option<Box<Standby>>,
    /// Whatever arrives while one batch is with the sequencer goes into the next.
    passed_on: Option<(Ticket, Vec<Job>)>,
    waiting: Vec<Job>,
    last_claim: Option<Instant>,
}

impl Follower {
    pub fn new(standby: Option<Standby>, waiting: Vec<Job>, node: &Node) -> Self {
        node.metrics.is_sequencer.set(0);
        standby.iter().for_each(|standby| _ = node.metrics.stored.set(standby.seq().cast_signed()));
        Self { standby: standby.map(Box::new), waiting, ..Self::default() }
    }

    /// Works until the queue closes. If it becomes the sequencer first, it gives that, and the jobs that are not done.
    pub fn run(mut self, node: &Node) -> Result<Option<(Sequencer, Vec<Job>)>, StoreError> {
        let notices = node.location.listen_for(Notice::Written, node.inbox.waker());
        loop {
            node.inbox.was_woken();
            match self.work(node, notices.as_ref()) {
                Ok(Some(sequencer)) => return Ok(Some((sequencer, self.waiting))),
                Ok(None) => node.note_recovery(),
                Err(fatal @ (StoreError::Rewound | StoreError::AheadOfWallClock { .. })) => return Err(fatal),
                Err(error) => {
                    let problem = Problem::from(error);
                    node.note_failure(&problem);
                    self.fail_passed_on(node, &unanswered());
                    self.waiting.drain(..).for_each(|job| job.answer(Err(problem.clone()), &node.metrics));
                }
            }
            let Some(jobs) = node.inbox.receive(POLLING_INTERVAL) else { return Ok(None) };
            self.waiting.extend(jobs);
            let excess = self.waiting.drain(self.waiting.len().min(LONGEST_QUEUE)..);
            excess.for_each(|job| job.answer(Err(queue::overloaded()), &node.metrics));
        }
    }

    fn work(&mut self, node: &Node, notices: Option<&Notices>) -> Result<Option<Sequencer>, StoreError> {
        let mut standby = match self.standby.take() {
            Some(standby) => standby,
            None => Standby::open(&node.location, None, node.limits).inspect(|_| node.wake_everyone())?.into(),
        };
        let is_due = self.last_claim.is_none_or(|last| last.elapsed() >= POLLING_INTERVAL);
        self.last_claim = if is_due { Some(Instant::now()) } else { self.last_claim };
        let claim =
            self.exchange(node, &mut standby, notices).and_then(|()| if is_due { standby.claim() } else { Ok(None) });
        let Ok(Some(claim)) = claim else {
            self.standby = Some(standby);
            return claim.map(|_| None);
        };
        if self.take_back(node, &standby)? {
            let earlier = self.take_passed_on();
            self.waiting.splice(..0, earlier);
        }
        let sequencer = Sequencer::new(standby.into_store(claim)?, node)?;
        node.wake_everyone();
        Ok(Some(sequencer))
    }

    /// Collects the sequencer's answers, passes on what is waiting, and reads what is new in the log.
    fn exchange(&mut self, node: &Node, standby: &mut Standby, notices: Option<&Notices>) -> Result<(), StoreError> {
        self.collect(node, standby)?;
        if let Some((ticket, _)) = self.passed_on
            && standby.with_database(|database| Ok(ticket.has_expired(database)))?
            && self.take_back(node, standby)?
        {
            let problem = Code::Unavailable.because("no sequencer took the utterance in time").help("send it again");
            self.fail_passed_on(node, &problem);
        }
        if self.passed_on.is_none() && !self.waiting.is_empty() {
            let tasks: Vec<_> = self.waiting.iter().take(LARGEST_GROUP).map(|job| job.task.clone()).collect();
            let batch = Batch { trusts_times: node.clock.trusts_callers(), tasks };
            let ticket = standby.with_database(|database| PASSED_ON.ask(database, &batch))?;
            self.passed_on = Some((ticket, self.waiting.drain(..batch.tasks.len()).collect()));
            notices.into_iter().for_each(Notices::send);
        }
        standby.follow()?.into_iter().for_each(|listeners| node.notifier.notify(listeners));
        node.metrics.stored.set(standby.seq().cast_signed());
        Ok(())
    }

    fn collect(&mut self, node: &Node, standby: &Standby) -> Result<(), StoreError> {
        let Some((ticket, _)) = self.passed_on else { return Ok(()) };
        let Some(answers) = standby.with_database(|database| PASSED_ON.collect(database, ticket))? else {
            return Ok(());
        };
        for (job, answer) in self.take_passed_on().into_iter().zip(answers) {
            job.turn.charge(answer.cost);
            job.answer(answer.outcome.map_err(Problem::from), &node.metrics);
        }
        Ok(())
    }

    /// Withdraws what was passed on, and says whether that was in time. If it was not, the callers get their answers.
    fn take_back(&mut self, node: &Node, standby: &Standby) -> Result<bool, StoreError> {
        let Some((ticket, _)) = self.passed_on else { return Ok(false) };
        if standby.with_database(|database| PASSED_ON.withdraw(database, ticket))? {
            return Ok(true);
        }
        self.collect(node, standby)?;
        self.fail_passed_on(node, &unanswered());
        Ok(false)
    }

    fn take_passed_on(&mut self) -> Vec<Job> {
        self.passed_on.take().map(|(_, jobs)| jobs).unwrap_or_default()
    }

    fn fail_passed_on(&mut self, node: &Node, problem: &Problem) {
        self.take_passed_on().into_iter().for_each(|job| job.answer(Err(problem.clone()), &node.metrics));
    }
}

fn unanswered() -> Problem {
    let problem = Code::Unavailable.because("the sequencer did not answer, so this may or may not have been recorded");
    problem.help("send the same again: if it has an `id`, it is recorded exactly once")
}
