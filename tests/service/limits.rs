//! The limits on callers.

use serde_json::json;

use crate::harness::{Client, Site, eventually, line};
use crate::speaking::PROPOSE;

#[test]
fn a_long_body_goal_or_what_if_is_refused() {
    let site = Site::new(&[]);
    let service = site.serve(&["--max-body", "100000", "--limit", "points=2"]);
    let padded = |length| line(PROPOSE) + &" ".repeat(length - line(PROPOSE).len());
    for path in ["/v1/utterances", "/v1/what-if", "/mcp"] {
        assert!(service.post(path, padded(100_001)).fails(413, "too_large").contains("100000 bytes"));
    }
    service.post("/v1/utterances", padded(5_000_000)).fails(413, "too_large");
    service.post("/v1/utterances", padded(100_000)).ok();
    service.get("/v1/query", &[("goal", &format!("X = {}", "a".repeat(9000)))]).fails(413, "too_large");
    service
        .post("/v1/what-if", format!("[{}]", vec![line("a -> b: inform 1"); 1001].join(",")))
        .fails(422, "over_limit");
    service.say("a -> b: inform 1; inform 2; inform 3").fails(422, "over_limit");
}

#[test]
fn an_agent_past_its_rate_is_refused_and_others_are_not() {
    for has_tokens in [false, true] {
        let site = Site::new(&[]);
        let service = site.serve(&["--max-rate", "1"]);
        let [alice, bob] =
            ["alice", "bob"].map(|it| if has_tokens { service.with_token(&site.token(it)) } else { service.clone() });
        let mut answers = std::iter::repeat_with(|| alice.say("alice -> bob: inform 1")).take(100);
        assert_eq!(answers.next().unwrap().status, 200);
        let refused = answers.find(|answer| answer.status != 200).unwrap();
        refused.fails(429, "too_many_requests");
        assert_eq!(refused.headers["retry-after"], "1");
        bob.say("bob -> alice: inform 1").ok();
    }
}

#[test]
fn a_connection_past_the_limit_is_told_so() {
    let site = Site::new(&[]);
    let service = site.serve(&["--max-connections", "2"]);
    let streams = [service.events(&[]), service.events(&[])];
    let health = || Client::new(&service.url).get("/health", &[]);
    assert!(health().fails(503, "unavailable").contains("2 connections"));
    drop(streams);
    eventually(|| (health().status == 200).then_some(()));
}

#[test]
fn connections_fit_the_limit_on_open_files() {
    let serve = |site: &Site, limit: &str| {
        let script = format!(r#"ulimit {limit} && exec "$0" serve --listen 127.0.0.1:0"#);
        site.start(std::process::Command::new("sh").args(["-c", &script, crate::harness::BINARY]))
    };
    let site = Site::new(&[]);
    let service = serve(&site, "-Sn 64");
    let streams: Vec<_> = (0..100).map(|_| service.events(&[])).collect();
    service.say("alice -> bob: inform 1").ok();
    drop((streams, service));

    let service = serve(&site, "-n 128");
    assert!(std::fs::read_to_string(site.path("errors")).unwrap().contains("only 32 connections"));
    let _streams: Vec<_> = (0..32).map(|_| service.events(&[])).collect();
    assert!(service.get("/health", &[]).fails(503, "unavailable").contains("32 connections"));
}

#[test]
fn one_agent_cannot_take_every_connection_for_its_streams() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let alice = service.with_token(&site.token("alice"));
    let _streams: Vec<_> = (0..64).map(|_| alice.events(&[])).collect();
    alice.get("/v1/events", &[]).fails(429, "too_many_requests");
    assert_eq!(service.with_token(&site.token("bob")).events(&[]).start, 0);
}

/// It has no answer, and a hundred to the sixth power ways of finding that out.
fn endless_goal() -> String {
    let digits: Vec<_> = (0..100).collect();
    format!("L = {digits:?}, A in L, B in L, C in L, D in L, E in L, F in L, A + B + C + D + E + F < 0")
}

#[test]
fn a_query_is_refused_by_the_work_that_it_takes() {
    let site = Site::new(&[]);
    let service = site.serve(&["--limit", "work=100000"]);
    assert!(service.get("/v1/query", &[("goal", &endless_goal())]).fails(422, "over_limit").contains("`work` limit"));
    assert_eq!(service.query("X = 1"), json!([{"X": 1}]));
}

#[test]
fn queries_that_never_end_hold_up_nobody_and_stop_when_their_askers_leave() {
    use std::io::Write;

    let site = Site::new(&[]);
    let service = site.serve(&["--limit", "work=1000000000000000"]);
    let goal: String = endless_goal().bytes().map(|byte| format!("%{byte:02x}")).collect();
    let ask = |_| {
        let mut stream = std::net::TcpStream::connect(service.address()).unwrap();
        write!(stream, "GET /v1/query?goal={goal} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream
    };
    let askers: Vec<_> = (0..8).map(ask).collect();
    for number in 1..=10 {
        service.say(&format!("alice -> bob: propose add(bob, alice, pay({number}))")).ok();
        assert_eq!(service.list("proposals").len(), number);
    }
    drop(askers);
    // This one is long too, so it can finish only if the others have given up their places.
    let long = endless_goal().replace(", D in L, E in L, F in L", ", D in [0, 1, 2]").replace(" + E + F", "");
    assert_eq!(service.query(&long), json!([]));
    let _asker = ask(0);
    assert!(service.terminate().success());
}
