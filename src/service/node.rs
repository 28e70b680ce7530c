//! What the thread behind the queue has, whether it is the store's sequencer or follows another node that is.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::metrics::Metrics;
use super::notifier::Notifier;
use super::problem::{Problem, SentProblem};
use super::queue::{Done, Inbox, Task};
use crate::limits::Limits;
use crate::store::{Listeners, Location, Requests};

/// How often nodes look at what the others have written, in case a notice was lost.
pub(super) const POLLING_INTERVAL: Duration = Duration::from_millis(50);

/// Followers pass their callers' tasks on through the database, so nodes need no way to reach each other. A request
/// outlasts a change of sequencer.
pub(super) const PASSED_ON: Requests<Batch, Vec<Answer>> =
    Requests::new("passed on", "passed back", Duration::from_secs(5));

#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub trusts_times: bool,
    pub tasks: Vec<Task>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub outcome: Result<Done, SentProblem>,
    /// The processor time that it took, for which the follower paces its caller.
    pub cost: Duration,
}

pub(super) struct Node {
    pub location: Location,
    pub limits: Limits,
    pub inbox: Inbox,
    pub clock: Clock,
    pub notifier: Arc<Notifier>,
    pub metrics: Arc<Metrics>,
}

impl Node {
    /// Makes the service unready, and tells the operator if that is new.
    pub fn note_failure(&self, problem: &Problem) {
        if self.metrics.write_failing.set(1) == 0 {
            self.tell_operator(&format!("error: {}", problem.message));
        }
    }

    pub fn note_recovery(&self) {
        if self.metrics.write_failing.set(0) != 0 {
            self.wake_everyone();
        }
    }

    /// For when records may have been written of which nobody was told.
    pub fn wake_everyone(&self) {
        self.notifier.notify(Listeners { is_public: true, ..Listeners::default() });
    }

    /// The disk that is full may hold the log too, so a failure here is ignored.
    pub fn tell_operator(&self, message: &str) {
        _ = writeln!(std::io::stderr(), "{}", crate::values::Escaped(message));
    }
}
