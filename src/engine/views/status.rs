//! Whether each stratum of views is in its tables.

use crate::analysis::program::{Program, RelationId};
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::ViewTables;
use crate::engine::fault::{Fault, Outcome};

#[derive(Clone, Debug, Default)]
pub(crate) enum Status {
    #[default]
    Absent,
    /// Its own rules are reading it.
    Building,
    Kept {
        /// Whether all its inputs are tracked. If not, it is dropped at the next change.
        follows: bool,
        /// The work spent on it since it was last read.
        upkeep: u64,
    },
    Failed {
        fault: Fault,
        /// The version of the state from which it is worth another try.
        retry_at: u64,
    },
}

/// One for each stratum.
#[derive(Clone, Debug)]
pub(crate) struct Statuses(pub Vec<Status>);

impl Statuses {
    pub fn new(program: &Program) -> Self {
        Self(vec![Status::Absent; program.strata.len()])
    }
}

impl ViewTables for Statuses {
    /// Reports the table as it stands. A view that can only be computed whole must have been tried by now.
    #[inline]
    fn is_tabled(&mut self, cx: &mut Context, view: RelationId, _given: u64) -> Outcome<bool> {
        let stratum = cx.program[view].stratum;
        let is_required = || cx.planner.properties().0[stratum].required;
        match &mut self.0[stratum] {
            // Such a table is made from everyone's rows.
            _ if cx.viewer.is_some() && !is_required() => Ok(false),
            Status::Building => Ok(true),
            Status::Kept { upkeep, .. } => {
                *upkeep = 0;
                Ok(true)
            }
            Status::Failed { fault, .. } if is_required() => Err(fault.clone()),
            Status::Failed { .. } | Status::Absent => {
                debug_assert!(!is_required(), "a view is read before it is built");
                Ok(false)
            }
        }
    }
}
