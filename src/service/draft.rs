//! An utterance as a caller sends it: a line of a log, in which a point may have `reply_in` for `reply_by`.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::problem::{Code, Result};
use crate::conversation::Utterance;
use crate::store::Submission;
use crate::values::{Number, parse_duration};

const RELATIVE: &str = "reply_in";
const ABSOLUTE: &str = "reply_by";
const EXAMPLE: &str = r#"an utterance is as in {"conversation": "c", "speaker": "alice", "addressee": "bob", "points": [{"propose": {"add": ["bob", "alice", "get_time"]}, "reply_in": 60}]}"#;

pub(super) fn submission(json: &str) -> Result<Submission> {
    let (json, relative) = with_absolute_keys(json)?;
    let utterance: Utterance =
        serde_json::from_str(&json).map_err(|cause| Code::BadRequest.because(cause).help(EXAMPLE))?;
    let is_bad = |&&point: &&usize| utterance.points[point].deadline().is_some_and(|it| *it <= Number::ZERO);
    match relative.iter().find(is_bad) {
        Some(point) => Err(Code::BadRequest.because(format_args!("`{RELATIVE}` of point {point} is not above 0"))),
        None => Ok(Submission { relative, ..Submission::new(utterance) }),
    }
}

/// Swaps the two keys in each point that has a `reply_in`, and says which those are. The keys are as long as each other,
/// so the reader of logs does the rest and its errors still point at the right column.
fn with_absolute_keys(json: &str) -> Result<(Cow<'_, str>, Vec<usize>)> {
    #[derive(Deserialize)]
    struct Outline<'a> {
        #[serde(borrow)]
        points: Vec<HashMap<&'a str, &'a RawValue>>,
    }

    let (mut respelt, mut relative) = (Cow::Borrowed(json), Vec::new());
    let outline = json.contains(RELATIVE).then(|| serde_json::from_str::<Outline<'_>>(json).ok()).flatten();
    for (index, point) in outline.iter().flat_map(|outline| outline.points.iter().enumerate()) {
        let is_null = |(_, value): (_, &&RawValue)| value.get() == "null";
        let Some((key, seconds)) = point.get_key_value(RELATIVE).filter(|&it| !is_null(it)) else { continue };
        let absolute = point.get_key_value(ABSOLUTE);
        if !absolute.is_none_or(is_null) {
            return Err(Code::BadRequest.because(format_args!("point {index} has both `{RELATIVE}` and `{ABSOLUTE}`")));
        }
        let is_duration = serde_json::from_str::<String>(seconds.get()).is_ok_and(|it| parse_duration(&it).is_some());
        let is_number = seconds.get().starts_with(|first| matches!(first, '-' | '0'..='9'));
        if !is_number && !is_duration {
            return Err(Code::BadRequest.because(format_args!(
                "`{RELATIVE}` of point {index} is not a number of seconds, or a duration such as \"90m\""
            )));
        }
        for (key, other) in [(key, ABSOLUTE)].into_iter().chain(absolute.map(|(key, _)| (key, RELATIVE))) {
            let start = key.as_ptr().addr() - json.as_ptr().addr();
            respelt.to_mut().replace_range(start..start + other.len(), other);
        }
        relative.push(index);
    }
    Ok((respelt, relative))
}
