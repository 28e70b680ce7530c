//! The store through the library, and the service through the real binary.

#![cfg(all(unix, feature = "cli", feature = "service"))]

#[path = "../common/mod.rs"]
mod common;

mod access;
mod admission;
mod advice;
mod approval;
mod built_ins;
mod commands;
mod damage;
mod deals;
mod docs;
mod durability;
mod events;
mod faults;
mod handles;
mod harness;
mod limits;
mod mcp;
mod mcp_results;
mod mcp_schemas;
mod migration;
mod nodes;
mod numbers;
mod openapi;
mod origins;
mod outside;
mod overdue;
mod own_history;
mod paging;
mod postgres;
mod privacy;
mod python;
mod reading;
mod repeats;
mod rule_changes;
mod speaking;
mod store;
mod timers;
mod transport;
