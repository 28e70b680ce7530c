//! Which variables a body has as its own, rather than leaving them to the bodies inside it.

use std::collections::BTreeSet;

use crate::syntax::Span;
use crate::syntax::tree::{Comparison, Literal, LiteralForm, Term, TermForm, all_parts};
use crate::values::Text;

/// A variable, and one place where it is written.
type Mention<'a> = (&'a Text, Span);

fn mention(term: &Term) -> Option<Mention<'_>> {
    if let TermForm::Variable(name) = &term.form { Some((name, term.span)) } else { None }
}

/// Those outside any aggregate, in the order in which they are written.
pub(super) fn variables_of_term(term: &Term) -> Vec<Mention<'_>> {
    mention(term).into_iter().chain(term.parts().into_iter().flat_map(variables_of_term)).collect()
}

/// Of the variables of an `or`, a body has those that all alternatives have, and those that another condition mentions.
pub(super) fn variables_of_body(body: &[Literal]) -> Vec<Mention<'_>> {
    let own = |(position, literal)| {
        let is_beside = |(name, _): &Mention<'_>| {
            let others = [&body[..position], &body[position + 1..]].map(|others| all_parts(&[], others).1);
            others.into_iter().flatten().filter_map(mention).any(|other| other.0 == *name)
        };
        let mut found = variables_of_condition(literal, true);
        if let LiteralForm::Either(_) = literal.form {
            found.extend(variables_of_condition(literal, false).into_iter().filter(is_beside));
        }
        found
    };
    body.iter().enumerate().flat_map(own).collect()
}

/// The variables that stand where a condition, at any depth, may give them a value.
pub(super) fn given_by(head: &[Term], body: &[Literal]) -> BTreeSet<Text> {
    let patterns = all_parts(head, body).0.into_iter().flat_map(|literal| match &literal.form {
        LiteralForm::Atom(_) | LiteralForm::Compare(_, Comparison::Equal, _) => literal.parts().0,
        LiteralForm::In(item, _) => vec![item],
        _ => Vec::new(),
    });
    patterns.flat_map(variables_of_term).map(|(name, _)| name.clone()).collect()
}

fn variables_of_condition(literal: &Literal, needs_all_alternatives: bool) -> Vec<Mention<'_>> {
    let of = |inner| variables_of_condition(inner, needs_all_alternatives);
    match &literal.form {
        LiteralForm::NotAll(_) | LiteralForm::ForAll(..) => Vec::new(),
        LiteralForm::Either(alternatives) if needs_all_alternatives => {
            let each = alternatives.iter().map(|alternative| alternative.iter().flat_map(of).collect::<Vec<_>>());
            let common = each.reduce(|mut common, next| {
                common.retain(|(name, _)| next.iter().any(|other| other.0 == *name));
                common
            });
            common.unwrap_or_default()
        }
        _ => {
            let (terms, inner) = literal.parts();
            terms.into_iter().flat_map(variables_of_term).chain(inner.into_iter().flat_map(of)).collect()
        }
    }
}
