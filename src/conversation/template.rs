//! A move: an utterance ready to send, or a template with holes for the agent to fill.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::advice::Advice;
use super::handle;
use super::spelling::{Spelt, abbreviation};
use super::utterance::{MAIN, Point, Utterance};
use crate::analysis::{Signatures, Takes};
use crate::values::{Name, Text, Value, write_separated};

/// Something that an agent can say.
///
/// With no holes, it displays as a line of a transcript and serializes as a line of a log.
/// A hole is `?name`, which in JSON is `{"?": ["name"]}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    /// Text, or the hole `?conversation`.
    pub conversation: Value,
    /// The agent.
    pub speaker: Text,
    /// Text, or the hole `?addressee`.
    pub addressee: Value,
    /// The points that go together, as [`Point::to_value`] spells them.
    pub points: Vec<Value>,
    /// The names of its holes.
    pub holes: Vec<Text>,
    /// What each hole takes, where a declared action says so.
    pub types: BTreeMap<Text, Takes>,
    /// The reasons not to make it, once [`View::advise`](crate::View::advise) has looked.
    pub advice: Vec<Advice>,
    /// The reasons to make it, likewise.
    pub suggested: Vec<Advice>,
}

/// A template could not be filled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FillError {
    /// A hole was given no value.
    #[error("the hole `{0}` has no value")]
    Missing(Text),
    /// A value was given for a hole that the move does not have.
    #[error("this move has no hole {}", Name(.0))]
    Unknown(Text),
    /// A value cannot stand where its hole is, as a number cannot be an agent.
    #[error("`{0}` is not a well-formed name or point")]
    Malformed(Value),
}

fn substitute<'a>(value: &'a Value, fillings: &[(&str, Value)]) -> Cow<'a, Value> {
    if fillings.is_empty() { Cow::Borrowed(value) } else { Cow::Owned(filled(value, fillings)) }
}

fn filled(value: &Value, fillings: &[(&str, Value)]) -> Value {
    if let Some((_, filling)) = fillings.iter().find(|(name, _)| value.as_hole() == Some(name)) {
        return filling.clone();
    }
    let all = |parts: &[Value]| parts.iter().map(|part| filled(part, fillings)).collect();
    match value {
        Value::List(items) => Value::List(all(items)),
        Value::Compound(name, arguments) => Value::Compound(name.clone(), all(arguments)),
        Value::Record(record) => {
            Value::record(record.fields().iter().map(|(key, field)| (key.clone(), filled(field, fillings))))
        }
        scalar => scalar.clone(),
    }
}

/// A rule cannot change one item of a list, so it writes `replacing(Deal, Leg, New)` for an operation.
fn replace_legs(point: &mut Value) {
    let replaced = |operation: &Value| match operation.as_compound()? {
        ("replacing", [Value::List(legs), old, new]) => {
            Some(Value::List(legs.iter().map(|leg| if leg == old { new } else { leg }.clone()).collect()))
        }
        ("replacing", [_, _, new]) => Some(new.clone()),
        _ => None,
    };
    let Value::Compound(name, operations) = point else { return };
    for operation in operations.iter_mut().filter(|_| name != "inform") {
        if let Some(new) = replaced(operation) {
            *operation = new;
        }
    }
}

impl Move {
    /// Reads a row of `move` or `opening_move`. Only the holes that a rule names are holes: the rest is data.
    pub(super) fn from_rule(
        conversation: Value,
        speaker: &str,
        addressee: Value,
        points: Value,
        holes: &Value,
    ) -> Option<Self> {
        let open_places = [&conversation, &addressee].into_iter().filter_map(Value::as_hole).map(Text::from);
        let holes: Vec<_> = open_places.chain(holes.as_list()?.iter().map(Value::to_plain_text)).collect();
        let points =
            if addressee.as_hole().is_some() { filled(&points, &[("speaker", speaker.into())]) } else { points };
        let Value::List(mut points) = points else { return None };
        points.iter_mut().for_each(replace_legs);
        let (types, advice, suggested) = Default::default();
        Some(Self { conversation, speaker: speaker.into(), addressee, points, holes, types, advice, suggested })
    }

