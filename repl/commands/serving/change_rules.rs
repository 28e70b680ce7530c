//! `spondeo change-rules`

use std::io::{self, Write};

use anstyle::Style;
use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use similar::TextDiff;
use spondeo::internal::{Differences, Escaped, Replica};
use spondeo::store::{Store, StoreError};
use spondeo::{Error, RuleFile, Rules, Stranded, Value};

use super::store_file::StoreFile;
use crate::cli::options::RuleOptions;
use crate::cli::output::{self, ADDED, DELETED, STRONG, Verdict};
use crate::cli::render::{self, counted};

/// No more than this many facts are listed under one heading.
const MOST_LISTED: usize = 50;

/// Show how a store's past would have gone under other rules or, with --apply, put them in force from now on
#[derive(Args)]
#[command(mut_arg("rules", |rules| rules.required_unless_present("update_built_ins").help("A new rule file, or a built-in. May repeat")))]
pub struct ChangeRules {
    #[command(flatten)]
    store: StoreFile,

    #[command(flatten)]
    rules: RuleOptions,

    /// In place of --rules: keep the store's own files, and take this release's text of each built-in
    #[arg(long, conflicts_with = "rules")]
    update_built_ins: bool,

    /// Make the change, for later steps only. The service may be running
    #[arg(long)]
    apply: bool,

    /// Drop the rows of state that the new rules have no relation for, which otherwise stop the change
    #[arg(long, requires = "apply")]
    drop_stranded: bool,
}

impl ChangeRules {
    pub fn run(self) -> Result<Verdict> {
        let edition = self.store.archive()?.editions().with_context(|| self.store.name())?.pop();
        let rules = match &edition {
            Some(edition) if self.update_built_ins => edition.with_current_built_ins()?,
            _ => self.rules.load(&[])?,
        };
        let mut out = output::report(false);
        let verdict = if edition.as_ref().is_some_and(|edition| edition.is_text_of(&rules)) {
            writeln!(out, "the store runs under these rules already").map(|()| Verdict::Fine)?
        } else {
            let shown = show_text(&mut out, edition.as_ref().map_or(&[], |edition| &edition.files), &rules.files());
            // A closed pipe would otherwise pass for success, with the rules unchanged.
            shown.and_then(|()| out.flush()).map_err(|cause| match self.apply {
                true => anyhow!("the rules are unchanged, since what differs cannot be shown: {cause}"),
                false => cause.into(),
            })?;
            let done = if self.apply { self.change(&mut out, &rules) } else { self.preview(&mut out, &rules) };
            done.with_context(|| self.store.name())?
        };
        out.flush()?;
        Ok(verdict)
    }

    fn change(&self, out: &mut impl Write, rules: &Rules) -> Result<Verdict> {
        let stranded = if self.drop_stranded { Stranded::Drop } else { Stranded::Refuse };
        let dropped = match Store::change_rules_at(&self.store.path, rules, stranded, self.rules.limits()) {
            Err(error @ StoreError::Engine(Error::Stranded(_))) => {
                bail!("{error}: add --drop-stranded to drop those rows")
            }
            outcome => outcome?,
        };
        show_facts(out, "dropped", DELETED, &dropped)?;
        writeln!(out, "the new rules are in force from now on")?;
        Ok(Verdict::Fine)
    }

    fn preview(&self, out: &mut impl Write, rules: &Rules) -> Result<Verdict> {
        let mut replica = Replica::open(&self.store.path, self.rules.limits())?;
        let stranded = replica.explore(|engine| engine.change_rules(rules, Stranded::Drop))?;
        show_facts(out, "stranded", DELETED, &stranded)?;
        let differences = replica.compare_rules(rules)?;
        show_differences(out, &differences)?;
        let options = if stranded.is_empty() { "--apply" } else { "--apply --drop-stranded" };
        writeln!(
            out,
            "nothing was changed: add {options} to use these rules for later steps, with the state as it is"
        )?;
        let Differences { changed, lost, gained, .. } = differences;
        Ok(Verdict::finding_if(changed > 0 || lost.len() + gained.len() + stranded.len() > 0))
    }
}

fn show_text(out: &mut impl Write, before: &[RuleFile], after: &[RuleFile]) -> io::Result<()> {
    let is_among =
        |file: &RuleFile, files: &[RuleFile]| files.iter().any(|it| it.name == file.name || it.text == file.text);
    for file in before.iter().filter(|file| !is_among(file, after)) {
        writeln!(out, "{STRONG}dropped: {}{STRONG:#}", Escaped(&file.name))?;
    }
    for file in after.iter().filter(|file| before.iter().all(|it| it.text != file.text)) {
        let Some(old) = before.iter().find(|it| it.name == file.name) else {
            writeln!(out, "{STRONG}added: {}{STRONG:#}", Escaped(&file.name))?;
            continue;
        };
        writeln!(out, "{STRONG}edited: {}{STRONG:#}", Escaped(&file.name))?;
        if file.data_path().is_some() {
            // The rows may be millions, and what they change is listed below.
            continue;
        }
        let diff = TextDiff::from_lines(&old.text, &file.text).unified_diff().context_radius(1).to_string();
        diff.lines().try_for_each(|line| writeln!(out, "   {}", Escaped(line)))?;
    }
    Ok(())
}

fn show_differences(out: &mut impl Write, differences: &Differences) -> io::Result<()> {
    let Differences { utterances, changed, steps, lost, gained } = differences;
    render::differences(out, steps)?;
    show_facts(out, "lost", DELETED, lost)?;
    show_facts(out, "gained", ADDED, gained)?;
    let (all, lost) = (counted(utterances, "utterance", "utterances"), counted(lost.len(), "fact", "facts"));
    let (changed, gained) = (counted(changed, "step", "steps"), gained.len());
    writeln!(out, "{STRONG}over {all}, {changed} would differ; the state would lose {lost} and gain {gained}{STRONG:#}")
}

fn show_facts(out: &mut impl Write, word: &str, style: Style, facts: &[Value]) -> io::Result<()> {
    facts.iter().take(MOST_LISTED).try_for_each(|fact| writeln!(out, "{style}{word}: {fact}{style:#}"))?;
    match facts.len().saturating_sub(MOST_LISTED) {
        0 => Ok(()),
        more => writeln!(out, "{style}{word}: {more} more{style:#}"),
    }
}
