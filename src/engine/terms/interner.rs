//! The table of interned values.
//!
//! Values are counted references. One that nothing retains lives until the next [`Terms::collect`].

use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::fast::RandomState;

use super::bounds::{Bounds, Novelty, SMALL};
use super::id::{Id, IdHasher, same};
use super::node::{Content, Node};
use crate::engine::chunks::Chunks;
use crate::engine::fault::Outcome;
use crate::engine::hash_table::SegmentedHashTable;
use crate::limits::Limits;
use crate::values::{Kind, Number, Text};

#[derive(Clone, Debug)]
pub(crate) struct Terms {
    pub(super) nodes: Chunks<Node>,
    /// How many nodes there are, vacant or not.
    extent: usize,
    vacant: Vec<Id>,
    pub(super) by_hash: SegmentedHashTable,
    /// Values that may have no references.
    unreferenced: Vec<Id>,
    hasher: RandomState,
    seed: u64,
    pub(super) bounds: Bounds,
    /// How many values have ever been made, which counts as work.
    pub(in crate::engine) made: u64,
    /// While an agent reads, the values that it has asked for. Each counts as made once, whether or not it was there,
    /// or its work would tell it which values others hold.
    pub(in crate::engine) asked_for: Option<HashSet<Id>>,
}

impl Terms {
    pub fn new(limits: &Limits) -> Self {
        let constant = |hash| Node { hash, references: 1, content: Content::Constant };
        let hasher = RandomState::default();
        let mut nodes = Chunks::default();
        nodes.end(0, 1).extend((0..=Id::LIST.0).map(constant));
        Self {
            nodes,
            extent: Id::LIST.number() + 1,
            vacant: Vec::new(),
            by_hash: SegmentedHashTable::default(),
            unreferenced: Vec::new(),
            seed: hasher.hash_one(0),
            hasher,
            bounds: Bounds::new(limits),
            made: 0,
            asked_for: None,
        }
    }

    pub(in crate::engine) fn set_limits(&mut self, limits: &Limits) {
        self.bounds.set_limits(limits);
    }

    /// Lets rules wrap any value that is within the limits, or is held already. It looks at every value.
    pub fn make_room(&mut self) {
        let held = self.nodes.elements().filter(|node| node.references > 0).map(|node| node.content.measures());
        let (depth, size) = held.fold((0, 0), |most, (depth, size)| (depth.max(most.0), size.max(most.1)));
        self.bounds.make_room((depth.into(), size.into()));
    }

    /// Refuses a value that is too deep or too large to be said.
    #[inline]
    pub fn check(&self, id: Id, novelty: Novelty) -> Outcome<()> {
        let (depth, size) = self.node(id).map_or((0, 1), |node| node.content.measures());
        self.bounds.check((depth.into(), size.into()), novelty)
    }

    /// Refuses a size that no rule may give a value.
    pub(in crate::engine) fn check_size(&self, size: u64) -> Outcome<()> {
        self.bounds.check((0, size), Novelty::Derived)
    }

    /// Whether a value is so far within the limits that rules can wrap it with no need to check.
    #[inline]
    pub(in crate::engine) fn is_small(&self, id: Id) -> bool {
        self.node(id).map(|node| node.content.measures()).is_none_or(|it| it.0 <= SMALL.0 && it.1 <= SMALL.1)
    }

    /// That is so unless the limits have been set very low.
    #[inline]
    pub(in crate::engine) fn can_wrap_small_values(&self) -> bool {
        self.bounds.admit_any_wrapping()
    }

    /// How many values are interned.
    pub fn len(&self) -> usize {
        self.extent - self.vacant.len()
    }

    #[inline]
    pub(in crate::engine) fn hasher(&self) -> IdHasher {
        IdHasher(self.seed)
    }

    #[inline]
    pub(in crate::engine) fn hash_row(&self, row: &[Id]) -> u32 {
        let mut hasher = self.hasher();
        row.iter().for_each(|&id| hasher.add(id));
        hasher.finish()
    }

