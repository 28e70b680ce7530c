//! Every problem with some rule files, in one run.

use std::path::PathBuf;

use serde::Serialize;

use crate::analysis::{Analysis, DEFAULT_RULES, Loader};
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
    let (Analysis { problems, .. }, assumed) = analyse_together(files, beside, &|| Loader::new().limits(limits));
    Checked { problems, assumed }
}

/// The analysis that [`check`] reports from, and the built-in that it assumed.
pub(crate) fn analyse_together(
    files: &[Source],
    beside: &[PathBuf],
    loader: &dyn Fn() -> Loader,
) -> (Analysis, Option<&'static str>) {
    let analyse = |beside: &[PathBuf]| {
        let loader = beside.iter().fold(loader(), Loader::add);
        files.iter().fold(loader, |loader, file| loader.add_text(file.name(), file.text())).analyse()
    };
    let count = |analysis: &Analysis, is_it: fn(&&Diagnostic) -> bool| analysis.problems.0.iter().filter(is_it).count();
    let undefined = |analysis| count(analysis, |problem| problem.code.starts_with("undefined_"));
    let errors = |analysis| count(analysis, |problem| problem.severity == Severity::Error);
    let hints = |analysis| count(analysis, |it| it.help.as_ref().is_some_and(|help| help.starts_with("did you mean")));
    let alone = analyse(beside);
    if !beside.is_empty() || undefined(&alone) == 0 || alone.program.has_built_in(DEFAULT_RULES) {
        return (alone, None);
    }
    let with_default = analyse(&[DEFAULT_RULES.into()]);
    let is_used = undefined(&with_default) < undefined(&alone);
    let is_misspelt = hints(&with_default) > hints(&alone) && errors(&with_default) <= errors(&alone);
    if is_used || is_misspelt { (with_default, Some(DEFAULT_RULES)) } else { (alone, None) }
}
