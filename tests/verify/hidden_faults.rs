//! Faults that a shortcut of the search, or a slip in a property, could hide.

use serde_json::Value as Json;

use crate::common::{folder, project, spondeo_in};
use crate::{failed, verify_in};

fn case(name: &str) -> String {
    std::fs::read_to_string(project(&format!("tests/verify/cases/{name}.dl"))).unwrap()
}

/// A payment that b may ask of a, with more rules.
fn paying(more: &str) -> String {
    let base = "import pfp. plays(a, payer). plays(b, payee). topic(b, a, add(a, b, pay(1))).";
    format!("{base} bound(counters, 0). kind lasting = pay(_).\n{more}")
}

fn report(scenario: &str) -> Json {
    verify_in(folder(&[("s.dl", scenario)]).path(), &["s.dl"]).1
}

/// The checks of a kind.
fn checks<'a>(report: &'a Json, kind: &str) -> Vec<&'a Json> {
    report["checks"].as_array().unwrap().iter().filter(|check| check["kind"] == kind).collect()
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_else(|| panic!("{json} is no text"))
}

#[test]
fn time_passes_with_no_deadline_open_and_the_values_are_shown() {
    let report = report(&case("clock"));
    let never = checks(&report, "never")[0];
    assert_eq!(never["reason"], "it happens with T = 2, as commitment(main, [a, b], a, b, pay), now(2)");
    let files = folder(&[("s.dl", &case("clock"))]);
    let ran = spondeo_in(files.path(), &["query", "never(Name)", "--log", "-"], text(&never["counterexample"]));
    assert_eq!(ran.stdout, "Name = \"unpaid at time 2\"\n");
}

#[test]
fn the_clock_stops_only_where_the_rules_can_tell() {
    // At one time, a proposal is unsaid, open, accepted or closed.
    let states =
        |test: &str| report(&paying(&format!("bound(clock, 9). possible(x) :- now(T), {test}.")))["states"].clone();
    assert_eq!(report(&paying("bound(clock, 9)."))["states"], 4);
    assert_eq!([states("T > 4.5"), states("T >= 2, T < 7"), states("T - 1 = 3")], [2 * 4, 3 * 4, 10 * 4]);
}

#[test]
fn waiting_before_any_utterance_is_no_run() {
    let report = report(&paying("bound(clock, 1). possible(x) :- now(1)."));
    assert_eq!((text(&report["outcome"]), &report["shortest"]), ("verified", &2.into()));
}

#[test]
fn a_violation_that_company_cures_is_not_futile_whatever_its_code() {
    for code in ["deadline_passed", "not_held", "already_held", "late_reply"] {
        assert_eq!(failed(&report(&case("code").replace("deadline_passed", code))), ["never"], "{code}");
    }
}

#[test]
fn a_bound_that_company_lifts_is_not_final() {
    let spends = "bound(rash, 0). spends(rash, P) :- tries_propose(P, add(_, _, pay(2)), _)";
    let scenario = case("code").replace(
        "violation(P, deadline_passed, \"needs a waiver\") :-\n    tries_propose(P, add(_, _, pay(2)), _)",
        spends,
    );
    assert!(scenario.contains("rash"));
    assert_eq!(failed(&report(&scenario)), ["never"]);
}

#[test]
fn every_owed_speech_act_is_sayable() {
    assert_eq!(report(&case("owed"))["outcome"], "verified");
    let leak = "state told(X). +told(X) :- informs(X). never(leak) :- told(pin).";
    assert_eq!(failed(&report(&(case("owed") + leak))), ["never"]);

    // No bound stands in the way of what is owed.
    let act = "counter(add(a, b, pay(2)), add(a, b, pay(1)))";
    let owed = format!(
        "+commitment(C, M, a, b, {act}) :- between(C, b, a, M), proposes(_, _, _).
         possible(countered) :- open(_, a, b, add(a, b, pay(2)), _)."
    );
    assert_eq!(checks(&report(&paying(&owed)), "possible")[0]["result"], "holds");
}

#[test]
fn a_property_that_names_what_nothing_produces_is_vacuous() {
    let found = report(&case("vacuous"));
    let reasons: Vec<_> = checks(&found, "never").iter().map(|check| text(&check["reason"])).collect();
    let expected = [(6, "pya(_)", "pay(_)"), (7, "aa", "a"), (8, "pay(_, _)", "pay(_)")].map(|(line, name, nearest)| {
        format!("it is vacuous: at s.dl:{line}, nothing in the scenario or its rules can produce {name} there; the nearest is {nearest}")
    });
    assert_eq!(reasons, expected);

    let siblings = report(&paying(
        "never(role) :- commitment(_, _, payer, _, _).
         never(equal) :- commitment(_, _, D, _, _), D = aa.
         never(among) :- commitment(_, _, D, _, _), D in [aa].
         kind big = pya(_). never(of_kind) :- commitment(_, _, _, _, A), A is big.
         state paid(X). +paid(a) :- agreed(add(a, b, pay)). never(helper) :- paid(_).
         at_end(negated) :- not commitment(_, _, _, _, pya(_)).",
    ));
    let all = [checks(&siblings, "never"), checks(&siblings, "at_end")].concat();
    assert!(all.len() == 6 && all.iter().all(|check| text(&check["reason"]).contains("vacuous")), "{all:?}");
}

#[test]
fn a_property_that_the_rules_prevent_verifies() {
    let prevented = "topic(b, a, add(a, b, pay(gold))). violation(P, no, no) :- tries_propose(P, add(_, _, pay(gold)), _).
                     never(gold) :- commitment(_, _, a, b, pay(gold)). never(reversed) :- commitment(_, _, b, a, pay(_)).";
    assert_eq!(report(&paying(prevented))["outcome"], "verified");
}

#[test]
fn a_property_that_cannot_be_evaluated_has_a_counterexample() {
    let report = report(&paying("never(big) :- commitment(_, _, a, b, pay(N)), N > lots."));
    assert_eq!((failed(&report), text(&checks(&report, "never")[0]["result"])), (vec!["evaluation"], "undecided"));
    assert!(text(&checks(&report, "evaluation")[0]["counterexample"]).ends_with("accept add(a, b, pay(1))\n"));
}

#[test]
fn crossed_proposals_past_their_deadlines_can_be_withdrawn() {
    let crossed = "topic(a, b, add(a, b, pay(1))). bound(deadlines, 1).
                   possible(crossed) :- overdue(_, a, b, Op), overdue(_, b, a, Op).";
    assert_eq!(report(&paying(crossed))["outcome"], "verified");
}
