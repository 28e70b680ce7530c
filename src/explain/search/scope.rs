//! The variables of a rule with the values found for them, and its conditions spelt with those filled in.

use std::fmt::{self, Display};

use crate::analysis::program::{Program, RelationId};
use crate::analysis::rule::{Aggregate, Atom, Computation, Condition, Literal, Term, Var};
use crate::values::{Gives, Name, Text, Value};

#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub program: &'a Program,
    /// Where to find what a computed variable stands for.
    pub body: &'a [Literal],
    /// Conditions that are known to be met, which tell the alternative that a proof takes.
    pub chosen: &'a [Literal],
    pub names: &'a [Text],
    pub values: Vec<Option<Value>>,
}

/// An atom that is partly known.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub relation: RelationId,
    pub arguments: Vec<Term>,
    /// The names of the variables in the arguments, among others.
    pub names: Vec<Text>,
}

impl Pattern {
    pub fn of_row(relation: RelationId, row: Vec<Value>) -> Self {
        Self { relation, arguments: row.into_iter().map(Term::Value).collect(), names: Vec::new() }
    }

    /// Each argument, spelt.
    pub fn spell(&self, program: &Program) -> Vec<String> {
        let scope = Scope { program, body: &[], chosen: &[], names: &self.names, values: vec![None; self.names.len()] };
        self.arguments.iter().map(|argument| scope.term(argument)).collect()
    }
}

/// `name(arguments)`, or with no arguments the name alone.
pub(super) fn spell_atom<T: Display>(name: &str, arguments: &[T]) -> String {
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", listed(arguments)) }
}

fn listed<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |out| crate::values::write_separated(out, ["", ", ", ""], items.clone()))
}

/// Replaces each variable. What is left with none becomes a value.
pub(super) fn substitute(term: &Term, replace: &impl Fn(Var) -> Term) -> Term {
    let all = |terms: &[Term]| terms.iter().map(|term| substitute(term, replace)).collect::<Vec<_>>();
    let values = |terms: &[Term]| terms.iter().map(|term| as_value(term).cloned()).collect::<Option<Vec<_>>>();
    match term {
        Term::Var(variable) => replace(*variable),
        Term::Value(_) => term.clone(),
        Term::Compound(name, parts) => {
            let parts = all(parts);
            values(&parts)
                .map_or(Term::Compound(name.clone(), parts), |it| Term::Value(Value::compound(name.clone(), it)))
        }
        Term::List(items, rest) => {
            let (mut items, mut rest) = (all(items), rest.as_ref().map(|rest| Box::new(substitute(rest, replace))));
            if let Some(Term::Value(Value::List(more))) = rest.as_deref() {
                items.extend(more.iter().cloned().map(Term::Value));
                rest = None;
            }
            values(&items).filter(|_| rest.is_none()).map_or(Term::List(items, rest), |it| Term::Value(it.into()))
        }
        Term::Record(fields, whole) => {
            let (keys, parts): (Vec<_>, Vec<_>) =
                fields.iter().map(|(key, it)| (key.clone(), substitute(it, replace))).unzip();
            match (whole.map(replace), values(&parts)) {
                (Some(Term::Var(whole)), _) => Term::Record(keys.into_iter().zip(parts).collect(), Some(whole)),
                (Some(known), _) => known,
                (None, Some(values)) => Term::Value(Value::record(keys.into_iter().zip(values))),
                (None, None) => Term::Record(keys.into_iter().zip(parts).collect(), None),
            }
        }
    }
}

pub(super) fn as_value(term: &Term) -> Option<&Value> {
    if let Term::Value(value) = term { Some(value) } else { None }
}

