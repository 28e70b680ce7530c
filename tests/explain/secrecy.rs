//! What an agent is told is the same in any two worlds that differ only in what it did not witness.

use spondeo::explain::{Depth, Reason};
use spondeo::{Engine, Rules, Stranded};

use crate::common::{engine, say};
use crate::support::{DEAL, FINES, LIMIT, after, assert_has, random_utterance};

const GOALS: &[&str] = &[
    "commitment(C, Among, D, Cr, Action)",
    "commitment(x, _, _, _, pay(5))",
    "commitment(_, _, carol, _, _)",
    "commitment(y, _, manager, _, get_time)",
    "commitment(secret, _, _, _, _)",
    "open(C, carol, A, Op, By)",
    "open(x, P, A, Op, By)",
    "turn(C, A)",
    "turn(x, carol)",
    "not ongoing(y)",
    "overdue(C, D, Cr, Op)",
    "said(N, C, T, S, A, P)",
    "said(2, _, _, carol, _, _)",
    "N = count { commitment(_, _, _, _, _) }",
    "limit(A, L)",
    "limit(manager, 1001)",
    "rich(A)",
    "stamp(secret, A, T)",
    "1",
    "4",
    "99",
    "bob -> manager in x: accept add(bob, manager, pay(5))",
    "bob -> carol in secret: accept add(carol, manager, pay(5))",
    "carol -> manager in x: accept add(carol, manager, pay(5))",
];

const VIEWS: &str = "
rich(A) :- limit(A, L), L > 10.
state stamp(Conversation, Agent, Time) seen by Agent.
+stamp(C, A, T) :- now(T), between(C, A, _, _), informs(stamp).
";

/// Everything that bob can get from explanations and diagrams, errors included.
fn told(engine: &mut Engine, questions: &[&str]) -> Vec<String> {
    let mut view = engine.seen_by("bob");
    let mut told = Vec::new();
    for question in questions {
        told.push(match view.explain(question, Depth::FULL) {
            Ok(why) => format!("{why}\n{}", serde_json::to_string(&why).unwrap()),
            Err(error) => error.to_string(),
        });
    }
    for conversation in ["main", "x", "y", "secret"] {
        told.push(match view.diagram(conversation) {
            Ok(it) => [it.mermaid(), it.svg(), serde_json::to_string(&it).unwrap()].join("\n"),
            Err(error) => error.to_string(),
        });
    }
    told
}

#[track_caller]
fn assert_alike(mut worlds: [Engine; 2], questions: &[&str]) -> String {
    let [first, second] = worlds.each_mut().map(|world| told(world, questions));
    first
        .iter()
        .zip(&second)
        .for_each(|(first, second)| assert!(first == second, "{first}\n\ndiffers from\n\n{second}"));
    first.join("\n")
}

/// Bob's part follows from `seed`. What the others say, and the hidden facts, follow from `secret`.
fn world(rules: &str, seed: u64, secret: u64) -> Engine {
    let (mut own, mut hidden) = (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(1000 * seed + secret));
    let mut engine = engine(&format!("{rules}{VIEWS}limit(manager, {}). limit(carol, 5 * {secret}).", 1000 + secret));
    for time in 0..14 {
        for _ in 0..hidden.usize(..=3 * secret as usize) {
            let pair = [["carol", "manager"], ["manager", "carol"]][hidden.usize(..2)];
            engine.apply(&random_utterance(&mut hidden, pair, &["x", "y", "secret"], time)).unwrap();
        }
        let pair = [["bob", "manager"], ["manager", "bob"]][usize::from(time > 8)];
        engine.apply(&random_utterance(&mut own, pair, &["x", "y"], time)).unwrap();
    }
    engine
}

#[test]
fn random_worlds_look_alike() {
    for seed in 0..4 {
        for rules in ["import ask_time.", LIMIT] {
            let worlds = [world(rules, seed, 0), world(rules, seed, 1)];
            assert_ne!(worlds[0].state(), worlds[1].state());
            assert_has(&assert_alike(worlds, GOALS), "This rests only on what bob may see.");
        }
    }
}

#[test]
fn one_bidder_learns_nothing_of_anothers_bid() {
    let bid = |bidder: &str, price: u32| {
        format!(
            "m -> {bidder}: propose add({bidder}, m, offer(roof))
             {bidder} -> m: accept add({bidder}, m, offer(roof)); propose delete({bidder}, m, offer(roof)); \
             inform bid(roof, {price}); propose add(m, {bidder}, evaluate(roof, {price}))\n"
        )
    };
    let worlds = [bid("carol", 777) + &bid("bob", 900), bid("bob", 900)].map(|it| after("import contract_net.", &it));
    let questions = [
        "open(main, _, m, add(m, _, evaluate(roof, 776)), _)",
        "commitment(_, _, _, _, offer(_))",
        "bob -> m: accept add(m, carol, evaluate(roof, 778))",
        "2",
    ];
    let told = assert_alike(worlds, &questions);
    assert_has(&told, "evaluate(roof, 900)");
    assert!(!told.contains("777"));
}

#[test]
fn the_addressee_learns_of_a_violation_but_not_its_hidden_figures() {
    let transcript = "bob -> ann: propose add(ann, bob, pay(500))\nann -> bob: accept add(ann, bob, pay(500))";
    let mut worlds = [123, 456].map(|limit| after(&format!("{LIMIT}limit(ann, {limit})."), transcript));
    let speaker = worlds[0].seen_by("ann").explain("2", Depth::FULL).unwrap().to_string();
    assert_has(&speaker, "ann would owe 500, and may owe 123");
    assert_has(&speaker, "something withheld");
    let told = assert_alike(worlds, &["2", "commitment(_, _, ann, bob, pay(500))"]);
    assert_has(&told, "over_limit: the message is withheld");
}

