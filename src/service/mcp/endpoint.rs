//! MCP over HTTP, at `/mcp`.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::Response;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult, PaginatedRequestParams, RequestId,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::arguments::Arguments;
use super::catalogue::{self, Job};
use super::listing::{Audience, listing};
use super::results::{failure, finish};
use super::tool_call::ToolCall;
use super::{protocol, verbatim};
use crate::service::caller::Caller;
use crate::service::http::Call;
use crate::service::operations::Service;
use crate::service::problem::{Code, Problem, Result};
use crate::service::waits::CallId;
use crate::values::Text;

/// Answers one MCP message.
pub(in crate::service) async fn answer(mut call: Call) -> Result<Response> {
    let body = verbatim::with_wrapped_arguments(&call.body().await?);
    let agent = call.caller.viewer(call.text("agent").as_deref())?;
    // The gate has judged the host and the origin, and `body` the length.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    let is_strict = call.is("schemas", "strict");
    let tools = Tools { service: call.service, caller: call.caller, agent, is_strict };
    let (cancelled, service) = (cancelled_request(&body).map(|id| tools.call_id(id)), Arc::clone(&tools.service));
    let transport =
        StreamableHttpService::new(move || Ok(tools.clone()), Arc::new(NeverSessionManager::default()), config);
    let (mut head, answer) = transport.handle(Request::from_parts(call.head, Body::from(body))).await.into_parts();
    if let Some(id) = cancelled.filter(|_| head.status == StatusCode::ACCEPTED) {
        service.waits.cancel(&id).await;
    }
    // A stream holds only notifications, and may never end.
    if head.headers.get(CONTENT_TYPE).is_some_and(|it| it == "text/event-stream") {
        return Ok(Response::from_parts(head, Body::new(answer)));
    }
    let answer = to_bytes(Body::new(answer), usize::MAX).await.map_err(Problem::internal)?;
    let answer = String::from_utf8_lossy(&answer);
    if !head.status.is_success() && head.headers.get(CONTENT_TYPE).is_none_or(|it| it != "application/json") {
        return Err(refusal(head.status, &answer));
    }
    head.headers.remove(CONTENT_LENGTH);
    Ok(Response::from_parts(head, verbatim::unwrap(&answer).into()))
}

/// The id of the request that a message cancels, if it does.
fn cancelled_request(message: &str) -> Option<RequestId> {
    let method: String = serde_json::from_str(verbatim::field(message, "method")?).ok()?;
    let params = (method == "notifications/cancelled").then(|| verbatim::field(message, "params"))??;
    serde_json::from_str(verbatim::field(params, "requestId")?).ok()
}

/// What rmcp refuses in plain text, in our form. Its errors of JSON-RPC stay as the protocol has them.
fn refusal(status: StatusCode, text: &str) -> Problem {
    match status {
        StatusCode::NOT_ACCEPTABLE => {
            Code::NotAcceptable.because("MCP needs the header `Accept: application/json, text/event-stream`")
        }
        StatusCode::UNSUPPORTED_MEDIA_TYPE => {
            Code::WrongMediaType.because("MCP needs the header `Content-Type: application/json`")
        }
        _ if status.is_client_error() => Code::BadRequest.because(text),
        _ => Problem::internal(text),
    }
}

#[derive(Clone)]
struct Tools {
    service: Arc<Service>,
    caller: Caller,
    /// The agent that the token or the URL names. With none, each call names its own.
    agent: Option<Text>,
    is_strict: bool,
}

impl Tools {
    fn call_id(&self, request: RequestId) -> CallId {
        CallId { token: self.caller.secret().map(String::from), agent: self.agent.clone(), request }
    }

    async fn call(
        &self,
        tool: &'static catalogue::ToolSpec,
        request: CallToolRequestParams,
        id: RequestId,
    ) -> Result<CallToolResult> {
        let arguments = Arguments::new(tool, request.arguments.unwrap_or_default())?;
        let agent = arguments.agent(self.agent.as_ref())?;
        let call = ToolCall { service: &self.service, caller: &self.caller, id: self.call_id(id), agent, arguments };
        let answer = match tool.job {
            Job::Say(speech) => call.say(speech).await,
            Job::Protocol => finish(call.protocol().await?),
            Job::Owed => finish(call.owed().await?),
            Job::Moves => finish(call.moves().await?),
            Job::Wait => finish(call.wait().await?),
            Job::Why => finish(call.why().await?),
            Job::Read => finish(call.read().await?),
        };
        answer.map(verbatim::result)
    }

    async fn audience(&self) -> Result<Audience> {
        let reader = self.service.reader(&self.caller, self.agent.as_deref())?;
        let actions =
            self.service.ask(&reader, |view, _| Ok(protocol::declared_actions(view.engine().rules()))).await?;
        Ok(Audience { knows_agent: self.agent.is_some(), is_strict: self.is_strict, actions })
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        catalogue::introduction(self.agent.as_deref())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let failed = |problem| ErrorData::internal_error(self.caller.is_told(problem).message, None);
        Ok(listing(&self.audience().await.map_err(failed)?))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = self.call(catalogue::find(&request.name)?, request, context.id);
        let outcome = context.ct.run_until_cancelled(call).await;
        let outcome = outcome.unwrap_or_else(|| Err(Problem::stopping()));
        Ok(outcome.unwrap_or_else(|problem| failure(&self.caller.is_told(problem))).into())
    }
}
