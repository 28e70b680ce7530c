//! The names in a text, each with what it stands for.

use std::ops::Range;
use std::sync::Arc;

use crate::analysis::program::{KindId, Program, RelationId};
use crate::syntax::lexer::TokenKind;
use crate::syntax::lossless::{Bracket, Token, Tree};
use crate::syntax::tree::activities::{Action, Activity, ConstraintForm, InputType, Item, Subject};
use crate::syntax::tree::{Atom, Literal, LiteralForm, Statement, Term, TermForm, Word, all_parts};
use crate::syntax::{self, Origin, Source, SourceId, Span};
use crate::values::{Text, Value};

/// What a name stands for in one program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Symbol {
    Relation(RelationId),
    Kind(KindId),
    Action(Text),
    Activity(Text),
    Function(Text),
    /// With the start of the statement, or of the part of an activity, that it belongs to.
    Variable(Text, usize),
    /// What a statement imports or loads.
    File(SourceId),
    Role,
    Column,
    /// Text, or the name of a compound.
    Data,
}

#[derive(Clone, Debug)]
pub(super) struct Mention {
    pub range: Range<usize>,
    pub symbol: Symbol,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    Declaration,
    /// The head of a rule or a fact.
    Definition,
    Use,
    /// It is in text that does not parse, so only its tokens were there to go by.
    Guess,
}

/// Those of one of a program's rule files, in the order of the text.
pub(super) fn in_rules(program: &Program, id: SourceId) -> Vec<Mention> {
    let source = &program.sources[id];
    let mut finder = Finder { program, text: source.text(), offset: 0, scope: 0, found: Vec::new() };
    syntax::parse_file(id, source, Origin::Saved).statements.iter().for_each(|statement| finder.statement(statement));
    finder.finish(id)
}

/// Those of a transcript: in its goals, and the actions of its utterances.
pub(super) fn in_transcript(program: &Program, text: &str) -> Vec<Mention> {
    let mut finder = Finder { program, text, offset: 0, scope: 0, found: Vec::new() };
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let goal = match Tree::of(line).code().as_slice() {
            [first, second, ..] if first.text == "expect" && !["->", "violation", "no"].contains(&second.text) => {
                Some(first.end)
            }
            _ => None,
        };
        if let Some((at, Ok(body))) = goal.map(|at| (at, syntax::parse_goal(&Arc::new(Source::new("", &line[at..]))))) {
            (finder.offset, finder.scope) = (start + at, start);
            finder.parts(&[], &body);
        } else if goal.is_none() {
            (finder.offset, finder.scope) = (start, start);
            finder.actions_among(&Tree::of(line));
        }
        start += line.len();
    }
    finder.offset = 0;
    finder.finish(SourceId::LOOSE)
}

struct Finder<'a> {
    program: &'a Program,
    text: &'a str,
    /// Where in the text the spans start.
    offset: usize,
    scope: usize,
    found: Vec<Mention>,
}

