//! The time of each step through the library, with its full report, and of listing moves beside that.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use spondeo::{Dropped, Engine, Entry, Limits, LogReader, Rules, Utterance};

use crate::measure::{row, workload};

const STEPS: usize = 2_000_000;
const LISTINGS: usize = 200_000;
/// A pause of the engine's own comes at the same step in every run, and one of the machine's does not.
const RUNS: usize = 3;

pub fn run() -> Result<()> {
    let (few, many) =
        (workload(10_000_000, 10_000, &["--wall-clock"])?, workload(4_000_000, 1_000_000, &["--wall-clock"])?);
    // Where a million are live the state grows all the way, so that any pause to grow a table shows.
    for (title, log) in [("10,000", &few), ("1,000,000", &many)] {
        let mut times = vec![Duration::MAX; STEPS];
        for _ in 0..RUNS {
            let mut times = times.iter_mut();
            replay(log, STEPS, |_, _, taken| {
                times.next().into_iter().for_each(|least| *least = taken.min(*least));
                Ok(())
            })?;
        }
        times.sort_unstable();
        let at = |share: f64| times[((times.len() - 1) as f64 * share) as usize].as_secs_f64() * 1e6;
        row(&format!("`apply`, {title} live: the 99.9th percentile"), at(0.999), ("the median", at(0.5)), "µs", 20.0);
        row("the same: the worst", at(1.0), ("the median", at(0.5)), "µs", 1000.0);
    }
    let (mut stepping, mut listing) = (Duration::ZERO, Duration::ZERO);
    replay(&few, LISTINGS, |engine, Utterance { addressee, conversation, .. }, taken| {
        let start = Instant::now();
        let moves = engine.view().moves(addressee, Some(conversation))?;
        (stepping, listing) = (stepping + taken, listing + start.elapsed());
        ensure!(!moves.may.is_empty(), "{addressee} has no move");
        Ok(())
    })?;
    let [stepping, listing] = [stepping, listing].map(|total| total.as_secs_f64() * 1e6 / LISTINGS as f64);
    row("the addressee's moves, after each step", listing, ("that step", stepping), "µs", 5.0);
    Ok(())
}

/// Applies the first utterances of a log, and calls `then` after each with the time that it took.
fn replay(
    log: &Path,
    steps: usize,
    mut then: impl FnMut(&mut Engine, &Utterance, Duration) -> Result<()>,
) -> Result<()> {
    let mut engine = Engine::with(&Rules::load(["deals"])?, Limits::default(), Dropped)?;
    for entry in LogReader::new("log.jsonl", File::open(log)?).take(steps) {
        let (_, Entry::Utterance(utterance)) = entry? else { continue };
        let start = Instant::now();
        let step = engine.apply(&utterance)?;
        let taken = start.elapsed();
        ensure!(step.violations.is_empty(), "`{utterance}` is not compliant");
        then(&mut engine, &utterance, taken)?;
    }
    Ok(())
}
