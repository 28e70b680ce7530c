//! Each past step is explained and drawn under the rules of its time.

use spondeo::explain::Depth;
use spondeo::internal::RowKind;
use spondeo::{Engine, Rules, Stranded};

use crate::common::say;
use crate::support::{DEAL, FINES, after, assert_has, brief, full};

const NOTES: &str = "import pfp.\nstate noted(Conversation, What).\n+noted(C, X) :- between(C, _, _, _), informs(X).\n";

fn change(engine: &mut Engine, rules: &str) {
    engine.change_rules(&Rules::from_text(rules).unwrap(), Stranded::Drop).unwrap();
}

#[test]
fn a_step_cites_the_text_of_its_time() {
    let mut engine = after(NOTES, "a -> b: inform old");
    change(
        &mut engine,
        "import pfp.\nstate other(X).\nstate noted(Conversation, What).\n+noted(C, X) :- between(C, _, _, _), informs(note(X)).",
    );
    say(&mut engine, "a -> b: inform note(new); inform ignored");
    assert_eq!(
        engine.view().why("noted(_, _)", Depth::BRIEF).unwrap().to_string(),
        "noted(main, new): the rule at <rules>:4:1, because utterance 2 informed of note(new)
noted(main, old): the rule at <rules>:3:1 (as it was before rule change 1), because utterance 1 informed of old

1. a -> b at 0: inform old
2. a -> b at 0: inform note(new); inform ignored
<rules>:3:1 (as it was before rule change 1): +noted(C, X) :- between(C, _, _, _), informs(X).
"
    );
    assert_has(&brief(&mut engine, "1"), "+ noted(main, old)");
    assert_has(&brief(&mut engine, "a -> b: inform later"), "would change nothing");
}

#[test]
fn a_debt_that_was_discharged_stays_so_and_an_unchanged_file_is_cited_plainly() {
    let mut engine = after("import pfp.", &format!("{DEAL}{}", DEAL.replace("add(", "delete(")));
    change(
        &mut engine,
        "import pfp.\nviolation(P, receipt, \"none\") :- tries_accept(P, delete(_, _, _)), not utters(_, inform(receipt), _).",
    );
    assert_eq!(
        brief(&mut engine, "commitment(_, _, bob, ann, pay(5))"),
        "bob no longer owes ann pay(5)
  added by Policy 3, because utterance 2 accepted what utterance 1 proposed
  deleted by Policy 3, because utterance 4 accepted what utterance 3 proposed"
    );
    assert_has(&brief(&mut engine, "4"), "took effect");
    assert_eq!(
        full(&mut engine, "commitment(_, _, bob, ann, pay(5))")
            .rules
            .iter()
            .filter(|it| it.before_change.is_some())
            .count(),
        0
    );
}

#[test]
fn state_that_a_change_dropped_or_first_stated_says_so() {
    let mut engine = after(NOTES, "a -> b: inform old");
    change(&mut engine, "import pfp.\nstate rate(N).\nrate(3).");
    assert_eq!(brief(&mut engine, "rate(_)"), "rate(3): a fact at <rules>:3:1, first stated by rule change 1");
    change(&mut engine, &format!("{NOTES}state rate(N).\nrate(4)."));
    assert_eq!(
        brief(&mut engine, "rate(_)"),
        "rate(3): a fact at <rules>:3:1 (as it was before rule change 2), first stated by rule change 1"
    );
    assert_eq!(
        brief(&mut engine, "noted(main, old)"),
        "noted(main, old) no longer holds
  added by the rule at <rules>:3:1 (as it was before rule change 1), because utterance 1 informed of old
  dropped by rule change 1"
    );
    assert_has(&full(&mut engine, "noted(_, old)").to_string(), "noted(main, old): dropped by rule change 1");
}

#[test]
fn a_conversation_that_starts_after_a_change_has_the_state_that_was_carried_over() {
    let rules = |rate| format!("{NOTES}state rate(N).\nrate({rate}).\n+noted(C, N) :- between(C, _, _, _), rate(N).");
    let mut engine = after(&rules(3), "a -> b: inform old");
    change(&mut engine, &rules(4));
    say(&mut engine, "a -> b in next: inform new");
    assert_has(
        &full(&mut engine, "noted(next, 3)").to_string(),
        "rate(3): a fact at <rules>:5:1 (as it was before rule change 1)",
    );
}

#[test]
fn a_timer_fires_under_the_rules_of_its_own_time() {
    let mut engine = after(FINES, &format!("{DEAL}time 5\n{}time 10", DEAL.replace(':', " in next:")));
    change(&mut engine, &FINES.replace("To, fine)", "To, apology)"));
    say(&mut engine, "time 20");
    let why = full(&mut engine, "commitment(_, _, bob, ann, _)").summary.join("\n");
    assert_has(&why, "bob owes ann fine: Policy fine (as it was before rule change 1), because the clock reached 10");
    assert_has(&why, "bob owes ann apology in next: Policy fine, because the clock reached 15");
    assert_has(&why, "promised(next, bob, 15) set the timer: the rule at <rules>:5:1 (as it was before rule change 1)");
}

#[test]
fn later_rules_may_read_history_that_earlier_ones_only_kept() {
    let mut engine = after(FINES, &format!("{DEAL}time 10"));
    let reads = "violation(P, barred, \"no\") :- tries_propose(P, _, _), missed(_, bob, _), said(1, _, _, ann, _, _).";
    change(&mut engine, &format!("{FINES}{reads}"));
    say(&mut engine, "ann -> bob in next: propose add(bob, ann, sing)");
    assert_has(&brief(&mut engine, "3"), "(as it was before rule change 1), because the clock reached 10");
}

#[test]
fn a_diagram_goes_on_across_a_change() {
    let mut engine = after("import pfp.", DEAL);
    change(&mut engine, "import pfp.\nviolation(P, frozen, \"no\") :- tries_propose(P, _, _).");
    say(&mut engine, DEAL.replace("pay(5)", "sing").lines().next().unwrap());
    let sequence = engine.view().diagram("main").unwrap();
    assert_eq!(sequence.rows[2].event, RowKind::Rules { change: 1 });
    assert_eq!(sequence.commitments.len(), 2);
    for picture in [sequence.mermaid(), sequence.svg()] {
        assert_has(&picture, "rule change 1");
        assert_has(&picture, "frozen");
    }
    assert_eq!(engine.view().diagram_of("main", ..=2).unwrap().rows.len(), 2);
    change(&mut engine, "event utterance(C, Speaker, Addressee, Time). event utters(I, Point, Deadline).");
    let dropped = engine.view().diagram("main").unwrap();
    assert_eq!(dropped.commitments[1].deleted.as_ref().unwrap().row, 4);
}
