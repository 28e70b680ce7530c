//! Proving from the rules that every utterance with a certain point in it has a violation.
//!
//! The rules are evaluated from the top down, for an utterance of which one point is known. It may have any of the
//! sayable points besides, and any `inform`, in any order. A relation is asked either for rows that it is sure to have
//! in all those utterances, or for a cover of the rows that it may have in any; `not` turns one question into the
//! other. What cannot be worked out, such as an aggregate or a recursion, may have any row and is sure of none. So a
//! proof can be missed, but none is wrong.

use foldhash::HashMap;

use super::partial::{
    Bindings, Truth, all_equal, bind, bind_all, equal, fill, is_position, is_unknown, position, unknown,
};
use super::relations::ScenarioRelations;
use super::simulator::Simulator;
use crate::analysis::program::{KindDefinition, Program, RelationId};
use crate::analysis::rule::{Computation, Condition, Literal, Term};
use crate::syntax::tree::{Comparison, RelationKind};
use crate::values::{Kind, Value};

/// A proof is given up after this many conditions.
const MOST_WORK: usize = 3000;

/// Which rows are asked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Asked {
    Sure,
    Possible,
}

impl Asked {
    fn admit(self, truth: Truth) -> bool {
        truth >= if self == Self::Sure { Truth::Yes } else { Truth::Maybe }
    }
}

/// All that an attempt at a proof took from its state.
#[derive(Debug, Default)]
pub(super) struct Premises {
    /// The patterns of state that it looked up.
    pub read: Vec<(RelationId, Vec<Value>)>,
    /// Patterns of points, and whether any sayable one matched.
    pub sought: Vec<(Value, bool)>,
}

/// The rows of each view that no step can change, once they are asked for.
pub(super) type Constants = HashMap<RelationId, Option<Vec<Vec<Value>>>>;

pub(super) struct Prover<'a> {
    pub program: &'a Program,
    pub relations: &'a ScenarioRelations,
    pub simulator: &'a mut Simulator,
    pub constants: &'a mut Constants,
    /// The conversation, speaker and addressee.
    pub heading: &'a [Value],
    /// The known point, and its deadline.
    pub point: &'a [Value; 2],
    pub sayable: &'a [&'a Value],
    pub premises: Premises,
    pub work: usize,
}

