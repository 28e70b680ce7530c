//! The stream of events.

use std::io::Write;
use std::net::TcpStream;

use serde_json::json;

use crate::harness::Site;
use crate::speaking::{ACCEPT, PROPOSE};

#[test]
fn a_stream_tells_of_changes_turns_and_overdue_replies() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    service.say("carol -> dan in earlier: inform hello").ok();
    let (all, bobs) = (service.events(&[]), service.events(&[("as", "bob")]));
    let elsewhere = service.events(&[("conversation", "elsewhere")]);
    let step = service.say("alice -> bob: propose add(bob, alice, go) by 10").ok();
    service.say("carol -> dan in elsewhere at 10: inform hello").ok();

    let all: Vec<_> = all.take(4).collect();
    let outline: Vec<_> = all.iter().map(|event| (event.id, event.kind.as_str())).collect();
    assert_eq!(outline, [(2, "step"), (3, "turn"), (4, "overdue"), (5, "step")]);
    assert_eq!(all[0].data["step"], step);
    assert_eq!(all[1].data, json!({"seq": 2, "conversation": "main", "agent": "bob"}));
    assert_eq!(all[2].data["debtor"], "bob");
    assert_eq!(
        bobs.take(3).map(|event| (event.id, event.data["seq"] == 1)).collect::<Vec<_>>(),
        [(1, true), (2, true), (3, true)]
    );
    assert_eq!(elsewhere.take(1).collect::<Vec<_>>(), all[3..]);
}

#[test]
fn a_stream_resumes_from_any_event_with_no_gap_also_after_a_crash() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    for time in 1..=6 {
        service
            .say(&format!("alice -> bob at {}: propose add(bob, alice, go({time})) by {}", time * 2, time * 2 + 1))
            .ok();
    }
    let all: Vec<_> = service.events(&[("after", "0")]).take(17).collect();
    assert!(all.iter().map(|event| event.id).eq(1..=17));
    drop(service);

    let service = site.serve(&["--trust-times"]);
    for id in 0..=17 {
        let resumed = service.with_header("last-event-id", &id.to_string()).events(&[("after", "0")]);
        assert_eq!(resumed.start, id as u64);
        assert_eq!(resumed.take(17 - id).collect::<Vec<_>>(), all[id..]);
    }
    for step in all.iter().filter(|event| event.kind == "step") {
        assert_eq!(service.events(&[("after_seq", &step.data["seq"].to_string())]).start, step.id);
    }
    service.get("/v1/events", &[("after", "18")]).fails(400, "bad_request");
    service.get("/v1/events", &[("after_seq", "7")]).fails(400, "bad_request");
}

#[test]
fn a_stream_that_starts_among_many_writers_misses_nothing() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    std::thread::scope(|scope| {
        for writer in 0..8 {
            let service = &service;
            scope.spawn(move || (0..40).for_each(|it| _ = service.say(&format!("a{writer} -> b: inform {it}")).ok()));
        }
        let numbers = service.events(&[("after", "0")]).take(320).map(|event| event.data["seq"].as_u64().unwrap());
        assert!(numbers.eq(1..=320));
    });
}

#[test]
fn a_deadline_that_passes_while_the_service_is_down_fires_once() {
    let site = Site::new(&[("past.conv", "alice -> bob at 1: propose add(bob, alice, go) by 2\n")]);
    site.output(&["import", "past.conv"]);
    for _ in 0..2 {
        let service = site.serve(&[]);
        assert_eq!(service.events(&[("after", "2")]).next().unwrap().kind, "overdue");
    }
    let service = site.serve(&[]);
    service.say(PROPOSE).ok();
    assert_eq!(service.events(&[("after", "3")]).next().unwrap().kind, "step");
}

#[test]
fn a_reader_that_reads_nothing_holds_up_neither_speakers_nor_readers_nor_the_stop() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let stall = |_| {
        let mut stream = TcpStream::connect(service.address()).unwrap();
        write!(stream, "GET /v1/events?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream
    };
    let (_stalled, slow): (Vec<_>, _) = ((0..5).map(stall).collect(), service.events(&[]));
    // Far more than a socket's buffers hold.
    let long = json!({"speaker": "a", "addressee": "b", "points": [{"inform": "x".repeat(500_000)}]}).to_string();
    (0..30).for_each(|_| _ = service.post("/v1/utterances", &long).ok());
    let mut prompt = service.events(&[]);
    service.say(PROPOSE).ok();
    assert_eq!(prompt.next().unwrap().id, 31);
    assert!(slow.take(32).map(|event| event.id).eq(1..=32));
    assert!(service.terminate().success());
}

#[test]
fn a_stop_ends_streams_and_leaves_one_file() {
    let site = Site::on_file(&[]);
    let service = site.serve(&[]);
    [PROPOSE, ACCEPT].into_iter().for_each(|said| _ = service.say(said).ok());
    let events = service.events(&[]);
    assert_eq!(service.list("commitments").len(), 1);
    assert!(service.terminate().success());
    assert_eq!(events.map(|event| event.data["error"]["code"].clone()).collect::<Vec<_>>(), ["unavailable"]);
    assert!(!site.path("spondeo.db-wal").exists());
}
