//! A rule without its loops.
//!
//! Nearly always, an event has one row and a probe of state finds at most one. A rule then holds in at most one way,
//! and is a straight list of tests on registers. Where that is not so, or a test meets an error, the shortcut gives
//! up. It has changed nothing by then, and the rule's plan does the work.

use crate::analysis::program::RelationId;
use crate::engine::eval::compute::order_of;
use crate::engine::eval::context::Context;
use crate::engine::eval::cursor::sole_match;
use crate::engine::pattern::Register;
use crate::engine::plan::Scan;
use crate::engine::storage::events::Count;
use crate::engine::storage::index::Shape;
use crate::engine::terms::{Id, Ids};
use crate::syntax::tree::Comparison;

#[derive(Debug)]
pub(crate) struct Shortcut {
    /// It applies only while none of these has several rows.
    pub reads: Vec<RelationId>,
    pub tests: Vec<Test>,
    pub head: Vec<Register>,
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Test {
    Equal(Register, Register),
    Differ(Register, Register),
    /// The value has this tag and this many parts, which go to the registers from `first` on.
    Unpack {
        source: Register,
        tag: Id,
        count: usize,
        first: Register,
    },
    Make {
        tag: Id,
        parts: Vec<Register>,
        target: Register,
    },
    Is(Register, Shape),
    /// Whether the value has one of these tags, with that many parts, is as wanted.
    Outline(Register, Vec<(Id, usize)>, bool),
    Order(Register, Comparison, Register),
    Happened(RelationId),
    Probe(Box<Scan>),
    /// This event has not happened, or these tests do not all pass.
    NoEvent(RelationId, Vec<Test>),
    /// These tests do not all pass.
    Not(Vec<Test>),
    /// From here on it takes the plan.
    GiveUp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Nothing,
    OneWay,
    Unsure,
}

impl Shortcut {
    #[inline(always)]
    pub fn run(&self, cx: &mut Context) -> Finding {
        let has_several = |event: &RelationId| cx.events.counts[event.0] == Count::Several;
        if cx.events.has_several && self.reads.iter().any(has_several) {
            Finding::Unsure
        } else {
            pass(cx, &self.tests)
        }
    }
}

#[inline(always)]
fn pass(cx: &mut Context, tests: &[Test]) -> Finding {
    for test in tests {
        let (registers, terms) = (&mut cx.events.registers, &cx.data.terms);
        let passes = match test {
            Test::Equal(left, right) => registers[*left] == registers[*right],
            Test::Differ(left, right) => registers[*left] != registers[*right],
            Test::Unpack { source, tag, count, first } => {
                let parts = terms.parts(registers[*source], *tag).filter(|parts| parts.len() == *count);
                parts.inspect(|parts| registers[*first..][..*count].copy_from_slice(parts)).is_some()
            }
            Test::Outline(value, outlines, wanted) => {
                let has = |&(tag, count)| terms.parts(registers[*value], tag).is_some_and(|parts| parts.len() == count);
                outlines.iter().any(has) == *wanted
            }
            Test::Probe(scan) if cx.data.tables[scan.relation.0].extent() == 0 => false,
            Test::NoEvent(event, _) if !cx.events.has_happened(*event) => true,
            _ => match pass_costly(cx, test) {
                Some(passes) => passes,
                None => return Finding::Unsure,
            },
        };
        if !passes {
            return Finding::Nothing;
        }
    }
    Finding::OneWay
}

#[inline(never)]
fn pass_costly(cx: &mut Context, test: &Test) -> Option<bool> {
    let (registers, terms) = (&mut cx.events.registers, &mut cx.data.terms);
    match test {
        Test::Make { tag, parts, target } => {
            let mut ids = Ids::new();
            parts.iter().for_each(|&part| ids.push(registers[part]));
            registers[*target] = terms.make(*tag, &ids).ok()?;
            Some(true)
        }
        Test::Is(value, shape) => Some(shape.fits(registers[*value], terms, &mut terms.hasher())),
        Test::Order(left, comparison, right) => {
            let (left, right) = (registers[*left], registers[*right]);
            order_of(cx, left, right).ok().map(|ordering| comparison.admits(ordering))
        }
        Test::Happened(event) => Some(cx.events.has_happened(*event)),
        Test::Probe(scan) => {
            let mut registers = std::mem::take(registers);
            let found = sole_match(cx, scan, &mut registers);
            cx.events.registers = registers;
            found.ok()?
        }
        Test::NoEvent(_, tests) | Test::Not(tests) => match pass(cx, tests) {
            Finding::Unsure => None,
            finding => Some(finding == Finding::Nothing),
        },
        _ => None,
    }
}
