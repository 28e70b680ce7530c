//! Files as people save them, and lines that cannot be read.

use crate::common::{folder, spondeo, spondeo_in};

const RULES: &str = "% Zoë's rule\nimport pfp.\nviolation(P, no, \"né\") :-\n    tries_inform(P, x).\n";
const TRANSCRIPT: &str = "% Zoë\n\"Zoë\" -> bob: propose add(a, b, c) by 5\nbob -> \"Zoë\": inform x\ntime 6\n";
const LOG: &str = r#"{"speaker": "Zoë", "addressee": "bob", "points": [{"propose": {"add": ["a", "b", "c"]}, "reply_by": 5}]}
{"speaker": "bob", "addressee": "Zoë", "points": [{"inform": "x"}], "id": null}
{"time": 6}
"#;

fn savings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    vec![
        text.replace('\n', "\r\n").into(),
        text.trim_end().into(),
        format!("\n{}", text.replace('\n', "\n \t\n\n")).into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        marked.into(),
    ]
}

#[test]
fn line_ends_marks_and_blank_lines_change_nothing() {
    let files = folder(&[("r.dl", RULES), ("a.conv", TRANSCRIPT), ("a.jsonl", LOG)]);
    let run = |log: &str, input: &[u8]| {
        let ran = spondeo_in(files.path(), &["run", "--rules", "r.dl", log], input);
        (ran.status, ran.stdout, ran.stderr)
    };
    let clean = run("a.conv", b"");
    assert!(clean.1.contains("2 utterances, 1 violation, 1 commitment held, 1 reply overdue"), "{clean:?}");
    for (name, text) in [("a.conv", TRANSCRIPT), ("a.jsonl", LOG)] {
        for (log, rules) in savings(text).into_iter().zip(savings(RULES)) {
            std::fs::write(files.path().join(name), &log).unwrap();
            std::fs::write(files.path().join("r.dl"), rules).unwrap();
            assert_eq!(run(name, b""), clean);
            assert_eq!(run("-", &log), clean);
        }
    }
}

#[test]
fn a_malformed_line_stops_the_run_after_what_came_before_it() {
    let first = LOG.lines().next().unwrap();
    let deep = format!(r#"{{"speaker": "a", "addressee": "b", "points": [{{"inform": {}"#, "[".repeat(100_000));
    for (line, cause) in [
        (first.replace("reply_by", "replyby"), "did you mean `reply_by`?"),
        (first.replace("\"speaker\": \"Zoë\",", ""), "missing field `speaker`"),
        (first.replace('5', "1e999"), "overflow"),
        (first.replace('5', "\"tomorrow\""), "is not a time"),
        (first.replace("\"b\", ", ""), "[debtor, creditor, action]"),
        (first[..40].to_owned(), "whole JSON objects"),
        (format!("{deep}{}}}]}}", "]".repeat(100_000)), "nested more than"),
        (deep, "whole JSON objects"),
        ("x".repeat(3 << 20), "`line` limit"),
    ] {
        let ran = spondeo(&["run", "--json", "-"], format!("{first}\n\n{line}\n{first}\n"));
        assert_eq!((ran.status, ran.stdout.lines().count()), (2, 1), "{cause}: {}", ran.stderr);
        assert!(ran.stderr.contains("<stdin>:3:") && ran.stderr.contains(cause), "{cause}: {}", ran.stderr);
        assert!(ran.stderr.len() < 1000, "{}", ran.stderr);
    }
}

#[test]
fn a_step_that_fails_names_the_line_and_the_rule() {
    let files = folder(&[("r.dl", "import pfp.\nviolation(P, low, low) :- tries_inform(P, N), 1 / N > 5.")]);
    let ran = spondeo_in(files.path(), &["run", "--rules", "r.dl", "-"], "a -> b: inform 1\na -> b: inform 0\n");
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("line 2: division by zero, in `1 / N` at r.dl:2:"), "{}", ran.stderr);
}

#[test]
fn a_limit_can_be_raised() {
    let line = format!("a -> b: inform {}{}", "[".repeat(150), "]".repeat(150));
    assert!(spondeo(&["run", "-"], &line).stderr.contains("`depth` limit"));
    assert_eq!(spondeo(&["run", "-", "--limit", "depth=200"], &line).status, 0);
}

#[test]
fn text_from_a_log_cannot_drive_the_terminal() {
    let log = LOG.replace("Zoë", r"\u001b[2J\n\u202e").replace(r#""x""#, r#"{"\u009b": 1}"#);
    let ran = spondeo(&["run", "-"], &log);
    assert!(ran.stdout.contains(r"\u001b[2J\n\u202e"), "{}", ran.stdout);
    assert!(!ran.stdout.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{:?}", ran.stdout);
}
