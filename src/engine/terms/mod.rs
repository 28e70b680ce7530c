//! Interned values. Equal values have equal ids, so rows are flat and comparing them is comparing numbers.

mod bounds;
mod convert;
mod id;
mod interner;
mod node;
mod order;
mod prefetch;

pub(crate) use bounds::Novelty;
pub(super) use bounds::Wrapping;
pub(crate) use id::{Id, Ids};
pub(super) use id::{IdHasher, same};
pub(crate) use interner::Terms;
pub(crate) use prefetch::Prefetcher;
