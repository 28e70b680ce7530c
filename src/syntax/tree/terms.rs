//! Terms and conditions as they are written. An aggregate is a term that holds conditions, so each needs the other.

use crate::syntax::source::Span;
use crate::values::{Operator, Text, Value};

/// A word, and where it stands.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub text: Text,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub relation: Word,
    pub arguments: Vec<Term>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Literal {
    pub form: LiteralForm,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum LiteralForm {
    Atom(Atom),
    /// `not literal`, in which only `_` may be unbound.
    Not(Box<Literal>),
    /// `not (literal, ...)`, which may have variables of its own.
    NotAll(Vec<Literal>),
    /// `literal or (literal, ...)`
    Either(Vec<Vec<Literal>>),
    /// `for all { cases : conclusion }`
    ForAll(Vec<Literal>, Vec<Literal>),
    /// A call of a function that gives `true` or `false`.
    Test(Term),
    Compare(Term, Comparison, Term),
    /// `item in list`
    In(Term, Term),
    /// `term is kind`
    Is(Term, Word),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    /// Longer symbols come first, which is the order to try them in.
    pub const ALL: [Self; 6] = [Self::NotEqual, Self::AtMost, Self::AtLeast, Self::Equal, Self::Less, Self::Greater];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }

    pub fn admits(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::AtLeast => ordering.is_ge(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub form: TermForm,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum TermForm {
    Variable(Text),
    Wildcard,
    /// Text, a number or a constant.
    Scalar(Value),
    Compound(Text, Vec<Term>),
    /// `[a, b]` or `[a, b | Rest]`
    List(Vec<Term>, Option<Box<Term>>),
    /// `{key: a}`, or if it is open `{key: a, ..}`
    Record {
        fields: Vec<(Text, Term)>,
        open: bool,
    },
    Arithmetic(Box<Term>, Operator, Box<Term>),
    /// `f"{Agent} is late"`, as its pieces in order.
    Format(Vec<Term>),
    /// `@name(Action)`
    Call(Word, Vec<Term>),
    Aggregate(Box<Aggregate>),
}

/// `sum { Amount : owes(Agent, Amount) }`
#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub function: Function,
    /// For `Value by Key`, it is the list `[Key, Value]`.
    pub value: Option<Term>,
    pub body: Vec<Literal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Count,
    Sum,
    Average,
    Min,
    Max,
    /// `min { Value by Key : ... }`
    MinBy,
    MaxBy,
    List,
    Set,
}

impl Function {
    /// One for each name.
    pub const ALL: [Self; 7] = [Self::Count, Self::Sum, Self::Average, Self::Min, Self::Max, Self::List, Self::Set];

    pub fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Sum => "sum",
            Self::Average => "average",
            Self::Min | Self::MinBy => "min",
            Self::Max | Self::MaxBy => "max",
            Self::List => "list",
            Self::Set => "set",
        }
    }

    /// Whether a value counts once for each match that has it.
    pub fn takes_repeats(self) -> bool {
        matches!(self, Self::Sum | Self::Average | Self::List)
    }

    pub fn has_key(self) -> bool {
        matches!(self, Self::MinBy | Self::MaxBy)
    }
}

impl Literal {
    /// The terms and the conditions that are directly inside this one.
    pub fn parts(&self) -> (Vec<&Term>, Vec<&Literal>) {
        match &self.form {
            LiteralForm::Atom(atom) => (atom.arguments.iter().collect(), Vec::new()),
            LiteralForm::Compare(left, _, right) | LiteralForm::In(left, right) => (vec![left, right], Vec::new()),
            LiteralForm::Is(term, _) | LiteralForm::Test(term) => (vec![term], Vec::new()),
            LiteralForm::Not(inner) => (Vec::new(), vec![inner]),
            LiteralForm::NotAll(body) => (Vec::new(), body.iter().collect()),
            LiteralForm::Either(alternatives) => (Vec::new(), alternatives.iter().flatten().collect()),
            LiteralForm::ForAll(cases, conclusion) => (Vec::new(), cases.iter().chain(conclusion).collect()),
        }
    }
}

impl Term {
    /// The terms directly inside this one. An aggregate is a scope of its own, and has none.
    pub fn parts(&self) -> Vec<&Term> {
        match &self.form {
            TermForm::Variable(_) | TermForm::Wildcard | TermForm::Scalar(_) | TermForm::Aggregate(_) => Vec::new(),
            TermForm::Compound(_, parts) | TermForm::Format(parts) | TermForm::Call(_, parts) => parts.iter().collect(),
            TermForm::List(items, rest) => items.iter().chain(rest.as_deref()).collect(),
            TermForm::Record { fields, .. } => fields.iter().map(|(_, field)| field).collect(),
            TermForm::Arithmetic(left, _, right) => vec![left, right],
        }
    }

    /// As [`Term::parts`], to change them.
    pub fn parts_mut(&mut self) -> Vec<&mut Term> {
        match &mut self.form {
            TermForm::Variable(_) | TermForm::Wildcard | TermForm::Scalar(_) | TermForm::Aggregate(_) => Vec::new(),
            TermForm::Compound(_, parts) | TermForm::Format(parts) | TermForm::Call(_, parts) => {
                parts.iter_mut().collect()
            }
            TermForm::List(items, rest) => items.iter_mut().chain(rest.as_deref_mut()).collect(),
            TermForm::Record { fields, .. } => fields.iter_mut().map(|(_, field)| field).collect(),
            TermForm::Arithmetic(left, _, right) => vec![left, right],
        }
    }

    /// The value that this term spells, or the first part of it that is not a plain value.
    pub fn to_value(&self) -> Result<Value, &Term> {
        fn all(terms: &[Term]) -> Result<Vec<Value>, &Term> {
            terms.iter().map(Term::to_value).collect()
        }
        match &self.form {
            TermForm::Scalar(value) => Ok(value.clone()),
            TermForm::Compound(name, arguments) => Ok(Value::Compound(name.clone(), all(arguments)?)),
            TermForm::List(items, None) => all(items).map(Value::List),
            TermForm::Record { fields, open: false } => {
                let fields = fields.iter().map(|(key, field)| Ok((key.clone(), field.to_value()?)));
                fields.collect::<Result<Vec<_>, _>>().map(Value::record)
            }
            _ => Err(self),
        }
    }
}

/// How tightly an operator binds.
pub(crate) fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::Add | Operator::Subtract => 1,
        Operator::Multiply | Operator::Divide | Operator::Modulo => 2,
    }
}

/// These conditions and terms with all those inside them, at any depth.
pub(crate) fn all_parts<'a>(terms: &'a [Term], body: &'a [Literal]) -> (Vec<&'a Literal>, Vec<&'a Term>) {
    let (mut literals, mut terms): (Vec<_>, Vec<_>) = (body.iter().collect(), terms.iter().collect());
    let (mut next_literal, mut next_term) = (0, 0);
    loop {
        if let Some(&literal) = literals.get(next_literal) {
            next_literal += 1;
            let (own, inner) = literal.parts();
            terms.extend(own);
            literals.extend(inner);
        } else if let Some(&term) = terms.get(next_term) {
            next_term += 1;
            terms.extend(term.parts());
            if let TermForm::Aggregate(aggregate) = &term.form {
                terms.extend(&aggregate.value);
                literals.extend(&aggregate.body);
            }
        } else {
            return (literals, terms);
        }
    }
}
