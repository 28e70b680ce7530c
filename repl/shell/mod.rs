//! The REPL.
//!
//! Lines come from a [`terminal`] or a [`pipe`], are gathered into whole entries by [`input`], and are carried out by
//! the [`interpreter`] on the parts of a [`Shell`]. Its [`Backend`] is a store, or a [`Session`] that can undo them.

mod backend;
mod commands;
mod completion;
mod focus;
mod input;
mod interpreter;
mod lines;
mod names;
mod pipe;
mod position;
mod revising;
mod saving;
mod session;
mod setup;
mod state;
#[cfg(feature = "store")]
mod store_session;
mod tally;
mod terminal;
mod words;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};
use spondeo::authoring::Transcript;

use self::backend::Backend;
use self::session::Session;
use self::setup::Setup;
use self::state::Shell;
use crate::cli::options::RuleOptions;
use crate::cli::output::Verdict;
use crate::cli::screen::{Format, Screen};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    rules: RuleOptions,

    /// Start where this .jsonl log or .conv transcript ends
    #[arg(long, short, value_name = "LOG", value_hint = ValueHint::FilePath)]
    log: Option<PathBuf>,

    /// Answer each entry with lines of JSON, of which the last has the key `end`
    #[arg(long)]
    json: bool,

    /// Keep what is said in this store, a file or a postgres:// URL, and carry on from what it holds
    #[cfg(feature = "store")]
    #[arg(long, value_name = "STORE", conflicts_with = "log", value_hint = ValueHint::FilePath)]
    store: Option<PathBuf>,
}

impl Options {
    pub fn run(self) -> Result<Verdict> {
        let screen = Screen::new(if self.json { Format::Dialogue } else { Format::Text });
        let shell = Shell::new(self.backend(&screen)?, screen);
        if io::stdin().is_terminal() { terminal::run(shell) } else { pipe::run(shell) }
    }

    fn backend(&self, screen: &Screen) -> Result<Backend> {
        let limits = self.rules.limits();
        #[cfg(feature = "store")]
        if let Some(path) = &self.store {
            let rules = self.rules.are_given().then(|| self.rules.load(&[])).transpose()?;
            let mut store = spondeo::store::Store::open(path, rules.as_ref(), limits).map_err(|error| {
                anyhow::Error::new(error).context(format!("cannot open {}", spondeo::store::store_name(path)))
            })?;
            store.explore(|engine| engine.set_interrupt(screen.interrupt()));
            return Ok(Backend::Store(Box::new(store_session::StoreSession::new(store))));
        }
        let log = self.log.as_ref().map(|path| Transcript::open(path, limits)).transpose()?;
        let named = log.as_ref().map_or(&[][..], |log| &log.rules);
        let rules = self.rules.load(named)?;
        let mut session = Session::new(Setup::of(self.rules.names(named), &rules), &rules, limits, screen.interrupt())?;
        session.ignores_carried_rules = self.rules.are_given();
        if let Some(log) = log {
            session.load(log, None)?;
        }
        Ok(Backend::Memory(Box::new(session)))
    }
}
