//! The texts that an editor has open. They stand in for the files on disk, also where another file imports them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::document::Document;
use crate::analysis::{Loader, Unsaved, identity_of};
use crate::limits::Limits;
use crate::syntax::Source;

/// What is being edited.
#[derive(Debug, Default)]
pub struct Workspace {
    unsaved: Unsaved,
    /// Any edit may bear on any other file, so all are dropped at each.
    documents: HashMap<PathBuf, Rc<Document>>,
}

impl Workspace {
    /// Sets the text of a file, or with `None` goes back to what is on disk.
    pub fn set_text(&mut self, path: &Path, text: Option<String>) {
        self.documents.clear();
        let unsaved = Arc::make_mut(&mut self.unsaved);
        match text {
            Some(text) => unsaved.insert(identity_of(path), text),
            None => unsaved.remove(&identity_of(path)),
        };
    }

    /// Forgets what it has read from disk.
    pub fn reload(&mut self) {
        self.documents.clear();
    }

    /// The text of a file, if it is open or can be read.
    pub fn source(&self, path: &Path) -> Option<Source> {
        match self.unsaved.get(&identity_of(path)) {
            Some(text) => Some(Source::new(path.display().to_string(), text)),
            None => Source::open(path, Limits::default()).ok(),
        }
    }

    /// A file with all that is known about it.
    pub fn document(&mut self, path: &Path) -> Option<Rc<Document>> {
        if !self.documents.contains_key(path) {
            let document = Document::new(self.source(path)?, &|| Loader::new().with_unsaved(&self.unsaved));
            self.documents.insert(path.to_owned(), document.into());
        }
        self.documents.get(path).cloned()
    }
}
