//! The evaluator of rules: events, state and views over interned values. It gives no relation a meaning.
//!
//! Its parts, each of which uses only those before it:
//!
//! - [`terms`] interns values, and [`storage`] holds rows of them.
//! - [`planner`] compiles a rule to a [`plan`] for each way in which the rule is entered.
//! - [`eval`] runs plans as nested index probes, and strata to their fixpoints.
//! - [`views`] keeps some views in tables, and the rest are computed on demand for the known columns.
//! - [`step`] derives the events of a step and applies its effects.
//! - [`Machine`] owns them all, and is what other layers call.

mod agent_scope;
mod chunks;
mod eval;
mod fault;
mod hash_table;
mod loading;
mod machine;
mod meter;
mod pattern;
mod plan;
mod planner;
mod profile;
mod query;
mod ranks;
mod rows;
mod step;
mod storage;
mod terms;
mod views;

pub use fault::{Cause, EvalError};
pub(crate) use fault::{Fault, Outcome};
pub(crate) use machine::Machine;
pub use profile::{PlanProfile, RuleProfile};
pub(crate) use query::{Prepared, Search};
pub(crate) use rows::Rows;
pub(crate) use step::{RowChange, Wanted};
pub(crate) use storage::history::{HistorySource, TakeRow};
pub(crate) use storage::origin::Origin;
pub(crate) use storage::undo::Savepoint;
pub(crate) use terms::{Id, Novelty, Prefetcher, Terms};
