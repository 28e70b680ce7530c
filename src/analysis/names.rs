//! Entering the relations and kinds that the files declare or define, before any rule is looked at.

use super::namespace::Scope;
use super::program::{Audience, KindDefinition, KindId, Program, Provenance, Relation, RelationId, Timer};
use super::rule::Term;
use super::weak::{Sort, WeakNames};
use crate::syntax::tree::{self, Declaration, RelationKind, Statement, TermForm, Word};
use crate::syntax::{Diagnostic, File, Fix};
use crate::values::{Kind, Text};

/// Columns are tracked in 64-bit masks.
pub(super) const MOST_COLUMNS: usize = 64;

/// Enters every relation and kind of the files, so that rules may use them in any order.
pub(super) fn collect(program: &mut Program, files: &mut [File], problems: &mut Vec<Diagnostic>) {
    let lowered = program.lowered.statements.iter().map(|(span, _)| *span).collect();
    program.names.weak = WeakNames::collect(&program.sources, files, lowered);
    let statements = || files.iter().flat_map(|file| &file.statements);
    program.names.damaged = files.iter().flat_map(|file| file.damaged.iter().cloned()).collect();
    for kind in Kind::ALL {
        program.names.kinds.insert((Scope::Shared, kind.name().into()), KindId(program.kinds.len()));
        program.kinds.push(KindDefinition::BuiltIn(kind));
    }
    for statement in statements() {
        if let Statement::Private(names) = statement {
            program.names.private.extend(names.iter().map(|name| (name.span.source, name.text.clone())));
        }
    }
    for statement in statements() {
        match statement {
            Statement::Declaration(declaration) => problems.extend(declare(program, declaration)),
            Statement::Kind(name, patterns) => problems.extend(extend_kind(program, name, patterns)),
            Statement::Weak(names) => problems.extend(names.iter().filter_map(|name| unmarked(program, name))),
            _ => {}
        }
    }
    for statement in statements() {
        if let Statement::Timer(timer) = statement {
            problems.extend(declare_timer(program, timer));
        }
    }
    program.timers.sort_by_key(|timer| &program.relations[timer.event.0].name);
    for statement in statements() {
        if let Statement::Load(load) = statement
            && program.names.resolve(&load.relation).is_none()
        {
            let id = enter(program, &load.relation, load.columns.len(), Provenance::Defined);
            program[id].columns = load.columns.iter().map(|column| column.name.text.clone()).collect();
            program[id].doc.clone_from(&load.doc);
        }
    }
    for statement in statements() {
        if let Statement::Rule(tree::Rule { head, .. }) = statement
            && program.names.resolve(&head.relation).is_none()
        {
            enter(program, &head.relation, head.arguments.len(), Provenance::Defined);
        }
    }
    for statement in statements() {
        let (Statement::Public(names) | Statement::Private(names)) = statement else { continue };
        for name in names {
            match program.names.resolve(name) {
                Some(id) if matches!(statement, Statement::Public(_)) => program[id].audience = Audience::Everyone,
                Some(_) => {}
                None => problems
                    .extend(undefined(program, name).map(|it| it.at(&program.sources[name.span.source], name.span))),
            }
        }
    }
    let wide = program.relations.iter().filter(|relation| relation.arity > MOST_COLUMNS);
    problems.extend(wide.map(|relation| {
        program.error_at(
            relation.span,
            "too_large",
            format!("`{}` has more than {MOST_COLUMNS} columns", relation.name),
        )
    }));
}

/// The error for a name that nothing defines, yet to be given its place.
pub(super) fn undefined(program: &Program, name: &Word) -> Option<Diagnostic> {
    if program.names.is_damaged(&name.text) {
        return None;
    }
    let problem = Diagnostic::error("undefined_relation", format!("no fact, rule or declaration defines `{name}`"));
    Some(match (program.names.owner(&name.text), super::builtins::declaring(&name.text)) {
        (Some(file), _) if file != name.span.source => {
            problem.help(format!("{} keeps its `{name}` private", program.sources[file].name()))
        }
        (_, Some(built_in)) => problem
            .help(format!("add `import {built_in}.`, or load it with `--rules {built_in}`"))
            .fix(Fix::Import(built_in)),
        _ => problem
            .help(format!("if it may be empty, declare it: `view {name}(...).`"))
            .suggest(&name.text, program.names.relations_known_to(name.span.source)),
    })
}

fn unmarked(program: &Program, name: &Word) -> Option<Diagnostic> {
    let message = format!("`{name}` is marked weak, but this file shares no relation or kind of that name");
    (!program.names.weak.is_marked(name) && !program.names.is_damaged(&name.text))
        .then(|| program.error_at(name.span, "undefined_relation", message))
}

