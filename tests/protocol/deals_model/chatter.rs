//! Random utterances about so few commitments that they collide. Most make sense, given what the two hold.

use fastrand::Rng;
use spondeo::{Operation, Point, Utterance, Value};

use super::forms::{Debt, REPORTED, SPEAKS_FOR, legs};
use super::ledger::Ledger;

pub struct Chatter<'a> {
    pub random: &'a mut Rng,
    pub ledger: &'a Ledger,
}

pub fn operation(legs: Vec<Value>) -> Operation {
    Operation::from_value(&Value::List(legs)).unwrap()
}

impl Chatter<'_> {
    fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    /// Mostly the present. A jump often lands on a due time or a claim's deadline, or just before it.
    pub fn time(&mut self) -> i64 {
        let clock = self.ledger.clock;
        match self.random.u8(..20) {
            0 | 1 => clock - self.random.i64(1..6),
            2 => self.ledger.next_instant().unwrap_or(clock) - self.random.i64(0..2),
            3 => clock + self.random.i64(1..15),
            4..8 => clock + 1,
            _ => clock,
        }
    }

    pub fn utterance(&mut self) -> Utterance {
        let speaker = self.random.choice(&self.ledger.among).unwrap();
        let (time, count) = (self.time(), self.random.choice([1, 1, 1, 2, 2, 3, 4]).unwrap());
        let mut points: Vec<_> = (0..count).map(|_| self.point(speaker, time)).collect();
        // Policies 4 and 5 come last in a step, so no other point is said with one about their commitment.
        let is_duty = |it: &Operation| legs(&it.to_value()).iter().any(|leg| leg.debt.is_duty());
        if let Some(index) = points.iter().position(|point| point.operations().any(is_duty)) {
            points = vec![points.remove(index)];
        }
        Utterance::new(speaker.as_str(), self.ledger.other(speaker), points).at(time)
    }

    fn point(&mut self, speaker: &str, time: i64) -> Point {
        let (theirs, any) = (self.open(|proposer| proposer != speaker), self.open(|_| true));
        let point = match (self.random.u8(..22), theirs, any) {
            (0..7, Some(theirs), _) => Point::Accept(theirs),
            (7, Some(theirs), _) => Point::Reject(theirs),
            (8, _, Some(any)) => Point::Reject(any),
            (9, _, Some(any)) if self.one_in(3) => Point::counter(any.clone(), any),
            (9 | 10, _, Some(any)) => Point::counter(self.operation(), any),
            (11, _, Some(any)) => Point::propose(any),
            (12, _, any) => match self.random.u8(..4) {
                0 => Point::Reject(self.operation()),
                1 => Point::Declare(self.operation()),
                _ => Point::Accept(any.unwrap_or_else(|| self.operation())),
            },
            (13 | 14, ..) if !self.ledger.held.is_empty() => {
                let verb = self.random.choice(["done", "delete", "delete"]).unwrap();
                Point::Declare(operation(vec![self.held().under(verb)]))
            }
            (15..18, ..) if !self.ledger.held.is_empty() => Point::propose(operation(vec![self.held().under("done")])),
            _ => Point::propose(self.operation()),
        };
        if self.one_in(6) { point.by(time + self.random.i64(0..6)) } else { point }
    }

    fn open(&mut self, is_from: impl Fn(&str) -> bool) -> Option<Operation> {
        let open: Vec<_> = self.ledger.open.keys().filter(|(proposer, _)| is_from(proposer)).collect();
        self.random.choice(open).and_then(|(_, operation)| Operation::from_value(operation))
    }

    fn any(&mut self) -> Debt {
        let debtor = self.random.choice(&self.ledger.among).unwrap().clone();
        let action = self.random.choice(["haul", "pay", "fee", REPORTED, "inform(x)"]).unwrap().parse().unwrap();
        let debt = Debt { creditor: self.ledger.other(&debtor).into(), debtor, action };
        let outsider = self.random.choice([SPEAKS_FOR.1, "zed"]).unwrap().into();
        match self.random.u8(..60) {
            0 | 1 => Debt { debtor: outsider, ..debt },
            2 | 3 => Debt { creditor: outsider, ..debt },
            4 => Debt { creditor: debt.debtor.clone(), ..debt },
            5 => Debt { action: Value::compound("reply", [debt.under("add")]), ..debt },
            6 | 7 => Debt { action: Value::compound("propose", [debt.under("add")]), ..debt },
            _ => debt,
        }
    }

    fn held(&mut self) -> Debt {
        let held = self.random.choice(self.ledger.held.keys()).filter(|_| !self.one_in(20));
        held.cloned().unwrap_or_else(|| self.any())
    }

    fn operation(&mut self) -> Operation {
        let (mut legs, mut added) = (Vec::new(), Vec::new());
        for _ in 0..self.random.choice([1, 1, 2, 2, 3, 4]).unwrap() {
            let kind = if self.ledger.held.is_empty() { 9 } else { self.random.u8(..10) };
            let debt = if kind < 4 { self.held() } else { self.any() };
            if debt.is_duty() {
                return operation(vec![debt.under(self.random.choice(["add", "delete", "done"]).unwrap())]);
            }
            if kind < 2 {
                legs.push(debt.under(if kind == 0 { "done" } else { "delete" }));
                continue;
            }
            if self.ledger.held.contains_key(&debt) && !self.one_in(10) {
                legs.push(debt.under("delete"));
            }
            legs.push(Value::compound("add", debt.columns().into_iter().chain([self.terms(&added)])));
            added.push(debt);
        }
        operation(legs)
    }

    fn terms(&mut self, added: &[Debt]) -> Value {
        let mut terms = std::collections::BTreeMap::<&str, Value>::new();
        if !(added.is_empty() && self.ledger.held.is_empty()) && self.random.bool() {
            let on = self.random.choice(added).filter(|_| !self.one_in(3)).cloned().unwrap_or_else(|| self.held());
            let event = self.random.choice(["done", "done", "breached", "breached", "released", "cancelled"]).unwrap();
            terms.insert("when", on.under(event));
        }
        match self.random.u8(..6) {
            0 => {}
            1 | 2 if terms.is_empty() => _ = terms.insert("due", (self.ledger.clock + self.random.i64(1..12)).into()),
            _ => _ = terms.insert("within", self.random.i64(1..8).into()),
        }
        if self.one_in(4) {
            terms.insert("optional", Value::Bool(!self.one_in(6)));
        }
        if !self.one_in(3) {
            terms.insert("confirm_within", self.random.i64(1..6).into());
        }
        if self.one_in(25) {
            let name = self.random.choice(["due", "within", "when", "optional", "confirm_within", "dew"]).unwrap();
            let odd = [0.into(), (-1).into(), self.ledger.clock.into(), "soon".into(), self.any().under("late")];
            terms.insert(name, self.random.choice(odd).unwrap());
        }
        match self.random.u8(..100) {
            0 => "soon".into(),
            1..10 => Value::Null,
            _ => Value::record(terms),
        }
    }
}
