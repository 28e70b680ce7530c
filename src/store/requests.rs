//! Asking a store's writer, which is another process, to do something.
//!
//! A request is a row, so only someone who can write to the store can make one. The writer replaces it with its answer
//! in the transaction that does the work, so the work is done once, even if another writer takes over meanwhile. A
//! request that is not answered in time is withdrawn, and one whose maker was killed expires.

use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use super::storage::backend::{ALL, LAST, Order, Table};
use super::storage::database::Database;
use super::storage::encoding::decode;

/// An answer that is still there this long after its request expired has nobody to read it.
const ANSWER_LIFETIME: Duration = Duration::from_secs(600);

/// One kind of request, with questions of type `Q` and answers of type `A`.
#[derive(Debug)]
pub struct Requests<Q, A> {
    asked: &'static str,
    answered: &'static str,
    lifetime: Duration,
    types: PhantomData<fn(Q) -> A>,
}

/// Which request it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ticket {
    number: u64,
    expires: Duration,
}

impl Ticket {
    pub fn has_expired(self, database: &Database) -> bool {
        database.clock().now() >= self.expires
    }
}

impl<Q: Serialize + DeserializeOwned, A: Serialize + DeserializeOwned> Requests<Q, A> {
    /// The two names are the keys of its rows.
    pub const fn new(asked: &'static str, answered: &'static str, lifetime: Duration) -> Self {
        Self { asked, answered, lifetime, types: PhantomData }
    }

    pub fn ask(&self, database: &Database, question: &Q) -> Result<Ticket> {
        let number = getrandom::u64().map_err(StoreError::failed)? & LAST;
        let ticket = Ticket { number, expires: database.clock().now() + self.lifetime };
        database.put_value(Table::Requests, self.asked.as_bytes(), number, &(ticket, question)).map(|()| ticket)
    }

    /// The answer, if there is one yet. It is given only once.
    ///
    /// PostgreSQL can show a commit that a synchronous standby has not confirmed. Taking the answer waits for that.
    pub fn collect(&self, database: &Database, Ticket { number, .. }: Ticket) -> Result<Option<A>> {
        let key = self.answered.as_bytes();
        if database.first(Table::Requests, key, number..=number, Order::Ascending, |_| Ok(()))?.is_none() {
            return Ok(None);
        }
        Ok(database.take::<(Ticket, A)>(Table::Requests, key, number..=number)?.pop().map(|(_, answer)| answer))
    }

    /// Takes a request back, and says whether that was in time. If the writer is working on it, this waits.
    pub fn withdraw(&self, database: &Database, Ticket { number, .. }: Ticket) -> Result<bool> {
        Ok(!database.take::<IgnoredAny>(Table::Requests, self.asked.as_bytes(), number..=number)?.is_empty())
    }

    pub fn are_waiting(&self, database: &Database) -> Result<bool> {
        Ok(database.first(Table::Requests, self.asked.as_bytes(), ALL, Order::Ascending, |_| Ok(()))?.is_some())
    }

    /// Takes the requests that await an answer, oldest first, within the writer's transaction.
    pub fn take(&self, database: &Database) -> Result<Vec<(Ticket, Q)>> {
        let mut all: Vec<(Ticket, Q)> = database.take(Table::Requests, self.asked.as_bytes(), ALL)?;
        all.retain(|(ticket, _)| !ticket.has_expired(database));
        all.sort_by_key(|(ticket, _)| ticket.expires);
        Ok(all)
    }

    pub fn answer(&self, database: &Database, ticket: Ticket, answer: &A) -> Result<()> {
        database.put_value(Table::Requests, self.answered.as_bytes(), ticket.number, &(ticket, answer))
    }

    /// Deletes the answers whose askers have gone.
    pub fn sweep(&self, database: &Database) -> Result<()> {
        let (key, now, mut old) = (self.answered.as_bytes(), database.clock().now(), Vec::new());
        database.range(Table::Requests, key, ALL, Order::Ascending, &mut |row| {
            let (ticket, IgnoredAny): (Ticket, _) = decode(row.value)?;
            old.extend((ticket.expires + ANSWER_LIFETIME < now).then_some(row.number));
            Ok(ControlFlow::Continue(()))
        })?;
        old.into_iter().try_for_each(|number| database.delete(Table::Requests, key, number..=number))
    }
}
