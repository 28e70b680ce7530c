//! Tokens, and who gets in without one.

use serde_json::json;

use crate::harness::{Site, description, line};
use crate::speaking::{ACCEPT, PROPOSE};

#[test]
fn without_tokens_it_listens_only_on_loopback() {
    let ran = Site::new(&[]).run(&["serve", "--listen", "0.0.0.0:0"]);
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("only on loopback"), "{ran:?}");
}

#[test]
fn once_there_is_a_token_every_path_but_three_needs_one() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let mut unchecked = service.events(&[]);
    let [alice, _] = ["alice", "bob"].map(|agent| service.with_token(&site.token(agent)));
    let strangers =
        [service.clone(), service.with_token("spondeo_0"), service.with_header("authorization", "Basic YTpi")];
    for (path, item) in description()["paths"].as_object().unwrap() {
        for stranger in &strangers {
            let answer = if item.get("get").is_some() { stranger.get(path, &[]) } else { stranger.post(path, "") };
            assert_eq!(
                answer.status,
                if ["/health", "/ready", "/openapi.json"].contains(&path.as_str()) { 200 } else { 401 },
                "{path}"
            );
        }
    }
    alice.say(PROPOSE).ok();
    assert_eq!(unchecked.next().unwrap().data["error"]["code"], "unauthorized");
}

#[test]
fn an_agent_speaks_and_reads_only_as_itself() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let [alice, _] = ["alice", "bob"].map(|agent| service.with_token(&site.token(agent)));
    alice.say(PROPOSE).ok();
    for path in ["/v1/utterances", "/v1/utterances?record=all", "/v1/what-if", "/v1/why-not-say"] {
        alice.post(path, line(ACCEPT)).fails(403, "forbidden");
    }
    for path in ["/v1/commitments", "/v1/history", "/v1/events", "/v1/moves"] {
        alice.get(path, &[("as", "bob")]).fails(403, "forbidden");
    }
    alice.get("/v1/moves", &[("agent", "bob")]).fails(403, "forbidden");
    alice.get("/metrics", &[]).fails(403, "forbidden");
    alice.rpc("/mcp?agent=bob", "tools/list", json!({})).fails(403, "forbidden");
    assert_eq!(alice.tool("what_do_i_owe", json!({"agent": "bob", "conversation": "*"}))["error"]["code"], "forbidden");
    assert_eq!(alice.list("history").len(), 1);
}

#[test]
fn an_auditor_reads_everything_and_says_nothing() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let auditor = service.with_token(&site.token("--auditor"));
    site.token("bob");
    service.with_token(&site.token("alice")).say(PROPOSE).ok();
    assert_eq!(auditor.list("proposals").len(), 1);
    assert_eq!(auditor.get("/metrics", &[]).status, 200);
    auditor.say(ACCEPT).fails(403, "forbidden");
    auditor.post("/v1/clock", r#"{"time": 5}"#).fails(403, "forbidden");
    let call = json!({"agent": "bob", "conversation": "main", "to": "alice", "points": ["inform 1"]});
    assert_eq!(auditor.tool("say", call)["error"]["code"], "forbidden");
    assert_eq!(auditor.list("history").len(), 1);
}

#[test]
fn a_revoked_token_stops_at_once_even_in_an_open_stream() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let [alice, bob, other] = ["alice", "bob", "bob"].map(|agent| service.with_token(&site.token(agent)));
    let events = bob.events(&[]);
    assert_eq!(site.output(&["token", "revoke", "--number", "2"]), "token 2: agent bob, revoked\n");
    alice.say(PROPOSE).ok();
    assert_eq!(events.map(|event| event.kind).collect::<Vec<_>>(), ["end"]);
    bob.say(ACCEPT).fails(401, "unauthorized");
    other.say(ACCEPT).ok();

    ["alice", "bob"].into_iter().for_each(|agent| _ = site.output(&["token", "revoke", agent]));
    assert_eq!(site.run(&["token", "revoke", "bob"]).status, 2);
    drop(service);
    site.serve(&[]).get("/v1/history", &[]).fails(401, "unauthorized");
}

#[test]
fn the_store_is_private_and_holds_no_token() {
    use std::os::unix::fs::PermissionsExt;

    let site = Site::on_file(&[]);
    let token = site.token("alice");
    let (file, secret) = (std::fs::read(site.path("spondeo.db")).unwrap(), &token.as_bytes()[8..]);
    assert!(file.windows(5).any(|it| it == b"alice") && !file.windows(secret.len()).any(|it| it == secret));
    assert_eq!(site.path("spondeo.db").metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_eq!(site.output(&["token", "revoke", "--token", &token]), "token 1: agent alice, revoked\n");
}
