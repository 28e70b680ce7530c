//! Why something holds, and why not.
//!
//! ```
//! use spondeo::explain::Depth;
//! use spondeo::{Engine, Rules};
//!
//! let mut engine = Engine::new(&Rules::load(["pfp"])?)?;
//! engine.apply(&"alice -> bob: propose add(bob, alice, get_time)".parse()?)?;
//! engine.apply(&"bob -> alice: accept add(bob, alice, get_time)".parse()?)?;
//!
//! let why = engine.view().why("commitment(_, _, bob, alice, get_time)", Depth::BRIEF)?;
//! assert_eq!(
//!     why.summary,
//!     ["bob owes alice get_time: Policy 3, because utterance 2 accepted what utterance 1 proposed"]
//! );
//! # Ok::<(), spondeo::Error>(())
//! ```
//!
//! Steps record no proofs. An explanation is searched for afterwards, in the rules: first in the present, and then in
//! each step that the present rests on, which is replayed from history.

pub(crate) mod explanation;
mod grounds;
mod nearness;
pub(crate) mod question;
mod search;
mod text;

pub use explanation::{Cited, CitedRule, CitedTimer, Depth, Explanation, Node, Reason};
pub(crate) use question::refusal;
