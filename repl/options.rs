//! The options that several commands share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueHint};
use spondeo::internal::{BUILT_INS, DEFAULT_RULES};
use spondeo::{Limits, Loader, Rules};

use crate::cli::output;

#[derive(Args, Clone, Debug, Default)]
pub struct RuleOptions {
    /// A rule file, or a built-in: deals, pfp, approval, ask_time, contract_net. May repeat [default: those that the log carries or names, or deals]
    #[arg(long, short, value_name = "R", value_hint = ValueHint::FilePath)]
    pub rules: Vec<PathBuf>,

    /// Set a limit: work, facts, depth, size, points, timers, line or file. May repeat
    #[arg(long = "limit", value_name = "NAME=NUMBER", value_parser = parse_limit)]
    limits: Vec<(String, u64)>,
}

fn parse_limit(text: &str) -> Result<(String, u64), String> {
    let (name, number) = text.split_once('=').ok_or("write it as NAME=NUMBER, such as work=1000000000")?;
    let setting = (name.to_owned(), number.replace('_', "").parse::<u64>().map_err(|cause| cause.to_string())?);
    match limits_with(std::slice::from_ref(&setting)).map_err(|cause| cause.to_string())? {
        limits if limits.depth > Limits::DEEPEST => Err(format!("depth is at most {}", Limits::DEEPEST)),
        _ => Ok(setting),
    }
}

fn limits_with(settings: &[(String, u64)]) -> serde_json::Result<Limits> {
    serde_json::from_value(settings.iter().cloned().collect())
}

impl RuleOptions {
    pub fn limits(&self) -> Limits {
        limits_with(&self.limits).unwrap_or_default()
    }

    /// The limits that were set or, if none was, these.
    pub fn limits_or(&self, usual: Limits) -> Limits {
        if self.limits.is_empty() { usual } else { self.limits() }
    }

    /// Whether `--rules` was given, which replaces all that a log carries or names.
    pub fn are_given(&self) -> bool {
        !self.rules.is_empty()
    }

    /// The rules named on the command line, or else the fallback, or else the default.
    pub fn names(&self, fallback: &[PathBuf]) -> Vec<PathBuf> {
        let named = [self.rules.as_slice(), fallback].into_iter().find(|names| !names.is_empty());
        named.map_or_else(|| vec![DEFAULT_RULES.into()], <[PathBuf]>::to_vec)
    }

    /// Loads [`RuleOptions::names`], and shows any warnings.
    pub fn load(&self, fallback: &[PathBuf]) -> Result<Rules> {
        let rules = self.names(fallback).into_iter().fold(Loader::new().limits(self.limits()), Loader::add).finish()?;
        rules.warnings().iter().for_each(|warning| output::note(warning.render(output::stderr_has_colour()) + "\n"));
        Ok(rules)
    }
}

/// Resolves a name from a transcript's `rules` line, whose paths start at the transcript's folder.
pub fn beside(transcript: &Path, name: &str) -> PathBuf {
    match transcript.parent() {
        Some(folder) if BUILT_INS.iter().all(|(built_in, _)| *built_in != name) => folder.join(name),
        _ => name.into(),
    }
}
