//! Operations and terms, taken apart.

use spondeo::Value;

/// The rules that the model stands for, beside `deals`.
pub const SETTING: &str = "import deals. reported action survey. speaks_for(ann, firm).";
pub const REPORTED: &str = "survey";
pub const SPEAKS_FOR: (&str, &str) = ("ann", "firm");
pub const DEFAULT_CONFIRM_WITHIN: i64 = 14 * 24 * 60 * 60;

/// A commitment, without its terms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Debt {
    pub debtor: String,
    pub creditor: String,
    pub action: Value,
}

impl Debt {
    /// The head and the commitment of a value such as `done(D, C, A)`, with any further arguments.
    pub fn within(value: &Value) -> Option<(&str, Self, &[Value])> {
        let (head, [debtor, creditor, action, rest @ ..]) = value.as_compound()? else { return None };
        let (debtor, creditor) = (debtor.as_text()?.into(), creditor.as_text()?.into());
        Some((head, Self { debtor, creditor, action: action.clone() }, rest))
    }

    pub fn columns(&self) -> [Value; 3] {
        [self.debtor.as_str().into(), self.creditor.as_str().into(), self.action.clone()]
    }

    pub fn under(&self, head: &str) -> Value {
        Value::compound(head, self.columns())
    }

    pub fn is_to(&self, act: &str) -> bool {
        matches!(self.action.as_compound(), Some((head, [_])) if head == act)
    }

    /// It has the form of what Policy 4 adds.
    pub fn is_duty(&self) -> bool {
        matches!(self.action.as_compound(), Some(("propose", [it])) if matches!(Debt::within(it), Some(("delete", ..))))
    }

    /// The commitment that Policy 4 adds for this one.
    pub fn duty(&self) -> Self {
        Self { action: Value::compound("propose", [self.under("delete")]), ..self.clone() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    pub due: Option<i64>,
    pub within: Option<i64>,
    pub when: Option<(String, Debt)>,
    pub is_optional: bool,
    pub confirm_within: Option<i64>,
    /// A term is unknown or of the wrong kind.
    pub is_malformed: bool,
}

impl Terms {
    fn read(value: &Value) -> Self {
        let Value::Record(record) = value else { return Self { is_malformed: true, ..Self::default() } };
        let mut terms = Self::default();
        for (name, value) in record.fields() {
            match (name.as_str(), value, Debt::within(value)) {
                ("due", Value::Number(time), _) => terms.due = time.as_i64(),
                ("within", Value::Number(seconds), _) => terms.within = seconds.as_i64(),
                ("confirm_within", Value::Number(seconds), _) => terms.confirm_within = seconds.as_i64(),
                ("optional", Value::Bool(is_optional), _) => terms.is_optional = *is_optional,
                ("when", _, Some((event @ ("done" | "breached" | "released" | "cancelled"), debt, []))) => {
                    terms.when = Some((event.into(), debt))
                }
                _ => terms.is_malformed = true,
            }
        }
        terms
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    Add(Terms),
    Delete,
    Done,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Leg {
    pub verb: Verb,
    pub debt: Debt,
}

pub fn legs(operation: &Value) -> Vec<Leg> {
    let leg = |value| {
        let (head, debt, terms) = Debt::within(value).unwrap();
        let verb = match head {
            "add" => Verb::Add(terms.first().map(Terms::read).unwrap_or_default()),
            "delete" => Verb::Delete,
            _ => Verb::Done,
        };
        Leg { verb, debt }
    };
    operation.as_list().unwrap_or(std::slice::from_ref(operation)).iter().map(leg).collect()
}

/// The operation is one that `pfp` has.
pub fn is_plain(operation: &Value) -> bool {
    matches!(Debt::within(operation), Some(("add" | "delete", _, [])))
}

pub fn adds(legs: &[Leg], debt: &Debt) -> bool {
    legs.iter().any(|leg| leg.debt == *debt && matches!(leg.verb, Verb::Add(_)))
}

pub fn deletes(legs: &[Leg], debt: &Debt) -> bool {
    legs.iter().any(|leg| leg.debt == *debt && leg.verb == Verb::Delete)
}

pub fn names(legs: &[Leg], debt: &Debt) -> bool {
    legs.iter().any(|leg| leg.debt == *debt)
}

/// The commitment that a proposal claims, if it is a claim.
pub fn claimed(proposer: &str, operation: &Value) -> Option<Debt> {
    Debt::within(operation).filter(|(head, debt, _)| *head == "done" && debt.debtor == proposer).map(|it| it.1)
}
