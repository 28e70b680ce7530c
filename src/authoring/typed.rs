//! Telling what a person has typed at a prompt: an utterance, a question, or rules.

use std::path::PathBuf;
use std::sync::Arc;

use crate::analysis::Rules;
use crate::syntax::lexer::TokenKind;
use crate::syntax::lossless::{Bracket, Role, Token, Tree};
use crate::syntax::tree::{RelationKind, Statement};
use crate::syntax::{self, Origin, Source, SourceId};

/// What some typed text is meant as. It may still be malformed, which whatever reads it will report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Typed<'a> {
    /// Only space and comments.
    Nothing,
    /// A line of a transcript.
    Line,
    /// A goal: what ends in no full stop, or ends in one but cannot be a statement.
    Goal,
    /// Facts, rules and declarations.
    Statements(Vec<TypedStatement<'a>>),
}

/// One statement, with the comments before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypedStatement<'a> {
    /// Its text.
    pub text: &'a str,
    /// What sort of statement it is.
    pub sort: Sort,
}

/// The sorts of statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sort {
    /// A fact of this relation.
    Fact(String),
    /// A rule.
    Rule,
    /// An import of this built-in or path.
    Import(PathBuf),
    /// A `load` from this path.
    Load(PathBuf),
    /// Anything else.
    Declaration,
}

fn code(text: &str) -> Vec<Token<'_>> {
    Tree::of(text).code()
}

fn is_line(tokens: &[Token<'_>]) -> bool {
    let starts_entry = matches!(tokens, [first, second, ..]
        if ["time", "conversation", "expect", "rules"].contains(&first.text) && second.role == Role::Operand);
    starts_entry || tokens.iter().take(4).any(|token| token.text == "->" && token.parent.is_none())
}

impl<'a> Typed<'a> {
    /// Tells what finished text is meant as.
    pub fn of(text: &'a str) -> Self {
        let tokens = code(text);
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return Self::Nothing };
        if is_line(&tokens) {
            return Self::Line;
        }
        let is_rule = tokens.iter().any(|token| token.role == Role::Neck);
        if first.text == "?" || !is_rule && !last.ends_statement() && last.role != Role::Stop {
            return Self::Goal;
        }
        let ends =
            tokens.windows(2).filter(|pair| pair[0].ends_statement() && pair[1].text != ".").map(|pair| pair[0].end);
        let bounds: Vec<_> = std::iter::once(0).chain(ends).chain([text.len()]).collect();
        let statements: Vec<_> = bounds.windows(2).map(|pair| TypedStatement::new(&text[pair[0]..pair[1]])).collect();
        match statements.as_slice() {
            [None] if syntax::parse_goal(&Arc::new(Source::new("", text))).is_ok() => Self::Goal,
            _ => {
                // Malformed text is kept whole, for its errors to be reported together.
                let whole = || vec![TypedStatement { text: text.trim(), sort: Sort::Rule }];
                Self::Statements(statements.into_iter().collect::<Option<_>>().unwrap_or_else(whole))
            }
        }
    }

    /// Splits text at each use of a word outside quotes and brackets.
    pub fn split_at_word(text: &'a str, word: &str) -> Vec<&'a str> {
        let cuts = code(text).into_iter().filter(|token| token.parent.is_none() && token.text == word);
        let bounds = std::iter::once(0).chain(cuts.flat_map(|cut| [cut.end - word.len(), cut.end])).chain([text.len()]);
        bounds.collect::<Vec<_>>().chunks(2).map(|pair| text[pair[0]..pair[1]].trim()).collect()
    }

    /// Whether more lines must follow.
    ///
    /// A first line with a bracket left open goes on only if it ends where a term must follow: a slip is likelier.
    pub fn is_unfinished(text: &str) -> bool {
        let all = Tree::of(text).tokens;
        let tokens = code(text);
        let opens_comment = |pair: &[Token<'_>]| text[..pair[1].end].ends_with("/*");
        let Some(last) = tokens.last().filter(|_| !tokens.windows(2).any(opens_comment)) else {
            return !tokens.is_empty() || all.iter().any(|comment| comment.text.starts_with("%!"));
        };
        let in_block =
            tokens.iter().rfind(|token| token.parent.is_none()).is_some_and(|it| it.role == Role::Open(Bracket::Block));
        let statement = tokens.rsplit(Token::ends_statement).next().unwrap_or_default();
        match last.role {
            _ if tokens[0].text == "expect" && is_line(&tokens) => false,
            _ if in_block && !is_line(&tokens) => true,
            Role::Comma | Role::Neck | Role::Open(_) => true,
            Role::Stop => false,
            _ if is_line(&tokens) => last.parent.is_some() && text.trim().contains('\n'),
            _ if last.text == "?" => false,
            Role::Operator if ["=", "|", "+", "-", "*", "/", "or"].contains(&last.text) => true,
            _ => {
                last.parent.is_some() && text.trim().contains('\n')
                    || statement.iter().any(|token| matches!(token.role, Role::Neck | Role::Open(Bracket::Label)))
            }
        }
    }
}

impl<'a> TypedStatement<'a> {
    /// `None` if it is malformed, or is a fact with a variable in it.
    fn new(text: &'a str) -> Option<Self> {
        let file = syntax::parse_file(SourceId::LOOSE, &Arc::new(Source::new("", text)), Origin::File);
        let sort = match file.statements.first().filter(|_| file.mistakes.is_empty())? {
            Statement::Rule(rule) if !rule.body.is_empty() || rule.effect.is_some() => Sort::Rule,
            Statement::Rule(_) if code(text).iter().any(|it| it.kind == TokenKind::Variable) => {
                return None;
            }
            Statement::Rule(rule) if rule.is_bare_weak() => Sort::Declaration,
            Statement::Rule(fact) => Sort::Fact(fact.head.relation.to_string()),
            Statement::Import(import) => {
                let (name, file) = (&import.target, PathBuf::from(format!("{}.dl", import.target)));
                Sort::Import(if !import.is_path && file.is_file() { file } else { name.to_string().into() })
            }
            Statement::Load(load) => Sort::Load(load.path.to_string().into()),
            _ => Sort::Declaration,
        };
        Some(Self { text: text.trim(), sort })
    }
}

impl Rules {
    /// Whether a relation is filled by the engine, or by the rules of some file other than the one named.
    ///
    /// Someone who types a fact of such a relation most likely means to ask whether it holds.
    pub fn is_computed_outside(&self, file: &str, relation: &str) -> bool {
        let program = &self.0;
        program.names.in_goals(relation).is_some_and(|id| {
            let mut rules = program.rules.iter().filter(|rule| rule.head.relation == id);
            matches!(program[id].kind, RelationKind::Clock | RelationKind::History)
                || rules.any(|rule| program.sources[rule.span.source].name() != file)
        })
    }
}
