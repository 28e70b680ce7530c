//! The planner, which keeps each plan of a rule once it is made.
//!
//! A plan names values and indexes of the database that it was made for. A fork has those of the plans that were there
//! when it was made, and shares those plans. So no plan keeps another that is made later: all are kept here.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::anchors::{Anchor, plan_anchors};
use super::batches::plan_batched;
use super::compiler::{Purpose, Request, compile};
use super::entries::{plan_rule, plan_selection};
use super::materialization::Properties;
use super::schema::Schema;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::Literal;
use crate::engine::fault::Outcome;
use crate::engine::plan::{BatchedJoin, DeferredError, EntryPoint, Plan};
use crate::engine::storage::database::Database;
use crate::engine::storage::history::HistorySource;
use crate::engine::terms::Terms;

/// A map that forks share until one adds to it.
type Cache<K, T> = Arc<HashMap<K, T>>;

#[derive(Clone, Debug)]
pub(crate) struct Planner {
    pub schema: Arc<Schema>,
    plans: Cache<(RuleId, EntryPoint), Arc<Plan>>,
    views: Cache<(RelationId, u64), Arc<[Arc<Plan>]>>,
    batched: Cache<(RuleId, usize), Option<Arc<BatchedJoin>>>,
    anchors: Cache<RuleId, Arc<[Arc<Anchor>]>>,
    selections: Cache<(RelationId, u64, usize), Arc<Plan>>,
    /// For the errors of plans that do not last, and of those that do.
    rests: [Cache<u64, Arc<Plan>>; 2],
}

impl Planner {
    pub fn new(program: &Arc<Program>, history: &dyn HistorySource, terms: &mut Terms) -> Outcome<Self> {
        let (plans, views, batched, anchors, selections, rests) = Default::default();
        Ok(Self {
            schema: Schema::new(program, history, terms)?.into(),
            plans,
            views,
            batched,
            anchors,
            selections,
            rests,
        })
    }

    #[inline]
    pub fn properties(&self) -> &Properties {
        &self.schema.properties
    }

    /// A plan that the caller keeps. Like all plans, it has its constants and indexes entered in the database.
    pub fn compile(&mut self, data: &mut Database, request: Request<'_>) -> Outcome<Plan> {
        // Those of earlier queries are of no more use.
        if !self.rests[0].is_empty() {
            self.rests[0] = Cache::default();
        }
        compile(&self.schema, data, request)
    }

    pub fn rule(&mut self, data: &mut Database, id: RuleId, entry: EntryPoint) -> Outcome<Arc<Plan>> {
        cached(&mut self.plans, (id, entry), || plan_rule(&self.schema, data, id, entry).map(Arc::new))
    }

    /// The plans that compute a view on demand, given the columns in a mask.
    #[inline]
    pub fn view(&mut self, data: &mut Database, view: RelationId, given: u64) -> Outcome<Arc<[Arc<Plan>]>> {
        let Self { schema, plans, views, .. } = self;
        let plan = |&id: &RuleId| {
            let is_recursive = schema.program.strata[schema.program[view].stratum].is_recursive;
            let entry = if is_recursive { EntryPoint::Goal(given) } else { EntryPoint::Head(given) };
            cached(plans, (id, entry), || plan_rule(schema, data, id, entry).map(Arc::new))
        };
        cached(views, (view, given), || schema.program[view].rules.iter().map(plan).collect())
    }

    /// The plan for the rest of a body, after a condition that has met an error.
    pub fn rest(&mut self, data: &mut Database, error: &DeferredError, rest: &[Literal]) -> Outcome<Arc<Plan>> {
        let request = || Request {
            rule: error.goal_of,
            purpose: if error.goal_of.is_some() { Purpose::Answer(None) } else { Purpose::Derive },
            ..Request::new(rest.iter().collect(), error.bound.clone(), error.site.clone(), error.lasting)
        };
        let plan = || compile(&self.schema, data, request()).map(Arc::new);
        cached(&mut self.rests[usize::from(error.lasting)], error.number, plan)
    }

    /// The batched join for new rows of the atom at this place in a rule, if one would help.
    pub fn batched(&mut self, data: &mut Database, id: RuleId, place: usize) -> Outcome<Option<Arc<BatchedJoin>>> {
        cached(&mut self.batched, (id, place), || Ok(plan_batched(&self.schema, data, id, place)?.map(Arc::new)))
    }

    pub fn anchors(&mut self, data: &mut Database, id: RuleId) -> Outcome<Arc<[Arc<Anchor>]>> {
        cached(&mut self.anchors, id, || plan_anchors(&self.schema, data, id))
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
fn cached<K: Clone + Eq + Hash, T: Clone>(
    cache: &mut Cache<K, T>,
    key: K,
    make: impl FnOnce() -> Outcome<T>,
) -> Outcome<T> {
    match cache.get(&key) {
        Some(found) => Ok(found.clone()),
        None => make().inspect(|made| _ = Arc::make_mut(cache).insert(key, made.clone())),
    }
}
