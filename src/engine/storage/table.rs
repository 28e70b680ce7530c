//! A set of rows, each with a stamp. Indexes are built when first probed, and small tables need none.

use std::sync::Arc;

use super::audience_index::{AudienceIndex, VisibleRows, Wanted};
use super::index::{Index, Place, Selector, Slot};
use crate::analysis::program::Audience;
use crate::engine::chunks::Chunks;
use crate::engine::hash_table::SegmentedHashTable;
use crate::engine::rows::Rows;
use crate::engine::terms::{Id, Terms, same};

/// Up to this many rows, looking at each is faster than hashing.
const FEW: usize = 8;
/// A stamp follows its row, in the same cache line.
const STAMP_CELLS: usize = 2;
/// The high half of the stamp of a slot with no row.
const VACANT: Id = Id(u32::MAX);

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    arity: usize,
    extent: Slot,
    /// Each row, then its stamp: for state, where the row gained from; for a recursive view, its rank.
    cells: Chunks<Id>,
    vacant: Vec<Slot>,
    finder: Finder,
    indexes: Vec<Option<Index>>,
    by_audience: Option<Box<AudienceIndex>>,
}

/// How a whole row is found in a table that is not small.
#[derive(Clone, Debug, Default)]
enum Finder {
    #[default]
    Undecided,
    /// By the index of this number, for as long as its chains are short. That is one hash table less to keep.
    Index(usize),
    Hashed(SegmentedHashTable),
}

impl Table {
    pub fn new(arity: usize) -> Self {
        Self { arity, ..Self::default() }
    }

    #[inline]
    pub fn arity(&self) -> usize {
        self.arity
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.extent as usize - self.vacant.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One more than the last slot, occupied or not.
    #[inline]
    pub fn extent(&self) -> Slot {
        self.extent
    }

    #[inline]
    pub fn is_small(&self) -> bool {
        self.extent as usize <= FEW
    }

    /// The cells of a slot, and more after them.
    #[inline(always)]
    fn cells(&self, slot: Slot) -> &[Id] {
        self.cells.at(slot as usize, self.arity + STAMP_CELLS)
    }

    #[inline(always)]
    fn cells_mut(&mut self, slot: Slot) -> &mut [Id] {
        self.cells.at_mut(slot as usize, self.arity + STAMP_CELLS)
    }

    #[inline]
    pub fn is_occupied(&self, slot: Slot) -> bool {
        self.cells(slot)[self.arity] != VACANT
    }

    #[inline]
    pub fn row(&self, slot: Slot) -> &[Id] {
        &self.cells(slot)[..self.arity]
    }

    /// The row of a table that has only ever had one. More cells may follow it.
    #[inline]
    pub fn sole_row(&self) -> Option<&[Id]> {
        (self.extent == 1).then(|| self.cells(0))
    }

    #[inline]
    pub fn stamp(&self, slot: Slot) -> u64 {
        let halves = &self.cells(slot)[self.arity..];
        u64::from(halves[0].0) << 32 | u64::from(halves[1].0)
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.extent()).filter(|&slot| self.is_occupied(slot))
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Id]> {
        self.slots().map(|slot| self.row(slot))
    }

    pub fn copy_into(&self, rows: &mut Rows) {
        self.rows().for_each(|row| rows.push(row));
    }

    /// Asks the processor for the memory that adding or removing this row will read first.
    #[inline]
    pub fn prefetch(&self, row: &[Id], terms: &Terms) {
        if let Finder::Hashed(by_row) = &self.finder {
            by_row.prefetch(terms.hash_row(row));
        }
        self.indexes.iter().flatten().for_each(|index| index.prefetch(row, terms));
    }

    #[inline]
    pub fn find(&mut self, row: &[Id], terms: &Terms) -> Option<Slot> {
        if self.is_small() {
            return (0..self.extent).find(|&slot| same(self.row(slot), row) && self.is_occupied(slot));
        }
        self.find_among_many(row, terms)
    }

    fn find_among_many(&mut self, row: &[Id], terms: &Terms) -> Option<Slot> {
        match &self.finder {
            Finder::Hashed(by_row) => return by_row.find(terms.hash_row(row), |slot| same(self.row(slot), row)),
            Finder::Index(number) => match self.index(*number).and_then(|index| self.find_along(index, row, terms)) {
                Some(found) => return found,
                None => self.hash_all_rows(terms),
            },
            Finder::Undecided => self.choose_finder(terms),
        }
        self.find_among_many(row, terms)
    }

    /// The result of a search along the row's chain, unless that is long.
    #[inline]
    fn find_along(&self, index: &Index, row: &[Id], terms: &Terms) -> Option<Option<Slot>> {
        let mut place = index.first(index.hash(row, terms)?);
        for _ in 0..FEW {
            if place == Place::END || same(self.row(place.slot()), row) {
                return Some((place != Place::END).then_some(place.slot()));
            }
            place = index.next(place);
        }
        None
    }

    #[cold]
    fn choose_finder(&mut self, terms: &Terms) {
        let keys = |number: &usize| self.index(*number).and_then(Index::plain_keys).unwrap_or(0);
        match (0..self.indexes.len()).max_by_key(keys).filter(|number| keys(number) > self.arity / 2) {
            Some(number) => self.finder = Finder::Index(number),
            None => self.hash_all_rows(terms),
        }
    }

