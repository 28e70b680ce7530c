//! The passes of analysis in their order, and the result as callers see it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::facts::Fact;
use super::lower::Lowering;
use super::misreadings::Usage;
use super::program::{Program, RuleId, SAID};
use super::rule::{Literal, Term, Var, Variable, VariableOrigin, bind};
use super::{
    ActionInfo, ActivityInfo, Signatures, activities, blame, data, lints, members, names, parameters, safety, strata,
};
use crate::syntax::tree::{self, Effect, RelationKind, Statement};
use crate::syntax::{self, Diagnostic, Diagnostics, File, Place, Source, Sources};
use crate::values::{Escaped, Text, Value};

/// A checked set of rules. Cloning one is cheap.
#[derive(Clone, Debug)]
pub struct Rules(pub(crate) Arc<Program>);

/// The text of one loaded file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleFile {
    /// Its path, or `<name>` for a built-in, or `<data path>` for a file that rules load facts from.
    pub name: String,
    /// Its text.
    pub text: String,
}

impl RuleFile {
    /// The path of a file that rules load facts from.
    pub fn data_path(&self) -> Option<&str> {
        self.name.strip_prefix("<data ")?.strip_suffix('>')
    }
}

/// A relation that a query or another file can use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct RelationInfo {
    /// Its name.
    pub name: String,
    /// How many columns it has.
    pub arity: usize,
    /// The names of its columns, if it is declared.
    pub columns: Vec<String>,
    /// `event`, `state`, `view`, `clock` or `history`.
    pub kind: &'static str,
    /// The `%!` comment on its declaration.
    pub doc: Option<String>,
}

/// A rule, as people know it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct RuleInfo {
    /// Where it is written.
    pub place: Place,
    /// Its `@policy` label.
    pub policy: Option<String>,
    /// Its `%!` comment.
    pub doc: Option<String>,
    /// The rule on one line.
    pub text: String,
}

/// As much of a program as could be made out, and all that is wrong with it.
#[derive(Debug)]
pub(crate) struct Analysis {
    pub program: Arc<Program>,
    pub problems: Diagnostics,
}

impl Analysis {
    /// The program, if it can be run.
    pub fn rules(&self) -> Option<Rules> {
        (!self.problems.has_errors()).then(|| Rules(Arc::clone(&self.program)))
    }
}

/// A checked query.
#[derive(Debug)]
pub(crate) struct Goal {
    pub body: Vec<Literal>,
    pub variables: Vec<Variable>,
    /// The variables whose values make up an answer.
    pub answer: Vec<Var>,
}

impl Rules {
    /// What is suspicious about these rules.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// Every file that was loaded, imports and data included.
    pub fn files(&self) -> Vec<RuleFile> {
        let file = |id| {
            let (name, text) = (self.0.sources[id].name(), self.0.sources[id].text().into());
            RuleFile {
                name: if self.0.data_files.contains(&id) { format!("<data {name}>") } else { name.into() },
                text,
            }
        };
        self.0.sources.ids().map(file).collect()
    }

    /// The relations that a goal can name.
    pub fn relations(&self) -> impl Iterator<Item = RelationInfo> {
        let named = self.0.relation_ids().filter(|&id| self.0.names.in_goals(&self.0[id].name) == Some(id));
        named.map(|id| &self.0[id]).map(|relation| RelationInfo {
            name: relation.name.to_string(),
            arity: relation.arity,
            columns: relation.columns.iter().map(ToString::to_string).collect(),
            kind: relation.kind.keyword(),
            doc: relation.doc.clone(),
        })
    }

    /// The rules that the files have, in order. One that reads no relation is as secret as a fact, and is left out.
    #[cfg(feature = "service")]
    pub(crate) fn written(&self) -> impl Iterator<Item = RuleInfo> {
        let is_shown = |rule: &super::rule::Rule| {
            let reads = rule.body_as_written().iter().any(|literal| !literal.atoms().is_empty());
            reads && rule.written.is_some() && !rule.is_lowered() && !rule.is_further_expansion()
        };
        self.0.rule_ids().filter(move |&id| is_shown(&self.0[id])).map(|id| self.describe(id))
    }

    /// The declared actions, by name.
    pub fn actions(&self) -> &[ActionInfo] {
        &self.0.lowered.actions
    }

    /// What the inputs of the declared actions take.
    pub(crate) fn signatures(&self) -> &Signatures {
        &self.0.lowered.signatures
    }

