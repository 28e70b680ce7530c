//! Keeps results small, however long the text that agents send. Sizes are bytes of JSON.
//!
//! Each value is shortened and each list has a share, so a result is nearly always within the limit as it is built.
//! [`fit`] is for the rest, such as names from before those had a limit.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value as Json;

use super::verbatim;

pub(super) const LONGEST_RESULT: usize = 16_000;
/// The room for a list or a text that has a result to itself.
pub(super) const WHOLE_PAGE: usize = 13_000;
/// A value that is the point of its item. A deal of several commitments fits.
pub(super) const LONG_VALUE: usize = 1200;
/// A value that its result also has elsewhere.
pub(super) const SHORT_VALUE: usize = 300;
/// What starts the gap in a shortened value.
pub(super) const GAP: &str = "…[shortened by ";

const SHORTENED: &str = "Long values are shortened, so do not copy them: reply by handle. \
    `read` gives the whole of a handle, an utterance (its seq) or an event.";
const CUT: &str = "This result was too long, so values and lists are cut short. Ask about one conversation or handle.";

pub(super) fn of(item: &impl Serialize) -> usize {
    serde_json::to_vec(item).map_or(usize::MAX, |json| json.len())
}

/// How many bytes of these characters fit in a JSON string of so many bytes.
pub(super) fn fitting(characters: impl Iterator<Item = char>, mut room: usize) -> usize {
    let fits = |character: char| {
        let escaped = match character {
            '"' | '\\' | '\n' => 2,
            ..' ' => 6,
            _ => character.len_utf8(),
        };
        room = room.checked_sub(escaped)?;
        Some(character.len_utf8())
    };
    characters.map_while(fits).sum()
}

/// The text or, if it is too long, its start and its end. The end of a commitment has its terms.
pub(super) fn short(text: impl Display, room: usize) -> String {
    let text = text.to_string();
    if fitting(text.chars(), room) == text.len() {
        return text;
    }
    let (start, end) = (fitting(text.chars(), room / 2), text.len() - fitting(text.chars().rev(), room / 4));
    format!("{}{GAP}{} bytes]…{}", &text[..start], end - start, &text[end..])
}

/// As many of the items as there is room for, each shortened, and then a count of the rest.
pub(super) fn listed(items: impl IntoIterator<Item = impl Display>, each: usize) -> Vec<String> {
    let (mut items, mut room, mut listed) = (items.into_iter(), Room::new(each + 2 * SHORT_VALUE), Vec::new());
    for item in items.by_ref().map(|item| short(item, each)) {
        if !room.takes(&item) {
            listed.push(format!("{GAP}{} items]", 1 + items.count()));
            break;
        }
        listed.push(item);
    }
    listed
}

/// The share of a result that one list has left.
pub(super) struct Room {
    left: usize,
    is_empty: bool,
}

impl Room {
    pub fn new(bytes: usize) -> Self {
        Self { left: bytes, is_empty: true }
    }

    /// Whether an item fits, in which case it takes its room. The first always does, so that paging moves on.
    pub fn takes(&mut self, item: &impl Serialize) -> bool {
        let size = of(item);
        let fits = self.is_empty || size < self.left;
        if fits {
            *self = Self { left: self.left.saturating_sub(size + 1), is_empty: false };
        }
        fits
    }
}

/// A result within the limit, which says whether anything in it is shortened.
pub(super) fn fit(mut result: Json) -> Json {
    if result.to_string().contains(GAP) {
        result["shortened"] = SHORTENED.into();
    }
    for (room, items) in [(512, 32), (256, 16), (128, 8), (128, 4), (128, 2), (64, 1), (64, 0)] {
        if of(&result) <= LONGEST_RESULT {
            break;
        }
        cut(&mut result, room, items);
        result["shortened"] = CUT.into();
    }
    result
}

/// An offered call is of use only whole, so it is left alone until lists have no items to give up.
fn cut(json: &mut Json, room: usize, items: usize) {
    match json {
        Json::String(text) => *text = short(&*text, room),
        Json::Array(list) => {
            list.truncate(items);
            list.iter_mut().for_each(|item| cut(item, room, items));
        }
        Json::Object(fields) => {
            let is_whole = |key: &str| key == verbatim::KEY || key == "arguments" && items > 0;
            fields.iter_mut().filter(|(key, _)| !is_whole(key)).for_each(|(_, field)| cut(field, room, items));
        }
        _ => {}
    }
}
