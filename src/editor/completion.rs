//! What may be typed at a place: names and keywords in rules, and in a transcript the moves that are legal there.

use std::collections::BTreeSet;
use std::ops::Range;

use super::colours::Colour;
use super::describing::Description;
use super::document::Document;
use super::mentions::Symbol;
use super::replay::{Replay, replay};
use crate::analysis::BUILT_INS;
use crate::conversation::{Move, Utterance};
use crate::log::{Entry, Line, parse_line};
use crate::syntax::lexer::TokenKind;
use crate::syntax::lossless::{Bracket, Role, Token, Tree};
use crate::syntax::tree::{Function as Aggregate, RelationKind, Word};
use crate::syntax::{KEYWORDS, Source, SourceId, Span};
use crate::values::functions;

const IN_BLOCKS: &str = "use role plays proposes discharges with while unless if choose revise does";

/// What may be typed in place of some bytes.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// The bytes, which end at the cursor.
    pub range: Range<usize>,
    /// The likeliest come first.
    pub candidates: Vec<Candidate>,
}

/// One thing that may be typed. A hole in it, such as `?price`, is for the user to fill.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// A name, a keyword or a move.
    pub text: String,
    /// What it is. A move is text.
    pub sort: Colour,
    /// What it means, and the arguments that go after it.
    pub description: Description,
}

/// The end of some text, as a word that is being typed and the tokens before it.
#[derive(Debug)]
pub struct Typing<'a> {
    /// Where the word starts. It may be empty, or have only its opening quote.
    pub start: usize,
    tree: Tree<'a>,
    is_in_comment: bool,
}

impl<'a> Typing<'a> {
    /// Reads the text up to a cursor.
    pub fn of(text: &'a str) -> Self {
        let mut tree = Tree::of(text);
        let is_open = |token: &mut Token<'_>| match token.kind {
            TokenKind::Text => crate::syntax::tokens::quoted(token.text).is_err(),
            kind => kind != TokenKind::Symbol,
        };
        let word = tree.tokens.pop_if(|token| token.end == text.len() && is_open(token));
        Self {
            start: word.map_or(text.len(), |it| it.range().start),
            tree,
            is_in_comment: word.is_some_and(|it| it.is_comment()),
        }
    }

    /// The name before the innermost bracket that is open, and how many of its arguments are complete.
    pub fn call(&self) -> Option<(&'a str, usize)> {
        self.tree.open_call().map(|(name, _, done)| (name, done))
    }

    /// Whether that name is a function's.
    pub fn is_in_function(&self) -> bool {
        self.tree.open_call().is_some_and(|(_, is_function, _)| is_function)
    }

    /// Whether braces are open.
    pub fn is_in_braces(&self) -> bool {
        let mut open = std::iter::successors(self.tree.left_open, |&position| self.tree.tokens[position].parent);
        open.any(|position| self.tree.tokens[position].text == "{")
    }
}

/// What may be typed at an offset.
pub fn complete(document: &Document, offset: usize) -> Completion {
    let text = &document.source.text()[..offset];
    let start = if document.is_transcript() { text.rfind('\n').map_or(0, |at| at + 1) } else { 0 };
    let typing = Typing::of(&text[start..]);
    let (range, before) = (start + typing.start..offset, typing.tree.code());
    if typing.is_in_comment {
        return Completion::default();
    }
    let candidates = match before.first().map(|first| first.text).filter(|_| document.is_transcript()) {
        Some("rules") => built_ins(),
        Some("expect") if before.len() == 1 => {
            [keywords(["violation", "no violation"]), in_rules(document, &typing)].concat()
        }
        Some("expect") if ["violation", "no"].contains(&before[1].text) => Vec::new(),
        Some("expect") => in_rules(document, &typing),
        _ if document.is_transcript() => return moves(document, start..offset, &before),
        _ if text[range.start..].starts_with(['"', '\'']) => Vec::new(),
        _ => in_rules(document, &typing),
    };
    Completion { range, candidates }
}

/// The bytes of each hole in some text, with its `?`.
pub fn holes(text: &str) -> Vec<Range<usize>> {
    let code = Tree::of(text).code();
    let pairs = code.windows(2).filter(|pair| pair[0].text == "?" && pair[1].kind == TokenKind::Word);
    pairs.map(|pair| pair[0].range().start..pair[1].end).collect()
}

fn named<T: ToString>(sort: Colour, names: impl IntoIterator<Item = T>) -> Vec<Candidate> {
    let names: BTreeSet<_> = names.into_iter().map(|name| name.to_string()).collect();
    names.into_iter().map(|text| Candidate { text, sort, description: Description::default() }).collect()
}

fn keywords<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<Candidate> {
    named(Colour::Keyword, words)
}

fn built_ins() -> Vec<Candidate> {
    named(Colour::Activity, BUILT_INS.map(|(name, _)| name))
}

