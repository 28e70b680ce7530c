//! Commands that deliberate. None of them changes anything.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use spondeo::internal::Typed;
use spondeo::{Engine, Entry, Filter, InMemory, Moves};

use super::command::{Argument, Command};
use crate::cli::commands::what_if::supposed;
use crate::cli::findings::is_repeat;
use crate::cli::render;
use crate::cli::shell::backend::{seen_in, view_of};
use crate::cli::shell::state::Shell;

pub const COMMANDS: &[Command] = &[
    Command {
        name: "moves",
        usage: "[AGENT] [in NAME]",
        argument: Argument::Agent,
        summary: "what an agent must say and may say",
        examples: &["bob", "bob in *", ""],
        run: moves,
    },
    Command {
        name: "what-if",
        usage: "UTTERANCE [then ...]",
        argument: Argument::Text,
        summary: "try utterances, and perhaps a question, leaving no trace",
        examples: &[
            "bob -> alice: accept add(bob, alice, get_time)",
            "time 10 then bob -> alice: accept add(bob, alice, get_time) then turn(main, Agent)",
        ],
        run: what_if,
    },
    Command {
        name: "profile",
        usage: "[GOAL]",
        argument: Argument::Text,
        summary: "the work of each rule, in the conversation or in a question",
        examples: &["", "turn(C, bob)"],
        run: profile,
    },
];

#[derive(Serialize)]
struct MovesOf<'a> {
    agent: &'a str,
    #[serde(flatten)]
    moves: &'a Moves,
}

/// With no agent, those of each whose turn it is.
fn moves(shell: &mut Shell, argument: &str) -> Result<()> {
    let scope = shell.focus.scope(argument)?;
    let conversation = scope.conversation.as_deref();
    let agents = match scope.agent {
        Some(agent) => BTreeSet::from([agent]),
        None => {
            let turns = shell.look(|view| view.turns(Filter { conversation, agent: None }))?;
            turns.into_iter().map(|turn| turn.agent).collect()
        }
    };
    if agents.is_empty() {
        return Ok(shell.screen.remark("it is nobody's turn: name an agent to see what it may say")?);
    }
    for agent in agents {
        let moves = shell.backend.look(None, |view| {
            let mut moves = view.moves(&agent, conversation)?;
            view.advise(moves.all_mut()).map(|()| moves)
        })?;
        let clock = shell.backend.engine().clock();
        shell.screen.show(MovesOf { agent: &agent, moves: &moves }, |out| render::moves(out, &agent, &moves, clock))?;
    }
    Ok(())
}

fn what_if(shell: &mut Shell, argument: &str) -> Result<()> {
    let (mut entries, mut question) = (Vec::new(), None);
    for part in Typed::split_at_word(argument, "then") {
        match Typed::of(part) {
            Typed::Line if question.is_none() => {
                entries.extend(shell.position.parse_line(part, &shell.focus.conversation)?.map(supposed).transpose()?)
            }
            Typed::Goal if question.is_none() && !entries.is_empty() => {
                question = Some(shell.position.parse_goal(part, shell.backend.engine().rules())?)
            }
            _ => bail!("give utterances with `then` between, and at most one question after them"),
        }
    }
    let (screen, viewer) = (&mut shell.screen, shell.focus.viewer.clone());
    shell.backend.explore(|engine| {
        for entry in entries {
            let (before, outcomes) = (engine.seq(), engine.enter_with_advice(&entry)?);
            let seen = seen_in(&view_of(engine, viewer.clone()), outcomes);
            render::outcomes(screen, &entry, &seen, is_repeat(&entry, before, engine.seq()), false)?;
        }
        if let Some(question) = question {
            render::answers(screen, &view_of(engine, viewer).ask(&question)?)?;
        }
        Ok(screen.remark("none of that has happened")?)
    })
}

/// It starts afresh, since the session's engine remembers what earlier questions worked out.
fn profile(shell: &mut Shell, goal: &str) -> Result<()> {
    let (entries, present) = (shell.backend.entries()?, shell.backend.engine());
    let mut engine = Engine::with(present.rules(), present.limits(), InMemory::default())?;
    engine.set_interrupt(shell.screen.interrupt());
    engine.start_profile();
    for entry in &entries {
        engine.enter(entry).with_context(|| format!("after utterance {}", engine.seq()))?;
        if matches!(entry, Entry::Rules(_)) {
            engine.start_profile();
        }
    }
    if !goal.is_empty() {
        let query = shell.position.parse_goal(goal, engine.rules())?;
        engine.start_profile();
        engine.view().ask(&query)?;
    }
    Ok(shell.screen.show_all(render::by_cost(engine.profile()), |out| render::profile(out, engine.profile()))?)
}
