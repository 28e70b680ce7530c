//! The lines of a transcript: entries, and what only helps people to write and test them.

use std::fmt::{self, Display, Formatter};

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::multi::separated_list1;
use nom::sequence::preceded;

use super::entry::Entry;
use crate::conversation::transcript::{name, parse_whole, time};
use crate::syntax::lossless::{Token, Tree};
use crate::syntax::tokens::{self, Parsed, expect, keyword, skip_space, symbol};
use crate::syntax::{Diagnostic, Grammar, Source};
use crate::values::{Name, Text, write_separated};

/// One line of a transcript. It displays as that line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    /// Something happens.
    Entry(Entry),
    /// Later utterances that name no conversation are in this one.
    Conversation(Text),
    /// The rules that the transcript was written for: built-in names, or paths from its folder.
    Rules(Vec<String>),
    /// What a test expects at this point.
    Expect(Expectation),
}

/// What a transcript says should be so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// This goal has an answer.
    Holds(String),
    /// This goal has none.
    Fails(String),
    /// The last utterance had this violation.
    Violation {
        /// Its code.
        code: Text,
        /// The point, if it matters which.
        point: Option<usize>,
    },
    /// The last utterance had none.
    NoViolation,
}

/// Reads one line of a transcript. A blank line or a comment is `None`.
///
/// An utterance that names no conversation is put in the given one.
pub fn parse_line(text: Source, conversation: &str) -> Result<Option<Line>, Box<Diagnostic>> {
    if skip_space(text.text()).is_empty() {
        return Ok(None);
    }
    parse_whole(text, |grammar, input| line(grammar, conversation, input)).map(Some)
}

/// How many more lists a line opens than it closes, outside its quotes and its comment.
pub(super) fn lists_opened(line: &str) -> isize {
    let change = |token: &Token<'_>| isize::from(token.text == "[") - isize::from(token.text == "]");
    if line.contains(['[', ']']) { Tree::of(line).tokens.iter().map(change).sum() } else { 0 }
}

fn line<'a>(grammar: &Grammar, conversation: &str, input: &'a str) -> Parsed<'a, Line> {
    // An agent may be called `time`, so the arrow decides.
    match tokens::lower_word(input).ok().filter(|(rest, _)| symbol("->")(rest).is_err()) {
        Some((rest, "time")) => time.map(Entry::Clock).map(Line::Entry).parse(rest),
        Some((rest, "conversation")) => name.map(Line::Conversation).parse(rest),
        Some((rest, "expect")) => expectation.map(Line::Expect).parse(rest),
        Some((rest, "rules")) => separated_list1(symbol(","), name.map(String::from)).map(Line::Rules).parse(rest),
        _ => grammar.utterance(conversation, input).map(|(rest, said)| (rest, Line::Entry(Entry::Utterance(said)))),
    }
}

fn expectation(input: &str) -> Parsed<'_, Expectation> {
    if let Ok((rest, _)) = (keyword("no"), alt((keyword("violation"), keyword("violations")))).parse(input) {
        return Ok((rest, Expectation::NoViolation));
    }
    let point = nom::combinator::map_opt(tokens::number, |index| usize::try_from(index.as_i64()?).ok());
    let point = opt(preceded((keyword("at"), opt(keyword("point"))), expect("the index of a point", point)));
    if let (rest, Some((_, code, point))) = opt((keyword("violation"), tokens::name, point)).parse(input)? {
        return Ok((rest, Expectation::Violation { code, point }));
    }
    let goal = |text: &str| skip_space(text).trim_end().to_owned();
    match keyword("not")(input) {
        _ if goal(input).is_empty() => expect("a goal", nom::combinator::fail())(input),
        Ok((rest, _)) => Ok(("", Expectation::Fails(goal(rest)))),
        Err(_) => Ok(("", Expectation::Holds(goal(input)))),
    }
}

impl Display for Expectation {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Holds(goal) => write!(out, "expect {goal}"),
            Self::Fails(goal) => write!(out, "expect not {goal}"),
            Self::NoViolation => out.write_str("expect no violation"),
            Self::Violation { code, point } => {
                write!(out, "expect violation {}", Name(code))?;
                point.iter().try_for_each(|point| write!(out, " at point {point}"))
            }
        }
    }
}

impl Display for Line {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entry(entry) => entry.fmt(out),
            Self::Conversation(name) => write!(out, "conversation {}", Name(name)),
            Self::Rules(names) => write_separated(out, ["rules ", ", ", ""], names.iter().map(|name| Name(name))),
            Self::Expect(expectation) => expectation.fmt(out),
        }
    }
}
