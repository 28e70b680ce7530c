//! A role's machine cut down to what a person can read.
//!
//! States are merged into boxes by what is owed in them, at the first [`Detail`] that leaves few enough boxes and
//! arrows. If even the last leaves too many arrows, only those of some shortest runs are kept.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::machine::{Observation, RoleMachine, RoleState};
use crate::conversation::Commitment;
use crate::values::Value;

const MOST_BOXES: usize = 20;
const MOST_ARROWS: usize = 30;

/// The actions of conversational commitments.
const SPEECH_ACTS: [&str; 6] = ["reply", "propose", "accept", "reject", "counter", "inform"];

/// What the states in one box have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// Everything: each state has a box of its own.
    States,
    /// Their commitments.
    Commitments,
    /// Their commitments, but for those to speak.
    Actions,
    /// The same, whatever the inputs of the actions.
    ActionNames,
}

/// States that are drawn as one.
pub(super) struct Merged {
    pub owed: BTreeSet<Commitment>,
    pub states: Vec<usize>,
}

/// The boxes that an arrow joins, and whether it is what the agent sends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arrow {
    pub from: usize,
    pub to: usize,
    pub is_sent: bool,
}

pub(super) struct Outline<'a> {
    pub detail: Detail,
    /// The first has the start.
    pub boxes: Vec<Merged>,
    /// Each arrow with the different events that it stands for. Only [`Detail::States`] has arrows within a box.
    pub arrows: BTreeMap<Arrow, Vec<&'a Observation>>,
    /// How many arrows between boxes are left out.
    pub left_out: usize,
    machine: &'a RoleMachine,
    box_of: Vec<usize>,
}

impl Detail {
    /// Whether commitments to speak are among what is owed.
    pub fn has_speech(self) -> bool {
        matches!(self, Self::States | Self::Commitments)
    }

    fn owed(self, state: &RoleState) -> BTreeSet<Commitment> {
        let kept = |held: &Commitment| match (self, held.action.as_compound()) {
            (_, Some((name, _))) if !self.has_speech() && SPEECH_ACTS.contains(&name) => None,
            (Self::ActionNames, Some((name, _))) => Some(Commitment { action: Value::from(name), ..held.clone() }),
            _ => Some(held.clone()),
        };
        state.commitments.iter().filter_map(kept).collect()
    }
}

impl<'a> Outline<'a> {
    /// The most detailed outline that is small enough to read, or else the least detailed.
    pub fn readable(machine: &'a RoleMachine) -> Self {
        let details = [Detail::States, Detail::Commitments, Detail::Actions, Detail::ActionNames];
        let fitting = details.into_iter().map(|detail| Self::new(machine, detail)).find(Self::fits);
        fitting.unwrap_or_else(|| Self::new(machine, Detail::ActionNames).with_shortest_runs_only())
    }

    pub fn new(machine: &'a RoleMachine, detail: Detail) -> Self {
        let (mut numbers, mut boxes, mut box_of) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (number, state) in machine.states.iter().enumerate() {
            // Ends are kept apart from the start, so that runs go down the page.
            let key = ((detail == Detail::States).then_some(number), is_end(machine, number), detail.owed(state));
            let position = *numbers.entry(key).or_insert_with_key(|(_, _, owed)| {
                boxes.push(Merged { owed: owed.clone(), states: Vec::new() });
                boxes.len() - 1
            });
            boxes[position].states.push(number);
            box_of.push(position);
        }
        let mut outline = Self { detail, boxes, arrows: BTreeMap::new(), left_out: 0, machine, box_of };
        for (from, state) in machine.states.iter().enumerate() {
            for transition in &state.transitions {
                let arrow = outline.arrow(from, transition.to, &transition.event);
                if arrow.from != arrow.to || detail == Detail::States {
                    let events = outline.arrows.entry(arrow).or_default();
                    if !events.contains(&&transition.event) {
                        events.push(&transition.event);
                    }
                }
            }
        }
        outline
    }

    fn arrow(&self, from: usize, to: usize, event: &Observation) -> Arrow {
        Arrow { from: self.box_of[from], to: self.box_of[to], is_sent: matches!(event, Observation::Send(_)) }
    }

    fn fits(&self) -> bool {
        self.boxes.len() <= MOST_BOXES && self.arrows.len() <= MOST_ARROWS
    }

    /// Keeps, for each box, the arrows of a shortest run to it, and of a shortest way on from there to an end.
    fn with_shortest_runs_only(mut self) -> Self {
        let states = &self.machine.states;
        let (mut forward, mut backward) = (vec![Vec::new(); states.len()], vec![Vec::new(); states.len()]);
        for (from, state) in states.iter().enumerate() {
            for transition in &state.transitions {
                let arrow = self.arrow(from, transition.to, &transition.event);
                forward[from].push((transition.to, arrow));
                backward[transition.to].push((from, arrow));
            }
        }
        let from_start = search(&forward, [0]);
        let to_end = search(&backward, (0..states.len()).filter(|&state| is_end(self.machine, state)));
        let mut kept = BTreeSet::new();
        for merged in &self.boxes {
            let reached = merged.states.iter().filter_map(|&state| Some((from_start[state]?.distance, state)));
            let Some((_, nearest)) = reached.min() else { continue };
            for ways in [&from_start, &to_end] {
                let steps = std::iter::successors(ways[nearest].and_then(|it| it.step), |&(next, _)| ways[next]?.step);
                kept.extend(steps.map(|(_, arrow)| arrow));
            }
        }
        let all = self.arrows.len();
        self.arrows.retain(|arrow, _| kept.contains(arrow));
        Self { left_out: all - self.arrows.len(), ..self }
    }
}

/// Whether the conversation has been begun, and has ended.
pub(super) fn is_end(machine: &RoleMachine, state: usize) -> bool {
    state > 0 && machine.states[state].ended
}

/// How a search came to a state.
#[derive(Clone, Copy)]
struct Reached {
    distance: usize,
    /// The state that it came from, and by which arrow. A source has none.
    step: Option<(usize, Arrow)>,
}

/// Searches breadth first along links.
fn search(links: &[Vec<(usize, Arrow)>], sources: impl IntoIterator<Item = usize>) -> Vec<Option<Reached>> {
    let mut reached = vec![None; links.len()];
    let mut waiting: VecDeque<_> = sources.into_iter().map(|state| (state, 0)).collect();
    waiting.iter().for_each(|&(state, distance)| reached[state] = Some(Reached { distance, step: None }));
    while let Some((state, distance)) = waiting.pop_front() {
        for &(next, arrow) in &links[state] {
            if reached[next].is_none() {
                reached[next] = Some(Reached { distance: distance + 1, step: Some((state, arrow)) });
                waiting.push_back((next, distance + 1));
            }
        }
    }
    reached
}
