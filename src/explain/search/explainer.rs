//! One explanation under way. It does the tasks of the present, and then replays history for those of the past.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::absence::explain_absence;
use super::agenda::{Agenda, Fuel, Job, Moment, Task};
use super::blocked_rules::list_blocked_rules;
use super::context::{OF_A_CHANGE, Past, ProofContext};
use super::conversations::{by_conversation, pairs_concerned};
use super::graph::ProofGraph;
use super::past::list_missed_effects;
use super::points::{attribute, explain_points, finds_real_violations};
use super::proof::{prove_advice, prove_change, prove_derived, prove_goal};
use super::scope::spell_atom;
use super::solver::Solver;
use crate::analysis::Rules;
use crate::conversation::vocabulary::Vocabulary;
use crate::conversation::{Error, HistoryError, Query, Utterance, View};
use crate::engine::{Machine, Outcome};
use crate::explain::explanation::{CitedTimer, Depth, Explanation, Node, Reason, SUPPOSED};
use crate::explain::text::summarize;
use crate::log::locality::Excerpt;
use crate::log::replay::{Replay, Until, Visit};
use crate::syntax::tree::Effect;
use crate::values::Text;

pub(in crate::explain) struct Explainer {
    agent: Option<Text>,
    graph: ProofGraph,
    agenda: Agenda,
    /// Whether any of the rules that it has met have a timer.
    has_timers: bool,
}

impl Explainer {
    fn new(view: &View<'_>, graph: ProofGraph) -> Self {
        Self { agent: view.agent().cloned(), graph, agenda: Agenda::default(), has_timers: view.engine().has_timers() }
    }

    pub fn about_goal(view: &mut View<'_>, query: &Query, depth: Depth) -> Result<Explanation, Error> {
        let mut explainer = Self::new(view, ProofGraph::new(depth, 0));
        let holds = explainer.search_present(view, |context| prove_goal(context, &query.goal))?;
        Ok(explainer.finish(holds))
    }

