//! The rules that an engine has had, loaded again, and how the relations of one edition go by in another.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;

use super::footprint::PossibleEvents;
use super::locality::Locality;
use crate::analysis::Rules;
use crate::analysis::program::{Program, RelationId};
use crate::conversation::{Engine, Error, counterpart};
use crate::syntax::tree::RelationKind;
use crate::syntax::{Source, SourceId};

/// Every edition of an engine's rules, from its first to the present one. Change `n` ends edition `n - 1`.
pub(crate) struct Editions {
    pub rules: Vec<Rules>,
    /// What can be replayed without the rest.
    pub locality: Locality,
    /// For each edition, the relations to which each of its timers can add, and last those to which an utterance can.
    added: Vec<OnceCell<Vec<HashSet<RelationId>>>>,
}

impl Editions {
    pub fn of(engine: &Engine) -> Result<Self, Error> {
        let past = engine.editions().iter().map(|edition| edition.load());
        let rules = past.chain([Ok(engine.rules().clone())]).collect::<Result<Vec<_>, _>>()?;
        let locality = Locality::of(&rules.iter().map(|rules| &*rules.0).collect::<Vec<_>>());
        Ok(Self { added: vec![OnceCell::new(); rules.len()], rules, locality })
    }

    pub fn present(&self) -> usize {
        self.rules.len() - 1
    }

    pub fn program(&self, edition: usize) -> &Program {
        &self.rules[edition].0
    }

    pub fn has_timers(&self) -> bool {
        self.rules.iter().any(|rules| !rules.0.timers.is_empty())
    }

    /// Whether the present rules have a file of an edition, with the same name and text.
    pub fn is_still_in_force(&self, edition: usize, file: SourceId) -> bool {
        let ours = &self.program(edition).sources[file];
        let is_same = |theirs: &Arc<Source>| theirs.name() == ours.name() && theirs.text() == ours.text();
        edition == self.present() || self.program(self.present()).sources.iter().any(is_same)
    }

    /// The relation of another edition that is the same state or history.
    pub fn translate(&self, relation: RelationId, from: usize, to: usize) -> Option<RelationId> {
        let (ours, theirs) = (self.program(from), self.program(to));
        let is_alike =
            |&id: &RelationId| (theirs[id].kind, theirs[id].arity) == (ours[relation].kind, ours[relation].arity);
        match ours[relation].kind {
            _ if from == to => Some(relation),
            RelationKind::State => counterpart(ours, relation, theirs),
            _ => [theirs.shared(&ours[relation].name), theirs.names.in_goals(&ours[relation].name)]
                .into_iter()
                .flatten()
                .find(|id| theirs[*id].is_weak == ours[relation].is_weak && is_alike(id)),
        }
    }

    /// Whether the step of a timer or, with none, of an utterance can ever add to a relation.
    pub fn may_add(&self, edition: usize, timer: Option<usize>, relation: RelationId) -> bool {
        let program = self.program(edition);
        let find = || {
            let timers = program.timers.iter().map(|timer| PossibleEvents::new(program).with_timer(timer, None));
            let utterance = PossibleEvents::new(program).with_utterance([None, None, None]);
            timers.chain([utterance]).map(|events| events.added().collect()).collect()
        };
        self.added[edition].get_or_init(find)[timer.unwrap_or(program.timers.len())].contains(&relation)
    }
}
