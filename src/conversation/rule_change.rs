//! Changing the rules of an engine. The state carries over, and only later steps use the new rules.

use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::error::Error;
use super::position::Edition;
use super::runtime::Runtime;
use super::snapshot::{counterpart, state_relations};
use crate::analysis::Rules;
use crate::limits::Limits;
use crate::values::{Number, Value};

/// What to do with rows of state that new rules have no relation for, by that name and with that many columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stranded {
    /// Refuse the change, and name them.
    #[default]
    Refuse,
    /// Drop them.
    Drop,
}

impl Engine {
    /// Puts other rules in force from now on, and gives the facts that it dropped.
    ///
    /// State that is new starts with the facts in its file. All other state keeps its rows, and a timer does not fire
    /// for a row whose time has passed. An engine in which nothing has happened yet simply starts again.
    pub fn change_rules(&mut self, rules: &Rules, stranded: Stranded) -> Result<Vec<Value>, Error> {
        self.switch_rules(rules, stranded, self.seq() > 0 || *self.clock() > Number::ZERO)
    }

    /// The same, for a replay of one conversation, which has a past even if none of it is in that conversation.
    pub(crate) fn switch_rules(
        &mut self,
        rules: &Rules,
        stranded: Stranded,
        has_past: bool,
    ) -> Result<Vec<Value>, Error> {
        let mut runtime = Runtime::new(rules, Limits::widest(), &self.past, self.clock())?;
        if has_past && self.words.utters.is_some() && runtime.words.utters.is_none() {
            return Err(Error::NoProtocol);
        }
        let mut dropped = if has_past { self.carry_state_over(&mut runtime)? } else { Vec::new() };
        dropped.sort();
        if stranded == Stranded::Refuse && !dropped.is_empty() {
            return Err(Error::Stranded(dropped));
        }
        let mut engine = self.transaction();
        let (until_seq, until_clock) = (engine.seq(), engine.clock().clone());
        let earlier = engine.swap_runtime(runtime);
        engine.editions.extend(has_past.then(|| Edition { files: earlier.rules.files(), until_seq, until_clock }));
        engine.superseded.push(earlier);
        engine.commit();
        Ok(dropped)
    }

    /// Gives the facts that have no place in the new rules.
    fn carry_state_over(&self, runtime: &mut Runtime) -> Result<Vec<Value>, Error> {
        let (old, new, mut stranded) = (self.program(), runtime.rules.clone().0, Vec::new());
        for relation in state_relations(old) {
            let stored = self.machine.stored_with_origins(relation);
            let rows = stored.map(|(row, origin)| (self.machine.terms().values(row), origin.step));
            let Some(heir) = counterpart(old, relation, &new) else {
                stranded.extend(rows.map(|(row, _)| Value::compound(old[relation].name.clone(), row)));
                continue;
            };
            runtime.machine.unload(heir);
            for (row, step) in rows {
                runtime.load(heir, &row, step).map_err(|fault| runtime.machine.error(fault))?;
            }
        }
        Ok(stranded)
    }
}
