//! What else an answer about a commitment tells: the rows that the rules' view `background` names for it.
//!
//! A proof of `obligation` ends at a `not`, and says nothing of the breach that started a penalty. Which rows do is for
//! the rules to say. Each is explained as if it had been asked about, in the same view.

use super::agenda::Fuel;
use super::context::ProofContext;
use super::scope::Pattern;
use crate::analysis::rule::Term;
use crate::conversation::vocabulary::{conversation_column, find};
use crate::engine::Outcome;
use crate::syntax::tree::RelationKind;
use crate::values::Value;

/// How many rows are told for one answer.
const MOST_ROWS: usize = 8;

/// Gives a root its background, if its statement names a debtor and an action of which there is any.
pub(super) fn add_background(context: &mut ProofContext<'_>, root: usize, asked: &Pattern) -> Outcome<()> {
    let program = context.program();
    let view = find(program, "background", 7, &[RelationKind::View]).filter(|&id| program[id].is_weak);
    let (Some(view), Some(sought)) = (view, sought(context, asked)) else { return Ok(()) };
    let mut given = Vec::new();
    for term in &sought {
        let value = if let Term::Value(value) = term { Some(value) } else { None };
        given.push(value.map(|value| context.solver.machine.terms_mut().intern(value)).transpose()?);
    }
    given.extend([None, None]);
    let found = context.solver.machine.select(view, &given)?;
    let mut rows: Vec<_> = found.iter().map(|row| context.solver.machine.terms().values(row)).collect();
    rows.retain(|row| sought.iter().zip(row).all(|(term, value)| term.admits(value)));
    rows.sort_unstable();
    for row in rows.iter().take(MOST_ROWS) {
        let Some((name, values)) = row[6].as_compound() else { continue };
        let Some(relation) = program.shared(name).filter(|&id| program[id].arity == values.len()) else { continue };
        let ids: Vec<_> = context.solver.machine.intern_row(values)?.iter().copied().map(Some).collect();
        let node = match context.solver.machine.holds(relation, &ids)? {
            true => context.fact(relation, values.to_vec(), &Fuel::NONE)?,
            false => context.absent(Pattern::of_row(relation, values.to_vec()), &Fuel::FULL.at_most(1))?,
        };
        if node != root {
            context.node(root).background.push(node);
        }
    }
    Ok(())
}

/// The first columns of `background` for a question: its relation, conversation, debtor, creditor and action.
fn sought(context: &ProofContext<'_>, asked: &Pattern) -> Option<[Term; 5]> {
    let relation = &context.program()[asked.relation];
    let column = |names: &[&str]| relation.columns.iter().position(|it| names.contains(&it.as_str()));
    let term = |column: Option<usize>| column.map_or(Term::Var(0), |column| asked.arguments[column].clone());
    let (debtor, action) = (term(column(&["Debtor", "Agent"])), term(column(&["Action"])));
    let is_named = matches!(debtor, Term::Value(_)) && !matches!(action, Term::Var(_));
    let name = Term::Value(Value::from(relation.name.clone()));
    (is_named && context.program().shared(&relation.name) == Some(asked.relation))
        .then(|| [name, term(conversation_column(relation)), debtor, term(column(&["Creditor"])), action])
}
