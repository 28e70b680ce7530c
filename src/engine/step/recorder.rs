//! Takes one step through the plans of its rules, on [`Symbol`]s in place of values, and so writes down its path.
//!
//! Events are lists of symbolic rows here, and reach their tables only if the host or a plan will read them. A rule
//! that computes, reads a view or meets many rows is left to its plan. So is every error: the path only says that the
//! plan has to run there.

use foldhash::HashMap;

use super::instruction::{Instruction, Registers, UNSURE};
use super::symbols::{Recorded, Stop, Symbol, Symbols};
use super::task::{Judging, Task};
use super::tree::{Node, Tree};
use crate::analysis::program::RelationId;
use crate::engine::fault::Outcome;
use crate::engine::pattern::{Pattern, RowPattern};
use crate::engine::plan::{Access, Factor, Operation, Scan};
use crate::engine::storage::index::Shape;
use crate::engine::terms::Id;
use crate::syntax::tree::RelationKind;

/// No more rows than this are looked at in one step.
const MOST_LOOKED_AT: usize = 20_000;

type Row = Vec<Symbol>;

#[derive(Clone, Default)]
struct Event {
    rows: Vec<Row>,
    /// How many of them are in its table.
    stored: usize,
}

struct Recorder<'a, 'j> {
    symbols: Symbols<'a, 'j>,
    events: Vec<Event>,
    /// The rows of state that have been found, by relation, index and key.
    found: HashMap<(RelationId, Option<usize>, Row), Option<Vec<Row>>>,
    looked_at: usize,
}

/// Takes the step and adds its path to the tree. Says whether it is done, and otherwise it has to be taken by plans.
///
/// `needed` are the positions of the tasks to run, and `read` the events that the host will read.
pub(super) fn record(
    step: &mut Judging<'_>,
    tree: &mut Tree,
    registers: &mut Registers,
    needed: &[usize],
    read: &[RelationId],
) -> Outcome<bool> {
    let (first_scan, events) = (tree.scans.len(), vec![Event::default(); step.cx.program.relations.len()]);
    let mut recorder =
        Recorder { symbols: Symbols::new(step, tree, registers), events, found: HashMap::default(), looked_at: 0 };
    let (outcome, mut path) = (recorder.step(needed, read), recorder.symbols.path);
    if let Err(Stop::Failed(fault)) = outcome {
        tree.scans.truncate(first_scan);
        return Err(fault);
    }
    path.push(Node::new(if outcome.is_ok() { Instruction::Done } else { Instruction::GiveUp }, 0, 0));
    tree.graft(path, first_scan);
    Ok(outcome.is_ok())
}

impl Recorder<'_, '_> {
    fn step(&mut self, needed: &[usize], read: &[RelationId]) -> Recorded<()> {
        for position in 0.. {
            let Some(event) = self.symbols.run(Instruction::Given(position), 0)?.0.checked_sub(1) else { break };
            self.load(RelationId(event as usize), 0)?;
        }
        let tasks = self.symbols.step.tasks;
        for &position in needed {
            if tasks[position].can_start(|event| !self.events[event.0].rows.is_empty()) {
                match self.task(position, &tasks[position]) {
                    Err(Stop::NeedsPlan) => self.leave_to_plans(position, &tasks[position])?,
                    outcome => outcome?,
                }
            }
        }
        read.iter().try_for_each(|&event| self.store(event))
    }

    fn task(&mut self, position: usize, task: &Task) -> Recorded<()> {
        let rule = task.rule.as_ref().ok_or(Stop::NeedsPlan)?;
        let (mut frame, mut rows) = (vec![self.symbols.constant(Id::NULL)?; rule.plan.registers], Vec::new());
        self.proceed(&rule.plan.operations, &mut frame, &mut rows, usize::MAX)?;
        for row in rows {
            let row: Row = row.into_iter().map(|symbol| self.symbols.canonical(symbol)).collect();
            if rule.effect.is_some() {
                let effect = Instruction::Effect(position, self.symbols.registers(&row)?);
                self.symbols.ask(effect, 0)?;
            } else if !self.events[rule.head.0].rows.contains(&row) {
                // Rows that are equal only in their values are both kept. Whatever counts rows is a plan.
                self.events[rule.head.0].rows.push(row);
            }
        }
        Ok(())
    }

    fn leave_to_plans(&mut self, position: usize, task: &Task) -> Recorded<()> {
        let program = self.symbols.step.cx.program.clone();
        let (rules, heads) = match &task.rule {
            Some(rule) => (vec![rule.id], Vec::from_iter(rule.effect.is_none().then_some(rule.head))),
            None => (program.rules_of(task.stratum).collect(), program.strata[task.stratum].relations.clone()),
        };
        let read = rules.iter().flat_map(|&rule| program[rule].atoms()).map(|atom| atom.relation);
        read.filter(|&it| program[it].kind == RelationKind::Event).try_for_each(|event| self.store(event))?;
        self.symbols.run(Instruction::Run(position), 0)?;
        heads.into_iter().try_for_each(|event| self.load(event, self.events[event.0].stored))
    }

