//! Text that is ready to be drawn: safe, wrapped, and measured without knowing the reader's fonts.

use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthChar;

use crate::values::Escaped;

/// The height of a line, in pixels.
pub(super) const LINE: i32 = 16;

/// One piece of text is cut short after this many lines.
const MOST_LINES: usize = 12;

/// Unlike spaces, this survives in both formats.
const HANGING_INDENT: &str = "\u{a0}\u{a0}";

const LEFT_TO_RIGHT_MARK: char = '\u{200e}';

#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    pub lines: Vec<String>,
}

impl Block {
    pub fn new(text: impl ToString, columns: usize) -> Self {
        let text: String = text.to_string().chars().take(4 * MOST_LINES * columns).collect();
        let text = in_written_order(&Escaped(&text).to_string());
        let options =
            Options::new(columns).subsequent_indent(HANGING_INDENT).word_splitter(WordSplitter::NoHyphenation);
        let mut lines: Vec<String> = textwrap::wrap(&text, options).into_iter().map(String::from).collect();
        if lines.len() > MOST_LINES {
            lines.truncate(MOST_LINES);
            lines[MOST_LINES - 1].push('…');
        }
        Self { lines }
    }

    /// Several pieces of text, each from a new line.
    pub fn of_all(texts: impl IntoIterator<Item = impl ToString>, columns: usize) -> Self {
        Self { lines: texts.into_iter().flat_map(|text| Self::new(text, columns).lines).collect() }
    }

    pub fn width(&self) -> i32 {
        self.lines.iter().map(|line| width(line)).max().unwrap_or(0)
    }

    pub fn height(&self) -> i32 {
        LINE * self.lines.len() as i32
    }
}

/// The pixels that a line takes in a 12-pixel monospaced font. Other scripts come from other fonts, and get more.
pub(super) fn width(line: &str) -> i32 {
    let quarters = |c: char| match (c, c.width().unwrap_or(0)) {
        (_, 0) => 0,
        (..'\u{900}', _) => 29,
        ('\u{900}'..'\u{e00}', _) => 52,
        (_, 1) => 44,
        _ => 60,
    };
    (line.chars().map(quarters).sum::<i32>() + 3) / 4
}

/// Keeps terms in their order. Left alone, two names in Hebrew or Arabic would swap places, debtor with creditor.
fn in_written_order(text: &str) -> String {
    let is_right_to_left = |c| {
        matches!(c, '\u{590}'..'\u{900}' | '\u{200f}' | '\u{fb1d}'..'\u{fe00}' | '\u{fe70}'..'\u{ff00}')
            || matches!(c, '\u{10800}'..'\u{11000}' | '\u{1e800}'..'\u{1f000}')
    };
    let (mut ordered, mut is_open, mut is_quoted, mut is_escaped) = (String::new(), false, false, false);
    for c in text.chars() {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if is_open && !is_quoted && c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_' {
            ordered.push(LEFT_TO_RIGHT_MARK);
            is_open = false;
        }
        is_open |= is_right_to_left(c);
        ordered.push(c);
    }
    ordered
}
