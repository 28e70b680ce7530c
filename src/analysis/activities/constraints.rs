//! A clause as rules that say which proposals it speaks of, and which of its constraints they leave unmet.

use std::collections::{BTreeMap, BTreeSet};

use super::build::{self, Output, atom, equal, holds, hole, member, not, not_all, pieces, term, value};
use super::moves;
use super::patterns::{self, Fresh, any_inputs, mentioned, substitute};
use super::resolved::{Activities, CheckedClause, Owed, Resolved, uses};
use super::scope::{Commitment, Scope};
use crate::syntax::Span;
use crate::syntax::tree::activities::Tie;
use crate::syntax::tree::{Literal, Term, TermForm};
use crate::values::Text;

pub(super) fn lower_activity(resolved: &Resolved<'_>, all: &Activities<'_>, out: &mut Output) {
    let name = &resolved.activity.name;
    let activity = value(name.text.as_str());
    for used in [name].into_iter().chain(uses(resolved.activity).map(|(used, _)| used)) {
        out.rule(used.span, atom!(activity_uses(activity, (value(used.text.as_str())))), []);
    }
    let guards_discharges = all.values().flat_map(|other| &other.clauses).any(|clause| clause.written.discharges);
    for (clause, number) in resolved.clauses.iter().zip(1_u64..) {
        ClauseLowering::new(clause, [activity.clone(), value(number)], out).lower(&name.text, guards_discharges);
        moves::lower_clause(clause, out);
    }
    lower_unmatched(resolved, out);
}

/// An action that has clauses may be proposed only in a form that one of them speaks of.
fn lower_unmatched(resolved: &Resolved<'_>, out: &mut Output) {
    let name = &resolved.activity.name;
    let mut by_action: BTreeMap<String, Vec<&CheckedClause<'_>>> = BTreeMap::new();
    for clause in resolved.clauses.iter().filter(|clause| !clause.narrows && !clause.written.discharges) {
        by_action.entry(any_inputs(&clause.written.subject.action).to_string()).or_default().push(clause);
    }
    for clauses in by_action.into_values() {
        let (span, pattern) = (clauses[0].written.span, any_inputs(&clauses[0].written.subject.action));
        out.kind(span, "constrained", pattern.clone());
        let is_general = |clause: &&CheckedClause<'_>| {
            let inputs = &clause.written.subject.action.arguments;
            inputs.iter().filter_map(patterns::variable_name).collect::<BTreeSet<_>>().len() == inputs.len()
        };
        if !clauses.iter().any(is_general) {
            let forms: Vec<_> = clauses.iter().map(|clause| clause.subject.action.to_string()).collect();
            let message = value(format!("in {name}, this is proposed only as {}", forms.join(" or ")).as_str());
            let (operation, activity) = (build::variable("Op"), value(name.text.as_str()));
            let body = [
                holds(atom!(tries_propose(_, operation, _))),
                equal(&operation, &term!(add(_, _, pattern))),
                not(atom!(activity_clause(operation, activity, _))),
            ];
            out.rule(span, atom!(activity_unmet(operation, activity, (value(0)), message)), body);
        }
    }
}

/// One constraint, as conditions that meet it and the pieces of the message for its absence.
struct Requirement {
    conditions: Vec<Literal>,
    words: Vec<Term>,
    span: Span,
}

/// One clause on its way to rules.
struct ClauseLowering<'c, 'a> {
    clause: &'c CheckedClause<'a>,
    scope: Scope<'a>,
    /// The operation that the clause speaks of, and the variable for it.
    shape: Term,
    operation: Term,
    /// The activity, and the clause's number in it.
    activity: Term,
    number: Term,
    out: &'c mut Output,
}

impl<'c, 'a> ClauseLowering<'c, 'a> {
    fn new(clause: &'c CheckedClause<'a>, [activity, number]: [Term; 2], out: &'c mut Output) -> Self {
        let mut scope = Scope::new(clause);
        let subject = scope.commitment(&clause.subject);
        let shape = if clause.written.discharges { subject.deleted() } else { subject.added() };
        Self { clause, shape, operation: scope.fresh.variable("op"), activity, number, scope, out }
    }

    /// The conditions that pick out a proposal which this clause speaks of, and then some more.
    fn matched(&self, more: impl IntoIterator<Item = Literal>) -> Vec<Literal> {
        let Self { operation, activity, number, shape, .. } = self;
        [holds(atom!(activity_clause(operation, activity, number))), equal(operation, shape)]
            .into_iter()
            .chain(more)
            .collect()
    }

    fn lower(&mut self, activity: &str, guards_discharges: bool) {
        let (written, operation) = (self.clause.written, self.operation.clone());
        let [speaker, addressee] = self.clause.parties().map(|role| self.scope.roles[role].clone());
        let direction = holds(atom!(between(_, speaker, addressee, _)));
        let mut picks = vec![holds(atom!(tries_propose(_, operation, _))), equal(&operation, &self.shape)];
        let mut requirements = Vec::new();
        if written.discharges {
            picks.push(direction);
        } else {
            let [from, to] = self.clause.parties();
            let words = pieces!(" is proposed only from the {from} (" (speaker) ") to the {to} (" (addressee) ")");
            requirements.push(Requirement { conditions: vec![direction], words, span: written.span });
            self.lower_revision();
        }
        self.out.rule(written.span, atom!(activity_clause(operation, (self.activity), (self.number))), picks);
        requirements.extend(self.requirements(guards_discharges));

        // A variable that the proposal does not fix must mean the same in each constraint that has it.
        let fixed = mentioned(&[equal(&operation, &self.shape)]);
        let mut context = Vec::new();
        for Requirement { mut conditions, words, span } in requirements {
            if !mentioned(&conditions).is_subset(&fixed) {
                context.append(&mut conditions);
                conditions.clone_from(&context);
            }
            let message = build::of(TermForm::Format([pieces!("in {activity}, "(operation)), words].concat()));
            let head = atom!(activity_unmet(operation, (self.activity), (self.number), message));
            self.out.rule(span, head, self.matched([not_all(conditions)]));
        }
    }

