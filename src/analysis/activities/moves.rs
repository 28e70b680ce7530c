//! The moves that declarations offer: what is known filled in, and a hole for the rest.

use std::collections::{BTreeMap, BTreeSet};

use super::build::{self, Output, atom, has_hole, holds, hole, list, member, not, not_all, term, value};
use super::patterns::{self, Fresh, as_term, is_same_data, mentioned, substitute, variable_name};
use super::resolved::{Activities, CheckedClause, Owed};
use super::scope::{Commitment, Scope};
use crate::syntax::tree::activities::{Action, Tie};
use crate::syntax::tree::{Literal, Term};
use crate::values::{Text, Value};

/// The holes of one move.
struct Holes {
    fresh: Fresh,
    known: BTreeSet<Text>,
    named: BTreeMap<Text, Term>,
    all: Vec<Term>,
}

impl Holes {
    fn beside(known: impl IntoIterator<Item = Text>) -> Self {
        let fresh = Fresh::avoiding(["conversation", "speaker", "addressee"]);
        Self { fresh, known: known.into_iter().collect(), named: BTreeMap::new(), all: Vec::new() }
    }

    /// A pattern with a hole wherever it has no known variable.
    fn put_in(&mut self, pattern: &Term) -> Term {
        substitute(pattern, |name| match name {
            Some(name) if self.known.contains(name) => build::variable(name.clone()),
            Some(name) if self.named.contains_key(name) => self.named[name].clone(),
            _ => {
                let word = self.fresh.hole(name.map_or("value", Text::as_str));
                self.named.extend(name.map(|name| (name.clone(), hole(&word))));
                self.all.push(value(word.as_str()));
                hole(&word)
            }
        })
    }

    fn names(&self) -> Term {
        list(self.all.clone())
    }
}

/// Where only declared actions are allowed, anyone may propose one that has no clause.
pub(super) fn lower_opening(action: &Action, out: &mut Output) {
    let (mut holes, mut fresh) = (Holes::beside([]), Fresh::avoiding(patterns::variables(&as_term(&action.head))));
    let [debtor, creditor] = action.role_names().map(|role| fresh.variable(role));
    let template = holes.put_in(&term!(add(debtor, creditor, (as_term(&action.head)))));
    let is_free = not_all([build::is(template.parts()[2], &build::word("constrained"))]);
    out.rule(action.head.span, atom!(opening_move((list(vec![term!(propose(template))])), (holes.names()))), [is_free]);
}

/// A debtor may report what an action gave, and anyone may ask for a reported action that no activity has.
pub(super) fn lower_action(action: &Action, activities: &Activities<'_>, out: &mut Output) {
    let (span, whole) = (action.head.span, as_term(&action.head));
    let mut stages = activities.values().flat_map(|resolved| &resolved.stages);
    if action.is_reported && !stages.any(|stage| std::ptr::eq(stage.action, action)) {
        let mut holes = Holes::beside([]);
        let points = list(vec![term!(propose(add((hole("addressee")), (hole("speaker")), (holes.put_in(&whole)))))]);
        out.rule(span, atom!(opening_move(points, (holes.names()))), []);
    }
    let mut passed_on = activities.values().flat_map(|resolved| &resolved.clauses).flat_map(|clause| &clause.informs);
    let is_passed_on = passed_on.any(|data| action.outputs.iter().any(|output| is_same_data(&output.form, &data.form)));
    if action.outputs.is_empty() || is_passed_on {
        return;
    }
    let mut fresh = Fresh::avoiding(patterns::variables(&whole));
    let mut holes = Holes::beside(patterns::variables(&whole));
    let [debtor, creditor] = action.role_names().map(|role| fresh.variable(role));
    let (conversation, discharge) = (fresh.variable("c"), term!(delete(debtor, creditor, whole)));
    let mut points = vec![term!(propose(discharge))];
    points.extend(action.outputs.iter().map(|output| term!(inform((holes.put_in(output))))));
    let head = atom!(move(conversation, debtor, creditor, (list(points)), (holes.names()), propose(discharge)));
    let not_open = not_open(out, [&conversation, &debtor, &creditor], &discharge);
    let is_held = held(&conversation, &fresh.variable("among"), &Commitment { debtor, creditor, action: whole });
    out.rule(span, head, is_held.into_iter().chain([not_open]));
}

pub(super) fn lower_clause(clause: &CheckedClause<'_>, out: &mut Output) {
    if !clause.lacks_companions {
        lower_proposal(clause, out);
    }
    if !clause.revised.is_empty() && !clause.written.discharges {
        lower_counter(clause, out);
    }
}

