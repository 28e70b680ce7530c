//! Weak names, by which a library can gain a relation or a kind without capturing one that its users already define.
//!
//! An *insider* is a file that has a `weak` statement, or that imports one with a bare `weak.`. Insiders always mean the
//! weak relation. The other files and goals mean it too, unless one of those files defines the name: then it is theirs.
//!
//! All this is worked out from the names and texts of the files alone, so that saved rules mean what they did when loaded.

use std::collections::{BTreeSet, HashSet};

use super::{builtins, imports};
use crate::syntax::tree::{LiteralForm, RelationKind, Statement, Word};
use crate::syntax::{File, SourceId, Sources, Span};
use crate::values::Text;

/// Relations and kinds have separate names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Relation,
    Kind,
}

#[derive(Debug, Default)]
pub(super) struct WeakNames {
    marked: HashSet<(Sort, Text)>,
    /// The marked names that a file other than an insider defines.
    taken: HashSet<(Sort, Text)>,
    insiders: HashSet<SourceId>,
    /// The spans of the declarations of actions and activities, which the names lowered from them have.
    lowered: HashSet<Span>,
}

impl WeakNames {
    /// Takes the bare `weak.` statements out of the files, and finds what they and the lists of names mark.
    pub fn collect(sources: &Sources, files: &mut [File], lowered: HashSet<Span>) -> Self {
        let bare = take_bare_statements(sources, files);
        let mut weak = Self { lowered, ..Self::default() };
        let has_list = |file: &File| file.statements.iter().any(|statement| matches!(statement, Statement::Weak(_)));
        if bare.is_empty() && !files.iter().any(has_list) {
            return weak;
        }
        let imported = imports::closure(sources, files);
        let is_insider = |&at: &usize| has_list(&files[at]) || !imported[at].is_disjoint(&bare);
        weak.insiders = (0..files.len()).filter(is_insider).map(|at| SourceId(at as u32)).collect();

        let defined: Vec<_> = files.iter().map(|file| weak.definitions(file)).collect();
        let names: Vec<HashSet<_>> = defined.iter().map(|all| all.iter().map(Definition::key).collect()).collect();
        for (at, file) in files.iter().enumerate() {
            let lists =
                file.statements.iter().filter_map(|it| if let Statement::Weak(it) = it { Some(it) } else { None });
            let listed =
                lists.flatten().flat_map(|name| [Sort::Relation, Sort::Kind].map(|it| (it, name.text.clone())));
            weak.marked.extend(listed.filter(|key| imported[at].iter().any(|&other| names[other].contains(key))));
            if bare.contains(&at) {
                let earlier = || imported[at].iter().filter(|&&other| !imported[other].contains(&at));
                let first = names[at].iter().filter(|key| !earlier().any(|&other| names[other].contains(key)));
                weak.marked.extend(first.cloned());
            }
        }

        let hooks: HashSet<_> = bare.iter().flat_map(|&at| hooks(&defined[at])).collect();
        let outside = defined.iter().flatten().filter(|it| !weak.insiders.contains(&it.name.span.source));
        let is_for_hook = |definition: &Definition<'_>| match definition.statement {
            Statement::Rule(rule) => {
                rule.effect.is_none() && hooks.contains(&(&definition.name.text, rule.head.arguments.len()))
            }
            Statement::Load(load) => hooks.contains(&(&definition.name.text, load.columns.len())),
            _ => false,
        };
        let taken = outside.filter(|definition| !is_for_hook(definition)).map(Definition::key);
        weak.taken = taken.filter(|key| weak.marked.contains(key)).collect();
        weak
    }

    /// Whether a name means the weak relation or kind where it is written.
    pub fn is_meant(&self, sort: Sort, name: &Word) -> bool {
        let key = (sort, name.text.clone());
        self.marked.contains(&key)
            && (!self.taken.contains(&key) || self.insiders.contains(&name.span.source) || self.is_lowered(name))
    }

    pub fn is_lowered(&self, name: &Word) -> bool {
        self.lowered.contains(&name.span)
    }

    pub fn is_marked(&self, name: &Word) -> bool {
        [Sort::Relation, Sort::Kind].into_iter().any(|sort| self.marked.contains(&(sort, name.text.clone())))
    }

    /// What the author of a file declares or defines, and does not keep private.
    fn definitions<'a>(&self, file: &'a File) -> Vec<Definition<'a>> {
        let lists =
            file.statements.iter().filter_map(|it| if let Statement::Private(it) = it { Some(it) } else { None });
        let private: HashSet<_> = lists.flatten().map(|name| &name.text).collect();
        let definition = |statement: &'a Statement| {
            let (sort, name) = match statement {
                Statement::Declaration(declaration) => (Sort::Relation, &declaration.name),
                Statement::Timer(timer) => (Sort::Relation, &timer.event),
                Statement::Load(load) => (Sort::Relation, &load.relation),
                Statement::Rule(rule) => (Sort::Relation, &rule.head.relation),
                Statement::Kind(name, _) => (Sort::Kind, name),
                _ => return None,
            };
            let is_private = sort == Sort::Relation && private.contains(&name.text);
            (!is_private && !self.is_lowered(name)).then_some(Definition { sort, name, statement })
        };
        file.statements.iter().filter_map(definition).collect()
    }
}

struct Definition<'a> {
    sort: Sort,
    name: &'a Word,
    statement: &'a Statement,
}

impl Definition<'_> {
    fn key(&self) -> (Sort, Text) {
        (self.sort, self.name.text.clone())
    }
}

/// The name and arity of each view that a file declares and leaves for others to fill.
fn hooks<'a>(definitions: &[Definition<'a>]) -> Vec<(&'a Text, usize)> {
    let rules =
        definitions.iter().filter(|definition| matches!(definition.statement, Statement::Rule(_) | Statement::Load(_)));
    let filled: HashSet<_> = rules.map(|definition| &definition.name.text).collect();
    let hook = |definition: &Definition<'a>| match definition.statement {
        Statement::Declaration(view) if view.kind == RelationKind::View && !filled.contains(&view.name.text) => {
            Some((&view.name.text, view.columns.len()))
        }
        _ => None,
    };
    definitions.iter().filter_map(hook).collect()
}

/// Gives the positions of the files that had one. `weak.` stays an ordinary fact for users whose rules read it.
fn take_bare_statements(sources: &Sources, files: &mut [File]) -> BTreeSet<usize> {
    let is_bare = |statement: &Statement| matches!(statement, Statement::Rule(rule) if rule.is_bare_weak());
    let mut bare: BTreeSet<_> = (0..files.len()).filter(|&at| files[at].statements.iter().any(is_bare)).collect();
    if bare.is_empty() {
        return bare;
    }
    let is_weak = |name: &Word| name.text == "weak";
    let is_relation = files.iter().flat_map(|file| &file.statements).any(|statement| match statement {
        Statement::Rule(rule) => rule.conditions().into_iter().any(
            |literal| matches!(&literal.form, LiteralForm::Atom(atom) if is_weak(&atom.relation) && atom.arguments.is_empty()),
        ),
        Statement::Declaration(declaration) => is_weak(&declaration.name) && declaration.columns.is_empty(),
        _ => false,
    });
    bare.retain(|&at| !is_relation || builtins::is_built_in(&sources[SourceId(at as u32)]));
    bare.iter().for_each(|&at| files[at].statements.retain(|statement| !is_bare(statement)));
    bare
}