impl Scope<'_> {
    pub fn fill(&self, term: &Term) -> Term {
        substitute(term, &|variable| self.values[variable].clone().map_or(Term::Var(variable), Term::Value))
    }

    /// The row that an atom stands for, if all its variables have values.
    pub fn row(&self, atom: &Atom) -> Option<Vec<Value>> {
        let value = |term| if let Term::Value(value) = self.fill(term) { Some(value) } else { None };
        atom.arguments.iter().map(value).collect()
    }

    pub fn pattern(&self, atom: &Atom) -> Pattern {
        let arguments = atom.arguments.iter().map(|argument| self.fill(argument)).collect();
        Pattern { relation: atom.relation, arguments, names: self.names.to_vec() }
    }

    /// Conditions as they were written, which leaves out the computations that were lifted out of their terms.
    pub fn conditions(&self, body: &[Literal]) -> String {
        match written(body).as_slice() {
            [only] => self.condition(only),
            several => several.iter().map(|literal| self.grouped(literal)).collect::<Vec<_>>().join(", "),
        }
    }

    /// A condition that stands beside others.
    fn grouped(&self, literal: &Literal) -> String {
        let text = self.condition(literal);
        if literal.alternatives().is_some() { format!("({text})") } else { text }
    }

    /// Whether a variable stands for a call that is a condition by itself.
    pub fn is_test(&self, term: &Term) -> bool {
        let computation = if let Term::Var(variable) = term { computed_by(self.body, *variable) } else { None };
        matches!(computation, Some(Computation::Call(function, _)) if function.gives == Gives::Truth)
    }

    pub fn condition(&self, literal: &Literal) -> String {
        match &literal.condition {
            Condition::Atom(atom) => spell_atom(&self.program[atom.relation].name, &self.terms(&atom.arguments)),
            Condition::Not(nested) => match (nested.for_all(), written(&nested.body).as_slice()) {
                (Some((cases, each)), _) => {
                    format!("for all {{ {} : {} }}", self.conditions(cases), self.conditions(each))
                }
                (_, [Literal { condition: Condition::Unify(left, right), .. }]) if !self.is_test(left) => {
                    self.relate(left, "!=", right)
                }
                (_, [only]) => format!("not {}", self.grouped(only)),
                _ => format!("not ({})", self.conditions(&nested.body)),
            },
            Condition::Either(_) => {
                let alternative = |body| match written(body).as_slice() {
                    [only] => self.grouped(only),
                    _ => format!("({})", self.conditions(body)),
                };
                literal.alternatives().into_iter().flatten().map(alternative).collect::<Vec<_>>().join(" or ")
            }
            Condition::Unify(call, Term::Value(Value::Bool(true))) if self.is_test(call) => self.working(call, false),
            Condition::Unify(left, right) => self.relate(left, "=", right),
            Condition::Order(left, comparison, right) => self.relate(left, comparison.symbol(), right),
            Condition::Member { item, list, .. } => self.relate(item, "in", list),
            // A kind keeps no name, but it is the last word of the test.
            Condition::Is(term, _) => {
                format!("{} is {}", self.term(term), literal.text.rsplit(' ').next().unwrap_or(""))
            }
            Condition::Compute(result, computation) => match &self.values[*result] {
                Some(value) => format!("{} = {value}", self.computation(computation)),
                None => self.computation(computation),
            },
        }
    }

    fn relate(&self, left: &Term, symbol: &str, right: &Term) -> String {
        format!("{} {symbol} {}", self.working(left, false), self.working(right, false))
    }

    /// A term with its arithmetic or aggregate shown, rather than the result.
    fn working(&self, term: &Term, is_operand: bool) -> String {
        match if let Term::Var(variable) = term { computed_by(self.body, *variable) } else { None } {
            Some(sum @ Computation::Arithmetic(..)) if is_operand => format!("({})", self.computation(sum)),
            Some(sum @ (Computation::Arithmetic(..) | Computation::Call(..) | Computation::Aggregate(_))) => {
                self.computation(sum)
            }
            _ => self.term(term),
        }
    }

    fn computation(&self, computation: &Computation) -> String {
        match computation {
            Computation::Arithmetic(left, operator, right) => {
                format!("{} {} {}", self.working(left, true), operator.symbol(), self.working(right, true))
            }
            Computation::Format(pieces) => {
                let piece = |term| match self.fill(term) {
                    Term::Value(value) => value.to_plain_text().into(),
                    open => format!("{{{}}}", self.term(&open)),
                };
                Name(&pieces.iter().map(piece).collect::<String>()).to_string()
            }
            Computation::Call(function, arguments) => {
                format!("@{}({})", function.name(), self.terms(arguments).join(", "))
            }
            Computation::Aggregate(aggregate) => self.aggregate(aggregate),
        }
    }

    pub fn aggregate(&self, Aggregate { function, nested, member, .. }: &Aggregate) -> String {
        let value = member.first().filter(|value| **value != Term::Value(Value::Null));
        let value = value.map_or_else(String::new, |value| match value {
            Term::List(pair, _) if function.has_key() => {
                format!("{} by {} : ", self.term(&pair[1]), self.term(&pair[0]))
            }
            value => self.term(value) + " : ",
        });
        format!("{} {{ {value}{} }}", function.name(), self.conditions(&nested.body))
    }

    fn terms(&self, terms: &[Term]) -> Vec<String> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    fn term(&self, term: &Term) -> String {
        match term {
            Term::Var(variable) => match (&self.values[*variable], computed_by(self.body, *variable)) {
                (Some(value), _) => value.to_string(),
                (None, Some(computation)) => self.computation(computation),
                (None, None) => self.names[*variable].to_string(),
            },
            Term::Value(value) => value.to_string(),
            Term::Compound(name, parts) => format!("{}({})", Name(name), listed(&self.terms(parts))),
            Term::List(items, None) => format!("[{}]", listed(&self.terms(items))),
            Term::List(items, Some(rest)) => format!("[{} | {}]", listed(&self.terms(items)), self.term(rest)),
            Term::Record(fields, whole) => {
                let fields = fields.iter().map(|(key, field)| format!("{}: {}", Name(key), self.term(field)));
                format!("{{{}}}", listed(fields.chain(whole.map(|_| "..".to_owned()))))
            }
        }
    }
}

fn written(body: &[Literal]) -> Vec<&Literal> {
    body.iter()
        .filter(|literal| !matches!(literal.condition, Condition::Compute(..)) && !literal.text.is_empty())
        .collect()
}

pub(super) fn computed_by(body: &[Literal], variable: Var) -> Option<&Computation> {
    body.iter().find_map(|literal| match &literal.condition {
        Condition::Compute(result, computation) if *result == variable => Some(computation),
        _ => computed_by(&literal.nested()?.body, variable),
    })
}
