//! The store through the library.

use spondeo::internal::{Archive, News, Replica};
use spondeo::store::{Store, StoreError, Submission};
use spondeo::{Engine, Limits, Rules, Selection, Utterance};

use crate::common;
use crate::harness::{Site, eventually};
use crate::speaking::{ACCEPT, PROPOSE};

pub fn said(transcript: &str) -> Utterance {
    transcript.parse().unwrap()
}

fn open(site: &Site, rules: Option<&Rules>) -> Store {
    Store::open(site.store(), rules, Limits::default()).unwrap()
}

/// The same with a long `meta`, so that few utterances make a batch for the index.
pub fn heavy(utterance: Utterance) -> Utterance {
    Utterance { meta: Some(format!("\"{}\"", "x".repeat(50_000)).parse().unwrap()), ..utterance }
}

/// Its time may be before the clock, its deadline past, and its reply to nothing.
fn random_utterance(random: &mut fastrand::Rng, now: i64) -> Utterance {
    let mut agents = ["a", "b", "c"];
    random.shuffle(&mut agents);
    let operation =
        format!("{}(a, b, {})", ["add", "add", "delete"][random.usize(..3)], ["get_time", "go"][random.usize(..2)]);
    let point = match random.u8(..6) {
        0 => format!("propose {operation}"),
        1 => format!("propose {operation} by {}", now + random.i64(-3..20)),
        2 => format!("counter add(b, a, go) rejecting {operation} by {}", now + random.i64(1..9)),
        3 => format!("reject {operation}"),
        _ => format!("accept {operation}"),
    };
    said(&format!("{} -> {} in c{} at {}: {point}", agents[0], agents[1], random.u8(..2), now + random.i64(-5..3)))
}

#[test]
fn a_store_that_is_reopened_and_fails_at_random_agrees_with_an_engine() {
    let reads_history = "import ask_time. violation(I, chatty, \"hush\") :- \
        utters(I, reject(_), _), utterance(C, A, _, _), N = count { said(_, C, _, A, _, _) }, M = N / 7, M in [1, 2, 9].";
    for (seed, text) in [(1, "import ask_time."), (2, reads_history)] {
        let (site, rules, mut random) =
            (Site::new(&[]), Rules::from_text(text).unwrap(), fastrand::Rng::with_seed(seed));
        let (mut engine, mut store) = (Engine::new(&rules).unwrap(), open(&site, Some(&rules)));
        let mut replica = Replica::open(store.path(), Limits::default()).unwrap();
        for now in 0..120 {
            let batch: Vec<_> = (0..random.usize(1..12)).map(|_| random_utterance(&mut random, now * 2)).collect();
            let (fails, mut steps) = (random.u8(..5) == 0, Vec::new());
            let outcome = store.group(|group| {
                for utterance in &batch {
                    let submission =
                        Submission { admission: spondeo::store::Admission::All, ..Submission::new(utterance.clone()) };
                    steps.push(group.submit(&submission)?.step);
                }
                if fails { Err(StoreError::Full) } else { Ok(()) }
            });
            assert_eq!(outcome.is_err(), fails);
            if !fails {
                assert_eq!(steps, batch.iter().map(|it| engine.apply(it).unwrap()).collect::<Vec<_>>());
            }
            match random.u8(..30) {
                0 => {
                    drop(store);
                    store = open(&site, None);
                }
                1..4 => {
                    store.advance(now * 2 + 1).unwrap();
                    engine.advance(now * 2 + 1).unwrap();
                }
                4..8 => {
                    replica.catch_up().unwrap();
                    assert_eq!(replica.explore(|replica| replica.snapshot()), engine.snapshot());
                }
                _ => {}
            }
            assert_eq!(store.engine().snapshot(), engine.snapshot());
        }
        for agent in ["a", "b"] {
            let history = |engine: &mut Engine| engine.seen_by(agent).history(Some("c1")).unwrap();
            assert_eq!(store.explore(history), history(&mut engine));
        }
        let mut log = Vec::new();
        Archive::open(store.path()).unwrap().export::<Box<dyn std::error::Error>>(&mut log).unwrap();
        let mut replayed = Engine::new(&rules).unwrap();
        common::say(&mut replayed, &String::from_utf8(log).unwrap());
        assert_eq!(replayed.snapshot(), engine.snapshot());
    }
}

