//! Why a commitment of a deal is owed or is not, and how a deal is drawn.

use spondeo::Engine;

use crate::common::{folder, spondeo_in};
use crate::support::after;

const DEAL: &str = "[add(carrier, shipper, haul, {due: 100}), \
    add(shipper, carrier, pay, {when: done(carrier, shipper, haul), within: 30}), \
    add(carrier, shipper, penalty, {when: breached(carrier, shipper, haul), within: 30})]";

const DELIVERY: &str =
    "carrier -> shipper: propose done(carrier, shipper, haul)\nshipper -> carrier: accept done(carrier, shipper, haul)";

const AGREED: &str = "because utterance 2 accepted what utterance 1 proposed";

fn late(more: &str) -> String {
    format!("shipper -> carrier: propose {DEAL}\ncarrier -> shipper: accept {DEAL}\ntime 105\n{more}\n")
}

fn summary(log: &str, goal: &str, options: &[&str]) -> Vec<String> {
    let ran = spondeo_in(folder(&[("l.conv", log)]).path(), &[&["why", goal, "--log", "l.conv"], options].concat(), "");
    assert_eq!(ran.status, 0, "{ran:?}");
    ran.stdout.lines().take_while(|line| !line.is_empty()).map(|line| line.trim().to_owned()).collect()
}

#[test]
fn a_penalty_is_explained_by_the_deal_the_due_time_and_the_breach() {
    let story = [
        format!("carrier owes shipper penalty: Policy 3, {AGREED}"),
        "carrier's haul is breached: Policy breach, because the clock reached 100".into(),
        format!("carrier's haul is due before 100, which set the timer: Policy due, {AGREED}"),
        "carrier's penalty no longer waits for carrier's haul to be breached: Policy start, because the clock reached 100".into(),
        "carrier's penalty is due before 130: Policy due, because the clock reached 100".into(),
    ];
    for (goal, answer) in [
        ("commitment(_, _, carrier, shipper, penalty)", None),
        ("obligation(_, carrier, penalty)", Some("carrier has to do penalty")),
        ("status(_, _, _, _, penalty, _, _)", Some("carrier's penalty for shipper is active, due before 130")),
    ] {
        let expected: Vec<_> = answer.map(str::to_owned).into_iter().chain(story.clone()).collect();
        assert_eq!(summary(&late(""), goal, &[]), expected);
        assert_eq!(summary(&late(""), goal, &["--as", "carrier"]), expected);
    }
}

#[test]
fn the_breach_is_still_told_once_the_haul_has_ended() {
    let told = summary(&late(DELIVERY), "obligation(_, carrier, penalty)", &[]).join("\n");
    assert!(told.contains("haul to be breached: Policy start") && told.contains("haul is due before 100"), "{told}");
}

#[test]
fn a_payment_that_is_not_due_is_explained_by_what_it_waits_on() {
    for (goal, answer) in [
        ("obligation(_, shipper, pay)", "shipper does not have to do pay"),
        ("status(_, _, shipper, carrier, pay, active, _)", "shipper's pay for carrier is not active"),
        ("outcome(_, _, shipper, carrier, pay, _, _)", "shipper's pay for carrier has not ended"),
    ] {
        let expected = [
            answer.to_owned(),
            format!("shipper owes carrier pay: Policy 3, {AGREED}"),
            format!("shipper's pay waits for carrier's haul to be done: Policy when, {AGREED}"),
        ];
        assert_eq!(summary(&late(""), goal, &[]), expected);
        assert_eq!(summary(&late(""), goal, &["--as", "shipper"]), expected);
    }
}

#[test]
fn a_stranger_is_told_nothing_of_a_deal() {
    let chat = "eve -> shipper: inform hello";
    for goal in ["obligation(_, carrier, penalty)", "status(_, _, shipper, carrier, pay, active, _)"] {
        let [with, without] =
            [late(chat), format!("time 105\n{chat}\n")].map(|log| summary(&log, goal, &["--as", "eve"]));
        assert_eq!(with, without);
    }
}

fn drawn(more: &str) -> Engine {
    let mut engine = after("import deals.", late(more).trim());
    engine.advance(2_000_000_u64).unwrap();
    engine
}

#[test]
fn a_deal_is_drawn_once_with_the_steps_of_the_clock() {
    let picture = drawn("carrier -> shipper: propose done(carrier, shipper, haul)").view().diagram("main").unwrap();
    let (svg, mermaid) = (picture.svg(), picture.mermaid());
    for text in [&svg, &mermaid] {
        assert_eq!(text.matches("add(carrier, shipper, haul").count(), 1, "{text}");
        assert!(text.contains("accept the deal of utterance 1") && text.contains("the clock reaches 100"), "{text}");
        // The rules' own rows stay out, and a claim that silence accepts was never overdue.
        assert!(!text.contains("debt(") && !text.contains("overdue"), "{text}");
    }
    assert!(svg.contains("carrier owes shipper haul: late") && svg.contains("carrier pay: conditional"), "{svg}");
    assert_eq!(mermaid.matches("breached#58; carrier owes shipper haul").count(), 1, "{mermaid}");
    let words: Vec<_> = picture.rows[2].notices.iter().map(|it| it.development.word()).collect();
    assert_eq!(words, ["breached", "active", "breached"]);
}
