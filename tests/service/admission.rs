//! What the service takes from an agent, and that whatever it takes can be worked with.

use serde_json::{Value, json};

use crate::common;
use crate::harness::{Client, Site, line};

fn holders<const N: usize>(site: &Site, service: &Client, names: [&str; N]) -> [Client; N] {
    names.map(|name| service.with_token(&site.token(name)))
}

fn violation(refusal: &crate::harness::Answer) -> Value {
    refusal.fails(422, "refused");
    refusal.json()["error"]["violations"][0]["code"].take()
}

/// The answers are too deep for the test's own JSON reader, so this reads them as text.
fn status(service: &Client, path: &str, body: Option<String>) -> (u16, String) {
    let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let url = format!("{}{path}", service.url);
    let answer = body.map_or_else(|| agent.get(&url).call(), |body| agent.post(&url).send(body));
    answer.map(|mut it| (it.status().as_u16(), it.body_mut().read_to_string().unwrap())).unwrap()
}

fn point(speaker: &str, addressee: &str, point: &str, verb: &str, action: &str) -> Option<String> {
    let points = format!(r#"[{{"{point}":{{"{verb}":["ann","cy",{action}]}}}}]"#);
    Some(format!(r#"{{"speaker":"{speaker}","addressee":"{addressee}","points":{points}}}"#))
}

fn nested(depth: usize) -> String {
    format!("{}1{}", "[".repeat(depth), "]".repeat(depth))
}

/// Lists, accepts and discharges cy's open proposal of an action.
fn work_with(service: &Client, action: &str, pictures: &[&str]) {
    let read = |path: &str| {
        let (status, text) = status(service, path, None);
        assert_eq!(status, 200, "{path}: {text}");
        text
    };
    let say = |body| assert_eq!(status(service, "/v1/utterances", body).0, 200);
    let accept = format!(r#"{{"accept":{{"add":["ann","cy",{action}]}}}}"#);
    assert!(read("/v1/moves?as=ann").contains(&accept));
    say(point("ann", "cy", "accept", "add", action));
    assert!(read("/v1/moves?as=ann").contains(r#"{"propose":{"delete""#));
    say(point("ann", "cy", "propose", "delete", action));
    for list in ["commitments", "obligations", "proposals", "history"] {
        assert!(read(&format!("/v1/{list}?as=ann")).contains(action));
    }
    pictures.iter().for_each(|path| _ = read(path));
    say(point("cy", "ann", "accept", "delete", action));
    assert!(
        status(service, "/v1/utterances", point("ann", "cy", "accept", "add", action)).1.contains("no_open_proposal")
    );
}

const PICTURES: &[&str] = &[
    "/v1/why?as=ann&depth=full&goal=commitment(_,_,ann,cy,_)",
    "/v1/why?as=ann&utterance=2",
    "/v1/why?as=cy&goal=move(_,cy,_,_,_,_)",
    "/v1/diagram?as=ann&conversation=main",
];

#[test]
fn the_deepest_and_the_largest_action_can_be_listed_answered_explained_and_drawn() {
    let quotes = |size| format!(r#""{}""#, r#"\""#.repeat(size));
    for rules in ["pfp", "deals"] {
        for (largest, too_large) in [(nested(126), nested(127)), (quotes(2980), quotes(2981))] {
            let site = Site::new(&[]);
            let service = site.serve(&["--rules", rules, "--limit", "size=3000"]);
            let propose = |action| status(&service, "/v1/utterances", point("cy", "ann", "propose", "add", action));
            assert!(propose(&too_large).1.contains("over_limit"));
            assert_eq!(propose(&largest).0, 200);
            work_with(&service, &largest, PICTURES);
        }
    }
}

#[test]
fn what_wider_limits_admitted_can_still_be_answered() {
    let (site, action) = (Site::new(&[]), nested(200));
    let wide = site.serve(&["--limit", "depth=240"]);
    assert_eq!(status(&wide, "/v1/utterances", point("cy", "ann", "propose", "add", &action)).0, 200);
    drop(wide);
    let service = site.serve(&[]);
    assert_eq!(status(&service, "/v1/utterances", point("cy", "ann", "propose", "add", &nested(150))).0, 422);
    work_with(&service, &action, &[]);
}

#[test]
fn a_value_that_a_rule_cannot_compute_with_fails_no_list() {
    let rules = "import pfp. move(C, A, B, [counter(add(A, B, pay(N * 2)), Op)], [], reply(Op)) :- \
        open(C, B, A, Op, _), Op = add(A, B, pay(N)).";
    let site = Site::new(&[("double.dl", rules)]);
    let service = site.serve(&["--rules", "double.dl"]);
    service.say("cy -> ann: propose add(ann, cy, pay(2)); propose add(ann, cy, pay(much))").ok();
    let moves = service.get("/v1/moves", &[("as", "ann")]).ok();
    assert_eq!([0, 1].map(|duty| moves["must"][duty]["moves"].as_array().unwrap().len()), [4, 3]);
}

#[test]
fn new_names_are_limited_and_old_ones_still_work() {
    let (longest, long) = ("n".repeat(256), "n".repeat(20_000));
    let old = |transcript: &str, id: &str| {
        let mut utterance: Value = serde_json::from_str(&line(&transcript.replace("LONG", &long))).unwrap();
        utterance["id"] = id.into();
        utterance.to_string()
    };
    let first = old("LONG -> ann in LONG: propose add(ann, LONG, pay)", &long);
    let site = Site::new(&[("old.jsonl", &first)]);
    site.output(&["import", "old.jsonl", "--rules", "pfp"]);
    let service = site.serve(&[]);
    for name in
        ["NAME -> b: inform 1", "a -> NAME: inform 1", "a -> b in NAME: inform 1", "a -> b: propose add(NAME, a, x)"]
    {
        service.say(&name.replace("NAME", &longest)).ok();
        for path in ["/v1/utterances", "/v1/what-if"] {
            let refusal = service.post(path, line(&name.replace("NAME", &format!("{longest}n"))));
            assert!(refusal.fails(400, "bad_request").contains("257 bytes, and a new name may have 256"));
        }
    }
    let post = |transcript, id| service.post("/v1/utterances", old(transcript, id));
    post("a -> b: inform 1", &long).fails(400, "bad_request");
    post("a -> b in LONG: inform 1", "stranger").fails(400, "bad_request");
    assert_eq!(service.post("/v1/utterances", &first).headers["idempotent-replayed"], "true");
    post("ann -> LONG in LONG: accept add(ann, LONG, pay)", &longest).ok();
    let many = format!("ann -> LONG in LONG: {}", ["inform 1"; 100].join("; "));
    post(&many, "many").fails(422, "over_limit");
    site.token(&long);
    assert_ne!(site.run(&["token", "issue", &format!("{longest}n")]).status, 0);
}

#[test]
fn messages_do_not_repeat_a_long_value_for_each_point() {
    let rules = r#"import pfp. violation(I, busy, f"{Op} is open") :- utters(I, inform(_), _), open(_, _, _, Op, _)."#;
    let site = Site::new(&[("busy.dl", rules)]);
    let service = site.serve(&["--rules", "busy.dl"]);
    service.say(&format!("a -> b: propose add(b, a, {})", "x".repeat(20_000))).ok();
    let body = line(&format!("a -> b: {}", ["inform 1"; 300].join("; ")));
    let answer = service.post("/v1/utterances?record=all", body);
    assert_eq!(answer.ok()["violations"].as_array().unwrap().len(), 300);
    assert!(answer.text.len() < 300 * 400, "{}", answer.text.len());
}

#[test]
fn an_agent_may_have_only_so_much_open_and_can_always_reply_and_withdraw() {
    let site = Site::new(&[]);
    let options = ["--max-open-to-one", "2", "--max-open", "3", "--rules", "deals"];
    let service = site.serve(&options);
    let [ann, bo, cy] = holders(&site, &service, ["ann", "bo", "cy"]);
    let offer = |to: &str, number: u32| format!("cy -> {to} in c{number}: propose add({to}, cy, pay({number}))");
    cy.say(&offer("ann", 1)).ok();
    cy.say("cy -> ann in c2: propose [add(ann, cy, x), add(cy, ann, y)]").ok();
    assert!(cy.say(&offer("ann", 3)).fails(422, "over_limit").contains("2 proposals open towards ann"));
    cy.post("/v1/utterances?record=all", line(&offer("ann", 3))).fails(422, "over_limit");
    cy.say(&offer("bo", 3)).ok();
    assert!(cy.say(&offer("bo", 4)).fails(422, "over_limit").contains("3 proposals open in all"));

    // Nobody else's allowance is touched, and cy can replace its own offer and counter another's.
    bo.say("bo -> ann: propose add(ann, bo, x); propose add(ann, bo, y)").ok();
    ann.say("ann -> cy: propose add(cy, ann, x)").ok();
    cy.say("cy -> bo in c3: counter add(bo, cy, pay(0)) rejecting add(bo, cy, pay(3))").ok();
    cy.say("cy -> ann: counter add(cy, ann, y) rejecting add(cy, ann, x)").ok();
    cy.say("cy -> ann: reject add(cy, ann, y)").ok();
    ann.say("ann -> cy in c1: accept add(ann, cy, pay(1))").ok();
    cy.say(&format!("cy -> ann: propose add(ann, cy, {})", "x".repeat(5000))).fails(422, "over_limit");
    cy.say(&offer("ann", 5)).ok();

    drop(service);
    let service = site.serve(&options);
    service.with_token(&site.token("cy")).say(&offer("ann", 6)).fails(422, "over_limit");
}

#[test]
fn an_agent_can_block_a_sender() {
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", common::project("examples/blocking.dl").to_str().unwrap()]);
    service.say("cy -> ann: propose add(ann, cy, x)").ok();
    service.say("ann -> cy: inform block").ok();
    for point in ["propose add(ann, cy, y)", "inform hello", "counter add(ann, cy, y) rejecting add(ann, cy, x)"] {
        assert_eq!(violation(&service.say(&format!("cy -> ann: {point}"))), "blocked");
    }
    assert_eq!(violation(&service.say("cy -> ann in other: inform unblock")), "blocked");
    service.say("bo -> ann: inform hello").ok();
    service.say("cy -> ann: reject add(ann, cy, x); inform block").ok();
    service.say("ann -> cy: inform unblock").ok();
    service.say("cy -> ann: propose add(ann, cy, y)").ok();
}

#[test]
fn with_tokens_an_addressee_must_have_had_one() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say("ann -> boo: propose add(boo, ann, x)").ok();
    let token = site.token("ann");
    let ann = service.with_token(&token);
    assert_eq!(violation(&ann.say("ann -> bo: inform 1")), "unknown_addressee");
    assert_eq!(violation(&ann.post("/v1/utterances?record=all", line("ann -> boo: inform 1"))), "unknown_addressee");
    ann.say("ann -> boo: reject add(boo, ann, x)").ok();
    site.token("bo");
    site.output(&["token", "revoke", "bo"]);
    ann.say("ann -> bo: inform 1").ok();
    drop(service);
    site.serve(&["--allow-unknown-addressees"]).with_token(&token).say("ann -> cy: inform 1").ok();
}

#[test]
fn an_unfilled_hole_is_refused_unless_all_is_recorded() {
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", "deals"]);
    for point in
        ["propose add(b, a, pay(?amount))", "inform [?amount]", "propose [add(a, b, x), add(b, a, y, ?amount)]"]
    {
        assert!(service.say(&format!("a -> b: {point}")).fails(400, "bad_request").contains("?amount is a hole"));
    }
    service.post("/v1/utterances?record=all", line("a -> b: propose add(b, a, ?action)")).ok();
    service.say("b -> a: reject add(b, a, ?action)").ok();
}

#[test]
fn a_null_is_absent() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let say = |point: Value| {
        let keys = ["propose", "accept", "reject", "counter", "declare", "inform", "rejecting", "reply_by", "reply_in"];
        let full: serde_json::Map<_, _> = keys.map(|key| (key.into(), point[key].clone())).into_iter().collect();
        let heading =
            json!({"speaker": "a", "addressee": "b", "time": 100, "id": null, "force": null, "points": [full]});
        service.post("/v1/utterances", heading.to_string()).ok();
        service.list("history").pop().unwrap()["utterance"]["points"][0].take()
    };
    let (full, add) = (json!({"add": ["b", "a", "x"], "delete": null}), json!({"add": ["b", "a", "x"]}));
    assert_eq!(say(json!({"propose": full, "reply_in": 5})), json!({"propose": add, "reply_by": 105}));
    assert_eq!(say(json!({"propose": full, "reply_by": 200})), json!({"propose": add, "reply_by": 200}));
    assert_eq!(say(json!({"reject": full})), json!({"reject": add}));
    assert_eq!(say(json!({})), json!({"inform": null}));
}
