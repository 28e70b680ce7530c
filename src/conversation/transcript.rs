//! Utterances as people type them: `alice -> bob at 1: propose add(bob, alice, get_time) by 10`.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;
use std::sync::Arc;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{take_while_m_n, take_while1};
use nom::character::complete::char;
use nom::combinator::{eof, opt, peek};
use nom::multi::separated_list0;
use nom::sequence::{preceded, terminated};

use super::operation::Operation;
use super::spelling::{Spelt, SpeltAction};
use super::utterance::{MAIN, Point, Utterance};
use crate::syntax::numbers::{self, Origin};
use crate::syntax::tokens::{self, Parsed, expect, keyword, refuse, skip_space, symbol};
use crate::syntax::{Diagnostic, Diagnostics, Grammar, Source, SourceId, nearest};
use crate::values::{Date, Name, Number, Text, Value, parse_time, write_separated};

const POINTS: [&str; 6] = ["propose", "accept", "reject", "counter", "declare", "inform"];

pub(crate) fn parse_whole<T>(
    line: Source,
    parse: impl for<'a> Fn(&Grammar, &'a str) -> Parsed<'a, T>,
) -> Result<T, Box<Diagnostic>> {
    let line = Arc::new(line);
    let grammar = Grammar::new(SourceId::LOOSE, line.text(), Origin::Line);
    let end = (
        no_dropped_point,
        opt(alt((symbol("."), symbol(";")))),
        expect("the end of the line", |input| eof(skip_space(input))),
    );
    let parsed = terminated(|input| parse(&grammar, input), end).parse(line.text());
    parsed.map(|(_, result)| result).map_err(|error| Box::new(grammar.diagnose(&line, &error)))
}

/// Refuses a comment that reads as more of the line, as in `inform 10 % ; accept ...`.
fn no_dropped_point(input: &str) -> Parsed<'_, ()> {
    match input.trim_start().strip_prefix('%').filter(|comment| comment.trim_start().starts_with(';')) {
        Some(_) => numbers::refuse_at(
            input.trim_start(),
            "`%` starts a comment, which would drop the rest of this line: put it in quotes",
        ),
        None => Ok((input, ())),
    }
}

macro_rules! parsed_by {
    ($($target:ty: $parse:expr),+) => {$(
        impl FromStr for $target {
            type Err = Diagnostics;

            fn from_str(text: &str) -> Result<Self, Diagnostics> {
                parse_whole(Source::new("<text>", text), $parse).map_err(|problem| (*problem).into())
            }
        }
    )+};
}

parsed_by!(
    Value: |grammar, input| expect("a value", |input| grammar.value(input))(input),
    Operation: Grammar::operation,
    Point: Grammar::point,
    Utterance: |grammar, input| grammar.utterance(MAIN, input)
);

/// An agent or a conversation.
pub(crate) fn name(input: &str) -> Parsed<'_, Text> {
    match tokens::variable(input) {
        Ok((rest, word)) => {
            refuse(input, rest, format_args!("`{word}` reads as a variable: as a name it is written \"{word}\""))
        }
        Err(_) => expect("a name", tokens::name)(input),
    }
}

pub(crate) fn time(input: &str) -> Parsed<'_, Number> {
    let digits = |count| take_while_m_n(count, count, |c: char| c.is_ascii_digit());
    let date =
        preceded(peek((digits(4), char('-'))), take_while1(|c: char| c.is_ascii_alphanumeric() || ":.+-".contains(c)));
    let start = skip_space(input);
    // A colon or full stop after a bare date belongs to the line.
    let bare = date.map(|text: &str| text.trim_end_matches([':', '.'])).parse(start);
    let bare = bare.map(|(_, text): (_, &str)| (&start[text.len()..], Text::from(text)));
    match bare.or_else(|_: nom::Err<tokens::Mistake<'_>>| tokens::quoted(input)) {
        Ok((rest, text)) => parse_time(&text).map_or_else(|cause| refuse(input, rest, cause), |time| Ok((rest, time))),
        Err(_) => expect("a time", |input| numbers::unambiguous(Origin::Line, false, skip_space(input)))(input),
    }
}

fn json(input: &str) -> Parsed<'_, Option<crate::values::Meta>> {
    let (rest, text) = expect("JSON in quotes", tokens::quoted)(input)?;
    serde_json::from_str(&text).map_or_else(|cause| refuse(input, rest, cause), |json| Ok((rest, json)))
}

