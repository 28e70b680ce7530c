//! The REPL's answers as JSON.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::common::{folder, spondeo_in};
use crate::{AGREE, ASK};

fn parsed(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

/// The status and the lines of the answer to each entry.
fn answers(folder: &Path, entries: &[&str]) -> Vec<(String, Vec<Value>)> {
    let ran = spondeo_in(folder, &["--json"], entries.join("\n"));
    assert!(ran.stderr.lines().all(|line| line.ends_with(" failed")), "{}", ran.stderr);
    let lines = parsed(&ran.stdout);
    let answer = |(lines, number): (&[Value], usize)| {
        let (last, results) = lines.split_last().unwrap();
        assert_eq!(last["end"]["line"], number);
        (last["end"]["status"].as_str().unwrap().to_owned(), results.to_vec())
    };
    let answers: Vec<_> = lines.split_inclusive(|line| line.get("end").is_some()).zip(1..).map(answer).collect();
    assert_eq!(answers.len(), entries.len());
    answers
}

#[test]
fn answers_have_the_shapes_that_the_subcommands_give() {
    let test = format!("{ASK}\nexpect turn(main, alice)");
    let files = folder(&[("ask.conv", ASK), ("test.conv", &test), ("bad.dl", "a(X)  :-  b(X).")]);
    let supposed = format!(":what-if {AGREE}");
    for (entry, arguments) in [
        ("turn(C, Agent)", &["query", "turn(C, Agent)", "-l", "ask.conv"][..]),
        (":due", &["due", "-l", "ask.conv"]),
        (":why turn(main, bob)", &["why", "turn(main, bob)", "-l", "ask.conv"]),
        (":why-not turn(main, alice)", &["why-not", "turn(main, alice)", "-l", "ask.conv"]),
        (&supposed, &["what-if", AGREE, "-l", "ask.conv"]),
        (":moves", &["moves", "bob", "-c", "main", "-l", "ask.conv"]),
        (":diagram", &["diagram", "ask.conv"]),
        (":check bad.dl", &["check", "bad.dl"]),
        (":fmt --check bad.dl", &["fmt", "--check", "bad.dl"]),
        (":test test.conv", &["test", "test.conv"]),
        (":verify pfp", &["verify", "pfp"]),
        (":verify pfp --export proposer", &["verify", "pfp", "--export", "proposer"]),
    ] {
        let ran = spondeo_in(files.path(), &[arguments, &["--json"]].concat(), "");
        let (status, mut lines) = answers(files.path(), &[ASK, entry]).remove(1);
        lines.retain(|line| line.get("remark").is_none());
        if entry == ":moves" {
            assert_eq!(lines[0].as_object_mut().unwrap().remove("agent"), Some(json!("bob")));
        }
        assert!(!lines.is_empty(), "{entry}");
        assert_eq!((&*status, lines), (["ok", "finding"][ran.status as usize], parsed(&ran.stdout)), "{entry}");
    }
}

#[test]
fn steps_timers_and_repeats_are_as_in_run() {
    let propose = r#"{"speaker": "a", "addressee": "b", "id": 1, "points": [{"inform": "\u007f\u001b[1m"}]}"#;
    let deal = "add(b, a, haul, {due: 5})";
    let said = [&*format!("a -> b: propose {deal}"), &format!("b -> a: accept {deal}"), "time 9"];
    for (name, log, count) in [("log.conv", &said[..], 3), ("log.jsonl", &[propose, propose], 2)] {
        let files = folder(&[(name, &log.join("\n"))]);
        let lines: Vec<_> = answers(files.path(), log).into_iter().flat_map(|(_, lines)| lines).collect();
        assert_eq!(lines.len(), count);
        assert_eq!(lines, parsed(&spondeo_in(files.path(), &["run", name, "--json"], "").stdout));
    }
}

#[test]
fn listings_and_expectations_are_data() {
    let entries = [
        ASK,
        ":turns",
        ":proposals",
        ":history",
        ":obligations",
        "expect turn(main, bob)",
        "expect turn(main, x)",
        "time 11",
        ":time",
        ":as carol",
        ":proposals",
        r#"X = "\u007f""#,
    ];
    let all = answers(folder(&[]).path(), &entries);
    assert_eq!(all[1].1, [json!({"conversation": "main", "agent": "bob"})]);
    assert!(all[2].1[0]["deadline"] == 10 && all[2].1[0]["handle"].as_str().unwrap().starts_with("p_"));
    assert_eq!(all[3].1[0]["utterance"]["speaker"], "alice");
    assert_eq!(all[4].1[0]["agent"], "bob");
    assert!(all[10].1.is_empty(), "carol sees no proposal");
    assert_eq!(all[5], ("ok".into(), vec![json!({"met": true})]));
    assert_eq!((&*all[6].0, &all[6].1[0]["found"]), ("finding", &json!(["turn(main, bob)"])));
    assert_eq!(all[7].1[0]["overdue"]["debtor"], "bob");
    assert_eq!(all[8].1, [json!({"time": 11})]);
    assert_eq!(all[11].1, [json!({"X": "\u{7f}"})]);
}

#[test]
fn errors_are_diagnostics_on_standard_output() {
    let all = answers(folder(&[]).path(), &["trun(C, A)", ":nonsense", ":check missing.dl", "a\rb", "X = 1"]);
    assert_eq!(all.iter().map(|it| &it.0).collect::<Vec<_>>(), ["error", "error", "error", "error", "ok"]);
    assert!(all[..4].iter().all(|(_, lines)| lines[0]["severity"] == "error"));
    assert_eq!([&all[0].1[0]["code"], &all[1].1[0]["code"]], ["undefined_relation", "failed"]);
    assert!(all[2].1[0]["message"].as_str().unwrap().contains("missing.dl"));
}

#[test]
fn every_command_answers_in_json_alone() {
    let files = folder(&[("plain.conv", ASK)]);
    let help = answers(files.path(), &[":help"]).remove(0).1.remove(0);
    let names =
        help["text"].as_str().unwrap().split_whitespace().filter(|word| word.starts_with(':') && word.len() > 2);
    let mut entries = vec![ASK, AGREE, ":load ask_time", ":verify pfp --export proposer --picture svg", ":fmt --help"];
    entries.extend(names.filter(|name| ![":verify", ":quit"].contains(name)));
    assert!(entries.len() > 30);
    let all = answers(files.path(), &entries);
    assert_eq!(all[2].1[..2], [json!({"remark": "loaded ask_time"}), json!({"differences": 1})]);
    assert!(all[3].1[0]["text"].as_str().unwrap().contains("</svg>"));
}

#[test]
fn each_of_many_facts_has_its_end() {
    let facts: Vec<_> = (0..30).map(|number| format!("n({number}).")).collect();
    let entries: Vec<_> = facts.iter().map(String::as_str).chain(["N = count { n(_) }"]).collect();
    assert_eq!(answers(folder(&[]).path(), &entries)[30].1, [json!({"N": 30})]);
}

#[test]
fn json_is_turned_on_and_off_and_a_tool_s_own_flag_does_not_last() {
    let input = ":json on\nX = 1\n:json off\nX = 2\n:check pfp --json\nX = 3";
    let end = |line| format!("{{\"end\":{{\"line\":{line},\"status\":\"ok\"}}}}");
    let wanted = format!("{}\n{{\"X\":1}}\n{}\nX = 2\nX = 3\n", end(1), end(2));
    assert_eq!(spondeo_in(folder(&[]).path(), &[], input).stdout, wanted);
}

#[test]
fn a_program_reads_each_answer_before_it_writes_the_next_entry() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spondeo"));
    let mut child = command.arg("--json").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (entry, results) in [(ASK, 1), (":as bob", 0), ("X in [1, 2]", 2), ("turn(\n", 1)] {
        writeln!(input, "{entry}").unwrap();
        let answer = lines.by_ref().map(Result::unwrap).take_while(|line| !line.starts_with("{\"end\""));
        assert_eq!(answer.count(), results, "{entry}");
    }
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(2));
}
