//! Pictures, as self-contained SVG or as Mermaid.
//!
//! ```
//! use spondeo::{Engine, Rules};
//!
//! let rules = Rules::load(["contract_net"])?;
//! assert!(rules.activities()[0].mermaid().starts_with("flowchart"));
//!
//! let mut engine = Engine::new(&rules)?;
//! engine.apply(&"ann -> bob: propose add(bob, ann, offer(roof))".parse()?)?;
//! let sequence = engine.seen_by("bob").diagram("main")?;
//! assert_eq!(sequence.commitments[0].added.by, ["1A"]);
//! assert!(sequence.svg().contains("bob owes ann reply(add(bob, ann, offer(roof)))"));
//! # Ok::<(), spondeo::Error>(())
//! ```
//!
//! A conversation is a [`Sequence`], an activity is an [`ActivityInfo`](crate::analysis::ActivityInfo), and anything else that
//! has nodes and edges is a [`Graph`].

mod activity;
mod canvas;
pub(crate) mod graph;
mod mermaid;
pub(crate) mod sequence;
mod text;

pub use graph::{Graph, NodeId, Shape};
pub use sequence::Sequence;
