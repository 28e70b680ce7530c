//! From the tree of one rule to a [`Rule`]: relations resolved, variables numbered, computations lifted out of terms.
//!
//! A variable belongs to the outermost body that mentions it outside any aggregate, `not (...)` or `for all`. One that
//! only some alternatives have, and nothing beside them, belongs to each of those.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::alternatives::expanded_size;
use super::misreadings::fixed_variable;
use super::program::Program;
use super::rule::{
    Aggregate, Atom, Computation, Condition, Literal, Nested, Rule, Term, Var, Variable, VariableOrigin,
};
use super::{calls, names, scopes};
use crate::syntax::tree::{self, Comparison, LiteralForm, TermForm, all_parts};
use crate::syntax::{Diagnostic, Source, SourceId, Span};
use crate::values::{Text, Value};

/// Evaluation recurses once for each condition, and planning compares them pairwise.
const MOST_CONDITIONS: usize = 200;
/// Alternatives are planned as one body for each way of choosing among them.
const MOST_EXPANDED: usize = 2000;

pub(super) struct Lowering<'a> {
    program: &'a Program,
    source: &'a Arc<Source>,
    pub variables: Vec<Variable>,
    scope: HashMap<Text, Var>,
    /// The variables that stand for values, at any depth. Only a goal has them.
    parameters: HashMap<&'a str, &'a Value>,
    /// The variables that some condition may give a value.
    given: BTreeSet<Text>,
    /// The body being built.
    body: Vec<Literal>,
    conditions: usize,
    pub problems: Vec<Diagnostic>,
    /// Whether some part could not be lowered, which makes further checks meaningless.
    pub is_broken: bool,
    /// Whether to refuse what is sure to be a mistake. Saved rules may have such things.
    is_new: bool,
    /// The atoms of the bodies around what is being built, as text.
    atoms: Vec<String>,
}

impl<'a> Lowering<'a> {
    pub fn new(program: &'a Program, source: &'a Arc<Source>, is_new: bool) -> Self {
        let (variables, scope, parameters, body, problems) = Default::default();
        Self {
            program,
            source,
            variables,
            scope,
            parameters,
            body,
            given: BTreeSet::new(),
            conditions: 0,
            problems,
            is_broken: false,
            is_new,
            atoms: Vec::new(),
        }
    }

    pub fn refuse_all(&mut self, problems: Vec<Diagnostic>) {
        self.is_broken |= !problems.is_empty();
        self.problems.extend(problems);
    }

    pub fn rule(&mut self, rule: tree::Rule) -> Option<Rule> {
        self.declare(rule.head.arguments.iter().flat_map(scopes::variables_of_term));
        self.given = scopes::given_by(&rule.head.arguments, &rule.body);
        self.add_body(&rule.body);
        let head = self.atom(&rule.head);
        let body = self.finish_body(rule.span)?;
        let (effect, policy, span, variables) = (rule.effect, rule.policy.clone(), rule.span, self.variables.clone());
        Some(Rule {
            effect,
            head: head?,
            body,
            variables,
            policy,
            span,
            written: Some(Arc::new(rule)),
            expansion: None,
        })
    }

    pub fn goal(&mut self, body: &[tree::Literal], parameters: &'a [(Text, Value)]) -> Option<Vec<Literal>> {
        self.parameters = parameters.iter().map(|(name, value)| (name.as_str(), value)).collect();
        self.given = scopes::given_by(&[], body);
        self.add_body(body);
        self.finish_body(body[0].span)
    }

    fn finish_body(&mut self, span: Span) -> Option<Vec<Literal>> {
        if self.conditions > MOST_CONDITIONS {
            let problem = Diagnostic::error("too_large", format!("this has more than {MOST_CONDITIONS} conditions"));
            self.report(problem.help("split it into smaller rules"), Span { end: span.start, ..span });
        } else if expanded_size(&self.body).1 > MOST_EXPANDED {
            let message =
                format!("this has more than {MOST_EXPANDED} conditions once its alternatives are multiplied out");
            let problem =
                Diagnostic::error("too_large", message).help("give some alternatives a relation of their own");
            self.report(problem, Span { end: span.start, ..span });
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

    fn declare<'t>(&mut self, variables: impl IntoIterator<Item = (&'t Text, Span)>) {
        for (name, span) in variables {
            if !self.parameters.contains_key(name.as_str()) {
                self.named(name, span);
            }
        }
    }

