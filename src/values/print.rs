//! Values as rules and transcripts spell them. What is printed reads back equal, and is safe on a terminal.

use std::fmt::{self, Display, Formatter, Write};

use super::Value;

#[inline]
pub(crate) fn starts_variable(first: char) -> bool {
    first == '_' || first.is_uppercase()
}

#[inline]
pub(crate) fn starts_text(first: char) -> bool {
    first.is_alphabetic() && !starts_variable(first)
}

/// Unicode's rule for identifiers lets in the combining marks that many scripts are written with.
#[inline]
pub(crate) fn continues_word(next: char) -> bool {
    if next.is_ascii() {
        next.is_ascii_alphanumeric() || next == '_'
    } else {
        next.is_alphanumeric() || unicode_ident::is_xid_continue(next)
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(starts_text) && text.chars().all(continues_word)
}

/// Whether a character could move the cursor, break the line or reorder the text around it.
fn is_disruptive(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn write_escaped(out: &mut Formatter<'_>, c: char) -> fmt::Result {
    match c {
        '\n' => out.write_str("\\n"),
        '\r' => out.write_str("\\r"),
        '\t' => out.write_str("\\t"),
        _ if is_disruptive(c) => write!(out, "\\u{:04x}", u32::from(c)),
        _ => out.write_char(c),
    }
}

/// Displays free text with its control characters escaped, so that it stays text on one line.
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| write_escaped(out, c))
    }
}

/// Displays text as a value: bare if it is a lower-case word, otherwise in quotes.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a>(pub &'a str);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if is_word(self.0) && !matches!(self.0, "true" | "false" | "null" | "not") {
            return out.write_str(self.0);
        }
        out.write_char('"')?;
        for c in self.0.chars() {
            if matches!(c, '"' | '\\') {
                out.write_char('\\')?;
            }
            write_escaped(out, c)?;
        }
        out.write_char('"')
    }
}

pub(crate) fn write_separated<T: Display>(
    out: &mut Formatter<'_>,
    [open, separator, close]: [&str; 3],
    items: impl IntoIterator<Item = T>,
) -> fmt::Result {
    out.write_str(open)?;
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.write_str(separator)?;
        }
        item.fmt(out)?;
    }
    out.write_str(close)
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if let Some(hole) = self.as_hole().filter(|name| is_word(name)) {
            return write!(out, "?{hole}");
        }
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(truth) => write!(out, "{truth}"),
            Self::Number(number) => write!(out, "{number}"),
            Self::Text(text) => Name(text).fmt(out),
            Self::List(items) => write_separated(out, ["[", ", ", "]"], items),
            Self::Compound(name, arguments) => {
                Name(name).fmt(out)?;
                write_separated(out, ["(", ", ", ")"], arguments)
            }
            Self::Record(record) => {
                let fields = record.fields().iter();
                let fields = fields.map(|(key, value)| fmt::from_fn(move |out| write!(out, "{}: {value}", Name(key))));
                write_separated(out, ["{", ", ", "}"], fields)
            }
        }
    }
}
