//! Reading an engine, as everyone or as one agent.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyString};
use spondeo::explain::Depth;
use spondeo::internal::{Name, Question};
use spondeo::{Answers, Error, Filter, MAIN, Query, Text};

use crate::calls::guarded;
use crate::data::diagram;
use crate::failure::{Failure, Result};
use crate::moves::Moves;
use crate::results::Explanation;
use crate::sharing::Shared;
use crate::utterances::with_speech;
use crate::values::{self, Object, ToPython};

/// What an engine knows, or the part of it that one agent knows. It follows the engine as that changes.
#[pyclass(frozen, subclass, module = "spondeo")]
pub struct View {
    pub shared: Arc<Shared>,
    pub agent: Option<Text>,
}

impl View {
    fn of<'a>(&self, engine: &'a mut spondeo::Engine) -> spondeo::View<'a> {
        match &self.agent {
            Some(agent) => engine.seen_by(agent.clone()),
            None => engine.view(),
        }
    }

    fn read<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut spondeo::Engine) -> Result<T> + Send) -> Result<T> {
        self.shared.call(py, |backend| backend.read(work))
    }

    fn list<'py, T: ToPython + Send>(
        &self,
        py: Python<'py>,
        list: impl FnOnce(&mut spondeo::View<'_>) -> std::result::Result<Vec<T>, Error> + Send,
    ) -> Result<Object<'py>> {
        guarded(|| self.read(py, |engine| Ok(list(&mut self.of(engine))?))?.to_python(py))
    }
}

type Named<'a> = Option<&'a str>;

