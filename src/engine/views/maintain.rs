//! Brings a kept stratum up to date from the changes to its inputs, at a cost that follows those changes.
//!
//! 1. Lost input rows, and any change under a negation or aggregate, point to *suspects*.
//! 2. A suspect stays if a rule still derives it from lower-ranked rows: such support cannot be circular.
//!    Otherwise it is removed, and what it supported becomes suspect in turn.
//! 3. Removed rows that still have some derivation, and all that new input rows derive, are added by the
//!    ordinary fixpoint.
//!
//! This is delete-and-rederive, with ranks to stop a deletion from sweeping through a whole cycle.

use super::crossings::{Crossings, moved};
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::engine::eval::evaluator::Evaluator;
use crate::engine::eval::fixpoint::{buffers, close, position};
use crate::engine::fault::Outcome;
use crate::engine::plan::EntryPoint;
use crate::engine::rows::Rows;
use crate::engine::terms::Id;

pub(super) fn maintain<'a>(
    evaluator: Evaluator<'a>,
    program: &'a Program,
    stratum: usize,
    crossings: &'a mut Crossings,
) -> Outcome<()> {
    let mut inputs = program.strata[stratum].inputs.iter().flat_map(|&input| &program.strata[input].relations);
    let is_behind = inputs.any(|&input| evaluator.cx.data.has_changed(input));
    if !is_behind {
        return Ok(());
    }
    let mut maintenance = Maintenance { evaluator, program, stratum, crossings };
    maintenance.run()?;
    maintenance.crossings.follow(&mut maintenance.evaluator)
}

struct Maintenance<'a> {
    evaluator: Evaluator<'a>,
    program: &'a Program,
    stratum: usize,
    crossings: &'a mut Crossings,
}

impl Maintenance<'_> {
    fn run(&mut self) -> Outcome<()> {
        let Self { program, stratum, .. } = *self;
        let definition = &program.strata[stratum];
        let mut suspects = buffers(program, stratum);
        self.follow_changes(false, &mut suspects)?;
        let removed = self.remove_unsupported(suspects)?;
        let mut derived = buffers(program, stratum);
        if definition.is_recursive {
            for ((&relation, removed), derived) in definition.relations.iter().zip(&removed).zip(&mut derived) {
                for row in removed.iter() {
                    if self.is_supported(relation, row, u64::MAX)? {
                        derived.push(row);
                    }
                }
            }
        }
        self.follow_changes(true, &mut derived)?;
        if definition.is_recursive {
            return close(&mut self.evaluator, stratum, derived);
        }
        let relation = definition.relations[0];
        derived[0].iter().for_each(|row| _ = self.evaluator.cx.data.insert(relation, row, 0));
        self.evaluator.cx.meter.check_size(self.evaluator.cx.data.tables[relation.0].len())
    }

    /// Enters the stratum's rules with the changes to lower strata, to find what is `gained` or else what is suspect.
    fn follow_changes(&mut self, gained: bool, out: &mut [Rows]) -> Outcome<()> {
        let Self { program, stratum, .. } = *self;
        for rule in program.rules_of(stratum) {
            let out = &mut out[position(program, program[rule].head.relation)];
            for (place, literal) in program[rule].body.iter().enumerate() {
                for (inner, atom) in literal.atoms().into_iter().enumerate() {
                    if program[atom.relation].stratum == stratum || !self.evaluator.cx.data.has_changed(atom.relation) {
                        continue;
                    }
                    let entry_at = if gained { EntryPoint::Gained } else { EntryPoint::Lost };
                    let (entry, cx) = (entry_at(place, inner), &mut *self.evaluator.cx);
                    let passed = moved(cx, atom.relation).map(|times| self.crossings.passed(cx, rule, &times));
                    if let Some(passed) = passed.filter(|anchors| !anchors.is_empty()) {
                        passed.iter().try_for_each(|(place, rows)| self.enter(rule, entry_at(*place, 0), rows, out))?;
                        continue;
                    }
                    let mut changed = self.evaluator.cx.pool.take(atom.arguments.len());
                    let changes = self.evaluator.cx.data.changes(atom.relation);
                    if literal.atom().is_some() {
                        if gained { &changes.gained } else { &changes.lost }.copy_into(&mut changed);
                        self.enter(rule, entry, &changed, out)?;
                    } else {
                        changes.gained.copy_into(&mut changed);
                        changes.lost.copy_into(&mut changed);
                        let project = self.evaluator.cx.plan(rule, EntryPoint::Shared(place, inner))?;
                        let mut shared = self.evaluator.cx.pool.take(project.arity);
                        self.evaluator.run(&project, changed.iter(), &mut shared)?;
                        shared.dedup();
                        self.enter(rule, entry, &shared, out)?;
                        self.evaluator.cx.pool.give_back(shared);
                    }
                    self.evaluator.cx.pool.give_back(changed);
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, rule: RuleId, entry: EntryPoint, rows: &Rows, out: &mut Rows) -> Outcome<()> {
        if !rows.is_empty() {
            let plan = self.evaluator.cx.plan(rule, entry)?;
            self.evaluator.run(&plan, rows.iter(), out)?;
        }
        Ok(())
    }

    fn remove_unsupported(&mut self, mut suspects: Vec<Rows>) -> Outcome<Vec<Rows>> {
        let Self { program, stratum, .. } = *self;
        let relations = &program.strata[stratum].relations;
        let mut removed = buffers(program, stratum);
        while let Some(next) = suspects.iter().position(|rows| !rows.is_empty()) {
            let (relation, arity) = (relations[next], suspects[next].arity());
            let (mut batch, mut lost) = (std::mem::replace(&mut suspects[next], Rows::new(arity)), Rows::new(arity));
            batch.dedup();
            for row in batch.iter() {
                if let Some(rank) = self.evaluator.cx.data.stamp(relation, row)
                    && !self.is_supported(relation, row, rank)?
                {
                    self.evaluator.cx.data.remove(relation, row);
                    lost.push(row);
                    removed[next].push(row);
                }
            }
            for rule in program.rules_of(stratum) {
                let out = &mut suspects[position(program, program[rule].head.relation)];
                for (place, literal) in program[rule].body.iter().enumerate() {
                    if literal.atom().is_some_and(|atom| atom.relation == relation) {
                        self.enter(rule, EntryPoint::Lost(place, 0), &lost, out)?;
                    }
                }
            }
        }
        Ok(removed)
    }

    /// Whether some rule derives the row, using only rows of its own stratum that rank below the bound.
    fn is_supported(&mut self, relation: RelationId, row: &[Id], bound: u64) -> Outcome<bool> {
        self.evaluator.cx.rank_bound = bound;
        let mut found = self.evaluator.cx.pool.take(row.len());
        found.enough = 1;
        for &rule in &self.program[relation].rules {
            let plan = self.evaluator.cx.plan(rule, EntryPoint::Ranked)?;
            if self.evaluator.run(&plan, [row], &mut found)? {
                break;
            }
        }
        let is_supported = !found.is_empty();
        self.evaluator.cx.pool.give_back(found);
        Ok(is_supported)
    }
}
