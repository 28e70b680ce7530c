//! The grammar of a rule's body.

use nom::Parser;
use nom::combinator::map_opt;

use super::terms::commas;
use super::tokens::{self, Parsed, expect, keyword, refuse, symbol};
use super::tree::{Atom, Comparison, Literal, LiteralForm, Term, TermForm, Word};
use super::{Grammar, Span};
use crate::values::{Value, starts_text};

impl Grammar {
    /// One or more conditions with commas between.
    pub fn body<'a>(&self, input: &'a str) -> Parsed<'a, Vec<Literal>> {
        commas(|input| self.literal(input), input)
    }

    pub fn atom<'a>(&self, input: &'a str) -> Parsed<'a, Atom> {
        let (rest, relation) = self.word(tokens::lower_word, input)?;
        let (rest, arguments) = nom::combinator::opt(|input| self.arguments(input)).parse(rest)?;
        Ok((rest, Atom { relation, arguments: arguments.unwrap_or_default(), span: self.span(input, rest) }))
    }

    fn literal<'a>(&self, input: &'a str) -> Parsed<'a, Literal> {
        let (rest, form) = match keyword("not")(input) {
            Ok((rest, _)) => self.nested(10, input, || self.negation(rest))?,
            Err(_) => self.positive(input)?,
        };
        Ok((rest, Literal { form, span: self.span(input, rest) }))
    }

    fn negation<'a>(&self, input: &'a str) -> Parsed<'a, LiteralForm> {
        match symbol("(")(input) {
            Ok((rest, _)) => {
                let (rest, body) = self.body(rest)?;
                Ok((expect("`,` or `)`", symbol(")"))(rest)?.0, LiteralForm::NotAll(body)))
            }
            Err(_) => self.literal(input).map(|(rest, literal)| (rest, LiteralForm::Not(Box::new(literal)))),
        }
    }

    /// An atom looks like a term, so read a term and let what follows decide.
    fn positive<'a>(&self, input: &'a str) -> Parsed<'a, LiteralForm> {
        let (rest, left) = expect("a condition", |input| self.start_of_condition(input))(input)?;
        if let Ok((rest, comparison)) = comparison(rest) {
            let (rest, right) = self.required_term(rest)?;
            return Ok((rest, LiteralForm::Compare(left, comparison, right)));
        }
        if let Ok((rest, _)) = keyword("in")(rest) {
            let (rest, list) = self.required_term(rest)?;
            return Ok((rest, LiteralForm::In(left, list)));
        }
        if let Ok((after, _)) = keyword("is")(rest) {
            return match self.word(tokens::lower_word, after) {
                Ok((_, kind)) if kind.text == "not" => refuse(rest, after, "`not` goes first, as in `not X is number`"),
                Ok((after, kind)) => Ok((after, LiteralForm::Is(left, kind))),
                Err(_) => refuse(rest, after, "`is` tests a kind, as in `X is number`; arithmetic is `Y = X + 1`"),
            };
        }
        match self.as_atom(left).filter(|_| tokens::skip_space(input).starts_with(starts_text)) {
            Some(atom) => Ok((rest, LiteralForm::Atom(atom))),
            None => expect("a comparison", nom::combinator::fail())(rest),
        }
    }

    fn as_atom(&self, Term { form, span }: Term) -> Option<Atom> {
        let (text, arguments) = match form {
            TermForm::Compound(name, arguments) => (name, arguments),
            TermForm::Scalar(Value::Text(name)) => (name, Vec::new()),
            _ => return None,
        };
        let name_span = Span { end: span.start + text.len() as u32, ..span };
        Some(Atom { relation: Word { text, span: name_span }, arguments, span })
    }
}

fn comparison(input: &str) -> Parsed<'_, Comparison> {
    let signs = nom::bytes::complete::take_while1(|c| "=<>!\\:".contains(c));
    let known = |signs| Comparison::ALL.into_iter().find(|comparison| comparison.symbol() == signs);
    map_opt(signs, known).parse(tokens::skip_space(input))
}
