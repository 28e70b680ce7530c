//! Spondeo tells software agents who owes what to whom, whose turn it is, what each may say next, and why.
//!
//! Load [`Rules`], give them to an [`Engine`], and apply [`Utterance`]s:
//!
//! ```
//! use spondeo::{Engine, Operation, Point, Rules, Utterance};
//!
//! let mut engine = Engine::new(&Rules::load(["ask_time"])?)?;
//! let get_time = Operation::add("bob", "alice", "get_time");
//!
//! let step = engine.apply(&Utterance::new("alice", "bob", [Point::propose(get_time.clone()).by(10)]))?;
//! assert_eq!(step.turn, ["bob"]);
//!
//! let step = engine.apply(&Utterance::new("bob", "alice", [Point::Accept(get_time)]))?;
//! assert_eq!(step.added[0].to_string(), "bob owes alice get_time");
//! assert_eq!(step.added[0].by, ["3"]);
//!
//! assert_eq!(engine.query("turn(main, Agent)")?.to_string(), "Agent = bob\n");
//! # Ok::<(), spondeo::Error>(())
//! ```

#![warn(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

// The command names the library as any other program does.
#[cfg(feature = "cli")]
extern crate self as spondeo;

mod analysis;
pub mod authoring;
#[cfg(feature = "cli")]
#[doc(hidden)]
#[path = "../repl/mod.rs"]
pub mod cli;
mod conversation;
pub mod diagram;
#[cfg(feature = "cli")]
mod editor;
mod engine;
pub mod explain;
#[doc(hidden)]
pub mod internal;
mod interrupt;
mod limits;
mod log;
#[cfg(feature = "service")]
pub mod service;
#[cfg(feature = "store")]
pub mod store;
mod syntax;
mod values;
pub mod verify;

pub use analysis::{Loader, RuleFile, RuleInfo, Rules, Takes};
pub use conversation::*;
pub use engine::{Cause, EvalError};
pub use limits::Limits;
pub use log::{
    Comparison, Difference, Entry, Expectation, Findings, Line, LineReader, LogError, LogReader, Outcome, RuleChange,
};
pub use syntax::{Diagnostic, Diagnostics, Place, Severity, Source};
pub use values::{Kind, Meta, Number, NumberError, Record, Text, Value};

/// The guide's examples run as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;
