//! Lists that no one sender can fill, a page at a time.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;

use super::parameters::Page;
use super::results::Call;
use super::size::{Room, WHOLE_PAGE};
use super::tool_call::Asker;
use crate::service::problem::Result;

/// The items that one page of a list looks at.
pub(super) const MOST_LISTED: usize = 50;

/// Sorts items so that each sender has one in turn, its most urgent first.
///
/// `place` gives an item's tier, its sender and its urgency. A tier comes whole before the next.
pub(super) fn in_turn<T, S: Ord, U: Ord>(items: Vec<T>, place: impl Fn(&T) -> (u8, S, U)) -> Vec<T> {
    let mut placed: Vec<_> = items.into_iter().map(|item| (place(&item), item)).collect();
    placed.sort_by(|((.., one), _), ((.., other), _)| one.cmp(other));
    let mut turns = BTreeMap::<_, usize>::new();
    let with_round = |((tier, sender, _), item)| {
        let round = turns.entry((tier, sender)).or_default();
        *round += 1;
        ((tier, *round), item)
    };
    let mut rounds: Vec<_> = placed.into_iter().map(with_round).collect();
    rounds.sort_by_key(|(round, _)| *round);
    rounds.into_iter().map(|(_, item)| item).collect()
}

/// Fills the lists of one result, and notes the calls that go on with those that are cut short.
pub(super) struct Pager {
    /// The call that gives the first page of every list.
    first: Call,
    /// The one list that was asked for, if any.
    page: Option<Page>,
    pub more: Vec<Call>,
}

impl Pager {
    pub fn new(asker: &Asker, tool: &'static str, arguments: Json, page: Option<Page>) -> Self {
        Self { first: asker.call(tool, arguments), page, more: Vec::new() }
    }

    /// Where a list starts, unless another was asked for.
    pub fn start(&self, list: &str) -> Option<usize> {
        self.page.as_ref().map_or(Some(0), |page| (page.list == list).then_some(page.start))
    }

    /// How many of a list's first items it takes to fill a page of `most`, and to tell whether there is another.
    pub fn needs(&self, list: &str, most: usize) -> usize {
        self.start(list).map_or(0, |start| start.saturating_add(most + 1))
    }

    /// A page of a list, which looks at `most` items and takes `share` bytes. `word` may leave an item out.
    pub fn fill<I, T: Serialize>(
        &mut self,
        (list, most, share): (&str, usize, usize),
        items: impl IntoIterator<Item = I>,
        mut word: impl FnMut(I) -> Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let (Some(start), mut listed) = (self.start(list), Vec::new()) else { return Ok(Vec::new()) };
        let mut room = Room::new(if self.page.is_some() { WHOLE_PAGE } else { share });
        for (count, item) in items.into_iter().skip(start).enumerate() {
            let worded = if count < most { word(item)? } else { None };
            if count == most || worded.as_ref().is_some_and(|worded| !room.takes(worded)) {
                self.go_on(list, start + count);
                break;
            }
            listed.extend(worded);
        }
        Ok(listed)
    }

    /// Offers the call that gives a list from this place on.
    pub fn go_on(&mut self, list: &str, start: usize) {
        let mut call = self.first.clone();
        call.arguments.insert("page".into(), format!("{list}:{start}").into());
        self.more.push(call);
    }
}