    fn requirements(&mut self, guards_discharges: bool) -> Vec<Requirement> {
        let (clause, operation) = (self.clause, self.operation.clone());
        let (mut needed, mut barred) = (Vec::new(), Vec::new());
        for &(tie, ref owed, span) in &clause.ties {
            let tied = self.scope.commitment(owed);
            let [debtor, creditor] = owed.roles.map(|role| match clause.subject.roles.contains(&role) {
                true => self.scope.roles[role].clone(),
                false => hole(role),
            });
            let shown = Commitment { debtor, creditor, action: self.shown(&owed.action) };
            if let Tie::While | Tie::Unless = tie {
                let is_held = self.lower_holding(tie, owed, &tied, span);
                let words = |verb| pieces!(" is proposed only while " (shown.debtor) " {verb} " (shown.creditor) " " (shown.action));
                match tie {
                    Tie::While => needed.push(Requirement { conditions: vec![is_held], words: words("owes"), span }),
                    _ => barred.push(Requirement {
                        conditions: vec![not_all([is_held])],
                        words: words("does not owe"),
                        span,
                    }),
                }
                continue;
            }
            let [companion, shown] =
                [tied, shown].map(|it| if tie == Tie::WithPropose { it.added() } else { it.deleted() });
            let conditions = vec![holds(atom!(well_formed(_, companion, _)))];
            let head = atom!(activity_needs(operation, (self.activity), (self.number), companion));
            if tie == Tie::WithPropose || guards_discharges {
                self.out.rule(span, head, self.matched(conditions.clone()));
            } else if self.out.knows_deals {
                // No clause can forbid the discharge itself, but as a leg it falls with its list.
                self.out.rule(span, head, self.matched([holds(atom!(well_formed(leg(_, _), companion, _)))]));
            }
            let words = pieces!(" is proposed only together with a valid propose "(shown));
            needed.push(Requirement { conditions, words, span });
        }
        needed.extend(clause.informs.iter().map(|data| Requirement {
            conditions: vec![holds(atom!(informs(data)))],
            words: pieces!(" is proposed only together with inform "(self.shown(data))),
            span: data.span,
        }));
        needed.extend(clause.conditions.iter().map(|&(body, span)| {
            let spelt = body.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            Requirement { conditions: body.to_vec(), words: pieces!(" is proposed only if " "{spelt}"), span }
        }));
        needed.into_iter().chain(barred).collect()
    }

    /// A pattern for a message, with a hole for each variable that the proposal does not fix.
    fn shown(&self, pattern: &Term) -> Term {
        let fixed = patterns::variables(&self.clause.subject.action);
        substitute(pattern, |name| match name {
            Some(name) if fixed.contains(name) => build::variable(name.clone()),
            _ => hole(&Fresh::default().hole(name.map_or("any", Text::as_str))),
        })
    }

    /// Defines, and gives, the condition that a commitment is held: it was held or is agreed in this utterance, and
    /// this utterance does not end it or make it lapse.
    fn lower_holding(&mut self, tie: Tie, owed: &Owed<'_>, tied: &Commitment, span: Span) -> Literal {
        let (conversation, among) = (self.scope.conversation.clone(), self.scope.fresh.variable("among"));
        let Commitment { debtor, creditor, action } = tied;
        let held = holds(atom!(commitment(conversation, among, debtor, creditor, action)));
        let speaker = &self.scope.roles[self.clause.parties()[0]];
        let before = match self.clause.is_between_parties(owed) {
            true => vec![holds(atom!(between(conversation, _, _, among))), held],
            false => vec![holds(atom!(between(conversation, _, _, _))), held, member(speaker, &among)],
        };
        let head = atom!(activity_holds((self.operation), debtor, creditor, action));
        for mut source in [before, vec![holds(atom!(agreed((tied.added()))))]] {
            if tie == Tie::Unless && self.out.knows_deals {
                // A `declare` that would end it may yet be forbidden.
                let declared = self.scope.fresh.variable("declared");
                let needs = atom!(activity_needs((self.operation), (self.activity), (self.number), declared));
                let has_ended = [not(head.clone()), holds(atom!(declared(declared)))];
                self.out.rule(span, needs, self.matched(source.iter().cloned().chain(has_ended)));
            }
            source.push(not(atom!(agreed((tied.deleted())))));
            source.extend(self.out.knows_deals.then(|| not(atom!(lapsing(debtor, creditor, action)))));
            self.out.rule(span, head.clone(), self.matched(source));
        }
        holds(head)
    }

    fn lower_revision(&mut self) {
        let CheckedClause { subject, revised, written, .. } = self.clause;
        let kept = substitute(&subject.action, |name| {
            name.filter(|name| !revised.contains(name)).cloned().map_or_else(build::wildcard, build::variable)
        });
        let (new, old) = (&self.operation, self.scope.fresh.variable("old"));
        let [debtor, creditor] = subject.roles.map(|role| &self.scope.roles[role]);
        let counter =
            if self.out.knows_deals { atom!(replaces(_, new, old)) } else { atom!(utters(_, counter(new, old), _)) };
        let body = [holds(counter), equal(&old, &term!(add(debtor, creditor, kept)))];
        self.out.rule(written.span, atom!(activity_revises(new, old, (self.activity))), self.matched(body));
    }
}
