//! The grammar of terms.
//!
//! The functions by which one term holds another call each other directly, not through combinators, and do little
//! else. Unoptimised, each combinator takes a stack frame, and the deepest term has to fit in a thread of 2 MiB.

use std::collections::BTreeSet;

use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{Err, Parser};

use super::grammar::Grammar;
use super::lexer::any_token;
use super::numbers;
use super::tokens::{self, Parsed, expect, keyword, refuse, skip_space, symbol};
use super::tree::{Aggregate, Function, Term, TermForm, Word, precedence};
use crate::values::{Name, Operator, Value, starts_variable};

impl Grammar {
    /// A term with its arithmetic.
    pub fn term<'a>(&self, input: &'a str) -> Parsed<'a, Term> {
        let (rest, first) = self.operand(input)?;
        self.operations(first, 0, rest)
    }

    /// The term that a condition starts with.
    pub(super) fn start_of_condition<'a>(&self, input: &'a str) -> Parsed<'a, Term> {
        let outer = self.condition_depth.replace(Some(self.depth.get()));
        let outcome = self.term(input);
        self.condition_depth.set(outer);
        outcome
    }

    /// A term that spells a value: no variables and no arithmetic.
    pub fn value<'a>(&self, input: &'a str) -> Parsed<'a, Value> {
        let (rest, term) = self.operand(input)?;
        term.to_value().map(|value| (rest, value)).or_else(|part| {
            let from = |offset: u32| &input[input.len() - (self.length - offset as usize)..];
            let message = match &part.form {
                TermForm::Variable(name) => format!("`{name}` reads as a variable: as text it is written \"{name}\""),
                _ => "only a plain value can stand here".to_owned(),
            };
            refuse(from(part.span.start), from(part.span.end), message)
        })
    }

    /// Extends `left` with the operators that bind more tightly than `floor`.
    fn operations<'a>(&self, left: Term, floor: u8, input: &'a str) -> Parsed<'a, Term> {
        let Some((rest, operator)) = operator(input).ok().filter(|(_, operator)| precedence(*operator) > floor) else {
            return Ok((input, left));
        };
        self.nested(1, input, || {
            let (rest, right) = expect("a term", |input| self.operand(input))(rest)?;
            let (rest, right) = self.operations(right, precedence(operator), rest)?;
            let span = left.span.to(right.span);
            let form = TermForm::Arithmetic(Box::new(left), operator, Box::new(right));
            self.operations(Term { form, span }, floor, rest)
        })
    }

    /// A term with no operator outside its brackets.
    pub fn operand<'a>(&self, input: &'a str) -> Parsed<'a, Term> {
        let input = skip_space(input);
        let outcome = self.nested(1, input, || match input.as_bytes() {
            [b'(', ..] => self.bracketed(&input[1..]),
            [b'[', ..] => self.list(&input[1..]),
            [b'{', ..] => self.record(&input[1..]),
            [b'f', b'"', ..] => self.format(input),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => self.number(input),
            [b'-', ..] => self.negative(input),
            [b'?', ..] => self.hole(&input[1..]),
            [b'@', ..] => self.call(input),
            _ if input.starts_with(starts_variable) => variable(input),
            _ => self.named(input),
        });
        outcome.map(|(rest, form)| (rest, Term { form, span: self.span(input, rest) }))
    }

    pub fn required_term<'a>(&self, input: &'a str) -> Parsed<'a, Term> {
        self.term(input).map_err(|error| tokens::made_final(error, "a term", input))
    }

    fn number<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        // A condition is read as a term, so its arguments are two levels below where it starts.
        let is_column = self.condition_depth.get().is_some_and(|start| self.depth.get() == start + 2);
        let (rest, number) = numbers::unambiguous(self.origin, is_column, input)?;
        Ok((rest, TermForm::Scalar(number.into())))
    }

    fn bracketed<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        self.required_term(input).and_then(|(rest, inner)| Ok((expect("`)`", symbol(")"))(rest)?.0, inner.form)))
    }

    /// `-X`, which is `0 - X`.
    fn negative<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        let (rest, negated) = expect("a term", |input| self.operand(input))(&input[1..])?;
        let zero = Term { form: TermForm::Scalar(0.into()), span: self.span(input, &input[1..]) };
        Ok((rest, TermForm::Arithmetic(Box::new(zero), Operator::Subtract, Box::new(negated))))
    }

    fn hole<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        let (rest, name) = expect("the name of a hole", tokens::lower_word)(input)?;
        let name = Term { form: TermForm::Scalar(name.into()), span: self.span(input, rest) };
        Ok((rest, TermForm::Compound("?".into(), vec![name])))
    }

    fn call<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        let (rest, name) = expect("the name of a function", tokens::lower_word)(&input[1..])?;
        if name == "policy" {
            // It labels the next rule, so a full stop is what is missing.
            return nom::combinator::fail().parse(input);
        }
        let name = Word { text: name.into(), span: self.span(input, rest) };
        let (rest, arguments) = self.arguments(rest).map_err(|error| tokens::made_final(error, "`(`", rest))?;
        Ok((rest, TermForm::Call(name, arguments)))
    }

    /// Text, a constant, a compound or an aggregate.
    fn named<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        let (rest, name) = tokens::name(input)?;
        if skip_space(rest).starts_with('(') {
            return self.arguments(rest).map(|(rest, arguments)| (rest, TermForm::Compound(name, arguments)));
        }
        let bare = &input[..input.len() - rest.len()];
        let function = Function::ALL.into_iter().find(|function| function.name() == bare);
        // An action's condition may end in the word `list`, before the braces around its parts.
        let is_sure = |function| matches!(function, Function::Count | Function::Sum | Function::Min | Function::Max);
        if let (Some(function), Ok((rest, _))) = (function, symbol("{")(rest))
            && (is_sure(function) || has_value(rest) || !has_part(rest))
        {
            return self.nested(10, input, || self.aggregate(function, rest));
        }
        let value = match bare {
            "null" => Value::Null,
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            _ => Value::Text(name),
        };
        Ok((rest, TermForm::Scalar(value)))
    }

    /// `(a, b)`
    pub fn arguments<'a>(&self, input: &'a str) -> Parsed<'a, Vec<Term>> {
        let (rest, _) = symbol("(")(input)?;
        if let Ok((rest, _)) = symbol(")")(rest) {
            return Ok((rest, Vec::new()));
        }
        let (rest, arguments) = commas(|input| self.required_term(input), rest)?;
        Ok((expect("`,` or `)`", symbol(")"))(rest)?.0, arguments))
    }

    fn list<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        if let Ok((rest, _)) = symbol("]")(input) {
            return Ok((rest, TermForm::List(Vec::new(), None)));
        }
        let (rest, items) = commas(|input| self.required_term(input), input)?;
        let (rest, tail) = match skip_space(rest).strip_prefix('|') {
            Some(after) => self.required_term(after).map(|(rest, tail)| (rest, Some(Box::new(tail))))?,
            None => (rest, None),
        };
        Ok((expect("`,` or `]`", symbol("]"))(rest)?.0, TermForm::List(items, tail)))
    }

    fn record<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        let (mut fields, mut keys, mut rest) = (Vec::new(), BTreeSet::new(), input);
        loop {
            if let Ok((after, (dots, _))) = (opt(symbol("..")), symbol("}")).parse(rest) {
                return Ok((after, TermForm::Record { fields, open: dots.is_some() }));
            }
            let (after, key) = expect("a key", tokens::name)(rest)?;
            if !keys.insert(key.clone()) {
                return refuse(rest, after, format_args!("the key {} is given twice", Name(&key)));
            }
            let (after, field) = self.required_term(expect("`:`", symbol(":"))(after)?.0)?;
            fields.push((key, field));
            rest = if symbol("}")(after).is_ok() { after } else { expect("`,` or `}`", symbol(","))(after)?.0 };
        }
    }

    fn format<'a>(&self, input: &'a str) -> Parsed<'a, TermForm> {
        let (mut pieces, mut rest) = (Vec::new(), &input[2..]);
        loop {
            let (after, text) = tokens::characters(rest, &['"', '{'])?;
            if !text.is_empty() {
                pieces.push(Term { form: TermForm::Scalar(Value::Text(text)), span: self.span(rest, after) });
            }
            if let Some(after) = after.strip_prefix('"') {
                return Ok((after, TermForm::Format(pieces)));
            }
            let Some(inside) = after.strip_prefix('{') else {
                return refuse(input, after, "this text has no closing quote on its line");
            };
            let (after, piece) = self.required_term(inside)?;
            pieces.push(piece);
            rest = expect("`}`", symbol("}"))(after)?.0;
        }
    }

    fn aggregate<'a>(&self, function: Function, input: &'a str) -> Parsed<'a, TermForm> {
        // Looking ahead for the colon, rather than trying both readings, keeps nested aggregates linear.
        let (rest, (function, value)) =
            if has_value(input) { self.aggregated(function, input)? } else { (input, (function, None)) };
        let (rest, body) = self.body(rest)?;
        if value.is_none() && function != Function::Count {
            let name = function.name();
            return refuse(input, rest, format_args!("`{name}` needs a value, as in `{name} {{ N : price(_, N) }}`"));
        }
        let (rest, _) = expect("`,` or `}`", symbol("}"))(rest)?;
        Ok((rest, TermForm::Aggregate(Box::new(Aggregate { function, value, body }))))
    }

    /// `Value :`, or `Value by Key :`, which makes another function of `min` or `max`.
    fn aggregated<'a>(&self, function: Function, input: &'a str) -> Parsed<'a, (Function, Option<Term>)> {
        let (rest, value) = self.required_term(input)?;
        let Ok((after, _)) = keyword("by")(rest) else {
            return Ok((expect("`:`", symbol(":"))(rest)?.0, (function, Some(value))));
        };
        let function = match function {
            Function::Min => Function::MinBy,
            Function::Max => Function::MaxBy,
            _ => return refuse(rest, after, "only `min` and `max` take `by`"),
        };
        let (rest, key) = self.required_term(after)?;
        let pair = Term { span: value.span.to(key.span), form: TermForm::List(vec![key, value], None) };
        Ok((expect("`:`", symbol(":"))(rest)?.0, (function, Some(pair))))
    }
}

