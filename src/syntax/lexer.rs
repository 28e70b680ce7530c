//! The tokenizer: the next token of any text, however malformed.
//!
//! It is made of the parsers with which the grammar reads words, numbers and quoted text, so the two agree on where
//! each ends.

use nom::Parser;
use nom::bytes::complete::take_while1;

use super::numbers;
use super::tokens::{self, Parsed, skip_space};
use crate::values::{continues_word, starts_variable};

/// The symbols of several characters, longest first. Some are from other languages, and only ever get help.
const SYMBOLS: [&str; 13] = ["\\==", "=\\=", "=:=", ":-", "..", "!=", "<=", ">=", "->", "==", "=<", "<>", "\\="];

/// What a token is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A word that does not start with a capital.
    Word,
    /// A word that starts with a capital or `_`.
    Variable,
    /// A number, a time or a duration, with its sign.
    Number,
    /// Quoted or formatted text. If it is not closed, it ends with its line.
    Text,
    /// Anything else.
    Symbol,
    /// A comment of either kind.
    Comment,
}

/// The kind and the length of the token at the very start of some text.
pub(super) fn token(input: &str) -> Option<(TokenKind, usize)> {
    let first = input.chars().next()?;
    let (kind, rest) = match input.as_bytes() {
        [b'%' | b'/', ..] if let Ok((rest, _)) = tokens::comment(input) => (TokenKind::Comment, rest),
        [b'f', b'"', ..] | [b'"' | b'\'', ..] => (TokenKind::Text, after_text(input)),
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] if let Some(rest) = after_number(input) => {
            (TokenKind::Number, rest)
        }
        _ if let Ok((rest, _)) = take_while1::<_, _, ()>(continues_word).parse(input) => {
            (if starts_variable(first) { TokenKind::Variable } else { TokenKind::Word }, rest)
        }
        _ => {
            let several = SYMBOLS.iter().find_map(|symbol| input.strip_prefix(symbol));
            (TokenKind::Symbol, several.unwrap_or(&input[first.len_utf8()..]))
        }
    };
    Some((kind, input.len() - rest.len()))
}

/// The next token after any space and comments.
pub(crate) fn any_token(input: &str) -> Parsed<'_, &str> {
    let start = skip_space(input);
    token(start)
        .map_or_else(|| nom::combinator::fail().parse(start), |(_, length)| Ok((&start[length..], &start[..length])))
}

fn after_number(input: &str) -> Option<&str> {
    numbers::time_spelling(input).map(|it| it.0).or_else(|_| numbers::quantity(input).map(|it| it.0)).ok()
}

/// The holes of formatted text may hold more text, so this keeps a list of what is open, and does not recurse.
fn after_text(input: &str) -> &str {
    /// What closes something that is open: a quote, or a brace in a hole.
    #[derive(Clone, Copy)]
    enum Open {
        Text(char),
        Format,
        Brace,
    }

    let (mut open, mut rest) = (Vec::new(), input);
    while let Some(next) = rest.chars().next() {
        let mut after = &rest[next.len_utf8()..];
        match (open.last(), next) {
            (Some(Open::Text(_) | Open::Format), '\n') => return rest,
            (Some(Open::Text(_) | Open::Format), '\\') => after = after.strip_prefix(|it| it != '\n').unwrap_or(after),
            (Some(&Open::Text(quote)), _) if next == quote => _ = open.pop(),
            (Some(Open::Format), '"') | (Some(Open::Brace), '}') => _ = open.pop(),
            (Some(Open::Format | Open::Brace), '{') => open.push(Open::Brace),
            (Some(Open::Text(_) | Open::Format), _) => {}
            (_, 'f') if after.starts_with('"') => {
                open.push(Open::Format);
                after = &after[1..];
            }
            (_, '"' | '\'') => open.push(Open::Text(next)),
            (_, '%' | '/') => after = tokens::comment(rest).map_or(after, |(end, _)| end),
            _ => {}
        }
        rest = after;
        if open.is_empty() {
            return rest;
        }
    }
    rest
}
