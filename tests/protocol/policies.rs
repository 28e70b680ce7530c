//! The policies live in the rule files, and nowhere else.

use spondeo::Filter;
use spondeo::internal::BUILT_INS;

use crate::common::{ask, engine, say};

const DEAL: &str = "ann -> bob at 1: propose add(bob, ann, mow) by 5\nbob -> ann at 5: accept add(bob, ann, mow)";

fn pfp_with(old: &str, new: &str) -> String {
    let (_, text) = BUILT_INS.into_iter().find(|(name, _)| *name == "pfp").unwrap();
    assert!(text.contains(old), "{old}");
    text.replace(old, new)
}

#[test]
fn editing_a_rule_changes_what_an_utterance_does() {
    let late = &say(&mut engine("import pfp."), DEAL)[1];
    assert_eq!((late.violations[0].code.as_str(), late.added.len()), ("late_reply", 0));
    let lenient = &say(&mut engine(&pfp_with("By <= Time", "By < Time")), DEAL)[1];
    assert_eq!((lenient.violations.len(), lenient.added[0].to_string()), (0, "bob owes ann mow".to_owned()));
}

#[test]
fn editing_a_label_changes_what_is_reported() {
    let steps = say(&mut engine(&pfp_with(r#"@policy("1A")"#, r#"@policy("first")"#)), DEAL);
    assert_eq!(steps[0].added[0].by, ["first"]);
}

#[test]
fn a_reply_is_overdue_from_its_deadline_until_it_is_answered() {
    let mut engine = engine("import pfp.");
    say(&mut engine, "ann -> bob: propose add(bob, ann, mow) by 5\ntime 4.999");
    assert_eq!(engine.view().overdue(Filter::default()).unwrap(), []);
    engine.advance(5).unwrap();
    engine.advance(1).unwrap();
    assert_eq!(ask(&mut engine, "overdue(main, Debtor, ann, _), turn(main, Debtor)"), ["Debtor = bob"]);
    say(&mut engine, "ann -> bob: reject add(bob, ann, mow)");
    assert_eq!(engine.view().overdue(Filter::default()).unwrap(), []);
}

#[test]
fn the_example_scores_a_division_from_the_commitments_held() {
    let scores = std::fs::read_to_string(crate::common::project("examples/campsite.dl")).unwrap();
    let worth = "worth(c1, a, 5, 4, 3). worth(c1, b, 3, 4, 5). worth(c2, a, 5, 4, 3).";
    let mut engine = engine(&format!("{scores}{worth}"));
    say(&mut engine, "a -> b in c1: propose add(a, b, give(0, 1, 3))\nb -> a in c1: accept add(a, b, give(0, 1, 3))");
    assert_eq!(
        ask(&mut engine, "score(C, A, N)"),
        ["C = c1, A = a, N = 23", "C = c1, A = b, N = 19", "C = c2, A = a, N = 5"]
    );
}
