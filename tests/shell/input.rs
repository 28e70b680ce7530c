//! Telling entries apart, and input that is odd or wrong.

use crate::common::{folder, spondeo};
use crate::{ASK, answer, last_entry};

#[test]
fn a_full_stop_makes_a_fact_unless_it_could_only_be_a_question() {
    assert_eq!(answer(&["parent(ann, bob).", "parent(ann, bob)"]), "yes\n");
    assert_eq!(answer(&["parent(ann, bob).", "parent(ann, X)."]), "X = bob\n");
    assert_eq!(answer(&["parent(ann, bob).", "?- parent(bob, ann)."]), "no\n");
    assert!(answer(&["turn(main, bob)."]).starts_with("no\n`turn` is worked out by the loaded rules"));
    assert_eq!(answer(&[":add turn(main, bob)", ":turns"]), "bob\n");
}

#[test]
fn an_entry_may_take_several_lines() {
    let rule = "edge(a, b). edge(b, c).\npath(X, Y) :- edge(X, Y).\npath(X, Z) :-\n  path(X, Y), % on\n  edge(Y, Z).";
    assert_eq!(answer(&[rule, "path(a,\n  To)"]), "To = b\nTo = c\n");
    let action = "action lift by a for b {\n  a does push.\n\n  b does pull.\n}";
    assert_eq!(answer(&["action push. action pull.", action]), "added a declaration\n");
    assert_eq!(answer(&["a -> b: propose add(a, b,\n  sing)", ":turns"]), "b\n");
}

#[test]
fn an_unfinished_entry_does_not_swallow_the_next() {
    for slip in ["p(X) :- turn(_, X)", "turn(main,", "turn(main", "a -> b: inform [1,", "a -> b: inform \"x"] {
        let ran = last_entry(folder(&[]).path(), &[], &[slip, ASK, ":turns"]);
        assert_eq!((ran.stdout.as_str(), ran.stderr.matches("error[syntax]").count()), ("bob\n", 1), "{slip}");
    }
}

#[test]
fn agents_and_relations_may_be_named_like_commands() {
    assert_eq!(answer(&["help -> undo: propose add(undo, help, time)", "turns"]), "undo\n");
    assert_eq!(answer(&["load(truck, 3).", "load(truck, N)"]), "N = 3\n");
}

#[test]
fn a_line_of_a_json_log_is_an_utterance() {
    let line = r#"{ "speaker": "a", "addressee": "b", "points": [{"propose": {"add": ["b", "a", "sing"]}}]}"#;
    assert_eq!(answer(&[line, ":turns"]), "b\n");
}

#[test]
fn an_error_names_its_line_and_loses_nothing() {
    let mistakes = [":nonsense", "trun(C, A)", "p(X) :- not turn(_, X).", "X = 1 / 0", ":load absent.dl", "a -> : b"];
    let ran = last_entry(folder(&[]).path(), &[], &[&[ASK][..], &mistakes, &[":history"]].concat());
    assert_eq!((ran.status, ran.stdout), (2, format!("1. {ASK}\n")));
    assert!(ran.stderr.contains("<stdin>:3:1") && ran.stderr.ends_with("6 entries failed\n"), "{}", ran.stderr);
}

#[test]
fn a_mistake_comes_with_the_right_form() {
    assert!(spondeo(&[], ":comitments").stderr.contains("did you mean `:commitments`?"));
    assert!(spondeo(&[], "alice: propose add(a, b, c)").stderr.contains("SPEAKER -> ADDRESSEE"));
    assert!(spondeo(&[], "likes(ann, tea)").stderr.contains("a fact ends in a full stop"));
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let clean = format!("{ASK}\nbusy(A) :-\n  turn(_, A).\nbusy(A)\n");
    let windows = format!("\u{feff}\r\n{}", clean.trim_end().replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let wanted = spondeo(&[], &clean).stdout;
    assert!(wanted.ends_with("A = bob\n"));
    assert_eq!([spondeo(&[], windows).stdout, spondeo(&[], utf16).stdout], [wanted.as_str(); 2]);
}

#[test]
fn a_line_that_is_too_long_too_deep_or_not_text_is_refused_by_itself() {
    let deep = format!("p({}).", "[".repeat(100_000));
    for line in [&vec![b'a'; 3 << 20][..], deep.as_bytes(), b"caf\xe9(1).", b"% old line endings\rY = 2"] {
        let ran = spondeo(&[], [line, b"\nX = 1"].concat());
        assert_eq!((ran.status, ran.stdout.as_str()), (2, "X = 1\n"));
        assert!(ran.stderr.len() < 2000, "{}", ran.stderr);
    }
}

#[test]
fn an_entry_of_many_lines_is_held_to_the_line_limit() {
    let ran = spondeo(&["--limit", "line=100"], format!("X = [\n{}0]\nY = 1", "1,\n".repeat(100)));
    assert!(ran.stderr.contains("`line` limit") && ran.stdout == "Y = 1\n", "{ran:?}");
}

#[test]
fn many_facts_are_added_and_a_bad_one_among_them_is_left_out() {
    let facts: Vec<_> = (0..60).map(|n| if n == 30 { "n(1, 2).".into() } else { format!("n({n}).") }).collect();
    let ran = last_entry(folder(&[]).path(), &[], &[&facts.join("\n"), "N = count {n(_)}"]);
    assert_eq!((ran.stdout.as_str(), ran.stderr.matches("wrong_arity").count()), ("N = 59\n", 1));
}

#[test]
fn nothing_after_quit_is_read() {
    assert_eq!(spondeo(&[], "X = 1\n:quit\nX = 2").stdout, "X = 1\n");
}

#[test]
fn every_example_in_the_help_is_understood() {
    let help = answer(&[":help"]);
    let names: Vec<_> = help.lines().filter_map(|line| line.strip_prefix("  :")?.split(' ').next()).collect();
    assert!(names.len() > 20, "{help}");
    let (rules, test) = ("import pfp.\n", "expect now(0)");
    let files = [("limit.dl", rules), ("limit.conv", test), ("tests/a.conv", test), ("talk.conv", "")];
    let topics: String = names.iter().map(|name| format!(":help {name}\n")).collect();
    let pages = spondeo(&[], topics).stdout;
    let examples: Vec<_> = pages.lines().filter(|line| line.starts_with("  :")).collect();
    assert!(examples.len() > names.len(), "{pages}");
    let rules = ["-r", "pfp", "-r", "limit.dl", "-r", "contract_net"];
    for example in examples {
        let entries = ["a(1). a(2). a(3).", ASK, example];
        assert_eq!(last_entry(folder(&files).path(), &rules, &entries).stderr, "", "{example}");
    }
    let utterances = answer(&[":help utterances"]);
    assert!(!spondeo(&[], utterances).stdout.contains('!'));
}
