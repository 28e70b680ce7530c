//! A move as the tool call that makes it. A call names a proposal by its handle, so it is short whatever was proposed.

use serde_json::{Value as Json, json};

use super::results::{Advice, Call};
use super::size::{self, SHORT_VALUE};
use super::tool_call::Asker;
use crate::conversation::spelling::{SpeltAction, SpeltTerms};
use crate::conversation::{self, Commitment, Draft, Handle, Move, Point, Proposal, Utterance, View};
use crate::service::problem::Result;
use crate::values::{Text, Value};

/// A longer call is not offered. No model would copy it faithfully.
const LONGEST_CALL: usize = 6000;

impl Asker {
    /// The call that makes a move, unless it is too long.
    pub fn offer(&self, view: &mut View<'_>, mut way: Move) -> Result<Option<Call>> {
        view.advise([&mut way])?;
        let Some(call) = self.making(view, &way)? else { return Ok(None) };
        Ok(Some(Call {
            advice: self.advice(view, &way.advice)?,
            suggested: self.advice(view, &way.suggested)?,
            ..call
        }))
    }

    /// The first few pieces of advice, with their remedies as calls.
    pub fn advice(&self, view: &mut View<'_>, all: &[conversation::Advice]) -> Result<Vec<Advice>> {
        let mut worded = Vec::new();
        for conversation::Advice { code, message, remedies, .. } in all.iter().take(3) {
            let mut calls = Vec::new();
            for said in remedies.iter().take(2) {
                calls.extend(self.making(view, &ready(said))?);
            }
            worded.push(Advice { code: code.clone(), message: size::short(message, 2 * SHORT_VALUE), remedies: calls });
        }
        Ok(worded)
    }

    fn making(&self, view: &mut View<'_>, way: &Move) -> Result<Option<Call>> {
        let points = way.points.iter().map(|point| by_handle(view, way, point)).collect::<Result<Vec<_>>>()?;
        let single = if let [point] = points.as_slice() { by_own_tool(point) } else { None };
        let spelt = || points.iter().map(|point| Draft(point).to_string()).collect::<Json>();
        let (tool, mut arguments) = single.unwrap_or_else(|| ("say", json!({"points": spelt()})));
        if arguments.get("handle").or(arguments.get("rejecting_handle")).is_none() {
            arguments["conversation"] = way.conversation.to_plain_text().as_str().into();
            arguments["to"] = way.addressee.to_plain_text().as_str().into();
        }
        let call = Call {
            fill_in: way.holes.iter().map(|hole| format!("?{hole}")).collect(),
            types: way.types.iter().map(|(hole, takes)| (format!("?{hole}"), takes.to_string())).collect(),
            ..self.call(tool, arguments)
        };
        Ok(Some(call).filter(|call| size::of(call) <= LONGEST_CALL))
    }
}

/// An utterance as a move with no holes.
pub(super) fn ready(said: &Utterance) -> Move {
    Move {
        conversation: said.conversation.clone().into(),
        speaker: said.speaker.clone(),
        addressee: said.addressee.clone().into(),
        points: said.points.iter().map(Point::to_value).collect(),
        holes: Vec::new(),
        types: Default::default(),
        advice: Vec::new(),
        suggested: Vec::new(),
    }
}

pub(super) fn proposal_handle(conversation: &str, [proposer, addressee]: [&str; 2], operation: &Value) -> Handle {
    let [conversation, proposer, addressee] = [conversation, proposer, addressee].map(Text::from);
    Proposal { conversation, proposer, addressee, operation: operation.clone(), deadline: None }.handle()
}

/// A point with a handle for the proposal that it answers, and for each commitment with a long action that it ends.
fn by_handle(view: &mut View<'_>, way: &Move, point: &Value) -> Result<Value> {
    let (Some((name, operations)), Some(conversation), Some(other)) = (
        point.as_compound().filter(|(name, _)| *name != "inform"),
        way.conversation.as_text(),
        way.addressee.as_text(),
    ) else {
        return Ok(point.clone());
    };
    let (mut operations, pair) = (operations.to_vec(), [way.speaker.as_str(), other]);
    if let ("accept" | "reject" | "counter", Some(answered)) = (name, operations.last_mut()) {
        for [from, to] in [[pair[1], pair[0]], pair] {
            let row = [Some(conversation.into()), Some(from.into()), Some(to.into()), Some(answered.clone()), None];
            if !view.matching("open", &row)?.is_empty() {
                *answered = proposal_handle(conversation, pair, answered).into();
                break;
            }
        }
    }
    if let ("propose" | "declare", [operation]) = (name, operations.as_mut_slice())
        && let Some((verb @ ("done" | "delete"), [debtor, creditor, action])) = operation.as_compound()
        && way.holes.is_empty()
        && size::of(action) > SHORT_VALUE
    {
        let among = Value::List(vec![pair[0].min(pair[1]).into(), pair[0].max(pair[1]).into()]);
        let row = [conversation.into(), among, debtor.clone(), creditor.clone(), action.clone()];
        let handle = view.describe([Commitment::from_row(row)])?.remove(0).handle;
        *operation = Value::compound(verb, [handle.into()]);
    }
    Ok(Value::compound(name, operations))
}

/// The call of a point's own tool, if that can spell it.
fn by_own_tool(point: &Value) -> Option<(&str, Json)> {
    let (tool, operations) = point.as_compound().filter(|(name, _)| !matches!(*name, "inform" | "declare"))?;
    let mut arguments = match operations {
        [Value::Text(handle)] => return Some((tool, json!({"handle": handle}))),
        [_] => json!({}),
        [_, Value::Text(handle)] => json!({"rejecting_handle": handle}),
        _ => return None,
    };
    let (verb, parts) = operations[0].as_compound().filter(|_| operations[0].as_hole().is_none())?;
    arguments["operation"] = json!(Some(verb).filter(|&verb| verb != "add"));
    match parts {
        [handle] => arguments["handle"] = handle.as_text()?.into(),
        [debtor, creditor, action, terms @ ..] => {
            arguments["debtor"] = debtor.to_plain_text().as_str().into();
            arguments["creditor"] = creditor.to_plain_text().as_str().into();
            arguments["action"] = SpeltAction(action).to_string().into();
            arguments["terms"] = json!(terms.first().map(|terms| SpeltTerms(terms).to_string()));
        }
        _ => return None,
    }
    Some((tool, arguments))
}