impl Prover<'_> {
    /// Whether there is sure to be a violation with this code.
    pub fn proves(&mut self, code: &Value) -> bool {
        let pattern = [unknown(), code.clone(), unknown(), unknown()];
        !self.rows(Asked::Sure, self.relations.verdict, &pattern).is_empty()
    }

    /// Rows that may match a pattern.
    fn rows(&mut self, asked: Asked, relation: RelationId, pattern: &[Value]) -> Vec<Vec<Value>> {
        let program = self.program;
        let fits = |row: &[Value]| all_equal(row, pattern) != Truth::No;
        let undecided = || Vec::from_iter((asked == Asked::Possible).then(|| pattern.to_vec()));
        if relation == self.relations.utterance {
            return vec![[self.heading, &[unknown()]].concat()];
        } else if relation == self.relations.utters {
            return self.points(asked, pattern);
        } else if Some(relation) == self.relations.utters_term {
            return undecided();
        } else if matches!(program[relation].kind, RelationKind::State | RelationKind::Clock) {
            let read = (relation, pattern.to_vec());
            if !self.premises.read.contains(&read) {
                self.premises.read.push(read);
            }
            let held = self.simulator.state().filter(|(id, row)| *id == relation && fits(row));
            return held.map(|(_, row)| row.to_vec()).collect();
        }
        let constant = self.constants.entry(relation).or_insert_with(|| {
            let strata = program.reached_from([program[relation].stratum]);
            let mut read = strata.into_iter().flat_map(|stratum| &program.strata[stratum].relations);
            read.all(|&id| program[id].kind == RelationKind::View).then(|| self.simulator.all_rows(relation).ok())?
        });
        if let Some(rows) = constant {
            return rows.iter().filter(|row| fits(row)).cloned().collect();
        }
        if program.strata[program[relation].stratum].is_recursive || !program[relation].facts.is_empty() {
            return undecided();
        }
        let mut rows = Vec::new();
        for rule in program[relation].rules.iter().map(|&rule| &program[rule]) {
            let mut bindings = vec![None; rule.variables.len()];
            if bind_all(&rule.head.arguments, pattern, &mut bindings) == Truth::No {
                continue;
            }
            // The pattern only narrows the search: the body has to find whatever it leaves open.
            bindings.iter_mut().for_each(|it| _ = it.take_if(|value| equal(value, value) != Truth::Yes));
            for way in self.ways(asked, &rule.body, bindings) {
                let row: Vec<_> = rule.head.arguments.iter().map(|term| fill(term, &way)).collect();
                if fits(&row) && !rows.contains(&row) {
                    rows.push(row);
                }
            }
        }
        rows
    }

    /// The rows of `utters`. One row, as vague as the pattern, stands for all other points that match it.
    fn points(&mut self, asked: Asked, pattern: &[Value]) -> Vec<Vec<Value>> {
        let mut rows = vec![vec![position(true), self.point[0].clone(), self.point[1].clone()]];
        if asked == Asked::Possible && equal(&pattern[0], &position(false)) != Truth::No {
            let is_inform = equal(&pattern[1], &Value::compound("inform", [unknown()])) != Truth::No;
            let is_sayable = is_inform || self.sayable.iter().any(|point| equal(point, &pattern[1]) != Truth::No);
            if !is_inform {
                self.premises.sought.push((pattern[1].clone(), is_sayable));
            }
            rows.extend(is_sayable.then(|| vec![position(false), pattern[1].clone(), unknown()]));
        }
        rows
    }

    /// The ways in which a body holds. Its conditions are taken as written, each as soon as it is ready.
    fn ways(&mut self, asked: Asked, body: &[Literal], given: Bindings) -> Vec<Bindings> {
        let (mut waiting, mut ways): (Vec<_>, _) = (body.iter().collect(), vec![given]);
        while let Some(way) = ways.first() {
            let bound: Vec<_> = way.iter().map(Option::is_some).collect();
            let next = waiting.iter().position(|literal| literal.is_ready(&bound));
            self.work += ways.len();
            let Some(next) = next.filter(|_| self.work <= MOST_WORK) else {
                ways.retain(|_| waiting.is_empty() || asked == Asked::Possible);
                break;
            };
            let literal = waiting.remove(next);
            ways = ways.into_iter().flat_map(|way| self.meet(asked, literal, way)).collect();
        }
        ways
    }

    fn meet(&mut self, asked: Asked, literal: &Literal, mut way: Bindings) -> Vec<Bindings> {
        let truth = match &literal.condition {
            Condition::Atom(atom) => {
                let pattern: Vec<_> = atom.arguments.iter().map(|term| fill(term, &way)).collect();
                let extended = |row: Vec<Value>| {
                    let mut way = way.clone();
                    asked.admit(bind_all(&atom.arguments, &row, &mut way)).then_some(way)
                };
                return self.rows(asked, atom.relation, &pattern).into_iter().filter_map(extended).collect();
            }
            Condition::Member { item, list, position } => match fill(list, &way) {
                Value::List(items) => {
                    let extended = |value: &Value| {
                        let mut way = way.clone();
                        way[*position] = Some(unknown());
                        asked.admit(bind(item, value, &mut way)).then_some(way)
                    };
                    return items.iter().filter_map(extended).collect();
                }
                _ => Truth::Maybe,
            },
            Condition::Not(nested) => {
                let opposite = if asked == Asked::Sure { Asked::Possible } else { Asked::Sure };
                self.ways(opposite, &nested.body, way.clone()).is_empty().into()
            }
            Condition::Unify(left, right) => {
                let bound: Vec<_> = way.iter().map(Option::is_some).collect();
                let (known, other) = if left.is_bound(&bound) { (left, right) } else { (right, left) };
                bind(other, &fill(known, &way), &mut way)
            }
            Condition::Order(left, comparison, right) => order(&fill(left, &way), *comparison, &fill(right, &way)),
            Condition::Is(term, kind) => is_of_kind(&fill(term, &way), &self.program.kinds[kind.0]),
            // A message is some text, whatever its pieces.
            Condition::Compute(result, Computation::Format(_)) => bind(&Term::Var(*result), &unknown(), &mut way),
            Condition::Compute(..) | Condition::Either(_) => Truth::Maybe,
        };
        literal.each_variable(&mut |variable| _ = way[variable].get_or_insert_with(unknown));
        Vec::from_iter(asked.admit(truth).then_some(way))
    }
}

fn order(left: &Value, comparison: Comparison, right: &Value) -> Truth {
    let ordering = match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.cmp(right),
        // The engine may order other text in its own way, as it does times.
        (Value::Text(left), Value::Text(right))
            if [left, right].iter().all(|it| it.starts_with(char::is_alphabetic)) =>
        {
            left.cmp(right)
        }
        _ => return Truth::Maybe,
    };
    match comparison {
        Comparison::Less => ordering.is_lt().into(),
        Comparison::AtMost => ordering.is_le().into(),
        Comparison::Greater => ordering.is_gt().into(),
        Comparison::AtLeast => ordering.is_ge().into(),
        Comparison::Equal | Comparison::NotEqual => Truth::Maybe,
    }
}

fn is_of_kind(value: &Value, kind: &KindDefinition) -> Truth {
    match kind {
        _ if is_unknown(value) => Truth::Maybe,
        KindDefinition::BuiltIn(kind) => (*kind == if is_position(value) { Kind::Number } else { value.kind() }).into(),
        KindDefinition::Patterns(patterns) => {
            let matches = |pattern: &Term| match pattern.admits(value) {
                true => Truth::Yes,
                false => equal(&fill(pattern, &vec![None]), value).min(Truth::Maybe),
            };
            patterns.iter().map(matches).max().unwrap_or(Truth::No)
        }
    }
}
