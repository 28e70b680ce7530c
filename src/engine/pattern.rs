//! Compiled terms, which take values apart and put them together.

use super::fault::Outcome;
use super::terms::{Id, Ids, Terms};

/// A place in the frame of a running plan. The first are the rule's variables, in their order.
pub(super) type Register = usize;

#[derive(Clone, Debug)]
pub(super) enum Pattern {
    Any,
    Bind(Register),
    Same(Register),
    Exactly(Id),
    Parts(Id, Vec<Pattern>),
    /// `[a, b | Rest]`. This and the next are only ever built; they are matched [`Part`] by part.
    Prepend(Vec<Pattern>, Box<Pattern>),
    /// `{key: Value}`, which is a compound if the value is a list.
    OnlyField(Id, Box<Pattern>),
}

impl Pattern {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn matches(&self, id: Id, frame: &mut [Id], terms: &Terms) -> bool {
        match self {
            Self::Any => true,
            Self::Bind(register) => {
                frame[*register] = id;
                true
            }
            Self::Same(register) => frame[*register] == id,
            Self::Exactly(wanted) => *wanted == id,
            Self::Parts(tag, patterns) => parts_match(*tag, patterns, id, frame, terms),
            Self::Prepend(..) | Self::OnlyField(..) => false,
        }
    }

    /// The value that this spells, interned. A list cannot be built on a rest that is no list.
    #[inline(always)]
    pub fn build(&self, frame: &[Id], terms: &mut Terms) -> Outcome<Option<Id>> {
        match self {
            Self::Same(register) => Ok(Some(frame[*register])),
            Self::Exactly(id) => Ok(Some(*id)),
            _ => self.build_parts(frame, terms),
        }
    }

    #[inline(never)]
    fn build_parts(&self, frame: &[Id], terms: &mut Terms) -> Outcome<Option<Id>> {
        let mut parts = Ids::new();
        let (patterns, last) = match self {
            Self::Parts(_, patterns) => (patterns.as_slice(), None),
            Self::Prepend(patterns, rest) => (patterns.as_slice(), Some(&**rest)),
            Self::OnlyField(_, field) => (&[][..], Some(&**field)),
            _ => return Ok(None),
        };
        for pattern in patterns.iter().chain(last) {
            let Some(part) = pattern.build(frame, terms)? else { return Ok(None) };
            parts.push(part);
        }
        if let Self::Parts(tag, _) = self {
            return terms.make(*tag, &parts).map(Some);
        }
        let list = terms.parts(parts[patterns.len()], Id::LIST).map(Ids::from);
        match (self, list) {
            (Self::OnlyField(key, _), Some(items)) => terms.make(*key, &items).map(Some),
            (Self::OnlyField(key, _), None) => {
                terms.make(Id::LIST, &[*key]).and_then(|keys| terms.make(keys, &parts)).map(Some)
            }
            (_, Some(rest)) => terms.make(Id::LIST, &[&parts[..patterns.len()], &rest].concat()).map(Some),
            (_, None) => Ok(None),
        }
    }

    /// The value that this spells, if it is interned already.
    #[inline(always)]
    pub fn lookup(&self, frame: &[Id], terms: &Terms) -> Option<Id> {
        match self {
            Self::Same(register) => Some(frame[*register]),
            Self::Exactly(id) => Some(*id),
            Self::Parts(tag, patterns) => lookup_parts(*tag, patterns, frame, terms),
            _ => None,
        }
    }
}

#[inline(never)]
fn parts_match(tag: Id, patterns: &[Pattern], id: Id, frame: &mut [Id], terms: &Terms) -> bool {
    let Some(parts) = terms.parts(id, tag).filter(|parts| parts.len() == patterns.len()) else { return false };
    (0..parts.len()).all(|position| patterns[position].matches(parts[position], frame, terms))
}

#[inline(never)]
fn lookup_parts(tag: Id, patterns: &[Pattern], frame: &[Id], terms: &Terms) -> Option<Id> {
    terms.lookup(tag, &patterns.iter().map(|pattern| pattern.lookup(frame, terms)).collect::<Option<Ids>>()?)
}

/// The patterns of a row's columns, sorted by sort so that the common ones need no dispatch.
#[derive(Clone, Debug, Default)]
pub(super) struct RowPattern {
    pub binds: Vec<(usize, Register)>,
    pub others: Vec<(usize, Pattern)>,
    pub checks: Vec<(usize, Register)>,
}

impl RowPattern {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn matches(&self, row: &[Id], frame: &mut [Id], terms: &Terms) -> bool {
        for &(column, register) in &self.binds {
            frame[register] = row[column];
        }
        for (column, pattern) in &self.others {
            if !pattern.matches(row[*column], frame, terms) {
                return false;
            }
        }
        self.checks.iter().all(|&(column, register)| frame[register] == row[column])
    }
}

/// A part of a list or record whose pattern does not give its whole layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Item(usize),
    /// What follows this many items.
    Rest(usize),
    Field(Id),
    OnlyField(Id),
    /// The value itself, if it has fields.
    Whole,
}

impl Part {
    pub fn of(self, id: Id, terms: &mut Terms) -> Outcome<Option<Id>> {
        let Some((tag, parts)) = terms.unpack(id) else { return Ok(None) };
        let list: Ids = match self {
            Self::Item(position) => return Ok(parts.get(position).copied().filter(|_| tag == Id::LIST)),
            Self::Whole => return Ok((tag != Id::LIST).then_some(id)),
            Self::Rest(count) if tag == Id::LIST && count <= parts.len() => parts[count..].into(),
            // The compound `items(a, b)` is the record `{items: [a, b]}`.
            Self::Field(key) | Self::OnlyField(key) if tag == key => parts.into(),
            Self::Field(key) | Self::OnlyField(key) if parts.len() == 1 || matches!(self, Self::Field(_)) => {
                let keys = terms.parts(tag, Id::LIST).unwrap_or_default();
                return Ok(keys.iter().position(|&known| known == key).map(|position| parts[position]));
            }
            _ => return Ok(None),
        };
        terms.make(Id::LIST, &list).map(Some)
    }
}
