//! The functions that a rule can call, as in `@length(Name)`.
//!
//! Each group is a table, from which the checker, the evaluator, the REPL's help and the editor all work.

mod call;
mod lists;
mod numbers;
mod patterns;
mod records;
mod text;
mod times;

pub use call::Function;
pub(crate) use call::{Call, Failure, Gives};
pub(crate) use patterns::Patterns;

use super::value::Value;

/// Every function, under the title of its group.
pub const FUNCTIONS: [(&str, &[Function]); 6] = [
    ("Numbers", numbers::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Regular expressions", patterns::FUNCTIONS),
    ("Lists", lists::FUNCTIONS),
    ("Records and compounds", records::FUNCTIONS),
    ("Times", times::FUNCTIONS),
];

/// Every function. Those of one name differ in their number of parameters.
pub fn functions() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.into_iter().flat_map(|(_, group)| group)
}

/// What is wrong with a constant for a parameter, as far as that can be told before any call.
pub(crate) fn check_constant(parameter: &str, value: &Value) -> Result<(), Failure> {
    match (parameter, value.as_text()) {
        ("Mode", Some(name)) => numbers::mode(name).map(drop),
        ("Pattern", Some(pattern)) => patterns::Regex::new(pattern).map(drop),
        ("Zone", Some(name)) => times::zone(name).map(drop),
        _ => Ok(()),
    }
}
