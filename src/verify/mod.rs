//! Design-time verification: every compliant conversation of a [`Scenario`], explored with the production engine.
//!
//! ```
//! use spondeo::verify::{Budget, Outcome, Scenario};
//!
//! let scenario = Scenario::named("pfp").bound("counters", 2).load()?;
//! let report = scenario.explore(Budget::default(), |_| {})?.report();
//! assert_eq!(report.outcome, Outcome::Verified);
//! assert_eq!(report.tally.map(|tally| tally.runs.to_string()).as_deref(), Some("63"));
//! # Ok::<(), spondeo::verify::VerifyError>(())
//! ```
//!
//! What a scenario means is written in `rules/scenarios/scenario.dl`. Here, `simulator` puts an engine in any state and
//! tries an utterance, `choices` finds all that one agent can say to another, and `explore` builds the `graph` of
//! states. The checks, the counts of runs, the roles' machines and the `game` are read from that graph.
//!
//! The search leaves out only what the loaded rules prove it may: `futility` and `flow` for sets of points, `clock` for
//! times, and `memo` for work that another state has done. `vacuity` finds the properties that check nothing.
//!
//! `groups` splits the agents into groups that cannot affect one another. Each then has a graph of its own, from which
//! `product` counts the whole and `group_faults` checks it, without building it.

mod acts;
pub(crate) mod budget;
mod channel;
mod checks;
mod choices;
mod clock;
mod combinations;
mod error;
mod evidence;
mod exploration;
mod explore;
mod facts;
mod faults;
mod flow;
mod futility;
mod game;
mod graph;
mod group_faults;
mod groups;
mod machine;
mod memo;
mod outline;
mod ownership;
mod partial;
mod picture;
mod product;
mod prover;
mod relations;
mod report;
mod runs;
pub(crate) mod scenario;
pub(crate) mod setup;
mod silence;
mod simulator;
mod vacuity;
mod validation;
mod witnesses;

pub use acts::Transcript;
pub use budget::{Budget, Limit};
pub use checks::{Check, CheckKind, Finding};
pub use error::VerifyError;
pub use exploration::Exploration;
pub use game::{AgentState, Game, GameAgent, GameState};
pub use machine::{Observation, RoleMachine, RoleState, Transition};
pub use report::{Independent, Outcome, Report};
pub use runs::{Listing, Loop, Runs, Tally};
pub use scenario::{Scenario, ScenarioLoader};
