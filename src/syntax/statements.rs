//! The grammar of a rule file. After a mistake it resumes at the next statement, so that one run reports all.

use std::sync::Arc;

use nom::branch::alt;
use nom::combinator::{eof, opt};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded};
use nom::{Err, Parser};

use super::lexer::any_token;
use super::numbers::{Origin, no_remainder_sign};
use super::terms::commas;
use super::tokens::{self, Parsed, expect, full_stop, keyword, refuse, skip_space, symbol};
use super::tree::{Declaration, Effect, Import, Literal, RelationKind, Rule, Statement, Timer, Word};
use super::{Diagnostic, Grammar, Source, SourceId};
use crate::values::Text;

/// A file with this many mistakes is not a rule file, and more of them would not help.
const MOST_MISTAKES: usize = 100;

/// The words that start a statement, besides the kinds of relation.
pub(crate) const KEYWORDS: [&str; 11] =
    ["import", "load", "only", "activity", "action", "reported", "timer", "private", "public", "weak", "kind"];

/// A parsed file.
#[derive(Debug, Default)]
pub(crate) struct File {
    pub statements: Vec<Statement>,
    pub mistakes: Vec<Diagnostic>,
    /// The names at the start of each statement that did not parse, which it may have meant to define.
    pub damaged: Vec<Text>,
    /// Whether it comes from a store or a log, and so must load as it once did.
    pub is_saved: bool,
    /// Whether it holds rows for a `load`, and so no statements.
    pub is_data: bool,
}

pub(crate) fn parse_file(id: SourceId, source: &Arc<Source>, origin: Origin) -> File {
    let grammar = Grammar::new(id, source.text(), origin);
    let (mut file, mut rest) = (File { is_saved: origin == Origin::Saved, ..File::default() }, source.text());
    while !skip_space(rest).is_empty() && file.mistakes.len() < MOST_MISTAKES {
        match grammar.statement(rest) {
            Ok((after, statement)) => {
                file.statements.push(statement);
                rest = after;
            }
            Err(error) => {
                file.mistakes.push(grammar.diagnose(source, &error));
                let mut names = (opt(policy), opt(effect), nom::multi::many_m_n(1, 3, tokens::lower_word));
                file.damaged.extend(names.parse(rest).into_iter().flat_map(|(_, (_, _, names))| names).map(Text::from));
                let mistake = if let Err::Error(mistake) | Err::Failure(mistake) = &error { mistake.rest } else { "" };
                rest = next_statement(rest, mistake);
            }
        }
    }
    file
}

/// Parses a goal: a body, with the `?-` before it and the full stop after it both optional.
pub(crate) fn parse_goal(source: &Arc<Source>) -> Result<Vec<Literal>, Box<Diagnostic>> {
    let grammar = Grammar::new(SourceId::LOOSE, source.text(), Origin::Goal);
    let end = (
        no_remainder_sign,
        opt(alt((symbol("."), symbol("?")))),
        expect("`,` or the end", |input| eof(skip_space(input))),
    );
    let goal = delimited(opt(symbol("?-")), |input| grammar.body(input), end).parse(source.text());
    goal.map(|(_, body)| body).map_err(|error| Box::new(grammar.diagnose(source, &error)))
}

/// Skips past the mistake, to a full stop outside braces or a name at the start of a line.
fn next_statement<'a>(statement: &'a str, mistake: &str) -> &'a str {
    let (mut rest, mut braces) = (statement, 0);
    while let Ok((after, token)) = any_token(rest) {
        let past_mistake = rest.len() <= mistake.len() && rest.len() < statement.len();
        let starts_line = rest[..rest.len() - after.len() - token.len()].ends_with('\n');
        if past_mistake && starts_line && token.starts_with(|c: char| c.is_lowercase() || "@+-".contains(c)) {
            return rest;
        }
        match token {
            "{" => braces += 1,
            "}" => braces -= 1,
            "." if braces <= 0 && after.len() < mistake.len() && after.starts_with(char::is_whitespace) => {
                return after;
            }
            _ => {}
        }
        rest = after;
    }
    ""
}

/// The `%!` lines in the space before a statement, joined.
fn doc_comment(input: &str) -> Option<String> {
    let space = &input[..input.len() - skip_space(input).len()];
    let lines: Vec<_> = space.lines().filter_map(|line| line.trim().strip_prefix("%!")).map(str::trim).collect();
    (!lines.is_empty()).then(|| lines.join(" "))
}

fn policy(input: &str) -> Parsed<'_, Text> {
    let label = alt((tokens::name, tokens::number.map(|number| number.to_string().into())));
    let label = delimited(expect("`(`", symbol("(")), expect("a label", label), expect("`)`", symbol(")")));
    preceded((symbol("@"), expect("`policy`", keyword("policy"))), label).parse(input)
}

fn effect(input: &str) -> Parsed<'_, Effect> {
    alt((symbol("+").map(|_| Effect::Add), symbol("-").map(|_| Effect::Delete))).parse(input)
}

