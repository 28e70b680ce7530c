//! Decides which views are in tables, and has them filled, brought up to date and dropped.
//!
//! A view is absent, and costs nothing, until something reads it and its [`Materialization`] calls for a table. From
//! then on the changes to its inputs are collected, and it catches up with them when a table is next read. Undoing a
//! step is only more change, so views need no undo log. A view that costs more to keep than to rebuild is dropped.
//!
//! A view that may be far larger than its readers need gets its table by a trial: see [`super::status::Demand`].

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::crossings::Crossings;
use super::maintain::maintain;
use super::status::{Status, Statuses};
use super::watch::Watch;
use crate::analysis::program::{Program, RelationId};
use crate::analysis::rule::Term;
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::{Evaluator, Goal, ViewTables};
use crate::engine::eval::fixpoint::derive;
use crate::engine::eval::tabling::Tabling;
use crate::engine::fault::{Cause, Outcome};
use crate::engine::planner::Materialization;
use crate::engine::rows::Rows;

/// Upkeep below this is never worth dropping a view for.
const NEGLIGIBLE: u64 = 50_000;

/// Where a query may be long, this many units of a recursion that is sure to end count as one.
const DISCOUNT: u64 = 32;

/// How long the reader may be kept waiting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Patience {
    /// It is a step, or is on behalf of an agent.
    #[default]
    None,
    /// It is the host's own query, which gets the [`DISCOUNT`].
    Long { has_tabled: bool },
    /// The same again, after tabling met a limit. Recursive views are now computed whole.
    LastResort,
}

#[derive(Clone, Debug)]
pub(crate) struct KeptViews {
    statuses: Statuses,
    /// The kept strata that can change, in order.
    following: Vec<usize>,
    /// The version of the state that their tables are of.
    caught_up_to: u64,
    /// Those of the kept strata that read the clock.
    crossings: BTreeMap<usize, Crossings>,
    pub patience: Patience,
    /// Whether states are small and follow one another in no order, so that a cache costs more than it saves.
    pub has_volatile_state: bool,
    is_on_trial: bool,
    pub watch: Option<Watch>,
}

impl ViewTables for KeptViews {
    /// Brings the tables up to date first, and fills this view's if it should have one.
    fn is_tabled(&mut self, cx: &mut Context, view: RelationId, given: u64) -> Outcome<bool> {
        let stratum = cx.program[view].stratum;
        let materialization = match cx.planner.properties().materialization(stratum, given) {
            Materialization::Preferred if self.has_volatile_state && cx.planner.properties().0[stratum].changes => {
                Materialization::OnDemand
            }
            usual => usual,
        };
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
            Materialization::Deferred if self.patience == Patience::LastResort => {
                cx.planner.properties().0[stratum].is_recursive
            }
            Materialization::Deferred => self.try_if_due(cx, stratum).map(|()| false)?,
            Materialization::Required => true,
        };
        if wants_table && self.needs_building(cx, stratum) {
            self.build_with_inputs(cx, stratum)?;
        }
        self.statuses.is_tabled(cx, view, given)
    }

    fn note_demand(&mut self, cx: &Context, view: RelationId, work: u64) {
        self.statuses.note_demand(cx, view, work);
    }

    fn solve(&mut self, cx: &mut Context, goal: &Goal, answers: &mut Rows) -> Outcome<bool> {
        if let Patience::Long { has_tabled } = &mut self.patience {
            *has_tabled = true;
        }
        Tabling::new(&mut Evaluator { cx, views: self }).solve(goal, answers)
    }
}

impl KeptViews {
    pub fn new(program: &Program) -> Self {
        let (following, caught_up_to, crossings, patience, has_volatile_state, is_on_trial, watch) = Default::default();
        let statuses = Statuses::new(program);
        Self { statuses, following, caught_up_to, crossings, patience, has_volatile_state, is_on_trial, watch }
    }

    /// Puts another status in place of a stratum's. The caller swaps its tables to match.
    pub fn replace_status(&mut self, stratum: usize, status: Status) -> Status {
        std::mem::replace(&mut self.statuses.0[stratum], status)
    }