    fn add_body(&mut self, body: &[tree::Literal]) {
        self.declare(scopes::variables_of_body(body));
        let outer = self.atoms.len();
        if self.is_new {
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
                let lifted = self.body.len();
                let lowered = self.literal(inner)?;
                // A call that has no value makes its condition false, and so the negation true.
                let is_optional = all_parts(&[], std::slice::from_ref(inner)).1.into_iter().any(calls::is_optional);
                let mut body = self.body.split_off(if is_optional { lifted } else { self.body.len() });
                body.push(lowered);
                self.negated(body, first_new)
            }
            LiteralForm::NotAll(body) => Condition::Not(self.nested(body, None).0),
            LiteralForm::ForAll(cases, conclusion) => {
                let denial = tree::Literal { form: LiteralForm::NotAll(conclusion.clone()), span: literal.span };
                Condition::Not(Nested { is_for_all: true, ..self.nested(&[&cases[..], &[denial]].concat(), None).0 })
            }
            LiteralForm::Either(alternatives) => {
                let denial = |body: &Vec<_>| Literal {
                    condition: Condition::Not(self.nested(body, None).0),
                    span: literal.span,
                    text: "".into(),
                };
                let body: Vec<_> = alternatives.iter().map(denial).collect();
                Condition::Either(Nested { shared: variables_of(&body, |_| true), body, is_for_all: false })
            }
            LiteralForm::Test(call) => {
                calls::check_test(call).into_iter().for_each(|problem| self.report(problem, call.span));
                Condition::Unify(self.term(call), Term::Value(true.into()))
            }
            LiteralForm::Compare(left, comparison, right) => {
                let (left, right) = (self.term(left), self.term(right));
                match comparison {
                    Comparison::Equal => Condition::Unify(left, right),
                    Comparison::NotEqual => {
                        let equal = self.spelt(Condition::Unify(left, right), literal.span, &"=");
                        self.negated(vec![equal], first_new)
                    }
                    _ => Condition::Order(left, *comparison, right),
                }
            }
            LiteralForm::In(item, list) if let Some(patterns) = self.patterns_in(list) => {
                let matching = |pattern: &tree::Term| {
                    let form = LiteralForm::Compare(item.clone(), Comparison::Equal, pattern.clone());
                    vec![tree::Literal { form, span: literal.span }]
                };
                let form = LiteralForm::Either(patterns.iter().map(matching).collect());
                self.literal(&tree::Literal { form, span: literal.span })?.condition
            }
            LiteralForm::In(item, list) => {
                let position = self.fresh("_", VariableOrigin::Anonymous, literal.span);
                Condition::Member { item: self.term(item), list: self.term(list), position }
            }
            LiteralForm::Is(term, kind) => Condition::Is(self.term(term), self.kind(kind)?),
        };
        Some(self.spelt(condition, literal.span, literal))
    }

    /// The items of a written list that cannot be built, because no other condition gives one of its variables a value.
    fn patterns_in<'t>(&self, list: &'t tree::Term) -> Option<&'t [tree::Term]> {
        fn is_open(term: &tree::Term, is_known: &impl Fn(&Text) -> bool) -> bool {
            match &term.form {
                TermForm::Wildcard | TermForm::Record { open: true, .. } => true,
                TermForm::Variable(name) => !is_known(name),
                _ => term.parts().into_iter().any(|part| is_open(part, is_known)),
            }
        }
        let TermForm::List(items, None) = &list.form else { return None };
        let is_known = |name: &Text| self.given.contains(name) || self.parameters.contains_key(name.as_str());
        is_open(list, &is_known).then_some(items)
    }

    /// Negates one literal with some of its computations. Its only variables of its own are theirs, and its wildcards.
    fn negated(&self, body: Vec<Literal>, first_new: Var) -> Condition {
        let is_computed =
            |variable| body.iter().any(|it| matches!(it.condition, Condition::Compute(it, _) if it == variable));
        let is_own = |variable: Var| {
            variable >= first_new && self.variables[variable].origin == VariableOrigin::Anonymous
                || is_computed(variable)
        };
        Condition::Not(Nested { shared: variables_of(&body, |variable| !is_own(variable)), body, is_for_all: false })
    }

    fn nested(&mut self, body: &[tree::Literal], value: Option<&tree::Term>) -> (Nested, Option<Term>) {
        let (outer_scope, outer_body) = (self.scope.clone(), std::mem::take(&mut self.body));
        let first_local = self.variables.len();
        self.declare(value.into_iter().flat_map(scopes::variables_of_term));
        self.add_body(body);
        let value = value.map(|value| self.term(value));
        self.scope = outer_scope;
        let body = std::mem::replace(&mut self.body, outer_body);
        let mut shared = variables_of(&body, |variable| variable < first_local);
        value.iter().for_each(|value| value.each_variable(&mut |it| shared.extend((it < first_local).then_some(it))));
        shared.sort_unstable();
        shared.dedup();
        (Nested { body, shared, is_for_all: false }, value)
    }

    fn aggregate(&mut self, aggregate: &tree::Aggregate) -> Aggregate {
        if self.is_new
            && let Some(fixed) = fixed_variable(aggregate, |name| self.scope.contains_key(name), &self.atoms)
        {
            let function = aggregate.function.name();
            let message =
                format!("`{fixed}` is also used outside the braces, so `{function}` sees only one value of it");
            let help = format!("give `{fixed}` another name inside the braces, or write `_` for it outside");
            self.report(Diagnostic::error("fixed_aggregate", message).help(help), fixed.span);
        }
        let (mut nested, value) = self.nested(&aggregate.body, aggregate.value.as_ref());
        let takes_each_match = aggregate.function.takes_repeats() || value.is_none();
        if takes_each_match {
            self.tell_alternatives_apart(&mut nested.body);
        }
        let locals = variables_of(&nested.body, |variable| takes_each_match && !nested.shared.contains(&variable));
        let member =
            std::iter::once(value.unwrap_or(Term::Value(Value::Null))).chain(locals.into_iter().map(Term::Var));
        let by_match = takes_each_match && nested.body.iter().all(|literal| literal.alternatives().is_none());
        Aggregate { function: aggregate.function, nested, member: member.collect(), by_match, members: None }
    }

    /// Matches may differ only in the variables of one alternative. So an `or` that has such gets a variable that lists them.
    fn tell_alternatives_apart(&mut self, body: &mut [Literal]) {
        for Literal { condition, span, .. } in body {
            let Condition::Either(either) = condition else { continue };
            let mut alternatives = Vec::new();
            for alternative in &mut either.body {
                let Condition::Not(nested) = &mut alternative.condition else { continue };
                self.tell_alternatives_apart(&mut nested.body);
                alternatives.push((self.own_variables(nested), nested));
            }
            if alternatives.iter().all(|(own, _)| own.is_empty()) {
                continue;
            }
            let list = self.fresh("_", VariableOrigin::Anonymous, *span);
            either.shared.push(list);
            for (number, (mut own, Nested { body, shared, .. })) in (0_i64..).zip(alternatives) {
                own.extend((!own.is_empty()).then(|| Term::Value(number.into())));
                let condition = Condition::Unify(Term::Var(list), Term::List(own, None));
                body.push(Literal { condition, span: *span, text: "".into() });
                shared.push(list);
            }
        }
    }

    /// Those that only one alternative has. The place at which `in` found an item is not among them.
    fn own_variables(&self, Nested { body, shared, .. }: &Nested) -> Vec<Term> {
        let is_place = |variable| {
            body.iter().any(|it| matches!(it.condition, Condition::Member { position, .. } if position == variable))
        };
        let is_own =
            |it| !shared.contains(&it) && self.variables[it].origin != VariableOrigin::Computed && !is_place(it);
        variables_of(body, is_own).into_iter().map(Term::Var).collect()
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
                // A goal's calls are checked as they are made, which counts as work.
                let found = calls::resolve(name, arguments, self.is_new && name.span.source != SourceId::LOOSE);
                let arguments = self.terms(arguments);
                match found {
                    Ok(function) => Computation::Call(function, arguments),
                    Err(refusal) => {
                        self.report(refusal.0, refusal.1);
                        return Term::List(arguments, None);
                    }
                }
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
    let mut found = BTreeSet::new();
    body.iter()
        .for_each(|literal| literal.each_variable(&mut |variable| found.extend(wanted(variable).then_some(variable))));
    found.into_iter().collect()
}
