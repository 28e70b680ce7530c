//! History, replayed in an engine of its own that can be put just before any step.
//!
//! Loading takes once every step that can bear on the question, each under the rules of its time, and notes it in a [`Timeline`]. Each step is a
//! transaction that stays open, so going back costs what going forward did. The steps read everyone's state, and what
//! an agent may not know of them is taken out before anyone reads it. All work counts against one `work` limit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::rc::Rc;

use super::editions::Editions;
use super::locality::Excerpt;
use super::timeline::{StepKind, Timeline, take_step};
use super::visibility::{is_visible, withhold_messages, without_values};
use crate::analysis::program::Program;
use crate::conversation::vocabulary::{Vocabulary, history_read_by_steps};
use crate::conversation::{Dropped, Engine, Error, InMemory, Mark, Said, Utterance, View, Violation};
use crate::engine::{Cause, Machine, Outcome};
use crate::syntax::tree::RelationKind;
use crate::values::{Number, Text, Value};

/// The work that it counts as to hold one step and what undoes it, which bounds a replay's memory.
const LOADING: u64 = 200;

/// The number of an utterance that was only supposed.
pub(crate) const SUPPOSED: u64 = 0;

/// How far to replay.
#[derive(Clone, Copy)]
pub(crate) enum Until<'a> {
    /// The utterance with this sequence number, and all that happened before the next.
    After(u64),
    Present,
    /// The present, and then an utterance that has not been said.
    Supposing(&'a Utterance),
}

pub(crate) struct Replay {
    pub editions: Rc<Editions>,
    pub timeline: Timeline,
    /// The work done so far, here and by the caller.
    pub spent: u64,
    engine: Engine,
    agent: Option<Text>,
    /// The time on the real clock.
    present: Number,
    /// One for each step that is applied, from just before it.
    marks: Vec<Mark>,
}

/// Utterances, each with its number in the view, and then the sequence number and the clock at which to stop.
type Utterances = (Vec<(Said, Option<u64>)>, (u64, Number));

/// The replay's engine at one position, as the view sees it.
pub(crate) struct Visit<'a> {
    pub machine: &'a mut Machine,
    pub vocabulary: &'a Vocabulary,
    pub timeline: &'a Timeline,
    /// Whether the step's events could all be derived. An agent's can meet an error that the real ones did not.
    pub is_judged: bool,
}

impl Replay {
    pub fn new(view: &View<'_>) -> Result<Self, Error> {
        let (real, editions) = (view.engine(), Editions::of(view.engine())?);
        let appends =
            |program: &Program| program.rules.iter().any(|it| program[it.head.relation].kind == RelationKind::History);
        let needs_history =
            editions.rules.iter().any(|it| appends(&it.0) || history_read_by_steps(&it.0).next().is_some());
        let mut engine = match needs_history {
            true => Engine::with(&editions.rules[0], real.limits(), InMemory::default())?,
            false => Engine::with(&editions.rules[0], real.limits(), Dropped)?,
        };
        engine.set_interrupt(real.interrupt());
        let (agent, present) = (view.agent().cloned(), real.clock().clone());
        Ok(Self {
            editions: editions.into(),
            timeline: Timeline::default(),
            spent: 0,
            engine,
            agent,
            present,
            marks: Vec::new(),
        })
    }

    /// Replays the history that bears on an excerpt, as the view sees it.
    pub fn load(&mut self, view: &mut View<'_>, excerpt: Excerpt, until: Until<'_>) -> Result<(), Error> {
        let excerpt = self.editions.locality.widen(excerpt);
        // Where steps keep to their pair, all that an agent may see comes from what it said or heard.
        let witnesses: BTreeSet<_> = match (&self.agent, &excerpt.pairs) {
            (Some(agent), _) if self.editions.locality.keeps_to_pairs => [Some(agent.clone())].into(),
            (_, Some(pairs)) => pairs.iter().map(|pair| Some(pair.agent.clone())).collect(),
            (_, None) => [None].into(),
        };
        let is_whole = excerpt.conversation.is_none() && witnesses.contains(&None);
        let utterances = self.read(view, &excerpt, witnesses, until)?;
        // Where the limit on timers stops one depends on everyone's utterances.
        if self.take_all(view, utterances)? && !is_whole {
            let utterances = self.read(view, &Excerpt::default(), [None].into(), until)?;
            self.take_all(view, utterances)?;
        }
        Ok(())
    }

