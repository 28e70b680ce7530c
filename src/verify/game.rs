//! An explored scenario as a game, for programs that learn or plan.
//!
//! Such programs need fixed lists of actions and of things to observe, which only the whole graph can give. Both are
//! sorted, so a number means the same in every process.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::acts::{Act, Label};
use super::budget::Limit;
use super::error::VerifyError;
use super::explore::StateSpace;
use super::facts::Fact;
use super::graph::Edge;
use super::runs::refuse_history;
use super::witnesses::EVERYONE;
use crate::conversation::{Answers, Query, Utterance};
use crate::log::Entry;
use crate::values::{Number, Text, Value};

/// The states of a scenario, with what each agent sees and may say in them. The start is state 0.
///
/// ```
/// use spondeo::verify::{Budget, Scenario};
///
/// let game = Scenario::named("pfp").load()?.explore(Budget::default(), |_| {})?.into_game()?;
/// let (bob, start) = (&game.agents()[1], game.state(0));
/// let (&first, &next) = start.agents[1].moves.first_key_value().ok_or("bob has no move")?;
/// assert_eq!(bob.utterances[first].to_string(), "bob -> alice: accept add(bob, alice, pay(10))");
/// assert!(game.state(next).is_end);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Game {
    exploration: StateSpace,
    agents: Vec<GameAgent>,
    /// The position of each utterance among those of its speaker.
    actions: HashMap<Label, usize>,
    /// For each agent, the position of each fact that it sees.
    visible: Vec<HashMap<Fact, usize>>,
}

/// All that one agent may ever say and see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameAgent {
    /// Its name.
    pub name: Text,
    /// Each utterance that it may say in some state.
    pub utterances: Vec<Utterance>,
    /// Each fact that it sees in some state, the time on the clock included.
    pub facts: Vec<Value>,
}

/// One state of a [`Game`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameState {
    /// Whether a run may end here.
    pub is_end: bool,
    /// The next time that the clock may move to, and the state that this leads to.
    pub wait: Option<(Number, u32)>,
    /// In the order of [`Game::agents`].
    pub agents: Vec<AgentState>,
}

/// One agent's part of a [`GameState`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentState {
    /// Whether something is unfinished, and it is up to this agent to go on.
    pub has_turn: bool,
    /// What it may say, as positions in [`GameAgent::utterances`], each with the state that follows.
    pub moves: BTreeMap<usize, u32>,
    /// What it sees, as sorted positions in [`GameAgent::facts`].
    pub facts: Vec<usize>,
}

impl StateSpace {
    pub(super) fn into_game(mut self) -> Result<Game, VerifyError> {
        if !matches!(self.limit, Some(Limit::Clock { .. })) {
            self.whole()?;
        }
        let edges = self.graph.ids().flat_map(|state| self.graph.edges(state));
        let labels: BTreeSet<_> = edges.map(|edge| edge.label.plain()).collect();
        let (mut agents, mut actions, mut visible) = (Vec::new(), HashMap::default(), Vec::new());
        for name in self.scenario.setup.agents.clone() {
            let (said, seen) = (self.said_by(&name, &labels), self.seen_by(&name)?);
            actions.extend(said.iter().map(|it| it.1).zip(0..));
            visible.push(seen.iter().map(|it| it.1).zip(0..).collect());
            let (utterances, facts) = (said.into_iter().map(|it| it.0), seen.into_iter().map(|it| it.0));
            agents.push(GameAgent { name, utterances: utterances.collect(), facts: facts.collect() });
        }
        Ok(Game { exploration: self, agents, actions, visible })
    }

    fn said_by(&self, agent: &str, labels: &BTreeSet<Label>) -> Vec<(Utterance, Label)> {
        let own = |&label: &Label| match self.acts.entry(label, &self.scenario.setup.agents) {
            Entry::Utterance(utterance) if utterance.speaker == agent => Some((utterance, label)),
            _ => None,
        };
        let mut said: Vec<_> = labels.iter().filter_map(own).collect();
        said.sort_by_cached_key(|(utterance, _)| utterance.to_string());
        said
    }

    /// Who sees a fact depends on its own columns alone, so any state will do.
    fn seen_by(&mut self, agent: &str) -> Result<Vec<(Value, Fact)>, VerifyError> {
        let (program, rows) = (&self.scenario.rules.0, self.simulator.seen.facts.rows.clone());
        let mut seen: Vec<_> = self.simulator.engine().seen_by(agent).evaluate(|machine| {
            let visible = rows.iter().zip(0..).filter(|(((relation, row), _), _)| machine.is_visible(*relation, row));
            let named = visible.map(|(((relation, _), values), number)| {
                (Value::compound(program[*relation].name.clone(), values.iter().cloned()), Fact(number))
            });
            Ok(named.collect())
        })?;
        seen.sort_unstable();
        Ok(seen)
    }
}

impl Game {
    /// The agents, by name.
    pub fn agents(&self) -> &[GameAgent] {
        &self.agents
    }

    /// What has been said at the start.
    pub fn opening(&self) -> &[Utterance] {
        &self.exploration.scenario.setup.opening
    }

    /// How many states there are.
    pub fn state_count(&self) -> usize {
        self.exploration.states.len()
    }

    /// The state with a number.
    ///
    /// # Panics
    ///
    /// If the number is not below [`Game::state_count`].
    pub fn state(&self, number: u32) -> GameState {
        let StateSpace { states, summaries, graph, acts, .. } = &self.exploration;
        let (summary, held) = (summaries[number as usize], &states[number as usize]);
        let part = |(agent, visible): (usize, &HashMap<Fact, usize>)| {
            let mut facts: Vec<_> = held.iter().filter_map(|fact| visible.get(fact).copied()).collect();
            facts.sort_unstable();
            let has_turn = summary.floor != EVERYONE && summary.floor >> agent & 1 == 1;
            AgentState { has_turn, moves: BTreeMap::new(), facts }
        };
        let agents = self.visible.iter().enumerate().map(part).collect();
        let mut state = GameState { is_end: summary.is_end, wait: None, agents };
        for &Edge { to, label } in graph.edges(number) {
            match acts.act(label) {
                Act::Say { speaker, .. } => _ = state.agents[*speaker].moves.insert(self.actions[&label.plain()], to),
                Act::Wait(time) => state.wait = Some((time.clone(), to)),
            }
        }
        state
    }

    /// Answers a goal in a state, from all its facts. A goal that reads history is refused.
    ///
    /// # Panics
    ///
    /// As [`Game::state`] does.
    pub fn ask(&mut self, state: u32, goal: &Query) -> Result<Answers, VerifyError> {
        refuse_history(goal)?;
        let StateSpace { simulator, states, .. } = &mut self.exploration;
        simulator.load(&states[state as usize]);
        Ok(simulator.engine().view().ask(goal)?)
    }
}
