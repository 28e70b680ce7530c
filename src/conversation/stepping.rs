//! One step through the evaluator: its events in, and its effects on state and history.
//!
//! A step has two halves. Judging derives its events from the unchanged state. Concluding applies all its effects.

use super::engine::Engine;
use super::error::Error;
use super::history::{HistoryRow, Retention, Said};
use super::operation::{Operation, Verb};
use super::position::Alarm;
use super::transaction::Mark;
use super::utterance::{Point, Utterance};
use super::vocabulary::{self, Vocabulary};
use crate::analysis::program::RelationId;
use crate::engine::{Cause, Fault, Id, Machine, Novelty, Origin, Outcome, Terms, Wanted};
use crate::syntax::tree::RelationKind;
use crate::values::{Number, Text, Value};

/// What starts a step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Trigger<'a> {
    /// It moves the clock to its own time, and fires no timer on the way.
    Utterance(&'a Utterance),
    /// It fires at the time on the clock.
    Timer(&'a Alarm),
}

/// The row of the event `utterance`: conversation, speaker, addressee and time.
pub(crate) type Heading = [Id; 4];

/// A step that has been judged. Unless it is committed, dropping it leaves no trace.
#[derive(Debug)]
pub(crate) struct OpenStep<'a> {
    pub(super) engine: &'a mut Engine,
    pub(super) trigger: Trigger<'a>,
    /// All null for a timer.
    pub(super) heading: Heading,
    mark: Option<Mark>,
}

impl Engine {
    /// Judges one step.
    #[inline]
    pub(crate) fn open_step<'a>(&'a mut self, trigger: Trigger<'a>, wanted: Wanted) -> Result<OpenStep<'a>, Error> {
        self.newly_due.clear();
        let mut step = OpenStep { mark: Some(self.begin()), engine: self, trigger, heading: [Id::NULL; 4] };
        step.engine.machine.start();
        let given = match trigger {
            Trigger::Utterance(utterance) => {
                let events = step.engine.events_for(utterance)?;
                step.announce(utterance, events)
            }
            Trigger::Timer(alarm) => step.announce_timer(alarm),
        };
        given.and_then(|()| step.engine.machine.judge_for(wanted)).map_err(|fault| step.failure(fault))?;
        Ok(step)
    }

    /// The events `utterance` and `utters`, if these rules and limits take the utterance at all.
    #[inline]
    fn events_for(&self, utterance: &Utterance) -> Result<(RelationId, RelationId), Error> {
        let (found, limit) = (utterance.points.len(), self.limits().points);
        if found > limit {
            return Err(Error::TooManyPoints { found, limit });
        }
        let events = self.words.utterance.zip(self.words.utters).ok_or(Error::NoProtocol)?;
        if self.words.term.is_none() && !utterance.is_plain() { Err(Error::NoDeals) } else { Ok(events) }
    }
}

