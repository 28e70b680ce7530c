//! A checked program: what the engine is given.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use super::activities::Lowered;
use super::facts::Facts;
pub(crate) use super::ids::{KindId, RelationId, RuleId};
use super::misreadings::Usage;
use super::namespace::Namespace;
use super::rule::{Rule, Term};
use crate::syntax::tree::{Load, RelationKind};
use crate::syntax::{Diagnostic, SourceId, Sources, Span};
use crate::values::{Kind, Text};

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub sources: Sources,
    /// Those of them that are data files.
    pub data_files: Vec<SourceId>,
    pub relations: Vec<Relation>,
    pub rules: Vec<Rule>,
    pub kinds: Vec<KindDefinition>,
    /// Each stratum comes after all that it reads.
    pub strata: Vec<Stratum>,
    /// In the order of their names, which is the order in which they fire at one instant.
    pub timers: Vec<Timer>,
    pub names: Namespace,
    pub usage: Usage,
    pub lowered: Lowered,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct Relation {
    pub name: Text,
    pub arity: usize,
    /// An undeclared relation is an event if it reads one, and otherwise a view.
    pub kind: RelationKind,
    pub provenance: Provenance,
    pub is_private: bool,
    /// Whether a `weak` statement marks it, so that users may have another relation of the same name.
    pub is_weak: bool,
    pub columns: Vec<Text>,
    pub doc: Option<String>,
    pub audience: Audience,
    pub facts: Facts,
    /// The rules that derive it. Effects on state are not among them.
    pub rules: Vec<RuleId>,
    pub stratum: usize,
    pub span: Span,
}

/// An event that happens for each row of some state, when the clock reaches the time in one of its columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timer {
    pub event: RelationId,
    pub state: RelationId,
    pub column: usize,
}

/// The history that holds the points of every utterance. The host fills it, so no rule may.
pub(crate) const SAID: &str = "said";

/// Why a relation exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provenance {
    Declared,
    /// It is the head of a rule or fact.
    Defined,
    /// It holds the facts of a relation that also has rules, so that they can be hidden apart from those.
    FactsOf(RelationId),
    /// It holds the matches of an aggregate: `group` columns, then the value, then what tells matches apart.
    Members {
        group: usize,
        function: crate::syntax::tree::Function,
    },
}

/// Which agents may see a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    Everyone,
    /// Those named in these columns, directly or in a list. With no columns, nobody.
    Named(Vec<usize>),
}

/// What `is` tests for.
#[derive(Debug)]
pub(crate) enum KindDefinition {
    BuiltIn(Kind),
    /// Any of these patterns, which have wildcards but no variables.
    Patterns(Vec<Term>),
}

/// Relations that depend on one another.
#[derive(Debug)]
pub(crate) struct Stratum {
    pub relations: Vec<RelationId>,
    pub is_recursive: bool,
    /// The other strata that its rules read.
    pub inputs: Vec<usize>,
}

impl Relation {
    pub fn new(name: Text, arity: usize, provenance: Provenance, span: Span) -> Self {
        Self {
            name,
            arity,
            kind: RelationKind::View,
            provenance,
            is_private: false,
            is_weak: false,
            columns: Vec::new(),
            doc: None,
            audience: Audience::Named(Vec::new()),
            facts: Facts::default(),
            rules: Vec::new(),
            stratum: 0,
            span,
        }
    }

    /// Whether its rows are computed by rules outside a step.
    pub fn is_derived_view(&self) -> bool {
        self.kind == RelationKind::View && !self.rules.is_empty()
    }

    /// The name under which its rows are kept as history. Rows outlive rules, so weak ones are always kept apart.
    pub fn history_name(&self) -> Text {
        if self.is_weak { compact_str::format_compact!("weak:{}", self.name) } else { self.name.clone() }
    }

    /// Whether an author wrote it.
    pub fn is_written(&self) -> bool {
        matches!(self.provenance, Provenance::Declared | Provenance::Defined)
    }
}

impl Program {
    pub fn add_relation(&mut self, relation: Relation) -> RelationId {
        self.relations.push(relation);
        RelationId(self.relations.len() - 1)
    }

    pub fn add_rule(&mut self, rule: Rule) {
        for rule in super::alternatives::expand(rule) {
            if rule.effect.is_none() {
                self.relations[rule.head.relation.0].rules.push(RuleId(self.rules.len()));
            }
            self.rules.push(rule);
        }
    }

    pub fn relation_ids(&self) -> impl Iterator<Item = RelationId> + use<> {
        (0..self.relations.len()).map(RelationId)
    }

    pub fn rule_ids(&self) -> impl Iterator<Item = RuleId> + use<> {
        (0..self.rules.len()).map(RuleId)
    }

    pub fn rules_of(&self, stratum: usize) -> impl Iterator<Item = RuleId> {
        self.strata[stratum].relations.iter().flat_map(|&relation| self[relation].rules.iter().copied())
    }

    /// The file that a statement imports.
    #[cfg(feature = "cli")]
    pub fn imported(&self, import: &crate::syntax::tree::Import) -> Option<SourceId> {
        super::imports::position(&self.sources, import).map(|position| SourceId(position as u32))
    }

    /// The file that a statement loads.
    pub fn loaded(&self, load: &Load) -> Option<SourceId> {
        let name = super::data::name_of(load, &self.sources);
        self.data_files.iter().copied().find(|&file| self.sources[file].name() == name)
    }

    pub fn has_built_in(&self, name: &str) -> bool {
        self.sources.iter().any(|source| super::builtins::built_in(name) == Some(source.text()))
    }

    /// The relation that built-ins know by this name: the weak one, if there is one.
    pub fn shared(&self, name: &str) -> Option<RelationId> {
        self.names.relation(None, name)
    }

    /// The strata that these read, directly or not, themselves included and in order.
    pub fn reached_from(&self, strata: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut pending: Vec<usize> = strata.into_iter().collect();
        let mut reached = BTreeSet::new();
        while let Some(stratum) = pending.pop() {
            if reached.insert(stratum) {
                pending.extend(&self.strata[stratum].inputs);
            }
        }
        reached.into_iter().collect()
    }

    /// A rule's policy label or, failing that, its file and line.
    pub fn label(&self, rule: RuleId) -> Text {
        self[rule].policy.clone().unwrap_or_else(|| {
            let place = self.sources.place(self[rule].span);
            compact_str::format_compact!("{}:{}", place.file, place.line)
        })
    }

    pub fn error_at(&self, span: Span, code: &str, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(code, message).at(&self.sources[span.source], span)
    }
}

impl Index<RelationId> for Program {
    type Output = Relation;

    fn index(&self, id: RelationId) -> &Relation {
        &self.relations[id.0]
    }
}

impl IndexMut<RelationId> for Program {
    fn index_mut(&mut self, id: RelationId) -> &mut Relation {
        &mut self.relations[id.0]
    }
}

impl Index<RuleId> for Program {
    type Output = Rule;

    fn index(&self, id: RuleId) -> &Rule {
        &self.rules[id.0]
    }
}