fn in_rules(document: &Document, Typing { tree, .. }: &Typing<'_>) -> Vec<Candidate> {
    let (program, code) = (document.program(), tree.code());
    let statement = code.rsplit(Token::ends_statement).next().unwrap_or_default();
    let variables = || {
        let all = statement.iter().filter(|token| token.kind == TokenKind::Variable && token.text != "_");
        named(Colour::Variable, all.map(|token| token.text))
    };
    let actions = || {
        let names = program.lowered.actions.iter().map(|action| action.name.clone());
        let action = |text: String| {
            Some(Candidate { description: Description::of_action(&text, program)?, text, sort: Colour::Action })
        };
        names.filter_map(action).collect()
    };
    let function =
        |it| Candidate { description: Description::of_function(it), text: it.name().into(), sort: Colour::Function };
    let kinds = || named(Colour::Kind, program.names.kind_names());
    match (statement.first().map(|first| first.text), statement.last(), tree.bracket(tree.left_open)) {
        (_, Some(last), _) if last.text == "@" && statement.len() == 1 => keywords(["policy"]),
        (_, Some(last), _) if last.text == "@" => functions().map(function).collect(),
        (_, Some(last), _) if last.text == "is" && last.role == Role::Operator => kinds(),
        (Some("action" | "reported"), Some(last), _) if last.text == ":" => kinds(),
        (Some("load"), Some(last), _) if last.text == ":" => {
            keywords(crate::syntax::tree::ColumnType::ALL.map(|it| it.name()))
        }
        (Some("import"), ..) => built_ins(),
        (None, ..) => {
            [relations(document), keywords(KEYWORDS.into_iter().chain(RelationKind::ALL.map(RelationKind::keyword)))]
                .concat()
        }
        (.., Some(Bracket::Terms)) => [variables(), actions()].concat(),
        (.., Some(Bracket::Block)) => {
            [keywords(IN_BLOCKS.split(' ')), actions(), variables(), relations(document)].concat()
        }
        _ => {
            let words = ["not", "or", "for all", "in", "is"].into_iter().chain(Aggregate::ALL.map(Aggregate::name));
            [relations(document), variables(), keywords(words)].concat()
        }
    }
}

/// Those that the document can name, its own first. A transcript cannot ask about an event.
fn relations(document: &Document) -> Vec<Candidate> {
    let (program, source) = (document.program(), document.id.unwrap_or(SourceId::LOOSE));
    let known = program.relation_ids().filter(|&id| {
        let word = Word { text: program[id].name.clone(), span: Span { source, start: 0, end: 0 } };
        program.names.resolve(&word) == Some(id)
            && !(document.is_transcript() && program[id].kind == RelationKind::Event)
    });
    let mut known: Vec<_> = known.collect();
    known.sort_by_key(|&id| (program[id].span.source != source, program[id].doc.is_none(), &program[id].name));
    let candidate = |id| {
        let (description, sort) =
            (Description::of_relation(&program[id], program), Colour::of(&Symbol::Relation(id), program)?);
        Some(Candidate { text: program[id].name.to_string(), sort, description })
    };
    known.into_iter().filter_map(candidate).collect()
}

/// After the colon, the points that the line's speaker may say to its addressee. Before it, whole lines for anyone.
fn moves(document: &Document, line: Range<usize>, before: &[Token<'_>]) -> Completion {
    let (text, mut state) = (&document.source.text()[line.clone()], replay(document, line.start));
    let Some(colon) = before.iter().find(|token| token.text == ":" && token.parent.is_none()) else {
        let parties = state.lines.iter().rev().flat_map(|line| match &line.entry {
            Entry::Utterance(said) => vec![said.addressee.clone(), said.speaker.clone()],
            _ => Vec::new(),
        });
        let (mut seen, conversation) = (BTreeSet::new(), state.conversation.clone());
        let typed = before.first().map(|first| first.text.trim_matches('"').into());
        let speakers: Vec<_> = typed.into_iter().chain(parties).filter(|it| seen.insert(it.clone())).take(20).collect();
        let all = speakers.iter().flat_map(|it| {
            moves_of(&mut state, &Utterance::new(it.clone(), "", []).in_conversation(conversation.clone()))
        });
        let mut candidates: Vec<_> = all.map(|it| candidate(&it, false)).collect();
        candidates.extend(keywords(["expect", "time", "conversation", "rules"]));
        return Completion { range: line.end - text.trim_start().len()..line.end, candidates };
    };
    let last = before.iter().rfind(|token| token.text == ";" && token.parent.is_none()).unwrap_or(colon);
    let range = line.end - text[last.end..].trim_start().len()..line.end;
    let Ok(Some(Line::Entry(Entry::Utterance(heading)))) =
        parse_line(Source::new("", &text[..colon.end]), &state.conversation)
    else {
        return Completion { range, candidates: Vec::new() };
    };
    let is_for_addressee = |it: &Move| it.addressee.as_text().is_none_or(|name| name == heading.addressee);
    Completion {
        range,
        candidates: moves_of(&mut state, &heading)
            .iter()
            .filter(|it| is_for_addressee(it))
            .map(|it| candidate(it, true))
            .collect(),
    }
}

/// The moves of an utterance's speaker, in its conversation and at its time.
fn moves_of(state: &mut Replay, heading: &Utterance) -> Vec<Move> {
    let Some(engine) = &mut state.engine else { return Vec::new() };
    heading.time.iter().for_each(|time| _ = engine.advance(time.clone()));
    let moves = engine.view().moves(&heading.speaker, Some(&heading.conversation)).unwrap_or_default();
    moves.all().cloned().collect()
}

fn candidate(way: &Move, is_after_colon: bool) -> Candidate {
    let line = way.clone().abbreviated().to_string();
    let code = Tree::of(&line).code();
    let colon = code.iter().position(|token| token.text == ":").filter(|_| is_after_colon);
    let start = colon.and_then(|colon| code.get(colon + 1)).map_or(0, |first| first.range().start);
    let text = line[start..code.last().map_or(start, |last| last.end)].to_owned();
    Candidate {
        text,
        sort: Colour::Text,
        description: Description { signature: way.to_string(), ..Description::default() },
    }
}
