//! A list that stays sorted, in short chunks so that no change moves many items.
//!
//! The caller supplies the order at each call, since comparing rows takes the table and the interned values. No chunk
//! is empty, so each item has one [`Position`], and so has the end.

/// A chunk is split when it has this many items.
const LONGEST_CHUNK: usize = 512;

/// A place in a list. It means nothing once the list has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position(u32);

impl Position {
    fn new(chunk: usize, offset: usize) -> Self {
        Self((chunk * LONGEST_CHUNK + offset) as u32)
    }

    fn parts(self) -> (usize, usize) {
        (self.0 as usize / LONGEST_CHUNK, self.0 as usize % LONGEST_CHUNK)
    }
}

#[derive(Clone, Debug)]
pub(super) struct SortedList<T>(Vec<Vec<T>>);

impl<T: Copy> SortedList<T> {
    pub fn from_sorted(items: &[T]) -> Self {
        Self(items.chunks(LONGEST_CHUNK / 2).map(Vec::from).collect())
    }

    /// The position of the first item that is not `is_before`, or the end.
    pub fn search(&self, is_before: impl Fn(T) -> bool) -> Position {
        let chunk = self.0.partition_point(|chunk| is_before(chunk[chunk.len() - 1]));
        Position::new(chunk, self.0.get(chunk).map_or(0, |items| items.partition_point(|&item| is_before(item))))
    }

    /// The item at a position, and the position after it.
    pub fn get(&self, position: Position) -> Option<(T, Position)> {
        let (chunk, offset) = position.parts();
        let items = self.0.get(chunk)?;
        let is_last = offset + 1 == items.len();
        Some((items[offset], if is_last { Position::new(chunk + 1, 0) } else { Position::new(chunk, offset + 1) }))
    }

    pub fn insert(&mut self, position: Position, item: T) {
        let (chunk, offset) = match (position.parts(), self.0.last()) {
            (_, None) => return self.0.push(vec![item]),
            ((chunk, _), Some(last)) if chunk == self.0.len() => (chunk - 1, last.len()),
            (inside, _) => inside,
        };
        self.0[chunk].insert(offset, item);
        if self.0[chunk].len() == LONGEST_CHUNK {
            let later = self.0[chunk].split_off(LONGEST_CHUNK / 2);
            self.0.insert(chunk + 1, later);
        }
    }

    pub fn remove(&mut self, position: Position) {
        let (chunk, offset) = position.parts();
        self.0[chunk].remove(offset);
        if self.0[chunk].is_empty() {
            self.0.remove(chunk);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_tree_as_it_grows_and_shrinks() {
        let (mut list, mut tree) = (SortedList::from_sorted(&[]), BTreeSet::new());
        let mut random = fastrand::Rng::with_seed(1);
        for adds in [true, false, true] {
            for item in std::iter::repeat_with(|| random.u32(..2000)).take(12_000) {
                let position = list.search(|other| other < item);
                if adds && tree.insert(item) {
                    list.insert(position, item);
                } else if !adds && tree.remove(&item) {
                    list.remove(position);
                }
            }
            let items = std::iter::successors(list.get(Position::default()), |&(_, next)| list.get(next));
            assert!(items.map(|(item, _)| item).eq(tree.iter().copied()));
        }
    }
}
