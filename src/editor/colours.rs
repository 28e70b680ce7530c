//! What each token is, for colouring it.

use std::ops::Range;

use super::document::Document;
use super::mentions::Symbol;
use crate::analysis::program::Program;
use crate::syntax::lexer::TokenKind;
use crate::syntax::lossless::{Bracket, Role, Token, Tree};
use crate::syntax::tree::RelationKind;

/// The words of the grammar of rules. None is reserved, so one is a keyword only where it is no name.
const KEYWORDS: &str = "import load from only declared actions activity action reported timer private public weak kind \
    event state view clock history seen by for at all not or in is mod if gives does use as role of plays proposes \
    discharges with propose discharge inform while unless choose revise count sum average min max list set";
const LINE_KEYWORDS: &str = "rules conversation time expect no violation point propose accept reject counter rejecting \
    declare inform by at in id force meta";

/// The sorts of token that an editor tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each is the word that the manual defines")]
pub enum Colour {
    Comment,
    Text,
    Number,
    Keyword,
    Variable,
    Column,
    Function,
    View,
    State,
    Event,
    Kind,
    Action,
    Activity,
    Role,
}

impl Colour {
    pub(super) fn of(symbol: &Symbol, program: &Program) -> Option<Self> {
        Some(match symbol {
            Symbol::Relation(id) => match program[*id].kind {
                RelationKind::View => Self::View,
                RelationKind::Event => Self::Event,
                RelationKind::State | RelationKind::Clock | RelationKind::History => Self::State,
            },
            Symbol::Kind(_) => Self::Kind,
            Symbol::Action(_) => Self::Action,
            Symbol::Activity(_) => Self::Activity,
            Symbol::Function(_) => Self::Function,
            Symbol::Variable(..) => Self::Variable,
            Symbol::File(_) => Self::Text,
            Symbol::Role => Self::Role,
            Symbol::Column => Self::Column,
            Symbol::Data => return None,
        })
    }
}

/// The colours of a document, in the order of its text.
pub fn colours(document: &Document) -> Vec<(Range<usize>, Colour)> {
    let (tree, mentions) = (Tree::of(document.source.text()), document.mentions());
    let colour = |position: usize| {
        let range = tree.tokens[position].range();
        let colour = match mentions.binary_search_by_key(&range.start, |mention| mention.range.start) {
            Ok(found) => Colour::of(&mentions[found].symbol, document.program()),
            Err(_) => by_spelling(&tree, position, document.is_transcript()),
        };
        Some((range, colour?))
    };
    (0..tree.tokens.len()).filter_map(colour).collect()
}

/// The colours of what is typed at a prompt, where there is no program to ask.
pub fn colours_of_line(text: &str) -> Vec<(Range<usize>, Colour)> {
    let tree = Tree::of(text);
    (0..tree.tokens.len()).filter_map(|at| Some((tree.tokens[at].range(), by_spelling(&tree, at, true)?))).collect()
}

fn by_spelling(tree: &Tree<'_>, position: usize, may_be_line: bool) -> Option<Colour> {
    let (token, next) = (&tree.tokens[position], tree.tokens.get(position + 1));
    let is_after = |text| tree.tokens[..position].last().is_some_and(|before| before.text == text);
    let is_name =
        is_after("->") || next.is_some_and(|next| next.text == "->" || next.text == "(" && next.space.is_empty());
    let is_keyword = |token: &Token<'_>| {
        let is_among = |words: &str| words.split_whitespace().any(|word| word == token.text);
        let may_be_one = !is_name && tree.bracket(token.parent) != Some(Bracket::Terms);
        token.role == Role::Operator || may_be_one && (is_among(KEYWORDS) || may_be_line && is_among(LINE_KEYWORDS))
    };
    match token.kind {
        TokenKind::Comment => Some(Colour::Comment),
        TokenKind::Text => Some(Colour::Text),
        TokenKind::Number => Some(Colour::Number),
        TokenKind::Variable => Some(Colour::Variable),
        TokenKind::Word if is_after("@") => Some(Colour::Function),
        TokenKind::Word => is_keyword(token).then_some(Colour::Keyword),
        TokenKind::Symbol => None,
    }
}
