//! Taking entries for a store, which needs more of each step than a replay does: who is to hear of it, and which
//! replies it made overdue.
//!
//! Each call is whole or nothing, in the engine and here. If its caller rolls the engine back later, the recorder no
//! longer matches it, and a new one has to be made.

use super::entry::RuleChange;
use super::open_counts::{OpenCounts, OpenLimits, TooManyOpen};
use super::overdue::OverdueWatch;
use super::record::{Happening, Record};
use super::visibility::has_ended_for;
use crate::analysis::Rules;
use crate::conversation::{Due, Engine, Error, Overdue, Step, Stranded, Trigger, Utterance, Violation};
use crate::values::{Number, Value};

#[derive(Debug)]
pub(crate) struct Recorder {
    overdue: OverdueWatch,
    /// Nothing is counted until an utterance has limits.
    open: Option<OpenCounts>,
    /// Whether the violations of a recorded step get what history adds to them, as those of a refusal always do.
    pub records_hindsight: bool,
    /// Those of the call under way.
    records: Vec<Record>,
}

/// Why an utterance left no record.
pub(crate) enum Unrecorded {
    Refused(Vec<Violation>),
    TooManyOpen(TooManyOpen),
    Failed(Error),
}

impl From<Error> for Unrecorded {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Recorder {
    /// A recorder that carries on from where an engine is. What is overdue already counts as recorded.
    pub fn new(engine: &mut Engine) -> Result<Self, Error> {
        Ok(Self { overdue: OverdueWatch::new(engine)?, open: None, records_hindsight: true, records: Vec::new() })
    }

    /// The next time at which moving the clock may lead to a record.
    pub fn next_time(&self, engine: &Engine) -> Option<Number> {
        self.overdue.next_time().into_iter().chain(engine.next_timer().cloned()).min()
    }

    /// Moves the clock. If it moves, the last record is at the new time, and is a [`Happening::Clock`] if need be.
    pub fn advance(&mut self, engine: &mut Engine, time: &Number) -> Result<Vec<Record>, Error> {
        let moves = time > engine.clock();
        self.atomically(engine, |recorder, engine| {
            recorder.pass_time(engine, time)?;
            if moves && recorder.records.last().is_none_or(|last| last.clock < *time) {
                recorder.record(engine, Happening::Clock);
            }
            Ok(())
        })
    }

    /// Applies an utterance, whose time must be set. It is undone if `admits` refuses its step, or it opens too much.
    pub fn say(
        &mut self,
        engine: &mut Engine,
        utterance: Utterance,
        admits: impl FnOnce(&Step) -> bool,
        limits: Option<OpenLimits>,
    ) -> Result<Vec<Record>, Unrecorded> {
        if limits.is_some() && self.open.is_none() {
            self.open = Some(OpenCounts::new(engine)?);
        }
        self.atomically(engine, |recorder, engine| {
            utterance.time.iter().try_for_each(|time| recorder.pass_time(engine, time))?;
            let mut opened = Vec::new();
            let (mut step, others, rows, changed) = engine.step(Trigger::Utterance(&utterance), |step| {
                opened.extend(recorder.open.iter().flat_map(|open| open.changed_by(step)));
                let changed = recorder.overdue.inputs_changed_by(step, Some(&utterance));
                Ok((step.report(&utterance)?, step.effects()?.map(Box::new), step.appended(), changed))
            })?;
            let is_admitted = admits(&step);
            if recorder.records_hindsight || !is_admitted {
                engine.add_hindsight(&utterance, &mut step.violations);
            }
            if !is_admitted {
                return Err(Unrecorded::Refused(step.violations));
            }
            if let Some(open) = &mut recorder.open {
                limits.map_or(Ok(()), |it| open.check(&opened, &utterance, it)).map_err(Unrecorded::TooManyOpen)?;
                open.apply(opened);
            }
            let [speaker, addressee] =
                [&utterance.speaker, &utterance.addressee].map(|it| has_ended_for(engine, &step, it));
            let happening = Happening::Utterance { ended: [speaker?, addressee?], utterance, step, others };
            recorder.records.push(Record { clock: engine.clock().clone(), happening, rows });
            let late = recorder.overdue.follow(engine, changed)?;
            recorder.record_overdue(engine, late);
            Ok(recorder.fire(engine, engine.due_now())?)
        })
    }

    /// Puts other rules in force. Gives the records, and the facts that were dropped.
    pub fn change_rules(
        &mut self,
        engine: &mut Engine,
        rules: &Rules,
        stranded: Stranded,
    ) -> Result<(Vec<Record>, Vec<Value>), Error> {
        let (dropped, watch) = engine
            .atomically(|engine| Ok::<_, Error>((engine.change_rules(rules, stranded)?, OverdueWatch::new(engine)?)))?;
        self.record(engine, Happening::Rules(RuleChange::new(rules, stranded)));
        self.open = None;
        let earlier = std::mem::replace(&mut self.overdue, watch);
        self.record_overdue(engine, self.overdue.not_in(&earlier));
        Ok((std::mem::take(&mut self.records), dropped))
    }

    fn atomically<E>(
        &mut self,
        engine: &mut Engine,
        work: impl FnOnce(&mut Self, &mut Engine) -> Result<(), E>,
    ) -> Result<Vec<Record>, E> {
        let outcome = engine.atomically(|engine| work(self, engine));
        self.overdue.end_transaction(outcome.is_ok());
        self.open.iter_mut().for_each(|open| open.end_transaction(outcome.is_ok()));
        let records = std::mem::take(&mut self.records);
        outcome.map(|()| records)
    }

    /// Stops wherever a reply may fall overdue, so that the records are the same whether the clock jumps or creeps.
    fn pass_time(&mut self, engine: &mut Engine, until: &Number) -> Result<(), Error> {
        while engine.clock() < until {
            // A timer may set a deadline that comes before the next one known so far.
            let stops = [self.overdue.next_stop(until), engine.next_timer().cloned(), Some(until.clone())];
            let due = engine.due_until(stops.into_iter().flatten().min().unwrap_or_default());
            self.fire(engine, due)?;
            let late = self.overdue.follow_clock(engine)?;
            self.record_overdue(engine, late);
        }
        Ok(())
    }

    fn fire(&mut self, engine: &mut Engine, mut due: Due) -> Result<(), Error> {
        while let Some(alarm) = engine.next_due(&mut due) {
            let fired = engine.fire(&alarm, |step| {
                let effects = step.effects()?;
                self.open.iter_mut().for_each(|open| open.apply(open.changed_by(step)));
                Ok((effects, step.appended(), self.overdue.inputs_changed_by(step, None)))
            })?;
            let (effects, rows, changed) = fired.unwrap_or_else(|failure| (Some(*failure), Vec::new(), Vec::new()));
            let record = |effects| Record { clock: engine.clock().clone(), happening: Happening::Timer(effects), rows };
            self.records.extend(effects.map(record));
            let late = self.overdue.follow(engine, changed)?;
            self.record_overdue(engine, late);
        }
        Ok(())
    }

    fn record_overdue(&mut self, engine: &Engine, late: Vec<Overdue>) {
        late.into_iter().for_each(|reply| self.record(engine, Happening::Overdue(reply)));
    }

    fn record(&mut self, engine: &Engine, happening: Happening) {
        self.records.push(Record { clock: engine.clock().clone(), happening, rows: Vec::new() });
    }
}
