//! Commands that list what is so, for all or for one agent, in one conversation or in all.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use spondeo::internal::{Date, Name};
use spondeo::{Error, Filter, Handle, Held, MAIN, Number, Proposal, Said, Text, Update, Utterance, View};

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

/// One thing in a listing.
#[derive(Clone)]
struct Item<T> {
    /// Its conversation. A timer may have none.
    place: Option<Text>,
    words: String,
    data: T,
}

type Items<T> = Result<Vec<Item<T>>, Error>;

/// Lists what `read` finds in the view of the agent named.
fn list<T: Serialize>(
    shell: &mut Shell,
    argument: &str,
    read: impl Fn(&mut View<'_>, Filter<'_>) -> Items<T>,
) -> Result<()> {
    let Scope { agent, conversation, is_implied } = shell.focus.scope(argument)?;
    let filter = Filter { conversation: conversation.as_deref(), agent: agent.as_deref() };
    let items = shell.backend.look(agent.clone(), |view| read(view, filter))?;
    let elsewhere = match items.is_empty() && is_implied {
        true => shell.backend.look(agent.clone(), |view| read(view, Filter { conversation: None, ..filter }))?.len(),
        false => 0,
    };
    Ok(shell.screen.show_all(items.iter().map(|item| &item.data), |out| match (items.len(), elsewhere) {
        (0, 0) => out.remark("none"),
        (0, more) => out.remark(format_args!("none here, but {more} in other conversations: add `in *`")),
        _ => items.iter().try_for_each(|Item { place, words, .. }| match place {
            Some(place) if conversation.is_none() => writeln!(out, "{}: {words}", Name(place)),
            _ => writeln!(out, "{words}"),
        }),
    })?)
}

/// `describe` gives the conversation of each thing, and the words for it.
fn items<T>(all: impl IntoIterator<Item = T>, describe: impl Fn(&T) -> (&Text, String)) -> Vec<Item<T>> {
    let item = |data| {
        let (place, words) = describe(&data);
        Item { place: Some(place.clone()), words, data }
    };
    all.into_iter().map(item).collect()
}

fn held_items(held: Vec<Held>) -> Vec<Item<Held>> {
    items(held, |it| (&it.commitment.conversation, render::held(it)))
}

fn commitments(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| view.held(Filter { agent: None, ..filter }).map(held_items))
}

fn due(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| view.due(Filter { agent: None, ..filter }).map(held_items))
}

#[derive(Serialize)]
struct OpenProposal {
    #[serde(flatten)]
    open: Proposal,
    handle: Handle,
}

fn proposals(shell: &mut Shell, argument: &str) -> Result<()> {
    let clock = shell.backend.engine().clock().clone();
    list(shell, argument, |view, filter| {
        let all = view.proposals(Filter { agent: None, ..filter })?.into_iter();
        Ok(items(all.map(|open| OpenProposal { handle: open.handle(), open }), |OpenProposal { open, handle }| {
            let when = match &open.deadline {
                Some(deadline) if *deadline <= clock => format!(", {WRONG}overdue{WRONG:#} since {}", Date(deadline)),
                Some(deadline) => format!(", to be answered before {}", Date(deadline)),
                None => String::new(),
            };
            let (from, to) = (Name(&open.proposer), Name(&open.addressee));
            (&open.conversation, format!("{from} proposed to {to} {:#}{when}  {FAINT}{handle}{FAINT:#}", open.spelt()))
        }))
    })
}

fn turns(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| {
        Ok(items(view.turns(filter)?, |it| (&it.conversation, Name(&it.agent).to_string())))
    })
}

fn obligations(shell: &mut Shell, argument: &str) -> Result<()> {
    list(shell, argument, |view, filter| {
        Ok(items(view.obligations(filter)?, |it| {
            (&it.conversation, format!("{} has to {}", Name(&it.agent), it.action))
        }))
    })
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Past {
    Said(Said),
    Timer(Update),
}

fn history(shell: &mut Shell, argument: &str) -> Result<()> {
    let mut timers = Vec::new();
    for (seq, update) in shell.backend.updates(shell.focus.scope(argument)?.agent.as_deref())? {
        let mut text = Vec::new();
        render::update(&mut text, &update)?;
        let (place, words) = (update.conversation.clone(), String::from_utf8(text)?.trim_end().to_owned());
        timers.push((seq, Item { place, words, data: Past::Timer(update) }));
    }
    list(shell, argument, |view, filter| {
        let utterances = view.history(filter.conversation)?.into_iter().map(|said| {
            let place = Some(said.utterance.conversation.clone());
            // Until the clock first moves, times say nothing.
            let time = said.utterance.time.clone().filter(|time| [time, &said.clock] != [&Number::ZERO; 2]);
            let shown = Utterance { meta: None, time, ..said.utterance.clone() }.in_conversation(MAIN);
            (said.seq, Item { place, words: format!("{}. {shown:#}", said.seq), data: Past::Said(said) })
        });
        let is_here =
            |place: &Option<Text>| place.as_ref().zip(filter.conversation).is_none_or(|(it, name)| it == name);
        let mut all: Vec<_> = utterances.chain(timers.iter().filter(|(_, it)| is_here(&it.place)).cloned()).collect();
        // The sort is stable, so an utterance stays ahead of the timers that follow it.
        all.sort_by_key(|(seq, _)| *seq);
        Ok(all.into_iter().map(|(_, item)| item).collect())
    })
}
