//! Which conditions can be answered for each independent group by itself.
//!
//! A fact that changes is *owned* by the group that changes it. The rules are run once over every fact that any state
//! has, with all tests that cannot be decided taken to pass, and each way in which a body might hold is marked with the
//! owner of all that it reads, under `not` and in aggregates too. A body is *local* if each way needs a fact of one
//! group and reads nothing of another. Its answers in a state of the whole are then the union of those in each group's
//! own state.
//!
//! Any other body is a function of some local [`Piece`]s, since a single atom of state is always local.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::FactValues;
use super::flow::literals;
use super::partial::{Bindings, Truth, all_equal, bind, bind_all, fill, unknown};
use crate::analysis::program::{Program, RelationId};
use crate::analysis::rule::{Condition, Literal, Rule, Term};
use crate::syntax::tree::RelationKind;
use crate::values::Value;

/// A body that looks at more rows than this is taken not to be local.
const MOST_WORK: usize = 20_000_000;

/// A view with more rows than this, or one that takes more rounds, is taken not to be local.
const MOST_ROWS: usize = 100_000;
const MOST_ROUNDS: usize = 16;

/// The group whose state decides whether something holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    group: Option<usize>,
    /// Whether it holds only if some fact of that group does.
    needs_fact: bool,
}

impl Owner {
    /// The owner of both together, unless they belong to two groups.
    fn and(self, other: Self) -> Option<Self> {
        (self.group.zip(other.group).is_none_or(|(ours, theirs)| ours == theirs))
            .then_some(Self { group: self.group.or(other.group), needs_fact: self.needs_fact || other.needs_fact })
    }

    fn is_local(self) -> bool {
        self.group.is_none() || self.needs_fact
    }
}

type Table = BTreeSet<(Vec<Value>, Owner)>;

/// A local body, and what matters of each way in which it holds.
#[derive(Debug)]
pub(super) struct Piece<'a> {
    pub body: &'a [Literal],
    pub variables: usize,
    pub output: Vec<Term>,
}

pub(super) struct Ownership<'a> {
    program: &'a Program,
    /// The rows that each relation might have. One with a row that reads two groups is not here, nor are its readers.
    tables: BTreeMap<RelationId, Table>,
}

impl<'a> Ownership<'a> {
    /// For the relations that some views read, given every fact with the group that owns it.
    pub fn new(
        program: &'a Program,
        views: &[RelationId],
        facts: impl Iterator<Item = (FactValues, Option<usize>)>,
    ) -> Self {
        let tables = program.relation_ids().map(|id| (id, Table::new())).collect();
        let mut this = Self { program, tables };
        for ((relation, row), group) in facts {
            this.tables.entry(relation).or_default().insert((row, Owner { group, needs_fact: group.is_some() }));
        }
        for stratum in program.reached_from(views.iter().map(|&view| program[view].stratum)) {
            let relations = &program.strata[stratum].relations;
            if program[relations[0]].kind == RelationKind::View && this.derive(stratum).is_none() {
                relations.iter().for_each(|relation| _ = this.tables.remove(relation));
            }
        }
        this
    }

    fn derive(&mut self, stratum: usize) -> Option<()> {
        let program = self.program;
        for &view in &program.strata[stratum].relations {
            let facts = program[view].facts.iter().map(|fact| (fact.values, Owner::default()));
            self.tables.insert(view, facts.collect());
        }
        for _ in 0..MOST_ROUNDS {
            let mut has_grown = false;
            for rule in program.rules_of(stratum).map(|rule| &program[rule]) {
                let mut rows = Table::new();
                self.each_way(&rule.body, rule.variables.len(), &mut |way, owner| {
                    rows.insert((rule.head.arguments.iter().map(|term| fill(term, way)).collect(), owner));
                    (rows.len() <= MOST_ROWS).then_some(())
                })?;
                let table = self.tables.get_mut(&rule.head.relation)?;
                rows.into_iter().for_each(|row| has_grown |= table.insert(row));
            }
            if !has_grown || !program.strata[stratum].is_recursive {
                return Some(());
            }
        }
        None
    }

    pub fn is_local_view(&self, view: RelationId) -> bool {
        self.tables.get(&view).is_some_and(|rows| rows.iter().all(|(_, owner)| owner.is_local()))
    }

    fn is_local(&self, body: &[Literal], variables: usize) -> bool {
        self.each_way(body, variables, &mut |_, owner| owner.is_local().then_some(())).is_some()
    }

