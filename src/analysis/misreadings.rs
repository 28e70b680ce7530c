//! Refuses rules and goals that are legal, but that a reader would take to mean something else.
//!
//! A function starts with `@`, so `abs(X)` is data, and a time in quotes is text. Such a term is refused only where it
//! stands as a computed value would. Saved rules are never checked, since they keep the meaning that they had.

use std::collections::HashSet;
use std::sync::Arc;

use crate::syntax::tree::{
    Aggregate, Comparison, Function, Literal, LiteralForm, Rule, Statement, Term, TermForm, all_parts,
};
use crate::syntax::{Diagnostic, File, Source};
use crate::values::{Text, Value, functions, parse_time};

const AGGREGATES: &str = "sum count min max avg average mean median";
const FUNCTIONS: &str = "abs sqrt pow exp ln log2 log10 mod rem div ceil trunc truncate len strlen concat substr \
    substring lower upper lowercase uppercase to_lower to_upper to_string to_number str int float sin cos tan";
/// Functions elsewhere that are also ordinary words for things. In a head they are taken for data.
const NOUNS: &str = "round floor ceiling sign log power length size total least greatest first last trim \
    date time year month day hour minute days hours minutes seconds";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The name and arguments of a compound that has the name of a familiar function.
fn call(term: &Term) -> Option<(&Text, &[Term])> {
    let TermForm::Compound(name, arguments) = &term.form else { return None };
    arguments.first()?;
    [AGGREGATES, FUNCTIONS, NOUNS].iter().any(|names| is_among(names, name)).then_some((name, arguments))
}

fn variable(term: &Term) -> Option<&Text> {
    if let TermForm::Variable(name) = &term.form { Some(name) } else { None }
}

fn is_time_text(term: &Term) -> bool {
    matches!(&term.form, TermForm::Scalar(Value::Text(text))
        if text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(':') && parse_time(text).is_ok())
}

/// What the whole program shows about its data.
#[derive(Debug, Default)]
pub(crate) struct Usage {
    /// The names and arities of familiar functions that stand where only data can.
    data: HashSet<(Text, usize)>,
    /// The columns, by relation and position, into which the files put times as text.
    text_times: HashSet<(Text, usize)>,
}

impl Usage {
    pub(super) fn of(files: &[File]) -> Self {
        let (mut usage, mut rules) = (Self::default(), Vec::new());
        for statement in files.iter().flat_map(|file| &file.statements) {
            match statement {
                Statement::Kind(_, patterns) => usage.note_data(patterns),
                Statement::Rule(fact) if fact.body.is_empty() => {
                    let is_value =
                        |term: &&Term| matches!(term.form, TermForm::Compound(..)) && term.to_value().is_ok();
                    usage.note_data(fact.head.arguments.iter().filter(is_value));
                    usage.note_text_times(fact);
                }
                Statement::Rule(rule) => rules.push(rule),
                _ => {}
            }
        }
        for literal in rules.iter().flat_map(|rule| rule.conditions()) {
            if let LiteralForm::Atom(atom) = &literal.form {
                usage.note_data(&atom.arguments);
            }
        }
        loop {
            let known = usage.text_times.len();
            rules.iter().for_each(|rule| usage.note_text_times(rule));
            if usage.text_times.len() == known {
                return usage;
            }
        }
    }

