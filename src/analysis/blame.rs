//! Moves errors out of the built-ins. They are sound by themselves, so an error in one is caused by a user's file.

use std::collections::HashSet;

use super::builtins::is_built_in;
use crate::syntax::tree::{Statement, Word};
use crate::syntax::{self, Diagnostic, Origin, Severity, SourceId, Sources, Span, tokens};
use crate::values::Text;

/// Puts an error that is about a name where a user defines that name, and drops those that only follow from others.
pub(super) fn point_at_users(sources: &Sources, problems: &mut Vec<Diagnostic>) {
    let is_misplaced = |problem: &Diagnostic| {
        let file = problem.place.as_ref().map(|place| place.file.as_str());
        problem.severity == Severity::Error && sources.iter().any(|it| is_built_in(it) && Some(it.name()) == file)
    };
    let misplaced: Vec<_> = problems.extract_if(.., |problem| is_misplaced(problem)).collect();
    if misplaced.is_empty() {
        return;
    }
    let (definitions, mut seen) = (definitions(sources), HashSet::new());
    for problem in &misplaced {
        let mut named = problem.message.split('`').skip(1).step_by(2).chain([problem.text.as_str()]);
        let defined = |text| {
            let (_, name) = tokens::lower_word(text).ok()?;
            definitions.iter().find(|(known, _)| known == name)
        };
        let (Some((name, span)), Some(place)) = (named.find_map(defined), &problem.place) else { continue };
        if seen.insert(name) {
            let moved = match problem.code.as_str() {
                "declared_twice" => Diagnostic::error(&problem.code, &problem.message)
                    .help(format!("it is also declared at {place}: give yours another name")),
                code => Diagnostic::error(code, format!("this does not fit how a built-in uses `{name}`"))
                    .help(format!("{place} has `{}`: give yours another name, or make it agree", problem.text)),
            };
            problems.push(moved.at(&sources[span.source], *span));
        }
    }
    if !problems.iter().any(|problem| problem.severity == Severity::Error) {
        problems.extend(misplaced);
    }
}

/// Where users' files declare names, and after those, where they give them facts and rules.
fn definitions(sources: &Sources) -> Vec<(Text, Span)> {
    let (mut declared, mut defined) = (Vec::new(), Vec::new());
    for (source, id) in sources.iter().zip(0..).filter(|(source, _)| !is_built_in(source)) {
        for statement in syntax::parse_file(SourceId(id), source, Origin::Saved).statements {
            let named = |word: Word| (word.text, word.span);
            match statement {
                Statement::Declaration(declaration) => declared.push(named(declaration.name)),
                Statement::Timer(timer) => declared.push(named(timer.event)),
                Statement::Action(action) => declared.push(named(action.head.relation)),
                Statement::Activity(activity) => declared.push(named(activity.name)),
                Statement::Rule(rule) => defined.push(named(rule.head.relation)),
                _ => {}
            }
        }
    }
    [declared, defined].concat()
}
