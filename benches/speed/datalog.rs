//! Plain Datalog, beside the same programs written on datafrog, compiled by ascent and grounded by clingo.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::compiled::{self, Pairs};
use crate::measure::{baseline, process, race, refused, row, scratch, source, spondeo, timed};

struct Case {
    name: &'static str,
    result: &'static str,
    facts: Vec<(&'static str, Pairs)>,
    compiled: fn(&[Pairs]) -> usize,
}

pub fn run() -> Result<()> {
    let ascent = baseline("on_ascent")?;
    cases().into_iter().try_for_each(|case| compare(case, &ascent))?;
    // A child's peak memory starts from its parent's, which the large baseline raises.
    endless()?;
    large_points_to()
}

/// This program starts itself for the compiled baseline, so that it too pays for a fresh process and fresh memory.
pub fn run_compiled(name: &str) -> Result<()> {
    let case = cases().into_iter().find(|case| case.name == name).context("no such program")?;
    let facts: Vec<Pairs> = case.facts.into_iter().map(|(_, pairs)| pairs).collect();
    println!("N = {}", (case.compiled)(&facts));
    Ok(())
}

fn pairs(random: &mut Rng, count: u32, nodes: u32) -> Pairs {
    (0..count).map(|_| (random.u32(..nodes), random.u32(..nodes))).collect()
}

fn statements(random: &mut Rng, count: u32) -> Vec<(&'static str, Pairs)> {
    let eighths = [("address", 2), ("assign", 4), ("load", 1), ("store", 1)];
    eighths.map(|(name, share)| (name, pairs(random, count * share / 8, count * 3 / 4))).into()
}

fn cases() -> [Case; 3] {
    let mut random = Rng::with_seed(1);
    let tree = (1..5000).map(|child| (random.u32(..child), child)).collect();
    let edges = vec![("edge", pairs(&mut random, 4000, 2000))];
    let statements = statements(&mut random, 4000);
    [
        Case { name: "closure", result: "path", facts: edges, compiled: compiled::closure },
        Case {
            name: "same_generation",
            result: "same",
            facts: vec![("parent", tree)],
            compiled: compiled::same_generation,
        },
        Case { name: "points_to", result: "points", facts: statements, compiled: compiled::points_to },
    ]
}

/// The command that counts a program's result, and the files of its rules and of its facts.
fn query(name: &str, result: &str, facts: &[(&str, Pairs)]) -> Result<(Command, [PathBuf; 2])> {
    let (program, data) = (source(&format!("programs/{name}.dl")), scratch(&format!("{name}_facts.dl")));
    let lines = facts.iter().flat_map(|(name, pairs)| pairs.iter().map(move |(a, b)| format!("{name}({a}, {b}).\n")));
    std::fs::write(&data, lines.collect::<String>())?;
    let mut query = spondeo();
    query.args(["query", &format!("N = count {{ {result}(_, _) }}")]);
    query.arg("--rules").arg(&program).arg("--rules").arg(&data);
    Ok((query, [program, data]))
}

fn compare(Case { name, result, facts, .. }: Case, ascent: &Path) -> Result<()> {
    let (mut query, [program, data]) = query(name, result, &facts)?;
    let (mut clingo, mut compiled, mut ascent) =
        (Command::new("python3"), Command::new(std::env::current_exe()?), Command::new(ascent));
    compiled.args(["compiled", name]);
    ascent.arg(name).arg(&data);
    clingo.arg(source("baselines/ground.py")).arg(result).args([&program, &data]);
    let [ours, datafrog, ascent] =
        race([&mut || process(&mut query), &mut || process(&mut compiled), &mut || process(&mut ascent)])?;
    let clingo = process(&mut clingo)?;

    let size = ours.number("=", 1)?;
    for other in [&datafrog, &ascent, &clingo] {
        ensure!(other.number("=", 1)? == size, "the results of {name} differ");
    }
    row(&format!("`{name}`, {size} pairs"), ours.seconds, ("compiled datafrog", datafrog.seconds), "s", 2.0);
    row("the same", ours.seconds, ("compiled ascent", ascent.seconds), "s", 2.0);
    row("the same", ours.seconds, ("clingo", clingo.number("seconds", 1)?), "s", 0.25);
    Ok(())
}

/// It must be admitted by the default limits. It is run once.
fn large_points_to() -> Result<()> {
    let facts = statements(&mut Rng::with_seed(1), 13_000);
    let ours = process(&mut query("points_to", "points", &facts)?.0)?;
    let facts: Vec<Pairs> = facts.into_iter().map(|(_, pairs)| pairs).collect();
    let (datafrog, size) = (timed(|| Ok(compiled::points_to(&facts)))?, ours.number("=", 1)?);
    ensure!(datafrog.number("=", 1)? == size, "the results of the large points_to differ");
    let title = format!("`points_to` of 13,000 statements, {size} pairs");
    row(&title, ours.seconds, ("compiled datafrog", datafrog.seconds), "s", 2.0);
    Ok(())
}

/// The worst time and memory in which the default limits refuse a recursion that never ends.
fn endless() -> Result<()> {
    let (rules, mut seconds, mut bytes) = (scratch("endless.dl"), 0.0, 0.0);
    for rule in ["n(X + 1) :- n(X).", "n(X + Y + 1) :- n(X), n(Y).", "n(t(X, Y)) :- n(X), n(Y).", "n(X + 0.5) :- n(X)."]
    {
        std::fs::write(&rules, format!("n(0). {rule}"))?;
        let ran = refused(spondeo().args(["query", "n(X)", "--rules"]).arg(&rules))?;
        (seconds, bytes) = (ran.seconds.max(seconds), ran.bytes.max(bytes));
    }
    row("refusing a recursion without end", seconds, ("allowed", 10.0), "s", 1.0);
    row("the same: peak memory", bytes / f64::from(1 << 20), ("allowed", 1024.0), "MiB", 1.0);
    Ok(())
}
