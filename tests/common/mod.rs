//! What the tests of the library and the binary share.

#![allow(dead_code, reason = "each test crate uses its own part of this")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use spondeo::{Engine, Entry, LogReader, Rules, Step};

/// What a run of the binary printed, and its exit status.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A path from the root of the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs the binary in the root of the project.
pub fn spondeo(arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    spondeo_in(&project(""), arguments, input)
}

/// Runs the binary in a folder, with the given standard input.
pub fn spondeo_in(folder: &Path, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    ran(Command::new(env!("CARGO_BIN_EXE_spondeo")).args(arguments).current_dir(folder), input)
}

/// Runs a command with the given standard input.
pub fn ran(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    command.env_remove("CLICOLOR_FORCE");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    // The binary may stop reading early, and that is for the caller to judge.
    let writer = std::thread::spawn(move || _ = stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    writer.join().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().expect("no signal"), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A temporary folder with these files in it.
pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// An engine for the text of a rule file.
pub fn engine(rules: &str) -> Engine {
    Engine::new(&Rules::from_text(rules).unwrap_or_else(|problems| panic!("{problems}"))).unwrap()
}

/// Applies a transcript or log.
pub fn say(engine: &mut Engine, lines: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for entry in LogReader::new("test", lines.as_bytes()) {
        match entry.unwrap_or_else(|problem| panic!("{problem}")).1 {
            Entry::Utterance(utterance) => {
                steps.push(engine.apply(&utterance).unwrap_or_else(|error| panic!("{error}")))
            }
            Entry::Clock(time) => _ = engine.advance(time).unwrap(),
            _ => {}
        }
    }
    steps
}

/// The answers to a goal, each as `X = 1, Y = a`.
pub fn ask(engine: &mut Engine, goal: &str) -> Vec<String> {
    let answers = engine.query(goal).unwrap_or_else(|error| panic!("{error}"));
    answers.iter().map(|answer| answer.to_string()).collect()
}

/// No awards to a carrier with two breaches.
pub const NO_TWO_BREACHES: &str = r#"import deals.
violation(P, unreliable, f"{Carrier} has been late too often") :-
    tries_accept(P, add(Carrier, _, haul(_))), record(Carrier, breached, Count), Count >= 2."#;