fn enter(program: &mut Program, name: &Word, arity: usize, provenance: Provenance) -> RelationId {
    let key = program.names.key(Sort::Relation, name);
    let relation = Relation::new(name.text.clone(), arity, provenance, name.span);
    let (is_private, is_weak) = (matches!(key.0, Scope::Private(_)), key.0 == Scope::Weak);
    let id = program.add_relation(Relation { is_private, is_weak, ..relation });
    program.names.relations.insert(key, id);
    id
}

fn declare(program: &mut Program, declaration: &Declaration) -> Option<Diagnostic> {
    let Declaration { kind, name, columns, seen_by, doc } = declaration;
    if let Some(first) = program.names.resolve(name) {
        let problem = program.error_at(name.span, "declared_twice", format!("`{name}` is declared twice"));
        return Some(problem.help(format!("it is also declared at {}", program.sources.place(program[first].span))));
    }
    let id = enter(program, name, columns.len(), Provenance::Declared);
    let position = |wanted: &Word| columns.iter().position(|column| column.text == wanted.text);
    let relation = &mut program[id];
    relation.kind = *kind;
    relation.columns = columns.iter().map(|column| column.text.clone()).collect();
    relation.doc.clone_from(doc);
    relation.audience = match kind {
        RelationKind::Clock => Audience::Everyone,
        _ => Audience::Named(seen_by.iter().filter_map(position).collect()),
    };
    seen_by.iter().find(|column| position(column).is_none()).map(|unknown| unknown_column(program, id, unknown))
}

/// Declares the timer's event, with the columns of its state.
fn declare_timer(program: &mut Program, timer: &tree::Timer) -> Option<Diagnostic> {
    let tree::Timer { event, state, column, doc } = timer;
    let found = program.names.resolve(state);
    let Some(id) = found.filter(|&id| program[id].kind == RelationKind::State) else {
        let states = program.relations.iter().filter(|relation| relation.kind == RelationKind::State);
        let problem = program
            .error_at(state.span, "bad_timer", format!("a timer is for state, and `{state}` is not declared as state"))
            .help(format!("keep the times in rows that effects add: `state {state}(..., {column}).`"))
            .suggest(&state.text, states.map(|relation| relation.name.as_str()));
        program.names.damaged.insert(event.text.clone());
        return (!program.names.is_damaged(&state.text)).then_some(problem);
    };
    let columns: Vec<_> =
        program[id].columns.iter().map(|text| Word { text: text.clone(), span: event.span }).collect();
    let position = columns.iter().position(|known| known.text == column.text);
    let declaration =
        Declaration { kind: RelationKind::Event, name: event.clone(), columns, seen_by: Vec::new(), doc: doc.clone() };
    if let Some(problem) = declare(program, &declaration) {
        return Some(problem);
    }
    let Some(position) = position else { return Some(unknown_column(program, id, column)) };
    program.timers.push(Timer { event: RelationId(program.relations.len() - 1), state: id, column: position });
    None
}

fn unknown_column(program: &Program, relation: RelationId, column: &Word) -> Diagnostic {
    let Relation { name, columns, .. } = &program[relation];
    let problem = program.error_at(column.span, "unknown_column", format!("`{name}` has no column `{column}`"));
    problem.suggest(&column.text, columns.iter().map(Text::as_str))
}

fn extend_kind(program: &mut Program, name: &Word, patterns: &[tree::Term]) -> Option<Diagnostic> {
    let is_built_in = Kind::ALL.iter().any(|kind| kind.name() == name.text);
    let key = if is_built_in { (Scope::Shared, name.text.clone()) } else { program.names.key(Sort::Kind, name) };
    let id = *program.names.kinds.entry(key).or_insert_with(|| {
        program.kinds.push(KindDefinition::Patterns(Vec::new()));
        KindId(program.kinds.len() - 1)
    });
    let (span, message) = match (&mut program.kinds[id.0], patterns.iter().map(shape).collect::<Result<Vec<_>, _>>()) {
        (KindDefinition::Patterns(known), Ok(shapes)) => {
            known.extend(shapes);
            return None;
        }
        (KindDefinition::BuiltIn(_), _) => (name.span, format!("the kind `{name}` is built in")),
        (_, Err(part)) => (part.span, "a kind is made of values, compounds, lists and `_`".to_owned()),
    };
    Some(program.error_at(span, "bad_kind", message))
}

fn shape(term: &tree::Term) -> Result<Term, &tree::Term> {
    fn all(parts: &[tree::Term]) -> Result<Vec<Term>, &tree::Term> {
        parts.iter().map(shape).collect()
    }
    match &term.form {
        TermForm::Wildcard => Ok(Term::Var(0)),
        TermForm::Compound(name, arguments) => Ok(Term::Compound(name.clone(), all(arguments)?)),
        TermForm::List(items, None) => Ok(Term::List(all(items)?, None)),
        _ => term.to_value().map(Term::Value),
    }
}
