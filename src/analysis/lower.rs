//! From the tree of one rule to a [`Rule`]: relations resolved, variables numbered, computations lifted out of terms.
//!
//! A variable belongs to the outermost body that mentions it outside any aggregate or `not (...)`.

use std::collections::HashMap;
use std::sync::Arc;

use super::misreadings::fixed_variable;
use super::names;
use super::program::Program;
use super::rule::{
    Aggregate, Atom, Computation, Condition, Literal, Nested, Rule, Term, Var, Variable, VariableOrigin,
};
use crate::syntax::tree::{self, Comparison, LiteralForm, TermForm};
use crate::syntax::{Diagnostic, Source, Span};
use crate::values::{FUNCTIONS, Function, Text, Value};

/// Evaluation recurses once for each condition, and planning compares them pairwise.
const MOST_CONDITIONS: usize = 200;

pub(super) struct Lowering<'a> {
    program: &'a Program,
    source: &'a Arc<Source>,
    pub variables: Vec<Variable>,
    scope: HashMap<Text, Var>,
    /// The variables that stand for values, at any depth. Only a goal has them.
    parameters: HashMap<&'a str, &'a Value>,
    /// The body being built.
    body: Vec<Literal>,
    conditions: usize,
    pub problems: Vec<Diagnostic>,
    /// Whether some part could not be lowered, which makes further checks meaningless.
    pub is_broken: bool,
    /// Whether to refuse an aggregate that has nothing to range over. Saved rules may have one.
    checks_aggregates: bool,
    /// The atoms of the bodies around what is being built, as text.
    atoms: Vec<String>,
}

impl<'a> Lowering<'a> {
    pub fn new(program: &'a Program, source: &'a Arc<Source>, checks_aggregates: bool) -> Self {
        let (variables, scope, parameters, body, problems) = Default::default();
        Self {
            program,
            source,
            variables,
            scope,
            parameters,
            body,
            conditions: 0,
            problems,
            is_broken: false,
            checks_aggregates,
            atoms: Vec::new(),
        }
    }

    pub fn refuse_all(&mut self, problems: Vec<Diagnostic>) {
        self.is_broken |= !problems.is_empty();
        self.problems.extend(problems);
    }

    pub fn rule(&mut self, rule: tree::Rule) -> Option<Rule> {
        rule.head.arguments.iter().for_each(|argument| self.declare(argument));
        self.add_body(&rule.body);
        let head = self.atom(&rule.head);
        let body = self.finish_body(rule.span)?;
        let (effect, policy, span, variables) = (rule.effect, rule.policy.clone(), rule.span, self.variables.clone());
        Some(Rule { effect, head: head?, body, variables, policy, span, written: Some(Arc::new(rule)) })
    }

    pub fn goal(&mut self, body: &[tree::Literal], parameters: &'a [(Text, Value)]) -> Option<Vec<Literal>> {
        self.parameters = parameters.iter().map(|(name, value)| (name.as_str(), value)).collect();
        self.add_body(body);
        self.finish_body(body[0].span)
    }

    fn finish_body(&mut self, span: Span) -> Option<Vec<Literal>> {
        if self.conditions > MOST_CONDITIONS {
            let problem = Diagnostic::error("too_large", format!("this has more than {MOST_CONDITIONS} conditions"));
            self.report(problem.help("split it into smaller rules"), Span { end: span.start, ..span });
        }
        (!self.is_broken).then(|| std::mem::take(&mut self.body))
    }

    fn report(&mut self, problem: Diagnostic, span: Span) {
        self.problems.push(problem.at(self.source, span));
        self.is_broken = true;
    }

    fn fresh(&mut self, name: impl Into<Text>, origin: VariableOrigin, span: Span) -> Var {
        self.variables.push(Variable { name: name.into(), origin, span, uses: 0 });
        self.variables.len() - 1
    }

    fn named(&mut self, name: &Text, span: Span) -> Var {
        if let Some(&variable) = self.scope.get(name) {
            return variable;
        }
        let variable = self.fresh(name.clone(), VariableOrigin::Named, span);
        self.scope.insert(name.clone(), variable);
        variable
    }

    fn declare(&mut self, term: &tree::Term) {
        if let TermForm::Variable(name) = &term.form
            && !self.parameters.contains_key(name.as_str())
        {
            self.named(name, term.span);
        }
        term.parts().into_iter().for_each(|part| self.declare(part));
    }

