//! The service on loopback: durable utterances a second, the worst wait, the size of a store, and start-up.
//!
//! `cargo bench --bench service` runs all of it, and `-- throughput`, `latency`, `size`, `history`, `pages` or
//! `neighbours` one part. The stores go under `target/`, because a temporary folder may be in memory, where a sync costs
//! nothing. The part `postgres` runs if `SPONDEO_TEST_POSTGRES` is the URL of a database.

mod history;
mod latency;
mod load;
mod neighbours;
mod pages;
mod postgres;
mod process;
mod size;
mod stores;
mod throughput;

use anyhow::Result;

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    if is_chosen("throughput") {
        throughput::measure(folder.path())?;
    }
    if let Some(url) = std::env::var("SPONDEO_TEST_POSTGRES").ok().filter(|_| is_chosen("postgres")) {
        postgres::measure(folder.path(), &url)?;
    }
    if is_chosen("latency") {
        latency::measure(folder.path())?;
    }
    if is_chosen("size") {
        size::measure(folder.path())?;
    }
    if is_chosen("history") {
        history::measure(folder.path())?;
    }
    if is_chosen("pages") {
        pages::measure(folder.path())?;
    }
    if is_chosen("neighbours") {
        neighbours::measure(folder.path())?;
    }
    Ok(())
}

fn median<T: PartialOrd + Clone>(samples: impl IntoIterator<Item = T>) -> T {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(|left, right| left.partial_cmp(right).unwrap_or(std::cmp::Ordering::Equal));
    samples[samples.len() / 2].clone()
}
