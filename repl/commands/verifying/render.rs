//! A report, for people.

use std::fmt::Display;
use std::io::{self, Write};

use spondeo::internal::{Escaped, Name};
use spondeo::verify::{Finding, Independent, Listing, Outcome, Report, Tally, Transcript};

use crate::cli::output::{ADDED, DELETED, FAINT, STRONG, WRONG};
use crate::cli::render::counted;

pub fn report(out: &mut impl Write, report: &Report, goal: Option<&Listing>) -> io::Result<()> {
    scope(out, report)?;
    writeln!(out)?;
    checks(out, report)?;
    if let Some(found) = &report.leavable_loop {
        writeln!(out, "\nThere is a loop that agents can leave. After")?;
        transcript(out, &found.start)?;
        writeln!(out, "this can be repeated:")?;
        transcript(out, &found.round)?;
    }
    if let Some(listing) = goal {
        writeln!(out, "\nMeeting the goal: {}", runs(&listing.tally))?;
        for (number, run) in (1..).zip(&listing.listed) {
            writeln!(out, "{FAINT}run {number}{FAINT:#}")?;
            transcript(out, run)?;
        }
    }
    match report.outcome {
        Outcome::Verified => writeln!(out, "\n{STRONG}verified{STRONG:#} within these bounds"),
        Outcome::VerifiedUpToClock => {
            writeln!(out, "\n{STRONG}verified only until the clock stops{STRONG:#}: what later timers do is unchecked")
        }
        Outcome::Incomplete => writeln!(out, "\n{WRONG}incomplete{WRONG:#}"),
        Outcome::Failed => {
            let failures = counted(report.failures().count(), "check fails", "checks fail");
            let rest = report.limit.as_ref().map(|limit| format!("; the rest is incomplete, as {limit}"));
            writeln!(out, "\n{WRONG}failed{WRONG:#}: {failures}{}", Escaped(&rest.unwrap_or_default()))
        }
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn scope(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let agents = listed(report.agents.iter().map(|it| format!("{} as {}", Name(&it.agent), Name(&it.role))));
    let operations = counted(report.operations.len(), "operation", "operations");
    writeln!(out, "{STRONG}{}{STRONG:#}: {agents}; {operations}", Escaped(&report.scenario))?;
    writeln!(out, "bounds: {}", listed(report.bounds.iter().map(|(name, most)| format!("{} {most}", Name(name)))))?;
    let size = |states: &dyn Display, transitions: &dyn Display| {
        (counted(states, "state", "states"), counted(transitions, "transition", "transitions"))
    };
    let kept = size(&report.states, &report.transitions);
    let (states, transitions) =
        report.independent.as_ref().map_or(kept.clone(), |it| size(&it.states, &it.transitions));
    match &report.tally {
        Some(tally) => writeln!(out, "{states}, {transitions}, {}", runs(tally))?,
        None => writeln!(out, "{states} and {transitions} so far")?,
    }
    let Some(Independent { groups, .. }) = &report.independent else { return Ok(()) };
    writeln!(out, "explored as {} independent groups, with {} and {} in all", groups.len(), kept.0, kept.1)
}

fn runs(tally: &Tally) -> String {
    let runs = counted(&tally.runs, "run", "runs");
    match (tally.shortest, tally.longest) {
        (None, _) => runs,
        (Some(least), None) => format!("{runs} of {least} or more messages"),
        (Some(least), Some(most)) if least == most => format!("{runs} of {}", counted(most, "message", "messages")),
        (Some(least), Some(most)) => format!("{runs} of {least} to {most} messages"),
    }
}

fn checks(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for check in &report.checks {
        let claim = Escaped(&check.claim);
        match &check.finding {
            Finding::Holds => writeln!(out, "{ADDED}holds{ADDED:#}  {claim}")?,
            Finding::Undecided => writeln!(out, "{FAINT}?      {claim}{FAINT:#}")?,
            Finding::Fails { reason, counterexample } => {
                writeln!(out, "{DELETED}FAILS{DELETED:#}  {STRONG}{claim}{STRONG:#}\n       % {}", Escaped(reason))?;
                counterexample.iter().try_for_each(|run| transcript(out, run))?;
            }
        }
    }
    if let Some(time) = &report.unfired_timer {
        writeln!(out, "Some runs set a timer for time {time}, which the bound `clock` does not let them reach.")?;
    }
    if !report.unreached.is_empty() {
        writeln!(out, "{FAINT}unreached: {}{FAINT:#}", listed(report.unreached.iter().map(|it| Name(it).to_string())))?;
    }
    Ok(())
}

fn transcript(out: &mut impl Write, transcript: &Transcript) -> io::Result<()> {
    transcript.to_string().lines().try_for_each(|line| writeln!(out, "       {line}"))
}
