//! Reading a `.jsonl` log or a `.conv` transcript, a line at a time.
//!
//! JSON is read by lines until one opens an array or leaves an object open. From there on a [`JsonStream`] finds the entries.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::entry::Entry;
use super::json_stream::{JsonStream, holds_object};
use super::line::{Line, lists_opened, parse_line};
use crate::conversation::MAIN;
use crate::conversation::json::UtteranceOrTime;
use crate::limits::Limits;
use crate::syntax::{self, Diagnostic, Source, SourceId, Span};
use crate::values::{Text, without_place};

const BUFFER: usize = 1 << 16;

/// How a log is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// JSON objects: one a line, each over several lines, or in an array.
    Jsonl,
    /// As people type it.
    Transcript,
}

impl Format {
    /// The format that a file's extension names, if it names one.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
            "jsonl" | "ndjson" | "json" => Some(Self::Jsonl),
            "conv" => Some(Self::Transcript),
            _ => None,
        }
    }
}

/// A line that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct LogError {
    /// Its number, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub problem: Box<Diagnostic>,
}

/// The entries of a log, each with its line number. Reading ends at the first error.
///
/// ```
/// # use spondeo::{Entry, LogReader};
/// let log = "% a comment\ntime 5\n";
/// let entries: Vec<_> = LogReader::new("demo.conv", log.as_bytes()).collect::<Result<_, _>>()?;
/// assert_eq!(entries, [(2, Entry::Clock(5.into()))]);
/// # Ok::<(), spondeo::LogError>(())
/// ```
pub struct LogReader<'a>(LineReader<'a>);

/// Every line of a log or transcript that is not blank or a comment, with its number. Reading ends at the first error.
pub struct LineReader<'a> {
    name: String,
    input: BufReader<Box<dyn Read + Send + 'a>>,
    format: Option<Format>,
    limits: Limits,
    conversation: Text,
    line: usize,
    bytes: Vec<u8>,
    stream: Option<JsonStream>,
    has_failed: bool,
}

impl<'a> LogReader<'a> {
    /// Reads a log whose format is told by its name or, failing that, by whether it starts with `{` or `[`.
    pub fn new(name: &str, input: impl Read + Send + 'a) -> Self {
        Self(LineReader {
            name: name.to_owned(),
            input: BufReader::with_capacity(BUFFER, Box::new(syntax::decoded(input))),
            format: Format::of(name),
            limits: Limits::default(),
            conversation: MAIN.into(),
            line: 0,
            bytes: Vec::new(),
            stream: None,
            has_failed: false,
        })
    }

    /// Sets the limit on the length of a line. One that holds rules may be as long as a rule file.
    pub fn limits(self, limits: Limits) -> Self {
        Self(LineReader { limits, ..self.0 })
    }

    /// Reads the other lines of a transcript too: `rules`, `conversation` and `expect`.
    pub fn lines(self) -> LineReader<'a> {
        self.0
    }
}

