//! Commands that show the rules, and add and drop typed ones.

use std::io::Write;

use anyhow::{Result, bail};
use serde_json::json;
use spondeo::internal::{Escaped, RelationInfo, Typed};

use super::command::{Argument, Command};
use crate::cli::output::FAINT;
use crate::cli::shell::lines::use_rules;
use crate::cli::shell::state::Shell;
use crate::cli::shell::words::{listed, paths};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "rules",
        usage: "",
        argument: Argument::Nothing,
        summary: "the loaded files and the typed rules",
        examples: &[""],
        run: show_rules,
    },
    Command {
        name: "relations",
        usage: "",
        argument: Argument::Nothing,
        summary: "what can be asked about",
        examples: &[""],
        run: relations,
    },
    Command {
        name: "add",
        usage: "FACT",
        argument: Argument::Text,
        summary: "add a fact, even of a relation that the loaded rules work out",
        examples: &["turn(main, carol)"],
        run: |shell, fact| match Typed::of(&format!("{}.", fact.trim_end_matches('.'))) {
            Typed::Statements(statements) if !fact.is_empty() => shell.reviser()?.add(&statements),
            _ => bail!("that is no fact: a fact has no variables, as in `:add turn(main, carol)`"),
        },
    },
    Command {
        name: "forget",
        usage: "LINE...",
        argument: Argument::Nothing,
        summary: "drop typed rules, by their numbers under :rules",
        examples: &["2", "1 3"],
        run: |shell, argument| shell.reviser()?.forget(argument),
    },
    Command {
        name: "lower",
        usage: "",
        argument: Argument::Nothing,
        summary: "the rules that actions and activities stand for",
        examples: &[""],
        run: |shell, _| Ok(write!(shell.screen, "{}", shell.backend.engine().rules().lowered())?),
    },
];

/// `view turn(Conversation, Agent)`
pub fn signature(relation: &RelationInfo) -> String {
    let columns = match relation.columns.as_slice() {
        [] => vec!["_"; relation.arity].join(", "),
        columns => columns.join(", "),
    };
    let arguments = if columns.is_empty() { columns } else { format!("({columns})") };
    format!("{} {}{arguments}", relation.kind, relation.name)
}

fn show_rules(shell: &mut Shell, argument: &str) -> Result<()> {
    if !argument.is_empty() {
        return use_rules(shell, paths(&argument.replace(", ", " "))?);
    }
    let names = shell.backend.rule_names();
    let files: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
    let typed = shell.backend.session().map(|session| session.setup().typed_text()).unwrap_or_default();
    Ok(shell.screen.show(json!({"files": files, "typed": Vec::from_iter(typed.lines())}), |out| {
        writeln!(out, "files: {}", listed(&names))?;
        (1..)
            .zip(typed.lines())
            .try_for_each(|(number, line)| writeln!(out, "{FAINT}{number:3}{FAINT:#}  {}", Escaped(line)))
    })?)
}

fn relations(shell: &mut Shell, _: &str) -> Result<()> {
    let mut relations: Vec<_> = shell.backend.engine().rules().relations().filter(|it| it.kind != "event").collect();
    relations.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(shell
        .screen
        .show_all(&relations, |out| relations.iter().try_for_each(|it| writeln!(out, "{}", signature(it))))?)
}
