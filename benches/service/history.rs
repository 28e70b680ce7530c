//! Start-up time and memory with ten times the history and the same live state.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::load::{CLIENTS, utterance};
use crate::median;
use crate::process::Service;
use crate::stores::{add, finished, leave_as_after_a_crash};

/// Conversations with a proposal open, each of which is two rows of state.
const LIVE: usize = 10_000;
/// Multiples of four rounds of all the clients, so that they leave nothing live.
const HISTORIES: [usize; 2] = [102_400, 1_024_000];
/// Utterances after the last snapshot, when the service is killed.
const TAIL: usize = 10_240;
const STARTS: usize = 9;

pub fn measure(folder: &Path) -> Result<()> {
    let paths = HISTORIES.map(|length| folder.join(format!("history-{length}.db")));
    for (path, length) in paths.iter().zip(HISTORIES) {
        let live = (0..LIVE).map(|number| utterance(CLIENTS + number % CLIENTS, number * 4).0);
        drop(add(path, live.chain(finished(0..length)))?);
    }
    println!("{LIVE} live conversations, the median of {STARTS} starts; the files are in the system's cache\n");
    println!("| start | history | file, MiB | listening, ms | first query answered, ms | peak memory, MiB |");
    println!("| --- | --- | --- | --- | --- | --- |");
    compare("after a clean stop", &paths)?;
    let crashed = paths.each_ref().map(|path| path.with_extension("crashed"));
    for ((path, copy), length) in paths.iter().zip(&crashed).zip(HISTORIES) {
        leave_as_after_a_crash(path, finished(length..length + TAIL), copy)?;
    }
    compare("after a crash", &crashed)?;
    println!("\nThe goal is a ratio of at most 1.5.");
    Ok(())
}

fn compare(name: &str, paths: &[std::path::PathBuf; 2]) -> Result<()> {
    let starts = (0..STARTS).map(|_| Ok([start(&paths[0])?, start(&paths[1])?])).collect::<Result<Vec<_>>>()?;
    let [short, long] = [0, 1].map(|which| [0, 1, 2].map(|figure| median(starts.iter().map(|it| it[which][figure]))));
    for ((path, length), [listening, answered, memory]) in paths.iter().zip(HISTORIES).zip([short, long]) {
        println!(
            "| {name} | {length} | {} | {listening:.1} | {answered:.1} | {memory:.1} |",
            path.metadata()?.len() >> 20
        );
    }
    let [listening, answered, memory] = [0, 1, 2].map(|figure| long[figure] / short[figure]);
    println!("| ratio | 10 | | {listening:.2} | {answered:.2} | {memory:.2} |");
    Ok(())
}

fn start(path: &Path) -> Result<[f64; 3]> {
    let start = Instant::now();
    let service = Service::start(path)?;
    let listening = start.elapsed();
    let open = service.get("/v1/query?goal=N%3Dcount%7Bopen(_,_,_,_,_)%7D")?;
    let answered = start.elapsed();
    ensure!(open["answers"][0]["N"] == LIVE, "the live state is {open}");
    Ok([listening.as_secs_f64() * 1000.0, answered.as_secs_f64() * 1000.0, service.peak_memory()?])
}
