//! What-if, transactions, snapshots and history.

use fastrand::Rng;
use spondeo::{Dropped, Engine, Error, HistoryError, Limits, Rules, Snapshot, Utterance};

use crate::chatter;
use crate::common::{ask, engine, say};

const PAST: &str = "said(Seq, C, Time, Speaker, Addressee, Point)";

#[test]
fn what_if_gives_the_steps_that_would_follow_and_leaves_no_trace() {
    let (mut random, mut engine) = (Rng::with_seed(1), engine("import contract_net."));
    for _ in 0..30 {
        let before = (engine.snapshot(), ask(&mut engine, PAST));
        let plan = engine.supposing(|engine| chatter::converse(&mut random, engine, 3));
        let supposed = engine.what_if(&plan).unwrap();
        assert_eq!((engine.snapshot(), ask(&mut engine, PAST)), before);
        assert_eq!(plan.iter().map(|utterance| engine.apply(utterance).unwrap()).collect::<Vec<_>>(), supposed);
    }
}

/// A profile turns shortcuts off, so this holds them to the plans that they stand for.
#[test]
fn profiling_and_anticipating_change_no_step() {
    for name in chatter::SHIPPED {
        let [mut plain, mut profiled] = [(); 2].map(|()| engine(&format!("import {name}.")));
        profiled.start_profile();
        let mut random = Rng::with_seed(3);
        for _ in 0..400 {
            let utterance = chatter::utterance(&mut random, &mut plain);
            plain.anticipate([&utterance]);
            assert_eq!(plain.apply(&utterance).unwrap(), profiled.apply(&utterance).unwrap(), "{utterance}");
        }
        assert_eq!(plain.snapshot(), profiled.snapshot());
    }
}

#[test]
fn a_program_may_have_hundreds_of_events() {
    let chain: String = (0..300).map(|n| format!("e{}(X) :- e{n}(X), not stop(X).\n", n + 1)).collect();
    let mut engine = engine(&format!(
        "import pfp. state got(X). +got(X) :- e300(X).
         e0(X) :- informs(X). stop(X) :- informs(X), X = halt. {chain}"
    ));
    say(&mut engine, "a -> b: inform halt\na -> b: inform go");
    assert_eq!(ask(&mut engine, "got(X)"), ["X = go"]);
}

#[test]
fn a_restored_snapshot_carries_on_the_same() {
    let rules = Rules::load(["contract_net"]).unwrap();
    let (mut random, mut first) = (Rng::with_seed(2), Engine::with(&rules, Limits::default(), Dropped).unwrap());
    chatter::converse(&mut random, &mut first, 100);
    let snapshot: Snapshot = serde_json::from_str(&serde_json::to_string(&first.snapshot()).unwrap()).unwrap();
    let mut second = Engine::restore(first.rules(), Limits::default(), Dropped, &snapshot).unwrap();
    for _ in 0..100 {
        let utterance = chatter::utterance(&mut random, &mut first);
        assert_eq!(second.apply(&utterance).unwrap(), first.apply(&utterance).unwrap());
    }
    assert_eq!(second.snapshot(), first.snapshot());
}

#[test]
fn state_is_the_same_however_it_was_reached() {
    let (mut direct, mut roundabout) = (engine("import pfp."), engine("import pfp."));
    say(&mut direct, "a -> b: propose add(a, b, x); propose add(a, b, y)");
    say(&mut roundabout, "b -> a: propose add(a, b, z)\na -> b: counter add(a, b, y) rejecting add(a, b, z)");
    assert_ne!(direct.state(), roundabout.state());
    say(&mut roundabout, "a -> b: propose add(a, b, x)");
    assert_eq!(direct.state(), roundabout.state());
}

#[test]
fn reading_dropped_history_is_an_error() {
    let mut engine = Engine::with(&Rules::load(["pfp"]).unwrap(), Limits::default(), Dropped).unwrap();
    say(&mut engine, "a -> b: inform x");
    assert!(matches!(engine.query(PAST), Err(Error::History(HistoryError::Dropped))));
}

#[test]
fn history_is_kept_for_a_policy_that_reads_it() {
    let text = "import pfp. violation(P, repeated, again) :- tries_inform(P, X), said(_, _, _, _, _, inform(X)).";
    let mut engine = Engine::with(&Rules::from_text(text).unwrap(), Limits::default(), Dropped).unwrap();
    let steps = say(&mut engine, "a -> b: inform x\na -> b: inform y\na -> b: inform x");
    assert_eq!(steps.iter().map(|step| step.violations.len()).collect::<Vec<_>>(), [0, 0, 1]);
}

#[test]
fn an_utterance_reads_back_from_a_transcript_and_from_a_log() {
    let (mut random, mut engine) = (Rng::with_seed(3), engine("import pfp."));
    for mut utterance in chatter::converse(&mut random, &mut engine, 100) {
        utterance.speaker = random.choice(["Zoë O'Neil", "in", "time", "a: b\n", ""]).unwrap().into();
        utterance.id = random.bool().then(|| "one; two".into());
        utterance.meta = random.bool().then(|| serde_json::json!({"note": [1.50, "%\""]}).into());
        assert_eq!(utterance.to_string().parse::<Utterance>().unwrap(), utterance);
        assert_eq!(serde_json::from_str::<Utterance>(&serde_json::to_string(&utterance).unwrap()).unwrap(), utterance);
    }
}

#[test]
fn an_engine_can_move_to_another_thread() {
    let mut engine = engine("import pfp.");
    let worker = std::thread::spawn(move || say(&mut engine, "a -> b: propose add(a, b, x)"));
    assert_eq!(worker.join().unwrap()[0].turn, ["b"]);
}
