//! `:save`: the session as a transcript that replays the same.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use spondeo::authoring::Transcript;
use spondeo::internal::{BUILT_INS, Format, Sort, Typed, TypedStatement};
use spondeo::{Entry, Line};

use super::session::Session;
use super::setup::{Setup, TYPED, is_text_of};
use super::words::{forced, shown};
use crate::cli::files::write_atomically;
use crate::cli::render::counted;

/// The files that this session has written, and so may write again.
#[derive(Default)]
pub struct SavedFiles(BTreeSet<PathBuf>);

impl SavedFiles {
    /// Whether writing the file would lose nothing but what this session wrote there.
    fn is_free(&self, path: &Path) -> bool {
        self.0.contains(path) || path.metadata().map_or(true, |file| file.len() == 0)
    }

    pub fn write(&mut self, path: &Path, text: &str) -> Result<()> {
        write_atomically(path, text)?;
        self.0.insert(path.to_owned());
        Ok(())
    }

    pub fn may_write(&self, path: &Path, replaces: bool, setup: Option<&Setup>) -> Result<()> {
        if setup.is_some_and(|setup| setup.has_file(path)) {
            bail!("{} is one of the loaded rule files", path.display());
        }
        if !replaces && !self.is_free(path) {
            bail!("{} exists already: add `--force` to replace it", path.display());
        }
        Ok(())
    }

    /// Saves the session, and says what was written.
    pub fn save(&mut self, session: &Session, argument: &str) -> Result<String> {
        let (words, replaces) = forced(argument)?;
        let [path] = words.as_slice() else { bail!("name one file, as in `:save talk.conv`") };
        let path = PathBuf::from(path);
        let is_for_rules = path.extension().is_some_and(|extension| extension == "dl");
        if !is_for_rules && Format::of(&path).is_none() {
            bail!("end the name in .conv for a transcript, .jsonl for a log, or .dl for the typed rules");
        }
        self.may_write(&path, replaces, Some(session.setup()))?;
        let typed = typed_text(session.setup(), &path)?;
        if is_for_rules {
            if typed.is_empty() {
                bail!("a .dl file is for typed rules, and there are none: the conversation goes in a .conv file");
            }
            self.write(&path, &typed)?;
            return Ok(format!("saved the typed rules in {}", shown(&path)));
        }

        let (lines, is_json) = (session.transcript()?, Format::of(&path) == Some(Format::Jsonl));
        let mut report =
            format!("saved {} in {}", counted(session.engine.seq(), "utterance", "utterances"), shown(&path));
        if session.setup().is_carried() {
            self.write(&path, &text_with_rules(lines, &path, is_json)?)?;
            return Ok(report + ", with the text of the rules");
        }

        // A loaded file keeps its rules even if an earlier `:save` wrote it.
        let numbers = std::iter::once(String::new()).chain((2..).map(|number| number.to_string()));
        let mut beside = numbers.map(|number| path.with_extension(format!("typed{number}.dl")));
        let typed_path =
            beside.find(|path| self.is_free(path) && !session.setup().has_file(path)).filter(|_| !typed.is_empty());
        if let Some(typed_path) = &typed_path {
            self.write(typed_path, &typed)?;
        }
        let files: Vec<_> = session.setup().names.iter().chain(&typed_path).collect();
        let names = files.iter().map(|file| name_from(&path, file)).collect::<Result<Vec<_>>>()?;
        let rules = (!names.is_empty()).then(|| Line::Rules(names.clone()));
        self.write(&path, &text(&rules.into_iter().chain(lines).collect::<Vec<_>>(), is_json)?)?;

        report.extend(typed_path.iter().map(|typed_path| format!(", and the typed rules in {}", shown(typed_path))));
        if is_json {
            let options: String = files.iter().map(|file| format!(" --rules {}", shown(file))).collect();
            report += &format!("; a log names no rules, so replay it with{options}");
        }
        let named: Vec<_> = names.iter().map(|name| Transcript::locate(&path, name)).collect();
        if !is_text_of(&session.engine, &named) {
            report += "; a rule file has changed since it was read, and `:reload` shows whether that matters";
        }
        Ok(report)
    }
}

/// The typed statements, for a file beside `path`. A `load` finds its data from the file that it is in.
fn typed_text(setup: &Setup, path: &Path) -> Result<String> {
    let line = |(_, text)| match Typed::of(text) {
        Typed::Statements(ref statements) if let [TypedStatement { sort: Sort::Load(data), .. }] = &statements[..] => {
            let before = Typed::split_at_word(text, "from").split_last().map(|(_, parts)| parts.join(" from "));
            Ok(format!("{} from {}.\n", before.unwrap_or_default(), serde_json::to_string(&name_from(path, data)?)?))
        }
        _ => Ok(format!("{text}\n")),
    };
    setup.typed_lines().map(line).collect()
}

/// Lines as the text of a file. A log has only the entries.
fn text(lines: &[Line], is_json: bool) -> Result<String> {
    let text = |line: &Line| match line {
        _ if !is_json => Ok(format!("{line}\n")),
        Line::Entry(entry) => Ok(serde_json::to_string(entry)? + "\n"),
        _ => Ok(String::new()),
    };
    lines.iter().map(text).collect()
}

/// The text of a session whose rules came with a log. They are in no file, so it carries them again.
fn text_with_rules(mut lines: Vec<Line>, path: &Path, is_json: bool) -> Result<String> {
    for line in &mut lines {
        if let Line::Entry(Entry::Rules(change)) = line {
            // A later session has typed statements of its own.
            let typed = change.files.iter_mut().filter(|file| file.name == TYPED);
            typed.for_each(|file| file.name = format!("<typed for {}>", path.display()));
        }
    }
    // On standard input, a first `{` would make it a log.
    let heading = if is_json { "" } else { "% This transcript carries its rules.\n" };
    Ok(heading.to_owned() + &text(&lines, is_json)?)
}

/// What a transcript's `rules` line calls a built-in or a rule file.
fn name_from(transcript: &Path, rules: &Path) -> Result<String> {
    if let Some((name, _)) = BUILT_INS.iter().find(|(name, _)| rules.as_os_str() == *name) {
        return Ok(name.to_string());
    }
    // Only folders are resolved: a rule file that is a link finds its imports beside the link.
    let folder = |file: &Path| {
        let folder = Path::new(".").join(file.parent().unwrap_or(file));
        folder.canonicalize().with_context(|| format!("cannot find the folder of {}", file.display()))
    };
    let (from, to) = (folder(transcript)?, folder(rules)?);
    let shared = from.components().zip(to.components()).take_while(|(left, right)| left == right).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = if shared > 1 { up.chain(to.components().skip(shared)).collect() } else { to };
    Ok(way.join(rules.file_name().unwrap_or_default()).to_string_lossy().into_owned())
}
