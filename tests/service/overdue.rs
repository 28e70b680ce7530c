//! `overdue` is announced for the rows of any rule, once each, and as soon as they hold.

use std::collections::BTreeSet;

use fastrand::Rng;
use spondeo::internal::{Archive, News};
use spondeo::store::{Store, StoreError, Submission};
use spondeo::{Engine, Entry, Filter, Limits, Number, Overdue, Rules, Utterance};

/// `inform job(Name, Time)` starts a job, `inform stop(Name)` ends it, and `inform pause` flips a switch.
const JOBS: &str = "import pfp.
    state job(Conversation, Debtor, Creditor, Name, Time) seen by Debtor, Creditor.
    state paused(Conversation).
    +job(C, D, A, N, T) :- between(C, D, A, _), informs(job(N, T)).
    -job(C, D, A, N, T) :- between(C, D, A, _), informs(stop(N)), job(C, D, A, N, T).
    +paused(C) :- between(C, _, _, _), informs(pause), not paused(C).
    -paused(C) :- between(C, _, _, _), informs(pause), paused(C).
";

/// Each changes only at whole seconds or just after, and says when in a way that can be solved.
const SOLVED: [&str; 12] = [
    "",
    "overdue(C, D, A, N) :- job(C, D, A, N, T), now(Now), T <= Now.",
    "overdue(C, D, A, N) :- job(C, D, A, N, T), now(Now), Now - T > 3.",
    "overdue(C, D, A, N) :- job(C, D, A, N, T), now(Now), Days = (Now - T) / 3, Days >= 1, Now < T + 9.",
    "overdue(C, D, A, N) :- job(C, D, A, N, T), now(Now), T <= Now, not paused(C).",
    "overdue(C, D, A, N) :- job(C, D, A, N, _), paused(C).",
    "grace(2). late(C, N) :- job(C, _, _, N, T), grace(G), now(Now), T + G <= Now.
     overdue(C, D, A, N) :- late(C, N), job(C, D, A, N, _).",
    "early(C, D) :- job(C, D, _, _, T), now(Now), Now < T. overdue(C, D, A, all) :- job(C, D, A, _, _), not early(C, D).",
    "overdue(C, D, A, many) :- job(C, D, A, _, _), now(Now), count { job(_, D, _, _, T), T <= Now } >= 2.",
    "overdue(C, D, A, N) :- said(_, C, T, D, A, inform(stop(N))), now(Now), T + 2 <= Now.",
    "history ended(C, D, A, N, T). +ended(C, D, A, N, T) :- between(C, D, A, _), informs(stop(N)), now(T).
     overdue(C, D, A, N) :- ended(C, D, A, N, T), now(Now), T + 2 <= Now.",
    "timer ends for job at Time. +job(C, A, D, again, T + 3) :- ends(C, D, A, N, T), N != again.
     overdue(C, D, A, N) :- job(C, D, A, N, T), now(Now), T + 1 <= Now.",
];

/// These are looked at wherever the clock stops.
const POLLED: [&str; 3] = [
    "overdue(C, D, A, N) :- job(C, D, A, N, T), now(Now), (Now - T) mod 4 >= 2.",
    "age(C, N, Now - T) :- job(C, _, _, N, T), now(Now). overdue(C, D, A, N) :- job(C, D, A, N, _), age(C, N, Age), Age > 2.",
    "late(C, D) :- job(C, D, _, _, T), now(Now), T <= Now. late(C, A) :- late(C, D), job(C, D, A, _, _).
     overdue(C, D, A, N) :- late(C, D), job(C, D, A, N, _).",
];

fn utterance(random: &mut Rng, time: i64) -> Utterance {
    let [speaker, addressee] = random.choice([["ann", "bob"], ["bob", "ann"], ["bob", "cy"]]).unwrap();
    let (conversation, name, due) = (random.choice(["a", "b"]).unwrap(), random.u8(..3), time + random.i64(-1..8));
    let point = match random.u8(..9) {
        0..3 => format!("inform job({name}, {due})"),
        3 | 4 => format!("inform stop({name})"),
        5 => "inform pause".into(),
        6 | 7 => format!("propose add(ann, bob, x{name}) by {}", due + 2),
        _ => format!("reject add(ann, bob, x{name})"),
    };
    format!("{speaker} -> {addressee} in {conversation} at {time}: {point}").parse().unwrap()
}