    /// Takes in the rows that the host or a plan has put in an event's table, after those that came from it before.
    fn load(&mut self, event: RelationId, skipped: usize) -> Recorded<()> {
        let arity = self.symbols.step.cx.program[event].arity;
        let (count, cells) = self.symbols.run(Instruction::Load(event, skipped as u32), arity)?;
        if count == UNSURE {
            return Err(Stop::GiveUp);
        }
        let rows = (0..count as usize).map(|row| cells[row * arity..][..arity].to_vec());
        self.events[event.0].rows.splice(skipped..skipped, rows);
        self.events[event.0].stored += count as usize;
        Ok(())
    }

    /// An event is stored only once all its rules have run, so no [`Recorder::load`] of it comes after this.
    fn store(&mut self, event: RelationId) -> Recorded<()> {
        let Event { rows, stored } = self.events[event.0].clone();
        for row in &rows[stored..] {
            let store = Instruction::Store(event, self.symbols.registers(row)?);
            self.symbols.run(store, 0)?;
        }
        self.events[event.0].stored = rows.len();
        Ok(())
    }

    /// As the evaluator's own. Says whether `enough` rows have been found.
    fn proceed(&mut self, plan: &[Operation], frame: &mut Row, out: &mut Vec<Row>, enough: usize) -> Recorded<bool> {
        let [operation, rest @ ..] = plan else { return Ok(true) };
        let holds = match operation {
            Operation::Event(scan) | Operation::Scan(scan) => {
                for row in self.rows(scan, frame)? {
                    if self.row_matches(&scan.pattern, &row, frame)? {
                        let is_done = self.proceed(rest, frame, out, enough)?;
                        if is_done || scan.once {
                            return Ok(is_done);
                        }
                    }
                }
                false
            }
            Operation::NoEvent(scan) => {
                let rows = self.rows(scan, frame)?;
                rows.iter().try_fold(true, |none, row| Ok(none && !self.row_matches(&scan.pattern, row, frame)?))?
            }
            Operation::Not { inner, on_error } => {
                let mut found = Vec::new();
                self.proceed(inner, frame, &mut found, if on_error.is_some() { usize::MAX } else { 1 })?;
                found.is_empty()
            }
            Operation::Match { value, pattern, wanted } => {
                let value = self.built(value, frame)?;
                self.matches(pattern, value, frame)? == *wanted
            }
            Operation::Part { source, part, pattern } => match self.symbols.part(frame[*source], *part)? {
                Some(part) => self.matches(pattern, part, frame)?,
                None => false,
            },
            Operation::Is { value, shape, wanted } => {
                let value = self.built(value, frame)?;
                self.fits(shape, value)? == *wanted
            }
            Operation::Order { left, comparison, right, .. } => {
                let (left, right) = (self.built(left, frame)?, self.built(right, frame)?);
                comparison.admits(self.symbols.order(left, right)?)
            }
            Operation::Member { list, item, position } => {
                let list = self.built(list, frame)?;
                for (index, member) in (0..).zip(self.symbols.items(list)?) {
                    let index = self.symbols.constant(Id::small(index).unwrap_or(Id::NULL))?;
                    if self.matches(item, member, frame)?
                        && self.matches(position, index, frame)?
                        && self.proceed(rest, frame, out, enough)?
                    {
                        return Ok(true);
                    }
                }
                false
            }
            Operation::Emit(columns) => {
                out.push(self.all_built(columns, frame)?);
                return Ok(out.len() >= enough);
            }
            Operation::Product { factors, .. } => return self.product(factors, rest, frame, out, enough),
            Operation::Fetch(..) | Operation::Compute { .. } | Operation::Either(_) | Operation::Call(_) => {
                return Err(Stop::NeedsPlan);
            }
        };
        if holds { self.proceed(rest, frame, out, enough) } else { Ok(false) }
    }