    /// Gives a view a table whatever its [`Materialization`], if it can have one, and says whether it has.
    pub fn keep(&mut self, cx: &mut Context, view: RelationId) -> Outcome<bool> {
        let stratum = cx.program[view].stratum;
        if cx.viewer.is_some() || !cx.program[view].is_derived_view() {
            return Ok(false);
        }
        if self.caught_up_to != cx.data.version {
            self.catch_up(cx)?;
        }
        if self.needs_building(cx, stratum) {
            self.build_with_inputs(cx, stratum)?;
        }
        self.statuses.is_tabled(cx, view, 0)
    }

    /// Gives a view a table if that costs next to nothing, and says whether it has one. The tables must be up to date.
    pub fn try_small(&mut self, cx: &mut Context, view: RelationId) -> Outcome<bool> {
        let stratum = cx.program[view].stratum;
        if let status @ Status::Absent(_) = self.statuses.0[stratum].clone() {
            self.trial(cx, stratum, NEGLIGIBLE, status)?;
        }
        Ok(matches!(self.statuses.0[stratum], Status::Kept { .. }))
    }

    fn try_if_due(&mut self, cx: &mut Context, stratum: usize) -> Outcome<()> {
        let may_keep = cx.viewer.is_none() || cx.planner.properties().0[stratum].is_kept_for_agents();
        match &self.statuses.0[stratum] {
            Status::Absent(demand) if may_keep => demand
                .trial()
                .map_or(Ok(()), |(allowed, demand)| self.trial(cx, stratum, allowed, Status::Absent(demand))),
            _ => Ok(()),
        }
    }

    /// Builds a table unless that takes more than is allowed. Only an agent pays, since no later reader gains by it.
    #[cold]
    fn trial(&mut self, cx: &mut Context, stratum: usize, allowed: u64, otherwise: Status) -> Outcome<()> {
        let is_paid = cx.viewer.is_some() || self.is_on_trial;
        let most = if is_paid { cx.meter.limit.saturating_sub(cx.meter.spent()) / 2 } else { cx.meter.limit };
        let was_on_trial = std::mem::replace(&mut self.is_on_trial, true);
        let (outcome, taken) = cx.within(allowed.min(most), |cx| self.build_with_inputs(cx, stratum));
        self.is_on_trial = was_on_trial;
        if let status @ Status::Absent(_) = &mut self.statuses.0[stratum] {
            *status = otherwise;
        }
        match outcome {
            Err(fault) if *fault.cause() == Cause::Interrupted => Err(fault),
            _ => cx.charge(if is_paid { taken } else { 0 }),
        }
    }

    #[cold]
    fn build_with_inputs(&mut self, cx: &mut Context, stratum: usize) -> Outcome<()> {
        let reached = cx.program.reached_from([stratum]);
        let read_whole = read_whole(cx, &reached);
        for input in reached {
            let properties = cx.planner.properties().0[input];
            let wants_table = properties.is_kept_for_agents() || cx.viewer.is_none() && !properties.fetches;
            if properties.is_view && wants_table && self.needs_building(cx, input) {
                if read_whole.contains(&input) { self.build(cx, input) } else { self.try_if_due(cx, input) }?;
            }
        }
        Ok(())
    }

    fn needs_building(&self, cx: &Context, stratum: usize) -> bool {
        match self.statuses.0[stratum] {
            Status::Absent(_) => true,
            Status::Failed { retry_at, .. } => retry_at <= cx.data.version,
            Status::Building | Status::Kept { .. } => false,
        }
    }

    /// The status of an input view whose changes are not tracked, if there is one.
    fn untracked_input(&self, cx: &Context, stratum: usize) -> Option<&Status> {
        cx.program.strata[stratum].inputs.iter().find_map(|&input| {
            let properties = &cx.planner.properties().0[input];
            match &self.statuses.0[input] {
                Status::Kept { follows: true, .. } => None,
                Status::Absent(_) if !properties.changes => None,
                status => properties.is_view.then_some(status),
            }
        })
    }

    /// Derives a stratum's rows, and puts those that it compares with the clock in order.
    fn derive(&mut self, cx: &mut Context, stratum: usize) -> Outcome<()> {
        let properties = cx.planner.properties().0[stratum];
        let mut derive = |cx: &mut Context| derive(&mut Evaluator { cx, views: &mut self.statuses }, stratum);
        if properties.ends && self.patience != Patience::None && !self.is_on_trial {
            let (outcome, taken) =
                cx.within(cx.meter.limit.saturating_sub(cx.meter.spent()).saturating_mul(DISCOUNT), derive);
            outcome.and_then(|()| cx.charge(taken / DISCOUNT))?;
        } else {
            derive(cx)?;
        }
        if properties.follows_clock && cx.viewer.is_none() {
            self.crossings.insert(stratum, Crossings::new(&mut Evaluator { cx, views: &mut self.statuses }, stratum)?);
        }
        Ok(())
    }

