//! One utterance. Replies and declarations are judged by what is held before it, and proposals by what those leave.

use std::collections::BTreeSet;

use spondeo::{Point, Utterance, Value};

use super::faults::{alone, bad_waits, faults};
use super::forms::{DEFAULT_CONFIRM_WITHIN, Debt, Leg, Verb, claimed, is_plain, legs, names};
use super::ledger::Ledger;

/// Each with the index of its point.
pub type Violations = BTreeSet<(usize, &'static str)>;

/// An acceptance in time or a declaration.
struct Attempt {
    point: usize,
    operation: Value,
    /// The outcome of what it deletes.
    deletion: &'static str,
}

struct Speech<'a> {
    ledger: &'a mut Ledger,
    speaker: String,
    addressee: String,
    time: i64,
    points: &'a [Point],
    violations: Violations,
}

pub fn say(ledger: &mut Ledger, utterance: &Utterance) -> Violations {
    let time = utterance.time.as_ref().unwrap().as_i64().unwrap();
    ledger.advance(time);
    let (speaker, addressee) = (utterance.speaker.to_string(), utterance.addressee.to_string());
    let before = ledger.clone();
    let mut speech = Speech { ledger, speaker, addressee, time, points: &utterance.points, violations: [].into() };
    let mut attempts = speech.reply(&before);
    attempts.extend(speech.declare(&before));
    let changed = speech.apply(&before, attempts);
    speech.propose(&before, &changed);
    speech.ledger.advance(time);
    speech.violations
}

/// The operation that a point replies to, and whether it accepts it.
fn reply_of(point: &Point) -> Option<(Value, bool)> {
    match point {
        Point::Accept(operation) => Some((operation.to_value(), true)),
        Point::Reject(rejecting) | Point::Counter { rejecting, .. } => Some((rejecting.to_value(), false)),
        _ => None,
    }
}

