//! Commands that move about in the conversation, and undo and save it.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Result, bail};
use serde_json::json;
use spondeo::internal::{Date, Name, parse_duration};
use spondeo::{Entry, Line, Text};

use super::command::{Argument, Command};
use crate::cli::render;
use crate::cli::shell::lines::follow;
use crate::cli::shell::state::Shell;
use crate::cli::shell::words::words;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "conversation",
        usage: "[NAME]",
        argument: Argument::Conversation,
        summary: "switch to a conversation, or list them",
        examples: &["sale", ""],
        run: switch,
    },
    Command {
        name: "as",
        usage: "[AGENT]",
        argument: Argument::Agent,
        summary: "see only what one agent knows, or everything again",
        examples: &["bob", ""],
        run: view_as,
    },
    Command {
        name: "time",
        usage: "[TIME | +DURATION]",
        argument: Argument::Nothing,
        summary: "move the clock, or show it",
        examples: &["20", "+5", "+30d", "2030-01-31T12:00:00Z", ""],
        run: time,
    },
    Command {
        name: "undo",
        usage: "",
        argument: Argument::Nothing,
        summary: "take back the last utterance, move of the clock or change of rules",
        examples: &[""],
        run: undo,
    },
    Command {
        name: "save",
        usage: "[--force] FILE",
        argument: Argument::File,
        summary: "write a transcript that replays the same",
        examples: &["talk.conv", "talk.jsonl", "typed.dl", "--force talk.conv"],
        run: |shell, argument| {
            let report = shell.saved.save(shell.backend.session()?, argument)?;
            Ok(shell.screen.remark(report)?)
        },
    },
];

fn switch(shell: &mut Shell, argument: &str) -> Result<()> {
    match words(argument)?.as_slice() {
        [name] => shell.focus.conversation = name.into(),
        [] => {
            let mut sizes = BTreeMap::from([(shell.focus.conversation.clone(), 0)]);
            for said in shell.look(|view| view.history(None))? {
                *sizes.entry(said.utterance.conversation).or_default() += 1;
            }
            for (name, size) in sizes {
                let (ended, current) =
                    (size > 0 && shell.look(|view| view.has_ended(&name))?, name == shell.focus.conversation);
                let data = json!({"conversation": name, "utterances": size, "ended": ended, "current": current});
                let (mark, ended) = (if current { '*' } else { ' ' }, if ended { ", ended" } else { "" });
                let size = render::counted(size, "utterance", "utterances");
                shell.screen.show(data, |out| writeln!(out, "{mark} {}: {size}{ended}", Name(&name)))?;
            }
        }
        _ => bail!("name one conversation; a name with spaces goes in quotes"),
    }
    Ok(())
}

fn view_as(shell: &mut Shell, argument: &str) -> Result<()> {
    let names = words(argument)?;
    if names.len() > 1 {
        bail!("name one agent; a name with spaces goes in quotes");
    }
    shell.focus.viewer = names.first().map(Text::from);
    Ok(())
}

fn time(shell: &mut Shell, argument: &str) -> Result<()> {
    let clock = shell.backend.engine().clock().clone();
    match argument.strip_prefix('+') {
        _ if argument.is_empty() => {
            Ok(shell.screen.show(Entry::Clock(clock.clone()), |out| writeln!(out, "{}", Date(&clock)))?)
        }
        Some(span) => {
            let seconds = parse_duration(span.trim()).map_or_else(|| span.trim().parse(), Ok)?;
            follow(shell, Line::Entry(Entry::Clock(clock.checked_add(&seconds)?)))
        }
        None => shell
            .position
            .parse_line(&format!("time {argument}"), &shell.focus.conversation)?
            .map_or(Ok(()), |entry| follow(shell, entry)),
    }
}

fn undo(shell: &mut Shell, argument: &str) -> Result<()> {
    if !argument.is_empty() {
        bail!("`:undo` takes back one thing at a time");
    }
    shell.reviser()?.undo()
}
