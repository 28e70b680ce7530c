//! MCP over standard input and output, for clients that can only start a command.
//!
//! A bridge holds no state and opens no store: it passes each call to a running service, so any number can share one.
//! While the service is down it lists the tools by itself, so a client may start before the service does.

use std::error::Error;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderValue, Request, Uri};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult, PaginatedRequestParams, ResultType,
    ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value as Json, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use super::listing::{Audience, listing};
use super::results::failure;
use super::{catalogue, verbatim};
use crate::service::problem::{Code, Problem, Result};
use crate::service::settings::STACK_BYTES;
use crate::values::{Name, Text};

/// How long the service has to list its tools.
const LONGEST_LISTING: Duration = Duration::from_secs(5);

type Failure = Box<dyn Error + Send + Sync>;

/// A bridge could not start, or lost its client.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BridgeError {
    /// The URL is not one that a service has.
    #[error("{} is not the URL of a service, which is as in http://{}", Name(.0), crate::service::settings::DEFAULT_ADDRESS)]
    Url(String),
    /// The token could not be sent.
    #[error("the token has characters that no token has")]
    Token,
    /// Standard input or output failed, or the client broke the protocol.
    #[error("cannot serve MCP on standard input and output: {0}")]
    Failed(Failure),
}

/// An MCP server on standard input and output that stands for a service elsewhere.
#[derive(Clone, Debug)]
pub struct Bridge {
    url: Uri,
    agent: Option<Text>,
    authorization: Option<HeaderValue>,
    is_strict: bool,
}

impl Bridge {
    /// A bridge to the service at an `http` URL. Its calls are those of the agent, or of the token's.
    pub fn new(url: &str, agent: Option<&str>, token: Option<&str>) -> Result<Self, BridgeError> {
        let base = url.trim_end_matches('/');
        let endpoint = format!("{}/mcp", base.strip_suffix("/mcp").unwrap_or(base)).parse().ok();
        let endpoint = endpoint.filter(|it: &Uri| it.scheme_str() == Some("http") && it.query().is_none());
        let header = token.map(|token| HeaderValue::try_from(format!("Bearer {}", token.trim()))).transpose();
        let mut authorization = header.map_err(|_| BridgeError::Token)?;
        authorization.iter_mut().for_each(|header| header.set_sensitive(true));
        Ok(Self {
            url: endpoint.ok_or_else(|| BridgeError::Url(url.into()))?,
            agent: agent.map(Text::from),
            authorization,
            is_strict: false,
        })
    }

