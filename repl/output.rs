//! Standard output, standard error and the exit status.

use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use serde::Serialize;
use spondeo::internal::Escaped;
use spondeo::{Diagnostic, Diagnostics, LogError};

const BUFFER_BYTES: usize = 1 << 16;

pub const ADDED: Style = AnsiColor::Green.on_default();
pub const DELETED: Style = AnsiColor::Red.on_default();
pub const WRONG: Style = AnsiColor::Yellow.on_default().bold();
pub const UNWISE: Style = AnsiColor::Magenta.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// How a command that did its job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Fine,
    /// A violation, an overdue reply, a failed test or property.
    Finding,
}

impl Verdict {
    pub fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Fine }
    }
}

/// Buffered standard output that drops styles unless it is a terminal. Flush it before returning.
pub fn stdout() -> impl Write {
    BufWriter::with_capacity(BUFFER_BYTES, anstream::stdout())
}

/// The same, for a command with a verdict, which it must reach even if nobody reads to the end.
///
/// JSON goes out as it is, since dropping styles would also drop a DEL from its strings.
pub fn report(is_json: bool) -> impl Write {
    let stream = if is_json { AutoStream::always_ansi(io::stdout()) } else { anstream::stdout() };
    Unheeded(BufWriter::with_capacity(BUFFER_BYTES, stream))
}

struct Unheeded<W>(W);

impl<W: Write> Write for Unheeded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| if is_closed_pipe(&error) { Ok(bytes.len()) } else { Err(error) })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
    }
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

/// Buffered standard output for text that has no styles in it, such as JSON.
pub fn plain_stdout() -> impl Write {
    BufWriter::with_capacity(BUFFER_BYTES, io::stdout())
}

/// Writes one line of JSON.
pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// Writes to standard error, whose loss is no reason to stop.
pub fn note(text: impl std::fmt::Display) {
    _ = writeln!(anstream::stderr(), "{text}");
}

pub fn stderr_has_colour() -> bool {
    AutoStream::choice(&io::stderr()) != ColorChoice::Never
}

/// The problems with a text that an error is made of, if it is.
fn diagnostics(error: &anyhow::Error) -> Option<Diagnostics> {
    match error.downcast_ref() {
        Some(spondeo::Error::Refused(problems)) => Some(problems.clone()),
        _ => {
            error.downcast_ref().cloned().or_else(|| Some((*error.downcast_ref::<LogError>()?.problem).clone().into()))
        }
    }
}

fn help(error: &anyhow::Error) -> Option<&'static str> {
    let is_limit = |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref() {
        Some(spondeo::Error::Evaluation(error)) => error.cause.is_limit(),
        error => matches!(error, Some(spondeo::Error::TooManyPoints { .. })),
    };
    error.chain().any(is_limit).then_some("a limit is raised with `--limit NAME=NUMBER`")
}

/// An error as people read it, with the text underlined where there is one.
pub fn describe(error: &anyhow::Error, colour: bool) -> String {
    if let Some(problems) = diagnostics(error) {
        return problems.render(colour);
    }
    let help = help(error).map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let style = if colour { DELETED.bold() } else { Style::new() };
    format!("{style}error{style:#}: {}{help}", Escaped(&format!("{error:#}")))
}

/// An error as programs read it, in the form of `check --json`. One that is about no text has the code `failed`.
pub fn problems(error: &anyhow::Error) -> Vec<Diagnostic> {
    if let Some(problems) = diagnostics(error) {
        return problems.0;
    }
    let mut problem = Diagnostic::error("failed", "");
    (problem.message, problem.help) = (format!("{error:#}"), help(error).map(String::from));
    vec![problem]
}

pub fn exit_code(outcome: anyhow::Result<Verdict>) -> u8 {
    match outcome {
        Ok(Verdict::Fine) => 0,
        Ok(Verdict::Finding) => 1,
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => 0,
        Err(error) => {
            note(describe(&error, stderr_has_colour()));
            2
        }
    }
}