impl LineReader<'_> {
    /// The lines of a transcript in memory, going on after each error.
    #[cfg(feature = "cli")]
    pub(crate) fn past_errors(mut self) -> impl Iterator<Item = Result<(usize, Line), LogError>> {
        std::iter::from_fn(move || {
            self.has_failed = false;
            self.next()
        })
    }

    /// Whether asking for the next line might have to wait for input.
    pub fn may_wait(&self) -> bool {
        if self.stream.is_some() {
            return !holds_object(self.input.buffer());
        }
        let (buffered, mut start) = (self.input.buffer(), 0);
        !memchr::memchr_iter(b'\n', buffered).any(|end| {
            let line = &buffered[std::mem::replace(&mut start, end + 1)..end];
            line.trim_ascii_start().first().is_some_and(|first| !b"%/".contains(first))
        })
    }

    fn read_line(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        self.line += 1;
        self.read_up_to(self.limits.line)?;
        if self.bytes.len() > self.limits.line && !self.bytes.ends_with(b"\n") {
            self.read_up_to(longest(self.limits, &self.bytes).1)?;
        }
        Ok(!self.bytes.is_empty())
    }

    /// Reads on to the end of the line, or until it is plain that it has more bytes than this.
    fn read_up_to(&mut self, most: usize) -> io::Result<usize> {
        let more = (most as u64).saturating_add(2).saturating_sub(self.bytes.len() as u64);
        (&mut self.input).take(more).read_until(b'\n', &mut self.bytes)
    }

    /// Puts back the line that was just read, for a [`JsonStream`] to start from.
    #[cold]
    fn start_stream(&mut self) -> Result<Option<Line>, Box<Diagnostic>> {
        let rest = std::mem::replace(&mut self.input, BufReader::new(Box::new(io::empty())));
        let input = io::Cursor::new(std::mem::take(&mut self.bytes)).chain(rest);
        self.input = BufReader::with_capacity(BUFFER, Box::new(input));
        self.stream = Some(JsonStream::starting_at(self.line.max(1)));
        self.next_line()
    }

    fn next_object(&mut self, stream: &mut JsonStream) -> Result<Option<Line>, Box<Diagnostic>> {
        let (found, limits) = (stream.find_object(&mut self.input), self.limits);
        let (line, column) = (stream.line, stream.column);
        self.line = line;
        let is_too_long = |bytes: &[u8]| bytes.len() > limits.line && bytes.len() > longest(limits, bytes).1;
        let entry = match found {
            Ok(false) => return Ok(None),
            Ok(true) => stream.read_object(&mut self.input, &mut self.bytes, is_too_long),
            Err(cause) => Err(cause),
        };
        let entry = entry.map_err(|cause| self.problem("", 0, cause)).and_then(|()| {
            // An object that stops at a line which starts another is a line that was cut short.
            let bytes = self.bytes.strip_suffix(b"\n{").unwrap_or(&self.bytes);
            self.parse_json(self.text_of(bytes, "entry")?)
        });
        entry.map(|entry| Some(Line::Entry(entry))).map_err(|mut problem| {
            if let Some(place) = &mut problem.place {
                place.column += if place.line == line { column } else { 0 };
                self.line = place.line;
            }
            problem
        })
    }

    /// The text of a line or an entry, if it is UTF-8 and within its limit.
    fn text_of<'b>(&self, bytes: &'b [u8], what: &str) -> Result<&'b str, Box<Diagnostic>> {
        if bytes.len() > self.limits.line && bytes.len() > longest(self.limits, bytes).1 {
            let (limit, most) = longest(self.limits, bytes);
            let message = format!("this {what} is longer than the `{limit}` limit of {most} bytes");
            return Err(self.problem(&String::from_utf8_lossy(&bytes[..bytes.len().min(80)]), 0, message));
        }
        std::str::from_utf8(bytes).map_err(|cause| {
            let text = String::from_utf8_lossy(bytes);
            self.problem(&text, cause.valid_up_to(), "this is not UTF-8: save the file as UTF-8")
        })
    }

    fn next_line(&mut self) -> Result<Option<Line>, Box<Diagnostic>> {
        if let Some(mut stream) = self.stream.take() {
            let next = self.next_object(&mut stream);
            self.stream = Some(stream);
            return next;
        }
        // An array may be all on one line, whose end is not worth waiting for.
        if self.line == 0 && self.format != Some(Format::Transcript) {
            match self.input.fill_buf().map(opens_array) {
                Ok(true) => return self.start_stream(),
                Err(cause) if cause.kind() != io::ErrorKind::Interrupted => {
                    self.line = 1;
                    return Err(self.problem("", 0, format_args!("cannot read this line: {cause}")));
                }
                _ => {}
            }
        }
        while self.read_line().map_err(|cause| self.problem("", 0, format_args!("cannot read this line: {cause}")))? {
            let bytes = self.bytes.strip_suffix(b"\n").unwrap_or(&self.bytes);
            let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
            if opens_array(bytes) && self.format != Some(Format::Transcript) {
                return self.start_stream();
            }
            let text = self.text_of(bytes, "line")?;
            // A byte-order mark turns up on a later line where files were joined.
            let text = text.strip_prefix('\u{feff}').unwrap_or(text);
            if text.trim_start().is_empty() {
                continue;
            }
            let guess = || if text.trim_start().starts_with('{') { Format::Jsonl } else { Format::Transcript };
            let line = match *self.format.get_or_insert_with(guess) {
                Format::Jsonl => match self.parse_json(text) {
                    Ok(entry) => Some(Line::Entry(entry)),
                    Err(_) if leaves_object_open(text) => return self.start_stream(),
                    Err(problem) => return Err(problem),
                },
                Format::Transcript if holds_rules(text.as_bytes()) => Some(Line::Entry(self.parse_json(text)?)),
                Format::Transcript if text.contains('\r') => return Err(self.problem(text, 0, LONE_RETURNS)),
                Format::Transcript => {
                    match parse_line(Source::new(&self.name, text).from_line(self.line), &self.conversation) {
                        Err(_) if lists_opened(text) > 0 && text.trim_end().ends_with(['[', ',']) => {
                            self.read_on(text.to_owned())?
                        }
                        line => line?,
                    }
                }
            };
            if let Some(Line::Conversation(name)) = &line {
                self.conversation.clone_from(name);
            }
            if line.is_some() {
                return Ok(line);
            }
        }
        Ok(None)
    }

    /// Parses a line whose list goes on, with the lines up to the end of that list or to a blank one.
    #[cold]
    fn read_on(&mut self, mut whole: String) -> Result<Option<Line>, Box<Diagnostic>> {
        let (first, mut open) = (self.line, lists_opened(&whole));
        while open > 0
            && self.read_line().map_err(|cause| self.problem("", 0, format_args!("cannot read this line: {cause}")))?
            && !self.bytes.trim_ascii().is_empty()
        {
            let more = self.text_of(self.bytes.trim_ascii_end(), "line")?;
            open += lists_opened(more);
            whole.extend(["\n", more]);
            if whole.len() > self.limits.line {
                self.text_of(whole.as_bytes(), "utterance")?;
            }
        }
        parse_line(Source::new(&self.name, &whole).from_line(first), &self.conversation)
    }

    fn parse_json(&self, text: &str) -> Result<Entry, Box<Diagnostic>> {
        let entry = serde_json::from_str(text).map(|line| match line {
            UtteranceOrTime::Utterance(utterance) => Entry::Utterance(utterance),
            UtteranceOrTime::Time(time) => Entry::Clock(time),
        });
        let entry = entry.or_else(|cause| {
            if holds_rules(text.as_bytes()) { serde_json::from_str(text).map(Entry::Rules) } else { Err(cause) }
        });
        entry.map_err(|cause| {
            let earlier: usize = text.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
            // Of an entry that never ends, the first line is the one to look at.
            let first_end = text.lines().next().unwrap_or_default().len();
            let end = if cause.is_eof() { first_end } else { earlier + cause.column() };
            let problem = self.problem(text, end.saturating_sub(1), without_place(&cause));
            Box::new(match cause {
                _ if text.contains('\0') => {
                    problem.help("this looks like UTF-16 with no byte-order mark: save it as UTF-8")
                }
                _ if text.contains('\r') && !text.contains('\n') => problem.help(LONE_RETURNS),
                _ if cause.is_eof() => problem.help("this entry is cut short: a log is made of whole JSON objects"),
                _ => *problem,
            })
        })
    }

    #[cold]
    fn problem(&self, line: &str, offset: usize, message: impl std::fmt::Display) -> Box<Diagnostic> {
        let source = Source::new(&self.name, &line.replace('\r', " ")).from_line(self.line);
        let start = source.text().floor_char_boundary(offset);
        let end = source.text().ceil_char_boundary(start + 1);
        let span = Span { source: SourceId::LOOSE, start: start as u32, end: end as u32 };
        Box::new(Diagnostic::error("bad_line", message).at(&source.into(), span))
    }
}