impl Speech<'_> {
    fn note(&mut self, point: usize, codes: impl IntoIterator<Item = &'static str>) {
        self.violations.extend(codes.into_iter().map(|code| (point, code)));
    }

    fn dispute(&mut self, debt: Debt) {
        self.ledger.held.get_mut(&debt).unwrap().is_disputed = true;
        let incident = (debt, "disputed", self.ledger.clock);
        self.ledger.incidents.push(incident);
    }

    fn reply(&mut self, before: &Ledger) -> Vec<Attempt> {
        let replies: Vec<_> = self.points.iter().map(reply_of).collect();
        let mut attempts = Vec::new();
        for (point, reply) in replies.iter().enumerate() {
            let Some((operation, accepts)) = reply.clone() else { continue };
            let [ours, theirs] = [&self.speaker, &self.addressee].map(|agent| (agent.clone(), operation.clone()));
            let (is_ours, offer) = (before.open.contains_key(&ours), before.open.get(&theirs));
            let is_late = offer.is_some_and(|by| by.is_some_and(|by| by <= self.time));
            if accepts && offer.is_some() && !is_late {
                self.note(point, if is_plain(&operation) { [].into() } else { faults(before, &legs(&operation)) });
                attempts.push(Attempt { point, operation: operation.clone(), deletion: "discharged" });
            }
            if replies.contains(&Some((operation.clone(), !accepts))) {
                self.note(point, ["conflicting_replies"]);
            } else if offer.is_none() && (accepts || !is_ours) {
                self.note(point, [if is_ours { "own_proposal" } else { "no_open_proposal" }]);
            } else if !accepts {
                self.note(point, (is_late && !is_ours).then_some("late_reply"));
                self.ledger.open.remove(&ours);
                if let (Some(_), Some(debt)) = (self.ledger.open.remove(&theirs), claimed(&self.addressee, &operation))
                {
                    self.dispute(debt);
                }
            } else if is_late {
                self.note(point, ["late_reply"]);
                self.ledger.open.remove(&theirs);
            }
        }
        attempts
    }

    fn declare(&mut self, before: &Ledger) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        for (point, said) in self.points.iter().enumerate() {
            let Point::Declare(operation) = said else { continue };
            let operation = operation.to_value();
            let (legs, codes) = (legs(&operation), faults(before, &legs(&operation)));
            let deletion = match &legs[..] {
                [leg] if before.held.contains_key(&leg.debt) => alone(before, &self.speaker, leg),
                _ => None,
            };
            let is_moot = codes.contains("not_held") || codes.contains("reserved_action");
            self.note(point, codes.into_iter().chain((deletion.is_none() && !is_moot).then_some("needs_consent")));
            attempts.push(Attempt { point, operation, deletion: deletion.unwrap_or_default() });
        }
        attempts
    }

    /// Applies the attempts that have no fault and conflict with no other, and gives their legs.
    fn apply(&mut self, before: &Ledger, attempts: Vec<Attempt>) -> Vec<Leg> {
        let each: Vec<_> = attempts.iter().map(|attempt| legs(&attempt.operation)).collect();
        let mut joint = bad_waits(before, &each.concat());
        each.iter().for_each(|legs| joint = &joint - &bad_waits(before, legs));
        let mut changes = Vec::new();
        for (attempt, ours) in attempts.iter().zip(&each) {
            let is_same = |other: &Attempt| {
                self.points[attempt.point] == self.points[other.point]
                    || attempt.operation == other.operation && matches!(ours[..], [Leg { verb: Verb::Done, .. }])
            };
            let others = attempts.iter().zip(&each).filter(|(other, _)| !is_same(other));
            let mut contested =
                others.flat_map(|(_, legs)| legs).map(|leg| &leg.debt).chain(joint.iter().flat_map(|(_, debts)| debts));
            if contested.any(|debt| names(ours, debt)) {
                self.violations.insert((attempt.point, "conflicting_replies"));
            }
        }
        let refused: Vec<_> = self.violations.iter().map(|(point, _)| *point).collect();
        for attempt in attempts.iter().filter(|attempt| !refused.contains(&attempt.point)) {
            for leg in legs(&attempt.operation) {
                if attempt.deletion == "released" && before.has_claim(&leg.debt) {
                    self.dispute(leg.debt.clone());
                }
                let outcome = if leg.verb == Verb::Done { "done" } else { attempt.deletion };
                changes.push((leg, outcome));
            }
        }
        self.ledger.apply(&changes);
        changes.into_iter().map(|(leg, _)| leg).collect()
    }

    fn propose(&mut self, before: &Ledger, changed: &[Leg]) {
        let mut made = Vec::new();
        for (point, said) in self.points.iter().enumerate() {
            let (Point::Propose { operation, reply_by } | Point::Counter { operation, reply_by, .. }) = said else {
                continue;
            };
            let (operation, by) = (operation.to_value(), reply_by.as_ref().and_then(|by| by.as_i64()));
            let mut codes = faults(self.ledger, &legs(&operation));
            codes.extend(by.is_some_and(|by| by <= self.time).then_some("deadline_passed"));
            codes.extend((by.is_some() && claimed(&self.speaker, &operation).is_some()).then_some("bad_terms"));
            made.extend(codes.is_empty().then_some((operation, by)));
            self.note(point, codes);
        }
        for debt in made.iter().filter_map(|(operation, _)| claimed(&self.speaker, operation)) {
            let open = &mut self.ledger.open;
            open.retain(|(proposer, operation), _| *proposer != self.speaker || !names(&legs(operation), &debt));
        }
        for (operation, by) in made {
            let key = (self.speaker.clone(), operation);
            let by = match (claimed(&key.0, &key.1), self.ledger.open.get(&key)) {
                (Some(debt), _) => match before.open.get(&key) {
                    Some(by) if !names(changed, &debt) => *by,
                    _ => self.deadline_of_claim(&debt),
                },
                (None, Some(earlier)) => by.zip(*earlier).map(|(by, earlier)| by.max(earlier)),
                (None, None) => by,
            };
            self.ledger.open.insert(key, by);
        }
    }

    fn deadline_of_claim(&self, debt: &Debt) -> Option<i64> {
        let held = &self.ledger.held[debt];
        let seconds = held.terms.confirm_within.unwrap_or(DEFAULT_CONFIRM_WITHIN);
        (held.waits_on.is_none() && !held.is_disputed).then_some(self.ledger.clock + seconds)
    }
}