    fn declare_literal(&mut self, literal: &tree::Literal) {
        match &literal.form {
            LiteralForm::Atom(atom) => atom.arguments.iter().for_each(|argument| self.declare(argument)),
            LiteralForm::Not(inner) => self.declare_literal(inner),
            LiteralForm::NotAll(_) => {}
            LiteralForm::Is(term, _) => self.declare(term),
            LiteralForm::Compare(left, _, right) | LiteralForm::In(left, right) => {
                self.declare(left);
                self.declare(right);
            }
        }
    }

    fn add_body(&mut self, body: &[tree::Literal]) {
        body.iter().for_each(|literal| self.declare_literal(literal));
        let outer = self.atoms.len();
        if self.checks_aggregates {
            self.atoms
                .extend(body.iter().filter(|it| matches!(it.form, LiteralForm::Atom(_))).map(ToString::to_string));
        }
        for literal in body {
            if let Some(lowered) = self.literal(literal) {
                self.body.push(lowered);
            }
        }
        self.atoms.truncate(outer);
    }

    fn spelt(&mut self, condition: Condition, span: Span, text: &impl ToString) -> Literal {
        self.conditions += 1;
        Literal { condition, span, text: text.to_string().into() }
    }

    fn literal(&mut self, literal: &tree::Literal) -> Option<Literal> {
        let first_new = self.variables.len();
        let condition = match &literal.form {
            LiteralForm::Atom(atom) => Condition::Atom(self.atom(atom)?),
            LiteralForm::Not(inner) => {
                let inner = self.literal(inner)?;
                self.negated(inner, first_new)
            }
            LiteralForm::NotAll(body) => Condition::Not(self.nested(body, None).0),
            LiteralForm::Compare(left, comparison, right) => {
                let (left, right) = (self.term(left), self.term(right));
                match comparison {
                    Comparison::Equal => Condition::Unify(left, right),
                    Comparison::NotEqual => {
                        let equal = self.spelt(Condition::Unify(left, right), literal.span, &"=");
                        self.negated(equal, first_new)
                    }
                    _ => Condition::Order(left, *comparison, right),
                }
            }
            LiteralForm::In(item, list) => {
                let position = self.fresh("_", VariableOrigin::Anonymous, literal.span);
                Condition::Member { item: self.term(item), list: self.term(list), position }
            }
            LiteralForm::Is(term, kind) => Condition::Is(self.term(term), self.kind(kind)?),
        };
        Some(self.spelt(condition, literal.span, literal))
    }

    /// Negates one literal, whose only variables of its own are its wildcards.
    fn negated(&self, inner: Literal, first_new: Var) -> Condition {
        let is_wildcard =
            |variable: Var| variable >= first_new && self.variables[variable].origin == VariableOrigin::Anonymous;
        let body = vec![inner];
        Condition::Not(Nested { shared: variables_of(&body, |variable| !is_wildcard(variable)), body })
    }

    fn nested(&mut self, body: &[tree::Literal], value: Option<&tree::Term>) -> (Nested, Option<Term>) {
        let (outer_scope, outer_body) = (self.scope.clone(), std::mem::take(&mut self.body));
        let first_local = self.variables.len();
        value.iter().for_each(|value| self.declare(value));
        self.add_body(body);
        let value = value.map(|value| self.term(value));
        self.scope = outer_scope;
        let body = std::mem::replace(&mut self.body, outer_body);
        let mut shared = variables_of(&body, |variable| variable < first_local);
        value.iter().for_each(|value| value.each_variable(&mut |it| shared.extend((it < first_local).then_some(it))));
        shared.sort_unstable();
        shared.dedup();
        (Nested { body, shared }, value)
    }

    fn aggregate(&mut self, aggregate: &tree::Aggregate) -> Aggregate {
        if self.checks_aggregates
            && let Some(fixed) = fixed_variable(aggregate, |name| self.scope.contains_key(name), &self.atoms)
        {
            let function = aggregate.function.name();
            let message =
                format!("`{fixed}` is also used outside the braces, so `{function}` sees only one value of it");
            let help = format!("give `{fixed}` another name inside the braces, or write `_` for it outside");
            self.report(Diagnostic::error("fixed_aggregate", message).help(help), fixed.span);
        }
        let (nested, value) = self.nested(&aggregate.body, aggregate.value.as_ref());
        // A sum takes each match, and so does a count with no value; the others take each distinct value.
        let by_match = aggregate.function == tree::Function::Sum || value.is_none();
        let locals = variables_of(&nested.body, |variable| by_match && !nested.shared.contains(&variable));
        let member =
            std::iter::once(value.unwrap_or(Term::Value(Value::Null))).chain(locals.into_iter().map(Term::Var));
        Aggregate { function: aggregate.function, nested, member: member.collect(), by_match, members: None }
    }

