//! The table of every path. The router and the OpenAPI document are both made from it, so they cannot differ.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use super::describing::{self, Identity, ReadValue, RulesInForce};
use super::events::{self, After, RecordedUpdate, Start};
use super::monitoring::{self, Health};
use super::pages::{DEFAULT_ITEMS, MOST_ITEMS};
use super::parameter::{Kind, Parameter};
use super::route::{Content, Reply, Route, shape};
use super::speaking::{self, ClockReading, Tick, Tried};
use super::{conversations, explaining, lists, openapi};
use crate::conversation::{Duty, Held, Move, Obligation, Overdue, Step, Turn, Utterance};
use crate::explain::Explanation;
use crate::service::mcp;
use crate::service::operations::Service;
use crate::service::problem::{Code, ErrorBody, Result};
use crate::service::schemas::{Either, JsonRpc};
use crate::store::Recorded;
use crate::values::{Text, Value};

const AS: Parameter = Parameter::new(
    "as",
    Kind::Text,
    "Read as this agent does. An agent's token implies its own name, and allows no other.",
);
const CONVERSATION: Parameter = Parameter::new("conversation", Kind::Text, "Only in this conversation.");
const AGENT: Parameter =
    Parameter::new("agent", Kind::Text, "Only what is up to this agent: what it owes, has to answer or has to do.");
const LIMIT: Parameter =
    Parameter::new("limit", Kind::Size { default: DEFAULT_ITEMS, most: MOST_ITEMS }, "The most items in a page.");
const AFTER: Parameter = Parameter::new("after", Kind::Text, "The `next` of the page before.");
const GOAL: Parameter = Parameter::new("goal", Kind::Text, "A goal, such as turn(C, bob).");
const PARAMETERS: Parameter = Parameter::new(
    "parameters",
    Kind::Text,
    r#"Values for some of the goal's variables, as a JSON object such as {"C": "order-1"}. They are only ever data."#,
);
const UTTERANCE: Parameter =
    Parameter::new("utterance", Kind::Count, "The number of a past utterance, in place of a goal.");
const POINT: Parameter = Parameter::new("point", Kind::Count, "Only the point with this index, from 0.");
const DEPTH: Parameter =
    Parameter::new("depth", Kind::CountOr("full"), "How many levels of the proof to show. The default is 0.");
const FORMAT: Parameter = Parameter::new("format", Kind::Choice(&["json", "text"]), "JSON, or plain words.");
const LIST: &[Parameter] = &[AS, CONVERSATION, AGENT, LIMIT, AFTER];

pub(super) static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    [speech(), lists(), explanations(), descriptions(), streams(), monitors()].into_iter().flatten().collect()
});

fn speech() -> Vec<Route> {
    let record = "`effective` refuses the whole utterance if a point would have no effect. \
        `all` records it whatever its violations, as a replay does.";
    let replayed = "Present if the utterance was there already, and this is the first answer.";
    vec![
        Route::post("/v1/utterances", "say", speaking::say, "Record an utterance")
            .takes(&[Parameter::new("record", Kind::Choice(&["effective", "all"]), record)])
            .body::<Utterance>()
            .replies(Reply {
                header: Some(("Idempotent-Replayed", replayed)),
                ..Reply::ok("It is on disk. This is what it did.", [Content::Json(shape::<Step>())])
            })
            .fails(&[Code::IdTaken, Code::Refused, Code::DiskFull]),
        Route::post("/v1/what-if", "whatIf", speaking::what_if, "Try one utterance or several, and leave no trace")
            .takes(&[AS])
            .body::<Either<Utterance, Vec<Utterance>>>()
            .gives::<Tried>("What each would do if it were recorded. An agent can try only its own utterances.")
            .fails(&[Code::IdTaken, Code::OverLimit]),
        Route::post("/v1/clock", "advance", speaking::advance, "Move the clock of a service with --trust-times")
            .body::<Tick>()
            .gives::<ClockReading>("The time on the clock, which never goes back.")
            .fails(&[Code::DiskFull]),
    ]
}

