//! Why a fact does not hold, and why a point had no effect.

use spondeo::explain::Depth;

use crate::common::engine;
use crate::support::{LIMIT, after, assert_has, brief, figure_6, full};

const MISNAMED: &str =
    "alice -> bob: propose add(bob, alice, pay(110)) by 10\nbob -> alice: accept add(bob, alice, pay(100))";
const OPEN: &str = "nearest: alice's proposal to bob of add(bob, alice, pay(110)) is open until 10, since utterance 1";

#[test]
fn an_acceptance_of_other_terms_names_the_open_proposal() {
    let mut engine = after("import pfp.", MISNAMED);
    for question in ["2", "bob -> alice: accept add(bob, alice, pay(90))", "commitment(_, _, bob, alice, pay(100))"] {
        assert!(!full(&mut engine, question).holds);
        assert_has(&brief(&mut engine, question), OPEN);
    }
}

#[test]
fn what_was_proposed_and_not_accepted_lacks_the_acceptance() {
    let text = brief(&mut figure_6(1), "commitment(main, _, bob, alice, get_time)");
    assert_has(&text, "bob does not owe alice get_time, and never did");
    assert_has(&text, "Policy 3 needs agreed(add(bob, alice, get_time))");
    assert_has(&text, "no point is accept(add(bob, alice, get_time))");
}

#[test]
fn a_late_acceptance_shows_the_deadline() {
    let mut engine =
        after("import pfp.", "a -> b: propose add(b, a, sing) by 10\nb -> a at 12: accept add(b, a, sing)");
    assert_has(&brief(&mut engine, "commitment(_, _, b, a, sing)"), "10 <= 12 (By <= Time)");
    let point = brief(&mut engine, "2");
    assert_has(&point, "made changes, but broke a rule");
    assert_has(&point, "late_reply");
}

#[test]
fn an_acceptance_after_a_withdrawal_names_the_withdrawal() {
    let mut engine = after(
        "import pfp.",
        "a -> b: propose add(b, a, sing)\na -> b: reject add(b, a, sing)\nb -> a: accept add(b, a, sing)",
    );
    let text = brief(&mut engine, "3");
    assert_has(&text, "a's proposal to b of add(b, a, sing) is no longer open");
    assert_has(&text, "utterance 2 withdrew what utterance 1 proposed");
}

#[test]
fn an_agent_that_has_spoken_has_no_turn() {
    let text = brief(&mut figure_6(3), "turn(main, bob)");
    assert_has(&text, "it is not bob's turn");
    assert_has(&text, "bob's proposal to alice of delete(bob, alice, get_time) is open");
}

#[test]
fn a_users_limit_shows_its_fact_and_what_counts_towards_it() {
    let mut engine = after(
        &format!("{LIMIT}limit(b, 100)."),
        "a -> b in x: propose add(b, a, pay(60))\nb -> a in x: accept add(b, a, pay(60))
         c -> b in y: propose add(b, c, pay(50))\nb -> c in y: accept add(b, c, pay(50))",
    );
    let text = brief(&mut engine, "4");
    assert_has(&text, "over_limit: b would owe 110, and may owe 100");
    assert_has(&text, "limit(b, 100): a fact at <rules>:5:1");
    assert_has(&text, "b owes a pay(60) in x: Policy 3, because utterance 2 accepted what utterance 1 proposed");
    assert_has(&text, "110 > 100 (Total > Limit)");
}

#[test]
fn a_point_that_breaks_no_rule_may_still_change_nothing() {
    let mut engine =
        after("import pfp.", "a -> b: propose add(b, a, sing)\na -> b: propose add(b, a, sing); inform hello");
    let mut point = |index| engine.view().why_not_said(2, Some(index), Depth::BRIEF).unwrap().summary.join("\n");
    assert_has(&point(0), "but that holds already: Policy 1A, because utterance 1 proposed add(b, a, sing)");
    assert_has(&point(1), "it breaks no rule, and no rule makes a change of it");
}

#[test]
fn deletion_wins() {
    let rules = "import pfp.\n@policy(\"veto\")\n-commitment(C, A, D, Cr, sing) :- between(C, _, _, A), agreed(add(D, Cr, sing)).";
    let mut engine = after(rules, "a -> b: propose add(b, a, sing)\nb -> a: accept add(b, a, sing)");
    assert_has(&brief(&mut engine, "commitment(_, _, b, a, sing)"), "but deletion wins: Policy veto");
}

#[test]
fn the_nearest_rule_comes_first_with_the_condition_that_failed() {
    let mut engine = engine(
        "may_drive(X) :- robot(X), certified(X).
         may_drive(X) :- person(X), age(X, Age), Age >= 18, not banned(X).
         person(kim). person(lee). age(kim, 17). age(lee, 40). banned(lee). robot(r2). certified(r2).",
    );
    let young = brief(&mut engine, "may_drive(kim)");
    assert_eq!(young.lines().nth(1), Some("  the rule at <rules>:2:10 needs 17 >= 18 (Age >= 18)"), "{young}");
    assert_has(&young, "the rule at <rules>:1:1 needs robot(kim)");
    assert_has(&brief(&mut engine, "may_drive(lee)"), "is stopped by banned(lee)");
    assert_has(&brief(&mut engine, "age(kim, 18)"), "nearest: age(kim, 17)");
    assert_has(&brief(&mut engine, "person(X), robot(X)"), "it needs robot(kim)");
}

#[test]
fn a_total_that_is_otherwise_is_shown() {
    let mut engine = engine("n(1). n(2). total(T) :- T = sum { X : n(X) }.");
    assert_has(&brief(&mut engine, "total(4)"), "sum { X : n(X) } = 3");
}

#[test]
fn questions_about_what_is_not_there_are_refused() {
    let mut engine = figure_6(1);
    let mut refusal = |number, point| engine.view().why_not_said(number, point, Depth::BRIEF).unwrap_err().to_string();
    assert_has(&refusal(0, None), "there is no utterance 0: they go from 1 to 1");
    assert_has(&refusal(u64::MAX, None), "they go from 1 to 1");
    assert_has(&refusal(1, Some(1)), "there is no point 1");
}

#[test]
fn a_cycle_in_the_data_does_not_hide_the_cause() {
    let rules =
        "e(a, b). e(b, a). e(b, c). blocked(c). r(X, Y) :- e(X, Y), not blocked(Y). r(X, Z) :- r(X, Y), r(Y, Z).";
    let told = brief(&mut engine(rules), "r(a, c)");
    assert!(told.contains("blocked(c)") && !told.contains("needs r(a, c)"), "{told}");
}

#[test]
fn the_step_in_which_a_deletion_won_is_blamed_whatever_is_said_later() {
    let cases = crate::common::project("tests/explain/cases");
    let log = std::fs::read_to_string(cases.join("outvoted.conv")).unwrap();
    let question = ["why-not", "commitment(_, _, bob, ann, pay)", "--log", "-"];
    for (later, agent) in [("", &[][..]), ("bob -> ann: inform pay\n", &[]), ("", &["--as", "ann"])] {
        let ran = crate::common::spondeo_in(&cases, &[&question, agent].concat(), log.clone() + later);
        assert!(ran.stdout.contains("at utterance 2, the rule at") && !ran.stdout.contains("utterance 3"), "{ran:?}");
        assert_eq!(ran.stdout.contains("deletion wins"), agent.is_empty(), "ann may not see `paid`: {ran:?}");
    }
}
