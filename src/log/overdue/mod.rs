//! Noticing each row that the view `overdue` gains, whichever rule gives it, without looking at the other rows.
//!
//! A row can come only when a row that its rules read changes, or when the clock passes a time that they compare it
//! with. Analysis finds those comparisons in the rules. [`tracing`] follows a changed row up to the rows of the view
//! that it may bear on, and follows those down to their times. [`schedule`] holds the result. All of that only says
//! where and when to look: whether a row holds is always for the rules to say.

mod schedule;
pub(crate) mod tracing;

use std::collections::BTreeSet;

use self::schedule::{Partial, Schedule};
use self::tracing::{ChangedRow, Tracer};
use crate::conversation::{Engine, Error, OpenStep, Overdue, Utterance, vocabulary};
use crate::engine::{Cause, Machine, Outcome};
use crate::limits::Limits;
use crate::syntax::tree::Effect;
use crate::values::{Number, Value};

const COLUMNS: usize = 4;

#[derive(Debug)]
pub(super) struct OverdueWatch {
    /// `None` if the rules have no such view.
    tracer: Option<Tracer>,
    schedule: Schedule,
}

impl OverdueWatch {
    /// A watch that knows the rows which hold now, and will report later ones.
    pub fn new(engine: &mut Engine) -> Result<Self, Error> {
        let view = vocabulary::find(engine.program(), "overdue", COLUMNS, vocabulary::LASTING);
        let mut watch =
            Self { tracer: view.map(|view| Tracer::new(engine.program(), view)), schedule: Schedule::default() };
        watch.look_at(engine, BTreeSet::from([vec![None; COLUMNS].into()]))?;
        watch.end_transaction(true);
        Ok(watch)
    }

    /// The next time at which a row may come by the clock alone.
    pub fn next_time(&self) -> Option<Number> {
        self.schedule.next_time()
    }

    /// The next time, on the way to another, at which [`OverdueWatch::follow_clock`] has something to look at.
    pub fn next_stop(&self, until: &Number) -> Option<Number> {
        self.schedule.next_stop(until)
    }

    /// The changes of a concluded step that the view's rules read.
    pub fn inputs_changed_by(&self, step: &mut OpenStep<'_>, utterance: Option<&Utterance>) -> Vec<ChangedRow> {
        let (Some(tracer), machine) = (&self.tracer, &*step.machine()) else { return Vec::new() };
        let changes = machine.changes().into_iter().filter(|change| tracer.reads(change.relation));
        let changed = changes.map(|change| ChangedRow {
            relation: change.relation,
            row: change.row.iter().map(|&id| Some(machine.terms().value(id))).collect(),
            is_gain: change.effect == Effect::Add,
        });
        let said = utterance.zip(vocabulary::said(&machine.program).filter(|&said| tracer.reads(said)));
        let said = said.map(|(Utterance { conversation, speaker, addressee, .. }, relation)| {
            let [conversation, speaker, addressee] =
                [conversation, speaker, addressee].map(|it| Some(it.clone().into()));
            ChangedRow { relation, row: [None, conversation, None, speaker, addressee, None].into(), is_gain: true }
        });
        changed.chain(said).collect()
    }

    /// The rows that have come through these changes.
    pub fn follow(&mut self, engine: &mut Engine, changed: Vec<ChangedRow>) -> Result<Vec<Overdue>, Error> {
        let Some(tracer) = self.tracer.as_mut().filter(|_| !changed.is_empty()) else { return Ok(Vec::new()) };
        let only_loses = tracer.is_monotonic() && changed.iter().all(|change| !change.is_gain);
        let mut touched = leniently(engine, |machine| tracer.touched(machine, changed))?;
        // Rows can then only go, so there is nothing to learn of those that neither hold nor are waited for.
        touched.retain(|pattern| !only_loses || self.schedule.covered_by(pattern).next().is_some());
        self.look_at(engine, touched)
    }

    /// The rows that have come because the clock has moved.
    pub fn follow_clock(&mut self, engine: &mut Engine) -> Result<Vec<Overdue>, Error> {
        self.look_at(engine, self.schedule.due(engine.clock()))
    }

    /// The rows that hold here and not in another watch.
    pub fn not_in(&self, other: &Self) -> Vec<Overdue> {
        self.schedule.holding().filter(|row| !other.schedule.holds(row)).filter_map(overdue).collect()
    }

    /// Keeps or undoes all that it has followed since this was last called.
    pub fn end_transaction(&mut self, is_kept: bool) {
        self.schedule.end_transaction(is_kept);
    }

    fn look_at(&mut self, engine: &mut Engine, patterns: BTreeSet<Partial>) -> Result<Vec<Overdue>, Error> {
        let (Some(tracer), mut gained) = (&mut self.tracer, Vec::new()) else { return Ok(Vec::new()) };
        for pattern in patterns {
            let clock = engine.clock().clone();
            let (rows, times) = leniently(engine, |machine| {
                Ok((tracer.rows(machine, &pattern)?, tracer.times(machine, &pattern, &clock)?))
            })?;
            gained.extend(self.schedule.replace(&pattern, rows, times).iter().filter_map(overdue));
        }
        Ok(gained)
    }
}

/// A rule that meets a limit fails whoever queries it, and must not stop the store. So here it finds nothing. Limits
/// that were lowered for agents' queries do not apply, since this looks at everyone's rows.
fn leniently<T: Default>(engine: &mut Engine, work: impl FnOnce(&mut Machine) -> Outcome<T>) -> Result<T, Error> {
    let (given, usual) = (engine.limits(), Limits::default());
    engine.set_limits(Limits {
        work: given.work.max(usual.work),
        facts: given.facts.max(usual.facts),
        ..Limits::widest()
    });
    let found = engine.view().evaluate(work);
    engine.set_limits(given);
    match found {
        Err(Error::Evaluation(error)) if error.cause != Cause::Interrupted => Ok(T::default()),
        found => found,
    }
}

fn overdue(row: &Partial) -> Option<Overdue> {
    let [Some(conversation), Some(debtor), Some(creditor), Some(operation)] = &row[..] else { return None };
    let [conversation, debtor, creditor] = [conversation, debtor, creditor].map(Value::to_plain_text);
    Some(Overdue { conversation, debtor, creditor, operation: operation.clone() })
}