    /// Lets `start` make roots in the present, and explains all that they rest on.
    fn search_present<T>(
        &mut self,
        view: &mut View<'_>,
        start: impl FnOnce(&mut ProofContext<'_>) -> Outcome<T>,
    ) -> Result<T, Error> {
        let engine = view.engine();
        let (rules, vocabulary, edition) =
            (engine.rules().clone(), engine.vocabulary().clone(), engine.editions().len());
        let started = view.evaluate(|machine| {
            let mut context = self.context(machine, &rules, edition, &vocabulary);
            let started = start(&mut context)?;
            work_through(&mut context).map(|()| started)
        })?;
        let unplaced: Vec<_> = std::iter::from_fn(|| self.agenda.pop(Moment::Unplaced)).collect();
        if !unplaced.is_empty() {
            let mut replay = Replay::new(view)?;
            let groups = by_conversation(view, &replay.editions, &mut self.graph, unplaced)?;
            for (conversation, tasks) in groups.into_iter().rev() {
                let pairs = pairs_concerned(&replay.editions, &tasks);
                replay.load(view, Excerpt { conversation, pairs }, how_far(view, &tasks))?;
                self.place(&replay, tasks)?;
                self.go_back(&mut replay)?;
            }
        }
        Ok(started)
    }

    /// Explains points of the utterance with a sequence number or, with none, of one that is supposed.
    pub fn about_points(
        view: &mut View<'_>,
        seq: Option<u64>,
        utterance: &Utterance,
        asked: Vec<usize>,
        depth: Depth,
    ) -> Result<Explanation, Error> {
        let mut explainer = Self::new(view, ProofGraph::new(depth, utterance.points.len()));
        let mut replay = Replay::new(view)?;
        replay.load(view, Excerpt::around(utterance), seq.map_or(Until::Supposing(utterance), Until::After))?;
        let position =
            replay.timeline.position_of(seq.unwrap_or(view.engine().seq() + 1)).ok_or(HistoryError::Dropped)?;
        let task = Task { node: 0, level: 0, fuel: Fuel::FULL, job: Job::Points(asked.clone()) };
        explainer.agenda.push(Moment::Step(position), task);
        explainer.go_back(&mut replay)?;
        let ProofGraph { nodes, roots, .. } = &mut explainer.graph;
        attribute(nodes, roots, utterance);
        let holds = roots.iter().all(|&root| nodes[root].holds);
        if seq.is_none() {
            explainer.add_advice(view, utterance, &asked)?;
        }
        Ok(explainer.finish(holds))
    }

    /// Adds a root for each reason not to say these points of a supposed utterance.
    fn add_advice(&mut self, view: &mut View<'_>, utterance: &Utterance, points: &[usize]) -> Result<(), Error> {
        let has_effect = |&point: &usize| {
            let is_it = |node: &Node| node.holds && node.reason == Reason::Point { point };
            self.graph.roots.iter().any(|&root| is_it(&self.graph.nodes[root]))
        };
        let advised = view.advice_on(utterance)?.into_iter().filter(|it| !it.is_failure()).map(|it| it.point);
        let advised: BTreeSet<_> = advised.filter(|point| points.contains(point)).filter(has_effect).collect();
        if advised.is_empty() {
            return Ok(());
        }
        self.graph.known.clear();
        self.graph.utterances.entry(SUPPOSED).or_insert_with(|| utterance.clone());
        view.considering(utterance, |view| {
            self.search_present(view, |context| prove_advice(context, utterance, &advised))
        })
    }

    /// A context for the present.
    fn context<'a>(
        &'a mut self,
        machine: &'a mut Machine,
        rules: &'a Rules,
        edition: usize,
        vocabulary: &'a Vocabulary,
    ) -> ProofContext<'a> {
        ProofContext {
            solver: Solver { machine, program: &rules.0, is_judged: true },
            graph: &mut self.graph,
            agenda: &mut self.agenda,
            rules,
            edition,
            vocabulary,
            is_agents_view: self.agent.is_some(),
            moment: Moment::Now,
            past: None,
            is_judged_alike: true,
            level: 0,
        }
    }

    /// Gives each task its moment in the replay that has just been loaded.
    fn place(&mut self, Replay { timeline, editions, .. }: &Replay, tasks: Vec<Task>) -> Result<(), Error> {
        self.graph.known.clear();
        let end = timeline.steps.len();
        for task in tasks {
            let Job::Addition(relation, row, seq) = task.job else {
                self.agenda.push(Moment::Step(end), task);
                continue;
            };
            let addition = timeline.addition(editions, (editions.present(), relation), &row, end);
            let (position, relation) = addition.filter(|it| it.0 > 0 || seq == 0).ok_or(HistoryError::Dropped)?;
            let (moment, statement) = (Moment::Step(position), self.graph.nodes[task.node].statement.clone());
            self.graph.known.insert((moment, relation, true, OF_A_CHANGE, statement), task.node);
            self.agenda.push(moment, Task { job: Job::Change(relation, Effect::Add, row), ..task });
        }
        Ok(())
    }

    /// Does the tasks at each step of the replay, from the last to the first.
    fn go_back(&mut self, replay: &mut Replay) -> Result<(), Error> {
        let editions = Rc::clone(&replay.editions);
        let mentions: Vec<_> = replay.timeline.steps.iter().map(|_| OnceCell::new()).collect();
        self.has_timers |= editions.has_timers();
        while let Some(moment @ Moment::Step(position)) = self.agenda.latest() {
            let violations = replay.violations(position)?;
            replay.visit(position, |Visit { machine, vocabulary, timeline, is_judged }| {
                let step = timeline.steps.get(position);
                let edition = step.map_or(editions.present(), |step| step.edition);
                let (rules, program) = (&editions.rules[edition], editions.program(edition));
                self.graph.utterances.extend(step.and_then(|it| Some((it.number()?, it.said()?.utterance.clone()))));
                let timer = step.and_then(|step| step.alarm()).map(|alarm| {
                    let statement = spell_atom(&program[program.timers[alarm.timer].event].name, &alarm.row);
                    self.graph.timers.push(CitedTimer { time: alarm.time.clone(), statement });
                    self.graph.timers.len() - 1
                });
                let past = Past {
                    timeline,
                    editions: &editions,
                    mentions: &mentions,
                    position,
                    violations: &violations,
                    timer,
                };
                let mut context =
                    ProofContext { moment, past: Some(past), ..self.context(machine, rules, edition, vocabulary) };
                context.solver.is_judged = is_judged;
                context.is_judged_alike = finds_real_violations(&context);
                work_through(&mut context)
            })?;
        }
        Ok(())
    }

    fn finish(self, holds: bool) -> Explanation {
        let explanation = self.graph.finish(holds, self.has_timers, self.agent);
        Explanation { summary: summarize(&explanation), ..explanation }
    }
}

/// How much of history some tasks need. A row that a change of rules stated has the number of no utterance.
fn how_far(view: &View<'_>, tasks: &[Task]) -> Until<'static> {
    let last_change = view.engine().editions().last().map_or(0, |edition| edition.until_seq);
    let needs = |task: &Task| match task.job {
        Job::Addition(.., 0) => Some(last_change),
        Job::Addition(.., seq) => Some(seq),
        _ => None,
    };
    tasks.iter().try_fold(0, |most, task| Some(needs(task)?.max(most))).map_or(Until::Present, Until::After)
}

/// Does a moment's tasks, and those that they give rise to, nearest to the roots first.
fn work_through(context: &mut ProofContext<'_>) -> Outcome<()> {
    while let Some(Task { node, level, fuel, job }) = context.agenda.pop(context.moment) {
        context.level = level + 1;
        match job {
            Job::Change(relation, effect, row) => prove_change(context, node, relation, effect, row, &fuel)?,
            _ if !context.graph.has_room(level) => {}
            Job::Addition(..) => {}
            Job::Derive(relation, row) => prove_derived(context, node, relation, &row, &fuel)?,
            Job::Absence(pattern) => explain_absence(context, node, pattern, fuel)?,
            Job::BlockedRules(pattern) => list_blocked_rules(context, node, pattern)?,
            Job::Misses(pattern) => list_missed_effects(context, node, &pattern, &fuel)?,
            Job::Points(asked) => explain_points(context, &asked, &fuel)?,
        }
    }
    Ok(())
}
