//! Compiles one body to a plan, a condition at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::calls::{Sources, is_extended, is_tail};
use super::factors;
use super::ordering::Candidates;
use super::patterns::PatternCompiler;
use super::scans::ScanCompiler;
use super::schema::Schema;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::{Aggregate, Atom, Computation, Condition, Literal, Nested, Term, Var};
use crate::engine::fault::{Outcome, Site};
use crate::engine::pattern::Pattern;
use crate::engine::plan::{Aggregation, Call, DeferredError, Factor, Formula, Method, Operation, Plan, Reading, Scan};
use crate::engine::storage::database::Database;
use crate::syntax::tree::Function;

/// What to plan.
pub(crate) struct Request<'a> {
    pub body: Vec<&'a Literal>,
    /// Which variables have values from the start.
    pub bound: Vec<bool>,
    /// What the columns of the entering row must match.
    pub input: Vec<(usize, &'a Term)>,
    pub output: &'a [Term],
    pub site: Site,
    pub rule: Option<RuleId>,
    pub purpose: Purpose<'a>,
    /// Whether the plan outlives this query, and so must keep its constants and indexes.
    pub lasting: bool,
}

impl<'a> Request<'a> {
    /// A request to find whether a body holds.
    pub fn new(body: Vec<&'a Literal>, bound: Vec<bool>, site: Site, lasting: bool) -> Self {
        Self { body, bound, input: Vec::new(), output: &[], site, rule: None, purpose: Purpose::Derive, lasting }
    }

