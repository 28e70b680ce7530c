//! Exploring a scenario: by independent groups where the rules allow, and otherwise whole.

use super::budget::{Budget, Progress};
use super::error::VerifyError;
use super::explore::{Scope, StateSpace};
use super::game::Game;
use super::machine::RoleMachine;
use super::product::Product;
use super::report::Report;
use super::runs::{Listing, refuse_history};
use super::scenario::Scenario;
use crate::conversation::Query;

/// The states of a scenario and the transitions between them.
#[derive(Debug)]
pub struct Exploration(Explored);

#[derive(Debug)]
enum Explored {
    Whole(Box<StateSpace>),
    ByGroups(Box<Product>),
}

impl Scenario {
    /// Follows every compliant utterance within the bounds, from every state, calling `show` now and then.
    ///
    /// Reaching a limit is no error: the [`Exploration::report`] says so, with the faults found until then.
    pub fn explore(&self, budget: Budget, mut show: impl FnMut(Progress)) -> Result<Exploration, VerifyError> {
        let mut trials = 0;
        if budget.reuse
            && let Some(product) = Product::explore(self, budget, &mut trials, &mut show)
        {
            return Ok(Exploration(Explored::ByGroups(product.into())));
        }
        let mut whole = self.search(self.simulator()?, &Scope::whole(self), budget, &mut show)?;
        whole.done.trials += trials;
        Ok(Exploration(Explored::Whole(whole.into())))
    }
}

impl Exploration {
    /// Decides every check, and counts the runs.
    pub fn report(&self) -> Report {
        match &self.0 {
            Explored::Whole(space) => space.report(),
            Explored::ByGroups(product) => product.report.clone(),
        }
    }

    /// Counts the runs at whose end a goal holds, and lists up to `most` of them.
    ///
    /// This needs the states of all groups together, so it may meet a limit that the exploration did not.
    pub fn runs(&mut self, goal: &Query, most: usize) -> Result<Listing, VerifyError> {
        refuse_history(goal)?;
        match &mut self.0 {
            Explored::Whole(space) => space.runs(goal, most),
            Explored::ByGroups(product) => product.together(None)?.runs(goal, most),
        }
    }

    /// The machine of the first agent that plays a role, or else of the agent with this name.
    ///
    /// This needs the states of all that agent's groups together.
    pub fn machine(&mut self, role: &str) -> Result<RoleMachine, VerifyError> {
        match &mut self.0 {
            Explored::Whole(space) => space.machine(role),
            Explored::ByGroups(product) => product.together(Some(role))?.machine(role),
        }
    }

    /// The game that was explored. It is an error if a limit leaves some states out.
    pub fn into_game(self) -> Result<Game, VerifyError> {
        match self.0 {
            Explored::Whole(space) => space.into_game(),
            Explored::ByGroups(product) => product.together(None)?.into_game(),
        }
    }
}
