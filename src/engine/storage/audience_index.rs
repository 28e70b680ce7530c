//! A table's rows by the agents who may see them.
//!
//! An agent's scans go through this and never meet another row. They meet its own in the order of their values, which
//! nothing that others add, delete or undo can change, as it does the order of slots and of ids.
//!
//! A table gets one when an agent first reads it. It then has a set of slots for each agent. An agent that reads has
//! sorted lists besides, one for each selector that it has used, made from its own set alone.

use std::cmp::Ordering;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::index::{Selector, Slot, hash_of_keys};
use super::sorted_list::{Position, SortedList};
use crate::analysis::program::Audience;
use crate::engine::terms::{Id, Ids, Terms};

/// Stands for all agents where the rows are public.
const EVERYONE: Id = Id::NULL;

/// Gives the row in a slot.
pub(super) type RowAt<'a, 't> = &'a dyn Fn(Slot) -> &'t [Id];

/// Which of an agent's rows a scan wants.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    All,
    Row(&'a [Id]),
    /// Those whose keys have a hash, under the selector with this number in the relation's catalog.
    Keyed {
        number: usize,
        selector: &'a Selector,
        hash: u32,
    },
}

/// The rows that a scan has yet to visit. The table must not change meanwhile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VisibleRows {
    agent: Id,
    lists: u16,
    next: Position,
    end: Position,
}

/// A row's slot, after the hash of its keys.
type Item = (u32, Slot);

/// For each agent that has used a selector, its rows that fit, by hash and then by value.
#[derive(Clone, Debug)]
struct Lists {
    selector: Selector,
    of_agents: HashMap<Id, SortedList<Item>>,
}

#[derive(Clone, Debug)]
pub(super) struct AudienceIndex {
    audience: Audience,
    /// No set is empty, and an agent with none has no lists, since its id may go to another value.
    slots: HashMap<Id, HashSet<Slot>>,
    /// First those of the selector that takes every row, and then those of the catalog's.
    lists: Vec<Option<Lists>>,
}

impl AudienceIndex {
    pub fn new(audience: Audience) -> Self {
        Self { audience, slots: HashMap::default(), lists: Vec::new() }
    }

    fn agents(&self, row: &[Id], terms: &Terms) -> Ids {
        let Audience::Named(columns) = &self.audience else { return Ids::from_slice(&[EVERYONE]) };
        let named = columns.iter().flat_map(|&it| terms.parts(row[it], Id::LIST).unwrap_or(&row[it..=it]));
        let mut agents: Ids = named.copied().filter(|&id| terms.as_text(id).is_some()).collect();
        agents.sort_unstable();
        agents.dedup();
        agents
    }

    pub fn insert(&mut self, slot: Slot, row_at: RowAt<'_, '_>, terms: &Terms) {
        for agent in self.agents(row_at(slot), terms) {
            self.slots.entry(agent).or_default().insert(slot);
            self.each_list(agent, slot, row_at, terms, |list, position, item| list.insert(position, item));
        }
    }

    pub fn remove(&mut self, slot: Slot, row_at: RowAt<'_, '_>, terms: &Terms) {
        for agent in self.agents(row_at(slot), terms) {
            self.each_list(agent, slot, row_at, terms, |list, position, _| list.remove(position));
            if self.slots.get_mut(&agent).is_some_and(|slots| slots.remove(&slot) && slots.is_empty()) {
                self.slots.remove(&agent);
                self.lists.iter_mut().flatten().for_each(|lists| _ = lists.of_agents.remove(&agent));
            }
        }
    }

    /// Visits each of an agent's lists that a row belongs in, with the row's place there.
    fn each_list(
        &mut self,
        agent: Id,
        slot: Slot,
        row_at: RowAt<'_, '_>,
        terms: &Terms,
        visit: impl Fn(&mut SortedList<Item>, Position, Item),
    ) {
        for Lists { selector, of_agents } in self.lists.iter_mut().flatten() {
            let Some(list) = of_agents.get_mut(&agent) else { continue };
            let Some(hash) = hash_of_keys(selector, row_at(slot), terms) else { continue };
            let position = list.search(|other| compare(other, (hash, slot), row_at, terms).is_lt());
            visit(list, position, (hash, slot));
        }
    }

    pub fn clear(&mut self) {
        (self.slots, self.lists) = Default::default();
    }

    /// Drops the lists of the selector with this number in the catalog.
    pub fn drop_lists(&mut self, number: usize) {
        self.lists.get_mut(number + 1).map(Option::take);
    }

    /// Starts a scan, unless the agent has no rows at all.
    pub fn open(&mut self, agent: Id, wanted: Wanted<'_>, row_at: RowAt<'_, '_>, terms: &Terms) -> Option<VisibleRows> {
        let agent = if self.audience == Audience::Everyone { EVERYONE } else { agent };
        let slots = self.slots.get(&agent)?;
        let (number, selector) = match wanted {
            Wanted::Keyed { number, selector, .. } => (number + 1, Some(selector)),
            _ => (0, None),
        };
        self.lists.resize_with(self.lists.len().max(number + 1), || None);
        let empty = || Lists { selector: selector.map(Arc::clone).unwrap_or_default(), of_agents: HashMap::default() };
        let Lists { selector, of_agents } = self.lists[number].get_or_insert_with(empty);
        let list = of_agents.entry(agent).or_insert_with(|| {
            let item = |&slot: &Slot| Some((hash_of_keys(selector, row_at(slot), terms)?, slot));
            let mut items: Vec<_> = slots.iter().filter_map(item).collect();
            items.sort_unstable_by(|&left, &right| compare(left, right, row_at, terms));
            SortedList::from_sorted(&items)
        });
        let side = |(its_hash, slot): Item| match wanted {
            Wanted::All => Ordering::Equal,
            Wanted::Row(row) => terms.compare_rows(row_at(slot), row),
            Wanted::Keyed { hash, .. } => its_hash.cmp(&hash),
        };
        let (next, end) = (list.search(|item| side(item).is_lt()), list.search(|item| side(item).is_le()));
        Some(VisibleRows { agent, lists: number as u16, next, end })
    }

    pub fn next(&self, rows: &mut VisibleRows) -> Option<Slot> {
        let lists = self.lists[usize::from(rows.lists)].as_ref().filter(|_| rows.next != rows.end)?;
        let ((_, slot), next) = lists.of_agents.get(&rows.agent)?.get(rows.next)?;
        rows.next = next;
        Some(slot)
    }
}

fn compare(left: Item, right: Item, row_at: RowAt<'_, '_>, terms: &Terms) -> Ordering {
    left.0.cmp(&right.0).then_with(|| terms.compare_rows(row_at(left.1), row_at(right.1)))
}
