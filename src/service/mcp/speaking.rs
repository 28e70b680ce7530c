//! The tools that say something.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::arguments::Arguments;
use super::calls::ready;
use super::catalogue::Speech;
use super::choices::{Chooser, Extent};
use super::parameters::{Address, Deadline, Debt, Manner, Named, Points, Rejecting, Sending};
use super::results::{self, Advice, Call, Next, Standing, finish};
use super::size::{LONG_VALUE, SHORT_VALUE, listed};
use super::tool_call::ToolCall;
use super::waiting::{Prospect, Report, Wait};
use crate::conversation::{Handle, Operation, Point, Step, Utterance, Verb, Violation};
use crate::service::problem::{Code, Problem, Result};
use crate::service::screening::EVERY_CONVERSATION;
use crate::store::Submission;
use crate::values::{Number, Text, Value, parse_time};

#[derive(Serialize, JsonSchema)]
pub(super) struct Spoken {
    /// False in a dry run.
    recorded: bool,
    /// The number of your utterance.
    seq: u64,
    said: Vec<String>,
    /// The commitments that it made. A duty to propose something is in `must` instead.
    added: Vec<String>,
    /// The commitments that it ended, apart from duties to speak.
    deleted: Vec<String>,
    /// Commitments that changed status or ended, and how.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
    violations: Vec<Violation>,
    /// Why it may have been unwise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    advice: Vec<Advice>,
    /// Which of you two was expected to speak just after it.
    turn: Vec<Text>,
    /// Whether it left no reply owed in the conversation.
    ended: bool,
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    prospect: Prospect,
    /// Only with an `error` that is a refusal: what would be accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    instead: Option<Standing>,
}

fn points(speech: Speech, arguments: &Arguments) -> Result<Vec<Point>> {
    Ok(vec![match speech {
        Speech::Propose => Point::propose(operation(arguments)?),
        Speech::Accept => Point::Accept(operation(arguments)?),
        Speech::Reject => Point::Reject(operation(arguments)?),
        Speech::Counter => {
            let new = operation(arguments)?;
            Point::counter(new.clone(), rejected(arguments, new)?)
        }
        Speech::Several => {
            return Ok(arguments.read::<Points>()?.points.into_iter().flatten().map(|it| it.0).collect());
        }
    }])
}

/// Refuses a handle that comes with parts, which might not be those that it names. An `operation` is no such part: it
/// has no blank, so a client that fills every parameter has to give one.
fn alone(arguments: &Arguments, handle: &str, parts: &[&str]) -> Result<()> {
    match parts.iter().find(|part| arguments.has(part)) {
        Some(part) => Err(Code::BadRequest.because(format_args!("give `{handle}` or `{part}`, not both"))),
        None => Ok(()),
    }
}

fn operation(arguments: &Arguments) -> Result<Operation> {
    let (Debt { debtor, creditor, action }, Manner { operation, terms }) = (arguments.read()?, arguments.read()?);
    let verb = operation.map_or(Verb::Add, |it| it.0);
    if let Some(handle) = arguments.read::<Named>()?.handle {
        alone(arguments, "handle", &["debtor", "creditor", "action", "terms"])?;
        return match verb {
            _ if handle.is_of_proposal() => Ok(Operation::proposed_as(handle)),
            Verb::Add => Err(arguments.wrong("operation", "with a commitment's handle it is \"done\" or \"delete\"")),
            _ => Ok(Operation::on_held(verb, handle)),
        };
    }
    let debtor = debtor.ok_or_else(|| arguments.missing("debtor"))?;
    let creditor = creditor.ok_or_else(|| arguments.missing("creditor"))?;
    let action = action.ok_or_else(|| arguments.missing("action"))?.0;
    let operation = Operation { verb, ..Operation::add(debtor, creditor, action) };
    match terms {
        None => Ok(operation),
        Some(terms) if verb == Verb::Add => Ok(operation.on(terms.0)),
        Some(_) => Err(arguments.wrong("terms", "only the operation \"add\" has terms")),
    }
}

/// The proposal that a counter replaces. A part that is not given is that of the new one, and it has no terms.
fn rejected(arguments: &Arguments, new: Operation) -> Result<Operation> {
    let it: Rejecting = arguments.read()?;
    match it.rejecting_handle {
        Some(handle) if handle.is_of_proposal() => {
            alone(arguments, "rejecting_handle", &["rejecting_debtor", "rejecting_creditor", "rejecting_action"])?;
            Ok(Operation::proposed_as(handle))
        }
        Some(_) => Err(arguments.wrong("rejecting_handle", "it names a commitment, and not a proposal")),
        None => {
            let (debtor, creditor) =
                (it.rejecting_debtor.unwrap_or(new.debtor), it.rejecting_creditor.unwrap_or(new.creditor));
            let action = it.rejecting_action.ok_or_else(|| arguments.missing("rejecting_action"))?.0;
            let verb = it.rejecting_operation.map_or(new.verb, |it| it.0);
            Ok(Operation { verb, ..Operation::add(debtor, creditor, action) })
        }
    }
}

