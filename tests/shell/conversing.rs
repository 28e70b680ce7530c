//! Speaking, looking, moving the clock and undoing.

use crate::common::spondeo;
use crate::{AGREE, ASK, answer};

const ASIDE: &str = "alice -> carol: propose add(carol, alice, sing)";

#[test]
fn an_utterance_shows_its_changes_with_their_policies() {
    let shown = answer(&[ASK, AGREE]);
    let lines: Vec<_> = shown.lines().map(str::trim).collect();
    let released = "- bob owes alice reply(add(bob, alice, get_time))  [Policy 2A]";
    assert_eq!(lines, [released, "+ bob owes alice get_time  [Policy 3]", "ended"]);
}

#[test]
fn listings_are_for_all_or_for_one_agent() {
    assert_eq!(answer(&[ASK, ASIDE, ":turns"]), "bob\ncarol\n");
    assert_eq!(answer(&[ASK, ASIDE, ":turns carol"]), "carol\n");
    assert_eq!(
        answer(&[ASK, ASIDE, AGREE, ":commitments bob"]),
        "bob owes alice get_time  c_jhkyrw4lsg3i7aicjvd08794\n"
    );
    assert_eq!(answer(&[ASK, ASIDE, AGREE, ":commitments alice"]).lines().count(), 2);
    assert_eq!(answer(&[ASK, AGREE, ":obligations"]), "bob has to get_time\n");
    assert_eq!(answer(&[ASK, ASIDE, ":history"]), format!("1. {ASK}\n2. {ASIDE}\n"));
    assert_eq!(answer(&[ASK, ASIDE, ":history carol"]), format!("1. {ASIDE}\n"));
}

#[test]
fn an_agents_view_hides_what_it_did_not_witness() {
    assert_eq!(answer(&[ASK, ASIDE, ":as bob", "turn(_, A)"]), "A = bob\n");
    assert_eq!(answer(&[ASK, ASIDE, ":as bob", ":as", "turn(_, A)"]), "A = bob\nA = carol\n");
}

#[test]
fn conversations_are_apart() {
    assert_eq!(answer(&[":conversation sale", ASK, "turn(C, _)"]), "C = sale\n");
    assert_eq!(answer(&[ASK, "conversation sale", ":turns"]), "none here, but 1 in other conversations: add `in *`\n");
    assert_eq!(answer(&[ASK, "conversation sale", ASIDE, ":turns in *"]), "main: bob\nsale: carol\n");
    let listed = answer(&[ASK, AGREE, "conversation sale", ":conversation"]);
    assert_eq!(listed, "  main: 2 utterances, ended\n* sale: 0 utterances\n");
}

#[test]
fn the_clock_goes_forward_and_reports_what_falls_overdue() {
    assert_eq!(answer(&[ASK, "time 9"]), "");
    let late = "   overdue: bob has not answered alice: add(bob, alice, get_time)\n";
    assert_eq!(answer(&[ASK, "time 9", ":time +1"]), late);
    assert_eq!(answer(&["time 9", "time 3", ":time"]), "9\n");
    assert!(answer(&[ASK, "time 10", ":proposals"]).contains("overdue since 10  p_"));
}

#[test]
fn undo_takes_back_utterances_the_clock_and_rules_in_turn() {
    let done = [ASK, "time 5", "busy(A) :- turn(_, A).", AGREE, ":load ask_time"];
    let state = "N = count {said(_, _, _, _, _, _)}, now(T), Held = count {commitment(_, _, _, _, _)}";
    for kept in 0..done.len() {
        let undone = [&done[..], &vec![":undo"; done.len() - kept]].concat();
        for look in [state, ":rules", ":commitments"] {
            assert_eq!(answer(&[&undone[..], &[look]].concat()), answer(&[&done[..kept], &[look]].concat()));
        }
    }
    assert!(spondeo(&[], ":undo").stderr.starts_with("error: there is nothing to undo"));
}

#[test]
fn an_expectation_that_is_not_met_is_a_finding() {
    let ran = spondeo(&[], format!("{ASK}\nexpect turn(main, bob)\nexpect turn(main, alice)"));
    assert!(ran.stdout.ends_with("met\nnot met: it does not hold; the nearest:\n    turn(main, bob)\n"), "{ran:?}");
    assert_eq!(ran.status, 1);
}

#[test]
fn users_text_cannot_drive_the_terminal() {
    let hostile = "\"a\u{1b}[2J\u{7}\"";
    let said = format!("{hostile} -> b in {hostile}: propose add({hostile}, b, {hostile})");
    let looks = [":commitments in *", ":history in *", ":conversation", ":moves b in *", ":why", ":rules", ":undo"];
    let script = [&[&*said, &format!("note({hostile})."), &format!(":{hostile}")][..], &looks].concat().join("\n");
    let ran = spondeo(&[], script);
    assert!(ran.stdout.matches("[2J").count() > 10, "{ran:?}");
    assert!(!(ran.stdout + &ran.stderr).contains(['\u{1b}', '\u{7}']));
}
