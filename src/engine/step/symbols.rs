//! Values by where they come from, and what the instructions so far have shown of them.
//!
//! A question about symbols is answered from what is known if it can be. Otherwise an instruction that asks it is run
//! on the present step and written down. So each question is asked once, however many rules ask it, and a value is made
//! only if an effect or a plan needs it.
//!
//! What is written down may depend on the outcomes of earlier instructions, and on nothing else about the step.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::instruction::{Instruction, MOST_ROWS, Register, Registers, TEMPORARIES, UNSURE};
use super::task::Judging;
use super::tree::{Node, Tree};
use crate::engine::fault::Fault;
use crate::engine::pattern::Part;
use crate::engine::terms::{Id, Wrapping};
use crate::values::Kind;

/// A path has no more instructions than this.
const LONGEST_PATH: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Symbol(usize);

/// Why recording cannot go on as it was.
#[derive(Debug)]
pub(super) enum Stop {
    /// This rule has to be run as a plan.
    NeedsPlan,
    /// The whole step has.
    GiveUp,
    Failed(Fault),
}

pub(super) type Recorded<T> = Result<T, Stop>;

#[derive(Clone, Debug, Default)]
struct Known {
    /// An earlier or better known symbol that has been found equal to it.
    same_as: Option<Symbol>,
    register: Option<Register>,
    constant: Option<Id>,
    whole: Option<(Id, Vec<Symbol>)>,
    /// What it adds to the small values that it is made of.
    wrapping: Wrapping,
}

pub(super) struct Symbols<'a, 'j> {
    pub step: &'a mut Judging<'j>,
    pub tree: &'a mut Tree,
    registers: &'a mut Registers,
    pub path: Vec<Node>,
    known: Vec<Known>,
    /// The symbol in each temporary register so far.
    temporaries: Vec<Symbol>,
    constants: HashMap<Id, Symbol>,
    wholes: HashMap<(Id, Vec<Symbol>), Symbol>,
    asked: HashMap<Instruction, (u32, Vec<Symbol>)>,
}

impl<'a, 'j> Symbols<'a, 'j> {
    pub fn new(step: &'a mut Judging<'j>, tree: &'a mut Tree, registers: &'a mut Registers) -> Self {
        let (path, known, temporaries, constants, wholes, asked) = Default::default();
        Self { step, tree, registers, path, known, temporaries, constants, wholes, asked }
    }

    /// The register that the next instruction loads into.
    pub fn target(&self) -> usize {
        self.temporaries.len()
    }

    /// Runs an instruction and writes it down. It gives `width` values for each unit of its outcome.
    pub fn run(&mut self, instruction: Instruction, width: usize) -> Recorded<(u32, Vec<Symbol>)> {
        let target = self.target();
        if self.path.len() > LONGEST_PATH || target + (MOST_ROWS as usize + 1) * width.max(1) > TEMPORARIES {
            return Err(Stop::GiveUp);
        }
        let outcome = instruction.execute(target as Register, self.registers, &self.tree.scans, self.step);
        let outcome = outcome.map_err(Stop::Failed)?;
        let rows = if let Instruction::Make(..) | Instruction::Find(..) = instruction { 1 } else { outcome };
        self.path.push(Node::new(instruction, target as Register, outcome));
        for register in target..target + if outcome == UNSURE { 0 } else { rows as usize * width } {
            let symbol = self.add(Known { register: Some(register as Register), ..Known::default() });
            self.temporaries.push(symbol);
        }
        Ok((outcome, self.temporaries[target..].to_vec()))
    }

    /// The same, unless it has been run already.
    pub fn ask(&mut self, instruction: Instruction, width: usize) -> Recorded<(u32, Vec<Symbol>)> {
        let answer = match self.asked.get(&instruction) {
            Some(answer) => answer.clone(),
            None => {
                self.run(instruction.clone(), width).inspect(|it| _ = self.asked.insert(instruction, it.clone()))?
            }
        };
        if answer.0 == UNSURE { Err(Stop::NeedsPlan) } else { Ok(answer) }
    }

    fn add(&mut self, known: Known) -> Symbol {
        self.known.push(known);
        Symbol(self.known.len() - 1)
    }

