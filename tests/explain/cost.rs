//! How much history a question reads, and what stops one that would take too much.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use spondeo::explain::Depth;
use spondeo::{Engine, History, HistoryError, InMemory, Limits, Retention, Rules, Said, Selection};

use crate::common::{engine, say};
use crate::support::{FINES, LIMIT, assert_has};

/// Stands for a store, and counts the utterances that it hands over.
struct Counted(InMemory, Arc<AtomicUsize>);

impl History for Counted {
    fn retention(&self) -> Retention {
        Retention::External
    }

    fn append(&mut self, said: Said) {
        self.0.append(said);
    }

    fn read(
        &mut self,
        which: Selection<'_>,
        visit: &mut dyn FnMut(&Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        self.0.read(which, &mut |said| {
            self.1.fetch_add(1, Ordering::Relaxed);
            visit(said)
        })
    }

    fn read_numbered(
        &mut self,
        which: Selection<'_>,
        after: u64,
        visit: &mut dyn FnMut(u64, &Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        self.0.read_numbered(which, after, &mut |number, said| {
            self.1.fetch_add(1, Ordering::Relaxed);
            visit(number, said)
        })
    }
}

fn deals(count: usize) -> String {
    let deal = |n| format!("a -> b in c{n}: propose add(b, a, pay(1))\nb -> a in c{n}: accept add(b, a, pay(1))\n");
    (0..count).map(deal).collect()
}

#[test]
fn a_question_about_one_conversation_reads_only_that() {
    let own = format!("{FINES}+missed(C, D, 0) :- between(C, D, _, _), C in [x, y], not missed(C, D, _).");
    for rules in ["import pfp.", "import contract_net.", &own] {
        let read = Arc::new(AtomicUsize::new(0));
        let history = Counted(InMemory::default(), Arc::clone(&read));
        let mut engine = Engine::with(&Rules::from_text(rules).unwrap(), Limits::default(), history).unwrap();
        say(&mut engine, &deals(300));
        for agent in [None, Some("b")] {
            let mut view = if let Some(agent) = agent { engine.seen_by(agent) } else { engine.view() };
            let supposed = "b -> a in c250: accept add(b, a, pay(2))";
            for question in ["commitment(c250, _, _, _, _)", "commitment(c250, _, _, _, pay(2))", "502", supposed] {
                assert_has(&view.explain(question, Depth::FULL).unwrap().to_string(), "utterance 50");
                assert!(read.swap(0, Ordering::Relaxed) <= 6, "{question} as {agent:?}");
            }
            assert_eq!(view.diagram("c250").unwrap().rows.len(), 2);
            assert!(read.swap(0, Ordering::Relaxed) <= 6);
        }
    }
}

#[test]
fn a_question_about_one_pair_reads_and_replays_none_of_the_strangers_in_its_conversation() {
    let across = "import pfp. violation(P, again, again) :-
        tries_propose(P, add(_, _, once), _), between(_, _, _, Among), commitment(_, Among, _, _, once).";
    for rules in ["import deals.", "import contract_net.", across] {
        let read = Arc::new(AtomicUsize::new(0));
        let history = Counted(InMemory::default(), Arc::clone(&read));
        let mut engine = Engine::with(&Rules::from_text(rules).unwrap(), Limits::default(), history).unwrap();
        // Replaying one such flood would pass the work limit.
        let long = "x".repeat(50_000);
        let flood =
            |pair| (0..30).map(|n| format!("{pair} in order: propose add(x, y, {long}{n})\n")).collect::<String>();
        let own = "a -> b in order: propose add(b, a, pay(1))\nb -> a in order: accept add(b, a, pay(1))\n";
        say(&mut engine, &[&flood("cy -> dan"), own, &flood("dan -> cy")].concat());
        engine.set_limits(Limits { work: 2_000_000, ..Limits::default() });
        let supposed = "b -> a in order: accept add(b, a, pay(2))";
        let questions = ["commitment(order, _, b, a, pay(1))", "commitment(order, [a, b], b, a, pay(2))", supposed];
        for (agent, number) in [(None, "32"), (Some("b"), "2")] {
            let mut view = if let Some(agent) = agent { engine.seen_by(agent) } else { engine.view() };
            let unnamed = agent.map(|_| "commitment(order, _, b, a, pay(2))");
            for question in questions.into_iter().chain([number]).chain(unnamed) {
                assert_has(&view.explain(question, Depth::FULL).unwrap().to_string(), "utterance");
                assert!(read.swap(0, Ordering::Relaxed) <= 6, "{question} as {agent:?}");
            }
        }
        assert_eq!(engine.seen_by("b").diagram("order").unwrap().rows.len(), 2);
        assert!(read.swap(0, Ordering::Relaxed) <= 6);

        // What a third agent says to b is read, but not replayed.
        engine.set_limits(Limits::default());
        say(&mut engine, &flood("cy -> b"));
        engine.set_limits(Limits { work: 2_000_000, ..Limits::default() });
        assert_has(&engine.seen_by("b").explain(supposed, Depth::BRIEF).unwrap().to_string(), "no open proposal");
    }
}

#[test]
fn rules_that_join_conversations_replay_all_within_the_work_limit() {
    let mut engine = engine(&format!("{LIMIT}limit(b, 1000)."));
    say(&mut engine, &deals(100));
    let why = engine.view().why("commitment(c3, _, _, _, _)", Depth::FULL).unwrap();
    assert_has(&why.to_string(), "but not (4 > 1000)");
    engine.set_limits(Limits { work: 20_000, ..Limits::default() });
    let refusal = engine.view().why("commitment(c99, _, _, _, _)", Depth::BRIEF).unwrap_err();
    assert_has(&refusal.to_string(), "work");
}

#[test]
fn the_interrupt_flag_stops_an_explanation() {
    let mut engine = engine("import pfp.");
    say(&mut engine, &deals(30));
    engine.set_interrupt(Arc::new(AtomicBool::new(true)));
    assert_has(&engine.view().why("commitment(_, _, _, _, _)", Depth::FULL).unwrap_err().to_string(), "interrupted");
}