fn words(late: &Overdue) -> String {
    format!("{} {} {} {}", late.conversation, late.debtor, late.creditor, late.operation)
}

/// Takes an entry, and gives the rows that the whole view has gained.
fn gained(engine: &mut Engine, held: &mut BTreeSet<String>, entry: &Entry) -> Vec<String> {
    engine.enter(entry).unwrap();
    let before = std::mem::replace(held, engine.view().overdue(Filter::default()).unwrap().iter().map(words).collect());
    held.difference(&before).cloned().collect()
}

fn announced(path: &std::path::Path) -> Vec<(u64, String)> {
    let archive = Archive::open(path).unwrap();
    let events = archive.events(&mut archive.position(None, Some(0)).unwrap().unwrap(), None, usize::MAX).unwrap();
    let late = events
        .iter()
        .filter_map(|it| if let News::Overdue(late) = &it.news { Some((it.seq, words(late))) } else { None });
    let mut late: Vec<_> = late.collect();
    late.sort();
    late
}

#[test]
fn the_events_are_those_of_looking_at_the_whole_view_all_the_time() {
    for (extra, seed) in SOLVED.iter().chain(&POLLED).zip(0..) {
        let (folder, rules) = (tempfile::tempdir().unwrap(), Rules::from_text(&format!("{JOBS} {extra}")).unwrap());
        let open = || Store::open(folder.path().join("store.db"), Some(&rules), Limits::default()).unwrap();
        let (mut random, mut store, mut engine) = (Rng::with_seed(seed), open(), Engine::new(&rules).unwrap());
        let (mut time, mut held, mut expected) = (0, BTreeSet::new(), Vec::new());
        for count in 0..60 {
            let (since, is_polled) = (time, POLLED.contains(extra));
            time += random.i64(0..5);
            let halves = (2 * since..=2 * time).filter(|half| !is_polled || half % 2 == 0);
            let ticks = halves.map(|half| Entry::Clock(Number::from(half).checked_div(&2.into()).unwrap()));
            let said = utterance(&mut random, time);
            for entry in ticks.chain([Entry::Utterance(said.clone())]) {
                let late = gained(&mut engine, &mut held, &entry);
                expected.extend(late.into_iter().map(|row| (engine.seq(), row)));
            }
            (since..time).filter(|_| is_polled).for_each(|second| store.advance(second).unwrap());
            // A refusal takes back the time that passed before it, and a restart neither repeats nor forgets.
            let refused = format!("ann -> bob at {}: accept add(a, b, c)", time + 5).parse().unwrap();
            assert!(matches!(store.submit(&Submission::new(refused)), Err(StoreError::Refused(_))));
            if count % 25 == 24 {
                drop(store);
                store = open();
            }
            store.apply(&said).unwrap();
        }
        expected.sort();
        assert!(extra.is_empty() || expected.iter().any(|(_, row)| !row.contains("add(")), "{extra}");
        assert_eq!(announced(store.path()), expected, "{extra}");
    }
}

#[test]
fn a_bad_value_in_one_row_hides_no_other() {
    let (folder, rules) = (tempfile::tempdir().unwrap(), Rules::from_text(&format!("{JOBS} {}", SOLVED[2])).unwrap());
    let mut store = Store::open(folder.path().join("store.db"), Some(&rules), Limits::default()).unwrap();
    store.apply(&"ann -> bob: inform job(bad, soon); inform job(good, 10)".parse().unwrap()).unwrap();
    assert_eq!(store.next_deadline(), Some("13.001".parse().unwrap()));
    store.advance(13).unwrap();
    assert_eq!(announced(store.path()), []);
    store.advance(14).unwrap();
    assert_eq!((announced(store.path()), store.next_deadline()), (vec![(1, "main ann bob good".into())], None));
}
