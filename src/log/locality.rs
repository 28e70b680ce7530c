//! Which utterances a replay can leave out, proved from the rules by their [`Footprint`].
//!
//! There are two proofs, and either may hold without the other. In one, each step keeps to the rows of its own
//! conversation. In the other, it keeps to the rows that are seen by just its own two agents. Both follow a value that
//! stands for any name through the rules, and look at where that ends up in each row that is read or changed. Relations
//! that no step changes are the same in every replay, so any step may read them.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::footprint::{Access, Footprint, PossibleEvents, Range, Views, any_name};
use crate::analysis::program::{Audience, Program, Relation, RelationId, SAID};
use crate::analysis::rule::Term;
use crate::conversation::Utterance;
use crate::syntax::tree::{Effect, RelationKind};
use crate::values::{Text, Value};

/// A relation as every edition knows it: by its name and its number of columns.
type Signature = (Text, usize);

/// What every step keeps to, under all of some editions of the rules.
#[derive(Default)]
pub(crate) struct Locality {
    /// The relations that steps change.
    changed: HashSet<Signature>,
    /// If steps keep to their conversation, the column of each of those relations that holds it.
    conversations: Option<HashMap<Signature, usize>>,
    /// Whether steps keep to their pair of agents.
    pub keeps_to_pairs: bool,
}

/// The utterances between an agent and another or, with no other, all that it said or heard.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub agent: Text,
    other: Option<Text>,
}

/// The part of history that a question is about. The default is all of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Excerpt {
    pub conversation: Option<Text>,
    /// With none, those of all agents.
    pub pairs: Option<BTreeSet<Pair>>,
}

impl Excerpt {
    /// That of the conversation and the two agents of an utterance.
    pub fn around(utterance: &Utterance) -> Self {
        let pair = Pair { agent: utterance.speaker.clone(), other: Some(utterance.addressee.clone()) };
        Self { conversation: Some(utterance.conversation.clone()), pairs: Some([pair].into()) }
    }

    /// Whether the two agents of an utterance are among its pairs.
    pub fn has_pair_of(&self, Utterance { speaker, addressee, .. }: &Utterance) -> bool {
        let ways = [(speaker, addressee), (addressee, speaker)].into_iter();
        let mut ways = ways.flat_map(|(agent, other)| [(agent, Some(other)), (agent, None)]);
        let pair = |(agent, other): (&Text, Option<&Text>)| Pair { agent: agent.clone(), other: other.cloned() };
        self.pairs.as_ref().is_none_or(|pairs| ways.any(|way| pairs.contains(&pair(way))))
    }
}

impl Pair {
    /// The pair that may see the rows which match these arguments, as far as those name it.
    pub fn of_audience(relation: &Relation, arguments: &[Term]) -> Option<Self> {
        let Audience::Named(columns) = &relation.audience else { return None };
        let known = |term: &Term| if let Term::Value(value) = term { Some(value.to_plain_text()) } else { None };
        let mut names = columns.iter().flat_map(|&column| match &arguments[column] {
            Term::Value(Value::List(items)) => items.iter().map(Value::to_plain_text).collect(),
            Term::List(items, _) => items.iter().filter_map(known).collect(),
            term => Vec::from_iter(known(term)),
        });
        Some(Self { agent: names.next()?, other: names.next() })
    }
}

impl Locality {
    pub fn of(programs: &[&Program]) -> Self {
        let mut changed = HashSet::default();
        for program in programs {
            let events = PossibleEvents::new(program).with_utterance([None, None, None]);
            let events = program.timers.iter().fold(events, |events, timer| events.with_timer(timer, None));
            for Access { atom, effect, .. } in accesses(&events) {
                let relation = &program[atom.relation];
                // Its rows are numbered among all utterances.
                if relation.kind == RelationKind::History && relation.name == SAID {
                    return Self::default();
                }
                changed.extend(effect.map(|_| signature(relation)));
            }
        }
        let mut audiences = HashMap::default();
        let mut relations = programs.iter().flat_map(|program| &program.relations).filter(|it| is_stored(it));
        let has_same_audiences = relations.all(|it| {
            !changed.contains(&signature(it)) || *audiences.entry(signature(it)).or_insert(&it.audience) == &it.audience
        });
        let keeps_to_pairs = has_same_audiences && programs.iter().all(|program| keeps_to_pairs(program, &changed));
        Self { conversations: conversation_columns(programs, &changed), keeps_to_pairs, changed }
    }

    pub fn keeps_to_conversations(&self) -> bool {
        self.conversations.is_some()
    }

    /// Whether some step changes a relation. It says so only where steps keep to something.
    pub fn is_changed(&self, relation: &Relation) -> bool {
        self.changed.contains(&signature(relation))
    }

    /// The column that holds a relation's conversation, if steps change the relation and keep to theirs.
    pub fn column(&self, program: &Program, relation: RelationId) -> Option<usize> {
        self.conversations.as_ref()?.get(&signature(&program[relation])).copied()
    }

    /// An excerpt with all that can bear on this one.
    pub fn widen(&self, Excerpt { conversation, pairs }: Excerpt) -> Excerpt {
        Excerpt {
            conversation: conversation.filter(|_| self.keeps_to_conversations()),
            pairs: pairs.filter(|_| self.keeps_to_pairs),
        }
    }
}

fn signature(relation: &Relation) -> Signature {
    (relation.name.clone(), relation.arity)
}

fn is_stored(relation: &Relation) -> bool {
    matches!(relation.kind, RelationKind::State | RelationKind::History)
}

