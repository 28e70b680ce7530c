//! Finds, for each comparison with the clock in a rule, an atom whose row decides when that comparison changes.

use std::sync::Arc;

use super::compiler::{Purpose, Request, compile};
use super::entries::site_of;
use super::factors::variables_of;
use super::schema::Schema;
use crate::analysis::clock_use::{ClockUse, Threshold};
use crate::analysis::program::{RelationId, RuleId};
use crate::analysis::rule::bind;
use crate::analysis::rule::{Computation, Condition, Literal, Rule};
use crate::engine::fault::Outcome;
use crate::engine::plan::Plan;
use crate::engine::storage::database::Database;
use crate::syntax::tree::RelationKind;

#[derive(Debug)]
pub(crate) struct Anchor {
    pub relation: RelationId,
    /// The atom's position in the body.
    pub place: usize,
    /// From a row of it to the operands of the threshold.
    pub plan: Plan,
    pub threshold: Threshold,
}

/// One for each threshold of a rule, or none at all if it uses the clock in some way that they do not cover.
pub(super) fn plan_anchors(schema: &Schema, data: &mut Database, id: RuleId) -> Outcome<Arc<[Arc<Anchor>]>> {
    let (program, rule) = (&schema.program, &schema.program[id]);
    let follows_clock: Vec<_> = schema.properties.0.iter().map(|stratum| stratum.follows_clock).collect();
    let (ClockUse { thresholds, is_opaque, .. }, mut anchors) =
        (ClockUse::of(program, rule, &follows_clock), Vec::new());
    for threshold in thresholds.into_iter().filter(|_| !is_opaque) {
        let anchor = |(place, literal): (usize, &Literal)| {
            let relation = literal.atom()?.relation;
            // A large view of facts alone may have no table.
            let properties = schema.properties.0[program[relation].stratum];
            let has_table = properties.changes || !properties.may_be_large;
            let body = needed(schema, rule, literal, &threshold)?;
            (has_table && program[relation].kind != RelationKind::Clock).then_some((place, relation, body))
        };
        let Some((place, relation, body)) = rule.body.iter().enumerate().filter_map(anchor).min_by_key(|it| it.2.len())
        else {
            return Ok(Arc::default());
        };
        let input = rule.body[place].atom().into_iter().flat_map(|atom| &atom.arguments).enumerate().collect();
        let request =
            Request::new(body.iter().collect(), vec![false; rule.variables.len()], site_of(program, rule), true);
        let request = Request { input, output: &threshold.operands, purpose: Purpose::DeriveLeniently, ..request };
        anchors.push(Anchor { relation, place, plan: compile(schema, data, request)?, threshold }.into());
    }
    Ok(anchors.into())
}

/// The conditions that lead from an atom to the operands, if that takes only arithmetic and facts that never change.
fn needed(schema: &Schema, rule: &Rule, atom: &Literal, threshold: &Threshold) -> Option<Vec<Literal>> {
    let (known, mut wanted) = (variables_of(&[atom]), Vec::new());
    threshold.operands.iter().for_each(|operand| operand.each_variable(&mut |variable| wanted.push(variable)));
    let (mut unused, mut body) = (threshold.context.clone(), Vec::new());
    while let Some(variable) = wanted.pop() {
        let gives_it = |literal: &mut Literal| match &literal.condition {
            _ if known.contains(&variable) => false,
            Condition::Compute(result, Computation::Arithmetic(..)) => *result == variable,
            Condition::Atom(atom) if schema.properties.0[schema.program[atom.relation].stratum].changes => false,
            Condition::Atom(_) | Condition::Unify(..) => variables_of(&[literal]).contains(&variable),
            _ => false,
        };
        for literal in unused.extract_if(.., gives_it) {
            wanted.extend(variables_of(&[&literal]));
            body.push(literal);
        }
    }
    let mut bound: Vec<_> = (0..rule.variables.len()).map(|variable| known.contains(&variable)).collect();
    bind(&body, &mut bound);
    threshold.operands.iter().all(|operand| operand.is_bound(&bound)).then_some(body)
}
