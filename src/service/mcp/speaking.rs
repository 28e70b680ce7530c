//! The tools that say something.

use serde_json::{Value as Json, json};

use super::arguments::{Arguments, wrong};
use super::catalogue::Speech;
use super::tool_call::ToolCall;
use super::wording;
use crate::conversation::{Handle, Operation, Point, Step, Utterance, Verb};
use crate::service::problem::{Code, Problem, Result};
use crate::store::Submission;
use crate::values::{Number, Value, parse_time};

fn points(speech: Speech, arguments: &Arguments) -> Result<Vec<Point>> {
    Ok(vec![match speech {
        Speech::Propose => Point::propose(operation(arguments, "")?),
        Speech::Accept => Point::Accept(operation(arguments, "")?),
        Speech::Reject => Point::Reject(operation(arguments, "")?),
        Speech::Counter => Point::counter(operation(arguments, "")?, operation(arguments, "rejecting_")?),
        Speech::Several => return arguments.terms("points"),
    }])
}

/// Each part is the argument with the prefix, or failing that the one without. Only a handle can reject terms.
fn operation(arguments: &Arguments, prefix: &str) -> Result<Operation> {
    let own = |part: &str| Some(format!("{prefix}{part}")).filter(|name| arguments.has(name));
    let named = |part: &str| own(part).unwrap_or(part.into());
    let verb = match arguments.get::<String>(&named("operation"))?.as_deref() {
        None | Some("add") => Verb::Add,
        Some("delete") => Verb::Delete,
        Some("done") => Verb::Done,
        Some(_) => return Err(wrong(&named("operation"), "it is not \"add\", \"delete\" or \"done\"")),
    };
    if let Some(name) = own("handle") {
        let handle: Handle = arguments.name(&name)?.parse().map_err(|cause| wrong(&name, cause))?;
        let parts = ["debtor", "creditor", "action", "terms"].into_iter();
        if let Some(part) = parts.chain(handle.is_of_proposal().then_some("operation")).find_map(own) {
            return Err(Code::BadRequest.because(format_args!("give `{name}` or `{part}`, not both")));
        }
        return match verb {
            _ if handle.is_of_proposal() => Ok(Operation::proposed_as(handle)),
            Verb::Add => Err(wrong(&name, "it names a commitment, so the operation must be \"done\" or \"delete\"")),
            _ => Ok(Operation::on_held(verb, handle)),
        };
    }
    let (debtor, creditor) = (arguments.name(&named("debtor"))?, arguments.name(&named("creditor"))?);
    let operation = Operation { verb, ..Operation::add(debtor, creditor, arguments.term::<Value>(&named("action"))?) };
    match own("terms") {
        None => Ok(operation),
        Some(name) if verb == Verb::Add => Ok(operation.on(arguments.term(&name)?)),
        Some(name) => Err(wrong(&name, "only the operation \"add\" has terms")),
    }
}

impl ToolCall<'_> {
    pub async fn say(&self, speech: Speech) -> Result<Json> {
        let submission = self.submission(points(speech, &self.arguments)?)?;
        let is_dry_run = self.arguments.get("dry_run")?.unwrap_or(false);
        let outcome = match is_dry_run {
            true => self.try_out(submission.clone()).await,
            false => self.service.say(self.caller, submission.clone(), true).await.map(|(step, _)| step),
        };
        match outcome {
            Ok(step) => Ok(wording::step(&submission.settled(&step.time)?, &step, !is_dry_run)),
            Err(problem) if problem.code == Code::Refused => {
                let choices = self.moves().await.ok();
                Ok(json!({"error": problem, "instead": choices}))
            }
            Err(problem) => Err(problem),
        }
    }

    async fn try_out(&self, submission: Submission) -> Result<Step> {
        let admission = submission.admission;
        let step =
            self.service.what_if(&self.reader()?, vec![submission]).await?.pop().ok_or_else(Problem::stopping)?;
        if admission.admits(&step.violations) { Ok(step) } else { Err(Problem::refusal(step.violations)) }
    }

    fn submission(&self, mut points: Vec<Point>) -> Result<Submission> {
        let conversation =
            self.conversation()?.ok_or_else(|| wrong("conversation", "one speaks in only one at a time"))?;
        let mut relative = Vec::new();
        if let Some((deadline, is_relative)) = self.deadline()? {
            let takes_one = |point: &Point| point.deadline().is_none() && point.clone().by(0).deadline().is_some();
            let chosen: Vec<_> = (0..points.len()).filter(|&index| takes_one(&points[index])).collect();
            if chosen.is_empty() {
                return Err(
                    Code::BadRequest.because("a deadline needs a proposal or a counter that has none of its own")
                );
            }
            chosen.iter().for_each(|&index| points[index] = points[index].clone().by(deadline.clone()));
            relative = if is_relative { chosen } else { relative };
        }
        let utterance = Utterance::new(self.agent.clone(), self.arguments.name("to")?, points);
        let utterance = Utterance { id: self.arguments.get("id")?, ..utterance.in_conversation(conversation) };
        Ok(Submission { relative, ..Submission::new(utterance) })
    }

    /// The deadline, and whether it counts from now.
    fn deadline(&self) -> Result<Option<(Number, bool)>> {
        match (self.arguments.seconds("reply_in")?, self.arguments.get::<Value>("reply_by")?) {
            (Some(_), Some(_)) => Err(Code::BadRequest.because("give `reply_in` or `reply_by`, not both")),
            (Some(seconds), None) if seconds <= Number::ZERO => Err(wrong("reply_in", "it is not above 0")),
            (seconds, None) => Ok(seconds.map(|seconds| (seconds, true))),
            (None, Some(time)) => {
                let text = time.to_plain_text();
                let time = text.parse().or_else(|_| parse_time(&text)).map_err(|cause| wrong("reply_by", cause))?;
                Ok(Some((time, false)))
            }
        }
    }
}
