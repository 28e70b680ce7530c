//! Trees as text that parses back to the same tree, each statement on one line.

use std::fmt::{self, Display, Formatter};

use super::tree::{Atom, DataColumn, Effect, Literal, LiteralForm, Rule, Statement, Term, TermForm, Word, precedence};
use crate::values::{Name, Value, write_separated};

const COMMAS: [&str; 3] = ["", ", ", ""];
const ARGUMENTS: [&str; 3] = ["(", ", ", ")"];

/// Text in quotes, even where a bare word would do.
fn in_quotes(text: &str) -> String {
    let name = Name(text).to_string();
    if name.starts_with('"') { name } else { format!("\"{name}\"") }
}

impl Display for Word {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Import(import) if import.is_path => write!(out, "import {}.", in_quotes(&import.target.text)),
            Self::Import(import) => write!(out, "import {}.", import.target),
            Self::Private(names) => write_separated(out, ["private ", ", ", "."], names),
            Self::Public(names) => write_separated(out, ["public ", ", ", "."], names),
            Self::Weak(names) => write_separated(out, ["weak ", ", ", "."], names),
            Self::Kind(name, patterns) if patterns.is_empty() => write!(out, "kind {name}."),
            Self::Kind(name, patterns) => write_separated(out, [&format!("kind {name} = "), " | ", "."], patterns),
            Self::Timer(timer) => write!(out, "timer {} for {} at {}.", timer.event, timer.state, timer.column),
            Self::Load(load) => {
                let column = |DataColumn { name, takes, may_be_null }: &DataColumn| {
                    format!("{}: {}{}", in_quotes(&name.text), takes.name(), if *may_be_null { " or null" } else { "" })
                };
                write!(out, "load {}", load.relation)?;
                write_separated(out, ARGUMENTS, load.columns.iter().map(column))?;
                write!(out, " from {}.", in_quotes(&load.path.text))
            }
            Self::Rule(rule) => rule.fmt(out),
            Self::Action(action) => action.fmt(out),
            Self::OnlyDeclared(_) => out.write_str("only declared actions."),
            Self::Activity(activity) => activity.fmt(out),
            Self::Declaration(declaration) => {
                write!(out, "{} {}", declaration.kind.keyword(), declaration.name)?;
                if !declaration.columns.is_empty() {
                    write_separated(out, ARGUMENTS, &declaration.columns)?;
                }
                if !declaration.seen_by.is_empty() {
                    write_separated(out, [" seen by ", ", ", ""], &declaration.seen_by)?;
                }
                out.write_str(".")
            }
        }
    }
}

impl Display for Rule {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if let Some(policy) = &self.policy {
            write!(out, "@policy({}) ", in_quotes(policy))?;
        }
        let sign = match self.effect {
            Some(Effect::Add) => "+",
            Some(Effect::Delete) => "-",
            None => "",
        };
        write!(out, "{sign}{}", self.head)?;
        write!(out, "{}{}.", if self.body.is_empty() { "" } else { " :- " }, Body(&self.body))
    }
}

impl Display for Atom {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.relation.fmt(out)?;
        if self.arguments.is_empty() { Ok(()) } else { write_separated(out, ARGUMENTS, &self.arguments) }
    }
}

/// Conditions with commas between. Alternatives need no brackets where they are all of it.
struct Body<'a>(&'a [Literal]);

impl Display for Body<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let [Literal { form: LiteralForm::Either(alternatives), .. }] = self.0 else {
            return write_separated(out, COMMAS, self.0);
        };
        let grouped = |alternative: &Vec<Literal>| match alternative.as_slice() {
            [only] => only.to_string(),
            several => format!("({})", Body(several)),
        };
        write_separated(out, ["", " or ", ""], alternatives.iter().map(grouped))
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.form {
            LiteralForm::Atom(atom) => atom.fmt(out),
            LiteralForm::Not(literal) => write!(out, "not {literal}"),
            LiteralForm::NotAll(body) => write!(out, "not ({})", Body(body)),
            LiteralForm::Either(_) => write!(out, "({})", Body(std::slice::from_ref(self))),
            LiteralForm::ForAll(cases, conclusion) => {
                write!(out, "for all {{ {} : {} }}", Body(cases), Body(conclusion))
            }
            LiteralForm::Test(call) => call.fmt(out),
            LiteralForm::Compare(left, comparison, right) => write!(out, "{left} {} {right}", comparison.symbol()),
            LiteralForm::In(item, list) => write!(out, "{item} in {list}"),
            LiteralForm::Is(term, kind) => write!(out, "{term} is {kind}"),
        }
    }
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.form {
            TermForm::Variable(name) => out.write_str(name),
            TermForm::Wildcard => out.write_str("_"),
            TermForm::Scalar(value) => value.fmt(out),
            TermForm::Compound(name, arguments) => match (name == "?").then(|| self.to_value()) {
                Some(Ok(hole)) => hole.fmt(out),
                _ => Name(name).fmt(out).and_then(|()| write_separated(out, ARGUMENTS, arguments)),
            },
            TermForm::List(items, None) => write_separated(out, ["[", ", ", "]"], items),
            TermForm::List(items, Some(rest)) => write_separated(out, ["[", ", ", &format!(" | {rest}]")], items),
            TermForm::Record { fields, open } => {
                let fields = fields.iter().map(|(key, field)| format!("{}: {field}", Name(key)));
                write_separated(out, ["{", ", ", "}"], fields.chain(open.then(|| "..".to_owned())))
            }
            TermForm::Arithmetic(left, operator, right) => {
                write_operand(out, left, precedence(*operator))?;
                write!(out, " {} ", operator.symbol())?;
                write_operand(out, right, precedence(*operator) + 1)
            }
            TermForm::Format(pieces) => write_format(out, pieces),
            TermForm::Call(name, arguments) => {
                write!(out, "@{name}").and_then(|()| write_separated(out, ARGUMENTS, arguments))
            }
            TermForm::Aggregate(aggregate) => {
                write!(out, "{} {{ ", aggregate.function.name())?;
                match aggregate.value.as_ref().map(|value| (value, value.parts())) {
                    Some((_, pair)) if aggregate.function.has_key() => write!(out, "{} by {} : ", pair[1], pair[0])?,
                    Some((value, _)) => write!(out, "{value} : ")?,
                    None => {}
                }
                write!(out, "{} }}", Body(&aggregate.body))
            }
        }
    }
}

fn write_operand(out: &mut Formatter<'_>, term: &Term, tightness: u8) -> fmt::Result {
    match term.form {
        TermForm::Arithmetic(_, operator, _) if precedence(operator) < tightness => write!(out, "({term})"),
        _ => term.fmt(out),
    }
}

/// Text that follows text goes in braces, or the two would read back as one piece.
fn write_format(out: &mut Formatter<'_>, pieces: &[Term]) -> fmt::Result {
    out.write_str("f\"")?;
    let mut follows_text = false;
    for piece in pieces {
        follows_text = match &piece.form {
            TermForm::Scalar(Value::Text(text)) if !follows_text => {
                let quoted = in_quotes(text);
                out.write_str(&quoted[1..quoted.len() - 1].replace('{', "\\{"))?;
                true
            }
            _ => {
                write!(out, "{{{piece}}}")?;
                false
            }
        };
    }
    out.write_str("\"")
}
