//! `spondeo check`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};
use spondeo::Severity;
use spondeo::authoring::{self, Checked};
use spondeo::internal::BUILT_INS;

use crate::cli::files::{Skipped, files_in, read_rule_file};
use crate::cli::options::RuleOptions;
use crate::cli::output::{STRONG, Verdict};
use crate::cli::render::counted;
use crate::cli::screen::Screen;

const BESIDE: &str = "A rule file or built-in to check them beside. May repeat [default: deals, if they use it]";

/// Report every problem with some rule files, taken as one program
#[derive(Args)]
#[command(mut_arg("rules", |rules| rules.help(BESIDE)))]
pub struct Check {
    /// Rule files, built-ins, or folders of .dl files; - is standard input
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    rules: RuleOptions,

    /// Print one JSON object for each problem, and nothing else
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self, screen: &mut Screen) -> Result<Verdict> {
        screen.use_json_if(self.json)?;
        let (limits, mut skipped) = (self.rules.limits(), Skipped::default());
        let is_built_in = |path: &PathBuf| BUILT_INS.iter().any(|(name, _)| path.as_os_str() == *name);
        let (built_ins, paths): (Vec<_>, Vec<_>) = self.files.into_iter().partition(is_built_in);
        let mut files = Vec::new();
        for path in files_in(&paths, "dl")? {
            files.extend(skipped.unless_ok(read_rule_file(&path, limits), screen)?);
        }
        let checked = authoring::check(&files, &[self.rules.rules, built_ins].concat(), limits);
        // Only a file named by `--rules` can be wrong without a place: it could not be read.
        skipped.0 += checked.problems.0.iter().filter(|problem| problem.place.is_none()).count();
        if skipped.0 == 0 || !checked.problems.0.is_empty() {
            show(screen, &checked)?;
        }
        skipped.verdict("read", checked.problems.has_errors())
    }
}

/// Each problem, and then how many there are.
pub fn show(screen: &mut Screen, checked: &Checked) -> io::Result<()> {
    screen.show_all(&checked.problems.0, |out| describe(out, checked))
}

fn describe(out: &mut impl Write, checked: &Checked) -> io::Result<()> {
    checked.problems.0.iter().try_for_each(|problem| writeln!(out, "{}\n", problem.render(true)))?;
    let summary = match [Severity::Error, Severity::Warning].map(|severity| checked.count(severity)) {
        [0, 0] => "no problems".to_owned(),
        [errors, warnings] => {
            format!("{}, {}", counted(errors, "error", "errors"), counted(warnings, "warning", "warnings"))
        }
    };
    let beside = checked.assumed.map(|name| format!(" (checked beside {name}, which is used but not imported)"));
    writeln!(out, "{STRONG}{summary}{STRONG:#}{}", beside.unwrap_or_default())
}