fn accesses(events: &PossibleEvents<'_>) -> Vec<Access> {
    Footprint::of_steps(events, Views::AsAsked).0
}

fn only(value: &Value) -> Range {
    Some(vec![value.clone()])
}

/// For each relation that is changed, a column that holds the step's conversation wherever a step reads or writes it.
fn conversation_columns(programs: &[&Program], changed: &HashSet<Signature>) -> Option<HashMap<Signature, usize>> {
    let own = only(&any_name("conversation"));
    let mut found: HashMap<_, Vec<_>> = changed.iter().map(|it| (it.clone(), (0..it.1).collect())).collect();
    for program in programs {
        let events = PossibleEvents::new(program).with_utterance([own.clone(), None, None]);
        let events = program.timers.iter().fold(events, |events, timer| events.with_timer(timer, own.clone()));
        for Access { atom, ranges, .. } in accesses(&events) {
            if let Some(columns) = found.get_mut(&signature(&program[atom.relation])) {
                columns.retain(|&column| ranges[column] == own);
            }
        }
    }
    found.into_iter().map(|(relation, columns)| Some((relation, *columns.first()?))).collect()
}

/// Whether each row of a changed relation is seen by two agents, and only the steps of those two touch it. A timer's
/// step is theirs if its row is.
///
/// Where the two are in two columns, a step may also look for a row that has one of them in both. No step adds one.
fn keeps_to_pairs(program: &Program, changed: &HashSet<Signature>) -> bool {
    let [one, other] = ["one", "other"].map(any_name);
    let lists = [[&one, &other], [&other, &one]].map(|agents| Value::List(agents.map(Value::clone).into()));
    let has_timer = |id| program.timers.iter().any(|timer| timer.state == id);
    let may_have_facts = |id| !(has_timer(id) || is_stored(&program[id]) && changed.contains(&signature(&program[id])));
    let to_itself = PossibleEvents::new(program).with_utterance([None, only(&one), only(&one)]);
    // A stated row may be anyone's.
    if program.relation_ids().any(|id| !program[id].facts.is_empty() && !may_have_facts(id))
        || to_itself.added().next().is_some()
    {
        return false;
    }
    let mut events = PossibleEvents::new(program).with_utterance([None, only(&one), only(&other)]);
    for timer in &program.timers {
        let mut row = vec![None; program[timer.state].arity];
        match *audience_columns(&program[timer.state]) {
            [both] => row[both] = only(&lists[0]),
            [first, second] => (row[first], row[second]) = (only(&one), only(&other)),
            _ => return false,
        }
        events = events.with(timer.event, row);
    }
    let agents = [one, other];
    accesses(&events).into_iter().all(|Access { atom, ranges, effect }| {
        let relation = &program[atom.relation];
        let is_within = |column: usize, own: &[Value]| {
            ranges[column].as_ref().is_some_and(|all| all.iter().all(|it| own.contains(it)))
        };
        match *audience_columns(relation) {
            _ if !changed.contains(&signature(relation)) => true,
            [both] => is_within(both, &lists),
            [first, second] if effect == Some(Effect::Add) => [[first, second], [second, first]]
                .into_iter()
                .any(|[first, second]| is_within(first, &agents[..1]) && is_within(second, &agents[1..])),
            [first, second] => is_within(first, &agents) && is_within(second, &agents),
            _ => false,
        }
    })
}

fn audience_columns(relation: &Relation) -> &[usize] {
    if let Audience::Named(columns) = &relation.audience { columns } else { &[] }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Rules;

    /// Whether steps keep to their conversation, and to their pair.
    fn proved(rules: &str) -> [bool; 2] {
        let locality = Locality::of(&[&Rules::from_text(rules).unwrap().0]);
        [locality.keeps_to_conversations(), locality.keeps_to_pairs]
    }

    #[test]
    fn the_built_in_rules_keep_to_a_conversation_and_a_pair() {
        for name in ["pfp", "deals", "ask_time", "contract_net", "tendering"] {
            assert_eq!(proved(&format!("import {name}.")), [true, true], "{name}");
        }
    }

    #[test]
    fn each_proof_fails_where_a_step_can_touch_another_s_rows() {
        let no = "violation(P, no, no) :- tries_propose(P, _, _), between(C, S, A, Among),";
        let note = "state note(Conversation, One, Other) seen by One, Other.";
        for (rules, expected) in [
            (format!("{no} open(C, A, S, _, _)."), [true, true]),
            (format!("{no} open(C, _, S, _, _), A != x, Among != x."), [true, false]),
            (format!("{no} open(C, boss, S, _, _)."), [true, false]),
            (format!("{no} commitment(_, Among, _, _, _)."), [false, true]),
            (format!("{no} ongoing(C)."), [true, false]),
            (format!("{no} said(_, C, _, S, A, _)."), [false, false]),
            (format!("{note} +note(C, S, A) :- between(C, S, A, _)."), [true, true]),
            (format!("{note} +note(C, S, S) :- between(C, S, _, _)."), [true, false]),
            (format!("{note} +note(C, S, A) :- utterance(C, S, A, _)."), [true, false]),
            (format!("{note} +note(C, S, A) :- between(C, S, A, _). note(main, a, a)."), [true, false]),
            (format!("{note} +note(C, S, X) :- between(C, S, _, _), informs(X)."), [true, false]),
        ] {
            assert_eq!(proved(&format!("import pfp. {rules}")), expected, "{rules}");
        }
    }
}
