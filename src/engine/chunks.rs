//! An array that grows without ever moving much, so that no step stops to copy a large one.
//!
//! Its items are each a few elements wide. The first chunk grows as any vector does, and later ones are made whole.

/// How many items a chunk has.
const CHUNK: usize = 1 << 16;

#[derive(Clone, Debug)]
pub(super) struct Chunks<T> {
    first: Vec<T>,
    later: Vec<Vec<T>>,
}

impl<T> Default for Chunks<T> {
    fn default() -> Self {
        Self { first: Vec::new(), later: Vec::new() }
    }
}

impl<T> Chunks<T> {
    /// The elements of the item at a position, and those after them in its chunk.
    #[inline(always)]
    pub fn at(&self, position: usize, width: usize) -> &[T] {
        let chunk = if position < CHUNK { &self.first } else { &self.later[position / CHUNK - 1] };
        &chunk[position % CHUNK * width..]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, position: usize, width: usize) -> &mut [T] {
        let chunk = if position < CHUNK { &mut self.first } else { &mut self.later[position / CHUNK - 1] };
        &mut chunk[position % CHUNK * width..]
    }

    /// The chunk to push the next item on, which is at this position.
    #[inline(always)]
    pub fn end(&mut self, position: usize, width: usize) -> &mut Vec<T> {
        if position < CHUNK {
            return &mut self.first;
        }
        if position.is_multiple_of(CHUNK) {
            self.later.push(Vec::with_capacity(CHUNK * width));
        }
        &mut self.later[position / CHUNK - 1]
    }

    #[inline]
    pub fn clear(&mut self) {
        self.first.clear();
        self.later.clear();
    }

    /// The item at a position, where items are one element wide.
    #[inline(always)]
    pub fn get(&self, position: usize) -> Option<&T> {
        self.first.get(position).or_else(|| self.later.get((position / CHUNK).wrapping_sub(1))?.get(position % CHUNK))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, position: usize) -> Option<&mut T> {
        let Self { first, later } = self;
        first.get_mut(position).or_else(|| later.get_mut((position / CHUNK).wrapping_sub(1))?.get_mut(position % CHUNK))
    }

    pub fn elements(&self) -> impl Iterator<Item = &T> {
        self.first.iter().chain(self.later.iter().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::{CHUNK, Chunks};

    #[test]
    fn items_keep_their_positions_across_chunks() {
        let (mut narrow, mut wide, count) = (Chunks::default(), Chunks::default(), 2 * CHUNK + 5);
        for position in 0..count {
            narrow.end(position, 1).push(position);
            wide.end(position, 2).extend([position, !position]);
        }
        assert!((0..count).all(|it| narrow.get(it) == Some(&it) && wide.at(it, 2)[..2] == [it, !it]));
        assert_eq!((narrow.get(count), narrow.get(1 << 31), narrow.elements().count()), (None, None, count));
    }
}
