//! A log on its way into an engine. It is parsed on a thread of its own, while the engine works.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use spondeo::{Engine, Entry, Limits, Line, LineReader, LogError, LogReader, RuleChange};

use crate::cli::findings::{FindingCount, is_repeat};
use crate::cli::options;

const BATCH_LINES: usize = 256;
const BATCHES_AHEAD: usize = 4;
const LOOKAHEAD: usize = 16;
/// A file shorter than this is replayed before a progress bar could be read.
const LONG_FILE_BYTES: u64 = 8 << 20;

type Batch = Vec<Result<(usize, Line), LogError>>;

pub struct Feed {
    name: String,
    named_rules: Vec<PathBuf>,
    carried_rules: Option<RuleChange>,
    ignores_rules: bool,
    is_profiled: bool,
    first: Batch,
    batches: Receiver<Batch>,
    /// Batches go back to be freed by the thread that allocated them, which is much the faster.
    spent: Sender<Batch>,
    progress: ProgressBar,
}

/// What a replay meets, for its caller to deal with.
pub enum Item<'a> {
    Entry(&'a Entry),
    /// Everything read so far has been dealt with, and more may be a while in coming.
    Pause,
}

impl Feed {
    /// Opens a file, or with `-` standard input, and reads as far as its first entry.
    pub fn open(path: &Path, limits: Limits, ignores_rules: bool) -> Result<Self> {
        let progress = ProgressBar::hidden();
        let (name, input): (_, Box<dyn Read + Send>) = if path == Path::new("-") {
            ("<stdin>".to_owned(), Box::new(io::stdin()))
        } else {
            let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            progress.set_length(file.metadata()?.len());
            (path.display().to_string(), Box::new(progress.wrap_read(file)))
        };
        let mut reader = LogReader::new(&name, input).limits(limits).lines();
        let (mut named_rules, mut first) = (Vec::new(), reader.next());
        while let Some(Ok((_, Line::Rules(names)))) = &first {
            named_rules.extend(names.iter().map(|name| options::beside(path, name)));
            first = reader.next();
        }
        let ((send, batches), (spent, returned)) = (mpsc::sync_channel(BATCHES_AHEAD), mpsc::channel());
        if first.is_some() {
            std::thread::Builder::new().stack_size(8 << 20).spawn(move || read_ahead(reader, &send, &returned))?;
        }
        let (carried_rules, first) = match first {
            Some(Ok((_, Line::Entry(Entry::Rules(change))))) if !ignores_rules => (Some(change), Vec::new()),
            other => (None, other.into_iter().collect()),
        };
        Ok(Self {
            name,
            named_rules,
            carried_rules,
            ignores_rules,
            is_profiled: false,
            first,
            batches,
            spent,
            progress,
        })
    }

    /// The rules that a transcript names at its top.
    pub fn named_rules(&self) -> &[PathBuf] {
        &self.named_rules
    }

    /// The rules that are the log's first entry, which the engine has to start under.
    pub fn carried_rules(&self) -> Option<&RuleChange> {
        self.carried_rules.as_ref()
    }

    /// Has the engine start a profile after each change of rules.
    pub fn keep_profiling(&mut self) {
        self.is_profiled = true;
    }

    /// Shows a progress bar, if the file is long and standard error is a terminal.
    pub fn show_progress(&self) {
        if self.progress.length().is_some_and(|bytes| bytes > LONG_FILE_BYTES) {
            let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left");
            self.progress.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            self.progress.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    /// Hands over each entry, to be entered.
    pub fn replay(
        mut self,
        engine: &mut Engine,
        mut handle: impl FnMut(&mut Engine, Item<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut batch = std::mem::take(&mut self.first);
        loop {
            for (position, item) in batch.iter().enumerate() {
                if position % LOOKAHEAD == 0 {
                    engine.anticipate(batch[position..].iter().take(LOOKAHEAD).filter_map(|item| match item {
                        Ok((_, Line::Entry(Entry::Utterance(utterance)))) => Some(utterance),
                        _ => None,
                    }));
                }
                let (line, entry) = item.as_ref().map_err(LogError::clone)?;
                let place = || format!("{}, line {line}", self.name);
                match entry {
                    Line::Entry(Entry::Rules(_)) if self.ignores_rules => {}
                    Line::Entry(entry) => {
                        handle(engine, Item::Entry(entry)).with_context(place)?;
                        if self.is_profiled && matches!(entry, Entry::Rules(_)) {
                            engine.start_profile();
                        }
                    }
                    Line::Rules(_) => bail!("{}: a `rules` line must come before all others", place()),
                    Line::Conversation(_) | Line::Expect(_) => {}
                }
            }
            _ = self.spent.send(batch);
            batch = match self.batches.try_recv() {
                Ok(batch) => batch,
                Err(_) => {
                    handle(engine, Item::Pause)?;
                    let Ok(batch) = self.batches.recv() else { return Ok(()) };
                    batch
                }
            };
        }
    }

    /// Enters every entry, and counts what went wrong.
    pub fn replay_quietly(self, engine: &mut Engine) -> Result<FindingCount> {
        let mut found = FindingCount::default();
        self.show_progress();
        self.replay(engine, |engine, item| {
            if let Item::Entry(entry) = item {
                let (before, findings) = (engine.seq(), engine.enter_quietly(entry)?);
                if is_repeat(entry, before, engine.seq()) {
                    found.repeats += 1;
                    return Ok(());
                }
                found.violations += findings.violations.len();
                findings.failures.iter().for_each(|failure| found.add_failure(failure));
            }
            Ok(())
        })?;
        Ok(found)
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

/// Sends a batch when it is full, and sooner if the next line may not have been written yet.
fn read_ahead(mut reader: LineReader<'static>, send: &SyncSender<Batch>, returned: &Receiver<Batch>) {
    loop {
        let mut batch = returned.try_recv().unwrap_or_default();
        batch.clear();
        while batch.is_empty() || batch.len() < BATCH_LINES && !reader.may_wait() {
            let Some(item) = reader.next() else {
                _ = send.send(batch);
                return;
            };
            batch.push(item);
        }
        if send.send(batch).is_err() {
            return;
        }
    }
}
