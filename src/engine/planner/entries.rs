//! What to compile for each way of entering a rule, and for reading one relation by some of its columns.

use std::sync::Arc;

use super::compiler::{Purpose, Request, compile};
use super::schema::Schema;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::{Atom, Condition, Literal, Rule, Term};
use crate::engine::fault::{Outcome, Site};
use crate::engine::plan::{EntryPoint, Method, Plan};
use crate::engine::storage::database::Database;

pub(super) fn plan_rule(schema: &Schema, data: &mut Database, id: RuleId, entry: EntryPoint) -> Outcome<Plan> {
    let program = &schema.program;
    let rule = &program[id];
    let site = site_of(program, rule);
    let head_text = rule.written.as_ref().map_or_else(|| Arc::clone(&site.text), |it| it.head.to_string().into());
    let head = Literal { condition: Condition::Atom(rule.head.clone()), span: rule.span, text: head_text };
    let mut request = Request {
        body: rule.body.iter().collect(),
        bound: vec![false; rule.variables.len()],
        input: rule.head.arguments.iter().enumerate().collect(),
        output: &rule.head.arguments,
        site,
        rule: Some(id),
        purpose: Purpose::Derive,
        lasting: true,
    };
    let shared;
    let given = match entry {
        EntryPoint::Head(given) | EntryPoint::Goal(given) => {
            if let EntryPoint::Goal(_) = entry {
                request.purpose = Purpose::Answer(Some(given));
            }
            request.input.retain(|(column, _)| given & 1 << column != 0);
            (given != 0).then_some(&head)
        }
        EntryPoint::Ranked => {
            request.purpose = Purpose::DeriveRanked;
            Some(&head)
        }
        EntryPoint::Shared(position, inner) => {
            shared = shared_variables(rule, position, inner);
            request.input = rule.body[position].atoms()[inner].arguments.iter().enumerate().collect();
            (request.body, request.output, request.rule) = (Vec::new(), &shared, None);
            None
        }
        EntryPoint::Gained(position, inner) | EntryPoint::Lost(position, inner) => {
            shared = shared_variables(rule, position, inner);
            let seed = rule.body[position].atom().inspect(|_| _ = request.body.remove(position));
            request.input = seed.map_or(&shared, |atom| &atom.arguments).iter().enumerate().collect();
            Some(&rule.body[position])
        }
    };
    if let EntryPoint::Lost(..) = entry {
        // What a negation or a total was before the change is not known, so assume that it let the row through.
        request.body.retain(|literal| literal.nested().is_none() || literal.atoms().is_empty());
        request.body.push(&head);
        request.purpose = Purpose::FindSuspects(&head);
    }
    let mut plan = compile(schema, data, request)?;
    plan.outline.splice(..0, given.map(|literal| (Arc::clone(&literal.text), Method::Given)));
    Ok(plan)
}

pub(super) fn plan_selection(
    schema: &Schema,
    data: &mut Database,
    relation: RelationId,
    given: u64,
    outputs: usize,
) -> Outcome<Plan> {
    let arguments: Vec<_> = (0..schema.program[relation].arity).map(Term::Var).collect();
    let site = Site { text: schema.program[relation].name.as_str().into(), ..Site::nowhere() };
    let condition = Condition::Atom(Atom { relation, arguments: arguments.clone() });
    let literal = Literal { condition, span: site.span, text: Arc::clone(&site.text) };
    let request = Request::new(vec![&literal], vec![false; arguments.len()], site, true);
    let input = arguments.iter().enumerate().filter(|(column, _)| given & 1 << column != 0).collect();
    compile(schema, data, Request { input, output: &arguments[..outputs], ..request })
}

/// A whole rule, as the thing to blame for an error.
pub(super) fn site_of(program: &Program, rule: &Rule) -> Site {
    let text = rule.written.as_ref().map_or_else(|| program[rule.head.relation].name.to_string(), ToString::to_string);
    Site { span: rule.span, text: text.into() }
}

/// The variables that an atom inside a negation or aggregate shares with the rule around it.
fn shared_variables(rule: &Rule, position: usize, inner: usize) -> Vec<Term> {
    let literal = &rule.body[position];
    let mut mentioned = Vec::new();
    literal.atoms()[inner].each_variable(&mut |variable| mentioned.push(variable));
    let shared = literal.nested().into_iter().flat_map(|nested| &nested.shared);
    shared.copied().filter(|variable| mentioned.contains(variable)).map(Term::Var).collect()
}
