//! Why something in a conversation holds.

use spondeo::explain::{Depth, Explanation, Reason};
use spondeo::internal::Name;
use spondeo::{Dropped, Engine, Error, Filter, HistoryError, Limits, Rules};

use crate::common::{engine, say};
use crate::support::{LIMIT, after, assert_has, brief, figure_6, full, random_utterance};

#[test]
fn a_commitment_rests_on_an_acceptance_and_a_proposal() {
    assert_eq!(
        brief(&mut figure_6(2), "commitment(_, _, bob, alice, get_time)"),
        "bob owes alice get_time: Policy 3, because utterance 2 accepted what utterance 1 proposed"
    );
}

#[test]
fn a_commitment_that_is_gone_has_what_added_it_and_what_deleted_it() {
    assert_eq!(
        brief(&mut figure_6(4), "commitment(_, _, bob, alice, propose(_))"),
        "bob no longer owes alice propose(delete(bob, alice, get_time))\n  \
         added by Policy 4, because utterance 2 accepted what utterance 1 proposed\n  \
         deleted by Policy 5, because utterance 4 accepted what utterance 3 proposed"
    );
}

#[test]
fn counters_and_withdrawals_are_told_as_such() {
    let mut engine = after(
        "import pfp.",
        "a -> b: propose add(b, a, pay(10))
         b -> a: counter add(b, a, pay(8)) rejecting add(b, a, pay(10))
         a -> b: accept add(b, a, pay(8)); propose add(a, b, sing)
         a -> b: reject add(a, b, sing)",
    );
    assert_has(&brief(&mut engine, "commitment(_, _, b, a, pay(8))"), "utterance 3 accepted what utterance 2 proposed");
    let countered = brief(&mut engine, "commitment(_, _, b, a, reply(add(b, a, pay(10))))");
    assert_has(&countered, "deleted by Policy 2C, because utterance 2 countered what utterance 1 proposed");
    let withdrawn = brief(&mut engine, "commitment(_, _, b, a, reply(add(a, b, sing)))");
    assert_has(&withdrawn, "deleted by Policy 2B, because utterance 4 withdrew what utterance 3 proposed");
}

#[test]
fn a_commitment_made_twice_is_explained_by_the_second_time() {
    let round = "a -> b: propose add(b, a, sing)\nb -> a: accept add(b, a, sing)\n";
    let discharge = "b -> a: propose delete(b, a, sing)\na -> b: accept delete(b, a, sing)\n";
    let mut engine = after("import pfp.", &[round, discharge, round].concat());
    assert_has(&brief(&mut engine, "commitment(_, _, b, a, sing)"), "utterance 6 accepted what utterance 5 proposed");
}

#[test]
fn a_turn_and_an_overdue_reply_go_down_to_the_utterance() {
    let mut engine = figure_6(1);
    assert_has(
        &brief(&mut engine, "turn(main, bob)"),
        "Policy 1A, because utterance 1 proposed add(bob, alice, get_time)",
    );
    engine.advance(12).unwrap();
    let overdue = brief(&mut engine, "overdue(_, _, _, _)");
    assert_has(&overdue, "bob's reply to alice about add(bob, alice, get_time) is overdue");
    assert_has(&overdue, "now(12): the clock");
}