#[test]
fn opening_replays_only_what_follows_the_snapshot() {
    let site = Site::on_file(&[]);
    let mut store = open(&site, None);
    let submit_all = |group: &mut spondeo::internal::Group<'_>| {
        (0..100).try_for_each(|_| group.submit(&Submission::new(heavy(said("a -> b: inform 1")))).map(drop))
    };
    store.group(submit_all).unwrap();
    store.apply(&said(PROPOSE)).unwrap();
    // With the writer still open, as after a crash, a reader would trip over this row if it read it.
    let file = rusqlite::Connection::open(store.path()).unwrap();
    let is_saved = "SELECT 1 FROM properties WHERE key = CAST('snapshot' AS BLOB)";
    eventually(|| file.query_row(is_saved, [], |_| Ok(())).ok());
    file.execute("UPDATE records SET value = x'00' WHERE number = 50", []).unwrap();
    let mut replica = Replica::open(store.path(), Limits::default()).unwrap();
    assert_eq!(replica.explore(|engine| common::ask(engine, "turn(main, A)")), ["A = bob"]);
    let error = replica.explore(|engine| engine.query("said(N, _, _, _, _, _)")).unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
}

#[test]
fn a_store_that_crashes_after_a_snapshot_in_the_background_opens_as_it_was() {
    let timers = "import ask_time. state pending(Agent, At). timer expires for pending at At. \
        +pending(A, T + 9) :- utterance(_, A, _, T). -pending(A, At) :- expires(A, At).";
    let [first, second] = ["import ask_time.", timers].map(|text| Rules::from_text(text).unwrap());
    let (site, mut random) = (Site::on_file(&[]), fastrand::Rng::with_seed(4));
    let mut store = open(&site, Some(&first));
    let file = rusqlite::Connection::open(store.path()).unwrap();
    let manifest = "SELECT value FROM properties WHERE key = CAST('snapshot' AS BLOB)";
    let saved = || file.query_row(manifest, [], |row| row.get::<_, Vec<u8>>(0)).ok();
    // Each round goes on until there is a new snapshot. The first under each set of rules takes a replay.
    let mut now = 0;
    for round in 0..4 {
        let before = saved();
        if round == 2 {
            store.change_rules(&second, spondeo::Stranded::Refuse).unwrap();
        }
        eventually(|| {
            now += 2;
            let fails = now % 14 == 0;
            let outcome = store.group(|group| {
                for _ in 0..10 {
                    let submission = Submission::new(heavy(random_utterance(&mut random, now)));
                    group.submit(&Submission { admission: spondeo::store::Admission::All, ..submission })?;
                }
                if fails { Err(StoreError::Full) } else { Ok(()) }
            });
            assert_eq!(outcome.is_err(), fails);
            (saved() != before).then_some(())
        });
        let copy = site.path(&format!("{round}.db"));
        Archive::open(store.path()).unwrap().back_up(&copy).unwrap();
        let reopened = Store::open(&copy, None, Limits::default()).unwrap();
        assert_eq!(reopened.engine().snapshot(), store.engine().snapshot());
        drop(reopened);
        Archive::open(&copy).unwrap().verify().unwrap();
    }
}

