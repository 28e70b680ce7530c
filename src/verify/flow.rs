//! Where a value can go in the rules, from column to column, and what they do with it.

use std::collections::BTreeSet;

use super::relations::ScenarioRelations;
use crate::analysis::program::{Program, RelationId};
use crate::analysis::rule::{Computation, Condition, Literal, Rule, Term, Var};
use crate::syntax::tree::RelationKind;

pub(super) type Column = (RelationId, usize);

/// The conditions of a body, at any depth.
pub(super) fn literals(body: &[Literal]) -> Vec<&Literal> {
    let inner = body.iter().filter_map(Literal::nested).flat_map(|nested| literals(&nested.body));
    body.iter().chain(inner).collect()
}

/// Each argument of the atoms among some conditions, with its column.
pub(super) fn arguments<'a>(literals: &[&'a Literal]) -> Vec<(Column, &'a Term)> {
    let atoms = literals.iter().filter_map(|literal| literal.atom());
    atoms.flat_map(|atom| atom.arguments.iter().enumerate().map(|(at, term)| ((atom.relation, at), term))).collect()
}

pub(super) fn has_any(term: &Term, variables: &BTreeSet<Var>) -> bool {
    let mut found = false;
    term.each_variable(&mut |variable| found |= variables.contains(&variable));
    found
}

/// The columns that may hold a value from some sources, or text made from one.
pub(super) struct Flow(pub BTreeSet<Column>);

impl Flow {
    /// It follows atoms and formatted text. A caller has to reject any other use of a [`Flow::variables`].
    pub fn from(program: &Program, sources: impl IntoIterator<Item = Column>) -> Self {
        let (mut flow, mut size) = (Self(sources.into_iter().collect()), 0);
        while std::mem::replace(&mut size, flow.0.len()) < flow.0.len() {
            for rule in &program.rules {
                let variables = flow.variables(rule);
                let filled = rule.head.arguments.iter().enumerate().filter(|(_, term)| has_any(term, &variables));
                flow.0.extend(filled.map(|(at, _)| (rule.head.relation, at)));
            }
        }
        flow
    }

    /// The variables of a rule that may hold such a value.
    pub fn variables(&self, rule: &Rule) -> BTreeSet<Var> {
        let (literals, mut variables) = (literals(&rule.body), BTreeSet::new());
        for (_, term) in arguments(&literals).into_iter().filter(|(column, _)| self.0.contains(column)) {
            term.each_variable(&mut |variable| _ = variables.insert(variable));
        }
        while let Some(result) = literals.iter().find_map(|literal| match &literal.condition {
            Condition::Compute(result, Computation::Format(pieces)) if !variables.contains(result) => {
                pieces.iter().any(|piece| has_any(piece, &variables)).then_some(*result)
            }
            _ => None,
        }) {
            variables.insert(result);
        }
        variables
    }
}

/// Whether points that are beyond a bound stay so, whatever others are put before or after them.
///
/// That is so if nothing that leads to `spends` has a `not` or an aggregate over what the points give, and it only
/// hands their positions on.
pub(super) fn spending_only_grows(program: &Program, relations: &ScenarioRelations) -> bool {
    let reads = |relation: RelationId| program.reached_from([program[relation].stratum]);
    let varies = |relation: RelationId| {
        program[relation].kind == RelationKind::Event && reads(relation).contains(&program[relations.utters].stratum)
    };
    let positions = Flow::from(program, [(relations.utters, 0)]);
    let rules = reads(relations.spends).into_iter().flat_map(|stratum| program.rules_of(stratum));
    rules.map(|rule| &program[rule]).filter(|rule| varies(rule.head.relation)).all(|rule| {
        let (variables, literals) = (positions.variables(rule), literals(&rule.body));
        let is_blind = |(column, term): (Column, &Term)| match term {
            _ if !positions.0.contains(&column) => !has_any(term, &variables),
            Term::Var(_) => true,
            _ => false,
        };
        let is_monotone = |literal: &&Literal| {
            let mut uses_position = false;
            literal.each_variable(&mut |variable| uses_position |= variables.contains(&variable));
            literal.atom().is_some() || !uses_position && !literal.atoms().iter().any(|atom| varies(atom.relation))
        };
        // A number in place of a position might be that of another point, and so count once for two.
        let mut head = rule.head.arguments.iter().enumerate();
        head.all(|(at, term)| {
            !positions.0.contains(&(rule.head.relation, at))
                || has_any(term, &variables)
                || matches!(term, Term::Value(value) if value.as_text().is_some())
        }) && literals.iter().all(is_monotone)
            && arguments(&literals).into_iter().all(is_blind)
    })
}
