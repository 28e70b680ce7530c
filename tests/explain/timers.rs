//! The steps of timers, and the history that rules keep, explained and drawn.

use spondeo::explain::{Depth, Explanation, Reason};
use spondeo::internal::RowKind;
use spondeo::{Engine, InMemory, Limits, Rules};

use crate::common::{ask, engine, say};
use crate::support::{DEAL, FINES, after, assert_has, brief, full, random_utterance};

const SET_BY_THE_DEAL: &str = "promised(main, bob, 10) set the timer: the rule at <rules>:5:1, because utterance 2 \
                               accepted what utterance 1 proposed";

fn late() -> Engine {
    after(FINES, &format!("{DEAL}time 15"))
}

#[test]
fn what_a_timer_added_leads_to_the_utterance_that_set_it() {
    let mut engine = late();
    assert_eq!(
        brief(&mut engine, "commitment(_, _, _, _, fine)"),
        format!("bob owes ann fine: Policy fine, because the clock reached 10\n  {SET_BY_THE_DEAL}")
    );
    assert_eq!(
        brief(&mut engine, "missed(_, bob, _)"),
        format!("missed(main, bob, 10): the rule at <rules>:7:1, because the clock reached 10\n  {SET_BY_THE_DEAL}")
    );
    let why = full(&mut engine, "missed(_, bob, _)");
    assert_has(
        &why.to_string(),
        "missed(main, bob, 10): added at the timer falls_due(main, bob, 10) by the rule at <rules>:7:1
  falls_due(main, bob, 10): the clock reached 10
    promised(main, bob, 10): added at utterance 2 by the rule at <rules>:5:1",
    );
    let read: Explanation = serde_json::from_str(&serde_json::to_string(&why).unwrap()).unwrap();
    assert_eq!(read, why);
}

#[test]
fn what_a_timer_deleted_says_so() {
    assert_eq!(
        brief(&mut late(), "commitment(main, _, _, _, pay(5))"),
        format!(
            "bob no longer owes ann pay(5)
  added by Policy 3, because utterance 2 accepted what utterance 1 proposed
  deleted by Policy lapse, because the clock reached 10
    {SET_BY_THE_DEAL}
  nearest: bob owes ann fine, since the timer falls_due(main, bob, 10)"
        )
    );
}

#[test]
fn a_timer_that_has_not_fired_is_still_set_or_was_cancelled() {
    let mut engine = after(FINES, &format!("{DEAL}time 9"));
    let waiting = brief(&mut engine, "missed(main, bob, _)");
    assert_has(&waiting, "needs falls_due(main, bob, T)");
    assert_has(&waiting, "the timer is set, and fires at its own time: promised(main, bob, 10), since utterance 2");
    say(&mut engine, &format!("{}time 15", DEAL.replace("add(", "delete(")));
    let cancelled = brief(&mut engine, "missed(main, bob, _)");
    assert_has(&cancelled, "promised(main, bob, 10) no longer holds");
    assert_has(&cancelled, "deleted by the rule at <rules>:6:1, because utterance 4");
}

#[test]
fn a_timer_that_fired_in_vain_or_failed_is_the_step_that_came_nearest() {
    let rules = format!("{FINES}state barred(Conversation, Debtor).\n+barred(C, D) :- falls_due(C, D, T), ");
    let mut engine = after(&format!("{rules}T > 99."), &format!("{DEAL}time 15"));
    assert_has(
        &brief(&mut engine, "barred(main, bob)"),
        "at the timer falls_due(main, bob, 10), the rule at <rules>:13:1 needs 10 > 99",
    );
    let mut engine = after(&format!("{rules}T > D."), &format!("{DEAL}time 15"));
    let failed = brief(&mut engine, "missed(main, bob, _)");
    assert_has(&failed, "at the timer falls_due(main, bob, 10), the step failed");
    assert_has(&failed, "cannot compare");
}

#[test]
fn a_supposed_utterance_comes_after_the_timers_before_it() {
    let mut engine = after(FINES, DEAL);
    let discharge = |time| format!("bob -> ann at {time}: propose delete(bob, ann, pay(5))");
    assert_has(&brief(&mut engine, &discharge(9)), "would take effect");
    let late = brief(&mut engine, &discharge(10));
    assert_has(&late, "not_held");
    assert_has(&late, "deleted by Policy lapse, because the clock reached 10");
    assert_eq!(ask(&mut engine, "missed(_, D, _)"), [""; 0]);
}

const TICKS: &str = "import pfp.
state alarm(Conversation, Count, Time).
timer rings for alarm at Time.
+alarm(C, 0, T) :- between(C, _, _, _), informs(start(T)).
-alarm(C, N, T) :- rings(C, N, T).
";

#[test]
fn a_chain_of_timers_leads_back_to_its_start() {
    for (pause, last) in [(1, 5000), (0, 1)] {
        let rules = format!(
            "{TICKS}+alarm(C, N + 1, T + {pause}) :- rings(C, N, T), N < 20.\nstate done(Conversation).\n+done(C) :- rings(C, 20, _)."
        );
        let mut engine = after(&rules, &format!("a -> b at 1: inform start(1)\ntime {last}"));
        let why = full(&mut engine, "done(main)");
        assert_eq!(why.timers.as_ref().unwrap().len(), 21);
        assert_eq!(why.summary[4], "  and so on, for 17 more");
        assert_has(&why.summary[5], "alarm(main, 0, 1) set the timer: the rule at <rules>:4:1, because utterance 1");
    }
}

