//! Text as tokens, comments among them, each knowing what it does and how it is spaced.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::anychar;
use nom::combinator::recognize;

use crate::syntax::tokens::{self, Parsed};
use crate::syntax::tree::Function;
use crate::syntax::{Grammar, Origin, SourceId, numbers};
use crate::values::continues_word;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    /// Where it ends in the text, in bytes.
    pub end: usize,
    pub role: Role,
    /// How many line breaks the author put before it.
    pub breaks: usize,
    /// Whether it is written with no space before it.
    pub is_tight: bool,
    /// How many brackets it is inside. A bracket is not inside itself.
    pub depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A word, a number or quoted text.
    Operand,
    /// What stands between two operands, or `not`.
    Operator,
    /// What is joined to the next token, as a sign is.
    Prefix,
    Comma,
    /// The `:-` between a head and a body.
    Neck,
    Stop,
    Open(Bracket),
    Close(Bracket),
    Comment {
        ends_line: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bracket {
    /// Around arguments, a list, a record or a term.
    Terms,
    /// `@policy(...)`
    Label,
    /// `not (...)`
    Negation,
    /// `sum { ... }`
    Aggregate,
    /// Braces around statements.
    Block,
}

impl Bracket {
    fn is_padded(self) -> bool {
        matches!(self, Self::Aggregate | Self::Block)
    }
}

impl Token<'_> {
    pub fn is_comment(&self) -> bool {
        matches!(self.role, Role::Comment { .. })
    }

    pub fn ends_line(&self) -> bool {
        self.role == Role::Comment { ends_line: true }
    }

    fn ends_operand(&self) -> bool {
        matches!(self.role, Role::Operand | Role::Close(Bracket::Terms | Bracket::Negation | Bracket::Aggregate))
    }
}

/// The tokens of any text, however malformed.
pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut lexer = Lexer { text, rest: text, open: Vec::new(), last: [None; 2] };
    let mut tokens: Vec<Token<'_>> = Vec::new();
    while let Some(mut token) = lexer.next_token() {
        let comments = match token.role {
            Role::Comma => tokens.iter().rev().take_while(|earlier| earlier.is_comment()).count(),
            _ => 0,
        };
        let before = &tokens[tokens.len() - comments..];
        // A comma stays with what it follows, so comments that would part them go after it.
        let is_parted = before.iter().any(|comment| comment.ends_line() || comment.breaks > 0);
        if is_parted {
            token.breaks = 0;
        }
        tokens.insert(tokens.len() - if is_parted { comments } else { 0 }, token);
    }
    tokens
}

struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
    open: Vec<Bracket>,
    /// The last two tokens other than comments, the latest first.
    last: [Option<Token<'a>>; 2],
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

impl<'a> Lexer<'a> {
    fn next_token(&mut self) -> Option<Token<'a>> {
        let start = self.rest.trim_start_matches(is_space);
        let is_first = self.rest.len() == self.text.len();
        let breaks = self.rest[..self.rest.len() - start.len()].matches('\n').count() + usize::from(is_first);
        let comment = tokens::comment(start).ok();
        let (rest, text) = comment.or_else(|| self.spelling(start).ok())?;
        self.rest = rest;
        let (end, depth) = (self.text.len() - rest.len(), self.open.len());
        if comment.is_some() {
            let ends_line = rest.chars().find(|&c| c == '\n' || !is_space(c)).is_none_or(|c| c == '\n');
            let role = Role::Comment { ends_line };
            return Some(Token { text: text.trim_end(), end, role, breaks, is_tight: false, depth });
        }
        let role = self.role(text);
        let is_tight = self.is_tight(text, role);
        match role {
            Role::Open(bracket) => self.open.push(bracket),
            Role::Close(_) => _ = self.open.pop(),
            _ => {}
        }
        let token = Token { text, end, role, breaks, is_tight, depth: depth.min(self.open.len()) };
        self.last = [Some(token), self.last[0]];
        Some(token)
    }

    fn spelling(&self, input: &'a str) -> Parsed<'a, &'a str> {
        let follows_operand = self.follows_operand();
        let whole = match input.as_bytes() {
            // Its holes may hold quotes, so only the grammar knows where it ends.
            [b'f', b'"', ..] => {
                Grammar::new(SourceId::LOOSE, self.text, Origin::Saved).operand(input).map(|(rest, _)| rest).ok()
            }
            [b'"' | b'\'', ..] => tokens::quoted(input).map(|(rest, _)| rest).ok(),
            [b'-', b'0'..=b'9', ..] if follows_operand => None,
            [b'-' | b'0'..=b'9', ..] => numbers::quantity(input).map(|(rest, _)| rest).ok(),
            // In `{balance:-1}` this is two tokens.
            [b':', b'-', ..] if self.is_among_statements() => Some(&input[2..]),
            _ => None,
        };
        match whole {
            Some(rest) => Ok((rest, &input[..input.len() - rest.len()])),
            None => {
                let pair = alt((tag(".."), tag("!="), tag("<="), tag(">="), tag("->")));
                alt((take_while1(continues_word), pair, recognize(anychar))).parse(input)
            }
        }
    }

    fn follows_operand(&self) -> bool {
        self.last[0].is_some_and(|last| last.ends_operand())
    }

    fn is_among_statements(&self) -> bool {
        matches!(self.open.last(), None | Some(Bracket::Block))
    }

    fn role(&self, text: &str) -> Role {
        let [last, before_last] = self.last;
        let last_text = last.map_or("", |last| last.text);
        let names_function = Function::ALL.iter().any(|function| function.name() == last_text)
            && !before_last.is_some_and(|token| token.ends_operand());
        match text {
            "," => Role::Comma,
            "." => Role::Stop,
            ":-" => Role::Neck,
            "(" if last_text == "policy" && before_last.is_some_and(|token| token.text == "@") => {
                Role::Open(Bracket::Label)
            }
            "(" if last_text == "not" && !self.follows_operand() => Role::Open(Bracket::Negation),
            "{" if names_function => Role::Open(Bracket::Aggregate),
            "{" if self.follows_operand() && self.is_among_statements() => Role::Open(Bracket::Block),
            "(" | "[" | "{" => Role::Open(Bracket::Terms),
            ")" | "]" | "}" => Role::Close(self.open.last().copied().unwrap_or(Bracket::Terms)),
            "@" | "?" => Role::Prefix,
            "+" | "-" if !self.follows_operand() => Role::Prefix,
            "not" if self.open.last() != Some(&Bracket::Terms) => Role::Operator,
            "in" | "is" | "mod" if self.follows_operand() => Role::Operator,
            "gives" | "if" | "inform" if self.follows_operand() && self.is_among_statements() => Role::Operator,
            "if" if self.open.last() == Some(&Bracket::Block) && !self.follows_operand() => Role::Operator,
            _ if text.contains(|c| continues_word(c) || c == '"' || c == '\'') => Role::Operand,
            _ => Role::Operator,
        }
    }

    fn is_tight(&self, text: &str, role: Role) -> bool {
        let Some(last) = self.last[0] else { return false };
        match (last.role, role) {
            (Role::Open(_), Role::Close(_)) | (_, Role::Comma | Role::Stop) => true,
            (Role::Open(bracket), _) | (_, Role::Close(bracket)) => !bracket.is_padded(),
            // `- 1` is a subtraction, which `-1` is not.
            (Role::Prefix, _) => !text.starts_with(|c: char| c.is_ascii_digit() || c == '-'),
            (Role::Operand, Role::Open(_)) => text == "(",
            _ => text == ":" && self.open.last() != Some(&Bracket::Aggregate),
        }
    }
}
