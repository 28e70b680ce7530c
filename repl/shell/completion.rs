//! Help while a line is typed: its colours, what Tab completes, and the hint of a relation's columns.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anstyle::AnsiColor;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::Validator;
use rustyline::{Context, Helper};
use spondeo::internal::editor::{Colour, Typing, colours_of_line};
use spondeo::internal::{BUILT_INS, Name, RelationInfo, functions};
use spondeo::{Filter, Limits, Operation, Proposal};

use super::backend::view_of;
use super::commands::command::Argument;
use super::commands::table;
use super::interpreter::POINTS;
use super::state::Shell;
use crate::cli::output::{FAINT, STRONG};

const LINE_WORDS: [&str; 3] = ["conversation ", "expect ", "time "];

/// Proposals are listed before every prompt, so they are not offered where there are many thousands.
const MOST_WORK: u64 = 50_000;

/// The names that the session knows, as they are typed.
#[derive(Default)]
pub struct Vocabulary {
    relations: Vec<RelationInfo>,
    agents: BTreeSet<String>,
    conversations: BTreeSet<String>,
    /// The proposals that await a reply, as a reply names them: a deal by its handle.
    operations: BTreeSet<String>,
    files: FilenameCompleter,
}

impl Vocabulary {
    pub fn update(&mut self, shell: &mut Shell) {
        self.relations = shell.backend.engine().rules().relations().collect();
        let met = shell.backend.names();
        for (spelt, names) in [(&mut self.agents, &met.agents), (&mut self.conversations, &met.conversations)] {
            if spelt.len() < names.len() {
                spelt.extend(names.iter().map(|name| Name(name).to_string()));
            }
        }
        let here = shell.focus.conversation.clone();
        let open = shell.backend.explore(|engine| {
            let limits = engine.limits();
            engine.set_limits(Limits { work: limits.work.min(MOST_WORK), ..limits });
            let mut view = view_of(engine, shell.focus.viewer.clone());
            let open = view.proposals(Filter { conversation: Some(&here), agent: None });
            engine.set_limits(limits);
            open
        });
        let name = |proposal: Proposal| match Operation::from_value(&proposal.operation).filter(Operation::is_plain) {
            Some(plain) => plain.to_string(),
            None => proposal.handle().to_string(),
        };
        self.operations = open.into_iter().flatten().map(name).collect();
    }

    /// Events are for rules alone: a question cannot ask about them.
    fn relations(&self, with_events: bool) -> impl Iterator<Item = String> {
        let relations = self.relations.iter().filter(move |relation| with_events || relation.kind != "event");
        relations.map(|relation| format!("{}{}", relation.name, if relation.arity > 0 { "(" } else { "" }))
    }

    /// What may stand after `before`, in an utterance, a goal or a rule.
    fn words_after(&self, before: &str) -> Vec<String> {
        let all = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
        let agents = self.agents.iter().cloned();
        let relations = self.relations(before.contains(":-"));
        match (before.split_once("->"), before.split_whitespace().next_back()) {
            _ if before.ends_with('@') => functions().map(|function| format!("{}(", function.name())).collect(),
            (_, Some("conversation" | "in")) => self.conversations.iter().cloned().collect(),
            (Some(_), Some(last)) if last.ends_with([':', ';']) => POINTS.map(|point| format!("{point} ")).into(),
            (Some(_), Some("propose" | "counter")) => all(&["add(", "delete(", "done("]),
            (Some(_), Some("declare")) => all(&["delete(", "done("]),
            (Some(_), Some("accept" | "reject" | "rejecting")) => self.operations.iter().cloned().collect(),
            (Some((_, after)), Some(last)) if after.contains(':') && last.ends_with(')') => all(&["by ", "rejecting "]),
            (Some(_), _) => agents.collect(),
            (None, _) if Typing::of(before).call().is_some() => {
                agents.chain(self.conversations.iter().cloned()).collect()
            }
            (None, None) => relations.chain(agents).chain(all(&LINE_WORDS)).collect(),
            (None, _) => relations.collect(),
        }
    }
}

fn starting_with(start: &str, words: impl IntoIterator<Item = String>) -> Vec<Pair> {
    let words: BTreeSet<_> = words.into_iter().filter(|word| word.starts_with(start)).collect();
    words
        .into_iter()
        .map(|word| Pair { display: word.trim_end_matches([' ', '(']).to_owned(), replacement: word })
        .collect()
}

