//! The ways that steps have taken, as a decision tree of instructions.
//!
//! A path is laid out in a row, so a step that has the recorded outcomes runs straight through it. At another outcome
//! it jumps to the same instruction in the next path that branches off there. If there is none, it has missed.

use std::mem::discriminant;
use std::sync::atomic::{AtomicU8, Ordering};

use super::instruction::{Instruction, REGISTERS, Register, Registers, TEMPORARIES};
use super::task::Judging;
use crate::engine::fault::Outcome;
use crate::engine::plan::Scan;
use crate::engine::terms::Id;

/// A tree with more nodes than this starts afresh.
const MOST_NODES: usize = 100_000;

#[derive(Debug)]
pub(super) struct Node {
    instruction: Instruction,
    target: Register,
    outcome: u32,
    /// The node for another outcome. The first node is never one, so 0 is none.
    other: u32,
    misses: AtomicU8,
}

impl Node {
    pub fn new(instruction: Instruction, target: Register, outcome: u32) -> Self {
        Self { instruction, target, outcome, other: 0, misses: AtomicU8::new(0) }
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

/// All that it names was there when the tasks were planned, so it holds for a machine and for all its forks.
#[derive(Debug, Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    /// In the order of their registers. The plans of the tasks keep them interned.
    constants: Vec<Id>,
    pub scans: Vec<Scan>,
    misses: AtomicU8,
    /// How often it has started afresh.
    restarts: u32,
}

impl Tree {
    #[inline]
    pub fn walk(&self, registers: &mut Registers, step: &mut Judging<'_>) -> Outcome<Walk> {
        let miss = |misses: &AtomicU8| Ok(self.miss(misses));
        registers.take_constants(&self.constants);
        let mut at = 0;
        while let Some(mut node) = self.nodes.get(at) {
            let outcome = node.instruction.execute(node.target, registers, &self.scans, step)?;
            while outcome != node.outcome {
                match (&node.instruction, node.other as usize) {
                    (Instruction::Done, _) => return Ok(Walk::Done),
                    (Instruction::GiveUp, _) => return Ok(Walk::Missed),
                    (_, 0) => return miss(&node.misses),
                    (_, other) => (at, node) = (other, &self.nodes[other]),
                }
            }
            at += 1;
        }
        miss(&self.misses)
    }

    /// A branch is recorded at its second miss, since one that is taken only once is not worth it. A tree that fills
    /// up is recording more than it uses, so after each restart it lets four times as many misses go by.
    #[cold]
    fn miss(&self, misses: &AtomicU8) -> Walk {
        let earlier = misses.load(Ordering::Relaxed);
        misses.store(earlier.saturating_add(1), Ordering::Relaxed);
        if earlier >= 4_u8.saturating_pow(self.restarts) { Walk::WorthRecording } else { Walk::Missed }
    }

    /// Adds what is new in a path. The scans of its probes are those from `first_scan` on.
    pub fn graft(&mut self, path: Vec<Node>, first_scan: usize) {
        let recorded = self.scans.split_off(first_scan);
        if self.nodes.len() > MOST_NODES {
            (self.nodes, self.scans) = Default::default();
            self.restarts = self.restarts.saturating_add(1);
        }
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
    pub fn constant(&mut self, id: Id, registers: &mut Registers) -> Option<Register> {
        if !self.constants.contains(&id) && TEMPORARIES + self.constants.len() < REGISTERS {
            self.constants.push(id);
        }
        registers.take_constants(&self.constants);
        self.constants.iter().position(|&known| known == id).map(|at| (TEMPORARIES + at) as Register)
    }
}
