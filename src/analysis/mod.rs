//! From rule files to a checked program: imports, names, safety and strata.

mod activities;
mod alternatives;
mod blame;
pub(crate) mod builtins;
mod calls;
pub(crate) mod clock_use;
pub(crate) mod data;
mod facts;
mod ids;
mod imports;
mod lints;
mod load;
mod lower;
mod members;
mod misreadings;
mod names;
mod namespace;
mod parameters;
pub(crate) mod program;
pub(crate) mod rule;
mod rules;
mod safety;
mod scopes;
mod strata;
mod weak;

pub(crate) use activities::Signatures;
pub use activities::{ActionInfo, ActivityInfo, ClauseInfo, Flow, PartInfo, RoleInfo, StageInfo, Takes};
pub use builtins::{BUILT_INS, DEFAULT_RULES};
pub use load::Loader;
#[cfg(feature = "cli")]
pub(crate) use load::{Unsaved, identity_of};
pub(crate) use rules::{Analysis, Goal};
pub use rules::{RelationInfo, RuleFile, RuleInfo, Rules};
