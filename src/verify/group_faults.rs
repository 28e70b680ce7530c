//! Finding the faults of the whole from the states of its independent groups.
//!
//! Each search gives `None` if it cannot answer in this way. The whole is then explored.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;

use super::acts::Transcript;
use super::checks::{Fault, Faults, Property, PropertyKind};
use super::combinations::{Combination, Signature, Signatures, unions};
use super::evidence::evidence;
use super::explore::StateSpace;
use super::facts::Fact;
use super::graph::{StateId, UNREACHABLE};
use super::groups::Group;
use super::ownership::{Ownership, Piece};
use super::scenario::Scenario;
use super::simulator::Simulator;
use super::witnesses::{EVERYONE, owing};
use crate::analysis::program::RelationId;
use crate::interrupt;
use crate::values::Value;

/// The feature of a group's end at which something has been said. Saying nothing at all is no run.
const HAS_SPOKEN: u64 = 0;

struct Finder<'a> {
    scenario: &'a Scenario,
    groups: &'a mut [Group],
    ownership: Ownership<'a>,
    /// It is put in states of the whole, and knows each group's facts by these numbers.
    simulator: Simulator,
    numbers: Vec<Vec<Fact>>,
    most_unions: usize,
}

pub(super) fn find(scenario: &Scenario, groups: &mut [Group], most_unions: usize) -> Option<Faults> {
    let relations = &scenario.relations;
    let owned = groups.iter().zip(0..).flat_map(|(it, group)| it.owned.iter().map(move |it| (it.clone(), Some(group))));
    let fixed = groups[0].start().filter(|fact| !groups[0].owned.contains(fact)).map(|fact| (fact, None));
    let ownership = Ownership::new(&scenario.rules.0, &relations.watched(), owned.chain(fixed));
    let per_group = [relations.unfinished, relations.floor, relations.reached, relations.despite_silence];
    if !per_group.into_iter().all(|view| ownership.is_local_view(view))
        || groups.iter().any(|group| !group.space.witnesses.unevaluated.is_empty())
    {
        return None;
    }
    let mut simulator = scenario.simulator().ok()?;
    let numbers = groups.iter().map(|group| simulator.number_all(&group.space.simulator.seen.facts).ok());
    let numbers = numbers.collect::<Option<_>>()?;
    Finder { scenario, groups, ownership, simulator, numbers, most_unions }.faults()
}

fn is_finished(space: &StateSpace, state: StateId) -> bool {
    space.summaries[state as usize].floor == EVERYONE
}

/// A bit for each agent that has a move.
fn speakers(space: &StateSpace, state: StateId) -> u32 {
    let speakers = space.graph.edges(state).iter().filter_map(|edge| space.acts.speaker(edge.label));
    speakers.fold(0, |all, speaker| all | 1 << speaker)
}

fn shortest(faults: impl Iterator<Item = Fault>) -> Option<Fault> {
    faults.min_by_key(|fault| fault.run.entries.len() + usize::from(fault.run.failing.is_some()))
}

