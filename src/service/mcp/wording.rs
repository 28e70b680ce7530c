//! Results as a model reads them. Terms are spelt as the tools take them, so that any can be copied into a call.

use serde_json::{Value as Json, json};

use super::verbatim;
use crate::conversation::spelling::{Spelt, SpeltTerms};
use crate::conversation::{Change, Commitment, Draft, Duty, Held, Move, Moves, Notice, Overdue, Step, Utterance};
use crate::store::{News, Recorded, StreamEvent};
use crate::values::{Date, Number, Value};

/// A longer list would crowd out the rest of what a model has to keep in mind.
pub(super) const MOST_LISTED: usize = 50;

pub(super) fn listed<T>(items: impl IntoIterator<Item = T>, word: impl Fn(T) -> Json) -> Json {
    let mut items = items.into_iter();
    let mut listed: Vec<_> = items.by_ref().take(MOST_LISTED).map(word).collect();
    listed.extend(Some(items.count()).filter(|&more| more > 0).map(|more| json!({"not_listed": more})));
    listed.into()
}

/// An object with those of the fields that have a value.
fn with<const N: usize>(mut object: Json, fields: [(&str, Option<Json>); N]) -> Json {
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).for_each(|(key, value)| object[key] = value);
    object
}

fn text(value: Option<impl ToString>) -> Option<Json> {
    value.map(|value| value.to_string().into())
}

pub(super) fn held(Held { commitment, status, terms, due, handle }: &Held) -> Json {
    let Commitment { conversation, debtor, creditor, action, among } = commitment;
    let held = json!({
        "conversation": conversation,
        "debtor": debtor,
        "creditor": creditor,
        "action": action.to_string(),
        "agreed_by": among,
        "handle": handle,
    });
    let (terms, due) = (text(terms.as_ref().map(SpeltTerms)), text(due.as_ref().map(Date)));
    with(held, [("status", text(status.as_ref())), ("terms", terms), ("due", due)])
}

/// An object with the notices of its step, if there are any.
fn with_notices(object: Json, notices: &[Notice]) -> Json {
    let word = |notice: &Notice| match &notice.handle {
        Some(handle) => format!("{notice}; its handle is {handle}").into(),
        None => notice.to_string().into(),
    };
    let news: Vec<_> = notices.iter().filter(|notice| notice.is_news()).collect();
    with(object, [("notices", (!news.is_empty()).then(|| listed(news, word)))])
}

pub(super) fn unanswered(Overdue { conversation, debtor, operation, .. }: &Overdue) -> Json {
    json!({"conversation": conversation, "overdue_from": debtor, "proposal": Spelt(operation).to_string()})
}

fn points(utterance: &Utterance) -> Json {
    utterance.points.iter().map(ToString::to_string).collect()
}

fn changes(changes: &[Change]) -> Json {
    listed(changes, |change| change.to_string().into())
}

pub(super) fn step(utterance: &Utterance, step: &Step, is_recorded: bool) -> Json {
    let told = json!({
        "recorded": is_recorded,
        "seq": step.seq,
        "said": points(utterance),
        "added": changes(&step.added),
        "deleted": changes(&step.deleted),
        "violations": step.violations,
        "turn": step.turn,
        "ended": step.ended,
    });
    with_notices(told, &step.notices)
}

pub(super) fn heard(Recorded { seq, utterance, step }: &Recorded) -> Json {
    let told = json!({
        "seq": seq,
        "conversation": utterance.conversation,
        "from": utterance.speaker,
        "said": points(utterance),
        "added": changes(&step.added),
        "deleted": changes(&step.deleted),
        "violations": step.violations,
    });
    with_notices(told, &step.notices)
}

pub(super) fn update(event: &StreamEvent) -> Option<Json> {
    let News::Update(update) = &event.news else { return None };
    let facts = |facts: &[Value]| listed(facts, |fact| fact.to_string().into());
    let told = json!({
        "timer": update.occasion(),
        "conversation": update.conversation,
        "added": changes(&update.added),
        "deleted": changes(&update.deleted),
        "gained": facts(&update.gained),
        "lost": facts(&update.lost),
        "failed": update.error.is_some(),
    });
    Some(with_notices(told, &update.notices))
}

pub(super) fn moves(agent: &str, moves: &Moves, now: &Number) -> Json {
    let duty = |Duty { conversation, to, act, handle, by, moves }: &Duty| {
        let act = match act.as_compound() {
            Some(("reply", [operation])) => format!("reply({})", Spelt(operation)),
            _ => act.to_string(),
        };
        let duty = json!({"conversation": conversation, "to": to, "act": act, "choices": listed(moves, call)});
        let mut duty = with(duty, [("handle", text(handle.as_ref()))]);
        match by.as_ref().map(|deadline| deadline.checked_sub(now)) {
            Some(Ok(left)) if left > Number::ZERO => duty["seconds_left"] = verbatim::wrap(&left.to_string()),
            Some(_) => duty["overdue"] = "it is too late to agree, but `reject` still closes the proposal".into(),
            None => {}
        }
        duty
    };
    json!({"you": agent, "must": listed(&moves.must, duty), "may": listed(&moves.may, call)})
}

/// The call that makes a move: of the point's own tool if that can spell it, and otherwise of `say`.
fn call(way: &Move) -> Json {
    let way = way.clone().abbreviated();
    let spelt = |point| Draft(point).to_string();
    let single = if let [point] = way.points.as_slice() { by_own_tool(point) } else { None };
    let (tool, mut arguments) =
        single.unwrap_or_else(|| ("say", json!({"points": way.points.iter().map(spelt).collect::<Json>()})));
    arguments["conversation"] = way.conversation.to_plain_text().as_str().into();
    arguments["to"] = way.addressee.to_plain_text().as_str().into();
    let mut call = json!({"tool": tool, "arguments": arguments});
    if !way.holes.is_empty() {
        call["fill_in"] = way.holes.iter().map(|hole| format!("?{hole}")).collect();
    }
    for (hole, takes) in &way.types {
        call["types"][format!("?{hole}")] = takes.to_string().into();
    }
    call
}

fn by_own_tool(point: &Value) -> Option<(&str, Json)> {
    let (tool, operations) = point.as_compound().filter(|(name, _)| !matches!(*name, "inform" | "declare"))?;
    let mut arguments = json!({});
    for (prefix, operation) in ["", "rejecting_"].into_iter().zip(operations) {
        if let Some(handle) = operation.as_text() {
            arguments[format!("{prefix}handle")] = handle.into();
            continue;
        }
        let (verb, [debtor, creditor, action, terms @ ..]) = operation.as_compound()? else { return None };
        terms.iter().for_each(|terms| arguments["terms"] = SpeltTerms(terms).to_string().into());
        let [debtor, creditor] = [debtor, creditor].map(|name| name.to_plain_text().into());
        let parts =
            [("operation", verb.into()), ("debtor", debtor), ("creditor", creditor), ("action", action.to_string())];
        for (name, text) in parts {
            if name == "action" || arguments.get(name).is_none_or(|unprefixed| *unprefixed != text) {
                arguments[format!("{prefix}{name}")] = Json::String(text);
            }
        }
    }
    Some((tool, arguments))
}
