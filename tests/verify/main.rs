//! Verifying scenarios, through the binary and the library.

#[path = "../../examples/contract_net/choices.rs"]
mod choices;
#[path = "../common/mod.rs"]
mod common;
#[path = "../../examples/table_agent/dialogue.rs"]
mod dialogue;
#[path = "../../examples/contract_net/manager.rs"]
mod manager;

mod counts;
mod deals;
mod differential;
mod export;
mod failures;
mod game;
mod groups;
mod hidden_faults;
mod refusals;
mod shipped;
mod soundness;
mod timers;

use std::path::Path;

use serde_json::Value as Json;
use spondeo::verify::Report;

/// Bounds that leave Contract Net a few dozen states for each bidder.
const TIGHT: [&str; 6] = ["--counters", "0", "--bound", "refusals=0", "--bound", "cancellations=0"];

/// The exit status and the report of `spondeo verify --json`.
fn verify_in(folder: &Path, arguments: &[&str]) -> (i32, Json) {
    let ran = common::spondeo_in(folder, &[&["verify", "--json"], arguments].concat(), "");
    (ran.status, serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}")))
}

fn verify(arguments: &[&str]) -> (i32, Json) {
    verify_in(&common::project(""), arguments)
}

/// The kinds of the checks that fail.
fn failed(report: &Json) -> Vec<&str> {
    let checks = report["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["result"] == "fails").map(|check| check["kind"].as_str().unwrap()).collect()
}

/// A scenario in which alice may ask bob the time, under the `ask_time.dl` beside it or else the built-in one.
fn asking(more: &str) -> String {
    format!("import ask_time.\nplays(alice, asker).\nplays(bob, teller).\noption(bob, alice, get_time).\n{more}\n")
}

/// What a report says of the whole, however that was explored. Of several shortest runs, any may be given.
fn gist(report: &Report) -> Json {
    let mut json = serde_json::to_value(report).unwrap();
    for count in ["states", "transitions"] {
        json[count] = json["independent"][count].as_str().map_or_else(|| json[count].to_string(), str::to_owned).into();
    }
    for check in json["checks"].as_array_mut().unwrap() {
        if let Some(run) = check["counterexample"].as_str() {
            (check["counterexample"], check["reason"]) = (run.lines().count().into(), Json::Null);
        }
    }
    (json["independent"], json["trials"], json["loop"]) = (Json::Null, Json::Null, json["loop"].is_null().into());
    json
}
