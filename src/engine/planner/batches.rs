//! Cuts a rule's body into the stages of a [`BatchedJoin`].

use std::collections::BTreeSet;

use super::compiler::{Request, compile};
use super::entries::site_of;
use super::ordering::Candidates;
use super::schema::Schema;
use crate::analysis::program::{Program, RuleId};
use crate::analysis::rule::{Atom, Literal, Rule, Term, Var};
use crate::engine::fault::Outcome;
use crate::engine::plan::{BatchedJoin, JoinStage};
use crate::engine::storage::database::Database;
use crate::values::Value;

/// Wider rows take longer to sort than sorting saves.
const WIDEST: usize = 4;

/// Some conditions, and the variables that come to them.
struct StageBody<'a> {
    body: &'a [&'a Literal],
    read: Vec<Var>,
    carried: Vec<Var>,
}

impl StageBody<'_> {
    fn columns(&self) -> Vec<Term> {
        self.read.iter().chain(&self.carried).copied().map(Term::Var).collect()
    }
}

pub(super) fn plan_batched(
    schema: &Schema,
    data: &mut Database,
    id: RuleId,
    place: usize,
) -> Outcome<Option<BatchedJoin>> {
    let program = &schema.program;
    let rule = &program[id];
    // Whether an error counts depends on all the rest of the body, which one stage does not see.
    let can_fail = rule.body.iter().any(|literal| schema.properties.can_fail(program, literal));
    let Some(entered) = rule.body[place].atom().filter(|_| !can_fail) else { return Ok(None) };
    let order = ordered(program, rule, place);
    let bodies = cut_into_stages(entered, &order, &rule.head);
    if bodies.iter().all(|it| it.carried.is_empty()) || bodies.iter().any(|it| it.columns().len() > WIDEST) {
        return Ok(None);
    }

    let site = site_of(program, rule);
    let unbound = || vec![false; rule.variables.len()];
    let mut forms: Vec<Vec<Term>> = bodies.iter().map(StageBody::columns).collect();
    forms.push(rule.head.arguments.clone());
    let input = entered.arguments.iter().enumerate().collect();
    let request = Request::new(Vec::new(), unbound(), site.clone(), true);
    let start = compile(schema, data, Request { input, output: &forms[0], ..request })?;
    let mut stages = Vec::new();
    for (part, [entering, leaving]) in bodies.iter().zip(forms.array_windows()) {
        let keys = part.read.len();
        let source = |term: &Term| (keys..entering.len()).find(|&column| entering[column] == *term);
        let carried = leaving.iter().enumerate().filter_map(|(column, term)| Some((column, source(term)?)));
        let blanked = |term: &Term| source(term).map_or_else(|| term.clone(), |_| Term::Value(Value::Null));
        let output: Vec<_> = leaving.iter().map(blanked).collect();
        let input = entering[..keys].iter().enumerate().collect();
        let request = Request::new(part.body.to_vec(), unbound(), site.clone(), true);
        let plan = compile(schema, data, Request { input, output: &output, rule: Some(id), ..request })?;
        stages.push(JoinStage { plan, keys, carried: carried.collect() });
    }
    Ok(Some(BatchedJoin { start, stages }))
}

/// The conditions other than the one at `place`, as the planner would order them.
fn ordered<'a>(program: &Program, rule: &'a Rule, place: usize) -> Vec<&'a Literal> {
    let (mut waiting, mut order) = (rule.body.iter().collect::<Vec<_>>(), Vec::new());
    let (mut bound, mut uses) = (vec![false; rule.variables.len()], vec![0; rule.variables.len()]);
    rule.head.each_variable(&mut |variable| uses[variable] += 1);
    waiting.iter().for_each(|literal| literal.each_variable(&mut |variable| uses[variable] += 1));
    let (mut next, head) = (Some(place), Some(rule.head.relation));
    while let Some(position) = next {
        order.push(waiting.remove(position));
        order[order.len() - 1].each_variable(&mut |variable| bound[variable] = true);
        next = Candidates { program, waiting: &waiting, bound: &bound, uses: &uses, head, head_literal: None }.choose();
    }
    order.split_off(1)
}

/// Each stage goes on for as long as it still has something to carry.
fn cut_into_stages<'a>(entered: &Atom, order: &'a [&'a Literal], head: &Atom) -> Vec<StageBody<'a>> {
    let (mut known, mut in_head, mut built_from) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    entered.each_variable(&mut |variable| _ = known.insert(variable));
    for term in &head.arguments {
        let set = if matches!(term, Term::Var(_)) { &mut in_head } else { &mut built_from };
        term.each_variable(&mut |variable| _ = set.insert(variable));
    }
    let (mut rest, mut bodies) = (order, Vec::new());
    while !rest.is_empty() {
        // The last stage builds the head too.
        let read_by = |count: usize| {
            let mut read = if count == rest.len() { built_from.clone() } else { BTreeSet::new() };
            rest[..count].iter().for_each(|literal| literal.each_variable(&mut |variable| _ = read.insert(variable)));
            read
        };
        let live = &known & &(&in_head | &read_by(rest.len()));
        let count = (2..=rest.len()).take_while(|&count| !live.is_subset(&read_by(count))).last().unwrap_or(1);
        let reads = read_by(count);
        let (read, carried) = live.iter().partition(|variable| reads.contains(variable));
        bodies.push(StageBody { body: &rest[..count], read, carried });
        known.extend(reads);
        rest = &rest[count..];
    }
    bodies
}