impl OpenStep<'_> {
    fn announce(&mut self, utterance: &Utterance, (event, utters): (RelationId, RelationId)) -> Outcome<()> {
        let time = utterance.time.as_ref().map(|time| self.engine.move_clock(time));
        let Engine { machine, words, position, .. } = &mut *self.engine;
        let Utterance { conversation, speaker, addressee, points, force, .. } = utterance;
        let terms = machine.terms_mut();
        let time = time.unwrap_or_else(|| terms.number(&position.clock));
        self.heading = [terms.text(conversation)?, terms.text(speaker)?, terms.text(addressee)?, time];
        self.heading.iter().try_for_each(|&id| terms.check(id, Novelty::New))?;
        machine.add_event(event, &self.heading);
        for (index, point) in (0_i64..).zip(points) {
            let terms = machine.terms_mut();
            let row = [
                terms.number(&Number::from(index)),
                intern_point(point, [(speaker, self.heading[1]), (addressee, self.heading[2])], words, terms)?,
                point.deadline().map_or(Id::NULL, |deadline| terms.number(deadline)),
            ];
            terms.check(row[1], Novelty::New).or_else(|_| check_as_reply(point, row[1], terms))?;
            machine.add_event(utters, &row);
            if !point.has_plain_operations() {
                announce_terms(point, words, machine)?;
            }
        }
        if let Some((force, event)) = force.as_ref().zip(words.force) {
            let force = machine.terms_mut().intern(force)?;
            machine.terms().check(force, Novelty::New)?;
            machine.add_event(event, &[force]);
        }
        Ok(())
    }

    fn announce_timer(&mut self, alarm: &Alarm) -> Outcome<()> {
        let (event, machine) = (self.engine.program().timers[alarm.timer].event, &mut self.engine.machine);
        machine.intern_row(&alarm.row).map(|row| machine.add_event(event, &row))
    }

    /// The evaluator, for the step's events and, once it is concluded, its changes.
    #[inline]
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.engine.machine
    }

    /// The error that a fault of the evaluator comes to.
    pub fn failure(&self, fault: Fault) -> Error {
        self.engine.failure(fault)
    }

    /// Applies the step's effects. After an error the step can only be dropped.
    #[inline]
    pub fn conclude(&mut self) -> Result<(), Error> {
        let engine = &mut *self.engine;
        let set_at = match self.trigger {
            Trigger::Utterance(_) => {
                (engine.position.seq, engine.position.repeats) = (engine.position.seq + 1, None);
                None
            }
            Trigger::Timer(alarm) => engine.origin_of(alarm).map(|origin| origin.step),
        };
        engine.machine.apply_effects(engine.position.seq);
        if let Trigger::Utterance(utterance) = self.trigger {
            self.keep_said(utterance);
        }
        if self.engine.words.appends_history {
            self.keep_rows();
        }
        if self.engine.machine.timers().is_used() { self.note_timers(set_at) } else { Ok(()) }
    }

    /// Keeps the step, which must have been concluded.
    #[inline]
    pub fn commit(mut self) {
        self.engine.machine.end_step();
        self.mark.take().into_iter().for_each(|mark| self.engine.commit(mark));
    }

    #[inline]
    fn keep_said(&mut self, utterance: &Utterance) {
        let Engine { machine, words, position, past, extent, retention, .. } = &mut *self.engine;
        if let Some((said, utters)) = words.resident_said.zip(words.utters) {
            let [conversation, speaker, addressee, time] = self.heading;
            let (seq, origin) =
                (machine.terms_mut().number(&position.seq.into()), Origin { step: position.seq, rule: None });
            for point in machine.stored(utters).map(|row| row[1]).collect::<Vec<_>>() {
                machine.insert(said, &[seq, conversation, time, speaker, addressee, point], origin);
            }
        }
        if *retention != Retention::Dropped {
            let (seq, clock) = (position.seq, position.clock.clone());
            let time = utterance.time.clone().or_else(|| Some(clock.clone()));
            past.lock().add_said(Said { seq, clock, utterance: Utterance { time, ..utterance.clone() } });
            extent.unsaved += 1;
        } else if !extent.has_dropped_said {
            (past.lock().has_dropped_said, extent.has_dropped_said) = (true, true);
        }
    }

    /// The rows that the step, once concluded, has appended to history relations, sorted.
    pub fn appended(&self) -> Vec<HistoryRow> {
        let Engine { machine, rules, position, .. } = &*self.engine;
        let appended = machine.added().filter(|&(relation, _)| rules.0[relation].kind == RelationKind::History);
        let rows = appended.map(|(relation, row)| {
            let (relation, values) = (&rules.0[relation], machine.terms().values(row));
            let audience = vocabulary::audience(relation, &values);
            HistoryRow { relation: relation.history_name(), values, seq: position.seq, audience }
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by(|left, right| (&left.relation, &left.values).cmp(&(&right.relation, &right.values)));
        rows.dedup();
        rows
    }

    fn keep_rows(&mut self) {
        let Engine { machine, words, past, retention, .. } = &*self.engine;
        let is_kept = |name: &Text| *retention != Retention::Dropped || words.history_read_by_steps.contains(name);
        let mut keeps_any = false;
        for name in machine.added().filter_map(|(relation, _)| words.history_names[relation.0].as_ref()) {
            if is_kept(name) {
                keeps_any = true;
            } else {
                past.lock().dropped.insert(name.clone());
            }
        }
        // The rows' values are built only if some are kept.
        if keeps_any {
            let kept = self.appended().into_iter().filter(|row| is_kept(&row.relation));
            kept.for_each(|row| past.lock().rows.push(row));
            let count = past.lock().rows.all().len();
            self.engine.extent.rows = count;
        }
    }

    /// Notes the timers that the step set for a time that has come, and stops a timer that sets timers without end.
    /// `set_at` is the number of the step that set this step's own timer.
    fn note_timers(&mut self, set_at: Option<u64>) -> Result<(), Error> {
        let Engine { machine, rules, position, newly_due, .. } = &mut *self.engine;
        let mut sets_any = false;
        for (relation, row) in machine.added().filter(|&(relation, _)| machine.timers().is_for(relation)) {
            for (time, timer) in machine.timers().set_by(relation, row, machine.terms()) {
                sets_any = true;
                if time <= position.clock {
                    newly_due.push(Alarm { time, timer, row: machine.terms().values(row) });
                }
            }
        }
        let (Trigger::Timer(alarm), true) = (self.trigger, sets_any) else { return Ok(()) };
        let (name, limit) = (&rules.0[rules.0.timers[alarm.timer].event].name, machine.limits.timers);
        let was_set_earlier = set_at.is_some_and(|step| step < position.seq);
        if position.repeats.get_or_insert_default().admits(name, was_set_earlier, !newly_due.is_empty(), limit) {
            return Ok(());
        }
        Err(self.failure(Cause::TooManyTimers(limit).into()))
    }
}

impl Drop for OpenStep<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(mark) = self.mark.take() {
            self.engine.machine.end_step();
            self.engine.rollback(mark);
        }
    }
}

