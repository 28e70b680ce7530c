//! The number that stands for a value.

use smallvec::SmallVec;

/// An interned value or, if its top bit is set, a small integer held in the id itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub(in crate::engine) u32);

pub(crate) type Ids = SmallVec<[Id; 4]>;

const INLINE: u32 = 1 << 31;

impl Id {
    pub const NULL: Self = Self(0);
    pub const FALSE: Self = Self(1);
    pub const TRUE: Self = Self(2);
    /// The tag of lists. A compound's tag is its name, and a record's is the list of its keys.
    pub const LIST: Self = Self(3);
    /// It stands for a value that is not interned, and so equals none that is.
    pub(in crate::engine) const ABSENT: Self = Self(INLINE - 1);

    #[inline]
    pub fn number(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn small(number: i64) -> Option<Self> {
        (-(1 << 30)..1 << 30).contains(&number).then_some(Self(number as u32 | INLINE))
    }

    #[inline]
    pub fn as_small(self) -> Option<i64> {
        (self.0 & INLINE != 0).then_some(i64::from((self.0 << 1) as i32 >> 1))
    }
}

/// Hashes a sequence of ids, or of hashes.
#[derive(Clone, Copy)]
pub(in crate::engine) struct IdHasher(pub(super) u64);

impl IdHasher {
    #[inline]
    pub fn add(&mut self, id: Id) {
        self.mix(id.0);
    }

    #[inline]
    pub(super) fn mix(&mut self, bits: u32) {
        self.0 = (self.0.rotate_left(26) ^ u64::from(bits)).wrapping_mul(0xf135_7aea_2e62_a9c5);
    }

    #[inline]
    pub fn finish(self) -> u32 {
        ((self.0 ^ (self.0 >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
    }
}

/// Rows are a few ids long, and for those a loop beats a call to `memcmp`.
#[inline]
pub(in crate::engine) fn same(left: &[Id], right: &[Id]) -> bool {
    left.len() == right.len() && (0..left.len()).all(|position| left[position] == right[position])
}
