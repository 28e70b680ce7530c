//! Steps that nobody said, and steps that others took: who hears of them, and when.

use serde_json::{Value, json};

use crate::harness::{Client, Site};

/// A promise is hidden from the one who hears it, and its breach is told to a guarantor. A notice is for everyone.
pub const RULES: &str = r#"import pfp.
state promised(Conversation, Debtor, Guarantor, Due) seen by Debtor.
+promised(C, A, G, T + In) :- utterance(C, A, _, T), utters(_, inform(promise(G, In)), _).
timer falls_due for promised at Due.
history missed(Conversation, Debtor, Guarantor, Time) seen by Debtor, Guarantor.
-promised(C, A, G, T) :- falls_due(C, A, G, T).
+missed(C, A, G, T) :- falls_due(C, A, G, T).
state notice(Text).
public notice.
+notice(X) :- utters(_, inform(notice(X)), _).
state broken(Divisor, Due).
+broken(0, T) :- utters(_, inform(break(T)), _).
timer breaks for broken at Due.
+notice(Y) :- breaks(X, _), Y = 1 / X.
violation(I, unreliable, "no") :- utters(I, inform(trust(A)), _), missed(_, A, _, _).
"#;

fn site() -> Site {
    Site::new(&[("timers.dl", RULES)])
}

/// All of a reader's events so far, each as its kind and the facts that it gained.
pub fn outline(service: &Client, reader: &[(&str, &str)]) -> Vec<String> {
    let (count, query) = (service.events(reader).start, [reader, &[("after", "0")]].concat());
    let events = service.events(&query).take(count as usize).zip(1..).map(|(event, id)| {
        assert_eq!(event.id, id);
        let gained = event.data["update"]["gained"].as_array().into_iter().flatten();
        gained.fold(event.kind, |line, fact| format!("{line} {}", fact.as_object().unwrap().keys().next().unwrap()))
    });
    events.collect()
}

#[test]
fn every_agent_whose_view_changes_hears_of_it_in_its_own_numbering() {
    let site = site();
    let mut service = site.serve(&["--rules", "timers.dl", "--trust-times"]);
    let mut stranger = service.events(&[("as", "zed")]);
    service.say("ann -> bob in job at 1: inform promise(gus, 4)").ok();
    service.say("ann -> bob at 2: inform notice(sale); propose add(bob, ann, buy)").ok();
    assert_eq!(stranger.next().unwrap().data["update"]["gained"], json!([{"notice": ["sale"]}]));
    assert_eq!(service.say("gus -> bob at 9: inform hello").ok()["seq"], 3);
    // The second time is from the index on disk and the snapshot.
    for _ in 0..2 {
        assert_eq!(outline(&service, &[]), ["step", "step", "turn", "update missed", "step"]);
        assert_eq!(outline(&service, &[("as", "ann")]), ["step", "step", "update missed"]);
        assert_eq!(outline(&service, &[("as", "bob")]), ["step", "step", "turn", "step"]);
        assert_eq!(outline(&service, &[("as", "gus")]), ["update notice", "update missed", "step"]);
        assert_eq!(outline(&service, &[("as", "zed")]), ["update notice"]);

        let history = service.get("/v1/history", &[("as", "gus")]).ok()["history"].take();
        let (missed, said) = (&history[1], &history[2]);
        assert_eq!((&missed["after_seq"], &missed["update"]["time"], &said["seq"]), (&json!(0), &json!(5), &json!(1)));
        assert_eq!((&missed["update"]["timer"], &missed["update"]["lost"]), (&Value::Null, &json!([])));
        // The notice does not say which conversation it came from, so no filter may.
        assert_eq!(service.get("/v1/history", &[("as", "zed"), ("conversation", "main")]).ok()["history"], json!([]));
        assert_eq!(
            service.get("/v1/history", &[("as", "gus"), ("conversation", "job")]).ok()["history"],
            json!([missed])
        );
        let (mut paged, mut after) = (Vec::new(), json!("0"));
        while let Some(cursor) = after.as_str() {
            let page = service.get("/v1/history", &[("as", "gus"), ("limit", "1"), ("after", cursor)]).ok();
            paged.push(page["history"][0].clone());
            after = page["next"].clone();
        }
        assert_eq!(json!(paged), history);

        for (agent, count) in [("gus", 1), ("bob", 0)] {
            let answers = service.get("/v1/query", &[("as", agent), ("goal", "missed(_, ann, _, T)")]).ok();
            assert_eq!(answers["answers"].as_array().unwrap().len(), count);
        }
        service.say("bob -> gus: inform trust(ann)").fails(422, "refused");
        assert!(service.terminate().success());
        service = site.serve(&["--trust-times"]);
    }
}

