//! Commands that explain and draw, from the view of whoever is looking.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use spondeo::diagram::Sequence;
use spondeo::explain::Depth;
use spondeo::internal::{ActivityInfo, Name, Typed};
use spondeo::{Entry, Line};

use super::command::{Argument, Command};
use crate::cli::shell::state::Shell;
use crate::cli::shell::words::{forced, shown};

pub const COMMANDS: &[Command] = &[
    Command {
        name: "why",
        usage: "[--full] [GOAL | NUMBER]",
        argument: Argument::Text,
        summary: "prove a fact, or explain an utterance; by default the last",
        examples: &["turn(main, bob)", "--depth 2 turn(main, bob)", "--full commitment(_, _, bob, _, _)", "1", ""],
        run: why,
    },
    Command {
        name: "why-not",
        usage: "[GOAL | UTTERANCE]",
        argument: Argument::Text,
        summary: "why a fact does not hold, or a point would have no effect",
        examples: &["turn(main, alice)", "bob -> alice: accept add(bob, alice, pay(100))", ""],
        run: why,
    },
    Command {
        name: "diagram",
        usage: "[ACTIVITY | N..M] [FILE]",
        argument: Argument::File,
        summary: "draw this conversation or an activity: SVG to a .svg file, else Mermaid",
        examples: &["talk.svg", "--force talk.svg", "1..20 talk.mmd", "contract_net roles.svg", ""],
        run: diagram,
    },
];

/// Takes `--full` or `--depth N` off either end of a question.
fn split_depth(argument: &str) -> Result<(Depth, &str)> {
    if let Some(question) = argument.strip_prefix("--full").or(argument.strip_suffix("--full")) {
        return Ok((Depth::FULL, question.trim()));
    }
    let (levels, question) = match (argument.strip_prefix("--depth"), argument.rsplit_once(" --depth ")) {
        (Some(rest), _) => rest.trim_start_matches([' ', '=']).split_once(' ').unwrap_or((rest, "")),
        (None, Some((question, levels))) if !levels.contains('"') => (levels, question),
        _ => return Ok((Depth::BRIEF, argument)),
    };
    let levels = levels.trim_matches([' ', '=']).parse().ok().context("`--depth` takes a number of levels")?;
    Ok((Depth(levels), question.trim()))
}

/// Reads `3..7`, `3..` or `..7`, which include both ends.
fn numbers(word: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = word.split_once("..")?;
    let or = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    Some(or(first, 1)?..=or(last, u64::MAX)?)
}

/// Whichever was asked, the answer says why the fact holds or why it does not.
fn why(shell: &mut Shell, argument: &str) -> Result<()> {
    let (depth, question) = split_depth(argument)?;
    let question = question.strip_prefix("not ").unwrap_or(question);
    let explanation = match question.parse() {
        Ok(number) => shell.look(|view| view.why_not_said(number, None, depth)),
        Err(_) if question.is_empty() || question == "not" => {
            let last = match shell.focus.viewer {
                Some(_) => shell.look(|view| view.history(None))?.len() as u64,
                None => shell.backend.engine().seq(),
            };
            if last == 0 {
                bail!("nothing has been said yet: name a fact, as in `:why turn(main, bob)`");
            }
            shell.look(|view| view.why_not_said(last, None, depth))
        }
        Err(_) if Typed::of(question) == Typed::Line => {
            match shell.position.parse_line(question, &shell.focus.conversation)? {
                Some(Line::Entry(Entry::Utterance(utterance))) => {
                    shell.look(|view| view.why_not_say(&utterance, None, depth))
                }
                _ => bail!("ask about a goal, an utterance or an utterance's number"),
            }
        }
        Err(_) => shell.look(|view| view.why(question, depth)),
    }?;
    Ok(shell.screen.show(&explanation, |out| write!(out, "{explanation}"))?)
}

/// What `:diagram` draws.
#[derive(Serialize)]
#[serde(untagged)]
enum Subject {
    Activity(ActivityInfo),
    Conversation(Sequence),
}

impl Subject {
    fn picture(&self, is_svg: bool) -> String {
        match (self, is_svg) {
            (Self::Activity(activity), true) => activity.svg(),
            (Self::Activity(activity), false) => activity.mermaid(),
            (Self::Conversation(sequence), true) => sequence.svg(),
            (Self::Conversation(sequence), false) => sequence.mermaid(),
        }
    }
}

fn diagram(shell: &mut Shell, argument: &str) -> Result<()> {
    let (mut words, replaces) = forced(argument)?;
    let path = words.pop_if(|last| last.contains('.') && numbers(last).is_none()).map(PathBuf::from);
    let extension = path.as_ref().map(|path| path.extension().unwrap_or_default().to_ascii_lowercase());
    let is_svg = match extension.as_ref().map(|extension| extension.to_str()) {
        Some(Some("svg")) => true,
        Some(Some("mmd" | "mermaid")) | None => false,
        Some(_) => bail!("a diagram goes in a .svg file or, as Mermaid, a .mmd file"),
    };
    let subject = match words.as_slice() {
        [name] if numbers(name).is_none() => {
            let all = shell.backend.engine().rules().activities();
            let activity = all.iter().find(|activity| activity.name == *name).with_context(|| {
                format!("no activity {} is loaded; to draw another conversation, switch to it", Name(name))
            })?;
            Subject::Activity(activity.clone())
        }
        [] | [_] => {
            let (here, range) = (shell.focus.conversation.clone(), words.first().and_then(|word| numbers(word)));
            Subject::Conversation(shell.look(|view| view.diagram_of(&here, range.unwrap_or(1..=u64::MAX)))?)
        }
        _ => bail!("name at most an activity or a range of utterances, and then a file"),
    };
    let Some(path) = path else {
        return Ok(shell.screen.show(&subject, |out| out.write_all(subject.picture(is_svg).as_bytes()))?);
    };
    shell.saved.may_write(&path, replaces, shell.backend.session().ok().map(|session| session.setup()))?;
    shell.saved.write(&path, &subject.picture(is_svg))?;
    Ok(shell.screen.remark(format_args!("drew {}", shown(&path)))?)
}
