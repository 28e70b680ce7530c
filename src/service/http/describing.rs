//! What a client needs in order to present the rest: who it is, the rules in force, and the reading of typed terms.

use axum::Json;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

use super::call::Call;
use crate::analysis::{RelationInfo, RuleInfo};
use crate::service::problem::Result;
use crate::store::Bearer;
use crate::values::{Number, Text, Value};

/// The caller, as the service knows it.
#[derive(Serialize, JsonSchema)]
pub(super) struct Identity {
    /// The agent that its token is for.
    agent: Option<Text>,
    /// Whether its token is an auditor's. With neither kind, the store has no tokens, and it may speak as anyone.
    is_auditor: bool,
    /// The time on the service's clock.
    time: Number,
}

pub(super) async fn identity(call: Call) -> Result<Response> {
    let time = call.service.ask(&call.reader()?, |_, now| Ok(now.clone())).await?;
    let (agent, is_auditor) = (call.caller.agent().cloned(), call.caller.bearer() == Some(&Bearer::Auditor));
    Ok(Json(Identity { agent, is_auditor, time }).into_response())
}

/// The rules in force. Facts are left out, since they may be secret.
#[derive(Serialize, JsonSchema)]
pub(super) struct RulesInForce {
    /// Those that a goal can name.
    relations: Vec<RelationInfo>,
    /// In the order in which they are written.
    rules: Vec<RuleInfo>,
    actions: Vec<DeclaredAction>,
    activities: Vec<DeclaredActivity>,
}

#[derive(Serialize, JsonSchema)]
struct DeclaredAction {
    name: String,
    /// Its `%!` comment.
    doc: Option<String>,
    /// The names of its inputs.
    inputs: Vec<String>,
    /// Its inputs with their types, and its conditions.
    signature: String,
}

#[derive(Serialize, JsonSchema)]
struct DeclaredActivity {
    name: String,
    /// Its `%!` comment.
    doc: Option<String>,
    /// Whether no other activity uses it.
    is_outermost: bool,
}

pub(super) async fn rules(call: Call) -> Result<Response> {
    let rules = call.service.ask(&call.reader()?, |view, _| Ok(view.engine().rules().clone())).await?;
    let actions = rules.actions().iter().cloned();
    let activities = rules.activities().iter().cloned();
    Ok(Json(RulesInForce {
        relations: rules.relations().collect(),
        rules: rules.written().collect(),
        actions: actions
            .map(|it| DeclaredAction { name: it.name, doc: it.doc, inputs: it.inputs, signature: it.signature })
            .collect(),
        activities: activities
            .map(|it| DeclaredActivity { name: it.name, doc: it.doc, is_outermost: it.is_outermost })
            .collect(),
    })
    .into_response())
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ReadValue {
    value: Value,
}

pub(super) async fn value(call: Call) -> Result<Response> {
    call.reader()?;
    Ok(Json(ReadValue { value: call.question("text")?.parse()? }).into_response())
}
