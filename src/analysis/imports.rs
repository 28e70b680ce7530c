//! Which of a program's files import which.
//!
//! Saved rules have no folder to look in, so an import is matched to a file by the names that the files were saved under.

use std::collections::BTreeSet;
use std::path::Path;

use super::builtins;
use crate::syntax::tree::{Import, Statement, Word};
use crate::syntax::{File, Sources};

/// What a statement imports. A declaration of an action or an activity imports `actions`.
pub(super) fn import_of(statement: &Statement) -> Option<Import> {
    let implied = |span| Some(Import { target: Word { text: "actions".into(), span }, is_path: false });
    match statement {
        Statement::Import(import) => Some(import.clone()),
        Statement::Action(action) => implied(action.head.span),
        Statement::Activity(activity) => implied(activity.name.span),
        Statement::OnlyDeclared(span) => implied(*span),
        _ => None,
    }
}

/// For each file, the positions of itself and of all that it imports, directly or not.
pub(super) fn closure(sources: &Sources, files: &[File]) -> Vec<BTreeSet<usize>> {
    let direct = |file: &File| -> BTreeSet<usize> {
        file.statements.iter().filter_map(import_of).filter_map(|import| position(sources, &import)).collect()
    };
    let direct: Vec<_> = files.iter().map(direct).collect();
    let reached_from = |start| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            if reached.insert(at) {
                pending.extend(&direct[at]);
            }
        }
        reached
    };
    (0..files.len()).map(reached_from).collect()
}

/// The file beside the importer, or else the built-in, or else a file of that name that was reached by another path.
pub(super) fn position(sources: &Sources, Import { target, is_path }: &Import) -> Option<usize> {
    let importer = Path::new(sources[target.span.source].name());
    let relative = if *is_path { target.text.to_string() } else { format!("{target}.dl") };
    let beside = importer.with_file_name(relative);
    let named = |is_it: &dyn Fn(&Path) -> bool| {
        sources.iter().map(|source| Path::new(source.name())).position(|path| path != importer && is_it(path))
    };
    named(&|path| path == beside)
        .or_else(|| named(&|path| path == Path::new(&format!("<{target}>"))))
        .or_else(|| sources.iter().position(|source| builtins::built_in(&target.text) == Some(source.text())))
        .or_else(|| named(&|path| path.file_name() == beside.file_name()))
}