    /// Whether its tools mark every parameter as required, as the strict modes of models need.
    pub fn with_strict_schemas(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Serves until standard input ends.
    pub fn run(self) -> Result<(), BridgeError> {
        let runtime = tokio::runtime::Builder::new_current_thread().thread_stack_size(STACK_BYTES).enable_all().build();
        let runtime = runtime.map_err(|cause| BridgeError::Failed(cause.into()))?;
        let outcome = runtime.block_on(async {
            let (ours, theirs) = tokio::io::duplex(1 << 16);
            let (answers, calls) = tokio::io::split(ours);
            tokio::spawn(copy_lines(tokio::io::stdin(), calls, verbatim::with_wrapped_arguments));
            let answering = tokio::spawn(copy_lines(answers, tokio::io::stdout(), verbatim::unwrap));
            let outcome = match self.serve(theirs).await {
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(cause) => Err(cause.into()),
                Ok(running) => running.waiting().await.map(drop).map_err(Failure::from),
            };
            _ = answering.await;
            outcome
        });
        // A read of standard input cannot be cancelled, so it is not waited for.
        runtime.shutdown_background();
        outcome.map_err(BridgeError::Failed)
    }

    async fn forward(&self, tool: &catalogue::ToolSpec, request: CallToolRequestParams) -> Result<CallToolResult> {
        let params = json!({"name": tool.name, "arguments": request.arguments.unwrap_or_default()});
        let answer = async {
            let mut result = match self.post("tools/call", params).await? {
                Ok(json) => {
                    let mut result: CallToolResult = serde_json::from_str(&json)?;
                    result.structured_content = verbatim::field(&json, "structuredContent").map(verbatim::wrap);
                    result
                }
                Err(error) => verbatim::result(json!({"error": verbatim::wrap(&error)})),
            };
            result.result_type = Some(ResultType::COMPLETE);
            Ok(result)
        };
        answer.await.map_err(|cause: Failure| self.unreachable(&*cause))
    }

    /// The service's own list, which tells of the actions that its rules declare.
    async fn tools(&self) -> Option<Vec<Tool>> {
        let answer = tokio::time::timeout(LONGEST_LISTING, self.post("tools/list", json!({}))).await;
        serde_json::from_str(verbatim::field(&answer.ok()?.ok()?.ok()?, "tools")?).ok()
    }

    /// The JSON text of the service's result, or of its error.
    async fn post(&self, method: &str, params: Json) -> Result<Result<String, String>, Failure> {
        // It cancels a call by hanging up. Its id is one that no other client with the same token would cancel.
        let message = json!({"jsonrpc": "2.0", "id": "bridged", "method": method, "params": params});
        let escaped = |name: &Text| name.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
        let agent = self.agent.as_ref().map(|agent| format!("agent={}", escaped(agent)));
        let query: Vec<_> = agent.into_iter().chain(self.is_strict.then(|| "schemas=strict".into())).collect();
        let mut request = Request::post(format!("{}?{}", self.url, query.join("&")))
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json, text/event-stream")
            .header("mcp-protocol-version", "2025-11-25")
            .body(Body::from(verbatim::unwrap(&message.to_string())))?;
        request.headers_mut().extend(self.authorization.clone().map(|header| (AUTHORIZATION, header)));
        // A connection of its own for each call, since one that was kept may be closed just as it is used again.
        let response = Client::builder(TokioExecutor::new()).build_http().request(request).await?;
        let status = response.status();
        let body = to_bytes(Body::new(response.into_body()), usize::MAX).await?;
        let answer = String::from_utf8_lossy(&body);
        match (verbatim::field(&answer, "result"), verbatim::field(&answer, "error")) {
            (Some(result), _) => Ok(Ok(result.into())),
            (None, Some(error)) => Ok(Err(error.into())),
            (None, None) => Err(format!("what is there answers {status}, and not as Spondeo does").into()),
        }
    }

    fn unreachable(&self, error: &(dyn Error + 'static)) -> Problem {
        let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
        let help =
            "start it with `spondeo serve`; if it stopped during this call, ask what you owe before saying it again";
        Code::Unavailable.because(format_args!("no answer from the service at {}: {cause}", self.url)).help(help)
    }
}

/// Copies until either side fails or the input ends, and then closes the output.
async fn copy_lines(input: impl AsyncRead + Unpin, mut output: impl AsyncWrite + Unpin, edit: fn(&str) -> String) {
    let mut lines = BufReader::new(input).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let mut line = String::from_utf8(line).map_or_else(|not_text| not_text.into_bytes(), |it| edit(&it).into());
        line.push(b'\n');
        if output.write_all(&line).await.and(output.flush().await).is_err() {
            break;
        }
    }
    _ = output.shutdown().await;
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        catalogue::introduction(self.agent.as_deref())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let knows_agent = self.agent.is_some() || self.authorization.is_some();
        let own = || listing(&Audience { knows_agent, is_strict: self.is_strict, actions: None });
        Ok(self.tools().await.map_or_else(own, ListToolsResult::with_all_items))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let outcome = context.ct.run_until_cancelled(self.forward(catalogue::find(&request.name)?, request)).await;
        Ok(outcome.unwrap_or_else(|| Err(Problem::stopping())).unwrap_or_else(|problem| failure(&problem)).into())
    }
}
