//! The command line's tools, with the same arguments.

use std::io::Write;

use anyhow::{Result, anyhow, bail};
use clap::{Args, FromArgMatches};
use spondeo::authoring::{self, Checked, Suite};
use spondeo::{Diagnostics, Source};

use super::command::{Argument, Command};
use crate::cli::commands::authoring::{Check, Fmt, Test, show_checked};
use crate::cli::output::Verdict;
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
            tool(shell, ":test", argument, |test: Test| test.run_in(suite))
        },
    },
    Command {
        name: "fmt",
        usage: "[--check] FILE...",
        argument: Argument::File,
        summary: "put rule files in the standard layout",
        examples: &["limit.dl", "--check limit.dl"],
        run: |shell, argument| tool(shell, ":fmt", argument, Fmt::run),
    },
];

fn tool<T: Args + FromArgMatches>(
    shell: &mut Shell,
    name: &'static str,
    argument: &str,
    run: impl FnOnce(T) -> Result<Verdict>,
) -> Result<()> {
    let words = words(argument)?;
    if words.iter().any(|word| word == "-") {
        bail!("standard input is the REPL's own: name a file");
    }
    let parser = T::augment_args(clap::Command::new(name).no_binary_name(true));
    let options = match parser.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches)) {
        Ok(options) => options,
        Err(help) if !help.use_stderr() => return Ok(write!(shell.screen, "{help}")?),
        Err(error) => {
            let text = error.to_string();
            let reason = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            return Err(anyhow!("{}", reason.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
    };
    shell.screen.flush()?;
    run(options).map(|verdict| shell.tally.judge(verdict))
}

fn check(shell: &mut Shell, argument: &str) -> Result<()> {
    if !argument.is_empty() {
        return tool(shell, ":check", argument, Check::run);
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
