//! Who is calling, and what that lets them do.

use super::problem::{Code, Problem, Result};
use crate::store::Bearer;
use crate::values::{Name, Text};

/// Someone whom the gate has let in.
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
