//! What can go wrong while rules are evaluated.

use std::fmt;
use std::sync::Arc;

use crate::analysis::program::Program;
use crate::syntax::{Place, SourceId, Span};
use crate::values::{Escaped, NumberError, Value};

pub(crate) type Outcome<T> = Result<T, Fault>;

/// Why evaluation stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// Overflow, lost precision or division by zero.
    #[error(transparent)]
    Arithmetic(#[from] NumberError),
    /// Arithmetic on something else than a number.
    #[error("{0} is not a number")]
    NotANumber(String),
    /// A function was given a value of another kind than it takes.
    #[error("{0} is not a {1}")]
    WrongKind(String, &'static str),
    /// A function was given a value that it cannot use, such as text that spells no number.
    #[error("{}", Escaped(.0))]
    BadArgument(String),
    /// `<`, `min` or `max` over values of different kinds.
    #[error("cannot compare {0} with {1}")]
    Incomparable(String, String),
    /// The `work` limit was reached.
    #[error("this takes more than the `work` limit of {0} units")]
    TooMuchWork(u64),
    /// The `facts` limit was reached.
    #[error("this derives more than the `facts` limit of {0}")]
    TooManyFacts(usize),
    /// The `depth` limit was reached.
    #[error("a value is nested deeper than the `depth` limit of {0}")]
    TooDeep(usize),
    /// The `size` limit was reached.
    #[error("a value is larger than the `size` limit of {0}")]
    TooLarge(u32),
    /// The `timers` limit was reached.
    #[error("timers set one another again and again, more than the `timers` limit of {0} allows")]
    TooManyTimers(u64),
    /// The interrupt flag was raised.
    #[error("interrupted")]
    Interrupted,
}

impl Cause {
    /// Whether a limit was reached, as opposed to a value being wrong.
    pub fn is_limit(&self) -> bool {
        matches!(
            self,
            Self::TooMuchWork(_)
                | Self::TooManyFacts(_)
                | Self::TooDeep(_)
                | Self::TooLarge(_)
                | Self::TooManyTimers(_)
        )
    }

    pub(super) fn not_a_number(value: &Value) -> Self {
        Self::NotANumber(describe(value))
    }

    pub(super) fn wrong_kind(value: &Value, wanted: &'static str) -> Self {
        Self::WrongKind(describe(value), wanted)
    }

    pub(super) fn incomparable(left: &Value, right: &Value) -> Self {
        Self::Incomparable(describe(left), describe(right))
    }
}

fn describe(value: &Value) -> String {
    format!("the {} {}", value.kind().name(), brief(&value.to_string()))
}

fn brief(text: &str) -> String {
    text.char_indices().nth(80).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// A rule or query could not be evaluated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct EvalError {
    /// What went wrong.
    pub cause: Cause,
    /// The condition or rule that was being evaluated.
    pub text: Option<String>,
    /// Where that is written, if in a rule file.
    pub place: Option<Place>,
}

impl fmt::Display for EvalError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(out)?;
        self.text.iter().try_for_each(|text| write!(out, ", in `{}`", Escaped(text)))?;
        self.place.iter().try_for_each(|place| write!(out, " at {place}"))
    }
}

/// A piece of a rule, to blame.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub span: Span,
    pub text: Arc<str>,
}

impl Site {
    /// For a body that is in no rule file.
    pub fn nowhere() -> Self {
        Self { span: Span { source: SourceId::LOOSE, start: 0, end: 0 }, text: "".into() }
    }
}

/// An error on its way up. It is boxed to keep the hot path's results small.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<(Cause, Option<Site>)>);

impl Fault {
    pub fn cause(&self) -> &Cause {
        &self.0.0
    }

    /// Whether it lies in the values, and so counts only if the rest of the body holds.
    pub fn is_in_data(&self) -> bool {
        !self.cause().is_limit() && *self.cause() != Cause::Interrupted
    }

    /// Leaves in an outcome the lesser of this and the fault that is there, by their places and then their words. One
    /// that lies in no single value always wins, and this then says that it is no use going on.
    #[cold]
    pub(super) fn merge_into<T>(self, outcome: &mut Outcome<T>) -> bool {
        let key = |fault: &Self| (fault.0.1.as_ref().map(|site| site.span), fault.cause().to_string());
        let is_final = matches!(self.cause(), Cause::TooMuchWork(_) | Cause::TooManyFacts(_) | Cause::Interrupted);
        if is_final || outcome.as_ref().err().is_none_or(|known| key(&self) < key(known)) {
            *outcome = Err(self);
        }
        is_final
    }

    /// Names this `work` limit, if it is of one.
    pub(super) fn under_limit(mut self, work: u64) -> Self {
        if let Cause::TooMuchWork(limit) = &mut self.0.0 {
            *limit = work;
        }
        self
    }

    /// Blames a site, unless an inner one is blamed already.
    #[cold]
    pub(super) fn at(mut self, site: &Site) -> Self {
        self.0.1.get_or_insert_with(|| site.clone());
        self
    }

    pub fn into_error(self, program: &Program) -> EvalError {
        let (cause, site) = *self.0;
        let site = site.filter(|_| cause != Cause::Interrupted);
        let in_file = site.as_ref().filter(|site| site.span.source != SourceId::LOOSE);
        let place = in_file.map(|site| program.sources.place(site.span));
        EvalError { cause, place, text: site.map(|site| brief(&site.text)).filter(|text| !text.is_empty()) }
    }
}

impl From<Cause> for Fault {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self(Box::new((cause, None)))
    }
}

impl From<NumberError> for Fault {
    fn from(cause: NumberError) -> Self {
        Cause::from(cause).into()
    }
}
