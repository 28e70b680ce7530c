//! Questions to the engine about one moment: in which ways conditions hold, and which rows come nearest to a pattern.
//!
//! Answers are sorted by value, so an explanation does not depend on how rows are stored. All work counts against the
//! engine's limit.

use super::scope::{Pattern, Scope, as_value};
use crate::analysis::program::{Program, Provenance, RelationId, RuleId};
use crate::analysis::rule::{Literal, Term, bind};
use crate::conversation::vocabulary::conversation_column;
use crate::engine::Search;
use crate::engine::{Id, Machine, Outcome};
use crate::explain::nearness::distance;
use crate::syntax::tree::{Effect, RelationKind};
use crate::values::{Text, Value};

/// Of this many ways in which conditions hold, the least is shown, so that it does not depend on how rows are stored.
pub(super) const WAYS_COMPARED: usize = 256;

/// How many facts are named as the nearest, and how many conversations are looked into.
pub(super) const MOST_NEAREST: usize = 3;

/// The work that it counts as to take a value apart, for each part of it.
pub(super) const UNPACKING: u64 = 4;

/// Values for some of a rule's variables.
pub(super) type Way = Vec<Option<Value>>;

pub(super) struct Solver<'a> {
    pub machine: &'a mut Machine,
    pub program: &'a Program,
    /// Whether the events of the step under way could all be derived. An agent's can meet an error that the real
    /// ones did not.
    pub is_judged: bool,
}

/// Conditions to be met, and what is known of their variables.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub body: &'a [&'a Literal],
    pub variables: usize,
    pub given: &'a [(&'a Term, Id)],
    pub below: Option<(RuleId, u64)>,
}

impl<'a> Solver<'a> {
    pub fn scope<'b>(&self, body: &'b [Literal], names: &'b [Text], values: Way) -> Scope<'b>
    where
        'a: 'b,
    {
        Scope { program: self.program, body, chosen: &[], names, values }
    }

    pub fn names(&self, rule: RuleId) -> Vec<Text> {
        self.program[rule].variables.iter().map(|variable| variable.name.clone()).collect()
    }

    /// Up to `most` ways to meet the conditions, sorted.
    pub fn ways(&mut self, Problem { body, variables, given, below }: Problem<'_>, most: usize) -> Outcome<Vec<Way>> {
        let mut is_bound = vec![false; variables];
        given.iter().for_each(|(term, _)| term.each_variable(&mut |variable| is_bound[variable] = true));
        bind(body.iter().copied(), &mut is_bound);
        let bound: Vec<_> = (0..variables).filter(|&variable| is_bound[variable]).collect();
        let output: Vec<_> = bound.iter().copied().map(Term::Var).collect();
        let rows = self.machine.search(Search { body, variables, given, output: &output, most, below })?;
        let mut ways = Vec::new();
        for row in rows.iter() {
            self.machine.spend(row.iter().map(|&id| u64::from(self.machine.terms().size(id))).sum())?;
            let mut way = vec![None; variables];
            bound.iter().zip(row).for_each(|(&variable, &id)| way[variable] = Some(self.machine.terms().value(id)));
            ways.push(way);
        }
        ways.sort_unstable();
        Ok(ways)
    }

    /// The variables of a scope that have values, with those.
    pub fn known(&mut self, scope: &Scope<'_>) -> Outcome<Vec<(Term, Id)>> {
        let known = scope.values.iter().enumerate().filter_map(|(variable, value)| Some((variable, value.as_ref()?)));
        known.map(|(variable, value)| Ok((Term::Var(variable), self.machine.terms_mut().intern(value)?))).collect()
    }

    /// Up to `most` ways to meet a body within a body, given the values of the variables that it shares.
    pub fn inner_ways(&mut self, scope: &Scope<'_>, body: &[Literal], most: usize) -> Outcome<Vec<Way>> {
        let known = self.known(scope)?;
        let given: Vec<_> = known.iter().map(|(term, id)| (term, *id)).collect();
        let body: Vec<_> = body.iter().collect();
        self.ways(Problem { body: &body, variables: scope.values.len(), given: &given, below: None }, most)
    }