    /// Local bodies whose answers decide what some rules derive.
    pub fn pieces(&self, rules: impl Iterator<Item = &'a Rule>) -> Vec<Piece<'a>> {
        let (mut pending, mut opened, mut pieces): (Vec<_>, _, _) = (rules.collect(), BTreeSet::new(), Vec::new());
        while let Some(rule) = pending.pop() {
            let (variables, uses) = (rule.variables.len(), uses(rule));
            // Each body comes with its output, unless it cannot be solved by itself.
            let mut bodies = vec![(rule.body.as_slice(), Some(rule.head.arguments.clone()))];
            while let Some((body, output)) = bodies.pop() {
                if let Some(output) = output.filter(|_| self.is_local(body, variables)) {
                    pieces.push(Piece { body, variables, output });
                    continue;
                }
                for literal in body {
                    if let Some(nested) = literal.nested() {
                        let member = literal.aggregate().map(|it| it.member.clone()).unwrap_or_default();
                        bodies.push((&nested.body, nested.shared.is_empty().then_some(member)));
                    }
                    let Some(atom) = literal.atom() else { continue };
                    if self.is_local_view(atom.relation) {
                        let mut output = Vec::new();
                        atom.each_variable(&mut |it| output.extend((uses[it] > 1).then_some(Term::Var(it))));
                        pieces.push(Piece { body: std::slice::from_ref(literal), variables, output });
                    } else if opened.insert(atom.relation) {
                        pending.extend(self.program[atom.relation].rules.iter().map(|&rule| &self.program[rule]));
                    }
                }
            }
        }
        pieces
    }

    /// Visits each way in which a body might hold. `None` if one reads two groups, or the visitor says so.
    fn each_way(&self, body: &[Literal], variables: usize, visit: Visitor<'_>) -> Option<()> {
        let mut walk = Walk { tables: &self.tables, work: 0 };
        walk.ways(&Vec::from_iter(body), vec![None; variables], Some(Owner::default()), &mut |way, owner| {
            visit(way, owner?)
        })
    }
}

type Visitor<'v, O = Owner> = &'v mut dyn FnMut(&Bindings, O) -> Option<()>;

struct Walk<'a> {
    tables: &'a BTreeMap<RelationId, Table>,
    work: usize,
}

impl Walk<'_> {
    /// The owner so far is `None` once two groups have been read. A later condition may still rule that way out.
    fn ways(
        &mut self,
        waiting: &[&Literal],
        mut way: Bindings,
        mut owner: Option<Owner>,
        visit: Visitor<'_, Option<Owner>>,
    ) -> Option<()> {
        if waiting.is_empty() {
            return visit(&way, owner);
        }
        let bound: Vec<_> = way.iter().map(Option::is_some).collect();
        let mut rest = waiting.to_vec();
        let literal = rest.remove(waiting.iter().position(|literal| literal.is_ready(&bound))?);
        match &literal.condition {
            Condition::Atom(atom) => {
                let rows = self.tables.get(&atom.relation)?;
                self.work += rows.len();
                (self.work <= MOST_WORK).then_some(())?;
                let pattern: Vec<_> = atom.arguments.iter().map(|term| fill(term, &way)).collect();
                for (row, theirs) in rows.iter().filter(|(row, _)| all_equal(&pattern, row) != Truth::No) {
                    let mut way = way.clone();
                    if bind_all(&atom.arguments, row, &mut way) != Truth::No {
                        self.ways(&rest, way, owner.and_then(|ours| ours.and(*theirs)), visit)?;
                    }
                }
                return Some(());
            }
            Condition::Member { item, list, position } => {
                if let Value::List(items) = fill(list, &way) {
                    way[*position] = Some(unknown());
                    for value in &items {
                        let mut way = way.clone();
                        if bind(item, value, &mut way) != Truth::No {
                            self.ways(&rest, way, owner, visit)?;
                        }
                    }
                    return Some(());
                }
            }
            Condition::Unify(left, right) => {
                let (known, other) = if left.is_bound(&bound) { (left, right) } else { (right, left) };
                if bind(other, &fill(known, &way), &mut way) == Truth::No {
                    return Some(());
                }
            }
            _ => {}
        }
        if let Some(nested) = literal.nested() {
            self.ways(&Vec::from_iter(&nested.body), way.clone(), Some(Owner::default()), &mut |_, inner| {
                owner = owner.zip(inner).and_then(|(ours, inner)| ours.and(Owner { needs_fact: false, ..inner }));
                Some(())
            })?;
        }
        literal.each_variable(&mut |variable| _ = way[variable].get_or_insert_with(unknown));
        self.ways(&rest, way, owner, visit)
    }
}

/// How often each variable of a rule is written, at least.
fn uses(rule: &Rule) -> Vec<usize> {
    let mut uses = vec![0; rule.variables.len()];
    let mut count = |variable: usize| uses[variable] += 1;
    rule.head.each_variable(&mut count);
    for literal in literals(&rule.body) {
        literal.each_variable(&mut count);
        literal.aggregate().iter().flat_map(|it| &it.member).for_each(|term| term.each_variable(&mut count));
    }
    uses
}
