//! Each caller's share of the service.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::caller::Caller;
use super::locks::locked;
use super::pacing::{Company, Pace, Turn, Work};
use super::problem::{Code, Result};
use crate::store::Bearer;

/// The event streams and waiting calls that one bearer may have open.
const LISTENERS_AT_ONCE: usize = 64;

/// A part of a bearer's share, which goes back when this is dropped. A local caller needs none.
pub(super) type Permit = Option<OwnedSemaphorePermit>;

#[derive(Clone)]
struct Share {
    pace: Arc<Pace>,
    listeners: Arc<Semaphore>,
}

pub(super) struct Allowances {
    rate: NonZeroU32,
    /// Keyed by a hash, because a local caller can make up any number of names of any length.
    requests: DefaultKeyedRateLimiter<u64>,
    hasher: RandomState,
    shares: Mutex<HashMap<Bearer, Share>>,
    company: Option<Arc<Company>>,
}

impl Allowances {
    pub fn new(rate: NonZeroU32, paces: bool) -> Self {
        let requests = RateLimiter::keyed(Quota::per_second(rate));
        Self { rate, requests, hasher: RandomState::new(), shares: Mutex::default(), company: paces.then(Arc::default) }
    }

    /// Counts a request against the bearer of its token, if it has one.
    pub fn count_holder(&self, caller: &Caller) -> Result<()> {
        caller.bearer().map_or(Ok(()), |bearer| self.count(bearer))
    }

    /// Counts a request that has no token against the agent that it names.
    pub fn count_local(&self, caller: &Caller, named: Option<&str>) -> Result<()> {
        if caller.bearer().is_none() { self.count(named) } else { Ok(()) }
    }

    fn count(&self, whom: impl Hash) -> Result<()> {
        self.requests.check_key(&self.hasher.hash_one(whom)).map_err(|_| {
            Code::TooManyRequests.because(format_args!("an agent may make {} requests a second", self.rate))
        })
    }

    /// Waits until the caller may have some work done.
    pub async fn turn(&self, caller: &Caller, work: Work, points: usize) -> Turn {
        let Some(share) = self.share(caller) else { return Turn::default() };
        share.pace.turn(work, points).await
    }

    /// Waits until a body of the caller's may be parsed.
    pub async fn before_parsing(&self, caller: &Caller, bytes: usize) {
        if let Some(share) = self.share(caller) {
            share.pace.before_parsing(bytes).await;
        }
    }

    pub fn listener(&self, caller: &Caller) -> Result<Permit> {
        self.share(caller).map(|share| share.listeners.try_acquire_owned()).transpose().map_err(|_| {
            Code::TooManyRequests.because(format_args!("an agent may have {LISTENERS_AT_ONCE} streams or waits open"))
        })
    }

    /// Forgets the rates of those who have been quiet.
    pub fn tidy(&self) {
        self.requests.retain_recent();
        self.requests.shrink_to_fit();
    }

    fn share(&self, caller: &Caller) -> Option<Share> {
        let (bearer, mut shares) = (caller.bearer()?, locked(&self.shares));
        let number = shares.len();
        let new = || Share {
            pace: Arc::new(Pace::new(number, self.company.clone())),
            listeners: Arc::new(Semaphore::new(LISTENERS_AT_ONCE)),
        };
        Some(shares.entry(bearer.clone()).or_insert_with(new).clone())
    }
}
