//! `spondeo._native`: the library as Python sees it. `spondeo/_native.pyi` documents it.
//!
//! A result keeps the library's own data, and makes Python objects only of the attributes that are read. All work on
//! an engine goes through [`calls::released`], and all recursion over a value through [`stack::with_stack`].

#![warn(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod backend;
mod calls;
mod data;
mod engine;
mod failure;
mod game;
mod moves;
mod question;
mod results;
mod rules;
mod sharing;
mod speech;
mod stack;
mod utterances;
mod values;
mod verify;
mod view;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        engine::{Engine, WhatIf},
        game::Game,
        moves::{Duty, Move, Moves},
        question::parse_question,
        results::{
            Change, Commitment, Explanation, Notice, Obligation, Overdue, Proposal, Step, Turn, Update, Violation,
        },
        rules::Rules,
        utterances::{Advice, Point, Said, Utterance},
        values::{Compound, parse_value, to_json, to_value},
        verify::explore,
        view::View,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        spondeo::internal::set_interrupt_check(crate::calls::should_stop);
        module.setattr("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Runs the `spondeo` command, and gives its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let status = py.detach(|| crate::stack::with_stack(|| spondeo::cli::run(arguments)));
        // Only a Rust program's own `main` does this by itself.
        _ = std::io::stdout().flush();
        status
    }
}