    fn note_data<'a>(&mut self, terms: impl IntoIterator<Item = &'a Term>) {
        for term in terms.into_iter().filter(|term| !matches!(term.form, TermForm::Arithmetic(..))) {
            self.data.extend(call(term).map(|(name, arguments)| (name.clone(), arguments.len())));
            self.note_data(term.parts());
        }
    }

    fn note_text_times(&mut self, Rule { head, body, .. }: &Rule) {
        let holders = self.text_time_variables(&body.iter().collect::<Vec<_>>());
        for (column, term) in head.arguments.iter().enumerate() {
            if is_time_text(term) || variable(term).is_some_and(|name| holders.contains(&name)) {
                self.text_times.insert((head.relation.text.clone(), column));
            }
        }
    }

    fn text_time_variables<'a>(&self, conditions: &[&'a Literal]) -> Vec<&'a Text> {
        let holders = |literal: &&'a Literal| match &literal.form {
            LiteralForm::Atom(atom) if !self.text_times.is_empty() => {
                let holds = |(_, column): &(_, usize)| self.text_times.contains(&(atom.relation.text.clone(), *column));
                atom.arguments.iter().zip(0..).filter(holds).map(|(term, _)| term).collect()
            }
            LiteralForm::Compare(left, Comparison::Equal, right) if is_time_text(left) || is_time_text(right) => {
                vec![left, right]
            }
            LiteralForm::In(item, list) if list.parts().into_iter().any(is_time_text) => vec![item],
            _ => Vec::new(),
        };
        conditions.iter().flat_map(holders).filter_map(variable).collect()
    }

    /// The misreadings in a rule or, with no head, in a goal. In a lowered rule only the certain ones count.
    pub(super) fn check(&self, head: &[Term], body: &[Literal], lowered: bool, file: &Arc<Source>) -> Vec<Diagnostic> {
        let (conditions, terms) = all_parts(head, body);
        let (mut numbers, mut ordered, mut results): (Vec<&Term>, Vec<&Term>, Vec<&Term>) = Default::default();
        let is_plain =
            |term: &Term| matches!(term.form, TermForm::Scalar(_) | TermForm::Arithmetic(..) | TermForm::Aggregate(_));
        for literal in &conditions {
            match &literal.form {
                LiteralForm::Compare(left, comparison, right) => {
                    for (side, other) in [(left, right), (right, left)] {
                        numbers.extend((is_plain(other) && call(side).is_some()).then_some(side));
                        match comparison {
                            Comparison::Equal | Comparison::NotEqual if is_pattern(side, other, &conditions) => {}
                            Comparison::Equal | Comparison::NotEqual => results.push(side),
                            _ => ordered.push(side),
                        }
                    }
                }
                LiteralForm::In(item, list) if !is_pattern(item, list, &conditions) => results.push(item),
                _ => {}
            }
        }
        for term in &terms {
            match &term.form {
                TermForm::Arithmetic(..) => numbers.extend(term.parts()),
                TermForm::Format(pieces) => results.extend(pieces),
                TermForm::Aggregate(aggregate) => match aggregate.function {
                    Function::Sum | Function::Average => numbers.extend(&aggregate.value),
                    Function::MinBy | Function::MaxBy => ordered.extend(aggregate.value.iter().map(|it| it.parts()[0])),
                    Function::Min | Function::Max => ordered.extend(&aggregate.value),
                    Function::Count | Function::List | Function::Set => results.extend(&aggregate.value),
                },
                _ => {}
            }
        }
        let is_computed =
            |term: &&Term| call(term).is_some_and(|it| !is_among(NOUNS, it.0)) && term.to_value().is_err();
        results.extend(head.iter().filter(is_computed));

        let is_quoted = |term: &Term| file.text()[term.span.range()].trim_start_matches('(').starts_with(['"', '\'']);
        let is_data =
            |term: &Term| call(term).is_some_and(|(name, all)| self.data.contains(&(name.clone(), all.len())));
        let doubtful = ordered.iter().chain(&results).filter(|term| !lowered && !is_data(term));
        let calls = numbers.iter().chain(doubtful).filter(|term| !is_quoted(term));
        let mut problems: Vec<_> = calls.filter_map(|term| Some(not_a_function(term)?.at(file, term.span))).collect();

        let holders = self.text_time_variables(&conditions);
        let is_text = |term: &&&Term| is_time_text(term) || variable(term).is_some_and(|name| holders.contains(&name));
        problems.extend(ordered.iter().chain(&numbers).find(is_text).map(|term| {
            Diagnostic::error(
                "time_as_text",
                format!("`{term}` is text, which is ordered by the alphabet, not by time"),
            )
            .help("write each time without quotes, as in `2030-01-31T12:00:00Z`: it is then a number of seconds")
            .at(file, term.span)
        }));
        problems.dedup();
        problems
    }
}

