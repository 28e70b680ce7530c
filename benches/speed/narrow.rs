//! Goals and moves of the clock whose cost must follow what they reach, and not what is held.

use anyhow::{Result, ensure};
use spondeo::explain::Depth;
use spondeo::internal::{newly_overdue, watch_overdue};
use spondeo::{Dropped, Engine, Entry, Limits, Rules};

use crate::measure::{race, row, timed};

const FEW: usize = 200;
const MANY: usize = 100 * FEW;
const READS: usize = 20;

const RECURSIONS: [(&str, &str); 3] = [
    ("left", "r(X, Z) :- r(X, Y), e(Y, Z)."),
    ("right", "r(X, Z) :- e(X, Y), r(Y, Z)."),
    ("double", "r(X, Z) :- r(X, Y), r(Y, Z)."),
];

pub fn run() -> Result<()> {
    for (name, rule) in RECURSIONS {
        let chain = |edges| {
            let facts: String = (MANY - edges..MANY).map(|n| format!("e({n}, {}).\n", n + 1)).collect();
            engine(&format!("{facts} r(X, Y) :- e(X, Y). {rule}"))
        };
        compare(&format!("`r(19990, X)` by {name} recursion, 20,000 edges"), chain, 3.0, |engine| {
            Ok(engine.query("r(19990, X)")?.len())
        })?;
    }
    let chain = |edges| {
        let facts: String = (0..edges).map(|n| format!("e({n}, {}).\n", n + 1)).collect();
        engine(&format!("{facts} r(X, Y) :- e(X, Y). {}", RECURSIONS[1].1))
    };
    compare("`why r(190, 195)`, 20,000 edges", chain, 3.0, |engine| {
        Ok(engine.view().explain("r(190, 195)", Depth::FULL)?.nodes.len())
    })?;
    parts()?;
    compare("a move of the clock, then a recursive view that reads it, 20,000 rows", expiring, 3.0, |engine| {
        engine.enter(&Entry::Clock(engine.clock().checked_add(&1.into())?))?;
        Ok(engine.query("r(0, X)")?.len())
    })?;
    compare("a `time` line, 20,000 open proposals", waiting, 3.0, |engine| {
        watch_overdue(&mut engine.view())?;
        engine.enter(&Entry::Clock(engine.clock().checked_add(&1.into())?))?;
        Ok(newly_overdue(&mut engine.view())?.len())
    })
}

fn engine(rules: &str) -> Result<Engine> {
    Ok(Engine::with(&Rules::from_text(rules)?, Limits::default(), Dropped)?)
}

/// Times some reads of a large engine against those of a small one. The best round comes after indexes are built.
fn compare(
    title: &str,
    make: impl Fn(usize) -> Result<Engine>,
    most: f64,
    read: impl Fn(&mut Engine) -> Result<usize>,
) -> Result<()> {
    let [mut small, mut large] = [make(FEW)?, make(MANY)?];
    let reads = |engine: &mut Engine| timed(|| (0..READS).map(|_| read(engine)).sum());
    let [few, many] = race([&mut || reads(&mut small), &mut || reads(&mut large)])?;
    ensure!(few.output == many.output && few.number("=", 1)? > 0.0, "{title} has the wrong answers");
    let [few, many] = [few, many].map(|ran| ran.seconds * 1e6 / READS as f64);
    row(title, many, ("200", few), "µs", most);
    Ok(())
}

fn parts() -> Result<()> {
    let mut engine = engine(&(0..2000).map(|n| format!("a({n}). b({n}). c({n}).\n")).collect::<String>())?;
    let mut other = engine.fork()?;
    let reads = |engine: &mut Engine, goal: &str| timed(|| (0..READS).map(|_| Ok(engine.query(goal)?.len())).sum());
    let goal = "a(X), b(_Y), c(_Z), _Y > 5, _Z > 5";
    let [three, one] = race([&mut || reads(&mut engine, goal), &mut || reads(&mut other, "a(X), X >= 0")])?;
    ensure!(three.output == one.output, "`{goal}` has the wrong answers");
    let [three, one] = [three, one].map(|ran| ran.seconds * 1e6 / READS as f64);
    row("three parts of 2,000 rows that share no variable", three, ("one part", one), "µs", 3.0);
    Ok(())
}

/// Edges that share no node, of which one expires each second.
fn expiring(rows: usize) -> Result<Engine> {
    let facts: String = (1..rows).map(|n| format!("e({}, {}, {n}).\n", 2 * n, 2 * n + 1)).collect();
    engine(&format!(
        "import pfp. e(0, 0, 1e9). {facts}
         r(X, Y) :- e(X, Y, Until), now(T), T < Until.
         r(X, Z) :- r(X, Y), e(Y, Z, Until), now(T), T < Until."
    ))
    .and_then(|mut engine| Ok(engine.query("r(X, Y)").map(|_| engine)?))
}

/// Proposals, of which one falls overdue each second.
fn waiting(proposals: usize) -> Result<Engine> {
    let mut engine = engine("import deals.")?;
    for n in 1..=proposals {
        engine.apply_quietly(&format!("a{n} -> b{n} in c{n}: propose add(b{n}, a{n}, work) by {n}").parse()?)?;
    }
    Ok(engine)
}
