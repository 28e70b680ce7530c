//! How a rule uses the clock.
//!
//! Most rules only compare it, after some arithmetic, with a value from their other conditions: `By <= Time`, or
//! `Time - Since > 30`. Such a comparison changes at one time, which can be solved for. Any other use is opaque.

use std::collections::HashMap;

use super::program::Program;
use super::rule::{Atom, Computation, Condition, Literal, Rule, Term, Var};
use crate::syntax::tree::{Comparison, RelationKind};
use crate::values::{Number, Operator, Value};

/// A formula larger than this is not worth solving.
const MOST_OPERANDS: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct ClockUse {
    /// Every atom of the rule but those of the clock.
    pub reads: Vec<Read>,
    pub thresholds: Vec<Threshold>,
    /// Whether it uses the clock in some way that no threshold covers.
    pub is_opaque: bool,
}

#[derive(Debug)]
pub(crate) struct Read {
    pub atom: Atom,
    /// Whether it is outside every negation and aggregate.
    pub is_positive: bool,
    /// The conditions beside it and around it that do not depend on the clock.
    pub context: Vec<Literal>,
}

/// A comparison that depends on the clock.
#[derive(Debug)]
pub(crate) struct Threshold {
    pub context: Vec<Literal>,
    /// The terms of `difference` that do not depend on the clock, in the order in which it has them.
    pub operands: Vec<Term>,
    /// The left side less the right.
    difference: Formula,
    comparison: Comparison,
}

#[derive(Clone, Debug)]
enum Formula {
    Clock,
    Operand(Term),
    Arithmetic(Box<Formula>, Operator, Box<Formula>),
}

/// The variables that depend on the clock, and how.
type Formulas = HashMap<Var, Formula>;

impl ClockUse {
    /// `follows_clock` says, for each stratum, whether it is the clock's or reads it.
    pub fn of(program: &Program, rule: &Rule, follows_clock: &[bool]) -> Self {
        let formulas = formulas(program, rule);
        let mut found = Self::default();
        rule.head.each_variable(&mut |variable| found.is_opaque |= formulas.contains_key(&variable));
        found.add_body(program, &rule.body, None, &formulas, follows_clock);
        found
    }

    fn add_body(
        &mut self,
        program: &Program,
        body: &[Literal],
        around: Option<&[Literal]>,
        formulas: &Formulas,
        follows_clock: &[bool],
    ) {
        // A condition that needs the time itself can stay: the planner leaves out what never gets its values.
        let is_timeless = |it: &&Literal| it.atoms().iter().all(|atom| !follows_clock[program[atom.relation].stratum]);
        let context: Vec<_> =
            around.unwrap_or_default().iter().chain(body.iter().filter(is_timeless)).cloned().collect();
        let is_timed = |term: &Term| matches!(term, Term::Var(variable) if formulas.contains_key(variable));
        let has_time = |term: &Term| {
            let mut found = false;
            term.each_variable(&mut |variable| found |= formulas.contains_key(&variable));
            found
        };
        for literal in body {
            if let Some(atom) = literal.atom().or_else(|| literal.aggregate()?.members.as_ref()) {
                if program[atom.relation].kind == RelationKind::Clock {
                    self.is_opaque |= !atom.arguments.iter().all(is_timed);
                } else {
                    let is_positive = around.is_none() && literal.atom().is_some();
                    self.is_opaque |= atom.arguments.iter().any(has_time);
                    self.reads.push(Read { atom: atom.clone(), is_positive, context: context.clone() });
                }
            } else if let Some(alternatives) = literal.alternatives() {
                // Each alternative may have a formula of its own for a variable.
                literal.each_variable(&mut |it| {
                    self.is_opaque |= matches!(formulas.get(&it), Some(Formula::Arithmetic(..)))
                });
                alternatives.for_each(|body| self.add_body(program, body, Some(&context), formulas, follows_clock));
            } else if let Some(nested) = literal.nested() {
                self.is_opaque |= literal.aggregate().is_some_and(|aggregate| has_time(&aggregate.member[0]));
                self.add_body(program, &nested.body, Some(&context), formulas, follows_clock);
            } else if let Condition::Order(left, comparison, right) = &literal.condition
                && (is_timed(left) || is_timed(right))
            {
                let difference = arithmetic(left, Operator::Subtract, right, formulas);
                let (context, operands) = (context.clone(), difference.operands());
                self.thresholds.push(Threshold { context, operands, difference, comparison: *comparison });
            } else if !definition(literal, formulas).is_some_and(|(variable, _)| formulas.contains_key(&variable)) {
                literal.each_variable(&mut |variable| self.is_opaque |= formulas.contains_key(&variable));
            }
        }
    }
}

fn formulas(program: &Program, rule: &Rule) -> Formulas {
    let mut literals: Vec<&Literal> = rule.body.iter().collect();
    for position in 0.. {
        let Some(literal) = literals.get(position) else { break };
        literals.extend(literal.nested().into_iter().flat_map(|nested| &nested.body));
    }
    let clocks =
        literals.iter().filter_map(|it| it.atom()).filter(|it| program[it.relation].kind == RelationKind::Clock);
    let variable = |term: &Term| if let Term::Var(variable) = term { Some((*variable, Formula::Clock)) } else { None };
    let mut formulas: Formulas = clocks.flat_map(|atom| &atom.arguments).filter_map(variable).collect();
    while let Some((variable, formula)) = literals
        .iter()
        .filter_map(|it| definition(it, &formulas))
        .find(|(variable, _)| !formulas.contains_key(variable))
    {
        formulas.insert(variable, formula);
    }
    formulas
}

