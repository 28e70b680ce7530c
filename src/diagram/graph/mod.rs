//! Any directed graph with labels, such as a state machine.
//!
//! It is drawn in layers from top to bottom, after Sugiyama: `layers` puts nodes and labels into layers and orders
//! them, `spacing` spreads each layer out, and `svg` draws the result.

mod layers;
mod model;
mod spacing;
mod svg;

pub use model::{Graph, MOST_GRAPH_PARTS, NodeId, Shape};
