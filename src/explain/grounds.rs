//! Walks over a finished proof, for what a short answer mentions.

use super::explanation::{Node, Reason};

/// The nodes that are reached from one, each once and in the order of reading. `next` says where a node leads.
pub(super) fn reached<'a, I>(nodes: &'a [Node], start: usize, next: impl Fn(usize, &'a Node) -> Option<I>) -> Vec<usize>
where
    I: DoubleEndedIterator<Item = usize>,
{
    let (mut pending, mut seen, mut found) = (vec![start], foldhash::HashSet::default(), Vec::new());
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            found.extend((id != start).then_some(id));
            pending.extend(next(id, &nodes[id]).into_iter().flatten().rev());
        }
    }
    found
}

/// Whether a node only passes on what its premises give.
pub(super) fn is_inference(node: &Node) -> bool {
    node.holds
        && matches!(node.reason, Reason::Derived { .. } | Reason::All | Reason::Alternatives | Reason::ForAll { .. })
}

/// What a node's premises rest on within one moment: it goes through derivations and stops at all else, such as
/// state that an earlier step added.
pub(super) fn grounds(nodes: &[Node], start: usize) -> Vec<usize> {
    let mut found = reached(nodes, start, |id, node| {
        let goes_on = id == start || is_inference(node) || matches!(node.reason, Reason::Total { .. });
        goes_on.then(|| node.premises.iter().copied())
    });
    found.retain(|&id| !is_inference(&nodes[id]));
    found
}

/// The state that a change relied on, also by way of a `not`: an open proposal is why accepting it is no violation.
pub(super) fn state_behind(nodes: &[Node], change: usize) -> Vec<usize> {
    let is_state = |id: usize| id != change && matches!(nodes[id].reason, Reason::Added { .. });
    let mut found = reached(nodes, change, |id, node| (!is_state(id)).then(|| node.links()));
    found.retain(|&id| is_state(id));
    found
}

/// The points of a node's own utterance that it rests on.
pub(super) fn points_behind(nodes: &[Node], start: usize) -> Vec<usize> {
    let point = |id: usize| if let Reason::Said { point } = nodes[id].reason { point } else { None };
    let mut points: Vec<_> = grounds(nodes, start).into_iter().filter_map(point).collect();
    points.sort_unstable();
    points.dedup();
    points
}
