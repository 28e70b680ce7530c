//! An engine that can be put in any state, and asked what an utterance or the passing of time would do there.
//!
//! Going from one state to another edits only the rows in which they differ. A state is its rows and its clock, and
//! nothing else: every timer whose time is not after the clock has fired, and nothing reads history.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::facts::{Fact, Facts, Row, Toggles, combine, each_difference};
use super::relations::ScenarioRelations;
use crate::analysis::Rules;
use crate::analysis::program::{RelationId, RuleId};
use crate::analysis::rule::{Literal, Term};
use crate::conversation::{Dropped, Due, Engine, Error, MAIN, OpenStep, Trigger, Utterance};
use crate::engine::{Cause, Id, Machine, Origin, Wanted};
use crate::limits::Limits;
use crate::syntax::tree::RelationKind;
use crate::values::{Number, Text, Value};

/// A point and its deadline, as the rules offer it. The simulator keeps its values interned.
pub(super) type Offer = [Id; 2];

/// What a transition changes, with the timers that fire in it.
#[derive(Debug, Default)]
pub(super) struct Delta {
    pub toggles: Toggles,
    /// How the first of those timers that failed did so. It changed nothing, as it would in production.
    pub timer_failure: Option<String>,
}

/// What the engine makes of an utterance.
#[derive(Debug, Default)]
pub(super) struct Trial {
    /// What it changes, if it is compliant and within the bounds.
    pub taken: Option<Delta>,
    pub is_compliant: bool,
    /// The codes of its violations, if it has just one point.
    pub codes: Vec<Value>,
    pub is_overspent: bool,
    pub is_sophisticated: bool,
    pub companions: Vec<Offer>,
}

#[derive(Debug)]
pub(super) struct Simulator {
    engine: Engine,
    relations: ScenarioRelations,
    pub seen: Seen,
    loaded: Vec<Fact>,
    /// The facts that the engine has. It catches up with `loaded` only when it is needed.
    installed: Vec<Fact>,
}

/// What has come up in any state so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Seen {
    pub facts: Facts,
    pub offers: HashMap<Offer, [Value; 2]>,
    /// For each rule, whether it has changed anything in a transition.
    pub fired: Vec<bool>,
    /// For each relation, whether its rows are part of a state.
    is_state: Vec<bool>,
}

impl Simulator {
    pub fn new(rules: &Rules, limits: Limits, relations: ScenarioRelations) -> Result<Self, Error> {
        let (mut engine, program) = (Engine::with(rules, limits, Dropped)?, &rules.0);
        let is_state = program.relations.iter().map(|it| matches!(it.kind, RelationKind::State | RelationKind::Clock));
        let mut seen =
            Seen { fired: vec![false; program.rules.len()], is_state: is_state.collect(), ..Seen::default() };
        let loaded: Vec<_> = engine.view().evaluate(|machine| {
            let ScenarioRelations { verdict, overspent, sophisticated, companion, .. } = relations;
            machine.observe([verdict, overspent, sophisticated, companion, relations.sayable].into_iter());
            machine.expect_volatile_state();
            let kept = program.relation_ids().filter(|id| seen.is_state[id.0]);
            let rows: Vec<Row> = kept.flat_map(|id| machine.stored(id).map(move |row| (id, row.into()))).collect();
            Ok(rows.into_iter().map(|row| seen.facts.number(row, machine)).collect())
        })?;
        Ok(Self { engine, relations, seen, installed: loaded.clone(), loaded })
    }

    /// A copy, which shares the engine's plans and recorded paths.
    pub fn fork(&self) -> Result<Self, Error> {
        let (seen, loaded, installed) = (self.seen.clone(), self.loaded.clone(), self.installed.clone());
        Ok(Self { engine: self.engine.fork()?, relations: self.relations, seen, loaded, installed })
    }

    /// The state that it answers for.
    pub fn loaded(&self) -> &[Fact] {
        &self.loaded
    }

    pub fn load(&mut self, state: &[Fact]) {
        state.clone_into(&mut self.loaded);
    }

    /// The engine, in the loaded state.
    #[inline]
    pub fn engine(&mut self) -> &mut Engine {
        if self.installed != self.loaded {
            self.install();
        }
        &mut self.engine
    }

