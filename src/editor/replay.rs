//! A transcript, run line by line. A line that is refused is passed over, since it may be half typed.

use std::ops::Range;

use super::document::Document;
use crate::authoring::expectation::verify_expectation;
use crate::conversation::{Engine, Error, InMemory, MAIN, Violation};
use crate::limits::Limits;
use crate::log::{Entry, Expectation, Line, LogReader, Outcome};
use crate::syntax::{Diagnostic, Severity, SourceId, Span};
use crate::values::Text;

/// Rules that never end are usual while they are being written, so a line gets a tenth of the usual work.
const MOST_WORK: u64 = 20_000_000;

/// What came of a transcript.
#[derive(Debug, Default)]
pub struct Replay {
    /// Each line that did something, in order.
    pub lines: Vec<LineOutcome>,
    pub(super) problems: Vec<Diagnostic>,
    /// The engine after the last line, unless the rules are refused.
    pub(super) engine: Option<Engine>,
    /// The conversation of an utterance that would come next and name none.
    pub(super) conversation: Text,
}

/// What one entry did.
#[derive(Debug)]
pub struct LineOutcome {
    /// The bytes of its line or, if it takes several, of the last.
    pub range: Range<usize>,
    /// The entry.
    pub entry: Entry,
    /// Its steps.
    pub outcomes: Vec<Outcome>,
}

/// Runs a transcript's lines before an offset.
pub fn replay(document: &Document, end: usize) -> Replay {
    let (source, limits) = (&document.source, Limits { work: MOST_WORK, ..Limits::default() });
    let mut replay = Replay { conversation: MAIN.into(), ..Replay::default() };
    let at = |range: &Range<usize>, problem: Diagnostic| {
        problem.at(source, Span { source: SourceId::LOOSE, start: range.start as u32, end: range.end as u32 })
    };
    match document.analysis.rules().map(|rules| Engine::with(&rules, limits, InMemory::default())) {
        Some(Err(error)) => replay.problems.push(Diagnostic::error("evaluation", error)),
        engine => replay.engine = engine.and_then(Result::ok),
    }
    // A violation that the transcript goes on to expect needs no warning.
    let (mut violations, mut first_warning) = (None::<Vec<Violation>>, 0);
    let mut expected = Vec::new();
    for line in LogReader::new(source.name(), &source.text().as_bytes()[..end]).lines().past_errors() {
        let (number, line, engine) = match (line, &mut replay.engine) {
            (Ok((number, line)), Some(engine)) => (number, line, engine),
            (line, _) => {
                replay.problems.extend(line.err().map(|error| *error.problem));
                continue;
            }
        };
        let range = source.range_of_line(number);
        let outcome = match line {
            Line::Entry(entry) => engine.enter(&entry).map(|outcomes| {
                for outcome in &outcomes {
                    match outcome {
                        Outcome::Step(step) => {
                            (violations, first_warning) = (Some(step.violations.clone()), replay.problems.len());
                            let warning = |it: &Violation| at(&range, Diagnostic::warning(&it.code, &it.message));
                            replay.problems.extend(step.violations.iter().map(warning));
                        }
                        Outcome::Timer(update) => {
                            let failure = update.error.as_ref().map(|error| Diagnostic::error("evaluation", error));
                            replay.problems.extend(failure.map(|failure| at(&range, failure)));
                        }
                    }
                }
                replay.lines.push(LineOutcome { range: range.clone(), entry, outcomes });
            }),
            Line::Expect(expectation) => {
                if let Expectation::Violation { code, .. } = &expectation {
                    let named = violations.iter().flatten().zip(first_warning..).filter(|it| it.0.code == code);
                    expected.extend(named.map(|(_, position)| position));
                }
                let place = source.place(range.start);
                verify_expectation(&expectation, &place, &mut engine.view(), violations.as_deref()).map(|mismatch| {
                    replay.problems.extend(mismatch.map(|it| at(&range, Diagnostic::error("unmet", it))));
                })
            }
            Line::Conversation(name) => {
                replay.conversation = name;
                Ok(())
            }
            Line::Rules(_) => Ok(()),
        };
        match outcome {
            Ok(()) => {}
            Err(Error::Refused(problems)) => {
                replay.problems.extend(problems.0.into_iter().filter(|it| it.severity == Severity::Error))
            }
            Err(error) => {
                // Each later line would most likely take as long to meet the same limit.
                replay.engine.take_if(|_| matches!(&error, Error::Evaluation(error) if error.cause.is_limit()));
                replay.problems.push(at(&range, Diagnostic::error("evaluation", error)));
            }
        }
    }
    expected.sort_unstable();
    let mut positions = 0..;
    replay.problems.retain(|_| positions.next().is_some_and(|it| expected.binary_search(&it).is_err()));
    replay
}
