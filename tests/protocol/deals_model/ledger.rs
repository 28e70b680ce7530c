//! What two agents hold in one conversation, and how commitments start, fall due and end.

use std::collections::{BTreeMap, BTreeSet};

use spondeo::Value;

use super::forms::{Debt, Leg, REPORTED, Terms, Verb, adds, claimed, deletes, is_plain, legs, names};

#[derive(Clone, Debug, Default)]
pub struct Held {
    pub terms: Terms,
    pub waits_on: Option<(String, Debt)>,
    pub due: Option<i64>,
    pub is_breached: bool,
    pub is_disputed: bool,
}

impl Held {
    pub fn binds(&self) -> bool {
        self.waits_on.is_none() && !self.terms.is_optional
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub among: [String; 2],
    pub clock: i64,
    pub held: BTreeMap<Debt, Held>,
    /// The deadline of each proposal, by its proposer and operation.
    pub open: BTreeMap<(String, Value), Option<i64>>,
    pub outcomes: Vec<(Debt, &'static str, i64)>,
    pub incidents: Vec<(Debt, &'static str, i64)>,
}

impl Ledger {
    pub fn other(&self, agent: &str) -> &str {
        &self.among[usize::from(self.among[0] == agent)]
    }

    pub fn has_claim(&self, debt: &Debt) -> bool {
        self.open.contains_key(&(debt.debtor.clone(), debt.under("done")))
    }

    /// The commitments that wait for `event` to happen to `debt`.
    pub fn waiting(&self, event: &str, debt: &Debt) -> Vec<Debt> {
        let waits = |held: &Held| held.waits_on.as_ref().is_some_and(|on| on.0 == event && on.1 == *debt);
        self.held.iter().filter(|(_, held)| waits(held)).map(|(waiter, _)| waiter.clone()).collect()
    }

    pub fn status(&self, debt: &Debt) -> &'static str {
        match &self.held[debt] {
            held if held.waits_on.is_some() => "conditional",
            held if held.is_breached => "breached",
            _ if self.has_claim(debt) => "claimed",
            held if held.terms.is_optional => "optional",
            _ => "active",
        }
    }

    pub fn has_turn(&self, agent: &str) -> bool {
        let mut offered = BTreeSet::new();
        for (_, operation) in self.open.keys().filter(|(proposer, _)| proposer == agent) {
            let legs = legs(operation);
            let seen = legs.iter().filter(|leg| !(adds(&legs, &leg.debt) && deletes(&legs, &leg.debt)));
            offered.extend(seen.map(|leg| leg.debt.under(if adds(&legs, &leg.debt) { "add" } else { "delete" })));
        }
        let must_speak = |debt: &Debt| match debt.action.as_compound() {
            _ if offered.contains(&debt.under("delete")) => false,
            Some(("propose", [operation])) => !offered.contains(operation),
            _ => debt.is_to("inform"),
        };
        self.open.keys().any(|(proposer, _)| proposer != agent)
            || self.held.iter().any(|(debt, held)| debt.debtor == agent && held.binds() && must_speak(debt))
    }

    /// Applies legs together. Each has the outcome that it gives if it ends a commitment that is not breached.
    pub fn apply(&mut self, changes: &[(Leg, &'static str)]) {
        let legs: Vec<_> = changes.iter().map(|(leg, _)| leg.clone()).collect();
        self.open.retain(|(_, operation), _| !self::legs(operation).iter().any(|leg| names(&legs, &leg.debt)));
        let mut ended = Vec::new();
        for (Leg { verb, debt }, outcome) in changes {
            if let Verb::Add(terms) = verb {
                let held = Held { terms: terms.clone(), waits_on: terms.when.clone(), ..Held::default() };
                self.held.insert(debt.clone(), held);
            } else if !adds(&legs, debt) {
                ended.extend(self.remove(debt, outcome).map(|outcome| (debt.clone(), outcome)));
            }
        }
        for Leg { debt, .. } in legs.iter().filter(|leg| matches!(leg.verb, Verb::Add(_))) {
            let is_breached = |on: &Debt| self.held.get(on).is_some_and(|held| held.is_breached);
            if self.held[debt].waits_on.as_ref().is_none_or(|(event, on)| event == "breached" && is_breached(on)) {
                self.start(debt);
            }
            if !self.held[debt].binds() {
                self.drop_duty(debt);
            }
        }
        self.follow(ended);
    }

    fn has_duty(&self, debt: &Debt) -> bool {
        debt.action == REPORTED.into() && self.among.iter().all(|it| [&debt.debtor, &debt.creditor].contains(&it))
    }

    fn drop_duty(&mut self, debt: &Debt) {
        if self.has_duty(debt) {
            self.held.remove(&debt.duty());
            // A plain proposal stays open, as it does under `pfp`.
            self.open.retain(|(_, operation), _| is_plain(operation) || !names(&legs(operation), &debt.duty()));
        }
    }

    fn start(&mut self, debt: &Debt) {
        let held = self.held.get_mut(debt).unwrap();
        held.waits_on = None;
        held.due = held.terms.due.or(held.terms.within.map(|seconds| self.clock + seconds));
        if held.binds() && self.has_duty(debt) {
            self.held.entry(debt.duty()).or_default();
        }
    }

    /// Ends a commitment, and gives the outcome that it is recorded with.
    fn remove(&mut self, debt: &Debt, outcome: &'static str) -> Option<&'static str> {
        let outcome = match (self.held.remove(debt)?.is_breached, outcome) {
            (false, outcome) => outcome,
            (true, "done") => "late",
            (true, _) => "broken",
        };
        self.outcomes.push((debt.clone(), outcome, self.clock));
        self.open.retain(|(_, operation), _| !names(&legs(operation), debt));
        Some(outcome)
    }

    /// Starts what these endings start, and lapses whatever else waits on something that is gone.
    fn follow(&mut self, ended: Vec<(Debt, &'static str)>) {
        for (debt, outcome) in &ended {
            self.drop_duty(debt);
            for waiter in self.waiting(if *outcome == "late" { "done" } else { outcome }, debt) {
                self.start(&waiter);
            }
        }
        let is_stranded = |held: &Held| held.waits_on.as_ref().is_some_and(|(_, on)| !self.held.contains_key(on));
        if let Some(debt) = self.held.iter().find(|(_, held)| is_stranded(held)).map(|(debt, _)| debt.clone()) {
            self.remove(&debt, "lapsed");
            self.follow(vec![(debt, "lapsed")]);
        }
    }

    fn claims(&self) -> impl Iterator<Item = (Debt, i64)> {
        self.open.iter().filter_map(|((proposer, operation), by)| claimed(proposer, operation).zip(*by))
    }

    /// The due times that nothing holds off.
    fn dues(&self) -> impl Iterator<Item = (Debt, i64)> {
        let running = self.held.iter().filter(|(debt, held)| !held.is_breached && !self.has_claim(debt));
        running.filter_map(|(debt, held)| Some((debt.clone(), held.due?)))
    }

    pub fn next_instant(&self) -> Option<i64> {
        self.claims().chain(self.dues()).map(|(_, time)| time).min()
    }

    pub fn advance(&mut self, time: i64) {
        let time = time.max(self.clock);
        while let Some(instant) = self.next_instant().filter(|&instant| instant <= time) {
            self.clock = self.clock.max(instant);
            let silent = self.claims().filter(|(_, by)| *by <= self.clock);
            self.apply(&silent.map(|(debt, _)| (Leg { verb: Verb::Done, debt }, "done")).collect::<Vec<_>>());
            let mut expired = Vec::new();
            for (debt, _) in self.dues().filter(|(_, due)| *due <= self.clock).collect::<Vec<_>>() {
                let held = self.held.get_mut(&debt).unwrap();
                if held.terms.is_optional {
                    expired.push((Leg { verb: Verb::Delete, debt }, "expired"));
                } else {
                    held.is_breached = true;
                    self.waiting("breached", &debt).iter().for_each(|waiter| self.start(waiter));
                    self.incidents.push((debt, "breached", self.clock));
                }
            }
            self.apply(&expired);
        }
        self.clock = time;
    }
}
