//! What every part of the grammar shares: its place in the text, its depth, and how a mistake becomes a message.

use std::cell::Cell;
use std::sync::Arc;

use nom::Err;

use super::diagnostic::Diagnostic;
use super::lexer::any_token;
use super::numbers::Origin;
use super::source::{Source, SourceId, Span};
use super::tokens::{self, Complaint, Mistake, Parsed, expect, refuse, skip_space};
use super::tree::Word;
use crate::values::{MAX_DEPTH, Text};

/// The parsers for one text. Their input is always a suffix of that text, which is how they know their place.
pub(crate) struct Grammar {
    source: SourceId,
    pub(super) length: usize,
    pub(super) depth: Cell<usize>,
    /// The depth of the condition whose first term is being read.
    pub(super) condition_depth: Cell<Option<usize>>,
    pub(super) origin: Origin,
}

impl Grammar {
    pub fn new(source: SourceId, text: &str, origin: Origin) -> Self {
        Self { source, length: text.len(), depth: Cell::new(0), condition_depth: Cell::new(None), origin }
    }

    /// The span from the first token of `start` up to `end`.
    pub fn span(&self, start: &str, end: &str) -> Span {
        let offset = |rest: &str| (self.length - rest.len()) as u32;
        let start = offset(skip_space(start)).min(offset(end));
        Span { source: self.source, start, end: offset(end) }
    }

    pub fn diagnose(&self, source: &Arc<Source>, error: &Err<Mistake<'_>>) -> Diagnostic {
        let (Err::Error(Mistake { rest, complaint }) | Err::Failure(Mistake { rest, complaint })) = error else {
            return Diagnostic::error("syntax", "the text ends too soon");
        };
        let (message, end, found) = match (complaint, any_token(rest)) {
            (Complaint::Other(message, length), _) => (message.to_string(), &rest[*length..], ""),
            (Complaint::Expected(what), Ok((end, found))) => (format!("expected {what}, found `{found}`"), end, found),
            (Complaint::Expected(what), Err(_)) => (format!("expected {what}, found nothing more"), *rest, ""),
        };
        let mut span = self.span(rest, end);
        if let Complaint::Other(_, length) = complaint {
            span.start = span.end - *length as u32;
        }
        let problem = Diagnostic::error("syntax", message).at(source, span);
        match (habit_from_elsewhere(found), complaint) {
            (Some((help, Some(ours))), _) => problem.help(help).replace(found, ours),
            (Some((help, None)), _) => problem.help(help),
            (None, Complaint::Other(message, _)) if **message == *tokens::NO_FULL_STOP => problem.replace("", "."),
            (None, _) => problem,
        }
    }

    /// Runs a parser some levels further down, refusing depths that would exhaust the stack.
    pub fn nested<'a, T>(&self, levels: usize, input: &'a str, parse: impl FnOnce() -> Parsed<'a, T>) -> Parsed<'a, T> {
        let depth = self.depth.get();
        if depth + levels > MAX_DEPTH {
            let end = any_token(input).map_or(input, |(end, _)| end);
            return refuse(input, end, format_args!("this is nested more than {MAX_DEPTH} deep"));
        }
        self.depth.set(depth + levels);
        let outcome = parse();
        self.depth.set(depth);
        outcome
    }

    /// Gives a token its span.
    pub fn word<'a, T: Into<Text>>(
        &self,
        token: impl Fn(&'a str) -> Parsed<'a, T>,
        input: &'a str,
    ) -> Parsed<'a, Word> {
        let (rest, text) = token(input)?;
        Ok((rest, Word { text: text.into(), span: self.span(input, rest) }))
    }

    pub(super) fn lower_name<'a>(&self, input: &'a str) -> Parsed<'a, Word> {
        expect("a lower-case name", |input| self.word(tokens::lower_word, input))(input)
    }
}

/// Help for what people type out of habit, or what their editor types for them, and what to type in its place.
fn habit_from_elsewhere(found: &str) -> Option<(&'static str, Option<&'static str>)> {
    Some(match found {
        "\\" | "!" | "~" => ("negation is written `not`", (found != "\\").then_some("not ")),
        "\\=" | "\\==" | "<>" | "=\\=" => ("inequality is written `!=`", Some("!=")),
        "==" | "=:=" => ("equality is written `=`", Some("=")),
        "=<" => ("this comparison is written `<=`", Some("<=")),
        ";" | "|" => ("alternatives are written with `or`", Some(" or ")),
        "#" | "/" => ("a comment starts with `%`", (found == "#").then_some("%")),
        "“" | "”" | "‘" | "’" | "„" => ("text goes in straight quotes: \"", Some("\"")),
        "\0" => ("this looks like UTF-16 with no byte-order mark: save the file as UTF-8", None),
        _ => return None,
    })
}
