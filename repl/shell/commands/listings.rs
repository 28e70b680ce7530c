//! Commands that list what is so, for all or for one agent, in one conversation or in all.

use std::io::Write;

use anyhow::Result;
use spondeo::internal::{Date, Name};
use spondeo::{Error, Filter, Held, MAIN, Number, Text, Utterance, View};

use super::command::{Argument, Command};
use crate::cli::output::{FAINT, WRONG};
use crate::cli::render;
use crate::cli::shell::focus::Scope;
use crate::cli::shell::state::Shell;

const fn listing(name: &'static str, summary: &'static str, run: fn(&mut Shell, &str) -> Result<()>) -> Command {
    let examples = &["", "bob", "in sale", "bob in *"];
    Command { name, usage: "[AGENT] [in NAME]", argument: Argument::Agent, summary, examples, run }
}

pub const COMMANDS: &[Command] = &[
    listing("commitments", "who owes what; for an agent, what is shared with it", commitments),
    listing("due", "what has a due time or a deadline, soonest first", due),
    listing("proposals", "what awaits a reply", proposals),
    listing("turns", "who is expected to speak", turns),
    listing("obligations", "the actions that agents have to perform", obligations),
    listing("history", "what has been said, and what timers did", history),
];

/// Each line of a listing, with its conversation. A timer may have none.
type Lines = Result<Vec<(Option<Text>, String)>, Error>;

/// Lists what `read` finds in the view of the agent named.
fn list(shell: &mut Shell, argument: &str, read: impl Fn(&mut View<'_>, Filter<'_>) -> Lines) -> Result<()> {
    let Scope { agent, conversation, is_implied } = shell.focus.scope(argument)?;
    let filter = Filter { conversation: conversation.as_deref(), agent: agent.as_deref() };
    let lines = shell.backend.look(agent.clone(), |view| read(view, filter))?;
    for (place, line) in &lines {
        let label =
            place.as_ref().filter(|_| conversation.is_none()).map(|it| format!("{}: ", Name(it))).unwrap_or_default();
        writeln!(shell.screen, "{label}{line}")?;
    }
    if lines.is_empty() {
        let anywhere = Filter { conversation: None, ..filter };
        match if is_implied { shell.backend.look(agent.clone(), |view| read(view, anywhere))?.len() } else { 0 } {
            0 => shell.screen.remark("none"),
            more => shell.screen.remark(format_args!("none here, but {more} in other conversations: add `in *`")),
        }?;
    }
    Ok(())
}

fn lines_of(held: Vec<Held>) -> Vec<(Option<Text>, String)> {
    held.iter().map(|it| (Some(it.commitment.conversation.clone()), render::held(it))).collect()
}

fn commitments(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| view.held(Filter { agent: None, ..filter }).map(lines_of))
}

fn due(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| view.due(Filter { agent: None, ..filter }).map(lines_of))
}

fn proposals(shell: &mut Shell, argument: &str) -> Result<()> {
    let clock = shell.backend.engine().clock().clone();
    list(shell, argument, |view, filter| {
        let lines = view.proposals(Filter { agent: None, ..filter })?.into_iter().map(|open| {
            let when = match &open.deadline {
                Some(deadline) if *deadline <= clock => format!(", {WRONG}overdue{WRONG:#} since {}", Date(deadline)),
                Some(deadline) => format!(", to be answered before {}", Date(deadline)),
                None => String::new(),
            };
            let (from, to, handle) = (Name(&open.proposer), Name(&open.addressee), open.handle());
            let line = format!("{from} proposed to {to} {:#}{when}  {FAINT}{handle}{FAINT:#}", open.spelt());
            (Some(open.conversation), line)
        });
        Ok(lines.collect())
    })
}

fn turns(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| {
        Ok(view
            .turns(filter)?
            .into_iter()
            .map(|turn| (Some(turn.conversation), Name(&turn.agent).to_string()))
            .collect())
    })
}

fn obligations(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| {
        let all = view.obligations(filter)?.into_iter();
        Ok(all.map(|it| (Some(it.conversation), format!("{} has to {}", Name(&it.agent), it.action))).collect())
    })
}

fn history(shell: &mut Shell, argument: &str) -> Result<()> {
    let mut timers = Vec::new();
    for (seq, update) in shell.backend.updates(shell.focus.scope(argument)?.agent.as_deref())? {
        let mut text = Vec::new();
        render::update(&mut text, &update)?;
        timers.push((seq, (update.conversation, String::from_utf8(text)?.trim_end().to_owned())));
    }
    list(shell, argument, |view, filter| {
        let utterances = view.history(filter.conversation)?.into_iter().map(|said| {
            let place = said.utterance.conversation.clone();
            // Until the clock first moves, times say nothing.
            let time = said.utterance.time.clone().filter(|time| [time, &said.clock] != [&Number::ZERO; 2]);
            let shown = Utterance { meta: None, time, ..said.utterance }.in_conversation(MAIN);
            (said.seq, (Some(place), format!("{}. {shown:#}", said.seq)))
        });
        let is_here =
            |place: &Option<Text>| place.as_ref().zip(filter.conversation).is_none_or(|(it, name)| it == name);
        let mut lines: Vec<_> = utterances.chain(timers.iter().filter(|(_, line)| is_here(&line.0)).cloned()).collect();
        // The sort is stable, so an utterance stays ahead of the timers that follow it.
        lines.sort_by_key(|(seq, _)| *seq);
        Ok(lines.into_iter().map(|(_, line)| line).collect())
    })
}
