//! Changing the rules under a conversation.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::common::folder;
use crate::{AGREE, ASK, answer, answer_in, last_entry};

const REFUSAL: &str = r#"violation(P, busy, "not now") :- tries_accept(P, _)."#;

#[test]
fn loading_rules_replays_the_conversation_and_shows_what_differs() {
    let shown = answer(&[ASK, AGREE, ":load ask_time"]);
    assert!(shown.starts_with(&format!("loaded ask_time\n1 step now goes differently\n2. {AGREE}\n")), "{shown}");
    assert!(shown.contains("before: ended\n") && shown.contains("[Policy 4]") && !shown.contains("[Policy 3]"));
    assert_eq!(answer(&[ASK, AGREE, ":load ask_time", ":turns"]), "bob\n");
    assert_eq!(answer(&[ASK, AGREE, "import ask_time.", ":unload ask_time", ":turns"]), "none\n");
}

#[test]
fn a_typed_policy_applies_until_it_is_forgotten() {
    assert!(answer(&[REFUSAL, ASK, AGREE]).contains("! busy (point 0): not now"));
    assert_eq!(
        answer(&[REFUSAL, ASK, AGREE, ":forget 1", ":commitments"]),
        "bob owes alice get_time  c_jhkyrw4lsg3i7aicjvd08794\n"
    );
}

#[test]
fn rules_under_which_the_past_would_fail_are_refused() {
    let rule = r#"violation(P, big, "big") :- tries_inform(P, N), N > 1."#;
    let ran = last_entry(folder(&[]).path(), &[], &["a -> b: inform seven", rule, ":rules"]);
    assert!(ran.stderr.contains("the rules stay as they were, since utterance 1 would fail"), "{ran:?}");
    assert_eq!(ran.stdout, "files: deals\n");
}

#[test]
fn an_edited_copy_of_the_protocol_takes_the_place_of_the_default() {
    let copy = spondeo::internal::BUILT_INS[0].1.replace("\"1A\"", "\"first\"");
    let files = folder(&[("mine.dl", &copy)]);
    assert!(answer_in(files.path(), &[], &[":load mine.dl", ASK]).contains("[Policy first]"));
}

#[test]
fn reload_reads_an_edit_and_survives_a_broken_one() {
    let files = folder(&[("mine.dl", "import pfp.\n")]);
    let mut repl = Command::new(env!("CARGO_BIN_EXE_spondeo"));
    repl.args(["--rules", "mine.dl"]).current_dir(files.path());
    let mut repl = repl.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut lines) = (repl.stdin.take().unwrap(), BufReader::new(repl.stdout.take().unwrap()).lines());
    // Each answer comes while the pipe is still open.
    let mut owed_after = |entries: &str| {
        writeln!(stdin, "{entries}\ncommitment(_, _, _, _, Owed)").unwrap();
        lines.by_ref().map(Result::unwrap).find(|line| line.starts_with("Owed") || line == "no").unwrap()
    };
    assert_eq!(owed_after(&format!("{ASK}\n{AGREE}")), "Owed = get_time");
    std::fs::write(files.path().join("mine.dl"), "import pfp.\nbroken(").unwrap();
    assert_eq!(owed_after(":reload\nnote(kept)."), "Owed = get_time");
    std::fs::write(files.path().join("mine.dl"), format!("import pfp.\n{REFUSAL}")).unwrap();
    assert_eq!(owed_after(":reload"), "Owed = reply(add(bob, alice, get_time))");
    assert_eq!(owed_after(":undo"), "Owed = get_time");
    drop(stdin);
    assert!(String::from_utf8(repl.wait_with_output().unwrap().stderr).unwrap().contains("mine.dl:2"));
}

#[test]
fn the_tools_work_on_files_and_on_the_session() {
    let test = format!("{ASK}\n{AGREE}\nexpect violation busy");
    let files = folder(&[("a.dl", "a(X):-b(X).\n"), ("t.conv", &test)]);
    let answer = |entries: &[&str]| answer_in(files.path(), &[], entries);
    assert!(answer(&[":check a.dl"]).ends_with("1 error, 0 warnings\n"));
    assert!(answer(&["lone(A) :- turn(C, A).", ":check"]).ends_with("0 errors, 1 warning\n"));
    assert!(answer(&[":test t.conv"]).starts_with("FAILED"));
    assert!(answer(&[REFUSAL, ":test t.conv"]).ends_with("1 passed, 0 failed; 1 of 1 rule fired\n"));
    assert_eq!(answer(&[":fmt --json a.dl"]), "{\"file\":\"a.dl\",\"changed\":true}\n");
}
