//! A rule file as it is written.

pub(crate) mod activities;
mod terms;

use activities::{Action, Activity};
pub(crate) use terms::{
    Aggregate, Atom, Comparison, Function, Literal, LiteralForm, Term, TermForm, Word, all_parts, precedence,
};

use super::source::Span;
use crate::values::Text;

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Import(Import),
    Declaration(Declaration),
    Timer(Timer),
    Load(Load),
    /// `private a, b.` keeps relations to this file.
    Private(Vec<Word>),
    /// `public a, b.` lets every agent see the facts of relations.
    Public(Vec<Word>),
    /// `weak a, b.` lets other files keep these names for their own use. A bare `weak.` is read as a fact.
    Weak(Vec<Word>),
    /// `kind name = pattern | pattern.`
    Kind(Word, Vec<Term>),
    Rule(Rule),
    Action(Action),
    Activity(Activity),
    /// `only declared actions.`
    OnlyDeclared(Span),
}

#[derive(Clone, Debug)]
pub(crate) struct Import {
    pub target: Word,
    /// `import "path".` rather than `import name.`
    pub is_path: bool,
}

/// `state name(Column, ...) seen by Column.`
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub kind: RelationKind,
    pub name: Word,
    pub columns: Vec<Word>,
    pub seen_by: Vec<Word>,
    pub doc: Option<String>,
}

/// `timer event for state at Column.`
#[derive(Clone, Debug)]
pub(crate) struct Timer {
    pub event: Word,
    pub state: Word,
    pub column: Word,
    pub doc: Option<String>,
}

/// `load price(Item: text, Amount: number) from "prices.csv".`
#[derive(Clone, Debug)]
pub(crate) struct Load {
    pub relation: Word,
    pub columns: Vec<DataColumn>,
    pub path: Word,
    pub doc: Option<String>,
}

/// `Amount: number or null`
#[derive(Clone, Debug)]
pub(crate) struct DataColumn {
    pub name: Word,
    pub takes: ColumnType,
    pub may_be_null: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnType {
    Text,
    Number,
    Time,
    Duration,
    Boolean,
    Json,
}

impl ColumnType {
    pub const ALL: [Self; 6] = [Self::Text, Self::Number, Self::Time, Self::Duration, Self::Boolean, Self::Json];

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Number => "number",
            Self::Time => "time",
            Self::Duration => "duration",
            Self::Boolean => "boolean",
            Self::Json => "json",
        }
    }
}

/// How a relation comes by its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RelationKind {
    /// True for one step.
    Event,
    /// Changed only by the effects of rules.
    State,
    /// Derived by rules, or listed as facts.
    View,
    /// One row, which the host moves forward.
    Clock,
    /// Rows that are only ever added, and that the host keeps.
    History,
}

impl RelationKind {
    pub const ALL: [Self; 5] = [Self::Event, Self::State, Self::View, Self::Clock, Self::History];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::State => "state",
            Self::View => "view",
            Self::Clock => "clock",
            Self::History => "history",
        }
    }
}

/// A rule, or with no body a fact.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    /// The `%!` lines above it.
    pub doc: Option<String>,
    /// The label in `@policy("1A")`.
    pub policy: Option<Text>,
    pub effect: Option<Effect>,
    pub head: Atom,
    pub body: Vec<Literal>,
    pub span: Span,
    /// Whether it was made from a declaration, whose span it then has throughout.
    pub is_lowered: bool,
}

impl Rule {
    /// Whether it is `weak.`
    pub fn is_bare_weak(&self) -> bool {
        let is_fact = self.body.is_empty() && self.effect.is_none();
        is_fact && self.head.relation.text == "weak" && self.head.arguments.is_empty()
    }

    /// Every condition in it, at any depth.
    pub fn conditions(&self) -> Vec<&Literal> {
        all_parts(&self.head.arguments, &self.body).0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Add,
    Delete,
}
