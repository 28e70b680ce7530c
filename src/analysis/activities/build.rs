//! Builds syntax trees in a notation close to that of rule files.
//!
//! `atom!(open(conversation, _, add(debtor, creditor, action)))` is an atom. A name before brackets is the
//! relation or compound of that name, `_` is a wildcard, and any other name is a Rust variable that holds a term. A
//! longer Rust expression goes in brackets of its own. Nothing has a place until it is added to an [`Output`].

use crate::syntax::tree::{Atom, Comparison, Literal, LiteralForm, Rule, Statement, Term, TermForm, Word};
use crate::syntax::{SourceId, Span};
use crate::values::{MAX_DEPTH, Text, Value};

const UNPLACED: Span = Span { source: SourceId::LOOSE, start: 0, end: 0 };

macro_rules! term {
    (_) => { build::wildcard() };
    ($name:ident($($first:tt $(($($inner:tt)*))?),*)) => {
        build::compound(stringify!($name), vec![$(build::term!($first $(($($inner)*))?)),*])
    };
    ($term:expr) => { Term::clone(&$term) };
}

macro_rules! atom {
    ($name:ident($($first:tt $(($($inner:tt)*))?),*)) => {
        build::relation(stringify!($name), vec![$(build::term!($first $(($($inner)*))?)),*])
    };
}

/// The pieces of an `f"..."` text: each is a string as for `format!`, or a term in brackets.
macro_rules! pieces {
    (@ ($($term:tt)*)) => { build::term!($($term)*) };
    (@ $text:literal) => { build::value(format!($text).as_str()) };
    ($($piece:tt)*) => { vec![$(build::pieces!(@ $piece)),*] };
}

pub(super) use {atom, pieces, term};

pub(super) fn of(form: TermForm) -> Term {
    Term { form, span: UNPLACED }
}

pub(super) fn wildcard() -> Term {
    of(TermForm::Wildcard)
}

pub(super) fn variable(name: impl Into<Text>) -> Term {
    of(TermForm::Variable(name.into()))
}

pub(super) fn value(value: impl Into<Value>) -> Term {
    of(TermForm::Scalar(value.into()))
}

pub(super) fn compound(name: &str, arguments: Vec<Term>) -> Term {
    of(TermForm::Compound(name.into(), arguments))
}

pub(super) fn list(items: Vec<Term>) -> Term {
    of(TermForm::List(items, None))
}

/// `?name`
pub(super) fn hole(name: &str) -> Term {
    compound("?", vec![value(name)])
}

pub(super) fn has_hole(term: &Term) -> bool {
    matches!(&term.form, TermForm::Compound(name, _) if name == "?") || term.parts().into_iter().any(has_hole)
}

pub(super) fn relation(name: &str, arguments: Vec<Term>) -> Atom {
    Atom { relation: word(name), arguments, span: UNPLACED }
}

pub(super) fn word(text: &str) -> Word {
    Word { text: text.into(), span: UNPLACED }
}

fn literal(form: LiteralForm) -> Literal {
    Literal { form, span: UNPLACED }
}

pub(super) fn holds(atom: Atom) -> Literal {
    literal(LiteralForm::Atom(atom))
}

/// `not atom`
pub(super) fn not(atom: Atom) -> Literal {
    literal(LiteralForm::Not(Box::new(holds(atom))))
}

/// `not (condition, ...)`
pub(super) fn not_all(body: impl Into<Vec<Literal>>) -> Literal {
    literal(LiteralForm::NotAll(body.into()))
}

pub(super) fn equal(left: &Term, right: &Term) -> Literal {
    literal(LiteralForm::Compare(left.clone(), Comparison::Equal, right.clone()))
}

/// `term is kind`
pub(super) fn is(term: &Term, kind: &Word) -> Literal {
    literal(LiteralForm::Is(term.clone(), kind.clone()))
}

/// `item in list`
pub(super) fn member(item: &Term, list: &Term) -> Literal {
    literal(LiteralForm::In(item.clone(), list.clone()))
}

/// A name that the author wrote keeps its place, and so means what it does in the author's file even if it is weak.
fn place_word(word: &mut Word, span: Span) {
    if word.span == UNPLACED {
        word.span = span;
    }
}

/// The statements built so far, each with the span of the declaration that it comes from.
#[derive(Default)]
pub(super) struct Output {
    pub statements: Vec<(Span, Statement)>,
    /// The declarations that came to a term deeper than any that can be written.
    pub too_deep: Vec<Span>,
    /// Whether rules may read what `pfp` says of legs, lapses and dormant commitments. The text in a store may be older.
    pub knows_deals: bool,
}

impl Output {
    /// `kind name = pattern.`
    pub fn kind(&mut self, span: Span, name: &str, mut pattern: Term) {
        self.place_term(&mut pattern, span, 1);
        self.statements.push((span, Statement::Kind(Word { text: name.into(), span }, vec![pattern])));
    }

    /// A rule or, with no body, a fact.
    pub fn rule(&mut self, span: Span, mut head: Atom, body: impl IntoIterator<Item = Literal>) {
        let mut body: Vec<_> = body.into_iter().collect();
        self.place_atom(&mut head, span, 0);
        body.iter_mut().for_each(|literal| self.place_literal(literal, span, 0));
        let rule = Rule { doc: None, policy: None, effect: None, head, body, span, is_lowered: true };
        self.statements.push((span, Statement::Rule(rule)));
    }

    fn place_atom(&mut self, atom: &mut Atom, span: Span, depth: usize) {
        atom.span = span;
        place_word(&mut atom.relation, span);
        atom.arguments.iter_mut().for_each(|argument| self.place_term(argument, span, depth + 1));
    }

    fn place_literal(&mut self, literal: &mut Literal, span: Span, depth: usize) {
        literal.span = span;
        match &mut literal.form {
            LiteralForm::Atom(atom) => self.place_atom(atom, span, depth),
            LiteralForm::Not(inner) => self.place_literal(inner, span, depth),
            LiteralForm::NotAll(body) => body.iter_mut().for_each(|inner| self.place_literal(inner, span, depth)),
            LiteralForm::Either(all) => all.iter_mut().flatten().for_each(|it| self.place_literal(it, span, depth)),
            LiteralForm::ForAll(cases, conclusion) => {
                cases.iter_mut().chain(conclusion).for_each(|inner| self.place_literal(inner, span, depth));
            }
            LiteralForm::Test(call) => self.place_term(call, span, depth + 1),
            LiteralForm::Compare(left, _, right) | LiteralForm::In(left, right) => {
                [left, right].into_iter().for_each(|side| self.place_term(side, span, depth + 1));
            }
            LiteralForm::Is(term, kind) => {
                place_word(kind, span);
                self.place_term(term, span, depth + 1);
            }
        }
    }

    fn place_term(&mut self, term: &mut Term, span: Span, depth: usize) {
        term.span = span;
        if depth > MAX_DEPTH {
            return self.too_deep.extend((self.too_deep.last() != Some(&span)).then_some(span));
        }
        if let TermForm::Aggregate(aggregate) = &mut term.form {
            aggregate.value.iter_mut().for_each(|value| self.place_term(value, span, depth + 1));
            aggregate.body.iter_mut().for_each(|inner| self.place_literal(inner, span, depth));
        }
        term.parts_mut().into_iter().for_each(|part| self.place_term(part, span, depth + 1));
    }
}
