//! What a step can touch, worked out from the rules alone.
//!
//! What is known of the events that start a step, such as who speaks, is followed through the columns of the events
//! that they lead to, and into the atoms that read or change state and history. Whatever is not known is taken to be
//! anything. So a [`Footprint`] may be too large, but is never too small.
//!
//! The verifier reuses what it found in one state for all that agree within a footprint. A replay leaves out the
//! conversations and agents that one shows to have no bearing: see [`super::locality`].

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::analysis::program::{Program, RelationId, Timer};
use crate::analysis::rule::{Atom, Condition, Literal, Rule, Term};
use crate::conversation::vocabulary::{conversation_column, find};
use crate::syntax::tree::{Effect, RelationKind};
use crate::values::Value;

/// Longer lists of values are not worth following.
const MOST_VALUES: usize = 16;

/// The sorted values that something may have, or `None` for any.
pub(crate) type Range = Option<Vec<Value>>;

/// A value that stands for any name, and differs from every one that a rule could hold up.
pub(super) fn any_name(role: &str) -> Value {
    Value::compound(format!("\0{role}"), [Value::Null])
}

/// Whether a term matches none of the values in a range.
fn rules_out(term: &Term, range: &Range) -> bool {
    fn has_any_name(value: &Value) -> bool {
        value.as_compound().is_some_and(|(name, _)| name.starts_with('\0'))
            || value.as_list().is_some_and(|items| items.iter().any(has_any_name))
    }
    range.as_ref().is_some_and(|values| !values.iter().any(|value| term.admits(value) || has_any_name(value)))
}

/// The range of each column of some relations.
type Columns = HashMap<RelationId, Vec<Range>>;

/// The events that can happen in some steps. One that is not here cannot.
pub(crate) struct PossibleEvents<'a> {
    program: &'a Program,
    columns: Columns,
}

impl<'a> PossibleEvents<'a> {
    /// Those of a step that is given no event.
    pub fn new(program: &'a Program) -> Self {
        let stated = |&id: &RelationId| program[id].kind == RelationKind::Event && !program[id].facts.is_empty();
        let columns = program.relation_ids().filter(stated).map(|id| (id, vec![None; program[id].arity])).collect();
        Self { program, columns }.derived(false)
    }

    /// Adds those of an utterance with this conversation, speaker and addressee.
    pub fn with_utterance(mut self, heading: [Range; 3]) -> Self {
        let heading = heading.into_iter().chain([None]).collect();
        let parts = [("utters", 3), ("utters_term", 3), ("utterance_force", 1)];
        for (name, ranges) in
            parts.map(|(name, arity)| (name, vec![None; arity])).into_iter().chain([("utterance", heading)])
        {
            if let Some(event) = find(self.program, name, ranges.len(), &[RelationKind::Event]) {
                widen(&mut self.columns, event, ranges);
            }
        }
        self.derived(false)
    }

    /// Adds those of a timer's step in this conversation.
    pub fn with_timer(self, timer: &Timer, conversation: Range) -> Self {
        let state = &self.program[timer.state];
        let range = |column| conversation.clone().filter(|_| Some(column) == conversation_column(state));
        self.with(timer.event, (0..state.arity).map(range).collect())
    }

    /// Adds an event, and those that follow from it.
    pub fn with(mut self, event: RelationId, ranges: Vec<Range>) -> Self {
        widen(&mut self.columns, event, ranges);
        self.derived(false)
    }

    /// Adds those of the timers that these steps can set, and so on.
    pub fn with_timers_set(self) -> Self {
        self.derived(true)
    }

    /// The relations to which these steps can add a row.
    pub fn added(&self) -> impl Iterator<Item = RelationId> {
        let adders = self.program.rules.iter().filter(|rule| rule.effect == Some(Effect::Add));
        adders.filter(|rule| self.variables(rule, None).is_some()).map(|rule| rule.head.relation)
    }

    /// Ranges only widen, and none has more than [`MOST_VALUES`], so this ends.
    fn derived(mut self, follows_timers: bool) -> Self {
        let program = self.program;
        let events = (0..program.strata.len()).flat_map(|stratum| program.rules_of(stratum)).map(|id| &program[id]);
        let events = events.filter(|rule| program[rule.head.relation].kind == RelationKind::Event);
        let mut sources: Vec<_> = events.map(|rule| (rule, rule.head.relation)).collect();
        for timer in program.timers.iter().filter(|_| follows_timers) {
            let sets_it = |rule: &&Rule| rule.effect == Some(Effect::Add) && rule.head.relation == timer.state;
            sources.extend(program.rules.iter().filter(sets_it).map(|rule| (rule, timer.event)));
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &(rule, event) in &sources {
                if let Some(variables) = self.variables(rule, None) {
                    has_grown |= widen(&mut self.columns, event, ranges(&rule.head, &variables));
                }
            }
        }
        self
    }