    /// Starts again with these utterances, and says whether the limit on timers stopped one.
    fn take_all(&mut self, view: &View<'_>, (utterances, (end_seq, end_clock)): Utterances) -> Result<bool, Error> {
        self.seek(0)?;
        self.timeline = Timeline::default();
        let mut ends = view.engine().editions().iter().peekable();
        let mut is_cut_short = false;
        self.take(StepKind::RulesBegin, Number::ZERO)?;
        for next in utterances.into_iter().map(Some).chain([None]) {
            let (seq, clock) =
                next.as_ref().map_or((end_seq, end_clock.clone()), |(said, _)| (said.seq, said.clock.clone()));
            is_cut_short |= self.fire(None)?;
            while let Some(end) = ends.next_if(|end| end.until_seq < seq) {
                is_cut_short |= self.fire(Some(&end.until_clock))?;
                self.take(StepKind::RulesEnd, end.until_clock.clone())?;
                self.take(StepKind::RulesBegin, end.until_clock.clone())?;
            }
            is_cut_short |= self.fire(Some(&clock))?;
            if let Some((said, number)) = next {
                self.take(StepKind::Utterance { said: said.into(), number }, clock)?;
            }
        }
        Ok(is_cut_short)
    }

    /// Reads an excerpt from among what some agents said or heard. `None` stands for all agents.
    fn read(
        &mut self,
        view: &mut View<'_>,
        excerpt: &Excerpt,
        witnesses: BTreeSet<Option<Text>>,
        until: Until<'_>,
    ) -> Result<Utterances, Error> {
        let (conversation, last) =
            (excerpt.conversation.as_deref(), if let Until::After(seq) = until { seq } else { u64::MAX });
        let most = self.engine.limits().work.saturating_sub(self.spent) / LOADING;
        let flow = |goes_on: bool| if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let (mut numbers, mut found) = (foldhash::HashMap::default(), BTreeMap::new());
        if self.agent.is_some() && !witnesses.contains(&self.agent) {
            view.each_numbered(conversation, 0, |number, said| {
                numbers.insert(said.seq, number);
                flow(said.seq < last && numbers.len() as u64 <= most)
            })?;
        }
        let mut end = (u64::MAX, self.present.clone());
        for witness in witnesses {
            view.as_seen_by(witness.clone()).each_numbered(conversation, 0, |number, said| {
                if said.seq > last {
                    end = (said.seq, said.clock.clone()).min(end.clone());
                    return ControlFlow::Break(());
                }
                if excerpt.has_pair_of(&said.utterance) {
                    let number = match self.agent {
                        None => Some(said.seq),
                        _ if witness == self.agent => Some(number),
                        _ => numbers.get(&said.seq).copied(),
                    };
                    let utterance = Utterance { meta: None, ..said.utterance.clone() };
                    found.insert(said.seq, (Said { utterance, clock: said.clock.clone(), ..*said }, number));
                }
                flow(found.len() as u64 <= most)
            })?;
        }
        let mut utterances: Vec<_> = found.into_values().collect();
        self.spend(LOADING * utterances.len() as u64)?;
        if let Until::Supposing(utterance) = until {
            let time = utterance.time.clone().unwrap_or_else(|| self.present.clone());
            let (seq, clock) = (view.engine().seq() + 1, time.clone().max(self.present.clone()));
            utterances.push((
                Said { seq, clock, utterance: Utterance { time: Some(time), ..utterance.clone() } },
                Some(SUPPOSED),
            ));
        }
        Ok((utterances, end))
    }

    /// Fires the timers up to a time or, with none, those that the last step set for a time that has come. Says
    /// whether the limit on timers stopped one.
    fn fire(&mut self, until: Option<&Number>) -> Result<bool, Error> {
        if !self.engine.has_timers() {
            return Ok(false);
        }
        let mut due = match until {
            Some(time) => self.engine.due_until(time.clone()),
            None => self.engine.due_now(),
        };
        let mut is_cut_short = false;
        loop {
            // Only steps move this clock, so that going back to one goes back to the time of the step before.
            let alarm = self.engine.supposing(|engine| engine.next_due(&mut due));
            let Some(alarm) = alarm else { return Ok(is_cut_short) };
            let clock = alarm.time.clone().max(self.engine.clock().clone());
            let state = &self.engine.program()[self.engine.program().timers[alarm.timer].state];
            let is_visible = is_visible(state, &alarm.row, self.agent.as_deref());
            self.spend(LOADING)?;
            is_cut_short |=
                matches!(self.take(StepKind::Timer { alarm, is_visible }, clock)?, Some(Cause::TooManyTimers(_)));
        }
    }

