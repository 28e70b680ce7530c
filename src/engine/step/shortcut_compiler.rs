//! From a rule's plan to its [`Shortcut`]. A variable that an event binds is just that event's register.

use super::shortcut::{Shortcut, Test};
use crate::analysis::program::RelationId;
use crate::engine::pattern::{Pattern, Register, RowPattern};
use crate::engine::plan::{Access, Operation, Plan, Scan};
use crate::engine::storage::events::Events;
use crate::engine::storage::index::Shape;
use crate::engine::terms::Id;

struct ShortcutCompiler<'a> {
    events: &'a mut Events,
    /// For each register of the plan, the register that has its value.
    aliases: Vec<Register>,
    reads: Vec<RelationId>,
    tests: Vec<Test>,
}

pub(super) fn compile_shortcut(plan: &Plan, events: &mut Events) -> Shortcut {
    let mut compiler =
        ShortcutCompiler { events, aliases: vec![0; plan.registers], reads: Vec::new(), tests: Vec::new() };
    let head = compiler.body(&plan.operations);
    // The events of the body itself are its triggers in the schedule.
    compiler.tests.retain(|test| !matches!(test, Test::Happened(_)));
    Shortcut { reads: compiler.reads, tests: compiler.tests, head }
}

/// The tags and numbers of parts that a shape allows, if it asks nothing more.
fn outlines(shape: &Shape) -> Option<Vec<(Id, usize)>> {
    match shape {
        Shape::Parts(tag, parts) if parts.iter().all(|part| matches!(part, Shape::Any)) => {
            Some(vec![(*tag, parts.len())])
        }
        Shape::OneOf(shapes) => Some(shapes.iter().map(outlines).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

impl ShortcutCompiler<'_> {
    /// Adds the tests for as many operations as can do without loops, and gives the registers that they emit.
    fn body(&mut self, operations: &[Operation]) -> Vec<Register> {
        let mut emitted = Vec::new();
        if operations.iter().try_for_each(|operation| self.operation(operation, &mut emitted)).is_none() {
            self.tests.push(Test::GiveUp);
        }
        emitted
    }

    fn operation(&mut self, operation: &Operation, emitted: &mut Vec<Register>) -> Option<()> {
        match operation {
            Operation::Event(scan) => self.event(scan),
            Operation::NoEvent(scan) => self.negated(|inner| inner.event(scan)),
            Operation::Not { inner: operations, .. } => self.negated(|inner| _ = inner.body(operations)),
            Operation::Scan(scan) if scan.view.is_none() => {
                let probe = self.probe(scan);
                self.tests.push(Test::Probe(Box::new(probe)));
            }
            Operation::Match { value, pattern, wanted } => {
                let value = self.built(value)?;
                self.test_or_negate(*wanted, |inner| inner.matched(value, pattern));
            }
            Operation::Is { value, shape, wanted } => {
                let value = self.built(value)?;
                match outlines(shape) {
                    Some(outlines) => self.tests.push(Test::Outline(value, outlines, *wanted)),
                    None => self.test_or_negate(*wanted, |inner| inner.tests.push(Test::Is(value, shape.clone()))),
                }
            }
            Operation::Order { left, comparison, right, .. } => {
                let test = Test::Order(self.built(left)?, *comparison, self.built(right)?);
                self.tests.push(test);
            }
            Operation::Emit(columns) => *emitted = columns.iter().map(|it| self.built(it)).collect::<Option<_>>()?,
            _ => return None,
        }
        Some(())
    }

    fn test_or_negate(&mut self, wanted: bool, add_tests: impl FnOnce(&mut Self)) {
        if wanted { add_tests(self) } else { self.negated(add_tests) }
    }

    fn negated(&mut self, add_tests: impl FnOnce(&mut Self)) {
        let outer = self.tests.len();
        add_tests(self);
        let mut inner = self.tests.split_off(outer);
        self.tests.push(match inner[..] {
            [Test::Equal(left, right)] => Test::Differ(left, right),
            [Test::Happened(event), ..] => Test::NoEvent(event, inner.split_off(1)),
            _ => Test::Not(inner),
        });
    }

    fn event(&mut self, scan: &Scan) {
        let (place, RowPattern { binds, others, checks }) = (self.events.places[scan.relation.0], &scan.pattern);
        self.reads.push(scan.relation);
        self.tests.push(Test::Happened(scan.relation));
        binds.iter().for_each(|&(column, register)| self.aliases[register] = place.first + column);
        others.iter().for_each(|(column, pattern)| self.matched(place.first + column, pattern));
        checks.iter().for_each(|&(column, register)| self.matched(place.first + column, &Pattern::Same(register)));
    }

    fn matched(&mut self, source: Register, pattern: &Pattern) {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(register) => self.aliases[*register] = source,
            Pattern::Parts(tag, parts) => {
                let first = self.reserve(parts.len(), Id::NULL);
                self.tests.push(Test::Unpack { source, tag: *tag, count: parts.len(), first });
                (first..).zip(parts).for_each(|(source, part)| self.matched(source, part));
            }
            whole => {
                let test = self.built(whole).map_or(Test::GiveUp, |wanted| Test::Equal(source, wanted));
                self.tests.push(test);
            }
        }
    }

    /// The register that will have the value which a pattern spells.
    fn built(&mut self, pattern: &Pattern) -> Option<Register> {
        match pattern {
            Pattern::Same(register) => Some(self.aliases[*register]),
            Pattern::Exactly(id) => Some(self.reserve(1, *id)),
            Pattern::Parts(tag, parts) => {
                let parts = parts.iter().map(|part| self.built(part)).collect::<Option<_>>()?;
                let target = self.reserve(1, Id::NULL);
                self.tests.push(Test::Make { tag: *tag, parts, target });
                Some(target)
            }
            _ => None,
        }
    }

    fn reserve(&mut self, count: usize, value: Id) -> Register {
        let registers = &mut self.events.registers;
        registers.resize(registers.len() + count, value);
        registers.len() - count
    }

    /// The same scan, in the step's registers.
    fn probe(&mut self, scan: &Scan) -> Scan {
        let access = match &scan.access {
            Access::All => Access::All,
            Access::Row(key) => Access::Row(self.all_renamed(key)),
            Access::Index { number, selector, key } => {
                Access::Index { number: *number, selector: selector.clone(), key: self.all_renamed(key) }
            }
        };
        let RowPattern { binds, others, checks } = &scan.pattern;
        let pattern = RowPattern {
            binds: binds.iter().map(|&(column, register)| (column, self.bound_afresh(register))).collect(),
            others: others.iter().map(|(column, pattern)| (*column, self.renamed(pattern))).collect(),
            checks: checks.iter().map(|&(column, register)| (column, self.aliases[register])).collect(),
        };
        Scan { access, pattern, view: None, emits: None, ..*scan }
    }

    fn bound_afresh(&mut self, register: Register) -> Register {
        self.aliases[register] = self.reserve(1, Id::NULL);
        self.aliases[register]
    }

    fn all_renamed(&mut self, patterns: &[Pattern]) -> Vec<Pattern> {
        patterns.iter().map(|pattern| self.renamed(pattern)).collect()
    }

    fn renamed(&mut self, pattern: &Pattern) -> Pattern {
        match pattern {
            Pattern::Bind(register) => Pattern::Bind(self.bound_afresh(*register)),
            Pattern::Same(register) => Pattern::Same(self.aliases[*register]),
            Pattern::Parts(tag, parts) => Pattern::Parts(*tag, self.all_renamed(parts)),
            other => other.clone(),
        }
    }
}
