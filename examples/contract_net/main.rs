//! A manager and three bidders deliberate: each chooses only among the moves that the engine lists for it.
//!
//! One bidder is plain, one haggles, and one stays silent past the deadline. The output is a transcript.

mod bidder;
mod choices;
mod manager;

use std::error::Error;

use spondeo::{Engine, Filter, Rules, Text, Utterance};

use crate::bidder::{Bidder, Temper};
use crate::manager::Manager;

/// Long enough for everyone who means to speak.
const ROUNDS: i64 = 40;

fn main() -> Result<(), Box<dyn Error>> {
    let mut engine = Engine::new(&Rules::load(["contract_net"])?)?;
    let (winner, price) = negotiate(&mut engine)?;
    let held = engine.view().commitments(Filter::default())?;
    println!("% {winner} did the task for {price}; {} commitments are left", held.len());
    Ok(())
}

/// Who did the task, and for how much. Any violation is an error.
fn negotiate(engine: &mut Engine) -> Result<(Text, i64), Box<dyn Error>> {
    let mut manager = Manager::new("manager", "haul", 45, &["plain", "haggler", "silent"]);
    let mut bidders = [
        Bidder::new("plain", 50, Temper::Plain),
        Bidder::new("haggler", 40, Temper::Haggling),
        Bidder::new("silent", 30, Temper::Silent),
    ];
    println!("rules contract_net");
    for time in 1..=ROUNDS {
        engine.advance(time)?;
        while let Some(utterance) = manager.deliberate(engine)? {
            say(engine, utterance)?;
        }
        for bidder in &mut bidders {
            while let Some(utterance) = bidder.deliberate(engine)? {
                say(engine, utterance)?;
            }
        }
    }
    Ok(manager.outcome().ok_or("the task was not done")?.clone())
}

fn say(engine: &mut Engine, utterance: Utterance) -> Result<(), Box<dyn Error>> {
    let utterance = utterance.at(engine.clock().clone());
    println!("{utterance}");
    engine.apply(&utterance)?.violations.first().map_or(Ok(()), |violation| Err(violation.to_string().into()))
}

#[test]
fn the_haggler_does_the_task_and_the_silent_bidder_never_speaks() -> Result<(), Box<dyn Error>> {
    let mut engine = Engine::new(&Rules::load(["contract_net"])?)?;
    assert_eq!(negotiate(&mut engine)?, ("haggler".into(), 45));
    assert_eq!(engine.view().commitment_count()?, 0);
    assert!(!engine.query("said(_, _, _, haggler, _, counter(_, _))")?.is_empty());
    assert!(engine.query("said(_, _, _, silent, _, _)")?.is_empty());
    Ok(())
}
