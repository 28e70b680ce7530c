//! Finding rule files, with their imports and their data.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::imports::import_of;
use super::rules::{Analysis, RuleFile, Rules};
use super::{builtins, data};
use crate::limits::Limits;
use crate::syntax::tree::{Import, Load, Statement};
use crate::syntax::{self, Diagnostic, Diagnostics, File, Origin, Source, SourceId, Sources, Span};

/// Gathers rule files into one program.
///
/// ```
/// # use spondeo::Loader;
/// let rules = Loader::new().add("pfp").add_text("mine.dl", "debtor(A) :- commitment(_, _, A, _, _).").finish()?;
/// assert!(rules.relations().any(|relation| relation.name == "debtor"));
/// # Ok::<(), spondeo::Diagnostics>(())
/// ```
#[derive(Debug, Default)]
pub struct Loader {
    limits: Limits,
    unsaved: Unsaved,
    sources: Sources,
    files: Vec<File>,
    pending: VecDeque<(Location, Option<Span>)>,
    visited: HashSet<Location>,
    by_text: HashMap<String, SourceId>,
    problems: Vec<Diagnostic>,
}

/// The texts that an editor holds, by the identities of their files.
pub(crate) type Unsaved = Arc<HashMap<PathBuf, String>>;

/// The same for every path to one file.
pub(crate) fn identity_of(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Location {
    BuiltIn(String),
    Path(PathBuf),
}

impl Rules {
    /// Loads built-ins by name and files by path. [`Loader`] does the same for rules held in memory.
    pub fn load(names_or_paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Diagnostics> {
        names_or_paths.into_iter().fold(Loader::new(), Loader::add).finish()
    }

    /// Loads one program from memory.
    pub fn from_text(text: &str) -> Result<Self, Diagnostics> {
        Loader::new().add_text("<rules>", text).finish()
    }
}

impl Loader {
    /// A loader with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limit on the size of a file.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Adds the built-in of this name or else the file at this path, with all that it imports.
    #[expect(clippy::should_implement_trait, reason = "this is no sum")]
    pub fn add(mut self, name_or_path: impl AsRef<Path>) -> Self {
        let path = name_or_path.as_ref();
        let location = match path.to_str().filter(|name| builtins::built_in(name).is_some()) {
            Some(name) => Location::BuiltIn(name.to_owned()),
            None => Location::Path(path.to_owned()),
        };
        self.pending.push_back((location, None));
        self.follow_imports()
    }

    /// Adds rules from memory, as if they were in a file at the given path.
    pub fn add_text(mut self, path: &str, text: &str) -> Self {
        let id = self.parse(Source::new(path, text), Origin::File);
        self.queue_imports(id, &Location::Path(path.into()));
        self.follow_imports()
    }

    /// Adds one of [`Rules::files`] again. Its imports and its data are not read: they are among those files.
    ///
    /// It is read as when it was saved: what is refused in new files as easy to misread is accepted here.
    pub fn add_saved(mut self, file: &RuleFile) -> Self {
        match file.data_path() {
            Some(path) if self.has_data(path) => {}
            Some(path) => self.add_data(Source::new(path, &file.text)),
            None => _ = self.parse(Source::new(&file.name, &file.text), Origin::Saved),
        }
        self
    }

    /// Checks the files together. An error comes with every other problem found, warnings included.
    pub fn finish(self) -> Result<Rules, Diagnostics> {
        let analysis = self.analyse();
        analysis.rules().ok_or(analysis.problems)
    }

    pub(crate) fn analyse(self) -> Analysis {
        let mistakes: Vec<_> = self.files.iter().flat_map(|file| file.mistakes.iter().cloned()).collect();
        let analysis = Rules::analyse(self.sources, self.files);
        if self.problems.is_empty() {
            return analysis;
        }
        // With a file missing, most other problems would only be its echo.
        Analysis { problems: Diagnostics([self.problems, mistakes].concat()), ..analysis }
    }

    /// Reads these texts in place of the files that they are for.
    #[cfg(feature = "cli")]
    pub(crate) fn with_unsaved(self, unsaved: &Unsaved) -> Self {
        Self { unsaved: Arc::clone(unsaved), ..self }
    }

    fn open(&self, path: &Path) -> Result<Source, Box<Diagnostic>> {
        match self.unsaved.get(&identity_of(path)) {
            Some(text) => Ok(Source::new(path.display().to_string(), text)),
            None => Source::open(path, self.limits).map_err(|Diagnostics(mut problems)| problems.remove(0).into()),
        }
    }

    fn follow_imports(mut self) -> Self {
        while let Some((location, imported_at)) = self.pending.pop_front() {
            let identity = match &location {
                Location::Path(path) => Location::Path(identity_of(path)),
                built_in => built_in.clone(),
            };
            if !self.visited.insert(identity) {
                continue;
            }
            match self.read(&location) {
                Ok(source) => {
                    let id = self.parse(source, Origin::File);
                    self.queue_imports(id, &location);
                }
                Err(problem) => self.problems.push(match imported_at {
                    Some(span) if problem.place.is_none() => problem.at(&self.sources[span.source], span),
                    _ => *problem,
                }),
            }
        }
        self
    }

    /// A text counts once, under however many names it comes.
    fn parse(&mut self, source: Source, origin: Origin) -> SourceId {
        *self.by_text.entry(source.text().to_owned()).or_insert_with(|| {
            let id = self.sources.add(source);
            self.files.push(syntax::parse_file(id, &self.sources[id], origin));
            id
        })
    }

    fn queue_imports(&mut self, id: SourceId, importer: &Location) {
        for import in self.files[id.0 as usize].statements.iter().filter_map(import_of) {
            self.pending.push_back((resolve(&import, importer), Some(import.target.span)));
        }
        let load =
            |statement: &Statement| if let Statement::Load(load) = statement { Some(load.clone()) } else { None };
        for load in self.files[id.0 as usize].statements.iter().filter_map(load).collect::<Vec<_>>() {
            let outcome = self.read_data(&load);
            self.problems.extend(outcome.err().map(|problem| *problem));
        }
    }

    fn read_data(&mut self, load: &Load) -> Result<(), Box<Diagnostic>> {
        data::Format::of(load, &self.sources)?;
        let (path, span) = (data::name_of(load, &self.sources), load.path.span);
        if !self.has_data(&path) {
            let place = |problem: Box<Diagnostic>| match problem.place {
                Some(_) => problem,
                None => problem.at(&self.sources[span.source], span).into(),
            };
            let source = self.open(path.as_ref()).map_err(place)?;
            self.add_data(source);
        }
        Ok(())
    }

    fn has_data(&self, path: &str) -> bool {
        self.files.iter().zip(self.sources.iter()).any(|(file, source)| file.is_data && source.name() == path)
    }

    fn add_data(&mut self, source: Source) {
        self.sources.add(source);
        self.files.push(File { is_data: true, ..File::default() });
    }

    fn read(&self, location: &Location) -> Result<Source, Box<Diagnostic>> {
        match location {
            Location::Path(path) => {
                self.open(path).map_err(|problem| problem.suggest(&path.to_string_lossy(), builtins::names()).into())
            }
            Location::BuiltIn(name) => match builtins::built_in(name) {
                Some(text) => Ok(Source::new(format!("<{name}>"), text)),
                None => {
                    let message = format!("there is no built-in `{name}`, and no `{name}.dl` beside this file");
                    Err(Diagnostic::error("unreadable_file", message).suggest(name, builtins::names()).into())
                }
            },
        }
    }
}

/// `import name.` prefers `name.dl` beside the importer, so that an edited copy of the built-ins hangs together.
fn resolve(import: &Import, importer: &Location) -> Location {
    let target = import.target.text.as_str();
    let Location::Path(importer) = importer else { return Location::BuiltIn(target.to_owned()) };
    let folder = importer.parent().unwrap_or(Path::new(""));
    let beside = folder.join(if import.is_path { target.to_owned() } else { format!("{target}.dl") });
    let is_built_in = builtins::built_in(target).is_some();
    if import.is_path && !is_built_in || beside.is_file() && beside != *importer {
        Location::Path(beside)
    } else {
        Location::BuiltIn(target.to_owned())
    }
}
