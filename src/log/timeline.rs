//! The steps of a replay, in order, and what each of them did.
//!
//! History keeps only utterances and the editions of the rules. The steps of timers are found by replaying those, so
//! a step goes by its position here. Its relations and rules are those of its own edition.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::editions::Editions;
use super::visibility::is_visible;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::conversation::vocabulary::Vocabulary;
use crate::conversation::{
    Alarm, Engine, Error, Notice, OpenStep, Operation, Point, Said, Stranded, Trigger, Utterance, Violation,
};
use crate::engine::{Cause, EvalError, Id, Machine, Outcome};
use crate::syntax::tree::{Effect, RelationKind};
use crate::values::{Number, Value};

/// What starts a step of a replay.
pub(crate) enum StepKind {
    Utterance {
        said: Box<Said>,
        /// Its number in the view. With none, the agent did not witness it.
        number: Option<u64>,
    },
    Timer {
        alarm: Alarm,
        /// Whether the view has the row that set it.
        is_visible: bool,
    },
    /// Its edition comes into force, and new state starts with the facts in the files. Every replay begins with one.
    RulesBegin,
    /// Its edition ends, and the rows that the next has no relation for are dropped.
    RulesEnd,
}

/// A row, and what became of it.
pub(crate) type RowEffect = (RelationId, Effect, Vec<Value>);

pub(crate) struct PastStep {
    pub kind: StepKind,
    pub edition: usize,
    pub clock: Number,
    /// The changes that the view could see under that edition, each with the rules that called for it.
    pub changes: BTreeMap<RowEffect, Vec<RuleId>>,
    /// The rows that it did not add only because deletion wins. An agent's view has none: the rules that called for
    /// them may have read what it cannot see.
    pub overruled: Vec<(RelationId, Vec<Value>)>,
    /// What it told of the commitments that the view shares.
    pub notices: Vec<Notice>,
    /// Why a timer's step failed, unless the view is an agent's: the cause may lie in what it cannot see.
    pub failure: Option<EvalError>,
    /// As they really were. [`Replay::violations`](super::replay::Replay::violations) gives what the view may know.
    pub(super) violations: Vec<Violation>,
}

impl PastStep {
    /// The view's number for its utterance.
    pub fn number(&self) -> Option<u64> {
        if let StepKind::Utterance { number, .. } = self.kind { number } else { None }
    }

    /// The utterance, if the view has it.
    pub fn said(&self) -> Option<&Said> {
        if let StepKind::Utterance { said, number: Some(_) } = &self.kind { Some(said) } else { None }
    }

    /// The timer's firing, if the view has it.
    pub fn alarm(&self) -> Option<&Alarm> {
        if let StepKind::Timer { alarm, is_visible: true } = &self.kind { Some(alarm) } else { None }
    }

    /// The events that start it, if the view has them.
    pub(super) fn given_events(&self, program: &Program, vocabulary: &Vocabulary) -> Vec<(RelationId, Vec<Value>)> {
        let Some(Said { utterance, clock, .. }) = self.said() else {
            return Vec::from_iter(self.alarm().map(|alarm| (program.timers[alarm.timer].event, alarm.row.clone())));
        };
        let Utterance { conversation, speaker, addressee, time, points, force, .. } = utterance;
        let names = [conversation, speaker, addressee].map(|name| Value::from(name.clone()));
        let heading = names.into_iter().chain([time.as_ref().unwrap_or(clock).clone().into()]).collect();
        let points = (0_u64..).zip(points).map(|(index, point)| {
            let deadline = point.deadline().cloned().map_or(Value::Null, Value::from);
            (vocabulary.utters, vec![index.into(), point.to_value(), deadline])
        });
        let force = force.clone().map(|force| (vocabulary.force, vec![force]));
        let terms = utterance.points.iter().flat_map(Point::operations).flat_map(Operation::term_fields);
        let terms = terms.map(|row| (vocabulary.term, row.into()));
        let events = [(vocabulary.utterance, heading)].into_iter().chain(points).chain(terms).chain(force);
        events.filter_map(|(event, row)| Some((event?, row))).collect()
    }
}

#[derive(Default)]
pub(crate) struct Timeline {
    pub steps: Vec<PastStep>,
    /// The position of each step that added a row with these values, visible or not, and the relation.
    additions: HashMap<Vec<Value>, Vec<(usize, RelationId)>>,
}

impl Timeline {
    pub(super) fn next_edition(&self) -> usize {
        self.steps.last().map_or(0, |last| last.edition + usize::from(matches!(last.kind, StepKind::RulesEnd)))
    }