    fn kind(&mut self, name: &tree::Word) -> Option<super::program::KindId> {
        let names = &self.program.names;
        names.kind(name).or_else(|| {
            self.is_broken = true;
            let problem = Diagnostic::error("undefined_kind", format!("there is no kind `{name}`"));
            if !names.is_damaged(&name.text) {
                self.report(problem.suggest(&name.text, names.kind_names()), name.span);
            }
            None
        })
    }

    fn function(&mut self, name: &tree::Word, arguments: usize) -> Option<&'static Function> {
        let problem = match FUNCTIONS.iter().find(|function| function.name == name.text) {
            Some(function) if function.parameters.len() == arguments => return Some(function),
            Some(Function { parameters, .. }) => {
                let (count, plural) = (parameters.len(), if parameters.len() == 1 { "" } else { "s" });
                Diagnostic::error("wrong_arity", format!("`@{name}` takes {count} argument{plural}, not {arguments}"))
                    .help(format!("it is `@{name}({})`", parameters.join(", ")))
            }
            None => Diagnostic::error("undefined_function", format!("there is no function `@{name}`"))
                .suggest(&name.text, FUNCTIONS.iter().map(|function| function.name)),
        };
        self.report(problem, name.span);
        None
    }

    pub fn atom(&mut self, atom: &tree::Atom) -> Option<Atom> {
        let arguments: Vec<_> = atom.arguments.iter().map(|argument| self.term(argument)).collect();
        let Some(id) = self.program.names.resolve(&atom.relation) else {
            self.is_broken = true;
            self.report(names::undefined(self.program, &atom.relation)?, atom.relation.span);
            return None;
        };
        let relation = &self.program[id];
        if relation.arity != arguments.len() {
            let plural = if relation.arity == 1 { "" } else { "s" };
            let message =
                format!("`{}` takes {} argument{plural}, not {}", relation.name, relation.arity, arguments.len());
            let help = match relation.columns.as_slice() {
                [] => format!("it is defined at {}", self.program.sources.place(relation.span)),
                columns => format!("it is `{}({})`", relation.name, columns.join(", ")),
            };
            self.report(Diagnostic::error("wrong_arity", message).help(help), atom.span);
        }
        Some(Atom { relation: id, arguments })
    }

    fn terms(&mut self, terms: &[tree::Term]) -> Vec<Term> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    fn term(&mut self, term: &tree::Term) -> Term {
        if let Ok(value) = term.to_value() {
            return Term::Value(value);
        }
        let computation = match &term.form {
            TermForm::Variable(name) => {
                if let Some(&value) = self.parameters.get(name.as_str()) {
                    return Term::Value(value.clone());
                }
                let variable = self.named(name, term.span);
                self.variables[variable].uses += 1;
                return Term::Var(variable);
            }
            TermForm::Wildcard => return Term::Var(self.fresh("_", VariableOrigin::Anonymous, term.span)),
            TermForm::Scalar(value) => return Term::Value(value.clone()),
            TermForm::Compound(name, arguments) => return Term::Compound(name.clone(), self.terms(arguments)),
            TermForm::List(items, rest) => {
                return Term::List(self.terms(items), rest.as_ref().map(|rest| Box::new(self.term(rest))));
            }
            TermForm::Record { fields, open } => {
                let mut fields: Vec<_> = fields.iter().map(|(key, field)| (key.clone(), self.term(field))).collect();
                fields.sort_by(|(left, _), (right, _)| left.cmp(right));
                return Term::Record(fields, open.then(|| self.fresh("..", VariableOrigin::Anonymous, term.span)));
            }
            TermForm::Arithmetic(left, operator, right) => {
                Computation::Arithmetic(self.term(left), *operator, self.term(right))
            }
            TermForm::Format(pieces) => Computation::Format(self.terms(pieces)),
            TermForm::Call(name, arguments) => {
                let arguments = self.terms(arguments);
                let Some(function) = self.function(name, arguments.len()) else { return Term::List(arguments, None) };
                Computation::Call(function, arguments)
            }
            TermForm::Aggregate(aggregate) => Computation::Aggregate(Box::new(self.aggregate(aggregate))),
        };
        let text = term.to_string();
        let result = self.fresh(&text, VariableOrigin::Computed, term.span);
        let literal = self.spelt(Condition::Compute(result, computation), term.span, &text);
        self.body.push(literal);
        Term::Var(result)
    }
}

fn variables_of(body: &[Literal], wanted: impl Fn(Var) -> bool) -> Vec<Var> {
    let mut found = std::collections::BTreeSet::new();
    body.iter()
        .for_each(|literal| literal.each_variable(&mut |variable| found.extend(wanted(variable).then_some(variable))));
    found.into_iter().collect()
}
