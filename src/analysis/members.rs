//! Relations that analysis adds: one for the matches of an aggregate, and one for facts that stand beside rules.

use super::names::MOST_COLUMNS;
use super::program::{Program, Provenance, Relation, RelationId};
use super::rule::{Aggregate, Atom, Computation, Condition, Literal, Rule, Term, Variable, VariableOrigin, bind};
use crate::syntax::tree::RelationKind;

/// Moves facts away from rules. Facts have an audience and rules have none, so no relation may hold both.
///
/// A rule that reads no relation, such as `limit(10 * 10).`, is as secret as a fact and goes with them.
pub(super) fn separate_facts(program: &mut Program) {
    for id in program.relation_ids() {
        let relation = &program[id];
        let (computed, derived): (Vec<_>, Vec<_>) = relation
            .rules
            .iter()
            .partition(|&&rule| program[rule].body_as_written().iter().all(|it| it.atoms().is_empty()));
        let stands_alone = relation.kind != RelationKind::Event && relation.rules.is_empty();
        if stands_alone || relation.facts.is_empty() && computed.is_empty() {
            continue;
        }
        let (arity, span) = (relation.arity, relation.span);
        let holder = Relation::new(relation.name.clone(), arity, Provenance::FactsOf(id), span);
        let audience = relation.audience.clone();
        let facts = std::mem::take(&mut program[id].facts);
        let holder = program.add_relation(Relation { facts, audience, rules: computed.clone(), ..holder });
        computed.iter().for_each(|rule| program.rules[rule.0].head.relation = holder);
        program[id].rules = derived;

        let atom = |relation| Atom { relation, arguments: (0..arity).map(Term::Var).collect() };
        let variable = Variable { name: "_".into(), origin: VariableOrigin::Anonymous, span, uses: 2 };
        let text = format!("the facts of {}", program[id].name).into();
        let body = vec![Literal { condition: Condition::Atom(atom(holder)), span, text }];
        let variables = vec![variable; arity];
        program.add_rule(Rule {
            effect: None,
            head: atom(id),
            body,
            variables,
            policy: None,
            span,
            written: None,
            expansion: None,
        });
    }
}

/// Gives a view of its matches to each aggregate whose body stands on its own, so that totals can follow changes.
pub(super) fn add_member_views(program: &mut Program) {
    for id in program.rule_ids() {
        let mut body = std::mem::take(&mut program.rules[id.0].body);
        let rule = program[id].clone();
        visit(program, &rule, &mut body);
        program.rules[id.0].body = body;
    }
}

fn visit(program: &mut Program, rule: &Rule, body: &mut [Literal]) {
    for literal in body {
        match &mut literal.condition {
            Condition::Not(nested) | Condition::Either(nested) => visit(program, rule, &mut nested.body),
            Condition::Compute(_, Computation::Aggregate(aggregate)) => {
                visit(program, rule, &mut aggregate.nested.body);
                if stands_alone(program, rule, aggregate) {
                    let group = aggregate.nested.shared.len();
                    let shared = aggregate.nested.shared.iter().copied().map(Term::Var);
                    let arguments: Vec<_> = shared.chain(aggregate.member.iter().cloned()).collect();
                    let provenance = Provenance::Members { group, function: aggregate.function };
                    let view = Relation::new((*literal.text).into(), arguments.len(), provenance, literal.span);
                    let head = Atom { relation: program.add_relation(view), arguments };
                    aggregate.members = Some(head.clone());
                    let body = aggregate.nested.body.clone();
                    program.add_rule(Rule {
                        effect: None,
                        head,
                        body,
                        span: literal.span,
                        written: None,
                        expansion: None,
                        ..rule.clone()
                    });
                }
            }
            _ => {}
        }
    }
}

fn stands_alone(program: &Program, rule: &Rule, aggregate: &Aggregate) -> bool {
    let mut bound = vec![false; rule.variables.len()];
    bind(&aggregate.nested.body, &mut bound);
    let read: Vec<RelationId> =
        aggregate.nested.body.iter().flat_map(Literal::atoms).map(|atom| atom.relation).collect();
    let is_fixed = |&stratum: &usize| program[program.strata[stratum].relations[0]].kind == RelationKind::View;
    // A total over facts alone, with no groups, is computed once anyway.
    let is_constant = || {
        aggregate.nested.shared.is_empty()
            && read.iter().all(|&relation| program[relation].is_written())
            && program.reached_from(read.iter().map(|&relation| program[relation].stratum)).iter().all(is_fixed)
    };
    aggregate.nested.shared.iter().all(|&variable| bound[variable])
        && aggregate.nested.shared.len() + aggregate.member.len() <= MOST_COLUMNS
        && !read.is_empty()
        && read.iter().all(|&relation| program[relation].kind != RelationKind::Event)
        && !is_constant()
}
