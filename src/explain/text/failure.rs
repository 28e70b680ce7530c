//! The short answer on what does not hold: the rules that came nearest, and what their failure comes down to.

use super::lines::{Lines, MOST_GROUNDS};
use super::wording::is_in_step;
use crate::explain::explanation::{Node, Reason};
use crate::explain::grounds::{grounds, is_inference, reached};
use crate::values::Name;

/// Something that does not hold, and the rules that came nearest.
pub(super) fn failure(lines: &mut Lines<'_, '_>, id: usize, indent: usize) {
    let node = &lines.nodes[id];
    let more = match node.reason {
        Reason::Nowhere => return node.obstacles.iter().for_each(|&there| failure(lines, there, indent)),
        Reason::Never => match &lines.wording.explanation.agent {
            Some(agent) => format!(", and never did, as far as {} may see", Name(agent)),
            None => ", and never did".into(),
        },
        Reason::Unlisted => format!(", and {}", lines.wording.no_such_fact()),
        Reason::Underived if node.obstacles.is_empty() => ", and no rule could give it".into(),
        _ => String::new(),
    };
    lines.line(indent, denial(lines, node) + &more);
    if matches!(node.reason, Reason::Alternatives | Reason::ForAll { .. }) {
        return parts(lines, id, indent + 1);
    }
    instead(lines, id, indent + 1);
    for &it in &node.obstacles {
        if node.reason == Reason::All {
            lines.line(indent + 1, format!("it {}", need(lines, it)));
            trace(lines, id, it, indent + 2);
        } else {
            obstacle(lines, it, indent + 1);
        }
    }
}

/// What stops each alternative of an `or`, or the case that a `for all` fails in.
fn parts(lines: &mut Lines<'_, '_>, id: usize, indent: usize) {
    let node = &lines.nodes[id];
    for (number, &failed) in (1..).zip(&node.obstacles) {
        let subject = match node.premises.first() {
            Some(&case) => format!("the case {}", lines.nodes[case].statement),
            None => format!("alternative {number}"),
        };
        let (around, first) = match (&lines.nodes[failed].reason, lines.nodes[failed].obstacles.first()) {
            (Reason::All, Some(&first)) => (failed, first),
            _ => (id, failed),
        };
        lines.line(indent, format!("{subject} {}", need(lines, first)));
        trace(lines, around, first, indent + 1);
    }
}

pub(super) fn denial(lines: &Lines<'_, '_>, node: &Node) -> String {
    match (&node.words, &node.reason) {
        (Some(words), _) => words.clone(),
        (None, Reason::Gone) => format!("{} no longer holds", lines.nodes[node.premises[0]].statement),
        (None, _) => format!("{} does not hold", node.statement),
    }
}

/// What became of something absent, and what holds in its place.
fn instead(lines: &mut Lines<'_, '_>, id: usize, indent: usize) {
    let node = &lines.nodes[id];
    if let (Reason::Gone, &[added, deleted]) = (&node.reason, node.premises.as_slice()) {
        for (verb, change) in [("added", added), ("deleted", deleted)] {
            let cause = lines.cause(change);
            let verb = if lines.nodes[change].reason == Reason::Dropped { "dropped" } else { verb };
            lines.line(indent, format!("{verb} by {cause}"));
            lines.timers_behind(indent + 1, change);
        }
    }
    for &near in &node.nearest {
        if node.reason == Reason::Unsaid || lines.told.contains(lines.nodes[near].text()) {
            continue;
        }
        let origin = match &lines.nodes[near].reason {
            Reason::Added { .. } => format!(", since {}", lines.wording.step(&lines.nodes[near])),
            _ => String::new(),
        };
        let lead =
            if node.reason == Reason::Unfired { "the timer is set, and fires at its own time" } else { "nearest" };
        lines.line(indent, format!("{lead}: {}{origin}", lines.nodes[near].text()));
    }
}

/// A rule that missed, or a violation.
pub(super) fn obstacle(lines: &mut Lines<'_, '_>, id: usize, indent: usize) {
    let node = &lines.nodes[id];
    let names_step = is_in_step(node) && !is_about_points(lines);
    let when = if names_step { format!("at {}, ", lines.wording.step(node)) } else { String::new() };
    match (&node.reason, node.obstacles.first()) {
        (Reason::Missed { rule, others }, Some(&first)) => {
            let (rule, need) = (lines.wording.rule(*rule), need(lines, first));
            let others = if *others { ", and other values fail too" } else { "" };
            lines.line(indent, format!("{when}{rule} {need}{others}"));
            trace(lines, id, first, indent + 1);
        }
        (Reason::Futile { rule }, Some(&first)) => {
            let rule = lines.wording.rule(*rule);
            let but = match lines.nodes[first].reason {
                Reason::Deleted { .. } => format!("deletion wins: {}", lines.cause(first)),
                Reason::Withheld => "what stops it is withheld".into(),
                _ => format!("that holds already: {}", lines.cause(first)),
            };
            let what = if lines.nodes[first].reason == Reason::Withheld { node } else { &lines.nodes[first] };
            lines.line(indent, format!("{when}{rule} would add that {}, but {but}", what.text()));
        }
        _ => {
            lines.line(indent, format!("{when}{}", node.text()));
            evidence(lines, id, indent + 1);
        }
    }
}

