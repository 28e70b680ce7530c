//! Evaluation as one agent.
//!
//! Scans of shared tables reach only the rows that the agent may see, and no table derived from everyone's rows is
//! used. So negations, aggregates and errors know only what the agent knows, which filtering the answers afterwards
//! could not ensure.
//!
//! Rows are met in the order of their values, and never of slots or ids, and a value costs the same whether or not it
//! was interned already. So the work that is counted, and which error or limit comes first, are the same whatever others
//! have done.

use super::eval::context::Context;
use super::storage::table::Table;
use super::storage::totals::Totals;
use super::terms::Id;
use super::views::{KeptViews, Status};
use crate::analysis::program::RelationId;

/// What is set aside while plans run as an agent.
#[derive(Debug)]
pub(super) struct AgentScope {
    /// Those of the strata that may be computed whole. An agent reads no other view from a table.
    statuses: Vec<(usize, Status)>,
    /// The tables that are filled anew for the agent, each with its totals and its number of watchers.
    emptied: Vec<(RelationId, Table, Option<Box<Totals>>, u32)>,
}

impl AgentScope {
    pub fn enter(cx: &mut Context, views: &mut KeptViews, agent: Id) -> Self {
        let Context { program, data, planner, viewer, .. } = cx;
        data.terms.retain(&[agent]);
        (*viewer, data.terms.asked_for) = (Some(agent), Some(Default::default()));
        let empty = |&id: &RelationId| {
            let table = std::mem::replace(&mut data.tables[id.0], Table::new(program[id].arity));
            (id, table, data.totals[id.0].take(), std::mem::take(&mut data.watchers[id.0]))
        };
        let emptied = planner.schema.filled_for_agents.iter().map(empty).collect();
        let strata = planner.schema.filled_for_agents.iter().map(|&id| program[id].stratum);
        Self {
            statuses: strata.map(|stratum| (stratum, views.replace_status(stratum, Status::UNREAD))).collect(),
            emptied,
        }
    }

    pub fn leave(self, cx: &mut Context, views: &mut KeptViews) {
        let Context { data, history, viewer, .. } = cx;
        history.forget(data);
        data.terms.asked_for = None;
        for (id, table, totals, watchers) in self.emptied {
            data.clear(id);
            (data.tables[id.0], data.totals[id.0]) = (table, totals);
            data.watchers[id.0] = watchers;
        }
        // A stratum of several relations is there several times, and its own status is the first.
        self.statuses.into_iter().rev().for_each(|(stratum, status)| _ = views.replace_status(stratum, status));
        data.evict_indexes();
        data.terms.release(viewer.take().as_slice());
    }
}
