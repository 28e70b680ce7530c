//! Transcripts run as tests.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::Serialize;

use super::coverage::{Coverage, Tally};
use super::expectation::{Mismatch, verify_expectation};
use super::transcript::Transcript;
use crate::analysis::DEFAULT_RULES;
use crate::analysis::{Loader, Rules};
use crate::conversation::{Engine, Error, InMemory, Violation};
use crate::engine::Cause;
use crate::limits::Limits;
use crate::log::{Expectation, Line, Outcome};
use crate::syntax::Diagnostics;

/// Runs transcripts that carry `expect` lines, each on an engine of its own, and notes which rules they fire.
///
/// ```
/// # use spondeo::{Limits, authoring::{Suite, Transcript}};
/// let test = "alice -> bob: propose add(bob, alice, get_time)\nexpect turn(main, alice)";
/// let test = Transcript::read("ask.conv".as_ref(), test.as_bytes(), Limits::default())?;
/// let result = Suite::new(Limits::default()).run(&test)?;
/// assert_eq!(result.failures[0].mismatch.found, ["turn(main, bob)"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Suite {
    limits: Limits,
    rules: Vec<PathBuf>,
    interrupt: Arc<AtomicBool>,
    /// By the names that a test gives, which may be none.
    loaded: HashMap<Vec<PathBuf>, Rules>,
    tally: Tally,
}

/// How one test went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TestResult {
    /// The name of its transcript.
    pub test: String,
    /// How many expectations were tested.
    pub expectations: usize,
    /// What went wrong. With nothing here, the test passed.
    pub failures: Vec<Failure>,
}

/// An expectation that was not met, or a line at which the rules met an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// The line of the transcript.
    pub line: usize,
    /// What that line says.
    pub text: String,
    /// What was so instead.
    #[serde(flatten)]
    pub mismatch: Mismatch,
    /// Earlier violations that the test did not expect, which may be the cause, each with its line.
    pub unexpected: Vec<(usize, Violation)>,
}

impl Suite {
    /// A suite in which each test runs under the rules that it names, or else under `deals`.
    pub fn new(limits: Limits) -> Self {
        Self { limits, rules: Vec::new(), interrupt: Arc::default(), loaded: HashMap::new(), tally: Tally::default() }
    }

    /// Runs every test under these built-ins and paths instead, if there are any.
    pub fn under(self, rules: Vec<PathBuf>) -> Self {
        Self { rules, ..self }
    }

    /// Runs the tests that name no rules under these, in place of `deals`.
    pub fn by_default(mut self, rules: Rules) -> Self {
        self.loaded.insert(Vec::new(), rules);
        self
    }

    /// Gives each test's engine this flag, as [`Engine::set_interrupt`] does.
    pub fn interrupted_by(self, interrupt: Arc<AtomicBool>) -> Self {
        Self { interrupt, ..self }
    }

    /// Runs one test. It is an error, and no mere failure, if its rules or one of its goals is refused.
    pub fn run(&mut self, test: &Transcript) -> Result<TestResult, Error> {
        let mut engine = Engine::with(&self.load(test)?, self.limits, InMemory::default())?;
        engine.set_interrupt(Arc::clone(&self.interrupt));
        engine.start_profile();
        let result = replay(test, &mut engine)?;
        self.tally.add(&engine);
        Ok(result)
    }

    /// What the tests run so far have left unfired.
    pub fn coverage(&self) -> Coverage {
        self.tally.coverage()
    }

    fn load(&mut self, test: &Transcript) -> Result<Rules, Diagnostics> {
        let names = if self.rules.is_empty() { &test.rules } else { &self.rules };
        if let Some(rules) = self.loaded.get(names) {
            return Ok(rules.clone());
        }
        let loader = names.iter().fold(Loader::new().limits(self.limits), Loader::add);
        let rules = if names.is_empty() { loader.add(DEFAULT_RULES) } else { loader }.finish()?;
        self.loaded.insert(names.clone(), rules.clone());
        Ok(rules)
    }
}

fn replay(test: &Transcript, engine: &mut Engine) -> Result<TestResult, Error> {
    let mut result = TestResult { test: test.name.clone(), expectations: 0, failures: Vec::new() };
    let (mut last_line, mut last_violations) = (0, None);
    let mut unexpected = Vec::new();
    for (line, entry) in &test.entries {
        let outcome = match entry {
            Line::Entry(entry) => engine.enter(entry).map(|outcomes| {
                let mut failed = None;
                for outcome in outcomes {
                    match outcome {
                        Outcome::Step(step) => {
                            unexpected.extend(step.violations.iter().map(|violation| (*line, violation.clone())));
                            (last_line, last_violations) = (*line, Some(step.violations));
                        }
                        Outcome::Timer(update) => failed = failed.or(update.timer.zip(update.error)),
                    }
                }
                failed.map(|(timer, error)| Mismatch::plain(format!("the timer {timer} failed: {error}")))
            }),
            Line::Expect(expectation) => {
                result.expectations += 1;
                if let Expectation::Violation { code, .. } = expectation {
                    unexpected.retain(|(line, violation)| (*line, &violation.code) != (last_line, code));
                }
                verify_expectation(expectation, &test.place(*line), &mut engine.view(), last_violations.as_deref())
            }
            Line::Conversation(_) | Line::Rules(_) => continue,
        };
        let mismatch = match outcome {
            Ok(None) => continue,
            Ok(Some(mismatch)) => mismatch,
            Err(Error::Evaluation(error)) if error.cause != Cause::Interrupted => Mismatch::plain(error.to_string()),
            Err(error) => return Err(error),
        };
        if matches!(entry, Line::Expect(Expectation::NoViolation | Expectation::Violation { .. })) {
            // The mismatch lists these itself.
            unexpected.retain(|(line, _)| *line != last_line);
        }
        let unexpected = std::mem::take(&mut unexpected);
        result.failures.push(Failure { line: *line, text: entry.to_string(), mismatch, unexpected });
        if let Line::Entry(_) = entry {
            // What follows was written for a state that was never reached.
            break;
        }
    }
    Ok(result)
}
