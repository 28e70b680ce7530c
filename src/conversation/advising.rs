//! What the rules have to say against an utterance that is allowed, and in favour of one.
//!
//! No step reads any of it. The points are put in the view `considers` for the length of a transaction, and the views
//! `advice`, `suggestion` and `remedy` are read as the speaker sees them.

use std::collections::BTreeMap;

use super::advice::{Advice, MOST_LISTED};
use super::engine::Engine;
use super::error::Error;
use super::step::Step;
use super::template::Move;
use super::utterance::{Point, Utterance};
use super::view::View;
use super::vocabulary::AdviceRelations;
use crate::analysis::program::RelationId;
use crate::engine::{Cause, Machine, Origin, Outcome};
use crate::limits::Limits;
use crate::values::{Text, Value};

/// The work that the advice on one utterance may take.
const MOST_WORK: u64 = 5_000_000;

impl Engine {
    /// Applies an utterance as [`Engine::apply`] does, and gives its step the speaker's advice on it.
    pub fn apply_with_advice(&mut self, utterance: &Utterance) -> Result<Step, Error> {
        let (advice, before) = (self.view().advice_on(utterance)?, self.seq());
        let mut step = self.apply(utterance)?;
        self.attach(advice, before, &mut step);
        Ok(step)
    }

    /// Gives a step the advice from before it, when the engine was at `seq`. A repeat or a refused point needs none.
    pub(crate) fn attach(&self, mut advice: Vec<Advice>, seq: u64, step: &mut Step) {
        let is_refused = |point| step.violations.iter().any(|it| it.point == point && !it.stands);
        advice.retain(|it| self.seq() > seq && !is_refused(it.point));
        step.advice = advice;
    }

    /// Tries utterances in turn and leaves no trace of them. Each step has its advice.
    pub fn what_if<'a>(&mut self, utterances: impl IntoIterator<Item = &'a Utterance>) -> Result<Vec<Step>, Error> {
        self.supposing(|engine| utterances.into_iter().map(|utterance| engine.apply_with_advice(utterance)).collect())
    }
}

