//! What proposals are about: one operation on a commitment, or a list of them that is taken whole.
//!
//! Each has one spelling, so rules never see two values for one proposal. A list is sorted and has no repeats, a list
//! of one is that operation, empty terms are none, and a time or a duration in the terms is a number.

use super::handle::Handle;
use crate::values::{Text, Value, parse_duration, parse_time};

/// What an operation does to a commitment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verb {
    /// Adopt.
    Add,
    /// Discharge.
    Delete,
    /// End it as performed.
    Done,
}

impl Verb {
    /// `add`, `delete` or `done`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Delete => "delete",
            Self::Done => "done",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        [Self::Add, Self::Delete, Self::Done].into_iter().find(|verb| verb.name() == name)
    }
}

/// An operation on a commitment. In a list it is the first leg, and has the others in `rest`.
///
/// ```
/// # use spondeo::{Operation, Value};
/// let haul = Operation::add("carrier", "shipper", "haul").on("{due: 3600}".parse()?);
/// let deal = Operation::add("shipper", "carrier", "pay").and(haul);
/// assert_eq!(deal.to_string(), "[add(carrier, shipper, haul, {due: 3600}), add(shipper, carrier, pay)]");
/// # Ok::<(), spondeo::Diagnostics>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operation {
    /// Add, delete or done.
    pub verb: Verb,
    /// Who owes.
    pub debtor: Text,
    /// Who is owed.
    pub creditor: Text,
    /// What is owed.
    pub action: Value,
    /// The terms of an `add`, if it has any.
    pub terms: Option<Box<Value>>,
    /// The other legs of a list. None of them has a rest of its own.
    pub rest: Vec<Operation>,
    /// If present, this stands for the debtor, the creditor and the action, which are then empty.
    pub handle: Option<Box<Handle>>,
}

impl Operation {
    /// `add(debtor, creditor, action)`
    pub fn add(debtor: impl Into<Text>, creditor: impl Into<Text>, action: impl Into<Value>) -> Self {
        let (debtor, creditor, action) = (debtor.into(), creditor.into(), action.into());
        Self { verb: Verb::Add, debtor, creditor, action, terms: None, rest: Vec::new(), handle: None }
    }

    /// `delete(debtor, creditor, action)`
    pub fn delete(debtor: impl Into<Text>, creditor: impl Into<Text>, action: impl Into<Value>) -> Self {
        Self { verb: Verb::Delete, ..Self::add(debtor, creditor, action) }
    }

    /// `done(debtor, creditor, action)`
    pub fn done(debtor: impl Into<Text>, creditor: impl Into<Text>, action: impl Into<Value>) -> Self {
        Self { verb: Verb::Done, ..Self::add(debtor, creditor, action) }
    }

    /// The open proposal that has this handle.
    pub fn proposed_as(handle: Handle) -> Self {
        Self::on_held(Verb::Add, handle)
    }

    /// The `done` or the `delete` of the commitment that has this handle.
    pub fn on_held(verb: Verb, handle: Handle) -> Self {
        Self { verb, handle: Some(handle.into()), ..Self::add("", "", Value::Null) }
    }

    /// The same `add`, on terms such as `{due: 3600}`. Other operations take none, and stay as they are.
    pub fn on(self, terms: Value) -> Self {
        Self { terms: spelt(terms).filter(|_| self.verb == Verb::Add).map(Box::new), ..self }
    }

    /// The list of this operation's legs and another's.
    pub fn and(self, other: Self) -> Self {
        Self::list([self.clone(), other]).unwrap_or(self)
    }

    /// The list of all these operations' legs, unless there are none.
    pub fn list(operations: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut legs = Vec::new();
        for mut first in operations {
            legs.append(&mut first.rest);
            legs.push(first);
        }
        legs.sort_by_cached_key(Self::leg_value);
        legs.dedup();
        let mut legs = legs.into_iter();
        legs.next().map(|first| Self { rest: legs.collect(), ..first })
    }

    /// Its legs. The `rest` of each is no part of that leg.
    pub fn legs(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.rest)
    }

    /// Whether it is one `add` or `delete` with no terms, which is all that the papers have.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.verb != Verb::Done && self.terms.is_none() && self.rest.is_empty() && self.handle.is_none()
    }

    /// The operation as rules see it.
    pub fn to_value(&self) -> Value {
        let mut legs: Vec<_> = self.legs().map(Self::leg_value).collect();
        legs.sort();
        legs.dedup();
        if legs.len() == 1 { legs.remove(0) } else { Value::List(legs) }
    }

    fn leg_value(&self) -> Value {
        if let Some(handle) = self.handle.as_deref() {
            let name = Value::from(handle.clone());
            return if handle.is_of_proposal() { name } else { Value::compound(self.verb.name(), [name]) };
        }
        let parts = [self.debtor.clone().into(), self.creditor.clone().into(), self.action.clone()];
        Value::compound(self.verb.name(), parts.into_iter().chain(self.spelt_terms()))
    }

    /// The terms of its first leg, even if whoever built it spelt them otherwise.
    pub(super) fn spelt_terms(&self) -> Option<Value> {
        self.terms.as_deref().filter(|_| self.verb == Verb::Add).cloned().and_then(spelt)
    }

    /// The rows of `utters_term`: for each field of each leg's terms, those terms, its name and its value.
    pub(crate) fn term_fields(&self) -> Vec<[Value; 3]> {
        let mut rows = Vec::new();
        for terms in self.legs().filter_map(Self::spelt_terms) {
            let Value::Record(record) = &terms else { continue };
            rows.extend(
                record.fields().iter().map(|(name, value)| [terms.clone(), name.clone().into(), value.clone()]),
            );
        }
        rows
    }

    /// The operation that a value spells, if it spells one.
    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::List(legs) => Self::list(legs.iter().map(Self::from_leg).collect::<Option<Vec<_>>>()?),
            Value::Text(name) => name.parse().ok().filter(Handle::is_of_proposal).map(Self::proposed_as),
            leg => Self::from_leg(leg),
        }
    }

    fn from_leg(value: &Value) -> Option<Self> {
        if let (verb, [Value::Text(name)]) = value.as_compound()? {
            let handle = name.parse().ok().filter(|handle: &Handle| !handle.is_of_proposal())?;
            return Some(Self::on_held(Verb::named(verb).filter(|&verb| verb != Verb::Add)?, handle));
        }
        let (verb, [Value::Text(debtor), Value::Text(creditor), action, terms @ ..]) = value.as_compound()? else {
            return None;
        };
        let leg = Self { verb: Verb::named(verb)?, ..Self::add(debtor.clone(), creditor.clone(), action.clone()) };
        match terms {
            [] => Some(leg),
            [terms] if leg.verb == Verb::Add => Some(leg.on(terms.clone())),
            _ => None,
        }
    }
}

/// Terms in their one spelling, or `None` if they are empty. What is wrong with them is left for the rules to say.
fn spelt(terms: Value) -> Option<Value> {
    let Value::Record(record) = &terms else { return (terms != Value::Null).then_some(terms) };
    let given = record.fields().iter().filter(|(_, value)| *value != Value::Null);
    let fields = given.map(|(name, value)| {
        let seconds = value.as_text().and_then(|text| match name.as_str() {
            "due" => parse_time(text).ok(),
            "within" | "confirm_within" => parse_duration(text),
            _ => None,
        });
        (name.clone(), seconds.map_or_else(|| value.clone(), Value::from))
    });
    let fields: Vec<_> = fields.collect();
    (!fields.is_empty()).then(|| Value::record(fields))
}
