//! The order in which relations can be evaluated, and which of them last only a step.

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

use super::builtins::is_built_in;
use super::program::{Program, Provenance, RelationId, Stratum};
use super::rule::{Literal, Rule};
use crate::syntax::Diagnostic;
use crate::syntax::tree::RelationKind;

/// An edge runs from a relation to each that its rules read.
fn dependencies(program: &Program) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    program.relations.iter().for_each(|_| _ = graph.add_node(()));
    for rule in program.rules.iter().filter(|rule| rule.effect.is_none()) {
        graph.extend_with_edges(rule.atoms().map(|atom| (node(rule.head.relation), node(atom.relation))));
    }
    graph
}

fn node(relation: RelationId) -> NodeIndex {
    NodeIndex::new(relation.0)
}

pub(super) fn stratify(program: &mut Program) {
    let graph = dependencies(program);
    program.strata.clear();
    // Components come out with what they read before them.
    for (stratum, mut component) in kosaraju_scc(&graph).into_iter().enumerate() {
        component.sort_unstable();
        component.iter().for_each(|member| program.relations[member.index()].stratum = stratum);
        let read = component.iter().flat_map(|&member| graph.neighbors(member));
        let mut inputs: Vec<_> = read.map(|input| program.relations[input.index()].stratum).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let is_recursive = inputs.pop_if(|input| *input == stratum).is_some();
        let relations = component.iter().map(|member| RelationId(member.index())).collect();
        program.strata.push(Stratum { relations, is_recursive, inputs });
    }
}

/// Reports each stratum in which a relation negates or aggregates itself.
pub(super) fn check_cycles(program: &Program) -> Vec<Diagnostic> {
    let graph = dependencies(program);
    let cycle_in = |stratum| {
        program.rules_of(stratum).map(|rule| &program[rule]).find_map(|rule| {
            rule.body.iter().filter(|literal| literal.nested().is_some()).find_map(|literal| {
                let inside = literal.atoms().into_iter().find(|atom| program[atom.relation].stratum == stratum)?;
                cycle(program, &graph, rule, literal, inside.relation)
            })
        })
    };
    (0..program.strata.len()).filter_map(cycle_in).collect()
}

/// Each relation that a user's rule in these strata reads, with the rule and the condition. Written rules come first.
fn read_by_users(program: &Program, strata: Vec<usize>) -> Vec<(&Rule, &Literal, RelationId)> {
    let rules = strata.into_iter().flat_map(|stratum| program.rules_of(stratum)).map(|rule| &program[rule]);
    let mut read = Vec::new();
    for rule in rules.filter(|rule| !is_built_in(&program.sources[rule.span.source])) {
        for literal in &rule.body {
            read.extend(literal.atoms().into_iter().map(|atom| (rule, literal, atom.relation)));
        }
    }
    read.sort_by_key(|(rule, ..)| rule.is_lowered());
    read
}

/// The error for a condition that reads `inside`. If a built-in has it, the error is at a user's rule on the way back.
fn cycle(
    program: &Program,
    graph: &DiGraph<(), ()>,
    rule: &Rule,
    literal: &Literal,
    inside: RelationId,
) -> Option<Diagnostic> {
    let path = |from, to| Some(astar(graph, node(from), |it| it == node(to), |_| 1, |_| 0)?.1);
    let by_user = |(own, condition, read): (&Rule, &Literal, RelationId)| {
        let back = [path(inside, own.head.relation)?, path(read, rule.head.relation)?].concat();
        Some((own.is_lowered(), condition.span, back))
    };
    let is_ours = is_built_in(&program.sources[literal.span.source]);
    let users = read_by_users(program, if is_ours { vec![program[inside].stratum] } else { Vec::new() });
    let (span, back) = match users.into_iter().filter_map(by_user).min_by_key(|it| (it.0, it.2.len())) {
        Some((_, span, back)) => (span, back),
        None => (literal.span, path(inside, rule.head.relation)?),
    };
    let (through, word) = match literal.aggregate() {
        Some(aggregate) => ("aggregation", aggregate.function.name()),
        None if literal.nested().is_some_and(|nested| nested.is_for_all) => ("negation", "for all"),
        None => ("negation", "not"),
    };
    let path: Vec<_> = back.iter().map(|step| program.relations[step.index()].name.as_str()).collect();
    let head = &program[rule.head.relation].name;
    let message = format!("a cycle through {through}: {head} -> {word} {}", path.join(" -> "));
    let help = format!("`{}` must be complete before `{word}` can read it, so it cannot depend on `{head}`", path[0]);
    Some(program.error_at(span, "unstratified", message).help(help))
}

/// Makes an event of each relation that reads one.
pub(super) fn infer_events(program: &mut Program) -> Vec<Diagnostic> {
    let (mut problems, mut blamed) = (Vec::new(), std::collections::HashSet::new());
    for stratum in 0..program.strata.len() {
        let Stratum { relations, inputs, .. } = &program.strata[stratum];
        let read = inputs.iter().map(|&input| &program.strata[input].relations[0]).chain(relations);
        let Some(event) = read.copied().find(|&relation| program[relation].kind == RelationKind::Event) else {
            continue;
        };
        for id in relations.clone() {
            let relation = &program[id];
            if relation.provenance == Provenance::Declared && relation.kind == RelationKind::View {
                let message = format!("the view `{}` depends on the event `{}`", relation.name, program[event].name);
                let help = "an event is true only during a step: declare this an event, or keep what it needs in state";
                let in_built_in = is_built_in(&program.sources[relation.span.source]);
                let users = read_by_users(program, program.reached_from(in_built_in.then_some(stratum)));
                let cause = users.into_iter().find(|(.., read)| program[*read].kind == RelationKind::Event);
                problems.push(match cause {
                    // One condition can reach many views of a built-in, and the first says enough.
                    Some((_, literal, _)) if !blamed.insert(literal.span) => {
                        program[id].kind = RelationKind::Event;
                        continue;
                    }
                    Some((_, literal, _)) => program
                        .error_at(literal.span, "view_of_event", message)
                        .help("an event is true only during a step: keep what this rule needs in state"),
                    None => program.error_at(relation.span, "view_of_event", message).help(help),
                });
            }
            program[id].kind = RelationKind::Event;
        }
    }
    problems
}

/// An effect with no event to prompt it would be applied afresh to the whole state at every step.
pub(super) fn check_effects(program: &Program) -> Vec<Diagnostic> {
    let is_prompted = |rule: &Rule| {
        rule.body.iter().filter_map(Literal::atom).any(|atom| program[atom.relation].kind == RelationKind::Event)
    };
    let idle = program.rules.iter().filter(|rule| rule.effect.is_some() && !is_prompted(rule));
    idle.map(|rule| {
        let problem = program.error_at(rule.span, "effect_without_event", "no event says when this effect happens");
        problem.help("add an event to its body or, for something that is always true, drop the sign")
    })
    .collect()
}