#[test]
fn records_are_found_alike_before_and_after_they_are_indexed() {
    let (site, mut random) = (Site::new(&[]), fastrand::Rng::with_seed(3));
    let (mut store, mut all) = (open(&site, None), Vec::<Utterance>::new());
    let archive = Archive::open(store.path()).unwrap();
    for round in 0..16 {
        let mut line =
            |id| format!("a{} -> a{} in c{} id {id}: inform 1", random.u8(..3), random.u8(3..6), random.u8(..3));
        let batch: Vec<_> = (all.len()..all.len() + 90)
            .map(|id| if id % 3 == 0 { heavy(said(&line(id))) } else { said(&line(id)) })
            .collect();
        // Each batch fails once, so some postings are undone too.
        for fails in [true, false] {
            let outcome = store.group(|group| {
                batch.iter().for_each(|it| assert!(!group.submit(&Submission::new(it.clone())).unwrap().is_retry));
                if fails { Err(StoreError::Full) } else { Ok(()) }
            });
            assert_eq!(outcome.is_err(), fails);
        }
        all.extend(batch);
        if round % 7 == 0 {
            drop(store);
            store = open(&site, None);
        }
        for index in [0, random.usize(..all.len()), all.len() - 1] {
            let receipt = store.submit(&Submission::new(all[index].clone())).unwrap();
            assert_eq!((receipt.is_retry, receipt.step.seq), (true, index as u64 + 1));
        }
        for (conversation, witness) in [(Some("c1"), None), (None, Some("a1")), (Some("c2"), Some("a4"))] {
            let (selection, after) = (Selection { conversation, witness }, random.u64(..all.len() as u64 / 4));
            let numbered = (1..).zip(all.iter().filter(|it| witness.is_none_or(|agent| it.is_witnessed_by(agent))));
            let chosen = numbered.filter(|(seq, it)| *seq > after && selection.includes(it));
            let (expected, mut found) = (chosen.map(|(seq, it)| (seq, it.id.clone())).collect::<Vec<_>>(), Vec::new());
            if let Some(mut position) = archive.position_after_utterance(witness, after).unwrap() {
                let events = archive.events(&mut position, conversation, usize::MAX).unwrap().into_iter();
                found.extend(events.filter_map(|it| if let News::Step(step) = it.news { Some(*step) } else { None }));
            }
            assert_eq!(found.iter().map(|it| (it.seq, it.utterance.id.clone())).collect::<Vec<_>>(), expected);
            assert_eq!(archive.latest(selection, found.len()).unwrap(), found);
        }
    }
    archive.verify().unwrap();
    if let Some(file) = site.is_on_file().then(|| rusqlite::Connection::open(store.path()).unwrap()) {
        assert!(file.execute("DELETE FROM postings WHERE number = 9", []).unwrap() > 0 && archive.verify().is_err());
    }
}

#[test]
fn a_refusal_within_a_group_spoils_nothing_and_a_retry_within_one_is_seen() {
    let site = Site::new(&[]);
    let mut store = open(&site, None);
    let lines = [
        ACCEPT,
        "alice -> bob id 1: propose add(bob, alice, pay(10))",
        "alice -> bob id 1.0: propose add(bob, alice, pay(10.0))",
        ACCEPT,
    ];
    let answers = store.group::<_, StoreError>(|group| Ok(lines.map(|it| group.submit(&Submission::new(said(it))))));
    let outline = answers.unwrap().map(|answer| answer.ok().map(|receipt| (receipt.step.seq, receipt.is_retry)));
    assert_eq!(outline, [None, Some((1, false)), Some((1, true)), Some((2, false))]);
    let latest = Archive::open(store.path()).unwrap().latest(Selection::default(), 5).unwrap();
    assert_eq!(latest.iter().map(|it| it.seq).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn what_was_admitted_under_wide_limits_is_still_there_under_narrow_ones() {
    let site = Site::new(&[]);
    let deep = format!("a -> b: propose add(b, a, {}x{})", "f(".repeat(200), ")".repeat(200));
    let wide = Limits { depth: Limits::DEEPEST, ..Limits::default() };
    std::thread::Builder::new()
        .stack_size(8 << 20)
        .spawn(move || {
            let mut store = Store::open(site.store(), None, wide).unwrap();
            store.apply(&said(&deep)).unwrap();
            let mut replica = Replica::open(store.path(), Limits::default()).unwrap();
            assert_eq!(replica.explore(|engine| engine.state()), store.engine().state());
            drop(store);
            assert_eq!(open(&site, None).engine().seq(), 1);
        })
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn the_library_the_repl_and_the_service_open_the_same_store() {
    let site = Site::new(&[]);
    open(&site, None).apply(&said(PROPOSE)).unwrap();
    assert_eq!(site.pipe(&["--store", site.store().to_str().unwrap()], &format!("{ACCEPT}\n")).status, 0);
    let service = site.serve(&[]);
    assert_eq!(service.say("bob -> alice: propose delete(bob, alice, pay(10))").ok()["seq"], 3);
    assert!(matches!(Store::open(site.store(), None, Limits::default()), Err(StoreError::InUse)));
    drop(service);
    assert_eq!(open(&site, None).explore(|engine| common::ask(engine, "turn(main, A)")), ["A = alice"]);
}