impl ToolCall<'_> {
    pub async fn say(&self, speech: Speech) -> Result<Json> {
        let Sending { id, dry_run, wait } = self.arguments.read()?;
        let (wait, is_dry_run) = (wait.map(|it| self.duration("wait", it)).transpose()?, dry_run.unwrap_or(false));
        let draft = Utterance { id, ..Utterance::new(self.agent.clone(), "", points(speech, &self.arguments)?) };
        let submission = match self.addressed(draft).await {
            Ok(utterance) => self.with_deadline(utterance)?,
            Err(problem) => return self.refusal(problem, None).await,
        };
        // Models seldom make a dry run, so a real utterance gets the advice too. Advice that fails stops nothing.
        let supposed = submission.clone();
        let advice = self.choose(self.asker_in(None), move |chooser| chooser.advice_on(&supposed)).await;
        let outcome = match is_dry_run {
            true => self.try_out(submission.clone()).await,
            false => self.service.say(self.caller, submission.clone(), true).await.map(|(step, _)| step),
        };
        let step = match outcome {
            Ok(step) => step,
            Err(problem) => return self.refusal(problem, Some(submission.utterance)).await,
        };
        let utterance = submission.settled(&step.time)?;
        let (report, prospect) = match is_dry_run {
            true => Default::default(),
            false => self.sequel(&utterance, &step, wait.map(|wait| Instant::now() + wait)).await,
        };
        finish(Spoken {
            recorded: !is_dry_run,
            seq: step.seq,
            said: listed(&utterance.points, LONG_VALUE),
            added: listed(step.added.iter().filter(|it| !results::is_act(it, "propose")), SHORT_VALUE),
            deleted: listed(step.deleted.iter().filter(|it| results::is_substantive(it)), SHORT_VALUE),
            notices: results::notices(&step.notices),
            violations: results::violations(&step.violations),
            advice: advice.unwrap_or_default(),
            turn: step.turn,
            ended: step.ended,
            report,
            prospect,
            instead: None,
        })
    }

    /// What comes after an utterance. It is recorded by now, so a failure here must not make the call look failed.
    async fn sequel(&self, said: &Utterance, step: &Step, deadline: Option<Instant>) -> (Report, Prospect) {
        let (asker, to) = (self.asker_in(Some(said.conversation.clone())), said.addressee.clone());
        let prospect = self.choose(asker.clone(), move |it| it.prospect(&Extent::AfterSpeaking(Some(to.clone()))));
        let mut prospect = prospect.await.unwrap_or_default();
        // If it settled all that there was, nothing is left to wait for. If it only passed on data, an answer may come.
        let is_over = step.ended && prospect.still_held.is_none() && !step.deleted.is_empty();
        if let Some(deadline) = deadline {
            let wait =
                Wait { asker: asker.clone(), deadline, after: (!is_over).then_some(step.seq), after_event: None };
            if let Ok((report, prospect, _)) = self.wait_for(wait).await {
                return (report, prospect);
            }
        }
        // The count is there to tell an end of the talk from the end of the deal.
        prospect.still_held.take_if(|_| !step.ended);
        let arguments = json!({"conversation": asker.scope(), "after": step.seq});
        prospect.wait = (!prospect.has_turn && !is_over).then(|| asker.call("wait_for_my_turn", arguments));
        (Report::default(), prospect)
    }

    /// A refusal comes with the calls that would be accepted.
    async fn refusal(&self, problem: Problem, said: Option<Utterance>) -> Result<Json> {
        if problem.code != Code::Refused {
            return Err(problem);
        }
        let asker =
            said.as_ref().map_or_else(|| self.asker(), |it| Ok(self.asker_in(Some(it.conversation.clone()))))?;
        let unapproved = problem.violations().iter().find(|it| it.code == "needs_approval").map(|it| it.point);
        let instead = self.choose(asker, move |chooser| chooser.instead_of(said.as_ref().zip(unapproved))).await;
        let mut result = json!({"error": self.caller.is_told(problem)});
        if let Ok(next) = instead {
            result["instead"] = json!(Standing { you: self.agent.clone(), next });
        }
        finish(result)
    }

    async fn try_out(&self, submission: Submission) -> Result<Step> {
        let admission = submission.admission;
        let step =
            self.service.what_if(&self.reader()?, vec![submission]).await?.pop().ok_or_else(Problem::stopping)?;
        if admission.admits(&step.violations) { Ok(step) } else { Err(Problem::refusal(step.violations)) }
    }

    /// Gives an utterance the conversation and the addressee that the call names or, failing that, that its handle does.
    async fn addressed(&self, draft: Utterance) -> Result<Utterance> {
        let Address { mut conversation, mut to } = self.arguments.read()?;
        let handle = draft.handles().next().cloned().filter(|_| conversation.is_none() || to.is_none());
        if let Some(handle) = handle {
            let draft = draft.clone();
            let implied = self.choose(self.asker()?, move |chooser| chooser.address_of(&draft, &handle)).await?;
            (conversation, to) = (conversation.or(implied.conversation), to.or(implied.to));
        }
        let conversation = conversation.ok_or_else(|| self.arguments.missing("conversation"))?;
        if conversation == EVERY_CONVERSATION {
            return Err(self.arguments.wrong("conversation", "one speaks in only one at a time"));
        }
        Ok(Utterance { conversation, addressee: to.ok_or_else(|| self.arguments.missing("to"))?, ..draft })
    }

    fn with_deadline(&self, mut utterance: Utterance) -> Result<Submission> {
        let Some((deadline, is_relative)) = self.deadline()? else { return Ok(Submission::new(utterance)) };
        let points = &mut utterance.points;
        let takes_one = |point: &Point| point.deadline().is_none() && point.put_forward().is_some();
        let chosen: Vec<_> = (0..points.len()).filter(|&index| takes_one(&points[index])).collect();
        if chosen.is_empty() {
            return Err(Code::BadRequest.because("a deadline needs a proposal or a counter that has none of its own"));
        }
        chosen.iter().for_each(|&index| points[index] = points[index].clone().by(deadline.clone()));
        Ok(Submission { relative: if is_relative { chosen } else { Vec::new() }, ..Submission::new(utterance) })
    }

    /// The deadline, and whether it counts from now.
    fn deadline(&self) -> Result<Option<(Number, bool)>> {
        let Deadline { reply_in, reply_by } = self.arguments.read()?;
        match (reply_in.map(|it| it.0).filter(|it| *it != Number::ZERO), reply_by) {
            (Some(_), Some(_)) => Err(Code::BadRequest.because("give `reply_in` or `reply_by`, not both")),
            (Some(seconds), None) if seconds < Number::ZERO => Err(self.arguments.wrong("reply_in", "it is below 0")),
            (seconds, None) => Ok(seconds.map(|seconds| (seconds, true))),
            (None, Some(time)) => {
                let text = time.to_plain_text();
                let time = text.parse().or_else(|_| parse_time(&text));
                Ok(Some((time.map_err(|cause| self.arguments.wrong("reply_by", cause))?, false)))
            }
        }
    }
}

