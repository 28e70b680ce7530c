//! What the service keeps of MCP waits: those under way, and how far the last ones got.
//!
//! It ends a wait when its client sends `notifications/cancelled`. One whose client hangs up is ended by rmcp.
//!
//! With no sessions, a call is known by its token, the agent in its URL and its id. Two clients may share all three, so
//! only waits are cancelled: they change nothing, and a client that did not mean it is told to wait again.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use rmcp::model::RequestId;
use tokio::sync::watch;

use super::locks::locked;
use super::problem::{Code, Result};
use crate::limits::LONGEST_NAME;
use crate::values::Text;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CallId {
    pub token: Option<String>,
    pub agent: Option<Text>,
    pub request: RequestId,
}

/// For each agent, how far its waits got is kept for this many conversations.
const MOST_REMEMBERED: usize = 64;

/// A token, if there is one, and the agent that it waits as.
type Waiter = (Option<String>, Text);

#[derive(Default)]
pub(super) struct Waits {
    /// The waits under way. Each holds a receiver of the sender under its id.
    running: Mutex<HashMap<CallId, watch::Sender<()>>>,
    /// The last event that a wait told of, by conversation, newest first. If one is lost, old news is told again.
    told: Mutex<HashMap<Waiter, VecDeque<(Text, u64)>>>,
}

/// A wait's place in [`Waits`], which it leaves when this is dropped.
struct Registration<'a> {
    waits: &'a Waits,
    id: CallId,
    cancelled: watch::Receiver<()>,
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        let mut waits = locked(&self.waits.running);
        // Dropped under the lock, so that of two waits that end together one sees that it is the last.
        self.cancelled = watch::channel(()).1;
        if waits.get(&self.id).is_some_and(watch::Sender::is_closed) {
            waits.remove(&self.id);
        }
    }
}

impl Waits {
    /// Runs a wait until it ends or is cancelled.
    pub async fn run<T>(&self, id: CallId, wait: impl Future<Output = Result<T>>) -> Result<T> {
        let cancelled = locked(&self.running).entry(id.clone()).or_default().subscribe();
        let mut registration = Registration { waits: self, id, cancelled };
        tokio::select! {
            outcome = wait => outcome,
            _ = registration.cancelled.changed() => {
                Err(Code::Unavailable.because("this wait was cancelled").help("to go on waiting, call it again"))
            }
        }
    }

    /// The last event that an agent's waits in a conversation have told it of.
    pub fn told(&self, id: &CallId, agent: &Text, conversation: &str) -> Option<u64> {
        let told = locked(&self.told);
        told.get(&(id.token.clone(), agent.clone()))?.iter().find(|(name, _)| name == conversation).map(|it| it.1)
    }

    /// Only an agent that has had events takes any room.
    pub fn note_told(&self, id: &CallId, agent: &Text, conversation: &str, event: u64) {
        if event > 0 && conversation.len() <= LONGEST_NAME {
            let mut told = locked(&self.told);
            let places = told.entry((id.token.clone(), agent.clone())).or_default();
            places.retain(|(name, _)| name != conversation);
            places.push_front((conversation.into(), event));
            places.truncate(MOST_REMEMBERED);
        }
    }

    /// Returns once the waits with this id have let go of all that they held.
    pub async fn cancel(&self, id: &CallId) {
        let Some(waits) = locked(&self.running).remove(id) else { return };
        waits.send_replace(());
        waits.closed().await;
    }
}
