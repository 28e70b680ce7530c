//! The rules' own history and each agent's events, as the store's index finds them.

use spondeo::internal::{Archive, News, Replica};
use spondeo::store::Store;
use spondeo::{Engine, Entry, Limits, Outcome, Rules, Stranded, Utterance};

use crate::common::ask;
use crate::harness::Site;
use crate::store::{heavy, said};
use crate::timers::RULES;

const AGENTS: [&str; 4] = ["a", "b", "c", "an_agent_whose_name_is_too_long_to_be_a_key"];

fn random_utterance(random: &mut fastrand::Rng, now: u64) -> Utterance {
    let mut agents = AGENTS;
    random.shuffle(&mut agents);
    let point = match random.u8(..6) {
        0 => format!("inform notice({now})"),
        1 => format!("inform trust({})", agents[2]),
        2 => format!("inform break({})", now + 2),
        _ => format!("inform promise({}, {})", agents[2], random.u8(..9)),
    };
    heavy(said(&format!("{} -> {} in c{} at {now}: {point}", agents[0], agents[1], random.u8(..3))))
}

#[test]
fn a_store_with_timers_agrees_with_an_engine_across_batches_reopenings_and_changes_of_rules() {
    let (site, mut random) = (Site::new(&[]), fastrand::Rng::with_seed(5));
    let editions = ["", "% edited"].map(|end| Rules::from_text(&format!("{RULES}{end}")).unwrap());
    let open = |rules| Store::open(site.store(), rules, Limits::default()).unwrap();
    let (mut engine, mut store) = (Engine::new(&editions[0]).unwrap(), open(Some(&editions[0])));
    let (archive, mut replica) =
        (Archive::open(store.path()).unwrap(), Replica::open(store.path(), Limits::default()).unwrap());
    let mut streams = AGENTS.map(|agent| (archive.position(Some(agent), None).unwrap().unwrap(), Vec::new()));
    let mut timers = Vec::new();
    for now in 1..300 {
        let entry = Entry::Utterance(random_utterance(&mut random, now));
        let outcomes = engine.enter(&entry).unwrap();
        assert_eq!(store.enter(&entry).unwrap(), outcomes);
        timers.extend(
            outcomes.into_iter().filter_map(|it| if let Outcome::Timer(update) = it { Some(update) } else { None }),
        );
        if now == 150 {
            drop(store);
            store = open(None);
        } else if now % 70 == 0 {
            let rules = &editions[random.usize(..2)];
            assert_eq!(
                store.change_rules(rules, Stranded::Refuse).unwrap(),
                engine.change_rules(rules, Stranded::Refuse).unwrap()
            );
        } else if now % 23 == 0 {
            replica.catch_up().unwrap();
            assert_eq!(replica.explore(|replica| replica.state()), engine.state());
            for goal in ["missed(C, A, G, T)", "missed(c1, A, b, T)", "missed(C, a, G, T)", "missed(C, A, G, 20)"] {
                assert_eq!(replica.explore(|replica| ask(replica, goal)), ask(&mut engine, goal));
                let seen = |engine: &mut Engine| engine.seen_by(AGENTS[3]).query(goal).unwrap().to_rows();
                assert_eq!(replica.explore(seen), seen(&mut engine));
            }
        }
        let (position, events) = &mut streams[random.usize(..AGENTS.len())];
        events.extend(archive.events(position, None, 3).unwrap());
    }
    for (agent, (mut position, mut events)) in AGENTS.into_iter().zip(streams) {
        events.extend(archive.events(&mut position, None, usize::MAX).unwrap());
        assert!(events.iter().map(|event| event.number).eq(1..=events.len() as u64));
        let mut start = archive.position(Some(agent), Some(40)).unwrap().unwrap();
        assert_eq!(archive.events(&mut start, None, usize::MAX).unwrap(), events[40..]);
        let told: Vec<_> =
            events.iter().filter_map(|it| if let News::Update(it) = &it.news { Some(&**it) } else { None }).collect();
        let seen: Vec<_> = timers.iter().filter_map(|update| engine.seen_by(agent).cut(update)).collect();
        assert!(seen.len() > 40 && seen.iter().all(|update| told.contains(&update)));
    }
    archive.verify().unwrap();
}

#[test]
fn a_known_column_reads_only_its_rows_and_none_past_the_reader() {
    let (site, rules) = (Site::on_file(&[]), Rules::from_text(RULES).unwrap());
    let open = || Store::open(site.store(), Some(&rules), Limits::default()).unwrap();
    let mut store = open();
    for line in ["a -> b in one at 1: inform promise(g, 0)", "c -> d in two at 2: inform promise(h, 0)"] {
        store.apply(&said(line)).unwrap();
    }
    drop(store);
    let mut replica = Replica::open(site.store(), Limits::default()).unwrap();
    open().apply(&said("a -> b in one at 3: inform promise(g, 0)")).unwrap();
    // This is the timer's step in `two`. A read that touches it now fails.
    let file = rusqlite::Connection::open(site.path("spondeo.db")).unwrap();
    file.execute("UPDATE records SET value = x'00' WHERE number = 5", []).unwrap();
    for goal in ["missed(one, _, _, T)", "missed(_, a, _, T)", "missed(_, _, g, T)", "T = 1, missed(_, _, _, T)"] {
        assert_eq!(replica.explore(|engine| ask(engine, goal)), ["T = 1"]);
    }
    assert_eq!(replica.explore(|engine| engine.seen_by("g").query("missed(_, _, _, _)")).unwrap().len(), 1);
    assert!(replica.explore(|engine| engine.query("missed(two, _, _, T)")).is_err());
    replica.catch_up().unwrap();
    assert_eq!(replica.explore(|engine| ask(engine, "missed(one, _, _, T)")), ["T = 1", "T = 3"]);
}
