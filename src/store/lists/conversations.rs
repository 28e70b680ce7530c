//! The conversations that a reader knows of, summed up from the utterances and updates that it was told of.
//!
//! The first read goes through the reader's own events. The summary is kept, so a later read takes only the new ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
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
}

#[derive(Debug)]
struct Known {
    summaries: BTreeMap<SortKey, Summary>,
    /// The last record that has been taken in.
    record: u64,
    last_read: Instant,
}

#[derive(Debug, Default)]
pub(crate) struct Conversations(HashMap<Option<Text>, Known>);

impl Conversations {
    /// A reader's conversations by name, as they were when the log had `last` records.
    pub(in crate::store) fn of(
        &mut self,
        log: &StoredLog,
        witness: Option<&str>,
        last: u64,
    ) -> Result<&BTreeMap<SortKey, Summary>> {
        let reader = witness.map(Text::from);
        if !self.0.contains_key(&reader) {
            self.0.retain(|_, known| !known.summaries.is_empty() && known.last_read.elapsed() < LONGEST_IDLE);
        }
        let last_read = Instant::now();
        let known = self.0.entry(reader).or_insert(Known { summaries: BTreeMap::new(), record: 0, last_read });
        let search = Search::events(Selection { conversation: None, witness });
        for found in log.find(search, known.record + 1..=last, Order::Ascending) {
            let Found { tally, stored } = found?;
            events::of(stored.record.happening, witness, tally.seq).into_iter().for_each(|news| known.add(news));
            known.record = tally.record;
        }
        (known.record, known.last_read) = (last, last_read);
        Ok(&known.summaries)
    }
}

impl Known {
    fn add(&mut self, news: News) {
        match news {
            News::Step(recorded) => {
                let summary = self.touch(recorded.utterance.conversation, recorded.step.time);
                summary.parties.extend([recorded.utterance.speaker, recorded.utterance.addressee]);
                summary.last_seq = Some(recorded.seq);
            }
            News::Update(update) => _ = update.conversation.clone().map(|name| self.touch(name, update.time)),
            News::Turn(_) | News::Overdue(_) => {}
        }
    }

    fn touch(&mut self, conversation: Text, time: Number) -> &mut Summary {
        let entry = self.summaries.entry(SortKey::new([&Value::from(conversation.clone())]));
        let summary = entry.or_insert_with(|| Summary { conversation, ..Summary::default() });
        summary.last_time = time;
        summary
    }
}
