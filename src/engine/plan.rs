//! A rule compiled for one way of entering it: a chain of operations, each run once for each result of the last.

use std::sync::Arc;

use super::fault::Site;
use super::pattern::{Part, Pattern, Register, RowPattern};
use super::storage::index::{Selector, Shape};
use crate::analysis::program::{RelationId, RuleId};
use crate::analysis::rule::Literal;
use crate::syntax::tree::{Comparison, Function};
use crate::values::Operator;

#[derive(Debug)]
pub(crate) struct Plan {
    pub(super) rule: Option<RuleId>,
    pub(super) site: Site,
    pub(super) registers: usize,
    /// What the row that it is entered with must match.
    pub(super) input: RowPattern,
    pub(super) operations: Vec<Operation>,
    pub(super) arity: usize,
    /// The conditions in their order, each with how it is evaluated, for the profile.
    pub(super) outline: Vec<(Arc<str>, Method)>,
}

impl Plan {
    /// The known columns of its first call, if it only extends the answers to that. See [`Call::is_extended`].
    pub(super) fn extends(&self) -> Option<u64> {
        let Some(Operation::Call(call)) = self.operations.last() else { return None };
        call.is_extended.then_some(call.given)
    }

    /// The columns of what it derives.
    pub(super) fn output(&self) -> &[Pattern] {
        if let Some(Operation::Emit(columns)) = self.operations.last() { columns } else { &[] }
    }
}

/// How a rule is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum EntryPoint {
    /// With the columns of its head in this mask given; with none, in full.
    Head(u64),
    /// The same in a recursive view, whose own stratum it calls and does not read.
    Goal(u64),
    /// With its whole head given, reading only rows of its own stratum that rank below a bound.
    Ranked,
    /// With a new row for the condition at this position. If that is a negation or an aggregate,
    /// with values for the variables that the atom of the given number inside it shares with the rule.
    Gained(usize, usize),
    /// Likewise, but to find rows of the head that may have lost their support.
    Lost(usize, usize),
    /// With a changed row for such an inner atom, to find those shared values.
    Shared(usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Given,
    Event,
    Scan,
    /// By an index on the columns in this mask.
    Index(u64),
    Lookup,
    /// With the columns in this mask given.
    Demand(u64),
    Test,
    Compute,
    Totals,
}

#[derive(Debug)]
pub(super) enum Operation {
    /// Each matching row of an event.
    Event(Scan),
    /// Each matching row of anything else.
    Scan(Scan),
    /// Readies the table of a history relation for the scan that follows. Unknown columns are `Any`.
    Fetch(RelationId, Vec<Pattern>),
    /// No row of an event matches.
    NoEvent(Scan),
    /// These operations find nothing.
    Not {
        inner: Vec<Operation>,
        on_error: Option<Box<DeferredError>>,
    },
    /// The first pattern's value matches the second pattern or, if `wanted` is false, does not.
    Match {
        value: Pattern,
        pattern: Pattern,
        wanted: bool,
    },
    Part {
        source: Register,
        part: Part,
        pattern: Pattern,
    },
    Member {
        list: Pattern,
        item: Pattern,
        position: Pattern,
    },
    Is {
        value: Pattern,
        shape: Shape,
        wanted: bool,
    },
    Order {
        left: Pattern,
        comparison: Comparison,
        right: Pattern,
        on_error: Box<DeferredError>,
    },
    Compute {
        formula: Formula,
        result: Pattern,
        on_error: Box<DeferredError>,
    },
    /// Each combination of the results of parts that share no unknown variable, and so are solved once each.
    Product {
        factors: Vec<Factor>,
        on_error: Option<Box<DeferredError>>,
    },
    /// Each of these, which are an alternative together with the rest of the body. Nothing follows it.
    Either(Vec<Vec<Operation>>),
    /// Sets the rest of the plan aside until there are answers. Nothing follows it.
    Call(Arc<Call>),
    Emit(Vec<Pattern>),
}

/// A part of a body that can be solved apart from the rest.
#[derive(Debug)]
pub(super) struct Factor {
    /// They emit the values for `binds`, which is empty if the part only has to hold.
    pub inner: Vec<Operation>,
    pub binds: Vec<Register>,
    /// If it cannot meet an error, stopping early hides none.
    pub can_stop: bool,
}

/// A condition on the rule's own stratum, in a plan for a goal.
#[derive(Debug)]
pub(super) struct Call {
    pub relation: RelationId,
    pub given: u64,
    /// One for each column: `Any` where none is given.
    pub arguments: Vec<Pattern>,
    /// What an answer must match, and what then follows.
    pub pattern: RowPattern,
    pub rest: Vec<Operation>,
    /// The unknown columns of each answer are, in order, those of an answer of the rule.
    pub is_tail: bool,
    /// It is on the head's relation, and its known columns are the head's own, which nothing else in the rule reads.
    pub is_extended: bool,
}

