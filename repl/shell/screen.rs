//! Standard output that Ctrl-C can cut short.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cli::output::{self, FAINT};

pub struct Screen {
    out: Box<dyn Write>,
    interrupt: Arc<AtomicBool>,
    /// Whether each utterance is shown above its effects, as it must be when several were pasted at once.
    pub echoes: bool,
}

impl Screen {
    pub fn new() -> Self {
        Self { out: Box::new(output::stdout()), interrupt: Arc::default(), echoes: false }
    }

    /// The flag that stops output, and any engine that has been given it.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.interrupt)
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }

    /// Writes a line about what was done, as opposed to a result.
    pub fn remark(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self, "{FAINT}{text}{FAINT:#}")
    }

    /// Writes to standard error, after all that has gone to standard output.
    pub fn complain(&mut self, text: impl Display) -> io::Result<()> {
        self.flush().map(|()| output::note(text))
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // `ErrorKind::Interrupted` would mean "try again".
        if self.is_interrupted() { Err(io::Error::other("interrupted")) } else { self.out.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
