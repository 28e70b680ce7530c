//! Secondary indexes, which can reach inside values and leave out rows of the wrong shape.
//!
//! An index chains together the rows whose keys hash alike. It never compares keys: the scan that follows a
//! chain matches every row in full anyway.

use std::sync::Arc;

use crate::engine::hash_table::SegmentedHashTable;
use crate::engine::terms::{Id, IdHasher, Terms};
use crate::values::Kind;

/// The position of a row in its table.
pub(crate) type Slot = u32;

/// A place in a chain: a slot, and a mark if it has links. A row that is alone has none, which saves reading them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place(u32);

impl Place {
    pub const END: Self = Self(u32::MAX);
    const LINKED: u32 = 1 << 31;

    #[inline]
    pub fn slot(self) -> Slot {
        self.0 & !Self::LINKED
    }

    #[inline]
    fn linked(slot: Slot) -> Self {
        Self(slot | Self::LINKED)
    }

    #[inline]
    fn is_linked(self) -> bool {
        self.0 & Self::LINKED != 0
    }
}

/// What a value must look like, and which parts of it are keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Any,
    Key,
    Exactly(Id),
    Kind(Kind),
    Parts(Id, Vec<Shape>),
    OneOf(Arc<[Shape]>),
}

impl Shape {
    /// Whether the value has this shape. Its keys go to the hasher.
    #[inline]
    pub fn fits(&self, id: Id, terms: &Terms, hasher: &mut IdHasher) -> bool {
        match self {
            Self::Any => true,
            Self::Key => {
                hasher.add(id);
                true
            }
            _ => self.fits_inside(id, terms, hasher),
        }
    }

    fn fits_inside(&self, id: Id, terms: &Terms, hasher: &mut IdHasher) -> bool {
        match self {
            Self::Any | Self::Key => self.fits(id, terms, hasher),
            Self::Exactly(wanted) => id == *wanted,
            Self::Kind(kind) => terms.kind(id) == *kind,
            Self::OneOf(shapes) => {
                let tag = terms.unpack(id).map(|(tag, _)| tag);
                let may_fit = |shape: &&Self| !matches!(shape, Self::Parts(other, _) if Some(*other) != tag);
                shapes.iter().filter(may_fit).any(|shape| shape.fits(id, terms, hasher))
            }
            Self::Parts(tag, shapes) => terms.parts(id, *tag).is_some_and(|parts| {
                parts.len() == shapes.len()
                    && shapes.iter().zip(parts).all(|(shape, &part)| shape.fits(part, terms, hasher))
            }),
        }
    }

    fn tags(&self, found: &mut Vec<Id>) {
        if let Self::Parts(tag, shapes) = self {
            found.push(*tag);
            shapes.iter().for_each(|shape| shape.tags(found));
        }
    }
}

/// The shapes of the columns that an index looks at.
pub(crate) type Selector = Arc<[(usize, Shape)]>;

/// The hash of a row's keys, unless the selector leaves the row out.
#[inline]
pub(super) fn hash_of_keys(selector: &Selector, row: &[Id], terms: &Terms) -> Option<u32> {
    let mut hasher = terms.hasher();
    for (column, shape) in selector.iter() {
        if !shape.fits(row[*column], terms, &mut hasher) {
            return None;
        }
    }
    Some(hasher.finish())
}

#[derive(Clone, Copy, Debug)]
struct Link {
    previous: Place,
    next: Place,
}

const UNLINKED: Link = Link { previous: Place::END, next: Place::END };

#[derive(Clone, Debug)]
pub(crate) struct Index {
    selector: Selector,
    heads: SegmentedHashTable,
    links: Vec<Link>,
}

impl Index {
    pub fn new(selector: Selector) -> Self {
        Self { selector, heads: SegmentedHashTable::default(), links: Vec::new() }
    }

    /// How many columns it is keyed by, if it leaves out no row.
    pub fn plain_keys(&self) -> Option<usize> {
        self.selector.iter().all(|(_, shape)| *shape == Shape::Key).then_some(self.selector.len())
    }

