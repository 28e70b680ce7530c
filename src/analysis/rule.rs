//! A rule with its names resolved. Terms are pure patterns: each computation is a literal of its own.

use std::sync::Arc;

use super::ids::{KindId, RelationId};
use crate::syntax::Span;
use crate::syntax::tree::{self, Comparison, Effect, Function};
use crate::values::{self, Operator, Text, Value};

/// A variable, by its position in [`Rule::variables`].
pub(crate) type Var = usize;

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub effect: Option<Effect>,
    pub head: Atom,
    pub body: Vec<Literal>,
    pub variables: Vec<Variable>,
    pub policy: Option<Text>,
    pub span: Span,
    /// The rule as written, unless analysis made it up.
    pub written: Option<Arc<tree::Rule>>,
    pub expansion: Option<Expansion>,
}

/// How a rule comes from one with alternatives, which stands for a rule for each way of choosing among them.
#[derive(Clone, Debug)]
pub(crate) struct Expansion {
    /// The body with its alternatives.
    pub whole: Arc<[Literal]>,
    /// Which of those rules it is, from 0.
    pub number: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Text,
    pub origin: VariableOrigin,
    pub span: Span,
    pub uses: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VariableOrigin {
    Named,
    /// `_`, the `..` of a record, or the position of an item in a list.
    Anonymous,
    /// It stands for a computation that was written inside a term.
    Computed,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Atom {
    pub relation: RelationId,
    pub arguments: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Term {
    Var(Var),
    Value(Value),
    Compound(Text, Vec<Term>),
    List(Vec<Term>, Option<Box<Term>>),
    /// Fields sorted by key. An open record has a variable for the whole of it.
    Record(Vec<(Text, Term)>, Option<Var>),
}

#[derive(Clone, Debug)]
pub(crate) struct Literal {
    pub condition: Condition,
    pub span: Span,
    /// Its spelling, by which the planner breaks ties so that the order of a body cannot matter. It is empty
    /// if nobody wrote the condition.
    pub text: Arc<str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    Atom(Atom),
    Not(Nested),
    /// Its body has one `Not` for each alternative, so that it reads as a negation to what walks a rule. But it can
    /// give values to the variables that it shares. The body of a rule has none, except inside another condition.
    Either(Nested),
    Unify(Term, Term),
    Order(Term, Comparison, Term),
    Member {
        item: Term,
        list: Term,
        position: Var,
    },
    Is(Term, KindId),
    Compute(Var, Computation),
}

#[derive(Clone, Debug)]
pub(crate) enum Computation {
    Arithmetic(Term, Operator, Term),
    Format(Vec<Term>),
    Call(&'static values::Function, Vec<Term>),
    Aggregate(Box<Aggregate>),
}

/// A body within a body.
#[derive(Clone, Debug)]
pub(crate) struct Nested {
    pub body: Vec<Literal>,
    /// The variables that it takes from outside.
    pub shared: Vec<Var>,
    /// Whether it was written `for all`. The last condition is then the negation of what holds in each case.
    pub is_for_all: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub function: Function,
    pub nested: Nested,
    /// One match: its value, then what tells it from other matches of that value.
    pub member: Vec<Term>,
    /// Whether `member` has every variable of the body and there are no alternatives, so that no two matches are alike.
    pub by_match: bool,
    /// A view of the shared variables and `member`, whose totals the engine can keep current.
    pub members: Option<Atom>,
}

impl Term {
    pub fn each_variable(&self, visit: &mut impl FnMut(Var)) {
        match self {
            Self::Var(variable) => visit(*variable),
            Self::Value(_) => {}
            Self::Compound(_, parts) => parts.iter().for_each(|part| part.each_variable(visit)),
            Self::List(items, rest) => items.iter().chain(rest.as_deref()).for_each(|part| part.each_variable(visit)),
            Self::Record(fields, whole) => {
                fields.iter().for_each(|(_, field)| field.each_variable(visit));
                whole.iter().copied().for_each(visit);
            }
        }
    }

    pub fn is_bound(&self, bound: &[bool]) -> bool {
        let mut all = true;
        self.each_variable(&mut |variable| all &= bound[variable]);
        all
    }

    /// Whether some value might match both. Variables are taken one occurrence at a time, so this errs towards yes.
    pub fn overlaps(&self, other: &Self) -> bool {
        let pairwise = |ours: &[Term], theirs: &[Term]| ours.iter().zip(theirs).all(|(a, b)| a.overlaps(b));
        match (self, other) {
            (Self::Var(_) | Self::Record(..), _) | (_, Self::Var(_) | Self::Record(..)) => true,
            (pattern, Self::Value(value)) | (Self::Value(value), pattern) => pattern.admits(value),
            (Self::Compound(a, ours), Self::Compound(b, theirs)) => {
                a == b && ours.len() == theirs.len() && pairwise(ours, theirs)
            }
            (Self::List(ours, a), Self::List(theirs, b)) => {
                (ours.len() == theirs.len() || a.is_some() || b.is_some()) && pairwise(ours, theirs)
            }
            _ => false,
        }
    }

    /// Whether the value might match, in the sense of [`Term::overlaps`].
    pub fn admits(&self, value: &Value) -> bool {
        let pairwise = |ours: &[Term], theirs: &[Value]| ours.iter().zip(theirs).all(|(a, b)| a.admits(b));
        match (self, value) {
            (Self::Var(_), _) | (Self::Record(..), Value::Record(_) | Value::Compound(..)) => true,
            (Self::Value(ours), theirs) => ours == theirs,
            (Self::Compound(a, ours), Value::Compound(b, theirs)) => {
                a == b && ours.len() == theirs.len() && pairwise(ours, theirs)
            }
            (Self::List(ours, rest), Value::List(theirs)) => {
                (ours.len() == theirs.len() || rest.is_some() && ours.len() < theirs.len()) && pairwise(ours, theirs)
            }
            _ => false,
        }
    }
}

impl Nested {
    /// The cases and what holds in each, if it was written `for all`.
    pub fn for_all(&self) -> Option<(&[Literal], &[Literal])> {
        let (denial, cases) = self.body.split_last().filter(|_| self.is_for_all)?;
        Some((cases, &denial.nested()?.body))
    }
}

impl Atom {
    pub fn each_variable(&self, visit: &mut impl FnMut(Var)) {
        self.arguments.iter().for_each(|argument| argument.each_variable(visit));
    }
}

impl Literal {
    /// Visits the variables that belong to this literal's own body, not those local to a nested one.
    pub fn each_variable(&self, visit: &mut impl FnMut(Var)) {
        self.each_input(visit);
        match &self.condition {
            Condition::Atom(atom) => atom.each_variable(visit),
            Condition::Unify(left, right) => [left, right].into_iter().for_each(|side| side.each_variable(visit)),
            Condition::Member { item, position, .. } => {
                item.each_variable(visit);
                visit(*position);
            }
            Condition::Compute(result, _) => visit(*result),
            Condition::Either(nested) => nested.shared.iter().copied().for_each(visit),
            Condition::Not(_) | Condition::Order(..) | Condition::Is(..) => {}
        }
    }

    /// Visits the variables that other literals must bind first.
    fn each_input(&self, visit: &mut impl FnMut(Var)) {
        match &self.condition {
            Condition::Atom(_) | Condition::Unify(..) | Condition::Either(_) => {}
            Condition::Member { list: term, .. } | Condition::Is(term, _) => term.each_variable(visit),
            Condition::Order(left, _, right) | Condition::Compute(_, Computation::Arithmetic(left, _, right)) => {
                left.each_variable(visit);
                right.each_variable(visit);
            }
            Condition::Compute(_, Computation::Format(pieces) | Computation::Call(_, pieces)) => {
                pieces.iter().for_each(|piece| piece.each_variable(visit));
            }
            Condition::Not(_) | Condition::Compute(_, Computation::Aggregate(_)) => {
                self.nested().into_iter().flat_map(|nested| &nested.shared).copied().for_each(visit);
            }
        }
    }

    /// Whether it can be evaluated now. Once it has been, all its variables are bound.
    pub fn is_ready(&self, bound: &[bool]) -> bool {
        if let Condition::Unify(left, right) = &self.condition {
            return left.is_bound(bound) || right.is_bound(bound);
        }
        if let (Some(mut alternatives), Some(nested)) = (self.alternatives(), self.nested()) {
            return alternatives.all(|alternative| {
                let mut after = bound.to_vec();
                bind(alternative, &mut after) && nested.shared.iter().all(|&variable| after[variable])
            });
        }
        let mut ready = true;
        self.each_input(&mut |variable| ready &= bound[variable]);
        ready
    }

    pub fn atom(&self) -> Option<&Atom> {
        if let Condition::Atom(atom) = &self.condition { Some(atom) } else { None }
    }

    pub fn aggregate(&self) -> Option<&Aggregate> {
        if let Condition::Compute(_, Computation::Aggregate(aggregate)) = &self.condition {
            Some(aggregate)
        } else {
            None
        }
    }

    /// The body of each alternative, if it is an `or`.
    pub fn alternatives(&self) -> Option<impl Iterator<Item = &[Literal]>> {
        let Condition::Either(nested) = &self.condition else { return None };
        Some(nested.body.iter().filter_map(Self::nested).map(|alternative| alternative.body.as_slice()))
    }

    pub fn nested(&self) -> Option<&Nested> {
        match &self.condition {
            Condition::Not(nested) | Condition::Either(nested) => Some(nested),
            _ => self.aggregate().map(|aggregate| &aggregate.nested),
        }
    }

    /// Every atom that it reads, at any depth. An aggregate with a view of its members reads only that.
    pub fn atoms(&self) -> Vec<&Atom> {
        match self.atom().or_else(|| self.aggregate()?.members.as_ref()) {
            Some(atom) => vec![atom],
            None => self.nested().into_iter().flat_map(|nested| &nested.body).flat_map(Self::atoms).collect(),
        }
    }
}

/// Marks all that some conditions bind, given what is bound already. Says whether each of them can be evaluated.
pub(crate) fn bind<'a>(body: impl IntoIterator<Item = &'a Literal>, bound: &mut [bool]) -> bool {
    let mut waiting: Vec<_> = body.into_iter().collect();
    // To ask alternatives takes a search of its own, so they are asked last.
    waiting.sort_by_key(|literal| literal.alternatives().is_some());
    while let Some(position) = waiting.iter().position(|literal| literal.is_ready(bound)) {
        waiting.remove(position).each_variable(&mut |variable| bound[variable] = true);
    }
    waiting.is_empty()
}

impl Rule {
    /// The body with its alternatives.
    pub fn body_as_written(&self) -> &[Literal] {
        self.expansion.as_ref().map_or(&self.body, |expansion| &expansion.whole)
    }

    /// Whether an earlier rule comes from the same written one.
    pub fn is_further_expansion(&self) -> bool {
        self.expansion.as_ref().is_some_and(|expansion| expansion.number > 0)
    }

    /// Whether it was made from the declaration of an action or activity.
    pub fn is_lowered(&self) -> bool {
        self.written.as_ref().is_some_and(|written| written.is_lowered)
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.body.iter().flat_map(Literal::atoms)
    }
}