impl Completer for Vocabulary {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..cursor];
        let names = |prefix: &'static str| table::all().map(move |command| format!("{prefix}{} ", command.name));
        if typed.starts_with(':') && !typed.contains(' ') {
            return Ok((0, starting_with(typed, names(":"))));
        }
        let command = typed.split_once(' ').and_then(|(name, rest)| Some((table::find(name).ok()?, rest)));
        let (argument, rest) = command.map_or((Argument::Text, typed), |(command, rest)| (command.argument, rest));
        // A reply's operation is completed as a whole.
        let reply =
            ["accept ", "reject ", "rejecting "].iter().filter_map(|verb| Some(rest.rfind(verb)? + verb.len())).max();
        let reply = reply.filter(|&at| self.operations.iter().any(|operation| operation.starts_with(&rest[at..])));
        let (before, word) = rest.split_at(reply.unwrap_or_else(|| Typing::of(rest).start));
        let words = match argument {
            Argument::Nothing => Vec::new(),
            Argument::Text if command.is_none() && before.is_empty() && !word.is_empty() => {
                let words = self.words_after(before);
                let is_known = words.iter().any(|known| known.starts_with(word));
                if is_known { words } else { names("").chain(self.relations(true)).collect() }
            }
            Argument::Text => self.words_after(before),
            Argument::Agent if !before.ends_with("in ") => self.agents.iter().cloned().collect(),
            Argument::Agent | Argument::Conversation => self.conversations.iter().cloned().collect(),
            Argument::Command => names("").collect(),
            Argument::File => {
                let (start, mut files) = self.files.complete_path(line, cursor)?;
                let built_ins = BUILT_INS.iter().map(|(name, _)| name.to_string()).filter(|_| start < cursor);
                files.extend(starting_with(&line[start..cursor], built_ins));
                return Ok((start, files));
            }
        };
        Ok((cursor - word.len(), starting_with(word, words)))
    }
}

/// The columns still to be typed. It is only shown, never inserted.
pub struct Columns(String);

impl Hint for Columns {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Vocabulary {
    type Hint = Columns;

    fn hint(&self, line: &str, cursor: usize, _: &Context<'_>) -> Option<Columns> {
        let awaits_argument = cursor == line.len() && (line.ends_with('(') || line.ends_with(", "));
        let typing = Typing::of(line);
        let (name, done) = typing.call().filter(|_| awaits_argument)?;
        let columns = match self.relations.iter().find(|relation| relation.name == name) {
            _ if typing.is_in_function() => {
                let function = functions().find(|it| it.name() == name && done < it.parameters().count())?;
                function.parameters().skip(done).collect::<Vec<_>>().join(", ")
            }
            Some(relation) => relation.columns.get(done..)?.join(", "),
            None if ["add", "delete", "done"].contains(&name) => {
                ["debtor", "creditor", "action"].get(done..)?.join(", ")
            }
            None => return None,
        };
        (!columns.is_empty()).then(|| Columns(columns + ")"))
    }
}

impl Highlighter for Vocabulary {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let command = line.split(' ').next().filter(|word| word.starts_with(':') && !word.starts_with(":-"));
        let (command, rest) = line.split_at(command.map_or(0, str::len));
        let mut shown = if command.is_empty() { String::new() } else { format!("{STRONG}{command}{STRONG:#}") };
        let mut end = 0;
        for (range, colour) in colours_of_line(rest) {
            let style = match colour {
                Colour::Comment => FAINT,
                Colour::Text => AnsiColor::Green.on_default(),
                Colour::Number => AnsiColor::Yellow.on_default(),
                Colour::Variable => AnsiColor::Cyan.on_default(),
                Colour::Function => AnsiColor::Blue.on_default(),
                _ => AnsiColor::Magenta.on_default(),
            };
            shown += &format!("{}{style}{}{style:#}", &rest[end..range.start], &rest[range.clone()]);
            end = range.end;
        }
        (shown + &rest[end..]).into()
    }

    /// Any character may change the colour of those before it.
    fn highlight_char(&self, _: &str, _: usize, change: CmdKind) -> bool {
        change == CmdKind::Other
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        format!("{FAINT}{hint}{FAINT:#}").into()
    }
}

impl Validator for Vocabulary {}

impl Helper for Vocabulary {}
