//! One set of rules, made ready to run: its evaluator, and the relations of it that this layer knows.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::error::Error;
use super::history::Selection;
use super::history_source::{Source, said_rows};
use super::past::SharedPast;
use super::vocabulary::{self, Vocabulary};
use crate::analysis::Rules;
use crate::analysis::program::RelationId;
use crate::engine::{Cause, Machine, Origin, Outcome};
use crate::limits::Limits;
use crate::values::{Number, Value};

pub(super) struct Runtime {
    pub rules: Rules,
    pub machine: Machine,
    pub words: Vocabulary,
}

impl Runtime {
    /// It has the state that the rule files start with, the given clock and, if its steps read them, the rows of `said`.
    pub fn new(rules: &Rules, limits: Limits, past: &SharedPast, clock: &Number) -> Result<Self, Error> {
        let source = Source::new(past.clone(), Arc::clone(&rules.0), vocabulary::resident_said(&rules.0).is_some());
        let mut machine = Machine::new(Arc::clone(&rules.0), limits, Box::new(source))?;
        let words = Vocabulary::new(&rules.0, machine.terms_mut()).map_err(|fault| machine.error(fault))?;
        let observed = [words.verdict, words.deals.map(|it| it.restates), words.template.map(|it| it.1)];
        machine.observe(observed.into_iter().flatten());
        if words.utterance.is_some() {
            machine.terms_mut().make_room();
        }
        let (now, resident_said) = (words.now, words.resident_said);
        let mut runtime = Self { rules: rules.clone(), machine, words };
        let mut outcome = now.map_or(Ok(()), |now| runtime.load(now, &[clock.clone().into()], 0));
        if let Some(relation) = resident_said {
            past.lock().each_said(Selection::default(), 0, &mut |seq, said| {
                outcome = said_rows(seq, said).try_for_each(|row| runtime.load(relation, &row, seq));
                if runtime.machine.stored_count(relation) > limits.facts {
                    outcome = Err(Cause::TooManyFacts(limits.facts).into());
                }
                if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        outcome.map_err(|fault| runtime.machine.error(fault))?;
        Ok(runtime)
    }

    /// Adds a row that was there before these rules were, with the number of the step that added it.
    pub fn load(&mut self, relation: RelationId, row: &[Value], step: u64) -> Outcome<()> {
        let row = self.machine.intern_row(row)?;
        self.machine.timers().check(relation, &row, self.machine.terms())?;
        self.machine.load_row(relation, &row, Origin { step, rule: None });
        Ok(())
    }
}
