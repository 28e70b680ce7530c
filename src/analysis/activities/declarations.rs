//! The actions and activities of all files by name, and the problems found in them so far.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::patterns;
use crate::syntax::tree::activities::{Action, Activity};
use crate::syntax::tree::{Atom, Statement, Term, Word};
use crate::syntax::{Diagnostic, File, Sources, Span};

pub(super) struct Declarations<'a> {
    sources: &'a Sources,
    files: &'a [File],
    pub actions: BTreeMap<&'a str, &'a Action>,
    pub activities: BTreeMap<&'a str, &'a Activity>,
    /// The first `only declared actions.`
    pub only_declared: Option<Span>,
    pub problems: Vec<Diagnostic>,
}

impl<'a> Declarations<'a> {
    pub fn new(sources: &'a Sources, files: &'a [File]) -> Self {
        let (actions, activities, problems) = Default::default();
        let mut declared = Self { sources, files, actions, activities, only_declared: None, problems };
        declared.collect();
        declared
    }

    fn collect(&mut self) {
        for statement in self.files.iter().flat_map(|file| &file.statements) {
            let names = match statement {
                Statement::Action(action) => {
                    let name = &action.head.relation;
                    self.actions.insert(&name.text, action).map(|first| (name, first.head.span))
                }
                Statement::Activity(activity) => {
                    self.activities.insert(&activity.name.text, activity).map(|first| (&activity.name, first.name.span))
                }
                Statement::OnlyDeclared(span) => {
                    self.only_declared.get_or_insert(*span);
                    None
                }
                _ => None,
            };
            if let Some((name, first)) = names {
                let problem = Diagnostic::error("declared_twice", format!("`{name}` is declared twice"));
                self.report(problem.help(format!("it is also declared at {}", self.sources.place(first))), name.span);
            }
        }
    }

    /// Whether the loaded rules have a relation that was added to `actions.dl`. The text in a store may be older.
    pub fn has_hook(&self, name: &str) -> bool {
        let mut statements = self.files.iter().flat_map(|file| &file.statements);
        statements.any(|it| matches!(it, Statement::Weak(names) if names.iter().any(|weak| weak.text == name)))
    }

    /// The same, for a feature that cannot do without the hook.
    pub fn require_hook(&mut self, name: &str, feature: &str, span: Span) -> bool {
        let is_there = self.has_hook(name);
        if !is_there {
            let message = format!("the `actions.dl` that is loaded knows nothing of {feature}");
            let problem = Diagnostic::error("undefined_relation", message);
            self.report(problem.help("remove the copy beside this file, or bring it up to date"), span);
        }
        is_there
    }

    pub fn report(&mut self, problem: Diagnostic, span: Span) {
        self.problems.push(problem.at(&self.sources[span.source], span));
    }

    pub fn refuse(&mut self, code: &str, message: impl Display, span: Span) {
        self.report(Diagnostic::error(code, message), span);
    }

    /// Reports a name that is not among the known ones, unless its declaration merely failed to parse.
    pub fn unknown<'k>(&mut self, code: &str, message: String, name: &Word, known: impl IntoIterator<Item = &'k str>) {
        if !self.files.iter().any(|file| file.damaged.contains(&name.text)) {
            let known: Vec<_> = known.into_iter().take(200).collect();
            let problem = Diagnostic::error(code, message);
            let problem =
                if known.is_empty() { problem } else { problem.help(format!("there are: {}", known.join(", "))) };
            self.report(problem.suggest(&name.text, known), name.span);
        }
    }

    /// The declaration of the action that an atom names.
    pub fn action(&mut self, atom: &Atom) -> Option<&'a Action> {
        let name = &atom.relation;
        let Some(&action) = self.actions.get(name.text.as_str()) else {
            let known: Vec<_> = self.actions.keys().copied().collect();
            self.unknown("undeclared_action", format!("no action `{name}` is declared"), name, known);
            return None;
        };
        if action.head.arguments.len() != atom.arguments.len() {
            self.refuse("wrong_arity", format_args!("the action is declared as `{}`", action.head), atom.span);
            return None;
        }
        self.is_plain(&atom.arguments).then_some(action)
    }

    pub fn is_plain(&mut self, terms: &[Term]) -> bool {
        let odd = terms.iter().find_map(patterns::first_odd_part);
        odd.inspect(|odd| self.refuse("bad_pattern", "only values, variables and `_` can stand here", odd.span))
            .is_none()
    }
}
