//! Utterances and points as Python objects, and the results that hold them.

use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString, PyTuple};
use spondeo::{Number, Operation, Value};

use crate::calls::guarded;
use crate::data::{AsJson, data, deserialized};
use crate::failure::{Failure, Result};
use crate::moves::Move;
use crate::results::Proposal;
use crate::speech::{Speech, TimedPoint};
use crate::values::{self, Compound, Object, ToPython, wrong_type};

type Given<'a, 'py> = Option<&'a Object<'py>>;

data! {
    /// One thing that an utterance does. `propose`, `accept` and the like make these.
    Point(it: TimedPoint) {
        kind: it.point.name(),
        content: part(&it.point, 0),
        rejecting: part(&it.point, 1),
        reply_by: it.deadline(false),
        reply_in: it.deadline(true),
    }
    shown: it.to_string(),
    read: TimedPoint::from_json,
    methods {
        #[new]
        #[pyo3(signature = (kind, content, rejecting=None, *, reply_by=None, reply_in=None))]
        fn new(
            kind: &str,
            content: &Object<'_>,
            rejecting: Given<'_, '_>,
            reply_by: Given<'_, '_>,
            reply_in: Given<'_, '_>,
        ) -> Result<Self> {
            guarded(|| {
                let deadline = Deadline::read(reply_by, reply_in)?;
                let point = match (kind, rejecting, &deadline) {
                    ("propose", None, _) => spondeo::Point::propose(operation(content)?),
                    ("counter", Some(old), _) => spondeo::Point::counter(operation(content)?, operation(old)?),
                    ("accept", None, None) => spondeo::Point::Accept(operation(content)?),
                    ("reject", None, None) => spondeo::Point::Reject(operation(content)?),
                    ("declare", None, None) => spondeo::Point::Declare(operation(content)?),
                    ("inform", None, None) => spondeo::Point::Inform(values::read(content)?),
                    _ => return Err(Failure::input("bad_point", POINTS)),
                };
                Ok(deadline.iter().fold(point.into(), Deadline::set).into())
            })
        }
    }
}

const POINTS: &str = "a point is a `propose`, `accept`, `reject`, `counter`, `declare` or `inform`; \
                      a counter needs `rejecting`, and only a proposal or a counter has a deadline";
const OPERATIONS: &str = "an operation is an `add`, `delete` or `done` whose debtor and creditor are str, \
                          a list of those, or a proposal or its handle";

fn part(point: &spondeo::Point, index: usize) -> Option<Value> {
    point.to_value().as_compound()?.1.get(index).cloned()
}

fn operation(object: &Object<'_>) -> Result<Operation> {
    let value = match object.cast::<Proposal>() {
        Ok(proposal) => proposal.get().0.operation.clone(),
        Err(_) => values::read(object)?,
    };
    match value {
        Value::Text(text) => Ok(text.parse()?),
        _ => Operation::from_value(&value).ok_or_else(|| Failure::input("bad_point", OPERATIONS)),
    }
}

struct Deadline {
    seconds: Number,
    is_relative: bool,
}

impl Deadline {
    fn read(reply_by: Given<'_, '_>, reply_in: Given<'_, '_>) -> Result<Option<Self>> {
        if reply_by.and(reply_in).is_some() {
            return Err(Failure::input("bad_point", "a point has `reply_by` or `reply_in`, not both"));
        }
        let seconds = reply_by.or(reply_in).map(values::read_time).transpose()?;
        Ok(seconds.map(|seconds| Self { seconds, is_relative: reply_in.is_some() }))
    }

    fn set(timed: TimedPoint, deadline: &Self) -> TimedPoint {
        TimedPoint { point: timed.point.by(deadline.seconds.clone()), is_relative: deadline.is_relative }
    }
}

fn point(object: &Object<'_>) -> Result<TimedPoint> {
    if let Ok(point) = object.cast::<Point>() {
        Ok((*point.get().0).clone())
    } else if let Ok(text) = object.cast::<PyString>() {
        Ok(values::text(text)?.parse::<spondeo::Point>()?.into())
    } else if object.is_instance_of::<Compound>() {
        let point = spondeo::Point::from_value(&values::read(object)?);
        point.map(TimedPoint::from).ok_or_else(|| Failure::input("bad_point", POINTS))
    } else if object.cast::<PyMapping>().is_ok() {
        Ok(TimedPoint::from_json(&values::to_json(object)?)?)
    } else {
        Err(wrong_type("a point is a Point, a Compound, a str or a dict", object))
    }
}

