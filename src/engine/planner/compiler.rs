//! Compiles one body to a plan, a condition at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::ordering::Candidates;
use super::patterns::PatternCompiler;
use super::scans::ScanCompiler;
use super::schema::Schema;
use crate::analysis::program::{Program, RelationId, RuleId};
use crate::analysis::rule::{Aggregate, Computation, Condition, Literal, Nested, Term};
use crate::engine::fault::{Outcome, Site};
use crate::engine::pattern::Pattern;
use crate::engine::plan::{Aggregation, DeferredError, Formula, Method, Operation, Plan, Reading, Scan};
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
    let head = rule.map(|rule| program[rule].head.relation);
    let mut compiler = BodyCompiler { schema, program, head, purpose, patterns, outline: Vec::new() };
    let operations = compiler.operations(body, output).map_err(|fault| fault.at(&site))?;
    let (registers, outline) = (compiler.patterns.registers, compiler.outline);
    Ok(Plan { rule, site, registers, input, operations, arity: output.len(), outline })
}

struct BodyCompiler<'a> {
    schema: &'a Schema,
    program: &'a Program,
    head: Option<RelationId>,
    purpose: Purpose<'a>,
    patterns: PatternCompiler<'a>,
    outline: Vec<(Arc<str>, Method)>,
}

impl<'a> BodyCompiler<'a> {
    fn scans(&mut self) -> ScanCompiler<'_, 'a> {
        ScanCompiler { schema: self.schema, patterns: &mut self.patterns }
    }

    /// Conditions that never become ready are left out. In a safe rule there are none.
    fn operations(&mut self, mut waiting: Vec<&'a Literal>, output: &'a [Term]) -> Outcome<Vec<Operation>> {
        let mut operations = Vec::new();
        loop {
            self.patterns.unpack(&mut operations)?;
            let head_literal = if let Purpose::FindSuspects(head) = self.purpose { Some(head) } else { None };
            let Self { program, head, patterns: PatternCompiler { bound, uses, .. }, .. } = &*self;
            let candidates = Candidates { program, waiting: &waiting, bound, uses, head: *head, head_literal };
            let Some(position) = candidates.choose() else { break };
            let literal = waiting.remove(position);
            let line = self.outline.len();
            operations.extend(self.scans().fetch(literal)?);
            let (operation, method) = self.operation(literal, &waiting)?;
            self.outline.truncate(line);
            self.outline.push((Arc::clone(&literal.text), method));
            operations.push(operation);
        }
        let columns = self.patterns.builders(output)?;
        if let Some(Operation::Scan(last @ Scan { once: false, .. })) = operations.last_mut() {
            let register = |column: &Pattern| if let Pattern::Same(register) = column { Some(*register) } else { None };
            last.emits = columns.iter().map(register).collect();
        }
        operations.push(Operation::Emit(columns));
        Ok(operations)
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
            Condition::Not(nested) => self.negation(nested, on_error)?,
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
            lasting: self.patterns.lasting,
            number: DEFERRED_ERRORS.fetch_add(1, Ordering::Relaxed),
        }
    }

    fn nested(&mut self, nested: &'a Nested, output: &'a [Term]) -> Outcome<Vec<Operation>> {
        let body: Vec<_> = nested.body.iter().collect();
        let outside = self.patterns.bound.clone();
        self.patterns.count_uses(&body, output);
        let operations = self.operations(body, output);
        self.patterns.bound = outside;
        operations
    }

    fn negation(&mut self, nested: &'a Nested, on_error: Option<DeferredError>) -> Outcome<Operation> {
        Ok(match <[Operation; 2]>::try_from(self.nested(nested, &[])?) {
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
                let arity = usize::from(!by_match || *function != Function::Count);
                self.patterns.count_uses(&[], &member[arity..]);
                let inner = self.nested(nested, &member[..arity])?;
                Formula::Aggregate(Aggregation { function: *function, totals, inner, arity, by_match: *by_match })
            }
        })
    }

    fn reading(&self, relation: RelationId) -> Reading {
        let is_own = self.head.is_some_and(|head| self.program[head].stratum == self.program[relation].stratum);
        match self.purpose {
            Purpose::FindSuspects(_) => Reading::WithLost,
            Purpose::DeriveRanked if is_own => Reading::Ranked,
            _ => Reading::Current,
        }
    }
}
