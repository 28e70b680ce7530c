//! Compiles terms to patterns: to match a value where a variable is still unbound, and otherwise to build one.

use crate::analysis::rule::{Literal, Term, Var};
use crate::engine::fault::Outcome;
use crate::engine::pattern::{Part, Pattern, Register, RowPattern};
use crate::engine::plan::Operation;
use crate::engine::storage::database::Database;
use crate::engine::terms::{Id, Terms};

/// Compiles the terms of one body in the order of evaluation, and so knows which variables have values by now.
pub(super) struct PatternCompiler<'a> {
    pub data: &'a mut Database,
    /// Whether the plan outlives this query, and so must keep its constants and indexes.
    pub lasting: bool,
    pub bound: Vec<bool>,
    /// How often each variable occurs. One that occurs once need not be kept.
    pub uses: Vec<usize>,
    pub registers: usize,
    /// Lists and records that were bound whole, and have yet to be taken apart.
    pub to_unpack: Vec<(Register, &'a Term)>,
}

impl<'a> PatternCompiler<'a> {
    pub fn new(data: &'a mut Database, bound: Vec<bool>, lasting: bool) -> Self {
        Self { data, lasting, uses: vec![0; bound.len()], registers: bound.len(), bound, to_unpack: Vec::new() }
    }

    pub fn count_uses<'t>(&mut self, body: &[&Literal], terms: impl IntoIterator<Item = &'t Term>) {
        body.iter().for_each(|literal| literal.each_variable(&mut |variable| self.uses[variable] += 1));
        terms.into_iter().for_each(|term| term.each_variable(&mut |variable| self.uses[variable] += 1));
    }

    /// Interns a constant for as long as the plan lasts.
    fn constant(&mut self, intern: impl FnOnce(&mut Terms) -> Outcome<Id>) -> Outcome<Id> {
        let terms = &mut self.data.terms;
        let id = intern(terms)?;
        if self.lasting {
            terms.retain(&[id]);
        }
        Ok(id)
    }

    /// The tag and parts of a term, if every value that it matches is laid out the same.
    pub fn layout(&mut self, term: &'a Term) -> Outcome<Option<(Id, Vec<&'a Term>)>> {
        Ok(match term {
            Term::Compound(name, parts) => Some((self.constant(|terms| terms.text(name))?, parts.iter().collect())),
            Term::List(items, None) => Some((Id::LIST, items.iter().collect())),
            Term::Record(fields, None) if fields.len() != 1 => {
                let tag = self.constant(|terms| terms.keys(fields.iter().map(|(key, _)| key)))?;
                Some((tag, fields.iter().map(|(_, field)| field).collect()))
            }
            _ => None,
        })
    }

    pub fn builders(&mut self, terms: impl IntoIterator<Item = &'a Term>) -> Outcome<Vec<Pattern>> {
        terms.into_iter().map(|term| self.builder(term)).collect()
    }

    /// The pattern that builds a term whose variables are all bound.
    pub fn builder(&mut self, term: &'a Term) -> Outcome<Pattern> {
        if let Some((tag, parts)) = self.layout(term)? {
            return Ok(Pattern::Parts(tag, self.builders(parts)?));
        }
        Ok(match term {
            Term::Var(variable) | Term::Record(_, Some(variable)) => Pattern::Same(*variable),
            Term::Value(value) => Pattern::Exactly(self.constant(|terms| terms.intern(value))?),
            Term::List(items, Some(rest)) => Pattern::Prepend(self.builders(items)?, Box::new(self.builder(rest)?)),
            Term::Record(fields, None) => {
                let (key, field) = &fields[0];
                Pattern::OnlyField(self.constant(|terms| terms.text(key))?, Box::new(self.builder(field)?))
            }
            Term::Compound(..) | Term::List(_, None) => Pattern::Any,
        })
    }

    pub fn variable(&mut self, variable: Var) -> Pattern {
        match std::mem::replace(&mut self.bound[variable], true) {
            true => Pattern::Same(variable),
            false if self.uses[variable] > 1 => Pattern::Bind(variable),
            false => Pattern::Any,
        }
    }

    /// The pattern that matches a term, binding its variables from left to right.
    pub fn matcher(&mut self, term: &'a Term) -> Outcome<Pattern> {
        if let Some((tag, parts)) = self.layout(term)? {
            return Ok(Pattern::Parts(tag, parts.into_iter().map(|part| self.matcher(part)).collect::<Outcome<_>>()?));
        }
        match term {
            Term::Var(variable) => Ok(self.variable(*variable)),
            Term::Value(_) => self.builder(term),
            _ => {
                self.to_unpack.push((self.registers, term));
                self.registers += 1;
                Ok(Pattern::Bind(self.registers - 1))
            }
        }
    }

    pub fn row_pattern(&mut self, columns: &[(usize, &'a Term)]) -> Outcome<RowPattern> {
        let mut row = RowPattern::default();
        let (plain, structured): (Vec<_>, Vec<_>) = columns.iter().partition(|(_, term)| matches!(term, Term::Var(_)));
        for (column, term) in plain.into_iter().chain(structured) {
            match self.matcher(term)? {
                Pattern::Any => {}
                Pattern::Bind(register) => row.binds.push((column, register)),
                Pattern::Same(register) => row.checks.push((column, register)),
                other => row.others.push((column, other)),
            }
        }
        Ok(row)
    }

    /// Takes apart the lists and records that the last operation bound whole.
    pub fn unpack(&mut self, operations: &mut Vec<Operation>) -> Outcome<()> {
        while let Some((source, term)) = self.to_unpack.pop() {
            let mut parts: Vec<(Part, &Term)> = Vec::new();
            if let Term::List(items, Some(rest)) = term {
                parts.extend(items.iter().enumerate().map(|(position, item)| (Part::Item(position), item)));
                parts.push((Part::Rest(items.len()), rest));
            } else if let Term::Record(fields, whole) = term {
                for (key, field) in fields {
                    let key = self.constant(|terms| terms.text(key))?;
                    parts.push((if whole.is_some() { Part::Field(key) } else { Part::OnlyField(key) }, field));
                }
                let whole = whole.map(|whole| self.variable(whole));
                operations.extend(whole.map(|pattern| Operation::Part { source, part: Part::Whole, pattern }));
            }
            for (part, term) in parts {
                operations.push(Operation::Part { source, part, pattern: self.matcher(term)? });
            }
        }
        Ok(())
    }
}
