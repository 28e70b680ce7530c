//! A hash table of 32-bit numbers that never stops to rehash more than one small segment.
//!
//! The top bits of a hash choose a segment (extendible hashing) and the bottom bits a slot in it (linear probing).
//! Callers keep the keys and decide equality. Removal shifts later values back, so there are no tombstones to sweep.

use prefetch_index::prefetch_index;

const SMALLEST_SEGMENT: usize = 16;
const LARGEST_SEGMENT: usize = 4096;
/// Beyond this the bits for the segment would overlap those for the slot.
const DEEPEST_SPLIT: u32 = 20;

#[derive(Clone, Copy, Debug)]
struct Bucket {
    hash: u32,
    value: u32,
}

const VACANT: Bucket = Bucket { hash: 0, value: u32::MAX };

impl Bucket {
    fn is_vacant(self) -> bool {
        self.value == VACANT.value
    }
}

#[derive(Clone, Debug)]
struct Segment {
    buckets: Box<[Bucket]>,
    len: u32,
    /// How many top bits its hashes have in common.
    depth: u32,
}

impl Segment {
    fn new(capacity: usize, depth: u32) -> Self {
        Self { buckets: vec![VACANT; capacity].into(), len: 0, depth }
    }

    #[inline(always)]
    fn position(&self, hash: u32, mut is_wanted: impl FnMut(u32) -> bool) -> Option<usize> {
        let mask = self.buckets.len() - 1;
        let mut position = hash as usize & mask;
        loop {
            let bucket = self.buckets[position];
            if bucket.is_vacant() {
                return None;
            }
            if bucket.hash == hash && is_wanted(bucket.value) {
                return Some(position);
            }
            position = (position + 1) & mask;
        }
    }

    #[inline]
    fn insert(&mut self, bucket: Bucket) {
        let mask = self.buckets.len() - 1;
        let mut position = bucket.hash as usize & mask;
        while !self.buckets[position].is_vacant() {
            position = (position + 1) & mask;
        }
        self.buckets[position] = bucket;
        self.len += 1;
    }

    #[inline]
    fn vacate(&mut self, mut gap: usize) {
        let mask = self.buckets.len() - 1;
        let mut position = (gap + 1) & mask;
        while !self.buckets[position].is_vacant() {
            let displacement = position.wrapping_sub(self.buckets[position].hash as usize) & mask;
            if displacement >= position.wrapping_sub(gap) & mask {
                self.buckets[gap] = self.buckets[position];
                gap = position;
            }
            position = (position + 1) & mask;
        }
        self.buckets[gap] = VACANT;
        self.len -= 1;
    }
}

#[derive(Clone, Debug)]
pub(super) struct SegmentedHashTable {
    /// The segment for each value of the top `depth` bits.
    directory: Vec<u32>,
    depth: u32,
    segments: Vec<Segment>,
}

impl Default for SegmentedHashTable {
    fn default() -> Self {
        Self { directory: vec![0], depth: 0, segments: vec![Segment::new(SMALLEST_SEGMENT, 0)] }
    }
}

impl SegmentedHashTable {
    #[inline]
    fn top_bits(hash: u32, depth: u32) -> usize {
        (u64::from(hash) << depth >> 32) as usize
    }

    #[inline]
    fn segment_of(&self, hash: u32) -> usize {
        self.directory[Self::top_bits(hash, self.depth)] as usize
    }

    /// Asks the processor for the memory that a search for this hash will read.
    #[inline]
    pub fn prefetch(&self, hash: u32) {
        let buckets = &self.segments[self.segment_of(hash)].buckets;
        prefetch_index(buckets, hash as usize & (buckets.len() - 1));
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, is_wanted: impl FnMut(u32) -> bool) -> Option<u32> {
        let segment = &self.segments[self.segment_of(hash)];
        segment.position(hash, is_wanted).map(|position| segment.buckets[position].value)
    }

    /// The value of any bucket with this hash, to be overwritten.
    #[inline]
    pub fn value_mut(&mut self, hash: u32) -> Option<&mut u32> {
        let number = self.segment_of(hash);
        let segment = &mut self.segments[number];
        segment.position(hash, |_| true).map(|position| &mut segment.buckets[position].value)
    }

    #[inline]
    pub fn insert(&mut self, hash: u32, value: u32) {
        let number = self.segment_of(hash);
        let segment = &mut self.segments[number];
        segment.insert(Bucket { hash, value });
        if segment.len as usize * 8 > segment.buckets.len() * 5 {
            self.grow(number, hash);
        }
    }

    #[inline]
    pub fn remove(&mut self, hash: u32, is_wanted: impl FnMut(u32) -> bool) -> Option<u32> {
        let number = self.segment_of(hash);
        let segment = &mut self.segments[number];
        let position = segment.position(hash, is_wanted)?;
        let value = segment.buckets[position].value;
        segment.vacate(position);
        Some(value)
    }

    #[cold]
    fn grow(&mut self, number: usize, hash: u32) {
        let (capacity, depth) = (self.segments[number].buckets.len(), self.segments[number].depth);
        let splits = capacity >= LARGEST_SEGMENT && depth < DEEPEST_SPLIT;
        let replacement = if splits { Segment::new(capacity, depth + 1) } else { Segment::new(capacity * 2, depth) };
        let old = std::mem::replace(&mut self.segments[number], replacement);
        if splits {
            if depth == self.depth {
                self.directory = self.directory.iter().flat_map(|&segment| [segment; 2]).collect();
                self.depth += 1;
            }
            let half = 1 << (self.depth - depth - 1);
            let upper = (Self::top_bits(hash, depth) * 2 + 1) * half;
            self.directory[upper..upper + half].fill(self.segments.len() as u32);
            self.segments.push(Segment::new(capacity, depth + 1));
        }
        for bucket in old.buckets.into_iter().filter(|bucket| !bucket.is_vacant()) {
            let number = self.segment_of(bucket.hash);
            self.segments[number].insert(bucket);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::SegmentedHashTable;

    #[test]
    fn agrees_with_a_set_through_growth_splits_and_collisions() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut slots, mut model) = (SegmentedHashTable::default(), BTreeSet::new());
        let hash = |value: u32| (value / 2).wrapping_mul(0x9e37_79b9);
        for _ in 0..200_000 {
            let value = random.u32(..40_000);
            assert_eq!(slots.find(hash(value), |it| it == value).is_some(), model.contains(&value));
            if random.u8(..3) == 0 {
                assert_eq!(slots.remove(hash(value), |it| it == value), model.take(&value));
            } else if model.insert(value) {
                slots.insert(hash(value), value);
            }
        }
        assert!(slots.segments.len() > 4);
    }
}
