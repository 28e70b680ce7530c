//! Lists, pages, explanations and diagrams.

use serde_json::{Value, json};

use crate::harness::{Client, Site, line};
use crate::speaking::{ACCEPT, PROPOSE};

/// Follows `next` to the end, calling `between` after each page.
fn paged(client: &Client, path: &str, query: &[(&str, &str)], lists: &[&str], mut between: impl FnMut()) -> Vec<Value> {
    let (mut all, mut next) = (Vec::new(), None::<String>);
    loop {
        let query = [query, &[("limit", "3")], next.as_deref().map(|it| ("after", it)).as_slice()].concat();
        let page = client.get(path, &query).ok();
        let items: Vec<_> = lists.iter().flat_map(|&list| page[list].as_array().unwrap().clone()).collect();
        assert!(items.len() == 3 || page["next"].is_null() && items.len() < 3, "{page}");
        all.extend(items);
        let Some(cursor) = page["next"].as_str() else { return all };
        next = Some(cursor.to_owned());
        between();
    }
}

#[test]
fn pages_add_up_to_the_whole_list_however_long_its_items() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    for number in 0..11 {
        let action =
            if number < 6 { format!("pay({})", number * 7) } else { format!("say({}, {number})", "x".repeat(70_000)) };
        service
            .say(&format!("alice -> bob in c{}: propose add(bob, alice, {action}) by {}", number % 2, 20 - number))
            .ok();
        service.say(&format!("bob -> alice in d{number}: propose add(bob, alice, go)")).ok();
    }
    service.post("/v1/clock", r#"{"time": 15}"#).ok();
    for name in ["commitments", "obligations", "proposals", "turns", "overdue", "history"] {
        let whole = service.list(name);
        assert!(whole.len() > 3);
        assert_eq!(paged(&service, &format!("/v1/{name}"), &[], &[name], || ()), whole, "{name}");
    }
    let goal = "open(_, _, bob, add(_, _, Action), _)";
    assert_eq!(json!(paged(&service, "/v1/query", &[("goal", goal)], &["answers"], || ())), service.query(goal));
    let moves = service.get("/v1/moves", &[("agent", "bob")]).ok();
    let whole = ["must", "may"].map(|list| moves[list].as_array().unwrap().clone()).concat();
    assert_eq!(paged(&service, "/v1/moves", &[("agent", "bob")], &["must", "may"], || ()), whole);
}

#[test]
fn a_list_that_shrinks_between_pages_skips_nothing() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    (0..10).for_each(|number| _ = service.say(&format!("alice -> bob: propose add(bob, alice, pay({number}))")).ok());
    let (whole, mut closed) = (service.list("proposals"), 0..);
    let close_the_page = || {
        for number in closed.by_ref().take(3) {
            service.say(&format!("bob -> alice: reject add(bob, alice, pay({number}))")).ok();
        }
    };
    assert_eq!(paged(&service, "/v1/proposals", &[], &["proposals"], close_the_page), whole);
}

#[test]
fn lists_are_narrowed_by_conversation_and_agent() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    for said in [PROPOSE, ACCEPT, "carol -> dan in other: propose add(dan, carol, go)"] {
        service.say(said).ok();
    }
    let owed = service.get("/v1/obligations", &[("agent", "bob")]).ok();
    assert_eq!(owed["obligations"], json!([{"conversation": "main", "agent": "bob", "action": {"pay": [10]}}]));
    assert_eq!(service.get("/v1/commitments", &[("conversation", "other")]).ok()["commitments"][0]["debtor"], "dan");
    assert_eq!(service.get("/v1/history", &[("conversation", "other")]).ok()["history"][0]["seq"], 3);
    assert_eq!(service.get("/v1/history", &[("as", "dan")]).ok()["history"][0]["seq"], 1);
    assert_eq!(service.query("N = count { said(_, _, _, _, _, _) }"), json!([{"N": 3}]));
}

#[test]
fn a_move_without_holes_can_be_posted_as_it_is() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say(PROPOSE).ok();
    let accept = service.get("/v1/moves", &[("agent", "bob")]).ok()["must"][0]["moves"][0].to_string();
    assert_eq!(service.post("/v1/utterances", accept).ok()["added"][0]["by"], json!(["3"]));
}