impl Grammar {
    /// A keyword counts as one only before a name, so that `state(x).` is an ordinary fact.
    fn statement<'a>(&self, input: &'a str) -> Parsed<'a, Statement> {
        let doc = doc_comment(input);
        let is_keyword = |word| KEYWORDS.contains(&word) || RelationKind::ALL.iter().any(|kind| kind.keyword() == word);
        let before_name = |&(rest, word): &(&str, &'a str)| {
            let is_commented = is_keyword(word) && tokens::comment(rest.trim_start()).is_ok();
            (rest.starts_with([' ', '\t']) || is_commented) && tokens::name(rest).is_ok()
        };
        let Some((rest, word)) = tokens::lower_word(input).ok().filter(before_name) else {
            return self.rule(doc, input).map(|(rest, rule)| (rest, Statement::Rule(rule)));
        };
        let (rest, statement) = match word {
            "import" => {
                let (after, target) = self.word(tokens::name, rest)?;
                (after, Statement::Import(Import { target, is_path: tokens::quoted(rest).is_ok() }))
            }
            "activity" => {
                return self.activity(doc, rest).map(|(rest, activity)| (rest, Statement::Activity(activity)));
            }
            "action" | "reported" => {
                let rest = if word == "action" { rest } else { expect("`action`", keyword("action"))(rest)?.0 };
                return self
                    .action(word == "reported", doc, rest)
                    .map(|(rest, action)| (rest, Statement::Action(action)));
            }
            "only" => {
                let (rest, _) = expect("`declared actions`", (keyword("declared"), keyword("actions")))(rest)?;
                (rest, Statement::OnlyDeclared(self.span(input, rest)))
            }
            "timer" => self.timer(doc, rest)?,
            "load" => self.load(doc, rest).map(|(rest, load)| (rest, Statement::Load(load)))?,
            "private" => self.relations(rest).map(|(rest, names)| (rest, Statement::Private(names)))?,
            "public" => self.relations(rest).map(|(rest, names)| (rest, Statement::Public(names)))?,
            "weak" => self.relations(rest).map(|(rest, names)| (rest, Statement::Weak(names)))?,
            "kind" => {
                let patterns = separated_list1(symbol("|"), |input| self.required_term(input));
                let mut kind = (|input| self.lower_name(input), opt(preceded(symbol("="), patterns)));
                kind.parse(rest).map(|(rest, (name, all))| (rest, Statement::Kind(name, all.unwrap_or_default())))?
            }
            _ => match RelationKind::ALL.into_iter().find(|kind| kind.keyword() == word) {
                Some(kind) => self.declaration(kind, doc, rest)?,
                None => return refuse(input, rest, format_args!("`{word}` does not start any kind of statement")),
            },
        };
        Ok((full_stop("`.`", rest)?.0, statement))
    }

    fn relations<'a>(&self, input: &'a str) -> Parsed<'a, Vec<Word>> {
        commas(|input| self.lower_name(input), input)
    }

    fn declaration<'a>(&self, kind: RelationKind, doc: Option<String>, input: &'a str) -> Parsed<'a, Statement> {
        let columns =
            |input| commas(expect("a column name, with a capital", |input| self.word(tokens::variable, input)), input);
        let (rest, (name, all, seen_by)) = (
            |input| self.lower_name(input),
            opt(delimited(symbol("("), columns, expect("`,` or `)`", symbol(")")))),
            opt(preceded((keyword("seen"), expect("`by`", keyword("by"))), columns)),
        )
            .parse(input)?;
        let (columns, seen_by) = (all.unwrap_or_default(), seen_by.unwrap_or_default());
        Ok((rest, Statement::Declaration(Declaration { kind, name, columns, seen_by, doc })))
    }

    fn timer<'a>(&self, doc: Option<String>, input: &'a str) -> Parsed<'a, Statement> {
        let (rest, (event, _, state, _, column)) = (
            |input| self.lower_name(input),
            expect("`for`, as in `timer falls_due for promised at Due.`", keyword("for")),
            |input| self.lower_name(input),
            expect("`at`, and then the column that holds the time", keyword("at")),
            expect("a column name, with a capital", |input| self.word(tokens::variable, input)),
        )
            .parse(input)?;
        Ok((rest, Statement::Timer(Timer { event, state, column, doc })))
    }

    fn rule<'a>(&self, doc: Option<String>, input: &'a str) -> Parsed<'a, Rule> {
        let (start, policy) = opt(policy).parse(input)?;
        let (rest, effect) = opt(effect).parse(start)?;
        let (rest, head) = expect("a fact, a rule or a declaration", |input| self.atom(input))(rest)?;
        let (rest, body) = opt(preceded(symbol(":-"), |input| self.body(input))).parse(rest)?;
        let (rest, _) = full_stop(if body.is_some() { "`,` or `.`" } else { "`:-` or `.`" }, rest)?;
        Ok((
            rest,
            Rule {
                doc,
                policy,
                effect,
                head,
                body: body.unwrap_or_default(),
                span: self.span(start, rest),
                is_lowered: false,
            },
        ))
    }
}