    /// A request for the values of `output` in a query, given a row of values for the terms of `input`.
    pub fn query(
        body: &[&'a Literal],
        variables: usize,
        input: impl Iterator<Item = &'a Term>,
        output: &'a [Term],
    ) -> Self {
        let request = Self::new(body.to_vec(), vec![false; variables], Site::nowhere(), false);
        Self { input: input.enumerate().collect(), output, ..request }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    Derive,
    /// Derive, taking a condition that meets a bad value to be false.
    DeriveLeniently,
    /// Derive from lower-ranked rows only.
    DeriveRanked,
    /// Answer a goal of a recursive view that has the columns in this mask known. With none, only find if a body holds.
    Answer(Option<u64>),
    /// Find rows of this head that held before the last changes, ignoring errors.
    FindSuspects(&'a Literal),
}

/// The values in a plan count as no work, since who makes a plan that is kept depends on who needed it first.
pub(super) fn compile(schema: &Schema, data: &mut Database, request: Request<'_>) -> Outcome<Plan> {
    let counts = (data.terms.made, data.terms.asked_for.take());
    let plan = compile_uncounted(schema, data, request);
    (data.terms.made, data.terms.asked_for) = counts;
    plan
}

fn compile_uncounted(schema: &Schema, data: &mut Database, request: Request<'_>) -> Outcome<Plan> {
    let Request { body, bound, input, output, site, rule, purpose, lasting } = request;
    let (program, mut patterns) = (&*schema.program, PatternCompiler::new(data, bound, lasting));
    patterns.count_uses(&body, input.iter().map(|&(_, term)| term).chain(output));
    let input = patterns.row_pattern(&input).map_err(|fault| fault.at(&site))?;
    let (head, sources) = (rule.map(|rule| program[rule].head.relation), Sources::new(patterns.bound.len()));
    let mut compiler = BodyCompiler { schema, program, rule, head, purpose, patterns, sources, outline: Vec::new() };
    let operations = compiler.operations(body, Output::of(output)).map_err(|fault| fault.at(&site))?;
    let (registers, outline) = (compiler.patterns.registers, compiler.outline);
    Ok(Plan { rule, site, registers, input, operations, arity: output.len(), outline })
}

/// What a body is solved for.
#[derive(Clone, Copy)]
struct Output<'o, 'a> {
    columns: Columns<'o, 'a>,
    /// Terms that are not emitted, but whose values tell one result from another.
    counted: &'a [Term],
    /// Whether whoever runs it takes no more than the first result where that is safe.
    is_test: bool,
}

#[derive(Clone, Copy)]
enum Columns<'o, 'a> {
    Terms(&'a [Term]),
    /// Those of these variables that get a value.
    Variables(&'o [Var]),
}

impl<'a> Output<'_, 'a> {
    fn of(terms: &'a [Term]) -> Self {
        Self { columns: Columns::Terms(terms), counted: &[], is_test: false }
    }

    fn variables(self) -> Vec<Var> {
        let (mut variables, terms) = match self.columns {
            Columns::Terms(terms) => (Vec::new(), terms),
            Columns::Variables(variables) => (variables.to_vec(), &[][..]),
        };
        terms.iter().chain(self.counted).for_each(|term| term.each_variable(&mut |it| variables.push(it)));
        variables
    }
}

struct BodyCompiler<'a> {
    schema: &'a Schema,
    program: &'a Program,
    rule: Option<RuleId>,
    head: Option<RelationId>,
    purpose: Purpose<'a>,
    patterns: PatternCompiler<'a>,
    sources: Sources,
    outline: Vec<(Arc<str>, Method)>,
}

impl<'a> BodyCompiler<'a> {
    fn scans(&mut self) -> ScanCompiler<'_, 'a> {
        ScanCompiler { schema: self.schema, patterns: &mut self.patterns }
    }

    /// Conditions that never become ready are left out. In a safe rule there are none.
    fn operations(&mut self, mut waiting: Vec<&'a Literal>, output: Output<'_, 'a>) -> Outcome<Vec<Operation>> {
        let mut operations = Vec::new();
        loop {
            self.patterns.unpack(&mut operations)?;
            if let Some(position) = waiting.iter().position(|literal| literal.alternatives().is_some()) {
                operations.push(self.either(waiting.remove(position), &waiting, output)?);
                return Ok(operations);
            }
            let head_literal = if let Purpose::FindSuspects(head) = self.purpose { Some(head) } else { None };
            let Self { program, head, patterns: PatternCompiler { bound, uses, .. }, .. } = &*self;
            let candidates = Candidates { program, waiting: &waiting, bound, uses, head: *head, head_literal };
            let Some(position) = candidates.choose() else { break };
            let parts = factors::split(&candidates, position, &|| output.variables(), output.is_test, &|literal| {
                (self.as_call(literal).is_some(), self.schema.properties.can_fail(program, literal))
            });
            if let Some((parts, rest)) = parts {
                operations.push(self.product(parts, &rest)?);
                waiting = rest;
                continue;
            }
            let literal = waiting.remove(position);
            if let Some(atom) = self.as_call(literal) {
                operations.push(self.call(literal, atom, waiting, output)?);
                return Ok(operations);
            }
            self.sources.note(literal, &self.patterns.bound);
            let line = self.outline.len();
            operations.extend(self.scans().fetch(literal)?);
            let (operation, method) = self.operation(literal, &waiting)?;
            self.outline.truncate(line);
            self.outline.push((Arc::clone(&literal.text), method));
            operations.push(operation);
        }
        let columns = match output.columns {
            Columns::Terms(terms) => self.patterns.builders(terms)?,
            Columns::Variables(all) => self.bound_of(all).into_iter().map(Pattern::Same).collect(),
        };
        if let Some(Operation::Scan(last @ Scan { once: false, .. })) = operations.last_mut() {
            let register = |column: &Pattern| if let Pattern::Same(register) = column { Some(*register) } else { None };
            last.emits = columns.iter().map(register).collect();
        }
        operations.push(Operation::Emit(columns));
        Ok(operations)
    }

    fn bound_of(&self, variables: &[Var]) -> Vec<Var> {
        variables.iter().copied().filter(|&variable| self.patterns.bound[variable]).collect()
    }

    /// Each alternative is planned with all the other conditions, so it can give them values and be guarded by them.
    fn either(&mut self, literal: &'a Literal, rest: &[&'a Literal], output: Output<'_, 'a>) -> Outcome<Operation> {
        let before = (self.patterns.bound.clone(), self.sources.clone());
        let plan = |alternative: &'a [Literal]| {
            let own: Vec<_> = alternative.iter().collect();
            (self.patterns.bound, self.sources) = before.clone();
            self.patterns.count_uses(&own, []);
            self.operations([&own, rest].concat(), output)
        };
        literal.alternatives().into_iter().flatten().map(plan).collect::<Outcome<_>>().map(Operation::Either)
    }

    fn product(&mut self, parts: Vec<factors::Part<'a>>, rest: &[&'a Literal]) -> Outcome<Operation> {
        let culprit = parts.iter().find(|part| part.can_fail).map(|part| part.body[0]);
        let on_error = culprit.map(|literal| Box::new(self.defer_error(literal, rest)));
        let factor = |factors::Part { body, wanted, can_fail }| {
            let output = Output { columns: Columns::Variables(&wanted), counted: &[], is_test: wanted.is_empty() };
            let inner = self.operations(body, output)?;
            Ok(Factor { inner, binds: self.bound_of(&wanted), can_stop: !can_fail })
        };
        Ok(Operation::Product { factors: parts.into_iter().map(factor).collect::<Outcome<_>>()?, on_error })
    }

