//! Running processes, and printing rows.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// Other programs only ever add time, so each figure is the least of this many.
pub const ROUNDS: usize = 5;

/// What a process took, and what it printed.
#[derive(Default)]
pub struct Ran {
    pub seconds: f64,
    /// Over all its threads.
    pub cpu_seconds: f64,
    pub bytes: f64,
    pub output: String,
}

impl Ran {
    /// The word at this distance from the given one, as a number.
    pub fn number(&self, beside: &str, distance: isize) -> Result<f64> {
        let words: Vec<_> = self.output.split_whitespace().collect();
        let position = words.iter().position(|word| word.starts_with(beside));
        let word = position.and_then(|position| words.get(position.checked_add_signed(distance)?));
        word.and_then(|word| word.parse().ok()).with_context(|| format!("no `{beside}` in {:?}", self.output))
    }
}

pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/speed").join(path)
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

pub fn spondeo() -> Command {
    Command::new(env!("CARGO_BIN_EXE_spondeo"))
}

/// Builds a package under `baselines/`, which has its own profile and dependencies, and gives its program. Its manifest
/// is kept under another name, since `cargo install --git` refuses to choose between two packages that have binaries.
pub fn baseline(name: &str) -> Result<PathBuf> {
    let (kept, package) = (source("baselines").join(name), scratch(name));
    fs::create_dir_all(package.join("src"))?;
    fs::copy(kept.join("Cargo.toml.in"), package.join("Cargo.toml"))?;
    fs::copy(kept.join("src/main.rs"), package.join("src/main.rs"))?;
    let mut cargo = Command::new(env!("CARGO"));
    process(cargo.args(["build", "--release", "--quiet", "--target-dir", "target"]).current_dir(&package))?;
    Ok(package.join("target/release").join(name))
}

pub fn process(command: &mut Command) -> Result<Ran> {
    process_into(command, Stdio::piped())
}

pub fn process_into(command: &mut Command, stdout: Stdio) -> Result<Ran> {
    run(command, stdout, true)
}

/// Runs a command that must fail.
pub fn refused(command: &mut Command) -> Result<Ran> {
    run(command.stderr(Stdio::null()), Stdio::piped(), false)
}

fn run(command: &mut Command, stdout: Stdio, succeeds: bool) -> Result<Ran> {
    let start = Instant::now();
    let mut child = command.stdout(stdout).spawn().with_context(|| format!("cannot start {command:?}"))?;
    let output = child.stdout.take().map(std::io::read_to_string).transpose()?.unwrap_or_default();
    let used = child.wait4()?;
    ensure!(used.status.success() == succeeds, "{command:?} ended with {}: {output}", used.status);
    let (seconds, cpu_seconds) = (start.elapsed().as_secs_f64(), (used.rusage.utime + used.rusage.stime).as_secs_f64());
    Ok(Ran { seconds, cpu_seconds, bytes: used.rusage.maxrss as f64, output })
}

/// The fastest run of each contender. They take turns, so that a busy spell of the machine falls on all alike.
pub fn race<const N: usize>(mut contenders: [&mut dyn FnMut() -> Result<Ran>; N]) -> Result<[Ran; N]> {
    let mut best = std::array::from_fn(|_| Ran { seconds: f64::INFINITY, ..Ran::default() });
    for _ in 0..ROUNDS {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            let ran = contender()?;
            if ran.seconds < best.seconds {
                *best = ran;
            }
        }
    }
    Ok(best)
}

/// Times work in this process.
pub fn timed(work: impl FnOnce() -> Result<usize>) -> Result<Ran> {
    let start = Instant::now();
    let result = work()?;
    Ok(Ran { seconds: start.elapsed().as_secs_f64(), output: format!("N = {result}"), ..Ran::default() })
}

/// A log from `workload.py`, written once.
pub fn workload(utterances: usize, live: usize, options: &[&str]) -> Result<PathBuf> {
    let path = scratch(&format!("workload_{utterances}_{live}{}.jsonl", options.concat()));
    if !path.exists() {
        let partial = path.with_extension("partial");
        let mut python = Command::new("python3");
        python.arg(source("workload.py")).args([utterances, live].map(|it| it.to_string())).args(options);
        ensure!(python.stdout(File::create(&partial)?).status()?.success(), "workload.py failed");
        fs::rename(partial, &path)?;
    }
    Ok(path)
}

/// Prints a row of the table. Both figures are in one unit, and their ratio must be at most `most`.
pub fn row(work: &str, ours: f64, (name, theirs): (&str, f64), unit: &str, most: f64) {
    let (ratio, met) = (ours / theirs, if ours / theirs <= most { "yes" } else { "**no**" });
    println!("| {work} | {ours:.2} {unit} | {name}: {theirs:.2} {unit} | {ratio:.2} | ≤ {most} | {met} |");
}