    /// Gives each hole in a proposed action the type of its place.
    pub(super) fn typed(mut self, signatures: &Signatures) -> Self {
        for point in &self.points {
            let Some(("propose" | "counter", [operation, ..])) = point.as_compound() else { continue };
            for leg in operation.as_list().unwrap_or(std::slice::from_ref(operation)) {
                let Some(("add", [_, _, action, ..])) = leg.as_compound() else { continue };
                for (part, takes) in signatures.of(action) {
                    let hole = self.holes.iter().find(|hole| part.as_hole() == Some(hole));
                    self.types.extend(hole.map(|hole| (hole.clone(), takes.clone())));
                }
            }
        }
        self
    }

    /// What two moves have in common if they differ only in the order of their points.
    pub(super) fn essence(&self) -> (Vec<&Value>, &Value, &Value) {
        let mut points: Vec<_> = self.points.iter().collect();
        points.sort();
        (points, &self.conversation, &self.addressee)
    }

    /// The same, with its handle in place of each list, or `add` on terms, that a point replies to.
    pub fn abbreviated(mut self) -> Self {
        let Some((conversation, addressee)) = self.conversation.as_text().zip(self.addressee.as_text()) else {
            return self;
        };
        let among = handle::sorted(&self.speaker, addressee);
        for point in &mut self.points {
            if let Value::Compound(name, operations) = point
                && matches!(name.as_str(), "accept" | "reject" | "counter")
                && let Some(old) = operations.last_mut()
                && let Some(handle) = abbreviation((conversation, &among), old)
            {
                *old = handle.into();
            }
        }
        self
    }

    /// The utterance, if the move has no holes.
    pub fn utterance(&self) -> Option<Utterance> {
        self.fill(&[]).ok()
    }

    /// The utterance that this is with a value in each hole.
    pub fn fill(&self, fillings: &[(&str, Value)]) -> Result<Utterance, FillError> {
        if let Some((name, _)) = fillings.iter().find(|(name, _)| !self.holes.iter().any(|hole| hole == name)) {
            return Err(FillError::Unknown((*name).into()));
        }
        if let Some(hole) = self.holes.iter().find(|hole| !fillings.iter().any(|(name, _)| hole == name)) {
            return Err(FillError::Missing(hole.clone()));
        }
        let name = |value| match filled(value, fillings) {
            Value::Text(name) => Ok(name),
            other => Err(FillError::Malformed(other)),
        };
        let point = |value| {
            let filled = substitute(value, fillings);
            Point::from_value(&filled).ok_or_else(|| FillError::Malformed(filled.into_owned()))
        };
        let points = self.points.iter().map(point).collect::<Result<Vec<_>, _>>()?;
        Ok(Utterance::new(self.speaker.clone(), name(&self.addressee)?, points)
            .in_conversation(name(&self.conversation)?))
    }
}

/// A point that may have holes, in the forms that a [`Point`] has.
pub(crate) struct Draft<'a>(pub &'a Value);

impl fmt::Display for Draft<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_compound() {
            Some(("inform", [data])) => write!(out, "inform {data}"),
            Some((name, operations @ ([_] | [_, _]))) => {
                write!(out, "{} ", Name(name))?;
                write_separated(out, ["", " rejecting ", ""], operations.iter().map(Spelt))
            }
            _ => self.0.fmt(out),
        }
    }
}

impl Serialize for Draft<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0.as_compound() {
            Some((name, arguments)) => out.collect_map([name, "rejecting"].into_iter().zip(arguments)),
            None => self.0.serialize(out),
        }
    }
}

impl fmt::Display for Move {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} -> {}", Name(&self.speaker), self.addressee)?;
        if self.conversation.as_text() != Some(MAIN) {
            write!(out, " in {}", self.conversation)?;
        }
        write_separated(out, [": ", "; ", ""], self.points.iter().map(Draft))?;
        let typed = self.holes.iter().filter_map(|hole| Some(format!("?{hole}: {}", self.types.get(hole)?)));
        write_separated(out, [if self.types.is_empty() { "" } else { "  % " }, "; ", ""], typed)
    }
}

impl Serialize for Move {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("conversation", &self.conversation)?;
        map.serialize_entry("speaker", &self.speaker)?;
        map.serialize_entry("addressee", &self.addressee)?;
        map.serialize_entry("points", &self.points.iter().map(Draft).collect::<Vec<_>>())?;
        if !self.holes.is_empty() {
            map.serialize_entry("holes", &self.holes)?;
        }
        if !self.types.is_empty() {
            map.serialize_entry("types", &self.types)?;
        }
        for (key, reasons) in [("advice", &self.advice), ("suggested", &self.suggested)] {
            if !reasons.is_empty() {
                map.serialize_entry(key, reasons)?;
            }
        }
        map.end()
    }
}
