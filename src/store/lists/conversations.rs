//! The conversations that a reader knows of, summed up from the utterances and updates that it was told of.
//!
//! The first read goes through the reader's own events. The summary is kept, so a later read takes only the new ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::time::Instant;

use super::sort_key::SortKey;
use super::sorted_rows::LONGEST_IDLE;
use crate::conversation::Selection;
use crate::store::error::Result;
use crate::store::events::{self, News};
use crate::store::storage::backend::Order;
use crate::store::stored_log::{Found, Search, StoredLog};
use crate::values::{Number, Text, Value};

/// What one reader knows of a conversation's past.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    pub conversation: Text,
    /// The speakers and addressees of its utterances.
    pub parties: BTreeSet<Text>,
    /// The reader's number for the last of those.
    pub last_seq: Option<u64>,
    /// The time of its last utterance or update.
    pub last_time: Number,
    /// Its place among the latest.
    recency: Option<SortKey>,
}

/// The conversations of one reader.
#[derive(Debug)]
pub(crate) struct Known {
    summaries: BTreeMap<SortKey, Summary>,
    /// Their names, by the reader's own number for their last event, negated.
    latest: BTreeMap<SortKey, SortKey>,
    /// The last record that has been taken in.
    record: u64,
    last_read: Instant,
}

#[derive(Debug, Default)]
pub(crate) struct Conversations(HashMap<Option<Text>, Known>);

impl Conversations {
    /// A reader's conversations, as they were when the log had `last` records.
    pub(in crate::store) fn of(&mut self, log: &StoredLog, witness: Option<&str>, last: u64) -> Result<&Known> {
        let reader = witness.map(Text::from);
        if !self.0.contains_key(&reader) {
            self.0.retain(|_, known| !known.summaries.is_empty() && known.last_read.elapsed() < LONGEST_IDLE);
        }
        let last_read = Instant::now();
        let known = self.0.entry(reader).or_insert(Known {
            summaries: BTreeMap::new(),
            latest: BTreeMap::new(),
            record: 0,
            last_read,
        });
        let search = Search::events(Selection { conversation: None, witness });
        for found in log.find(search, known.record + 1..=last, Order::Ascending) {
            let Found { tally, stored } = found?;
            events::of(stored.record.happening, witness, tally.seq)
                .into_iter()
                .for_each(|news| known.add(news, tally.event));
            known.record = tally.record;
        }
        (known.record, known.last_read) = (last, last_read);
        Ok(known)
    }
}

impl Known {
    /// The summaries that follow a key, by name or with the latest first, each with its own key.
    pub fn after(
        &self,
        key: Option<&SortKey>,
        is_latest_first: bool,
    ) -> Box<dyn Iterator<Item = (&SortKey, &Summary)> + '_> {
        let rest = (key.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        match is_latest_first {
            true => Box::new(self.latest.range(rest).map(|(key, name)| (key, &self.summaries[name]))),
            false => Box::new(self.summaries.range(rest)),
        }
    }

    fn add(&mut self, news: News, event: u64) {
        match news {
            News::Step(recorded) => {
                let summary = self.touch(recorded.utterance.conversation, recorded.step.time, event);
                summary.parties.extend([recorded.utterance.speaker, recorded.utterance.addressee]);
                summary.last_seq = Some(recorded.seq);
            }
            News::Update(update) => _ = update.conversation.clone().map(|name| self.touch(name, update.time, event)),
            News::Turn(_) | News::Overdue(_) => {}
        }
    }

    fn touch(&mut self, conversation: Text, time: Number, event: u64) -> &mut Summary {
        let name = SortKey::new([&Value::from(conversation.clone())]);
        let summary =
            self.summaries.entry(name.clone()).or_insert_with(|| Summary { conversation, ..Summary::default() });
        let recency = SortKey::new([&Value::from(-event.cast_signed())]);
        summary.recency.replace(recency.clone()).into_iter().for_each(|earlier| _ = self.latest.remove(&earlier));
        self.latest.insert(recency, name);
        summary.last_time = time;
        summary
    }
}
