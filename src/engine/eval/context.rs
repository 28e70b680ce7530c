//! What every running plan works on.
//!
//! The parts are separate types, which know nothing of this one. They are together so that one reference reaches all.

use std::sync::Arc;

use crate::analysis::program::{Audience, Program, RelationId, RuleId};
use crate::engine::fault::{Fault, Outcome};
use crate::engine::meter::Meter;
use crate::engine::plan::{Call, EntryPoint, Plan};
use crate::engine::planner::{Planner, Request};
use crate::engine::profile::{Profile, Started};
use crate::engine::rows::{RowPool, Rows};
use crate::engine::storage::database::Database;
use crate::engine::storage::events::Events;
use crate::engine::storage::history::{HistoryCache, HistorySource};
use crate::engine::terms::{Id, Terms};
use crate::limits::Limits;
use crate::values::Patterns;

#[derive(Debug)]
pub(crate) struct Context {
    pub program: Arc<Program>,
    pub data: Database,
    pub events: Events,
    pub history: HistoryCache,
    pub planner: Planner,
    pub meter: Meter,
    pub profile: Option<Box<Profile>>,
    pub pool: RowPool,
    pub patterns: Patterns,
    /// The agent as whom plans run. They then meet only what it may see, in an order that others cannot change.
    pub viewer: Option<Id>,
    /// A ranked plan reads only rows that rank below this.
    pub rank_bound: u64,
    /// The calls that plans for goals have come to, until tabling takes them.
    pub suspended: Vec<Suspended>,
}

/// A plan that has come to a call.
#[derive(Debug)]
pub(crate) struct Suspended {
    pub(in crate::engine) call: Arc<Call>,
    pub frame: Box<[Id]>,
    /// An error that the rule has met, and that counts if the rest holds.
    pub fault: Option<Fault>,
}

impl Context {
    pub fn new(program: &Arc<Program>, limits: &Limits, history: Box<dyn HistorySource>) -> Outcome<Self> {
        let mut data = Database::new(program, Terms::new(limits));
        let planner = Planner::new(program, &*history, &mut data.terms)?;
        Ok(Self::of(data, planner, limits, history))
    }

    pub fn fork(&self, limits: &Limits, history: Box<dyn HistorySource>) -> Self {
        Self::of(self.data.clone(), self.planner.clone(), limits, history)
    }

    fn of(data: Database, planner: Planner, limits: &Limits, history: Box<dyn HistorySource>) -> Self {
        Self {
            program: Arc::clone(&planner.schema.program),
            planner,
            data,
            events: Events::default(),
            history: HistoryCache::new(history),
            meter: Meter::new(limits),
            profile: None,
            pool: RowPool::default(),
            patterns: Patterns::default(),
            viewer: None,
            rank_bound: 0,
            suspended: Vec::new(),
        }
    }

    #[inline]
    pub fn charge(&mut self, units: u64) -> Outcome<()> {
        self.meter.charge(units, &self.data.terms)
    }

    /// Goes on counting work from the given amount.
    #[inline]
    pub fn restart_meter(&mut self, spent: u64) {
        self.meter.restart(spent, &self.data.terms);
    }

    /// Does some work with an allowance of its own, and says how much it took. None of it is counted so far.
    pub fn within<T>(&mut self, allowed: u64, work: impl FnOnce(&mut Self) -> Outcome<T>) -> (Outcome<T>, u64) {
        let (spent, limit) = (self.meter.spent(), std::mem::replace(&mut self.meter.limit, allowed));
        self.restart_meter(0);
        let (outcome, taken) = (work(self), self.meter.spent());
        self.meter.limit = limit;
        self.restart_meter(spent);
        (outcome.map_err(|fault| fault.under_limit(limit)), taken)
    }

    pub fn plan(&mut self, rule: RuleId, entry: EntryPoint) -> Outcome<Arc<Plan>> {
        self.planner.rule(&mut self.data, rule, entry)
    }

    pub fn compile(&mut self, request: Request<'_>) -> Outcome<Plan> {
        self.planner.compile(&mut self.data, request)
    }

    #[inline]
    pub fn start_measuring(&self, out: &Rows) -> Option<Started> {
        self.profile.as_ref().map(|profile| profile.start(self.meter.spent(), out))
    }

    #[inline]
    pub fn finish_measuring(&mut self, plan: &Plan, started: Option<Started>, out: &Rows) {
        if let Some((started, profile)) = started.zip(self.profile.as_mut()) {
            profile.finish(plan, started, self.meter.spent(), out);
        }
    }

    /// Sorts rows and removes duplicates. For an agent the order is that of values, since others have a hand in ids.
    #[inline]
    pub fn dedup(&self, rows: &mut Rows) {
        if self.viewer.is_some() { rows.dedup_by_value(&self.data.terms) } else { rows.dedup() }
    }

    /// Whether the viewer, if any, may see this stored row.
    pub fn is_visible(&self, relation: RelationId, row: &[Id]) -> bool {
        let (Some(viewer), Audience::Named(columns)) = (self.viewer, &self.program[relation].audience) else {
            return true;
        };
        let names =
            |id: Id| id == viewer || self.data.terms.parts(id, Id::LIST).is_some_and(|all| all.contains(&viewer));
        columns.iter().any(|&column| names(row[column]))
    }
}