    /// An inline integer is far past the end of `nodes`.
    #[inline]
    pub(super) fn node(&self, id: Id) -> Option<&Node> {
        self.nodes.get(id.0 as usize)
    }

    #[inline]
    pub fn number(&mut self, number: &Number) -> Id {
        number.as_i64().and_then(Id::small).unwrap_or_else(|| self.large_number(number))
    }

    fn large_number(&mut self, number: &Number) -> Id {
        let hash = self.hash_scalar(number);
        let found = self.find(hash, |content| matches!(content, Content::Number(known) if known == number));
        match found {
            Some(id) => self.reuse(id),
            None => self.add(hash, Content::Number(number.clone())),
        }
    }

    pub fn text(&mut self, text: &str) -> Outcome<Id> {
        let hash = self.hash_scalar(text);
        match self.find(hash, |content| matches!(content, Content::Text(known) if known == text)) {
            Some(id) => Ok(self.reuse(id)),
            None => {
                self.check_size(text.len() as u64 + 1)?;
                Ok(self.add(hash, Content::Text(text.into())))
            }
        }
    }

    #[inline]
    pub(super) fn hash_scalar(&self, scalar: impl Hash) -> u32 {
        self.hasher.hash_one(scalar) as u32
    }

    #[inline]
    pub(super) fn hash_of(&self, id: Id) -> u32 {
        self.node(id).map_or(id.0, |node| node.hash)
    }

    #[inline]
    fn hash_parts(&self, tag: Id, parts: &[Id]) -> u32 {
        self.hash_whole(self.hash_of(tag), parts.iter().map(|&part| self.hash_of(part)))
    }

    /// The hash of a value, from those of its tag and its parts.
    #[inline]
    pub(super) fn hash_whole(&self, tag: u32, parts: impl Iterator<Item = u32>) -> u32 {
        let mut hasher = self.hasher();
        hasher.mix(tag);
        parts.for_each(|part| hasher.mix(part));
        hasher.finish()
    }

    #[inline(always)]
    fn find(&self, hash: u32, is_wanted: impl Fn(&Content) -> bool) -> Option<Id> {
        self.by_hash.find(hash, |id| is_wanted(&self.nodes.at(id as usize, 1)[0].content)).map(Id)
    }

    #[inline(always)]
    fn find_parts(&self, hash: u32, tag: Id, parts: &[Id]) -> Option<Id> {
        self.find(hash, |content| content.unpack().is_some_and(|known| known.0 == tag && same(known.1, parts)))
    }

    /// The value with this tag and parts, if it is interned. If it is not, no row holds it.
    pub fn lookup(&self, tag: Id, parts: &[Id]) -> Option<Id> {
        self.find_parts(self.hash_parts(tag, parts), tag, parts)
    }

    /// The value with this tag and parts.
    pub fn make(&mut self, tag: Id, parts: &[Id]) -> Outcome<Id> {
        let hash = self.hash_parts(tag, parts);
        if let Some(id) = self.find_parts(hash, tag, parts) {
            return Ok(self.reuse(id));
        }
        let (mut below, mut size) = (0, u64::from(self.retain_part(tag).1));
        for &part in parts {
            let (depth, more) = self.retain_part(part);
            (below, size) = (below.max(depth), size + u64::from(more));
        }
        if let Err(fault) = self.bounds.check((usize::from(below) + 1, size), Novelty::Derived) {
            self.release(&[tag]);
            self.release(parts);
            return Err(fault);
        }
        Ok(self.add(hash, Content::of_parts(tag, parts, below + 1, size as u32)))
    }

    /// Retains a value, and gives its depth and size.
    #[inline(always)]
    fn retain_part(&mut self, id: Id) -> (u8, u32) {
        self.nodes.get_mut(id.0 as usize).map_or((0, 1), |node| {
            node.references += 1;
            node.content.measures()
        })
    }

