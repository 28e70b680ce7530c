//! `spondeo fmt`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueHint};
use serde::Serialize;
use similar::TextDiff;
use spondeo::authoring;
use spondeo::internal::Escaped;

use crate::cli::files::{Skipped, files_in, is_stdin, read_rule_file, write_atomically};
use crate::cli::options::RuleOptions;
use crate::cli::output::{ADDED, DELETED, FAINT, Verdict};
use crate::cli::screen::Screen;

/// Put rule files in the standard layout
#[derive(Args)]
#[command(mut_arg("rules", |rules| rules.hide(true).conflicts_with("files")))]
pub struct Fmt {
    /// Rule files, or folders of .dl files; - formats standard input to standard output
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,

    /// Change nothing: show what would change, and exit 1 if anything would
    #[arg(long)]
    check: bool,

    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    limits: RuleOptions,
}

#[derive(Serialize)]
struct Formatted {
    file: String,
    /// Whether its layout was not the standard one.
    changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    /// What standard input became.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Fmt {
    pub fn run(self, screen: &mut Screen) -> Result<Verdict> {
        screen.use_json_if(self.json)?;
        let (mut skipped, mut any_changed) = (Skipped::default(), false);
        for path in files_in(&self.files, "dl")? {
            let Some(formatted) = skipped.unless_ok(self.format(&path), screen)? else { continue };
            any_changed |= formatted.changed;
            screen.show(&formatted, |out| match &formatted.text {
                // The screen would drop what looks like a style from a file's text.
                Some(text) => io::stdout().write_all(text.as_bytes()),
                None => show(out, &formatted),
            })?;
            screen.flush()?;
        }
        skipped.verdict("formatted", self.check && any_changed)
    }

    fn format(&self, path: &Path) -> Result<Formatted> {
        let file = read_rule_file(path, self.limits.limits())?;
        let (name, text) = (file.name(), authoring::format(&file)?);
        let mut formatted = Formatted { file: name.to_owned(), changed: text != file.text(), diff: None, text: None };
        if self.check {
            let diff = || TextDiff::from_lines(file.text(), &text).unified_diff().header(name, name).to_string();
            formatted.diff = formatted.changed.then(diff);
        } else if is_stdin(path) {
            formatted.text = Some(text);
        } else if formatted.changed {
            write_atomically(path, &text)?;
        }
        Ok(formatted)
    }
}

fn show(out: &mut impl Write, formatted: &Formatted) -> io::Result<()> {
    if formatted.changed && formatted.diff.is_none() {
        writeln!(out, "formatted {}", Escaped(&formatted.file))?;
    }
    for line in formatted.diff.iter().flat_map(|diff| diff.lines()) {
        let style = match line.chars().next() {
            Some('+') => ADDED,
            Some('-') => DELETED,
            Some('@') => FAINT,
            _ => anstyle::Style::new(),
        };
        writeln!(out, "{style}{}{style:#}", Escaped(line))?;
    }
    Ok(())
}
