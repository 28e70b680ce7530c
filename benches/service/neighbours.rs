//! A quiet agent's waits, alone and beside one that posts and queries as hard as the default limits let it.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use futures_util::future::try_join_all;
use spondeo::internal::{Archive, Bearer};

use crate::load::{Connection, request, utterance};
use crate::process::Service;

const TIME: Duration = Duration::from_secs(6);
/// The quiet agent waits this long after each answer.
const PAUSE: Duration = Duration::from_millis(2);
const CONNECTIONS: usize = 32;

/// The request line and the body of a connection's next request, given the connection and its count so far.
type Load = fn(usize, usize) -> (String, String);

/// Proposes some jobs, and next time withdraws them.
fn offers(points: usize, connection: usize, number: usize) -> (String, String) {
    let kind = ["propose", "reject"][number % 2];
    let points: Vec<_> = (0..points).map(|job| format!(r#"{{"{kind}":{{"add":["di","cy",{job}]}}}}"#)).collect();
    let heading = format!(r#""conversation":"c{connection}","speaker":"cy","addressee":"di""#);
    ("POST /v1/utterances".into(), format!(r#"{{{heading},"points":[{}]}}"#, points.join(",")))
}

fn large_body(_: usize, number: usize) -> (String, String) {
    let points = format!(r#"[{{"inform":[{}{number}]}}]"#, "1,".repeat(500_000));
    ("POST /v1/utterances".into(), format!(r#"{{"speaker":"cy","addressee":"di","points":{points}}}"#))
}

/// It runs until it meets the `work` limit.
fn endless_query(_: usize, _: usize) -> (String, String) {
    let digits: Vec<_> = (0..100).collect();
    let goal = format!("L = {digits:?}, A in L, B in L, C in L, D in L, E in L, A + B + C + D + E < 0");
    let goal: String = goal.bytes().map(|byte| format!("%{byte:02x}")).collect();
    (format!("GET /v1/query?goal={goal}"), String::new())
}

fn small_calls(connection: usize, number: usize) -> (String, String) {
    if connection.is_multiple_of(2) { offers(1, connection, number) } else { ("GET /v1/moves".into(), String::new()) }
}

const LOADS: [(&str, Load); 5] = [
    ("small posts and reads", small_calls),
    ("posts of 1,000 points", |connection, number| offers(1000, connection, number)),
    ("posts of 1 MB", large_body),
    ("endless queries", endless_query),
    ("all of those", |connection, number| LOADS[connection / 2 % 4].1(connection, number)),
];

pub fn measure(folder: &Path) -> Result<()> {
    let (alone, _) = run(&folder.join("alone.db"), None)?;
    println!(
        "A quiet agent posts and reads its moves for {TIME:?}, beside one with {CONNECTIONS} connections; in ms\n"
    );
    println!("| beside | its calls served | 99th of posts | of reads | times alone |\n| --- | --- | --- | --- | --- |");
    println!("| nobody | | {:.2} | {:.2} | |", alone[0], alone[1]);
    for (number, (name, load)) in LOADS.into_iter().enumerate() {
        let ([posts, reads], served) = run(&folder.join(format!("beside-{number}.db")), Some(load))?;
        println!("| {name} | {served} | {posts:.2} | {reads:.2} | {:.1} |", (posts / alone[0]).max(reads / alone[1]));
    }
    println!("\nThe goal is at most 5 times.\n");
    Ok(())
}

/// Gives the quiet agent's 99th percentiles, and how many of the other's calls were answered.
fn run(path: &Path, load: Option<Load>) -> Result<([f64; 2], usize)> {
    let (service, archive) = (Service::start(path)?, Archive::open(path)?);
    let token = |agent: &str| archive.issue_token(Bearer::Agent(agent.into())).map(|(_, secret)| secret);
    let (quiet, busy, _) = ([token("buyer0")?, token("seller0")?], token("cy")?, token("di")?);
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    std::thread::scope(|scope| {
        let neighbour = scope.spawn(|| {
            let (served, Some(load)) = (std::cell::Cell::new(0), load) else { return anyhow::Ok(0) };
            let client = async |number| {
                let mut connection = Connection::open(&service.address).await?;
                for count in 0.. {
                    let (line, body) = load(number, count);
                    connection.send(&request(&line, Some(&busy), &body)).await?;
                    served.set(served.get() + 1);
                }
                anyhow::Ok(())
            };
            let all = async { tokio::time::timeout(TIME, try_join_all((0..CONNECTIONS).map(client))).await };
            runtime()?.block_on(all).ok().transpose().map(|_| served.get())
        });
        let mut waits = [Vec::new(), Vec::new()];
        runtime()?.block_on(async {
            let (mut connection, start) = (Connection::open(&service.address).await?, Instant::now());
            while start.elapsed() < TIME {
                let (body, speaker) = utterance(0, waits[0].len());
                let calls = [("POST /v1/utterances", body.as_str()), ("GET /v1/moves", "")];
                for ((line, body), waits) in calls.into_iter().zip(&mut waits) {
                    let sent = Instant::now();
                    connection.call(&request(line, Some(&quiet[speaker]), body)).await?;
                    waits.push(sent.elapsed());
                    std::thread::sleep(PAUSE);
                }
            }
            anyhow::Ok(())
        })?;
        waits.iter_mut().for_each(|waits| waits.sort());
        let percentiles = waits.map(|waits| waits[(waits.len() - 1) * 99 / 100].as_secs_f64() * 1000.0);
        Ok((percentiles, neighbour.join().map_err(|_| anyhow!("the busy agent panicked"))??))
    })
}
