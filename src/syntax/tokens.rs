//! The smallest pieces of the grammar. Each parser skips the space before its token, and none after.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while, take_while_m_n};
use nom::character::complete::{anychar, char, digit1, one_of, satisfy};
use nom::combinator::{map_opt, opt, recognize};
use nom::{Err, IResult, Parser};

use crate::values::{Number, Text, continues_word, starts_text, starts_variable};

pub(crate) type Parsed<'a, T> = IResult<&'a str, T, Mistake<'a>>;

/// A syntax error. `Err::Error` means "not this alternative"; `Err::Failure` is final.
#[derive(Debug)]
pub(crate) struct Mistake<'a> {
    /// The input from the mistake onwards.
    pub rest: &'a str,
    pub complaint: Complaint,
}

#[derive(Debug)]
pub(crate) enum Complaint {
    Expected(&'static str),
    /// A whole message, and how many bytes it is about.
    Other(Box<str>, usize),
}

impl<'a> nom::error::ParseError<&'a str> for Mistake<'a> {
    fn from_error_kind(rest: &'a str, _: nom::error::ErrorKind) -> Self {
        Self { rest, complaint: Complaint::Expected("something else") }
    }

    fn append(_: &'a str, _: nom::error::ErrorKind, inner: Self) -> Self {
        inner
    }
}

/// Fails for good, with a message about the text from `start` up to `end`.
pub(crate) fn refuse<'a, T>(start: &'a str, end: &str, message: impl ToString) -> Parsed<'a, T> {
    let rest = skip_space(start);
    let complaint = Complaint::Other(message.to_string().into(), rest.len().saturating_sub(end.len()));
    Err(Err::Failure(Mistake { rest, complaint }))
}

/// Makes a parser's refusal final, naming what had to stand here.
pub(crate) fn expect<'a, T>(
    what: &'static str,
    mut parser: impl Parser<&'a str, Output = T, Error = Mistake<'a>>,
) -> impl FnMut(&'a str) -> Parsed<'a, T> {
    move |input| parser.parse(input).map_err(|error| made_final(error, what, input))
}

pub(super) fn made_final<'a>(error: Err<Mistake<'a>>, what: &'static str, input: &'a str) -> Err<Mistake<'a>> {
    match error {
        Err::Error(_) => Err::Failure(Mistake { rest: input, complaint: Complaint::Expected(what) }),
        failure => failure,
    }
}

pub(crate) fn comment(input: &str) -> Parsed<'_, &str> {
    let line = recognize((char('%'), take_till(|c| c == '\n')));
    let block = recognize((tag("/*"), take_until("*/"), tag("*/")));
    alt((line, block)).parse(input)
}

/// The input after any space and comments.
#[inline]
pub(crate) fn skip_space(input: &str) -> &str {
    // Most tokens come at once, or after one space.
    let rest = input.strip_prefix(' ').unwrap_or(input);
    match rest.as_bytes().first() {
        Some(b'%' | b'/' | ..=b' ' | 128..) => skip_any_space(rest),
        _ => rest,
    }
}

fn skip_any_space(input: &str) -> &str {
    let mut rest = input;
    loop {
        // A byte-order mark turns up mid-text where files were joined.
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        match rest.starts_with(['%', '/']).then(|| comment(rest)) {
            Some(Ok((after, _))) => rest = after,
            _ => return rest,
        }
    }
}

pub(crate) fn symbol<'a>(text: &'static str) -> impl Fn(&'a str) -> Parsed<'a, &'a str> + Copy {
    move |input| tag(text).parse(skip_space(input))
}

#[inline]
fn word_starting(first: impl Fn(char) -> bool, input: &str) -> Parsed<'_, &str> {
    recognize((satisfy(first), take_while(continues_word))).parse(skip_space(input))
}

/// A word that does not begin with a capital.
pub(crate) fn lower_word(input: &str) -> Parsed<'_, &str> {
    word_starting(starts_text, input)
}

pub(crate) fn variable(input: &str) -> Parsed<'_, &str> {
    word_starting(starts_variable, input)
}

pub(crate) fn keyword<'a>(text: &'static str) -> impl Fn(&'a str) -> Parsed<'a, &'a str> + Copy {
    move |input| nom::combinator::verify(lower_word, |word: &str| word == text).parse(input)
}

pub(crate) fn number(input: &str) -> Parsed<'_, Number> {
    let fraction = opt((char('.'), digit1));
    let exponent = opt((one_of("eE"), opt(one_of("+-")), digit1));
    let (rest, digits) = recognize((opt(char('-')), digit1, fraction, exponent)).parse(skip_space(input))?;
    match digits.parse() {
        Ok(number) => Ok((rest, number)),
        Err(cause) => refuse(input, rest, cause),
    }
}

/// Text in double quotes or, as in Prolog, single ones.
pub(crate) fn quoted(input: &str) -> Parsed<'_, Text> {
    let (inside, quote) = one_of("\"'").parse(skip_space(input))?;
    let (rest, text) = characters(inside, &[quote])?;
    match rest.strip_prefix(quote) {
        Some(rest) => Ok((rest, text)),
        None => refuse(input, rest, "this text has no closing quote on its line"),
    }
}

/// The characters of quoted text, up to one of `stops` or the end of the line.
pub(crate) fn characters<'a>(input: &'a str, stops: &[char]) -> Parsed<'a, Text> {
    let (mut rest, mut text) = (input, Text::default());
    loop {
        let (after, plain) = take_till(|c| c == '\\' || c == '\n' || stops.contains(&c)).parse(rest)?;
        text.push_str(plain);
        let Some(escaped) = after.strip_prefix('\\') else { return Ok((after, text)) };
        let Ok((after_escape, character)) = escape(escaped) else {
            let end = anychar::<_, Mistake<'_>>(escaped).map_or(escaped, |(end, _)| end);
            return refuse(after, end, "unknown escape: a backslash is written `\\\\`");
        };
        text.push(character);
        rest = after_escape;
    }
}

fn escape(input: &str) -> Parsed<'_, char> {
    let unit = || {
        let digits = (char('u'), take_while_m_n(4, 4, |c: char| c.is_ascii_hexdigit()));
        map_opt(digits, |(_, hex)| u16::from_str_radix(hex, 16).ok())
    };
    let single = map_opt(unit(), |unit| char::from_u32(unit.into()));
    let pair = map_opt((unit(), char('\\'), unit()), |(high, _, low)| char::decode_utf16([high, low]).next()?.ok());
    let letter = map_opt(anychar, |letter| match letter {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'b' => Some('\u{8}'),
        'f' => Some('\u{c}'),
        '"' | '\'' | '\\' | '/' | '{' | '}' => Some(letter),
        _ => None,
    });
    alt((single, pair, letter)).parse(input)
}

pub(super) const NO_FULL_STOP: &str = "this statement has no full stop at its end";

/// Reads the full stop that ends a statement. A missing one is reported where it belongs, not on the next line.
pub(super) fn full_stop<'a>(expected: &'static str, input: &'a str) -> Parsed<'a, &'a str> {
    let next = skip_space(input);
    let line_ended = input[..input.len() - next.len()].ends_with('\n') || next.is_empty();
    if line_ended && !next.starts_with('.') {
        let complaint = Complaint::Other(NO_FULL_STOP.into(), 0);
        return Err(Err::Failure(Mistake { rest: input, complaint }));
    }
    expect(expected, symbol("."))(input)
}

/// A bare word or quoted text.
pub(crate) fn name(input: &str) -> Parsed<'_, Text> {
    alt((lower_word.map(Text::from), quoted)).parse(input)
}