#[derive(Debug)]
pub(super) enum Formula {
    Arithmetic(Pattern, Operator, Pattern),
    Format(Vec<Pattern>),
    Call(&'static crate::values::Function, Vec<Pattern>),
    Aggregate(Aggregation),
}

#[derive(Debug)]
pub(super) struct Aggregation {
    pub function: Function,
    /// The view whose totals have the answer when it is kept, and the registers that pick the group.
    pub totals: Option<(RelationId, Vec<Register>)>,
    /// Otherwise these list the members, with the value first. Where no two are alike, the value is enough.
    pub inner: Vec<Operation>,
    pub arity: usize,
    /// Whether a value counts as often as it is found.
    pub by_match: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Scan {
    pub relation: RelationId,
    pub pattern: RowPattern,
    pub access: Access,
    pub reading: Reading,
    /// It binds nothing, so one match is as good as many.
    pub once: bool,
    pub screening: Screening,
    pub view: Option<Arc<ViewRead>>,
    /// If all that follows it is to emit some registers, those.
    pub emits: Option<Vec<Register>>,
}

impl Scan {
    /// The same scan, asking for nothing but its key, which is in these registers. It binds every other column, to the
    /// registers from `first` on. With it comes, for each column, its place in the key if it is a part of that.
    pub fn by_key_alone(&self, arity: usize, key: &[Register], first: Register) -> (Self, Vec<Option<usize>>) {
        let (mut pattern, mut places, mut next) = (RowPattern::default(), vec![None; arity], 0);
        let same = key.iter().copied().map(Pattern::Same).collect();
        let access = match &self.access {
            Access::All => Access::All,
            Access::Row(_) => {
                places = (0..arity).map(Some).collect();
                Access::Row(same)
            }
            Access::Index { number, selector, .. } => {
                for (column, shape) in selector.iter() {
                    match key_pattern(shape, key, &mut next) {
                        Pattern::Same(_) => places[*column] = Some(next - 1),
                        inside => pattern.others.push((*column, inside)),
                    }
                }
                Access::Index { number: *number, selector: Arc::clone(selector), key: same }
            }
        };
        for (column, place) in places.iter().enumerate() {
            match place {
                Some(place) => pattern.checks.push((column, key[*place])),
                None => pattern.binds.push((column, first + pattern.binds.len())),
            }
        }
        (Self { pattern, access, view: None, emits: None, ..*self }, places)
    }
}

/// The pattern for a column of an index, whose keys are in the registers from the one at `next` on.
fn key_pattern(shape: &Shape, key: &[Register], next: &mut usize) -> Pattern {
    match shape {
        Shape::Key => {
            *next += 1;
            Pattern::Same(key[*next - 1])
        }
        Shape::Parts(tag, parts) => Pattern::Parts(*tag, parts.iter().map(|it| key_pattern(it, key, next)).collect()),
        _ => Pattern::Any,
    }
}

/// How an agent's scan keeps to the rows that it may see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Screening {
    /// It may see them all, and nothing that others do orders them.
    None,
    /// The table is shared, so the scan goes through its index by audience.
    ByIndex,
    /// The table was filled for this agent, and each row is tested.
    ByRow,
}

#[derive(Clone, Debug)]
pub(super) enum Access {
    All,
    Row(Vec<Pattern>),
    Index { number: usize, selector: Selector, key: Vec<Pattern> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Current,
    /// The rows lost since the views caught up, as well.
    WithLost,
    /// Only rows that rank below the context's bound.
    Ranked,
}

/// What a scan needs when its view is not in a table, and must be computed for the given columns.
#[derive(Debug)]
pub(super) struct ViewRead {
    pub given: u64,
    /// One for each column: `Any` where none is given.
    pub arguments: Vec<Pattern>,
    pub first_is_enough: bool,
    pub is_recursive: bool,
    pub on_error: Option<DeferredError>,
}

/// What is left of a body when one of its conditions fails with an error.
///
/// The error counts only if the rest of the body holds, as far as it can be evaluated without that condition.
/// So a guard protects a computation wherever it is written, and wherever it is planned.
#[derive(Debug)]
pub(super) struct DeferredError {
    pub site: Site,
    /// `None` in a plan that ignores errors.
    pub rest: Option<Vec<Literal>>,
    pub bound: Vec<bool>,
    /// The rule, if this is in a plan for a goal. The rest then calls that rule's stratum too.
    pub goal_of: Option<RuleId>,
    pub lasting: bool,
    /// Tells it from every other of the process.
    pub number: u64,
}

/// A rule compiled for entering with many rows at once, as a chain of stages with a sort before each.
#[derive(Debug)]
pub(super) struct BatchedJoin {
    /// It puts an entering row in the form that the first stage takes.
    pub start: Plan,
    pub stages: Vec<JoinStage>,
}

/// Its rows have the columns that it reads first, and then those that it carries.
#[derive(Debug)]
pub(super) struct JoinStage {
    pub plan: Plan,
    pub keys: usize,
    /// For each column of the result that is carried, that column and where it is in the entering row.
    pub carried: Vec<(usize, usize)>,
}
