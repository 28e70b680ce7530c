//! Durable utterances a second, beside the same server doing nothing and SQLite syncing each row.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use spondeo::internal::{Archive, Bearer};

use crate::load::{CLIENTS, Run, drive, request, utterance};
use crate::median;
use crate::process::Service;

const TIME: Duration = Duration::from_secs(4);
const ROUNDS: usize = 3;

pub fn measure(folder: &Path) -> Result<()> {
    let mut runs: [Vec<Run>; 4] = Default::default();
    // They take turns, so that a slow spell of the machine falls on all alike.
    for round in 0..ROUNDS {
        let file = |name| folder.join(format!("{name}-{round}.db"));
        runs[0].push(sqlite_alone(&file("sqlite"))?);
        let idle = Service::start(&file("idle"))?;
        runs[1].push(drive(&idle.address, TIME, |_, _| request("GET /health", None, ""))?);
        runs[2].push(speak(&file("open"), false)?);
        runs[3].push(speak(&file("tokens"), true)?);
    }
    let runs = runs.map(median);
    println!("{CLIENTS} clients, the median of {ROUNDS} runs of {TIME:?}; latencies in ms\n");
    println!("| work | a second | of empty | of SQLite | median | 90th | 99th | 99.9th | worst |");
    println!("| --- | --- | --- | --- | --- | --- | --- | --- | --- |");
    let names =
        ["SQLite, one synced commit a row, one writer", "empty endpoint", "durable utterances", "the same with tokens"];
    for (name, Run { per_second, latencies }) in names.iter().zip(&runs) {
        let at = |share: f64| latencies[((latencies.len() - 1) as f64 * share) as usize].as_secs_f64() * 1000.0;
        let percentiles = [0.5, 0.9, 0.99, 0.999, 1.0].map(|share| format!("{:.2}", at(share))).join(" | ");
        let (of_empty, of_sqlite) = (per_second / runs[1].per_second, per_second / runs[0].per_second);
        println!("| {name} | {per_second:.0} | {of_empty:.2} | {of_sqlite:.1} | {percentiles} |");
    }
    println!("\nThe goal is at least 0.5 of the empty endpoint, or at least 5 times SQLite.\n");
    Ok(())
}

/// One table with no index, synced as the store is.
fn sqlite_alone(path: &Path) -> Result<Run> {
    let database = rusqlite::Connection::open(path)?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE log (body)",
    )?;
    let (mut insert, mut latencies, start) =
        (database.prepare("INSERT INTO log VALUES (?)")?, Vec::new(), Instant::now());
    while start.elapsed() < TIME {
        let (body, sent) = (utterance(0, latencies.len()).0, Instant::now());
        insert.execute([body])?;
        latencies.push(sent.elapsed());
    }
    let per_second = latencies.len() as f64 / start.elapsed().as_secs_f64();
    latencies.sort();
    Ok(Run { per_second, latencies })
}

fn speak(path: &Path, has_tokens: bool) -> Result<Run> {
    let (service, archive) = (Service::start(path)?, Archive::open(path)?);
    let agents =
        (0..CLIENTS).filter(|_| has_tokens).flat_map(|client| [format!("buyer{client}"), format!("seller{client}")]);
    let tokens =
        agents.map(|agent| Ok(archive.issue_token(Bearer::Agent(agent.into()))?.1)).collect::<Result<Vec<_>>>()?;
    let run = drive(&service.address, TIME, |client, number| {
        let (body, speaker) = utterance(client, number);
        request("POST /v1/utterances", tokens.get(client * 2 + speaker).map(String::as_str), &body)
    })?;
    drop((archive, service));
    let stored = Archive::open(path)?.seq(None)?;
    ensure!(stored == run.latencies.len() as u64, "{} were acknowledged, and {stored} stored", run.latencies.len());
    Ok(run)
}
