//! Whether an `expect` line is met and, if not, what is so instead.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::conversation::{Error, Query, View, Violation};
use crate::log::Expectation;
use crate::syntax::tree::{Atom, Literal, LiteralForm, Term, TermForm};
use crate::syntax::{self, Place, Source};
use crate::values::{Escaped, Value, write_separated};

/// How many facts or answers are shown.
const MOST_FOUND: usize = 5;

/// How things differ from an expectation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mismatch {
    /// The difference, in a few words.
    pub message: String,
    /// The nearest facts, the unwanted answers or the actual violations.
    pub found: Vec<String>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", Escaped(&self.message), if self.found.is_empty() { "" } else { ":" })?;
        self.found.iter().try_for_each(|found| write!(out, "\n    {}", Escaped(found)))
    }
}

impl Mismatch {
    pub(super) fn plain(message: impl Into<String>) -> Self {
        Self { message: message.into(), found: Vec::new() }
    }

    fn new(message: impl Into<String>, found: impl ExactSizeIterator<Item = impl ToString>) -> Self {
        let more = found.len().checked_sub(MOST_FOUND).filter(|&more| more > 0).map(|more| format!("and {more} more"));
        Self { message: message.into(), found: found.take(MOST_FOUND).map(|it| it.to_string()).chain(more).collect() }
    }
}

/// Tests the expectation written at `place`, given the violations of the last utterance, if there has been one.
pub fn verify_expectation(
    expectation: &Expectation,
    place: &Place,
    view: &mut View<'_>,
    violations: Option<&[Violation]>,
) -> Result<Option<Mismatch>, Error> {
    let mut ask = |goal: &str| {
        // Spaces stand for the start of the line, so that an error has its right column.
        let before = expectation.to_string().len() - goal.len();
        let source = Source::new(&place.file, &format!("{:before$}{goal}", "")).from_line(place.line);
        view.ask(&Query::from_source(view.engine().rules(), source)?)
    };
    let is_met = |code: &str, point: Option<usize>, violation: &Violation| {
        violation.code == code && point.is_none_or(|point| point == violation.point)
    };
    Ok(match (expectation, violations) {
        (Expectation::Holds(goal), _) if ask(goal)?.is_empty() => Some(nearest_miss(goal, view)),
        (Expectation::Holds(_), _) => None,
        (Expectation::Fails(goal), _) => match ask(goal)? {
            answers if answers.is_empty() => None,
            answers if answers.variables().is_empty() => Some(matches_of(goal, view)),
            answers => Some(Mismatch::new("it holds, with", answers.iter())),
        },
        (_, None) => Some(Mismatch::plain("nothing has been said yet")),
        (Expectation::NoViolation, Some([])) => None,
        (Expectation::Violation { code, point }, Some(all)) if all.iter().any(|it| is_met(code, *point, it)) => None,
        (_, Some([])) => Some(Mismatch::plain("the last utterance had no violation")),
        (_, Some(all)) => Some(Mismatch::new("the last utterance had", all.iter())),
    })
}

/// The facts that make a goal hold, if it is one atom with wildcards in it.
fn matches_of(goal: &str, view: &mut View<'_>) -> Mismatch {
    let conditions = syntax::parse_goal(&Arc::new(Source::new("", goal))).unwrap_or_default();
    if let [Literal { form: LiteralForm::Atom(atom), .. }] = conditions.as_slice()
        && atom.arguments.iter().any(|term| term.to_value().is_err())
        && let Ok(rows) = rows_of(atom, &atom.arguments, view)
    {
        return Mismatch::new("it holds", rows.into_iter().map(|row| fact(atom, row)));
    }
    Mismatch::plain("it holds")
}

/// The rows of an atom's relation whose first columns match the patterns.
fn rows_of(atom: &Atom, patterns: &[Term], view: &mut View<'_>) -> Result<Vec<Vec<Value>>, Error> {
    let columns: Vec<_> = (0..atom.arguments.len()).map(|column| format!("C{column}")).collect();
    let tests: String = columns.iter().zip(patterns).map(|(column, term)| format!(", {column} = {term}")).collect();
    Ok(view.query(&format!("{}({}){tests}", atom.relation, columns.join(", ")))?.to_rows())
}

fn fact(atom: &Atom, row: Vec<Value>) -> Value {
    Value::compound(atom.relation.text.clone(), row)
}

/// Finds the condition at which a goal runs out of answers, and what holds instead.
fn nearest_miss(goal: &str, view: &mut View<'_>) -> Mismatch {
    let conditions = syntax::parse_goal(&Arc::new(Source::new("", goal))).unwrap_or_default();
    let text =
        |conditions: &[Literal]| fmt::from_fn(|out| write_separated(out, ["", ", ", ""], conditions)).to_string();
    // A start of the goal that cannot be asked by itself says nothing either way.
    let failing =
        (0..conditions.len()).find(|&last| view.query(&text(&conditions[..=last])).is_ok_and(|it| it.is_empty()));
    let Some(failing) = failing else { return Mismatch::plain("it does not hold") };
    let (before, condition) = (&conditions[..failing], &conditions[failing]);
    let subject = if conditions.len() == 1 { "it".to_owned() } else { format!("`{condition}`") };
    let so_far = view.query(&text(before)).ok().filter(|answers| !answers.variables().is_empty());
    match (&condition.form, so_far) {
        (_, Some(answers)) => Mismatch::new(format!("{subject} does not hold for"), answers.iter()),
        (LiteralForm::Atom(atom), _) if !atom.arguments.is_empty() => match nearest_facts(atom, view) {
            Ok(facts) if facts.is_empty() => {
                Mismatch::new(format!("{subject} does not hold, and `{}` is empty", atom.relation), facts.iter())
            }
            facts => Mismatch::new(format!("{subject} does not hold; the nearest"), facts.unwrap_or_default().iter()),
        },
        _ => Mismatch::plain(format!("{subject} does not hold")),
    }
}

/// The facts of an atom's relation, those most like it first.
fn nearest_facts(atom: &Atom, view: &mut View<'_>) -> Result<Vec<Value>, Error> {
    let mut rows = rows_of(atom, &[], view)?;
    rows.sort_by_cached_key(|row| Reverse(likeness(&atom.arguments, row)));
    Ok(rows.into_iter().map(|row| fact(atom, row)).collect())
}

/// How many parts of the terms the values share.
fn likeness(terms: &[Term], values: &[Value]) -> usize {
    let shared = |(term, value): (&Term, &Value)| match (&term.form, value) {
        (TermForm::Compound(name, terms), Value::Compound(same, values)) if name == same => 1 + likeness(terms, values),
        (TermForm::List(terms, _), Value::List(values)) => likeness(terms, values),
        _ => usize::from(term.to_value().is_ok_and(|ours| ours == *value)),
    };
    terms.iter().zip(values).map(shared).sum()
}
