//! What the `spondeo` binary and the Python package need beyond the public API. It is not for other programs, and may change in any release.

pub use crate::analysis::{
    ActionInfo, ActivityInfo, BUILT_INS, ClauseInfo, DEFAULT_RULES, Flow, PartInfo, RelationInfo, RoleInfo, StageInfo,
};
pub use crate::authoring::expectation::verify_expectation;
pub use crate::authoring::typed::{Sort, Typed, TypedStatement};
pub use crate::conversation::lateness::{newly_overdue, watch_overdue};
pub use crate::diagram::graph::MOST_GRAPH_PARTS;
pub use crate::diagram::sequence::{Endpoint, Lifetime, MOST_MARKS, Row, RowKind};
#[cfg(feature = "cli")]
pub mod editor {
    //! What the language server and the REPL ask about text that is being typed.

    pub use crate::editor::*;
}
pub use crate::engine::{PlanProfile, RuleProfile};
pub use crate::explain::explanation::{MOST_NODES, SUPPOSED};
pub use crate::explain::question::Question;
pub use crate::interrupt::set_interrupt_check;
pub use crate::log::{Format, parse_line};
#[cfg(feature = "service")]
pub use crate::service::mcp::{Bridge, BridgeError};
#[cfg(feature = "service")]
pub use crate::service::settings::DEFAULT_ADDRESS;
#[cfg(feature = "store")]
pub use crate::store::archive::{Archive, StreamPosition};
#[cfg(feature = "store")]
pub use crate::store::audit::Differences;
#[cfg(feature = "store")]
pub use crate::store::editions::Edition;
#[cfg(feature = "store")]
pub use crate::store::error::FORMAT;
#[cfg(feature = "store")]
pub use crate::store::events::{News, Recorded, StreamEvent};
#[cfg(feature = "store")]
pub use crate::store::group::Group;
#[cfg(feature = "store")]
pub use crate::store::import::{Import, Imported};
#[cfg(feature = "store")]
pub use crate::store::replica::Replica;
#[cfg(feature = "store")]
pub use crate::store::tokens::{Bearer, Token};
pub use crate::values::{
    Date, Escaped, FUNCTIONS, Function, MAX_DEPTH, Name, TimeError, functions, parse_duration, parse_time,
};
pub use crate::verify::budget::Progress;
pub use crate::verify::scenario::SCENARIOS;
pub use crate::verify::setup::{Bound, Player};
