//! Operations as people read them. Whatever is written here reads back equal.
//!
//! The times in terms are dates where they are wall-clock ones, and their spans are durations. The flag `#` puts each
//! leg of a list on a line of its own.

use std::fmt::{self, Display, Formatter};

use super::handle::{Handle, Pair};
use crate::values::{Date, Duration, Name, Value, write_separated};

/// An operation, which may have holes.
pub(crate) struct Spelt<'a>(pub &'a Value);

impl Display for Spelt<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match (self.0, self.0.as_compound()) {
            (Value::List(legs), _) => {
                let marks = if out.alternate() { ["[\n      ", ",\n      ", "]"] } else { ["[", ", ", "]"] };
                write_separated(out, marks, legs.iter().map(Spelt))
            }
            (_, Some(("add", [debtor, creditor, action, terms]))) => {
                write!(out, "add({debtor}, {creditor}, {}, {})", SpeltAction(action), SpeltTerms(terms))
            }
            (_, Some((verb @ ("add" | "done" | "delete"), [debtor, creditor, action]))) => {
                write!(out, "{verb}({debtor}, {creditor}, {})", SpeltAction(action))
            }
            (other, _) => other.fmt(out),
        }
    }
}

/// An action, which has an operation inside it if it is an approval.
pub(crate) struct SpeltAction<'a>(pub &'a Value);

impl Display for SpeltAction<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0.as_compound() {
            Some(("approval", [other, operation])) => write!(out, "approval({other}, {})", Spelt(operation)),
            _ => self.0.fmt(out),
        }
    }
}

/// The terms of a commitment.
pub(crate) struct SpeltTerms<'a>(pub &'a Value);

impl Display for SpeltTerms<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Value::Record(terms) = self.0 else { return self.0.fmt(out) };
        let fields = terms.fields().iter().map(|(name, value)| {
            fmt::from_fn(move |out| match (name.as_str(), value) {
                ("due", Value::Number(time)) => write!(out, "{name}: {}", Date(time)),
                ("within" | "confirm_within", Value::Number(seconds)) => write!(out, "{name}: {}", Duration(seconds)),
                _ => write!(out, "{}: {value}", Name(name)),
            })
        });
        write_separated(out, ["{", ", ", "}"], fields)
    }
}

/// Whether a proposal is long to repeat: a list, or an `add` on terms.
#[inline]
pub(crate) fn is_long(operation: &Value) -> bool {
    matches!(operation, Value::List(_)) || matches!(operation.as_compound(), Some(("add", [_, _, _, _])))
}

/// The handle that people are shown in place of a proposal, if it is long.
#[inline]
pub(super) fn abbreviation(pair: Pair<'_>, operation: &Value) -> Option<Handle> {
    is_long(operation).then(|| Handle::of_proposal(pair, operation))
}
