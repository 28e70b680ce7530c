//! What history adds to the refusal of a reply.

use spondeo::{Dropped, Engine, Limits, Rules};

use crate::common::{engine, say};

const COUNTERED: &str = "ann -> bob at 1: propose add(ann, bob, pay(1))
ann -> cy at 2: propose add(ann, bob, pay(1)); propose add(ann, cy, secret)
ann -> cy at 3: reject add(ann, bob, pay(1))
ann -> bob at 4: counter add(ann, bob, pay(2)) rejecting add(ann, bob, pay(1))
";
const TOO_LATE: &str = "bob -> ann at 5: accept add(ann, bob, pay(1))";
const PLAIN: &str = "ann has no open proposal of add(ann, bob, pay(1)) to accept";

fn refusal(engine: &mut Engine, lines: &str) -> String {
    let violation = say(engine, lines).pop().unwrap().violations.remove(0);
    assert_eq!(violation.code, "no_open_proposal");
    violation.message
}

#[test]
fn a_refusal_says_what_closed_the_proposal_and_what_is_open_between_the_two() {
    let mut engine = engine("import pfp.");
    say(&mut engine, COUNTERED);
    let hindsight = "ann countered it with add(ann, bob, pay(2)) at time 4; ann has add(ann, bob, pay(2)) open instead";
    assert_eq!(refusal(&mut engine.transaction(), TOO_LATE), format!("{PLAIN}; {hindsight}"));
    say(&mut engine, TOO_LATE);
    assert_eq!(refusal(&mut engine, TOO_LATE), format!("{PLAIN}; {hindsight}"), "a refused reply closes nothing");
    assert!(refusal(&mut engine, "bob -> ann: accept add(ann, bob, pay(3))").ends_with("to accept"));
    let rejected =
        refusal(&mut engine, "bob -> ann: reject add(ann, bob, pay(2))\nann -> bob: reject add(ann, bob, pay(2))");
    assert!(rejected.ends_with("open; bob rejected it at time 5"), "{rejected}");
}

#[test]
fn with_no_history_the_message_is_the_plain_one() {
    let mut engine = Engine::with(&Rules::load(["pfp"]).unwrap(), Limits::default(), Dropped).unwrap();
    assert_eq!(refusal(&mut engine, &format!("{COUNTERED}{TOO_LATE}")), PLAIN);
}

#[test]
fn advice_costs_nothing_for_other_conversations_or_for_what_the_speaker_did_not_hear() {
    let work = |others: usize| {
        let mut engine = engine("import pfp.");
        for n in 0..others {
            say(&mut engine, &format!("ann -> bob in c{n}: propose add(ann, bob, pay(1))"));
            say(&mut engine, &format!("ann -> cy: propose add(ann, cy, pay({n}))"));
        }
        assert!(refusal(&mut engine, &format!("{COUNTERED}{TOO_LATE}")).contains("countered"));
        engine.last_work()
    };
    let (few, many) = (work(1), work(100));
    assert!(many < few + 100, "{few} units of work beside one of each, and {many} beside a hundred");
}

#[test]
fn a_relation_of_the_users_own_is_not_taken_for_advice() {
    let mut engine = engine(
        "import pfp. hindsight(main, bob, ann, no_open_proposal, accept(add(ann, bob, pay(1))), 1, mine). public hindsight.",
    );
    assert_eq!(refusal(&mut engine, TOO_LATE), PLAIN);
}
