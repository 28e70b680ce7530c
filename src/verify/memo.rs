//! Reusing what was found in one state for every state that agrees with it on the facts that matter.

use foldhash::HashMap;

use super::facts::Fact;
use super::simulator::Simulator;
use crate::log::footprint::Footprint;

/// Something known of each state, as far as the facts in a footprint go.
#[derive(Debug)]
pub(super) struct Memo<T> {
    footprint: Footprint,
    /// For each fact so far, whether it is in the footprint.
    covers: Vec<bool>,
    key: Vec<Fact>,
    known: HashMap<Box<[Fact]>, T>,
}

impl<T> Memo<T> {
    pub fn new(footprint: Footprint) -> Self {
        Self { footprint, covers: Vec::new(), key: Vec::new(), known: HashMap::default() }
    }

    pub fn into_footprint(self) -> Footprint {
        self.footprint
    }

    /// What is known of the state that the simulator has loaded.
    pub fn get(&mut self, simulator: &Simulator) -> Option<&mut T> {
        for ((relation, _), values) in &simulator.seen.facts.rows[self.covers.len()..] {
            self.covers.push(self.footprint.covers(*relation, values));
        }
        self.key.clear();
        self.key.extend(simulator.loaded().iter().filter(|fact| self.covers[fact.0 as usize]));
        self.known.get_mut(self.key.as_slice())
    }

    /// Keeps something for the state last asked about, unless all of that state matters: no state is explored twice.
    pub fn keep(&mut self, simulator: &Simulator, knowledge: T) {
        if self.key.len() < simulator.loaded().len() {
            self.known.insert(self.key.as_slice().into(), knowledge);
        }
    }
}
