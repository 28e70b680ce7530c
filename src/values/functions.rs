//! The functions that a rule can call, as in `@name(Action)`.

use super::value::{Kind, Value};

/// A function of the rule language.
#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    pub apply: fn(&[Value]) -> Result<Value, WrongKind>,
}

/// An argument is not of the kind that its function takes.
#[derive(Debug)]
pub(crate) struct WrongKind {
    pub argument: Value,
    pub wanted: Kind,
}

pub(crate) const FUNCTIONS: &[Function] = &[
    Function { name: "name", parameters: &["Compound"], apply: |given| Ok(compound(&given[0])?.0.into()) },
    Function {
        name: "arguments",
        parameters: &["Compound"],
        apply: |given| Ok(compound(&given[0])?.1.to_vec().into()),
    },
];

fn compound(value: &Value) -> Result<(&str, &[Value]), WrongKind> {
    value.as_compound().ok_or_else(|| WrongKind { argument: value.clone(), wanted: Kind::Compound })
}
