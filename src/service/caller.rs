//! Who is calling, and what that lets them do.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;

use super::locks::locked;
use super::problem::{Code, Problem, Result};
use crate::store::{Archive, Bearer, StoreError, tokens};
use crate::values::{Name, Text};

/// Someone whom the [`Gate`] has let in.
#[derive(Clone, Debug)]
pub(super) enum Caller {
    /// A program on this machine, while the store has no tokens.
    Local,
    Holder {
        bearer: Bearer,
        secret: String,
    },
}

impl Caller {
    pub fn bearer(&self) -> Option<&Bearer> {
        if let Self::Holder { bearer, .. } = self { Some(bearer) } else { None }
    }

    pub fn secret(&self) -> Option<&str> {
        if let Self::Holder { secret, .. } = self { Some(secret) } else { None }
    }

    /// The agent that its token confines it to.
    pub fn agent(&self) -> Option<&Text> {
        if let Some(Bearer::Agent(agent)) = self.bearer() { Some(agent) } else { None }
    }

    /// The agent through whose eyes it reads, having asked for these. With none, it reads everything.
    pub fn viewer(&self, asked: Option<&str>) -> Result<Option<Text>> {
        match (self.agent(), asked) {
            (Some(own), Some(asked)) if own != asked => {
                Err(Code::Forbidden.because(format_args!("this token is {}'s, not {}'s", Name(own), Name(asked))))
            }
            (own, asked) => Ok(own.cloned().or(asked.map(Text::from))),
        }
    }

    pub fn may_change_things(&self) -> Result<()> {
        match self.bearer() {
            Some(Bearer::Auditor) => {
                Err(Code::Forbidden.because("an auditor's token reads everything and says nothing"))
            }
            _ => Ok(()),
        }
    }

    /// A problem as this caller may read it.
    pub fn is_told(&self, problem: Problem) -> Problem {
        problem.report();
        if self.agent().is_some() { problem.for_agent() } else { problem }
    }
}

/// Lets callers in. It looks at the store after each request has come, so a token works, and stops working, at once.
/// Requests that come together share one look.
#[derive(Debug)]
pub(super) struct Gate {
    tokens: Mutex<KnownTokens>,
    /// How many looks at the store have been started.
    looks: AtomicU64,
    /// A store that has had a token never opens to everyone again.
    has_seen_tokens: AtomicBool,
}

/// What was true of the store's tokens when a look started, or later.
#[derive(Debug)]
struct KnownTokens {
    archive: Archive,
    look: u64,
    changes: Option<u64>,
    /// The working tokens that have been shown, by their hashes.
    bearers: HashMap<[u8; 32], Bearer>,
}

impl KnownTokens {
    fn bearer(&mut self, secret: &str) -> Result<Option<Bearer>, StoreError> {
        let hash = tokens::hash(secret);
        if !self.bearers.contains_key(&hash) {
            self.bearers.extend(self.archive.bearer(secret)?.map(|bearer| (hash, bearer)));
        }
        Ok(self.bearers.get(&hash).cloned())
    }
}

impl Gate {
    pub fn new(archive: Archive) -> Self {
        let tokens = KnownTokens { archive, look: 0, changes: None, bearers: HashMap::new() };
        Self { tokens: Mutex::new(tokens), looks: AtomicU64::new(0), has_seen_tokens: AtomicBool::new(false) }
    }

    pub fn needs_tokens(&self) -> Result<bool, StoreError> {
        self.needs_tokens_after(self.looks.load(Ordering::SeqCst))
    }

    fn needs_tokens_after(&self, look: u64) -> Result<bool, StoreError> {
        if !self.has_seen_tokens.load(Ordering::SeqCst) {
            drop(self.tokens_after(look)?);
        }
        Ok(self.has_seen_tokens.load(Ordering::SeqCst))
    }

    /// The tokens, as of a look that started after the given one.
    fn tokens_after(&self, look: u64) -> Result<MutexGuard<'_, KnownTokens>, StoreError> {
        let mut known = locked(&self.tokens);
        if known.look <= look {
            let look = self.looks.fetch_add(1, Ordering::SeqCst) + 1;
            let changes = Some(known.archive.token_changes()?);
            if changes != known.changes {
                known.bearers.clear();
                self.has_seen_tokens.fetch_or(known.archive.has_tokens()?, Ordering::SeqCst);
            }
            (known.look, known.changes) = (look, changes);
        }
        Ok(known)
    }

    /// Whether callers are let in with no token.
    pub fn is_open(&self) -> Result<bool> {
        Ok(!self.needs_tokens().map_err(unexplained)?)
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
        self.identify(secret, last_look)
    }

    /// Whether a caller that has been listening for a while would still be let in.
    pub fn readmit(&self, caller: &Caller) -> Result<()> {
        self.identify(caller.secret(), self.looks.load(Ordering::SeqCst)).map(drop)
    }

    fn identify(&self, secret: Option<&str>, last_look: u64) -> Result<Caller> {
        let Some(secret) = secret else {
            if self.needs_tokens_after(last_look).map_err(unexplained)? {
                let help = "send the header `Authorization: Bearer TOKEN`; `spondeo token issue` makes one";
                return Err(Code::Unauthorized.because("this service needs a token").help(help));
            }
            return Ok(Caller::Local);
        };
        let bearer = self.tokens_after(last_look).and_then(|mut known| known.bearer(secret)).map_err(unexplained)?;
        let bearer = bearer.ok_or_else(|| Code::Unauthorized.because("this token is unknown or revoked"))?;
        Ok(Caller::Holder { bearer, secret: secret.to_owned() })
    }
}

/// The caller is not known yet, so it is told no more than an agent would be.
fn unexplained(error: StoreError) -> Problem {
    let problem = Problem::from(error);
    problem.report();
    problem.for_agent()
}
