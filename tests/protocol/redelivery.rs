//! Utterances that arrive twice.

use spondeo::{Dropped, Engine, Error, Limits, Rules, Snapshot, Utterance};

use crate::common::{ask, engine, say, spondeo};

const PAID: &str = "ann -> bob id a1: propose add(ann, bob, pay(5))
bob -> ann id b1: accept add(ann, bob, pay(5))
ann -> bob at 3 id a2: propose delete(ann, bob, pay(5))
bob -> ann id b2: accept delete(ann, bob, pay(5))
";

fn utterance(line: &str) -> Utterance {
    line.parse().unwrap()
}

#[test]
fn a_repeat_gets_its_first_answer_and_revives_no_debt() {
    let mut engine = engine("import pfp.");
    let first = say(&mut engine, PAID);
    assert_eq!(say(&mut engine, PAID), first);
    assert_eq!((engine.seq(), ask(&mut engine, "commitment(_, _, _, _, A)").len()), (4, 0));
}

#[test]
fn an_id_is_its_speakers_own_and_names_one_utterance() {
    let mut engine = engine("import pfp.");
    say(&mut engine, "ann -> bob at 2 id x: inform 1");
    for other in ["ann -> bob id x: inform 2", "ann -> cy id x: inform 1", "ann -> bob at 3 id x: inform 1"] {
        assert!(matches!(engine.apply(&utterance(other)), Err(Error::IdTaken { .. })), "{other}");
    }
    assert_eq!(*engine.clock(), 2.into());
    let steps = say(&mut engine, "time 9\nann -> bob id x: inform 1\nbob -> ann id x: inform 1");
    assert_eq!([steps[0].seq, steps[1].seq], [1, 2]);
}

#[test]
fn an_id_that_was_undone_is_free_again() {
    let mut engine = engine("import pfp.");
    let [one, other] = ["ann -> bob id x: inform 1", "ann -> bob id x: inform 2"].map(utterance);
    assert_eq!(engine.what_if([&one, &one]).unwrap()[1].seq, 1);
    assert_eq!(engine.apply(&other).unwrap().seq, 1);
    assert!(engine.apply(&one).is_err());
}

#[test]
fn ids_outlast_quiet_steps_dropped_history_snapshots_and_changes_of_rules() {
    let rules = Rules::load(["pfp"]).unwrap();
    let mut quiet = Engine::with(&rules, Limits::default(), Dropped).unwrap();
    PAID.lines().for_each(|line| _ = quiet.apply_quietly(&utterance(line)).unwrap());
    let saved: Snapshot = serde_json::from_str(&serde_json::to_string(&quiet.snapshot()).unwrap()).unwrap();
    let mut restored = Engine::restore(&rules, Limits::default(), Dropped, &saved).unwrap();
    restored.change_rules(&Rules::load(["ask_time"]).unwrap(), Default::default()).unwrap();
    assert_eq!(say(&mut restored, PAID), say(&mut engine("import pfp."), PAID));
    assert_eq!(restored.seq(), 4);
}

#[test]
fn the_commands_skip_a_repeat() {
    let log = format!("{PAID}{}", PAID.lines().take(2).collect::<Vec<_>>().join("\n"));
    let summary = "4 utterances, 0 violations, 0 commitments held, 0 replies overdue, 2 repeats skipped\n";
    assert_eq!(spondeo(&["run", "--quiet", "-"], &log).stdout, summary);
    assert!(spondeo(&["run", "-"], &log).stdout.contains("skipped as a repeat: bob -> ann id b1"));
    let json = spondeo(&["run", "--json", "-"], &log).stdout;
    let lines: Vec<_> = json.lines().collect();
    assert_eq!(lines[5].replace(r#","repeat":true"#, "|"), lines[1].strip_suffix('}').unwrap().to_owned() + "|}");
    assert_eq!(spondeo(&["query", "N = count { commitment(_, _, _, _, _) }", "--log", "-"], &log).stdout, "N = 0\n");
    assert!(spondeo(&[], &log).stdout.contains("skipped as a repeat"));

    let refused = spondeo(&["run", "--quiet", "-"], format!("{PAID}ann -> bob id a1: inform 1"));
    assert!(refused.status == 2 && refused.stderr.contains("line 5: ann has already used the id a1"), "{refused:?}");
}
