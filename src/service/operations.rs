//! What callers can have done, whether they come by HTTP or by MCP. Every check of who may do what is passed here.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::allowance::{Allowances, Permit};
use super::caller::Caller;
use super::clock::Clock;
use super::gate::Gate;
use super::metrics::Metrics;
use super::node::Node;
use super::notifier::Notifier;
use super::pacing::Work;
use super::problem::{Code, Problem, Result};
use super::queue::Queue;
use super::readers::Readers;
use super::screening::Screening;
use super::settings::{MOST_SUPPOSED, Settings};
use super::waits::Waits;
use crate::conversation::{Engine, Step, View};
use crate::limits::Limits;
use crate::log::visibility::{self, Party};
use crate::store::replica::Lists;
use crate::store::{Archive, Location, Replica, StoreError, Submission};
use crate::values::{Number, Text};

/// A listener that hears nothing is woken this often, to find out whether its token still works.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);

pub(super) struct Service {
    pub settings: Settings,
    pub gate: Gate,
    pub allowances: Allowances,
    pub metrics: Arc<Metrics>,
    pub stopping: CancellationToken,
    pub waits: Waits,
    clock: Clock,
    queue: Queue,
    readers: Readers,
    notifier: Arc<Notifier>,
    screening: Arc<Screening>,
}

/// A caller, and the agent through whose eyes it reads. Only a [`Service`] makes one, having checked that it may.
#[derive(Clone, Debug)]
pub(super) struct Reader {
    caller: Caller,
    viewer: Option<Text>,
}

impl Reader {
    pub fn viewer(&self) -> Option<&Text> {
        self.viewer.as_ref()
    }
}

/// A reader that waits for news.
pub(super) struct Listener {
    caller: Caller,
    wakeups: watch::Receiver<()>,
    _permit: Permit,
}

impl Service {
    /// The service, and the node that has to be running behind it.
    pub fn new(location: Location, limits: Limits, settings: Settings) -> Result<(Self, Node), StoreError> {
        let (gate, readers) = (Gate::new(&location)?, Readers::new(&location, limits));
        let clock = if settings.trusts_times { Clock::Callers } else { Clock::World(location.clock()) };
        let (notifier, metrics, (queue, inbox)) = (Arc::<Notifier>::default(), Arc::new(Metrics::new()), Queue::new());
        let node = Node {
            location,
            limits,
            inbox,
            clock: clock.clone(),
            notifier: notifier.clone(),
            metrics: metrics.clone(),
        };
        let (allowances, stopping) = (Allowances::new(settings.rate, settings.paces), CancellationToken::new());
        let (waits, screening) = (Waits::default(), Arc::default());
        Ok((
            Self { settings, gate, allowances, metrics, stopping, waits, clock, queue, readers, notifier, screening },
            node,
        ))
    }

    /// Records an utterance. Gives its step as the caller may see it, and whether this was a retry.
    ///
    /// A caller that may see everything can ask to see it only as the speaker does.
    pub async fn say(&self, caller: &Caller, submission: Submission, as_speaker: bool) -> Result<(Step, bool)> {
        let speaker = Some(submission.utterance.speaker.as_str());
        self.allowances.count_local(caller, speaker)?;
        caller.may_change_things()?;
        let viewer = caller.viewer(speaker)?.filter(|_| as_speaker || caller.agent().is_some());
        self.screen(caller, &submission).await?;
        let (limits, turn) = (
            self.settings.open_limits(caller.bearer().is_some()),
            self.allowances.turn(caller, Work::Post, submission.utterance.points.len()).await,
        );
        let receipt = self.queue.say(self.unstamped(submission), limits, turn).await?;
        let is_retry = receipt.is_retry;
        match viewer {
            Some(agent) => Ok((receipt.for_speaker(&agent), is_retry)),
            None => Ok((receipt.step, is_retry)),
        }
    }

    /// Moves the clock of a simulation, and gives the time that it then shows.
    pub async fn advance(&self, caller: &Caller, time: Number) -> Result<Number> {
        self.allowances.count_local(caller, None)?;
        caller.may_change_things()?;
        if !self.clock.trusts_callers() {
            let help = "for a simulation, start it with `--trust-times`";
            return Err(Code::Forbidden.because("this service keeps its own time").help(help));
        }
        self.queue.advance(time).await
    }

    /// Lets a caller read as the agent that it asks for or, if its token allows, as everyone.
    pub fn reader(&self, caller: &Caller, asked: Option<&str>) -> Result<Reader> {
        self.allowances.count_local(caller, asked)?;
        Ok(Reader { caller: caller.clone(), viewer: caller.viewer(asked)? })
    }

