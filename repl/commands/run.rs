//! `spondeo run`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use spondeo::internal::Escaped;
use spondeo::{Commitment, Engine, Entry, Filter, Outcome, Overdue};

use crate::cli::feed::{Feed, Item};
use crate::cli::findings::{FindingCount, MOST_LISTED, is_repeat};
use crate::cli::options::RuleOptions;
use crate::cli::output::{self, STRONG, Verdict, WRONG};
use crate::cli::printer::printing;
use crate::cli::render::{self, counted};
use crate::cli::situation::Situation;

/// Replay a log, and show what each utterance and timer added and deleted, and by which policy
#[derive(Args)]
pub struct Run {
    /// A .jsonl log or a .conv transcript; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    log: PathBuf,

    #[command(flatten)]
    rules: RuleOptions,

    /// Print one JSON object for each utterance and for each timer that did something, and nothing else
    #[arg(long, conflicts_with = "quiet")]
    json: bool,

    /// Print only the summary
    #[arg(long, short)]
    quiet: bool,

    /// Afterwards, list on standard error the work done by each rule and the plan chosen for it
    #[arg(long)]
    profile: bool,
}

impl Run {
    pub fn run(self) -> Result<Verdict> {
        let mut prepared = Situation { log: Some(self.log.clone()), rules: self.rules.clone() }.prepare()?;
        prepared.is_profiled = self.profile;
        let (mut engine, feed) = prepared.start()?;
        let verdict = self.replay(feed.context("there is no log")?, &mut engine);
        if self.profile {
            render::profile(&mut anstream::stderr(), engine.profile())?;
        }
        // The process is about to end, and freeing a large state row by row would only delay that.
        std::mem::forget(engine);
        verdict
    }

    fn replay(&self, feed: Feed, engine: &mut Engine) -> Result<Verdict> {
        let found = if self.quiet {
            feed.replay_quietly(engine)?
        } else if self.json {
            show_steps(
                feed,
                engine,
                output::plain_stdout,
                |_| (),
                |out, (_, outcomes, is_repeat)| {
                    outcomes
                        .iter()
                        .try_for_each(|outcome| output::write_json(out, &render::outcome_as_json(outcome, *is_repeat)))
                },
            )?
        } else {
            show_steps(feed, engine, output::stdout, Entry::clone, |out, (entry, outcomes, is_repeat)| {
                if *is_repeat {
                    return render::repeat(out, entry).and_then(|()| writeln!(out));
                }
                if let Entry::Rules(change) = entry {
                    render::rule_change(out, change).and_then(|()| writeln!(out))?;
                }
                outcomes.iter().try_for_each(|it| render::outcome(out, entry, it).and_then(|()| writeln!(out)))
            })?
        };
        let overdue = engine.view().overdue(Filter::default())?;
        let breached = engine.view().breached(Filter::default())?;
        if !self.json {
            summarize(engine, &found, &overdue, &breached)?;
        }
        Ok(Verdict::finding_if(found.has_any() || !overdue.is_empty() || !breached.is_empty()))
    }
}

/// What is kept of an entry, what came of it, and whether it was a repeat.
type Shown<Kept> = (Kept, Vec<Outcome>, bool);

/// Shows each step as soon as its line has come, with what `keep` takes of its entry, and counts what went wrong.
fn show_steps<Out: Write, Kept: Send>(
    feed: Feed,
    engine: &mut Engine,
    open: fn() -> Out,
    keep: impl Fn(&Entry) -> Kept,
    show: fn(&mut Out, &Shown<Kept>) -> io::Result<()>,
) -> Result<FindingCount> {
    if !io::stdout().is_terminal() {
        feed.show_progress();
    }
    let mut found = FindingCount::default();
    let (replayed, written) = printing(open, show, |printer| {
        feed.replay(engine, |engine, item| match item {
            Item::Pause => Ok(printer.flush()?),
            Item::Entry(entry) => {
                let (before, outcomes) = (engine.seq(), engine.enter(entry)?);
                let is_repeat = is_repeat(entry, before, engine.seq());
                if is_repeat {
                    found.repeats += 1
                } else {
                    found.add(&outcomes)
                }
                Ok(printer.print((keep(entry), outcomes, is_repeat))?)
            }
        })
    })?;
    // With nobody left to read, it stops, and what it has found so far stands.
    match written.map_err(anyhow::Error::from).and(replayed) {
        Err(error) if !error.downcast_ref().is_some_and(output::is_closed_pipe) => Err(error),
        _ => Ok(found),
    }
}

fn summarize(engine: &mut Engine, found: &FindingCount, overdue: &[Overdue], breached: &[Commitment]) -> Result<()> {
    let mut out = output::report(false);
    let held = engine.view().commitment_count()?;
    let mut counts = vec![
        counted(engine.seq(), "utterance", "utterances"),
        counted(found.violations, "violation", "violations"),
        counted(held, "commitment held", "commitments held"),
        counted(overdue.len(), "reply overdue", "replies overdue"),
    ];
    counts.extend((!breached.is_empty()).then(|| format!("{} breached", breached.len())));
    counts.extend((found.repeats > 0).then(|| counted(found.repeats, "repeat skipped", "repeats skipped")));
    counts.extend((found.failures > 0).then(|| counted(found.failures, "timer failed", "timers failed")));
    writeln!(out, "{STRONG}{}{STRONG:#}", counts.join(", "))?;
    if held > MOST_LISTED {
        writeln!(out, "   to list them: spondeo query 'commitment(C, Among, Debtor, Creditor, Action)' --log LOG")?;
        for late in engine.view().describe(breached.iter().take(MOST_LISTED).cloned())? {
            writeln!(out, "   held{}: {late}", render::located(&late.commitment.conversation))?;
        }
        if breached.len() > MOST_LISTED {
            writeln!(out, "   and {} more breached", breached.len() - MOST_LISTED)?;
        }
    } else {
        for it in engine.view().held(Filter::default())? {
            writeln!(out, "   held{}: {it}", render::located(&it.commitment.conversation))?;
        }
    }
    for late in overdue.iter().take(MOST_LISTED) {
        writeln!(out, "   {WRONG}overdue{WRONG:#}: {}", render::overdue(late))?;
    }
    if overdue.len() > MOST_LISTED {
        writeln!(out, "   and {} more overdue", overdue.len() - MOST_LISTED)?;
    }
    for failure in &found.first_failures {
        let error = Escaped(failure.error.as_deref().unwrap_or_default());
        writeln!(out, "   {WRONG}failed{WRONG:#} {}: {error}", render::timer(failure))?;
    }
    if found.failures > MOST_LISTED {
        writeln!(out, "   and {} more failed", found.failures - MOST_LISTED)?;
    }
    Ok(out.flush()?)
}
