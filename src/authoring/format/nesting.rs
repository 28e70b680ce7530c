//! Tokens grouped by their brackets, each group knowing how wide it is on one line.

use unicode_width::UnicodeWidthStr;

use super::spacing::Token;
use crate::syntax::lossless::{Bracket, Role};

/// The width of what cannot be put on one line.
const ENDLESS: usize = usize::MAX;

#[derive(Debug)]
pub(super) struct Node<'a> {
    /// The token, or the opening bracket.
    pub token: Token<'a>,
    pub group: Option<Box<Group<'a>>>,
}

#[derive(Debug)]
pub(super) struct Group<'a> {
    pub inside: Vec<Node<'a>>,
    pub close: Token<'a>,
    /// The width of all that follows the opening bracket.
    width: usize,
}

impl Node<'_> {
    pub fn is_block(&self) -> bool {
        self.token.role == Role::Open(Bracket::Block)
    }
}

fn spaced_width(token: &Token<'_>) -> usize {
    let has_own_line = token.is_comment() && (token.ends_line() || token.breaks > 0);
    if has_own_line || token.text.contains('\n') { ENDLESS } else { token.text.width() + usize::from(!token.is_tight) }
}

/// The columns that nodes take on one line, with any space before the first.
pub(super) fn width(nodes: &[Node<'_>]) -> usize {
    let parts = nodes.iter().flat_map(|node| [spaced_width(&node.token), node.group.as_ref().map_or(0, |it| it.width)]);
    parts.fold(0, usize::saturating_add)
}

/// Groups the tokens of a text that parses, in which brackets match and are not deep.
pub(super) fn nest(tokens: Vec<Token<'_>>) -> Vec<Node<'_>> {
    let (mut nodes, mut outer) = (Vec::new(), Vec::new());
    for token in tokens {
        if let Role::Open(_) = token.role {
            outer.push((token, std::mem::take(&mut nodes)));
        } else if let Role::Close(bracket) = token.role
            && let Some((open, siblings)) = outer.pop()
        {
            let inside = std::mem::replace(&mut nodes, siblings);
            let holds_statements = bracket == Bracket::Block && !inside.is_empty();
            let width = if holds_statements { ENDLESS } else { width(&inside).saturating_add(spaced_width(&token)) };
            nodes.push(Node { token: open, group: Some(Box::new(Group { inside, close: token, width })) });
        } else {
            nodes.push(Node { token, group: None });
        }
    }
    nodes
}