    /// A way in which a rule gives a row.
    pub fn support(&mut self, id: RuleId, row: &[Id], rank: Option<u64>) -> Outcome<Option<Way>> {
        let rule = &self.program[id];
        let (body, variables): (Vec<_>, _) = (rule.body.iter().collect(), rule.variables.len());
        let given: Vec<_> = rule.head.arguments.iter().zip(row.iter().copied()).collect();
        let problem = Problem { body: &body, variables, given: &given, below: rank.map(|rank| (id, rank)) };
        let ways = if self.is_judged { unless_bad_value(self.ways(problem, WAYS_COMPARED))? } else { None };
        Ok(ways.into_iter().flatten().next())
    }

    /// The hidden relation of facts that this rule copies, if analysis made it for that.
    pub fn facts_read_by(&self, rule: RuleId) -> Option<RelationId> {
        let read = self.program[rule].body.first()?.atom()?.relation;
        matches!(self.program[read].provenance, Provenance::FactsOf(_)).then_some(read)
    }

    /// The rules that have this effect on a relation.
    pub fn effects(&self, relation: RelationId, effect: Effect) -> Vec<RuleId> {
        let is_wanted =
            |&id: &RuleId| self.program[id].head.relation == relation && self.program[id].effect == Some(effect);
        self.program.rule_ids().filter(is_wanted).collect()
    }

    /// The id of each argument that has no variable in it.
    fn known_ids(&mut self, arguments: &[Term]) -> Outcome<Vec<Option<Id>>> {
        arguments.iter().map(|term| as_value(term).map(|it| self.machine.terms_mut().intern(it)).transpose()).collect()
    }

    /// Whether a row is one that a pattern stands for.
    pub fn matches(&mut self, pattern: &Pattern, row: &[Value]) -> Outcome<bool> {
        self.machine.spend(1)?;
        if !pattern.arguments.iter().zip(row).all(|(term, value)| term.admits(value)) {
            return Ok(false);
        }
        let ids = self.machine.intern_row(row)?;
        let given: Vec<_> = pattern.arguments.iter().zip(ids.iter().copied()).collect();
        let search =
            Search { body: &[], variables: pattern.names.len(), given: &given, output: &[], most: 1, below: None };
        Ok(self.machine.is_visible(pattern.relation, &ids) && !self.machine.search(search)?.is_empty())
    }

    /// The stored rows that differ least from the arguments, unless that is in more than half of what those fix.
    pub fn nearest(&mut self, relation: RelationId, arguments: &[Term]) -> Outcome<Vec<Vec<Value>>> {
        let known = self.known_ids(arguments)?;
        let definition = &self.program[relation];
        // History is read from its keeper, and only as far as the conversation in question.
        let is_history = definition.kind == RelationKind::History;
        let within = conversation_column(definition).filter(|_| is_history);
        let given: Vec<_> = known.iter().zip(0..).map(|(id, column)| id.filter(|_| within == Some(column))).collect();
        let is_selected = is_history || definition.is_derived_view() || self.machine.is_in_agent_scope();
        let rows: Vec<_> = if is_selected {
            self.machine.select(relation, &given)?.iter().map(Vec::from).collect()
        } else {
            Vec::new()
        };
        let machine = &*self.machine;
        let stored = machine.stored(relation).take_while(|_| !is_selected);
        let mut least = arguments.iter().map(|argument| distance(argument, None)).sum::<usize>().div_ceil(2);
        let (mut nearest, mut work) = (Vec::new(), 0);
        for row in stored.chain(rows.iter().map(Vec::as_slice)) {
            work += 1;
            // Each column that differs adds at least one, so most rows are ruled out by their ids.
            if differing(&known, row) <= least {
                work += UNPACKING * row.iter().map(|&id| u64::from(machine.terms().size(id))).sum::<u64>();
                let row = machine.terms().values(row);
                let far = arguments.iter().zip(&row).map(|(ours, theirs)| distance(ours, Some(theirs))).sum();
                if far < least {
                    (least, nearest) = (far, Vec::new());
                }
                nearest.extend((far == least).then_some(row));
                nearest.sort_unstable();
                nearest.truncate(MOST_NEAREST);
            }
        }
        self.machine.spend(work).map(|()| nearest)
    }
}

/// In how many columns a row is otherwise than what is known.
fn differing(known: &[Option<Id>], row: &[Id]) -> usize {
    known.iter().zip(row).filter(|(ours, theirs)| ours.is_some_and(|it| it != **theirs)).count()
}

/// A bad value only makes a partial or an agent's attempt at a rule fail. Limits still stop the search.
pub(super) fn unless_bad_value<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(fault) if fault.is_in_data() => Ok(None),
        other => other.map(Some),
    }
}