    /// The atom of a condition that tabling answers.
    fn as_call(&self, literal: &'a Literal) -> Option<&'a Atom> {
        literal.atom().filter(|atom| matches!(self.purpose, Purpose::Answer(_)) && self.is_own(atom.relation))
    }

    fn call(
        &mut self,
        literal: &'a Literal,
        atom: &'a Atom,
        waiting: Vec<&'a Literal>,
        output: Output<'_, 'a>,
    ) -> Outcome<Operation> {
        let before = self.patterns.bound.clone();
        let (mut given, mut arguments) = (0, Vec::new());
        for (column, argument) in atom.arguments.iter().enumerate() {
            let is_given = argument.is_bound(&before) && self.sources.can_pass(argument);
            given |= u64::from(is_given) << column;
            arguments.push(if is_given { self.patterns.builder(argument)? } else { Pattern::Any });
        }
        let (is_tail, is_extended) = match (self.rule, self.purpose) {
            (Some(rule), Purpose::Answer(Some(known))) => {
                let (head, call) = ((&self.program[rule].head, known), (atom, given));
                (waiting.is_empty() && is_tail(head, call, &before), is_extended(head, call, &self.patterns.uses))
            }
            _ => (false, false),
        };
        self.sources.note(literal, &before);
        self.outline.push((Arc::clone(&literal.text), Method::Demand(given)));
        let pattern = self.patterns.row_pattern(&atom.arguments.iter().enumerate().collect::<Vec<_>>())?;
        let (relation, rest) = (atom.relation, self.operations(waiting, output)?);
        Ok(Operation::Call(Call { relation, given, arguments, pattern, rest, is_tail, is_extended }.into()))
    }

    fn operation(&mut self, literal: &'a Literal, rest: &[&'a Literal]) -> Outcome<(Operation, Method)> {
        let on_error = self.schema.properties.can_fail(self.program, literal).then(|| self.defer_error(literal, rest));
        let or_none = |on_error: Option<DeferredError>, compiler: &Self| {
            Box::new(on_error.unwrap_or_else(|| compiler.defer_error(literal, &[])))
        };
        let operation = match &literal.condition {
            Condition::Atom(atom) => {
                let reading = self.reading(atom.relation);
                return self.scans().scan(atom, reading, rest, on_error);
            }
            Condition::Not(nested) | Condition::Either(nested) => self.negation(nested, on_error)?,
            Condition::Unify(left, right) => {
                // Matching is cheaper than building, so build the plainer side.
                let is_plain = |term: &Term| matches!(term, Term::Var(_) | Term::Value(_));
                let from_left =
                    left.is_bound(&self.patterns.bound) && (is_plain(left) || !right.is_bound(&self.patterns.bound));
                let (source, target) = if from_left { (left, right) } else { (right, left) };
                Operation::Match {
                    value: self.patterns.builder(source)?,
                    pattern: self.patterns.matcher(target)?,
                    wanted: true,
                }
            }
            Condition::Order(left, comparison, right) => {
                let (left, right) = (self.patterns.builder(left)?, self.patterns.builder(right)?);
                Operation::Order { left, comparison: *comparison, right, on_error: or_none(on_error, self) }
            }
            Condition::Member { item, list, position } => Operation::Member {
                list: self.patterns.builder(list)?,
                item: self.patterns.matcher(item)?,
                position: self.patterns.variable(*position),
            },
            Condition::Is(term, kind) => Operation::Is {
                value: self.patterns.builder(term)?,
                shape: self.schema.kinds[kind.0].clone(),
                wanted: true,
            },
            Condition::Compute(result, computation) => {
                let (on_error, formula) = (or_none(on_error, self), self.formula(computation)?);
                let has_totals = matches!(formula, Formula::Aggregate(Aggregation { totals: Some(_), .. }));
                let operation = Operation::Compute { formula, result: self.patterns.variable(*result), on_error };
                return Ok((operation, if has_totals { Method::Totals } else { Method::Compute }));
            }
        };
        Ok((operation, Method::Test))
    }

