//! The goal of a request, with the values of its parameters.

use super::call::Call;
use crate::conversation::{Error, Query, View};
use crate::service::problem::{Code, Result};
use crate::values::{Text, Value};

const EXAMPLE: &str = r#"give a JSON object from variables to values, as in {"Agent": "bob", "Limit": 10}"#;

/// It is checked where it is asked, since only a view knows the rules in force.
pub(super) struct Goal {
    text: Text,
    parameters: Vec<(Text, Value)>,
}

impl Goal {
    pub fn of(call: &Call) -> Result<Self> {
        let parameters = call.text("parameters").map(|_| parameters(&call.question("parameters")?)).transpose()?;
        Ok(Self { text: call.question("goal")?, parameters: parameters.unwrap_or_default() })
    }

    pub fn query(&self, view: &View<'_>) -> Result<Query, Error> {
        let parameters: Vec<_> = self.parameters.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        Ok(Query::with_parameters(view.engine().rules(), &self.text, &parameters)?)
    }
}

fn parameters(json: &str) -> Result<Vec<(Text, Value)>> {
    let cause = match serde_json::from_str(json) {
        Ok(Value::Record(record)) => return Ok(record.fields().to_vec()),
        // An object whose one key holds a list reads as a compound.
        Ok(Value::Compound(name, items)) => return Ok(vec![(name, Value::List(items))]),
        Ok(_) => "it is not an object".to_owned(),
        Err(cause) => cause.to_string(),
    };
    Err(Code::BadRequest.because(format_args!("`parameters` is wrong: {cause}")).help(EXAMPLE))
}