#[test]
fn a_timer_fires_by_the_wall_clock_and_wakes_a_waiting_agent() {
    let site = site();
    let service = site.serve(&["--rules", "timers.dl"]);
    let mut events = service.events(&[("as", "gus")]);
    let said = service.say("ann -> bob in job: inform promise(gus, 0.5)").ok();
    let woken = service
        .tool("wait_for_my_turn", json!({"agent": "gus", "conversation": "*", "after_event": 0, "timeout": 100}));
    assert_eq!((&woken["status"], &woken["event"]), (&json!("changed"), &json!(1)), "{woken}");
    assert!(woken["updates"][0]["gained"][0].as_str().unwrap().starts_with("missed(job, ann, gus,"));
    let time = events.next().unwrap().data["update"]["time"].as_f64().unwrap();
    assert!((time - said["time"].as_f64().unwrap() - 0.5).abs() < 1e-4);
    let again =
        service.tool("wait_for_my_turn", json!({"agent": "gus", "conversation": "*", "after_event": 1, "timeout": 0}));
    assert_eq!(again["status"], "timeout");
}

#[test]
fn timers_that_came_due_while_the_service_was_down_fire_once_and_one_that_fails_stops_nothing() {
    let site = site();
    site.pipe(&["import", "-", "--rules", "timers.dl"], "ann -> bob at 1: inform promise(gus, 4); inform break(3)\n");
    let service = site.serve(&[]);
    assert_eq!(service.query("missed(_, _, _, T)"), json!([{"T": 5}]));
    let failure = service.events(&[("after", "1")]).next().unwrap().data["update"].take();
    assert!(failure["error"].as_str().unwrap().contains("zero") && failure["time"] == 3, "{failure}");
    service.say("ann -> bob: inform hello").ok();
    assert!(std::fs::read_to_string(site.path("errors")).unwrap().contains("the timer breaks(0, 3) failed"));
    drop(service);
    assert_eq!(outline(&site.serve(&[]), &[]), ["step", "update", "update missed", "step"]);
    let replayed = site.pipe(&["query", "--log", "-", "missed(_, _, _, T)"], &site.output(&["export"]));
    assert_eq!(replayed.stdout, "T = 5\n");
}

#[test]
fn a_store_far_ahead_of_the_wall_clock_is_not_served_until_it_is_repaired() {
    let log = "ann -> bob at 5: inform hello\nann -> bob at 1800000000000 id 1: propose add(bob, ann, go) by 1800000000000.2\n";
    let site = Site::new(&[("log.conv", log)]);
    let ann = site.token("ann");
    site.output(&["import", "log.conv"]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let refused = site.run(&["serve", "--listen", &taken.local_addr().unwrap().to_string()]).stderr;
    assert!(refused.contains("utterance 2 (ann -> bob in main)") && refused.contains("repair-clock"), "{refused}");
    assert!(site.output(&["repair-clock", "fixed.db"]).starts_with("1 entry moved"));

    let service = site.serve(&["--store", "fixed.db"]);
    service.get("/v1/history", &[]).fails(401, "unauthorized");
    assert_eq!(service.with_token(&ann).events(&[("after", "2")]).next().unwrap().kind, "overdue");
    drop(service);
    for log in ["time 1800000000000\n", "a -> b at 1800000000000: inform 1\n"] {
        let ran = site.pipe(&["import", "-", "--store", "fixed.db"], log);
        assert!(ran.status == 2 && ran.stderr.contains("line 1") && ran.stderr.contains("milliseconds"), "{ran:?}");
    }
}

#[test]
fn a_store_remembers_that_it_was_served_on_the_wall_clock() {
    for (options, status) in [(&[][..], 2), (&["--trust-times"], 0)] {
        let site = Site::new(&[]);
        drop(site.serve(options));
        assert_eq!(site.pipe(&["import", "-"], "time 1800000000000\n").status, status);
    }
}
