//! The command line's tools, with the same arguments.

use std::io::Write;

use anyhow::{Result, anyhow, bail};
use clap::{Args, FromArgMatches};
use spondeo::authoring::{self, Checked, Suite};
use spondeo::verify::Scenario;
use spondeo::{Diagnostics, Source};

use super::command::{Argument, Command};
use crate::cli::commands::authoring::{Check, Fmt, Test, show_checked};
use crate::cli::commands::verifying::Verify;
use crate::cli::output::Verdict;
use crate::cli::screen::Screen;
use crate::cli::shell::setup::TYPED;
use crate::cli::shell::state::Shell;
use crate::cli::shell::words::words;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "check",
        usage: "[FILE...]",
        argument: Argument::File,
        summary: "report problems in rule files, or in those loaded as they are now",
        examples: &["", "limit.dl"],
        run: check,
    },
    Command {
        name: "test",
        usage: "[TEST...]",
        argument: Argument::File,
        summary: "run tests; those that name no rules run under the session's",
        examples: &["limit.conv", "tests"],
        run: |shell, argument| {
            let engine = shell.backend.engine();
            let suite = Suite::new(engine.limits()).by_default(engine.rules().clone());
            let suite = suite.interrupted_by(shell.screen.interrupt());
            tool(shell, parser::<Test>(":test"), argument, |test: Test, screen| test.run_in(suite, screen))
        },
    },
    Command {
        name: "fmt",
        usage: "[--check] FILE...",
        argument: Argument::File,
        summary: "put rule files in the standard layout",
        examples: &["limit.dl", "--check limit.dl"],
        run: |shell, argument| tool(shell, parser::<Fmt>(":fmt"), argument, Fmt::run),
    },
    Command {
        name: "verify",
        usage: "[SCENARIO] [OPTION...]",
        argument: Argument::File,
        summary: "explore a scenario; by default that of the loaded rules",
        examples: &["--counters 0 --bound refusals=0", "pfp", "pfp --counterexample stuck.conv", "--help"],
        run: verify,
    },
];

fn parser<T: Args>(name: &'static str) -> clap::Command {
    T::augment_args(clap::Command::new(name).no_binary_name(true))
}

fn tool<T: FromArgMatches>(
    shell: &mut Shell,
    parser: clap::Command,
    argument: &str,
    run: impl FnOnce(T, &mut Screen) -> Result<Verdict>,
) -> Result<()> {
    let words = words(argument)?;
    if words.iter().any(|word| word == "-") {
        bail!("standard input is the REPL's own: name a file");
    }
    let options = match parser.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches)) {
        Ok(options) => options,
        Err(help) if !help.use_stderr() => return Ok(write!(shell.screen, "{help}")?),
        Err(error) => {
            let text = error.to_string();
            let reason = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            return Err(anyhow!("{}", reason.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
    };
    // A tool's own `--json` lasts only while it runs.
    let format = shell.screen.format();
    let verdict = run(options, &mut shell.screen);
    shell.screen.set_format(format)?;
    verdict.map(|verdict| shell.tally.judge(verdict))
}

fn verify(shell: &mut Shell, argument: &str) -> Result<()> {
    let engine = shell.backend.engine();
    let (loaded, limits) = (Scenario::in_rules(engine.rules(), &shell.backend.rule_names()), engine.limits());
    let parser = parser::<Verify>(":verify").mut_arg("scenario", |scenario| scenario.required(false));
    tool(shell, parser, argument, |verify: Verify, screen| verify.run_in(loaded, limits, screen))
}

fn check(shell: &mut Shell, argument: &str) -> Result<()> {
    if !argument.is_empty() {
        return tool(shell, parser::<Check>(":check"), argument, Check::run);
    }
    let session = shell.backend.session()?;
    let (setup, limits) = (session.setup(), session.engine.limits());
    let checked = if setup.is_carried() {
        let read = setup.reading(setup.names.clone(), limits);
        let problems = read.map_or_else(|problems| problems, |(_, rules)| Diagnostics(rules.warnings().to_vec()));
        Checked { problems, assumed: None }
    } else {
        authoring::check(&[Source::new(TYPED, &setup.typed_text())], &setup.names, limits)
    };
    shell.tally.judge(Verdict::finding_if(checked.problems.has_errors()));
    Ok(show_checked(&mut shell.screen, &checked)?)
}
