//! The REPL and a log that carries its rules.

use crate::common::{folder, spondeo_in};
use crate::promises::{OWED, log_with_rules};
use crate::{answer_in, last_entry};

const LOG: [&str; 2] = ["--log", "export.jsonl"];
#[cfg(feature = "store")]
const DEFAULT_FILES: &str =
    "files: <deals>, <deals_claims>, <advice>, <deals_outcomes>, <deals_faults>, <deals_forms>, <pfp>\n";

#[test]
fn a_log_runs_under_its_own_rules_however_it_comes_unless_others_are_given() {
    let log = log_with_rules();
    let files = folder(&[("export.jsonl", &log)]);
    for (options, owed) in [(&[][..], "Owed = sing\n"), (&["--rules", "pfp"], "Owed = dance\nOwed = sing\n")] {
        assert_eq!(answer_in(files.path(), &[options, &LOG].concat(), &[OWED]), owed);
        assert_eq!(answer_in(files.path(), options, &[":load export.jsonl", OWED]), owed);
        assert_eq!(answer_in(files.path(), options, &[&log, OWED]), owed);
    }
    assert_eq!(answer_in(files.path(), &[], &[":load export.jsonl", ":undo", ":rules"]), "files: deals\n");
    assert_eq!(answer_in(files.path(), &LOG, &[":check"]), "no problems\n");
    assert!(answer_in(files.path(), &LOG, &[":profile"]).contains("violation(P, closed"));
}

#[test]
fn what_was_said_before_a_log_keeps_its_own_rules() {
    let files = folder(&[("export.jsonl", &log_with_rules())]);
    let before = ["rules ask_time", "c -> d: propose add(d, c, get_time)", "d -> c: accept add(d, c, get_time)"];
    let entries = [&before[..], &[":load export.jsonl", "note(1).", "commitment(_, _, d, _, Owed)"]].concat();
    assert_eq!(answer_in(files.path(), &[], &entries), "Owed = get_time\nOwed = propose(delete(d, c, get_time))\n");
}

#[test]
fn typed_rules_join_each_set_that_they_fit_and_are_saved_with_them() {
    let files = folder(&[("export.jsonl", &log_with_rules())]);
    let answer = |entries: &[&str]| answer_in(files.path(), &LOG, entries);
    let refusal = r#"violation(P, hoarse, "no") :- tries_accept(P, add(_, _, sing))."#;
    assert!(answer(&[refusal]).contains("2. a -> b: accept add(a, b, sing)\n"));
    assert_eq!(answer(&[refusal, OWED]), "no\n");
    assert_eq!(answer(&[refusal, ":undo", OWED]), "Owed = sing\n");
    assert_eq!(last_entry(files.path(), &LOG, &["old(X) :- edition(X)."]).status, 2);

    answer(&["shut(X) :- closed(X).", "expect shut(shop)", ":save again.conv", ":save again.jsonl"]);
    let goal = format!("{OWED}, shut(X)");
    for saved in ["again.conv", "again.jsonl"] {
        let text = std::fs::read(files.path().join(saved)).unwrap();
        assert_eq!(spondeo_in(files.path(), &["query", &goal, "--log", "-"], text).stdout, "Owed = sing, X = shop\n");
        assert_eq!(answer_in(files.path(), &["--log", saved], &["note(1).", &goal]), "Owed = sing, X = shop\n");
    }
}

#[cfg(feature = "store")]
#[test]
fn a_piped_log_never_changes_a_stores_rules() {
    let (files, log) = (folder(&[]), log_with_rules());
    let ran = last_entry(files.path(), &["--store", "talk.db"], &[log.lines().next().unwrap(), ":rules"]);
    assert_eq!((ran.status, ran.stdout.as_str()), (2, DEFAULT_FILES));
    let own = spondeo_in(files.path(), &["export", "--store", "talk.db"], "").stdout;
    assert!(own.starts_with(r#"{"rules""#));
    assert_eq!(answer_in(files.path(), &["--store", "talk.db"], &[&own, ":rules"]), DEFAULT_FILES);
}
