//! The planner, which keeps each plan of a rule once it is made.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::batches::plan_batched;
use super::compiler::{Request, compile};
use super::entries::{plan_rule, plan_selection};
use super::materialization::Properties;
use super::schema::Schema;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::engine::fault::Outcome;
use crate::engine::plan::{BatchedJoin, EntryPoint, Plan};
use crate::engine::storage::database::Database;
use crate::engine::storage::history::HistorySource;
use crate::engine::terms::Terms;

#[derive(Debug)]
pub(crate) struct Planner {
    schema: Schema,
    plans: HashMap<(RuleId, EntryPoint), Arc<Plan>>,
    batched: HashMap<(RuleId, usize), Option<Arc<BatchedJoin>>>,
    selections: HashMap<(RelationId, u64, usize), Arc<Plan>>,
}

impl Planner {
    pub fn new(program: &Arc<Program>, history: &dyn HistorySource, terms: &mut Terms) -> Outcome<Self> {
        let (plans, batched, selections) = Default::default();
        Ok(Self { schema: Schema::new(program, history, terms)?, plans, batched, selections })
    }

    #[inline]
    pub fn properties(&self) -> &Properties {
        &self.schema.properties
    }

    /// A plan that the caller keeps. Like all plans, it has its constants and indexes entered in the database.
    pub fn compile(&self, data: &mut Database, request: Request<'_>) -> Outcome<Plan> {
        compile(&self.schema, data, request)
    }

    pub fn rule(&mut self, data: &mut Database, id: RuleId, entry: EntryPoint) -> Outcome<Arc<Plan>> {
        cached(&mut self.plans, (id, entry), || plan_rule(&self.schema, data, id, entry).map(Arc::new))
    }

    /// The batched join for new rows of the atom at this place in a rule, if one would help.
    pub fn batched(&mut self, data: &mut Database, id: RuleId, place: usize) -> Outcome<Option<Arc<BatchedJoin>>> {
        cached(&mut self.batched, (id, place), || Ok(plan_batched(&self.schema, data, id, place)?.map(Arc::new)))
    }

    /// A plan that gives the first `outputs` columns of the rows of a relation, given the columns in a mask.
    pub fn selection(
        &mut self,
        data: &mut Database,
        relation: RelationId,
        given: u64,
        outputs: usize,
    ) -> Outcome<Arc<Plan>> {
        let plan = || plan_selection(&self.schema, data, relation, given, outputs).map(Arc::new);
        cached(&mut self.selections, (relation, given, outputs), plan)
    }
}

#[inline]
fn cached<K: Eq + Hash, T: Clone>(cache: &mut HashMap<K, T>, key: K, make: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    match cache.get(&key) {
        Some(found) => Ok(found.clone()),
        None => make().inspect(|made| _ = cache.insert(key, made.clone())),
    }
}
