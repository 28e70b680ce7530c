//! A conversation in memory that can be undone, and replayed under other rules.
//!
//! Each thing done opens a transaction that stays open, so undoing it is a rollback, of its timers too. Another
//! [`Setup`] builds a new engine and enters everything again, and only then takes the old one's place. So the state is
//! always what the session's lines give under its setup.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use spondeo::authoring::Transcript;
use spondeo::{Comparison, Difference, Engine, Entry, InMemory, Limits, Line, Mark, Outcome, RuleChange, Rules};

use super::names::Names;
use super::setup::Setup;

/// No more steps than this are shown after a change of rules.
const MOST_DIFFERENCES: usize = 3;

/// How many steps go differently under a new setup, and the first of them.
pub type Differences = (u64, Vec<Difference>);

pub struct Session {
    pub engine: Engine,
    /// Whether `--rules` was given, which replaces the rules that any log carries.
    pub ignores_carried_rules: bool,
    setup: Setup,
    done: Vec<UndoEntry>,
    names: Names,
    interrupt: Arc<AtomicBool>,
}

/// One thing that can be undone.
struct UndoEntry {
    description: String,
    /// Entries with the steps that they led to, and expectations.
    lines: Vec<(Line, Vec<Outcome>)>,
    start: Mark,
    rules_before: RulesBefore,
}

enum RulesBefore {
    Same,
    WithoutLastStatement,
    Other(Setup),
}

/// The session as it would be under another setup: for each thing done, its start and the steps of its lines.
struct Replay {
    engine: Engine,
    done: Vec<(Mark, Vec<Vec<Outcome>>)>,
}

fn new_engine(rules: &Rules, limits: Limits, interrupt: &Arc<AtomicBool>) -> Result<Engine> {
    let mut engine = Engine::with(rules, limits, InMemory::default())?;
    engine.set_interrupt(Arc::clone(interrupt));
    Ok(engine)
}

fn enter_line(engine: &mut Engine, setup: &Setup, line: &Line) -> Result<Vec<Outcome>> {
    match line {
        Line::Entry(Entry::Rules(change)) => {
            engine.change_rules(&setup.rules_with(&change.files, engine.limits())?, change.stranded)?;
            Ok(Vec::new())
        }
        Line::Entry(entry) => Ok(engine.enter(entry)?),
        Line::Conversation(_) | Line::Rules(_) | Line::Expect(_) => Ok(Vec::new()),
    }
}

/// The line with what its handles name in their place, so that it can be saved, and replayed under other rules.
fn in_full(engine: &mut Engine, line: Line) -> Result<Line> {
    match &line {
        Line::Entry(Entry::Utterance(said)) => Ok(Line::Entry(Entry::Utterance(engine.resolve(said)?.into_owned()))),
        _ => Ok(line),
    }
}

fn as_change(line: &Line) -> Option<&RuleChange> {
    if let Line::Entry(Entry::Rules(change)) = line { Some(change) } else { None }
}

