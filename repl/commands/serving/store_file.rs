//! The option that names a store.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use spondeo::Rules;
use spondeo::internal::{Archive, Edition, Escaped};
use spondeo::store::store_name;

use crate::cli::options::RuleOptions;
use crate::cli::output;

#[derive(Args)]
pub struct StoreFile {
    /// The store: a file, or a URL such as postgres://user@host/database?store=name
    #[arg(env = "SPONDEO_STORE", hide_env_values = true)]
    #[arg(long = "store", short = 's', value_name = "STORE", default_value = "spondeo.db", value_hint = ValueHint::FilePath)]
    pub path: PathBuf,
}

impl StoreFile {
    pub fn name(&self) -> String {
        store_name(&self.path)
    }

    /// Says on standard error if the rules in force have a built-in whose text has changed since.
    pub fn note_outdated_built_ins(&self, editions: &[Edition]) {
        let outdated = editions.last().map(Edition::outdated_built_ins).unwrap_or_default();
        if outdated.is_empty() {
            return;
        }
        let name = self.name();
        let command =
            format!("spondeo change-rules --store={} --update-built-ins", shlex::try_quote(&name).unwrap_or_default());
        output::note(format_args!(
            "note: this release has a newer text of {} than the store runs under. To take it up, run\n  {} --apply\nWithout --apply, that only shows what differs.",
            outdated.join(", "),
            Escaped(&command),
        ));
    }

    /// Opens it to read, which a running service does not hinder.
    pub fn archive(&self) -> Result<Archive> {
        Archive::open(&self.path).with_context(|| self.name())
    }
}

/// The rules that `--rules` names. With none, a store runs under its own.
pub fn named_rules(options: &RuleOptions) -> Result<Option<Rules>> {
    options.are_given().then(|| options.load(&[])).transpose()
}
