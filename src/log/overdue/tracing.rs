//! Following partial rows through the rules of a watched view: up from a change, and down to the clock.
//!
//! Both directions err towards too many rows, never too few. A column that cannot be worked out is left unknown, as are
//! all the columns of a recursive view.

use std::collections::hash_map;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::schedule::{Manner, Partial, Wake};
use crate::analysis::clock_use::{ClockUse, Crossing, Read};
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::{Literal, Rule, Term};
use crate::engine::{Machine, Outcome, Prepared};
use crate::syntax::tree::RelationKind;
use crate::values::Number;

/// A row that has changed, or may have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ChangedRow {
    pub relation: RelationId,
    pub row: Partial,
    /// Whether it can only have come. If so, the other conditions of a rule can narrow down what follows from it.
    pub is_gain: bool,
}

#[derive(Debug)]
pub(crate) struct Tracer {
    program: Arc<Program>,
    view: RelationId,
    follows_clock: Vec<bool>,
    /// The rules of the view, and of all that it reads.
    rules: BTreeMap<RuleId, ClockUse>,
    /// For each relation, the rules that read it, with the position of that among their reads.
    readers: HashMap<RelationId, Vec<(RuleId, usize)>>,
    searches: Searches,
}

/// What a search in a rule is for. A number is the position of a read or a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Aim {
    Rows,
    Up { read: usize, narrows: bool },
    Down(usize),
    Threshold(usize),
}

/// For each rule, aim and set of known columns: the plan, and which of the wanted terms it gives.
#[derive(Debug, Default)]
struct Searches(HashMap<(RuleId, Aim, u64), (Prepared, Vec<bool>)>);

impl Searches {
    /// The values of the `wanted` terms where a body holds and the `given` terms match a partial row.
    fn run(
        &mut self,
        machine: &mut Machine,
        (id, rule, aim): (RuleId, &Rule, Aim),
        body: &[Literal],
        (given, row): (&[Term], &Partial),
        wanted: [&[Term]; 2],
    ) -> Outcome<Vec<Partial>> {
        let key = (id, aim, row.iter().zip(0..).map(|(value, column)| u64::from(value.is_some()) << column).sum());
        if let hash_map::Entry::Vacant(unplanned) = self.0.entry(key) {
            let input: Vec<_> =
                given.iter().zip(&row[..]).filter(|(_, value)| value.is_some()).map(|it| it.0).collect();
            let bound = bound_by(&input, body, rule.variables.len());
            let wanted = wanted.concat();
            let output: Vec<_> = wanted.iter().filter(|term| term.is_bound(&bound)).cloned().collect();
            let plan = machine.prepare(&body.iter().collect::<Vec<_>>(), bound.len(), &input, &output)?;
            unplanned.insert((plan, wanted.iter().map(|term| term.is_bound(&bound)).collect()));
        }
        let (plan, is_given) = &self.0[&key];
        let input = row.iter().flatten().map(|value| machine.terms_mut().intern(value)).collect::<Outcome<Vec<_>>>()?;
        let found = machine.run_prepared(plan, &input)?;
        let partial = |row: &[_]| {
            let mut values = row.iter().map(|&id| machine.terms().value(id));
            is_given.iter().map(|&is_given| if is_given { values.next() } else { None }).collect()
        };
        Ok(found.iter().map(partial).collect())
    }
}

/// The variables that get a value from some terms and a body.
fn bound_by(input: &[&Term], body: &[Literal], variables: usize) -> Vec<bool> {
    let (mut bound, mut waiting) = (vec![false; variables], body.iter().collect::<Vec<_>>());
    input.iter().for_each(|term| term.each_variable(&mut |variable| bound[variable] = true));
    while let Some(ready) = waiting.iter().position(|literal| literal.is_ready(&bound)) {
        waiting.swap_remove(ready).each_variable(&mut |variable| bound[variable] = true);
    }
    bound
}

fn merged(one: &[Option<crate::values::Value>], other: &Partial) -> Partial {
    one.iter().zip(&other[..]).map(|(one, other)| one.clone().or_else(|| other.clone())).collect()
}

impl Tracer {
    pub fn new(program: &Arc<Program>, view: RelationId) -> Self {
        let mut follows_clock = Vec::new();
        for stratum in &program.strata {
            let is_clock = program[stratum.relations[0]].kind == RelationKind::Clock;
            follows_clock.push(is_clock || stratum.inputs.iter().any(|&input| follows_clock[input]));
        }
        let ids = program.reached_from([program[view].stratum]).into_iter().flat_map(|it| program.rules_of(it));
        let rules: BTreeMap<_, _> = ids.map(|id| (id, ClockUse::of(program, &program[id], &follows_clock))).collect();
        let mut readers = HashMap::<_, Vec<_>>::new();
        for (&id, ClockUse { reads, .. }) in &rules {
            reads.iter().zip(0..).for_each(|(read, at)| readers.entry(read.atom.relation).or_default().push((id, at)));
        }
        Self { program: Arc::clone(program), view, follows_clock, rules, readers, searches: Searches::default() }
    }

    /// Whether a change to this relation can bear on the view.
    pub fn reads(&self, relation: RelationId) -> bool {
        relation == self.view || self.readers.contains_key(&relation)
    }

    /// Whether the view can change with the clock alone.
    pub fn follows_clock(&self) -> bool {
        self.follows_clock[self.program[self.view].stratum]
    }

    /// Whether its rules have no negation and no aggregate, so that a row that goes can bring none.
    pub(super) fn is_monotonic(&self) -> bool {
        self.rules.values().all(|rule| rule.reads.iter().all(|read| read.is_positive))
    }

    fn is_recursive(&self, relation: RelationId) -> bool {
        self.program.strata[self.program[relation].stratum].is_recursive
    }

