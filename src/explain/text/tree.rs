//! The proof as an indented outline. What is shared is shown once, and what is too deep carries on further down.

use std::collections::VecDeque;
use std::fmt;

use super::wording::{Wording, is_in_step, negated, placed};
use crate::explain::explanation::{Reason, SOMETHING_WITHHELD};
use crate::values::Date;

/// Past this indent a proof starts afresh at the margin, so that its size follows its nodes and not their depth.
const DEEPEST_INDENT: usize = 24;

/// How a node stands to the one above it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Root,
    Premise,
    Obstacle,
    Nearest,
}

#[derive(Clone, Copy)]
struct Line {
    id: usize,
    link: Link,
    indent: usize,
    /// Whether what is under it is shown here.
    is_open: bool,
}

pub(super) fn write(out: &mut fmt::Formatter<'_>, wording: &mut Wording<'_>) -> fmt::Result {
    let lines = lay_out(wording);
    let (mut is_opened, mut labels) = (vec![false; wording.explanation.nodes.len()], foldhash::HashMap::default());
    lines.iter().for_each(|line| is_opened[line.id] |= line.is_open);
    let is_referred_to: foldhash::HashSet<_> =
        lines.iter().filter(|line| !line.is_open && is_opened[line.id]).map(|line| line.id).collect();
    for &Line { id, link, indent, is_open } in &lines {
        let node = wording.node(id);
        let next = labels.len() + 1;
        let note = match (is_referred_to.contains(&id).then(|| *labels.entry(id).or_insert(next)), is_open) {
            (Some(label), true) => format!(" [{label}]"),
            (Some(label), false) => format!(" (see [{label}])"),
            (None, false) if node.links().next().is_some() => " ...".into(),
            (None, _) => String::new(),
        };
        writeln!(out, "{:width$}{}{note}", "", describe(wording, id, link), width = 2 * indent)?;
    }
    Ok(())
}

fn lay_out(wording: &Wording<'_>) -> Vec<Line> {
    let explanation = wording.explanation;
    let with_background = |&root: &usize| std::iter::once(root).chain(wording.node(root).background.iter().copied());
    let mut starts: VecDeque<_> = explanation.roots.iter().flat_map(with_background).map(|root| (root, 0)).collect();
    let (mut lines, mut is_placed) = (Vec::new(), vec![false; explanation.nodes.len()]);
    while let Some((start, level)) = starts.pop_front() {
        let mut pending = vec![(start, Link::Root, 0)];
        while let Some((id, link, indent)) = pending.pop() {
            let node = wording.node(id);
            let is_due = link == Link::Root && level > 0 || !is_placed[id];
            let is_due = is_due && level + indent < explanation.depth.0 && node.links().next().is_some();
            is_placed[id] |= is_due;
            lines.push(Line { id, link, indent, is_open: is_due && indent < DEEPEST_INDENT });
            if is_due && indent == DEEPEST_INDENT {
                starts.push_back((id, level + indent));
            } else if is_due {
                let links = [
                    (&node.nearest, Link::Nearest),
                    (&node.obstacles, Link::Obstacle),
                    (&node.premises, Link::Premise),
                ];
                for (ids, link) in links {
                    pending.extend(ids.iter().rev().map(|&id| (id, link, indent + 1)));
                }
            }
        }
    }
    lines
}

fn describe(wording: &mut Wording<'_>, id: usize, link: Link) -> String {
    let node = wording.node(id);
    let statement = &node.statement;
    let account = match &node.reason {
        Reason::Fact { place } => format!("a fact at {}", placed(place, node)),
        Reason::Declared { place } => format!("declared at {}", placed(place, node)),
        Reason::Said { .. } => format!("said in {}", wording.step(node)),
        Reason::Clock => "the clock".into(),
        Reason::Derived { rule } => format!("by {}", wording.rule(*rule)),
        Reason::Added { rule } => format!("added at {} by {}", wording.step(node), wording.rule(*rule)),
        Reason::Deleted { rule } => {
            return format!("{statement}: deleted at {} by {}", wording.step(node), wording.rule(*rule));
        }
        Reason::Missed { rule, .. } | Reason::Futile { rule } => {
            let when = is_in_step(node).then(|| format!(" at {}", wording.step(node)));
            return format!("{} would give {statement}{}", wording.rule(*rule), when.unwrap_or_default());
        }
        Reason::Point { point } => {
            return format!("{statement}: point {point} of {}", wording.step(node));
        }
        Reason::Dropped => {
            return format!("{statement}: dropped by rule change {}", node.at_change.unwrap_or_default());
        }
        Reason::Timer => {
            wording.timer(node).map(|timer| format!("the clock reached {}", Date(&timer.time))).unwrap_or_default()
        }
        Reason::Unfired => "the timer does not fire at this moment".into(),
        Reason::Violation { .. } | Reason::Failed => return statement.clone(),
        Reason::Total { more: more @ 1.. } => format!("{more} more matches are left out"),
        Reason::Total { .. } if !node.holds => "it has no matches".into(),
        Reason::ForAll { more: more @ 1.. } => format!("{more} more cases are left out"),
        Reason::ForAll { .. } if node.premises.is_empty() => "it has no cases".into(),
        Reason::Call if !node.holds => "it has no value".into(),
        Reason::Unlisted => wording.no_such_fact(),
        Reason::Unsaid => format!("{} does not say it", wording.step(node)),
        Reason::Never => "it never held".into(),
        Reason::Gone => "it is gone".into(),
        Reason::Nowhere => "it holds in no conversation".into(),
        Reason::Circular => "that is what is in question".into(),
        Reason::Unexplored => "not explored".into(),
        Reason::Withheld if statement != SOMETHING_WITHHELD => format!("by {}", wording.withheld_cause(id)),
        _ => String::new(),
    };
    let lead = match (link, node.holds) {
        (Link::Obstacle, _) if node.reason == Reason::Withheld => format!("but for {statement}"),
        (Link::Obstacle, true) => format!("but {statement} holds"),
        (Link::Obstacle, false) => format!("but {}", negated(node)),
        (Link::Nearest, _) => format!("nearest is {statement}"),
        (_, true) => statement.clone(),
        (_, false) => negated(node),
    };
    if account.is_empty() { lead } else { format!("{lead}: {account}") }
}
