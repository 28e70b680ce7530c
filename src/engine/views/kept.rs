//! Decides which views are in tables, and has them filled, brought up to date and dropped.
//!
//! A view is absent, and costs nothing, until something reads it and its [`Materialization`] calls for a table. From
//! then on the changes to its inputs are collected, and it catches up with them when a table is next read. Undoing a
//! step is only more change, so views need no undo log. A view that costs more to keep than to rebuild is dropped.

use std::sync::Arc;

use super::maintain::maintain;
use super::status::{Status, Statuses};
use crate::analysis::program::{Program, RelationId};
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::{Evaluator, ViewTables};
use crate::engine::eval::fixpoint::derive;
use crate::engine::fault::{Cause, Outcome};
use crate::engine::planner::Materialization;

/// Upkeep below this is never worth dropping a view for.
const NEGLIGIBLE: u64 = 50_000;

#[derive(Clone, Debug)]
pub(crate) struct KeptViews {
    statuses: Statuses,
    /// The kept strata that can change, in order.
    following: Vec<usize>,
    /// The version of the state that their tables are of.
    caught_up_to: u64,
}

impl ViewTables for KeptViews {
    /// Brings the tables up to date first, and fills this view's if it should have one.
    fn is_tabled(&mut self, cx: &mut Context, view: RelationId, given: u64) -> Outcome<bool> {
        let stratum = cx.program[view].stratum;
        let materialization = cx.planner.properties().materialization(stratum, given);
        if self.caught_up_to != cx.data.version && cx.viewer.is_none() {
            // A view on demand reads current state, so it has no need to wait for the others.
            if materialization == Materialization::OnDemand {
                return Ok(false);
            }
            self.catch_up(cx)?;
        }
        let wants_table = match materialization {
            Materialization::OnDemand => false,
            Materialization::Preferred => cx.viewer.is_none(),
            Materialization::Required => true,
        };
        if wants_table && self.needs_building(cx, stratum) {
            self.build_with_inputs(cx, stratum)?;
        }
        self.statuses.is_tabled(cx, view, given)
    }
}

impl KeptViews {
    pub fn new(program: &Program) -> Self {
        Self { statuses: Statuses::new(program), following: Vec::new(), caught_up_to: 0 }
    }

    /// Puts another status in place of a stratum's. The caller swaps its tables to match.
    pub fn replace_status(&mut self, stratum: usize, status: Status) -> Status {
        std::mem::replace(&mut self.statuses.0[stratum], status)
    }

    #[cold]
    fn build_with_inputs(&mut self, cx: &mut Context, stratum: usize) -> Outcome<()> {
        for input in cx.program.reached_from([stratum]) {
            let properties = cx.planner.properties().0[input];
            let wants_table = properties.required || cx.viewer.is_none() && !properties.fetches;
            if properties.is_view && wants_table && self.needs_building(cx, input) {
                self.build(cx, input)?;
            }
        }
        Ok(())
    }

    fn needs_building(&self, cx: &Context, stratum: usize) -> bool {
        match self.statuses.0[stratum] {
            Status::Absent => true,
            Status::Failed { retry_at, .. } => retry_at <= cx.data.version,
            Status::Building | Status::Kept { .. } => false,
        }
    }

    /// The status of an input view whose changes are not tracked, if there is one.
    fn untracked_input(&self, cx: &Context, stratum: usize) -> Option<&Status> {
        let inputs =
            cx.program.strata[stratum].inputs.iter().filter(|&&input| cx.planner.properties().0[input].is_view);
        inputs
            .map(|&input| &self.statuses.0[input])
            .find(|status| !matches!(status, Status::Kept { follows: true, .. }))
    }

    /// Fills a stratum's tables. Only an interruption is an error here: any other waits for a reader.
    fn build(&mut self, cx: &mut Context, stratum: usize) -> Outcome<()> {
        let properties = cx.planner.properties().0[stratum];
        let untracked = self.untracked_input(cx, stratum).cloned();
        if let (Some(failure @ Status::Failed { .. }), false) = (&untracked, properties.required) {
            self.statuses.0[stratum] = failure.clone();
            return Ok(());
        }
        self.statuses.0[stratum] = Status::Building;
        let before = cx.meter.spent();
        let Err(fault) = derive(&mut Evaluator { cx, views: &mut self.statuses }, stratum) else {
            self.statuses.0[stratum] = Status::Kept { follows: untracked.is_none(), upkeep: 0 };
            if properties.changes && cx.viewer.is_none() {
                watch_inputs(cx, stratum, 1);
                self.following.insert(self.following.partition_point(|&other| other < stratum), stratum);
            }
            return Ok(());
        };
        self.empty(cx, stratum);
        if *fault.cause() == Cause::Interrupted || properties.required && fault.cause().is_limit() {
            return Err(fault);
        }
        // A cache that failed is not tried again until the changes since have cost about as much.
        let wait = if properties.required { 1 } else { 1 + (cx.meter.spent() - before) / 16 };
        self.statuses.0[stratum] = Status::Failed { fault, retry_at: cx.data.version + wait };
        cx.restart_meter(before);
        Ok(())
    }

