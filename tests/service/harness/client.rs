//! An HTTP client that holds every answer against the OpenAPI document.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Response};
use ureq::{Agent, Body, RequestBuilder};

use super::{PATIENCE, schema};

/// A line of a transcript, as a line of a log.
pub fn line(transcript: &str) -> String {
    serde_json::to_string(&transcript.parse::<spondeo::Utterance>().unwrap_or_else(|it| panic!("{it}"))).unwrap()
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    agent: Agent,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.json()
    }

    /// Checks that it is this error, and gives its message.
    #[track_caller]
    pub fn fails(&self, status: u16, code: &str) -> String {
        let error = &self.json()["error"];
        assert_eq!((self.status, error["code"].as_str()), (status, Some(code)), "{}", self.text);
        error["message"].as_str().unwrap().to_owned()
    }
}

impl Client {
    pub fn new(url: &str) -> Self {
        Self::with_patience(url, PATIENCE)
    }

    pub fn with_patience(url: &str, patience: std::time::Duration) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(patience));
        Self { url: url.to_owned(), agent: config.build().into(), headers: Vec::new() }
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.into(), value.into()));
        client
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {token}"))
    }

    fn headed<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        self.headers.iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    fn try_fetch(&self, path: &str, query: &[(&str, &str)]) -> Result<Response<Body>, ureq::Error> {
        self.headed(self.agent.get(format!("{}{path}", self.url))).query_pairs(query.iter().copied()).call()
    }

    pub(super) fn fetch(&self, path: &str, query: &[(&str, &str)]) -> Response<Body> {
        self.try_fetch(path, query).unwrap()
    }

    pub fn try_get(&self, path: &str, query: &[(&str, &str)]) -> Result<Answer, ureq::Error> {
        checked("get", path, self.try_fetch(path, query)?)
    }

    pub fn get(&self, path: &str, query: &[(&str, &str)]) -> Answer {
        self.try_get(path, query).unwrap()
    }

    pub fn try_post(&self, path: &str, body: impl AsRef<[u8]>) -> Result<Answer, ureq::Error> {
        checked("post", path, self.headed(self.agent.post(format!("{}{path}", self.url))).send(body.as_ref())?)
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Answer {
        self.try_post(path, body).unwrap()
    }

    pub fn say(&self, transcript: &str) -> Answer {
        self.post("/v1/utterances", line(transcript))
    }

    pub fn query(&self, goal: &str) -> Value {
        self.get("/v1/query", &[("goal", goal), ("limit", "10000")]).ok()["answers"].take()
    }

    /// The whole of a list that fits in the largest page.
    pub fn list(&self, name: &str) -> Vec<Value> {
        let page = self.get(&format!("/v1/{name}"), &[("limit", "10000")]).ok();
        assert_eq!(page["next"], Value::Null);
        page[name].as_array().unwrap().clone()
    }

    pub fn rpc(&self, path: &str, method: &str, params: Value) -> Answer {
        let client = self.with_header("accept", "application/json, text/event-stream");
        let client =
            client.with_header("content-type", "application/json").with_header("mcp-protocol-version", "2025-06-18");
        client.post(path, json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string())
    }

    /// The structured result of an MCP tool, which has an `error` exactly when it is marked as one.
    pub fn tool(&self, name: &str, arguments: Value) -> Value {
        let mut result =
            self.rpc("/mcp", "tools/call", json!({"name": name, "arguments": arguments})).ok()["result"].take();
        assert_eq!(result["isError"], result["structuredContent"].get("error").is_some(), "{result}");
        result["structuredContent"].take()
    }

    /// Opens the stream, and reads the id that it starts from.
    pub fn events(&self, query: &[(&str, &str)]) -> Events {
        let response = self.fetch("/v1/events", query);
        assert_eq!(response.status(), 200);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        assert_eq!(response.headers()["x-accel-buffering"], "no");
        let mut events = Events { start: 0, lines: BufReader::new(response.into_body().into_reader()).lines() };
        let opening = events.next().unwrap();
        assert_eq!((opening.kind.as_str(), &opening.data), ("start", &json!({"after": opening.id})));
        Events { start: opening.id, ..events }
    }
}

fn checked(method: &str, path: &str, mut response: Response<Body>) -> Result<Answer, ureq::Error> {
    let text = response.body_mut().with_config().limit(1 << 30).read_to_string()?;
    let answer = Answer { status: response.status().as_u16(), headers: response.headers().clone(), text };
    schema::check_answer(method, path.split('?').next().unwrap(), &answer);
    Ok(answer)
}

pub struct Events {
    pub start: u64,
    lines: std::io::Lines<BufReader<ureq::BodyReader<'static>>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    pub id: u64,
    pub kind: String,
    pub data: Value,
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = Event::default();
        while event.data.is_null() {
            match self.lines.next()?.unwrap().split_once(": ") {
                Some(("id", id)) => event.id = id.parse().unwrap(),
                Some(("event", kind)) => event.kind = kind.into(),
                Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                _ => {}
            }
        }
        let stream = &schema::description()["paths"]["/v1/events"]["get"]["responses"]["200"];
        schema::conforms(&event.data, &stream["content"]["text/event-stream"]["x-events"][&event.kind]).unwrap();
        Some(event)
    }
}
