//! What records are found by.
//!
//! A key is a letter for its kind and then its parts, each after its length. Parts too long for 33 bytes are replaced
//! by their SHA-256, so a long name costs the index no more than a short one.

use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use super::postings::Tally;
use crate::conversation::Audience;
use crate::log::Happening;
use crate::store::events;
use crate::store::records::StoredRecord;
use crate::store::storage::encoding::to_json;
use crate::values::Value;

const HASH_BYTES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(SmallVec<[u8; 1 + HASH_BYTES]>);

impl Key {
    /// The records that an agent is told of, apart from those that every agent is told of in the same way.
    pub fn agent(name: &str) -> Self {
        Self::new(b'a', &[name.as_bytes()])
    }

    /// The records that every agent is told of. Each is one event, which is not counted under [`Key::agent`] again.
    pub fn public() -> Self {
        Self::new(b'p', &[])
    }

    pub fn conversation(name: &str) -> Self {
        Self::new(b'c', &[name.as_bytes()])
    }

    /// The utterance to which a speaker gave this id.
    pub fn id(speaker: &str, id: &Value) -> Self {
        Self::new(b'i', &[speaker.as_bytes(), &spelling(id)])
    }

    /// The changes of rules.
    pub fn rules() -> Self {
        Self::new(b'r', &[])
    }

    /// The records that append any row to a history relation.
    pub fn relation(name: &str) -> Self {
        Self::new(b'h', &[name.as_bytes()])
    }

    /// Those that append a row with this value in this column.
    pub fn cell(relation: &str, column: usize, value: &Value) -> Self {
        Self::new(b'v', &[relation.as_bytes(), column.to_string().as_bytes(), &spelling(value)])
    }

    /// Those that append a row for this agent to see or, with none, for every agent.
    pub fn row_reader(relation: &str, agent: Option<&str>) -> Self {
        Self::new(b's', &[Some(relation), agent].into_iter().flatten().map(str::as_bytes).collect::<Vec<_>>())
    }

    fn new(kind: u8, parts: &[&[u8]]) -> Self {
        let mut key = SmallVec::from_slice(&[kind]);
        if parts.iter().map(|part| 1 + part.len()).sum::<usize>() < HASH_BYTES {
            for part in parts {
                key.push(part.len() as u8);
                key.extend_from_slice(part);
            }
        } else {
            let add =
                |hash: Sha256, part: &&[u8]| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
            key.extend_from_slice(&parts.iter().fold(Sha256::new(), add).finalize());
        }
        Self(key)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether its postings count utterances and events.
    pub fn has_counts(&self) -> bool {
        matches!(self.0[0], b'a' | b'p')
    }
}

/// Equal values have the same JSON. Writing a value to memory cannot fail.
fn spelling(value: &Value) -> Vec<u8> {
    to_json(value).unwrap_or_default()
}

/// A record's keys, each once, and what the record adds to each key's counts.
pub fn of(stored: &StoredRecord, number: u64) -> impl Iterator<Item = (Key, Tally)> {
    let (happening, uncounted) = (&stored.record.happening, Tally { record: number, ..Tally::default() });
    let mut keys: SmallVec<[Key; 4]> = events::conversation(happening).map(Key::conversation).into_iter().collect();
    match happening {
        Happening::Utterance { utterance, .. } => {
            keys.extend(utterance.id.iter().map(|id| Key::id(&utterance.speaker, id)))
        }
        Happening::Rules(_) => keys.push(Key::rules()),
        _ => {}
    }
    for row in &stored.record.rows {
        keys.push(Key::relation(&row.relation));
        keys.extend(row.values.iter().enumerate().map(|(column, value)| Key::cell(&row.relation, column, value)));
        match &row.audience {
            Audience::Agents(agents) => {
                keys.extend(agents.iter().map(|agent| Key::row_reader(&row.relation, Some(agent))))
            }
            Audience::Everyone => keys.push(Key::row_reader(&row.relation, None)),
        }
    }
    keys.sort_unstable();
    keys.dedup();

    let listeners = events::listeners(happening);
    let public = u64::from(listeners.is_public);
    let agents = listeners.agents.into_iter().map(move |agent| {
        let seq = matches!(happening, Happening::Utterance { utterance, .. } if utterance.is_witnessed_by(&agent));
        let event = events::count(happening, Some(&agent)) - public;
        (Key::agent(&agent), Tally { seq: seq.into(), event, ..uncounted })
    });
    let public = listeners.is_public.then(|| (Key::public(), Tally { event: 1, ..uncounted }));
    keys.into_iter().map(move |key| (key, uncounted)).chain(agents).chain(public)
}