    /// The declared activities, by name.
    pub fn activities(&self) -> &[ActivityInfo] {
        &self.0.lowered.activities
    }

    /// The ordinary rules that the declarations of actions and activities stand for, as a rule file.
    pub fn lowered(&self) -> String {
        let mut text = String::from("import actions.\n");
        text.extend(self.0.lowered.weak_name.map(|name| format!("weak {name}.\n")));
        for group in self.0.lowered.statements.chunk_by(|left, right| left.0 == right.0) {
            let span = group[0].0;
            let declaration = self.0.sources[span.source].text()[span.range()].split_whitespace().collect::<Vec<_>>();
            text += &format!("\n% {}: {}\n", self.0.sources.place(span), Escaped(&declaration.join(" ")));
            text.extend(
                group.iter().map(|(_, statement)| statement.to_string().replacen(" :- ", " :-\n    ", 1) + "\n"),
            );
        }
        text
    }

    pub(crate) fn describe(&self, id: RuleId) -> RuleInfo {
        let rule = &self.0[id];
        RuleInfo {
            place: self.0.sources.place(rule.span),
            policy: rule.policy.as_ref().map(ToString::to_string),
            doc: rule.written.as_ref().and_then(|written| written.doc.clone()),
            text: rule
                .written
                .as_ref()
                .map_or_else(|| self.0[rule.head.relation].name.to_string(), ToString::to_string),
        }
    }

    pub(super) fn analyse(sources: Sources, mut files: Vec<File>) -> Analysis {
        let data_files = sources.ids().filter(|id| files[id.0 as usize].is_data).collect();
        let mut program = Program { sources, data_files, ..Program::default() };
        let mut problems: Vec<_> = files.iter_mut().flat_map(|file| std::mem::take(&mut file.mistakes)).collect();
        program.lowered = activities::lower(&program.sources, &mut files, &mut problems);
        names::collect(&mut program, &mut files, &mut problems);
        program.usage = Usage::of(&files);
        let is_saved: Vec<_> = files.iter().map(|file| file.is_saved).collect();
        // One constraint of an activity is lowered into several rules, and the first of them is nearest to it.
        let mut in_lowered = BTreeSet::new();
        for statement in files.into_iter().flat_map(|file| file.statements) {
            if let Statement::Rule(rule) = statement {
                let (is_lowered, is_saved) = (rule.is_lowered, is_saved[rule.span.source.0 as usize]);
                let found = add_rule(&mut program, rule, is_saved).into_iter();
                problems.extend(found.filter(|problem| !is_lowered || in_lowered.insert(problem.message.clone())));
            } else if let Statement::Load(load) = statement {
                problems.extend(add_data(&mut program, &load).err().into_iter().flatten());
            }
        }
        let mut problems = Diagnostics(problems);
        // These two would mistake a rule that was dropped for one that was never written.
        let is_whole = !problems.has_errors();
        strata::stratify(&mut program);
        problems.0.extend(strata::check_cycles(&program));
        problems.0.extend(strata::infer_events(&mut program));
        if is_whole {
            problems.0.extend(strata::check_effects(&program));
            problems.0.extend(lints::dead_rules(&program));
        }
        blame::point_at_users(&program.sources, &mut problems.0);
        problems.0.sort_by(|left, right| left.place.cmp(&right.place));
        problems.0.dedup();
        if !problems.has_errors() {
            members::add_member_views(&mut program);
            members::separate_facts(&mut program);
            strata::stratify(&mut program);
            program.warnings.clone_from(&problems.0);
        }
        Analysis { program: Arc::new(program), problems }
    }

    pub(crate) fn goal(&self, source: Source, given: &[(Text, Value)]) -> Result<Goal, Diagnostics> {
        let source = Arc::new(source);
        let written = syntax::parse_goal(&source).map_err(|problem| Diagnostics::from(*problem))?;
        parameters::check(&written, given)?;
        let mut lowering = Lowering::new(&self.0, &source, true);
        lowering.refuse_all(self.0.usage.check(&[], &parameters::as_bound(&written, given), false, &source));
        let Some(body) = lowering.goal(&written, given) else { return Err(Diagnostics(lowering.problems)) };
        let variables = lowering.variables;
        let mut problems = safety::check(&body, &[], &variables, &source);
        for literal in &body {
            let mut read = literal.atoms().into_iter().map(|atom| &self.0[atom.relation]);
            if let Some(event) = read.find(|relation| relation.kind == RelationKind::Event) {
                let message = format!("`{}` is an event, which is true only during a step", event.name);
                problems.push(Diagnostic::error("event_in_query", message).at(&source, literal.span));
            }
        }
        if !problems.is_empty() {
            return Err(Diagnostics(problems));
        }
        let mut bound = vec![false; variables.len()];
        bind(&body, &mut bound);
        let is_shown =
            |variable: &Variable| variable.origin == VariableOrigin::Named && !variable.name.starts_with('_');
        let answer =
            (0..variables.len()).filter(|&variable| bound[variable] && is_shown(&variables[variable])).collect();
        Ok(Goal { body, variables, answer })
    }
}

