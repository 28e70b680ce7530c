//! What each file calls the relations and kinds.
//!
//! A name is shared by all files, unless a file keeps it private or marks it [weak](super::weak). One name can so stand
//! for several relations, each in a [`Scope`] of its own, and the place where it is written picks one.

use std::collections::{HashMap, HashSet};

use super::ids::{KindId, RelationId};
use super::weak::{Sort, WeakNames};
use crate::syntax::SourceId;
use crate::syntax::tree::Word;
use crate::values::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    Shared,
    Weak,
    Private(SourceId),
}

#[derive(Debug, Default)]
pub(crate) struct Namespace {
    pub(super) relations: HashMap<(Scope, Text), RelationId>,
    pub(super) private: HashSet<(SourceId, Text)>,
    pub(super) weak: WeakNames,
    pub(super) kinds: HashMap<(Scope, Text), KindId>,
    /// Names from statements that did not parse. To call them undefined would only repeat that error.
    pub(super) damaged: HashSet<Text>,
}

impl Namespace {
    pub(super) fn key(&self, sort: Sort, name: &Word) -> (Scope, Text) {
        let (file, is_weak) = (name.span.source, self.weak.is_meant(sort, name));
        let is_private = sort == Sort::Relation && self.private.contains(&(file, name.text.clone()));
        let scope = match (is_private, is_weak) {
            (_, true) if !is_private || self.weak.is_lowered(name) => Scope::Weak,
            (true, _) => Scope::Private(file),
            _ => Scope::Shared,
        };
        (scope, name.text.clone())
    }

    /// The relation that a name means where it is written.
    pub fn resolve(&self, name: &Word) -> Option<RelationId> {
        self.relations.get(&self.key(Sort::Relation, name)).copied()
    }

    /// The relation of this name that is private to the file, or else the weak one, or else the shared one.
    pub fn relation(&self, file: Option<SourceId>, name: &str) -> Option<RelationId> {
        self.first_in(file.map(Scope::Private).into_iter().chain([Scope::Weak, Scope::Shared]), name)
    }

    /// The relation that a goal means by this name.
    pub fn in_goals(&self, name: &str) -> Option<RelationId> {
        self.first_in([Scope::Shared, Scope::Weak], name)
    }

    fn first_in(&self, scopes: impl IntoIterator<Item = Scope>, name: &str) -> Option<RelationId> {
        scopes.into_iter().find_map(|scope| self.relations.get(&(scope, name.into())).copied())
    }

    pub fn kind(&self, name: &Word) -> Option<KindId> {
        self.kinds.get(&self.key(Sort::Kind, name)).copied()
    }

    pub fn is_damaged(&self, name: &str) -> bool {
        self.damaged.contains(name)
    }

    pub fn relations_known_to(&self, file: SourceId) -> impl Iterator<Item = &str> {
        let is_known = move |scope: &Scope| !matches!(scope, Scope::Private(owner) if *owner != file);
        self.relations.keys().filter(move |(scope, _)| is_known(scope)).map(|(_, name)| name.as_str())
    }

    pub fn kind_names(&self) -> impl Iterator<Item = &str> {
        self.kinds.keys().map(|(_, name)| name.as_str())
    }

    /// The file that keeps a relation of this name to itself.
    pub fn owner(&self, name: &str) -> Option<SourceId> {
        self.private.iter().filter(|(_, private)| private == name).map(|&(file, _)| file).min()
    }
}