    pub(super) fn push(&mut self, kind: StepKind, clock: Number, taken: Taken, program: &Program, agent: Option<&str>) {
        let Taken { mut changes, mut overruled, mut notices, violations, failure } = taken;
        notices.retain(|notice| agent.is_none_or(|agent| notice.among.iter().any(|sharer| sharer == agent)));
        overruled.retain(|_| agent.is_none());
        for (relation, _, row) in changes.keys().filter(|change| change.1 == Effect::Add) {
            self.additions.entry(row.clone()).or_default().push((self.steps.len(), *relation));
        }
        changes.retain(|(relation, _, row), _| is_visible(&program[*relation], row, agent));
        self.steps.push(PastStep {
            kind,
            edition: self.next_edition(),
            clock,
            changes,
            overruled,
            notices,
            failure,
            violations,
        });
    }

    /// The position of the utterance with this sequence number.
    pub fn position_of(&self, seq: u64) -> Option<usize> {
        self.steps.iter().position(|step| matches!(&step.kind, StepKind::Utterance { said, .. } if said.seq == seq))
    }

    /// The step that added a row which holds `before` a position, and the row's relation in that step's edition.
    /// If none did, the first rules stated it.
    pub fn addition(
        &self,
        editions: &Editions,
        (edition, relation): (usize, RelationId),
        row: &[Value],
        before: usize,
    ) -> Option<(usize, RelationId)> {
        let all = self.additions.get(row).map_or(&[][..], Vec::as_slice);
        let mut ours = all[..all.partition_point(|&(position, _)| position < before)]
            .iter()
            .filter(|&&(position, to)| editions.translate(relation, edition, self.steps[position].edition) == Some(to));
        // Nothing leaves history, so appending a row again is no cause of it.
        let found = if editions.program(edition)[relation].kind == RelationKind::History {
            ours.next()
        } else {
            ours.next_back()
        };
        found.copied().or_else(|| Some((0, editions.translate(relation, edition, 0)?)))
    }
}

/// All that a step did.
#[derive(Default)]
pub(super) struct Taken {
    changes: BTreeMap<RowEffect, Vec<RuleId>>,
    overruled: Vec<(RelationId, Vec<Value>)>,
    notices: Vec<Notice>,
    violations: Vec<Violation>,
    pub failure: Option<EvalError>,
}

/// Takes one step, in an engine that has taken all before it. A timer that fails is no error.
pub(super) fn take_step(
    engine: &mut Engine,
    editions: &Editions,
    kind: &StepKind,
    edition: usize,
    clock: &Number,
) -> Result<Taken, Error> {
    engine.set_clock(clock);
    match kind {
        StepKind::Utterance { said, .. } => engine.step(Trigger::Utterance(&said.utterance), read_step),
        StepKind::Timer { alarm, .. } => match engine.step(Trigger::Timer(alarm), |step| Ok(read_step(step))) {
            Err(Error::Evaluation(error)) if error.cause != Cause::Interrupted => {
                Ok(Taken { failure: Some(error), ..Taken::default() })
            }
            taken => taken?,
        },
        StepKind::RulesBegin => unshared_state(engine, editions, edition, edition.saturating_sub(1), Effect::Add),
        StepKind::RulesEnd => {
            let dropped = unshared_state(engine, editions, edition, edition + 1, Effect::Delete)?;
            engine.switch_rules(&editions.rules[edition + 1], Stranded::Drop, true).map(|_| dropped)
        }
    }
}

fn read_step(step: &mut OpenStep<'_>) -> Result<Taken, Error> {
    let read = |machine: &mut Machine| -> Outcome<_> {
        machine.spend(machine.changes().iter().map(|change| size(machine, change.row)).sum())?;
        let changes = machine.changes().into_iter();
        Ok(changes.map(|it| ((it.relation, it.effect, machine.terms().values(it.row)), it.rules.to_vec())).collect())
    };
    let changes = read(step.machine()).map_err(|fault| step.failure(fault))?;
    let machine = step.machine();
    let overruled = machine.overruled().into_iter().map(|(id, row)| (id, machine.terms().values(row))).collect();
    let notices = step.notices().map_err(|fault| step.failure(fault))?;
    Ok(Taken { changes, overruled, notices, violations: step.violations(), failure: None })
}

/// The rows of the state that the edition in force has and another lacks, as changes.
fn unshared_state(
    engine: &mut Engine,
    editions: &Editions,
    edition: usize,
    other: usize,
    effect: Effect,
) -> Result<Taken, Error> {
    let (program, mut taken) = (editions.program(edition), Taken::default());
    let is_unshared =
        |&id: &RelationId| program[id].kind == RelationKind::State && editions.translate(id, edition, other).is_none();
    engine.view().evaluate(|machine| {
        for relation in program.relation_ids().filter(is_unshared) {
            machine.spend(machine.stored(relation).map(|row| size(machine, row)).sum())?;
            let rows = machine.stored(relation).map(|row| machine.terms().values(row));
            taken.changes.extend(rows.map(|row| ((relation, effect, row), Vec::new())));
        }
        Ok(taken)
    })
}

/// The work that it counts as to copy a row out of the engine.
fn size(machine: &Machine, row: &[Id]) -> u64 {
    row.iter().map(|&id| u64::from(machine.terms().size(id))).sum()
}
