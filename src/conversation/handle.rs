//! Short names for open proposals and held commitments.
//!
//! A handle is a hash of what both parties see: the conversation, the two agents, and the operation or the commitment
//! with its terms. So it is kept nowhere, is the same in every store and replay, and tells neither party anything new.
//!
//! A proposal's handle has 124 bits. With fewer, a proposer could find two deals that share one, and swap one for the
//! other before the reply comes. A commitment's terms change only by agreement, so its handle can spare its first
//! digits for a hash without the terms, which tells a handle that is out of date from one that never was.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::values::{Text, Value};

const PROPOSAL: &str = "p_";
const COMMITMENT: &str = "c_";
const ALPHABET: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
const DIGITS: usize = 24;
/// How many digits of a commitment's handle do not depend on its terms.
const LASTING_DIGITS: usize = 8;

/// The name of an open proposal, which starts with `p_`, or of a held commitment, which starts with `c_`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
#[serde(try_from = "Text")]
pub struct Handle(Text);

/// Text that is not a [`Handle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a handle is `{PROPOSAL}` or `{COMMITMENT}`, and then {DIGITS} digits and lower-case letters")]
pub struct HandleError;

/// Where a proposal or a commitment is: its conversation, and the two agents, sorted.
pub(super) type Pair<'a> = (&'a str, &'a [Text]);

impl Handle {
    pub(super) fn of_proposal(pair: Pair<'_>, operation: &Value) -> Self {
        Self(PROPOSAL.chars().chain(digits(&(pair, operation))).collect())
    }

    pub(super) fn of_commitment(pair: Pair<'_>, debt: (&str, &str, &Value), terms: Option<&Value>) -> Self {
        let lasting = digits(&(pair, debt)).take(LASTING_DIGITS);
        Self(COMMITMENT.chars().chain(lasting.chain(digits(&(pair, debt, terms))).take(DIGITS)).collect())
    }

    /// Whether it names a proposal, and not a commitment.
    pub fn is_of_proposal(&self) -> bool {
        self.0.starts_with(PROPOSAL)
    }

    /// Whether two handles name one commitment, on the same terms or on others.
    pub(super) fn has_commitment_of(&self, other: &Self) -> bool {
        let length = COMMITMENT.len() + LASTING_DIGITS;
        self.0[..length] == other.0[..length]
    }
}

/// Each value has one JSON text, and no other value has the same.
fn digits<T: Serialize>(named: &T) -> impl Iterator<Item = char> + use<T> {
    let hash = Sha256::digest(serde_json::to_vec(named).unwrap_or_default());
    let number = hash.iter().take(16).fold(0_u128, |number, &byte| number << 8 | u128::from(byte));
    // Each half of the digits fits in 64 bits, where dividing is far cheaper.
    const BASE: u64 = ALPHABET.len() as u64;
    const HALF: u128 = BASE.pow(DIGITS as u32 / 2) as u128;
    let quotients = |half: u128| std::iter::successors(Some(half as u64), |rest| Some(rest / BASE)).take(DIGITS / 2);
    let halves = [number % HALF, number / HALF % HALF];
    halves.into_iter().flat_map(quotients).map(|rest| char::from(ALPHABET[(rest % BASE) as usize]))
}

impl FromStr for Handle {
    type Err = HandleError;

    fn from_str(text: &str) -> Result<Self, HandleError> {
        let digits = text.strip_prefix(PROPOSAL).or(text.strip_prefix(COMMITMENT)).ok_or(HandleError)?;
        let is_whole = digits.len() == DIGITS && digits.bytes().all(|digit| ALPHABET.contains(&digit));
        if is_whole { Ok(Self(text.into())) } else { Err(HandleError) }
    }
}

impl TryFrom<Text> for Handle {
    type Error = HandleError;

    fn try_from(text: Text) -> Result<Self, HandleError> {
        text.parse()
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Self {
        Self::Text(handle.0)
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// Two agents as a [`Pair`] has them.
pub(super) fn sorted(one: &str, other: &str) -> [Text; 2] {
    [one.min(other).into(), one.max(other).into()]
}
