//! The plans that a plan calls. Each is made on its first call, and kept in the caller.

use std::sync::Arc;

use super::context::Context;
use super::cursor::Key;
use crate::analysis::program::RelationId;
use crate::analysis::rule::Literal;
use crate::engine::fault::Outcome;
use crate::engine::plan::{DeferredError, EntryPoint, Plan, ViewRead};
use crate::engine::planner::Request;
use crate::engine::terms::Id;

/// Gives the plans that compute a view on demand, and puts the row to enter them with in `given`.
/// There are none if a known column cannot be built.
#[inline]
pub(super) fn prepare_call<'v>(
    cx: &mut Context,
    relation: RelationId,
    view: &'v ViewRead,
    frame: &[Id],
    given: &mut Key,
) -> Outcome<Option<&'v [Arc<Plan>]>> {
    for (column, argument) in view.arguments.iter().enumerate() {
        match argument.build(frame, &mut cx.data.terms)? {
            None if view.given & 1 << column != 0 => return Ok(None),
            id => given.push(id.unwrap_or(Id::NULL)),
        }
    }
    if let Some(plans) = view.plans.get() {
        return Ok(Some(plans));
    }
    let rules = cx.program[relation].rules.clone();
    let plans = rules.into_iter().map(|rule| cx.plan(rule, EntryPoint::Head(view.given))).collect::<Outcome<_>>()?;
    Ok(Some(view.plans.get_or_init(|| plans)))
}

/// The plan for the rest of a body, after a condition that has met an error.
pub(super) fn plan_of_rest<'e>(cx: &mut Context, error: &'e DeferredError, rest: &[Literal]) -> Outcome<&'e Plan> {
    if let Some(plan) = error.plan.get() {
        return Ok(plan);
    }
    let plan =
        cx.compile(Request::new(rest.iter().collect(), error.bound.clone(), error.site.clone(), error.lasting))?;
    Ok(error.plan.get_or_init(|| plan))
}