    /// The range of each variable of a rule, from the events that it needs, the columns that its head is asked for,
    /// and the lists that it looks in. `None` if it needs an event that cannot happen, or a value to be less
    /// than itself.
    fn variables(&self, rule: &Rule, asked: Option<&[Range]>) -> Option<Vec<Range>> {
        let mut variables: Vec<Range> = vec![None; rule.variables.len()];
        let mut narrow_all = |atom: &Atom, known: &[Range]| {
            atom.arguments.iter().zip(known).for_each(|(term, range)| narrow(&mut variables, term, range));
        };
        narrow_all(&rule.head, asked.unwrap_or_default());
        for atom in rule.body.iter().filter_map(Literal::atom) {
            if self.program[atom.relation].kind == RelationKind::Event {
                let known = self.columns.get(&atom.relation)?;
                if atom.arguments.iter().zip(known).any(|(term, range)| rules_out(term, range)) {
                    return None;
                }
                narrow_all(atom, known);
            }
        }
        for literal in &rule.body {
            if let Condition::Member { item, list, .. } = &literal.condition {
                let items =
                    |lists: Vec<Value>| limited(lists.iter().map(Value::as_list).collect::<Option<Vec<_>>>()?.concat());
                let items = range(list, &variables).and_then(items);
                narrow(&mut variables, item, &items);
            }
        }
        let is_impossible = |literal: &Literal| match &literal.condition {
            Condition::Order(left, comparison, right) if !comparison.admits(Ordering::Equal) => {
                range(left, &variables).is_some_and(|left| left.len() == 1 && Some(left) == range(right, &variables))
            }
            _ => false,
        };
        (!rule.body.iter().any(is_impossible)).then_some(variables)
    }
}

/// How much of a view counts as read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Views {
    /// The rows that are asked for. That decides what a step does if it succeeds.
    AsAsked,
    /// All of it, if its rules can fail. That also decides whether it fails, since a view may be computed whole.
    Whole,
}

/// The rows of state and history that some steps can read or change. The clock is always among them.
#[derive(Debug)]
pub(crate) struct Footprint(pub(super) Vec<Access>);

/// An atom that reads rows or, with an effect, changes them, and the range of each of its columns.
#[derive(Debug)]
pub(super) struct Access {
    pub atom: Atom,
    pub ranges: Vec<Range>,
    pub effect: Option<Effect>,
}

impl Footprint {
    /// That of whole steps.
    pub fn of_steps(events: &PossibleEvents<'_>, views: Views) -> Self {
        let program = events.program;
        let in_step = program.rules.iter().filter(|rule| program[rule.head.relation].kind != RelationKind::View);
        let mut footprint = Self::of_rules(events, in_step.collect(), Columns::default(), views);
        for timer in &program.timers {
            footprint.0.extend(events.columns.get(&timer.event).map(|row| Access::read(timer.state, row.clone())));
        }
        footprint
    }

    /// That of deriving some events or whole views.
    pub fn of_deriving(events: &PossibleEvents<'_>, relations: &[RelationId]) -> Self {
        let program = events.program;
        let strata = program.reached_from(relations.iter().map(|&relation| program[relation].stratum));
        let rules = strata.into_iter().flat_map(|stratum| program.rules_of(stratum)).map(|rule| &program[rule]);
        let rules = rules.filter(|rule| program[rule.head.relation].kind == RelationKind::Event).collect();
        let views = relations.iter().filter(|&&id| program[id].kind == RelationKind::View);
        Self::of_rules(events, rules, views.map(|&id| (id, vec![None; program[id].arity])).collect(), Views::Whole)
    }

