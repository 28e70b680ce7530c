//! The points that no compliant utterance can have, and the states in which that is proved.
//!
//! A proof costs as much as many trials. So it is kept with its premises, and serves in every state that meets them.

use foldhash::HashMap;

use super::facts::Fact;
use super::partial::{Truth, all_equal, equal};
use super::prover::{Constants, Premises, Prover};
use super::scenario::Scenario;
use super::simulator::Simulator;
use crate::values::Value;

/// After this many attempts for one point and code, or this many that failed, no more are made.
const MOST_ATTEMPTS: usize = 64;
const MOST_FAILURES: usize = 4;

/// An attempt at a proof.
#[derive(Debug)]
struct Attempt {
    code: Value,
    is_proved: bool,
    premises: Premises,
    /// For each fact so far, whether the attempt would have read it.
    reads: Vec<bool>,
    /// The facts that it did read.
    facts: Vec<Fact>,
    /// For each point so far, whether the attempt relied on its not being sayable.
    excludes: Vec<bool>,
}

/// A state, and what one agent can say to another there.
pub(super) struct Situation<'a> {
    pub scenario: &'a Scenario,
    pub simulator: &'a mut Simulator,
    pub heading: &'a [Value; 4],
    /// Every point so far with its deadline, by number.
    pub points: &'a [[Value; 2]],
    pub sayable: &'a [u32],
}

/// What is known of the points of one speaker and addressee.
#[derive(Debug, Default)]
pub(super) struct Futility {
    attempts: HashMap<u32, Vec<Attempt>>,
    constants: Constants,
}

impl Attempt {
    /// Whether the same steps lead to the same result in this situation.
    fn applies(&mut self, Situation { simulator, points, sayable, .. }: &Situation<'_>) -> bool {
        let Self { premises: Premises { read, sought }, reads, excludes, .. } = self;
        for ((relation, _), row) in &simulator.seen.facts.rows[reads.len()..] {
            reads.push(read.iter().any(|(id, pattern)| id == relation && all_equal(pattern, row) != Truth::No));
        }
        for [point, _] in &points[excludes.len()..] {
            excludes
                .push(sought.iter().any(|(pattern, was_sayable)| !was_sayable && equal(pattern, point) != Truth::No));
        }
        simulator.loaded().iter().filter(|fact| reads[fact.0 as usize]).eq(&self.facts)
            && !sayable.iter().any(|&point| excludes[point as usize])
    }
}

impl Futility {
    /// Whether an earlier proof shows a point to be futile here.
    pub fn is_known(&mut self, point: u32, situation: &Situation<'_>) -> bool {
        self.attempts.get_mut(&point).into_iter().flatten().any(|it| it.is_proved && it.applies(situation))
    }

    /// Tries to prove that a violation which a point meets alone, it meets in any company.
    pub fn proves(&mut self, point: u32, code: &Value, situation: &mut Situation<'_>) -> bool {
        let attempts = self.attempts.entry(point).or_default();
        let alike = || attempts.iter().filter(|it| it.code == *code);
        if alike().count() >= MOST_ATTEMPTS
            || alike().filter(|it| !it.is_proved).count() >= MOST_FAILURES
            || attempts.iter_mut().any(|it| it.code == *code && it.applies(situation))
        {
            return false;
        }
        let sayable: Vec<_> = situation.sayable.iter().map(|&point| &situation.points[point as usize][0]).collect();
        let mut prover = Prover {
            program: &situation.scenario.rules.0,
            relations: &situation.scenario.relations,
            simulator: situation.simulator,
            constants: &mut self.constants,
            heading: &situation.heading[..3],
            point: &situation.points[point as usize],
            sayable: &sayable,
            premises: Premises::default(),
            work: 0,
        };
        let is_proved = prover.proves(code);
        let (reads, facts, excludes) = Default::default();
        let mut attempt = Attempt { code: code.clone(), is_proved, premises: prover.premises, reads, facts, excludes };
        attempt.applies(situation);
        attempt.facts.extend(situation.simulator.loaded().iter().filter(|fact| attempt.reads[fact.0 as usize]));
        attempts.push(attempt);
        is_proved
    }
}
