//! A store in PostgreSQL beside one in a file: writes, reads, and how long a takeover takes.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::load::{Connection, Run, drive, post_in_turn, request, utterance};
use crate::median;
use crate::process::Service;

const TIME: Duration = Duration::from_secs(4);
const ROUNDS: usize = 3;
const IN_TURN: usize = 2000;

/// The stores that it makes in the database are left there.
pub fn measure(folder: &Path, url: &str) -> Result<()> {
    let (mut rows, mut takeovers): ([Vec<[f64; 4]>; 3], _) = (Default::default(), Vec::new());
    for round in 0..ROUNDS {
        let start =
            |name: &str| Service::start(format!("{url}?store=bench-{}-{round}-{name}", std::process::id()).as_ref());
        rows[0].push(figures(&Service::start(&folder.join(format!("beside-{round}.db")))?)?);
        rows[1].push(figures(&start("one")?)?);
        let (sequencer, follower) = (start("two")?, start("two")?);
        rows[2].push(figures(&follower)?);
        let killed = Instant::now();
        drop(sequencer);
        post_in_turn(&follower.address, [utterance(usize::MAX, 0).0].into_iter())?;
        takeovers.push(killed.elapsed());
    }
    println!("| node | posts a second | of SQLite | reads a second | a lone post, ms | a lone read, ms |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let rows = rows.map(|runs| [0, 1, 2, 3].map(|column| median(runs.iter().map(|run| run[column]))));
    for (name, [posts, reads, post, read]) in ["SQLite", "PostgreSQL, alone", "PostgreSQL, a follower"].iter().zip(rows)
    {
        println!("| {name} | {posts:.0} | {:.2} | {reads:.0} | {post:.2} | {read:.2} |", posts / rows[0][0]);
    }
    println!("\nFrom `kill -9` of the sequencer to a post's answer: {takeovers:.2?}\n");
    Ok(())
}

fn figures(service: &Service) -> Result<[f64; 4]> {
    let milliseconds = |waits: Vec<Duration>| median(waits).as_secs_f64() * 1000.0;
    let post = |client, number| request("POST /v1/utterances", None, &utterance(client, number).0);
    let Run { per_second: posts, .. } = drive(&service.address, TIME, post)?;
    let lone_posts = post_in_turn(&service.address, (0..IN_TURN + 2).map(|number| utterance(1000, number).0))?;
    let read = request(&format!("GET /v1/commitments?conversation=order-1000-{}", IN_TURN / 4), None, "");
    let lone_reads = tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let (mut connection, mut waits) = (Connection::open(&service.address).await?, Vec::new());
        for _ in 0..IN_TURN {
            let sent = Instant::now();
            connection.call(&read).await?;
            waits.push(sent.elapsed());
        }
        anyhow::Ok(waits)
    })?;
    // Reads that name no agent share one allowance.
    let as_agent = |client, _| read.replacen('?', &format!("?as=buyer{client}&"), 1);
    let Run { per_second: reads, .. } = drive(&service.address, TIME, as_agent)?;
    Ok([posts, reads, milliseconds(lone_posts), milliseconds(lone_reads)])
}
