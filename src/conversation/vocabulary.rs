//! The relations through which rule files and this layer talk. Their meaning is all in the rule files.

use std::sync::Arc;

use super::audience::Audience;
use super::utterance::Point;
use crate::analysis::program::{self, Program, Relation, RelationId, SAID};
use crate::analysis::rule::Rule;
use crate::engine::{Id, Outcome, Terms};
use crate::syntax::tree::RelationKind;
use crate::values::{Text, Value};

/// Each is absent unless the rules have it, in the right form: plain Datalog may use these names for its own ends.
#[derive(Clone, Debug)]
pub(crate) struct Vocabulary {
    pub utterance: Option<RelationId>,
    pub utters: Option<RelationId>,
    pub force: Option<RelationId>,
    /// Rules that lack it are older than deals, and would misread their forms.
    pub term: Option<RelationId>,
    /// Present if the rules keep the status and the outcome of commitments.
    pub(super) deals: Option<DealRelations>,
    pub advice: Option<AdviceRelations>,
    pub verdict: Option<RelationId>,
    pub now: Option<RelationId>,
    /// `said`, if steps read it. Its rows are then all in memory.
    pub(super) resident_said: Option<RelationId>,
    /// Whether any rule appends to a history relation.
    pub(super) appends_history: bool,
    /// For each relation that is a history, the name that its rows are kept under.
    pub(super) history_names: Arc<[Option<Text>]>,
    pub(super) history_read_by_steps: Vec<Text>,
    pub commitment: Option<RelationId>,
    pub(super) open: Option<RelationId>,
    pub expected: Option<RelationId>,
    pub ongoing: Option<RelationId>,
    pub(super) hindsight: Option<RelationId>,
    /// The events `template_point` and `template_ruled_out`.
    pub(super) template: Option<(RelationId, RelationId)>,
    /// The names of operations, in the order of [`Verb`](super::operation::Verb).
    pub verbs: [Id; 3],
    propose: Id,
    accept: Id,
    reject: Id,
    counter: Id,
    declare: Id,
    inform: Id,
}

/// Where a step's notices come from, and how a commitment stands.
#[derive(Clone, Copy, Debug)]
pub(super) struct DealRelations {
    pub restates: RelationId,
    pub status: RelationId,
    pub terms: RelationId,
    pub dated: RelationId,
    pub breached: RelationId,
    pub incident: RelationId,
    pub outcome: RelationId,
}

/// The views through which the rules are asked for advice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AdviceRelations {
    pub considers: RelationId,
    pub advice: RelationId,
    pub suggestion: RelationId,
    pub remedy: RelationId,
}

/// A user's file may have a relation of its own by the same name, beside this one.
fn find_weak(program: &Program, name: &str, arity: usize, kind: RelationKind) -> Option<RelationId> {
    let is_it = |it: &Relation| it.is_weak && it.name == name && it.arity == arity && it.kind == kind;
    program.relation_ids().find(|&id| is_it(&program[id]))
}

impl AdviceRelations {
    fn of(program: &Program) -> Option<Self> {
        let view = |name, arity| find_weak(program, name, arity, RelationKind::View);
        Some(Self {
            considers: view("considers", 5)?,
            advice: view("advice", 6)?,
            suggestion: view("suggestion", 6)?,
            remedy: view("remedy", 8)?,
        })
    }
}

impl DealRelations {
    fn of(program: &Program) -> Option<Self> {
        let weak = |name, arity, kind| find_weak(program, name, arity, kind);
        Some(Self {
            restates: weak("restates", 5, RelationKind::Event)?,
            status: weak("status", 7, RelationKind::View)?,
            terms: weak("terms", 6, RelationKind::View)?,
            dated: weak("has_due_time", 5, RelationKind::View)?,
            breached: weak("is_breached", 5, RelationKind::View)?,
            incident: weak("incident", 7, RelationKind::History)?,
            outcome: weak("outcome", 7, RelationKind::History)?,
        })
    }
}

/// The shared relation of this name, if it has this many columns and one of these kinds.
pub(crate) fn find(program: &Program, name: &str, arity: usize, kinds: &[RelationKind]) -> Option<RelationId> {
    program.shared(name).filter(|&id| program[id].arity == arity && kinds.contains(&program[id].kind))
}

pub(crate) const LASTING: &[RelationKind] = &[RelationKind::State, RelationKind::View];