    /// That of some rules, and of the views that they read or that are `asked` for besides.
    fn of_rules(events: &PossibleEvents<'_>, rules: Vec<&Rule>, mut asked: Columns, views: Views) -> Self {
        let program = events.program;
        let clocks = program.relation_ids().filter(|&id| program[id].kind == RelationKind::Clock);
        let mut accesses: Vec<_> = clocks.map(|id| Access::read(id, vec![None; program[id].arity])).collect();
        let rules_of = |view: RelationId| program[view].rules.iter().map(|&rule| &program[rule]);
        // A view's rules are taken again whenever more of it is asked for.
        let mut pending: Vec<_> = asked.keys().flat_map(|&view| rules_of(view)).chain(rules).collect();
        while let Some(rule) = pending.pop() {
            let head = asked.get(&rule.head.relation).map(Vec::as_slice);
            let Some(variables) = events.variables(rule, head) else { continue };
            let written = rule.effect.map(|effect| (&rule.head, Some(effect)));
            for (atom, effect) in rule.atoms().map(|atom| (atom, None)).chain(written) {
                let ranges = ranges(atom, &variables);
                match program[atom.relation].kind {
                    RelationKind::State | RelationKind::History => {
                        accesses.push(Access { atom: atom.clone(), ranges, effect });
                    }
                    RelationKind::View => {
                        let is_whole = views == Views::Whole && rules_of(atom.relation).any(|it| can_fail(&it.body));
                        let ranges = if is_whole { vec![None; ranges.len()] } else { ranges };
                        if widen(&mut asked, atom.relation, ranges) {
                            pending.extend(rules_of(atom.relation));
                        }
                    }
                    _ => {}
                }
            }
        }
        Self(accesses)
    }

    /// Whether it takes in a row.
    pub fn covers(&self, relation: RelationId, row: &[Value]) -> bool {
        self.0.iter().any(|access| access.covers(relation, row))
    }

    /// The same, but for the rows that can only be added.
    pub fn reads_or_deletes(&self, relation: RelationId, row: &[Value]) -> bool {
        self.0.iter().any(|access| access.effect != Some(Effect::Add) && access.covers(relation, row))
    }
}

impl Access {
    fn covers(&self, relation: RelationId, row: &[Value]) -> bool {
        let mut arguments = self.atom.arguments.iter().zip(&self.ranges).zip(row);
        self.atom.relation == relation
            && arguments
                .all(|((term, range), value)| term.admits(value) && range.as_ref().is_none_or(|it| it.contains(value)))
    }

    fn read(relation: RelationId, ranges: Vec<Range>) -> Self {
        let atom = Atom { relation, arguments: (0..ranges.len()).map(Term::Var).collect() };
        Self { atom, ranges, effect: None }
    }
}

/// Whether some value could make a condition an error. Matching never is one.
fn can_fail(body: &[Literal]) -> bool {
    body.iter().any(|literal| match &literal.condition {
        Condition::Order(..) | Condition::Compute(..) => true,
        Condition::Not(nested) | Condition::Either(nested) => can_fail(&nested.body),
        Condition::Atom(_) | Condition::Unify(..) | Condition::Member { .. } | Condition::Is(..) => false,
    })
}

/// Lets a relation's columns have these values too, and says whether that is more than they had.
fn widen(columns: &mut Columns, relation: RelationId, ranges: Vec<Range>) -> bool {
    let old = columns.remove(&relation);
    let union = |(old, new): (&Range, Range)| limited([old.clone()?, new?].concat());
    let new = match &old {
        Some(old) => old.iter().zip(ranges).map(union).collect(),
        None => ranges,
    };
    let has_grown = old.as_ref() != Some(&new);
    columns.insert(relation, new);
    has_grown
}

/// Keeps the shorter of two ranges. What they have in common would be wrong for a value that stands for any name.
fn narrow(variables: &mut [Range], term: &Term, range: &Range) {
    if let (Term::Var(variable), Some(values)) = (term, range)
        && variables[*variable].as_ref().is_none_or(|known| values.len() < known.len())
    {
        variables[*variable].clone_from(range);
    }
}

fn ranges(atom: &Atom, variables: &[Range]) -> Vec<Range> {
    atom.arguments.iter().map(|term| range(term, variables)).collect()
}

fn range(term: &Term, variables: &[Range]) -> Range {
    match term {
        Term::Var(variable) => variables[*variable].clone(),
        Term::Value(value) => Some(vec![value.clone()]),
        Term::List(items, None) => {
            let lists = items.iter().try_fold(vec![Vec::new()], |starts, item| {
                let values = range(item, variables)?;
                let longer =
                    starts.iter().flat_map(|start| values.iter().map(|it| [start, std::slice::from_ref(it)].concat()));
                limited(longer.collect())
            })?;
            Some(lists.into_iter().map(Value::List).collect())
        }
        _ => None,
    }
}

fn limited<T: Ord>(mut values: Vec<T>) -> Option<Vec<T>> {
    values.sort_unstable();
    values.dedup();
    (values.len() <= MOST_VALUES).then_some(values)
}
