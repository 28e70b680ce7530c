//! What verifying costs, beside replaying the same protocol's utterances: `cargo bench --bench verify`.
//!
//! Each scenario is verified by the binary, and the whole process is charged to its transitions: loading, the
//! utterances that turn out not to be compliant, the checks, and counting the runs. With independent groups, the
//! states and transitions are those that were kept.

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use spondeo::verify::{Budget, Scenario};
use spondeo::{Dropped, Engine, Entry, Limits, Query, Rules, Utterance};
use wait4::Wait4;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// A title, the protocol, and the arguments of `spondeo verify`.
const CASES: [(&str, &str, &[&str]); 6] = [
    ("Contract Net, four bidders, one price", "contract_net", &["benches/verify/four_bidders.dl"]),
    ("ten bidders, one price", "contract_net", &["benches/verify/ten_bidders.dl"]),
    ("four bidders, two prices", "contract_net", &["benches/verify/two_prices.dl"]),
    ("three bidders explored together, with more state", "contract_net", &["benches/verify/million.dl"]),
    ("Contract Net, one bidder", "contract_net", &["contract_net"]),
    ("pfp, 5,000 counters", "pfp", &["pfp", "--counters", "5000"]),
];

const SAMPLED_RUNS: usize = 1000;
const REPLAYED: usize = 500_000;

#[derive(Deserialize)]
struct Counts {
    states: u64,
    transitions: u64,
    trials: u64,
}

fn main() -> Outcome<()> {
    println!(
        "| scenario | states | transitions | trials | time | peak memory | a transition | a replayed utterance | ratio |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- | --- |");
    // A child's peak memory starts from its parent's, so all are run before a log is built.
    let verified = CASES.iter().map(|(_, _, arguments)| verify(arguments)).collect::<Outcome<Vec<_>>>()?;
    for ((title, protocol, _), (Counts { states, transitions, trials }, time, bytes)) in CASES.iter().zip(verified) {
        let replayed = replay(protocol)?;
        let transition = time.as_secs_f64() * 1e6 / transitions as f64;
        println!(
            "| {title} | {states} | {transitions} | {trials} | {:.1} s | {} MiB | {transition:.2} µs | {replayed:.2} µs | {:.1} |",
            time.as_secs_f64(),
            bytes >> 20,
            transition / replayed,
        );
    }
    Ok(())
}

fn verify(arguments: &[&str]) -> Outcome<(Counts, Duration, u64)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spondeo"));
    command.args(["verify", "--json"]).args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).stdout(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn()?;
    let report = std::io::read_to_string(child.stdout.take().ok_or("no output")?)?;
    let used = child.wait4()?;
    if !used.status.success() {
        return Err(format!("{arguments:?} does not verify").into());
    }
    Ok((serde_json::from_str(&report)?, start.elapsed(), used.rusage.maxrss))
}

/// Microseconds for each utterance of the protocol's own runs, with no scenario loaded and nothing reported.
fn replay(protocol: &str) -> Outcome<f64> {
    let scenario = Scenario::named(protocol).bound("refusals", 0).load()?;
    let any_end = Query::new(scenario.rules(), "not ongoing(_)")?;
    let runs = scenario.explore(Budget::default(), |_| {})?.runs(&any_end, SAMPLED_RUNS)?.listed;
    let said = runs.iter().cycle().enumerate().flat_map(|(number, run)| {
        run.entries.iter().filter_map(move |entry| match entry {
            Entry::Utterance(utterance) => Some(utterance.clone().in_conversation(format!("c{number}"))),
            _ => None,
        })
    });
    let log: Vec<Utterance> = said.take(REPLAYED).collect();
    let mut engine = Engine::with(&Rules::load([protocol])?, Limits::default(), Dropped)?;
    let start = Instant::now();
    for utterance in &log {
        if !engine.apply_quietly(utterance)?.is_empty() {
            return Err(format!("`{utterance}` is not compliant").into());
        }
    }
    Ok(start.elapsed().as_secs_f64() * 1e6 / log.len() as f64)
}
