//! Points and utterances whose deadlines may count from the time at which they are said, as the service's may.
//!
//! The library's JSON has only `reply_by`, so a relative deadline passes through it under that key.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer, ser};
use serde_json::value::{RawValue, to_raw_value};
use spondeo::store::Submission;
use spondeo::{Number, Point, Utterance};

use crate::failure::Result;

const ABSOLUTE: &str = "reply_by";
const RELATIVE: &str = "reply_in";

type Fields = BTreeMap<String, Box<RawValue>>;

#[derive(Clone, PartialEq)]
pub struct TimedPoint {
    pub point: Point,
    pub is_relative: bool,
}

#[derive(Clone, PartialEq)]
pub struct Speech {
    pub utterance: Utterance,
    /// The indexes of the points whose deadline is relative, in order.
    pub relative: Vec<usize>,
}

impl TimedPoint {
    pub fn from_json(json: &str) -> serde_json::Result<Self> {
        if !json.contains(RELATIVE) {
            return serde_json::from_str::<Point>(json).map(Self::from);
        }
        let mut fields: Fields = serde_json::from_str(json)?;
        fields.retain(|key, value| value.get() != "null" || ![ABSOLUTE, RELATIVE].contains(&key.as_str()));
        let relative = fields.remove(RELATIVE);
        let is_relative = relative.is_some();
        if relative.is_some_and(|seconds| fields.insert(ABSOLUTE.into(), seconds).is_some()) {
            return Err(serde::de::Error::custom("a point has `reply_by` or `reply_in`, not both"));
        }
        Ok(Self { point: serde_json::from_str(to_raw_value(&fields)?.get())?, is_relative })
    }

    /// Its deadline, if that is of this kind.
    pub fn deadline(&self, is_relative: bool) -> Option<&Number> {
        self.point.deadline().filter(|_| self.is_relative == is_relative)
    }
}

impl From<Point> for TimedPoint {
    fn from(point: Point) -> Self {
        Self { point, is_relative: false }
    }
}

impl Serialize for TimedPoint {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        if !self.is_relative {
            return self.point.serialize(out);
        }
        let fields = fields_of(&self.point).map_err(ser::Error::custom)?;
        out.collect_map(fields.iter().map(|(key, value)| (if key == ABSOLUTE { RELATIVE } else { key }, value)))
    }
}

fn fields_of(data: &impl Serialize) -> serde_json::Result<Fields> {
    serde_json::from_str(to_raw_value(data)?.get())
}

impl fmt::Display for TimedPoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut point = self.point.clone();
        if let Point::Propose { reply_by, .. } | Point::Counter { reply_by, .. } = &mut point
            && let Some(seconds) = reply_by.take_if(|_| self.is_relative)
        {
            return write!(out, "{point} {RELATIVE} {seconds}");
        }
        point.fmt(out)
    }
}

impl Speech {
    /// An utterance with these points in place of its own.
    pub fn new(utterance: Utterance, points: Vec<TimedPoint>) -> Self {
        let relative = (0..points.len()).filter(|&index| points[index].deadline(true).is_some()).collect();
        Self { utterance: Utterance { points: points.into_iter().map(|it| it.point).collect(), ..utterance }, relative }
    }

    pub fn from_json(json: &str) -> serde_json::Result<Self> {
        if !json.contains(RELATIVE) {
            return serde_json::from_str::<Utterance>(json).map(Self::from);
        }
        let mut fields: Fields = serde_json::from_str(json)?;
        let points = fields.insert("points".into(), RawValue::from_string("[]".into())?);
        let points = points.ok_or_else(|| <serde_json::Error as serde::de::Error>::missing_field("points"))?;
        let points: Vec<&RawValue> = serde_json::from_str(points.get())?;
        let points = points.iter().map(|it| TimedPoint::from_json(it.get())).collect::<serde_json::Result<_>>()?;
        Ok(Self::new(serde_json::from_str(to_raw_value(&fields)?.get())?, points))
    }

    pub fn points(&self) -> Vec<TimedPoint> {
        let timed = |(index, point)| TimedPoint { point, is_relative: self.relative.binary_search(&index).is_ok() };
        self.utterance.points.iter().cloned().enumerate().map(timed).collect()
    }

    /// The utterance that this is at a time on the clock.
    pub fn settled(&self, clock: &Number) -> Result<Cow<'_, Utterance>> {
        if self.relative.is_empty() {
            return Ok(Cow::Borrowed(&self.utterance));
        }
        let submission = Submission { relative: self.relative.clone(), ..Submission::new(self.utterance.clone()) };
        Ok(Cow::Owned(submission.settled(clock)?))
    }
}

impl From<Utterance> for Speech {
    fn from(utterance: Utterance) -> Self {
        Self { utterance, relative: Vec::new() }
    }
}

impl Serialize for Speech {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        if self.relative.is_empty() {
            return self.utterance.serialize(out);
        }
        let mut fields = fields_of(&self.utterance).map_err(ser::Error::custom)?;
        fields.insert("points".into(), to_raw_value(&self.points()).map_err(ser::Error::custom)?);
        fields.serialize(out)
    }
}

impl fmt::Display for Speech {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.relative.is_empty() {
            return self.utterance.fmt(out);
        }
        let points: Vec<_> = self.points().iter().map(ToString::to_string).collect();
        write!(out, "{} {}", Utterance { points: Vec::new(), ..self.utterance.clone() }, points.join("; "))
    }
}