fn add_data(program: &mut Program, load: &tree::Load) -> Result<(), Vec<Diagnostic>> {
    let name = &load.relation;
    let refuse = |span, code, message: String| vec![program.error_at(span, code, message)];
    let Some(id) = program.names.resolve(name) else { return Ok(()) };
    let (arity, kind, given) = (program[id].arity, program[id].kind, load.columns.len());
    if !matches!(kind, RelationKind::View | RelationKind::State) {
        let message = format!("facts are loaded into a view or state, but this is the {} `{name}`", kind.keyword());
        return Err(refuse(name.span, "wrong_head", message));
    }
    if arity != given {
        return Err(refuse(
            name.span,
            "wrong_arity",
            format!("this loads {given} of the columns of `{name}`, which has {arity}"),
        ));
    }
    let missing = || refuse(load.path.span, "unreadable_file", format!("{} was not saved with these rules", load.path));
    let table = data::read(load, program.loaded(load).ok_or_else(missing)?, &program.sources)?;
    program[id].facts.loaded.push(table);
    Ok(())
}

fn add_rule(program: &mut Program, written: tree::Rule, is_saved: bool) -> Vec<Diagnostic> {
    let source = Arc::clone(&program.sources[written.span.source]);
    let head_span = written.head.span;
    let is_scalar = |term: &tree::Term| matches!(term.form, tree::TermForm::Scalar(_));
    let is_simple_fact = written.body.is_empty() && written.head.arguments.iter().all(is_scalar);
    let mut lowering = Lowering::new(program, &source, !is_saved && !written.is_lowered);
    if !is_saved && !is_simple_fact {
        lowering.refuse_all(program.usage.check(&written.head.arguments, &written.body, written.is_lowered, &source));
    }
    let Some(rule) = lowering.rule(written) else { return lowering.problems };
    let mut problems = safety::check(&rule.body, &rule.head.arguments, &rule.variables, &source);
    if problems.is_empty() && !rule.is_lowered() {
        problems = lints::lone_variables(program, &rule);
    }
    let value = |term: &Term| if let Term::Value(value) = term { Some(value.clone()) } else { None };
    let is_plain = rule.body.is_empty() && rule.effect.is_none();
    let fact: Option<Vec<_>> = is_plain.then(|| rule.head.arguments.iter().map(value).collect()).flatten();
    let relation = &program[rule.head.relation];
    let name = &relation.name;
    let kept_by_engine = || ("is kept by the engine", "rules can only read it".to_owned());
    let misuse = match (relation.kind, rule.effect) {
        (RelationKind::Clock, _) => Some(kept_by_engine()),
        (RelationKind::History, _) if relation.history_name() == SAID => Some(kept_by_engine()),
        (RelationKind::History, Some(Effect::Add)) if relation.is_private => {
            Some(("is private", "history outlives the file that declares it, so it needs a shared name".to_owned()))
        }
        (RelationKind::History, None | Some(Effect::Delete)) => {
            Some(("is history", format!("rules can only add to it, with an effect: `+{name}(...)`")))
        }
        (RelationKind::Event, _) if program.timers.iter().any(|timer| timer.event == rule.head.relation) => {
            Some(("is a timer", "only the clock makes it happen: add a row to the state that it is for".to_owned()))
        }
        (RelationKind::State, None) if fact.is_none() => {
            Some(("is state", format!("change it with an effect: `+{name}(...)` or `-{name}(...)`")))
        }
        (RelationKind::Event | RelationKind::View, Some(_)) => {
            Some(("is not state", format!("only state has effects: declare `state {name}(...).`")))
        }
        _ => None,
    };
    match (misuse, fact) {
        (Some((why, help)), _) => {
            problems.push(program.error_at(head_span, "wrong_head", format!("`{name}` {why}")).help(help))
        }
        (None, Some(values)) => program[rule.head.relation].facts.stated.push(Fact { values, span: rule.span }),
        (None, None) => program.add_rule(rule),
    }
    problems
}
