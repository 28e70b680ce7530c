//! Letting callers in.
//!
//! The gate looks at the store after each request has come, so a token works, and stops working, at once and on every
//! node. Requests that come together share one look.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use tokio::sync::{Mutex, MutexGuard};

use super::caller::Caller;
use super::problem::{Code, Problem, Result};
use crate::store::{Archive, Bearer, Location, StoreError, tokens};

#[derive(Debug)]
pub(super) struct Gate {
    tokens: Mutex<KnownTokens>,
    /// How many looks at the store have been started.
    looks: AtomicU64,
    /// A store that has had a token never opens to everyone again.
    has_seen_tokens: AtomicBool,
    is_remote: bool,
}

/// What was true of the store's tokens when a look started, or later.
#[derive(Debug)]
struct KnownTokens {
    archive: Archive,
    look: u64,
    /// How often they had been changed, or why the look failed.
    changes: Result<u64>,
    /// The working tokens that have been shown, by their hashes.
    bearers: HashMap<[u8; 32], Bearer>,
}

impl Gate {
    pub fn new(location: &Location) -> Result<Self, StoreError> {
        let archive = Archive::at(location)?;
        let (changes, has_seen_tokens) = (Ok(archive.token_changes()?), archive.has_tokens()?.into());
        let tokens = KnownTokens { archive, look: 0, changes, bearers: HashMap::new() }.into();
        Ok(Self { tokens, looks: AtomicU64::new(0), has_seen_tokens, is_remote: location.is_remote() })
    }

    /// Whether the store had had a token at the last look.
    pub fn has_seen_tokens(&self) -> bool {
        self.has_seen_tokens.load(Ordering::SeqCst)
    }

    /// Whether callers are let in with no token.
    pub async fn is_open(&self) -> Result<bool> {
        self.is_open_after(self.looks.load(Ordering::SeqCst)).await
    }

    async fn is_open_after(&self, look: u64) -> Result<bool> {
        if !self.has_seen_tokens() {
            drop(self.tokens_after(look).await?);
        }
        Ok(!self.has_seen_tokens())
    }

    /// The tokens, as of a look that started after the given one.
    async fn tokens_after(&self, look: u64) -> Result<MutexGuard<'_, KnownTokens>> {
        let mut known = self.tokens.lock().await;
        if known.look <= look {
            known.look = self.looks.fetch_add(1, Ordering::SeqCst) + 1;
            let KnownTokens { archive, changes: before, bearers, .. } = &mut *known;
            *before = self.read(|| {
                let changes = archive.token_changes()?;
                if before.as_ref().ok() != Some(&changes) {
                    bearers.clear();
                    self.has_seen_tokens.fetch_or(archive.has_tokens()?, Ordering::SeqCst);
                }
                Ok(changes)
            });
        }
        known.changes.clone().map(|_| known)
    }

    /// A file answers at once. While a server is waited for, another thread takes over this one's other requests.
    fn read<T>(&self, read: impl FnOnce() -> Result<T, StoreError>) -> Result<T> {
        let outcome = if self.is_remote { tokio::task::block_in_place(read) } else { read() };
        // The caller is not known yet, so it is told no more than an agent would be.
        outcome.map_err(Problem::in_store).inspect_err(Problem::report).map_err(Problem::for_agent)
    }

    pub async fn admit(&self, headers: &HeaderMap) -> Result<Caller> {
        let secret = match headers.get(AUTHORIZATION).map(|header| header.to_str().ok()?.split_once(' ')) {
            None => None,
            Some(Some((scheme, secret))) if scheme.eq_ignore_ascii_case("bearer") => Some(secret.trim()),
            Some(_) => return Err(Code::Unauthorized.because("the Authorization header is not `Bearer TOKEN`")),
        };
        let last_look = self.looks.load(Ordering::SeqCst);
        // The other requests that are waiting get this far too, and then the first of them looks for all.
        tokio::task::yield_now().await;
        self.identify(secret, last_look).await
    }

    /// Whether a caller that has been listening for a while would still be let in.
    pub async fn readmit(&self, caller: &Caller) -> Result<()> {
        self.identify(caller.secret(), self.looks.load(Ordering::SeqCst)).await.map(drop)
    }

    async fn identify(&self, secret: Option<&str>, last_look: u64) -> Result<Caller> {
        let Some(secret) = secret else {
            if self.is_open_after(last_look).await? {
                return Ok(Caller::Local);
            }
            let help = "send the header `Authorization: Bearer TOKEN`; `spondeo token issue` makes one";
            return Err(Code::Unauthorized.because("this service needs a token").help(help));
        };
        let hash = tokens::hash(secret);
        let KnownTokens { archive, bearers, .. } = &mut *self.tokens_after(last_look).await?;
        if !bearers.contains_key(&hash) {
            bearers.extend(self.read(|| archive.bearer(secret))?.map(|bearer| (hash, bearer)));
        }
        let bearer =
            bearers.get(&hash).ok_or_else(|| Code::Unauthorized.because("this token is unknown or revoked"))?;
        Ok(Caller::Holder { bearer: bearer.clone(), secret: secret.to_owned() })
    }
}