    #[inline]
    pub fn hash(&self, row: &[Id], terms: &Terms) -> Option<u32> {
        hash_of_keys(&self.selector, row, terms)
    }

    #[inline]
    pub fn prefetch(&self, row: &[Id], terms: &Terms) {
        self.hash(row, terms).into_iter().for_each(|hash| self.heads.prefetch(hash));
    }

    #[inline]
    pub fn first(&self, hash: u32) -> Place {
        self.heads.find(hash, |_| true).map_or(Place::END, Place)
    }

    #[inline]
    pub fn next(&self, place: Place) -> Place {
        if place.is_linked() { self.links[place.slot() as usize].next } else { Place::END }
    }

    #[inline]
    pub fn insert(&mut self, slot: Slot, row: &[Id], terms: &Terms) {
        let Some(hash) = self.hash(row, terms) else { return };
        let Some(head) = self.heads.value_mut(hash) else { return self.heads.insert(hash, slot) };
        let old = Place(std::mem::replace(head, Place::linked(slot).0));
        self.links.resize(self.links.len().max(slot.max(old.slot()) as usize + 1), UNLINKED);
        self.links[old.slot() as usize] = Link { previous: Place::linked(slot), next: self.next(old) };
        self.links[slot as usize] = Link { previous: Place::END, next: Place::linked(old.slot()) };
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot, row: &[Id], terms: &Terms) {
        let Some(hash) = self.hash(row, terms) else { return };
        if self.heads.remove(hash, |head| head == slot).is_some() {
            return;
        }
        let Link { previous, next } = self.links[slot as usize];
        if next != Place::END {
            self.links[next.slot() as usize].previous = previous;
        }
        if previous != Place::END {
            self.links[previous.slot() as usize].next = next;
        } else if next == Place::END {
            self.heads.remove(hash, |_| true);
        } else if let Some(head) = self.heads.value_mut(hash) {
            *head = next.0;
        }
    }
}

/// Queries come in any shape, and every index slows every write, so only this many are kept for their sake.
const MOST_FOR_QUERIES: usize = 12;

/// The selectors that plans have asked for on one relation. A selector's position is its index's number.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catalog {
    entries: Vec<Option<Listing>>,
    requests: u64,
}

#[derive(Clone, Debug)]
struct Listing {
    selector: Selector,
    /// When a query last asked for it, or `u64::MAX` if a plan that lasts relies on it.
    wanted_at: u64,
}

impl Listing {
    fn tags(&self) -> Vec<Id> {
        let mut tags = Vec::new();
        self.selector.iter().for_each(|(_, shape)| shape.tags(&mut tags));
        tags
    }
}

impl Catalog {
    pub fn number(&mut self, selector: &Selector, lasting: bool, terms: &mut Terms) -> usize {
        self.requests += 1;
        let wanted_at = if lasting { u64::MAX } else { self.requests };
        for (number, entry) in self.entries.iter_mut().enumerate() {
            if let Some(listing) = entry.as_mut().filter(|listing| listing.selector == *selector) {
                listing.wanted_at = listing.wanted_at.max(wanted_at);
                return number;
            }
        }
        let listing = Listing { selector: Arc::clone(selector), wanted_at };
        terms.retain(&listing.tags());
        let number = self.entries.iter().position(Option::is_none).unwrap_or(self.entries.len());
        self.entries.resize_with(self.entries.len().max(number + 1), || None);
        self.entries[number] = Some(listing);
        number
    }

    /// If queries have left too many indexes, forgets the stalest and gives its number.
    pub fn evict(&mut self, terms: &mut Terms) -> Option<usize> {
        let ages =
            || self.entries.iter().zip(0..).filter_map(|(entry, number)| Some((entry.as_ref()?.wanted_at, number)));
        let surplus = ages().filter(|&(wanted_at, _)| wanted_at != u64::MAX).count() > MOST_FOR_QUERIES;
        let (_, stalest) = ages().min().filter(|_| surplus)?;
        terms.release(&self.entries[stalest].take()?.tags());
        Some(stalest)
    }
}
