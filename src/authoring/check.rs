//! Every problem with some rule files, in one run.

use std::path::PathBuf;

use serde::Serialize;

use crate::analysis::{DEFAULT_RULES, Loader};
use crate::limits::Limits;
use crate::syntax::{Diagnostic, Diagnostics, Severity, Source};

/// What [`check`] found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Checked {
    /// The errors and warnings, in the order of the files.
    pub problems: Diagnostics,
    /// The built-in that the files were checked beside because they use it without importing it.
    pub assumed: Option<&'static str>,
}

impl Checked {
    /// How many problems are of this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.problems.0.iter().filter(|problem| problem.severity == severity).count()
    }

    fn undefined(&self) -> usize {
        self.problems.0.iter().filter(|problem| problem.code.starts_with("undefined_")).count()
    }
}

/// Checks files as one program, together with the built-ins and paths in `beside`.
///
/// With nothing in `beside`, files that use `deals` or `pfp` without importing it are checked beside `deals`.
///
/// ```
/// # use spondeo::{Limits, Source, authoring};
/// let file = Source::new("family.dl", "parent(ann, bob). child(X) :- parnet(_, X).");
/// let checked = authoring::check(&[file], &[], Limits::default());
/// assert_eq!(checked.problems.0[0].help.as_deref(), Some("did you mean `parent`?"));
/// ```
pub fn check(files: &[Source], beside: &[PathBuf], limits: Limits) -> Checked {
    let alone = Checked { problems: problems(files, beside, limits), assumed: None };
    if !beside.is_empty() || alone.undefined() == 0 {
        return alone;
    }
    let with_default =
        Checked { problems: problems(files, &[DEFAULT_RULES.into()], limits), assumed: Some(DEFAULT_RULES) };
    let hints = |checked: &Checked| checked.problems.0.iter().filter(|problem| is_spelling_hint(problem)).count();
    let is_used = with_default.undefined() < alone.undefined();
    let is_misspelt =
        hints(&with_default) > hints(&alone) && with_default.count(Severity::Error) <= alone.count(Severity::Error);
    if is_used || is_misspelt { with_default } else { alone }
}

fn is_spelling_hint(problem: &Diagnostic) -> bool {
    problem.help.as_ref().is_some_and(|help| help.starts_with("did you mean"))
}

fn problems(files: &[Source], beside: &[PathBuf], limits: Limits) -> Diagnostics {
    let loader = beside.iter().fold(Loader::new().limits(limits), Loader::add);
    let loader = files.iter().fold(loader, |loader, file| loader.add_text(file.name(), file.text()));
    loader.finish().map_or_else(|problems| problems, |rules| Diagnostics(rules.warnings().to_vec()))
}
