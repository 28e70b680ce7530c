//! Whether a node is the sequencer or a follower, and its changes from one to the other.

use tokio::runtime::Handle;

use super::follower::Follower;
use super::node::Node;
use super::queue::Job;
use super::sequencer::Sequencer;
use crate::store::StoreError;

pub(super) enum Role {
    /// With the jobs that were waiting when it took over.
    Sequencer(Box<Sequencer>, Vec<Job>),
    Follower(Follower),
}

impl Role {
    /// Works until the queue closes. The callers wait on `runtime`.
    pub fn run(mut self, node: &Node, runtime: &Handle) -> Result<(), StoreError> {
        loop {
            self = match self {
                Self::Sequencer(sequencer, jobs) => {
                    let Some(jobs) = sequencer.run(node, runtime, jobs)? else { return Ok(()) };
                    node.tell_operator("another node has taken over, and this one now follows it");
                    Self::Follower(Follower::new(None, jobs, node))
                }
                Self::Follower(follower) => {
                    let Some((sequencer, jobs)) = follower.run(node)? else { return Ok(()) };
                    node.tell_operator("this node is now the sequencer");
                    Self::Sequencer(sequencer.into(), jobs)
                }
            };
        }
    }
}
