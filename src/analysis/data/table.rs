//! The rows of a data file, held compactly until an engine interns them.

use std::ops::Range;
use std::sync::Arc;

use crate::syntax::tree::DataColumn;
use crate::syntax::{Diagnostic, Source, SourceId, Span};
use crate::values::{Number, Value};

/// A file with this many bad rows has something else wrong with it.
const MOST_PROBLEMS: usize = 10;

#[derive(Debug)]
pub(crate) struct DataTable {
    source: SourceId,
    arity: usize,
    /// Row after row.
    cells: Vec<Cell>,
    texts: String,
    /// Where each row starts in the source.
    starts: Vec<u32>,
}

#[derive(Debug)]
pub(crate) enum Cell {
    /// A part of the table's own text.
    Text(Range<u32>),
    Number(Number),
    Other(Box<Value>),
}

impl DataTable {
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn row(&self, position: usize) -> &[Cell] {
        &self.cells[position * self.arity..][..self.arity]
    }

    #[inline]
    pub fn text(&self, range: &Range<u32>) -> &str {
        &self.texts[range.start as usize..range.end as usize]
    }

    pub fn values(&self, position: usize) -> Vec<Value> {
        let value = |cell: &Cell| match cell {
            Cell::Text(range) => self.text(range).into(),
            Cell::Number(number) => number.clone().into(),
            Cell::Other(value) => Value::clone(value),
        };
        self.row(position).iter().map(value).collect()
    }

    pub fn span(&self, position: usize) -> Span {
        Span { source: self.source, start: self.starts[position], end: self.starts[position] }
    }
}

/// A table that is being read, and what has been wrong with it.
pub(super) struct Builder<'a> {
    pub columns: &'a [DataColumn],
    table: DataTable,
    source: &'a Arc<Source>,
    problems: Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    pub fn new(columns: &'a [DataColumn], id: SourceId, source: &'a Arc<Source>) -> Self {
        let (cells, texts, starts) = Default::default();
        let table = DataTable { source: id, arity: columns.len(), cells, texts, starts };
        Self { columns, table, source, problems: Vec::new() }
    }

    #[inline]
    pub fn start_row(&mut self, offset: usize) {
        self.table.starts.push(offset as u32);
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) {
        let start = self.table.texts.len() as u32;
        self.table.texts.push_str(text);
        self.table.cells.push(Cell::Text(start..self.table.texts.len() as u32));
    }

    #[inline]
    pub fn push(&mut self, value: Value) {
        match value {
            Value::Text(text) => self.push_text(&text),
            Value::Number(number) => self.table.cells.push(Cell::Number(number)),
            other => self.table.cells.push(Cell::Other(other.into())),
        }
    }

    /// Notes a problem with these bytes of the source.
    #[cold]
    pub fn refuse(&mut self, place: Range<usize>, message: String, help: Option<String>) {
        let span = Span { source: self.table.source, start: place.start as u32, end: place.end as u32 };
        let problem = Diagnostic::error("bad_data", message).at(self.source, span);
        self.problems.push(help.into_iter().fold(problem, Diagnostic::help));
    }

    pub fn has_given_up(&self) -> bool {
        self.problems.len() >= MOST_PROBLEMS
    }

    pub fn finish(self) -> Result<DataTable, Vec<Diagnostic>> {
        if self.problems.is_empty() { Ok(self.table) } else { Err(self.problems) }
    }
}

/// The positions of the headers that a column's name picks. One that is spelt the same wins. Otherwise case, spaces and
/// punctuation do not count, so `UnitPrice` picks `unit price`.
pub(super) fn headers_for<'h>(column: &DataColumn, headers: impl Iterator<Item = &'h str> + Clone) -> Vec<usize> {
    let plain =
        |name: &str| name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let positions = |is_it: &dyn Fn(&str) -> bool| -> Vec<usize> {
        headers.clone().enumerate().filter(|(_, header)| is_it(header)).map(|(position, _)| position).collect()
    };
    let (same, wanted) = (positions(&|header| header.trim() == column.name.text), plain(&column.name.text));
    if same.is_empty() && !wanted.is_empty() { positions(&|header| plain(header) == wanted) } else { same }
}
