//! A conversation replayed into a [`Sequence`].

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, RangeBounds};

use super::model::{Endpoint, Lifetime, Row, RowKind, Sequence};
use crate::analysis::builtins::is_built_in;
use crate::analysis::program::{Program, Relation, RelationId, RuleId};
use crate::conversation::vocabulary::{LASTING, conversation_column, find};
use crate::conversation::{Commitment, Error, Filter, HistoryError, Notice, Overdue, Point, View};
use crate::explain::refusal;
use crate::log::locality::Excerpt;
use crate::log::replay::{Replay, Until};
use crate::log::timeline::{PastStep, StepKind};
use crate::syntax::tree::Effect;
use crate::values::{Name, Number, Text, Value};

/// A diagram with more rows, points and commitments than this is refused.
pub const MOST_MARKS: usize = 10_000;

/// The work that it counts as to look again at a reply that is overdue.
const OVERDUE_COST: u64 = 100;

impl View<'_> {
    /// A conversation to draw, with what this view may see of it.
    pub fn diagram(&mut self, conversation: &str) -> Result<Sequence, Error> {
        self.diagram_of(conversation, ..)
    }

    /// The same, with only the utterances whose numbers are in a range.
    pub fn diagram_of(&mut self, conversation: &str, numbers: impl RangeBounds<u64>) -> Result<Sequence, Error> {
        let (mut drawn, mut is_known, mut goes_on) = (Vec::new(), false, false);
        self.each_numbered(Some(conversation), 0, |number, said| {
            is_known = true;
            drawn.extend(numbers.contains(&number).then_some(said.seq));
            goes_on = !drawn.is_empty() && !numbers.contains(&number);
            if goes_on || drawn.len() > MOST_MARKS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let (Some(&first), Some(&last)) = (drawn.first(), drawn.last()) else {
            let message = match is_known {
                true => format!("no utterance of the conversation {} has such a number", Name(conversation)),
                false => format!("nothing has been said in the conversation {}", Name(conversation)),
            };
            return Err(refusal("nothing_to_draw", message));
        };
        check_size(drawn.len())?;
        let mut replay = Replay::new(self)?;
        let excerpt = Excerpt { conversation: Some(conversation.into()), pairs: None };
        replay.load(self, excerpt, if goes_on { Until::After(last) } else { Until::Present })?;
        let [start, last] = [first, last].map(|seq| replay.timeline.position_of(seq));
        let ((start, last), steps) = (start.zip(last).ok_or(HistoryError::Dropped)?, &replay.timeline.steps);
        let clock = if goes_on { steps[last].clock.clone() } else { self.engine().clock().clone() };
        // A range ends with its last utterance, and the timers that fired straight after that.
        let is_drawn =
            |step: &&PastStep| !goes_on || matches!(step.kind, StepKind::Timer { .. }) && step.clock == clock;
        let end = last + 1 + steps[last + 1..].iter().take_while(is_drawn).count();
        let (agents, rows, commitments, lists, held, overdue) = Default::default();
        let (agent, has_timers) = (self.agent().cloned(), replay.editions.has_timers());
        let sequence = Sequence {
            conversation: conversation.into(),
            agent,
            agents,
            rows,
            commitments,
            ended: true,
            has_timers,
            lists,
        };
        let mut trace = Trace { replay, sequence, held, overdue, marks: 0 };
        trace.start(start)?;
        (start..end).try_for_each(|position| trace.step(position))?;
        trace.finish(end, &clock)
    }
}

fn check_size(marks: usize) -> Result<(), Error> {
    if marks <= MOST_MARKS {
        return Ok(());
    }
    let message = format!("a diagram has at most {MOST_MARKS} utterances, points and commitments: draw a range of it");
    Err(refusal("too_large", message))
}

struct Trace {
    replay: Replay,
    sequence: Sequence,
    /// The position of the life of each commitment that is held.
    held: BTreeMap<Commitment, usize>,
    /// The replies that were overdue at the last row: debtor, creditor and operation.
    overdue: BTreeSet<(Text, Text, Value)>,
    marks: usize,
}

/// A change to a commitment, with the labels of the rules that made it and the same for people.
type CommitmentChange = (Effect, Vec<Text>, String, Commitment);

impl Trace {
    fn start(&mut self, position: usize) -> Result<(), Error> {
        self.replay.seek(position)?;
        let filter = Filter { conversation: Some(&self.sequence.conversation), agent: None };
        let held = self.replay.at(&Number::ZERO, |view| view.commitments(filter))?;
        let changes: Vec<_> = held.into_iter().map(|held| (Effect::Add, Vec::new(), String::new(), held)).collect();
        if changes.is_empty() { Ok(()) } else { self.push(RowKind::Before, changes, Vec::new()) }
    }

    fn step(&mut self, position: usize) -> Result<(), Error> {
        let mut changes = self.commitment_changes(position);
        let step = &self.replay.timeline.steps[position];
        let (clock, seq) = (step.clock.clone(), step.number());
        let notices: Vec<_> =
            step.notices.iter().filter(|it| it.conversation == self.sequence.conversation).cloned().collect();
        let has_news = !changes.is_empty() || !notices.is_empty();
        let own = step.said().filter(|said| said.utterance.conversation == self.sequence.conversation);
        let event = match (&step.kind, seq.zip(own), self.timer_row(position, has_news)) {
            (StepKind::RulesBegin, ..) => return Ok(()),
            (StepKind::RulesEnd, ..) => {
                changes.extend(self.commitment_changes(position + 1));
                RowKind::Rules { change: step.edition + 1 }
            }
            (_, Some((seq, said)), _) => {
                let utterance = said.utterance.clone().into();
                RowKind::Utterance { seq, utterance, violations: self.replay.violations(position)? }
            }
            (_, _, Some(timer)) => timer,
            _ if !has_news => return Ok(()),
            _ => RowKind::Elsewhere { seq },
        };
        self.replay.seek(position)?;
        self.mark_overdue(&clock, matches!(event, RowKind::Timer { is_built_in: true, .. }))?;
        self.push(event, changes, notices)
    }

    /// What a step did to the commitments of this conversation, sorted.
    fn commitment_changes(&self, position: usize) -> Vec<CommitmentChange> {
        let step = &self.replay.timeline.steps[position];
        let (program, mut changes) = (self.replay.editions.program(step.edition), Vec::new());
        let commitment = commitment_relation(program);
        for ((_, effect, row), rules) in step.changes.iter().filter(|(change, _)| Some(change.0) == commitment) {
            let held = <[Value; 5]>::try_from(row.clone()).ok().map(Commitment::from_row);
            if let Some(held) = held.filter(|held| held.conversation == self.sequence.conversation) {
                let (by, words) = causes(program, rules);
                changes.push((*effect, by, words, held));
            }
        }
        changes.sort();
        changes
    }

    /// The row for a timer that the view has, if it changed this conversation's commitments or other facts.
    fn timer_row(&self, position: usize, has_news: bool) -> Option<RowKind> {
        let step = &self.replay.timeline.steps[position];
        let (alarm, program) = (step.alarm()?, self.replay.editions.program(step.edition));
        let (commitment, is_own) = (commitment_relation(program), self.is_own_timer(position));
        let fact =
            |relation: RelationId, row: &[Value]| Value::compound(program[relation].name.clone(), row.iter().cloned());
        // The commitments and the notices say what became of the built-ins' own rows.
        let is_built_in = |id: RelationId| is_built_in(&program.sources[program[id].span.source]);
        let is_told = |id: RelationId| Some(id) == commitment || is_built_in(id);
        let [gained, lost] = [Effect::Add, Effect::Delete].map(|wanted| {
            let changes = step.changes.keys().filter(|change| change.1 == wanted && !is_told(change.0));
            let own = changes.filter(|(relation, _, row)| self.names_it(&program[*relation], row).unwrap_or(is_own));
            let mut facts: Vec<_> = own.map(|(relation, _, row)| fact(*relation, row)).collect();
            facts.sort();
            facts
        });
        let timer = fact(program.timers[alarm.timer].event, &alarm.row);
        (has_news || gained.len() + lost.len() > 0).then(|| RowKind::Timer {
            time: alarm.time.clone(),
            timer,
            gained,
            lost,
            is_built_in: is_built_in(program.timers[alarm.timer].event),
        })
    }

    /// Whether a row names this conversation, if its relation has a column for one.
    fn names_it(&self, relation: &Relation, row: &[Value]) -> Option<bool> {
        conversation_column(relation).map(|column| row[column].as_text() == Some(&self.sequence.conversation))
    }

    /// A timer whose row names no conversation belongs to that of the utterance that set it. With none, it is in all.
    fn is_own_timer(&self, position: usize) -> bool {
        let Replay { timeline, editions, .. } = &self.replay;
        let step = &timeline.steps[position];
        let (Some(alarm), program) = (step.alarm(), editions.program(step.edition)) else { return false };
        let state = program.timers[alarm.timer].state;
        self.names_it(&program[state], &alarm.row).unwrap_or_else(|| {
            let setter = timeline.addition(editions, (step.edition, state), &alarm.row, position);
            let said = setter.and_then(|(position, _)| timeline.steps[position].said());
            said.is_none_or(|said| said.utterance.conversation == self.sequence.conversation)
        })
    }

    fn finish(mut self, position: usize, clock: &Number) -> Result<Sequence, Error> {
        self.replay.seek(position)?;
        self.mark_overdue(clock, false)?;
        let conversation = &self.sequence.conversation;
        self.sequence.ended = self.replay.at(clock, |view| view.has_ended(conversation))?;
        Ok(self.sequence)
    }

    /// Adds a row for each reply that the rules call overdue at this time, and did not at the last row. A
    /// deadline at this very time can be left for the next row, since a claim that silence accepts is never overdue.
    fn mark_overdue(&mut self, clock: &Number, only_earlier: bool) -> Result<(), Error> {
        let conversation = self.sequence.conversation.clone();
        let filter = Filter { conversation: Some(&conversation), agent: None };
        let mut late = self.replay.at(clock, |view| view.overdue(filter))?;
        self.replay.spent += OVERDUE_COST * late.len() as u64;
        let key = |it: &Overdue| (it.debtor.clone(), it.creditor.clone(), it.operation.clone());
        let before = std::mem::replace(&mut self.overdue, late.iter().map(key).collect());
        late.retain(|reply| !before.contains(&key(reply)));
        if late.is_empty() {
            return Ok(());
        }
        let open = self.replay.at(clock, |view| view.proposals(filter))?;
        self.replay.spent += OVERDUE_COST * open.len() as u64;
        let deadlines: BTreeMap<_, _> =
            open.into_iter().map(|it| ((it.addressee, it.proposer, it.operation), it.deadline)).collect();
        let mut late: Vec<_> = late.into_iter().map(|it| (deadlines.get(&key(&it)).cloned().flatten(), it)).collect();
        late.sort_by(|left, right| left.0.cmp(&right.0));
        for (deadline, reply) in late {
            if only_earlier && deadline.as_ref() == Some(clock) {
                self.overdue.remove(&key(&reply));
                continue;
            }
            let (debtor, creditor, operation) = key(&reply);
            let mut among = vec![debtor.clone(), creditor.clone()];
            among.sort();
            let action = Value::compound("reply", [operation]);
            let owed = Commitment { conversation: conversation.clone(), debtor, creditor, action, among };
            self.push(
                RowKind::Overdue { reply, deadline, commitment: self.held.get(&owed).copied() },
                Vec::new(),
                Vec::new(),
            )?;
        }
        Ok(())
    }

    fn push(&mut self, event: RowKind, changes: Vec<CommitmentChange>, notices: Vec<Notice>) -> Result<(), Error> {
        let Sequence { agents, rows, commitments, lists, .. } = &mut self.sequence;
        if let RowKind::Utterance { seq, utterance, .. } = &event {
            let operations = || utterance.points.iter().flat_map(Point::operations);
            self.marks += utterance.points.len() + operations().map(|it| it.rest.len()).sum::<usize>();
            let new: BTreeSet<_> = operations().filter(|it| !it.rest.is_empty()).map(|it| it.to_value()).collect();
            let new: Vec<_> = new.into_iter().filter(|list| !lists.contains_key(list)).collect();
            // With two, "the deal of this utterance" would not say which.
            if let [list] = new.as_slice() {
                lists.insert(list.clone(), *seq);
            }
            for agent in [&utterance.speaker, &utterance.addressee] {
                agents.extend((!agents.contains(agent)).then(|| agent.clone()));
            }
        }
        if let RowKind::Timer { gained, lost, .. } = &event {
            self.marks += gained.len() + lost.len();
        }
        let life = |held: &BTreeMap<Commitment, usize>, notice: &Notice| {
            let Notice { conversation, debtor, creditor, action, among, .. } = notice.clone();
            held.get(&Commitment { conversation, debtor, creditor, action, among }).copied()
        };
        let noticed = notices.iter().map(|notice| life(&self.held, notice)).collect();
        let mut row = Row { event, deleted: Vec::new(), added: Vec::new(), notices, noticed };
        for (effect, by, words, commitment) in changes {
            let endpoint = Endpoint { row: rows.len(), by, words };
            if effect == Effect::Add {
                row.added.push(commitments.len());
                self.held.insert(commitment.clone(), commitments.len());
                commitments.push(Lifetime { commitment, added: endpoint, deleted: None });
            } else if let Some(life) = self.held.remove(&commitment) {
                row.deleted.push(life);
                commitments[life].deleted = Some(endpoint);
            }
        }
        for (notice, noticed) in row.notices.iter().zip(&mut row.noticed) {
            *noticed = noticed.or_else(|| life(&self.held, notice));
        }
        self.marks += 1 + row.added.len() + row.notices.len();
        rows.push(row);
        check_size(self.marks)
    }
}

/// The labels of the rules that made a change, and the same for people.
fn causes(program: &Program, rules: &[RuleId]) -> (Vec<Text>, String) {
    let labels: BTreeMap<_, _> = rules.iter().map(|&it| (program.label(it), program[it].policy.is_some())).collect();
    let words = labels.iter().map(|(label, is_policy)| format!("{}{label}", if *is_policy { "Policy " } else { "" }));
    let words = words.collect::<Vec<_>>().join(", ");
    (labels.into_keys().collect(), words)
}

fn commitment_relation(program: &Program) -> Option<RelationId> {
    find(program, "commitment", 5, LASTING)
}
