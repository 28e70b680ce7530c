//! The REPL, through a pipe and through a terminal.

#![cfg(feature = "cli")]

mod carried_rules;
#[path = "../common/mod.rs"]
mod common;
mod conversing;
mod input;
mod json;
#[path = "../common/promises.rs"]
mod promises;
mod reasoning;
mod rules;
mod saving;
#[cfg(feature = "store")]
mod store;
#[cfg(unix)]
mod terminal;
mod timers;
mod verifying;

use std::path::Path;

use common::{folder, spondeo_in};

const ASK: &str = "alice -> bob: propose add(bob, alice, get_time) by 10";
const AGREE: &str = "bob -> alice: accept add(bob, alice, get_time)";

/// What the last of some entries prints. None of them may fail.
#[track_caller]
fn answer(entries: &[&str]) -> String {
    answer_in(folder(&[]).path(), &[], entries)
}

#[track_caller]
fn answer_in(folder: &Path, arguments: &[&str], entries: &[&str]) -> String {
    let ran = last_entry(folder, arguments, entries);
    assert!(ran.status < 2, "{}", ran.stderr);
    ran.stdout
}

/// Runs entries, and keeps of the standard output only what the last one prints.
fn last_entry(folder: &Path, arguments: &[&str], entries: &[&str]) -> common::Ran {
    let (last, before) = entries.split_last().unwrap();
    let ran = spondeo_in(folder, arguments, [before, &["Last = entry", last]].concat().join("\n"));
    let (_, stdout) = ran.stdout.split_once("Last = entry\n").unwrap_or_else(|| panic!("{ran:?}"));
    common::Ran { stdout: stdout.to_owned(), ..ran }
}
