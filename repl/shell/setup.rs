//! The sources of a session's rules: those that a log carried, files that were loaded, and statements that were typed.
//!
//! A log may carry several sets of rules, one after another. The files and statements are added to each. They have to
//! fit the latest, and are left out of an earlier set that they do not fit, such as one without a relation they read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spondeo::{Diagnostics, Engine, Limits, Loader, RuleChange, RuleFile, Rules};

/// What messages call the statements that were typed.
pub const TYPED: &str = "<typed>";

#[derive(Clone, Debug)]
pub struct Setup {
    /// The built-ins and paths that were asked for.
    pub names: Vec<PathBuf>,
    /// Those and their imports as they were last read, so that typing a rule does not read them again.
    files: Arc<[RuleFile]>,
    pub typed: Vec<String>,
    carried: Option<Carried>,
}

/// The first and the latest rules that logs carried. The changes between are among the session's entries.
#[derive(Clone, Debug)]
struct Carried {
    first: Arc<[RuleFile]>,
    latest: Arc<[RuleFile]>,
}

impl Setup {
    /// The setup of rules that were loaded from `names`.
    pub fn of(names: Vec<PathBuf>, rules: &Rules) -> Self {
        Self { names, files: rules.files().into(), typed: Vec::new(), carried: None }
    }

    /// The same setup with these files, read now.
    pub fn reading(&self, names: Vec<PathBuf>, limits: Limits) -> Result<(Self, Rules), Diagnostics> {
        let carried = self.carried_files();
        let rules = self.finish(names.iter().fold(saved(carried, limits), Loader::add))?;
        let is_loaded = |file: &RuleFile| {
            file.name != TYPED && (file.data_path().is_some() || carried.iter().all(|it| it.text != file.text))
        };
        Ok((Self { names, files: rules.files().into_iter().filter(is_loaded).collect(), ..self.clone() }, rules))
    }

    /// The setup once a log's rules have taken over: from the start if `first` is given, and otherwise from now on.
    pub fn carrying(&self, first: Option<&RuleChange>, latest: &RuleChange) -> Self {
        let mut setup = self.clone();
        let own_first = setup.carried.take().map_or_else(
            || {
                setup.names.clear();
                std::mem::take(&mut setup.files)
            },
            |carried| carried.first,
        );
        let first = first.map_or(own_first, |change| change.files.as_slice().into());
        Self { carried: Some(Carried { first, latest: latest.files.as_slice().into() }), ..setup }
    }

    pub fn is_carried(&self) -> bool {
        self.carried.is_some()
    }

    /// The files of the latest rules that a log carried.
    pub fn carried_files(&self) -> &[RuleFile] {
        self.carried.as_ref().map_or(&[], |carried| &carried.latest)
    }

    /// The rules in force now, from the files as they were last read.
    pub fn rules(&self, limits: Limits) -> Result<Rules, Diagnostics> {
        self.added_to(self.carried_files(), limits)
    }

    /// The rules that the session starts under, if they are a log's.
    pub fn first_carried_rules(&self, limits: Limits) -> Result<Option<Rules>, Diagnostics> {
        self.carried.as_ref().map(|carried| self.rules_with(&carried.first, limits)).transpose()
    }

    /// The rules that one carried set stands for in this session.
    pub fn rules_with(&self, carried: &[RuleFile], limits: Limits) -> Result<Rules, Diagnostics> {
        self.added_to(carried, limits).or_else(|_| saved(carried, limits).finish())
    }

    fn added_to(&self, carried: &[RuleFile], limits: Limits) -> Result<Rules, Diagnostics> {
        self.finish(self.files.iter().fold(saved(carried, limits), Loader::add_saved))
    }

    fn finish(&self, loader: Loader) -> Result<Rules, Diagnostics> {
        if self.typed.is_empty() { loader } else { loader.add_text(TYPED, &self.typed_text()) }.finish()
    }

    pub fn typed_text(&self) -> String {
        self.typed.iter().flat_map(|statement| [statement, "\n"]).collect()
    }

    /// Each typed statement, with the lines that it takes in [`Setup::typed_text`].
    pub fn typed_lines(&self) -> impl Iterator<Item = (std::ops::Range<usize>, &str)> {
        self.typed.iter().scan(1, |line, statement| {
            let first = std::mem::replace(line, *line + statement.lines().count());
            Some((first..*line, statement.as_str()))
        })
    }

    /// Whether the file is loaded, by name or by an import.
    pub fn has_file(&self, path: &Path) -> bool {
        self.files.iter().any(|file| is_same(file.name.as_ref(), path))
    }
}

fn saved(files: &[RuleFile], limits: Limits) -> Loader {
    files.iter().fold(Loader::new().limits(limits), Loader::add_saved)
}

/// Whether two names are of one built-in or one file.
pub fn is_same(left: &Path, right: &Path) -> bool {
    left == right || left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right))
}

/// Whether these built-ins and files, read now, are the rules that an engine runs.
pub fn is_text_of(engine: &Engine, names: &[PathBuf]) -> bool {
    let read = names.iter().fold(Loader::new().limits(engine.limits()), Loader::add).finish();
    read.is_ok_and(|rules| runs(engine, &rules.files()))
}

/// Whether an engine runs exactly these texts.
pub fn runs(engine: &Engine, files: &[RuleFile]) -> bool {
    let texts = |files: &[RuleFile]| files.iter().map(|file| file.text.clone()).collect::<BTreeSet<_>>();
    texts(files) == texts(&engine.rules().files())
}
