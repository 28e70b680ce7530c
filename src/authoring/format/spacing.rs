//! The tokens of a file in the order in which they are laid out, each with the space before it.

use crate::syntax::lossless::{self, Bracket, Role, Tree};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub role: Role,
    /// How many line breaks the author put before it.
    pub breaks: usize,
    /// Whether it is written with no space before it.
    pub is_tight: bool,
}

impl Token<'_> {
    pub fn is_comment(&self) -> bool {
        matches!(self.role, Role::Comment { .. })
    }

    pub fn ends_line(&self) -> bool {
        self.role == Role::Comment { ends_line: true }
    }
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (tree, mut tokens, mut last) = (Tree::of(text), Vec::<Token<'_>>::new(), None);
    for written in &tree.tokens {
        let is_tight =
            !written.is_comment() && last.replace(written.role).is_some_and(|it| is_tight(it, written, &tree));
        let breaks = written.space.matches('\n').count() + usize::from(tokens.is_empty());
        let mut token = Token { text: written.text.trim_end(), role: written.role, breaks, is_tight };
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

fn is_tight(last: Role, token: &lossless::Token<'_>, tree: &Tree<'_>) -> bool {
    match (last, token.role) {
        (Role::Open(_), Role::Close(_)) | (_, Role::Comma | Role::Stop) => true,
        (Role::Open(bracket), _) | (_, Role::Close(bracket)) => !matches!(bracket, Bracket::Aggregate | Bracket::Block),
        // `- 1` is a subtraction, which `-1` is not.
        (Role::Prefix, _) => !token.text.starts_with(|c: char| c.is_ascii_digit() || c == '-'),
        (Role::Operand, Role::Open(_)) => token.text == "(",
        _ => token.text == ":" && tree.bracket(token.parent) != Some(Bracket::Aggregate),
    }
}
