//! History in memory: lists that grow and shrink at their end, with indexes.
//!
//! Reads fill the indexes, which keeps steps quick and even.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::ControlFlow;

use super::audience::Audience;
use super::history::{History, HistoryError, HistoryRow, Retention, RowSelection, Said, Selection};
use super::step::Delivery;
use crate::values::{Text, Value};

/// Something that can be looked up by any of its keys.
trait Keyed {
    type Key: Eq + Hash;

    /// No key may come twice.
    fn keys(&self) -> Vec<Self::Key>;
}

#[derive(Debug)]
struct IndexedList<T: Keyed> {
    items: Vec<T>,
    /// How many of the items are in `positions`.
    indexed: usize,
    positions: HashMap<T::Key, Vec<usize>>,
}

impl<T: Keyed> Default for IndexedList<T> {
    fn default() -> Self {
        Self { items: Vec::new(), indexed: 0, positions: HashMap::new() }
    }
}

/// A copy makes its own indexes, if it is ever read.
impl<T: Keyed + Clone> Clone for IndexedList<T> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), ..Self::default() }
    }
}

impl<T: Keyed> IndexedList<T> {
    fn index(&mut self) {
        for (position, item) in self.items.iter().enumerate().skip(self.indexed) {
            item.keys().into_iter().for_each(|key| self.positions.entry(key).or_default().push(position));
        }
        self.indexed = self.items.len();
    }

    /// The positions of the indexed items that have a key, in order.
    fn with_key(&self, key: &T::Key) -> &[usize] {
        self.positions.get(key).map_or(&[], Vec::as_slice)
    }

    /// Takes out the items from a position on.
    fn drain_from(&mut self, start: usize) -> std::vec::Drain<'_, T> {
        for key in self.items[start.min(self.indexed)..self.indexed].iter().flat_map(T::keys) {
            if self.positions.get_mut(&key).is_some_and(|list| list.pop().is_some() && list.is_empty()) {
                self.positions.remove(&key);
            }
        }
        self.indexed = self.indexed.min(start);
        self.items.drain(start..)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum SaidKey {
    Conversation(Text),
    Witness(Text),
}

impl Keyed for Said {
    type Key = SaidKey;

    fn keys(&self) -> Vec<SaidKey> {
        let said = &self.utterance;
        let mut keys = vec![SaidKey::Conversation(said.conversation.clone()), SaidKey::Witness(said.speaker.clone())];
        keys.extend((said.addressee != said.speaker).then(|| SaidKey::Witness(said.addressee.clone())));
        keys
    }
}

/// Keeps history in memory.
#[derive(Clone, Debug, Default)]
pub struct InMemory(IndexedList<Said>);

impl InMemory {
    pub(super) fn len(&self) -> usize {
        self.0.items.len()
    }

    pub(super) fn drain_from(&mut self, start: usize) -> impl Iterator<Item = Said> {
        self.0.drain_from(start)
    }
}

impl History for InMemory {
    fn retention(&self) -> Retention {
        Retention::Memory
    }

    fn append(&mut self, said: Said) {
        self.0.items.push(said);
    }

    fn fork(&self) -> Option<Box<dyn History>> {
        Some(Box::new(self.clone()))
    }

