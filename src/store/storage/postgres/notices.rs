//! Telling other processes that there is something to read, by `NOTIFY`.
//!
//! A notice is lost while its listener reconnects, and behind a pooler. So it carries nothing, and only spares a wait:
//! whoever listens also looks by itself, many times a second.

use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use sqlx::postgres::{PgListener, PgPoolOptions};
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::session::{PATIENCE, Server};
use super::url::Url;

const RETRY_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// A request awaits the writer.
    Asked,
    /// The writer has committed.
    Written,
}

/// Listens for one kind of notice, and sends the other. Dropping it ends that.
#[derive(Debug)]
pub struct Notices {
    is_due: Arc<Notify>,
    task: AbortHandle,
}

impl Notices {
    pub fn start(server: &Server, heard: Notice, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let (url, is_due) = (server.url.clone(), Arc::<Notify>::default());
        let to_send = Arc::clone(&is_due);
        let task = server.handle.spawn(async move {
            loop {
                exchange(&url, heard, &to_send, &wake).await;
                sleep(RETRY_INTERVAL).await;
            }
        });
        Self { is_due, task: task.abort_handle() }
    }

    /// Sends a notice soon. Those that pile up meanwhile are one.
    ///
    /// It is not part of the commit that it tells of, because transactions that notify commit one at a time in the
    /// whole server, and stores would then wait for each other's disks.
    pub fn send(&self) {
        self.is_due.notify_one();
    }
}

impl Drop for Notices {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Goes on until the connection fails.
async fn exchange(url: &Url, heard: Notice, to_send: &Notify, wake: &(impl Fn() + Sync)) -> Option<()> {
    // A channel's name has at most 63 bytes.
    let channel = |notice| format!("spondeo {notice:?} {}", hex::encode(&Sha256::digest(&url.store)[..16]));
    let sent = channel(if heard == Notice::Asked { Notice::Written } else { Notice::Asked });
    let pool = PgPoolOptions::new().max_connections(1).acquire_timeout(url.connect_timeout);
    let mut listener = PgListener::connect_with(&pool.connect_lazy_with(url.options.clone())).await.ok()?;
    timeout(PATIENCE, listener.listen(&channel(heard))).await.ok()?.ok()?;
    loop {
        tokio::select! {
            notice = listener.try_recv() => notice.ok()?.map(|_| wake())?,
            // One is sent now and then in any case, which shows whether the connection still works.
            _ = timeout(PATIENCE, to_send.notified()) => {
                let send = sqlx::query("SELECT pg_notify($1, '')").bind(&sent).execute(&mut listener);
                timeout(PATIENCE, send).await.ok()?.ok()?;
            }
        }
    }
}
