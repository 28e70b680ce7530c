//! What other programs read: `run` between two pipes, and completions for shells.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

fn start(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spondeo"));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn each_line_is_answered_before_the_next_is_written() {
    let json = r#"{"speaker": "a", "addressee": "b", "points": [{"inform": 1}]}"#;
    for line in ["a -> b: inform 1\n% a comment\n\ntime 3", json] {
        let mut child = start(&["run", "--json", "-"]);
        let (mut input, mut answers) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for seq in 1..4 {
            writeln!(input, "{line}").unwrap();
            assert!(answers.next().unwrap().unwrap().starts_with(&format!("{{\"seq\":{seq},")));
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for arguments in [&["run", "-"][..], &["run", "--json", "-"]] {
        let mut child = start(arguments);
        drop(child.stdout.take());
        _ = child.stdin.take().unwrap().write_all("a -> b: inform 1\n".repeat(1000).as_bytes());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_closed_pipe_does_not_hide_a_finding() {
    let wrong = "a -> b: accept add(a, b, x)\nexpect no violation\n";
    for (arguments, input) in [
        (&["run", "-"][..], wrong),
        (&["run", "--quiet", "-"], wrong),
        (&["test", "-"], wrong),
        (&["check", "-"], "p(X)."),
        (&["fmt", "--check", "-"], "p( 1 )."),
        (&["what-if", "a -> b: accept add(a, b, x)", "--log", "-"], ""),
    ] {
        let mut child = start(arguments);
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(1), "{arguments:?}");
    }
}

#[test]
fn json_keeps_every_character_of_a_value() {
    let said = r#"a -> b: propose add(a, b, "x\u007fy")"#;
    for (arguments, input) in [(&["what-if", "--json", said][..], ""), (&["moves", "b", "--json", "--log", "-"], said)]
    {
        let ran = crate::common::spondeo(arguments, input);
        assert!(ran.stdout.contains("x\u{7f}y"), "{ran:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let files = crate::common::folder(&[("p.dl", "p(1).\n"), ("one.conv", "a -> b: inform 1\n")]);
    for arguments in [&["fmt", "--json", "p.dl"][..], &["import", "one.conv"]] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_spondeo"));
        command.args(arguments).current_dir(files.path()).stdout(std::fs::File::create("/dev/full").unwrap());
        assert_eq!(command.output().unwrap().status.code(), Some(2), "{arguments:?}");
    }
}

#[test]
fn completions_know_the_subcommands_and_which_arguments_are_files() {
    let script = |shell| crate::common::spondeo(&["completions", shell], "");
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(script(shell).stdout.contains("counterexample"), "{shell}");
    }
    let zsh = script("zsh").stdout;
    assert!(zsh.contains(":LOG:_files") && !zsh.contains(":AGENT:_files"));
    assert_eq!(script("nonesuch").status, 2);
}
