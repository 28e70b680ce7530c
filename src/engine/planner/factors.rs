//! Finds the parts of a body that share no unknown variable.
//!
//! Nested loops would solve each such part again for every result of the others. In `p(X) :- a(X), b(Y), Y > 5.` the
//! part `b(Y), Y > 5` is solved once instead, and only has to hold.

use super::ordering::Candidates;
use crate::analysis::rule::{Literal, Var};

pub(super) struct Part<'a> {
    pub body: Vec<&'a Literal>,
    /// Its unknown variables whose values are wanted afterwards.
    pub wanted: Vec<Var>,
    pub can_fail: bool,
}

/// The distinct variables of some conditions.
pub(super) fn variables_of(body: &[&Literal]) -> Vec<Var> {
    let mut variables = Vec::new();
    body.iter().for_each(|literal| literal.each_variable(&mut |variable| variables.push(variable)));
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// The conditions, in groups that are connected by unknown variables.
pub(super) fn connected<'a>(body: &[&'a Literal], bound: &[bool]) -> Vec<Vec<&'a Literal>> {
    let mut sets = petgraph::unionfind::UnionFind::<usize>::new(body.len() + bound.len());
    for (position, literal) in body.iter().enumerate() {
        literal.each_variable(&mut |variable| _ = !bound[variable] && sets.union(position, body.len() + variable));
    }
    let mut labelled: Vec<_> = body.iter().enumerate().map(|(position, &it)| (sets.find_mut(position), it)).collect();
    labelled.sort_by_key(|(label, _)| *label);
    labelled.chunk_by(|left, right| left.0 == right.0).map(|part| part.iter().map(|it| it.1).collect()).collect()
}

/// The parts to solve apart, in order, and the conditions that are left. `None` if nested loops are as good.
///
/// `next` is the position of the condition that would come next. `nature` says of a condition whether it is a call,
/// which cannot be solved apart, and whether it can meet an error.
pub(super) fn split<'a>(
    candidates: &Candidates<'_, 'a>,
    next: usize,
    wanted: &dyn Fn() -> Vec<Var>,
    is_test: bool,
    nature: &dyn Fn(&'a Literal) -> (bool, bool),
) -> Option<(Vec<Part<'a>>, Vec<&'a Literal>)> {
    let Candidates { waiting, bound, .. } = *candidates;
    if waiting.len() < 2 || !candidates.is_loop(waiting[next]) {
        return None;
    }
    let (wanted, mut parts, mut rest, mut loops) = (wanted(), Vec::new(), Vec::new(), 0);
    for body in connected(waiting, bound) {
        let is_loop = body.iter().any(|literal| candidates.is_loop(literal));
        loops += usize::from(is_loop);
        if is_loop && !body.iter().any(|literal| nature(literal).0) {
            let wanted = variables_of(&body).into_iter().filter(|it| !bound[*it] && wanted.contains(it)).collect();
            parts.push(Part { can_fail: body.iter().any(|literal| nature(literal).1), body, wanted });
        } else {
            rest.extend(body);
        }
    }
    let gains = |part: &Part<'_>| match loops {
        1 => part.wanted.is_empty() && !part.can_fail && !is_test,
        _ => part.body.len() > 1 || candidates.is_unrelated_loop(part.body[0]),
    };
    if !parts.iter().any(gains) {
        return None;
    }
    // A part that finds nothing saves solving the others, so they keep the order that their first conditions would have.
    parts.sort_by_cached_key(|part| part.body.iter().filter_map(|literal| candidates.rank(literal)).min());
    Some((parts, rest))
}
