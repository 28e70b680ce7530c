//! Explanations and diagrams, through the library and the binary.

#[path = "../common/mod.rs"]
mod common;

mod activities;
mod commands;
mod conditions;
mod cost;
mod deals;
mod graphs;
mod markup;
mod pictures;
mod proofs;
mod rule_changes;
mod secrecy;
mod sequences;
mod support;
mod timers;
mod why;
mod why_not;
