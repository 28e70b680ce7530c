//! The right to write to a store, which lasts for as long as its holder renews it.
//!
//! It is a row, and not a session's lock: that would stay with a paused process, and mean nothing behind a pooler. The
//! server's clock decides only when another may take over. What keeps the last holder out is `spondeo.fence`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use super::session::{PATIENCE, Session, now};
use crate::store::error::{Result, StoreError};
use crate::store::storage::backend::Wait;

const LENGTH: Duration = Duration::from_millis(1500);
const RENEWAL_INTERVAL: Duration = Duration::from_millis(300);
const ATTEMPT_INTERVAL: Duration = Duration::from_millis(25);

/// Who has, or had, a store's lease.
#[derive(Debug)]
pub struct Holder {
    store: i32,
    pub number: i64,
    pub is_deposed: AtomicBool,
}

impl Holder {
    /// Notes what the server said of whether this is still the holder.
    pub fn confirm(&self, still_holds: bool) -> Result<()> {
        if self.is_deposed.fetch_or(!still_holds, Ordering::Relaxed) || !still_holds {
            Err(StoreError::Deposed)
        } else {
            Ok(())
        }
    }

    /// Ends any transaction that it has left open. Whatever it has committed is then on disk, and on any synchronous standby.
    pub fn end_transactions(&self, session: &mut Session) -> Result<()> {
        let query = sqlx::query("SELECT spondeo.fence($1, $2), spondeo.renew($1, $2, $3)");
        session
            .run(PATIENCE, async |it| query.bind(self.store).bind(self.number).bind(LENGTH).execute(it).await)
            .map(drop)
    }

    fn renew(&self, session: &mut Session, length: Duration) -> Result<()> {
        // It waits for no disk or standby: a renewal that is lost in a crash costs nothing but the lease.
        let query = sqlx::query_as(concat!(
            "SELECT spondeo.renew($1, $2, $3), ",
            now!(),
            " WHERE set_config('synchronous_commit', 'off', true) = 'off'"
        ));
        let query = query.bind(self.store).bind(self.number).bind(length);
        let (still_holds, now) = session.run(LENGTH, async |it| query.fetch_one(it).await)?;
        session.server.clock.set(now);
        self.confirm(still_holds)
    }
}

/// A lease that a thread renews. Dropping it gives it up.
#[derive(Debug)]
pub struct Lease {
    pub holder: Arc<Holder>,
    renewal: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Lease {
    pub fn claim(session: &mut Session, store: i32, wait: Wait) -> Result<Self> {
        let number = getrandom::u64().map_err(StoreError::failed)?.cast_signed();
        let claim =
            concat!("SELECT spondeo.claim($1, $2, $3), expires::text, ", now!(), " FROM spondeo.stores WHERE id = $1");
        let mut first_expiry = None;
        loop {
            let query = sqlx::query_as(claim).bind(store).bind(number).bind(LENGTH);
            let (is_ours, expiry, now): (bool, String, i64) =
                session.run(PATIENCE, async |it| query.fetch_one(it).await)?;
            session.server.clock.set(now);
            if is_ours {
                return Self::keep(
                    Holder { store, number, is_deposed: false.into() }.into(),
                    Session::new(&session.server),
                );
            }
            if wait == Wait::No || *first_expiry.get_or_insert_with(|| expiry.clone()) != expiry {
                return Err(StoreError::InUse);
            }
            std::thread::sleep(ATTEMPT_INTERVAL);
        }
    }

    fn keep(holder: Arc<Holder>, mut session: Session) -> Result<Self> {
        let ((stop, stopped), renewed) = (mpsc::channel(), Arc::clone(&holder));
        let renew = move || {
            while stopped.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Err(StoreError::Deposed) = renewed.renew(&mut session, LENGTH) {
                    return;
                }
            }
            _ = renewed.renew(&mut session, Duration::ZERO);
        };
        let thread = std::thread::Builder::new().name("lease".into()).spawn(renew).map_err(StoreError::failed)?;
        Ok(Self { holder, renewal: Some((stop, thread)) })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.renewal.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