#[test]
fn explanations_reach_back_past_a_restart() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say(PROPOSE).ok();
    let wrong = line("bob -> alice: accept add(bob, alice, pay(11))");
    assert!(service.post("/v1/why-not-say?format=text", &wrong).text.contains("pay(10)"));
    service.post("/v1/utterances?record=all", wrong).ok();
    service.say(ACCEPT).ok();
    assert!(service.terminate().success());

    let service = site.serve(&[]);
    let why = service.get("/v1/why", &[("goal", "commitment(_, _, bob, alice, pay(10))"), ("depth", "full")]).ok();
    assert_eq!(
        why["summary"][0],
        "bob owes alice pay(10): Policy 3, because utterance 3 accepted what utterance 1 proposed"
    );
    let why_not = service.get("/v1/why-not", &[("utterance", "2"), ("point", "0")]).ok();
    assert!(why_not["holds"] == false && why_not["summary"].to_string().contains("pay(10)"), "{why_not}");
}

#[test]
fn a_diagram_keeps_what_agents_said_as_text() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say(r#"alice -> bob in "a/b c": propose add(bob, alice, "<script>")"#).ok();
    let svg = service.get("/v1/diagram", &[("conversation", "a/b c")]);
    let picture = roxmltree::Document::parse(&svg.text).unwrap();
    assert!(picture.descendants().any(|node| node.text().is_some_and(|text| text.contains("<script>"))));
    assert!(svg.headers.contains_key("content-security-policy"));
    assert!(
        service
            .get("/v1/diagram", &[("conversation", "a/b c"), ("format", "mermaid")])
            .text
            .contains("sequenceDiagram")
    );
}

#[test]
fn a_bad_question_is_told_its_cause() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    for (path, query, cause) in [
        ("/v1/query", &[("goal", "turns(C, A)")][..], "did you mean `turn`"),
        ("/v1/query", &[], "`goal` is missing"),
        ("/v1/commitments", &[("agnet", "bob")], "the parameters here are"),
        ("/v1/commitments", &[("agent", "a"), ("agent", "b")], "given twice"),
        ("/v1/commitments", &[("limit", "0")], "from 1 to"),
        ("/v1/commitments", &[("after", "7")], "earlier page"),
        ("/v1/moves", &[], "`agent` is missing"),
        ("/v1/why", &[("utterance", "4")], "no utterance 4"),
        ("/v1/why", &[], "either"),
        ("/v1/diagram", &[("conversation", "c"), ("format", "png")], "`svg` or `mermaid`"),
    ] {
        let answer = service.get(path, query);
        answer.fails(400, "bad_request");
        assert!(answer.text.contains(cause), "{}", answer.text);
    }
    assert!(
        service.get("/v1/query", &[("goal", "X = 1 / 0")]).fails(422, "evaluation_failed").contains("division by zero")
    );
    assert_eq!(service.get("/v1/history", &[("after", &u64::MAX.to_string())]).ok()["history"], json!([]));
}

#[test]
fn health_and_metrics_tell_what_happened() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    [ACCEPT, PROPOSE, ACCEPT].into_iter().for_each(|said| _ = service.say(said));
    assert_eq!(service.get("/health", &[]).ok(), json!({"status": "ok"}));
    let metrics = service.get("/metrics", &[]).text;
    for sample in [
        r#"spondeo_utterances_total{outcome="recorded"} 2"#,
        r#"spondeo_utterances_total{outcome="refused"} 1"#,
        r#"spondeo_requests_total{route="/v1/utterances",status="422"} 1"#,
        "spondeo_stored_utterances 2",
        "# EOF",
    ] {
        assert!(metrics.lines().any(|line| line == sample), "{sample} is not in {metrics}");
    }
}

#[test]
fn the_rules_are_shown_without_their_facts() {
    let rules =
        "import deals.\nlimit(731).\nlimit(700 + 32).\n%! Too much.\nover(N) :- (limit(L), N = L + 1) or limit(N).";
    let site = Site::new(&[("own.dl", rules)]);
    let shown = site.serve(&["--rules", "own.dl"]).get("/v1/rules", &[("as", "ann")]).ok();
    let own: Vec<_> = shown["rules"].as_array().unwrap().iter().filter(|it| it["place"]["file"] == "own.dl").collect();
    assert_eq!(own.iter().map(|it| &it["doc"]).collect::<Vec<_>>(), ["Too much."]);
    assert!(!shown.to_string().contains("limit(7"));
}