    /// The rows of the view that a pattern stands for and that hold.
    pub fn rows(&mut self, machine: &mut Machine, pattern: &Partial) -> Outcome<Vec<Partial>> {
        let (view, mut rows) = (&self.program[self.view], Vec::new());
        if view.rules.is_empty() {
            let known = pattern.iter().map(|it| it.as_ref().map(|it| machine.terms_mut().intern(it)).transpose());
            let known = known.collect::<Outcome<Vec<_>>>()?;
            let found = machine.select(self.view, &known)?;
            rows.extend(found.iter().map(|row| machine.terms().values(row).into_iter().map(Some).collect()));
        }
        // Rule by rule, so that a bad value in one row hides no other.
        for (&id, rule) in view.rules.iter().map(|id| (id, &self.program[*id])) {
            let head = &rule.head.arguments[..];
            rows.extend(self.searches.run(machine, (id, rule, Aim::Rows), &rule.body, (head, pattern), [head, &[]])?);
        }
        Ok(rows)
    }

    /// The rows of the view that these changes may bear on.
    pub fn touched(&mut self, machine: &mut Machine, mut pending: Vec<ChangedRow>) -> Outcome<BTreeSet<Partial>> {
        let mut seen = BTreeSet::new();
        while let Some(changed) = pending.pop() {
            if !seen.insert(changed.clone()) {
                continue;
            }
            for &(id, position) in self.readers.get(&changed.relation).into_iter().flatten() {
                let (rule, Read { atom, is_positive, context }) = (&self.program[id], &self.rules[&id].reads[position]);
                let (relation, is_gain) = (rule.head.relation, changed.is_gain && *is_positive);
                let rows = if self.is_recursive(relation) {
                    vec![vec![None; rule.head.arguments.len()].into()]
                } else {
                    let (aim, body) =
                        (Aim::Up { read: position, narrows: is_gain }, if is_gain { &context[..] } else { &[] });
                    let given = (&atom.arguments[..], &changed.row);
                    self.searches.run(machine, (id, rule, aim), body, given, [&rule.head.arguments, &[]])?
                };
                pending.extend(rows.into_iter().map(|row| ChangedRow { relation, row, is_gain }));
            }
        }
        Ok(seen.into_iter().filter(|changed| changed.relation == self.view).map(|changed| changed.row).collect())
    }

    /// The times after the clock at which rows of the view that a pattern stands for may come or go.
    pub(super) fn times(
        &mut self,
        machine: &mut Machine,
        pattern: &Partial,
        clock: &Number,
    ) -> Outcome<Vec<(Partial, Wake)>> {
        let poll = Wake { time: clock.checked_add(&1.into())?, manner: Manner::Poll };
        let mut times = self.times_of(machine, self.view, pattern, &poll)?;
        times.retain(|(_, wake)| !wake.is_due(clock));
        Ok(times)
    }

    fn times_of(
        &mut self,
        machine: &mut Machine,
        relation: RelationId,
        pattern: &Partial,
        poll: &Wake,
    ) -> Outcome<Vec<(Partial, Wake)>> {
        let (program, mut times) = (Arc::clone(&self.program), Vec::new());
        if !self.follows_clock[program[relation].stratum] {
            return Ok(times);
        }
        if self.is_recursive(relation) {
            return Ok(vec![(Arc::clone(pattern), poll.clone())]);
        }
        for (&id, rule) in program[relation].rules.iter().map(|id| (id, &program[*id])) {
            let (head, clock_use) = (&rule.head.arguments[..], &self.rules[&id]);
            times.extend(clock_use.is_opaque.then(|| (Arc::clone(pattern), poll.clone())));
            for (threshold, position) in clock_use.thresholds.iter().zip(0..) {
                let (aim, wanted) = ((id, rule, Aim::Threshold(position)), [head, &threshold.operands]);
                for found in self.searches.run(machine, aim, &threshold.context, (head, pattern), wanted)? {
                    let (row, operands) = found.split_at(head.len());
                    match threshold.crossing(operands) {
                        Crossing::Never => {}
                        Crossing::Once { time, is_at, .. } => {
                            times.push((
                                row.into(),
                                Wake { time, manner: if is_at { Manner::At } else { Manner::After } },
                            ));
                        }
                        Crossing::Unknown => times.push((row.into(), poll.clone())),
                    }
                }
            }
            for position in 0..clock_use.reads.len() {
                times.extend(self.times_through(machine, id, position, pattern, poll)?);
            }
        }
        Ok(times)
    }

    /// The times of a view that a rule reads, each with the rows of the rule's head that it bears on.
    fn times_through(
        &mut self,
        machine: &mut Machine,
        id: RuleId,
        position: usize,
        pattern: &Partial,
        poll: &Wake,
    ) -> Outcome<Vec<(Partial, Wake)>> {
        let (program, mut times) = (Arc::clone(&self.program), Vec::new());
        let (rule, Read { atom, context, .. }) = (&program[id], &self.rules[&id].reads[position]);
        if !self.follows_clock[program[atom.relation].stratum] {
            return Ok(times);
        }
        let (head, atom) = (&rule.head.arguments[..], atom.clone());
        let wanted = [head, &atom.arguments];
        for found in self.searches.run(machine, (id, rule, Aim::Down(position)), context, (head, pattern), wanted)? {
            let (row, lower) = found.split_at(head.len());
            for (lower, wake) in self.times_of(machine, atom.relation, &lower.into(), poll)? {
                let aim = (id, rule, Aim::Up { read: position, narrows: false });
                let raised = self.searches.run(machine, aim, &[], (&atom.arguments, &lower), [head, &[]])?;
                times.extend(raised.iter().map(|raised| (merged(row, raised), wake.clone())));
            }
        }
        Ok(times)
    }
}
