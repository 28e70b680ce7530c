//! How alike things are: a pattern and a row, or a pattern and an utterance.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::analysis::rule::Term;
use crate::conversation::{Point, Utterance};
use crate::values::Value;

fn parts(value: &Value) -> Vec<&Value> {
    match value {
        Value::List(parts) | Value::Compound(_, parts) => parts.iter().collect(),
        Value::Record(record) => record.fields().iter().map(|(_, field)| field).collect(),
        _ => Vec::new(),
    }
}

fn size(value: &Value) -> usize {
    1 + parts(value).into_iter().map(size).sum::<usize>()
}

fn difference(ours: &Value, theirs: &Value) -> usize {
    let (our_parts, their_parts) = (parts(ours), parts(theirs));
    if our_parts.is_empty() || ours.kind() != theirs.kind() {
        return if ours == theirs { 0 } else { size(ours) };
    }
    let is_renamed = ours.as_compound().map(|it| it.0) != theirs.as_compound().map(|it| it.0);
    let shared: usize = our_parts.iter().zip(&their_parts).map(|(ours, theirs)| difference(ours, theirs)).sum();
    usize::from(is_renamed) + our_parts.len().abs_diff(their_parts.len()) + shared
}

/// How many of the parts that a term fixes are otherwise in a value. Against `None`, that is all of them.
pub(super) fn distance(term: &Term, value: Option<&Value>) -> usize {
    let pairwise = |ours: &[Term], theirs: &[Value]| -> usize {
        ours.iter().enumerate().map(|(position, ours)| distance(ours, theirs.get(position))).sum()
    };
    match (term, value) {
        (Term::Var(_), _) => 0,
        (Term::Value(ours), theirs) => theirs.map_or_else(|| size(ours), |theirs| difference(ours, theirs)),
        (Term::Compound(a, ours), Some(Value::Compound(b, theirs))) => usize::from(a != b) + pairwise(ours, theirs),
        (Term::List(ours, _), Some(Value::List(theirs))) => pairwise(ours, theirs),
        (Term::Compound(_, ours) | Term::List(ours, _), _) => 1 + pairwise(ours, &[]),
        (Term::Record(ours, _), theirs) => {
            let fields = if let Some(Value::Record(record)) = theirs { record.fields() } else { &[] };
            let field = |key| fields.iter().find(|(other, _)| other == key).map(|(_, field)| field);
            ours.iter().map(|(key, ours)| distance(ours, field(key))).sum()
        }
    }
}

/// The values and the names of compounds that something mentions, as sorted hashes.
#[derive(Default)]
pub(super) struct Mentions(Vec<u64>);

impl Mentions {
    pub fn of_pattern<'a>(arguments: impl IntoIterator<Item = &'a Term>) -> Self {
        let mut mentions = Self::default();
        arguments.into_iter().for_each(|argument| mentions.add_term(argument));
        mentions.sorted()
    }

    pub fn of_utterance(Utterance { conversation, speaker, addressee, points, .. }: &Utterance) -> Self {
        let mut mentions = Self::default();
        let heading = [conversation, speaker, addressee].map(|name| Value::from(name.clone()));
        heading.into_iter().chain(points.iter().map(Point::to_value)).for_each(|value| mentions.add_value(&value));
        mentions.sorted()
    }

    pub fn of_row(row: &[Value]) -> Self {
        let mut mentions = Self::default();
        row.iter().for_each(|value| mentions.add_value(value));
        mentions.sorted()
    }

    fn sorted(mut self) -> Self {
        self.0.sort_unstable();
        self.0.dedup();
        self
    }

    fn add(&mut self, thing: impl Hash) {
        self.0.push(FixedState::default().hash_one(thing));
    }

    fn add_term(&mut self, term: &Term) {
        match term {
            Term::Var(_) => {}
            Term::Value(value) => self.add_value(value),
            Term::Compound(name, parts) => {
                self.add(name.as_str());
                parts.iter().for_each(|part| self.add_term(part));
            }
            Term::List(items, _) => items.iter().for_each(|item| self.add_term(item)),
            Term::Record(fields, _) => fields.iter().for_each(|(_, field)| self.add_term(field)),
        }
    }

    fn add_value(&mut self, value: &Value) {
        self.add(value);
        value.as_compound().into_iter().for_each(|(name, _)| self.add(name));
        parts(value).into_iter().for_each(|part| self.add_value(part));
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    /// How many the two have in common. It takes a look for each mention of the smaller.
    pub fn shared_with(&self, other: &Self) -> usize {
        let (fewer, more) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        fewer.0.iter().filter(|mention| more.0.binary_search(mention).is_ok()).count()
    }
}
