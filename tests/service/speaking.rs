//! `POST /v1/utterances`, what-if and the clock.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::common;
use crate::harness::{Site, line};

pub const PROPOSE: &str = "alice -> bob: propose add(bob, alice, pay(10))";
pub const ACCEPT: &str = "bob -> alice: accept add(bob, alice, pay(10))";

fn with_deadline(deadline: &str) -> String {
    format!(
        r#"{{"speaker":"alice","addressee":"bob","points":[{{"propose":{{"add":["bob","alice",{{"pay":[10]}}]}},{deadline}}}]}}"#
    )
}

#[test]
fn a_monitor_gets_what_run_prints_for_every_conformance_case() {
    for rules in ["pfp", "ask_time", "contract_net"] {
        let mut logs: Vec<_> =
            common::project("tests/conformance").join(rules).read_dir().unwrap().map(|it| it.unwrap().path()).collect();
        logs.retain(|path| path.extension().is_some_and(|it| it == "jsonl"));
        logs.sort();
        let mut log = String::new();
        for (case, path) in logs.iter().enumerate() {
            for text in std::fs::read_to_string(path).unwrap().lines() {
                let mut utterance: Value = serde_json::from_str(text).unwrap();
                utterance["conversation"] = format!("{case} {}", utterance["conversation"]).into();
                log += &format!("{utterance}\n");
            }
        }
        let site = Site::new(&[("all.jsonl", &log)]);
        let service = site.serve(&["--trust-times", "--rules", rules]);
        let steps: String = log.lines().map(|it| service.post("/v1/utterances?record=all", it).text + "\n").collect();
        assert!(steps.contains("\"code\"") || rules == "ask_time");
        assert_eq!(steps, site.run(&["run", "--json", "--rules", rules, "all.jsonl"]).stdout);
    }
}

#[test]
fn a_counter_that_misnames_the_old_offer_changes_nothing() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say(PROPOSE).ok();
    let before = (service.list("proposals"), service.list("history"));
    let refused = service.say("bob -> alice: counter add(bob, alice, pay(8)) rejecting add(bob, alice, pay(11))");
    refused.fails(422, "refused");
    assert_eq!(refused.json()["error"]["violations"][0]["code"], "no_open_proposal");
    assert_eq!((service.list("proposals"), service.list("history")), before);
    assert_eq!(service.say(ACCEPT).ok()["seq"], 2);
}

