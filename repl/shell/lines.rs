//! The lines of a transcript, typed one at a time.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use spondeo::authoring::{Mismatch, Transcript};
use spondeo::internal::{Date, newly_overdue, verify_expectation, watch_overdue};
use spondeo::{Entry, Expectation, Line, Number, Overdue, RuleChange};

use super::backend::seen_in;
use super::setup::{is_text_of, runs};
use super::state::Shell;
use crate::cli::findings::is_repeat;
use crate::cli::output::{FAINT, Verdict, WRONG};
use crate::cli::render;

#[derive(Serialize)]
struct Late<'a> {
    overdue: &'a Overdue,
}

#[derive(Serialize)]
struct Tested<'a> {
    met: bool,
    #[serde(flatten)]
    mismatch: Option<&'a Mismatch>,
}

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
    let (is_repeat, is_under) = (is_repeat(&entry, before, shell.backend.engine().seq()), !shell.screen.echoes);
    let seen = shell.look(|view| seen_in(view, outcomes));
    Ok(render::outcomes(&mut shell.screen, &entry, &seen, is_repeat, is_under)?)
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
    for overdue in &late? {
        shell
            .screen
            .show(Late { overdue }, |out| writeln!(out, "   {WRONG}overdue{WRONG:#}: {}", render::overdue(overdue)))?;
    }
    Ok(())
}

/// One that is met is kept for `:save`, which makes a test of the session.
fn expect(shell: &mut Shell, expectation: Expectation) -> Result<()> {
    let (place, violations) = (shell.position.place(), shell.backend.last_step().map(|step| step.violations.clone()));
    let mismatch =
        shell.backend.look(None, |view| verify_expectation(&expectation, &place, view, violations.as_deref()))?;
    let met = mismatch.is_none();
    if met {
        shell.backend.enter(Line::Expect(expectation))?;
    }
    shell.tally.judge(Verdict::finding_if(!met));
    Ok(shell.screen.show(Tested { met, mismatch: mismatch.as_ref() }, |out| match &mismatch {
        Some(mismatch) => writeln!(out, "{WRONG}not met{WRONG:#}: {mismatch}"),
        None => writeln!(out, "{FAINT}met{FAINT:#}"),
    })?)
}

/// Puts these files, read now, in place of those loaded.
pub fn use_rules(shell: &mut Shell, names: Vec<PathBuf>) -> Result<()> {
    // A store keeps its rules, but a transcript may well name those very rules.
    if shell.backend.session().is_err() && is_text_of(shell.backend.engine(), &names) {
        return Ok(());
    }
    shell.reviser()?.use_rules(names)
}
