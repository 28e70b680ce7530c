//! Handles, terms and due times, over HTTP and MCP.

use serde_json::{Value, json};

use crate::harness::{Client, Site};

fn call(client: &Client, agent: &str, tool: &str, mut arguments: Value) -> Value {
    (arguments["agent"], arguments["conversation"]) = (agent.into(), "main".into());
    client.tool(tool, arguments)
}

#[test]
fn a_deal_is_made_by_handle_over_http_and_stored_in_full() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let deal = json!([{"add": ["a", "b", "pay", {"within": "2d"}]}, {"add": ["b", "a", "haul", {"within": "1d"}]}]);
    let post = |speaker, addressee, point: &Value| {
        let said = json!({"speaker": speaker, "addressee": addressee, "id": point.to_string(), "points": [point]});
        service.post("/v1/utterances", said.to_string())
    };
    let handle = post("a", "b", &json!({"propose": deal, "reply_in": "90m"})).ok()["added"][0]["handle"].take();
    let open = service.list("proposals").remove(0);
    assert_eq!((&open["handle"], &open["deadline"]), (&handle, &json!(5400)));
    let accept = json!({"accept": handle});
    assert_eq!(post("b", "a", &accept).ok(), post("b", "a", &accept).ok());
    assert!(post("b", "a", &json!({"reject": handle})).fails(422, "refused").contains("no open proposal"));

    let due = service.list("due");
    assert_eq!(due.iter().map(|it| &it["due"]).collect::<Vec<_>>(), [&json!(86_400), &json!(172_800)]);
    service.post("/v1/clock", r#"{"time": 86400}"#).ok();
    let haul = service.list("commitments").remove(1);
    assert_eq!((&haul["status"], &haul["terms"]), (&json!("breached"), &json!({"within": 86_400})));
    let confirmed = post("a", "b", &json!({"declare": {"done": [haul["handle"]]}})).ok();
    assert_eq!(confirmed["notices"][0]["outcome"], "late");
    let exported = site.output(&["export"]);
    assert!(exported.contains(r#""points":[{"declare":{"done":["b","a","haul"]}}]"#), "{exported}");
}

#[test]
fn the_tools_say_and_show_every_form_and_each_listed_call_works() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let offer =
        json!({"to": "b", "debtor": "b", "creditor": "a", "action": "haul", "terms": "{within: 1d}", "reply_in": "1h"});
    call(&service, "a", "propose", offer);
    let duty = call(&service, "b", "wait_for_my_turn", json!({"timeout": "1m"}))["must"][0].take();
    assert_eq!((&duty["act"], &duty["seconds_left"]), (&json!("reply(add(b, a, haul, {within: 1d}))"), &json!(3600)));
    let terms = json!({"to": "a", "debtor": "b", "creditor": "a", "action": "haul", "terms": "{within: 2d}", "rejecting_handle": duty["handle"]});
    assert_eq!(call(&service, "b", "counter", terms)["violations"], json!([]));
    let handle = call(&service, "a", "what_may_i_say", json!({}))["must"][0]["handle"].take();
    let accepted = call(&service, "a", "accept", json!({"to": "b", "handle": handle}));
    assert!(accepted["notices"][0].as_str().unwrap().starts_with("active: b owes a haul, due 172800"), "{accepted}");

    let haul = call(&service, "b", "what_do_i_owe", json!({}))["due_next"][0].take();
    assert_eq!((&haul["status"], &haul["terms"]), (&json!("active"), &json!("{within: 2d}")));
    let claim = call(&service, "b", "propose", json!({"to": "a", "operation": "done", "handle": haul["handle"]}));
    assert_eq!(claim["violations"], json!([]));
    call(
        &service,
        "b",
        "say",
        json!({"to": "a", "points": ["propose [add(a, b, tip), add(b, a, wave, {optional: true})]"]}),
    );
    let moves = call(&service, "a", "what_may_i_say", json!({}));
    let duties = moves["must"].as_array().unwrap().iter().map(|duty| &duty["choices"]);
    let choices: Vec<_> = duties.chain([&moves["may"]]).flat_map(|list| list.as_array().unwrap()).collect();
    assert!(choices.iter().any(|it| it["arguments"]["points"] == json!(["declare done(b, a, haul)"])), "{moves}");
    for choice in choices {
        let mut arguments = choice["arguments"].clone();
        arguments["dry_run"] = true.into();
        let answer = call(&service, "a", choice["tool"].as_str().unwrap(), arguments);
        let is_template = answer["error"]["message"].as_str().is_some_and(|it| it.contains("is a hole"));
        assert!(
            if choice["fill_in"].is_null() { answer["violations"] == json!([]) } else { is_template },
            "{choice}: {answer}"
        );
    }
}
