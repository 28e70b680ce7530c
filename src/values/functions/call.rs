//! What a function is, and what it has of the evaluator that calls it.

use crate::values::number::{Number, NumberError};
use crate::values::value::{Kind, Text, Value};

/// A function of the rule language.
#[derive(Debug)]
pub struct Function {
    /// Its name and parameters, as in `div(Number, Divisor)`.
    pub signature: &'static str,
    /// What it gives, in a sentence or two.
    pub doc: &'static str,
    /// A condition that holds, and shows it at work.
    pub example: &'static str,
    pub(crate) gives: Gives,
    pub(crate) apply: Apply,
}

type Apply = fn(&mut dyn Call) -> Result<Value, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gives {
    Value,
    /// A value, unless what is asked for is not there.
    Optional,
    /// `true` or `false`, so that a call can be a condition.
    Truth,
}

/// Why a call has no result.
#[derive(Debug)]
pub(crate) enum Failure {
    /// What is asked for is not there. This is no error: the condition is false.
    Absent,
    /// An argument, and what it should have been.
    WrongKind(Value, &'static str),
    Arithmetic(NumberError),
    /// An argument is of the right kind but of no use. This is the whole message.
    BadArgument(String),
    /// A limit was met, and the caller knows which.
    Stopped,
}

impl From<NumberError> for Failure {
    fn from(cause: NumberError) -> Self {
        Self::Arithmetic(cause)
    }
}

/// One call under way. Arguments go by position, and reading one counts as work by its size.
pub(crate) trait Call {
    fn value(&mut self, at: usize) -> Result<Value, Failure>;

    /// How many items an argument has, if it is a list. This and the next two read no more than they give.
    fn list_length(&self, at: usize) -> Option<usize>;

    fn item(&mut self, at: usize, index: usize) -> Result<Value, Failure>;

    fn field(&mut self, at: usize, key: &str) -> Result<Value, Failure>;

    /// Counts work before it is done. A unit is about the cost of looking at a row, or a byte.
    fn spend(&mut self, units: u64) -> Result<(), Failure>;

    /// Refuses a result of this size before it is built, if it is past the limit.
    fn make_room(&mut self, size: u64) -> Result<(), Failure>;

    /// The text of each group of the first match, the whole match first.
    fn search(&mut self, text: &str, pattern: &str) -> Result<Option<Vec<Value>>, Failure>;
}

impl dyn Call + '_ {
    pub(super) fn number(&mut self, at: usize) -> Result<Number, Failure> {
        match self.value(at)? {
            Value::Number(number) => Ok(number),
            other => Err(Failure::WrongKind(other, Kind::Number.name())),
        }
    }

    pub(super) fn whole(&mut self, at: usize) -> Result<i64, Failure> {
        let number = self.number(at)?;
        number.as_i64().ok_or_else(|| Failure::WrongKind(number.into(), "whole number of at most 18 digits"))
    }

    pub(super) fn text(&mut self, at: usize) -> Result<Text, Failure> {
        match self.value(at)? {
            Value::Text(text) => Ok(text),
            other => Err(Failure::WrongKind(other, Kind::Text.name())),
        }
    }

    pub(super) fn list(&mut self, at: usize) -> Result<Vec<Value>, Failure> {
        match self.value(at)? {
            Value::List(items) => Ok(items),
            other => Err(Failure::WrongKind(other, Kind::List.name())),
        }
    }
}

impl Function {
    pub(super) const fn new(signature: &'static str, doc: &'static str, example: &'static str, apply: Apply) -> Self {
        Self { signature, doc, example, gives: Gives::Value, apply }
    }

    pub(super) const fn giving(self, gives: Gives) -> Self {
        Self { gives, ..self }
    }

    /// Its name, without the `@`.
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    /// The names of its parameters.
    pub fn parameters(&self) -> impl Iterator<Item = &'static str> {
        self.signature[self.name().len()..].trim_matches(['(', ')']).split(", ")
    }
}

/// Text for a message, in quotes and not too long.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(60).collect::<String>())
}
