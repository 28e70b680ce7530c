//! The ways that steps have taken, as a decision tree of instructions.
//!
//! A path is laid out in a row, so a step that has the recorded outcomes runs straight through it. At another outcome
//! it jumps to the same instruction in the next path that branches off there. If there is none, it has missed.

use std::mem::discriminant;

use foldhash::HashMap;

use super::instruction::{Instruction, REGISTERS, Register, Registers, TEMPORARIES};
use super::task::Judging;
use crate::engine::fault::Outcome;
use crate::engine::plan::Scan;
use crate::engine::terms::Id;

/// A tree with more nodes than this starts afresh.
const MOST_NODES: usize = 100_000;
/// A branch is recorded when it has been missed this often, since one that is taken only once is not worth it.
const MISSES_TO_RECORD: u8 = 2;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub instruction: Instruction,
    pub target: Register,
    pub outcome: u32,
    /// The node for another outcome. The first node is never one, so 0 is none.
    other: u32,
    misses: u8,
}

impl Node {
    pub fn new(instruction: Instruction, target: Register, outcome: u32) -> Self {
        Self { instruction, target, outcome, other: 0, misses: 0 }
    }
}

/// How a walk down the tree ended.
#[derive(Clone, Copy, Debug)]
pub(super) enum Walk {
    Done,
    /// The step has to be taken by plans.
    Missed,
    /// The same, and its way is worth recording.
    WorthRecording,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    pub registers: Registers,
    /// The register of each constant. The plans of the tasks keep those interned.
    constants: HashMap<Id, Register>,
    pub scans: Vec<Scan>,
    has_run: bool,
}

impl Tree {
    pub fn new() -> Self {
        let (nodes, constants, scans, has_run) = Default::default();
        Self { nodes, registers: Registers::new(), constants, scans, has_run }
    }

    #[inline]
    pub fn walk(&mut self, step: &mut Judging<'_>) -> Outcome<Walk> {
        let mut at = 0;
        while let Some(mut node) = self.nodes.get(at) {
            let outcome = node.instruction.execute(node.target, &mut self.registers, &self.scans, step)?;
            while outcome != node.outcome {
                match (&node.instruction, node.other as usize) {
                    (Instruction::Done, _) => return Ok(Walk::Done),
                    (Instruction::GiveUp, _) => return Ok(Walk::Missed),
                    (_, 0) => return Ok(self.miss(at)),
                    (_, other) => (at, node) = (other, &self.nodes[other]),
                }
            }
            at += 1;
        }
        Ok(if std::mem::replace(&mut self.has_run, true) { Walk::WorthRecording } else { Walk::Missed })
    }

    #[cold]
    fn miss(&mut self, node: usize) -> Walk {
        if self.nodes.len() > MOST_NODES {
            *self = Self::new();
            return Walk::Missed;
        }
        let misses = &mut self.nodes[node].misses;
        *misses = misses.saturating_add(1);
        if *misses < MISSES_TO_RECORD { Walk::Missed } else { Walk::WorthRecording }
    }

    /// Adds what is new in a path. The scans of its probes are those from `first_scan` on.
    pub fn graft(&mut self, path: Vec<Node>, first_scan: usize) {
        let recorded = self.scans.split_off(first_scan);
        let Some((shared, branch)) = self.branch_of(&path) else { return };
        branch.into_iter().for_each(|node| self.nodes[node].other = self.nodes.len() as u32);
        for mut node in path.into_iter().skip(shared) {
            if let Instruction::Probe(scan) = &mut node.instruction {
                self.scans.push(recorded[*scan - first_scan].clone());
                *scan = self.scans.len() - 1;
            }
            self.nodes.push(node);
        }
    }

    /// How much of a path is in the tree, and the node at which the rest branches off. `None` if nothing is new.
    fn branch_of(&self, path: &[Node]) -> Option<(usize, Option<usize>)> {
        let mut at = 0;
        for (shared, new) in path.iter().enumerate() {
            let Some(node) = self.nodes.get(at) else { return Some((0, None)) };
            if discriminant(&node.instruction) != discriminant(&new.instruction) {
                break;
            }
            while self.nodes[at].outcome != new.outcome {
                match self.nodes[at].other {
                    0 => return Some((shared, Some(at))),
                    other => at = other as usize,
                }
            }
            at += 1;
        }
        None
    }

    /// The register that always holds this value, unless none is left.
    pub fn constant(&mut self, id: Id) -> Option<Register> {
        let next = TEMPORARIES + self.constants.len();
        if !self.constants.contains_key(&id) && next < REGISTERS {
            self.registers.0[next] = id;
            self.constants.insert(id, next as Register);
        }
        self.constants.get(&id).copied()
    }
}
