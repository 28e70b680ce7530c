//! Values, and the kinds that they come in.

use std::collections::BTreeMap;
use std::fmt;

use super::number::Number;

/// A string. Short ones are held inline.
pub type Text = compact_str::CompactString;

/// The deepest nesting that any reader accepts, which keeps every recursion over a value within the stack.
pub const MAX_DEPTH: usize = 250;

/// A value. Values are totally ordered: first by kind, in the order below, then by content.
///
/// ```
/// # use spondeo::Value;
/// let action = Value::compound("deliver", ["book".into(), 3.into()]);
/// assert_eq!(action.to_string(), "deliver(book, 3)");
/// assert_eq!(serde_json::to_string(&action)?, r#"{"deliver":["book",3]}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An exact number.
    Number(Number),
    /// `bob` or `"Zoë O'Neil"`.
    Text(Text),
    /// `[a, b]`.
    List(Vec<Value>),
    /// `deliver(book, 3)`.
    Compound(Text, Vec<Value>),
    /// `{seats: 2, to: paris}`. Built by [`Value::record`].
    Record(Record),
}

/// The fields of a record, sorted by key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Record(Vec<(Text, Value)>);

impl Record {
    /// The fields, sorted by key.
    pub fn fields(&self) -> &[(Text, Value)] {
        &self.0
    }

    pub(crate) fn into_fields(self) -> Vec<(Text, Value)> {
        self.0
    }
}

/// What sort of value something is. Only values of one kind can be compared with `<`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// `null`, `true` or `false`.
    Constant,
    /// A number.
    Number,
    /// Text.
    Text,
    /// A list.
    List,
    /// A compound.
    Compound,
    /// A record.
    Record,
}

impl Kind {
    pub(crate) const ALL: [Self; 6] =
        [Self::Constant, Self::Number, Self::Text, Self::List, Self::Compound, Self::Record];

    /// The word that follows `is` in a rule.
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Number => "number",
            Self::Text => "text",
            Self::List => "list",
            Self::Compound => "compound",
            Self::Record => "record",
        }
    }
}

impl Value {
    /// The compound `name(arguments...)`.
    pub fn compound(name: impl Into<Text>, arguments: impl IntoIterator<Item = Value>) -> Self {
        Self::Compound(name.into(), arguments.into_iter().collect())
    }

    /// A record. Of two fields with one key the later counts; `{items: [a, b]}` is the compound `items(a, b)`.
    pub fn record<K: Into<Text>>(fields: impl IntoIterator<Item = (K, Value)>) -> Self {
        let sorted: BTreeMap<Text, Value> = fields.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let mut fields: Vec<_> = sorted.into_iter().collect();
        match fields.as_mut_slice() {
            [(name, Self::List(items))] => Self::Compound(std::mem::take(name), std::mem::take(items)),
            _ => Self::Record(Record(fields)),
        }
    }

    /// `?name`: a place in a template, for an agent to fill.
    pub fn hole(name: impl Into<Text>) -> Self {
        Self::compound("?", [Self::Text(name.into())])
    }

    /// The name, if this is a hole.
    pub fn as_hole(&self) -> Option<&str> {
        if let ("?", [Self::Text(name)]) = self.as_compound()? { Some(name) } else { None }
    }

    /// The kind of this value.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Null | Self::Bool(_) => Kind::Constant,
            Self::Number(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::List(_) => Kind::List,
            Self::Compound(..) => Kind::Compound,
            Self::Record(_) => Kind::Record,
        }
    }

    /// The text, if this is text.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The number, if this is one.
    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// The name and arguments, if this is a compound.
    pub fn as_compound(&self) -> Option<(&str, &[Value])> {
        if let Self::Compound(name, arguments) = self { Some((name, arguments)) } else { None }
    }

    /// Text as it is, and any other value as a rule would spell it.
    pub fn to_plain_text(&self) -> Text {
        self.clone().into_plain_text()
    }

    pub(crate) fn into_plain_text(self) -> Text {
        match self {
            Self::Text(text) => text,
            other => compact_str::format_compact!("{other}"),
        }
    }
}

macro_rules! value_from {
    ($variant:ident: $($source:ty),+) => {$(
        impl From<$source> for Value {
            fn from(content: $source) -> Self {
                Self::$variant(content.into())
            }
        }
    )+};
}

value_from!(Bool: bool);
value_from!(Number: Number, i32, i64, u64);
value_from!(Text: Text, &str, String);
value_from!(List: Vec<Value>);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(content: Option<T>) -> Self {
        content.map_or(Self::Null, Into::into)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
