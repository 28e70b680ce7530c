//! All the commands, and how one is found by what was typed.

use anyhow::{Result, anyhow, bail};
use spondeo::Rules;
use spondeo::internal::Typed;

use super::command::{Argument, Command};
use super::{conversing, explaining, help, listings, loading, reasoning, rules, tools};
use crate::cli::screen::Format;

const OWN: &[Command] = &[
    Command {
        name: "help",
        usage: "[COMMAND | NAME]",
        argument: Argument::Command,
        summary: "this, or examples of a command, or what a name means",
        examples: &["why", "turn", "utterances", "functions", "@round"],
        run: |shell, topic| help::show(shell, topic, &GROUPS, find),
    },
    Command {
        name: "json",
        usage: "on | off",
        argument: Argument::Nothing,
        summary: "answer in lines of JSON, or in words again",
        examples: &["on", "off"],
        run: |shell, argument| match argument {
            "on" => Ok(shell.screen.set_format(Format::Dialogue)?),
            "off" => Ok(shell.screen.set_format(Format::Text)?),
            _ => bail!("say `:json on` or `:json off`"),
        },
    },
    Command {
        name: "quit",
        usage: "",
        argument: Argument::Nothing,
        summary: "leave, as Ctrl-D does; Ctrl-C only stops what is running",
        examples: &[""],
        run: |shell, _| {
            shell.has_quit = true;
            Ok(())
        },
    },
];

static GROUPS: [(&str, &[Command]); 8] = [
    ("What is so", listings::COMMANDS),
    ("The conversation", conversing::COMMANDS),
    ("Deliberating", reasoning::COMMANDS),
    ("Explaining", explaining::COMMANDS),
    ("Files", loading::COMMANDS),
    ("Rules", rules::COMMANDS),
    ("Tools", tools::COMMANDS),
    ("The REPL", OWN),
];

pub fn all() -> impl Iterator<Item = &'static Command> {
    GROUPS.iter().flat_map(|(_, commands)| *commands)
}

/// The command of exactly this name, however its words are joined.
fn named(name: &str) -> Option<&'static Command> {
    let name = match name {
        "exit" | "exit." | "quit." | "halt." => "quit",
        "?" | "help." => "help",
        name => name,
    };
    let letters = |name| str::chars(name).filter(|c| !"-_".contains(*c));
    all().find(|command| letters(command.name).eq(letters(name)))
}

/// The command of this name. After a colon, a start that only one has will do.
pub fn find(word: &str) -> Result<&'static Command> {
    let name = word.trim_start_matches(':');
    if let Some(command) = named(if word == ":h" { "help" } else { name }) {
        return Ok(command);
    }
    let started: Vec<_> = all().filter(|command| word.starts_with(':') && command.name.starts_with(name)).collect();
    let distance = |command: &&Command| strsim::osa_distance(command.name, &name.chars().take(30).collect::<String>());
    let near = all().min_by_key(distance).filter(|command| distance(command) <= 2);
    match (started.as_slice(), near) {
        ([only], _) => Ok(only),
        ([], Some(near)) => Err(anyhow!("there is no command `:{name}`: did you mean `:{}`?", near.name)),
        ([], None) => Err(anyhow!("there is no such command: `:help` lists them")),
        (several, _) => {
            let names: Vec<_> = several.iter().map(|command| format!(":{}", command.name)).collect();
            Err(anyhow!("`:{name}` could be any of {}", names.join(" ")))
        }
    }
}

/// The command that an entry is, with its argument. The colon may be left out where that can mean nothing else.
pub fn parse<'a>(text: &'a str, rules: &Rules) -> Result<Option<(&'static Command, &'a str)>> {
    let (word, argument) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    let argument = argument.trim();
    if word.starts_with(':') && !word.starts_with(":-") {
        return Ok(Some((find(word)?, argument)));
    }
    let is_line =
        argument.starts_with("->") || !argument.is_empty() && ["time", "conversation", "rules"].contains(&word);
    let is_term = argument.starts_with(['(', '=', '!', '<', '>', ',']) || argument.starts_with(":-");
    let is_declaration = word == "history" && argument.contains('(')
        || word == "load" && Typed::split_at_word(argument, "from").len() > 1;
    let is_other =
        || is_line || is_term || is_declaration || argument.is_empty() && rules.relations().any(|it| it.name == word);
    Ok(named(word).filter(|_| !is_other()).map(|command| (command, argument)))
}
