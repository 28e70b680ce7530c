//! Why a scenario could not be verified, one way or the other.

use super::budget::Limit;
use crate::conversation::Error;
use crate::syntax::{Diagnostic, Diagnostics};
use crate::values::Name;

/// The verifier could not do its job. A fault that it finds in a protocol is no error: it is in the report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// The scenario, its rules or a goal were refused.
    #[error(transparent)]
    Refused(#[from] Diagnostics),
    /// The engine failed.
    #[error(transparent)]
    Engine(#[from] Error),
    /// A limit was reached, so there is no whole graph to answer from.
    #[error("incomplete: {0}")]
    Incomplete(#[from] Limit),
    /// What the agent may say depends on what it cannot witness, so no table can tell it.
    #[error(
        "no table can be made for {}: on its turn while {holding}, whatever it might say is ruled out by \
         something that it may not have witnessed",
        Name(.agent)
    )]
    Blind {
        /// The agent.
        agent: String,
        /// The commitments that it then shares.
        holding: String,
    },
    /// No agent has this role or name.
    #[error("the scenario has no role or agent {}; its roles are {known}", Name(.asked))]
    UnknownRole {
        /// What was asked for.
        asked: String,
        /// The roles that there are.
        known: String,
    },
}

pub(super) fn refusal(problem: Diagnostic) -> VerifyError {
    Diagnostics::from(problem).into()
}