#[test]
fn a_users_policy_has_its_label_place_and_comment() {
    let rules = "import pfp.
tip(5).
%! Dinner comes with a tip.
@policy(\"tip\")
+commitment(C, Among, D, Cr, pay(Tip)) :- between(C, _, _, Among), agreed(add(D, Cr, dine)), tip(Tip).";
    let mut engine = after(rules, "a -> b: propose add(b, a, dine)\nb -> a: accept add(b, a, dine)");
    let text = engine.view().why("commitment(_, _, _, _, pay(5))", Depth::BRIEF).unwrap().to_string();
    assert_has(&text, "b owes a pay(5): Policy tip, because utterance 2 accepted what utterance 1 proposed");
    assert_has(&text, "tip(5): a fact at <rules>:2:1");
    assert_has(&text, "Policy tip (<rules>:5:1): Dinner comes with a tip.");
}

#[test]
fn the_whole_proof_shows_the_limit_that_was_kept() {
    let rules = format!("{LIMIT}limit(b, 100).");
    let mut engine = after(&rules, "a -> b: propose add(b, a, pay(60))\nb -> a: accept add(b, a, pay(60))");
    let text = full(&mut engine, "commitment(_, _, b, a, pay(60))").to_string();
    assert_has(&text, "limit(b, 100): a fact at <rules>:5:1");
    assert_has(&text, "but not (60 > 100)");
}

#[test]
fn a_rule_that_reads_history_cites_the_utterance() {
    let rules = "import pfp.
state thanked(Conversation, Agent) seen by Agent.
+thanked(C, A) :- between(C, A, _, _), said(_, _, _, _, A, inform(gift)).";
    let mut engine = after(rules, "a -> b in x: inform gift\nb -> a in y: inform thanks");
    let text = full(&mut engine, "thanked(y, b)").to_string();
    assert_has(&text, "said(1, x, 0, a, b, inform(gift)): said in utterance 1");
}

#[test]
fn depth_adds_levels_and_leaves_the_summary_alone() {
    let mut engine = figure_6(2);
    let shown = [Depth::BRIEF, Depth(1), Depth(3), Depth::FULL].map(|it| engine.view().why("turn(C, A)", it).unwrap());
    assert!(shown.iter().all(|it| it.summary == shown[0].summary));
    assert!(shown.map(|it| it.to_string().lines().count()).is_sorted_by(|less, more| less < more));
}

#[test]
fn json_reads_back_equal() {
    let mut engine =
        after("import pfp.", "a -> b at 1.5: propose add(b, a, pay(0.1))\nb -> a: accept add(b, a, pay(1))");
    for question in ["1", "2", "turn(C, A)", "commitment(_, _, b, a, pay(1))"] {
        let explanation = full(&mut engine, question);
        let read: Explanation = serde_json::from_str(&serde_json::to_string(&explanation).unwrap()).unwrap();
        assert_eq!(read, explanation);
    }
}

#[test]
fn an_open_transaction_is_explained_and_survives() {
    let mut engine = figure_6(1);
    let before = engine.snapshot();
    engine.supposing(|engine| {
        say(engine, "bob -> alice: accept add(bob, alice, get_time)");
        let inside = engine.snapshot();
        assert_has(&brief(engine, "obligation(_, bob, get_time)"), "utterance 2 accepted what utterance 1 proposed");
        brief(engine, "bob -> alice: propose delete(bob, alice, get_time)");
        assert_eq!(engine.snapshot(), inside);
    });
    assert_eq!(engine.snapshot(), before);
}

#[test]
fn history_that_was_dropped_is_an_error() {
    let mut engine = Engine::with(&Rules::load(["pfp"]).unwrap(), Limits::default(), Dropped).unwrap();
    say(&mut engine, "a -> b: propose add(b, a, sing)");
    let outcome = engine.view().why("turn(C, A)", Depth::BRIEF);
    assert!(matches!(outcome, Err(Error::History(HistoryError::Dropped))), "{outcome:?}");
}

#[test]
fn in_random_conversations_explanations_agree_with_the_steps() {
    let mut explained = 0;
    for seed in 0..12 {
        let rules = if seed % 2 == 0 { "import ask_time.".into() } else { format!("{LIMIT}limit(a, 7).") };
        let (mut random, mut engine) = (fastrand::Rng::with_seed(seed), engine(&rules));
        let utterances = (0..24).map(|time| random_utterance(&mut random, ["a", "b"], &["x", "y"], time));
        let steps: Vec<_> = utterances.map(|utterance| engine.apply(&utterance).unwrap()).collect();
        for held in engine.view().commitments(Filter::default()).unwrap() {
            let goal = format!("commitment({}, _, {}, _, {})", held.conversation, Name(&held.debtor), held.action);
            let why = full(&mut engine, &goal);
            let added =
                steps.iter().rev().find_map(|it| Some((it.seq, it.added.iter().find(|it| it.commitment == held)?)));
            let ((seq, change), root) = (added.unwrap(), &why.nodes[why.roots[0]]);
            let Reason::Added { rule } = root.reason else { panic!("{why}") };
            assert_eq!(root.utterance, Some(seq), "{why}");
            assert!(change.by.iter().any(|by| Some(by.as_str()) == why.rules[rule].rule.policy.as_deref()), "{why}");
            explained += 1;
        }
        for step in steps.iter().step_by(3) {
            let why = full(&mut engine, &step.seq.to_string());
            let summary = why.summary.join("\n");
            // A step adds hindsight to the end of a message, where an explanation has a proof.
            let own_words = step.violations.iter().filter_map(|violation| violation.message.split("; ").next());
            own_words.for_each(|words| assert_has(&summary, words));
            step.added.iter().for_each(|change| assert_has(&summary, &format!("+ {change} in {}", step.conversation)));
            step.deleted
                .iter()
                .for_each(|change| assert_has(&summary, &format!("- {change} in {}", step.conversation)));
        }
    }
    assert!(explained > 30, "{explained}");
}

#[test]
fn an_aggregate_is_stated_once() {
    let told = brief(&mut engine("w(3). w(4). low(M) :- M = min { W : w(W) }."), "low(M)");
    assert_eq!(told.lines().next().unwrap().matches("min {").count(), 1, "{told}");
}