#[test]
fn the_service_stamps_the_time_so_a_late_acceptance_cannot_be_backdated() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
    let (mut events, before) = (service.events(&[]), now());
    let time = service.post("/v1/utterances", with_deadline(r#""reply_in":0.05"#)).ok()["time"].clone();
    assert!((before - 0.002..=now()).contains(&time.as_f64().unwrap()));
    let number = |json: &Value| json.to_string().parse::<spondeo::Number>().unwrap();
    let deadline = number(&service.list("proposals")[0]["deadline"]);
    assert_eq!(deadline.checked_sub(&number(&time)).unwrap().to_string(), "0.05");

    events.find(|event| event.kind == "overdue").unwrap();
    let late = service.say(&format!("bob -> alice at {time}: accept add(bob, alice, pay(10))")).ok();
    assert_eq!((&late["violations"][0]["code"], &late["added"]), (&json!("late_reply"), &json!([])));
    assert_eq!((service.list("history").len(), service.list("commitments").len()), (2, 0));
    service.post("/v1/clock", r#"{"time": 9999999999}"#).fails(403, "forbidden");
}

#[test]
fn a_simulation_moves_the_clock_itself() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    service.say("alice -> bob at 5: propose add(bob, alice, pay(10)) by 10").ok();
    service.say("bob -> alice at 50: accept add(bob, alice, pay(11))").fails(422, "refused");
    assert!(service.list("overdue").is_empty());
    assert_eq!(service.post("/v1/clock", r#"{"time": "1970-01-01T00:00:10Z"}"#).ok(), json!({"time": 10}));
    assert_eq!(service.post("/v1/clock", r#"{"time": 3}"#).ok(), json!({"time": 10}));
    assert_eq!(service.list("overdue").len(), 1);
}

#[test]
fn a_retry_gets_the_first_answer_also_after_a_restart() {
    let site = Site::new(&[]);
    let body = with_deadline(r#""reply_in":600"#).replacen('{', r#"{"id":"one","#, 1);
    let service = site.serve(&[]);
    let first = service.post("/v1/utterances", &body);
    assert!(!first.headers.contains_key("idempotent-replayed"));
    service.say("bob -> alice id one: accept add(bob, alice, pay(10))").ok();
    drop(service);

    let service = site.serve(&[]);
    let again = service.post("/v1/utterances", &body);
    assert_eq!((again.status, &again.text), (200, &first.text));
    assert_eq!(again.headers["idempotent-replayed"], "true");
    service.post("/v1/utterances", body.replace("600", "601")).fails(409, "id_taken");
    service.post("/v1/utterances", body.replace("[10]", "[11]")).fails(409, "id_taken");
    assert_eq!(service.list("history").len(), 2);
}

#[test]
fn of_two_crossing_messages_exactly_one_counts() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    for round in 0..20 {
        service.say(&format!("alice -> bob: propose add(bob, alice, pay({round}))")).ok();
        let lines =
            ["bob -> alice: accept", "alice -> bob: reject"].map(|it| format!("{it} add(bob, alice, pay({round}))"));
        let [accepted, withdrawn] = std::thread::scope(|scope| {
            lines.each_ref().map(|it| scope.spawn(|| service.say(it).status == 200)).map(|it| it.join().unwrap())
        });
        assert_ne!(accepted, withdrawn);
        assert_eq!(service.query(&format!("commitment(_, _, _, _, pay({round}))")) != json!([]), accepted);
    }
}

#[test]
fn what_if_answers_as_the_real_thing_would_and_leaves_no_trace() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let tried = service.post("/v1/what-if", format!("[{}, {}]", line(PROPOSE), line(ACCEPT))).ok();
    assert_eq!(service.post("/v1/what-if", line(ACCEPT)).ok()["steps"][0]["violations"][0]["code"], "no_open_proposal");
    assert!(service.list("commitments").is_empty());
    assert_eq!(tried["steps"], json!([service.say(PROPOSE).ok(), service.say(ACCEPT).ok()]));
}

#[test]
fn bodies_are_read_as_people_save_them() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&line(PROPOSE)).unwrap()).unwrap();
    let marked = format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n"));
    let expected = service.post("/v1/what-if", line(PROPOSE)).ok();
    assert_eq!(service.post("/v1/what-if", &marked).ok(), expected);
    assert_eq!(
        service.post("/v1/what-if", marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).ok(),
        expected
    );
}

#[test]
fn a_bad_body_is_told_its_cause() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let deep = format!(
        r#"{{"speaker":"a","addressee":"b","points":[{{"inform":{}}}],"reply_in":1}}"#,
        "[".repeat(200_000) + &"]".repeat(200_000)
    );
    for (body, cause) in [
        (String::new(), "EOF"),
        (line(PROPOSE) + "x", "trailing characters at line 1 column"),
        (r#"{"time": 3}"#.into(), "missing field `speaker`"),
        (with_deadline(r#""replyby":3"#), "did you mean `reply_by`"),
        (with_deadline(r#""reply_in":3,"reply_by":4"#), "has both"),
        (with_deadline(r#""reply_in":"2030-01-01T00:00:00Z""#), "not a number of seconds"),
        (with_deadline(r#""reply_in":-1"#), "not above 0"),
        (with_deadline(&format!(r#""reply_in":{}"#, "9".repeat(40))), "overflow"),
        (with_deadline(r#""reply_in":3"#).replace("propose", "accept"), "only `propose` and `counter`"),
        (deep, "nested more than"),
    ] {
        let message = service.post("/v1/utterances", body).fails(400, "bad_request");
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(service.post("/v1/utterances", b"\"\xff\"").fails(400, "bad_request"), "the body is not UTF-8");
    assert!(service.list("history").is_empty());
}

#[test]
fn data_that_looks_like_a_deadline_stays_data() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let points = json!([{"inform": {"reply_in": 3, "points": [{"reply_in": 4}]}}, {"inform": "\"reply_in\": 5"}]);
    service.post("/v1/utterances", json!({"speaker": "a", "addressee": "b", "points": points}).to_string()).ok();
    assert_eq!(service.list("history")[0]["utterance"]["points"], points);
}

#[test]
fn a_name_that_no_tool_takes_is_refused() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    for said in [r#"a -> b in "*": inform 1"#, r#"a -> "": inform 1"#] {
        assert!(service.say(said).text.contains("bad_request"), "{said}");
    }
    assert_eq!(service.say(PROPOSE).ok()["seq"], 1);
}

#[test]
fn what_if_says_which_utterance_would_be_refused() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let tried = |second| service.post("/v1/what-if", format!("[{}, {}]", line(PROPOSE), line(second))).ok();
    assert_eq!(tried(ACCEPT)["first_refused"], Value::Null);
    assert_eq!(tried("bob -> alice: accept add(bob, alice, pay(11))")["first_refused"], 1);
}
