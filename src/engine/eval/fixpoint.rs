//! Semi-naive evaluation of one stratum, on datafrog.
//!
//! Each relation has a datafrog `Variable`, which sorts what a round derives, drops what is known already and
//! presents the rest as `recent`. Those rows go into the table, where plans can probe them, and each enters
//! every rule that reads its relation. A row's rank is its round, so all that supports it ranks lower.

use std::sync::Arc;

use datafrog::{Iteration, Variable};

use super::batched::{FEWEST_ROWS, run_batched};
use super::context::Context;
use super::evaluator::Evaluator;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::engine::fault::Outcome;
use crate::engine::meter::cost;
use crate::engine::plan::{EntryPoint, Plan};
use crate::engine::rows::{Packed, Rows, sorted};
use crate::engine::terms::Id;
use crate::syntax::tree::RelationKind;

/// A rule, entered with a new row of one relation of the stratum. Relations go by their position in the stratum.
struct Join {
    rule: RuleId,
    place: usize,
    source: usize,
    target: usize,
    plan: Arc<Plan>,
}

/// A buffer for each relation of a stratum.
pub(crate) fn buffers(program: &Program, stratum: usize) -> Vec<Rows> {
    program.strata[stratum].relations.iter().map(|&relation| Rows::new(program[relation].arity)).collect()
}

/// A relation's position in its stratum.
pub(crate) fn position(program: &Program, relation: RelationId) -> usize {
    program.strata[program[relation].stratum].relations.partition_point(|&other| other < relation)
}

/// Derives all of a stratum whose tables are empty.
pub(crate) fn derive(evaluator: &mut Evaluator<'_>, stratum: usize) -> Outcome<()> {
    let program = Arc::clone(&evaluator.cx.program);
    let mut derived = buffers(&program, stratum);
    for rule in program.rules_of(stratum) {
        if program[rule].atoms().all(|atom| program[atom.relation].stratum != stratum) {
            let plan = evaluator.cx.plan(rule, EntryPoint::Head(0))?;
            evaluator.run(&plan, [&[][..]], &mut derived[position(&program, program[rule].head.relation)])?;
        }
    }
    close(evaluator, stratum, derived)
}

/// Adds these rows to a stratum, with all that follows from them.
pub(crate) fn close(evaluator: &mut Evaluator<'_>, stratum: usize, derived: Vec<Rows>) -> Outcome<()> {
    match derived.iter().map(Rows::arity).max() {
        _ if derived.iter().all(Rows::is_empty) => Ok(()),
        Some(..=2) => close_as::<u64>(evaluator, stratum, derived),
        Some(..=4) => close_as::<u128>(evaluator, stratum, derived),
        Some(..=8) => close_as::<[u32; 8]>(evaluator, stratum, derived),
        _ => close_as::<Vec<u32>>(evaluator, stratum, derived),
    }
}

fn joins(cx: &mut Context, program: &Program, stratum: usize) -> Outcome<Vec<Join>> {
    let mut joins = Vec::new();
    for rule in program.rules_of(stratum) {
        for (place, literal) in program[rule].body.iter().enumerate() {
            if let Some(atom) = literal.atom().filter(|atom| program[atom.relation].stratum == stratum) {
                let (source, target) =
                    (position(program, atom.relation), position(program, program[rule].head.relation));
                joins.push(Join { rule, place, source, target, plan: cx.plan(rule, EntryPoint::Gained(place, 0))? });
            }
        }
    }
    Ok(joins)
}

fn close_as<Key: Packed>(evaluator: &mut Evaluator<'_>, stratum: usize, mut derived: Vec<Rows>) -> Outcome<()> {
    let program = Arc::clone(&evaluator.cx.program);
    let relations = &program.strata[stratum].relations;
    let joins = joins(evaluator.cx, &program, stratum)?;
    let had_rows = relations.iter().any(|relation| !evaluator.cx.data.tables[relation.0].is_empty());
    let mut iteration = Iteration::new();
    let variables: Vec<Variable<Key>> = relations.iter().map(|_| iteration.variable("")).collect();
    let mut recent = buffers(&program, stratum);
    loop {
        for ((&relation, variable), rows) in relations.iter().zip(&variables).zip(&mut derived) {
            let is_new = |row: &&[Id]| evaluator.cx.data.stamp(relation, row).is_none();
            let keys = if had_rows { rows.iter().filter(is_new).map(Key::pack).collect() } else { Key::pack_all(rows) };
            variable.insert(sorted(keys));
            rows.reset(rows.arity());
        }
        if !iteration.changed() {
            return Ok(());
        }
        evaluator.cx.data.rank += 1;
        for ((&relation, variable), rows) in relations.iter().zip(&variables).zip(&mut recent) {
            rows.reset(rows.arity());
            Key::unpack_all(&variable.recent.borrow(), rows);
            if evaluator.cx.viewer.is_some() {
                evaluator.cx.dedup(rows);
            }
            store(evaluator.cx, relation, rows).map_err(|fault| match joins.first() {
                Some(join) => fault.at(&join.plan.site),
                None => fault,
            })?;
        }
        for Join { rule, place, source, target, plan } in &joins {
            evaluator.cx.charge(cost::ROUND).map_err(|fault| fault.at(&plan.site))?;
            let (rows, out, cx) = (&recent[*source], &mut derived[*target], &mut *evaluator.cx);
            match if rows.len() < FEWEST_ROWS { None } else { cx.planner.batched(&mut cx.data, *rule, *place)? } {
                Some(join) => run_batched(evaluator, &join, rows, out)?,
                None => _ = evaluator.run(plan, rows.iter(), out)?,
            }
        }
    }
}

fn store(cx: &mut Context, relation: RelationId, rows: &Rows) -> Outcome<()> {
    cx.meter.check_size(cx.data.tables[relation.0].len() + rows.len())?;
    match cx.program[relation].kind {
        RelationKind::Event => rows.iter().for_each(|row| cx.events.add(&mut cx.data, relation, row)),
        _ => cx.data.append_derived(relation, rows),
    }
    Ok(())
}