#[pymethods]
impl View {
    /// The agent whose view this is.
    #[getter]
    fn agent(&self) -> Named<'_> {
        self.agent.as_deref()
    }

    /// The answers to a goal, sorted, each by variable. A keyword gives its value to the variable of that name.
    #[pyo3(signature = (goal, /, **parameters))]
    fn query<'py>(&self, py: Python<'py>, goal: &str, parameters: Option<&Bound<'_, PyDict>>) -> Result<Object<'py>> {
        guarded(|| {
            let parameters = values::read_keywords(parameters)?;
            let answers = self.read(py, |engine| {
                let query = Query::with_parameters(engine.rules(), goal, &values::borrowed(&parameters))?;
                Ok(self.of(engine).ask(&query)?)
            })?;
            rows(py, &answers)
        })
    }

    /// The commitments held. The agent is the debtor.
    #[pyo3(signature = (agent=None, conversation=None))]
    fn commitments<'py>(&self, py: Python<'py>, agent: Named<'_>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.held(Filter { conversation, agent }))
    }

    /// The commitments and replies that have a due time, soonest first. The agent is the debtor.
    #[pyo3(signature = (agent=None, conversation=None))]
    fn due<'py>(&self, py: Python<'py>, agent: Named<'_>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.due(Filter { conversation, agent }))
    }

    /// The commitments that are breached and still owed. The agent is the debtor.
    #[pyo3(signature = (agent=None, conversation=None))]
    fn breached<'py>(&self, py: Python<'py>, agent: Named<'_>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.breached(Filter { conversation, agent }).and_then(|all| view.describe(all)))
    }

    /// The open proposals. The agent is the one who is to reply.
    #[pyo3(signature = (agent=None, conversation=None))]
    fn proposals<'py>(&self, py: Python<'py>, agent: Named<'_>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.proposals(Filter { conversation, agent }))
    }

    /// The replies past their deadline. The agent is the one who is to reply.
    #[pyo3(signature = (agent=None, conversation=None))]
    fn overdue<'py>(&self, py: Python<'py>, agent: Named<'_>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.overdue(Filter { conversation, agent }))
    }

    /// Who is expected to speak.
    #[pyo3(signature = (agent=None, conversation=None))]
    fn turns<'py>(&self, py: Python<'py>, agent: Named<'_>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.turns(Filter { conversation, agent }))
    }

    /// The actions that agents have to perform.
    #[pyo3(signature = (agent=None, conversation=None))]
    fn obligations<'py>(&self, py: Python<'py>, agent: Named<'_>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.obligations(Filter { conversation, agent }))
    }

    /// Whether nobody is committed to say any more in the conversation.
    #[pyo3(signature = (conversation=MAIN), text_signature = "($self, conversation='main')")]
    fn has_ended(&self, py: Python<'_>, conversation: &str) -> Result<bool> {
        self.read(py, |engine| Ok(self.of(engine).has_ended(conversation)?))
    }

    /// The utterances so far.
    #[pyo3(signature = (conversation=None))]
    fn history<'py>(&self, py: Python<'py>, conversation: Named<'_>) -> Result<Object<'py>> {
        self.list(py, |view| view.history(conversation))
    }

    /// What an agent must and may say now. The agent of a view need not be named.
    #[pyo3(signature = (agent=None, conversation=None, *, advice=false))]
    fn moves(&self, py: Python<'_>, agent: Named<'_>, conversation: Named<'_>, advice: bool) -> Result<Moves> {
        let agent = agent.or(self.agent()).ok_or_else(|| PyTypeError::new_err("name the agent whose moves to list"))?;
        self.read(py, |engine| {
            let mut view = self.of(engine);
            let mut moves = view.moves(agent, conversation)?;
            if advice {
                view.advise(moves.all_mut())?;
            }
            Ok(moves.into())
        })
    }

    /// The reasons not to say an utterance now, from what its speaker knows.
    fn advice<'py>(&self, py: Python<'py>, utterance: &Object<'_>) -> Result<Object<'py>> {
        guarded(|| {
            let advice = with_speech(utterance, |speech| {
                self.read(py, |engine| {
                    let utterance = speech.settled(engine.clock())?;
                    Ok(self.of(engine).advice_on(&utterance)?)
                })
            });
            advice?.to_python(py)
        })
    }

    /// Explains why a goal holds or fails, what the utterance of some number did, or what one would do.
    ///
    /// `depth` is how many levels of the proof to show, and `None` is all. `point` picks one point of an utterance.
    #[pyo3(
        signature = (question, /, *, depth=Some(0), point=None, **parameters),
        text_signature = "($self, question, /, *, depth=0, point=None, **parameters)"
    )]
    fn why(
        &self,
        question: &Object<'_>,
        depth: Option<usize>,
        point: Option<usize>,
        parameters: Option<&Bound<'_, PyDict>>,
    ) -> Result<Explanation> {
        let (py, depth) = (question.py(), depth.map_or(Depth::FULL, |levels| Depth(levels).min(Depth::FULL)));
        guarded(|| {
            let parameters = values::read_keywords(parameters)?;
            let asked = match question.cast::<PyString>() {
                Ok(text) => values::text(text)?.parse()?,
                _ if question.is_instance_of::<PyInt>() => Question::Said(question.extract()?),
                _ => with_speech(question, |speech| {
                    self.read(py, |engine| Ok(Question::Supposed(speech.settled(engine.clock())?.into_owned().into())))
                })?,
            };
            if if let Question::Goal(_) = asked { point.is_some() } else { !parameters.is_empty() } {
                return Err(Failure::input(
                    "bad_question",
                    "only a goal has parameters, and only an utterance a `point`",
                ));
            }
            self.read(py, |engine| {
                let explanation = match asked {
                    Question::Goal(goal) => {
                        let query = Query::with_parameters(engine.rules(), &goal, &values::borrowed(&parameters))?;
                        self.of(engine).why_of(&query, depth)
                    }
                    Question::Said(number) => self.of(engine).why_not_said(number, point, depth),
                    Question::Supposed(utterance) => self.of(engine).why_not_say(&utterance, point, depth),
                };
                Ok(explanation?.into())
            })
        })
    }

    /// Draws a conversation, or the utterances of it from one number to another.
    #[pyo3(
        signature = (conversation=MAIN, *, first=None, last=None),
        text_signature = "($self, conversation='main', *, first=None, last=None)"
    )]
    fn diagram<'py>(
        &self,
        py: Python<'py>,
        conversation: &str,
        first: Option<u64>,
        last: Option<u64>,
    ) -> Result<Object<'py>> {
        let pictures = self.read(py, |engine| {
            let sequence = self.of(engine).diagram_of(conversation, first.unwrap_or(1)..=last.unwrap_or(u64::MAX))?;
            Ok((sequence.svg(), sequence.mermaid()))
        });
        diagram(py, pictures?)
    }

    fn __repr__(&self) -> String {
        format!("<View of {}>", Name(self.agent().unwrap_or_default()))
    }
}

/// Answers as a list of dicts, which share their keys.
pub fn rows<'py>(py: Python<'py>, answers: &Answers) -> Result<Object<'py>> {
    /// About as many rows as are made in a millisecond.
    const BETWEEN_SIGNALS: usize = 4096;

    let variables: Vec<_> = answers.variables().iter().map(|name| PyString::new(py, name)).collect();
    let rows = PyList::empty(py);
    for (count, answer) in (1_usize..).zip(answers.iter()) {
        let row = PyDict::new(py);
        for (variable, value) in variables.iter().zip(answer.values()) {
            row.set_item(variable, value.to_python(py)?)?;
        }
        rows.append(row)?;
        if count.is_multiple_of(BETWEEN_SIGNALS) {
            py.check_signals()?;
        }
    }
    Ok(rows.into_any())
}