    /// Puts a question to the reader's view of the present. Its second argument is the time.
    pub async fn ask<T: Send + 'static>(
        &self,
        reader: &Reader,
        question: impl Fn(&mut View<'_>, &Number) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        self.list(reader, move |view, _| {
            let now = view.engine().clock().clone();
            question(view, &now)
        })
        .await
    }

    /// The same for a question that reads part of a list.
    pub async fn list<T: Send + 'static>(
        &self,
        reader: &Reader,
        question: impl Fn(&mut View<'_>, Lists<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let viewer = reader.viewer.clone();
        self.explore(reader, move |engine, lists| question(&mut engine.view_of(viewer.clone()), lists)).await
    }

    /// Tries utterances in turn. An agent tries only its own: how the rules would judge another's is not its to know.
    pub async fn what_if(&self, reader: &Reader, submissions: Vec<Submission>) -> Result<Vec<Step>> {
        if submissions.len() > MOST_SUPPOSED {
            return Err(Code::OverLimit.because(format_args!("a what-if takes at most {MOST_SUPPOSED} utterances")));
        }
        let viewer = reader.viewer.clone();
        if submissions.iter().any(|it| viewer.as_ref().is_some_and(|viewer| *viewer != it.utterance.speaker)) {
            return Err(Code::Forbidden.because("an agent can try only its own utterances"));
        }
        for submission in &submissions {
            self.screen(&reader.caller, submission).await?;
        }
        let submissions: Vec<_> = submissions.into_iter().map(|submission| self.unstamped(submission)).collect();
        self.explore(reader, move |engine, lists| {
            let mut last_seq = lists.seq(viewer.as_deref()).map_err(Problem::in_store)?;
            let attempt = |submission: &Submission| {
                let first = engine.first_delivery(&submission.utterance)?;
                let utterance = submission.settled(first.as_ref().map_or(engine.clock(), |first| &first.step.time))?;
                let step = engine.apply_with_advice(&utterance).map_err(Problem::in_step)?;
                last_seq += u64::from(first.is_none());
                match &viewer {
                    Some(agent) => {
                        let seq =
                            if first.is_some() { engine.seen_by(agent.clone()).number_of(&step)? } else { last_seq };
                        let ended = visibility::has_ended_for(engine, &step, agent)?;
                        Ok(visibility::step_seen_by(step, Party { agent, is_speaker: true, seq, ended }))
                    }
                    None => Ok(step),
                }
            };
            submissions.iter().map(attempt).collect()
        })
        .await
    }

    /// Reads the log. The second argument is the witness to whom the reading must keep.
    pub async fn look_up<T: Send + 'static>(
        &self,
        reader: &Reader,
        read: impl FnOnce(&Archive, Option<&str>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (viewer, turn) = (reader.viewer.clone(), self.allowances.turn(&reader.caller, Work::Read, 0).await);
        self.readers.look_up(move |archive| turn.spend(|| read(archive, viewer.as_deref()))).await
    }

    /// Starts listening. Whatever happens from now on wakes [`Service::news`], so read after this and nothing is missed.
    pub fn listen(&self, Reader { caller, viewer }: &Reader) -> Result<Listener> {
        let _permit = self.allowances.listener(caller)?;
        Ok(Listener { caller: caller.clone(), wakeups: self.notifier.listen(viewer.clone()), _permit })
    }

    /// Waits until there may be something new.
    pub async fn news(&self, listener: &mut Listener) -> Result<()> {
        let woken = tokio::time::timeout(LONGEST_SILENCE, listener.wakeups.changed());
        self.stopping.run_until_cancelled(woken).await.map(drop).ok_or_else(Problem::stopping)
    }

    /// Fails if the listener's token has been revoked. Ask after reading and before telling.
    pub async fn may_tell(&self, listener: &Listener) -> Result<()> {
        self.gate.readmit(&listener.caller).await
    }

    /// Frees what was kept for callers who have gone.
    pub fn tidy(&self) {
        self.allowances.tidy();
        self.notifier.tidy();
    }

    /// Drops the caller's time, unless it is trusted, so that the utterance gets the service's.
    pub fn unstamped(&self, mut submission: Submission) -> Submission {
        submission.utterance.time.take_if(|_| !self.clock.trusts_callers());
        submission
    }

    async fn screen(&self, caller: &Caller, submission: &Submission) -> Result<()> {
        let is_guarded = caller.bearer().is_some() && !self.settings.allows_unknown_addressees;
        if self.screening.passes_at_once(submission, is_guarded)? {
            return Ok(());
        }
        let (screening, submission) = (Arc::clone(&self.screening), submission.clone());
        let reader = Reader { caller: caller.clone(), viewer: None };
        self.look_up(&reader, move |archive, _| screening.check(&submission, is_guarded, archive)).await
    }

    /// Works on an engine at the present time, and leaves no trace.
    async fn explore<T: Send + 'static>(
        &self,
        reader: &Reader,
        work: impl Fn(&mut Engine, Lists<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let (turn, clock) = (self.allowances.turn(&reader.caller, Work::Read, 0).await, self.clock.clone());
        let question = move |replica: &mut Replica| {
            let answer = replica.explore_at(clock.now(), |engine, lists| turn.spend(|| work(engine, lists)));
            answer.map_err(Problem::in_store)?
        };
        self.readers.ask(question).await
    }
}
