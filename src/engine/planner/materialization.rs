//! What the engine works out about each stratum before it runs: above all, whether to keep it in a table.

use super::factors::{connected, variables_of};
use crate::analysis::program::{Program, Provenance, RelationId};
use crate::analysis::rule::{Computation, Condition, Literal, Rule, Term};
use crate::syntax::tree::{Function, RelationKind};

/// A view that unfolds to more conditions than this is kept, which bounds both the stack and repeated work.
const MOST_UNFOLDED: usize = 250;

/// What tabling takes of the stack, in conditions.
const TABLING: usize = 10;

/// Whether a view is read from a table of all its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Materialization {
    /// Computed for the given columns each time that it is read.
    OnDemand,
    /// Kept in a table, as a cache: if that cannot be built, the view is computed on demand.
    Preferred,
    /// Its table may be far larger than its readers need. It gets one when doing without has cost about as much.
    Deferred,
    /// It can only be computed whole.
    Required,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StratumProperties {
    pub is_view: bool,
    /// It depends on more than the facts in rule files.
    pub changes: bool,
    pub follows_clock: bool,
    /// It reads history that has to be fetched, so no table of it can outlast a step or query.
    pub fetches: bool,
    /// It, or something that it reads, is recursive or a total: on demand, it would cost far more than its answer.
    summarizes: bool,
    /// It is never computed on demand.
    pub required: bool,
    pub is_recursive: bool,
    /// It, or a view that it unfolds to, is recursive or a product, and so may have far more rows than its inputs.
    pub may_be_large: bool,
    /// It is recursive, and makes no value. So its rounds come to an end.
    pub ends: bool,
    can_fail: bool,
    /// How many conditions a read of it runs. A recursive view is tabled, and counts as none.
    unfolded: usize,
    /// How many of those can be under way at once.
    depth: usize,
}

impl StratumProperties {
    /// Whether an agent may get a table of its own for it, which lasts for one query.
    pub fn is_kept_for_agents(&self) -> bool {
        self.required || self.is_view && self.is_recursive
    }
}

/// One for each stratum.
#[derive(Debug)]
pub(crate) struct Properties(pub Vec<StratumProperties>);

impl Properties {
    pub fn new(program: &Program, is_resident: impl Fn(RelationId) -> bool) -> Self {
        let mut all = Self(Vec::new());
        for (number, stratum) in program.strata.iter().enumerate() {
            let first = &program[stratum.relations[0]];
            all.0.push(StratumProperties::default());
            let inputs = || stratum.inputs.iter().map(|&input| all.0[input]);
            let literals = || program.rules_of(number).flat_map(|rule| &program[rule].body);
            let rules = || program.rules_of(number).map(|rule| &program[rule]);
            let unfolded = literals().map(|literal| all.unfolded(program, literal)).sum::<usize>();
            let depth = rules().map(|rule| conditions(&rule.body)).max().unwrap_or(0)
                + inputs().map(|input| input.depth).max().unwrap_or(0)
                + if stratum.is_recursive { TABLING } else { 0 };
            let is_view = first.is_derived_view();
            let has_audience = matches!(first.provenance, Provenance::FactsOf(_));
            let required = is_view && (unfolded.max(depth) > MOST_UNFOLDED || has_audience);
            let multiplies = stratum.is_recursive || rules().any(|rule| is_product(program, rule));
            all.0[number] = StratumProperties {
                is_view,
                changes: first.kind != RelationKind::View || inputs().any(|input| input.changes),
                follows_clock: first.kind == RelationKind::Clock || inputs().any(|input| input.follows_clock),
                fetches: first.kind == RelationKind::History && !is_resident(stratum.relations[0])
                    || inputs().any(|input| input.fetches),
                summarizes: stratum.is_recursive
                    || matches!(first.provenance, Provenance::Members { .. })
                    || inputs().any(|input| input.summarizes && input.changes),
                required,
                is_recursive: stratum.is_recursive,
                may_be_large: is_view && !required && (multiplies || inputs().any(|input| input.may_be_large)),
                ends: stratum.is_recursive && rules().all(makes_no_value),
                can_fail: is_view && literals().any(|literal| all.can_fail(program, literal)),
                unfolded: if is_view && !required && !stratum.is_recursive { unfolded } else { 0 },
                depth: if is_view && !required { depth } else { 0 },
            };
        }
        all
    }

    fn unfolded(&self, program: &Program, literal: &Literal) -> usize {
        let inner = literal.nested().into_iter().flat_map(|nested| &nested.body);
        let called = literal.atom().map_or(0, |atom| self.0[program[atom.relation].stratum].unfolded);
        1 + called + inner.map(|inner| self.unfolded(program, inner)).sum::<usize>()
    }

    /// Whether evaluating a condition can meet an error in the data.
    pub fn can_fail(&self, program: &Program, literal: &Literal) -> bool {
        let directly = match &literal.condition {
            Condition::Atom(atom) => self.0[program[atom.relation].stratum].can_fail,
            Condition::Order(..) | Condition::Compute(_, Computation::Arithmetic(..) | Computation::Call(..)) => true,
            _ => literal.aggregate().is_some_and(|aggregate| {
                !matches!(aggregate.function, Function::Count | Function::List | Function::Set)
            }),
        };
        directly || literal.nested().is_some_and(|nested| nested.body.iter().any(|inner| self.can_fail(program, inner)))
    }

    /// How to read a view with the columns in the mask given.
    pub fn materialization(&self, stratum: usize, given: u64) -> Materialization {
        let properties = &self.0[stratum];
        if properties.required || properties.is_recursive && given == 0 {
            Materialization::Required
        } else if properties.is_recursive {
            Materialization::Deferred
        } else if !properties.fetches
            && !properties.follows_clock
            && (properties.summarizes || !properties.changes || given == 0)
        {
            // The clock moves at every step, and each move would touch every row that is compared with it.
            if properties.may_be_large { Materialization::Deferred } else { Materialization::Preferred }
        } else {
            Materialization::OnDemand
        }
    }
}

/// Whether its head takes values from two relations that nothing in the body connects.
fn is_product(program: &Program, rule: &Rule) -> bool {
    let is_factor = |part: &Vec<&Literal>| {
        let (variables, mut atoms) = (variables_of(part), part.iter().filter_map(|literal| literal.atom()));
        let mut is_in_head = false;
        rule.head.each_variable(&mut |variable| is_in_head |= variables.contains(&variable));
        is_in_head && atoms.any(|atom| program[atom.relation].kind != RelationKind::Clock)
    };
    let parts = connected(&rule.body.iter().collect::<Vec<_>>(), &vec![false; rule.variables.len()]);
    parts.iter().filter(|part| is_factor(part)).count() > 1
}

fn makes_no_value(rule: &Rule) -> bool {
    let read = variables_of(&rule.body.iter().filter(|literal| literal.atom().is_some()).collect::<Vec<_>>());
    let is_copied = |term: &Term| matches!(term, Term::Value(_)) || matches!(term, Term::Var(it) if read.contains(it));
    rule.head.arguments.iter().all(is_copied)
        && !rule.body.iter().any(|it| matches!(it.condition, Condition::Compute(..)))
}

/// How many conditions a body has, with those inside them.
fn conditions(body: &[Literal]) -> usize {
    body.iter().map(|literal| 1 + literal.nested().map_or(0, |nested| conditions(&nested.body))).sum()
}