    /// The one symbol that stands for all that are known to be equal to this one.
    pub fn canonical(&self, symbol: Symbol) -> Symbol {
        self.known[symbol.0].same_as.map_or(symbol, |other| self.canonical(other))
    }

    fn of(&self, symbol: Symbol) -> &Known {
        &self.known[self.canonical(symbol).0]
    }

    pub fn constant(&mut self, id: Id) -> Recorded<Symbol> {
        if let Some(&symbol) = self.constants.get(&id) {
            return Ok(symbol);
        }
        let terms = &self.step.cx.data.terms;
        if !terms.is_small(id) {
            return Err(Stop::NeedsPlan);
        }
        let whole = match terms.unpack(id).map(|(tag, parts)| (tag, parts.to_vec())) {
            Some((tag, parts)) => Some((tag, parts.into_iter().map(|it| self.constant(it)).collect::<Recorded<_>>()?)),
            None => None,
        };
        let symbol = self.add(Known { constant: Some(id), whole, ..Known::default() });
        self.constants.insert(id, symbol);
        Ok(symbol)
    }

    /// The value with this tag and these parts, which is not made yet. Making it could not pass a limit.
    pub fn whole(&mut self, tag: Id, parts: Vec<Symbol>) -> Recorded<Symbol> {
        let whole = (tag, parts.into_iter().map(|part| self.canonical(part)).collect::<Vec<_>>());
        if let Some(&symbol) = self.wholes.get(&whole) {
            return Ok(symbol);
        }
        let wrapping = Wrapping::around(whole.1.iter().map(|&part| self.of(part).wrapping));
        let wrapping = wrapping.filter(|_| self.step.cx.data.terms.is_small(tag)).ok_or(Stop::NeedsPlan)?;
        let symbol = self.add(Known { whole: Some(whole.clone()), wrapping, ..Known::default() });
        self.wholes.insert(whole, symbol);
        Ok(symbol)
    }

    /// The register that has a symbol's value, which is made now if it has to be.
    pub fn register(&mut self, symbol: Symbol) -> Recorded<Register> {
        let register = self.register_by(symbol, Instruction::Make)?;
        let symbol = self.canonical(symbol);
        self.known[symbol.0].register = Some(register);
        Ok(register)
    }

    pub fn registers(&mut self, symbols: &[Symbol]) -> Recorded<Box<[Register]>> {
        symbols.iter().map(|&symbol| self.register(symbol)).collect()
    }

    /// The same for the key of a probe, which has no need to make anything.
    pub fn key(&mut self, symbol: Symbol) -> Recorded<Register> {
        self.register_by(symbol, Instruction::Find)
    }

    fn register_by(&mut self, symbol: Symbol, build: fn(Id, Box<[Register]>) -> Instruction) -> Recorded<Register> {
        match self.of(symbol).clone() {
            Known { register: Some(register), .. } => Ok(register),
            Known { constant: Some(id), .. } => self.tree.constant(id, self.registers).ok_or(Stop::GiveUp),
            Known { whole, .. } => {
                let (tag, parts) = whole.ok_or(Stop::GiveUp)?;
                let parts = parts.into_iter().map(|part| self.register_by(part, build)).collect::<Recorded<_>>()?;
                let (_, built) = self.ask(build(tag, parts), 1)?;
                self.of(built[0]).register.ok_or(Stop::GiveUp)
            }
        }
    }

    pub fn equal(&mut self, left: Symbol, right: Symbol) -> Recorded<bool> {
        let (left, right) = (self.canonical(left), self.canonical(right));
        if let Some(is_equal) = self.known_equal(left, right) {
            return Ok(is_equal);
        }
        let is_unmade = |symbol: &Symbol| self.of(*symbol).register.is_none() && self.of(*symbol).constant.is_none();
        let is_equal = match [[left, right], [right, left]].into_iter().find(|[one, _]| is_unmade(one)) {
            Some([unmade, other]) => {
                let (tag, ours) = self.of(unmade).whole.clone().ok_or(Stop::GiveUp)?;
                let Some(theirs) = self.parts(other, tag, ours.len())? else { return Ok(false) };
                ours.into_iter()
                    .zip(theirs)
                    .try_fold(true, |all, (ours, theirs)| Ok(all && self.equal(ours, theirs)?))?
            }
            None => {
                let test = Instruction::Equal(self.register(left.min(right))?, self.register(left.max(right))?);
                self.ask(test, 0)?.0 == 1
            }
        };
        if is_equal {
            self.merge(left, right);
        }
        Ok(is_equal)
    }

