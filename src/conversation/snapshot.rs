//! State in a form that can be compared, hashed, saved and restored.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::error::Error;
use super::history::{History, HistoryRow};
use super::past::SharedPast;
use super::position::{Edition, Position, Repeats};
use super::runtime::Runtime;
use super::step::Delivery;
use crate::analysis::Rules;
use crate::analysis::program::{Program, RelationId};
use crate::limits::Limits;
use crate::syntax::tree::RelationKind;
use crate::values::{Number, Text, Value};

/// The sorted rows of each state relation that has any. Equal states are equal here, however they were reached.
///
/// A private relation goes by `file:name`, and a weak one by `weak:name` if users have their own of that name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct State(pub BTreeMap<String, Vec<Vec<Value>>>);

/// All that an engine needs to carry on, apart from its rules and its history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// How many utterances had been applied.
    pub seq: u64,
    /// The clock.
    pub clock: Number,
    /// The state.
    pub state: State,
    /// For each row of `state`, in the same order, the step that added it.
    pub added_at: BTreeMap<String, Vec<u64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) repeats: Option<Box<Repeats>>,
    /// The rules that were in force earlier, which explanations need.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) editions: Vec<Edition>,
    /// The rows of history relations, where the engine holds them itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rows: Vec<HistoryRow>,
    /// The history relations whose rows were not kept.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) dropped: BTreeSet<Text>,
    /// The utterances that have an id, by which a repeat is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) deliveries: Vec<Delivery>,
}

pub(super) fn state_relations(program: &Program) -> impl Iterator<Item = RelationId> {
    program.relation_ids().filter(|&id| program[id].kind == RelationKind::State)
}

/// The name that a relation has in a [`State`].
pub(super) fn full_name(program: &Program, relation: RelationId) -> String {
    match &program[relation] {
        private if private.is_private => format!("{}:{}", program.sources[private.span.source].name(), private.name),
        weak if program.names.in_goals(&weak.name) != Some(relation) => format!("weak:{}", weak.name),
        shared => shared.name.to_string(),
    }
}

/// The relation of other rules that is the same state: it has the same name and as many columns.
///
/// Files move, so the file of a private relation counts only where several relations have its name. Rows pass
/// between a weak relation and one that is not weak only if the same file declares both.
pub(crate) fn counterpart(program: &Program, relation: RelationId, other: &Program) -> Option<RelationId> {
    let (name, arity) = (&program[relation].name, program[relation].arity);
    let file = |rules: &Program, id: RelationId| rules.sources[rules[id].span.source].name().to_owned();
    let may_be_it = |rules: &Program, id: RelationId| {
        rules[id].name == name
            && (rules[id].is_weak == program[relation].is_weak || file(rules, id) == file(program, relation))
    };
    let [ours, theirs] =
        [program, other].map(|rules| state_relations(rules).filter(|&id| may_be_it(rules, id)).collect::<Vec<_>>());
    let file_name = |rules: &Program, id| full_name(rules, id).rsplit(['/', '\\']).next().map(str::to_owned);
    let only = |is_alike: &dyn Fn(&Program, RelationId) -> bool| {
        let mut alike = theirs.iter().copied().filter(|&id| is_alike(other, id));
        let is_alone = ours.iter().filter(|&&id| is_alike(program, id)).count() == 1;
        alike.next().filter(|_| is_alone && alike.next().is_none())
    };
    only(&|_, _| true)
        .or_else(|| only(&|rules, id| file_name(rules, id) == file_name(program, relation)))
        .or_else(|| only(&|rules, id| full_name(rules, id) == full_name(program, relation)))
        .filter(|&id| other[id].arity == arity)
}

impl Engine {
    /// The state, in its canonical form.
    pub fn state(&self) -> State {
        self.sorted_state().0
    }

    fn sorted_state(&self) -> (State, BTreeMap<String, Vec<u64>>) {
        let (mut state, mut added_at) = (State::default(), BTreeMap::new());
        for relation in state_relations(self.program()).filter(|&id| self.machine.stored_count(id) > 0) {
            let stored = self.machine.stored_with_origins(relation);
            let mut rows: Vec<_> =
                stored.map(|(row, origin)| (self.machine.terms().values(row), origin.step)).collect();
            rows.sort_unstable();
            let (name, (rows, steps)) = (full_name(self.program(), relation), rows.into_iter().unzip());
            state.0.insert(name.clone(), rows);
            added_at.insert(name, steps);
        }
        (state, added_at)
    }

    /// A copy from which [`Engine::restore`] carries on.
    pub fn snapshot(&self) -> Snapshot {
        let ((state, added_at), past) = (self.sorted_state(), self.past.lock());
        let Position { seq, clock, repeats } = self.position.clone();
        let (editions, rows, dropped) = (self.editions.clone(), past.rows.all().to_vec(), past.dropped.clone());
        Snapshot {
            seq,
            clock,
            state,
            added_at,
            repeats,
            editions,
            rows,
            dropped,
            deliveries: past.deliveries.all().to_vec(),
        }
    }

    /// An engine in the state of a snapshot that was taken under the same rules.
    ///
    /// `history` should hold the utterances up to the snapshot. It is read now only if steps read `said`.
    pub fn restore(
        rules: &Rules,
        limits: Limits,
        history: impl History + 'static,
        snapshot: &Snapshot,
    ) -> Result<Self, Error> {
        let Snapshot { seq, clock, state, added_at, repeats, editions, rows, dropped, deliveries } = snapshot;
        let past = SharedPast::new(Box::new(history));
        {
            let mut past = past.lock();
            (past.saved, past.dropped) = (*seq, dropped.clone());
            rows.iter().cloned().for_each(|row| past.rows.push(row));
            deliveries.iter().cloned().for_each(|delivery| past.deliveries.push(delivery));
        }
        let (mut runtime, program) = (Runtime::new(rules, limits, &past, clock)?, &rules.0);
        let relations: BTreeMap<_, _> = state_relations(program).map(|id| (full_name(program, id), id)).collect();
        relations.values().for_each(|&relation| runtime.machine.unload(relation));
        for (name, rows) in &state.0 {
            let fits = |relation: &&RelationId| rows.iter().all(|row| row.len() == program[**relation].arity);
            let relation = *relations.get(name).filter(fits).ok_or_else(|| Error::ForeignSnapshot(name.clone()))?;
            let steps = added_at.get(name).into_iter().flatten().copied().chain(std::iter::repeat(0));
            for (row, step) in rows.iter().zip(steps) {
                runtime.load(relation, row, step.min(*seq)).map_err(|fault| runtime.machine.error(fault))?;
            }
        }
        let mut engine = Self::running(runtime, past);
        engine.position = Position { seq: *seq, clock: clock.clone(), repeats: repeats.clone() };
        engine.editions.clone_from(editions);
        Ok(engine)
    }
}