impl Finder<'_> {
    fn add(&mut self, span: Span, symbol: Option<Symbol>, usage: Usage) {
        let range = self.offset + span.start as usize..self.offset + span.end as usize;
        self.found.extend(symbol.map(|symbol| Mention { range, symbol, usage }));
    }

    fn relation(&mut self, name: &Word, usage: Usage) {
        self.add(name.span, self.program.names.resolve(name).map(Symbol::Relation), usage);
    }

    fn kind(&mut self, name: &Word, usage: Usage) {
        self.add(name.span, self.program.names.kind(name).map(Symbol::Kind), usage);
    }

    fn each<'w>(&mut self, words: impl IntoIterator<Item = &'w Word>, symbol: &Symbol) {
        words.into_iter().for_each(|word| self.add(word.span, Some(symbol.clone()), Usage::Use));
    }

    fn variable(&mut self, name: &Word) {
        self.add(name.span, Some(Symbol::Variable(name.text.clone(), self.scope)), Usage::Use);
    }

    fn activity_name(&mut self, name: &Word, usage: Usage) {
        self.add(name.span, Some(Symbol::Activity(name.text.clone())), usage);
    }

    /// A compound, or with no arguments some text, is an action if one is declared so.
    fn data(&self, name: &str, arguments: Option<usize>) -> Symbol {
        let mut actions = self.program.lowered.actions.iter();
        let is_action = actions.any(|it| it.name == name && arguments.is_none_or(|count| count == it.inputs.len()));
        if is_action { Symbol::Action(name.into()) } else { Symbol::Data }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Import(import) => {
                self.add(import.target.span, self.program.imported(import).map(Symbol::File), Usage::Use);
            }
            Statement::Declaration(declaration) => {
                self.relation(&declaration.name, Usage::Declaration);
                self.each(declaration.columns.iter().chain(&declaration.seen_by), &Symbol::Column);
            }
            Statement::Timer(timer) => {
                self.relation(&timer.event, Usage::Declaration);
                self.relation(&timer.state, Usage::Use);
                self.each([&timer.column], &Symbol::Column);
            }
            Statement::Load(load) => {
                self.relation(&load.relation, Usage::Definition);
                self.each(load.columns.iter().map(|column| &column.name), &Symbol::Column);
                self.add(load.path.span, self.program.loaded(load).map(Symbol::File), Usage::Use);
            }
            Statement::Private(names) | Statement::Public(names) | Statement::Weak(names) => {
                for name in names {
                    let names = &self.program.names;
                    let symbol = names.resolve(name).map(Symbol::Relation).or(names.kind(name).map(Symbol::Kind));
                    self.add(name.span, symbol, Usage::Use);
                }
            }
            Statement::Kind(name, patterns) => {
                self.kind(name, Usage::Declaration);
                self.parts(patterns, &[]);
            }
            Statement::Rule(rule) => {
                self.scope = rule.span.start as usize;
                self.relation(&rule.head.relation, Usage::Definition);
                self.parts(&rule.head.arguments, &rule.body);
            }
            Statement::Action(action) => self.action(action),
            Statement::Activity(activity) => self.activity(activity),
            Statement::OnlyDeclared(_) => {}
        }
    }

    fn parts(&mut self, terms: &[Term], body: &[Literal]) {
        let (literals, terms) = all_parts(terms, body);
        for literal in literals {
            match &literal.form {
                LiteralForm::Atom(atom) => self.relation(&atom.relation, Usage::Use),
                LiteralForm::Is(_, kind) => self.kind(kind, Usage::Use),
                _ => {}
            }
        }
        for Term { form, span } in terms {
            let (name, symbol) = match form {
                TermForm::Variable(name) => (name, Symbol::Variable(name.clone(), self.scope)),
                TermForm::Call(Word { text, .. }, _) => (text, Symbol::Function(text.clone())),
                TermForm::Compound(name, arguments) => (name, self.data(name, Some(arguments.len()))),
                TermForm::Scalar(Value::Text(name)) => (name, self.data(name, Some(0))),
                _ => continue,
            };
            // A term's span takes in its brackets and its `@`. A name that is in quotes is left alone.
            let written = &self.text[self.offset..][span.range()];
            let bare = written.trim_start_matches(|c: char| "(@".contains(c) || c.is_whitespace());
            let start = span.end - bare.len() as u32;
            let is_named = !name.is_empty() && bare.starts_with(name.as_str());
            self.add(Span { start, end: start + name.len() as u32, ..*span }, is_named.then_some(symbol), Usage::Use);
        }
    }

    fn action_name(&mut self, Atom { relation, arguments, .. }: &Atom, usage: Usage) {
        self.add(relation.span, Some(Symbol::Action(relation.text.clone())), usage);
        self.parts(arguments, &[]);
    }

    fn action(&mut self, action: &Action) {
        self.scope = action.head.span.start as usize;
        self.action_name(&action.head, Usage::Declaration);
        action.types.iter().for_each(|takes| self.input_type(takes));
        self.each(action.roles.iter().flatten(), &Symbol::Role);
        self.parts(&action.outputs, &action.conditions);
        for part in &action.parts {
            self.action_name(&part.action, Usage::Use);
            for agent in part.beneficiary.iter().chain([&part.performer]) {
                if agent.text.starts_with(crate::values::starts_variable) {
                    self.variable(agent);
                } else {
                    self.each([agent], &Symbol::Role);
                }
            }
        }
    }

    fn input_type(&mut self, takes: &InputType) {
        match takes {
            InputType::Any => {}
            InputType::Kind(kind) => self.kind(kind, Usage::Use),
            InputType::List(item) => self.input_type(item),
            InputType::Record { fields, .. } => {
                for field in fields {
                    self.input_type(&field.takes);
                    field.name.iter().for_each(|name| self.variable(name));
                }
            }
        }
    }

    fn activity(&mut self, activity: &Activity) {
        self.activity_name(&activity.name, Usage::Declaration);
        let is_alias = |name: &Word| {
            activity
                .items
                .iter()
                .any(|item| matches!(item, Item::Use { alias: Some(alias), .. } if alias.text == name.text))
        };
        // What a role is `of`, and what an action is `in`.
        let whole = |finder: &mut Self, name: &Word| match finder.data(&name.text, None) {
            _ if is_alias(name) => finder.each([name], &Symbol::Role),
            Symbol::Data => finder.activity_name(name, Usage::Use),
            action => finder.each([name], &action),
        };
        let subject = |finder: &mut Self, Subject { action, within }: &Subject| {
            finder.action_name(action, Usage::Use);
            within.iter().for_each(|name| whole(finder, name));
        };
        for item in &activity.items {
            match item {
                Item::Use { activity, alias } => {
                    self.activity_name(activity, Usage::Use);
                    self.each(alias, &Symbol::Role);
                }
                Item::Role { name, parts } => {
                    self.each(parts.iter().map(|[role, _]| role).chain([name]), &Symbol::Role);
                    parts.iter().for_each(|[_, name]| whole(self, name));
                }
                Item::Player(player) => {
                    self.scope = player.span.start as usize;
                    self.each([&player.role], &Symbol::Role);
                    self.parts(std::slice::from_ref(&player.agent), &player.conditions);
                    self.parts(player.conversation.as_slice(), &[]);
                }
                Item::Clause(clause) => {
                    self.scope = clause.span.start as usize;
                    self.each([&clause.role], &Symbol::Role);
                    subject(self, &clause.subject);
                    for constraint in &clause.constraints {
                        match &constraint.form {
                            ConstraintForm::About(_, about) => subject(self, about),
                            ConstraintForm::Inform(data) => self.parts(std::slice::from_ref(data), &[]),
                            ConstraintForm::If(body) => self.parts(&[], body),
                            ConstraintForm::Choose(names) | ConstraintForm::Revise(names) => {
                                names.iter().for_each(|name| self.variable(name));
                            }
                        }
                    }
                }
            }
        }
    }

    /// In an utterance, an action stands inside an operation, and after its debtor and its creditor.
    fn actions_among(&mut self, line: &Tree<'_>) {
        let code = line.code();
        for (position, word) in code.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Word) {
            let has_arguments = code.get(position + 1).is_some_and(|next| next.text == "(");
            let symbol = self.data(word.text, (!has_arguments).then_some(0));
            let symbol = if word.parent.is_some() {
                Some(symbol).filter(|it| has_arguments || *it != Symbol::Data)
            } else {
                has_arguments.then_some(Symbol::Data)
            };
            self.add(span_of(word, SourceId::LOOSE), symbol, Usage::Use);
        }
    }

    /// Sorts what was found, and adds guesses for the words that nothing accounts for.
    fn finish(mut self, source: SourceId) -> Vec<Mention> {
        self.found.sort_by_key(|mention| mention.range.start);
        let (tree, known) = (Tree::of(self.text), self.found.len());
        let code = tree.code();
        for (position, token) in code.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Word) {
            if self.found[..known].binary_search_by_key(&token.range().start, |it| it.range.start).is_ok() {
                continue;
            }
            let word = Word { text: token.text.into(), span: span_of(token, source) };
            let is_called = code.get(position + 1).is_some_and(|next| next.text == "(" && next.space.is_empty());
            let symbol = match code[..position].last().map(|before| before.text) {
                Some("@") => (token.text != "policy").then_some(Symbol::Function(word.text)),
                _ if !is_called => None,
                _ if tree.bracket(token.parent) == Some(Bracket::Terms) => Some(self.data(token.text, None)),
                _ => self.program.names.resolve(&word).map(Symbol::Relation),
            };
            self.add(word.span, symbol, Usage::Guess);
        }
        self.found.sort_by_key(|mention| mention.range.start);
        self.found
    }
}

fn span_of(token: &Token<'_>, source: SourceId) -> Span {
    Span { source, start: token.range().start as u32, end: token.end as u32 }
}
