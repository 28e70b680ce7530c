//! Reading an engine, as everyone or as one agent.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::answers::{Answers, Query};
use super::engine::Engine;
use super::error::Error;
use super::history::{Said, Selection};
use super::step::Commitment;
use super::vocabulary::{self, LASTING};
use crate::analysis::rule::Term;
use crate::engine::{Machine, Outcome};
use crate::values::{Number, Text, Value};

/// What the engine knows, or the part of it that one agent knows.
///
/// An agent's view is evaluated from only the facts that it may see, so nothing else can show through a negation,
/// a total or an error. Its utterances are numbered among themselves.
#[derive(Debug)]
pub struct View<'a> {
    pub(super) engine: &'a mut Engine,
    pub(super) agent: Option<Text>,
}

/// Narrows a list. The default leaves it whole.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    /// Only in this conversation.
    pub conversation: Option<&'a str>,
    /// Only what is up to this agent: what it owes, has to answer or has to do.
    pub agent: Option<&'a str>,
}

/// A proposal that awaits a reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Proposal {
    /// Its conversation.
    pub conversation: Text,
    /// Who proposed it.
    pub proposer: Text,
    /// Who is to reply.
    pub addressee: Text,
    /// What was proposed.
    #[cfg_attr(feature = "service", schemars(with = "super::operation::Operation"))]
    pub operation: Value,
    /// A reply is in time only before this.
    pub deadline: Option<Number>,
}

/// An agent that is expected to speak.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Turn {
    /// Where.
    pub conversation: Text,
    /// Who.
    pub agent: Text,
}

/// A reply that is past its deadline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Overdue {
    /// Its conversation.
    pub conversation: Text,
    /// Who has not replied.
    pub debtor: Text,
    /// Who is waiting.
    pub creditor: Text,
    /// What was proposed.
    #[cfg_attr(feature = "service", schemars(with = "super::operation::Operation"))]
    pub operation: Value,
}

/// An individual action that an agent has to perform.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Obligation {
    /// Its conversation.
    pub conversation: Text,
    /// Who.
    pub agent: Text,
    /// What.
    pub action: Value,
}

impl Proposal {
    pub(crate) fn from_row([conversation, proposer, addressee, operation, deadline]: [Value; 5]) -> Self {
        let [conversation, proposer, addressee] = [conversation, proposer, addressee].map(Value::into_plain_text);
        Self { conversation, proposer, addressee, operation, deadline: deadline.as_number().cloned() }
    }
}

impl Turn {
    pub(crate) fn from_row(row: [Value; 2]) -> Self {
        let [conversation, agent] = row.map(Value::into_plain_text);
        Self { conversation, agent }
    }
}

impl Overdue {
    pub(crate) fn from_row([conversation, debtor, creditor, operation]: [Value; 4]) -> Self {
        let [conversation, debtor, creditor] = [conversation, debtor, creditor].map(Value::into_plain_text);
        Self { conversation, debtor, creditor, operation }
    }
}

impl Obligation {
    pub(crate) fn from_row([conversation, agent, action]: [Value; 3]) -> Self {
        Self { conversation: conversation.into_plain_text(), agent: agent.into_plain_text(), action }
    }
}

impl Engine {
    /// Everything that the engine knows.
    pub fn view(&mut self) -> View<'_> {
        self.view_of(None)
    }

    /// What one agent knows: the commitments shared with it, the utterances that it witnessed, and public facts.
    pub fn seen_by(&mut self, agent: impl Into<Text>) -> View<'_> {
        self.view_of(Some(agent.into()))
    }

    /// The view of an agent or, with none, of everything.
    pub(crate) fn view_of(&mut self, agent: Option<Text>) -> View<'_> {
        View { engine: self, agent }
    }

    /// Answers a goal, such as `turn(C, bob)`, from everything that the engine knows.
    pub fn query(&mut self, goal: &str) -> Result<Answers, Error> {
        self.view().query(goal)
    }
}