/// The variable that a condition computes from one that depends on the clock.
fn definition(literal: &Literal, formulas: &Formulas) -> Option<(Var, Formula)> {
    let (variable, formula) = match &literal.condition {
        Condition::Compute(result, Computation::Arithmetic(left, operator, right)) => {
            (*result, arithmetic(left, *operator, right, formulas))
        }
        Condition::Unify(Term::Var(left), Term::Var(right)) if formulas.contains_key(left) => {
            (*right, formulas[left].clone())
        }
        Condition::Unify(Term::Var(left), Term::Var(right)) => (*left, formulas.get(right)?.clone()),
        _ => return None,
    };
    let clocks = formula.leaves().iter().filter(|leaf| matches!(leaf, Formula::Clock)).count();
    (clocks > 0 && formula.leaves().len() <= MOST_OPERANDS).then_some((variable, formula))
}

fn arithmetic(left: &Term, operator: Operator, right: &Term, formulas: &Formulas) -> Formula {
    let [left, right] = [left, right].map(|term| match term {
        Term::Var(variable) if formulas.contains_key(variable) => formulas[variable].clone(),
        other => Formula::Operand(other.clone()),
    });
    Formula::Arithmetic(left.into(), operator, right.into())
}

impl Formula {
    fn leaves(&self) -> Vec<&Self> {
        if let Self::Arithmetic(left, _, right) = self { [left.leaves(), right.leaves()].concat() } else { vec![self] }
    }

    fn operands(&self) -> Vec<Term> {
        self.leaves()
            .into_iter()
            .filter_map(|it| if let Self::Operand(term) = it { Some(term.clone()) } else { None })
            .collect()
    }

    /// The formula as `(slope * clock + offset) / divisor`, if it is such a line. Keeping the divisor apart keeps it exact.
    fn line(&self, operands: &mut impl Iterator<Item = Number>) -> Option<[Number; 3]> {
        let (left, operator, right) = match self {
            Self::Clock => return Some([1, 0, 1].map(Number::from)),
            Self::Operand(_) => return Some([Number::ZERO, operands.next()?, 1.into()]),
            Self::Arithmetic(left, operator, right) => (left.line(operands)?, *operator, right.line(operands)?),
        };
        let times = |left: &Number, right: &Number| left.checked_mul(right).ok();
        let scaled = |[slope, offset, divisor]: &[Number; 3], over: &Number, under: &Number| {
            Some([times(slope, over)?, times(offset, over)?, times(divisor, under)?])
        };
        match operator {
            Operator::Add | Operator::Subtract => {
                let joined =
                    |at: usize| operator.apply(&times(&left[at], &right[2])?, &times(&right[at], &left[2])?).ok();
                Some([joined(0)?, joined(1)?, times(&left[2], &right[2])?])
            }
            Operator::Multiply if right[0] == Number::ZERO => scaled(&left, &right[1], &right[2]),
            Operator::Multiply if left[0] == Number::ZERO => scaled(&right, &left[1], &left[2]),
            Operator::Divide if right[0] == Number::ZERO => scaled(&left, &right[2], &right[1]),
            _ => None,
        }
    }
}

/// When a comparison changes.
pub(crate) enum Crossing {
    Never,
    Once {
        time: Number,
        /// Whether it has changed at that very time, and not only after it.
        is_at: bool,
        /// A quotient that was rounded may be just short of the true time.
        is_exact: bool,
    },
    Unknown,
}

impl Threshold {
    /// When the comparison changes, given the values of its operands.
    pub fn crossing(&self, operands: &[Option<Value>]) -> Crossing {
        // One that is no number makes the comparison an error at any time.
        if operands.iter().flatten().any(|operand| operand.as_number().is_none()) {
            return Crossing::Never;
        }
        let mut numbers = operands.iter().map_while(|operand| operand.as_ref()?.as_number().cloned());
        let Some([slope, offset, divisor]) = self.difference.line(&mut numbers) else { return Crossing::Unknown };
        if slope == Number::ZERO {
            return Crossing::Never;
        }
        let Ok(time) = Number::ZERO.checked_sub(&offset).and_then(|it| it.checked_div(&slope)) else {
            return Crossing::Unknown;
        };
        let rises = (slope > Number::ZERO) == (divisor > Number::ZERO);
        let before = if rises { std::cmp::Ordering::Less } else { std::cmp::Ordering::Greater };
        let changes_at_it = self.comparison.admits(before) != self.comparison.admits(std::cmp::Ordering::Equal);
        let is_exact = time.checked_mul(&slope).and_then(|it| it.checked_add(&offset)) == Ok(Number::ZERO);
        Crossing::Once { time, is_at: changes_at_it && is_exact, is_exact }
    }
}
