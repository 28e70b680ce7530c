//! How much each agent has open, towards each other agent and in all, so that a limit on it takes no search.
//!
//! A proposal counts only against its proposer. So nothing that others do can add to an agent's count, and the count
//! follows from rows that the agent may see.

use std::collections::HashMap;

use crate::analysis::program::RelationId;
use crate::conversation::{Engine, Error, OpenStep, Utterance, vocabulary};
use crate::engine::{Id, Terms};
use crate::syntax::tree::{Effect, RelationKind};
use crate::values::Text;

/// A proposal counts once more for each time that its size is this much.
const SIZE_OF_ONE: u32 = 4096;

/// The most proposals that one agent may have open.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct OpenLimits {
    pub to_one: usize,
    pub in_all: usize,
}

/// An utterance would take its speaker past a limit on open proposals.
#[derive(Debug)]
pub(crate) struct TooManyOpen {
    pub limit: usize,
    pub towards: Option<Text>,
}

/// A proposal that opened or, with a weight below zero, closed.
#[derive(Debug)]
pub(super) struct OpenChange {
    proposer: Text,
    addressee: Text,
    weight: isize,
}

#[derive(Debug, Default)]
pub(super) struct OpenCounts {
    relation: Option<RelationId>,
    /// By proposer, and by addressee or none.
    counts: HashMap<(Text, Option<Text>), isize>,
    /// The changes of the transaction under way.
    uncommitted: Vec<OpenChange>,
}

impl OpenCounts {
    pub fn new(engine: &mut Engine) -> Result<Self, Error> {
        let relation = vocabulary::find(engine.program(), "open", 5, &[RelationKind::State]);
        let mut counts = Self { relation, ..Self::default() };
        engine.view().evaluate(|machine| {
            let rows = relation.into_iter().flat_map(|relation| machine.stored(relation));
            rows.filter_map(|row| change(row, 1, machine.terms())).for_each(|change| counts.add(&change, 1));
            Ok(())
        })?;
        Ok(counts)
    }

    /// What a concluded step opened and closed.
    pub fn changed_by(&self, step: &mut OpenStep<'_>) -> Vec<OpenChange> {
        let machine = &*step.machine();
        let changes = machine.changes().into_iter().filter(|it| Some(it.relation) == self.relation);
        changes
            .filter_map(|it| change(it.row, if it.effect == Effect::Add { 1 } else { -1 }, machine.terms()))
            .collect()
    }

    /// Whether the changes that an utterance made are within the limits. Those of a reply or a withdrawal always are.
    pub fn check(&self, changes: &[OpenChange], said: &Utterance, limits: OpenLimits) -> Result<(), TooManyOpen> {
        let (own, others): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.proposer == said.speaker);
        let answered = others.iter().filter(|it| it.addressee == said.speaker && it.weight < 0).count();
        let growth: isize = own.iter().map(|change| change.weight).sum();
        if growth <= 0 || own.iter().filter(|change| change.weight > 0).count() <= answered {
            return Ok(());
        }
        for (towards, limit) in [(Some(said.addressee.clone()), limits.to_one), (None, limits.in_all)] {
            let count = self.counts.get(&(said.speaker.clone(), towards.clone())).unwrap_or(&0);
            if (count + growth).unsigned_abs() > limit {
                return Err(TooManyOpen { limit, towards });
            }
        }
        Ok(())
    }

    pub fn apply(&mut self, changes: Vec<OpenChange>) {
        changes.iter().for_each(|change| self.add(change, 1));
        self.uncommitted.extend(changes);
    }

    pub fn end_transaction(&mut self, is_committed: bool) {
        let changes = std::mem::take(&mut self.uncommitted);
        changes.iter().filter(|_| !is_committed).for_each(|change| self.add(change, -1));
    }

    fn add(&mut self, OpenChange { proposer, addressee, weight }: &OpenChange, sign: isize) {
        for key in [Some(addressee.clone()), None].map(|towards| (proposer.clone(), towards)) {
            match self.counts.get(&key).unwrap_or(&0) + sign * weight {
                0 => self.counts.remove(&key),
                count => self.counts.insert(key, count),
            };
        }
    }
}

fn change(row: &[Id], sign: isize, terms: &Terms) -> Option<OpenChange> {
    let weight = sign * (1 + terms.size(row[3]) / SIZE_OF_ONE) as isize;
    Some(OpenChange { proposer: terms.as_text(row[1])?.clone(), addressee: terms.as_text(row[2])?.clone(), weight })
}