impl View<'_> {
    /// The reasons not to say an utterance now, from what its speaker knows. One agent's view has none for another.
    pub fn advice_on(&mut self, utterance: &Utterance) -> Result<Vec<Advice>, Error> {
        self.weigh(utterance, MOST_WORK).map(|[against, _]| against)
    }

    /// Gives each move that has no holes its advice and its suggestions. Together they take the work of one query.
    pub fn advise<'m>(&mut self, moves: impl IntoIterator<Item = &'m mut Move>) -> Result<(), Error> {
        let mut left = self.engine.limits().work;
        for (utterance, way) in moves.into_iter().filter_map(|way| Some((way.utterance()?, way))) {
            [way.advice, way.suggested] = self.weigh(&utterance, left.min(MOST_WORK))?;
            left = left.saturating_sub(self.engine.last_work());
        }
        Ok(())
    }

    /// The reasons against an utterance, and those for it.
    fn weigh(&mut self, utterance: &Utterance, work: u64) -> Result<[Vec<Advice>; 2], Error> {
        let is_own = self.agent.as_ref().is_none_or(|agent| *agent == utterance.speaker);
        let Some(relations) = self.engine.words.advice.filter(|_| is_own) else { return Ok(Default::default()) };
        let utterance = &*self.resolve(utterance)?;
        let weighed = self.considering(utterance, |view| {
            let limits = view.engine.limits();
            view.engine.set_limits(Limits { work: work.min(limits.work), ..limits });
            let read = view.evaluate(|machine| read(machine, relations, utterance));
            view.engine.set_limits(limits);
            read
        });
        match weighed {
            Err(Error::Evaluation(error)) if error.cause != Cause::Interrupted => {
                Ok([vec![Advice::failure(error)], Vec::new()])
            }
            weighed => weighed,
        }
    }

    /// Lets `read` look through the speaker's eyes at how things would stand after an utterance, even a refused one.
    #[cfg(feature = "service")]
    pub(crate) fn after<T>(
        &mut self,
        utterance: &Utterance,
        read: impl FnOnce(&mut View<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.engine.supposing(|engine| {
            engine.apply(utterance)?;
            read(&mut engine.seen_by(utterance.speaker.clone()))
        })
    }

    /// Lets `read` look through the speaker's eyes, at the utterance's time, while the rules consider that utterance.
    pub(crate) fn considering<T>(
        &mut self,
        utterance: &Utterance,
        read: impl FnOnce(&mut View<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut engine = self.engine.transaction();
        utterance.time.iter().try_for_each(|time| engine.advance(time.clone()).map(drop))?;
        if let Some(AdviceRelations { considers, .. }) = engine.words.advice {
            for point in &utterance.points {
                let row = [heading(utterance, point).as_slice(), &[point.deadline().cloned().into()]].concat();
                let row = engine.machine.intern_row(&row).map_err(|fault| engine.failure(fault))?;
                engine.machine.insert(considers, &row, Origin::START);
            }
        }
        engine.past.lock().takes_dropped_as_empty = true;
        let result = read(&mut engine.seen_by(utterance.speaker.clone()));
        engine.past.lock().takes_dropped_as_empty = false;
        result
    }
}

/// The first columns of every view of advice.
fn heading(Utterance { conversation, speaker, addressee, .. }: &Utterance, point: &Point) -> [Value; 4] {
    [conversation.clone().into(), speaker.clone().into(), addressee.clone().into(), point.to_value()]
}

/// The rows that a view of advice has for one point of the utterance that is being considered, sorted.
pub(crate) fn rows_on(
    machine: &mut Machine,
    view: RelationId,
    utterance: &Utterance,
    point: &Point,
) -> Outcome<Vec<Vec<Value>>> {
    let mut columns: Vec<_> = machine.intern_row(&heading(utterance, point))?.into_iter().map(Some).collect();
    columns.resize(machine.program[view].arity, None);
    let mut rows: Vec<_> = machine.select(view, &columns)?.iter().map(|row| machine.terms().values(row)).collect();
    rows.sort_unstable();
    rows.dedup();
    Ok(rows)
}

fn read(machine: &mut Machine, relations: AdviceRelations, utterance: &Utterance) -> Outcome<[Vec<Advice>; 2]> {
    let [mut against, mut in_favour] = [Vec::new(), Vec::new()];
    for (index, point) in utterance.points.iter().enumerate() {
        let mut by_code = |view| {
            let mut messages = BTreeMap::<Text, Vec<Text>>::new();
            for row in rows_on(machine, view, utterance, point)? {
                messages.entry(row[4].to_plain_text()).or_default().push(row[5].to_plain_text());
            }
            Outcome::Ok(Vec::from_iter(messages.into_iter().map(|(code, all)| Advice::new(index, code, &all))))
        };
        in_favour.extend(by_code(relations.suggestion)?);
        let mut advice = by_code(relations.advice)?;
        let remedies =
            if advice.is_empty() { Vec::new() } else { rows_on(machine, relations.remedy, utterance, point)? };
        for Advice { code, remedies: listed, .. } in &mut advice {
            let own = remedies.iter().filter(|row| row[4].to_plain_text() == *code);
            listed.extend(own.filter_map(|row| remedy(&utterance.speaker, &row[5..])).take(MOST_LISTED));
        }
        against.extend(advice);
    }
    Ok([against, in_favour])
}

fn remedy(speaker: &Text, columns: &[Value]) -> Option<Utterance> {
    let [conversation, addressee, point] = columns else { return None };
    let utterance = Utterance::new(speaker.clone(), addressee.as_text()?, [Point::from_value(point)?]);
    Some(utterance.in_conversation(conversation.as_text()?))
}
