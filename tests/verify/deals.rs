//! Deals, and parties that fall silent. Each shipped property is seen to fail when the deal or the rules are broken.

use serde_json::Value as Json;
use spondeo::internal::BUILT_INS;
use spondeo::verify::{Budget, Report, Scenario};

use crate::common::{folder, spondeo_in};
use crate::{verify, verify_in};

const WAITING: &str = "despite silence: no party keeps the other waiting for ever";
const UNPAID: &str = "despite silence: whoever claims is paid, or has a breach or a dispute on record";

const HAUL: &str = "add(c, s, haul, {due: 2, confirm_within: 1})";
const PAY: &str = "add(s, c, pay, {when: done(c, s, haul), within: 1, confirm_within: 1})";

fn scenario(legs: &[&str], more: &str) -> String {
    format!(
        "import deals. plays(s, shipper). plays(c, carrier). topic(s, c, [{}]).
         bound(counters, 0). bound(early_claims, 0). {more}",
        legs.join(", ")
    )
}

fn failing(report: &Json) -> Vec<String> {
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["result"] == "fails");
    checks.map(|check| check["claim"].as_str().unwrap().to_owned()).collect()
}

fn failing_in(scenario: &str) -> Vec<String> {
    failing(&verify_in(folder(&[("s.dl", scenario)]).path(), &["s.dl"]).1)
}

/// What fails when one of the timers of `deals` never fires.
fn failing_without(timer: &str, event: &str) -> Vec<String> {
    let copies: Vec<_> =
        BUILT_INS.iter().map(|(name, text)| (format!("{name}.dl"), text.replace(timer, event))).collect();
    assert!(copies.iter().any(|(_, text)| text.contains(event)), "no built-in has `{timer}`");
    let scenario = scenario(&[HAUL, PAY], "");
    let files: Vec<_> = copies.iter().map(|(name, text)| (&**name, &**text)).chain([("s.dl", &*scenario)]).collect();
    failing(&verify_in(folder(&files).path(), &["s.dl"]).1)
}

#[test]
fn every_timer_of_a_sound_deal_fires_and_reuse_changes_nothing() {
    let files = folder(&[("s.dl", &scenario(&[PAY, HAUL], ""))]);
    let scenario = Scenario::named(files.path().join("s.dl")).load().unwrap();
    let explore = |reuse| scenario.explore(Budget { reuse, ..Budget::default() }, |_| {}).unwrap().report();
    let (reused, plain) = (explore(true), explore(false));
    assert_eq!(plain.outcome, spondeo::verify::Outcome::Verified);
    assert_eq!(plain.unreached, ["1B", "2C", "decided", "expiry"]);
    assert_eq!(Report { trials: plain.trials, ..reused }, plain);
}

#[test]
fn a_plain_scenario_goes_under_deals_as_under_pfp() {
    let [paper, deals] = ["pfp", "deals"].map(|rules| verify(&["pfp", "--rules", rules]).1);
    for key in ["outcome", "states", "transitions", "runs"] {
        assert_eq!(paper[key], deals[key], "{key}");
    }
}

#[test]
fn a_payment_that_is_never_due_leaves_the_claimant_unpaid_and_the_run_replays() {
    let undated = "add(s, c, pay, {when: done(c, s, haul), confirm_within: 1})";
    let files = folder(&[("s.dl", &scenario(&[HAUL, undated], ""))]);
    assert_eq!(failing(&verify_in(files.path(), &["s.dl", "--counterexample", "out.conv"]).1), [UNPAID]);
    let ran = spondeo_in(files.path(), &["query", "status(_, _, c, s, haul, Status, _)", "--log", "out.conv"], "");
    assert_eq!(ran.stdout, "Status = claimed\n");
}

#[test]
fn so_does_a_payment_that_its_debtor_may_cancel() {
    let way_out = "add(s, c, apology, {when: cancelled(s, c, pay), confirm_within: 1})";
    assert_eq!(failing_in(&scenario(&[HAUL, PAY, way_out], "bound(disputes, 0).")), [UNPAID]);
}

#[test]
fn a_policy_against_acting_alone_keeps_a_party_waiting() {
    let policy = r#"violation(P, no, "ask first") :- declares(P, _)."#;
    assert_eq!(failing_in(&scenario(&[HAUL, PAY], policy)), [WAITING]);
}

#[test]
fn a_claimant_who_forgives_the_payment_in_the_same_utterance_is_not_unpaid() {
    let failed = failing_in(&scenario(&[HAUL, PAY], "bound(points, 2). bound(disputes, 0)."));
    assert!(!failed.iter().any(|claim| claim == UNPAID), "{failed:?}");
}

#[test]
fn both_properties_need_silence_to_accept_a_claim() {
    let timer = "timer accepted_by_silence for open_claim at Deadline.";
    let failed = failing_without(timer, "event accepted_by_silence(Conversation, Among, Debt, Deadline).");
    assert_eq!(failed, [WAITING, UNPAID]);
}

#[test]
fn both_properties_need_a_due_time_to_breach() {
    let failed =
        failing_without("timer due_time for due_at at Time.", "event due_time(Conversation, Among, Debt, Time).");
    assert_eq!(failed, [WAITING, UNPAID]);
}

#[test]
fn bounds_count_a_list_as_one_operation() {
    let run = |more: &str| verify_in(folder(&[("s.dl", &scenario(&[HAUL, PAY], more))]).path(), &["s.dl"]).1;
    let [free, once, kept] = ["", "bound(proposals, 1).", "bound(withdrawals, 0)."].map(|more| {
        let withdrawn = "state withdrawn. +withdrawn :- between(_, s, _, _), dismisses(_, Op), Op is list.
             possible(withdrawn) :- withdrawn. possible(agreed) :- commitment(_, _, c, s, haul).";
        failing(&run(&format!("{more} {withdrawn} bound(disputes, 0).")))
    });
    assert!(free.is_empty() && once.is_empty(), "{free:?} {once:?}");
    assert_eq!(kept, ["possible: withdrawn"]);
}

#[test]
fn a_wait_names_agents_and_things_that_exist() {
    for (wait, reason) in [
        ("despite_silence(w, bbo) :- open(_, ann, bob, _, _).", "bbo is not an agent"),
        ("despite_silence(w, bob) :- commitment(_, _, _, _, pya).", "vacuous"),
        ("despite_silence(w, [ann, bob]) :- open(_, ann, bob, _, _).", "nothing more from ann and bob"),
    ] {
        let text = format!(
            "import pfp. plays(ann, a). plays(bob, b). topic(ann, bob, add(bob, ann, pay)). kind lasting = pay. {wait}"
        );
        let (_, report) = verify_in(folder(&[("s.dl", &text)]).path(), &["s.dl"]);
        let check = report["checks"].as_array().unwrap().last().unwrap();
        assert!(check["kind"] == "despite_silence" && check["reason"].as_str().unwrap().contains(reason), "{check}");
    }
}
