//! The events that a record makes for each reader.
//!
//! Event numbers are not stored. The index adds up [`count`] for each agent, and a reader numbers what [`of`] gives.
//! So the two must agree, and what they give for a record that has been stored must never change.

use serde::Serialize;
use smallvec::SmallVec;

use crate::conversation::{Effects, Overdue, Step, Turn, Update, Utterance};
use crate::log::Happening;
use crate::log::visibility::{self, Party};
use crate::values::Text;

/// An utterance, and what it was answered with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Recorded {
    /// Its number.
    pub seq: u64,
    /// The utterance, with its time and its deadlines fixed.
    pub utterance: Utterance,
    /// What it did.
    pub step: Step,
}

/// Something that a reader is told of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamEvent {
    /// Its number among the reader's events, from 1 and with no gap.
    pub number: u64,
    /// The number of the reader's last utterance so far.
    pub seq: u64,
    /// What happened.
    pub news: News,
}

/// What a [`StreamEvent`] tells.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum News {
    /// An utterance was recorded.
    Step(Box<Recorded>),
    /// A timer's step, or an utterance between others, changed what the reader sees.
    Update(Box<Update>),
    /// After that step or update, an agent is expected to speak.
    Turn(Turn),
    /// A deadline passed with no reply.
    Overdue(Overdue),
}

/// The agents who are told of a record.
#[derive(Debug, Default)]
pub struct Listeners {
    pub agents: SmallVec<[Text; 2]>,
    /// Whether all the others are too.
    pub is_public: bool,
}

impl Listeners {
    /// Adds those of another record. An agent may then be listed twice.
    pub fn extend(&mut self, more: Self) {
        self.agents.extend(more.agents);
        self.is_public |= more.is_public;
    }
}

/// Those who are told of a record, each once.
pub fn listeners(happening: &Happening) -> Listeners {
    let (effects, parties) = match happening {
        Happening::Utterance { utterance, others, .. } => {
            (others.as_deref(), Some([&utterance.speaker, &utterance.addressee]))
        }
        Happening::Timer(effects) => (Some(effects), None),
        Happening::Overdue(late) => (None, Some([&late.debtor, &late.creditor])),
        Happening::Rules(_) | Happening::Clock => (None, None),
    };
    let mut agents: SmallVec<_> = parties.into_iter().flatten().cloned().collect();
    let is_public = effects.is_some_and(Effects::is_public);
    if let Some(effects) = effects {
        // An agent that has the turn gets one event more than the public does.
        let turns = effects.update.turn.iter().filter(|_| is_public).cloned();
        agents.extend(effects.named_agents().into_iter().chain(turns));
    }
    agents.sort_unstable();
    agents.dedup();
    Listeners { agents, is_public }
}

/// How many events a record makes for a reader of everything, or for one of its [`listeners`].
pub fn count(happening: &Happening, listener: Option<&str>) -> u64 {
    let turns = match (update_for(happening, listener), happening) {
        (Some(effects), _) if turns(&effects.update.turn, listener).next().is_none() => 0,
        (Some(effects), _) => effects.seen_by(listener).map_or(0, |update| update.turn.len()),
        (None, Happening::Utterance { step, .. }) => turns(&step.turn, listener).count(),
        (None, Happening::Overdue(_)) => 0,
        (None, _) => return 0,
    };
    1 + turns as u64
}

/// The events that [`count`] counts, for a reader whose last utterance so far is number `seq`.
pub fn of(happening: Happening, listener: Option<&str>, seq: u64) -> Vec<News> {
    let with_turns = |conversation: Text, turn: Vec<Text>, first| {
        let turn_of = |agent: &Text| News::Turn(Turn { conversation: conversation.clone(), agent: agent.clone() });
        [first].into_iter().chain(turns(&turn, listener).map(turn_of)).collect()
    };
    if let Some(update) = update_for(&happening, listener).and_then(|effects| effects.seen_by(listener)) {
        return with_turns(
            update.conversation.clone().unwrap_or_default(),
            update.turn.clone(),
            News::Update(update.into()),
        );
    }
    match happening {
        Happening::Utterance { utterance, step, ended, .. }
            if listener.is_none_or(|it| utterance.is_witnessed_by(it)) =>
        {
            let party = |agent| {
                let is_speaker = utterance.speaker == agent;
                Party { agent, is_speaker, seq, ended: ended[usize::from(!is_speaker)] }
            };
            let step = match listener {
                Some(agent) => visibility::step_seen_by(step, party(agent)),
                None => step,
            };
            with_turns(
                step.conversation.clone(),
                step.turn.clone(),
                News::Step(Recorded { seq, utterance, step }.into()),
            )
        }
        Happening::Overdue(late) => vec![News::Overdue(late)],
        _ => Vec::new(),
    }
}

/// The conversation under which a record's events are found.
pub fn conversation(happening: &Happening) -> Option<&str> {
    match happening {
        Happening::Utterance { utterance, .. } => Some(&utterance.conversation),
        Happening::Timer(effects) => effects.update.conversation.as_deref(),
        Happening::Overdue(late) => Some(&late.conversation),
        Happening::Rules(_) | Happening::Clock => None,
    }
}

/// The effects from which a reader's update is cut, if it is told of this record by an update.
fn update_for<'a>(happening: &'a Happening, listener: Option<&str>) -> Option<&'a Effects> {
    match happening {
        Happening::Utterance { utterance, others, .. } => {
            others.as_deref().filter(|_| listener.is_some_and(|agent| !utterance.is_witnessed_by(agent)))
        }
        Happening::Timer(effects) => Some(effects),
        _ => None,
    }
}

fn turns<'a>(turn: &'a [Text], listener: Option<&str>) -> impl Iterator<Item = &'a Text> {
    turn.iter().filter(move |agent| listener.is_none_or(|listener| *agent == listener))
}
