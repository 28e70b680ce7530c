//! Which condition of a body to evaluate next.
//!
//! There are no statistics. Tests come as early as they can, then events, which are few, then whichever relation
//! can be probed by the most that is known. Ties go by spelling, never by position.

use std::cmp::Reverse;

use crate::analysis::program::{Program, RelationId};
use crate::analysis::rule::{Atom, Computation, Condition, Literal, Term};
use crate::syntax::tree::RelationKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    PureTest,
    EventTest,
    Comparison,
    NeededValue,
    Event,
    StateTest,
    Aggregate,
    Join,
    /// The head of the rule, when looking for rows that may have lost their support.
    Head,
    Selection,
    Product,
    /// Wanted only by the head, and so only if all else holds.
    FinalValue,
}

/// The conditions that have yet to be placed, and what is known at this point of the plan.
pub(super) struct Candidates<'c, 'a> {
    pub program: &'c Program,
    pub waiting: &'c [&'a Literal],
    pub bound: &'c [bool],
    /// How often each variable occurs in the whole plan.
    pub uses: &'c [usize],
    pub head: Option<RelationId>,
    pub head_literal: Option<&'c Literal>,
}

impl Candidates<'_, '_> {
    /// The position in `waiting` of the condition to evaluate next, if any is ready.
    pub fn choose(&self) -> Option<usize> {
        self.waiting.iter().zip(0..).filter_map(|(literal, at)| Some((self.rank(literal)?, at))).min().map(|it| it.1)
    }

    /// The least comes first. A condition that is not ready has none.
    pub fn rank<'l>(&self, literal: &'l Literal) -> Option<impl Ord + use<'l>> {
        literal.is_ready(self.bound).then(|| (self.priority(literal), self.tie_break(literal), &literal.text))
    }

    /// Whether a condition would loop over rows of state or of a view.
    pub fn is_loop(&self, literal: &Literal) -> bool {
        matches!(self.priority(literal), Priority::Join | Priority::Selection | Priority::Product)
    }

    /// Whether it would loop over rows that nothing known has a bearing on.
    pub fn is_unrelated_loop(&self, literal: &Literal) -> bool {
        matches!(self.priority(literal), Priority::Selection | Priority::Product)
    }

    fn is_event_or_clock(&self, atom: &Atom) -> bool {
        matches!(self.program[atom.relation].kind, RelationKind::Event | RelationKind::Clock)
    }

    /// How many of its variables are known, and how many it would bind for others.
    fn known_and_new(&self, literal: &Literal) -> (usize, usize) {
        let (mut known, mut new) = (0, 0);
        literal.each_variable(&mut |variable| {
            known += usize::from(self.bound[variable]);
            new += usize::from(!self.bound[variable] && self.uses[variable] > 1);
        });
        (known, new)
    }

    fn priority(&self, literal: &Literal) -> Priority {
        let (known, new) = self.known_and_new(literal);
        match &literal.condition {
            Condition::Unify(..) | Condition::Is(..) => Priority::PureTest,
            Condition::Member { .. } if new == 0 => Priority::PureTest,
            Condition::Member { .. } => Priority::NeededValue,
            Condition::Order(..) => Priority::Comparison,
            Condition::Not(_) if literal.atoms().is_empty() => Priority::PureTest,
            Condition::Not(_) if literal.atoms().iter().all(|atom| self.is_event_or_clock(atom)) => Priority::EventTest,
            Condition::Not(_) | Condition::Either(_) => Priority::StateTest,
            Condition::Compute(_, Computation::Aggregate(_)) => Priority::Aggregate,
            Condition::Compute(result, _) if self.is_needed(*result, literal) => Priority::NeededValue,
            Condition::Compute(..) => Priority::FinalValue,
            Condition::Atom(_) if new > 0 && self.head_literal.is_some_and(|head| std::ptr::eq(head, literal)) => {
                Priority::Head
            }
            Condition::Atom(atom) if self.is_event_or_clock(atom) && new == 0 && known > 0 => Priority::EventTest,
            Condition::Atom(atom) if self.is_event_or_clock(atom) => Priority::Event,
            Condition::Atom(_) if new == 0 => Priority::StateTest,
            Condition::Atom(_) if known > 0 => Priority::Join,
            Condition::Atom(atom) if structure(atom) > 0 => Priority::Selection,
            Condition::Atom(_) => Priority::Product,
        }
    }

    /// Whether a value is tested, or read by a condition that does more than pass it on to the head.
    fn is_needed(&self, result: usize, computation: &Literal) -> bool {
        let readers = |wanted: usize, except: &Literal| {
            let mentions = |other: &Literal| {
                let mut found = false;
                other.each_variable(&mut |variable| found |= variable == wanted);
                found
            };
            self.waiting
                .iter()
                .copied()
                .filter(|other| !std::ptr::eq(*other, except) && mentions(other))
                .collect::<Vec<_>>()
        };
        self.bound[result]
            || readers(result, computation).into_iter().any(|reader| match &reader.condition {
                Condition::Unify(Term::Var(alias), Term::Var(_)) if *alias != result => {
                    self.bound[*alias] || !readers(*alias, reader).is_empty()
                }
                _ => true,
            })
    }

    /// Lower is better, among relations that are equal in priority.
    fn tie_break(&self, literal: &Literal) -> impl Ord + use<> {
        let atom = literal.atom()?;
        let (known, new) = self.known_and_new(literal);
        let mut after = self.bound.to_vec();
        literal.each_variable(&mut |variable| after[variable] = true);
        let is_test = |other: &Literal| match other.atom() {
            Some(atom) => {
                atom.arguments.iter().any(|it| !it.is_bound(self.bound)) && {
                    let mut binds_more = false;
                    other.each_variable(&mut |variable| binds_more |= !after[variable] && self.uses[variable] > 1);
                    !binds_more
                }
            }
            None => other.is_ready(&after) && !other.is_ready(self.bound),
        };
        let enabled = self.waiting.iter().filter(|other| !std::ptr::eq(**other, literal) && is_test(other)).count();
        let stratum = |relation: RelationId| self.program[relation].stratum;
        let is_recursive = self.head.is_some_and(|head| stratum(head) == stratum(atom.relation));
        Some((Reverse(known), Reverse(structure(atom)), is_recursive, Reverse(enabled), new))
    }
}

/// How many of an atom's arguments are more than a variable.
fn structure(atom: &Atom) -> usize {
    atom.arguments.iter().filter(|argument| !matches!(argument, Term::Var(_))).count()
}
