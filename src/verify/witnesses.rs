//! What is asked of each state as it is explored. States come nearest first, so a first witness is a nearest one.

use std::collections::{BTreeMap, BTreeSet};

use super::acts::Label;
use super::checks::PropertyKind;
use super::evidence::evidence;
use super::graph::StateId;
use super::scenario::Scenario;
use super::silence::Silences;
use super::simulator::Simulator;
use super::validation::first_arguments;
use crate::analysis::program::RelationId;
use crate::conversation::{Error, Operation};
use crate::values::{Name, Number, Text, Value};

/// What is remembered of every state.
#[derive(Clone, Copy, Debug)]
pub(super) struct StateSummary {
    /// A run may end here.
    pub is_end: bool,
    /// A bit for each agent that it is up to. If nothing is unfinished, that is everyone.
    pub floor: u32,
    /// The number that [`Silences`] gives to its rows of `despite_silence`.
    pub waits: u32,
}

pub(super) const EVERYONE: u32 = u32::MAX;

/// Properties in the order of the files, each with the first state that settles it.
pub(super) type Properties = Vec<(Value, Option<StateId>)>;

#[derive(Debug)]
pub(super) struct PropertyWitnesses {
    pub never: Properties,
    pub possible: Properties,
    pub at_end: Properties,
    pub despite_silence: Properties,
    pub silences: Silences,
    pub left_over: Option<(StateId, String)>,
    /// A state, the transition from it in which a rule fails unless that is in the opening, and how.
    pub failure: Option<(StateId, Option<Label>, String)>,
    /// The earliest time for which a timer was set, and which the clock may not reach.
    pub unfired: Option<Number>,
    /// The states that need no way to an end: a timer beyond the bounds may give one, or only time has passed.
    pub excused: BTreeSet<StateId>,
    /// For each `never` property that happens, the values that make it so.
    pub evidence: BTreeMap<Value, String>,
    /// The relations of properties that failed to evaluate in some state.
    pub unevaluated: BTreeSet<RelationId>,
    /// The names of the declared or negotiable actions that nobody has yet owed, or had to perform.
    pub unreached: BTreeSet<Text>,
}

/// `pay` for `pay(10)`.
fn action_name(action: &Value) -> Text {
    action.as_compound().map_or_else(|| action.to_plain_text(), |(name, _)| name.into())
}

/// A row of `left_over` in words.
pub(super) fn owing([debtor, creditor, action]: &[Value; 3]) -> String {
    format!("{} still owes {} {action}", Name(&debtor.to_plain_text()), Name(&creditor.to_plain_text()))
}

impl PropertyWitnesses {
    pub fn new(scenario: &Scenario) -> Self {
        let properties = |relation| {
            let named = first_arguments(&scenario.rules.0, relation).into_iter();
            let places: BTreeMap<_, _> = named.filter_map(|(name, span)| Some((name?, span.start))).collect();
            let mut properties: Properties = places.keys().map(|name| (name.clone(), None)).collect();
            properties.sort_by_key(|(name, _)| places[name]);
            properties
        };
        let negotiable: Vec<_> = scenario.setup.operations.iter().filter_map(Operation::from_value).collect();
        let declared = scenario.rules.actions().iter().map(|action| action.name.as_str().into());
        Self {
            never: properties(scenario.relations.never),
            possible: properties(scenario.relations.possible),
            at_end: properties(scenario.relations.at_end),
            despite_silence: properties(scenario.relations.despite_silence),
            silences: Silences::default(),
            left_over: None,
            failure: None,
            unfired: None,
            excused: BTreeSet::new(),
            evidence: BTreeMap::new(),
            unevaluated: BTreeSet::new(),
            unreached: negotiable
                .iter()
                .flat_map(Operation::legs)
                .map(|leg| action_name(&leg.action))
                .chain(declared)
                .collect(),
        }
    }

