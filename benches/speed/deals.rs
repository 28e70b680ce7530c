//! Deals with due times, whose steps and timers must not cost more as more deals are live.

use std::ops::Range;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use spondeo::{Dropped, Engine, Limits, Rules, Utterance};

use crate::measure::{process, row};

const FEW: usize = 1_000;
const MANY: usize = 1_000_000;
/// How many deals are made, and how many fall due, for each figure.
const SAMPLE: usize = 400;

pub fn run() -> Result<()> {
    let with = |live: usize| process(Command::new(std::env::current_exe()?).args(["live-deals", &live.to_string()]));
    let (few, many) = (with(FEW)?, with(MANY)?);
    let in_time = format!("the same, in time (after {:.1} s for first uses)", many.number("first", 1)?);
    for (title, word) in [("a step", "step"), ("a move of the clock that fires one timer", "clock")] {
        let title = format!("1,000,000 live deals: {title}");
        row(&format!("{title}, in work"), many.number(word, 1)?, ("1,000", few.number(word, 1)?), "units", 1.5);
        row(&in_time, many.number(word, 2)?, ("1,000", few.number(word, 2)?), "µs", 3.0);
    }
    let each = (many.bytes - few.bytes) / 1024.0 / (MANY - FEW) as f64;
    row("1,000,000 live deals of three legs: peak memory for each leg", each / 3.0, ("allowed", 1.0), "KiB", 1.0);
    Ok(())
}

/// Holds this many deals, and prints the work and the microseconds of a step and of a move of the clock.
pub fn run_with(live: usize) -> Result<()> {
    let mut engine = Engine::with(&Rules::load(["deals"])?, Limits::default(), Dropped)?;
    for number in 0..live {
        life(number)?[..2].iter().try_for_each(|utterance| apply(&mut engine, utterance))?;
    }
    let steps = |engine: &mut Engine, deals: Range<usize>| {
        let utterances = deals.map(life).collect::<Result<Vec<_>>>()?.concat();
        let start = Instant::now();
        utterances.iter().try_for_each(|utterance| apply(engine, utterance))?;
        anyhow::Ok((utterances.len(), start.elapsed()))
    };
    let moves = |engine: &mut Engine, deals: Range<usize>| {
        let start = Instant::now();
        for number in deals {
            ensure!(engine.advance(due(number))?.len() == 1, "deal {number} was not breached alone");
        }
        anyhow::Ok((SAMPLE, start.elapsed()))
    };
    // The first claim and the first breach build the indexes that they need, over all that is held.
    let first = steps(&mut engine, live..live + 1)?.1 + moves(&mut engine, 0..1)?.1;
    println!("first {}", first.as_secs_f64());
    let live = live + 1;
    let timed = [steps(&mut engine, live..live + SAMPLE)?, moves(&mut engine, 1..1 + SAMPLE)?];

    // A profile slows the steps, so work is counted on other deals than time.
    let work = |engine: &Engine| engine.profile().iter().map(|rule| rule.work()).sum::<u64>();
    engine.start_profile();
    steps(&mut engine, live + SAMPLE..live + 2 * SAMPLE)?;
    let of_steps = work(&engine);
    moves(&mut engine, 1 + SAMPLE..1 + 2 * SAMPLE)?;
    let counted = [("step", of_steps), ("clock", work(&engine) - of_steps)];
    for ((name, work), (count, time)) in counted.into_iter().zip(timed) {
        println!("{name} {} {}", work as f64 / count as f64, time.as_secs_f64() * 1e6 / count as f64);
    }
    Ok(())
}

fn apply(engine: &mut Engine, utterance: &Utterance) -> Result<()> {
    ensure!(engine.apply(utterance)?.violations.is_empty(), "`{utterance}` is not compliant");
    Ok(())
}

fn due(number: usize) -> i64 {
    1_000 + number as i64
}

/// A haul with a payment and a penalty is offered and accepted. The haul is claimed and confirmed, and the payment made.
fn life(number: usize) -> Result<Vec<Utterance>> {
    let (shipper, carrier) = (format!("shipper{}", number % 499), format!("carrier{}", number % 503));
    let (haul, pay) = (format!("{carrier}, {shipper}, haul({number})"), format!("{shipper}, {carrier}, pay({number})"));
    let deal = format!(
        "[add({haul}, {{due: {}}}), add({pay}, {{when: done({haul}), within: 30d}}), \
         add({carrier}, {shipper}, penalty({number}), {{when: breached({haul}), within: 30d}})]",
        due(number)
    );
    let lines = [
        format!("{shipper} -> {carrier} in c{number}: propose {deal}"),
        format!("{carrier} -> {shipper} in c{number}: accept {deal}"),
        format!("{carrier} -> {shipper} in c{number}: propose done({haul})"),
        format!("{shipper} -> {carrier} in c{number}: accept done({haul})"),
        format!("{carrier} -> {shipper} in c{number}: declare done({pay})"),
    ];
    lines.iter().map(|line| Ok(line.parse()?)).collect()
}
