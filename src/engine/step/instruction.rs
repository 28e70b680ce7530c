//! The instructions that a step is recorded in. Each has an *outcome*, by which the next one is chosen.

use super::task::Judging;
use crate::analysis::program::RelationId;
use crate::engine::eval::compute::order_of;
use crate::engine::eval::cursor::Cursor;
use crate::engine::fault::Outcome;
use crate::engine::pattern::Part;
use crate::engine::plan::Scan;
use crate::engine::terms::{Id, Ids, Terms};

pub(super) type Register = u16;

/// The registers of a tree. Those from here on hold constants.
pub(super) const TEMPORARIES: usize = 1024;
pub(super) const REGISTERS: usize = 2048;

#[derive(Clone, Debug)]
pub(super) struct Registers {
    ids: Box<[Id; REGISTERS]>,
    /// How many of the tree's constants it has.
    constants: usize,
}

/// An instruction loads no more rows than this.
pub(super) const MOST_ROWS: u32 = 12;
/// The outcome of one that has found more, or a value that is not [small](Terms::is_small), or an error.
pub(super) const UNSURE: u32 = u32::MAX;

/// Each that gives values puts them in the registers from its target on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Instruction {
    /// Which event the host gave at this position, from 1, or 0 if it gave no more.
    Given(usize),
    /// How many rows an event's table has after so many, which it loads.
    Load(RelationId, u32),
    Equal(Register, Register),
    /// Less, equal or greater, as 0, 1 or 2.
    Order(Register, Register),
    Kind(Register),
    /// How many items a list has.
    Length(Register),
    /// Whether a value has this tag and this many parts, which it loads.
    Unpack(Register, Id, u16),
    /// Whether a list or a record has this part, which it loads.
    Part(Register, Part),
    Make(Id, Box<[Register]>),
    /// Like `Make`, but a value that is not interned becomes [`Id::ABSENT`], which no row holds.
    Find(Id, Box<[Register]>),
    IsEmpty(RelationId),
    /// How many rows the tree's scan of this number finds. It loads their unknown columns.
    Probe(usize),
    /// Puts a row in an event's table.
    Store(RelationId, Box<[Register]>),
    /// Runs the plans of the task at this position.
    Run(usize),
    /// Has the effect of the task at this position.
    Effect(usize, Box<[Register]>),
    Done,
    /// From here on, it takes the plans.
    GiveUp,
}

impl Registers {
    pub fn new() -> Self {
        Self { ids: Box::new([Id::NULL; REGISTERS]), constants: 0 }
    }

    #[inline]
    pub fn take_constants(&mut self, constants: &[Id]) {
        if self.constants != constants.len() {
            self.ids[TEMPORARIES..][..constants.len()].copy_from_slice(constants);
            self.constants = constants.len();
        }
    }

    #[inline(always)]
    pub fn get(&self, register: Register) -> Id {
        self.ids[usize::from(register) % REGISTERS]
    }

    #[inline(always)]
    fn set(&mut self, register: usize, id: Id) {
        self.ids[register % REGISTERS] = id;
    }

    #[inline(always)]
    fn all(&self, registers: &[Register]) -> Ids {
        let mut ids = Ids::new();
        registers.iter().for_each(|&register| ids.push(self.get(register)));
        ids
    }

    /// Says whether all the values are small.
    #[inline(always)]
    fn load(&mut self, first: usize, ids: &[Id], terms: &Terms) -> bool {
        (first..).zip(ids).all(|(register, &id)| {
            self.set(register, id);
            terms.is_small(id)
        })
    }
}

impl Instruction {
    #[inline(always)]
    pub fn execute(
        &self,
        target: Register,
        registers: &mut Registers,
        scans: &[Scan],
        step: &mut Judging<'_>,
    ) -> Outcome<u32> {
        let (target, cx) = (usize::from(target), &mut *step.cx);
        let terms = &mut cx.data.terms;
        Ok(match self {
            Self::Given(position) => cx.events.happened.get(*position).map_or(0, |event| event.0 as u32 + 1),
            Self::Load(event, skipped) => {
                let (table, arity) = (&cx.data.tables[event.0], cx.data.tables[event.0].arity());
                let count = table.extent() - skipped;
                let load = |at: u32| registers.load(target + at as usize * arity, table.row(skipped + at), terms);
                if count <= MOST_ROWS && (0..count).all(load) { count } else { UNSURE }
            }
            Self::Equal(left, right) => (registers.get(*left) == registers.get(*right)).into(),
            Self::Order(left, right) => match order_of(cx, registers.get(*left), registers.get(*right)) {
                Ok(ordering) => (ordering as i32 + 1) as u32,
                Err(_) => UNSURE,
            },
            Self::Kind(value) => terms.kind(registers.get(*value)) as u32,
            Self::Length(list) => match terms.parts(registers.get(*list), Id::LIST).map_or(0, <[Id]>::len) {
                length if length <= MOST_ROWS as usize => length as u32,
                _ => UNSURE,
            },
            Self::Unpack(value, tag, count) => match terms.parts(registers.get(*value), *tag) {
                Some(parts) if parts.len() == usize::from(*count) => {
                    (target..).zip(parts).for_each(|(register, &part)| registers.set(register, part));
                    1
                }
                _ => 0,
            },
            Self::Part(value, part) => match part.of(registers.get(*value), terms)? {
                Some(id) if !registers.load(target, &[id], terms) => UNSURE,
                found => found.is_some().into(),
            },
            Self::Make(tag, parts) => {
                registers.set(target, terms.make(*tag, &registers.all(parts))?);
                0
            }
            Self::Find(tag, parts) => {
                registers.set(target, terms.lookup(*tag, &registers.all(parts)).unwrap_or(Id::ABSENT));
                0
            }
            Self::IsEmpty(relation) => (cx.data.tables[relation.0].extent() == 0).into(),
            Self::Probe(scan) => probe(&scans[*scan], target, registers, step).unwrap_or(UNSURE),
            Self::Store(event, row) => {
                cx.events.add(&mut cx.data, *event, &registers.all(row));
                0
            }
            Self::Run(task) => step.run_task(*task).map(|()| 0)?,
            Self::Effect(task, row) => {
                if let Some((rule, effect)) = step.tasks[*task].rule.as_ref().and_then(|it| Some((it, it.effect?))) {
                    step.effects.add(&cx.data, rule.id, rule.head, effect, row.iter().map(|&it| registers.get(it)));
                }
                0
            }
            Self::Done | Self::GiveUp => UNSURE,
        })
    }
}

/// The scan binds the registers from `target` on, and spoils them as it looks further. So a row that may not be the
/// last is copied to the next free place, and the last one found ends up first.
#[inline(never)]
fn probe(scan: &Scan, target: usize, registers: &mut Registers, step: &mut Judging<'_>) -> Outcome<u32> {
    let (cx, width) = (&mut *step.cx, scan.pattern.binds.len());
    let (mut cursor, mut count) = (Cursor::open(cx, scan, false, &registers.ids[..]), 0);
    while cursor.advance(cx, scan, false, &mut registers.ids[..])? {
        count += 1;
        if count > MOST_ROWS as usize || !registers.ids[target..][..width].iter().all(|&id| cx.data.terms.is_small(id))
        {
            return Ok(UNSURE);
        }
        if cursor.is_exhausted() {
            return Ok(count as u32);
        }
        registers.ids.copy_within(target..target + width, target + count * width);
    }
    registers.ids.copy_within(target + count * width..target + (count + 1) * width, target);
    Ok(count as u32)
}
