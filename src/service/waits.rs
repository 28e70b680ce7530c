//! Ends an MCP wait when its client sends `notifications/cancelled`. One whose client hangs up is ended by rmcp.
//!
//! With no sessions, a call is known by its token, the agent in its URL and its id. Two clients may share all three, so
//! only waits are cancelled: they change nothing, and a client that did not mean it is told to wait again.

use std::collections::HashMap;
use std::sync::Mutex;

use rmcp::model::RequestId;
use tokio::sync::watch;

use super::locks::locked;
use super::problem::{Code, Result};
use crate::values::Text;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CallId {
    pub token: Option<String>,
    pub agent: Option<Text>,
    pub request: RequestId,
}

/// The waits under way. Each holds a receiver of the sender under its id.
#[derive(Default)]
pub(super) struct Waits(Mutex<HashMap<CallId, watch::Sender<()>>>);

/// A wait's place in [`Waits`], which it leaves when this is dropped.
struct Registration<'a> {
    waits: &'a Waits,
    id: CallId,
    cancelled: watch::Receiver<()>,
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        let mut waits = locked(&self.waits.0);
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
        let cancelled = locked(&self.0).entry(id.clone()).or_default().subscribe();
        let mut registration = Registration { waits: self, id, cancelled };
        tokio::select! {
            outcome = wait => outcome,
            _ = registration.cancelled.changed() => {
                Err(Code::Unavailable.because("this wait was cancelled").help("to go on waiting, call it again"))
            }
        }
    }

    /// Returns once the waits with this id have let go of all that they held.
    pub async fn cancel(&self, id: &CallId) {
        let Some(waits) = locked(&self.0).remove(id) else { return };
        waits.send_replace(());
        waits.closed().await;
    }
}