    /// Few rows come this way, so a factor is simply solved again for each result of those before it.
    fn product(
        &mut self,
        factors: &[Factor],
        rest: &[Operation],
        frame: &mut Row,
        out: &mut Vec<Row>,
        enough: usize,
    ) -> Recorded<bool> {
        let [Factor { inner, binds, can_stop }, later @ ..] = factors else {
            return self.proceed(rest, frame, out, enough);
        };
        let mut rows = Vec::new();
        self.proceed(inner, frame, &mut rows, if *can_stop && binds.is_empty() { 1 } else { usize::MAX })?;
        rows.dedup();
        for row in rows {
            binds.iter().zip(row).for_each(|(&register, symbol)| frame[register] = symbol);
            if self.product(later, rest, frame, out, enough)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The rows that a scan looks at: all of an event, or those of state that have the scan's key.
    fn rows(&mut self, scan: &Scan, frame: &Row) -> Recorded<Vec<Row>> {
        let relation = scan.relation;
        if self.symbols.step.cx.program[relation].kind == RelationKind::Event {
            return Ok(self.events[relation.0].rows.clone());
        } else if scan.view.is_some() {
            return Err(Stop::NeedsPlan);
        } else if self.symbols.ask(Instruction::IsEmpty(relation), 0)?.0 == 1 {
            return Ok(Vec::new());
        }
        let (index, key) = match &scan.access {
            Access::All => (None, Vec::new()),
            Access::Row(key) => (None, self.all_built(key, frame)?),
            Access::Index { number, key, .. } => (Some(*number), self.all_built(key, frame)?),
        };
        let question = (relation, index, key.iter().map(|&symbol| self.symbols.canonical(symbol)).collect());
        if !self.found.contains_key(&question) {
            let rows = self.probe(scan, &key)?;
            self.found.insert(question.clone(), rows);
        }
        self.found[&question].clone().ok_or(Stop::NeedsPlan)
    }

    /// Looks rows up by a key alone, so that every rule with that key can use them. `None` if they are too many.
    fn probe(&mut self, scan: &Scan, key: &[Symbol]) -> Recorded<Option<Vec<Row>>> {
        let registers = key.iter().map(|&symbol| self.symbols.key(symbol).map(usize::from));
        let registers = registers.collect::<Recorded<Vec<_>>>()?;
        let arity = self.symbols.step.cx.program[scan.relation].arity;
        let (probe, known) = scan.by_key_alone(arity, &registers, self.symbols.target());
        let width = probe.pattern.binds.len();
        self.symbols.tree.scans.push(probe);
        let (count, cells) = self.symbols.run(Instruction::Probe(self.symbols.tree.scans.len() - 1), width)?;
        let mut cells = cells.into_iter();
        let row = |_| known.iter().map(|part| part.map(|part| key[part]).or_else(|| cells.next())).collect();
        Ok(if count == UNSURE { None } else { (0..count).map(row).collect() })
    }

    fn row_matches(&mut self, pattern: &RowPattern, row: &[Symbol], frame: &mut Row) -> Recorded<bool> {
        self.look()?;
        pattern.binds.iter().for_each(|&(column, register)| frame[register] = row[column]);
        for (column, pattern) in &pattern.others {
            if !self.matches(pattern, row[*column], frame)? {
                return Ok(false);
            }
        }
        let mut checks = pattern.checks.iter();
        checks.try_fold(true, |all, &(column, register)| Ok(all && self.symbols.equal(frame[register], row[column])?))
    }

    fn look(&mut self) -> Recorded<()> {
        self.looked_at += 1;
        if self.looked_at > MOST_LOOKED_AT { Err(Stop::GiveUp) } else { Ok(()) }
    }

    fn matches(&mut self, pattern: &Pattern, value: Symbol, frame: &mut Row) -> Recorded<bool> {
        self.look()?;
        match pattern {
            Pattern::Any => Ok(true),
            Pattern::Bind(register) => {
                frame[*register] = value;
                Ok(true)
            }
            Pattern::Parts(tag, patterns) => match self.symbols.parts(value, *tag, patterns.len())? {
                Some(parts) => patterns
                    .iter()
                    .zip(parts)
                    .try_fold(true, |all, (it, part)| Ok(all && self.matches(it, part, frame)?)),
                None => Ok(false),
            },
            known => self.built(known, frame).and_then(|known| self.symbols.equal(known, value)),
        }
    }

    fn fits(&mut self, shape: &Shape, value: Symbol) -> Recorded<bool> {
        match shape {
            Shape::Any | Shape::Key => Ok(true),
            Shape::Exactly(id) => self.symbols.constant(*id).and_then(|known| self.symbols.equal(known, value)),
            Shape::Kind(kind) => self.symbols.is(value, *kind),
            Shape::OneOf(shapes) => shapes.iter().try_fold(false, |any, shape| Ok(any || self.fits(shape, value)?)),
            Shape::Parts(tag, shapes) => match self.symbols.parts(value, *tag, shapes.len())? {
                Some(parts) => {
                    shapes.iter().zip(parts).try_fold(true, |all, (it, part)| Ok(all && self.fits(it, part)?))
                }
                None => Ok(false),
            },
        }
    }

    fn built(&mut self, pattern: &Pattern, frame: &Row) -> Recorded<Symbol> {
        match pattern {
            Pattern::Same(register) => Ok(frame[*register]),
            Pattern::Exactly(id) => self.symbols.constant(*id),
            Pattern::Parts(tag, parts) => self.all_built(parts, frame).and_then(|all| self.symbols.whole(*tag, all)),
            _ => Err(Stop::NeedsPlan),
        }
    }

    fn all_built(&mut self, patterns: &[Pattern], frame: &Row) -> Recorded<Row> {
        patterns.iter().map(|pattern| self.built(pattern, frame)).collect()
    }
}
