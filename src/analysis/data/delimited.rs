//! CSV and TSV. The header is the first row that has every wanted column, which also settles what separates the cells.

use std::ops::Range;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::cells::{self, Complaint};
use super::table::{Builder, headers_for};
use crate::syntax::nearest;
use crate::syntax::tree::{ColumnType, DataColumn};
use crate::values::{Name, Value};

const SEPARATORS: [u8; 3] = [b',', b'\t', b';'];
/// A title may stand above the header.
const MOST_ROWS_ABOVE: usize = 20;

/// A file, read as far as one of its rows.
struct Sheet<'a> {
    text: &'a str,
    separator: u8,
    /// Whether the row has a quote. It is known only of those after the header.
    has_quotes: bool,
    reader: Reader<&'a [u8]>,
    row: StringRecord,
}

pub(super) fn read(text: &str, table: &mut Builder<'_>) {
    let mut sheet = header(text, table.columns);
    let (width, has_quotes) = (sheet.row.len(), text.contains('"'));
    let mut positions = Vec::new();
    for column in table.columns {
        let name = &column.name.text;
        match headers_for(column, sheet.row.iter())[..] {
            [position] => positions.push(position),
            [] => {
                let known = sheet.row.iter().take(20).map(|it| Name(it).to_string()).collect::<Vec<_>>().join(", ");
                let help =
                    nearest(name, &sheet.row).map_or(format!("it has {known}"), |it| format!("is it {}?", Name(it)));
                let message = format!("the header has no column `{name}`");
                table.refuse(sheet.place(), message, Some(help).filter(|_| width > 0));
            }
            _ => table.refuse(sheet.place(), format!("the header has several columns `{name}`"), None),
        }
    }
    while positions.len() == table.columns.len() && !table.has_given_up() && sheet.next_row() {
        if sheet.row.iter().all(|cell| trimmed(cell).is_empty()) {
            continue;
        }
        if let Some((what, help)) = sheet.damage(width) {
            table.refuse(sheet.place(), format!("row {} {what}", sheet.row_number()), help);
            continue;
        }
        table.start_row(sheet.start());
        sheet.has_quotes = has_quotes && sheet.written().contains('"');
        for (column, &position) in table.columns.iter().zip(&positions) {
            if let Err((what, help)) = sheet.take(position, column, table) {
                let message = format!("row {}, column `{}`: {what}", sheet.row_number(), column.name);
                table.refuse(sheet.place_of(position), message, help);
            }
        }
    }
}

/// The file at the earliest of the rows that have the most of these columns, whichever separator that takes.
fn header<'a>(text: &'a str, columns: &[DataColumn]) -> Sheet<'a> {
    let mut best = ((0, 0), SEPARATORS[0], 1);
    for separator in SEPARATORS {
        let mut sheet = Sheet::new(text, separator);
        for rows in 1..=MOST_ROWS_ABOVE {
            let found =
                |sheet: &Sheet<'_>| columns.iter().filter(|it| !headers_for(it, sheet.row.iter()).is_empty()).count();
            let merit = (if sheet.next_row() { found(&sheet) } else { break }, MOST_ROWS_ABOVE - rows);
            best = if merit > best.0 { (merit, separator, rows) } else { best };
        }
    }
    let mut sheet = Sheet::new(text, best.1);
    (0..best.2).for_each(|_| _ = sheet.next_row());
    sheet
}

#[inline]
fn trimmed(cell: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_plain(cell.as_bytes().first()) && is_plain(cell.as_bytes().last()) { cell } else { cell.trim() }
}

