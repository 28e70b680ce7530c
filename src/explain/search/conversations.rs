//! Which conversations, and which agents in them, to replay for the questions that the present leaves open.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use super::agenda::{Job, Task};
use super::context::absent_node;
use super::graph::ProofGraph;
use super::scope::{Pattern, as_value};
use super::solver::{MOST_NEAREST, UNPACKING};
use crate::analysis::rule::Term;
use crate::conversation::{Error, MAIN, View};
use crate::explain::explanation::Reason;
use crate::explain::nearness::Mentions;
use crate::log::editions::Editions;
use crate::log::locality::Pair;
use crate::values::Text;

/// Groups tasks by the conversation whose replay they need. Under `None` are those that need every conversation.
///
/// A question about state that names no conversation is put to those whose utterances have most to do with it.
pub(super) fn by_conversation(
    view: &mut View<'_>,
    editions: &Editions,
    graph: &mut ProofGraph,
    tasks: Vec<Task>,
) -> Result<BTreeMap<Option<Text>, Vec<Task>>, Error> {
    let locality = &editions.locality;
    if !locality.keeps_to_conversations() {
        return Ok([(None, tasks)].into());
    }
    let (program, mut unnamed) = (editions.program(editions.present()), Vec::new());
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for task in tasks {
        let named = match &task.job {
            Job::Addition(relation, row, _) => locality.column(program, *relation).map(|column| &row[column]),
            Job::Absence(pattern) => match locality.column(program, pattern.relation) {
                Some(column) if as_value(&pattern.arguments[column]).is_none() => {
                    unnamed.push((pattern.clone(), column, task));
                    continue;
                }
                column => column.and_then(|column| as_value(&pattern.arguments[column])),
            },
            _ => None,
        };
        // No utterance bears on a relation that no step changes, so a conversation with no name serves.
        groups.entry(Some(named.map(|name| name.to_plain_text()).unwrap_or_default())).or_default().push(task);
    }
    let mut spent = 0;
    for (pattern, column, Task { node, level, fuel, .. }) in unnamed {
        graph.nodes[node].reason = Reason::Nowhere;
        for conversation in nearest_conversations(view, &pattern, &mut spent)? {
            let (mut pattern, there) = (pattern.clone(), graph.nodes.len());
            pattern.arguments[column] = Term::Value(conversation.clone().into());
            graph.nodes.push(absent_node(program, &pattern));
            graph.nodes[node].obstacles.push(there);
            let task = Task { node: there, level: level + 1, fuel: fuel.clone(), job: Job::Absence(pattern) };
            groups.entry(Some(conversation)).or_default().push(task);
        }
    }
    Ok(groups)
}

/// The pairs of agents whose rows some tasks are about, unless one of them may be about anyone's.
pub(super) fn pairs_concerned(editions: &Editions, tasks: &[Task]) -> Option<BTreeSet<Pair>> {
    let (program, mut pairs) = (editions.program(editions.present()), BTreeSet::new());
    for task in tasks {
        let Pattern { relation, arguments, .. } = match &task.job {
            Job::Addition(relation, row, _) => Pattern::of_row(*relation, row.clone()),
            Job::Absence(pattern) => pattern.clone(),
            _ => return None,
        };
        if editions.locality.is_changed(&program[relation]) {
            pairs.insert(Pair::of_audience(&program[relation], &arguments)?);
        }
    }
    Some(pairs)
}

fn nearest_conversations(view: &mut View<'_>, pattern: &Pattern, spent: &mut u64) -> Result<Vec<Text>, Error> {
    let (ours, mut most, mut best) = (Mentions::of_pattern(&pattern.arguments), 0, Vec::<Text>::new());
    let mut outcome = Ok(());
    view.unrestricted().evaluate(|machine| machine.spend(*spent))?;
    view.each_said(None, |machine, said| {
        let theirs = Mentions::of_utterance(&said.utterance);
        let relevance = ours.shared_with(&theirs);
        if relevance >= most {
            best.retain(|other| relevance == most && *other != said.utterance.conversation);
            best.insert(0, said.utterance.conversation.clone());
            best.truncate(MOST_NEAREST);
            most = relevance;
        }
        outcome = machine.spend(UNPACKING * theirs.count());
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    outcome.map_err(|fault| view.engine().failure(fault))?;
    *spent = view.engine().last_work();
    Ok(if best.is_empty() { vec![MAIN.into()] } else { best })
}
