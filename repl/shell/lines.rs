//! The lines of a transcript, typed one at a time.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use spondeo::authoring::Transcript;
use spondeo::internal::{Date, newly_overdue, verify_expectation, watch_overdue};
use spondeo::{Entry, Expectation, Line, Number, Outcome, RuleChange};

use super::backend::seen_in;
use super::setup::{is_text_of, runs};
use super::state::Shell;
use crate::cli::findings::is_repeat;
use crate::cli::output::{Verdict, WRONG};
use crate::cli::render;

/// Carries out a line of a transcript.
pub fn follow(shell: &mut Shell, line: Line) -> Result<()> {
    match line {
        Line::Entry(entry @ Entry::Utterance(_)) => enter(shell, entry),
        Line::Entry(Entry::Clock(time)) => move_clock(shell, time),
        Line::Entry(Entry::Rules(change)) => carry_rules(shell, change),
        Line::Conversation(name) => {
            shell.focus.conversation = name;
            Ok(())
        }
        Line::Rules(names) => use_rules(shell, names.into_iter().map(PathBuf::from).collect()),
        Line::Expect(expectation) => expect(shell, expectation),
    }
}

/// Enters an utterance or a time, and shows its steps.
fn enter(shell: &mut Shell, entry: Entry) -> Result<()> {
    let (before, outcomes) = (shell.backend.engine().seq(), shell.backend.enter(Line::Entry(entry.clone()))?);
    if is_repeat(&entry, before, shell.backend.engine().seq()) {
        return Ok(render::repeat(&mut shell.screen, &entry)?);
    }
    for (position, outcome) in shell.look(|view| seen_in(view, outcomes)).iter().enumerate() {
        match outcome {
            // Straight under what was typed, its effects need no heading.
            Outcome::Step(step) if position == 0 && !shell.screen.echoes => render::effects(&mut shell.screen, step),
            _ => render::outcome(&mut shell.screen, &entry, outcome),
        }?;
    }
    Ok(())
}

/// Takes the rules that a log carries. A store keeps its own, but its export starts with those very rules.
fn carry_rules(shell: &mut Shell, change: RuleChange) -> Result<()> {
    if shell.backend.session().is_err() && runs(shell.backend.engine(), &change.files) {
        return Ok(());
    }
    let (name, entries) =
        (shell.position.source.into(), vec![(shell.position.line, Line::Entry(Entry::Rules(change)))]);
    shell.reviser()?.carry_rules(Transcript { name, rules: Vec::new(), entries })
}

fn move_clock(shell: &mut Shell, time: Number) -> Result<()> {
    let clock = shell.backend.engine().clock().clone();
    if time <= clock {
        return Ok(shell
            .screen
            .remark(format_args!("the clock is at {} already, and only goes forward", Date(&clock)))?);
    }
    shell.look(watch_overdue)?;
    let (entered, late) = (enter(shell, Entry::Clock(time)), shell.look(newly_overdue));
    entered?;
    for late in late?.iter().map(render::overdue) {
        writeln!(shell.screen, "   {WRONG}overdue{WRONG:#}: {late}")?;
    }
    Ok(())
}

/// One that is met is kept for `:save`, which makes a test of the session.
fn expect(shell: &mut Shell, expectation: Expectation) -> Result<()> {
    let (place, violations) = (shell.position.place(), shell.backend.last_step().map(|step| step.violations.clone()));
    match shell.backend.look(None, |view| verify_expectation(&expectation, &place, view, violations.as_deref()))? {
        Some(mismatch) => {
            shell.tally.judge(Verdict::Finding);
            writeln!(shell.screen, "{WRONG}not met{WRONG:#}: {mismatch}")?;
        }
        None => {
            shell.backend.enter(Line::Expect(expectation))?;
            shell.screen.remark("met")?;
        }
    }
    Ok(())
}

/// Puts these files, read now, in place of those loaded.
pub fn use_rules(shell: &mut Shell, names: Vec<PathBuf>) -> Result<()> {
    // A store keeps its rules, but a transcript may well name those very rules.
    if shell.backend.session().is_err() && is_text_of(shell.backend.engine(), &names) {
        return Ok(());
    }
    shell.reviser()?.use_rules(names)
}
