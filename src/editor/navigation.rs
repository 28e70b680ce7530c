//! Where a name is defined and used, and renaming it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::colours::Colour;
use super::document::{Document, Location};
use super::mentions::{self, Mention, Symbol, Usage};
use super::workspace::Workspace;
use crate::analysis::{BUILT_INS, identity_of};
use crate::syntax::{Source, tokens};

/// Why a name cannot be changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RenameError {
    /// The cursor is on nothing that can be renamed.
    #[error("only a relation, a kind, an action, an activity or a variable can be renamed")]
    NoName,
    /// A built-in has the name too.
    #[error("`{0}` is a name of the built-in rules")]
    BuiltIn(String),
    /// The new name is not of the same sort.
    #[error("`{0}` cannot be the name of this")]
    Malformed(String),
    /// The new name means something already.
    #[error("`{0}` is taken")]
    Taken(String),
    /// The name is in a statement that does not parse.
    #[error("mend the syntax at {0} first")]
    Unparsed(String),
}

/// One thing that a file declares or defines.
#[derive(Clone, Debug)]
pub struct Heading {
    /// The bytes of its name, where that first stands.
    pub range: Range<usize>,
    /// What it is.
    pub sort: Colour,
}

/// What a document declares or defines.
pub fn outline(document: &Document) -> Vec<Heading> {
    let mut seen = BTreeSet::new();
    let own = document.mentions().iter().filter(|mention| mention.usage < Usage::Use);
    let headings = own
        .filter_map(|it| Some(Heading { range: it.range.clone(), sort: Colour::of(&it.symbol, document.program())? }));
    headings.filter(|it| seen.insert((it.sort, &document.source.text()[it.range.clone()]))).collect()
}

/// Every mention of a symbol in a document and in the files of its program.
fn mentions_of(document: &Document, symbol: &Symbol, name: &str) -> Vec<(Location, Usage)> {
    let (program, mut found) = (document.program(), Vec::new());
    let mut add = |source: &Arc<Source>, all: &[Mention]| {
        let same = all.iter().filter(|mention| mention.symbol == *symbol);
        found.extend(same.map(|it| (Location { source: source.clone(), range: it.range.clone() }, it.usage)));
    };
    add(&document.source, document.mentions());
    let others = program.sources.ids().filter(|&id| Some(id) != document.id && !program.data_files.contains(&id));
    for id in others.filter(|&id| !matches!(symbol, Symbol::Variable(..)) && program.sources[id].text().contains(name))
    {
        add(&program.sources[id], &mentions::in_rules(program, id));
    }
    found
}

fn name_at(document: &Document, offset: usize) -> Option<(&Symbol, &str)> {
    let Mention { symbol, range, .. } = document.mention_at(offset)?;
    let is_one = !matches!(symbol, Symbol::Role | Symbol::Column | Symbol::Data);
    is_one.then(|| (symbol, &document.source.text()[range.clone()]))
}

/// The declaration of the name at an offset or, if it has none, its rules and facts. For a variable, its first use.
pub fn definitions(document: &Document, offset: usize) -> Vec<Location> {
    let Some((symbol, name)) = name_at(document, offset) else { return Vec::new() };
    if let Symbol::File(id) = symbol {
        return vec![Location { source: document.source_of(*id).clone(), range: 0..0 }];
    }
    let mut all = mentions_of(document, symbol, name);
    match all.iter().map(|(_, usage)| *usage).min() {
        _ if matches!(symbol, Symbol::Variable(..)) => all.truncate(1),
        best => all.retain(|(_, usage)| Some(*usage) == best && *usage < Usage::Use),
    }
    all.into_iter().map(|(location, _)| location).collect()
}

/// The mentions of the name at an offset, in its own program and in each of `files` that means the same by it.
fn all_mentions(
    workspace: &mut Workspace,
    document: &Document,
    offset: usize,
    files: &[PathBuf],
) -> Vec<(Location, Usage)> {
    let Some((symbol, name)) = name_at(document, offset) else { return Vec::new() };
    let key = |location: &Location| (identity_of(Path::new(location.source.name())), location.range.start);
    let mut found = mentions_of(document, symbol, name);
    let own = found.iter().filter(|(_, usage)| *usage < Usage::Use);
    let defined: BTreeSet<_> = own.map(|(location, _)| key(location)).collect();
    for path in files.iter().filter(|_| !defined.is_empty()) {
        let is_spelt = workspace.source(path).is_some_and(|source| source.text().contains(name));
        let Some(other) = is_spelt.then(|| workspace.document(path)).flatten() else { continue };
        let mut symbols = Vec::new();
        for mention in other.mentions().iter().filter(|it| other.source.text()[it.range.clone()] == *name) {
            symbols.extend((!symbols.contains(&&mention.symbol)).then_some(&mention.symbol));
        }
        let theirs = symbols.into_iter().map(|symbol| mentions_of(&other, symbol, name));
        found.extend(theirs.filter(|all| all.iter().any(|(location, _)| defined.contains(&key(location)))).flatten());
    }
    let mut seen = BTreeSet::new();
    found.retain(|(location, _)| seen.insert(key(location)));
    found
}