impl View<'_> {
    /// The engine, for its rules, its limits and its clock.
    pub(crate) fn engine(&self) -> &Engine {
        self.engine
    }

    /// The agent whose view this is.
    pub(crate) fn agent(&self) -> Option<&Text> {
        self.agent.as_ref()
    }

    /// Everything that the engine knows, for work on the agent's behalf that cuts down what it finds.
    pub(crate) fn unrestricted(&mut self) -> View<'_> {
        self.engine.view()
    }

    /// The same for what another agent knows or, with none, for everything.
    pub(crate) fn as_seen_by(&mut self, agent: Option<Text>) -> View<'_> {
        self.engine.view_of(agent)
    }

    /// Answers a goal, such as `turn(C, bob)`.
    pub fn query(&mut self, goal: &str) -> Result<Answers, Error> {
        self.ask(&Query::new(&self.engine.rules, goal)?)
    }

    /// Answers a goal that was checked beforehand.
    pub fn ask(&mut self, query: &Query) -> Result<Answers, Error> {
        let goal = &query.under(&self.engine.rules)?.goal;
        let output: Vec<_> = goal.answer.iter().copied().map(Term::Var).collect();
        self.evaluate(|machine| {
            let rows = machine.solve(&goal.body.iter().collect::<Vec<_>>(), goal.variables.len(), &[], &output)?;
            let names = goal.answer.iter().map(|&variable| goal.variables[variable].name.clone()).collect();
            Ok(Answers::new(names, rows, machine.terms()))
        })
    }

    /// The commitments held, sorted. The filter's agent is the debtor.
    pub fn commitments(&mut self, Filter { conversation, agent }: Filter<'_>) -> Result<Vec<Commitment>, Error> {
        let rows = self.rows("commitment", [conversation, None, agent, None, None])?;
        Ok(rows.into_iter().map(Commitment::from_row).collect())
    }

    /// How many commitments are held.
    pub fn commitment_count(&mut self) -> Result<usize, Error> {
        match self.engine.words.commitment {
            Some(held) if self.agent.is_none() && self.engine.rules.0[held].rules.is_empty() => {
                Ok(self.engine.machine.stored_count(held))
            }
            _ => self.commitments(Filter::default()).map(|all| all.len()),
        }
    }

    /// The open proposals, sorted. The filter's agent is the one who is to reply.
    pub fn proposals(&mut self, Filter { conversation, agent }: Filter<'_>) -> Result<Vec<Proposal>, Error> {
        Ok(self.rows("open", [conversation, None, agent, None, None])?.into_iter().map(Proposal::from_row).collect())
    }

    /// Who is expected to speak, sorted.
    pub fn turns(&mut self, Filter { conversation, agent }: Filter<'_>) -> Result<Vec<Turn>, Error> {
        Ok(self.rows("turn", [conversation, agent])?.into_iter().map(Turn::from_row).collect())
    }

    /// The replies past their deadline, sorted. The filter's agent is the one who is to reply.
    pub fn overdue(&mut self, Filter { conversation, agent }: Filter<'_>) -> Result<Vec<Overdue>, Error> {
        Ok(self.rows("overdue", [conversation, agent, None, None])?.into_iter().map(Overdue::from_row).collect())
    }

    /// The individual actions that agents have to perform, sorted.
    pub fn obligations(&mut self, Filter { conversation, agent }: Filter<'_>) -> Result<Vec<Obligation>, Error> {
        Ok(self.rows("obligation", [conversation, agent, None])?.into_iter().map(Obligation::from_row).collect())
    }

    /// Whether the conversation holds no conversational commitment.
    pub fn has_ended(&mut self, conversation: &str) -> Result<bool, Error> {
        self.rows("ongoing", [Some(conversation)]).map(|rows| rows.is_empty())
    }

    /// The utterances so far, in one conversation or in all.
    pub fn history(&mut self, conversation: Option<&str>) -> Result<Vec<Said>, Error> {
        let mut all = Vec::new();
        self.each_said(conversation, |_, said| {
            all.push(said.clone());
            ControlFlow::Continue(())
        })?;
        Ok(all)
    }

    /// Visits history in order. An agent's utterances are renumbered, and show no clock but their own time.
    ///
    /// `visit` gets the evaluator only to count its work: history is locked, so it must evaluate nothing.
    pub(crate) fn each_said(
        &mut self,
        conversation: Option<&str>,
        mut visit: impl FnMut(&mut Machine, &Said) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (Engine { past, machine, .. }, witness) = (&mut *self.engine, self.agent.as_deref());
        // An agent's clock follows from all that it witnessed, in any conversation.
        let selection = Selection { conversation: conversation.filter(|_| witness.is_none()), witness };
        let mut clock = Number::ZERO;
        Ok(past.lock().each_said(selection, 0, &mut |seq, said| {
            clock = clock.clone().max(said.utterance.time.clone().unwrap_or_default());
            match witness {
                None => visit(machine, said),
                Some(_) if conversation.is_some_and(|name| said.utterance.conversation != name) => {
                    ControlFlow::Continue(())
                }
                Some(_) => visit(machine, &Said { seq, clock: clock.clone(), utterance: said.utterance.clone() }),
            }
        })?)
    }

    /// Visits the utterances that this view numbers above `after`, each with that number and as the engine has it.
    pub(crate) fn each_numbered(
        &mut self,
        conversation: Option<&str>,
        after: u64,
        mut visit: impl FnMut(u64, &Said) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let selection = Selection { conversation, witness: self.agent.as_deref() };
        Ok(self.engine.past.lock().each_said(selection, after, &mut visit)?)
    }

    /// The sorted rows of a relation that have the given text in some columns. One that the rules lack is empty.
    pub(crate) fn rows<const N: usize>(
        &mut self,
        name: &str,
        given: [Option<&str>; N],
    ) -> Result<Vec<[Value; N]>, Error> {
        let Some(relation) = vocabulary::find(self.engine.program(), name, N, LASTING) else { return Ok(Vec::new()) };
        let mut rows: Vec<[Value; N]> = self.evaluate(|machine| {
            let given = given.iter().map(|text| text.map(|text| machine.terms_mut().text(text)).transpose());
            let given = given.collect::<Outcome<Vec<_>>>()?;
            let rows = machine.select(relation, &given)?;
            Ok(rows.iter().map(|row| std::array::from_fn(|column| machine.terms().value(row[column]))).collect())
        })?;
        rows.sort_unstable();
        Ok(rows)
    }

    /// Runs one query's worth of work on the evaluator, as this view sees it. The work must change no state.
    pub(crate) fn evaluate<T>(&mut self, work: impl FnOnce(&mut Machine) -> Outcome<T>) -> Result<T, Error> {
        let engine = &mut *self.engine;
        let agent = self.agent.as_ref().map(|agent| engine.machine.terms_mut().text(agent)).transpose();
        if let Some(agent) = agent.map_err(|fault| engine.failure(fault))? {
            engine.machine.enter_agent_scope(agent);
        }
        engine.machine.start();
        let result = work(&mut engine.machine).map_err(|fault| engine.failure(fault));
        engine.machine.leave_agent_scope();
        engine.machine.finish();
        result
    }
}
