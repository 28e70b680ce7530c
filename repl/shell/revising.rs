//! Changes of rules. Each replays the conversation, and shows the steps that differ.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;
use spondeo::authoring::Transcript;
use spondeo::internal::DEFAULT_RULES;
use spondeo::internal::{Escaped, Sort, TypedStatement};
use spondeo::{Diagnostic, Diagnostics, Entry, Line, Rules, Severity};

use super::session::{Differences, Session};
use super::setup::{Setup, is_same};
use super::words::listed;
use crate::cli::findings::FindingCount;
use crate::cli::output::WRONG;
use crate::cli::render::{self, counted};
use crate::cli::screen::Screen;

/// The session's rules with more files. The default gives way to what clashes with it, such as an edited copy.
fn extended(session: &Session, more: &[PathBuf]) -> Result<(Setup, Rules), Diagnostics> {
    let (setup, limits) = (session.setup(), session.engine.limits());
    let mut names = setup.names.clone();
    names.extend(more.iter().filter(|new| !setup.names.iter().any(|old| is_same(old, new))).cloned());
    let without_default = names.iter().filter(|name| *name != Path::new(DEFAULT_RULES)).cloned().collect();
    setup.reading(names, limits).or_else(|problems| setup.reading(without_default, limits).map_err(|_| problems))
}

/// The rules for a transcript that names some. While the default has not been used, they take its place, as in `run`.
fn named_by_log(session: &Session, names: &[PathBuf]) -> Result<(Setup, Rules), Diagnostics> {
    let is_default = !session.ignores_carried_rules && session.setup().names == [Path::new(DEFAULT_RULES)];
    let alone = (is_default && session.lines().next().is_none())
        .then(|| session.setup().reading(names.to_vec(), session.engine.limits()));
    alone.and_then(Result::ok).map_or_else(|| extended(session, names), Ok)
}

pub struct Reviser<'a> {
    session: &'a mut Session,
    screen: &'a mut Screen,
}

impl<'a> Reviser<'a> {
    pub fn new(session: &'a mut Session, screen: &'a mut Screen) -> Self {
        Self { session, screen }
    }

    pub fn load_rules(&mut self, names: Vec<PathBuf>) -> Result<()> {
        self.revise(|session| {
            let rules = extended(session, &names)?;
            let mut done = format!("loaded {}", listed(&names));
            if session.setup().names.iter().any(|old| !rules.0.names.contains(old)) {
                done += &format!(", in place of {DEFAULT_RULES}");
            }
            Ok((done, session.change_rules(format!("loading {}", listed(&names)), rules)?))
        })
    }

    pub fn load_log(&mut self, path: &Path) -> Result<()> {
        self.revise(|session| {
            let log = Transcript::open(path, session.engine.limits())?;
            let rules = (!log.rules.is_empty()).then(|| named_by_log(session, &log.rules)).transpose()?;
            let (has_rules, lines, seq) = (rules.is_some(), session.lines().count(), session.engine.seq());
            let carries_rules = log.entries.iter().any(|(_, line)| matches!(line, Line::Entry(Entry::Rules(_))));
            let differences = session.load(log, rules)?;
            let mut found = FindingCount::default();
            found.add(session.lines().skip(lines).flat_map(|(_, outcomes)| outcomes));
            let said = counted(session.engine.seq() - seq, "utterance", "utterances");
            let mut done = format!("replayed {said} with {}", counted(found.violations, "violation", "violations"));
            if found.failures > 0 {
                done += &format!(" and {}", counted(found.failures, "failed timer", "failed timers"));
            }
            if carries_rules && !session.ignores_carried_rules {
                done += ", under the rules that it carries";
            } else if has_rules {
                done += &format!(", under {}", listed(&session.setup().names));
            }
            Ok((done, differences))
        })
    }

    /// Enters a log of one line, which is a change of rules.
    pub fn carry_rules(&mut self, log: Transcript) -> Result<()> {
        if self.session.ignores_carried_rules {
            return Ok(self.screen.remark("those rules are passed over, since `--rules` replaces them")?);
        }
        self.revise(|session| Ok(("those rules apply from now on".into(), session.load(log, None)?)))
    }

