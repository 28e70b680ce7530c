//! What the tools take. Each struct is a group of parameters, and its comments are what a model reads of them.

use std::fmt::Display;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::conversation::{Handle, Point, Verb};
use crate::service::problem::Problem;
use crate::syntax::Diagnostics;
use crate::values::{Number, Text, Value, parse_duration, without_place};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Identity {
    /// Your own name.
    pub agent: Text,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Scope {
    /// The name of a conversation, or "*" for all of yours.
    pub conversation: Option<Text>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct Address {
    /// The name of the conversation. A new name starts a new one. A handle implies it.
    pub conversation: Option<Text>,
    /// The agent that you are speaking to. A handle implies it.
    pub to: Option<Text>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Debt {
    /// The agent that owes the action.
    pub debtor: Option<Text>,
    /// The agent that the action is owed to.
    pub creditor: Option<Text>,
    /// What is owed, as a term: get_time, pay(12.50), deliver(book, 3) or book({seats: 2, to: "New York"}). Text that
    /// is not one lower-case word goes in double quotes.
    pub action: Option<Term<Value>>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Manner {
    /// "add", the default, takes the commitment on. "done" ends it as performed. "delete" discharges it without saying
    /// that it was performed.
    #[schemars(with = "Option<String>", extend("enum" = ["add", "delete", "done"]))]
    pub operation: Option<VerbName>,
    /// The terms of an "add", such as {due: 2030-01-31T12:00:00Z} or {when: done(bob, alice, deliver(book)), within:
    /// 30d}. how_it_works lists them all.
    pub terms: Option<Term<Value>>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Named {
    /// The handle of an open proposal (p_...) or of a commitment (c_...), in place of its parts.
    #[schemars(with = "Option<String>")]
    pub handle: Option<Handle>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Rejecting {
    /// The handle of the open proposal (p_...). With it, give no other rejecting_ parameter.
    #[schemars(with = "Option<String>")]
    pub rejecting_handle: Option<Handle>,
    /// Without a handle: the action of the open proposal, exactly as it was proposed.
    pub rejecting_action: Option<Term<Value>>,
    /// The debtor of the open proposal, if it is not `debtor`.
    pub rejecting_debtor: Option<Text>,
    /// The creditor of the open proposal, if it is not `creditor`.
    pub rejecting_creditor: Option<Text>,
    /// The operation of the open proposal, if it is not `operation`.
    #[schemars(with = "Option<String>", extend("enum" = ["add", "delete", "done"]))]
    pub rejecting_operation: Option<VerbName>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Points {
    /// Each is `propose OP`, `accept OP`, `reject OP`, `counter OP rejecting OP`, `declare OP` or `inform TERM`. OP is
    /// add, delete or done of (debtor, creditor, action), or a list [OP, OP] that is taken whole, or a proposal's
    /// handle. An add may have terms as a fourth item. Delete and done may have a commitment's handle as their only
    /// item. `declare` applies a done or a delete with no reply, where that is allowed. A deal is one point: propose
    /// [add(bob, ann, deliver(book), {within: 3d}), add(ann, bob, pay(12), {when: done(bob, ann, deliver(book)),
    /// within: 30d})]
    pub points: Option<Vec<Term<Point>>>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Deadline {
    /// A deadline for the reply, in seconds from now. By default, or with 0, there is none.
    pub reply_in: Option<Seconds>,
    /// The deadline as a time instead, such as 2030-01-31T12:00:00Z.
    #[schemars(with = "Option<String>")]
    pub reply_by: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Sending {
    /// Your own unique name for this utterance, which makes it safe to repeat the call.
    #[schemars(with = "Option<String>")]
    pub id: Option<Value>,
    /// If true, show what this would do and any advice against it, and say nothing.
    pub dry_run: Option<bool>,
    /// After speaking, wait up to this many seconds for your turn, as wait_for_my_turn does. 45 suits most clients. By
    /// default, or with 0, it does not wait.
    pub wait: Option<Seconds>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Waiting {
    /// The most seconds to wait. The default is 45. With 0 it only looks, and does not wait.
    pub timeout: Option<Seconds>,
    /// The `seq` of an earlier result, to wait on past an end that you know of.
    pub after: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Since {
    /// The `event` of an earlier result. Only what has happened since then is news.
    pub after_event: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Numbered {
    /// The `seq` of an utterance.
    pub utterance: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Happened {
    /// The `event` of an update.
    pub event: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Question {
    /// Any goal in the rule language, such as turn(C, bob).
    pub goal: Option<String>,
    /// How many levels of the proof to add to the summary. The default is 0.
    pub depth: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Paged {
    /// Where to go on, as a call in the `more` of an earlier result gives it. Leave it out for the start.
    #[schemars(with = "Option<String>")]
    pub page: Option<Page>,
}

/// A place in one list of a result, such as `must:12`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Page {
    pub list: String,
    pub start: usize,
}

impl TryFrom<String> for Page {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let page = |(list, start): (&str, &str)| Some(Self { list: list.into(), start: start.parse().ok()? });
        text.split_once(':').and_then(page).ok_or("it is not from the `more` of an earlier result")
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct VerbName(pub Verb);

impl TryFrom<String> for VerbName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let verb = [Verb::Add, Verb::Delete, Verb::Done].into_iter().find(|verb| verb.name() == text);
        verb.map(Self).ok_or(r#"it is not "add", "delete" or "done""#)
    }
}

// Something written as in a transcript or, if it is no string, as in a log.
#[derive(Clone, JsonSchema)]
#[schemars(with = "String", bound = "")]
pub(super) struct Term<T>(pub T);

impl<'de, T: DeserializeOwned + FromStr<Err = Diagnostics>> Deserialize<'de> for Term<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let in_full = |cause: &dyn Display, json: &RawValue| Error::custom(format_args!("{cause}, in {json}"));
        let json = Box::<RawValue>::deserialize(input)?;
        let Ok(text) = serde_json::from_str::<String>(json.get()) else { return from_json(&json).map(Self) };
        if text.contains(super::size::GAP) {
            return Err(Error::custom("it has been shortened: give a handle, or get the whole with `read`"));
        }
        text.parse().map(Self).map_err(|problems| in_full(&Problem::from(problems).message, &json))
    }
}

// A number of seconds, or a duration such as `90m`.
#[derive(JsonSchema)]
#[schemars(with = "f64")]
pub(super) struct Seconds(pub Number);

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(input)?;
        let text = serde_json::from_str::<String>(json.get()).ok();
        let seconds = text.and_then(|text| parse_duration(&text).or_else(|| text.parse().ok()));
        seconds.map_or_else(|| from_json(&json), Ok).map(Self)
    }
}

fn from_json<T: DeserializeOwned, E: Error>(json: &RawValue) -> Result<T, E> {
    serde_json::from_str(json.get()).map_err(|cause| E::custom(without_place(&cause)))
}