    fn install(&mut self) {
        self.engine.install(|machine| {
            let mut clock = None;
            each_difference(&self.loaded, &self.installed, |fact, is_new| {
                let ((relation, row), values) = &self.seen.facts.rows[fact.0 as usize];
                if !is_new {
                    machine.remove(*relation, row);
                } else if machine.insert(*relation, row, Origin::START) && *relation == self.relations.now {
                    clock = values[0].as_number().cloned();
                }
            });
            clock
        });
        self.installed.clone_from(&self.loaded);
    }

    /// The sorted rows of a view.
    pub fn rows<const N: usize>(&mut self, view: RelationId) -> Result<Vec<[Value; N]>, Error> {
        let mut rows: Vec<[Value; N]> = self.engine().view().evaluate(|machine| {
            let rows = machine.select(view, &[None; N])?;
            Ok(rows.iter().map(|row| std::array::from_fn(|column| machine.terms().value(row[column]))).collect())
        })?;
        rows.sort_unstable();
        rows.dedup();
        Ok(rows)
    }

    /// The rows of a view with any number of columns.
    pub fn all_rows(&mut self, view: RelationId) -> Result<Vec<Vec<Value>>, Error> {
        let columns = vec![None; self.engine.program()[view].arity];
        self.engine().view().evaluate(|machine| {
            Ok(machine.select(view, &columns)?.iter().map(|row| machine.terms().values(row)).collect())
        })
    }

    /// An output for each way in which a body holds.
    pub fn solve(&mut self, body: &[Literal], variables: usize, output: &[Term]) -> Result<Vec<Vec<Value>>, Error> {
        self.engine().view().evaluate(|machine| {
            let ways = machine.solve(&Vec::from_iter(body), variables, &[], output)?;
            Ok(ways.iter().map(|way| machine.terms().values(way)).collect())
        })
    }

    /// A bit for each of the agents that has the floor.
    pub fn floor(&mut self, agents: &[Text]) -> Result<u32, Error> {
        let bit = |[agent]: &[Value; 1]| agents.iter().position(|it| agent.as_text() == Some(it));
        Ok(self.rows(self.relations.floor)?.iter().filter_map(bit).fold(0, |all, agent| all | 1 << agent))
    }

    /// Its own number for each of another simulator's facts.
    pub fn number_all(&mut self, theirs: &Facts) -> Result<Vec<Fact>, Error> {
        self.engine.view().evaluate(|machine| {
            let number = |((relation, _), values): &(Row, Vec<Value>)| {
                let row = machine.intern_row(values)?.iter().copied().collect();
                Ok(self.seen.facts.number((*relation, row), machine))
            };
            theirs.rows.iter().map(number).collect()
        })
    }

    /// The rows of the loaded state.
    pub fn state(&self) -> impl Iterator<Item = (RelationId, &[Value])> {
        let rows = self.loaded.iter().map(|fact| &self.seen.facts.rows[fact.0 as usize]);
        rows.map(|((relation, _), values)| (*relation, values.as_slice()))
    }

    /// Whether a view of one column has any row.
    pub fn has_any(&mut self, view: RelationId) -> Result<bool, Error> {
        self.engine().view().evaluate(|machine| machine.holds(view, &[None]))
    }

    /// The points that the rules offer one agent to say to another.
    pub fn sayable(&mut self, heading: &[Value; 4]) -> Result<Vec<Offer>, Error> {
        self.engine();
        self.engine.view().evaluate(|machine| {
            let row = machine.intern_row(heading)?;
            machine.add_event(self.relations.prompt, &row);
            let offers =
                machine.judge_for(Wanted::Observed).map(|()| self.seen.offered(machine, self.relations.sayable));
            machine.end_step();
            offers
        })
    }

    /// Takes the engine's own step for an utterance that has no time, and those of the timers that it sets for a time
    /// that has come. Then it undoes them.
    pub fn attempt(&mut self, utterance: &Utterance) -> Result<Trial, Error> {
        let mark = self.engine().has_timers().then(|| self.engine.begin());
        let trial = self.say(utterance, mark.is_some());
        mark.into_iter().for_each(|mark| self.engine.rollback(mark));
        trial
    }

