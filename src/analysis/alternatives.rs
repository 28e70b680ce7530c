//! A rule with alternatives stands for one rule for each way of choosing among them.
//!
//! So recursion and events work through an `or` as they do anywhere. Alternatives in a goal, a negation or an aggregate
//! are left to the planner, which treats them in the same way.

use std::sync::Arc;

use super::rule::{Expansion, Literal, Rule};

/// The rules that one stands for.
pub(super) fn expand(rule: Rule) -> Vec<Rule> {
    if rule.body.iter().all(|literal| literal.alternatives().is_none()) {
        return vec![rule];
    }
    let whole: Arc<[Literal]> = rule.body.into();
    let rule = Rule { body: Vec::new(), ..rule };
    let expanded = |(number, body): (usize, Vec<&Literal>)| Rule {
        body: body.into_iter().cloned().collect(),
        expansion: Some(Expansion { whole: Arc::clone(&whole), number }),
        ..rule.clone()
    };
    bodies(&whole).into_iter().enumerate().map(expanded).collect()
}

fn bodies(body: &[Literal]) -> Vec<Vec<&Literal>> {
    body.iter().fold(vec![Vec::new()], |starts, literal| {
        let ends = match literal.alternatives() {
            Some(alternatives) => alternatives.flat_map(bodies).collect(),
            None => vec![vec![literal]],
        };
        starts.iter().flat_map(|start| ends.iter().map(|end| [&start[..], end].concat())).collect()
    })
}

/// How many bodies one stands for, and how many conditions they have in all, with those inside them.
pub(super) fn expanded_size(body: &[Literal]) -> (usize, usize) {
    body.iter().fold((1, 0), |(bodies, conditions): (usize, usize), literal| {
        let add = |left: (usize, usize), right: (usize, usize)| {
            (left.0.saturating_add(right.0), left.1.saturating_add(right.1))
        };
        let (ways, more) = match literal.alternatives() {
            Some(alternatives) => alternatives.map(expanded_size).fold((0, 0), add),
            None => (1, literal.nested().map_or(0, |nested| expanded_size(&nested.body).1).saturating_add(1)),
        };
        (bodies.saturating_mul(ways), conditions.saturating_mul(ways).saturating_add(more.saturating_mul(bodies)))
    })
}