    fn known_equal(&self, left: Symbol, right: Symbol) -> Option<bool> {
        let (ours, theirs) = (self.of(left), self.of(right));
        match (&ours.whole, &theirs.whole) {
            _ if self.canonical(left) == self.canonical(right) => Some(true),
            (Some((tag, ours)), Some((same, theirs))) => {
                let each: Vec<_> = ours.iter().zip(theirs).map(|(&a, &b)| self.known_equal(a, b)).collect();
                if tag != same || ours.len() != theirs.len() || each.contains(&Some(false)) {
                    return Some(false);
                }
                (!each.contains(&None)).then_some(true)
            }
            _ => [ours, theirs].iter().all(|it| it.constant.is_some() || it.whole.is_some()).then_some(false),
        }
    }

    fn merge(&mut self, one: Symbol, other: Symbol) {
        let (one, other) = (self.canonical(one), self.canonical(other));
        let (kept, merged) = (one.min(other), one.max(other));
        if kept != merged {
            let Known { register, constant, whole, .. } =
                std::mem::replace(&mut self.known[merged.0], Known { same_as: Some(kept), ..Known::default() });
            let kept = &mut self.known[kept.0];
            (kept.register, kept.constant) = (kept.register.or(register), kept.constant.or(constant));
            kept.whole = kept.whole.take().or(whole);
        }
    }

    /// The parts of a value, if it has this tag and this many.
    pub fn parts(&mut self, symbol: Symbol, tag: Id, count: usize) -> Recorded<Option<Vec<Symbol>>> {
        let symbol = self.canonical(symbol);
        if self.of(symbol).whole.is_none() && self.of(symbol).constant.is_none() {
            let test = Instruction::Unpack(self.register(symbol)?, tag, count.try_into().or(Err(Stop::NeedsPlan))?);
            if let (1, parts) = self.ask(test, count)? {
                self.wholes.insert((tag, parts.clone()), symbol);
                self.known[symbol.0].whole = Some((tag, parts));
            }
        }
        Ok(self.of(symbol).whole.clone().filter(|it| it.0 == tag && it.1.len() == count).map(|it| it.1))
    }

    /// The items of a list. Anything else has none.
    pub fn items(&mut self, symbol: Symbol) -> Recorded<Vec<Symbol>> {
        let length = match self.of(symbol) {
            Known { whole: Some((_, parts)), .. } => parts.len(),
            Known { constant: Some(_), .. } => 0,
            _ => self.register(symbol).and_then(|list| self.ask(Instruction::Length(list), 0))?.0 as usize,
        };
        Ok(if length == 0 { Vec::new() } else { self.parts(symbol, Id::LIST, length)?.unwrap_or_default() })
    }

    pub fn part(&mut self, symbol: Symbol, part: Part) -> Recorded<Option<Symbol>> {
        let test = Instruction::Part(self.register(symbol)?, part);
        Ok(self.ask(test, 1)?.1.first().copied())
    }

    pub fn is(&mut self, symbol: Symbol, kind: Kind) -> Recorded<bool> {
        let terms = &self.step.cx.data.terms;
        Ok(match self.of(symbol) {
            Known { constant: Some(id), .. } => terms.kind(*id) == kind,
            Known { whole: Some((tag, _)), .. } => terms.kind_by_tag(*tag) == kind,
            _ => self.register(symbol).and_then(|value| self.ask(Instruction::Kind(value), 0))?.0 == kind as u32,
        })
    }

    pub fn order(&mut self, left: Symbol, right: Symbol) -> Recorded<Ordering> {
        if self.canonical(left) > self.canonical(right) {
            return self.order(right, left).map(Ordering::reverse);
        }
        let test = Instruction::Order(self.register(left)?, self.register(right)?);
        Ok(self.ask(test, 0)?.0.cmp(&1))
    }
}
