//! The grammar of a rule's body.

use nom::Parser;
use nom::combinator::map_opt;

use super::terms::{commas, operator, outside_brackets};
use super::tokens::{self, Parsed, expect, keyword, refuse, symbol};
use super::tree::{Atom, Comparison, Literal, LiteralForm, Term, TermForm, Word};
use super::{Grammar, Span};
use crate::values::{Value, starts_text};

impl Grammar {
    /// One or more conditions with commas between, or alternatives with `or` between.
    pub fn body<'a>(&self, input: &'a str) -> Parsed<'a, Vec<Literal>> {
        let (mut rest, mut groups) = commas(|input| self.group(input), input)?;
        let (Ok((after_or, _)), first_or) = (keyword("or")(rest), rest) else { return Ok((rest, groups.concat())) };
        let has_commas = groups.len() > 1;
        while let Ok((after, _)) = keyword("or")(rest) {
            let (after, alternative) = self.group(after)?;
            groups.push(alternative);
            rest = after;
        }
        if has_commas || symbol(",")(rest).is_ok() {
            let message = "`or` beside `,` can be read in two ways: write `a, (b or c)` or `(a, b) or c`";
            return refuse(first_or, after_or, message);
        }
        Ok((rest, vec![Literal { form: LiteralForm::Either(groups), span: self.span(input, rest) }]))
    }

    /// One condition, or a body in brackets.
    fn group<'a>(&self, input: &'a str) -> Parsed<'a, Vec<Literal>> {
        match symbol("(")(input) {
            Ok((inside, _)) if !starts_term(inside) => self.nested(10, input, || self.bracketed_body(inside)),
            _ => self.literal(input).map(|(rest, literal)| (rest, vec![literal])),
        }
    }

    fn bracketed_body<'a>(&self, input: &'a str) -> Parsed<'a, Vec<Literal>> {
        let (rest, body) = self.body(input)?;
        Ok((expect("`,` or `)`", symbol(")"))(rest)?.0, body))
    }

    pub fn atom<'a>(&self, input: &'a str) -> Parsed<'a, Atom> {
        let (rest, relation) = self.word(tokens::lower_word, input)?;
        let (rest, arguments) = nom::combinator::opt(|input| self.arguments(input)).parse(rest)?;
        Ok((rest, Atom { relation, arguments: arguments.unwrap_or_default(), span: self.span(input, rest) }))
    }

    fn literal<'a>(&self, input: &'a str) -> Parsed<'a, Literal> {
        let (rest, form) = match tokens::lower_word(input) {
            Ok((rest, "not")) => self.nested(10, input, || self.negation(rest))?,
            Ok((rest, "for")) if keyword("all")(rest).is_ok() => self.nested(20, input, || self.for_all(rest))?,
            _ => self.positive(input)?,
        };
        Ok((rest, Literal { form, span: self.span(input, rest) }))
    }

    fn negation<'a>(&self, input: &'a str) -> Parsed<'a, LiteralForm> {
        match symbol("(")(input) {
            Ok((rest, _)) => self.bracketed_body(rest).map(|(rest, body)| (rest, LiteralForm::NotAll(body))),
            Err(_) => self.literal(input).map(|(rest, literal)| (rest, LiteralForm::Not(Box::new(literal)))),
        }
    }

    fn for_all<'a>(&self, input: &'a str) -> Parsed<'a, LiteralForm> {
        let opening = expect("`{`, as in `for all { item(I) : in_stock(I) }`", (keyword("all"), symbol("{")))(input)?;
        let (rest, cases) = self.body(opening.0)?;
        let (rest, _) = expect("`,` or `:`, and then what holds in each case", symbol(":"))(rest)?;
        let (rest, conclusion) = self.body(rest)?;
        Ok((expect("`,` or `}`", symbol("}"))(rest)?.0, LiteralForm::ForAll(cases, conclusion)))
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
        if let TermForm::Call(..) = left.form {
            return Ok((rest, LiteralForm::Test(left)));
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

/// Whether a bracket that opens before this input is around a term, as in `(X + 1) * 2 > Y`, by what follows its end.
fn starts_term(inside: &str) -> bool {
    let Some(after) = outside_brackets(inside).find(|(_, token)| *token == ")").map(|(after, _)| after) else {
        return false;
    };
    comparison(after).is_ok() || operator(after).is_ok() || matches!(tokens::lower_word(after), Ok((_, "in" | "is")))
}

fn comparison(input: &str) -> Parsed<'_, Comparison> {
    let signs = nom::bytes::complete::take_while1(|c| "=<>!\\:".contains(c));
    let known = |signs| Comparison::ALL.into_iter().find(|comparison| comparison.symbol() == signs);
    map_opt(signs, known).parse(tokens::skip_space(input))
}
