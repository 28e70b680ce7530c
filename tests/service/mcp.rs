//! The MCP tools, over HTTP and through the bridge.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{BINARY, Client, Site, StdioClient};

pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn terms(agent: &str, to: &str, action: &str) -> Value {
    json!({"agent": agent, "conversation": "deal", "to": to, "debtor": "bob", "creditor": "alice", "action": action})
}

fn wait(client: &Client, agent: &str, more: Value) -> Value {
    client.tool("wait_for_my_turn", with(json!({"agent": agent, "conversation": "deal"}), more))
}

/// Makes an offered call as it is.
pub fn make(client: &Client, call: &Value) -> Value {
    client.tool(call["tool"].as_str().unwrap(), call["arguments"].clone())
}

#[test]
fn every_tool_takes_the_conversation_and_describes_every_parameter() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    for (path, asks_who) in [("/mcp", true), ("/mcp?agent=bob", false)] {
        let tools = service.rpc(path, "tools/list", json!({})).ok()["result"]["tools"].take();
        assert_eq!(tools.as_array().unwrap().len(), 11);
        for schema in tools.as_array().unwrap().iter().map(|tool| &tool["inputSchema"]) {
            let is_required = |name| schema["required"].as_array().unwrap().contains(&json!(name));
            assert_eq!((schema["properties"]["conversation"].is_object(), is_required("agent")), (true, asks_who));
            assert!(
                schema["properties"].as_object().unwrap().values().all(|it| it["description"].is_string()),
                "{schema}"
            );
        }
    }
    let unknown = service.rpc("/mcp", "tools/call", json!({"name": "agree"})).json();
    assert!(unknown["error"]["message"].as_str().unwrap().contains("propose, accept"), "{unknown}");
}

#[test]
fn a_mistaken_call_changes_nothing_and_says_what_would_be_right() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.tool("propose", terms("alice", "bob", "pay(110)"));
    let right = terms("bob", "alice", "pay(110)");
    for (tool, wrong, advice) in [
        ("accept", json!({"conversation": null}), "`accept` needs conversation, to"),
        ("accept", json!({"agent": null}), "Your own name"),
        ("accept", json!({"addressee": "alice"}), "unknown parameter addressee"),
        ("accept", json!({"action": "pay 110 dollars"}), "goes in double quotes"),
        ("accept", json!({"operation": "remove"}), "discharges it"),
        ("accept", json!({"to": 7}), "`to` is wrong"),
        ("accept", json!({"conversation": "*"}), "only one at a time"),
        ("propose", json!({"action": "pay(?sum)"}), "?sum is a hole"),
        ("propose", json!({"to": "?addressee"}), "?addressee is a hole"),
        ("propose", json!({"reply_in": -1}), "below 0"),
        ("propose", json!({"reply_by": "tomorrow"}), "not a time"),
        ("counter", json!({"action": "pay(90)", "rejecting_action": "pay(100)"}), "pay(110)"),
    ] {
        let answer = service.tool(tool, with(right.clone(), wrong));
        assert!(answer.get("error").is_some() && answer.to_string().contains(advice), "{answer}");
    }
    assert_eq!(service.tool("accept", with(right, json!({"dry_run": true})))["recorded"], false);
    let refused = service.tool("accept", terms("bob", "alice", "pay(100)"));
    assert_eq!(service.list("history").len(), 1);
    let agreed = make(&service, &refused["instead"]["must"][0]["choices"][0]);
    assert_eq!(agreed["added"], json!(["bob owes alice pay(110)"]));
}

#[test]
fn awkward_terms_come_back_as_calls_that_work() {
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", "pfp"]);
    let actions = [
        json!("Two words, \"quoted\"\n"),
        json!({"to": "Zoë", "n": [1]}),
        json!({"?": ["x"]}),
        json!("pay(1)"),
        json!(null),
    ];
    for action in actions {
        let points = json!([{"propose": {"add": ["O'Neil, \"Bob\")", "alice", action]}}]);
        let utterance = json!({"conversation": "A \"deal\"", "speaker": "alice", "addressee": "bob", "points": points});
        service.post("/v1/utterances?record=all", utterance.to_string()).ok();
        let accept = &wait(&service, "bob", json!({"conversation": "*"}))["must"][0]["choices"][0];
        assert_eq!(make(&service, accept)["ended"], true);
        assert!(service.list("commitments").iter().any(|it| it["action"] == action));
        let owed = service.tool("what_do_i_owe", json!({"agent": "bob", "conversation": "*"}));
        for held in owed["between_others"].as_array().unwrap() {
            let question = json!({"agent": "bob", "debtor": held["debtor"], "action": held["action"]});
            assert_eq!(service.tool("why", question)["holds"], true);
            assert_eq!(service.tool("why", json!({"agent": "bob", "handle": held["handle"]}))["holds"], true);
        }
    }
}

