//! Timers' steps in the REPL.

use crate::common::folder;
use crate::promises::{FIRED, PROMISE, PROMISES};
use crate::{ASK, answer_in};

fn answer_with(options: &[&str], entries: &[&str]) -> String {
    answer_in(folder(&[("promises.dl", PROMISES)]).path(), &[options, &["--rules", "promises.dl"]].concat(), entries)
}

fn answer(entries: &[&str]) -> String {
    answer_with(&[], entries)
}

#[test]
fn a_timer_shows_however_its_time_comes() {
    assert_eq!(answer(&[PROMISE, "time 30"]), FIRED);
    assert_eq!(answer(&[PROMISE, "time 9", ":time +1"]), FIRED);
    assert_eq!(answer(&[PROMISE, "a -> b at 10: inform 1"]), format!("{FIRED}2. a -> b at 10: inform 1\n   ended\n"));
    assert_eq!(answer(&["time 10", PROMISE]), format!("   ended\n{FIRED}"));
}

#[test]
fn a_timer_is_undone_with_its_entry_and_can_be_supposed() {
    assert_eq!(answer(&[PROMISE, "time 30", ":undo", "missed(_, _, _)"]), "no\n");
    assert_eq!(answer(&[PROMISE, "time 30", ":undo", "time 10"]), FIRED);
    let supposed = ":what-if time 10 then missed(_, _, Fine)";
    assert_eq!(answer(&[PROMISE, supposed]), format!("{FIRED}Fine = 8\nnone of that has happened\n"));
    assert_eq!(answer(&[PROMISE, supposed, ":history"]), format!("1. {PROMISE}\n"));
}

#[test]
fn an_agent_sees_only_its_own_timers_among_its_own_utterances() {
    let history = |last: &[&str]| {
        answer(&[&["cy -> di: inform 1", PROMISE, "time 10", "alice -> bob: inform late"], last].concat())
    };
    let late = "alice -> bob at 10: inform late\n";
    assert_eq!(history(&[":history"]), format!("1. cy -> di: inform 1\n2. {PROMISE}\n{FIRED}3. {late}"));
    assert_eq!(history(&[":as bob", ":history"]), format!("1. {PROMISE}\n{FIRED}2. {late}"));
    assert_eq!(history(&[":history alice"]), format!("1. {PROMISE}\n2. {late}"));
    assert!(!history(&[":history in other"]).contains("falls_due"));
    assert_eq!(answer(&[PROMISE, ":as alice", "time 10"]), "");
    assert_eq!(answer(&[PROMISE, ":as alice", ":what-if time 10"]), "none of that has happened\n");
}

#[test]
fn a_typed_rule_replays_the_timers_and_shows_those_that_differ() {
    let shown = answer(&[ASK, PROMISE, "time 10", "+missed(C, D, 0) :- falls_due(C, D, _, _)."]);
    let difference = "at 10: falls_due(main, bob, 4, 10)\n   now:    + missed(main, bob, 0)\n";
    assert_eq!(shown, format!("added a rule\n1 step now goes differently\n{difference}"));
}

#[cfg(feature = "store")]
#[test]
fn a_store_shows_the_same_timers_and_remembers_them() {
    let entries = ["cy -> di: inform 1", PROMISE, "alice -> bob at 10: inform late"];
    assert_eq!(answer_with(&["--store", "talk.db"], &entries), answer(&entries));
    let files = folder(&[("promises.dl", PROMISES)]);
    answer_in(files.path(), &["--store", "talk.db", "--rules", "promises.dl"], &entries);
    for last in [":history", ":history bob", ":history alice", ":profile"] {
        let in_memory = answer(&[&entries[..], &[last]].concat());
        assert_eq!(answer_in(files.path(), &["--store", "talk.db"], &[last]), in_memory, "{last}");
    }
}
