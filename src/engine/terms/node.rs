//! How one interned value is laid out. Reading one is mostly a wait for memory, so it takes half a cache line.

use super::Id;
use crate::values::{Number, Text};

const FEW: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Node {
    /// It depends on the value alone, not on the ids of its parts.
    pub hash: u32,
    pub references: u32,
    pub content: Content,
}

const _: () = assert!(size_of::<Node>() <= 32);

#[derive(Clone, Debug)]
pub(super) enum Content {
    Vacant,
    Constant,
    Number(Number),
    Text(Text),
    Few { tag: Id, parts: [Id; FEW], count: u8, depth: u8, size: u16 },
    Many(Box<Many>),
}

#[derive(Clone, Debug)]
pub(super) struct Many {
    tag: Id,
    parts: Box<[Id]>,
    depth: u8,
    size: u32,
}

impl Content {
    #[inline]
    pub fn of_parts(tag: Id, parts: &[Id], depth: u8, size: u32) -> Self {
        match u16::try_from(size) {
            Ok(size) if parts.len() <= FEW => {
                let padded = std::array::from_fn(|position| parts.get(position).copied().unwrap_or(Id::NULL));
                Self::Few { tag, parts: padded, count: parts.len() as u8, depth, size }
            }
            _ => Self::Many(Box::new(Many { tag, parts: parts.into(), depth, size })),
        }
    }

    /// The tag and parts of a list, compound or record.
    #[inline]
    pub fn unpack(&self) -> Option<(Id, &[Id])> {
        match self {
            Self::Few { tag, parts, count, .. } => Some((*tag, parts.get(..usize::from(*count))?)),
            Self::Many(many) => Some((many.tag, &many.parts)),
            _ => None,
        }
    }

    /// Its depth, and its size as a tree: shared parts count each time, as they would when printed.
    #[inline]
    pub fn measures(&self) -> (u8, u32) {
        match self {
            Self::Vacant | Self::Constant => (0, 1),
            Self::Number(_) => (0, 8),
            Self::Text(text) => (0, text.len() as u32 + 1),
            Self::Few { depth, size, .. } => (*depth, u32::from(*size)),
            Self::Many(many) => (many.depth, many.size),
        }
    }
}
