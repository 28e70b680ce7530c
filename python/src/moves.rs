//! What an agent must and may say.

use std::collections::BTreeMap;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};
use serde::Deserialize;
use spondeo::cli::render;
use spondeo::internal::{Date, Name};
use spondeo::{Advice, Handle, Number, Takes, Text, Value};

use crate::calls::guarded;
use crate::data::{data, deserialized};
use crate::failure::Result;
use crate::values::{self, Object, ToPython};

data! {
    /// Something that an agent can say. With no holes, `Engine.apply` takes it as it is.
    Move(it: spondeo::Move) {
        kind: it.points.first().and_then(Value::as_compound).map(|(name, _)| name),
        points: it.points,
        holes: it.holes,
        speaker: it.speaker,
        addressee: it.addressee,
        conversation: it.conversation,
        types: it.types,
        advice: it.advice,
        suggested: it.suggested,
    }
    shown: it.to_string(),
    read: |json| deserialized::<MoveFields>(json).map(Into::into),
    methods {
        /// The utterance that this is with a value in each hole.
        #[pyo3(signature = (**holes))]
        fn fill<'py>(&self, py: Python<'py>, holes: Option<&Bound<'py, PyDict>>) -> Result<Object<'py>> {
            guarded(|| self.0.fill(&values::borrowed(&values::read_keywords(holes)?))?.to_python(py))
        }
    }
}

data! {
    /// A speech act that an agent owes.
    Duty(it: spondeo::Duty) {
        act: it.act,
        to: it.to,
        conversation: it.conversation,
        by: it.by,
        handle: it.handle,
        moves: it.moves,
    }
    shown: listed(duty_heading(it), &it.moves),
    read: |json| deserialized::<DutyFields>(json).map(Into::into),
}

data! {
    /// An agent's choices. As a sequence it has every move, those that meet a duty first.
    Moves(it: spondeo::Moves) { must: it.must, may: it.may }
    shown: {
        let duties = it.must.iter().map(|duty| listed(duty_heading(duty), &duty.moves) + "\n");
        duties.collect::<String>() + &listed(if it.may.is_empty() { "may say nothing else" } else { "may" }.into(), &it.may)
    },
    read: |json| {
        let MovesFields { must, may } = deserialized(json)?;
        Ok(spondeo::Moves { must: converted(must), may: converted(may) })
    },
    methods {
        fn __len__(&self) -> usize {
            self.0.all().count()
        }

        fn __iter__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyIterator>> {
            guarded(|| Ok(Vec::from_iter(self.0.all()).to_python(py)?.try_iter()?))
        }

        fn __getitem__<'py>(&self, py: Python<'py>, index: isize) -> Result<Object<'py>> {
            let position = if index < 0 { self.__len__() } else { 0 }.checked_add_signed(index);
            let way = position.and_then(|position| self.0.all().nth(position));
            guarded(|| way.ok_or_else(|| PyIndexError::new_err("there is no move at this index"))?.to_python(py))
        }
    }
}

fn duty_heading(duty: &spondeo::Duty) -> String {
    let when = duty.by.as_ref().map(|deadline| format!(", before {}", Date(deadline))).unwrap_or_default();
    format!("must {}, to {}{}{when}", duty.abbreviated_act(), Name(&duty.to), render::located(&duty.conversation))
}

fn listed(heading: String, moves: &[spondeo::Move]) -> String {
    moves.iter().fold(heading, |text, way| text + "\n" + &crate::data::rendered(|out| render::advised_move(out, way)))
}

fn converted<T>(all: Vec<impl Into<T>>) -> Vec<T> {
    all.into_iter().map(Into::into).collect()
}

// The library only writes moves as JSON. These read them back.

#[derive(Deserialize)]
struct MovesFields {
    must: Vec<DutyFields>,
    may: Vec<MoveFields>,
}

#[derive(Deserialize)]
struct DutyFields {
    conversation: Text,
    to: Text,
    act: Value,
    handle: Option<Handle>,
    by: Option<Number>,
    moves: Vec<MoveFields>,
}

#[derive(Deserialize)]
struct MoveFields {
    conversation: Value,
    speaker: Text,
    addressee: Value,
    points: Vec<BTreeMap<Text, Value>>,
    #[serde(default)]
    holes: Vec<Text>,
    #[serde(default)]
    types: BTreeMap<Text, TakesFields>,
    #[serde(default)]
    advice: Vec<Advice>,
    #[serde(default)]
    suggested: Vec<Advice>,
}

#[derive(Deserialize)]
struct TakesFields {
    kind: String,
    #[serde(rename = "if")]
    condition: Option<String>,
}

impl From<DutyFields> for spondeo::Duty {
    fn from(DutyFields { conversation, to, act, handle, by, moves }: DutyFields) -> Self {
        Self { conversation, to, act, handle, by, moves: converted(moves) }
    }
}

impl From<MoveFields> for spondeo::Move {
    fn from(fields: MoveFields) -> Self {
        let MoveFields { conversation, speaker, addressee, points, holes, types, advice, suggested } = fields;
        let point = |mut keys: BTreeMap<Text, Value>| {
            let rejecting = keys.remove("rejecting");
            keys.pop_first().map(|(kind, content)| Value::compound(kind, [content].into_iter().chain(rejecting))).into()
        };
        let typed = |(hole, TakesFields { kind, condition })| (hole, Takes { kind, condition });
        let (points, types) = (points.into_iter().map(point).collect(), types.into_iter().map(typed).collect());
        Self { conversation, speaker, addressee, points, holes, types, advice, suggested }
    }
}
