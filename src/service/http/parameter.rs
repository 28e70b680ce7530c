//! A parameter of a query string. One declaration both checks requests and describes them.

use serde_json::{Value as Json, json};

use crate::service::problem::{Code, Result};
use crate::values::{Name, Text};

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    name: &'static str,
    description: &'static str,
    kind: Kind,
    is_required: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    /// A whole number from 0.
    Count,
    /// A whole number from 0, or this word.
    CountOr(&'static str),
    /// A whole number from 1.
    Size {
        default: usize,
        most: usize,
    },
    /// One of these words. The first is the default.
    Choice(&'static [&'static str]),
}

impl Parameter {
    pub const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, description, kind, is_required: false }
    }

    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// As OpenAPI describes a parameter.
    pub fn describe(&self) -> Json {
        let schema = match self.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Count => json!({"type": "integer", "minimum": 0}),
            Kind::CountOr(word) => json!({"anyOf": [{"type": "integer", "minimum": 0}, {"const": word}]}),
            Kind::Size { default, most } => {
                json!({"type": "integer", "minimum": 1, "maximum": most, "default": default})
            }
            Kind::Choice(words) => json!({"type": "string", "enum": words, "default": words.first()}),
        };
        let Self { name, description, is_required, .. } = self;
        json!({"name": name, "in": "query", "description": description, "required": is_required, "schema": schema})
    }
}

/// Refuses a word that is no choice, and a misspelt name: ignoring it would answer another question than the one asked.
///
/// The handler that reads a number or a required parameter checks it.
pub(super) fn check(given: &[(Text, Text)], known: &[Parameter]) -> Result<()> {
    for (position, (name, value)) in given.iter().enumerate() {
        let Some(parameter) = known.iter().find(|it| it.name == name) else {
            let help = match known.iter().map(|it| it.name).collect::<Vec<_>>().join(", ").as_str() {
                "" => "this path takes none".to_owned(),
                names => format!("the parameters here are {names}"),
            };
            return Err(Code::BadRequest.because(format_args!("unknown parameter {}", Name(name))).help(help));
        };
        if given[..position].iter().any(|(earlier, _)| earlier == name) {
            return Err(Code::BadRequest.because(format_args!("the parameter `{name}` is given twice")));
        }
        if let Kind::Choice(words) = parameter.kind
            && !words.contains(&value.as_str())
        {
            return Err(Code::BadRequest.because(format_args!("the parameter `{name}` is `{}`", words.join("` or `"))));
        }
    }
    Ok(())
}
