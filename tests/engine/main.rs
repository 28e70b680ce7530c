//! The rule language and its evaluation, through the public API.

#[path = "../common/mod.rs"]
mod common;

mod bulk;
mod clock;
mod cost;
mod diagnostics;
mod host_json;
mod json_logs;
mod language;
mod limits;
mod misreadings;
mod naive;
mod narrow;
mod random_programs;
mod values;
mod weak;
