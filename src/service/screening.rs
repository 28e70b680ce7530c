//! Utterances that the service does not take, whichever way they come.
//!
//! These checks are for what is new. A store may hold names and ids from before there was a limit or a token, and its
//! agents must be able to answer and to retry. So an utterance that fails a check is held against the log before it is
//! refused, but only against the part that its speaker witnessed.

use std::collections::HashSet;
use std::sync::Mutex;

use super::locks::locked;
use super::problem::{Code, Problem, Result};
use crate::conversation::{Operation, Point, Utterance, Verb, Violation};
use crate::limits::LONGEST_NAME;
use crate::store::{Admission, Archive, Bearer, Submission};
use crate::values::{Name, Text, Value};

/// In a tool that reads, this name stands for all of an agent's conversations.
pub(super) const EVERY_CONVERSATION: &str = "*";
/// A step repeats its utterance's names for each point. With longer names than new ones may be, it has fewer points.
const MOST_NAME_BYTES: usize = 1000 * LONGEST_NAME;

#[derive(Debug, Default)]
pub(super) struct Screening {
    /// Agents that are known to have had a token. No token is ever forgotten, so this is never wrong.
    holders: Mutex<HashSet<Text>>,
}

impl Screening {
    /// Whether an utterance passes with no look at the store. If it is `guarded`, its addressee needs a token.
    pub fn passes_at_once(&self, submission: &Submission, is_guarded: bool) -> Result<bool> {
        let utterance @ Utterance { conversation, speaker, addressee, .. } = &submission.utterance;
        let names = [("conversation", conversation), ("speaker", speaker), ("addressee", addressee)];
        if let Some((what, _)) = names.iter().find(|(_, name)| name.is_empty()) {
            return Err(Code::BadRequest.because(format_args!("the {what} has an empty name")));
        }
        if conversation == EVERY_CONVERSATION {
            let message = "`*` stands for every conversation, and one speaks in only one at a time";
            return Err(Code::BadRequest.because(message));
        }
        Ok(long_names(utterance).next().is_none()
            && long_id(utterance).is_none()
            && unfilled_hole(submission).is_none()
            && (!is_guarded || locked(&self.holders).contains(addressee)))
    }

    /// Decides on an utterance that did not pass at once.
    pub fn check(&self, submission: &Submission, is_guarded: bool, archive: &Archive) -> Result<()> {
        let utterance @ Utterance { speaker, addressee, points, id, .. } = &submission.utterance;
        if id.as_ref().map(|id| archive.has_id(speaker, id)).transpose()? == Some(true) {
            return Ok(());
        }
        if let Some(hole) = unfilled_hole(submission) {
            return Err(Code::BadRequest.because(format_args!("?{hole} is a hole: put a value of your own there")));
        }
        long_id(utterance).map_or(Ok(()), |bytes| Err(too_long("id", bytes)))?;
        for (what, name) in long_names(utterance) {
            let is_old = match what {
                "conversation" => archive.has_heard_of(speaker, name)?,
                _ => archive.have_met(speaker, name)? || is_guarded && self.has_had_token(name, archive)?,
            };
            if !is_old {
                return Err(too_long(what, name.len()));
            }
            let most = (MOST_NAME_BYTES / name.len()).max(2);
            if points.len() > most {
                let message = format_args!("with so long a name for its {what}, an utterance may have {most} points");
                return Err(Code::OverLimit.because(message));
            }
        }
        let only_closes = points.iter().all(|point| matches!(point, Point::Accept(_) | Point::Reject(_)));
        if !is_guarded
            || self.has_had_token(addressee, archive)?
            || only_closes && archive.have_met(speaker, addressee)?
        {
            return Ok(());
        }
        let message = format!("{} has never had a token, and so could not answer", Name(addressee));
        let violation = Violation { point: 0, code: "unknown_addressee".into(), message, stands: false };
        Err(Problem::refusal(vec![violation]).help("check the spelling of the addressee's name"))
    }

    fn has_had_token(&self, agent: &Text, archive: &Archive) -> Result<bool> {
        if !locked(&self.holders).contains(agent) {
            let bearers = archive.tokens()?.into_iter().map(|token| token.bearer);
            let agents = bearers.filter_map(|bearer| if let Bearer::Agent(name) = bearer { Some(name) } else { None });
            locked(&self.holders).extend(agents);
        }
        Ok(locked(&self.holders).contains(agent))
    }
}

fn too_long(what: &str, bytes: usize) -> Problem {
    Code::BadRequest.because(format_args!("the {what} has {bytes} bytes, and a new name may have {LONGEST_NAME}"))
}

fn long_names(utterance: &Utterance) -> impl Iterator<Item = (&'static str, &Text)> {
    let Utterance { conversation, speaker, addressee, points, .. } = utterance;
    let named = points.iter().flat_map(additions).flat_map(|it| [("debtor", &it.debtor), ("creditor", &it.creditor)]);
    let heading = [("conversation", conversation), ("speaker", speaker), ("addressee", addressee)];
    heading.into_iter().chain(named).filter(|(_, name)| name.len() > LONGEST_NAME)
}

fn long_id(utterance: &Utterance) -> Option<usize> {
    utterance.id.as_ref().map(|id| id.to_plain_text().len()).filter(|&bytes| bytes > LONGEST_NAME)
}

/// The commitments that a point brings up for the first time. A reply has to repeat whatever was proposed.
fn additions(point: &Point) -> impl Iterator<Item = &Operation> {
    point.put_forward().into_iter().flat_map(Operation::legs).filter(|leg| leg.verb == Verb::Add)
}

/// A template that is sent as it was listed would offer the other agent a commitment to `?action`.
fn unfilled_hole(Submission { utterance, admission, .. }: &Submission) -> Option<&str> {
    fn in_name<'a>(name: &str, hole: &'a str) -> Option<&'a str> {
        (name.strip_prefix('?') == Some(hole)).then_some(hole)
    }
    fn in_value(value: &Value) -> Option<&str> {
        value.as_hole().or_else(|| match value {
            Value::List(parts) | Value::Compound(_, parts) => parts.iter().find_map(in_value),
            Value::Record(record) => record.fields().iter().find_map(|(_, field)| in_value(field)),
            _ => None,
        })
    }
    fn in_leg(Operation { debtor, creditor, action, terms, .. }: &Operation) -> Option<&str> {
        let in_names = in_name(debtor, "debtor").or(in_name(creditor, "creditor"));
        in_names.or_else(|| in_value(action)).or_else(|| in_value(terms.as_ref()?))
    }
    let in_points = utterance.points.iter().find_map(|point| match point {
        Point::Inform(data) => in_value(data),
        _ => additions(point).find_map(in_leg),
    });
    let in_heading = in_name(&utterance.conversation, "conversation").or(in_name(&utterance.addressee, "addressee"));
    in_heading.or(in_points).filter(|_| *admission != Admission::All)
}
