//! Lines gathered into whole entries.

use spondeo::internal::Typed;
use spondeo::internal::editor::Typing;

/// An entry that has not ended after this many lines is taken as it is, and so gets its error.
const MOST_READINGS: usize = 1000;

/// Something typed, on one line or several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub text: String,
    /// The line of the input on which it starts.
    pub line: usize,
}

pub struct Gatherer {
    pending: Option<Input>,
    /// How often the pending entry has been read to see whether it has ended.
    readings: usize,
    longest: usize,
}

impl Gatherer {
    /// An entry is cut off once it has more than `longest` bytes.
    pub fn new(longest: usize) -> Self {
        Self { pending: None, readings: 0, longest }
    }

    pub fn is_waiting(&self) -> bool {
        self.pending.is_some()
    }

    /// Takes a line, and gives the entries that it completes.
    pub fn push(&mut self, text: &str, line: usize) -> Vec<Input> {
        let is_command = text.trim_start().strip_prefix(':').is_some_and(|name| name.starts_with(char::is_alphabetic));
        // A slip on one line must not swallow the next, if that is plainly something new.
        let is_new =
            is_command || text.trim_start().starts_with("?-") || text.contains("->") && Typed::of(text) == Typed::Line;
        let is_in_block = |pending: &Input| Typing::of(&pending.text).is_in_braces();
        let is_end = text.trim().is_empty() && !self.pending.as_ref().is_some_and(is_in_block);
        let mut complete: Vec<_> = self.pending.take_if(|_| is_new || is_end).into_iter().collect();
        // A long list is not read again for each of its lines.
        let goes_on = self.is_waiting() && text.trim_end().ends_with(',') && !text.contains('%');
        self.readings = if self.is_waiting() { self.readings + usize::from(!goes_on) } else { 0 };
        let input = match self.pending.take() {
            Some(pending) => Input { text: pending.text + "\n" + text, ..pending },
            None => Input { text: text.to_owned(), line },
        };
        let has_room = input.text.len() <= self.longest && self.readings < MOST_READINGS;
        if has_room && (goes_on || !is_command && Typed::is_unfinished(&input.text)) {
            self.pending = Some(input);
        } else if !input.text.trim().is_empty() {
            complete.push(input);
        }
        complete
    }

    /// Gives what is left unfinished.
    pub fn finish(&mut self) -> Option<Input> {
        self.pending.take()
    }
}
