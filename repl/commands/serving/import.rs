//! `spondeo import`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};

use spondeo::internal::Imported;
use spondeo::{Line, LogReader};

use super::store_file::{StoreFile, named_rules};
use crate::cli::options::{self, RuleOptions};
use crate::cli::output::{self, Verdict};
use crate::cli::render::counted;

const RULES: &str = "A rule file, or a built-in, to use in place of the log's rules. May repeat [default: the store's own, or for a new store the log's, or deals]";

/// Add a log to a store, whole or not at all. As in a replay, its times are trusted and violations are recorded
#[derive(Args)]
#[command(mut_arg("rules", |rules| rules.help(RULES)))]
pub struct Import {
    /// A .jsonl log or a .conv transcript; - is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    log: PathBuf,

    #[command(flatten)]
    store: StoreFile,

    #[command(flatten)]
    rules: RuleOptions,
}

impl Import {
    pub fn run(self) -> Result<Verdict> {
        let (name, input): (_, Box<dyn Read + Send>) = if self.log == Path::new("-") {
            ("<stdin>".to_owned(), Box::new(io::stdin()))
        } else {
            let name = spondeo::store::store_name(&self.log);
            (name.clone(), Box::new(File::open(&self.log).with_context(|| format!("cannot read {name}"))?))
        };
        let mut lines = LogReader::new(&name, input).limits(self.rules.limits()).lines().peekable();
        let mut named = Vec::new();
        while let Some(Ok((_, Line::Rules(names)))) = lines.next_if(|it| matches!(it, Ok((_, Line::Rules(_))))) {
            named.extend(names.iter().map(|name| options::beside(&self.log, name)));
        }
        let given = named_rules(&self.rules)?;
        let named = (given.is_none() && !named.is_empty()).then(|| self.rules.load(&named)).transpose()?;
        let import = spondeo::internal::Import::begin(&self.store.path, given.as_ref(), self.rules.limits());
        let mut import = import.with_context(|| self.store.name())?;
        let add_all = || -> Result<()> {
            named.iter().try_for_each(|rules| import.expect_rules(rules)).with_context(|| name.clone())?;
            for line in lines {
                match line? {
                    (number, Line::Entry(entry)) => {
                        import.enter(entry).with_context(|| format!("{name}, line {number}"))?
                    }
                    (number, Line::Rules(_)) => {
                        bail!("{name}, line {number}: a `rules` line must come before all others")
                    }
                    _ => {}
                }
            }
            Ok(())
        };
        add_all().inspect_err(|_| output::note("nothing was imported"))?;
        let (_store, counts) = import.finish().with_context(|| self.store.name())?;
        report(counts)?;
        Ok(Verdict::finding_if(counts.violations + counts.failed_timers > 0))
    }
}

fn report(Imported { utterances, repeats, violations, failed_timers, .. }: Imported) -> io::Result<()> {
    let (utterances, mut out) = (counted(utterances, "utterance", "utterances"), output::report(false));
    write!(out, "{utterances} imported, with {}", counted(violations, "violation", "violations"))?;
    if failed_timers > 0 {
        write!(out, "; {} failed", counted(failed_timers, "timer", "timers"))?;
    }
    if repeats > 0 {
        write!(out, "; {repeats} with the same id and content skipped")?;
    }
    writeln!(out).and_then(|()| out.flush())
}
