//! Saving a session, and starting from a transcript.

use std::fs;

use crate::common::{folder, spondeo_in};
use crate::{AGREE, ASK, answer_in, last_entry};

const STATE: &str = "now(T), commitment(C, Among, Debtor, Creditor, Action)";

#[test]
fn a_saved_session_replays_the_same_from_anywhere() {
    let files = folder(&[("rules/mine.dl", "import ask_time.\n"), ("out/keep", "")]);
    let session = [
        ":load rules/mine.dl",
        ASK,
        "carol -> dan: propose add(dan, carol, undone)",
        ":undo",
        "time 4",
        AGREE,
        ":conversation \"the sale\"",
        r#"violation(P, dear, "too dear") :- tries_propose(P, add(_, _, pay(N)), _), N > 50."#,
        r#""Zoë" -> bob at 6 id 7: propose add(bob, "Zoë", pay(99)); propose add(bob, "Zoë", pay(9.50)) by 30"#,
        "expect violation dear",
        "time 8",
        ":save out/talk.conv",
        ":save out/talk.jsonl",
        STATE,
    ];
    let state = answer_in(files.path(), &[], &session);
    assert_eq!(state.lines().count(), 3, "{state}");
    let out = files.path().join("out");
    assert_eq!(spondeo_in(&out, &["query", STATE, "--log", "talk.conv"], "").stdout, state);
    assert_eq!(answer_in(files.path(), &["--log", "out/talk.conv"], &[STATE]), state);
    assert_eq!(answer_in(files.path(), &[], &[":load out/talk.conv", STATE]), state);
    assert_eq!(answer_in(&out, &[], &[&fs::read_to_string(out.join("talk.conv")).unwrap(), STATE]), state);
    assert_eq!(answer_in(&out, &["-r", "ask_time", "-r", "talk.typed.dl", "--log", "talk.jsonl"], &[STATE]), state);
    assert!(spondeo_in(&out, &["test", "talk.conv"], "").stdout.starts_with("ok talk.conv (1 expectation)"));
}

#[test]
fn a_typed_load_finds_its_data_wherever_it_is_saved() {
    let files = folder(&[("z.csv", "a\n7\n"), ("out/keep", "")]);
    assert_eq!(
        answer_in(files.path(), &[], &["load z(A: number) from \"z.csv\".", ":save out/z.dl", "z(A)"]),
        "A = 7\n"
    );
    assert_eq!(answer_in(files.path(), &["-r", "out/z.dl"], &["z(A)"]), "A = 7\n");
}

#[test]
fn save_replaces_only_what_it_wrote_or_is_told_to() {
    let files = folder(&[("old.conv", "% precious\n"), ("new.typed.dl", "% precious\n"), ("mine.dl", "a.\n")]);
    let read = |name| fs::read_to_string(files.path().join(name)).unwrap();
    let entries =
        [":load mine.dl", "b.", ":save old.conv", ":save --force mine.dl", ":save plain", ":save new.conv", ASK];
    let ran = last_entry(files.path(), &[], &[&entries[..], &[":save new.conv"]].concat());
    assert!(ran.stderr.contains("old.conv exists already") && ran.stderr.ends_with("3 entries failed\n"), "{ran:?}");
    assert_eq!(["old.conv", "new.typed.dl", "mine.dl"].map(read), ["% precious\n", "% precious\n", "a.\n"]);
    assert!(read("new.conv").contains(ASK));
    answer_in(files.path(), &[], &[ASK, ":save --force old.conv"]);
    assert_eq!(read("old.conv"), format!("rules deals\n{ASK}\n"));
}

#[test]
fn a_transcript_is_loaded_whole_or_not_at_all_and_is_undone_as_one() {
    let (good, bad) = (format!("rules ask_time\n{ASK}\n{AGREE}"), format!("{ASK}\nbob -> alice: acept"));
    let files = folder(&[("good.conv", &good), ("bad.conv", &bad)]);
    let ran = last_entry(files.path(), &[], &[":load bad.conv", ":history"]);
    assert!(ran.stdout == "none\n" && ran.stderr.contains("bad.conv:2"), "{ran:?}");
    assert_eq!(answer_in(files.path(), &[], &[":load good.conv", ":turns"]), "bob\n");
    assert_eq!(answer_in(files.path(), &[], &[":load good.conv", ":undo", ":rules"]), "files: deals\n");
}