fn lower_proposal(clause: &CheckedClause<'_>, out: &mut Output) {
    let mut scope = Scope::new(clause);
    let conversation = scope.conversation.clone();
    let own = (if clause.written.discharges { Tie::WithDischarge } else { Tie::WithPropose }, &clause.subject);
    let ties: Vec<(Tie, &Owed<'_>)> = clause.ties.iter().map(|(tie, owed, _)| (*tie, owed)).chain([own]).collect();
    let tied = |wanted: Tie| ties.iter().filter(move |(tie, _)| *tie == wanted).map(|(_, owed)| *owed);

    let (mut body, mut discharges) = (Vec::new(), Vec::new());
    for (tie, owed) in ties.iter().filter(|(tie, _)| matches!(tie, Tie::While | Tie::WithDischarge)) {
        let commitment = scope.commitment(owed);
        body.extend(held(&conversation, &scope.fresh.variable("among"), &commitment));
        discharges.extend((*tie == Tie::WithDischarge).then(|| commitment.deleted()));
    }
    let is_opening = body.is_empty();
    let mut known = mentioned(&body);
    let party = |role: &str, otherwise: &str| match &scope.roles[role] {
        agent if variable_name(agent).is_some_and(|name| known.contains(name)) => agent.clone(),
        _ => hole(otherwise),
    };
    let [speaker_role, addressee_role] = clause.parties();
    let (speaker, addressee) = (party(speaker_role, "speaker"), party(addressee_role, "addressee"));

    // A condition on what the agent has yet to choose is judged once the holes are filled.
    let informed = clause.informs.iter().flat_map(|data| patterns::variables(data));
    let left_open = clause.chosen.iter().cloned().chain(informed).filter(|name| !known.contains(name)).collect();
    for &(condition, _) in &clause.conditions {
        if mentioned(condition).is_disjoint(&left_open) {
            known.extend(mentioned(condition));
            body.extend_from_slice(condition);
        }
    }
    for owed in tied(Tie::Unless).filter(|_| !is_opening) {
        let is_unsettled =
            |name: &Text| patterns::variables(&clause.subject.action).contains(name) && !known.contains(name);
        let lacks_party = owed.roles.contains(&addressee_role) && has_hole(&addressee);
        if !lacks_party && !patterns::variables(&owed.action).iter().any(is_unsettled) {
            let Commitment { debtor, creditor, action } = scope.commitment(owed);
            body.push(not_all([holds(atom!(commitment(conversation, _, debtor, creditor, action)))]));
        }
    }

    let mut holes = Holes::beside(known);
    let mut points: Vec<_> = discharges.iter().map(|discharge| term!(propose(discharge))).collect();
    let duty = points.first().cloned().unwrap_or_else(|| value(Value::Null));
    points.extend(clause.informs.iter().map(|data| term!(inform((holes.put_in(data))))));
    for owed in tied(Tie::WithPropose) {
        let [debtor, creditor] =
            owed.roles.map(|role| if role == speaker_role { &speaker } else { &addressee }.clone());
        let proposed = Commitment { debtor, creditor, action: holes.put_in(&owed.action) };
        points.push(term!(propose((proposed.added()))));
        // No filling of the other holes could make up for proposing what is held already.
        if !is_opening && !has_hole(&proposed.added()) {
            body.push(not_all(held(&conversation, &scope.fresh.variable("among"), &proposed)));
        }
    }
    body.extend(discharges.iter().map(|discharge| not_open(out, [&conversation, &speaker, &addressee], discharge)));
    let (points, holes) = (list(points), holes.names());
    let head = match is_opening {
        true => atom!(opening_move(points, holes)),
        false => atom!(move(conversation, speaker, addressee, points, holes, duty)),
    };
    out.rule(clause.written.span, head, body);
}

/// Whoever has to answer the proposal may revise it.
fn lower_counter(clause: &CheckedClause<'_>, out: &mut Output) {
    let mut scope = Scope::new(clause);
    let proposed = scope.commitment(&clause.subject);
    let old = proposed.added();
    let kept = patterns::variables(&clause.subject.action).into_iter().filter(|name| !clause.revised.contains(name));
    let mut holes = Holes::beside(kept);
    let new = Commitment { action: holes.put_in(&clause.subject.action), ..proposed }.added();
    let [proposer, answerer] = ["proposer", "answerer"].map(|word| scope.fresh.variable(word));
    let (conversation, points) = (scope.conversation, list(vec![term!(counter(new, old))]));
    let head = atom!(move(conversation, answerer, proposer, points, (holes.names()), reply(old)));
    out.rule(clause.written.span, head, [holds(atom!(open(conversation, proposer, answerer, old, _)))]);
}

/// The condition that the proposer does not have an operation open, by itself or as a leg.
fn not_open(out: &Output, [conversation, proposer, addressee]: [&Term; 3], operation: &Term) -> Literal {
    not(match out.knows_deals {
        true => atom!(has_open(conversation, proposer, addressee, operation)),
        false => atom!(open(conversation, proposer, addressee, operation, _)),
    })
}

/// The conditions for a commitment that its own debtor and creditor share.
fn held(conversation: &Term, among: &Term, Commitment { debtor, creditor, action }: &Commitment) -> [Literal; 3] {
    [
        holds(atom!(commitment(conversation, among, debtor, creditor, action))),
        member(debtor, among),
        member(creditor, among),
    ]
}