    /// Tells the watch, if it is on a view of this stratum, that all its rows have come or gone.
    fn tell_watch(&mut self, cx: &mut Context, stratum: usize, is_built: bool) {
        if let Some(watch) = self.watch.as_mut().filter(|it| cx.program[it.view].stratum == stratum && !it.is_agents) {
            watch.note_table(&mut cx.data, is_built);
        }
    }

    /// Fills a stratum's tables. An error in the data waits for a reader, and so does a limit that a mere cache meets.
    fn build(&mut self, cx: &mut Context, stratum: usize) -> Outcome<()> {
        let properties = cx.planner.properties().0[stratum];
        let (untracked, is_cache) = (self.untracked_input(cx, stratum).cloned(), !properties.is_kept_for_agents());
        if let (Some(failure @ Status::Failed { .. }), true) = (&untracked, is_cache) {
            self.statuses.0[stratum] = failure.clone();
            return Ok(());
        }
        self.statuses.0[stratum] = Status::Building;
        let before = cx.meter.spent();
        let Err(fault) = self.derive(cx, stratum) else {
            self.statuses.0[stratum] = Status::Kept { follows: untracked.is_none(), upkeep: 0 };
            if properties.changes && cx.viewer.is_none() {
                watch_inputs(cx, stratum, 1);
                self.tell_watch(cx, stratum, true);
                self.following.insert(self.following.partition_point(|&other| other < stratum), stratum);
            }
            return Ok(());
        };
        self.empty(cx, stratum);
        if *fault.cause() == Cause::Interrupted || (!is_cache || self.is_on_trial) && fault.cause().is_limit() {
            return Err(fault);
        }
        // A cache that failed is not tried again until the changes since have cost about as much.
        let wait = if is_cache { 1 + (cx.meter.spent() - before) / 16 } else { 1 };
        self.statuses.0[stratum] = Status::Failed { fault, retry_at: cx.data.version + wait };
        cx.restart_meter(before);
        Ok(())
    }

    fn empty(&mut self, cx: &mut Context, stratum: usize) {
        cx.program.strata[stratum].relations.iter().for_each(|&relation| cx.data.clear(relation));
        self.statuses.0[stratum] = Status::UNREAD;
    }

    fn drop_view(&mut self, cx: &mut Context, stratum: usize) {
        self.following.retain(|&other| other != stratum);
        watch_inputs(cx, stratum, -1);
        self.tell_watch(cx, stratum, false);
        self.crossings.remove(&stratum);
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
            let mut none = Crossings::default();
            let (crossings, views) = (self.crossings.get_mut(&stratum).unwrap_or(&mut none), &mut self.statuses);
            match can_follow.then(|| maintain(Evaluator { cx, views }, &program, stratum, crossings)) {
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
        self.watch.iter_mut().for_each(|watch| watch.note_changes(&cx.data));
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

/// Which of these strata are built along with the last. A large view that is only read for constants is left out.
fn read_whole(cx: &Context, reached: &[usize]) -> BTreeSet<usize> {
    let (program, properties) = (&cx.program, &cx.planner.properties().0);
    let mut whole = BTreeSet::from_iter(reached.last().copied());
    for &stratum in reached.iter().rev() {
        if properties[stratum].required || whole.contains(&stratum) {
            whole.insert(stratum);
            for atom in program.rules_of(stratum).flat_map(|rule| program[rule].atoms()) {
                let input = program[atom.relation].stratum;
                let is_narrow =
                    program[atom.relation].is_written() && atom.arguments.iter().any(|it| matches!(it, Term::Value(_)));
                whole.extend((!is_narrow || !properties[input].may_be_large).then_some(input));
            }
        }
    }
    whole
}

/// Has the database start or stop collecting changes to what a stratum reads.
fn watch_inputs(cx: &mut Context, stratum: usize, change: i32) {
    for atom in cx.program.rules_of(stratum).flat_map(|rule| cx.program[rule].atoms()) {
        let watchers = &mut cx.data.watchers[atom.relation.0];
        *watchers = watchers.saturating_add_signed(change);
    }
}
