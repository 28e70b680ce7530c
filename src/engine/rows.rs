//! A flat list of rows, and rows packed into keys that sort quickly.

use datafrog::Relation;

use super::terms::{Id, Terms};

#[derive(Clone, Debug)]
pub(crate) struct Rows {
    arity: usize,
    len: usize,
    pub(super) cells: Vec<Id>,
    /// Evaluation stops when this many rows have been found.
    pub(super) enough: usize,
    /// The length at which duplicates are next removed.
    pub(super) next_dedup: usize,
}

const FIRST_DEDUP: usize = 1 << 21;

impl Default for Rows {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Rows {
    pub fn new(arity: usize) -> Self {
        Self { arity, len: 0, cells: Vec::new(), enough: usize::MAX, next_dedup: FIRST_DEDUP }
    }

    /// Rows that keep their duplicates, however many there are.
    pub(super) fn with_duplicates(arity: usize) -> Self {
        Self { next_dedup: usize::MAX, ..Self::new(arity) }
    }

    #[inline]
    pub fn reset(&mut self, arity: usize) {
        self.cells.clear();
        (self.arity, self.len, self.enough, self.next_dedup) = (arity, 0, usize::MAX, FIRST_DEDUP);
    }

    pub fn arity(&self) -> usize {
        self.arity
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn push(&mut self, row: &[Id]) {
        self.cells.extend(row.iter().copied());
        self.end_row();
    }

    /// Adds copies of other rows, and lends those out to be changed.
    #[inline]
    pub(super) fn append(&mut self, other: &Self) -> impl Iterator<Item = &mut [Id]> {
        let start = self.cells.len();
        self.cells.extend_from_slice(&other.cells);
        self.len += other.len;
        let (mut rest, arity) = (&mut self.cells[start..], self.arity);
        (0..other.len).map_while(move |_| rest.split_off_mut(..arity))
    }

    /// Counts the cells pushed since the last row as a row.
    #[inline]
    pub(super) fn end_row(&mut self) {
        self.len += 1;
    }

    /// Drops the cells pushed since the last row.
    pub(super) fn abandon_row(&mut self) {
        self.cells.truncate(self.len * self.arity);
    }

    #[inline]
    pub fn row(&self, position: usize) -> &[Id] {
        &self.cells[position * self.arity..][..self.arity]
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Id]> {
        (0..self.len).map(|position| self.row(position))
    }

    /// Replaces each id with a number, which [`Id::number`] gives back.
    pub fn renumber(&mut self, number: impl Fn(Id) -> usize) {
        self.cells.iter_mut().for_each(|cell| *cell = Id(number(*cell) as u32));
    }

    /// Sorts the rows by id and removes duplicates.
    pub fn dedup(&mut self) {
        match (self.len, self.arity) {
            (0 | 1, _) => {}
            (_, ..=2) => self.dedup_as::<u64>(),
            (_, ..=4) => self.dedup_as::<u128>(),
            (_, ..=8) => self.dedup_as::<[u32; 8]>(),
            _ => self.dedup_as::<Vec<u32>>(),
        }
    }

    /// Sorts the rows by value and removes duplicates. Rows that come in sorted runs take little comparing.
    pub(super) fn dedup_by_value(&mut self, terms: &Terms) {
        if self.len > 1 {
            let mut rows: Vec<_> = self.iter().collect();
            rows.sort_by(|left, right| terms.compare_rows(left, right));
            rows.dedup();
            (self.len, self.cells) = (rows.len(), rows.concat());
        }
    }

    fn dedup_as<Key: Packed>(&mut self) {
        let distinct = sorted(Key::pack_all(self));
        self.cells.clear();
        self.len = 0;
        Key::unpack_all(&distinct, self);
    }
}

/// Emptied lists of rows, kept to save allocating new ones.
#[derive(Debug, Default)]
pub(super) struct RowPool(Vec<Rows>);

impl RowPool {
    #[inline]
    pub fn take(&mut self, arity: usize) -> Rows {
        let mut rows = self.0.pop().unwrap_or_default();
        rows.reset(arity);
        rows
    }

    #[inline]
    pub fn give_back(&mut self, rows: Rows) {
        if rows.cells.capacity() <= 1 << 16 {
            self.0.push(rows);
        }
    }
}

pub(super) fn sorted<Key: Packed>(mut elements: Vec<Key>) -> Relation<Key> {
    Key::sort(&mut elements);
    elements.dedup();
    Relation { elements }
}

/// A row as one ordered key, which is how datafrog holds it.
pub(super) trait Packed: Ord + Clone + 'static {
    fn pack(row: &[Id]) -> Self;

    fn unpack_into(&self, rows: &mut Rows);

    fn pack_all(rows: &Rows) -> Vec<Self> {
        rows.iter().map(Self::pack).collect()
    }

    fn unpack_all(keys: &[Self], rows: &mut Rows) {
        keys.iter().for_each(|key| key.unpack_into(rows));
    }

    fn sort(keys: &mut [Self]) {
        keys.sort_unstable();
    }
}

/// Below this many keys, comparing them is faster than counting their digits.
const RADIX_FROM: usize = 512;

/// Pairs are most of plain Datalog, and get loops of their own.
impl Packed for u64 {
    #[inline]
    fn pack(row: &[Id]) -> Self {
        row.iter().fold(0, |key, id| key << 32 | Self::from(id.0))
    }

    fn unpack_into(&self, rows: &mut Rows) {
        rows.push(&[Id((self >> 32) as u32), Id(*self as u32)][2 - rows.arity..]);
    }

    fn pack_all(rows: &Rows) -> Vec<Self> {
        match rows.arity {
            2 => rows.cells.as_chunks::<2>().0.iter().map(|pair| Self::pack(pair)).collect(),
            _ => rows.iter().map(Self::pack).collect(),
        }
    }

    fn unpack_all(keys: &[Self], rows: &mut Rows) {
        if rows.arity != 2 {
            return keys.iter().for_each(|key| key.unpack_into(rows));
        }
        rows.cells.extend(keys.iter().flat_map(|&key| [Id((key >> 32) as u32), Id(key as u32)]));
        rows.len += keys.len();
    }

    fn sort(keys: &mut [Self]) {
        if keys.len() < RADIX_FROM || keys.is_sorted() { keys.sort_unstable() } else { radsort::sort(keys) }
    }
}

impl Packed for u128 {
    #[inline]
    fn pack(row: &[Id]) -> Self {
        row.iter().fold(0, |key, id| key << 32 | Self::from(id.0))
    }

    #[inline]
    fn unpack_into(&self, rows: &mut Rows) {
        rows.cells.extend((0..rows.arity).rev().map(|column| Id((self >> (32 * column)) as u32)));
        rows.end_row();
    }
}

impl Packed for [u32; 8] {
    fn pack(row: &[Id]) -> Self {
        std::array::from_fn(|column| row.get(column).map_or(0, |id| id.0))
    }

    fn unpack_into(&self, rows: &mut Rows) {
        rows.cells.extend(self[..rows.arity].iter().copied().map(Id));
        rows.end_row();
    }
}

impl Packed for Vec<u32> {
    fn pack(row: &[Id]) -> Self {
        row.iter().map(|id| id.0).collect()
    }

    fn unpack_into(&self, rows: &mut Rows) {
        rows.cells.extend(self.iter().copied().map(Id));
        rows.end_row();
    }
}