impl Finder<'_> {
    fn faults(&mut self) -> Option<Faults> {
        let (deadlock, livelock, out_of_turn) = (self.deadlock()?, self.livelock()?, self.out_of_turn()?);
        // If each group can finish in turn, so can the whole. But a turn in one group may also serve in another.
        let can_finish = deadlock.is_none() && livelock.is_none() && out_of_turn.is_none();
        if can_finish && self.spaces().any(|space| space.less_able().is_some()) {
            return None;
        }
        let mut unreached = self.groups[0].space.unreached();
        for theirs in self.spaces().map(StateSpace::unreached) {
            unreached.retain(|it| theirs.contains(it));
        }
        let named: Vec<_> = self.groups[0].space.witnesses.properties().map(|it| (it.0, it.1.clone())).collect();
        Some(Faults {
            properties: named.into_iter().map(|(kind, name)| self.property(kind, name)).collect::<Option<_>>()?,
            left_over: self.left_over()?,
            evaluation: shortest(self.spaces().filter_map(StateSpace::evaluation)),
            less_able: None,
            deadlock,
            livelock,
            out_of_turn,
            unreached,
        })
    }

    fn spaces(&self) -> impl Iterator<Item = &StateSpace> {
        self.groups.iter().map(|group| &group.space)
    }

    /// A run to the nearest state whose flags are wanted, with those flags.
    fn nearest(
        &self,
        flags: impl Fn(usize, StateId) -> Option<u128>,
        is_wanted: impl Fn(u128) -> bool,
    ) -> Option<Option<(Transcript, u128)>> {
        let of_group = |(group, space): (usize, &StateSpace)| {
            space.graph.ids().map(|state| flags(group, state).map(Signature::from)).collect()
        };
        let unions = unions(self.groups, self.spaces().enumerate().map(of_group).collect(), self.most_unions)?;
        let mut found = unions.into_iter().filter_map(|(it, union)| Some((it, u128::try_from(union).ok()?)));
        Some(found.find(|(_, union)| is_wanted(*union)).map(|(it, union)| (it.transcript(self.groups), union)))
    }

    /// No group has a move, and one is unfinished.
    fn deadlock(&self) -> Option<Option<Transcript>> {
        let flags = |group: usize, state| {
            let space = &self.groups[group].space;
            space.graph.edges(state).is_empty().then(|| u128::from(!is_finished(space, state)))
        };
        Some(self.nearest(flags, |is_unfinished| is_unfinished == 1)?.map(|it| it.0))
    }

    /// One group can never finish, and one can never run out of moves.
    fn livelock(&self) -> Option<Option<Transcript>> {
        const TRAPPED: u128 = 0b11;
        let of_group = |space: &StateSpace| -> Vec<u128> {
            let ids = || space.graph.ids();
            let to_finish = space.reversed.distances(ids().filter(|&it| is_finished(space, it)), |_| Some(1));
            let to_stop = space.reversed.distances(ids().filter(|&it| space.graph.edges(it).is_empty()), |_| Some(1));
            let flags = |(finish, stop)| u128::from(finish == UNREACHABLE) << 1 | u128::from(stop == UNREACHABLE);
            to_finish.into_iter().zip(to_stop).map(flags).collect()
        };
        let flags: Vec<_> = self.spaces().map(of_group).collect();
        // Saying nothing is no way out of the start, so that is trapped if all that follows it is.
        let at_start = flags.iter().fold(0, |all, flags| all | flags[0]);
        let only_traps = |(space, flags): (&StateSpace, &Vec<u128>)| {
            space.graph.edges(0).iter().all(|edge| flags[edge.to as usize] | at_start == TRAPPED)
        };
        let has_move = self.spaces().any(|space| speakers(space, 0) != 0);
        if self.scenario.setup.opening.is_empty() && has_move && self.spaces().zip(&flags).all(only_traps) {
            return Some(Some(self.groups[0].space.transcript(&[])));
        }
        Some(self.nearest(|group, state| Some(flags[group][state as usize]), |all| all == TRAPPED)?.map(|it| it.0))
    }

    /// A group is unfinished and someone has a move, but no agent that has the floor in any group has one in any.
    fn out_of_turn(&mut self) -> Option<Option<(Transcript, u32)>> {
        const UNFINISHED: u128 = 1 << 64;
        let is_suspect = |space: &StateSpace, state: StateId| {
            !is_finished(space, state) && space.summaries[state as usize].floor & speakers(space, state) == 0
        };
        if !self.spaces().any(|space| space.graph.ids().any(|state| is_suspect(space, state))) {
            return Some(None);
        }
        let mut flags = Vec::new();
        for Group { space, .. } in self.groups.iter_mut() {
            let states = space.graph.ids();
            let of_state = |state: StateId| {
                space.simulator.load(&space.states[state as usize]);
                let (floor, speakers) =
                    (space.simulator.floor(&self.scenario.setup.agents).ok()?, speakers(space, state));
                let unfinished = if is_finished(space, state) { 0 } else { UNFINISHED };
                Some((floor & speakers == 0).then(|| unfinished | u128::from(speakers) << 32 | u128::from(floor)))
            };
            flags.push(states.map(of_state).collect::<Option<Vec<_>>>()?);
        }
        let is_wanted = |all: u128| {
            let (speakers, floor) = ((all >> 32) as u32, all as u32);
            all & UNFINISHED != 0 && speakers != 0 && speakers & floor == 0
        };
        Some(self.nearest(|group, state| flags[group][state as usize], is_wanted)?.map(|(run, all)| (run, all as u32)))
    }

    fn left_over(&mut self) -> Option<Option<Fault>> {
        let view = self.scenario.relations.left_over;
        let first = |simulator: &mut Simulator| Some(simulator.rows(view).ok()?.first().map(owing));
        self.first_state(view, None, true, first)
    }

    fn property(&mut self, kind: PropertyKind, name: Value) -> Option<Property> {
        let (scenario, view) = (self.scenario, kind.view(&self.scenario.relations));
        let words = |simulator: &mut Simulator| {
            let holds = simulator.rows(view).ok()?.iter().any(|[held]| *held == name);
            Some(match kind {
                PropertyKind::Never => holds.then(|| evidence(scenario, simulator, &name).unwrap_or_default()),
                PropertyKind::AtEnd => (!holds).then(String::new),
                _ => holds.then(String::new),
            })
        };
        let witness = match kind {
            // A wait ends if each group can end its own part of it.
            PropertyKind::DespiteSilence => shortest(self.spaces().filter_map(|space| space.endless_wait(&name))),
            _ => self.first_state(view, Some(&name), kind == PropertyKind::AtEnd, words)?,
        };
        Some(Property { kind, name, witness, is_evaluated: true })
    }

    /// The nearest state, or end, for which `test` has words. That may depend only on whether a view has the row
    /// `name`, or with no name on whether it has any.
    fn first_state(
        &mut self,
        view: RelationId,
        name: Option<&Value>,
        only_ends: bool,
        test: impl Fn(&mut Simulator) -> Option<Option<String>>,
    ) -> Option<Option<Fault>> {
        let program = &self.scenario.rules.0;
        let rules = program[view].rules.iter().map(|&rule| &program[rule]);
        let rules = rules.filter(|rule| name.is_none_or(|name| rule.head.arguments[0].admits(name)));
        let mut pieces = self.ownership.pieces(rules);
        if name.is_none() && self.ownership.is_local_view(view) {
            pieces.iter_mut().for_each(|piece| piece.output.clear());
        }
        let signatures = self.signatures(&pieces, only_ends)?;
        for (combination, union) in unions(self.groups, signatures, self.most_unions)? {
            (!interrupt::is_requested() && !self.simulator.engine().interrupt().load(Ordering::Relaxed))
                .then_some(())?;
            self.load(&combination);
            if (!only_ends || union.bit(HAS_SPOKEN))
                && let Some(reason) = test(&mut self.simulator)?
            {
                return Some(Some(Fault { run: combination.transcript(self.groups), reason }));
            }
        }
        Some(None)
    }

    /// A feature is an answer to a piece.
    fn signatures(&mut self, pieces: &[Piece<'_>], only_ends: bool) -> Option<Signatures> {
        let (mut features, mut all) = (BTreeMap::new(), Signatures::new());
        for Group { space, .. } in self.groups.iter_mut() {
            let mut signatures = vec![None; space.states.len()];
            for state in space.graph.ids() {
                if only_ends && !is_finished(space, state) {
                    continue;
                }
                let signature = signatures[state as usize].insert(Signature::ZERO);
                signature.set_bit(HAS_SPOKEN, only_ends && space.summaries[state as usize].is_end);
                space.simulator.load(&space.states[state as usize]);
                for (number, Piece { body, variables, output }) in pieces.iter().enumerate() {
                    for row in space.simulator.solve(body, *variables, output).ok()? {
                        let next = HAS_SPOKEN + 1 + features.len() as u64;
                        signature.set_bit(*features.entry((number, row)).or_insert(next), true);
                    }
                }
            }
            all.push(signatures);
        }
        Some(all)
    }

    fn load(&mut self, combination: &Combination) {
        let mut facts = BTreeSet::new();
        for ((group, numbers), &state) in self.groups.iter().zip(&self.numbers).zip(&combination.states) {
            facts.extend(group.space.states[state as usize].iter().map(|fact| numbers[fact.0 as usize]));
        }
        self.simulator.load(&Vec::from_iter(facts));
    }
}
