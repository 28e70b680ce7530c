//! A page of five moves, with few proposals open and with many.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::load::{Connection, request};
use crate::median;
use crate::process::Service;
use crate::stores::add;

const SIZES: [usize; 2] = [200, 20_000];
const PAGES: usize = 100;

fn offer(point: &str, [from, to]: [&str; 2], number: usize) -> String {
    let points = format!(r#"[{{"{point}":{{"add":["ann","cy",{{"job":[{number}]}}]}}}}]"#);
    format!(r#"{{"speaker":"{from}","addressee":"{to}","points":{points}}}"#)
}

pub fn measure(folder: &Path) -> Result<()> {
    let [few, many] = SIZES.map(|size| times(&folder.join(format!("pages-{size}.db")), size));
    println!("| a page of 5 moves, median ms | {} open | {} open | ratio |", SIZES[0], SIZES[1]);
    println!("| --- | --- | --- | --- |");
    let names = ["read again", "after a reply and a new proposal", "the proposer's", "the very first, which sorts"];
    for (name, (few, many)) in names.iter().zip(few?.into_iter().zip(many?)) {
        let [few, many] = [few, many].map(|time| time.as_secs_f64() * 1000.0);
        println!("| {name} | {few:.2} | {many:.2} | {:.1} |", many / few);
    }
    println!("\nThe goal is a ratio of at most 5, once the list has been sorted.\n");
    Ok(())
}

fn times(path: &Path, size: usize) -> Result<[Duration; 4]> {
    drop(add(path, (0..size).map(|number| offer("propose", ["cy", "ann"], number)))?);
    let service = Service::start(path)?;
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
        let mut connection = Connection::open(&service.address).await?;
        let mut time = async |line: &str, body: &str| {
            let start = Instant::now();
            connection.call(&request(line, None, body)).await.map(|()| start.elapsed())
        };
        let [page, proposers] = ["ann", "cy"].map(|agent| format!("GET /v1/moves?as={agent}&limit=5"));
        time("GET /v1/turns?as=nobody", "").await?;
        let (first, mut samples) = (time(&page, "").await?, [(); 3].map(|()| Vec::new()));
        for number in 0..PAGES {
            samples[0].push(time(&page, "").await?);
            time("POST /v1/utterances", &offer("reject", ["ann", "cy"], number)).await?;
            time("POST /v1/utterances", &offer("propose", ["cy", "ann"], size + number)).await?;
            samples[1].push(time(&page, "").await?);
            samples[2].push(time(&proposers, "").await?);
        }
        let [again, changed, proposers] = samples.map(median);
        Ok([again, changed, proposers, first])
    })
}
