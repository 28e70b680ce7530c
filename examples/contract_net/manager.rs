//! A manager that calls for bids, awards the lowest, and pays no more than its budget.

use std::error::Error;

use spondeo::{Duty, Engine, Filter, MAIN, Moves, Point, Text, Utterance, Verb};

use super::choices::{subject, terms, with_points};

/// How long a bidder has to answer the call.
const WINDOW: i64 = 10;

pub struct Manager {
    name: &'static str,
    task: &'static str,
    budget: i64,
    uncalled: Vec<&'static str>,
    has_countered: bool,
    outcome: Option<(Text, i64)>,
}

type Choice = Result<Option<Utterance>, Box<dyn Error>>;

impl Manager {
    pub fn new(name: &'static str, task: &'static str, budget: i64, bidders: &[&'static str]) -> Self {
        Self {
            name,
            task,
            budget,
            uncalled: bidders.iter().rev().copied().collect(),
            has_countered: false,
            outcome: None,
        }
    }

    /// Who did the task, and for how much.
    pub fn outcome(&self) -> Option<&(Text, i64)> {
        self.outcome.as_ref()
    }

    /// The next thing to say, if there is any.
    pub fn deliberate(&mut self, engine: &mut Engine) -> Choice {
        let moves = engine.seen_by(self.name).moves(self.name, Some(MAIN))?;
        if let Some(bidder) = self.uncalled.pop() {
            return self.call(bidder, &moves, engine);
        }
        if let Some(duty) = moves.must.iter().find(|duty| subject(duty).is_some_and(|(act, _)| act == "reply")) {
            return self.answer(duty);
        }
        // Silence is not rejection, so a call that is overdue has to be withdrawn.
        if let Some(late) = engine.seen_by(self.name).overdue(Filter::default())?.first() {
            let to_them = moves.may.iter().filter(|way| way.addressee.as_text() == Some(&late.debtor));
            return Ok(with_points(to_them, &["reject"]).and_then(|way| way.utterance()));
        }
        let others_are_busy =
            !engine.seen_by(self.name).query(&format!("turn(main, A), A != {}", self.name))?.is_empty();
        Ok(if others_are_busy { None } else { self.decide(&moves) })
    }

    fn call(&self, bidder: &str, moves: &Moves, engine: &Engine) -> Choice {
        let template = moves.may.iter().find(|way| way.holes == ["addressee", "task"]).ok_or("no call is offered")?;
        let mut call = template.fill(&[("addressee", bidder.into()), ("task", self.task.into())])?;
        let deadline = engine.clock().checked_add(&WINDOW.into())?;
        call.points = call.points.into_iter().map(|point: Point| point.by(deadline.clone())).collect();
        Ok(Some(call))
    }

    fn answer(&mut self, duty: &Duty) -> Choice {
        let (_, operation) = subject(duty).ok_or("not a reply")?;
        let say = |kind| with_points(&duty.moves, &[kind]);
        let kind = match (operation.verb, terms(&operation)) {
            (Verb::Add, ("execute", Some(bid))) if bid > self.budget && !self.has_countered => {
                self.has_countered = true;
                return Ok(say("counter").map(|way| way.fill(&[("bid", self.budget.into())])).transpose()?);
            }
            (Verb::Add, ("execute", Some(bid))) if bid <= self.budget => "accept",
            (Verb::Delete, ("execute", Some(bid))) => {
                self.outcome = Some((operation.debtor.clone(), bid));
                "accept"
            }
            (Verb::Add, ("evaluate", _)) | (Verb::Delete | Verb::Done, _) => "accept",
            (Verb::Add, _) => "reject",
        };
        Ok(say(kind).and_then(|way| way.utterance()))
    }

    /// Awards the lowest bid within the budget, and once the task is done lets the others go.
    fn decide(&self, moves: &Moves) -> Option<Utterance> {
        let bids = moves.must.iter().filter_map(|duty| Some((terms(&subject(duty)?.1).1, duty)));
        let (bid, duty) = bids.min_by_key(|(bid, _)| (bid.is_none(), *bid))?;
        let awards = self.outcome.is_none() && bid.is_some_and(|bid| bid <= self.budget);
        with_points(&duty.moves, if awards { &["propose", "propose"] } else { &["propose"] })?.utterance()
    }
}
