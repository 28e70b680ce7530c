//! The search itself: breadth first, so that the first state found with a fault is a nearest one.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::acts::{Act, Acts, Label, Transcript};
use super::budget::{Budget, Limit, Meter, Progress};
use super::channel::Channel;
use super::choices::Chooser;
use super::clock::never_fired;
use super::error::{VerifyError, refusal};
use super::facts::{Fact, FactValues, each_difference};
use super::graph::{Edge, Graph, StateId};
use super::memo::Memo;
use super::scenario::Scenario;
use super::simulator::{Delta, Simulator};
use super::witnesses::{EVERYONE, PropertyWitnesses, StateSummary};
use crate::conversation::Error;
use crate::log::Entry;
use crate::log::footprint::{Footprint, PossibleEvents};
use crate::syntax::Diagnostic;
use crate::values::Number;

/// The part of a scenario that a search takes in.
#[derive(Debug)]
pub(super) struct Scope {
    /// The pairs of agents that may speak, each in order.
    pub pairs: BTreeSet<[usize; 2]>,
    /// Facts to take out of the start, because they belong to other pairs.
    pub left_out: BTreeSet<FactValues>,
}

impl Scope {
    pub fn whole(scenario: &Scenario) -> Self {
        let agents = scenario.setup.agents.len();
        let pairs = (0..agents).flat_map(|first| (first + 1..agents).map(move |second| [first, second]));
        Self { pairs: pairs.collect(), left_out: BTreeSet::new() }
    }
}

/// The states of a [`Scope`] and the transitions between them.
#[derive(Debug)]
pub(super) struct StateSpace {
    pub scenario: Scenario,
    pub budget: Budget,
    pub simulator: Simulator,
    pub acts: Acts,
    pub states: Vec<Arc<[Fact]>>,
    /// One for each explored state.
    pub summaries: Vec<StateSummary>,
    pub graph: Graph,
    pub reversed: Graph,
    pub witnesses: PropertyWitnesses,
    /// That of each channel.
    pub footprints: Vec<Footprint>,
    pub done: Progress,
    pub limit: Option<Limit>,
}

struct Explorer<'a> {
    scenario: &'a Scenario,
    chooser: Chooser<'a>,
    states: Vec<Arc<[Fact]>>,
    numbers: HashMap<Arc<[Fact]>, StateId>,
    summaries: Vec<StateSummary>,
    graph: Graph,
    witnesses: PropertyWitnesses,
    next: Vec<Fact>,
    /// The latest state in which nothing has been said yet. Those are kept apart from ends with the same facts.
    silent: Option<StateId>,
}

impl Scenario {
    /// One in the state before the opening.
    pub(super) fn simulator(&self) -> Result<Simulator, Error> {
        let mut simulator = Simulator::new(&self.rules, self.limits, self.relations)?;
        simulator.engine().set_interrupt(self.interrupt.clone());
        Ok(simulator)
    }

    /// Reaching a limit is no error: it is noted in the result.
    pub(super) fn search(
        &self,
        simulator: Simulator,
        scope: &Scope,
        budget: Budget,
        show: &mut dyn FnMut(Progress),
    ) -> Result<StateSpace, VerifyError> {
        let mut explorer = Explorer {
            scenario: self,
            chooser: Chooser::new(simulator, Meter::new(budget, self.interrupt.clone(), show), self),
            states: Vec::new(),
            numbers: HashMap::default(),
            summaries: Vec::new(),
            graph: Graph::default(),
            witnesses: PropertyWitnesses::new(self),
            next: Vec::new(),
            silent: self.setup.opening.is_empty().then_some(0),
        };
        explorer.open(&scope.left_out)?;
        let mut channels = Channel::of_pairs(self, &scope.pairs);
        let limit = match explorer.search(&mut channels) {
            Ok(()) => {
                let rows =
                    explorer.chooser.simulator.seen.facts.rows.iter().map(|((id, _), row)| (*id, row.as_slice()));
                never_fired(&self.rules.0, rows, |time| self.setup.timer_may_fire(time))
            }
            Err(VerifyError::Incomplete(limit)) => Some(limit),
            Err(VerifyError::Engine(Error::Evaluation(error))) if error.cause.is_limit() => {
                Some(Limit::Engine(error.to_string()))
            }
            Err(error) => return Err(error),
        };
        let Explorer {
            chooser: Chooser { simulator, acts, meter, .. },
            states,
            numbers,
            summaries,
            mut graph,
            witnesses,
            ..
        } = explorer;
        drop(numbers);
        let footprints = channels.into_iter().map(|channel| channel.choices.into_footprint()).collect();
        graph.states = states.len();
        let (scenario, reversed, done) = (self.clone(), graph.reversed(), meter.done);
        Ok(StateSpace {
            scenario,
            budget,
            simulator,
            acts,
            states,
            summaries,
            graph,
            reversed,
            witnesses,
            footprints,
            done,
            limit,
        })
    }
}