impl Session {
    pub fn new(setup: Setup, rules: &Rules, limits: Limits, interrupt: Arc<AtomicBool>) -> Result<Self> {
        let (engine, names) = (new_engine(rules, limits, &interrupt)?, Names::default());
        Ok(Self { engine, ignores_carried_rules: false, setup, done: Vec::new(), names, interrupt })
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Everything so far that a transcript would hold, with the steps that each line led to.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &(Line, Vec<Outcome>)> {
        self.done.iter().flat_map(|done| &done.lines)
    }

    /// The lines alone. Carried rules come first, and each set has the session's files and statements in it.
    pub fn transcript(&self) -> Result<Vec<Line>> {
        let limits = self.engine.limits();
        let keep_history = self.lines().any(|(line, _)| as_change(line).is_some());
        let first = self.setup.first_carried_rules(limits)?;
        let first = first.map(|rules| RuleChange { keep_history, ..RuleChange::new(&rules, Default::default()) });
        let rest = self.lines().map(|(line, _)| match as_change(line) {
            Some(change) => {
                let rules = self.setup.rules_with(&change.files, limits)?;
                Ok(Line::Entry(Entry::Rules(RuleChange::new(&rules, change.stranded))))
            }
            None => Ok(line.clone()),
        });
        first.map(|change| Ok(Line::Entry(Entry::Rules(change)))).into_iter().chain(rest).collect()
    }

    /// Applies an utterance, moves the clock, or notes an expectation.
    pub fn enter(&mut self, line: Line) -> Result<Vec<Outcome>> {
        let line = in_full(&mut self.engine, line)?;
        let start = self.engine.begin();
        match enter_line(&mut self.engine, &self.setup, &line) {
            Ok(outcomes) => {
                let (description, lines) = (line.to_string(), vec![(line, outcomes.clone())]);
                self.push(UndoEntry { description, lines, start, rules_before: RulesBefore::Same });
                Ok(outcomes)
            }
            Err(error) => {
                self.engine.rollback(start);
                Err(error)
            }
        }
    }

    /// Enters all of a transcript or none of it, under another setup if one is given, and the rules that it carries.
    pub fn load(&mut self, log: Transcript, setup: Option<(Setup, Rules)>) -> Result<Differences> {
        let Transcript { name, entries: mut lines, .. } = log;
        // Each utterance knows its conversation by now.
        lines.retain(|(_, line)| !matches!(line, Line::Conversation(_)));
        lines.retain(|(_, line)| !self.ignores_carried_rules || as_change(line).is_none());
        let setup = self.carrying(&mut lines, setup)?;
        let mut replay = setup.as_ref().map(|(setup, rules)| self.replay(setup, rules, self.done.len())).transpose()?;
        let engine = replay.as_mut().map_or(&mut self.engine, |replay| &mut replay.engine);
        let start = engine.begin();
        let lines = lines.into_iter().map(|(number, line)| {
            let place = || format!("{name}, line {number}");
            let line = in_full(engine, line).with_context(place)?;
            let outcomes = enter_line(engine, setup.as_ref().map_or(&self.setup, |it| &it.0), &line);
            Ok((line, outcomes.with_context(place)?))
        });
        let lines = match lines.collect::<Result<_>>() {
            Ok(lines) => lines,
            Err(error) => {
                engine.rollback(start);
                return Err(error);
            }
        };
        let differences = replay.map(|replay| self.adopt(replay)).unwrap_or_default();
        let rules_before =
            setup.map_or(RulesBefore::Same, |(setup, _)| RulesBefore::Other(std::mem::replace(&mut self.setup, setup)));
        self.push(UndoEntry { description: format!("loading {name}"), lines, start, rules_before });
        Ok(differences)
    }

    /// The setup that takes in the rules which these lines carry. Rules that come before any entry move into it.
    fn carrying(
        &self,
        lines: &mut Vec<(usize, Line)>,
        setup: Option<(Setup, Rules)>,
    ) -> Result<Option<(Setup, Rules)>> {
        let Some(latest) = lines.iter().rev().find_map(|(_, line)| as_change(line)) else { return Ok(setup) };
        let first = as_change(&lines[0].1).filter(|_| !self.lines().any(|(line, _)| matches!(line, Line::Entry(_))));
        let setup = setup.as_ref().map_or(&self.setup, |it| &it.0).carrying(first, latest);
        lines.drain(..usize::from(first.is_some()));
        let rules = setup.rules(self.engine.limits())?;
        Ok(Some((setup, rules)))
    }

    /// Carries on under another setup, if the conversation so far can be replayed under it.
    pub fn change_rules(&mut self, description: String, (setup, rules): (Setup, Rules)) -> Result<Differences> {
        let differences = self.adopt(self.replay(&setup, &rules, self.done.len())?);
        let before = std::mem::replace(&mut self.setup, setup);
        self.note(description, RulesBefore::Other(before));
        Ok(differences)
    }

    /// Adds typed statements, all or none. Each is undone by itself.
    pub fn add_statements(&mut self, statements: &[&str]) -> Result<Differences> {
        let mut setup = self.setup.clone();
        setup.typed.extend(statements.iter().map(ToString::to_string));
        let differences = self.adopt(self.replay(&setup, &setup.rules(self.engine.limits())?, self.done.len())?);
        self.setup = setup;
        statements.iter().for_each(|statement| self.note(statement.to_string(), RulesBefore::WithoutLastStatement));
        Ok(differences)
    }

    fn push(&mut self, done: UndoEntry) {
        for (line, _) in &done.lines {
            if let Line::Entry(Entry::Utterance(utterance)) = line {
                self.names.note(utterance);
            }
        }
        self.done.push(done);
    }

    fn note(&mut self, description: String, rules_before: RulesBefore) {
        self.done.push(UndoEntry { description, lines: Vec::new(), start: self.engine.begin(), rules_before });
    }

    /// Undoes the last thing done, and describes it. Statements that need one another are undone together.
    pub fn undo(&mut self) -> Result<(Vec<String>, Differences)> {
        let last = self.done.last().context("there is nothing to undo")?;
        let (limits, mut kept) = (self.engine.limits(), self.done.len() - 1);
        let earlier = match &last.rules_before {
            RulesBefore::Same => None,
            RulesBefore::Other(setup) => Some((setup.clone(), setup.rules(limits)?)),
            RulesBefore::WithoutLastStatement => {
                let mut setup = self.setup.clone();
                loop {
                    setup.typed.pop();
                    let is_typed = |done: &UndoEntry| matches!(done.rules_before, RulesBefore::WithoutLastStatement);
                    match setup.rules(limits) {
                        Err(_) if self.done[..kept].last().is_some_and(is_typed) => kept -= 1,
                        rules => break Some((setup, rules?)),
                    }
                }
            }
        };
        let replay = earlier.as_ref().map(|(setup, rules)| self.replay(setup, rules, kept)).transpose()?;
        let mut undone = Vec::new();
        for done in self.done.drain(kept..).rev() {
            self.engine.rollback(done.start);
            undone.push(done.description);
        }
        if let Some((setup, _)) = earlier {
            self.setup = setup;
        }
        Ok((undone, replay.map(|replay| self.adopt(replay)).unwrap_or_default()))
    }

    /// Enters the first so many things done again. `rules` are the setup's own.
    fn replay(&self, setup: &Setup, rules: &Rules, count: usize) -> Result<Replay> {
        let limits = self.engine.limits();
        let mut engine =
            new_engine(setup.first_carried_rules(limits)?.as_ref().unwrap_or(rules), limits, &self.interrupt)?;
        let again = |done: &UndoEntry| {
            let start = engine.begin();
            let outcomes = done.lines.iter().map(|(line, _)| {
                enter_line(&mut engine, setup, line).with_context(|| {
                    let culprit = match line {
                        Line::Entry(Entry::Utterance(_)) => format!("utterance {}", engine.seq() + 1),
                        Line::Entry(Entry::Rules(_)) => format!("the change after utterance {}", engine.seq()),
                        other => format!("`{other}`"),
                    };
                    format!("the rules stay as they were, since {culprit} would fail")
                })
            });
            Ok((start, outcomes.collect::<Result<_>>()?))
        };
        let done = self.done[..count].iter().map(again).collect::<Result<_>>()?;
        Ok(Replay { engine, done })
    }

    fn adopt(&mut self, replay: Replay) -> Differences {
        self.engine = replay.engine;
        let mut comparison = Comparison::new(MOST_DIFFERENCES);
        for (done, (start, outcomes)) in self.done.iter_mut().zip(replay.done) {
            done.start = start;
            for ((line, before), after) in done.lines.iter_mut().zip(outcomes) {
                if let Line::Entry(entry) = line {
                    comparison.add(entry, before, &after);
                }
                *before = after;
            }
        }
        comparison.finish()
    }
}