impl Grammar {
    pub(crate) fn utterance<'a>(&self, conversation: &str, input: &'a str) -> Parsed<'a, Utterance> {
        let (mut rest, (speaker, _, addressee)) = (name, expect("`->`", symbol("->")), name).parse(input)?;
        let mut utterance = Utterance::new(speaker, addressee, []).in_conversation(conversation);
        let value =
            || expect("a value", |input| self.value(input)).map(|value| (value != Value::Null).then_some(value));
        let mut given = Vec::new();
        while let Ok((after, detail)) = tokens::lower_word(rest) {
            if given.contains(&detail) {
                return refuse(rest, after, format_args!("`{detail}` is given twice"));
            }
            given.push(detail);
            rest = match detail {
                "in" => name.map(|name| utterance.conversation = name).parse(after)?.0,
                "at" => time.map(|time| utterance.time = Some(time)).parse(after)?.0,
                "id" => value().map(|id| utterance.id = id).parse(after)?.0,
                "force" => value().map(|force| utterance.force = force).parse(after)?.0,
                "meta" => json.map(|meta| utterance.meta = meta).parse(after)?.0,
                _ => break,
            };
        }
        let (rest, _) = expect("`:`, or one of `in`, `at`, `id`, `force` and `meta`", symbol(":"))(rest)?;
        let point = |input| match skip_space(input) {
            "" => nom::combinator::fail().parse(input),
            _ => self.point(input),
        };
        let (rest, points) = separated_list0(symbol(";"), point).parse(rest)?;
        Ok((rest, Utterance { points, ..utterance }))
    }

    fn point<'a>(&self, input: &'a str) -> Parsed<'a, Point> {
        let operation = |input| self.operation(input);
        let deadline = opt(preceded(keyword("by"), time));
        let (rest, word) = expect("a point, such as `propose`", tokens::lower_word)(input)?;
        match word {
            "propose" => {
                (operation, deadline).map(|(operation, reply_by)| Point::Propose { operation, reply_by }).parse(rest)
            }
            "accept" => operation.map(Point::Accept).parse(rest),
            "reject" => operation.map(Point::Reject).parse(rest),
            "declare" => operation.map(Point::Declare).parse(rest),
            "counter" => (operation, expect("`rejecting`", keyword("rejecting")), operation, deadline)
                .map(|(operation, _, rejecting, reply_by)| Point::Counter { operation, rejecting, reply_by })
                .parse(rest),
            "inform" => expect("a value", |input| self.value(input)).map(Point::Inform).parse(rest),
            _ => match nearest(word, POINTS) {
                Some(point) => refuse(input, rest, format_args!("`{word}` is not a point: did you mean `{point}`?")),
                None => refuse(input, rest, format_args!("`{word}` is not a point: those are {}", POINTS.join(", "))),
            },
        }
    }

    fn operation<'a>(&self, input: &'a str) -> Parsed<'a, Operation> {
        let (rest, value) = expect("an operation", |input| self.value(input))(input)?;
        match Operation::from_value(&value) {
            Some(operation) => Ok((rest, operation)),
            None => refuse(
                input,
                rest,
                "an operation is `add`, `delete` or `done` of `(debtor, creditor, action)`, or a list of those; \
                 only `add` takes terms, as a fourth item; a proposal's whole handle stands for it, \
                 and a commitment's goes in `done(...)` or `delete(...)`",
            ),
        }
    }
}

impl Display for Operation {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if !self.is_plain() {
            return Spelt(&self.to_value()).fmt(out);
        }
        write!(
            out,
            "{}({}, {}, {})",
            self.verb.name(),
            Name(&self.debtor),
            Name(&self.creditor),
            SpeltAction(&self.action)
        )
    }
}

impl Display for Point {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} ", self.name())?;
        match self {
            Self::Propose { operation, .. }
            | Self::Accept(operation)
            | Self::Reject(operation)
            | Self::Declare(operation) => operation.fmt(out)?,
            Self::Counter { operation, rejecting, .. } => {
                write_separated(out, ["", " rejecting ", ""], [operation, rejecting])?
            }
            Self::Inform(data) => data.fmt(out)?,
        }
        self.deadline().iter().try_for_each(|deadline| write!(out, " by {}", Date(deadline)))
    }
}

/// The flag `#` puts each leg of a list on a line of its own.
impl Display for Utterance {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} -> {}", Name(&self.speaker), Name(&self.addressee))?;
        if self.conversation != MAIN {
            write!(out, " in {}", Name(&self.conversation))?;
        }
        self.time.iter().try_for_each(|time| write!(out, " at {}", Date(time)))?;
        self.id.iter().try_for_each(|id| write!(out, " id {id}"))?;
        self.force.iter().try_for_each(|force| write!(out, " force {force}"))?;
        self.meta.iter().try_for_each(|meta| write!(out, " meta {}", Name(&meta.to_string())))?;
        write_separated(out, [if self.points.is_empty() { ":" } else { ": " }, "; ", ""], &self.points)
    }
}