const LONE_RETURNS: &str = "lines here end in a lone carriage return: save the file with LF or CRLF endings";

/// The limit on a line or an entry that starts with these bytes, with its name.
fn longest(Limits { line, file, .. }: Limits, bytes: &[u8]) -> (&'static str, usize) {
    if holds_rules(bytes) { ("file", line.max(file as usize)) } else { ("line", line) }
}

fn opens_array(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().starts_with(b"[")
}

fn leaves_object_open(line: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(&format!("{line}\n")).is_err_and(|cause| cause.is_eof())
}

/// Whether a line is a JSON object whose first key is one that only a change of rules has.
fn holds_rules(line: &[u8]) -> bool {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start();
    let keys = [&b"\"rules\""[..], b"\"stranded\"", b"\"keep_history\""];
    line.strip_prefix(b"{").is_some_and(|rest| keys.iter().any(|key| rest.trim_ascii_start().starts_with(key)))
}

impl Iterator for LogReader<'_> {
    type Item = Result<(usize, Entry), LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.find_map(|item| match item {
            Ok((number, Line::Entry(entry))) => Some(Ok((number, entry))),
            Ok(_) => None,
            Err(error) => Some(Err(error)),
        })
    }
}

impl Iterator for LineReader<'_> {
    type Item = Result<(usize, Line), LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let line = self.next_line().transpose()?;
        self.has_failed = line.is_err();
        Some(line.map(|line| (self.line, line)).map_err(|problem| LogError { line: self.line, problem }))
    }
}