#[test]
fn a_wait_ends_with_a_turn_an_overdue_reply_the_end_or_the_timeout() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    assert_eq!(wait(&service, "bob", json!({"timeout": 0.05}))["status"], "timeout");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| wait(&service, "bob", json!({})));
        service.say("alice -> bob in other: propose add(bob, alice, go)").ok();
        service.tool("propose", with(terms("alice", "bob", "go"), json!({"reply_in": 2})));
        let woken = waiting.join().unwrap();
        assert_eq!((&woken["status"], &woken["heard"][0]["conversation"]), (&json!("your_turn"), &json!("deal")));
    });
    assert_eq!(wait(&service, "alice", json!({}))["status"], "overdue");
    assert_eq!(service.tool("reject", terms("bob", "alice", "go"))["violations"][0]["code"], "late_reply");
    let ended = wait(&service, "alice", json!({}));
    assert_eq!(
        (&ended["status"], &ended["heard"][0]["said"][0]),
        (&json!("ended"), &json!("reject add(bob, alice, go)"))
    );
    assert_eq!(wait(&service, "alice", json!({"after": ended["seq"], "timeout": 0.05}))["status"], "timeout");
}

#[test]
fn an_activity_offers_the_points_that_must_go_together() {
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", "contract_net"]);
    service.tool("propose", terms("alice", "bob", "offer(roof)"));
    service.tool("accept", terms("bob", "alice", "offer(roof)"));
    let owed = service.tool("what_do_i_owe", json!({"agent": "bob", "conversation": "deal"}));
    assert!(
        owed["you_owe"].to_string().contains("offer(roof)") && owed["to_do"].to_string().contains("prepare_bid(roof)")
    );
    let choices =
        service.tool("what_may_i_say", json!({"agent": "bob", "conversation": "deal"}))["must"][0]["choices"].take();
    let bid = choices.as_array().unwrap().iter().find(|call| call.to_string().contains("evaluate")).unwrap();
    assert_eq!(make(&service, bid)["error"]["code"], "bad_request");
    let filled = bid.to_string().replace(bid["fill_in"][0].as_str().unwrap(), "90");
    assert_eq!(make(&service, &serde_json::from_str(&filled).unwrap())["turn"], json!(["alice"]));
}

#[test]
fn bridges_share_a_service_and_outlive_it() {
    let site = Site::new(&[]);
    let (token, service) = (site.token("alice"), site.serve(&[]));
    let bridge = |token: &str, options: &[&str]| {
        StdioClient::start(
            Command::new(BINARY).args(["mcp", "--url", &service.url]).args(options).env("SPONDEO_TOKEN", token),
        )
    };
    let (mut alice, mut bob) = (bridge(&token, &[]), bridge(&site.token("bob"), &["--agent", "bob"]));
    let (mut stranger, mut impostor) = (bridge("", &["--agent", "bob"]), bridge(&token, &["--agent", "bob"]));
    let exact = "pay(0.1)";
    let action = json!({"pay": [0.1]});
    alice.tool("propose", with(terms("alice", "bob", ""), json!({"agent": null, "action": action, "reply_in": 99.5})));
    assert_eq!(stranger.tool("accept", terms("bob", "alice", exact))["error"]["code"], "unauthorized");
    assert_eq!(impostor.tool("accept", terms("bob", "alice", exact))["error"]["code"], "forbidden");
    assert_eq!(bob.tool("accept", terms("bob", "alice", exact))["ended"], true);

    assert!(service.terminate().success());
    assert_eq!(bob.request("tools/list", json!({}))["tools"].as_array().unwrap().len(), 11);
    let error = bob.tool("what_do_i_owe", json!({"conversation": "deal"}))["error"].take();
    assert!(error["code"] == "unavailable" && error["help"].as_str().unwrap().contains("spondeo serve"), "{error}");
    assert_eq!(site.run(&["mcp", "--url", "localhost"]).status, 2);
}