/// Where the name at an offset stands, also in those of `files` that mean the same by it.
pub fn references(
    workspace: &mut Workspace,
    document: &Document,
    offset: usize,
    files: &[PathBuf],
    with_declaration: bool,
) -> Vec<Location> {
    let all = all_mentions(workspace, document, offset, files).into_iter();
    all.filter(|(_, usage)| with_declaration || *usage != Usage::Declaration).map(|(location, _)| location).collect()
}

/// The bytes of the name at an offset, if it is the user's to change.
pub fn renamable(document: &Document, offset: usize) -> Result<Range<usize>, RenameError> {
    let (symbol, name) = name_at(document, offset).ok_or(RenameError::NoName)?;
    let all = mentions_of(document, symbol, name);
    let is_built_in = |(location, _): &(Location, _)| BUILT_INS.iter().any(|(_, text)| *text == location.source.text());
    match symbol {
        Symbol::Variable(..) => {}
        Symbol::File(_) | Symbol::Function(_) => return Err(RenameError::NoName),
        _ if all.iter().any(is_built_in) || all.iter().all(|(_, usage)| *usage >= Usage::Use) => {
            return Err(RenameError::BuiltIn(name.into()));
        }
        _ => {}
    }
    document.mention_at(offset).map(|mention| mention.range.clone()).ok_or(RenameError::NoName)
}

/// The places where the new name goes.
pub fn rename(
    workspace: &mut Workspace,
    document: &Document,
    offset: usize,
    new: &str,
    files: &[PathBuf],
) -> Result<Vec<Location>, RenameError> {
    renamable(document, offset)?;
    let symbol = name_at(document, offset).ok_or(RenameError::NoName)?.0;
    let token = if matches!(symbol, Symbol::Variable(..)) { tokens::variable(new) } else { tokens::lower_word(new) };
    if !token.is_ok_and(|(_, word)| word == new) || ["_", "not", "true", "false", "null"].contains(&new) {
        return Err(RenameError::Malformed(new.into()));
    }
    let all = all_mentions(workspace, document, offset, files);
    let changed: BTreeSet<_> = all.iter().map(|(location, _)| identity_of(Path::new(location.source.name()))).collect();
    let reads_changed = |other: &Document| {
        other.program().sources.iter().any(|source| changed.contains(&identity_of(Path::new(source.name()))))
    };
    // A file that imports this one may have the new name too.
    let others = files.iter().filter(|_| !matches!(symbol, Symbol::Variable(..)));
    let mut others = others.filter_map(|path| workspace.document(path));
    if has_name(document, symbol, new) || others.any(|other| has_name(&other, symbol, new) && reads_changed(&other)) {
        return Err(RenameError::Taken(new.into()));
    }
    let checked = |(location, usage): (Location, Usage)| match usage {
        Usage::Guess => Err(RenameError::Unparsed(location.source.place(location.range.start).to_string())),
        _ => Ok(location),
    };
    all.into_iter().map(checked).collect()
}

/// Whether something of the same sort as a symbol has this name.
fn has_name(document: &Document, symbol: &Symbol, name: &str) -> bool {
    let program = document.program();
    match symbol {
        Symbol::Variable(_, scope) => {
            let other = Symbol::Variable(name.into(), *scope);
            document.mentions().iter().any(|mention| mention.symbol == other)
        }
        Symbol::Relation(_) => program.relations.iter().any(|it| it.name == name),
        Symbol::Kind(_) => program.names.kind_names().any(|it| it == name),
        _ => {
            let (actions, activities) = (program.lowered.actions.iter(), program.lowered.activities.iter());
            actions.map(|it| &it.name).chain(activities.map(|it| &it.name)).any(|it| it == name)
        }
    }
}