fn is_about_points(lines: &Lines<'_, '_>) -> bool {
    lines.wording.explanation.roots.iter().take(1).any(|&it| matches!(lines.nodes[it].reason, Reason::Point { .. }))
}

fn need(lines: &Lines<'_, '_>, id: usize) -> String {
    let node = &lines.nodes[id];
    let what = if node.reason == Reason::Comparison { node.text() } else { &node.statement };
    match node.reason {
        _ if node.holds => format!("is stopped by {what}"),
        Reason::Call => format!("needs {what} to have a value"),
        _ => format!("needs {what}"),
    }
}

/// Follows a failed condition down through the nearest rules, to where it can go no further.
fn root_cause(lines: &Lines<'_, '_>, mut miss: usize, mut failed: usize) -> (usize, usize) {
    while matches!(lines.nodes[failed].reason, Reason::Underived | Reason::Nowhere | Reason::Unfired | Reason::All) {
        let next = |&id: &usize| match lines.nodes[id].reason {
            Reason::Missed { .. } => Some((id, *lines.nodes[id].obstacles.first()?)),
            _ => Some((miss, id)),
        };
        let mut misses = lines.nodes[failed].obstacles.iter().filter_map(next);
        let Some(deeper) = misses.find(|&(_, it)| lines.nodes[it].reason != Reason::Circular) else { break };
        (miss, failed) = deeper;
    }
    (miss, failed)
}

/// Says what a failed condition comes down to.
fn trace(lines: &mut Lines<'_, '_>, miss: usize, failed: usize, mut indent: usize) {
    let (last, bottom) = root_cause(lines, miss, failed);
    let node = &lines.nodes[bottom];
    if let (Reason::Missed { rule, .. }, true) = (&lines.nodes[last].reason, last != miss) {
        let text = match node.reason {
            Reason::Unsaid => format!("in {} {}", lines.wording.step(node), denial(lines, node)),
            _ => format!("{} {}", lines.wording.rule(*rule), need(lines, bottom)),
        };
        lines.line(indent, format!("in the end, {text}"));
        indent += 1;
    }
    match node.reason {
        Reason::Gone | Reason::Never => failure_of_state(lines, bottom, indent),
        Reason::Alternatives | Reason::ForAll { .. } if !node.holds => parts(lines, bottom, indent),
        Reason::Test | Reason::Comparison => {
            evidence(lines, last, indent);
            evidence(lines, bottom, indent);
        }
        Reason::Added { .. } | Reason::Fact { .. } | Reason::Withheld => lines.list(indent, vec![bottom]),
        _ if node.holds => evidence(lines, bottom, indent),
        _ => instead(lines, bottom, indent),
    }
}

fn failure_of_state(lines: &mut Lines<'_, '_>, id: usize, indent: usize) {
    let node = &lines.nodes[id];
    if node.reason == Reason::Gone {
        lines.line(indent, denial(lines, node));
    }
    instead(lines, id, indent + usize::from(node.reason == Reason::Gone));
}

/// The declarations, facts, figures and missing state that a node rests on.
fn evidence(lines: &mut Lines<'_, '_>, id: usize, indent: usize) {
    for (declared, rule) in declarations(lines, id).into_iter().take(MOST_GROUNDS) {
        let rule = lines.wording.rule(rule);
        lines.line(indent, format!("because of {rule}"));
        facts(lines, declared, indent + 1);
    }
    facts(lines, id, indent);
}

/// The first nodes under this one that the declaration of an activity gives, each with its rule.
fn declarations(lines: &Lines<'_, '_>, start: usize) -> Vec<(usize, usize)> {
    let declaration = |id: usize| match lines.nodes[id].reason {
        Reason::Derived { rule } => lines.wording.explanation.rules[rule].declaration.as_ref().map(|_| (id, rule)),
        _ => None,
    };
    let under = reached(lines.nodes, start, |id, node| {
        (id == start || is_inference(node) && declaration(id).is_none()).then(|| node.premises.iter().copied())
    });
    under.into_iter().filter_map(declaration).collect()
}

fn facts(lines: &mut Lines<'_, '_>, id: usize, indent: usize) {
    let (mut held, absent): (Vec<_>, Vec<_>) =
        grounds(lines.nodes, id).into_iter().partition(|&ground| lines.nodes[ground].holds);
    held.retain(|&ground| {
        use Reason::{Added, Call, Clock, Comparison, Fact, Total, Withheld};
        matches!(
            lines.nodes[ground].reason,
            Fact { .. } | Added { .. } | Total { .. } | Call | Comparison | Clock | Withheld
        )
    });
    lines.list(indent, held);
    for absent in absent.into_iter().take(MOST_GROUNDS) {
        let (miss, bottom) = root_cause(lines, id, absent);
        let node = &lines.nodes[bottom];
        match node.reason {
            Reason::Gone | Reason::Never => failure_of_state(lines, bottom, indent),
            Reason::Unlisted if lines.wording.explanation.agent.is_none() => {
                lines.line(indent, format!("there is no {}", node.statement));
                instead(lines, bottom, indent + 1);
            }
            Reason::Comparison if miss == id => {
                lines.line(indent, format!("it needs {}", node.text()));
                facts(lines, absent, indent + 1);
            }
            Reason::Added { .. } | Reason::Fact { .. } if miss == id => lines.list(indent, vec![bottom]),
            _ if node.holds && miss == id => facts(lines, bottom, indent),
            _ => {}
        }
    }
}
