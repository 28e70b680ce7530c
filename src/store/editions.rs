//! The sets of rules that a store has run under. Each is a record of its log.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::error::{Result, StoreError};
use super::index::keys::Key;
use super::storage::backend::Order;
use super::stored_log::{Search, StoredLog};
use crate::analysis::{BUILT_INS, DEFAULT_RULES, Loader, RuleFile, Rules};
use crate::log::{Happening, RuleChange};
use crate::syntax::Diagnostics;

/// The property that has the editions of a store of format 1. The last of them is also the first record.
pub(super) const FORMAT_1_EDITIONS: &str = "format 1 editions";

/// One set of rules that a store has run under.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition {
    /// Its number, from 1.
    pub number: u64,
    /// How many utterances there were when it came into force.
    pub after_seq: u64,
    /// Its text, imports included.
    pub files: Vec<RuleFile>,
}

impl Edition {
    /// Whether those rules have the same text, under whatever names and in whatever order.
    pub fn is_text_of(&self, rules: &Rules) -> bool {
        have_same_text(&self.files, &rules.files())
    }

    /// The names of its built-ins that have another text in this release.
    pub fn outdated_built_ins(&self) -> Vec<&'static str> {
        self.files
            .iter()
            .filter_map(|file| built_in(file).filter(|(_, text)| *text != file.text))
            .map(|it| it.0)
            .collect()
    }

    /// The same rules with this release's text of each built-in. No other file is read again.
    pub fn with_current_built_ins(&self) -> Result<Rules, Diagnostics> {
        let current = |file: &RuleFile| RuleFile {
            name: file.name.clone(),
            text: built_in(file).map_or(file.text.as_str(), |(_, text)| text).to_owned(),
        };
        self.files.iter().fold(Loader::new(), |loader, file| loader.add_saved(&current(file))).finish()
    }
}

/// The name and the present text of the built-in that a file is, if it is one.
fn built_in(file: &RuleFile) -> Option<(&'static str, &'static str)> {
    BUILT_INS.into_iter().find(|(name, _)| file.name == format!("<{name}>"))
}

pub(super) fn have_same_text(left: &[RuleFile], right: &[RuleFile]) -> bool {
    have_same(left, right, |file| &file.text)
}

/// Whether they differ at most in the text of built-ins, as the same `--rules` does from one release to the next.
pub(super) fn are_same_choice(left: &[RuleFile], right: &[RuleFile]) -> bool {
    have_same_text(left, right)
        || have_same(left, right, |file| if built_in(file).is_some() { &file.name } else { &file.text })
}

fn have_same(left: &[RuleFile], right: &[RuleFile], part: impl Fn(&RuleFile) -> &String) -> bool {
    left.iter().map(&part).collect::<BTreeSet<_>>() == right.iter().map(&part).collect()
}

/// The rules of a new store that is given none.
pub(super) fn default_rules() -> Result<Rules> {
    Rules::load([DEFAULT_RULES]).map_err(StoreError::StoredRules)
}

/// The rules in force after a record.
pub(super) fn in_force(log: &StoredLog, record: u64) -> Result<RuleChange> {
    let last = changes(log, record, Order::Descending).next().transpose()?;
    last.map(|(_, change)| change).ok_or_else(|| StoreError::damaged("its rules are missing"))
}

pub(super) fn all(log: &StoredLog) -> Result<Vec<Edition>> {
    let mut editions: Vec<Edition> = log.lock().database.property(FORMAT_1_EDITIONS)?;
    for change in changes(log, log.last()?, Order::Ascending).skip(editions.len().min(1)) {
        let (after_seq, RuleChange { files, .. }) = change?;
        editions.push(Edition { number: editions.len() as u64 + 1, after_seq, files });
    }
    Ok(editions)
}

/// Whether any rules but the first read history in their steps, so that a replay has to keep it from the start.
pub(super) fn later_rules_read_history(log: &StoredLog, last: u64) -> Result<bool> {
    let mut later = changes(log, last, Order::Ascending).skip(1);
    // Rules that no longer load are for the replay to report: their text must still get out.
    later.try_fold(false, |found, change| Ok(found || change?.1.reads_history().unwrap_or(false)))
}

/// Each change up to a record, with the number of utterances before it.
fn changes(log: &StoredLog, last: u64, order: Order) -> impl Iterator<Item = Result<(u64, RuleChange)>> + use<> {
    log.find(Search::keys(vec![vec![Key::rules()]]), 1..=last, order).map(|found| {
        let stored = found?.stored;
        let Happening::Rules(change) = stored.record.happening else {
            return Err(StoreError::damaged("its index does not match its log"));
        };
        Ok((stored.seq, change))
    })
}