impl<'a> Sheet<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let reader =
            ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
        Self { text, separator, has_quotes: false, reader, row: StringRecord::new() }
    }

    /// Reading cannot fail, since the text is UTF-8 in memory and a row may have any length.
    #[inline]
    fn next_row(&mut self) -> bool {
        self.reader.read_record(&mut self.row).unwrap_or(false)
    }

    /// Adds one cell of the row to the table.
    #[inline]
    fn take(&self, position: usize, column: &DataColumn, table: &mut Builder<'_>) -> Result<(), Complaint> {
        let cell = self.row.get(position);
        let text = cell.map(trimmed).unwrap_or_default();
        match (cell, column.takes) {
            _ if column.may_be_null && (text.is_empty() || text == "null" && !self.is_in_quotes(text)) => {
                table.push(Value::Null)
            }
            (None, _) => return Err(("the row ends before it".into(), None)),
            _ if self.has_quotes
                && !self.written().contains(text)
                && !self.is_in_quotes(text)
                && !cell.is_some_and(|it| self.is_in_quotes(it)) =>
            {
                let help = "put the whole cell in quotes, and write each quote within it twice";
                return Err(("it goes on after its closing quote".into(), Some(help.into())));
            }
            (Some(cell), ColumnType::Text) if text.len() == cell.len() || self.is_in_quotes(cell) => {
                table.push_text(cell)
            }
            (_, ColumnType::Text) if text.starts_with('"') => {
                return Err((
                    "a space before its quote makes that a part of the text".into(),
                    Some("remove the space".into()),
                ));
            }
            _ if text.is_empty() && column.takes != ColumnType::Text => {
                let help = format!("if that is allowed, write `{}: {} or null`", column.name, column.takes.name());
                return Err(("it is empty".into(), Some(help)));
            }
            _ => table.push(cells::parse(text, column.takes, self.separator == b';')?),
        }
        Ok(())
    }

    /// What shows that the row's cells are not where their headers are.
    #[inline]
    fn damage(&self, width: usize) -> Option<Complaint> {
        if self.row.len() > width && self.row.iter().skip(width).any(|cell| !trimmed(cell).is_empty()) {
            let help = format!("a cell with {:?} in it goes in quotes", char::from(self.separator));
            return Some(("has more cells than the header".into(), Some(help)));
        }
        let lines = self.reader.position().line() - self.row.position()?.line();
        let may_be_open = lines > 1 || self.reader.position().byte() as usize == self.text.len();
        let is_open = || self.row.as_slice().contains('\n') && self.written().matches('"').count() % 2 == 1;
        (may_be_open && is_open()).then(|| ("opens a quote that it does not close".into(), None))
    }

    /// Where the row starts, after any empty lines.
    #[inline]
    fn start(&self) -> usize {
        let start = self.row.position().map_or(0, |it| it.byte() as usize);
        start + self.text.as_bytes()[start..].iter().take_while(|&&byte| byte == b'\n').count()
    }

    fn written(&self) -> &str {
        self.text.get(self.start()..self.reader.position().byte() as usize).unwrap_or_default()
    }

    fn is_in_quotes(&self, cell: &str) -> bool {
        self.written().contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
    }

    /// The first line of the row.
    fn place(&self) -> Range<usize> {
        self.start()..self.start() + self.written().lines().next().map_or(0, str::len)
    }

    /// The cell at a position or, if that is not written as it reads, the row.
    fn place_of(&self, position: usize) -> Range<usize> {
        let next = |last: Range<usize>, cell: &str| {
            let start = last.end + self.written()[last.end..].find(cell)?;
            Some(start..start + cell.len())
        };
        let found = self.row.iter().take(position + 1).try_fold(0..0, next).filter(|it| !it.is_empty());
        found.map_or_else(|| self.place(), |cell| self.start() + cell.start..self.start() + cell.end)
    }

    /// As a spreadsheet counts: an empty line is a row, and a line break within a cell is not.
    fn row_number(&self) -> usize {
        let before = &self.text[..self.start()];
        let mut earlier = Self::new(before, self.separator);
        let within_cells =
            std::iter::from_fn(|| earlier.next_row().then(|| earlier.row.as_slice().matches('\n').count()));
        1 + before.matches('\n').count() - within_cells.sum::<usize>()
    }
}
