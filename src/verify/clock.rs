//! The times at which the clock has to stop, worked out from what the rules do with it.
//!
//! Time may pass in any state. But if the rules only compare the clock with fixed numbers and with the deadlines of
//! proposals, then it can stay where it is until one of those comparisons changes: every step is the same, and an
//! earlier clock only allows more deadlines. If they do anything else with it, it stops at every whole time.

use std::collections::{BTreeMap, BTreeSet};

use super::budget::Limit;
use super::flow::{Column, Flow, arguments, has_any, literals};
use super::relations::ScenarioRelations;
use crate::analysis::program::{Program, RelationId};
use crate::analysis::rule::{Computation, Condition, Literal, Rule, Term};
use crate::syntax::Span;
use crate::syntax::tree::{Comparison, Effect, RelationKind};
use crate::values::{Number, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Stops {
    /// A rule or timer that may tell any two times apart.
    pub everywhere: Option<Span>,
    /// The whole times at which a comparison with a fixed number changes.
    fixed: BTreeSet<i64>,
    /// The columns that hold nothing but deadlines of proposals, or null.
    deadlines: BTreeSet<Column>,
    /// Whether some comparison changes only after a deadline, rather than at it.
    stops_after_deadlines: bool,
}

/// The first whole time that has reached a number, or that has passed it.
fn first_whole(number: &Number, passed: bool) -> i64 {
    // A float may be off by one either way.
    let near = number.to_f64().clamp(-1.0, u32::MAX.into()) as i64;
    let is_there = |&time: &i64| if passed { Number::from(time) > *number } else { Number::from(time) >= *number };
    (near - 1..=near + 1).find(is_there).unwrap_or(near + 2)
}

impl Stops {
    pub fn new(program: &Program, relations: &ScenarioRelations) -> Self {
        let sources = [(relations.now, 0), (relations.utterance, 3)];
        let flow = Flow::from(program, sources);
        let mut stops = Self { deadlines: deadline_columns(program, relations), ..Self::default() };
        let is_seen = |relation: RelationId| {
            program[relation].kind == RelationKind::State || relations.read_by_verifier().contains(&relation)
        };
        for rule in program.rules.iter().filter(|rule| rule.head.relation != relations.deadline_choice) {
            let variables = flow.variables(rule);
            let leaks = is_seen(rule.head.relation) && rule.head.arguments.iter().any(|it| has_any(it, &variables));
            if leaks || !stops.follow(rule, &flow, &sources) {
                stops.everywhere.get_or_insert(rule.span);
            }
        }
        // A timer fires at once if its time has come, so setting one compares that time with the clock.
        for timer in &program.timers {
            for rule in
                program.rules.iter().filter(|it| it.effect == Some(Effect::Add) && it.head.relation == timer.state)
            {
                if !stops.compare_with(&rule.head.arguments[timer.column], rule, false) {
                    stops.everywhere.get_or_insert(rule.span);
                }
            }
        }
        stops
    }

    /// Notes the comparisons of a rule, and says whether it does nothing else with the clock but put it in messages.
    fn follow(&mut self, rule: &Rule, flow: &Flow, sources: &[Column]) -> bool {
        let (variables, literals) = (flow.variables(rule), literals(&rule.body));
        let (mut bound, mut times) = (BTreeSet::new(), BTreeSet::new());
        for (column, term) in arguments(&literals) {
            match term {
                Term::Var(variable) if flow.0.contains(&column) && bound.insert(*variable) => {
                    times.extend(sources.contains(&column).then_some(*variable));
                }
                _ if flow.0.contains(&column) || has_any(term, &variables) => return false,
                _ => {}
            }
        }
        let is_time = |term: &Term| matches!(term, Term::Var(variable) if times.contains(variable));
        literals.iter().all(|literal| match &literal.condition {
            Condition::Atom(_) | Condition::Not(_) => true,
            Condition::Order(left, comparison, right) if is_time(left) != is_time(right) => {
                let passed = matches!(comparison, Comparison::Greater | Comparison::AtMost) == is_time(left);
                self.compare_with(if is_time(left) { right } else { left }, rule, passed)
            }
            Condition::Compute(result, Computation::Format(_)) => !bound.contains(result),
            Condition::Compute(result, Computation::Aggregate(aggregate)) => {
                !variables.contains(result) && !aggregate.member.iter().any(|term| has_any(term, &variables))
            }
            _ => {
                let mut is_free = true;
                literal.each_variable(&mut |variable| is_free &= !variables.contains(&variable));
                is_free
            }
        })
    }

    /// Notes that it matters whether the clock has reached a term, or passed it. Says whether its values are known.
    fn compare_with(&mut self, term: &Term, rule: &Rule, passed: bool) -> bool {
        if let Term::Value(value) = term {
            self.fixed.extend(value.as_number().map(|number| first_whole(number, passed)));
            return true;
        }
        self.stops_after_deadlines |= passed;
        is_deadline(term, &rule.body, &self.deadlines)
    }

    /// The next whole time to stop at, in a state with these rows.
    pub fn next<'a>(&self, now: &Number, rows: impl Iterator<Item = (RelationId, &'a [Value])>) -> Option<Number> {
        let next = first_whole(now, true);
        if self.everywhere.is_some() {
            return Some(next.into());
        }
        let cells = rows.flat_map(|(relation, row)| row.iter().enumerate().map(move |(at, it)| ((relation, at), it)));
        let deadlines = cells.filter_map(|(column, it)| it.as_number().filter(|_| self.deadlines.contains(&column)));
        let deadlines =
            deadlines.filter_map(Number::as_i64).flat_map(|it| [it, it + i64::from(self.stops_after_deadlines)]);
        deadlines.chain(self.fixed.iter().copied()).filter(|&time| time >= next).min().map(Number::from)
    }
}

