//! Choosing how to reach the rows that match an atom.

use std::sync::Arc;

use super::materialization::Materialization;
use super::patterns::PatternCompiler;
use super::schema::Schema;
use crate::analysis::program::{Audience, Provenance, Relation};
use crate::analysis::rule::{Atom, Condition, Literal, Term};
use crate::engine::fault::Outcome;
use crate::engine::pattern::Pattern;
use crate::engine::plan::{Access, DeferredError, Method, Operation, Reading, Scan, Screening, ViewRead};
use crate::engine::storage::index::{Selector, Shape};
use crate::syntax::tree::RelationKind;

pub(super) struct ScanCompiler<'p, 'a> {
    pub schema: &'a Schema,
    pub patterns: &'p mut PatternCompiler<'a>,
}

impl<'a> ScanCompiler<'_, 'a> {
    /// The operation that reads an atom. `rest` are the conditions that come after it.
    pub fn scan(
        &mut self,
        atom: &'a Atom,
        reading: Reading,
        rest: &[&Literal],
        on_error: Option<DeferredError>,
    ) -> Outcome<(Operation, Method)> {
        let relation = &self.schema.program[atom.relation];
        let (access, mut method) = self.access(atom, rest)?;
        let mut once = true;
        atom.each_variable(&mut |variable| once &= self.patterns.bound[variable] || self.patterns.uses[variable] == 1);
        let mut view = None;
        if relation.is_derived_view() {
            let read = self.view_read(atom, once, on_error)?;
            if self.schema.properties.materialization(relation.stratum, read.given) == Materialization::OnDemand {
                method = Method::Demand(read.given);
            }
            view = Some(Arc::new(read));
        }
        let pattern = self.patterns.row_pattern(&atom.arguments.iter().enumerate().collect::<Vec<_>>())?;
        let scan = Scan {
            relation: atom.relation,
            pattern,
            access,
            reading,
            once: once && self.patterns.to_unpack.is_empty(),
            screening: screening(relation),
            view,
            emits: None,
        };
        Ok(match relation.kind {
            RelationKind::Event if scan.reading == Reading::Current => (Operation::Event(scan), Method::Event),
            _ => (Operation::Scan(scan), method),
        })
    }

    /// What has to come before a condition that reads history.
    pub fn fetch(&mut self, literal: &'a Literal) -> Outcome<Option<Operation>> {
        let Some(atom) = literal.atom().filter(|atom| self.schema.program[atom.relation].kind == RelationKind::History)
        else {
            return Ok(None);
        };
        let columns = atom.arguments.iter().enumerate().map(|(column, argument)| {
            let is_key =
                argument.is_bound(&self.patterns.bound) && self.schema.history_keys[atom.relation.0] & 1 << column != 0;
            if is_key { self.patterns.builder(argument) } else { Ok(Pattern::Any) }
        });
        Ok(Some(Operation::Fetch(atom.relation, columns.collect::<Outcome<_>>()?)))
    }

    fn view_read(&mut self, atom: &'a Atom, once: bool, on_error: Option<DeferredError>) -> Outcome<ViewRead> {
        let (mut given, mut arguments, mut first_is_enough) = (0, Vec::new(), once && on_error.is_none());
        for (column, argument) in atom.arguments.iter().enumerate() {
            if argument.is_bound(&self.patterns.bound) {
                given |= 1 << column;
                arguments.push(self.patterns.builder(argument)?);
            } else {
                first_is_enough &= matches!(argument, Term::Var(_));
                arguments.push(Pattern::Any);
            }
        }
        let program = &self.schema.program;
        let is_recursive = program.strata[program[atom.relation].stratum].is_recursive;
        Ok(ViewRead { given, arguments, first_is_enough, is_recursive, on_error })
    }

    fn access(&mut self, atom: &'a Atom, rest: &[&Literal]) -> Outcome<(Access, Method)> {
        let (mut columns, mut key) = (Vec::new(), Vec::new());
        for (column, argument) in atom.arguments.iter().enumerate() {
            match self.shape(argument, rest, &mut key)? {
                Shape::Any => {}
                shape => columns.push((column, shape)),
            }
        }
        if columns.iter().filter(|(_, shape)| *shape == Shape::Key).count() == atom.arguments.len() {
            return Ok((Access::Row(key), Method::Lookup));
        }
        if columns.is_empty() {
            return Ok((Access::All, Method::Scan));
        }
        let method = Method::Index(columns.iter().map(|(column, _)| 1 << column).sum());
        let (selector, PatternCompiler { data, lasting, .. }) = (Selector::from(columns), &mut *self.patterns);
        let number = Arc::make_mut(&mut data.catalogs)[atom.relation.0].number(&selector, *lasting, &mut data.terms);
        data.queried.extend((!*lasting).then_some(atom.relation));
        Ok((Access::Index { number, selector, key }, method))
    }

    /// What an index can ask of a value that must match this term. A test of its kind further on narrows that too.
    fn shape(&mut self, term: &'a Term, rest: &[&Literal], key: &mut Vec<Pattern>) -> Outcome<Shape> {
        if term.is_bound(&self.patterns.bound) {
            let builder = self.patterns.builder(term)?;
            if can_look_up(&builder) {
                key.push(builder);
                return Ok(Shape::Key);
            }
        }
        if let Some((tag, parts)) = self.patterns.layout(term)? {
            return Ok(Shape::Parts(
                tag,
                parts.into_iter().map(|part| self.shape(part, rest, key)).collect::<Outcome<_>>()?,
            ));
        }
        let kind = rest.iter().find_map(|literal| match &literal.condition {
            Condition::Is(tested, kind) if tested == term => Some(self.schema.kinds[kind.0].clone()),
            _ => None,
        });
        Ok(kind.unwrap_or(Shape::Any))
    }
}

fn screening(relation: &Relation) -> Screening {
    match (relation.kind, relation.provenance) {
        (RelationKind::Event | RelationKind::Clock, _) => Screening::None,
        (RelationKind::History, _) => Screening::ByRow,
        (_, Provenance::FactsOf(_)) if relation.is_derived_view() => Screening::ByRow,
        (RelationKind::View, _) if relation.is_derived_view() || relation.audience == Audience::Everyone => {
            Screening::None
        }
        _ => Screening::ByIndex,
    }
}

fn can_look_up(builder: &Pattern) -> bool {
    match builder {
        Pattern::Same(_) | Pattern::Exactly(_) => true,
        Pattern::Parts(_, parts) => parts.iter().all(can_look_up),
        _ => false,
    }
}
