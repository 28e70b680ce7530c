//! The lossless tree of any text: every token and comment, with the space before it, inside its brackets.
//!
//! It is there for text that does not parse too, so the formatter, the editor and the REPL work on it. The
//! [statements](super::tree) that the checker works on have spans of the same text.

use super::lexer::{self, TokenKind};
use super::tree::Function;

/// The tree, in the order of the text. Each token names the bracket that it is in.
#[derive(Debug)]
pub(crate) struct Tree<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The position of the innermost bracket that is never closed.
    pub left_open: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    /// All that stands between the last token and this one.
    pub space: &'a str,
    pub text: &'a str,
    /// Where it ends in the text, in bytes.
    pub end: usize,
    pub kind: TokenKind,
    pub role: Role,
    /// The position of the opening bracket that it is inside. A bracket is not inside itself.
    pub parent: Option<usize>,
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
    /// `not (...)`, `(... or ...)`, or a term where a condition could be.
    Conditions,
    /// `sum { ... }` or `for all { ... }`
    Aggregate,
    /// Braces around statements.
    Block,
}

impl Token<'_> {
    #[cfg(feature = "cli")]
    pub fn range(&self) -> std::ops::Range<usize> {
        self.end - self.text.len()..self.end
    }

    pub fn is_comment(&self) -> bool {
        self.kind == TokenKind::Comment
    }

    /// Whether it is the last of a statement.
    pub fn ends_statement(&self) -> bool {
        self.parent.is_none() && matches!(self.role, Role::Stop | Role::Close(Bracket::Block))
    }

    fn ends_operand(&self) -> bool {
        matches!(self.role, Role::Operand | Role::Close(Bracket::Terms | Bracket::Conditions | Bracket::Aggregate))
    }
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

impl<'a> Tree<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut tree, mut rest) = (Self { tokens: Vec::new(), left_open: None }, text);
        let mut last: [Option<Token<'_>>; 2] = [None; 2];
        while let start = rest.trim_start_matches(is_space)
            && let Some(found) = lexer::token(start)
        {
            let before = Before { last, bracket: tree.bracket(tree.left_open) };
            let (kind, length) = if before.splits(&start[..found.1]) { (TokenKind::Symbol, 1) } else { found };
            let (space, (own, after)) = (&rest[..rest.len() - start.len()], start.split_at(length));
            let ends_line = || after.chars().find(|&c| c == '\n' || !is_space(c)).is_none_or(|c| c == '\n');
            let role = if kind == TokenKind::Comment {
                Role::Comment { ends_line: ends_line() }
            } else {
                before.role(own, kind)
            };
            if let Role::Close(_) = role {
                tree.left_open = tree.left_open.and_then(|open| tree.tokens[open].parent);
            }
            let token = Token { space, text: own, end: text.len() - after.len(), kind, role, parent: tree.left_open };
            if let Role::Open(_) = role {
                tree.left_open = Some(tree.tokens.len());
            }
            last = if token.is_comment() { last } else { [Some(token), last[0]] };
            tree.tokens.push(token);
            rest = after;
        }
        tree
    }

    /// The tokens other than comments.
    pub fn code(&self) -> Vec<Token<'a>> {
        self.tokens.iter().filter(|token| !token.is_comment()).copied().collect()
    }

    /// The kind of the bracket that opens at a position.
    pub fn bracket(&self, position: Option<usize>) -> Option<Bracket> {
        if let Role::Open(bracket) = self.tokens[position?].role { Some(bracket) } else { None }
    }

    /// The name before the bracket that is left open, whether an `@` is before that, and how many commas have followed.
    #[cfg(feature = "cli")]
    pub fn open_call(&self) -> Option<(&'a str, bool, usize)> {
        let (before, inside) = self.tokens.split_at(self.left_open?);
        let commas = inside.iter().filter(|token| token.parent == self.left_open && token.role == Role::Comma).count();
        let name = before.last().filter(|name| name.kind == TokenKind::Word && inside[0].text == "(");
        let is_function = before.iter().nth_back(1).is_some_and(|sign| sign.text == "@");
        Some((name.map_or("", |name| name.text), is_function, commas))
    }
}

/// What decides the role of a token.
struct Before<'a> {
    /// The last two tokens other than comments, the latest first.
    last: [Option<Token<'a>>; 2],
    /// The innermost bracket that is open.
    bracket: Option<Bracket>,
}

impl Before<'_> {
    fn follows_operand(&self) -> bool {
        self.last[0].is_some_and(|last| last.ends_operand())
    }

    fn is_among_statements(&self) -> bool {
        matches!(self.bracket, None | Some(Bracket::Block))
    }

    /// Whether the first character is a token by itself here, as in `X -1` and `{balance:-1}`.
    fn splits(&self, text: &str) -> bool {
        matches!(text.as_bytes(), [b'-', b'0'..=b'9', ..]) && self.follows_operand()
            || text == ":-" && !self.is_among_statements()
    }

    fn role(&self, text: &str, kind: TokenKind) -> Role {
        let [last, before_last] = self.last.map(|token| token.map_or("", |it| it.text));
        let names_aggregate = Function::ALL.iter().any(|function| function.name() == last)
            && !self.last[1].is_some_and(|token| token.ends_operand());
        let (follows_operand, is_among_terms) = (self.follows_operand(), self.bracket == Some(Bracket::Terms));
        match text {
            "," => Role::Comma,
            "." => Role::Stop,
            ":-" => Role::Neck,
            "(" if [before_last, last] == ["@", "policy"] => Role::Open(Bracket::Label),
            "(" if !follows_operand && !is_among_terms => Role::Open(Bracket::Conditions),
            "{" if names_aggregate || [before_last, last] == ["for", "all"] => Role::Open(Bracket::Aggregate),
            "{" if follows_operand && self.is_among_statements() => Role::Open(Bracket::Block),
            "(" | "[" | "{" => Role::Open(Bracket::Terms),
            ")" | "]" | "}" => Role::Close(self.bracket.unwrap_or(Bracket::Terms)),
            "@" | "?" => Role::Prefix,
            "+" | "-" if !follows_operand => Role::Prefix,
            "not" if !is_among_terms => Role::Operator,
            "in" | "is" | "mod" | "or" if follows_operand => Role::Operator,
            "by" if follows_operand && self.bracket == Some(Bracket::Aggregate) => Role::Operator,
            "gives" | "if" | "inform" if follows_operand && self.is_among_statements() => Role::Operator,
            "if" if self.bracket == Some(Bracket::Block) && !follows_operand => Role::Operator,
            _ if kind == TokenKind::Symbol => Role::Operator,
            _ => Role::Operand,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Tree;

    #[test]
    fn keeps_every_byte_of_any_text() {
        let pieces =
            ["f\"", "\"", "'", "{", "}", "(", ")", "\\", "%", "/*", "*/", "\n", " ", "-1", ":-", "é", "2030-01-"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()).collect();
            let again: String = Tree::of(&text).tokens.iter().flat_map(|token| [token.space, token.text]).collect();
            assert_eq!(text.strip_prefix(&again).map(str::trim), Some(""), "{text:?}");
        }
    }
}