    fn empty(&mut self, cx: &mut Context, stratum: usize) {
        cx.program.strata[stratum].relations.iter().for_each(|&relation| cx.data.clear(relation));
        self.statuses.0[stratum] = Status::Absent;
    }

    fn drop_view(&mut self, cx: &mut Context, stratum: usize) {
        self.following.retain(|&other| other != stratum);
        watch_inputs(cx, stratum, -1);
        self.empty(cx, stratum);
    }

    /// Drops every kept view that state can change.
    pub fn drop_views(&mut self, cx: &mut Context) {
        while let Some(&stratum) = self.following.last() {
            self.drop_view(cx, stratum);
        }
        cx.data.forget_changes();
    }

    /// Drops the kept views that were built from fetched history.
    pub fn drop_views_of_history(&mut self, cx: &mut Context) {
        while let Some(&stratum) = self.following.iter().rfind(|&&stratum| cx.planner.properties().0[stratum].fetches) {
            self.drop_view(cx, stratum);
        }
    }

    /// Stops collecting changes for views that nobody has read in a long while.
    #[inline]
    pub fn drop_forgotten_views(&mut self, cx: &mut Context) {
        if !cx.data.changed.is_empty() {
            let rows = |relation: &RelationId| cx.data.tables[relation.0].len() as u64;
            let kept = self.following.iter().flat_map(|&stratum| &cx.program.strata[stratum].relations);
            let behind = cx.data.version - self.caught_up_to;
            if behind > NEGLIGIBLE && behind > 2 * kept.chain(&cx.data.changed).map(rows).sum::<u64>() {
                self.drop_views(cx);
            }
        }
    }

    /// Has an allowance of its own: the reader should not pay for, or fail by, views that others asked for.
    fn catch_up(&mut self, cx: &mut Context) -> Outcome<()> {
        self.caught_up_to = cx.data.version;
        let (program, spent) = (Arc::clone(&cx.program), cx.meter.spent());
        cx.restart_meter(0);
        let (mut next, mut outcome) = (0, Ok(()));
        while let Some(&stratum) = self.following.get(next) {
            let before = cx.meter.spent();
            let can_follow = matches!(self.statuses.0[stratum], Status::Kept { follows: true, .. });
            let can_follow = can_follow && self.untracked_input(cx, stratum).is_none();
            match can_follow.then(|| maintain(Evaluator { cx, views: &mut self.statuses }, &program, stratum)) {
                Some(Ok(())) => {
                    if let Status::Kept { upkeep, .. } = &mut self.statuses.0[stratum] {
                        *upkeep += cx.meter.spent() - before;
                    }
                    next += 1;
                }
                Some(Err(fault)) if *fault.cause() == Cause::Interrupted => {
                    self.drop_view(cx, stratum);
                    outcome = Err(fault);
                }
                _ => self.drop_view(cx, stratum),
            }
        }
        cx.data.forget_changes();
        self.drop_unread_views(cx, &program);
        cx.restart_meter(spent);
        outcome
    }

    fn drop_unread_views(&mut self, cx: &mut Context, program: &Program) {
        for position in (0..self.following.len()).rev() {
            let stratum = self.following[position];
            let Status::Kept { upkeep: upkeep @ NEGLIGIBLE.., .. } = self.statuses.0[stratum] else { continue };
            let definition = &program.strata[stratum];
            let strata = definition.inputs.iter().map(|&input| &program.strata[input]).chain([definition]);
            let rows: usize = strata.flat_map(|it| &it.relations).map(|it| cx.data.tables[it.0].len()).sum();
            let is_input = self.following.iter().any(|&other| program.strata[other].inputs.contains(&stratum));
            if !is_input && upkeep > 100 * rows as u64 {
                self.drop_view(cx, stratum);
            }
        }
    }
}

/// Has the database start or stop collecting changes to what a stratum reads.
fn watch_inputs(cx: &mut Context, stratum: usize, change: i32) {
    for atom in cx.program.rules_of(stratum).flat_map(|rule| cx.program[rule].atoms()) {
        let watchers = &mut cx.data.watchers[atom.relation.0];
        *watchers = watchers.saturating_add_signed(change);
    }
}
