//! Where the conversation is kept: in memory, or in a store.

use std::path::PathBuf;

use anyhow::Result;
use spondeo::{Engine, Entry, Line, Outcome, Step, Text, Update, View};

use super::names::Names;
use super::session::Session;
#[cfg(feature = "store")]
use super::store_session::StoreSession;

pub enum Backend {
    Memory(Box<Session>),
    #[cfg(feature = "store")]
    Store(Box<StoreSession>),
}

/// What one agent knows or, with none, everything.
pub fn view_of(engine: &mut Engine, agent: Option<Text>) -> View<'_> {
    match agent {
        Some(agent) => engine.seen_by(agent),
        None => engine.view(),
    }
}

/// Outcomes with each timer's step cut down to what a view may see of it.
pub fn seen_in(view: &View<'_>, outcomes: Vec<Outcome>) -> Vec<Outcome> {
    let seen = |outcome| match outcome {
        Outcome::Timer(update) => view.cut(&update).map(Outcome::Timer),
        step @ Outcome::Step(_) => Some(step),
    };
    outcomes.into_iter().filter_map(seen).collect()
}

impl Backend {
    pub fn engine(&self) -> &Engine {
        match self {
            Self::Memory(session) => &session.engine,
            #[cfg(feature = "store")]
            Self::Store(session) => session.store.engine(),
        }
    }

    /// Lends the engine, and then undoes whatever was done to it.
    pub fn explore<T>(&mut self, explore: impl FnOnce(&mut Engine) -> T) -> T {
        match self {
            Self::Memory(session) => session.engine.supposing(explore),
            #[cfg(feature = "store")]
            Self::Store(session) => session.store.explore(explore),
        }
    }

    /// Reads what one agent knows or, with none, everything.
    pub fn look<T>(&mut self, agent: Option<Text>, read: impl FnOnce(&mut View<'_>) -> T) -> T {
        self.explore(|engine| read(&mut view_of(engine, agent)))
    }

    /// Applies an utterance, moves the clock, or notes an expectation, and gives the steps that came of it.
    pub fn enter(&mut self, line: Line) -> Result<Vec<Outcome>> {
        match self {
            Self::Memory(session) => session.enter(line),
            #[cfg(feature = "store")]
            Self::Store(session) => {
                if let Line::Entry(entry) = line {
                    session.enter(&entry)
                } else {
                    Ok(Vec::new())
                }
            }
        }
    }

    /// The timers' steps so far, as an agent sees them, each with the number of the agent's utterance that it follows.
    pub fn updates(&mut self, agent: Option<&str>) -> Result<Vec<(u64, Update)>> {
        match self {
            Self::Memory(session) => {
                let (mut seq, mut updates) = (0, Vec::new());
                for (line, outcomes) in session.lines() {
                    for outcome in outcomes {
                        match (outcome, line) {
                            (Outcome::Timer(update), _) => updates.push((seq, update.clone())),
                            (_, Line::Entry(Entry::Utterance(said))) => {
                                seq += u64::from(agent.is_none_or(|agent| said.is_witnessed_by(agent)));
                            }
                            _ => {}
                        }
                    }
                }
                let view = view_of(&mut session.engine, agent.map(Text::from));
                Ok(updates.iter().filter_map(|(seq, update)| Some((*seq, view.cut(update)?))).collect())
            }
            #[cfg(feature = "store")]
            Self::Store(session) => session.updates(agent),
        }
    }

    /// The entries that lead to the present state. Unless the first is some rules, they run under the present ones.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        match self {
            Self::Memory(session) => {
                let entry = |line| if let Line::Entry(entry) = line { Some(entry) } else { None };
                Ok(session.transcript()?.into_iter().filter_map(entry).collect())
            }
            #[cfg(feature = "store")]
            Self::Store(session) => session.entries(),
        }
    }

    pub fn names(&self) -> &Names {
        match self {
            Self::Memory(session) => session.names(),
            #[cfg(feature = "store")]
            Self::Store(session) => &session.names,
        }
    }

    /// The step of the last utterance, if there has been one.
    pub fn last_step(&self) -> Option<&Step> {
        match self {
            Self::Memory(session) => {
                let mut outcomes = session.lines().rev().flat_map(|(_, outcomes)| outcomes);
                outcomes.find_map(|it| if let Outcome::Step(step) = it { Some(step) } else { None })
            }
            #[cfg(feature = "store")]
            Self::Store(session) => session.last_step.as_ref(),
        }
    }

    /// The built-ins and files that the rules come from.
    pub fn rule_names(&self) -> Vec<PathBuf> {
        match self {
            Self::Memory(session) => {
                let carried = session.setup().carried_files().iter().map(|file| file.name.as_str().into());
                carried.chain(session.setup().names.iter().cloned()).collect()
            }
            #[cfg(feature = "store")]
            Self::Store(session) => {
                session.store.engine().rules().files().into_iter().map(|file| file.name.into()).collect()
            }
        }
    }

    /// The session, for what a store does not allow.
    pub fn session(&mut self) -> Result<&mut Session> {
        match self {
            Self::Memory(session) => Ok(session),
            #[cfg(feature = "store")]
            Self::Store(_) => anyhow::bail!(
                "a store keeps its rules and all that is said, so this needs a REPL without `--store`: \
                 see `:what-if`, and `spondeo change-rules`, `spondeo import` and `spondeo export`"
            ),
        }
    }
}
