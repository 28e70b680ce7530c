//! Who is calling, and what that lets them do.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;

use super::locks::locked;
use super::problem::{Code, Problem, Result};
use crate::store::{Archive, Bearer, StoreError};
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

/// Lets callers in. It asks the store each time, so a token works, and stops working, at once.
#[derive(Debug)]
pub(super) struct Gate {
    archive: Mutex<Archive>,
    /// A store that has had a token never opens to everyone again.
    has_seen_tokens: AtomicBool,
}

impl Gate {
    pub fn new(archive: Archive) -> Self {
        Self { archive: Mutex::new(archive), has_seen_tokens: AtomicBool::new(false) }
    }

    pub fn needs_tokens(&self) -> Result<bool, StoreError> {
        if !self.has_seen_tokens.load(Ordering::Relaxed) && locked(&self.archive).has_tokens()? {
            self.has_seen_tokens.store(true, Ordering::Relaxed);
        }
        Ok(self.has_seen_tokens.load(Ordering::Relaxed))
    }

    /// Whether callers are let in with no token.
    pub fn is_open(&self) -> Result<bool> {
        Ok(!self.needs_tokens().map_err(unexplained)?)
    }

    pub fn admit(&self, headers: &HeaderMap) -> Result<Caller> {
        let Some(header) = headers.get(AUTHORIZATION) else { return self.identify(None) };
        match header.to_str().ok().and_then(|header| header.split_once(' ')) {
            Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => self.identify(Some(secret.trim())),
            _ => Err(Code::Unauthorized.because("the Authorization header is not `Bearer TOKEN`")),
        }
    }

    /// Whether a caller that has been listening for a while would still be let in.
    pub fn readmit(&self, caller: &Caller) -> Result<()> {
        self.identify(caller.secret()).map(drop)
    }

    fn identify(&self, secret: Option<&str>) -> Result<Caller> {
        let Some(secret) = secret else {
            if !self.is_open()? {
                let help = "send the header `Authorization: Bearer TOKEN`; `spondeo token issue` makes one";
                return Err(Code::Unauthorized.because("this service needs a token").help(help));
            }
            return Ok(Caller::Local);
        };
        let bearer = locked(&self.archive).bearer(secret).map_err(unexplained)?;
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
