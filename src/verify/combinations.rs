//! Searching the states of the whole without listing them.
//!
//! A question gives each state of each group a *signature*: a set of features, such that the answer in a state of the
//! whole depends only on the union of its groups' signatures. The groups are taken one at a time, and only the nearest
//! choice of states is kept for each union.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::acts::Transcript;
use super::graph::StateId;
use super::groups::Group;
use crate::interrupt;

/// A bit for each feature.
pub(super) type Signature = BigUint;

/// For each group, the signature of each of its states, or `None` for a state that the question rules out.
pub(super) type Signatures = Vec<Vec<Option<Signature>>>;

/// One state for each group.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Combination {
    /// The messages that it takes to get there.
    distance: u32,
    pub states: Vec<StateId>,
}

impl Combination {
    /// A shortest run that leads there: one group after the other.
    pub fn transcript(&self, groups: &[Group]) -> Transcript {
        let mut transcript = groups[0].space.transcript(&[]);
        for (Group { space, .. }, &state) in groups.iter().zip(&self.states) {
            transcript.entries.extend(space.entries(&space.path_to(state)));
        }
        transcript
    }
}

/// Each union of signatures with a nearest combination that has it, nearest first. `None` if more than `most` would
/// have to be tried for one group.
pub(super) fn unions(groups: &[Group], signatures: Signatures, most: usize) -> Option<Vec<(Combination, Signature)>> {
    let mut unions = BTreeMap::from([(Signature::ZERO, Combination::default())]);
    for (group, signatures) in groups.iter().zip(signatures) {
        let distances = group.space.graph.distances([0].into_iter(), |_| Some(1));
        // States are numbered nearest first.
        let mut nearest = BTreeMap::new();
        for (state, signature) in (0..).zip(signatures) {
            signature.into_iter().for_each(|signature| _ = nearest.entry(signature).or_insert(state));
        }
        if unions.len().saturating_mul(nearest.len()) > most || interrupt::is_requested() {
            return None;
        }
        for (union, Combination { distance, states }) in std::mem::take(&mut unions) {
            for (signature, &state) in &nearest {
                let distance = distance + distances[state as usize];
                let longer = || Combination { distance, states: [&states[..], &[state]].concat() };
                let known = unions.entry(&union | signature).or_insert_with(longer);
                if distance < known.distance {
                    *known = longer();
                }
            }
        }
    }
    let mut unions: Vec<_> = unions.into_iter().map(|(union, combination)| (combination, union)).collect();
    unions.sort_unstable();
    Some(unions)
}