#[test]
fn a_timer_that_other_conversations_kept_within_the_limit_is_replayed_as_it_ran() {
    let rules = Rules::from_text(&format!("{TICKS}+alarm(C, N + 1, T + 1) :- rings(C, N, T).")).unwrap();
    let mut engine = Engine::with(&rules, Limits { timers: 5, ..Limits::default() }, InMemory::default()).unwrap();
    say(&mut engine, "a -> b: inform start(1)");
    (1..=12).for_each(|time| drop(say(&mut engine, &format!("c -> d in other at {}: inform hello", 4 * time))));
    assert_has(&brief(&mut engine, "alarm(main, 48, _)"), "because the clock reached 48");
}

#[test]
fn a_timer_that_a_fact_sets_needs_no_utterance() {
    let mut engine =
        engine("state due(Time).\ndue(5).\ntimer wakes for due at Time.\nstate up(Time).\n+up(T) :- wakes(T).");
    engine.advance(9).unwrap();
    assert_eq!(
        brief(&mut engine, "up(_)"),
        "up(5): the rule at <rules>:5:1, because the clock reached 5\n  due(5) set the timer: a fact at <rules>:2:1"
    );
}

#[test]
fn history_that_a_step_reads_is_explained_like_state() {
    let rules = format!(
        "{FINES}violation(P, barred, \"no credit\") :- tries_accept(P, _), between(_, D, _, _), missed(_, D, _)."
    );
    let mut engine = after(&rules, &format!("{DEAL}time 15\n{}", DEAL.replace(':', " in next:")));
    let why = brief(&mut engine, "4");
    assert_has(&why, "missed(main, bob, 10): the rule at <rules>:7:1, because the clock reached 10");
    assert_has(&why, SET_BY_THE_DEAL);
}

#[test]
fn every_row_of_a_random_conversation_is_traced_to_a_step() {
    let mut timers = 0;
    for seed in 0..4 {
        let (mut random, mut engine) = (fastrand::Rng::with_seed(seed), engine(FINES));
        for time in 0..60 {
            engine.apply(&random_utterance(&mut random, ["bob", "ann"], &["x", "y"], time)).unwrap();
        }
        for goal in ["commitment(C, A, D, To, X)", "missed(C, D, T)", "promised(C, D, T)"] {
            let why = full(&mut engine, goal);
            assert!(why.nodes.iter().all(|node| node.reason != Reason::Withheld), "{why}");
            let is_added = |&root: &usize| matches!(why.nodes[root].reason, Reason::Added { .. });
            assert!(!why.holds || why.roots.iter().all(is_added), "{why}");
            timers += why.timers.unwrap().len();
        }
    }
    assert!(timers > 4);
}

#[test]
fn an_agent_follows_a_timer_only_if_it_may_see_its_row() {
    let mut engine = late();
    let mut why = |agent| engine.seen_by(agent).why("commitment(_, _, _, _, fine)", Depth::FULL).unwrap();
    assert_has(&why("bob").to_string(), SET_BY_THE_DEAL);
    assert_eq!(why("ann").summary, ["bob owes ann fine: a step that is withheld"]);
}

#[test]
fn a_timer_that_changed_something_is_drawn_in_its_conversation() {
    let other = DEAL.replace(':', " in other:").replace("bob", "cy");
    let mut engine = after(FINES, &format!("{DEAL}{other}ann -> bob at 15: inform hello"));
    let sequence = engine.view().diagram("main").unwrap();
    assert_eq!(sequence.rows.len(), 4);
    assert_has(
        &sequence.mermaid(),
        "Note over a0,a1: the clock reaches 10#58; falls_due(main, bob, 10)
    Note over shared: Policy lapse deletes (2) bob owes ann pay(5)<br/>Policy fine adds (3) bob owes ann fine<br/>\
the timer adds missed(main, bob, 10)\n",
    );
    for part in ["the clock reaches 10", "missed(main, bob, 10)", "Policy fine"] {
        assert_has(&sequence.svg(), part);
    }
    assert_eq!(engine.view().diagram_of("main", ..=2).unwrap().rows.len(), 2);
    assert_eq!(engine.seen_by("ann").diagram("main").unwrap().rows[2].event, RowKind::Elsewhere { seq: None });
}

#[test]
fn a_timer_with_no_conversation_is_drawn_where_it_was_set() {
    let rules = "import pfp.\nstate nap(Until).\ntimer wakes for nap at Until.\n+nap(T) :- informs(nap(T)).\n\
                 -nap(T) :- wakes(T), T < 9.";
    let mut engine = after(
        rules,
        "a -> b in y: inform hello\na -> b in x: inform nap(0); inform nap(9)\na -> b in x at 20: inform up",
    );
    let kinds = |engine: &mut Engine, name, last: u64| {
        let rows = engine.view().diagram_of(name, ..=last).unwrap().rows;
        rows.iter().map(|row| matches!(row.event, RowKind::Timer { .. })).collect::<Vec<_>>()
    };
    assert_eq!(kinds(&mut engine, "x", 3), [false, true, false]);
    assert_eq!(kinds(&mut engine, "x", 2), [false, true]);
    assert_eq!(kinds(&mut engine, "y", 3), [false]);
}
