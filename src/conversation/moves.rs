//! What an agent must say and what it may say. The rules supply candidates, and trying each one filters them.
//!
//! A move that is offered twice, perhaps with its points in another order, is listed once: with the first duty that it
//! meets, if there is one. [`View::moves`] settles that for all candidates at once. [`View::duty`] and
//! [`View::other_move`] settle it for one item of a page, by looking up only the candidates that bear on that item.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::error::Error;
use super::handle::{self, Handle};
use super::spelling::is_long;
use super::stepping::Trigger;
use super::template::Move;
use super::view::View;
use crate::engine::{Cause, Wanted};
use crate::values::{Number, Text, Value};

/// An agent's choices.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Moves {
    /// What it must do, soonest first.
    pub must: Vec<Duty>,
    /// What else it may say.
    pub may: Vec<Move>,
}

/// A speech act that an agent owes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Duty {
    /// Where.
    pub conversation: Text,
    /// To whom.
    pub to: Text,
    /// The speech act, such as `reply(Op)`.
    pub act: Value,
    /// For a reply, the handle of the proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<Handle>,
    /// It is in time only before this.
    pub by: Option<Number>,
    /// The ways to do it. Once a reply is overdue, none is compliant but a withdrawal of the agent's own proposal of the same.
    pub moves: Vec<Move>,
}

/// A row of `move`.
pub(crate) type Candidate = [Value; 6];

fn read([conversation, agent, addressee, points, holes, _]: Candidate) -> Option<Move> {
    Move::from_rule(conversation, agent.as_text()?, addressee, points, &holes)
}

/// For each move, whether no earlier one is the same.
fn firsts<'a>(moves: impl Iterator<Item = &'a Move>) -> Vec<bool> {
    let mut seen = BTreeSet::new();
    moves.map(|it| seen.insert(it.essence())).collect()
}

/// The lists of points by which rules could offer the same move. `None` stands for any, where there are too many.
fn spellings(candidate: &Move) -> Vec<Option<Value>> {
    const MOST_REORDERED: usize = 4;
    if candidate.points.len() > MOST_REORDERED || candidate.addressee.as_hole().is_some() {
        return vec![None];
    }
    let inserted = |orders: Vec<Vec<Value>>, point: &Value| {
        let at = |order: &[Value], at| [&order[..at], std::slice::from_ref(point), &order[at..]].concat();
        orders.iter().flat_map(|order| (0..=order.len()).map(move |index| at(order, index))).collect()
    };
    candidate.points.iter().fold(vec![Vec::new()], inserted).into_iter().map(|order| Some(Value::List(order))).collect()
}

impl Duty {
    /// Its speech act, with the handle in place of a list, or an `add` on terms, that is to be replied to.
    pub fn abbreviated_act(&self) -> Value {
        match (self.act.as_compound(), &self.handle) {
            (Some((name, [operation])), Some(handle)) if is_long(operation) => {
                Value::compound(name, [handle.clone().into()])
            }
            _ => self.act.clone(),
        }
    }

    fn from_row([conversation, agent, to, act, by]: [Value; 5]) -> Self {
        let [conversation, agent, to] = [conversation, agent, to].map(Value::into_plain_text);
        let handle = match act.as_compound() {
            Some(("reply", [operation])) => {
                Some(Handle::of_proposal((&conversation, &handle::sorted(&agent, &to)), operation))
            }
            _ => None,
        };
        Self { conversation, to, act, handle, by: by.as_number().cloned(), moves: Vec::new() }
    }

    fn tidy(&mut self, now: &Number) {
        self.moves.sort_by_key(|candidate| !candidate.holes.is_empty());
        // A move without holes was tried, and a template would be late however it were filled.
        let is_in_time = self.by.as_ref().is_none_or(|deadline| deadline > now);
        self.moves.retain(|candidate| is_in_time || candidate.holes.is_empty());
    }
}

impl Moves {
    /// Every move, those that meet a duty first.
    pub fn all(&self) -> impl Iterator<Item = &Move> {
        self.must.iter().flat_map(|duty| &duty.moves).chain(&self.may)
    }

    /// The same, to be given to [`View::advise`].
    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Move> {
        self.must.iter_mut().flat_map(|duty| &mut duty.moves).chain(&mut self.may)
    }
}