impl Explorer<'_> {
    /// Makes the start from the opening utterances.
    fn open(&mut self, left_out: &BTreeSet<FactValues>) -> Result<(), VerifyError> {
        for utterance in &self.scenario.setup.opening {
            let Some(Delta { toggles, timer_failure }) = self.chooser.simulator.attempt(utterance)?.taken else {
                let violations = self.chooser.simulator.engine().supposing(|engine| engine.apply_quietly(utterance))?;
                let reason = violations.first().map_or("it is beyond the bounds".to_owned(), ToString::to_string);
                let problem = Diagnostic::error("bad_scenario", format!("the opening `{utterance}` cannot be said"));
                return Err(refusal(problem.help(reason)));
            };
            self.note_failure(0, None, timer_failure.as_ref());
            self.step(&toggles);
            self.chooser.simulator.load(&self.next);
        }
        // The start is left out of `numbers`: with no opening, a run that comes back to the same facts has ended.
        let simulator = &self.chooser.simulator;
        let is_kept = |fact: &Fact| !left_out.contains(&simulator.seen.facts.values(*fact));
        self.states.push(simulator.loaded().iter().copied().filter(is_kept).collect());
        if !self.scenario.setup.opening.is_empty() {
            self.numbers.insert(Arc::clone(&self.states[0]), 0);
        }
        self.chooser.meter.done.states = 1;
        Ok(())
    }

    fn search(&mut self, channels: &mut [Channel]) -> Result<(), VerifyError> {
        let Scenario { rules, relations, .. } = self.scenario;
        let mut observed = Memo::new(Footprint::of_deriving(&PossibleEvents::new(&rules.0), &relations.watched()));
        while let Some(facts) = self.states.get(self.summaries.len()) {
            let state = self.summaries.len() as StateId;
            self.chooser.simulator.load(facts);
            let is_silent = self.silent == Some(state);
            let summary = self.observe(&mut observed, state, is_silent)?;
            for channel in channels.iter_mut() {
                let choices = self.chooser.choices(channel)?;
                choices.moves.iter().try_for_each(|(label, toggles)| self.follow(*label, toggles, false))?;
                choices.failure.iter().for_each(|(label, how)| self.note_failure(state, Some(*label), Some(how)));
            }
            if let Some(time) = self.next_time(state) {
                let Delta { toggles, timer_failure } = self.chooser.simulator.wait_until(&time)?;
                let label = self.chooser.acts.label(Act::Wait(time), false);
                self.note_failure(state, Some(label), timer_failure.as_ref());
                self.follow(label, &toggles, is_silent)?;
            }
            if is_silent && state > 0 && summary.floor == EVERYONE {
                self.witnesses.excused.insert(state);
            }
            self.summaries.push(summary);
            self.graph.close_state();
            self.chooser.meter.count_explored();
        }
        Ok(())
    }

    /// A state that looks like an earlier one has nothing new to show. One before any utterance is like no other,
    /// as it is no end.
    fn observe(
        &mut self,
        observed: &mut Memo<StateSummary>,
        state: StateId,
        is_silent: bool,
    ) -> Result<StateSummary, Error> {
        let Chooser { simulator, meter, .. } = &mut self.chooser;
        if let Some(&mut known) = observed.get(simulator).filter(|_| !is_silent) {
            return Ok(known);
        }
        let summary = self.witnesses.observe(self.scenario, simulator, state, is_silent)?;
        if meter.budget.reuse && !is_silent {
            observed.keep(simulator, summary);
        }
        Ok(summary)
    }

    fn note_failure(&mut self, state: StateId, label: Option<Label>, how: Option<&String>) {
        if let (None, Some(how)) = (&self.witnesses.failure, how) {
            self.witnesses.failure = Some((state, label, how.clone()));
        }
    }

    /// The time to which the clock may move from the loaded state: its next stop, or the next timer if that is sooner.
    fn next_time(&mut self, state: StateId) -> Option<Number> {
        let (Scenario { rules, relations, setup, .. }, simulator) = (self.scenario, &mut self.chooser.simulator);
        let timer = if rules.0.timers.is_empty() { None } else { simulator.engine().next_timer().cloned() };
        if let Some(timer) = timer.clone().filter(|timer| !setup.timer_may_fire(timer)) {
            self.witnesses.excused.insert(state);
            self.witnesses.unfired = self.witnesses.unfired.take().into_iter().chain([timer]).min();
        }
        let now = simulator.state().find(|(relation, _)| *relation == relations.now).and_then(|it| it.1[0].as_number());
        let stop = now
            .filter(|_| setup.clock_may_reach(&1_u64.into()))
            .and_then(|now| setup.stops.next(now, simulator.state()));
        let stop = stop.filter(|time| setup.clock_may_reach(time));
        stop.into_iter().chain(timer.filter(|time| setup.timer_may_fire(time))).min()
    }

    /// Sets `next` to the loaded state with some facts toggled.
    fn step(&mut self, toggles: &[Fact]) {
        self.next.clear();
        each_difference(self.chooser.simulator.loaded(), toggles, |fact, _| self.next.push(fact));
    }

    fn follow(&mut self, label: Label, toggles: &[Fact], is_silent: bool) -> Result<(), Limit> {
        self.step(toggles);
        let to = match self.numbers.get(self.next.as_slice()).filter(|_| !is_silent) {
            Some(&known) => known,
            None => {
                self.chooser.meter.count_state(self.next.len())?;
                let (facts, number) = (Arc::<[Fact]>::from(self.next.as_slice()), self.states.len() as StateId);
                if is_silent {
                    self.silent = Some(number);
                } else {
                    self.numbers.insert(Arc::clone(&facts), number);
                }
                self.states.push(facts);
                number
            }
        };
        self.chooser.meter.count_transition()?;
        self.graph.add_edge(Edge { to, label });
        Ok(())
    }
}