/// A point that is past the limits passes if what is new in it is not, since a reply repeats what was proposed.
#[cold]
fn check_as_reply(point: &Point, id: Id, terms: &mut Terms) -> Outcome<()> {
    if let Some(new) = point.put_forward().filter(|it| it.legs().any(|leg| leg.verb == Verb::Add)) {
        let proposal = terms.intern(&Point::propose(new.clone()).to_value())?;
        terms.check(proposal, Novelty::New)?;
    }
    terms.check(id, if let Point::Inform(_) = point { Novelty::New } else { Novelty::Repeated })
}

/// Rules cannot list the fields of a record, so each field of each leg's terms is an event.
fn announce_terms(point: &Point, words: &Vocabulary, machine: &mut Machine) -> Outcome<()> {
    for terms in point.operations().flat_map(Operation::legs).filter_map(Operation::spelt_terms) {
        let (Some(event), Value::Record(record)) = (words.term, &terms) else { continue };
        let whole = machine.terms_mut().intern(&terms)?;
        for (name, value) in record.fields() {
            let row = [whole, machine.terms_mut().text(name)?, machine.terms_mut().intern(value)?];
            machine.add_event(event, &row);
        }
    }
    Ok(())
}

/// Interns [`Point::to_value`] without building it. Debtors and creditors are mostly the parties, interned already.
fn intern_point(point: &Point, parties: [(&Text, Id); 2], words: &Vocabulary, terms: &mut Terms) -> Outcome<Id> {
    let mut intern = |operation @ Operation { verb, debtor, creditor, action, .. }: &Operation| {
        if !operation.is_plain() {
            return terms.intern(&operation.to_value());
        }
        let mut agent = |name: &Text| {
            parties.iter().find(|party| party.0 == name).map_or_else(|| terms.text(name), |party| Ok(party.1))
        };
        let parts = [agent(debtor)?, agent(creditor)?, terms.intern(action)?];
        terms.make(words.verbs[*verb as usize], &parts)
    };
    let parts: &[Id] = match point {
        Point::Propose { operation, .. }
        | Point::Accept(operation)
        | Point::Reject(operation)
        | Point::Declare(operation) => &[intern(operation)?],
        Point::Counter { operation, rejecting, .. } => &[intern(operation)?, intern(rejecting)?],
        Point::Inform(data) => &[terms.intern(data)?],
    };
    terms.make(words.name_of(point), parts)
}
