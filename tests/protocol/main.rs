//! The shipped rules and the conversation layer, through the public API.

#[path = "../common/mod.rs"]
mod common;

mod activities;
mod advice;
mod chatter;
mod conformance;
mod deals;
mod deals_model;
mod deals_policies;
mod forks;
mod hindsight;
mod history;
mod isolation;
mod moves;
mod parameters;
mod policies;
mod recorded_paths;
mod redelivery;
mod roles;
mod rule_changes;
mod state;
mod timers;
mod transactions;
mod types;
mod views;