/// The tokens that are in no bracket of their own, each with the input after it. One that closes a bracket is among them.
pub(super) fn outside_brackets(input: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut depth = 0;
    std::iter::successors(any_token(input).ok(), |(rest, _)| any_token(rest).ok()).filter(move |it| {
        let is_outside = depth == 0;
        match it.1 {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth > 0 => depth -= 1,
            _ => {}
        }
        is_outside
    })
}

/// Whether a `:` comes before the first `,` or `}` outside brackets.
fn has_value(input: &str) -> bool {
    let first = outside_brackets(input).find(|(_, token)| [":", ":-", ",", ")", "]", "}"].contains(token));
    first.is_some_and(|(_, token)| token.starts_with(':'))
}

/// Whether braces that open before this input are empty, or start with a part of an action.
fn has_part(input: &str) -> bool {
    alt((symbol("}"), preceded(any_token, keyword("does")))).parse(input).is_ok()
}

/// One or more items with commas between.
pub(super) fn commas<'a, T>(mut item: impl FnMut(&'a str) -> Parsed<'a, T>, input: &'a str) -> Parsed<'a, Vec<T>> {
    let (mut items, mut start, mut rest) = (Vec::new(), Some(input), input);
    while let Some(input) = start {
        match item(input) {
            Ok((after, next)) => {
                items.push(next);
                (start, rest) = (skip_space(after).strip_prefix(','), after);
            }
            Err(Err::Error(_)) if !items.is_empty() => break,
            Err(error) => return Err(error),
        }
    }
    Ok((rest, items))
}

fn variable(input: &str) -> Parsed<'_, TermForm> {
    tokens::variable
        .map(|name| if name == "_" { TermForm::Wildcard } else { TermForm::Variable(name.into()) })
        .parse(input)
}

pub(super) fn operator(input: &str) -> Parsed<'_, Operator> {
    let rest = skip_space(input);
    let operator = match rest.as_bytes().first() {
        Some(b'+') => Operator::Add,
        Some(b'-') => Operator::Subtract,
        Some(b'*') => Operator::Multiply,
        Some(b'/') => Operator::Divide,
        Some(b'm') => return keyword("mod").map(|_| Operator::Modulo).parse(rest),
        _ => return nom::combinator::fail().parse(rest),
    };
    Ok((&rest[1..], operator))
}
