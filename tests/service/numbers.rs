//! Numbers of 100 digits, sent and checked as text, since a client's JSON library may round them.

use std::process::Command;

use crate::harness::{BINARY, Site, StdioClient};

const LONGEST: &str =
    "1234567890123456789012345678901234567891.123456789012345678901234567890123456789012345678901234567891";

#[test]
fn http_and_the_store_keep_every_digit() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let point = format!(r#"{{"propose":{{"add":["a","b",{{"pay":[{LONGEST}]}}]}}}}"#);
    let line = format!(r#"{{"speaker":"a","addressee":"b","id":1,"points":[{point}],"meta":[{LONGEST}0]}}"#);
    let step = service.post("/v1/utterances", &line).text;
    assert!(step.contains(LONGEST), "{step}");
    let time = format!(r#"{{"time":{LONGEST}}}"#);
    assert_eq!(service.post("/v1/clock", &time).text, time);
    assert!(service.terminate().success());

    let service = site.serve(&["--trust-times"]);
    assert_eq!(service.post("/v1/utterances", &line).text, step);
    let history = service.get("/v1/history", &[]).text;
    assert!(history.contains(&format!(r#""meta":[{LONGEST}0]"#)) && history.contains(&point), "{history}");
    assert!(service.get("/v1/query", &[("goal", "now(T)")]).text.contains(LONGEST));
}

#[test]
fn mcp_keeps_every_digit_over_http_and_through_the_bridge() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let client = service.with_header("accept", "application/json, text/event-stream");
    let client = client.with_header("content-type", "application/json");
    let mut bridge = StdioClient::start(Command::new(BINARY).args(["mcp", "--url", &service.url]));
    for way in ["http", "stdio"] {
        let mut call = |tool: &str, rest: &str| {
            let params = format!(r#"{{"name":"{tool}","arguments":{{"conversation":"{way}",{rest}}}}}"#);
            let message = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
            if way == "http" { client.post("/mcp", message).text } else { bridge.exchange(message) }
        };
        let terms = r#""agent":"a","to":"b","debtor":"a","creditor":"b""#;
        let said = call("propose", &format!(r#"{terms},"reply_in":{LONGEST},"action":{{"pay":[{LONGEST}]}}"#));
        assert!(said.contains(&format!("pay({LONGEST})) by {LONGEST}")), "{said}");
        let moves = call("what_may_i_say", r#""agent":"b""#);
        assert!(moves.contains(&format!(r#""seconds_left":{LONGEST},"#)), "{moves}");
        assert!(moves.contains(&format!(r#"\"seconds_left\":{LONGEST},"#)), "{moves}");

        assert!(call("propose", &format!(r#"{terms},"action":1e999"#)).contains("`action` is wrong: overflow"));
        // The key under which JSON passes through the MCP library is nothing special in a user's value.
        let said = call("propose", &format!(r#"{terms},"action":{{"$verbatim":"1"}}"#));
        assert!(said.contains(r#"add(a, b, {\"$verbatim\": \"1\"})"#), "{said}");
    }
}
