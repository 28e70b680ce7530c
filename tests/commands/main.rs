//! `run`, `query`, `moves`, `what-if` and `lower`, through the binary.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/promises.rs"]
mod promises;

mod asking;
mod bad_input;
mod carried_rules;
mod deals;
mod pipes;
mod timers;