fn lists() -> Vec<Route> {
    let whose = Parameter::new("agent", Kind::Text, "Whose moves. The default is the agent that is reading.");
    let moves = Content::Page(vec![("must", shape::<Duty>()), ("may", shape::<Move>())]);
    let after = "Only what follows the utterance with this number, or the `next` of the page before.";
    vec![
        Route::get("/v1/moves", "moves", lists::moves, "What an agent must say, and what it may")
            .takes(&[AS, CONVERSATION, whose, LIMIT, AFTER])
            .replies(Reply::ok("A page, with the most urgent duty first.", [moves]))
            .fails(&[Code::OverLimit]),
        Route::get("/v1/commitments", "commitments", lists::commitments, "The commitments held")
            .takes(LIST)
            .takes(&[Parameter::new("creditor", Kind::Text, "Only what is owed to this agent.")])
            .lists::<Held>("commitments"),
        Route::get("/v1/due", "due", lists::due, "The commitments and replies that have a due time, soonest first")
            .takes(LIST)
            .lists::<Held>("due"),
        Route::get("/v1/obligations", "obligations", lists::obligations, "The actions that agents have to perform")
            .takes(LIST)
            .lists::<Obligation>("obligations"),
        Route::get("/v1/proposals", "proposals", lists::proposals, "The proposals that await a reply")
            .takes(LIST)
            .lists::<lists::ListedProposal>("proposals"),
        Route::get("/v1/turns", "turns", lists::turns, "Who is expected to speak").takes(LIST).lists::<Turn>("turns"),
        Route::get("/v1/overdue", "overdue", lists::overdue, "The replies that are past their deadline")
            .takes(LIST)
            .lists::<Overdue>("overdue"),
        Route::get("/v1/conversations", "conversations", conversations::list, "The conversations")
            .takes(&[
                AS,
                Parameter::new("agent", Kind::Text, "Only those that this agent is a party to."),
                Parameter::new("search", Kind::Text, "Only those with this in their name or a party's, in any case."),
                Parameter::new(
                    "status",
                    Kind::Choice(&["talking", "agreed", "finished"]),
                    "Only those with this status.",
                ),
                Parameter::new(
                    "order",
                    Kind::Choice(&["name", "latest"]),
                    "By name, or with the latest activity first.",
                ),
                LIMIT,
                AFTER,
            ])
            .lists::<conversations::Conversation<'_>>("conversations"),
        Route::get("/v1/history", "history", lists::history, "Each utterance with its step, and the updates between")
            .takes(&[AS, CONVERSATION, LIMIT, Parameter::new("after", Kind::Text, after)])
            .lists::<Either<Recorded, RecordedUpdate<'_>>>("history"),
        Route::get("/v1/query", "query", lists::query, "The answers to a goal, each from variables to values")
            .takes(&[AS, GOAL.required(), PARAMETERS, LIMIT, AFTER])
            .lists::<BTreeMap<Text, Value>>("answers")
            .fails(&[Code::TooLarge]),
    ]
}

fn explanations() -> Vec<Route> {
    let explains = |route: Route, description| {
        let contents = [Content::Json(shape::<Explanation>()), Content::Text("text/plain")];
        route.takes(&[POINT, DEPTH, FORMAT]).replies(Reply::ok(description, contents)).fails(&[
            Code::TooLarge,
            Code::IdTaken,
            Code::OverLimit,
        ])
    };
    let why = Route::get("/v1/why", "why", explaining::why, "Prove a goal, or explain what an utterance did");
    let why_not = Route::get("/v1/why-not", "whyNot", explaining::why, "Explain why a goal or a point fails");
    let why_not_say =
        Route::post("/v1/why-not-say", "whyNotSay", explaining::why_not_say, "Explain what an utterance would do");
    let format = Parameter::new("format", Kind::Choice(&["svg", "mermaid"]), "SVG, or the text of a Mermaid diagram.");
    vec![
        explains(why.takes(&[AS, GOAL, PARAMETERS, UTTERANCE]), "The explanation. If the goal fails, it says why not."),
        explains(why_not.takes(&[AS, GOAL, PARAMETERS, UTTERANCE]), "The explanation. If the goal holds, it says why."),
        explains(why_not_say.takes(&[AS]).body::<Utterance>(), "The explanation. Nothing is recorded."),
        Route::get("/v1/diagram", "diagram", explaining::diagram, "Draw a conversation or an activity")
            .takes(&[
                AS,
                CONVERSATION,
                Parameter::new("activity", Kind::Text, "An activity of the rules, in its place."),
                format,
            ])
            .replies(Reply::ok("The picture.", [Content::Text("image/svg+xml"), Content::Text("text/plain")]))
            .fails(&[Code::OverLimit]),
    ]
}

