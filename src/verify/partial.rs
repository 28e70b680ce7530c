//! Values of which parts are unknown, and matching them.
//!
//! Marks stand for what is not known: any value at all, the position of the point under study, or that of any other
//! point. Their names start with a null character, and they have no parts, so no rule can write one.

use crate::analysis::rule::Term;
use crate::values::Value;

const UNKNOWN: &str = "\0unknown";
const POSITION: &str = "\0position";
const OTHER_POSITION: &str = "\0other";

/// The values of a rule's variables, so far.
pub(super) type Bindings = Vec<Option<Value>>;

/// Whether something is so. The least of several says whether all are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    fn from(is_so: bool) -> Self {
        if is_so { Self::Yes } else { Self::No }
    }
}

pub(super) fn unknown() -> Value {
    Value::Compound(UNKNOWN.into(), Vec::new())
}

/// The position of the point under study, or else that of any other point.
pub(super) fn position(is_own: bool) -> Value {
    Value::Compound(if is_own { POSITION } else { OTHER_POSITION }.into(), Vec::new())
}

fn mark(value: &Value) -> Option<&str> {
    value.as_compound().filter(|(name, parts)| parts.is_empty() && name.starts_with('\0')).map(|(name, _)| name)
}

pub(super) fn is_unknown(value: &Value) -> bool {
    mark(value) == Some(UNKNOWN)
}

pub(super) fn is_position(value: &Value) -> bool {
    mark(value).is_some_and(|name| name != UNKNOWN)
}

pub(super) fn all_equal(left: &[Value], right: &[Value]) -> Truth {
    let mut truth = Truth::from(left.len() == right.len());
    for (left, right) in left.iter().zip(right) {
        if truth == Truth::No {
            break;
        }
        truth = truth.min(equal(left, right));
    }
    truth
}

pub(super) fn equal(left: &Value, right: &Value) -> Truth {
    match (mark(left), mark(right), left, right) {
        (Some(UNKNOWN), ..) | (_, Some(UNKNOWN), ..) | (Some(OTHER_POSITION), Some(OTHER_POSITION), ..) => Truth::Maybe,
        (Some(_), None, _, Value::Number(_)) | (None, Some(_), Value::Number(_), _) => Truth::Maybe,
        (.., Value::Compound(a, ours), Value::Compound(b, theirs)) if a == b => all_equal(ours, theirs),
        (.., Value::List(ours), Value::List(theirs)) => all_equal(ours, theirs),
        _ => (left == right).into(),
    }
}

/// A term as a value. What has no value yet is unknown, and so is a record, which thus never holds a mark.
pub(super) fn fill(term: &Term, bindings: &Bindings) -> Value {
    match term {
        Term::Var(variable) => bindings[*variable].clone().unwrap_or_else(unknown),
        Term::Value(value) => value.clone(),
        Term::Compound(name, parts) => {
            Value::Compound(name.clone(), parts.iter().map(|it| fill(it, bindings)).collect())
        }
        Term::List(items, None) => Value::List(items.iter().map(|it| fill(it, bindings)).collect()),
        Term::List(..) | Term::Record(..) => unknown(),
    }
}

/// Matches terms with values. Unless the answer is no, all their variables then have values.
pub(super) fn bind_all(terms: &[Term], values: &[Value], bindings: &mut Bindings) -> Truth {
    let mut truth = Truth::from(terms.len() == values.len());
    for (term, value) in terms.iter().zip(values) {
        if truth == Truth::No {
            break;
        }
        truth = truth.min(bind(term, value, bindings));
    }
    truth
}

pub(super) fn bind(term: &Term, value: &Value, bindings: &mut Bindings) -> Truth {
    match (term, value) {
        (Term::Var(variable), _) => match &mut bindings[*variable] {
            Some(known) => {
                let truth = equal(known, value);
                // If the two are equal at all, the better known one says more.
                if is_unknown(known) {
                    known.clone_from(value);
                }
                truth
            }
            free => {
                *free = Some(value.clone());
                Truth::Yes
            }
        },
        (Term::Value(ours), _) => equal(ours, value),
        (Term::Compound(a, parts), Value::Compound(b, values)) if a == b => bind_all(parts, values, bindings),
        (Term::List(items, None), Value::List(values)) => bind_all(items, values, bindings),
        _ if is_unknown(value) || term.admits(value) || matches!((term, value), (Term::List(..), Value::List(_))) => {
            term.each_variable(&mut |variable| _ = bindings[variable].get_or_insert_with(unknown));
            Truth::Maybe
        }
        _ => Truth::No,
    }
}