data! {
    /// One message. It prints as a line of a transcript, and its JSON is a line of a log.
    Utterance(it: Speech) {
        speaker: it.utterance.speaker,
        addressee: it.utterance.addressee,
        points: it.points(),
        conversation: it.utterance.conversation,
        time: it.utterance.time,
        id: it.utterance.id,
        force: it.utterance.force,
        meta: AsJson(&it.utterance.meta),
    }
    shown: it.to_string(),
    read: Speech::from_json,
    methods {
        #[new]
        #[pyo3(signature = (speaker, addressee, /, *points, conversation=None, time=None, id=None, force=None, meta=None))]
        #[expect(clippy::too_many_arguments, reason = "they are keywords")]
        fn new<'py>(
            speaker: &str,
            addressee: &str,
            points: &Bound<'py, PyTuple>,
            conversation: Option<&str>,
            time: Given<'_, 'py>,
            id: Given<'_, 'py>,
            force: Given<'_, 'py>,
            meta: Given<'_, 'py>,
        ) -> Result<Self> {
            guarded(|| {
                let points = points.iter().map(|it| point(&it)).collect::<Result<_>>()?;
                let bare = spondeo::Utterance::new(speaker, addressee, []);
                Ok(Speech::new(detailed(bare, conversation, [time, id, force, meta])?, points).into())
            })
        }

        /// Reads anything that `Engine.apply` takes.
        #[staticmethod]
        #[pyo3(signature = (utterance, /))]
        fn parse(utterance: &Object<'_>) -> Result<Self> {
            guarded(|| with_speech(utterance, |speech| Ok(speech.clone().into())))
        }

        /// A copy with these details. A deadline goes to each proposal and counter in it.
        #[pyo3(signature = (*, conversation=None, time=None, id=None, force=None, meta=None, reply_by=None, reply_in=None))]
        #[expect(clippy::too_many_arguments, reason = "they are keywords")]
        fn replace<'py>(
            &self,
            conversation: Option<&str>,
            time: Given<'_, 'py>,
            id: Given<'_, 'py>,
            force: Given<'_, 'py>,
            meta: Given<'_, 'py>,
            reply_by: Given<'_, 'py>,
            reply_in: Given<'_, 'py>,
        ) -> Result<Self> {
            guarded(|| {
                let deadline = Deadline::read(reply_by, reply_in)?;
                let points = self.0.points().into_iter().map(|it| deadline.iter().fold(it, Deadline::set)).collect();
                let utterance = detailed(self.0.utterance.clone(), conversation, [time, id, force, meta])?;
                Ok(Speech::new(utterance, points).into())
            })
        }
    }
}

/// An utterance with those of its details replaced that are given.
fn detailed(
    old: spondeo::Utterance,
    conversation: Option<&str>,
    [time, id, force, meta]: [Given<'_, '_>; 4],
) -> Result<spondeo::Utterance> {
    let meta = meta.map(values::to_json).transpose()?.map(|json| json.parse()).transpose()?;
    Ok(spondeo::Utterance {
        conversation: conversation.map_or(old.conversation, Into::into),
        time: time.map(values::read_time).transpose()?.or(old.time),
        id: id.map(values::read).transpose()?.or(old.id),
        force: force.map(values::read).transpose()?.or(old.force),
        meta: meta.or(old.meta),
        ..old
    })
}

/// Lends the utterance that an object stands for.
pub fn with_speech<T>(object: &Object<'_>, work: impl FnOnce(&Speech) -> Result<T>) -> Result<T> {
    if let Ok(text) = object.cast::<PyString>() {
        let text = values::text(text)?;
        let is_json = text.trim_start().starts_with('{');
        work(&if is_json { Speech::from_json(text)? } else { text.parse::<spondeo::Utterance>()?.into() })
    } else if let Ok(utterance) = object.cast::<Utterance>() {
        work(&utterance.get().0)
    } else if let Ok(way) = object.cast::<Move>() {
        work(&way.get().0.fill(&[])?.into())
    } else if object.cast::<PyMapping>().is_ok() {
        work(&Speech::from_json(&values::to_json(object)?)?)
    } else {
        Err(wrong_type("an utterance is a str, a dict, an Utterance or a Move", object))
    }
}

impl ToPython for spondeo::Utterance {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        Ok(Bound::new(py, Utterance::from(Speech::from(self.clone())))?.into_any())
    }
}

data! {
    /// An utterance in history.
    Said(it: spondeo::Said) { seq: it.seq, clock: it.clock, utterance: it.utterance }
    shown: format!("{}. {}", it.seq, it.utterance),
    read: deserialized,
}

data! {
    /// A reason not to say a point or, among suggestions, a reason to say it.
    Advice(it: spondeo::Advice) { code: it.code, message: it.message, point: it.point, remedies: it.remedies }
    shown: it.to_string(),
    read: deserialized,
}
