//! The list of tools that a client gets, with their schemas and annotations.

use std::sync::{Arc, OnceLock};

use rmcp::model::{JsonObject, ListToolsResult, Tool, ToolAnnotations};

use super::catalogue::{Job, Speech, TOOLS, ToolSpec};
use super::schemas::{self, output};
use super::{explaining, owing, protocol, reading, results, speaking, waiting};

/// What the list of tools depends on.
#[derive(Clone, Default)]
pub(super) struct Audience {
    /// Whether the connection says who the agent is. If not, every tool asks.
    pub knows_agent: bool,
    /// Whether every parameter is marked as required, as the strict modes of models need. A blank means absent.
    pub is_strict: bool,
    /// A sentence on the actions that the rules declare, if there are any.
    pub actions: Option<String>,
}

impl ToolSpec {
    fn input(&self, Audience { knows_agent, is_strict, actions }: &Audience) -> JsonObject {
        let mut properties = self.parameters().clone();
        properties.retain(|name, _| name != "agent" || !knows_agent);
        let is_needed = |name: &str| name == "agent" || self.required.contains(&name);
        let puts_forward = matches!(self.job, Job::Say(Speech::Propose | Speech::Counter | Speech::Several));
        for (name, schema) in &mut properties {
            let actions = actions.as_deref().filter(|_| puts_forward && matches!(name.as_str(), "action" | "points"));
            let can_be_blank = *is_strict && !is_needed(name) && schema["type"] == "string" && schema["enum"].is_null();
            let blank = can_be_blank.then_some("Give \"\" to leave it out.");
            let sentences: Vec<_> = [schema["description"].as_str(), actions, blank].into_iter().flatten().collect();
            schema["description"] = sentences.join(" ").into();
        }
        let required: Vec<_> = properties.keys().map(String::as_str).filter(|it| *is_strict || is_needed(it)).collect();
        schemas::input(properties.clone(), &required)
    }

    fn output(&self) -> JsonObject {
        match self.job {
            Job::Say(_) => output::<speaking::Spoken>(),
            Job::Protocol => output::<protocol::Protocol>(),
            Job::Owed => output::<owing::Owed>(),
            Job::Moves => output::<results::Standing>(),
            Job::Wait => output::<waiting::Waited>(),
            Job::Why => output::<explaining::Explained>(),
            Job::Read => output::<reading::Read>(),
        }
    }

    /// What is said cannot be unsaid, and may end commitments or close proposals. Without an `id`, a repeat counts again.
    fn annotations(&self) -> ToolAnnotations {
        let speaks = matches!(self.job, Job::Say(_));
        let hints = ToolAnnotations::new().read_only(!speaks).destructive(speaks).idempotent(!speaks);
        // Only the protocol is the operator's own. The rest reaches other agents, or tells what they said.
        hints.open_world(!matches!(self.job, Job::Protocol))
    }
}

pub(super) fn listing(audience: &Audience) -> ListToolsResult {
    static OUTPUTS: OnceLock<Vec<Arc<JsonObject>>> = OnceLock::new();
    let outputs = OUTPUTS.get_or_init(|| TOOLS.iter().map(|spec| spec.output().into()).collect());
    let tool = |(spec, output): (&ToolSpec, &Arc<JsonObject>)| {
        let tool = Tool::new(spec.name, spec.description, spec.input(audience));
        tool.with_raw_output_schema(Arc::clone(output)).with_annotations(spec.annotations())
    };
    ListToolsResult::with_all_items(TOOLS.iter().zip(outputs).map(tool).collect())
}