    #[cold]
    fn hash_all_rows(&mut self, terms: &Terms) {
        let mut by_row = SegmentedHashTable::default();
        self.slots().for_each(|slot| by_row.insert(terms.hash_row(self.row(slot)), slot));
        self.finder = Finder::Hashed(by_row);
    }

    /// Adds a row, unless it is there.
    #[inline]
    pub fn insert(&mut self, row: &[Id], stamp: u64, terms: &Terms) -> bool {
        let is_new = self.find(row, terms).is_none();
        if is_new {
            self.append(row, stamp, terms);
        }
        is_new
    }

    /// Adds a row that is known not to be there.
    #[inline]
    pub fn append(&mut self, row: &[Id], stamp: u64, terms: &Terms) {
        let slot = match self.vacant.pop() {
            Some(slot) => {
                let cells = self.cells_mut(slot);
                cells[..row.len()].copy_from_slice(row);
                cells[row.len()..][..STAMP_CELLS].copy_from_slice(&halves(stamp));
                slot
            }
            None => self.push(row, stamp),
        };
        if let Finder::Hashed(by_row) = &mut self.finder {
            by_row.insert(terms.hash_row(row), slot);
        }
        self.indexes.iter_mut().flatten().for_each(|index| index.insert(slot, row, terms));
        if self.by_audience.is_some() {
            self.with_audience_index(|index, table| index.insert(slot, &|slot| table.row(slot), terms));
        }
    }

    /// Stores a row without indexing it. An empty table has no indexes, so for its first row this is all.
    #[inline(always)]
    pub fn push(&mut self, row: &[Id], stamp: u64) -> Slot {
        let cells = self.cells.end(self.extent as usize, self.arity + STAMP_CELLS);
        cells.extend_from_slice(row);
        cells.extend_from_slice(&halves(stamp));
        self.extent += 1;
        self.extent - 1
    }

    /// Removes a row, and gives its stamp.
    pub fn remove(&mut self, row: &[Id], terms: &Terms) -> Option<u64> {
        let slot = self.find(row, terms)?;
        if let Finder::Hashed(by_row) = &mut self.finder {
            by_row.remove(terms.hash_row(row), |found| found == slot);
        }
        self.indexes.iter_mut().flatten().for_each(|index| index.remove(slot, row, terms));
        if self.by_audience.is_some() {
            self.with_audience_index(|index, table| index.remove(slot, &|slot| table.row(slot), terms));
        }
        let stamp = self.stamp(slot);
        self.cells_mut(slot)[row.len()] = VACANT;
        self.vacant.push(slot);
        if self.is_empty() {
            self.clear();
        }
        Some(stamp)
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.is_small() && self.by_audience.is_none() {
            self.cells.clear();
            self.vacant.clear();
            self.extent = 0;
        } else {
            self.start_afresh();
        }
    }

    /// The index by audience stays, or the next agent to read would pay for indexing all that others add.
    #[cold]
    fn start_afresh(&mut self) {
        self.with_audience_index(|index, _| index.clear());
        *self = Self { by_audience: self.by_audience.take(), ..Self::new(self.arity) };
    }

    #[inline(never)]
    fn with_audience_index<T>(&mut self, work: impl FnOnce(&mut AudienceIndex, &Self) -> T) -> Option<T> {
        let mut index = self.by_audience.take()?;
        let result = work(&mut index, self);
        self.by_audience = Some(index);
        Some(result)
    }

    /// Starts a scan of rows that an agent may see, unless it may see none.
    pub fn visible(
        &mut self,
        audience: &Audience,
        agent: Id,
        wanted: Wanted<'_>,
        terms: &Terms,
    ) -> Option<VisibleRows> {
        if self.by_audience.is_none() {
            let mut index = AudienceIndex::new(audience.clone());
            self.slots().for_each(|slot| index.insert(slot, &|slot| self.row(slot), terms));
            self.by_audience = Some(Box::new(index));
        }
        self.with_audience_index(|index, table| index.open(agent, wanted, &|slot| table.row(slot), terms))?
    }

    #[inline(never)]
    pub fn next_visible(&self, rows: &mut VisibleRows) -> Option<Slot> {
        self.by_audience.as_ref()?.next(rows)
    }

    #[inline]
    pub fn index(&self, number: usize) -> Option<&Index> {
        self.indexes.get(number)?.as_ref()
    }

    #[cold]
    pub fn build_index(&mut self, number: usize, selector: &Selector, terms: &Terms) {
        let mut index = Index::new(Arc::clone(selector));
        self.slots().for_each(|slot| index.insert(slot, self.row(slot), terms));
        self.indexes.resize_with(self.indexes.len().max(number + 1), || None);
        self.indexes[number] = Some(index);
    }

    pub fn drop_index(&mut self, number: usize) {
        self.indexes.get_mut(number).map(Option::take);
        self.with_audience_index(|index, _| index.drop_lists(number));
        if matches!(self.finder, Finder::Index(relied_on) if relied_on == number) {
            self.finder = Finder::Undecided;
        }
    }
}

#[inline]
fn halves(stamp: u64) -> [Id; STAMP_CELLS] {
    [Id((stamp >> 32) as u32), Id(stamp as u32)]
}