impl Chooser<'_, '_> {
    /// Where an utterance with a handle goes. A repeat goes where it first went, since what it named may be gone.
    fn address_of(&mut self, draft: &Utterance, handle: &Handle) -> Result<Address> {
        match self.view.engine().first_delivery(draft)?.map(|first| first.utterance) {
            Some(first) => Ok(Address { conversation: Some(first.conversation), to: Some(first.addressee) }),
            None => Ok(self.asker.find(self.view, self.rows, handle)?.address(&self.asker.agent)),
        }
    }

    fn advice_on(&mut self, submission: &Submission) -> Result<Vec<Advice>> {
        let advice = self.view.advice_on(&submission.settled(&self.now())?)?;
        self.asker.advice(self.view, &advice)
    }

    /// What is next, after any requests to approve a refused point of an utterance.
    fn instead_of(&mut self, unapproved: Option<(&Utterance, usize)>) -> Result<Next> {
        let mut next = self.next(&Extent::Glance)?;
        next.may.splice(..0, unapproved.map_or(Ok(Vec::new()), |(said, point)| self.requests_about(said, point))?);
        Ok(next)
    }

    /// The templates whose holes are just `?other` and `?operation`, as those of `approval` are, filled in for what a
    /// point puts forward. An agent has them only once it has spoken in the conversation, so it is supposed to have.
    fn requests_about(&mut self, said: &Utterance, point: usize) -> Result<Vec<Call>> {
        let offer = said.points.get(point).and_then(Point::put_forward).map(Operation::to_value);
        let (Some(offer), mut pattern, mut calls) = (offer, self.own::<6>(), Vec::new()) else { return Ok(Vec::new()) };
        pattern[4] = Some(Value::List(vec!["other".into(), "operation".into()]));
        let fillings = [("other", said.addressee.clone().into()), ("operation", offer)];
        let templates = self.view.after(said, |view| {
            view.matching("move", &pattern)?
                .iter()
                .map(|row| view.other_move(row))
                .collect::<std::result::Result<Vec<_>, _>>()
        })?;
        for template in templates.into_iter().flatten() {
            let Ok(request) = template.fill(&fillings) else { continue };
            calls.extend(self.asker.offer(self.view, ready(&request))?);
        }
        Ok(calls)
    }
}
