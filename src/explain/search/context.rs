//! One moment, open for questions. It makes the node for a row that holds then, or for a pattern that nothing matches.
//!
//! A statement gets one node however often it is met. Whatever takes a search to fill in is left to a task.

use std::cell::OnceCell;

use super::agenda::{Agenda, Fuel, Job, Moment, Task};
use super::graph::ProofGraph;
use super::phrases::{Tense, in_words};
use super::scope::{Pattern, spell_atom};
use super::solver::Solver;
use crate::analysis::Rules;
use crate::analysis::program::{Program, RelationId, RuleId, SAID};
use crate::conversation::Violation;
use crate::conversation::vocabulary::Vocabulary;
use crate::engine::Outcome;
use crate::explain::explanation::{CitedRule, Node, Reason, SOMETHING_WITHHELD, SUPPOSED};
use crate::explain::nearness::Mentions;
use crate::log::editions::Editions;
use crate::log::timeline::{PastStep, Timeline};
use crate::syntax::Span;
use crate::syntax::tree::{Effect, RelationKind};
use crate::values::Value;

/// The work that a node counts as, besides a unit for each byte of it.
const NODE_COST: u64 = 50;

pub(super) struct ProofContext<'a> {
    pub solver: Solver<'a>,
    pub graph: &'a mut ProofGraph,
    pub agenda: &'a mut Agenda,
    /// The rules in force at this moment, how many changes of rules came before them, and their known relations.
    pub rules: &'a Rules,
    pub edition: usize,
    pub vocabulary: &'a Vocabulary,
    pub is_agents_view: bool,
    pub moment: Moment,
    pub past: Option<Past<'a>>,
    /// Whether the view finds the violations that the step really had, and no others.
    pub is_judged_alike: bool,
    /// The level of the nodes being made.
    pub level: usize,
}

/// Where a replay stands.
#[derive(Clone, Copy)]
pub(super) struct Past<'a> {
    pub timeline: &'a Timeline,
    pub editions: &'a Editions,
    /// What each step mentions, once it has been asked.
    pub mentions: &'a [OnceCell<Mentions>],
    pub position: usize,
    /// Those of the step here, as far as the view may know them.
    pub violations: &'a [Violation],
    /// The position in the graph's timers of the one whose step is here.
    pub timer: Option<usize>,
}