    fn read(
        &mut self,
        selection: Selection<'_>,
        visit: &mut dyn FnMut(&Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        self.read_numbered(selection, 0, &mut |_, said| visit(said))
    }

    fn count_witnessed(&mut self, witness: &str) -> Result<u64, HistoryError> {
        self.0.index();
        Ok(self.0.with_key(&SaidKey::Witness(witness.into())).len() as u64)
    }

    fn read_numbered(
        &mut self,
        Selection { conversation, witness }: Selection<'_>,
        after: u64,
        visit: &mut dyn FnMut(u64, &Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        if conversation.or(witness).is_some() {
            self.0.index();
        }
        let (list, after) = (&self.0, usize::try_from(after).unwrap_or(usize::MAX));
        let own = witness.map(|agent| list.with_key(&SaidKey::Witness(agent.into())));
        let named = conversation.map(|name| list.with_key(&SaidKey::Conversation(name.into())));
        // Each as its place among the witness's utterances, and among all.
        let places: Box<dyn Iterator<Item = (usize, usize)>> = match (named, own) {
            (Some(named), own) if own.is_none_or(|own| named.len() < own.len()) => {
                let place = move |position| own.map_or(Some(position), |own| own.binary_search(&position).ok());
                Box::new(named.iter().filter_map(move |&it| Some((place(it)?, it))).filter(move |it| it.0 >= after))
            }
            (named, Some(own)) => {
                let is_named = move |position| named.is_none_or(|named| named.binary_search(&position).is_ok());
                Box::new((after..own.len()).map(|place| (place, own[place])).filter(move |it| is_named(it.1)))
            }
            _ => Box::new((after..list.items.len()).map(|place| (place, place))),
        };
        _ = { places }.try_for_each(|(place, position)| visit(place as u64 + 1, &list.items[position]));
        Ok(())
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum RowKey {
    Any,
    Column(usize, Value),
    /// Seen by this agent or, with none, by all.
    SeenBy(Option<Text>),
}

impl Keyed for HistoryRow {
    type Key = (Text, RowKey);

    fn keys(&self) -> Vec<Self::Key> {
        let mut keys: Vec<_> = self.values.iter().cloned().zip(0..).map(|(it, at)| RowKey::Column(at, it)).collect();
        match &self.audience {
            Audience::Agents(agents) => keys.extend(agents.iter().cloned().map(Some).map(RowKey::SeenBy)),
            Audience::Everyone => keys.push(RowKey::SeenBy(None)),
        }
        keys.into_iter().chain([RowKey::Any]).map(|key| (self.relation.clone(), key)).collect()
    }
}

/// The rows that rules have appended.
#[derive(Clone, Debug, Default)]
pub(super) struct RowsInMemory(IndexedList<HistoryRow>);

impl RowsInMemory {
    pub fn all(&self) -> &[HistoryRow] {
        &self.0.items
    }

    pub fn push(&mut self, row: HistoryRow) {
        self.0.items.push(row);
    }

    pub fn drain_from(&mut self, start: usize) -> impl Iterator<Item = HistoryRow> {
        self.0.drain_from(start)
    }

    /// The selected rows in order, found by whichever key has the fewest.
    pub fn select<'a>(&'a mut self, selection: RowSelection<'a>) -> impl Iterator<Item = &'a HistoryRow> {
        self.0.index();
        let list = &self.0;
        let with = |key| list.with_key(&(selection.relation.into(), key));
        let known = selection.columns.iter().zip(0..).filter_map(|(it, at)| Some(RowKey::Column(at, it.clone()?)));
        let seen = selection.witness.map(|agent| [Some(agent.into()), None].map(|who| with(RowKey::SeenBy(who))));
        let choices = known.chain([RowKey::Any]).map(|key| [with(key), &[]]).chain(seen);
        let mut positions = choices.min_by_key(|[one, other]| one.len() + other.len()).unwrap_or_default().concat();
        positions.sort_unstable();
        positions.into_iter().map(|position| &list.items[position]).filter(move |row| selection.includes(row))
    }
}

impl Keyed for Delivery {
    type Key = (Text, Value);

    fn keys(&self) -> Vec<Self::Key> {
        self.utterance.id.iter().map(|id| (self.utterance.speaker.clone(), id.clone())).collect()
    }
}

/// The utterances that have an id, with their answers.
#[derive(Clone, Debug, Default)]
pub(super) struct Deliveries(IndexedList<Delivery>);

impl Deliveries {
    pub fn all(&self) -> &[Delivery] {
        &self.0.items
    }

    pub fn push(&mut self, delivery: Delivery) {
        self.0.items.push(delivery);
    }

    pub fn truncate(&mut self, count: usize) {
        self.0.drain_from(count);
    }

    pub fn find(&mut self, speaker: &str, id: &Value) -> Option<&Delivery> {
        self.0.index();
        self.0.with_key(&(speaker.into(), id.clone())).first().map(|&position| &self.0.items[position])
    }
}
