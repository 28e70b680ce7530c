//! Long lists, a page at a time.
//!
//! A cursor is the key of the last item given, not its position, so a list that changes between pages skips and repeats
//! nothing that was in it throughout. It is made only of what the caller has been shown.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::call::Call;
use crate::service::problem::{Code, Problem, Result};
use crate::store::lists::sort_key::SortKey;

pub(super) const DEFAULT_ITEMS: usize = 100;
pub(super) const MOST_ITEMS: usize = 10_000;
/// A page ends with the item that takes it past this many bytes.
const MOST_BYTES: usize = 4 << 20;

/// One answer: some named lists, and `next` if there is more.
#[derive(Clone, Serialize)]
pub(super) struct Page {
    #[serde(flatten)]
    lists: BTreeMap<&'static str, Vec<Box<RawValue>>>,
    pub next: Option<String>,
    #[serde(skip)]
    room: (usize, usize),
    /// The key of the last item that was added with one.
    #[serde(skip)]
    last: Option<SortKey>,
}

impl Page {
    /// An empty page of the size that the call asks for.
    pub fn new(call: &Call, lists: &[&'static str]) -> Result<Self> {
        let items = call.parsed("limit")?.unwrap_or(DEFAULT_ITEMS);
        if !(1..=MOST_ITEMS).contains(&items) {
            return Err(Code::BadRequest.because(format_args!("`limit` is from 1 to {MOST_ITEMS}")));
        }
        Ok(Self {
            lists: lists.iter().map(|&name| (name, Vec::new())).collect(),
            next: None,
            room: (items, MOST_BYTES),
            last: None,
        })
    }

    /// Adds an item, or breaks because the page is full.
    pub fn add(&mut self, list: &'static str, item: &impl Serialize) -> Result<ControlFlow<()>> {
        let (items @ 1.., bytes @ 1..) = self.room else { return Ok(ControlFlow::Break(())) };
        let json = to_raw_value(item).map_err(Problem::internal)?;
        self.room = (items - 1, bytes.saturating_sub(json.get().len()));
        self.lists.entry(list).or_default().push(json);
        Ok(ControlFlow::Continue(()))
    }

    /// The same for an item of a sorted list. If the page is full, `next` is the place before the item.
    pub fn add_sorted(&mut self, list: &'static str, key: &SortKey, item: &impl Serialize) -> Result<ControlFlow<()>> {
        let flow = self.add(list, item)?;
        match flow {
            ControlFlow::Continue(()) => self.last = Some(key.clone()),
            ControlFlow::Break(()) => self.end_at(self.last.clone().as_ref())?,
        }
        Ok(flow)
    }

    /// Has the next page start after this key.
    pub fn end_at(&mut self, key: Option<&SortKey>) -> Result<()> {
        self.next = Some(hex::encode(serde_json::to_vec(&key).map_err(Problem::internal)?));
        Ok(())
    }

    /// Fills it with the first of some items, which may come in any order, whose keys follow `after`.
    pub fn fill<T: Serialize>(
        mut self,
        list: &'static str,
        after: Option<&SortKey>,
        items: impl Iterator<Item = (SortKey, T)>,
    ) -> Result<Self> {
        let mut first = BTreeMap::new();
        for (key, item) in items.filter(|(key, _)| Some(key) > after) {
            first.insert(key, item);
            if first.len() > self.room.0 + 1 {
                first.pop_last();
            }
        }
        for (key, item) in &first {
            if self.add_sorted(list, key, item)?.is_break() {
                break;
            }
        }
        Ok(self)
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        Json(self).into_response()
    }
}

/// The key of the last item of the page before, if the call names one.
pub(super) fn cursor(call: &Call) -> Result<Option<SortKey>> {
    let read = |text| serde_json::from_slice(&hex::decode(text).ok()?).ok();
    let foreign = || Code::BadRequest.because("`after` is not the `next` of an earlier page");
    call.text("after").map(|text| read(text).ok_or_else(foreign)).transpose()
}