impl StateSpace {
    pub fn whole(&self) -> Result<(), Limit> {
        self.limit.clone().map_or(Ok(()), Err)
    }

    pub fn ends(&self) -> impl Iterator<Item = StateId> {
        self.graph.explored().filter(|&state| self.summaries[state as usize].is_end)
    }

    /// The ends, and the start if nothing is unfinished there.
    pub fn finished(&self) -> impl Iterator<Item = StateId> {
        self.graph.explored().filter(|&state| self.summaries[state as usize].floor == EVERYONE)
    }

    /// The facts that hold in some states and not in all.
    pub fn changing_facts(&self) -> BTreeSet<FactValues> {
        let facts = &self.simulator.seen.facts;
        let mut holders = vec![0; facts.rows.len()];
        self.states.iter().flat_map(|state| state.iter()).for_each(|fact| holders[fact.0 as usize] += 1);
        let changing = (0..).zip(holders).filter(|(_, holders)| (1..self.states.len()).contains(holders));
        changing.map(|(number, _)| facts.values(Fact(number))).collect()
    }

    /// Of several moves of the clock in a row, the last says all.
    pub fn entries(&self, path: &[Label]) -> impl Iterator<Item = Entry> {
        let runs = path.chunk_by(|&first, &second| self.acts.length(first) + self.acts.length(second) == 0);
        runs.map(|run| self.acts.entry(run[run.len() - 1], &self.scenario.setup.agents))
    }

    /// A path from the start, with the opening before it.
    pub fn transcript(&self, path: &[Label]) -> Transcript {
        let opening = self.scenario.setup.opening.iter().cloned().map(Entry::Utterance);
        Transcript {
            rules: self.scenario.replayed_under.clone(),
            entries: opening.chain(self.entries(path)).collect(),
            failing: None,
        }
    }

    pub fn path_to(&self, state: StateId) -> Vec<Label> {
        self.graph.path_from_start(|_| true, |found| found == state).unwrap_or_default()
    }
}
