//! Whether a wait can end although some agents never speak again.
//!
//! A row of `despite_silence` is a wait: a property's name, and who is silent. Falling silent adds no states. The
//! graph has every state in which it could begin, so it is enough to search from each without those agents' edges.

use std::collections::{BTreeMap, BTreeSet};

use super::acts::Acts;
use super::graph::{Edge, Graph, StateId, UNREACHABLE};
use crate::values::{Text, Value};

/// The rows of `despite_silence` in the states so far.
#[derive(Debug, Default)]
pub(super) struct Silences {
    /// Each set of rows that some state has, sorted, with its number.
    sets: BTreeMap<Vec<[Value; 2]>, u32>,
}

/// The graph, as the search for a way out needs it.
pub(super) struct SilentSearch<'a> {
    pub reversed: &'a Graph,
    pub acts: &'a Acts,
    pub agents: &'a [Text],
    /// The number of a state's set of rows, unless what follows that state was not all explored.
    pub waits: &'a dyn Fn(StateId) -> Option<u32>,
}

impl Silences {
    pub fn number(&mut self, rows: Vec<[Value; 2]>) -> u32 {
        let next = self.sets.len() as u32;
        *self.sets.entry(rows).or_insert(next)
    }

    /// The nearest state with a wait of this name that the clock and the other agents cannot end, and the reason.
    pub fn endless_wait(&self, name: &Value, search: &SilentSearch<'_>) -> Option<(StateId, String)> {
        let waits: BTreeSet<_> = self.sets.keys().flatten().filter(|wait| wait[0] == *name).collect();
        waits.into_iter().filter_map(|wait| self.first_endless(wait, search)).min()
    }

    fn first_endless(&self, wait: &[Value; 2], search: &SilentSearch<'_>) -> Option<(StateId, String)> {
        let silent = wait[1].as_list().unwrap_or(&wait[1..]);
        let is_silent = |agent: usize| silent.iter().any(|it| it.as_text() == Some(&search.agents[agent]));
        let names = silent.iter().map(Value::to_string).collect::<Vec<_>>().join(" and ");
        let waiting: BTreeSet<_> = self.sets.iter().filter(|(rows, _)| rows.contains(wait)).map(|it| *it.1).collect();
        let is_waiting = |state: &StateId| (search.waits)(*state).is_some_and(|set| waiting.contains(&set));
        let states = || search.reversed.ids();
        // A misspelt name would silence nobody, and the property would hold for the wrong reason.
        if (0..search.agents.len()).filter(|&agent| is_silent(agent)).count() < BTreeSet::from_iter(silent).len() {
            return Some((states().find(is_waiting)?, format!("{} is not an agent, or a list of agents", wait[1])));
        }
        let length = |back: Edge| (!search.acts.speaker(back.label).is_some_and(is_silent)).then_some(1);
        let distances = search.reversed.distances(states().filter(|state| !is_waiting(state)), length);
        let state = states().find(|&state| distances[state as usize] == UNREACHABLE)?;
        Some((state, format!("with nothing more from {names}, the wait never ends")))
    }
}