    /// Puts these files, read now, in place of those loaded.
    pub fn use_rules(&mut self, names: Vec<PathBuf>) -> Result<()> {
        self.revise(|session| {
            let now = if names.is_empty() { "no rule files".to_owned() } else { listed(&names) };
            let rules = session.setup().reading(names, session.engine.limits())?;
            let differences = session.change_rules(format!("reading {now}"), rules)?;
            let is_same = differences.0 == 0 && session.engine.seq() > 0;
            Ok((format!("read {now}{}", if is_same { "; every step goes as before" } else { "" }), differences))
        })
    }

    /// Drops typed statements, by their line numbers.
    pub fn forget(&mut self, argument: &str) -> Result<()> {
        self.revise(|session| {
            let mut setup = session.setup().clone();
            let numbers: Vec<usize> = argument.split_whitespace().map(|word| word.parse().unwrap_or(0)).collect();
            let is_typed = |number: &usize| setup.typed_lines().any(|(lines, _)| lines.contains(number));
            if numbers.is_empty() || !numbers.iter().all(is_typed) {
                bail!("name a typed rule by its number, which `:rules` shows");
            }
            let kept = setup.typed_lines().filter(|(lines, _)| !numbers.iter().any(|number| lines.contains(number)));
            setup.typed = kept.map(|(_, statement)| statement.to_owned()).collect();
            let gone = counted(session.setup().typed.len() - setup.typed.len(), "statement", "statements");
            let rules = setup.rules(session.engine.limits())?;
            Ok((format!("forgot {gone}"), session.change_rules(format!("forgetting {gone}"), (setup, rules))?))
        })
    }

    pub fn undo(&mut self) -> Result<()> {
        let (undone, differences) = self.session.undo()?;
        for description in undone {
            let words: Vec<_> = description.lines().map(str::trim).collect();
            self.screen.remark(format_args!("undid {}", Escaped(&words.join(" "))))?;
        }
        self.show_differences(&differences)
    }

    /// Makes a change of rules, and says what came of it. `change` gives the words for what it did.
    fn revise(&mut self, change: impl FnOnce(&mut Session) -> Result<(String, Differences)>) -> Result<()> {
        let session = &mut *self.session;
        let known = session.engine.rules().warnings().to_vec();
        let is_news = |problem: &Diagnostic| {
            let is_it = |old: &Diagnostic| (&old.message, &old.text) == (&problem.message, &problem.text);
            problem.severity == Severity::Error || !known.iter().any(is_it)
        };
        let (done, differences) = change(session).map_err(|error| match error.downcast::<Diagnostics>() {
            Ok(problems) => Diagnostics(problems.0.into_iter().filter(is_news).collect()).into(),
            Err(error) => error,
        })?;
        for warning in self.session.engine.rules().warnings().iter().filter(|warning| is_news(warning)) {
            self.screen.warn(warning, "")?;
        }
        self.screen.remark(done)?;
        self.show_differences(&differences)
    }

    fn show_differences(&mut self, (count, first): &Differences) -> Result<()> {
        if *count > 0 {
            let steps = counted(count, "step now goes", "steps now go");
            self.screen
                .show(json!({"differences": count}), |out| writeln!(out, "{WRONG}{steps} differently{WRONG:#}"))?;
        }
        Ok(self.screen.show_all(first, |out| render::differences(out, first))?)
    }

    pub fn add(&mut self, statements: &[TypedStatement<'_>]) -> Result<()> {
        let import = |statement: &TypedStatement<'_>| match &statement.sort {
            Sort::Import(target) => Some(target.clone()),
            _ => None,
        };
        let imports: Vec<_> = statements.iter().filter_map(import).collect();
        if !imports.is_empty() {
            self.load_rules(imports)?;
        }
        let (texts, remarks): (Vec<_>, Vec<_>) = statements
            .iter()
            .filter_map(|statement| match &statement.sort {
                Sort::Fact(relation) => Some((statement.text, format!("added a fact of {relation}"))),
                Sort::Rule => Some((statement.text, "added a rule".to_owned())),
                Sort::Declaration | Sort::Load(_) => Some((statement.text, "added a declaration".to_owned())),
                Sort::Import(_) => None,
            })
            .unzip();
        if texts.is_empty() {
            Ok(())
        } else {
            self.revise(|session| Ok((remarks.join("\n"), session.add_statements(&texts)?)))
        }
    }
}
