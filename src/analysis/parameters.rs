//! The parameters of a goal: variables that its caller gives values.
//!
//! A value takes its variable's place when the goal is lowered, after all parsing. So it is only ever data.

use std::collections::BTreeSet;

use crate::syntax::tree::{Comparison, Literal, LiteralForm, Term, TermForm, all_parts};
use crate::syntax::{Diagnostic, Diagnostics};
use crate::values::{Escaped, Text, Value};

/// Refuses a name that is given twice, and one that the goal lacks: a misspelt variable would match anything.
pub(super) fn check(goal: &[Literal], parameters: &[(Text, Value)]) -> Result<(), Diagnostics> {
    if parameters.is_empty() {
        return Ok(());
    }
    let terms = all_parts(&[], goal).1.into_iter();
    let variables: BTreeSet<_> =
        terms.filter_map(|term| if let TermForm::Variable(name) = &term.form { Some(name) } else { None }).collect();
    let mut given = BTreeSet::new();
    for (name, _) in parameters {
        if !variables.contains(name) {
            let problem =
                Diagnostic::error("unknown_parameter", format!("the goal has no variable `{}`", Escaped(name)))
                    .help("a parameter is a variable of the goal, so its name starts with a capital letter");
            return Err(problem.suggest(name, variables.iter().map(|it| it.as_str())).into());
        }
        if !given.insert(name) {
            return Err(Diagnostic::error("repeated_parameter", format!("`{name}` is given two values")).into());
        }
    }
    Ok(())
}

/// The goal as the search for misreadings should see it: each parameter has a value, but not one to be judged.
pub(super) fn as_bound(goal: &[Literal], parameters: &[(Text, Value)]) -> Vec<Literal> {
    let span = goal[0].span;
    let binding = |(name, _): &(Text, Value)| {
        let [variable, value] =
            [TermForm::Variable(name.clone()), TermForm::Scalar(Value::Null)].map(|form| Term { form, span });
        Literal { form: LiteralForm::Compare(variable, Comparison::Equal, value), span }
    };
    goal.iter().cloned().chain(parameters.iter().map(binding)).collect()
}
