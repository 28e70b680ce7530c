//! Waking those who listen. A notification carries nothing: whoever wakes reads the store, at its own pace.

use std::collections::HashMap;
use std::sync::Mutex;

use tokio::sync::watch;

use super::locks::locked;
use crate::store::Listeners;
use crate::values::Text;

/// A channel for each agent that is listened for, and under `None` one for everything.
#[derive(Debug, Default)]
pub(super) struct Notifier(Mutex<HashMap<Option<Text>, watch::Sender<()>>>);

impl Notifier {
    pub fn listen(&self, agent: Option<Text>) -> watch::Receiver<()> {
        locked(&self.0).entry(agent).or_default().subscribe()
    }

    pub fn notify(&self, Listeners { agents, is_public }: Listeners) {
        let (channels, wake) = (locked(&self.0), |channel: &watch::Sender<()>| channel.send_replace(()));
        if is_public {
            return channels.values().for_each(wake);
        }
        agents.into_iter().map(Some).chain([None]).filter_map(|key| channels.get(&key)).for_each(wake);
    }

    /// Drops the channels that nobody listens to.
    pub fn tidy(&self) {
        locked(&self.0).retain(|_, channel| !channel.is_closed());
    }
}