impl Vocabulary {
    pub fn new(program: &Program, terms: &mut Terms) -> Outcome<Self> {
        let event = |name, arity| find(program, name, arity, &[RelationKind::Event]);
        // Stored rules may have a relation of their own by one of these names.
        let weak = |found: Option<RelationId>| found.filter(|&id| program[id].is_weak);
        let mut word = |text| terms.text(text).inspect(|&id| terms.retain(&[id]));
        Ok(Self {
            utterance: event("utterance", 4),
            utters: event("utters", 3),
            force: event("utterance_force", 1),
            term: event("utters_term", 3).filter(|&id| program[id].is_weak),
            deals: DealRelations::of(program),
            advice: AdviceRelations::of(program),
            verdict: event("verdict", 4),
            now: find(program, "now", 1, &[RelationKind::Clock]),
            resident_said: resident_said(program),
            appends_history: program.rules.iter().any(|rule| program[rule.head.relation].kind == RelationKind::History),
            history_names: program
                .relations
                .iter()
                .map(|it| (it.kind == RelationKind::History).then(|| it.history_name()))
                .collect(),
            history_read_by_steps: history_read_by_steps(program).map(|id| program[id].history_name()).collect(),
            commitment: find(program, "commitment", 5, LASTING),
            open: find(program, "open", 5, LASTING),
            expected: find(program, "expected", 4, LASTING),
            ongoing: find(program, "ongoing", 1, LASTING),
            hindsight: weak(find(program, "hindsight", 7, &[RelationKind::View])),
            template: weak(event("template_point", 2)).zip(weak(event("template_ruled_out", 1))),
            verbs: [word("add")?, word("delete")?, word("done")?],
            propose: word("propose")?,
            accept: word("accept")?,
            reject: word("reject")?,
            counter: word("counter")?,
            declare: word("declare")?,
            inform: word("inform")?,
        })
    }

    /// The interned [`Point::name`].
    #[inline]
    pub fn name_of(&self, point: &Point) -> Id {
        match point {
            Point::Propose { .. } => self.propose,
            Point::Accept(_) => self.accept,
            Point::Reject(_) => self.reject,
            Point::Counter { .. } => self.counter,
            Point::Declare(_) => self.declare,
            Point::Inform(_) => self.inform,
        }
    }
}

pub(crate) fn said(program: &Program) -> Option<RelationId> {
    find(program, SAID, 6, &[RelationKind::History])
}

/// The column by which a timer's step belongs to a conversation.
pub(crate) fn conversation_column(state: &Relation) -> Option<usize> {
    state.columns.iter().position(|column| column == "Conversation")
}

/// The history relations that these read, directly or not.
pub(crate) fn history_read_by(
    program: &Program,
    relations: impl IntoIterator<Item = RelationId>,
) -> impl Iterator<Item = RelationId> {
    let reached = program.reached_from(relations.into_iter().map(|relation| program[relation].stratum));
    let reached = reached.into_iter().map(|stratum| program.strata[stratum].relations[0]);
    reached.filter(|&relation| program[relation].kind == RelationKind::History)
}

/// The history relations that replaying a log reads, to judge a step or to report on it.
pub(crate) fn history_read_by_steps(program: &Program) -> impl Iterator<Item = RelationId> {
    let is_in_step = |rule: &&Rule| program[rule.head.relation].kind != RelationKind::View;
    let judged = program.rules.iter().filter(is_in_step).flat_map(Rule::atoms).map(|atom| atom.relation);
    let reported = ["expected", "ongoing", "overdue"].into_iter().filter_map(|name| program.shared(name));
    history_read_by(program, judged.chain(reported))
}

/// `said`, if steps read it.
pub(super) fn resident_said(program: &Program) -> Option<RelationId> {
    said(program).filter(|&said| history_read_by_steps(program).any(|read| read == said))
}

/// The agents who may see a row.
pub(crate) fn audience(relation: &Relation, row: &[Value]) -> Audience {
    let program::Audience::Named(columns) = &relation.audience else { return Audience::Everyone };
    let named = columns.iter().flat_map(|&column| row[column].as_list().unwrap_or(std::slice::from_ref(&row[column])));
    let mut agents: Vec<Text> = named.filter_map(Value::as_text).map(Text::from).collect();
    agents.sort();
    agents.dedup();
    Audience::Agents(agents)
}

/// The same for a fact such as `late(main, bob)`, or a timer's event. Nobody sees one whose name is in doubt.
pub(crate) fn audience_of_fact(program: &Program, fact: &Value) -> Audience {
    let (name, row) = fact.as_compound().unwrap_or_default();
    let state = |id| program.timers.iter().find(|timer| timer.event == id).map_or(id, |timer| timer.state);
    let named = program.relation_ids().filter(|&id| program[id].name == name && program[id].arity == row.len());
    let mut stored =
        named.map(|id| &program[state(id)]).filter(|it| matches!(it.kind, RelationKind::State | RelationKind::History));
    match (stored.next(), stored.next()) {
        (Some(relation), None) => audience(relation, row),
        _ => Audience::Agents(Vec::new()),
    }
}

/// Whether the [`audience`] of a row has anyone but these agents. Every utterance asks, so it builds no values.
pub(super) fn is_seen_by_others(relation: &Relation, row: &[Id], agents: &[Id], terms: &Terms) -> bool {
    let program::Audience::Named(columns) = &relation.audience else { return true };
    let named = |&column: &usize| terms.parts(row[column], Id::LIST).unwrap_or(std::slice::from_ref(&row[column]));
    columns.iter().flat_map(named).any(|id| !agents.contains(id) && terms.as_text(*id).is_some())
}