impl View<'_> {
    /// An agent's moves at the time on the clock, in one conversation or in all.
    ///
    /// Each move without holes is compliant now. A template can be judged in full only once it is filled.
    /// One agent's view has no moves for another.
    pub fn moves(&mut self, agent: &str, conversation: Option<&str>) -> Result<Moves, Error> {
        if self.agent.as_ref().is_some_and(|viewer| viewer != agent) {
            return Ok(Moves::default());
        }
        let (place, speaker) = (conversation.map(Value::from), Some(Value::from(agent)));
        let mut duties = self.matching("duty", &[place.clone(), speaker.clone(), None, None, None])?;
        duties.sort_by_cached_key(|[.., by]| (by.as_number().is_none(), by.as_number().cloned()));
        let (mut positions, mut must) = (BTreeMap::new(), Vec::new());
        for row @ [conversation, _, to, act, _] in &duties {
            positions.entry([conversation, to, act]).or_insert_with(|| {
                must.push(Duty::from_row(row.clone()));
                must.len() - 1
            });
        }
        let position = |[conversation, _, to, _, _, act]: &Candidate| positions.get(&[conversation, to, act]).copied();
        let mut candidates = self.matching("move", &[place, speaker, None, None, None, None])?;
        candidates.extend(self.openings(agent, conversation)?);
        let mut candidates: Vec<_> =
            candidates.into_iter().filter_map(|row| Some((position(&row), read(row)?))).collect();
        candidates.sort_by_key(|(duty, _)| duty.is_none());

        let (mut may, firsts) = (Vec::new(), firsts(candidates.iter().map(|it| &it.1)));
        for ((duty, candidate), is_first) in candidates.into_iter().zip(firsts) {
            let candidate = candidate.typed(self.engine.rules.signatures());
            if is_first && self.is_compliant(&candidate)? {
                duty.map_or(&mut may, |duty| &mut must[duty].moves).push(candidate);
            }
        }
        must.iter_mut().for_each(|duty| duty.tidy(self.engine.clock()));
        Ok(Moves { must, may })
    }

    /// A row of `duty`, with the moves that meet it.
    pub(crate) fn duty(&mut self, row: [Value; 5]) -> Result<Duty, Error> {
        let [conversation, agent, to, act, _] = row.clone().map(Some);
        let mut duty = Duty::from_row(row);
        for candidate in self.matching("move", &[conversation, agent, to, None, None, act])? {
            duty.moves.extend(self.listed_move(&candidate)?);
        }
        duty.tidy(self.engine.clock());
        Ok(duty)
    }

    /// The move that a candidate is, if it is among those that an agent may make and that meet no duty.
    pub(crate) fn other_move(&mut self, candidate: &Candidate) -> Result<Option<Move>, Error> {
        if self.meets_duty(candidate)? { Ok(None) } else { self.listed_move(candidate) }
    }

    /// The rows of `opening_move`, as candidates.
    pub(crate) fn openings(&mut self, agent: &str, conversation: Option<&str>) -> Result<Vec<Candidate>, Error> {
        let anywhere = conversation.map_or_else(|| Value::hole("conversation"), Value::from);
        let candidate = |[points, holes]: [Value; 2]| {
            [anywhere.clone(), agent.into(), Value::hole("addressee"), points, holes, Value::Null]
        };
        let openings: Vec<_> = self.matching("opening_move", &[None, None])?.into_iter().map(candidate).collect();
        if openings.len() == 1 {
            return Ok(openings);
        }
        let (rows, moves): (Vec<_>, Vec<_>) =
            openings.into_iter().filter_map(|it| Some((it.clone(), read(it)?))).unzip();
        Ok(rows.into_iter().zip(firsts(moves.iter())).filter_map(|(row, is_first)| is_first.then_some(row)).collect())
    }

    /// The move that a candidate is, unless it is not compliant or is listed by another candidate.
    fn listed_move(&mut self, row: &Candidate) -> Result<Option<Move>, Error> {
        let Some(candidate) = read(row.clone()) else { return Ok(None) };
        let [conversation, agent, addressee, ..] = row.clone().map(Some);
        let mut twins = Vec::new();
        for points in spellings(&candidate) {
            twins.extend(
                self.matching("move", &[conversation.clone(), agent.clone(), addressee.clone(), points, None, None])?,
            );
        }
        twins
            .retain(|twin| twin != row && read(twin.clone()).is_some_and(|twin| twin.essence() == candidate.essence()));
        let is_opening = !twins.is_empty() && self.matching("move", &row.clone().map(Some))?.is_empty();
        for twin in &twins {
            if (!self.meets_duty(twin)?, false, twin) < (!self.meets_duty(row)?, is_opening, row) {
                return Ok(None);
            }
        }
        let candidate = candidate.typed(self.engine.rules.signatures());
        Ok(self.is_compliant(&candidate)?.then_some(candidate))
    }

    fn meets_duty(&mut self, candidate: &Candidate) -> Result<bool, Error> {
        let [conversation, agent, to, _, _, act] = candidate.clone().map(Some);
        Ok(!self.matching("duty", &[conversation, agent, to, act, None])?.is_empty())
    }

    fn is_compliant(&mut self, candidate: &Move) -> Result<bool, Error> {
        let judged = match candidate.utterance() {
            Some(utterance) => self
                .engine
                .open_step(Trigger::Utterance(&utterance), Wanted::Observed)
                .map(|it| it.violations().is_empty()),
            None if candidate.holes.is_empty() => Ok(false),
            None => self.is_ruled_out(candidate).map(|is_ruled_out| !is_ruled_out),
        };
        match judged {
            // A step that fails changes nothing, so it is no move; the agent's other moves stand.
            Err(Error::Evaluation(error)) if error.cause != Cause::Interrupted => Ok(false),
            judged => judged,
        }
    }

    /// Whether the rules can tell that no filling of a template would do. Like a step, they read everything for that.
    fn is_ruled_out(&mut self, template: &Move) -> Result<bool, Error> {
        let Some((given, ruled_out)) = self.engine.words.template else { return Ok(false) };
        self.unrestricted().evaluate(|machine| {
            let mut judge = || {
                for point in &template.points {
                    let row = machine.intern_row(&[template.conversation.clone(), point.clone()])?;
                    machine.add_event(given, &row);
                }
                machine.judge_for(Wanted::Observed).map(|()| machine.stored_count(ruled_out) > 0)
            };
            let judged = judge();
            machine.end_step();
            judged
        })
    }
}