fn descriptions() -> Vec<Route> {
    let text = Parameter::new("text", Kind::Text, "A value as a transcript has it, such as pay(12.50).");
    vec![
        Route::get("/v1/me", "me", describing::identity, "Who the caller is, and what time it is")
            .takes(&[AS])
            .gives::<Identity>("The caller."),
        Route::get("/v1/rules", "rules", describing::rules, "The rules in force, with their docs")
            .takes(&[AS])
            .gives::<RulesInForce>("The same for every reader."),
        Route::get("/v1/value", "value", describing::value, "Read a value that a person has typed")
            .takes(&[AS, text.required()])
            .gives::<ReadValue>("The value, as JSON.")
            .fails(&[Code::TooLarge]),
    ]
}

fn streams() -> Vec<Route> {
    let after = "Start after the event with this id; 0 is the beginning. The default is now.";
    let after_seq = "Start after the `step` event of the utterance with this number.";
    let kinds = vec![
        ("start", shape::<Start>()),
        ("step", shape::<Recorded>()),
        ("update", shape::<RecordedUpdate<'_>>()),
        ("turn", shape::<After<Turn>>()),
        ("overdue", shape::<After<Overdue>>()),
        ("end", shape::<ErrorBody>()),
    ];
    let agent = "The agent that the client is. An agent's token implies its own name.";
    let refusal = |status, description| Reply {
        status,
        ..Reply::ok(description, [Content::Json(shape::<Either<ErrorBody, JsonRpc>>())])
    };
    vec![
        Route::get("/v1/events", "events", events::stream, "Follow what happens, as server-sent events")
            .takes(&[AS, CONVERSATION])
            .takes(&[Parameter::new("after", Kind::Count, after), Parameter::new("after_seq", Kind::Count, after_seq)])
            .reads_header("Last-Event-ID", "Resume after the event with this id, whatever the query says.")
            .replies(Reply::ok("A stream. `x-events` has the data of each kind of event.", [Content::Events(kinds)])),
        Route::post("/mcp", "mcp", mcp::answer, "The Model Context Protocol, over streamable HTTP with no sessions")
            .takes(&[Parameter::new("agent", Kind::Text, agent)])
            .takes(&[Parameter::new("schemas", Kind::Choice(&["plain", "strict"]), "In strict ones, all is required.")])
            .body::<JsonRpc>()
            .replies(Reply::ok("A response.", [Content::Json(shape::<JsonRpc>()), Content::Text("text/event-stream")]))
            .replies(Reply { status: StatusCode::ACCEPTED, ..Reply::ok("A notification was taken.", []) })
            .replies(refusal(StatusCode::BAD_REQUEST, "The request or its message is malformed."))
            .replies(refusal(StatusCode::NOT_FOUND, "The protocol has no such method."))
            .fails(&[Code::NotAcceptable, Code::WrongMediaType]),
    ]
}

fn monitors() -> Vec<Route> {
    let metrics = "They count everyone's utterances, so an agent's token cannot read them.";
    vec![
        Route::get("/metrics", "metrics", monitoring::metrics, "Metrics for Prometheus")
            .replies(Reply::ok(metrics, [Content::Text("application/openmetrics-text")])),
        Route::public("/health", "health", monitoring::health, "Whether the service is up").gives::<Health>("It is."),
        Route::public("/ready", "ready", monitoring::ready, "Whether the service can take utterances")
            .gives::<Health>("It can.")
            .fails(&[Code::Unavailable]),
        Route::public("/openapi.json", "describe", describe, "This document")
            .gives::<BTreeMap<Text, serde_json::Value>>("The document."),
    ]
}

fn describe(_: &Service) -> Result<Response> {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| format!("{:#}", openapi::document(&ROUTES)));
    Ok(([(CONTENT_TYPE, "application/json")], DOCUMENT.as_str()).into_response())
}
