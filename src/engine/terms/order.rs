//! An order of interned values that depends on the values alone. That of their ids depends on all that came before.

use std::cmp::Ordering;

use super::id::Id;
use super::interner::Terms;

impl Terms {
    /// Compares rows, or the parts of two values, by the first place in which they differ.
    pub(in crate::engine) fn compare_rows(&self, left: &[Id], right: &[Id]) -> Ordering {
        match left.iter().zip(right).find(|(left, right)| left != right) {
            Some((&left, &right)) => self.compare_unequal(left, right),
            None => left.len().cmp(&right.len()),
        }
    }

    fn compare_unequal(&self, left: Id, right: Id) -> Ordering {
        if let Some((left, right)) = left.as_small().zip(right.as_small()) {
            return left.cmp(&right);
        }
        if let Some((left, right)) = self.as_text(left).zip(self.as_text(right)) {
            return left.cmp(right);
        }
        match self.unpack(left).zip(self.unpack(right)) {
            Some((left, right)) if left.0 == right.0 => self.compare_rows(left.1, right.1),
            tags => self.kind(left).cmp(&self.kind(right)).then_with(|| match tags {
                Some((left, right)) => self.compare_unequal(left.0, right.0),
                None => self.value(left).cmp(&self.value(right)),
            }),
        }
    }
}
