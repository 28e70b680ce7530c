//! The short answer: a sentence for each root, and under it the few things that decide it.

use super::failure::{denial, failure, obstacle};
use super::lines::Lines;
use super::wording::Wording;
use crate::analysis::builtins::is_built_in_name;
use crate::explain::explanation::{Node, Reason, SUPPOSED};
use crate::explain::grounds::grounds;

pub(super) fn summarize(wording: &mut Wording<'_>) -> Vec<String> {
    let explanation = wording.explanation;
    let mut lines = Lines { nodes: &explanation.nodes, wording, written: Vec::new(), told: Default::default() };
    for &root in &explanation.roots {
        lines.told.clear();
        match lines.nodes[root].reason {
            Reason::Point { point: index } => point(&mut lines, root, index),
            _ if !lines.nodes[root].background.is_empty() => with_background(&mut lines, root),
            _ if lines.nodes[root].holds => truth(&mut lines, root),
            _ => failure(&mut lines, root, 0),
        }
    }
    if explanation.more > 0 {
        lines.line(0, format!("and {} more", explanation.more));
    }
    lines.written
}

/// A root, and what the rules tell with it. That takes the place of the inner rules that give it or fail to.
fn with_background(lines: &mut Lines<'_, '_>, id: usize) {
    let node = &lines.nodes[id];
    let sentence = match node.reason {
        Reason::Derived { .. } => node.text().to_owned(),
        _ if node.holds => lines.sentence(id),
        _ => denial(lines, node),
    };
    lines.line(0, sentence);
    lines.timers_behind(1, id);
    for &told in &node.background {
        let node = &lines.nodes[told];
        match (&node.reason, node.premises.as_slice()) {
            (Reason::Gone, &[_, deleted]) => {
                let cause = lines.cause(deleted);
                lines.line(1, format!("{}: {cause}", denial(lines, node)));
                lines.timers_behind(2, deleted);
            }
            _ if node.holds => lines.list(1, vec![told]),
            _ => {}
        }
    }
}

/// A root that holds, and what it rests on.
fn truth(lines: &mut Lines<'_, '_>, id: usize) {
    let node = &lines.nodes[id];
    let is_change = matches!(node.reason, Reason::Added { .. });
    let has_words = node.words.is_some();
    // A rule's sentence names its own calls.
    let is_conditions = !matches!(node.reason, Reason::Derived { .. } | Reason::Added { .. });
    let is_told = |node: &Node| match node.reason {
        // The tables inside a built-in would add nothing to plain words.
        Reason::Fact { ref place } => !(has_words && is_change && is_built_in_name(&place.file)),
        Reason::Total { .. } | Reason::Withheld => true,
        Reason::Call => is_conditions,
        Reason::Added { .. } | Reason::Said { .. } | Reason::Clock | Reason::Unexplored => !is_change,
        _ => false,
    };
    let mut grounds = grounds(lines.nodes, id);
    grounds.retain(|&ground| is_told(&lines.nodes[ground]));
    let sentence = match (&node.reason, &node.words) {
        // The inner relations of a protocol would add nothing to the plain words under this line.
        (Reason::Derived { rule }, Some(words)) if !grounds.is_empty() => {
            format!("{words}: {}, because", lines.wording.rule(policy_behind(lines, node).unwrap_or(*rule)))
        }
        (
            Reason::All
            | Reason::Test
            | Reason::Comparison
            | Reason::Call
            | Reason::Alternatives
            | Reason::ForAll { .. },
            _,
        ) => format!("{}: holds", node.text()),
        _ => lines.sentence(id),
    };
    lines.line(0, sentence);
    lines.timers_behind(1, id);
    lines.list(1, grounds);
}

/// The first policy among the rules that derive a node and its premises. A rule with no label may only pass a row on.
fn policy_behind(lines: &Lines<'_, '_>, node: &Node) -> Option<usize> {
    let premises = node.premises.iter().map(|&premise| &lines.nodes[premise]);
    std::iter::once(node).chain(premises).find_map(|node| match node.reason {
        Reason::Derived { rule } if lines.wording.explanation.rules[rule].rule.policy.is_some() => Some(rule),
        _ => None,
    })
}

/// What a point did, and what kept it from doing more.
fn point(lines: &mut Lines<'_, '_>, id: usize, index: usize) {
    let node = &lines.nodes[id];
    let verdict = match (node.holds, node.obstacles.is_empty(), node.utterance == Some(SUPPOSED)) {
        (true, true, true) => "would take effect",
        (true, true, false) => "took effect",
        (true, false, true) => "would make changes, but break a rule",
        (true, false, false) => "made changes, but broke a rule",
        (false, _, true) => "would change nothing",
        (false, _, false) => "changed nothing",
    };
    let utterance = lines.wording.utterance(node.utterance);
    lines.line(0, format!("{} (point {index} of {utterance}) {verdict}", node.statement));
    node.obstacles.iter().for_each(|&it| obstacle(lines, it, 1));
    for change in node.premises.iter().map(|&change| &lines.nodes[change]) {
        if let Reason::Added { rule } | Reason::Deleted { rule } = change.reason {
            let rule = lines.wording.rule(rule);
            lines.line(1, format!("{} {}: {rule}", if change.holds { '+' } else { '-' }, change.text()));
        }
    }
    if !node.holds && node.obstacles.is_empty() {
        lines.line(1, "it breaks no rule, and no rule makes a change of it".into());
    }
}
