//! The native half of `spondeo.pettingzoo`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use spondeo::verify::{self, Budget, VerifyError};
use spondeo::{Limits, Query, Rules};

use crate::calls::{guarded, released};
use crate::failure::{Failure, Result};
use crate::values::{Object, ToPython};
use crate::verify::load_scenario;
use crate::view::rows;

/// A time, as a transcript spells it, and the state that follows.
type Wait = (String, u32);

/// Whether it is an agent's turn, its moves with the states that they lead to, and the facts that it sees.
type AgentState = (bool, BTreeMap<usize, u32>, Vec<usize>);

/// The states of a scenario by number, from 0, with what each agent sees and may say in them.
#[pyclass(frozen, module = "spondeo._native")]
pub struct Game {
    game: Mutex<verify::Game>,
    rules: Rules,
    states: usize,
}

impl Game {
    /// No thread may wait for this with the GIL, which a long query takes now and then.
    fn with<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut verify::Game) -> Result<T> + Send) -> Result<T> {
        released(py, || work(&mut self.game.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    fn known(&self, state: u32) -> Result<u32> {
        Some(state)
            .filter(|&it| (it as usize) < self.states)
            .ok_or_else(|| Failure::input("bad_value", "no such state"))
    }
}

#[pymethods]
impl Game {
    #[new]
    fn new(
        py: Python<'_>,
        scenario: PathBuf,
        rules: Vec<PathBuf>,
        bounds: BTreeMap<String, Option<u32>>,
        max_states: Option<u32>,
    ) -> Result<Self> {
        let budget = Budget { states: max_states.unwrap_or(Budget::default().states), ..Budget::default() };
        released(py, || {
            let scenario = load_scenario(&scenario, &rules, &bounds, Limits::default())?;
            let game = scenario.explore(budget, |_| {})?.into_game().map_err(too_large)?;
            Ok(Self { states: game.state_count(), game: game.into(), rules: scenario.rules().clone() })
        })
    }

    /// Each agent's name, all that it may ever say, and all the facts that it may ever see.
    #[getter]
    fn agents<'py>(&self, py: Python<'py>) -> Result<Vec<(String, Object<'py>, Object<'py>)>> {
        let convert =
            |it: &verify::GameAgent| Ok((it.name.to_string(), it.utterances.to_python(py)?, it.facts.to_python(py)?));
        guarded(|| self.with(py, |game| Ok(game.agents().to_vec()))?.iter().map(convert).collect())
    }

    /// What has been said at the start.
    #[getter]
    fn opening<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        guarded(|| self.with(py, |game| Ok(game.opening().to_vec()))?.to_python(py))
    }

    /// The time that the clock may move to with the state that follows, and each agent's part of a state.
    fn state(&self, py: Python<'_>, state: u32) -> Result<(Option<Wait>, Vec<AgentState>)> {
        let verify::GameState { wait, agents, .. } = self.with(py, |game| Ok(game.state(self.known(state)?)))?;
        let parts = agents.into_iter().map(|it| (it.has_turn, it.moves, it.facts));
        Ok((wait.map(|(time, next)| (time.to_string(), next)), parts.collect()))
    }

    /// The answers to a goal in a state.
    fn query<'py>(&self, py: Python<'py>, state: u32, goal: &str) -> Result<Object<'py>> {
        guarded(|| rows(py, &self.with(py, |game| Ok(game.ask(self.known(state)?, &Query::new(&self.rules, goal)?)?))?))
    }
}

fn too_large(error: VerifyError) -> Failure {
    match error {
        VerifyError::Incomplete(limit) => {
            Failure::new("LimitError", "over_limit", format_args!("cannot list the scenario's actions: {limit}"))
        }
        other => other.into(),
    }
}
