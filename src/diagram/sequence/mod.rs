//! A conversation as Figure 6 of "Bringing Coherence to Agent Conversations" draws it: lifelines, utterances, and
//! beside them the life of each commitment.

mod commitments;
mod lifelines;
mod mermaid;
mod model;
mod svg;
mod trace;

pub use model::{Endpoint, Lifetime, Row, RowKind, Sequence};
pub use trace::MOST_MARKS;
