//! Queries, and their answers.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Serialize, Serializer};

use super::vocabulary;
use crate::analysis::{Goal, Rules};
use crate::engine::{Id, Rows, Terms};
use crate::syntax::{Diagnostics, Source};
use crate::values::{Text, Value, write_separated};

/// A goal that has been checked against some rules, ready to be asked any number of times.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) goal: Arc<Goal>,
    pub(crate) rules: Rules,
    source: Source,
    parameters: Vec<(Text, Value)>,
    reads_history: bool,
}

impl Query {
    /// Checks a goal: a rule's body, such as `turn(C, Agent), Agent != bob`.
    pub fn new(rules: &Rules, goal: &str) -> Result<Self, Diagnostics> {
        Self::from_source(rules, Source::new("<goal>", goal))
    }

    /// The same, with values for some of the goal's variables. Those are its parameters, and no part of an answer.
    ///
    /// A value is only ever data, so it may come from anyone. A name that the goal lacks is an error.
    pub fn with_parameters(rules: &Rules, goal: &str, parameters: &[(&str, Value)]) -> Result<Self, Diagnostics> {
        let parameters = parameters.iter().map(|(name, value)| ((*name).into(), value.clone()));
        Self::checked(rules, Source::new("<goal>", goal), parameters.collect())
    }

    /// Checks a goal that has a place of its own.
    pub fn from_source(rules: &Rules, source: Source) -> Result<Self, Diagnostics> {
        Self::checked(rules, source, Vec::new())
    }

    fn checked(rules: &Rules, source: Source, parameters: Vec<(Text, Value)>) -> Result<Self, Diagnostics> {
        let goal = rules.goal(source.clone(), &parameters)?;
        let read = goal.body.iter().flat_map(|literal| literal.atoms()).map(|atom| atom.relation);
        let reads_history = vocabulary::history_read_by(&rules.0, read).next().is_some();
        Ok(Self { reads_history, goal: Arc::new(goal), rules: rules.clone(), source, parameters })
    }

    /// This query under some rules. It is checked again if they are not those that it was made for.
    pub(crate) fn under(&self, rules: &Rules) -> Result<Cow<'_, Self>, Diagnostics> {
        if Arc::ptr_eq(&self.rules.0, &rules.0) {
            return Ok(Cow::Borrowed(self));
        }
        Self::checked(rules, self.source.clone(), self.parameters.clone()).map(Cow::Owned)
    }

    /// Whether answering it takes history.
    pub fn reads_history(&self) -> bool {
        self.reads_history
    }
}

/// The distinct answers to a goal, sorted. It displays as one line for each.
#[derive(Clone, Debug)]
pub struct Answers {
    variables: Vec<Text>,
    /// Each value once, sorted. The cells of `rows` are positions in this.
    values: Vec<Value>,
    rows: Rows,
}

impl Answers {
    pub(super) fn new(variables: Vec<Text>, mut rows: Rows, terms: &Terms) -> Self {
        let mut positions: HashMap<Id, usize> = rows.iter().flatten().map(|&id| (id, 0)).collect();
        let mut values: Vec<(Value, Id)> = positions.keys().map(|&id| (terms.value(id), id)).collect();
        values.sort_unstable();
        positions.extend(values.iter().enumerate().map(|(position, (_, id))| (*id, position)));
        rows.renumber(|id| positions[&id]);
        rows.dedup();
        Self { variables, values: values.into_iter().map(|(value, _)| value).collect(), rows }
    }

    /// The goal's variables, in the order in which it names them. Parameters and those that start with `_` are left out.
    pub fn variables(&self) -> &[Text] {
        &self.variables
    }

    /// How many answers there are. A goal with no variables has one if it holds.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether the goal fails.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The answers, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Answer<'_>> {
        self.rows.iter().map(|row| Answer { answers: self, row })
    }

    /// Each answer's values, in the order of [`Answers::variables`].
    pub fn to_rows(&self) -> Vec<Vec<Value>> {
        self.iter().map(|answer| answer.values().cloned().collect()).collect()
    }
}

impl fmt::Display for Answers {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { writeln!(out, "no") } else { self.iter().try_for_each(|answer| writeln!(out, "{answer}")) }
    }
}

impl Serialize for Answers {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.iter())
    }
}

/// One answer. It serializes as an object from variables to values.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    answers: &'a Answers,
    row: &'a [Id],
}

impl<'a> Answer<'a> {
    /// The value of a variable.
    pub fn get(&self, variable: &str) -> Option<&'a Value> {
        self.bindings().find(|(name, _)| *name == variable).map(|(_, value)| value)
    }

    /// The values, in the order of [`Answers::variables`].
    pub fn values(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.row.iter().map(|position| &self.answers.values[position.number()])
    }

    /// Each variable with its value.
    pub fn bindings(&self) -> impl Iterator<Item = (&'a Text, &'a Value)> + use<'a> {
        self.answers.variables.iter().zip(self.values())
    }
}

impl fmt::Display for Answer<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bindings = self.bindings().map(|(name, value)| fmt::from_fn(move |out| write!(out, "{name} = {value}")));
        write_separated(out, [if self.row.is_empty() { "yes" } else { "" }, ", ", ""], bindings)
    }
}

impl fmt::Debug for Answer<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Serialize for Answer<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.bindings())
    }
}
