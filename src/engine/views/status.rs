//! Whether each stratum of views is in its tables.

use crate::analysis::program::{Program, RelationId};
use crate::engine::eval::context::Context;
use crate::engine::eval::evaluator::{Evaluator, Goal, ViewTables};
use crate::engine::eval::tabling::Tabling;
use crate::engine::fault::{Fault, Outcome};
use crate::engine::rows::Rows;

/// No table is tried for a view that has cost less than this on demand.
const FIRST_TRIAL: u64 = 20_000;
/// No read waits for a trial that costs more than this many times its own work.
const MOST_WAITING: u64 = 1000;

#[derive(Clone, Debug)]
pub(crate) enum Status {
    Absent(Demand),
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

impl Status {
    pub const UNREAD: Self = Self::Absent(Demand { spent: 0, last: 0, next_trial: FIRST_TRIAL });
}

/// What a view that may be large has cost on demand.
///
/// Nobody knows what its table would cost until it is built. So it gets a *trial*, with as much work as has been spent
/// without it, each time that this has tripled. Whichever way is cheaper, the other adds only a constant factor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    spent: u64,
    last: u64,
    next_trial: u64,
}

impl Demand {
    /// If a trial is due, the work that it may take, and what is left of the demand should it fail.
    pub fn trial(self) -> Option<(u64, Self)> {
        let allowed = self.spent.min(self.last.saturating_mul(MOST_WAITING));
        (self.spent >= self.next_trial).then_some((allowed, Self { next_trial: self.spent.saturating_mul(3), ..self }))
    }
}

/// One for each stratum.
#[derive(Clone, Debug)]
pub(crate) struct Statuses(pub Vec<Status>);

impl Statuses {
    pub fn new(program: &Program) -> Self {
        Self(vec![Status::UNREAD; program.strata.len()])
    }
}

impl ViewTables for Statuses {
    /// Reports the table as it stands. A view that can only be computed whole must have been tried by now.
    #[inline]
    fn is_tabled(&mut self, cx: &mut Context, view: RelationId, given: u64) -> Outcome<bool> {
        let stratum = cx.program[view].stratum;
        let properties = &cx.planner.properties().0[stratum];
        match &mut self.0[stratum] {
            // Such a table is made from everyone's rows.
            _ if cx.viewer.is_some() && !properties.is_kept_for_agents() => Ok(false),
            Status::Building => Ok(true),
            Status::Kept { upkeep, .. } => {
                *upkeep = 0;
                Ok(true)
            }
            Status::Failed { fault, retry_at }
                if properties.required || properties.is_recursive && given == 0 && *retry_at > cx.data.version =>
            {
                Err(fault.clone())
            }
            Status::Failed { .. } | Status::Absent(_) => {
                debug_assert!(!properties.required, "a view is read before it is built");
                Ok(false)
            }
        }
    }

    #[inline]
    fn note_demand(&mut self, cx: &Context, view: RelationId, work: u64) {
        let stratum = cx.program[view].stratum;
        let (properties, status) = (&cx.planner.properties().0[stratum], &mut self.0[stratum]);
        if !properties.may_be_large || cx.viewer.is_some() && !properties.is_kept_for_agents() {
            return;
        }
        if matches!(status, Status::Failed { retry_at, .. } if *retry_at <= cx.data.version) {
            *status = Status::UNREAD;
        }
        if let Status::Absent(demand) = status {
            (demand.spent, demand.last) = (demand.spent.saturating_add(work), work);
        }
    }

    fn solve(&mut self, cx: &mut Context, goal: &Goal, answers: &mut Rows) -> Outcome<bool> {
        Tabling::new(&mut Evaluator { cx, views: self }).solve(goal, answers)
    }
}