/// Whether a compound is there to take the other side apart, or to test a value that a relation gives.
fn is_pattern(term: &Term, other: &Term, conditions: &[&Literal]) -> bool {
    let Some((name, arguments)) = call(term) else { return true };
    // Nobody counts a constant, so `count(3)` is a value.
    let is_tested = |is_bound: &dyn Fn(&Text) -> bool| name == "count" || variable(other).is_some_and(is_bound);
    let is_bound = |name: &Text| {
        let has = |terms| all_parts(terms, &[]).1.into_iter().any(|part| variable(part) == Some(name));
        conditions.iter().any(|literal| match &literal.form {
            LiteralForm::Atom(atom) => has(&atom.arguments),
            LiteralForm::In(item, _) => variable(item) == Some(name),
            LiteralForm::Compare(left, Comparison::Equal, right) => [(left, right), (right, left)]
                .into_iter()
                .any(|(side, value)| variable(side) == Some(name) && !std::ptr::eq(value, term)),
            _ => false,
        })
    };
    let is_open =
        |part: &Term| matches!(part.form, TermForm::Wildcard) || variable(part).is_some_and(|it| !is_bound(it));
    all_parts(arguments, &[]).1.into_iter().any(is_open) || term.to_value().is_ok() && is_tested(&is_bound)
}

fn not_a_function(term: &Term) -> Option<Diagnostic> {
    let (name, arguments) = call(term)?;
    let instead = match (name.as_str(), arguments) {
        (_, all) if functions().any(|it| it.name() == name && it.parameters().count() == all.len()) => {
            format!("write `@{term}`")
        }
        ("sum" | "count" | "min" | "max", _) => format!("write an aggregate, as in `T = {name} {{ N : owes(A, N) }}`"),
        ("avg" | "average" | "mean", _) => "write an aggregate, as in `T = average { N : owes(A, N) }`".to_owned(),
        ("mod" | "rem", [first, second]) => format!("write `{first} mod {second}`"),
        ("floor" | "ceiling" | "ceil", [number]) => {
            format!("write `@round({number}, 0, {})`", if name == "floor" { "floor" } else { "ceiling" })
        }
        ("round", [number, ..]) => format!("write `@round({number}, 2, half_even)`, with the places and the mode"),
        ("pow", [first, second]) => format!("write `@power({first}, {second})`"),
        ("len" | "strlen" | "size", [only]) => format!("write `@length({only})`"),
        ("concat" | "str" | "to_string", _) => "write formatted text, as in `f\"{A}{B}\"`".to_owned(),
        ("days" | "hours" | "minutes" | "seconds", _) => "write a duration, such as `30d` or `N * 1h`".to_owned(),
        _ => "a function starts with `@`, and the REPL's `:help functions` lists them".to_owned(),
    };
    let problem = Diagnostic::error("not_a_function", format!("`{name}` is not a function, so `{term}` is only data"));
    let problem =
        if instead == format!("write `@{term}`") { problem.replace(name, format!("@{name}")) } else { problem };
    Some(problem.help(format!("{instead}. If data is meant, put its name in quotes: `\"{name}\"(...)`")))
}

/// A variable that an aggregate seems to range over, although it has one value, from outside the braces.
pub(super) fn fixed_variable<'t>(
    aggregate: &'t Aggregate,
    is_outer: impl Fn(&str) -> bool,
    outer_atoms: &[String],
) -> Option<&'t Term> {
    let variables = |terms, body| {
        let is_variable = |term: &&Term| matches!(term.form, TermForm::Variable(_) | TermForm::Wildcard);
        all_parts(terms, body).1.into_iter().filter(is_variable).collect::<Vec<_>>()
    };
    let is_outer = |term: &&Term| is_outer(&term.to_string());
    let (in_value, in_body) = (variables(aggregate.value.as_slice(), &[]), variables(&[], &aggregate.body));
    if in_value.is_empty() {
        let repeats_outer = aggregate.body.iter().any(|literal| outer_atoms.contains(&literal.to_string()));
        return in_body.last().copied().filter(|_| repeats_outer && in_body.iter().all(is_outer));
    }
    // A sum of a value that the braces do not mention is that value times the number of matches.
    let is_ranged = |term: &&Term| {
        !aggregate.function.takes_repeats() || in_body.iter().any(|it| it.to_string() == term.to_string())
    };
    in_value.iter().copied().find(is_ranged).filter(|_| in_value.iter().all(is_outer))
}
