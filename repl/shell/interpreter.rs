//! What each sort of entry does: a command, a line of a transcript, a question, or statements.

use std::io::Write;

use anyhow::{Result, bail};
use spondeo::internal::{Sort, Typed, TypedStatement};
use spondeo::{Diagnostic, LogReader};

use super::commands::table;
use super::input::Input;
use super::lines::follow;
use super::setup::TYPED;
use super::state::Shell;
use crate::cli::render;
use crate::cli::screen::Status;

/// A run of this many facts is added at once, since adding each by itself checks all the earlier ones again.
const MANY_FACTS: usize = 20;

pub const POINTS: [&str; 6] = ["propose", "accept", "reject", "counter", "declare", "inform"];

/// Carries out entries in turn. An error in one is shown, and only one in showing it ends the REPL.
pub fn enter_all(shell: &mut Shell, inputs: &[Input]) -> Result<()> {
    let facts: Vec<_> = inputs.iter().map(|input| (input, as_fact(shell, &input.text))).collect();
    for run in facts.chunk_by(|left, right| left.1.is_some() && right.1.is_some()) {
        let many = || run.iter().filter_map(|(_, fact)| fact.clone()).collect::<Vec<_>>();
        // Earlier entries may have changed which relations take facts.
        let is_long = run.len() >= MANY_FACTS && run.iter().all(|(input, _)| as_fact(shell, &input.text).is_some());
        if !shell.has_quit && is_long && shell.reviser().and_then(|mut reviser| reviser.add(&many())).is_ok() {
            run.iter().try_for_each(|(input, _)| shell.screen.end(input.line, Status::Ok))?;
            continue;
        }
        for (input, _) in run {
            if !shell.has_quit && !shell.screen.is_interrupted() {
                let before = shell.tally;
                shell.position.line = input.line;
                enter(shell, &input.text).or_else(|error| shell.tally.report(error, &mut shell.screen))?;
                shell.screen.end(input.line, shell.tally.since(before))?;
            }
        }
    }
    Ok(shell.screen.flush()?)
}

fn enter(shell: &mut Shell, text: &str) -> Result<()> {
    let longest = shell.backend.engine().limits().line;
    if text.len() > longest {
        bail!("the entry at line {} is longer than the `line` limit of {longest} bytes", shell.position.line);
    }
    if let Some((command, argument)) = table::parse(text, shell.backend.engine().rules())? {
        return (command.run)(shell, argument);
    }
    if text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
        let mut entries =
            LogReader::new(shell.position.source, text.as_bytes()).limits(shell.backend.engine().limits()).lines();
        return entries.try_for_each(|entry| follow(shell, entry?.1));
    }
    match Typed::of(text) {
        Typed::Nothing => Ok(()),
        Typed::Line => {
            shell.position.parse_line(text, &shell.focus.conversation)?.map_or(Ok(()), |entry| follow(shell, entry))
        }
        Typed::Goal => ask(shell, text),
        Typed::Statements(statements) => match statements.as_slice() {
            [TypedStatement { sort: Sort::Fact(relation), .. }] if is_computed(shell, relation) => {
                ask(shell, text)?;
                let why = "is worked out by the loaded rules, so that was a question; `:add` makes it a fact";
                Ok(shell.screen.remark(format_args!("`{relation}` {why}"))?)
            }
            statements => shell.reviser()?.add(statements),
        },
    }
}

fn is_computed(shell: &Shell, relation: &str) -> bool {
    shell.backend.engine().rules().is_computed_outside(TYPED, relation)
}

fn as_fact<'a>(shell: &Shell, text: &'a str) -> Option<TypedStatement<'a>> {
    let Typed::Statements(mut statements) = Typed::of(text) else { return None };
    let fact = statements.pop().filter(|_| statements.is_empty())?;
    matches!(&fact.sort, Sort::Fact(relation) if !is_computed(shell, relation)).then_some(fact)
}

fn ask(shell: &mut Shell, goal: &str) -> Result<()> {
    let query = shell.position.parse_goal(goal, shell.backend.engine().rules()).map_err(|mut problems| {
        for problem in &mut problems.0 {
            problem.help = other_reading(shell, goal, problem).map(String::from).or(problem.help.take());
        }
        problems
    })?;
    let answers = shell.look(|view| view.ask(&query))?;
    Ok(render::answers(&mut shell.screen, &answers)?)
}

/// Whatever is nothing else is taken for a goal, so a goal that is refused may have been meant as something else.
fn other_reading(shell: &Shell, text: &str, problem: &Diagnostic) -> Option<&'static str> {
    let has_point = text.split_whitespace().any(|word| POINTS.contains(&word));
    match problem.code.as_str() {
        _ if problem.help.as_ref().is_some_and(|help| help.starts_with("did you mean")) => None,
        "syntax" if has_point => Some("an utterance is `SPEAKER -> ADDRESSEE: POINT`; see `:help utterances`"),
        "syntax" if problem.help.is_none() => Some("that was read as a question; `:help` shows what can be typed"),
        "undefined_relation" if as_fact(shell, &format!("{text}.")).is_some() => {
            Some("that was a question: a fact ends in a full stop, and `:help` lists commands")
        }
        _ => None,
    }
}
