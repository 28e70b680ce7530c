//! How deep and how large a value may be.
//!
//! The limits bound what is said. A protocol's rules wrap what is said, as in `[accept(Op)]`, and quote it in messages,
//! so under a protocol they get some room above the limits. Otherwise a value could be admitted that nobody can list.

use crate::engine::fault::{Cause, Outcome};
use crate::limits::Limits;
use crate::values::MAX_DEPTH;

/// A fact is printed one level deeper than its values, and must still read back.
const MORE_DEPTH: usize = MAX_DEPTH - 1 - Limits::DEEPEST;
/// Text can print at several times its size, but room for that is not worth more memory than this.
const MOST_MORE_SIZE: u64 = 4 << 20;

/// A depth and a size.
pub(super) type Measures = (usize, u64);

/// A *small* value is no deeper and no larger than this.
pub(super) const SMALL: (u8, u32) = (32, 4096);

/// How much a value adds to the small ones that it is made of. So long as there is one, it is within usual limits.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::engine) struct Wrapping {
    levels: usize,
    /// How many small values it has, besides the first.
    more: u64,
}

impl Wrapping {
    const MOST: Self = Self { levels: 16, more: 255 };

    /// That of a value with a small tag and these parts.
    pub fn around(mut parts: impl Iterator<Item = Self>) -> Option<Self> {
        parts.try_fold(Self { levels: 1, more: 0 }, |whole, part| {
            let (levels, more) = (whole.levels.max(part.levels + 1), whole.more + part.more + 1);
            (levels <= Self::MOST.levels && more <= Self::MOST.more).then_some(Self { levels, more })
        })
    }
}

/// How new a value is, which decides how much of the room it may take.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Novelty {
    /// An utterance brings it up.
    New,
    /// An utterance may be repeating it from a row of state.
    Repeated,
    /// A rule makes it.
    Derived,
}

#[derive(Clone, Debug)]
pub(super) struct Bounds {
    limits: (usize, u32),
    /// What the room is on top of, if that is more than the limits. `None` if there is no room.
    held: Option<Measures>,
    pub derived: Measures,
}

impl Bounds {
    pub fn new(limits: &Limits) -> Self {
        let mut bounds = Self { limits: (0, 0), held: None, derived: (0, 0) };
        bounds.set_limits(limits);
        bounds
    }

    pub fn set_limits(&mut self, limits: &Limits) {
        self.limits = (limits.depth.min(Limits::DEEPEST), limits.size);
        self.derived = self.most(Novelty::Derived);
    }

    /// Makes room above the limits, and above held values that only wider limits can have admitted.
    pub fn make_room(&mut self, (depth, size): Measures) {
        self.held = Some((0, 0));
        let usual = self.most(Novelty::Repeated);
        self.held = Some((if depth > usual.0 { depth } else { 0 }, if size > usual.1 { size } else { 0 }));
        self.derived = self.most(Novelty::Derived);
    }

    fn most(&self, novelty: Novelty) -> Measures {
        let (depth, size) = (self.limits.0, u64::from(self.limits.1));
        let (held, share) = match (self.held, novelty) {
            (None, _) | (_, Novelty::New) => return (depth, size),
            (Some(held), Novelty::Repeated) => (held, 2),
            (Some(held), Novelty::Derived) => (held, 1),
        };
        let (depth, size) = (depth.max(held.0), size.max(held.1));
        let more_size = (7 * size).min(MOST_MORE_SIZE) + 512;
        ((depth + MORE_DEPTH / share).min(MAX_DEPTH - 1), (size + more_size / share as u64).min(u32::MAX.into()))
    }

    #[inline]
    pub fn check(&self, (depth, size): Measures, novelty: Novelty) -> Outcome<()> {
        let most = if let Novelty::Derived = novelty { self.derived } else { self.most(novelty) };
        if depth > most.0 {
            Err(Cause::TooDeep(self.limits.0).into())
        } else if size > most.1 {
            Err(Cause::TooLarge(self.limits.1).into())
        } else {
            Ok(())
        }
    }

    /// Whether every value that has a [`Wrapping`] can be made.
    #[inline]
    pub fn admit_any_wrapping(&self) -> bool {
        let Wrapping { levels, more } = Wrapping::MOST;
        self.derived.0 >= usize::from(SMALL.0) + levels && self.derived.1 >= u64::from(SMALL.1) * (more + 1)
    }

    pub fn too_deep(&self) -> Cause {
        Cause::TooDeep(self.limits.0)
    }
}
