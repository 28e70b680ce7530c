//! The arguments of a call. Each complaint names the parameter and says what it takes.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::catalogue::{self, ToolSpec};
use super::verbatim;
use crate::service::problem::{Code, Problem, Result};
use crate::syntax::Diagnostics;
use crate::values::{Name, Number, Text, parse_duration, without_place};

/// The JSON text of each argument, in which a number has every digit.
pub(super) struct Arguments(BTreeMap<String, String>);

impl Arguments {
    pub fn new(tool: &ToolSpec, mut given: JsonObject) -> Result<Self> {
        // Some models spell out every parameter, with null for those that they do not want.
        given.retain(|_, value| !value.is_null());
        let known = || tool.required.iter().chain(tool.optional).chain(&["agent"]);
        let usage = || {
            let optional = Some(tool.optional.join(", ")).filter(|names| !names.is_empty());
            let optional = optional.map(|names| format!(", and may have {names}")).unwrap_or_default();
            format!("`{}` needs {}{optional}", tool.name, tool.required.join(", "))
        };
        if let Some(name) = given.keys().find(|name| !known().any(|known| known == name)) {
            return Err(Code::BadRequest.because(format_args!("unknown parameter {}", Name(name))).help(usage()));
        }
        let is_replaced = |name| tool.in_place_of(name).is_some_and(|handle| given.contains_key(handle));
        match tool.required.iter().find(|&&name| !given.contains_key(name) && !is_replaced(name)) {
            Some(name) => Err(Code::BadRequest.because(format_args!("`{name}` is missing")).help(usage())),
            None => {
                Ok(Self(given.into_iter().map(|(name, json)| (name, verbatim::unwrap(&json.to_string()))).collect()))
            }
        }
    }

    /// Who is calling: the agent of the connection or, if it has none, the one that the call names.
    pub fn agent(&self, of_connection: Option<&Text>) -> Result<Text> {
        match of_connection {
            None => self.name("agent"),
            Some(own) if self.has("agent") && self.name("agent")? != own => {
                Err(Code::Forbidden.because(format_args!("you are {}, and can act as nobody else", Name(own))))
            }
            Some(own) => Ok(own.clone()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The name of an agent or a conversation.
    pub fn name(&self, name: &str) -> Result<Text> {
        match self.get::<Text>(name)? {
            None => Err(wrong(name, "it is missing")),
            Some(text) if text.is_empty() => Err(wrong(name, "it is empty")),
            Some(text) => Ok(text),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.0.get(name).map(|json| from_json(name, json)).transpose()
    }

    /// A number of seconds, or a duration such as `90m`.
    pub fn seconds(&self, name: &str) -> Result<Option<Number>> {
        let duration = self.get::<Text>(name).ok().flatten().and_then(|text| parse_duration(&text));
        duration.map_or_else(|| self.get(name), |seconds| Ok(Some(seconds)))
    }

    /// Something written as in a transcript or, if it is no string, as in a log.
    pub fn term<T: DeserializeOwned + FromStr<Err = Diagnostics>>(&self, name: &str) -> Result<T> {
        term(name, self.0.get(name).ok_or_else(|| wrong(name, "it is missing"))?)
    }

    pub fn terms<T: DeserializeOwned + FromStr<Err = Diagnostics>>(&self, name: &str) -> Result<Vec<T>> {
        let items = self.get::<Vec<Box<RawValue>>>(name).ok().flatten().filter(|items| !items.is_empty());
        let items = items.ok_or_else(|| wrong(name, "it is not a list of one or more"))?;
        items.iter().map(|item| term(name, item.get())).collect()
    }
}

fn term<T: DeserializeOwned + FromStr<Err = Diagnostics>>(name: &str, json: &str) -> Result<T> {
    let Ok(text) = serde_json::from_str::<String>(json) else { return from_json(name, json) };
    let json = serde_json::Value::from(text.as_str());
    text.parse()
        .map_err(|problems: Diagnostics| wrong(name, format_args!("{}, in {json}", Problem::from(problems).message)))
}

fn from_json<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| wrong(name, without_place(&cause)))
}

pub(super) fn wrong(name: &str, cause: impl Display) -> Problem {
    let problem = Code::BadRequest.because(format_args!("`{name}` is wrong: {cause}"));
    problem.help(catalogue::parameter(name)["description"].as_str().unwrap_or_default())
}
