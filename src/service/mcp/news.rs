//! What has happened that an agent has yet to be told of.
//!
//! A [`Digest`] takes in every event from a place on, so nothing is missed because something else came later. It keeps
//! only the latest few of each sender, already shortened.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use schemars::JsonSchema;
use serde::Serialize;

use super::paging::in_turn;
use super::results;
use super::size::{LONG_VALUE, Room, SHORT_VALUE, listed, short};
use crate::conversation::{Change, Violation};
use crate::store::{News, Recorded, StreamEvent};
use crate::values::Text;

/// No more than this many utterances are retold, and as many updates.
pub(super) const MOST_TOLD: usize = 20;

/// An utterance.
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Heard {
    seq: u64,
    conversation: Text,
    /// The speaker, whose words these are.
    from: Text,
    said: Vec<String>,
    /// The commitments that it made, apart from duties to speak.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    added: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deleted: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    violations: Vec<Violation>,
}

/// What time, or an utterance between others, changed.
#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Update")]
pub(super) struct Changed {
    event: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    conversation: Option<Text>,
    /// What came due.
    #[serde(skip_serializing_if = "Option::is_none")]
    timer: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    added: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deleted: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
    /// The other facts that now hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gained: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lost: Vec<String>,
    /// Whether the timer's step failed, and so changed nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    failed: bool,
}

fn agreed(changes: &[Change]) -> Vec<String> {
    listed(changes.iter().filter(|it| results::is_substantive(it)), SHORT_VALUE)
}

impl Heard {
    pub fn of(event: &StreamEvent) -> Option<Self> {
        let News::Step(recorded) = &event.news else { return None };
        let Recorded { seq, utterance, step } = &**recorded;
        Some(Self {
            seq: *seq,
            conversation: utterance.conversation.clone(),
            from: utterance.speaker.clone(),
            said: listed(&utterance.points, LONG_VALUE),
            added: agreed(&step.added),
            deleted: agreed(&step.deleted),
            notices: results::notices(&step.notices),
            violations: results::violations(&step.violations),
        })
    }
}

impl Changed {
    pub fn of(event: &StreamEvent) -> Option<Self> {
        let News::Update(update) = &event.news else { return None };
        Some(Self {
            event: event.number,
            conversation: update.conversation.clone(),
            timer: update.occasion().map(|occasion| short(occasion, SHORT_VALUE)),
            added: listed(&update.added, SHORT_VALUE),
            deleted: listed(&update.deleted, SHORT_VALUE),
            notices: results::notices(&update.notices),
            gained: listed(&update.gained, SHORT_VALUE),
            lost: listed(&update.lost, SHORT_VALUE),
            failed: update.error.is_some(),
        })
    }
}

/// The latest items of each source, with the numbers of their events.
struct Latest<T> {
    sources: BTreeMap<Option<Text>, VecDeque<(u64, T)>>,
    is_cut: bool,
}

impl<T: Clone + Serialize> Latest<T> {
    fn new() -> Self {
        Self { sources: BTreeMap::new(), is_cut: false }
    }

    fn add(&mut self, source: Option<Text>, event: u64, item: T) {
        let items = self.sources.entry(source).or_default();
        items.push_back((event, item));
        self.is_cut |= items.len() > MOST_TOLD && items.pop_front().is_some();
    }

    /// The newest of each source in turn, as many as fit, oldest first. Also whether any is left out.
    fn told(&self, share: usize) -> (Vec<T>, bool) {
        let all = self.sources.iter().flat_map(|(source, items)| items.iter().map(move |item| (source, item)));
        let all = in_turn(all.collect(), |&(source, (event, _))| (0, source, Reverse(*event)));
        let (count, mut room) = (all.len(), Room::new(share));
        let fitting = all.into_iter().map(|(_, item)| item).filter(|(_, item)| room.takes(item));
        let told: BTreeMap<_, _> = fitting.take(MOST_TOLD).cloned().collect();
        let is_cut = self.is_cut || told.len() < count;
        (told.into_values().collect(), is_cut)
    }
}

/// The utterance after which no reply was owed in a conversation.
pub(super) struct End {
    pub seq: u64,
    pub is_own: bool,
}

/// One agent's events from some place on. Each number is that of the last event of its kind, or 0.
pub(super) struct Digest {
    agent: Text,
    /// The agent has been told of the events up to this one, if that is known.
    told: Option<u64>,
    heard: Latest<Heard>,
    updates: Latest<Changed>,
    /// The conversations that have ended, and have had no utterance since.
    pub ends: BTreeMap<Text, End>,
    pub last_seq: u64,
    pub last_event: u64,
    pub last_update: u64,
    pub last_overdue: u64,
}

impl Digest {
    pub fn new(agent: Text, told: Option<u64>) -> Self {
        let (heard, updates, ends) = (Latest::new(), Latest::new(), BTreeMap::new());
        Self { agent, told, heard, updates, ends, last_seq: 0, last_event: 0, last_update: 0, last_overdue: 0 }
    }

    pub fn add(&mut self, event: &StreamEvent) {
        self.last_event = event.number;
        match &event.news {
            News::Step(recorded) => self.add_utterance(event, recorded),
            News::Update(update) => {
                self.last_update = event.number;
                Changed::of(event)
                    .into_iter()
                    .for_each(|it| self.updates.add(update.conversation.clone(), it.event, it));
            }
            News::Overdue(late) if late.creditor == self.agent => self.last_overdue = event.number,
            News::Overdue(_) | News::Turn(_) => {}
        }
    }

    fn add_utterance(&mut self, event: &StreamEvent, Recorded { seq, utterance, step }: &Recorded) {
        let (here, is_own) = (&utterance.conversation, utterance.speaker == self.agent);
        self.last_seq = *seq;
        self.ends.remove(here);
        self.ends.extend(step.ended.then(|| (here.clone(), End { seq: *seq, is_own })));
        if !is_own {
            let heard = Heard::of(event).into_iter();
            return heard.for_each(|it| self.heard.add(Some(it.from.clone()), event.number, it));
        }
        // An agent that speaks is taken to know what was said there before, unless we know that it was not told.
        let told = self.told.unwrap_or(u64::MAX);
        for (source, heard) in &mut self.heard.sources {
            let is_answered = source.as_ref() == Some(&utterance.addressee);
            heard.retain(|(number, it)| it.conversation != here || *number > told && !is_answered);
        }
        self.updates.sources.entry(Some(here.clone())).or_default().retain(|(number, _)| *number > told);
        if self.updates.sources.values().all(VecDeque::is_empty) {
            self.last_update = 0;
        }
    }

    /// What to retell, and whether any of it is left out.
    pub fn told(&self) -> (Vec<Heard>, Vec<Changed>, bool) {
        let ((heard, is_cut), (updates, are_cut)) = (self.heard.told(4000), self.updates.told(2000));
        (heard, updates, is_cut || are_cut)
    }
}
