//! Applying an utterance and moving the clock, each with the timers that fire on the way.

use super::engine::Engine;
use super::error::Error;
use super::position::Alarm;
use super::step::{Effects, Step, Update, Violation};
use super::stepping::{OpenStep, Trigger};
use super::timers::Due;
use super::utterance::Utterance;
use crate::engine::{Cause, Wanted};
use crate::interrupt;
use crate::values::Number;

/// What came of firing a timer: what was read from its step, or the report that it failed and changed nothing.
pub(crate) type Fired<T> = Result<T, Box<Effects>>;

/// What was read from an utterance's step, between the reports of the timers before and after it.
type AmongTimers<T> = (Vec<Update>, T, Vec<Update>);

impl Engine {
    /// Applies an utterance, and reports what it did. A point with a violation is no error: it is reported.
    ///
    /// A repeat, which has the speaker and the `id` of an earlier utterance, changes nothing and gets the first answer.
    ///
    /// Timers that are due fire before and after it. To hear of those too, use [`Engine::enter`].
    pub fn apply(&mut self, utterance: &Utterance) -> Result<Step, Error> {
        self.deliver(utterance, false).map(|(_, step, _)| step)
    }

    /// Applies an utterance exactly as [`Engine::apply`] does, but reports only its violations, which is faster.
    /// Their messages need not have what history could add to them.
    pub fn apply_quietly(&mut self, utterance: &Utterance) -> Result<Vec<Violation>, Error> {
        self.deliver_quietly(utterance).map(|(_, violations, _)| violations)
    }

    /// Moves the clock forward, and reports each timer on the way that changed something or failed.
    ///
    /// A time that it has passed already changes nothing. A timer that fails does not stop the clock.
    pub fn advance(&mut self, time: impl Into<Number>) -> Result<Vec<Update>, Error> {
        let due = self.due_until(time.into());
        self.atomically(|engine| engine.fire_all(due, true))
    }

    /// Takes one whole step, and gives what `read` makes of it. No timer fires.
    #[inline]
    pub(crate) fn step<T>(
        &mut self,
        trigger: Trigger<'_>,
        read: impl FnOnce(&mut OpenStep<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // The meter looks only within a long step, and a long call may be made of short ones.
        if interrupt::is_requested() {
            return Err(self.failure(Cause::Interrupted.into()));
        }
        let mut step = self.open_step(trigger, Wanted::Observed)?;
        step.conclude()?;
        read(&mut step).inspect(|_| step.commit())
    }

    /// Takes a timer's step. A rule that fails in it is reported, and is no error.
    pub(crate) fn fire<T>(
        &mut self,
        alarm: &Alarm,
        read: impl FnOnce(&mut OpenStep<'_>) -> Result<T, Error>,
    ) -> Result<Fired<T>, Error> {
        match self.step(Trigger::Timer(alarm), read) {
            Err(Error::Evaluation(error)) if error.cause != Cause::Interrupted => {
                let mut effects = self.effects_of_nothing(alarm);
                effects.update.error = Some(error.to_string());
                Ok(Err(effects.into()))
            }
            taken => taken.map(Ok),
        }
    }

    /// Fires the timers that are due, and reports those that fail and, if asked, those that change something.
    pub(crate) fn fire_all(&mut self, mut due: Due, reports_changes: bool) -> Result<Vec<Update>, Error> {
        let mut updates = Vec::new();
        while let Some(alarm) = self.next_due(&mut due) {
            let fired = self.fire(&alarm, |step| if reports_changes { step.effects() } else { Ok(None) })?;
            updates.extend(fired.unwrap_or_else(|failure| Some(*failure)).map(|effects| effects.update));
        }
        Ok(updates)
    }

    /// Whether the rules have any timer.
    #[inline]
    pub(crate) fn has_timers(&self) -> bool {
        self.machine.timers().is_used()
    }

    /// Takes an utterance unless it is a repeat, and reports its step with the timers before and after it.
    pub(crate) fn deliver(&mut self, utterance: &Utterance, reports_changes: bool) -> Result<AmongTimers<Step>, Error> {
        let utterance = &*self.resolve(utterance)?;
        let take = |engine: &mut Self| {
            let mut taken = engine.among_timers(utterance, reports_changes, |step| step.report(utterance))?;
            engine.add_hindsight(utterance, &mut taken.1.violations);
            Ok(taken)
        };
        if utterance.id.is_none() {
            return take(self);
        }
        match self.first_answer(utterance)? {
            Some(first) => Ok((Vec::new(), first, Vec::new())),
            None => {
                self.atomically(|engine| take(engine).inspect(|(_, step, _)| engine.note_delivery(utterance, step)))
            }
        }
    }

    /// The same, with only the violations and the timers that failed. A repeat may yet ask for the whole answer.
    #[inline]
    pub(crate) fn deliver_quietly(&mut self, utterance: &Utterance) -> Result<AmongTimers<Vec<Violation>>, Error> {
        match utterance.id {
            None => {
                let utterance = self.resolve(utterance)?;
                self.among_timers(&utterance, false, |step| Ok(step.violations()))
            }
            Some(_) => self.deliver(utterance, false).map(|(before, step, after)| (before, step.violations, after)),
        }
    }

    /// Takes an utterance's step, whole or not at all with the timers before and after it, as [`Engine::fire_all`]
    /// reports those.
    #[inline]
    fn among_timers<T>(
        &mut self,
        utterance: &Utterance,
        reports_changes: bool,
        read: impl FnOnce(&mut OpenStep<'_>) -> Result<T, Error>,
    ) -> Result<AmongTimers<T>, Error> {
        if let Some(time) = utterance.time.as_ref().filter(|&time| self.next_timer().is_some_and(|it| it <= time)) {
            return self.atomically(|engine| {
                let due = engine.due_until(time.clone());
                let before = engine.fire_all(due, reports_changes)?;
                engine.step_and_timers(utterance, reports_changes, read).map(|(report, after)| (before, report, after))
            });
        }
        self.step_and_timers(utterance, reports_changes, read).map(|(report, after)| (Vec::new(), report, after))
    }

    /// Takes an utterance's step, whole or not at all with the timers that it sets for a time that has come.
    #[inline]
    fn step_and_timers<T>(
        &mut self,
        utterance: &Utterance,
        reports_changes: bool,
        read: impl FnOnce(&mut OpenStep<'_>) -> Result<T, Error>,
    ) -> Result<(T, Vec<Update>), Error> {
        let mut step = self.open_step(Trigger::Utterance(utterance), Wanted::Observed)?;
        step.conclude()?;
        let report = read(&mut step)?;
        let mut after = Vec::new();
        if !step.engine.newly_due.is_empty() {
            step.engine.machine.end_step();
            after = step.engine.fire_all(step.engine.due_now(), reports_changes)?;
        }
        step.commit();
        Ok((report, after))
    }
}
