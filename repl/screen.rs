//! Where the REPL and the tools that it shares with the command line put their answers.
//!
//! A command hands over each result as data, together with a way to word it, and the [`Format`] decides which is
//! written. In a dialogue nothing but JSON can get out: text that is written as such is gathered into one object.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use spondeo::Diagnostic;

use crate::cli::output::{self, FAINT, Verdict};

/// How answers are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// For people, with problems on standard error.
    Text,
    /// A tool's `--json`: results are lines of JSON, and problems are still text on standard error.
    Json,
    /// The REPL's `--json`: results and problems are all lines of JSON, and a last one ends each answer.
    Dialogue,
}

/// How an entry went.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    Finding,
    Error,
}

/// The lines of a dialogue that are no command's result.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Aside {
    Remark(String),
    Text(String),
    End { line: usize, status: Status },
}

/// Standard output that Ctrl-C can cut short.
pub struct Screen {
    out: Box<dyn Write>,
    /// Opens standard output for JSON, or for text.
    open: fn(bool) -> Box<dyn Write>,
    format: Format,
    /// What a dialogue has been given as text since its last line.
    text: Vec<u8>,
    interrupt: Arc<AtomicBool>,
    /// Whether each utterance is shown above its effects, as it must be when several were pasted at once.
    pub echoes: bool,
}

impl Screen {
    /// The REPL's, which fails once nobody reads it.
    pub fn new(format: Format) -> Self {
        Self::on(format, |is_json| if is_json { Box::new(output::plain_stdout()) } else { Box::new(output::stdout()) })
    }

    /// Runs a tool as a subcommand, which reaches its verdict even if nobody reads to the end.
    pub fn run(tool: impl FnOnce(&mut Self) -> anyhow::Result<Verdict>) -> anyhow::Result<Verdict> {
        let mut screen = Self::on(Format::Text, |is_json| Box::new(output::report(is_json)));
        let verdict = tool(&mut screen);
        screen.flush()?;
        verdict
    }

    fn on(format: Format, open: fn(bool) -> Box<dyn Write>) -> Self {
        Self {
            out: open(format != Format::Text),
            open,
            format,
            text: Vec::new(),
            interrupt: Arc::default(),
            echoes: false,
        }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn set_format(&mut self, format: Format) -> io::Result<()> {
        self.flush()?;
        (self.out, self.format) = ((self.open)(format != Format::Text), format);
        Ok(())
    }

    /// Follows a tool's own `--json`, which a dialogue already does.
    pub fn use_json_if(&mut self, is_asked: bool) -> io::Result<()> {
        if is_asked && self.format == Format::Text { self.set_format(Format::Json) } else { Ok(()) }
    }

    /// The flag that stops output, and any engine that has been given it.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.interrupt)
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Fails if Ctrl-C has been pressed.
    pub fn go_on(&self) -> io::Result<()> {
        // `ErrorKind::Interrupted` would mean "try again".
        if self.is_interrupted() { Err(io::Error::other("interrupted")) } else { Ok(()) }
    }

    /// Shows a result: as a line of JSON, or else in words.
    pub fn show(&mut self, result: impl Serialize, words: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.show_all([result], words)
    }

    /// Shows results: as a line of JSON each, or else in the words for them all.
    pub fn show_all(
        &mut self,
        results: impl IntoIterator<Item: Serialize>,
        words: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        match self.format {
            Format::Text => words(self),
            // Ctrl-C comes between lines, so each is whole.
            _ => results.into_iter().try_for_each(|result| self.go_on().and_then(|()| self.json_line(&result))),
        }
    }

    /// Writes a line about what was done, as opposed to a result.
    pub fn remark(&mut self, text: impl Display) -> io::Result<()> {
        self.show(Aside::Remark(text.to_string()), |out| writeln!(out, "{FAINT}{text}{FAINT:#}"))
    }

    /// Shows problems: in a dialogue as lines of JSON, or else in words on standard error, after all other output.
    pub fn complain(&mut self, problems: impl IntoIterator<Item: Serialize>, words: impl Display) -> io::Result<()> {
        match self.format {
            Format::Dialogue => problems.into_iter().try_for_each(|problem| self.json_line(&problem)),
            _ => self.flush().map(|()| output::note(words)),
        }
    }

    /// Shows an error, with `gap` after its words.
    pub fn error(&mut self, error: &anyhow::Error, gap: &str) -> io::Result<()> {
        self.complain(output::problems(error), output::describe(error, output::stderr_has_colour()) + gap)
    }

    /// Shows a warning, with `gap` after its words.
    pub fn warn(&mut self, warning: &Diagnostic, gap: &str) -> io::Result<()> {
        self.complain([warning], warning.render(output::stderr_has_colour()) + gap)
    }

    /// Ends the answer to the entry that starts on this line.
    pub fn end(&mut self, line: usize, status: Status) -> io::Result<()> {
        if self.format == Format::Dialogue {
            self.json_line(&Aside::End { line, status })?;
        }
        self.flush()
    }

    fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.write_gathered_text()?;
        output::write_json(&mut self.out, value)
    }

    fn write_gathered_text(&mut self) -> io::Result<()> {
        if self.text.is_empty() {
            return Ok(());
        }
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&self.text)).to_string();
        self.text.clear();
        output::write_json(&mut self.out, &Aside::Text(text))
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.go_on()?;
        if self.format == Format::Dialogue { self.text.write(bytes) } else { self.out.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_gathered_text()?;
        self.out.flush()
    }
}