    /// Each property, with the first state that settles it.
    pub fn properties(&self) -> impl Iterator<Item = (PropertyKind, &Value, Option<StateId>)> {
        let kinds = [
            (PropertyKind::Never, &self.never),
            (PropertyKind::Possible, &self.possible),
            (PropertyKind::AtEnd, &self.at_end),
            (PropertyKind::DespiteSilence, &self.despite_silence),
        ];
        kinds.into_iter().flat_map(|(kind, all)| all.iter().map(move |(name, state)| (kind, name, *state)))
    }

    /// Looks at the state that the simulator has loaded.
    pub fn observe(
        &mut self,
        scenario: &Scenario,
        simulator: &mut Simulator,
        state: StateId,
        is_silent: bool,
    ) -> Result<StateSummary, Error> {
        let Scenario { relations, setup, .. } = scenario;
        self.settle(|it| &mut it.never, simulator, relations.never, state, true)?;
        for (name, _) in self.never.iter().filter(|(_, settled)| *settled == Some(state)) {
            self.evidence.extend(evidence(scenario, simulator, name).map(|words| (name.clone(), words)));
        }
        self.settle(|it| &mut it.possible, simulator, relations.possible, state, true)?;
        self.note_actions(scenario, simulator)?;
        let waits = self.note_waits(simulator, relations.despite_silence, state)?;
        if simulator.has_any(relations.unfinished)? {
            let floor = simulator.floor(&setup.agents)?;
            return Ok(StateSummary { is_end: false, floor, waits });
        }
        // Saying nothing at all is no run.
        let is_end = !is_silent;
        if is_end {
            self.settle(|it| &mut it.at_end, simulator, relations.at_end, state, false)?;
            if self.left_over.is_none() {
                self.left_over = simulator.rows(relations.left_over)?.first().map(|row| (state, owing(row)));
            }
        }
        Ok(StateSummary { is_end, floor: EVERYONE, waits })
    }

    /// A composite part of an action is owed by nobody and obliges nobody, yet it is reached with the whole.
    fn note_actions(&mut self, scenario: &Scenario, simulator: &mut Simulator) -> Result<(), Error> {
        if self.unreached.is_empty() {
            return Ok(());
        }
        let mut reached: Vec<_> =
            simulator.rows(scenario.relations.reached)?.iter().map(|[action]| action_name(action)).collect();
        while let Some(name) = reached.pop() {
            if self.unreached.remove(&name) {
                let parts = scenario.rules.actions().iter().filter(|it| it.name == name).flat_map(|it| &it.parts);
                reached.extend(parts.filter_map(|part| part.action.split('(').next()).map(Text::from));
            }
        }
        Ok(())
    }

    /// The rows of a property's view, unless a rule fails.
    fn evaluate<const N: usize>(
        &mut self,
        simulator: &mut Simulator,
        view: RelationId,
        state: StateId,
    ) -> Result<Option<Vec<[Value; N]>>, Error> {
        match simulator.rows(view) {
            Err(Error::Evaluation(error)) if !error.cause.is_limit() => {
                self.failure.get_or_insert_with(|| (state, None, error.to_string()));
                self.unevaluated.insert(view);
                Ok(None)
            }
            rows => rows.map(Some),
        }
    }

    fn note_waits(&mut self, simulator: &mut Simulator, view: RelationId, state: StateId) -> Result<u32, Error> {
        let rows = if self.despite_silence.is_empty() { None } else { self.evaluate(simulator, view, state)? };
        Ok(self.silences.number(rows.unwrap_or_default()))
    }

    /// Notes the state for each open property that it settles: by having it, or else by lacking it.
    fn settle(
        &mut self,
        properties: fn(&mut Self) -> &mut Properties,
        simulator: &mut Simulator,
        view: RelationId,
        state: StateId,
        by_holding: bool,
    ) -> Result<(), Error> {
        if properties(self).iter().all(|(_, settled)| settled.is_some()) {
            return Ok(());
        }
        let Some(holding) = self.evaluate(simulator, view, state)? else { return Ok(()) };
        for (name, settled) in properties(self) {
            if holding.iter().any(|[held]| held == name) == by_holding {
                settled.get_or_insert(state);
            }
        }
        Ok(())
    }
}
