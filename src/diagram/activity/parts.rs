//! What both forms of the picture say of an action, of a role's part in it, and of a flow.

use std::collections::BTreeSet;

use crate::analysis::{ActivityInfo, ClauseInfo, Flow, StageInfo};

impl ActivityInfo {
    /// Two clauses may tie the same actions in the same way.
    pub(super) fn distinct_flows(&self) -> Vec<&Flow> {
        let mut seen = BTreeSet::new();
        self.flows.iter().filter(|flow| seen.insert((flow.from, flow.to, flow.tie, &flow.data))).collect()
    }
}

/// `offer(Task) in sub`
pub(super) fn heading(StageInfo { action, within, .. }: &StageInfo) -> String {
    let inputs = if action.inputs.is_empty() { String::new() } else { format!("({})", action.inputs.join(", ")) };
    within.iter().rev().fold(format!("{}{inputs}", action.name), |heading, alias| format!("{heading} in {alias}"))
}

/// What an action gives, and the constraints on it. Clauses that are alternatives are kept apart.
pub(super) fn details(stage: &StageInfo) -> Vec<String> {
    let mut lines: Vec<_> = stage.action.outputs.iter().map(|output| format!("gives {output}")).collect();
    let mut clauses: Vec<_> = stage.clauses.iter().collect();
    let is_alternative = |a: &ClauseInfo, b: &ClauseInfo| (&a.activity, a.discharges) == (&b.activity, b.discharges);
    clauses.sort_by_key(|clause| stage.clauses.iter().position(|first| is_alternative(first, clause)));
    let mut follows_alternatives = false;
    for group in clauses.chunk_by(|a, b| is_alternative(a, b)) {
        for (position, clause) in group.iter().enumerate() {
            let lead = match (group.len(), position, follows_alternatives) {
                (1, _, false) if !clause.fixes_inputs => {
                    lines.extend(clause.marked_constraints());
                    continue;
                }
                (1, _, false) => "",
                (1, _, true) => "and in any case ",
                (_, 0, false) => "either ",
                (_, 0, true) => "and either ",
                _ => "or ",
            };
            let verb = if clause.discharges { "discharges" } else { "proposes" };
            lines.push(format!("{lead}{} {verb} {}", clause.role, clause.action));
            lines.extend(clause.constraints.iter().map(|constraint| format!("· {constraint}")));
        }
        follows_alternatives |= group.len() > 1;
    }
    lines
}

/// A role's part in one action.
pub(super) struct Part {
    /// The action's own name for it.
    pub(super) name: String,
    pub(super) duties: Vec<String>,
}

pub(super) fn part(stage: &StageInfo, role: &str) -> Option<Part> {
    let (action, is_debtor) = (&stage.action, stage.debtor == role);
    let own = if is_debtor { &action.debtor } else { (stage.creditor == role).then_some(&action.creditor)? };
    let proposes = stage.proposers.iter().any(|proposer| proposer == role).then(|| "proposes it".to_owned());
    let does = action.parts.iter().filter(|part| part.performer == *own).map(|part| format!("does {}", part.action));
    let does_all = (is_debtor && action.parts.is_empty()).then(|| "does it".to_owned());
    let side = if is_debtor { "debtor" } else { "creditor" };
    let name = if own == side { own.clone() } else { format!("{own} ({side})") };
    Some(Part { name, duties: proposes.into_iter().chain(does).chain(does_all).collect() })
}

/// `Task, Bid (with discharge)`
pub(super) fn flow_words(Flow { tie, data, .. }: &Flow) -> String {
    if data.is_empty() { (*tie).to_owned() } else { format!("{} ({tie})", data.join(", ")) }
}
