//! The worst wait among single posts, while a large state is saved and the index is written.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::load::{CLIENTS, post_in_turn, utterance};
use crate::process::Service;
use crate::stores::{add, finished, leave_as_after_a_crash};

const COMMITMENTS: usize = 100_000;
/// More utterances than the state has rows, so that a snapshot is due. It is a multiple of four rounds of the clients.
const SINCE_SNAPSHOT: usize = 102_400;
const POSTS: usize = 5_000;
const MOST_ROUNDS: usize = 20;

pub fn measure(folder: &Path) -> Result<()> {
    let (path, crashed) = (folder.join("latency.db"), folder.join("latency.crashed"));
    let agreed = |number| [0, 1].map(|part| utterance(CLIENTS + number % CLIENTS, number * 4 + part).0);
    drop(add(&path, (0..COMMITMENTS).flat_map(agreed))?);
    leave_as_after_a_crash(&path, finished(0..SINCE_SNAPSHOT), &crashed)?;

    let (service, file) = (Service::start(&crashed)?, rusqlite::Connection::open(&crashed)?);
    let snapshot = || file.query_row("SELECT min(number) FROM snapshot_parts", [], |row| row.get::<_, u64>(0));
    let (first, start) = (snapshot()?, Instant::now());
    println!("{COMMITMENTS} commitments held; rounds of {POSTS} single posts until a snapshot has been written\n");
    println!("| round | median, ms | 99.9th | worst | worst / median |\n| --- | --- | --- | --- | --- |");
    for round in 0..MOST_ROUNDS {
        let bodies = (round * POSTS..(round + 1) * POSTS).map(|number| utterance(2 * CLIENTS, number).0);
        let waits = post_in_turn(&service.address, bodies)?;
        let [median, rare, worst] =
            [POSTS / 2, POSTS - POSTS / 1000, POSTS - 1].map(|it| waits[it].as_secs_f64() * 1000.0);
        println!("| {} | {median:.2} | {rare:.2} | {worst:.2} | {:.0} |", round + 1, worst / median);
        if snapshot()? != first {
            break;
        }
    }
    ensure!(snapshot()? != first, "no snapshot was written in {:?}", start.elapsed());
    println!("\nThe goal is a ratio of at most 100.\n");
    Ok(())
}
