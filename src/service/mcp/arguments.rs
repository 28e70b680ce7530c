//! The arguments of a call. Each complaint names the parameter and says what it takes.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Display;

use rmcp::model::JsonObject;
use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::catalogue::ToolSpec;
use super::parameters::Identity;
use super::verbatim;
use crate::service::problem::{Code, Problem, Result};
use crate::values::{Name, Text, without_place};

pub(super) struct Arguments {
    tool: &'static ToolSpec,
    /// The JSON text of each argument, in which a number has every digit.
    given: BTreeMap<String, Box<RawValue>>,
}

/// Some clients fill every parameter, with a blank for each that the model does not want.
fn is_blank(name: &str, json: &str) -> bool {
    match json {
        "null" | r#""""# => true,
        "0" | "0.0" => !matches!(name, "timeout" | "id" | "action" | "rejecting_action"),
        r#""{}""# | "{}" => name == "terms",
        "[]" => name == "points",
        _ => false,
    }
}

impl Arguments {
    pub fn new(tool: &'static ToolSpec, arguments: JsonObject) -> Result<Self> {
        let texts = arguments.into_iter().map(|(name, json)| (name, verbatim::unwrap(&json.to_string())));
        let given = texts.filter(|(name, json)| !is_blank(name, json));
        let given = given.map(|(name, json)| RawValue::from_string(json).map(|json| (name, json)));
        let arguments = Self { tool, given: given.collect::<Result<_, _>>().map_err(Problem::internal)? };
        if let Some(name) = arguments.given.keys().find(|name| !tool.parameters().contains_key(*name)) {
            return Err(Code::BadRequest.because(format_args!("unknown parameter {}", Name(name))).help(tool.usage()));
        }
        match tool.required.iter().find(|name| !arguments.has(name)) {
            Some(name) => Err(arguments.missing(name)),
            None => Ok(arguments),
        }
    }

    /// Who is calling: the agent of the connection or, if it has none, the one that the call names.
    pub fn agent(&self, of_connection: Option<&Text>) -> Result<Text> {
        let named = self.has("agent").then(|| self.read::<Identity>()).transpose()?.map(|it| it.agent);
        match (of_connection, named) {
            (Some(own), Some(named)) if named != own => {
                Err(Code::Forbidden.because(format_args!("you are {}, and can act as nobody else", Name(own))))
            }
            (own, named) => own.cloned().or(named).ok_or_else(|| self.wrong("agent", "it is missing")),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.given.contains_key(name)
    }

    /// The arguments, for a call that is offered in turn.
    pub fn as_given(&self) -> Json {
        self.given.iter().map(|(name, json)| (name.clone(), verbatim::wrap(json.get()))).collect()
    }

    /// One group of parameters.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let last = Cell::new("");
        let fields = self.given.iter().map(|(name, json)| (name.as_str(), &**json)).inspect(|(name, _)| last.set(name));
        T::deserialize(MapDeserializer::new(fields)).map_err(|cause| self.wrong(last.get(), without_place(&cause)))
    }

    pub fn missing(&self, name: &str) -> Problem {
        Code::BadRequest.because(format_args!("`{name}` is missing")).help(self.tool.usage())
    }

    pub fn wrong(&self, name: &str, cause: impl Display) -> Problem {
        let takes = self.tool.parameters().get(name).and_then(|schema| schema["description"].as_str());
        Code::BadRequest.because(format_args!("`{name}` is wrong: {cause}")).help(takes.unwrap_or_default())
    }
}