/// Whether a term is null, or a variable that only such columns can give a value.
fn is_deadline(term: &Term, body: &[Literal], columns: &BTreeSet<Column>) -> bool {
    let is_bound_by = |body: &[Literal]| {
        arguments(&Vec::from_iter(body)).into_iter().any(|(column, it)| it == term && columns.contains(&column))
    };
    let is_outer = |variable| {
        let mut found = false;
        body.iter().for_each(|literal| literal.each_variable(&mut |it| found |= it == variable));
        found
    };
    match term {
        Term::Var(variable) if is_outer(*variable) => is_bound_by(body),
        Term::Var(_) => body.iter().filter_map(Literal::nested).any(|it| is_deadline(term, &it.body, columns)),
        _ => *term == Term::Value(Value::Null),
    }
}

/// Starts from all columns, and drops each to which a fact or a rule can give anything else.
fn deadline_columns(program: &Program, relations: &ScenarioRelations) -> BTreeSet<Column> {
    let is_filled_by_host = |id: RelationId| {
        program[id].kind != RelationKind::State
            && program[id].rules.is_empty()
            && !program.timers.iter().any(|it| it.event == id)
    };
    let all = program.relation_ids().filter(|&id| !is_filled_by_host(id));
    let mut columns: BTreeSet<Column> = all.flat_map(|id| (0..program[id].arity).map(move |at| (id, at))).collect();
    columns.retain(|&(id, at)| program[id].facts.iter().all(|fact| fact.values[at] == Value::Null));
    columns.insert((relations.utters, 2));
    let mut size = usize::MAX;
    while std::mem::replace(&mut size, columns.len()) > columns.len() {
        for rule in program.rules.iter().filter(|rule| rule.effect != Some(Effect::Delete)) {
            for (at, term) in rule.head.arguments.iter().enumerate() {
                if columns.contains(&(rule.head.relation, at)) && !is_deadline(term, &rule.body, &columns) {
                    columns.remove(&(rule.head.relation, at));
                }
            }
        }
        for timer in &program.timers {
            let lost = (0..program[timer.state].arity).filter(|&at| !columns.contains(&(timer.state, at)));
            lost.collect::<Vec<_>>().into_iter().for_each(|at| _ = columns.remove(&(timer.event, at)));
        }
    }
    columns
}

/// Of the timers that some rows set beyond the bounds, the earliest that no other row sets within them.
pub(super) fn never_fired<'a>(
    program: &Program,
    rows: impl Iterator<Item = (RelationId, &'a [Value])>,
    may_reach: impl Fn(&Number) -> bool,
) -> Option<Limit> {
    let mut earliest: BTreeMap<_, (&Number, &[Value])> = BTreeMap::new();
    for (relation, row) in rows {
        for timer in program.timers.iter().filter(|timer| timer.state == relation) {
            if let Some(time) = row[timer.column].as_number() {
                let known = earliest
                    .entry((timer.event, &row[..timer.column], &row[timer.column + 1..]))
                    .or_insert((time, row));
                *known = (time, row).min(*known);
            }
        }
    }
    let beyond = earliest.into_iter().filter(|(_, (time, _))| !may_reach(time));
    let ((event, ..), (time, row)) = beyond.min_by_key(|(_, earliest)| *earliest)?;
    let timer = Value::compound(program[event].name.clone(), row.iter().cloned()).to_string();
    Some(Limit::Clock { timer, time: time.clone() })
}