    fn defer_error(&self, literal: &Literal, rest: &[&Literal]) -> DeferredError {
        static DEFERRED_ERRORS: AtomicU64 = AtomicU64::new(0);
        let heeds_errors = !matches!(self.purpose, Purpose::FindSuspects(_) | Purpose::DeriveLeniently);
        DeferredError {
            site: Site { span: literal.span, text: Arc::clone(&literal.text) },
            rest: heeds_errors.then(|| rest.iter().copied().cloned().collect()),
            bound: self.patterns.bound.clone(),
            goal_of: self.rule.filter(|_| matches!(self.purpose, Purpose::Answer(_))),
            lasting: self.patterns.lasting,
            number: DEFERRED_ERRORS.fetch_add(1, Ordering::Relaxed),
        }
    }

    /// The first `arity` terms of `member` are emitted. With no member, it is a test.
    fn nested(&mut self, nested: &'a Nested, member: &'a [Term], arity: usize) -> Outcome<Vec<Operation>> {
        let body: Vec<_> = nested.body.iter().collect();
        let outside = (self.patterns.bound.clone(), self.sources.clone());
        self.patterns.count_uses(&body, member);
        let output = Output { counted: member, is_test: member.is_empty(), ..Output::of(&member[..arity]) };
        let operations = self.operations(body, output);
        (self.patterns.bound, self.sources) = outside;
        operations
    }

    fn negation(&mut self, nested: &'a Nested, on_error: Option<DeferredError>) -> Outcome<Operation> {
        Ok(match <[Operation; 2]>::try_from(self.nested(nested, &[], 0)?) {
            Ok([Operation::Event(scan), _]) => Operation::NoEvent(scan),
            Ok([Operation::Match { value, pattern, wanted }, _]) => {
                Operation::Match { value, pattern, wanted: !wanted }
            }
            Ok([Operation::Is { value, shape, wanted }, _]) => Operation::Is { value, shape, wanted: !wanted },
            Ok(pair) => Operation::Not { inner: pair.into(), on_error: on_error.map(Box::new) },
            Err(inner) => Operation::Not { inner, on_error: on_error.map(Box::new) },
        })
    }

    fn formula(&mut self, computation: &'a Computation) -> Outcome<Formula> {
        Ok(match computation {
            Computation::Arithmetic(left, operator, right) => {
                Formula::Arithmetic(self.patterns.builder(left)?, *operator, self.patterns.builder(right)?)
            }
            Computation::Format(pieces) => Formula::Format(self.patterns.builders(pieces)?),
            Computation::Call(function, arguments) => Formula::Call(function, self.patterns.builders(arguments)?),
            Computation::Aggregate(aggregate) => {
                let Aggregate { function, nested, member, by_match, members } = &**aggregate;
                let totals = members.as_ref().map(|view| (view.relation, nested.shared.clone()));
                let arity = if *by_match { usize::from(*function != Function::Count) } else { member.len() };
                let inner = self.nested(nested, member, arity)?;
                Formula::Aggregate(Aggregation { function: *function, totals, inner, arity, by_match: *by_match })
            }
        })
    }

    fn is_own(&self, relation: RelationId) -> bool {
        self.head.is_some_and(|head| self.program[head].stratum == self.program[relation].stratum)
    }

    fn reading(&self, relation: RelationId) -> Reading {
        match self.purpose {
            Purpose::FindSuspects(_) => Reading::WithLost,
            Purpose::DeriveRanked if self.is_own(relation) => Reading::Ranked,
            _ => Reading::Current,
        }
    }
}