    /// Takes a step for the first time, and gives the cause if it is a timer's and fails.
    fn take(&mut self, kind: StepKind, clock: Number) -> Result<Option<Cause>, Error> {
        let edition = self.timeline.next_edition();
        self.marks.push(self.engine.begin());
        let taken = take_step(&mut self.engine, &self.editions, &kind, edition, &clock);
        let mut taken = taken.map_err(|error| if self.agent.is_some() { without_values(error) } else { error })?;
        // A timer that met the work limit would otherwise put everything after it beyond explaining.
        self.spend(if taken.failure.is_some() { 0 } else { self.engine.last_work() })?;
        let cause = taken.failure.as_ref().map(|error| error.cause.clone());
        taken.failure.take_if(|_| self.agent.is_some());
        self.timeline.push(kind, clock, taken, self.editions.program(edition), self.agent.as_deref());
        Ok(cause)
    }

    fn spend(&mut self, work: u64) -> Result<(), Error> {
        self.spent += work;
        self.engine.view().evaluate(|machine| machine.spend(self.spent))
    }

    /// Goes to just before the step at a position.
    pub fn seek(&mut self, position: usize) -> Result<(), Error> {
        if let Some(mark) = self.marks.drain(position.min(self.marks.len())..).next() {
            self.engine.rollback(mark);
        }
        for position in self.marks.len()..position {
            let step = &self.timeline.steps[position];
            self.marks.push(self.engine.begin());
            if take_step(&mut self.engine, &self.editions, &step.kind, step.edition, &step.clock)?.failure.is_none() {
                self.spend(self.engine.last_work())?;
            }
        }
        Ok(())
    }

    /// Asks about the state where the replay stands, as the view would have seen it at this time or a later one.
    pub fn at<T>(&mut self, clock: &Number, ask: impl FnOnce(&mut View<'_>) -> T) -> T {
        let mut engine = self.engine.transaction();
        engine.set_clock(clock);
        ask(&mut engine.view_of(self.agent.clone()))
    }

    /// Looks at the state just before the step at a position, with the events that the view derives in that step.
    /// Past the last step, it is the present.
    pub fn visit<T>(&mut self, position: usize, work: impl FnOnce(Visit<'_>) -> Outcome<T>) -> Result<T, Error> {
        self.seek(position)?;
        let (step, vocabulary) = (self.timeline.steps.get(position), self.engine.vocabulary().clone());
        let given = step.map(|step| step.given_events(self.engine.program(), &vocabulary)).unwrap_or_default();
        let mut engine = self.engine.transaction();
        // The time of the last step is not for an agent that missed it.
        engine.set_clock(step.map_or(&self.present, |step| &step.clock));
        engine.view_of(self.agent.clone()).evaluate(|machine| {
            let judge = || {
                machine.spend(self.spent)?;
                for (event, row) in &given {
                    let row = machine.intern_row(row)?;
                    machine.add_event(*event, &row);
                }
                match (!given.is_empty()).then(|| machine.judge()) {
                    Some(Err(fault)) if !fault.is_in_data() => Err(fault),
                    judged => {
                        let is_judged = !matches!(judged, Some(Err(_)));
                        work(Visit { machine, vocabulary: &vocabulary, timeline: &self.timeline, is_judged })
                    }
                }
            };
            let outcome = judge();
            machine.end_step();
            self.spent = machine.work();
            outcome
        })
    }

    /// The violations of the step at a position, as far as the view may know them.
    pub fn violations(&mut self, position: usize) -> Result<Vec<Violation>, Error> {
        let Some((step, said)) = self.timeline.steps.get(position).and_then(|it| Some((it, it.said()?))) else {
            return Ok(Vec::new());
        };
        let mut violations = step.violations.clone();
        if !violations.is_empty() && self.agent.as_ref().is_some_and(|agent| *agent != said.utterance.speaker) {
            let seen = self.visit(position, |visit| Ok(verdicts(visit.machine, visit.vocabulary)))?;
            withhold_messages(&mut violations, |violation| {
                let own = seen.iter().filter(|row| is_verdict_of(row, violation));
                let messages: Vec<_> = own.map(|row| row[2].to_plain_text()).collect();
                (!messages.is_empty()).then(|| messages.join("; "))
            });
        }
        Ok(violations)
    }
}

/// The rows of `verdict` in the step under way, sorted.
pub(crate) fn verdicts(machine: &Machine, vocabulary: &Vocabulary) -> Vec<Vec<Value>> {
    let rows = vocabulary.verdict.into_iter().flat_map(|verdict| machine.stored(verdict));
    let mut rows: Vec<_> = rows.map(|row| machine.terms().values(row)).collect();
    rows.sort_unstable();
    rows
}

pub(crate) fn is_verdict_of(verdict: &[Value], violation: &Violation) -> bool {
    verdict[0] == Value::from(violation.point as u64) && verdict[1].to_plain_text() == violation.code
}