    #[inline(always)]
    fn add(&mut self, hash: u32, content: Content) -> Id {
        let node = Node { hash, references: 0, content };
        let id = match self.vacant.pop() {
            Some(id) => {
                self.nodes.at_mut(id.number(), 1)[0] = node;
                id
            }
            None => {
                self.nodes.end(self.extent, 1).push(node);
                self.extent += 1;
                Id(self.extent as u32 - 1)
            }
        };
        self.by_hash.insert(hash, id.0);
        self.unreferenced.push(id);
        self.made += u64::from(self.asked_for.is_none());
        self.reuse(id)
    }

    #[inline(always)]
    fn reuse(&mut self, id: Id) -> Id {
        if self.asked_for.is_some() {
            self.count_once(id);
        }
        id
    }

    #[inline(never)]
    fn count_once(&mut self, id: Id) {
        self.made += u64::from(self.asked_for.as_mut().is_some_and(|all| all.insert(id)));
    }

    #[inline]
    pub fn retain(&mut self, ids: &[Id]) {
        for id in ids {
            if let Some(node) = self.nodes.get_mut(id.0 as usize) {
                node.references += 1;
            }
        }
    }

    #[inline]
    pub fn release(&mut self, ids: &[Id]) {
        for &id in ids {
            if let Some(node) = self.nodes.get_mut(id.0 as usize) {
                node.references -= 1;
                if node.references == 0 {
                    self.unreferenced.push(id);
                }
            }
        }
    }

    /// Frees every value that nothing retains. Ids held anywhere else must not outlive this call.
    pub fn collect(&mut self) {
        while let Some(id) = self.unreferenced.pop() {
            let node = &mut self.nodes.at_mut(id.number(), 1)[0];
            if node.references > 0 || matches!(node.content, Content::Vacant) {
                continue;
            }
            let content = std::mem::replace(&mut node.content, Content::Vacant);
            self.by_hash.remove(node.hash, |found| found == id.0);
            self.vacant.push(id);
            if let Some((tag, parts)) = content.unpack() {
                self.release(&[tag]);
                self.release(parts);
            }
        }
    }

    #[inline]
    pub fn size(&self, id: Id) -> u32 {
        self.node(id).map_or(1, |node| node.content.measures().1)
    }

    /// The tag and parts of a list, compound or record.
    #[inline]
    pub fn unpack(&self, id: Id) -> Option<(Id, &[Id])> {
        self.node(id)?.content.unpack()
    }

    /// The parts of a value, if it has this tag.
    #[inline]
    pub fn parts(&self, id: Id, tag: Id) -> Option<&[Id]> {
        self.unpack(id).filter(|&(found, _)| found == tag).map(|(_, parts)| parts)
    }

    #[inline]
    pub fn as_number(&self, id: Id) -> Option<Number> {
        match self.node(id) {
            Some(Node { content: Content::Number(number), .. }) => Some(number.clone()),
            _ => id.as_small().map(Number::from),
        }
    }

    #[inline]
    pub fn as_text(&self, id: Id) -> Option<&Text> {
        if let Content::Text(text) = &self.node(id)?.content { Some(text) } else { None }
    }

    pub fn kind(&self, id: Id) -> Kind {
        let Some(node) = self.node(id) else { return Kind::Number };
        match (&node.content, node.content.unpack()) {
            (Content::Number(_), _) => Kind::Number,
            (Content::Text(_), _) => Kind::Text,
            (_, None) => Kind::Constant,
            (_, Some((tag, _))) => self.kind_by_tag(tag),
        }
    }

    /// The kind of the values that have this tag.
    pub(in crate::engine) fn kind_by_tag(&self, tag: Id) -> Kind {
        match tag {
            Id::LIST => Kind::List,
            _ if self.as_text(tag).is_some() => Kind::Compound,
            _ => Kind::Record,
        }
    }
}
