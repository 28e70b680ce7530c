//! Commands that read rule files and transcripts.

use std::path::Path;

use anyhow::{Result, bail};
use spondeo::internal::Format;

use super::command::{Argument, Command};
use crate::cli::shell::lines::use_rules;
use crate::cli::shell::setup::is_same;
use crate::cli::shell::state::Shell;
use crate::cli::shell::words::{listed, paths};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "load",
        usage: "FILE...",
        argument: Argument::File,
        summary: "add rule files or built-ins, or replay a transcript or log",
        examples: &["ask_time", "limit.dl", "talk.conv"],
        run: load,
    },
    Command {
        name: "reload",
        usage: "",
        argument: Argument::Nothing,
        summary: "read the rule files again, keeping the conversation",
        examples: &[""],
        run: reload,
    },
    Command {
        name: "unload",
        usage: "FILE...",
        argument: Argument::File,
        summary: "drop rule files or built-ins",
        examples: &["limit.dl", "pfp"],
        run: unload,
    },
];

fn load(shell: &mut Shell, argument: &str) -> Result<()> {
    let (logs, rules): (Vec<_>, Vec<_>) = paths(argument)?.into_iter().partition(|path| Format::of(path).is_some());
    if !rules.is_empty() {
        shell.reviser()?.load_rules(rules)?;
    }
    logs.iter().try_for_each(|log| shell.reviser()?.load_log(log))
}

fn reload(shell: &mut Shell, argument: &str) -> Result<()> {
    if !argument.is_empty() {
        return shell.reviser()?.load_rules(paths(argument)?);
    }
    let names = shell.backend.session()?.setup().names.clone();
    use_rules(shell, names)
}

fn unload(shell: &mut Shell, argument: &str) -> Result<()> {
    let mut names = shell.backend.session()?.setup().names.clone();
    for path in paths(argument)? {
        let Some(position) = names.iter().position(|name| is_same(name, &path)) else {
            if shell.backend.session()?.setup().carried_files().iter().any(|file| path == Path::new(&file.name)) {
                bail!("{} came with a log: to replace a log's rules, start with `--rules`", path.display());
            }
            bail!("{} is not among the loaded files, which are: {}", path.display(), listed(&names));
        };
        names.remove(position);
    }
    use_rules(shell, names)
}
