//! The values that make a `never` property true in a state.

use std::collections::BTreeSet;

use super::scenario::Scenario;
use super::simulator::Simulator;
use crate::analysis::program::Program;
use crate::analysis::rule::{Literal, Rule, Term, VariableOrigin};
use crate::values::Value;

/// ` with T = 2, as now(2)`: the least way in which a rule of the property holds in the loaded state.
pub(super) fn evidence(scenario: &Scenario, simulator: &mut Simulator, name: &Value) -> Option<String> {
    let program = &scenario.rules.0;
    let rules = program[scenario.relations.never].rules.iter().map(|&rule| &program[rule]);
    rules
        .filter(|rule| rule.head.arguments == [Term::Value(name.clone())])
        .find_map(|rule| words(program, rule, simulator))
}

fn words(program: &Program, rule: &Rule, simulator: &mut Simulator) -> Option<String> {
    let mut named = BTreeSet::new();
    rule.body.iter().for_each(|literal| literal.each_variable(&mut |variable| _ = named.insert(variable)));
    named.retain(|&variable| rule.variables[variable].origin == VariableOrigin::Named);
    let atoms: Vec<_> = rule.body.iter().filter_map(Literal::atom).collect();
    let rows = atoms.iter().flat_map(|atom| atom.arguments.iter().cloned());
    let output: Vec<_> = named.iter().copied().map(Term::Var).chain(rows).collect();
    let mut values = simulator.solve(&rule.body, rule.variables.len(), &output).ok()?.into_iter().min()?.into_iter();
    let bindings =
        named.iter().zip(values.by_ref()).map(|(&it, value)| format!("{} = {value}", rule.variables[it].name));
    let bindings = bindings.collect::<Vec<_>>().join(", ");
    let rows = atoms.iter().map(|atom| match atom.arguments.len() {
        0 => program[atom.relation].name.to_string(),
        arity => Value::compound(program[atom.relation].name.clone(), values.by_ref().take(arity)).to_string(),
    });
    let rows = rows.collect::<Vec<_>>().join(", ");
    let parts = [(" with ", bindings), (", as ", rows)].into_iter().filter(|(_, part)| !part.is_empty());
    Some(parts.map(|(lead, part)| lead.to_owned() + &part).collect())
}
