//! What the planner knows of a program, worked out once.

use std::sync::Arc;

use super::materialization::Properties;
use crate::analysis::program::{KindDefinition, Program, RelationId};
use crate::analysis::rule::Term;
use crate::engine::fault::Outcome;
use crate::engine::storage::history::HistorySource;
use crate::engine::storage::index::Shape;
use crate::engine::terms::{Id, Terms};
use crate::syntax::tree::RelationKind;

#[derive(Debug)]
pub(crate) struct Schema {
    pub program: Arc<Program>,
    pub properties: Properties,
    /// The shape of each kind.
    pub kinds: Vec<Shape>,
    /// For each history relation, a mask of the columns by which a read of it can be narrowed.
    pub history_keys: Vec<u64>,
    /// The relations that an agent reads from a table of its own: history, and views that may be computed whole.
    pub filled_for_agents: Vec<RelationId>,
}

impl Schema {
    pub fn new(program: &Arc<Program>, history: &dyn HistorySource, terms: &mut Terms) -> Outcome<Self> {
        let shape = |kind: &KindDefinition| match kind {
            KindDefinition::BuiltIn(kind) => Ok(Shape::Kind(*kind)),
            KindDefinition::Patterns(patterns) => shapes(patterns, terms).map(|all| Shape::OneOf(all.into())),
        };
        let keys = |id: RelationId| {
            let columns = 0..if program[id].kind == RelationKind::History { program[id].arity } else { 0 };
            columns.map(|column| u64::from(history.is_key(id, column)) << column).sum()
        };
        let properties = Properties::new(program, |relation| history.is_resident(relation));
        let is_filled = |&id: &RelationId| {
            program[id].kind == RelationKind::History || properties.0[program[id].stratum].is_kept_for_agents()
        };
        Ok(Self {
            program: Arc::clone(program),
            filled_for_agents: program.relation_ids().filter(is_filled).collect(),
            properties,
            kinds: program.kinds.iter().map(shape).collect::<Outcome<_>>()?,
            history_keys: program.relation_ids().map(keys).collect(),
        })
    }
}

fn shapes(patterns: &[Term], terms: &mut Terms) -> Outcome<Vec<Shape>> {
    let mut shape = |pattern: &Term| {
        let (id, parts) = match pattern {
            Term::Value(value) => (terms.intern(value)?, None),
            Term::Compound(name, parts) => (terms.text(name)?, Some(shapes(parts, terms)?)),
            Term::List(items, _) => (Id::LIST, Some(shapes(items, terms)?)),
            Term::Var(_) | Term::Record(..) => return Ok(Shape::Any),
        };
        terms.retain(&[id]);
        Ok(parts.map_or(Shape::Exactly(id), |parts| Shape::Parts(id, parts)))
    };
    patterns.iter().map(&mut shape).collect()
}
