//! Answers as CSV, in which a reader can tell text from a number, and a spreadsheet takes no text for a formula.

use std::io::{self, Write};

use spondeo::internal::Escaped;
use spondeo::{Answers, Value};

/// A spreadsheet computes a cell that starts with one of these, even in quotes.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// On a terminal, control characters are written as escapes.
pub fn write(out: &mut impl Write, answers: &Answers, is_terminal: bool) -> io::Result<()> {
    if answers.variables().is_empty() {
        return writeln!(out, "holds\n{}", !answers.is_empty());
    }
    writeln!(out, "{}", answers.variables().join(","))?;
    for answer in answers.iter() {
        let row = answer.values().map(cell).collect::<io::Result<Vec<_>>>()?.join(",");
        if is_terminal { writeln!(out, "{}", Escaped(&row)) } else { writeln!(out, "{row}") }?;
    }
    Ok(())
}

fn cell(value: &Value) -> io::Result<String> {
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    Ok(match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::Text(text) if text.trim_start().starts_with(FORMULA_SIGNS) => quoted(&format!("'{text}")),
        Value::Text(text) => quoted(text),
        other => quoted(&serde_json::to_string(other)?),
    })
}
