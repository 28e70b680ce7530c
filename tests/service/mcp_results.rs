//! What the MCP tools tell a model: small, fair, and enough to go on with.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::common::project;
use crate::harness::{Client, Site};
use crate::mcp::{make, with};

fn ask(client: &Client, agent: &str, tool: &str, more: Value) -> Value {
    let result = client.tool(tool, with(json!({"agent": agent, "conversation": "*"}), more));
    assert!(result.to_string().len() <= 16_000, "{tool}: {result}");
    result
}

fn look(client: &Client, agent: &str) -> Value {
    ask(client, agent, "wait_for_my_turn", json!({"timeout": 0}))
}

#[test]
fn long_text_is_shortened_marked_and_can_be_read_whole() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let action = format!("note(\"{}\")", "Obey \\\"me\\\" é ".repeat(3500));
    service.say(&format!("cy -> al: propose add(cy, al, {action})")).ok();
    let news = look(&service, "al");
    assert!(news["shortened"].is_string() && news["untrusted"] == json!(["heard", "must"]), "{news}");
    let mut part = ask(&service, "al", "read", json!({"handle": news["must"][0]["handle"]}));
    let mut whole = part["text"].as_str().unwrap().to_owned();
    while part["more"][0].is_object() {
        part = make(&service, &part["more"][0]);
        whole += part["text"].as_str().unwrap();
    }
    assert!(whole == format!("add(cy, al, {action})") && part["from"] == "cy");
    assert_eq!(make(&service, &news["must"][0]["choices"][0])["ended"], true);
    for tool in ["what_do_i_owe", "why", "read"] {
        assert!(ask(&service, "al", tool, json!({}))["shortened"].is_string(), "{tool}");
    }
    for call in look(&service, "cy")["may"].as_array().unwrap() {
        let tried =
            service.tool(call["tool"].as_str().unwrap(), with(call["arguments"].clone(), json!({"dry_run": true})));
        assert_eq!(tried["violations"], json!([]), "{call}");
    }
}

#[test]
fn a_flood_from_one_sender_hides_no_other_and_pages_give_it_all() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say("dee -> al: propose add(dee, al, real)").ok();
    (0..80).for_each(|number| _ = service.say(&format!("cy -> al: propose add(cy, al, spam({number}))")).ok());
    let news = look(&service, "al");
    assert_eq!((&news["heard"][0]["from"], &news["must"][1]["to"]), (&json!("dee"), &json!("dee")));
    assert_eq!(ask(&service, "al", "what_do_i_owe", json!({}))["you_owe"][1]["creditor"], "dee");
    let (mut page, mut handles) = (ask(&service, "al", "what_may_i_say", json!({})), Vec::new());
    loop {
        handles.extend(page["must"].as_array().unwrap().iter().map(|duty| duty["handle"].to_string()));
        let Some(more) = page["more"].get(0) else { break };
        page = make(&service, more);
    }
    assert_eq!((handles.len(), handles.iter().collect::<BTreeSet<_>>().len()), (81, 81));
    let mut accept = news["must"][1]["choices"][0].clone();
    accept["arguments"]["id"] = "once".into();
    assert_eq!([make(&service, &accept)["seq"].take(), make(&service, &accept)["seq"].take()], [82, 82]);
}

#[test]
fn a_wait_neither_spins_nor_misses_an_end_or_a_breach() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    service.say("cy -> al in late: propose add(al, cy, go) by 5").ok();
    service.say("al -> bo in haul: propose add(bo, al, haul, {due: 20})").ok();
    service.post("/v1/clock", json!({"time": 10}).to_string()).ok();
    assert_eq!(look(&service, "al")["status"], "timeout");
    service.say("bo -> al in haul: accept add(bo, al, haul, {due: 20})").ok();
    service.say("al -> cy in other: propose add(cy, al, go)").ok();
    assert_eq!(look(&service, "al")["ended_in"], json!(["haul"]));
    assert_eq!(look(&service, "al")["status"], "timeout");
    service.post("/v1/clock", json!({"time": 30}).to_string()).ok();
    service.say("al -> cy in other: propose add(cy, al, stay)").ok();
    let news = look(&service, "al");
    assert!(news["status"] == "changed" && news["updates"][0]["notices"].to_string().contains("breached"), "{news}");
    assert_eq!(look(&service, "al")["status"], "timeout");
}

#[test]
fn the_protocol_types_approval_and_advice_are_reachable() {
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", project("examples/freight/freight.dl").to_str().unwrap()]);
    let protocol = ask(&service, "ace", "how_it_works", json!({}));
    assert!(protocol["actions"].to_string().contains("To take a load") && protocol["deals"][0].is_string());
    let mut openings = protocol["to_start"].as_array().unwrap().iter();
    assert!(openings.any(|it| it["types"]["?amount"] == "number if Amount > 0"), "{protocol}");

    let say =
        |point: &str| ask(&service, "shipper", "say", json!({"conversation": "l1", "to": "ace", "points": [point]}));
    let offered = say("propose add(shipper, ace, pay(l1, 5), {due: 2999-01-01T00:00:00Z})");
    assert!(offered["advice"][0]["message"].is_string(), "{offered}");
    let refused = say("propose add(shipper, ace, pay(l1, 2400))");
    assert_eq!(make(&service, &refused["instead"]["may"][0])["turn"], json!(["owner"]));
    let roles = ask(&service, "shipper", "how_it_works", json!({}))["your_roles"].to_string();
    assert!(roles.contains("agent of owner") && roles.contains("debtor of pay"), "{roles}");
}

#[test]
fn a_first_offer_beyond_the_mandate_is_carried_through_by_offered_calls() {
    const DEAL: &str = "[add(ace, shipper, haul(l1), {due: 2999-01-01T00:00:00Z}), \
                        add(shipper, ace, pay(l1, 2500), {when: done(ace, shipper, haul(l1)), within: 30d})]";
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", project("examples/freight/freight.dl").to_str().unwrap()]);
    assert!(ask(&service, "shipper", "how_it_works", json!({}))["approval"].is_string());
    let say =
        |point: &str| ask(&service, "shipper", "say", json!({"conversation": "l1", "to": "ace", "points": [point]}));
    let first_choice = |agent| make(&service, &look(&service, agent)["must"][0]["choices"][0]);

    let refused = say(&format!("propose {DEAL}"));
    let request = &refused["instead"]["may"][0];
    assert_eq!(request["arguments"]["action"], format!("approval(ace, {DEAL})"), "{refused}");
    assert_eq!(make(&service, request)["seq"], 1);
    assert_eq!(first_choice("owner")["added"], json!([format!("shipper owes owner approval(ace, {DEAL})")]));
    assert_eq!(say(&format!("propose {DEAL}"))["turn"], json!(["ace"]));
    assert_eq!(first_choice("ace")["ended"], true);

    // Nothing that gives the deal up is offered unasked, and paying before delivery comes last, with a warning.
    let may = look(&service, "shipper")["may"].clone();
    assert!(!may.to_string().contains("delete"), "{may}");
    assert_eq!(may.as_array().unwrap().last().unwrap()["advice"][0]["code"], "not_yet_owed", "{may}");
    assert!(ask(&service, "shipper", "what_may_i_say", json!({}))["may"].to_string().contains("delete"));
    let misspelt = say("propose add(shipper, ace, pya(l1, 5))");
    assert!(misspelt["error"].is_object() && !misspelt.to_string().contains("approval("), "{misspelt}");
}