impl<'a> ProofContext<'a> {
    pub fn program(&self) -> &'a Program {
        self.solver.program
    }

    /// The step under way, if any.
    pub fn step(&self) -> Option<&'a PastStep> {
        self.past.and_then(|past| past.timeline.steps.get(past.position))
    }

    pub fn schedule(&mut self, moment: Moment, node: usize, fuel: &Fuel, job: Job) {
        self.agenda.push(moment, Task { node, level: self.level, fuel: fuel.clone(), job });
    }

    /// Adds a node that is so at this moment.
    pub fn add(&mut self, node: Node) -> Outcome<usize> {
        self.solver.machine.spend(NODE_COST + node.statement.len() as u64)?;
        self.graph.nodes.push(node);
        self.put_in_step(self.graph.nodes.len() - 1);
        Ok(self.graph.nodes.len() - 1)
    }

    /// Says of a node that it is so in the step under way.
    pub fn put_in_step(&mut self, id: usize) {
        let (utterance, timer) = (self.step().and_then(PastStep::number), self.past.and_then(|past| past.timer));
        (self.node(id).utterance, self.node(id).timer) = (utterance, timer);
    }

    pub fn node(&mut self, id: usize) -> &mut Node {
        &mut self.graph.nodes[id]
    }

    pub fn withheld(&mut self) -> Outcome<usize> {
        self.add(Node::new(SOMETHING_WITHHELD.into(), true, Reason::Withheld))
    }

    /// The number by which a [`Reason`] names one of this moment's rules.
    pub fn cite(&mut self, id: RuleId) -> usize {
        if let Some(&position) = self.graph.rule_positions.get(&(self.edition, id)) {
            return position;
        }
        let (program, span) = (self.program(), self.program()[id].span);
        let written =
            || program.sources[span.source].text()[span.range()].split_whitespace().collect::<Vec<_>>().join(" ");
        let (declaration, before_change) = (program[id].is_lowered().then(written), self.replacing_change(span));
        self.graph.rule_positions.insert((self.edition, id), self.graph.rules.len());
        self.graph.rules.push(CitedRule { rule: self.rules.describe(id), declaration, before_change });
        self.graph.rules.len() - 1
    }

    /// The change that ended this moment's rules, unless the file at this place is in the present ones as it was.
    fn replacing_change(&self, span: Span) -> Option<usize> {
        let editions = self.past?.editions;
        (!editions.is_still_in_force(self.edition, span.source)).then_some(self.edition + 1)
    }

    /// The node for a row that holds at this moment.
    pub fn fact(&mut self, relation: RelationId, row: Vec<Value>, fuel: &Fuel) -> Outcome<usize> {
        let (program, definition) = (self.program(), &self.program()[relation]);
        if let Some(added) = self.addition(relation, &row)? {
            return Ok(added);
        }
        let (node, is_new) = self.row_node(self.moment, program, relation, &row, true, fuel.left)?;
        let index = |value: &Value| value.as_number()?.as_i64().and_then(|index| u64::try_from(index).ok());
        match (definition.kind, program.timers.iter().find(|timer| timer.event == relation)) {
            _ if !is_new => {}
            (_, Some(timer)) => {
                let setter = self.fact(timer.state, row, fuel)?;
                (self.node(node).reason, self.node(node).premises) = (Reason::Timer, vec![setter]);
            }
            (RelationKind::Clock, _) => self.node(node).reason = Reason::Clock,
            (RelationKind::History, _) if definition.name == SAID => {
                let node = self.node(node);
                (node.reason, node.utterance, node.timer) = (Reason::Said { point: None }, index(&row[0]), None);
            }
            _ if self.vocabulary.advice.is_some_and(|it| it.considers == relation) => {
                let node = self.node(node);
                (node.reason, node.utterance) = (Reason::Said { point: None }, Some(SUPPOSED));
            }
            (RelationKind::Event, _) if definition.rules.is_empty() => {
                let point = row.first().filter(|_| Some(relation) == self.vocabulary.utters).and_then(index);
                self.node(node).reason = Reason::Said { point: point.map(|point| point as usize) };
            }
            _ if definition.rules.is_empty() => self.stated(node, relation, &row)?,
            _ => self.schedule(self.moment, node, fuel, Job::Derive(relation, row)),
        }
        Ok(node)
    }

    /// The node for the step that added a row, unless it is known that none did.
    fn addition(&mut self, relation: RelationId, row: &[Value]) -> Outcome<Option<usize>> {
        if !self.has_a_past(relation) {
            return Ok(None);
        }
        if let Some(Past { timeline, editions, position, .. }) = self.past {
            let added = timeline.addition(editions, (self.edition, relation), row, position);
            return added
                .map(|(position, relation)| self.changed(position, relation, Effect::Add, row.to_vec()))
                .transpose();
        }
        let ids = self.solver.machine.intern_row(row)?;
        let seq = self.solver.machine.origin(relation, &ids).map_or(0, |origin| origin.step);
        // Before the first utterance, only a timer or a change of rules can have added it.
        if seq == 0 && self.edition == 0 && self.program().timers.is_empty() {
            return Ok(None);
        }
        let (node, is_new) = self.row_node(Moment::Unplaced, self.program(), relation, row, true, OF_A_CHANGE)?;
        if is_new {
            self.schedule(Moment::Unplaced, node, &Fuel::NONE, Job::Addition(relation, row.to_vec(), seq));
        }
        Ok(Some(node))
    }

    /// Whether the rows of a relation may have come from effects, or from other rules than the present ones.
    fn has_a_past(&self, relation: RelationId) -> bool {
        let is_changed = || self.program().rules.iter().any(|it| it.effect.is_some() && it.head.relation == relation);
        is_kept(self.program(), relation) && (self.edition > 0 || is_changed())
    }

    /// The node for a change that the step at a position of the replay made, to a relation of that step's rules.
    pub fn changed(
        &mut self,
        position: usize,
        relation: RelationId,
        effect: Effect,
        row: Vec<Value>,
    ) -> Outcome<usize> {
        let program =
            self.past.map_or(self.program(), |past| past.editions.program(past.timeline.steps[position].edition));
        let (moment, holds) = (Moment::Step(position), effect == Effect::Add);
        let (node, is_new) = self.row_node(moment, program, relation, &row, holds, OF_A_CHANGE)?;
        if is_new {
            self.schedule(moment, node, &Fuel::NONE, Job::Change(relation, effect, row));
        }
        Ok(node)
    }

    fn row_node(
        &mut self,
        at: Moment,
        program: &Program,
        of: RelationId,
        row: &[Value],
        holds: bool,
        fuel: u8,
    ) -> Outcome<(usize, bool)> {
        let statement = spell_atom(&program[of].name, row);
        let key = (at, of, holds, fuel, statement);
        if let Some(&node) = self.graph.known.get(&key) {
            return Ok((node, false));
        }
        let words = in_words(program, of, row, Tense::Holds);
        let node = self.add(Node { words, ..Node::new(key.4.clone(), holds, Reason::Unexplored) })?;
        self.graph.known.insert(key, node);
        Ok((node, true))
    }

    /// Finds where a file states a row. A fact with a computation in it is a rule that reads no relation.
    pub fn stated(&mut self, node: usize, relation: RelationId, row: &[Value]) -> Outcome<()> {
        let program = self.program();
        let mut span = program[relation].facts.place_of(row);
        let ids = self.solver.machine.intern_row(row)?;
        for &rule in &program[relation].rules {
            if span.is_none() && self.solver.support(rule, &ids, None)?.is_some() {
                span = Some(program[rule].span);
            }
        }
        let span = span.unwrap_or(program[relation].span);
        let place = program.sources.place(span);
        let is_declared = program.lowered.statements.binary_search_by_key(&span, |(span, _)| *span).is_ok();
        self.node(node).reason = if is_declared { Reason::Declared { place } } else { Reason::Fact { place } };
        self.node(node).before_change = self.replacing_change(span);
        (self.node(node).utterance, self.node(node).timer) = (None, None);
        Ok(())
    }

    /// The node for a pattern that nothing matches at this moment.
    pub fn absent(&mut self, pattern: Pattern, fuel: &Fuel) -> Outcome<usize> {
        let node = absent_node(self.program(), &pattern);
        let mark = format!("{:?} {}", self.step().map(|_| self.moment), node.statement);
        if fuel.trail.contains(&mark) {
            return self.add(Node { reason: Reason::Circular, ..node });
        }
        let key = (self.moment, pattern.relation, false, fuel.left, node.statement.clone());
        if let Some(&known) = self.graph.known.get(&key) {
            return Ok(known);
        }
        let node = self.add(node)?;
        self.graph.known.insert(key, node);
        if let Some(left) = fuel.left.checked_sub(1) {
            let fuel = Fuel { left, trail: fuel.trail.iter().cloned().chain([mark]).collect() };
            self.schedule(self.moment_for(pattern.relation), node, &fuel, Job::Absence(pattern));
        } else if !self.program()[pattern.relation].rules.is_empty() {
            self.schedule(self.moment, node, fuel, Job::BlockedRules(pattern));
        }
        Ok(node)
    }

    /// Why state is absent is a matter of history.
    fn moment_for(&self, relation: RelationId) -> Moment {
        if self.moment == Moment::Now && self.has_a_past(relation) { Moment::Unplaced } else { self.moment }
    }
}

/// The fuel in the key of a change's node, which keeps it apart from the same row as it stood before that step.
pub(super) const OF_A_CHANGE: u8 = u8::MAX;

/// Whether a relation keeps the rows that effects add: it is state, or a history of the rules' own.
pub(super) fn is_kept(program: &Program, relation: RelationId) -> bool {
    match program[relation].kind {
        RelationKind::History => program[relation].name != SAID,
        kind => kind == RelationKind::State,
    }
}

pub(super) fn absent_node(program: &Program, pattern: &Pattern) -> Node {
    let arguments = pattern.spell(program);
    let statement = spell_atom(&program[pattern.relation].name, &arguments);
    Node {
        words: in_words(program, pattern.relation, &arguments, Tense::Absent),
        ..Node::new(statement, false, Reason::Absent)
    }
}