#[test]
fn a_hidden_premise_is_withheld_and_a_public_one_is_not() {
    let policy = "import pfp.
@policy(\"gift\")
+commitment(C, Among, B, A, gift) :- between(C, A, B, Among), informs(hello), score(A, S), S > 10.\n";
    let worlds = [11, 99].map(|score| after(&format!("{policy}score(bob, {score})."), "bob -> ann: inform hello"));
    let told = assert_alike(worlds, &["commitment(_, _, _, _, gift)", "1"]);
    assert_has(&told, "ann owes bob gift: Policy gift, because utterance 1 informed of hello\n  something withheld");

    let mut open = after(&format!("{policy}public score. score(bob, 11)."), "bob -> ann: inform hello");
    let why = open.seen_by("bob").why("commitment(_, _, _, _, gift)", Depth::FULL).unwrap();
    assert!(why.nodes.iter().all(|node| node.reason != Reason::Withheld), "{why}");
    assert_has(&why.to_string(), "score(bob, 11): a fact at");
}

#[test]
fn which_hidden_reason_changed_an_agents_state_is_withheld() {
    let rules = "import pfp.
state watched(Agent) seen by Agent.
+watched(A) :- between(_, A, _, _), status(A, rich).
+watched(A) :- between(_, A, _, _), status(A, shady).\n";
    let worlds = ["rich", "shady"].map(|it| after(&format!("{rules}status(bob, {it})."), "bob -> ann: inform hello"));
    assert_has(&assert_alike(worlds, &["watched(bob)", "1"]), "watched(bob): a rule that is withheld, at utterance 1");
}

#[test]
fn an_unwitnessed_utterance_that_changes_what_an_agent_holds_is_withheld() {
    let rules = "import pfp.
@policy(\"lapse\")
-commitment(C, Among, D, Cr, A) :- between(C, _, _, _), informs(close(_)), commitment(C, Among, D, Cr, A).";
    let deal = "bob -> m: propose add(bob, m, sing)\nm -> bob: accept add(bob, m, sing)\n";
    let endings = ["m -> carol: inform close(1)", "dave -> m: inform hello\nm -> dave: inform close(2)"];
    let worlds = endings.map(|ending| after(rules, &format!("{deal}{ending}")));
    let told = assert_alike(worlds, &["commitment(_, _, bob, m, sing)"]);
    assert_has(&told, "deleted by an utterance that is withheld");
}

#[test]
fn random_worlds_with_timers_look_alike() {
    let rules = FINES.replace("T + 10", "T + 2").replace("agreed(add(D, _, pay(_)))", "tries_accept(_, add(D, _, _))");
    let goals = [
        "missed(C, D, T)",
        "missed(x, carol, _)",
        "missed(y, bob, 3)",
        "promised(C, D, T)",
        "promised(x, carol, _)",
        "commitment(C, A, D, To, X)",
        "4",
        "bob -> manager in x at 30: accept add(bob, manager, pay(5))",
    ];
    // Whatever a timer does for the manager, it does to what the manager shares with bob too.
    let rules = rules.replace("between(C, _, _, _), now", "between(C, _, _, _), D != manager, now");
    for seed in 0..3 {
        let told = assert_alike([world(&rules, seed, 0), world(&rules, seed, 1)], &goals);
        assert_has(&told, "the clock reached");
    }
}

#[test]
fn whether_a_hidden_step_was_a_timer_is_withheld() {
    let rules = format!(
        "{FINES}@policy(\"lapse\") -commitment(C, Among, D, To, A) :- between(C, _, _, _), informs(close), commitment(C, Among, D, To, A)."
    );
    let rules = rules.replace("+commitment(C, Among, D, To, fine)", "-commitment(C, Among, D, To, fine)");
    let worlds = ["time 15", "bob -> cy at 3: inform close\ntime 15"]
        .map(|it| after(&rules, &format!("{DEAL}{it}").replace("bob", "dan").replace("ann", "bob")));
    let told =
        assert_alike(worlds, &["commitment(_, _, dan, bob, pay(5))", "missed(_, dan, _)", "promised(main, dan, _)"]);
    assert_has(&told, "deleted by a step that is withheld");
}

#[test]
fn a_timer_that_fails_on_a_hidden_value_quotes_nothing() {
    let rules =
        format!("{FINES}state barred(Debtor) seen by Debtor.\n+barred(D) :- falls_due(_, D, _), score(D, S), S < 5.");
    let worlds = ["low", "high"].map(|it| after(&format!("{rules} score(bob, {it})."), &format!("{DEAL}time 15")));
    assert_alike(worlds, &["barred(bob)", "missed(_, bob, _)"]);
}

#[test]
fn a_change_of_rules_shows_neither_when_it_came_nor_what_others_lost() {
    let notes = "import pfp.\nstate noted(Conversation, Agent, What) seen by Agent.\n+noted(C, A, X) :- between(C, A, _, _), informs(X).";
    let worlds = ["", "cy -> dan at 7: inform secret\ncy -> dan in x at 8: inform more"].map(|hidden| {
        let mut engine = after(notes, &format!("bob -> ann: inform hello\n{hidden}"));
        for rules in ["import pfp.", notes] {
            engine.change_rules(&Rules::from_text(rules).unwrap(), Stranded::Drop).unwrap();
        }
        say(&mut engine, "bob -> ann at 9: inform again");
        engine
    });
    let told = assert_alike(
        worlds,
        &["noted(C, A, X)", "noted(_, _, hello)", "noted(main, cy, _)", "noted(_, _, secret)", "1", "2"],
    );
    assert_has(&told, "dropped by rule change 1");
}
