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
    /// Its spelling, by which the planner breaks ties so that the order of a body cannot matter.
    pub text: Arc<str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Condition {
    Atom(Atom),
    Not(Nested),
    Unify(Term, Term),
    Order(Term, Comparison, Term),
    Member { item: Term, list: Term, position: Var },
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
}

#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub function: Function,
    pub nested: Nested,
    /// One match: its value, then what tells it from other matches of that value.
    pub member: Vec<Term>,
    /// Whether `member` has every variable of the body, so that no two matches are alike.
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
            Condition::Not(_) | Condition::Order(..) | Condition::Is(..) => {}
        }
    }

    /// Visits the variables that other literals must bind first.
    fn each_input(&self, visit: &mut impl FnMut(Var)) {
        match &self.condition {
            Condition::Atom(_) | Condition::Unify(..) => {}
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

    pub fn nested(&self) -> Option<&Nested> {
        match &self.condition {
            Condition::Not(nested) => Some(nested),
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

impl Rule {
    /// Whether it was made from the declaration of an action or activity.
    pub fn is_lowered(&self) -> bool {
        self.written.as_ref().is_some_and(|written| written.is_lowered)
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.body.iter().flat_map(Literal::atoms)
    }
}
