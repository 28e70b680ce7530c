//! The patterns in declarations, and the variables of the rules that are made from them.

use std::collections::BTreeSet;

use super::build;
use crate::syntax::tree::{Atom, Literal, Term, TermForm, all_parts};
use crate::values::{Text, Value, continues_word, starts_text};

/// The first part of a term that is more than values, variables and wildcards.
pub(super) fn first_odd_part(term: &Term) -> Option<&Term> {
    match &term.form {
        TermForm::Arithmetic(..) | TermForm::Format(_) | TermForm::Call(..) | TermForm::Aggregate(_) => Some(term),
        TermForm::Record { open: true, .. } | TermForm::List(_, Some(_)) => Some(term),
        _ => term.parts().into_iter().find_map(first_odd_part),
    }
}

/// An action as the value that a commitment holds.
pub(super) fn as_term(action: &Atom) -> Term {
    let name = action.relation.text.clone();
    let form = match action.arguments.as_slice() {
        [] => TermForm::Scalar(Value::Text(name)),
        arguments => TermForm::Compound(name, arguments.to_vec()),
    };
    Term { form, span: action.span }
}

/// The variables and wildcards of a term, in order.
pub(super) fn leaves(term: &Term) -> Vec<&Term> {
    match term.form {
        TermForm::Variable(_) | TermForm::Wildcard => vec![term],
        _ => term.parts().into_iter().flat_map(leaves).collect(),
    }
}

pub(super) fn variable_name(term: &Term) -> Option<&Text> {
    if let TermForm::Variable(name) = &term.form { Some(name) } else { None }
}

/// The names of the variables of a term, in order.
pub(super) fn variables(term: &Term) -> Vec<Text> {
    leaves(term).into_iter().filter_map(variable_name).cloned().collect()
}

/// The variables that some conditions mention, wherever they stand.
pub(super) fn mentioned(body: &[Literal]) -> BTreeSet<Text> {
    all_parts(&[], body).1.into_iter().filter_map(variable_name).cloned().collect()
}

/// A pattern with a term of the caller's in place of each variable, and of each wildcard, which has no name.
pub(super) fn substitute(pattern: &Term, mut replacement: impl FnMut(Option<&Text>) -> Term) -> Term {
    let mut result = pattern.clone();
    let mut waiting = vec![&mut result];
    while let Some(term) = waiting.pop() {
        match term.form {
            TermForm::Variable(_) | TermForm::Wildcard => *term = replacement(variable_name(term)),
            _ => waiting.extend(term.parts_mut().into_iter().rev()),
        }
    }
    result
}

/// A pattern that matches the action whatever its inputs.
pub(super) fn any_inputs(action: &Atom) -> Term {
    as_term(&build::relation(&action.relation.text, vec![build::wildcard(); action.arguments.len()]))
}

/// Whether two terms are data of the same name and size.
pub(super) fn is_same_data(left: &TermForm, right: &TermForm) -> bool {
    match (left, right) {
        (TermForm::Compound(a, ours), TermForm::Compound(b, theirs)) => a == b && ours.len() == theirs.len(),
        (TermForm::Variable(_), _) | (_, TermForm::Variable(_)) => true,
        _ => std::mem::discriminant(left) == std::mem::discriminant(right),
    }
}

/// Hands out names that clash with none that an author used.
#[derive(Clone, Debug, Default)]
pub(super) struct Fresh(BTreeSet<String>);

impl Fresh {
    pub fn avoiding(taken: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(taken.into_iter().map(Into::into).collect())
    }

    fn name(&mut self, wanted: String) -> String {
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        std::iter::once(wanted.clone()).chain(numbered).find(|name| self.0.insert(name.clone())).unwrap_or(wanted)
    }

    /// A variable called after a word: `Bidder` for `bidder`.
    pub fn variable(&mut self, word: &str) -> Term {
        let mut letters = word.chars();
        let first = letters.next().filter(char::is_ascii_alphabetic).map(|first| first.to_ascii_uppercase());
        let wanted = first.map_or_else(|| format!("V{word}"), |first| format!("{first}{}", letters.as_str()));
        build::variable(self.name(wanted))
    }

    /// The name of a hole called after a variable: `due_date` for `DueDate`.
    pub fn hole(&mut self, variable: &str) -> String {
        let mut word = String::new();
        for letter in variable.trim_start_matches('_').chars() {
            if letter.is_uppercase() && word.ends_with(char::is_lowercase) {
                word.push('_');
            }
            word.extend(letter.to_lowercase().filter(|&lower| continues_word(lower)));
        }
        self.name(if word.starts_with(starts_text) { word } else { format!("value{word}") })
    }
}