    /// It leaves its steps in the engine only if timers may follow.
    #[inline]
    fn say(&mut self, utterance: &Utterance, has_timers: bool) -> Result<Trial, Error> {
        let mut step = self.engine.open_step(Trigger::Utterance(utterance), Wanted::Observed)?;
        let ScenarioRelations { verdict, overspent, sophisticated, companion, .. } = self.relations;
        let [has_violation, is_overspent, is_sophisticated] =
            [verdict, overspent, sophisticated].map(|event| step.machine().stored_count(event) > 0);
        let (companions, mut taken) = (self.seen.offered(step.machine(), companion), None);
        let mut codes = Vec::new();
        if has_violation && utterance.points.len() == 1 {
            let machine = &*step.machine();
            codes.extend(machine.stored(verdict).map(|row| machine.terms().value(row[1])));
            codes.sort_unstable();
            codes.dedup();
        }
        if !has_violation && !is_overspent {
            step.conclude()?;
            let toggles = self.seen.toggles(&mut step);
            taken = Some(if has_timers {
                step.commit();
                let due = self.engine.due_now();
                self.seen.fire(&mut self.engine, due, toggles)?
            } else {
                Delta { toggles, timer_failure: None }
            });
        }
        Ok(Trial { taken, is_compliant: !has_violation, codes, is_overspent, is_sophisticated, companions })
    }

    /// What changes when the clock moves to any later time, and the timers on the way fire.
    pub fn wait_until(&mut self, time: &Number) -> Result<Delta, Error> {
        let times = [self.engine().clock().clone(), time.clone()];
        let mut toggles: Toggles = self.engine.view().evaluate(|machine| {
            let fact = |time| {
                let row = [machine.terms_mut().number(time)];
                self.seen.facts.number((self.relations.now, row.as_slice().into()), machine)
            };
            Ok(times.iter().map(fact).collect())
        })?;
        toggles.sort_unstable();
        if !self.engine.has_timers() {
            return Ok(Delta { toggles, timer_failure: None });
        }
        let mut engine = self.engine.transaction();
        let due = engine.due_until(time.clone());
        self.seen.fire(&mut engine, due, toggles)
    }
}

impl Seen {
    fn offered(&mut self, machine: &mut Machine, event: RelationId) -> Vec<Offer> {
        let offers: Vec<Offer> = machine.stored(event).map(|row| [row[0], row[1]]).collect();
        for offer in &offers {
            self.offers.entry(*offer).or_insert_with(|| {
                machine.terms_mut().retain(offer);
                offer.map(|id| machine.terms().value(id))
            });
        }
        offers
    }

    /// What a concluded step changed. What it appended to history is no part of a state.
    fn toggles(&mut self, step: &mut OpenStep<'_>) -> Toggles {
        let mut rows = SmallVec::<[Row; 8]>::new();
        for change in step.machine().changes() {
            change.rules.iter().for_each(|&RuleId(rule)| self.fired[rule] = true);
            if self.is_state[change.relation.0] {
                rows.push((change.relation, change.row.into()));
            }
        }
        let mut toggles: Toggles = rows.into_iter().map(|row| self.facts.number(row, step.machine())).collect();
        toggles.sort_unstable();
        toggles
    }

    /// Fires the timers that are due, and adds what they change to some toggles.
    fn fire(&mut self, engine: &mut Engine, mut due: Due, toggles: Toggles) -> Result<Delta, Error> {
        let mut taken = Delta { toggles, timer_failure: None };
        while let Some(alarm) = engine.next_due(&mut due) {
            match engine.step(Trigger::Timer(&alarm), |step| Ok(self.toggles(step))) {
                Ok(toggles) => combine(&mut taken.toggles, &toggles),
                // A timer that sets itself without end is a fault of the rules. Any other limit leaves the search open.
                Err(Error::Evaluation(error))
                    if !error.cause.is_limit() || matches!(error.cause, Cause::TooManyTimers(_)) =>
                {
                    let timer = &engine.program()[engine.program().timers[alarm.timer].event].name;
                    let timer = Value::compound(timer.clone(), alarm.row);
                    taken.timer_failure.get_or_insert_with(|| format!("the timer {timer} fails: {error}"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(taken)
    }
}

/// The row of `prompt` for two agents.
pub(super) fn heading(speaker: &str, addressee: &str) -> [Value; 4] {
    let among = [speaker.min(addressee), speaker.max(addressee)].map(Value::from);
    [MAIN.into(), speaker.into(), addressee.into(), Value::List(among.into())]
}
