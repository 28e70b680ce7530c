//! `spondeo test`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueHint};
use serde::Serialize;
use spondeo::authoring::{Coverage, Suite, TestResult, Transcript, Unfired};
use spondeo::internal::Escaped;
use spondeo::{Diagnostic, Entry, Line, Severity};

use crate::cli::files::{Skipped, files_in, is_stdin};
use crate::cli::options::RuleOptions;
use crate::cli::output::{ADDED, DELETED, FAINT, STRONG, Verdict, WRONG};
use crate::cli::render::counted;
use crate::cli::screen::Screen;

/// Run transcripts that carry `expect` lines, and report the rules that none of them fired
#[derive(Args)]
pub struct Test {
    /// Transcripts, or folders of .conv files; - is standard input
    #[arg(default_value = ".", value_name = "TEST", value_hint = ValueHint::AnyPath)]
    tests: Vec<PathBuf>,

    #[command(flatten)]
    rules: RuleOptions,

    /// Print one JSON object for each test, and then one for them all
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Outcome {
    passed: bool,
    #[serde(flatten)]
    result: TestResult,
}

#[derive(Serialize)]
struct Summary {
    tests: usize,
    failed: usize,
    #[serde(flatten)]
    coverage: Coverage,
}

impl Test {
    pub fn run(self, screen: &mut Screen) -> Result<Verdict> {
        let suite = Suite::new(self.rules.limits());
        self.run_in(suite, screen)
    }

    pub fn run_in(self, suite: Suite, screen: &mut Screen) -> Result<Verdict> {
        screen.use_json_if(self.json)?;
        let mut suite = suite.under(self.rules.rules.clone());
        let mut skipped = Skipped::default();
        let (mut tests, mut failed) = (0, 0);
        for path in files_in(&self.tests, "conv")? {
            let Some(result) = skipped.unless_ok(self.run_one(&path, &mut suite, screen), screen)?.flatten() else {
                continue;
            };
            let outcome = Outcome { passed: result.failures.is_empty(), result };
            (tests, failed) = (tests + 1, failed + usize::from(!outcome.passed));
            screen.show(&outcome, |out| show(out, &outcome))?;
            screen.flush()?;
        }
        if tests + skipped.0 == 0 {
            bail!("there is no test to run");
        }
        let summary = Summary { tests, failed, coverage: suite.coverage() };
        screen.show(&summary, |out| if tests > 0 { summarize(out, &summary) } else { Ok(()) })?;
        skipped.verdict("run", failed > 0)
    }

    /// A transcript that expects nothing is no test, so it neither passes nor fires rules.
    fn run_one(&self, path: &Path, suite: &mut Suite, screen: &mut Screen) -> Result<Option<TestResult>> {
        let limits = self.rules.limits();
        let mut test = match path.strip_prefix(".").unwrap_or(path) {
            _ if is_stdin(path) => Transcript::read(Path::new("<stdin>"), io::stdin(), limits)?,
            path => Transcript::open(path, limits)?,
        };
        if self.rules.are_given() {
            test.entries.retain(|(_, line)| !matches!(line, Line::Entry(Entry::Rules(_))));
        }
        if !test.entries.iter().any(|(_, entry)| matches!(entry, Line::Expect(_))) {
            let message = format!("skipped {}, which has no `expect` line", test.name);
            let mut warning = Diagnostic::error("no_expectation", &message);
            warning.severity = Severity::Warning;
            screen.complain([warning], format_args!("{FAINT}{}{FAINT:#}", Escaped(&message)))?;
            return Ok(None);
        }
        suite.run(&test).map(Some).map_err(|error| anyhow::Error::new(error).context(test.name))
    }
}

fn show(out: &mut impl Write, Outcome { passed, result }: &Outcome) -> io::Result<()> {
    let (style, word) = if *passed { (ADDED, "ok") } else { (DELETED.bold(), "FAILED") };
    let (name, size) = (Escaped(&result.test), counted(result.expectations, "expectation", "expectations"));
    writeln!(out, "{style}{word}{style:#} {name} {FAINT}({size}){FAINT:#}")?;
    for failure in &result.failures {
        writeln!(out, "  {STRONG}{name}:{}: {}{STRONG:#}", failure.line, Escaped(&failure.text))?;
        failure.mismatch.to_string().lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        for (line, violation) in &failure.unexpected {
            writeln!(out, "    {WRONG}note{WRONG:#}: line {line} had the violation {violation}")?;
        }
    }
    Ok(())
}

fn summarize(out: &mut impl Write, Summary { tests, failed, coverage }: &Summary) -> io::Result<()> {
    if !coverage.unfired.is_empty() {
        writeln!(out, "\n{WRONG}No test fired:{WRONG:#}")?;
    }
    for Unfired { rule, declaration } in &coverage.unfired {
        let head = rule.text.split(" :- ").next().unwrap_or_default();
        let text = match declaration {
            Some(declaration) => format!("{declaration}  [{}]", head.split('(').next().unwrap_or_default()),
            None => head.to_owned(),
        };
        writeln!(out, "  {}  {FAINT}{}{FAINT:#}", rule.place, Escaped(&text))?;
    }
    let (passed, fired) = (tests - failed, coverage.rules - coverage.unfired.len());
    let rules = counted(coverage.rules, "rule", "rules");
    writeln!(out, "\n{STRONG}{passed} passed, {failed} failed; {fired} of {rules} fired{STRONG:#}")
}
