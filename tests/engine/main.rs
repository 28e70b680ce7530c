//! The rule language and its evaluation, through the public API.

#[path = "../common/mod.rs"]
mod common;

mod alternatives;
mod bulk;
mod clock;
mod cost;
mod data_files;
mod diagnostics;
mod functions;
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
