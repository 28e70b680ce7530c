//! Reading off what an open step did.

use super::audience::Audience;
use super::engine::Engine;
use super::error::Error;
use super::handle::Handle;
use super::notice::{Development, Notice};
use super::position::Alarm;
use super::step::{Change, Commitment, Effects, Step, Update, Violation};
use super::stepping::{OpenStep, Trigger};
use super::utterance::Utterance;
use super::vocabulary::{self, DealRelations};
use crate::engine::{Cause, Id, Outcome, RowChange, Terms};
use crate::syntax::tree::Effect;
use crate::values::{Text, Value};

impl OpenStep<'_> {
    /// The violations of the step: one for each point and code, with all its messages.
    pub fn violations(&self) -> Vec<Violation> {
        let terms = self.engine.machine.terms();
        let violation = |row: &[Id]| Violation {
            point: row[0].as_small().and_then(|index| usize::try_from(index).ok()).unwrap_or(0),
            code: terms.value(row[1]).into_plain_text(),
            message: terms.value(row[2]).into_plain_text().into(),
            stands: row[3] == Id::TRUE,
        };
        let Some(verdict) = self.engine.words.verdict.filter(|&verdict| self.engine.machine.stored_count(verdict) > 0)
        else {
            return Vec::new();
        };
        let mut violations: Vec<_> = self.engine.machine.stored(verdict).map(violation).collect();
        violations.sort();
        violations.dedup_by(|later, first| {
            let is_same = (later.point, &later.code) == (first.point, &first.code);
            if is_same {
                first.message.extend(["; ", &later.message]);
                first.stands &= later.stands;
            }
            is_same
        });
        Violation::shorten(&mut violations);
        violations
    }

    /// What the step did, once concluded, to the commitments and the turn of its utterance's conversation.
    pub fn report(&mut self, utterance: &Utterance) -> Result<Step, Error> {
        let (turn, ended) = self.turn_and_end(utterance).map_err(|fault| self.failure(fault))?;
        let [added, deleted] = self.commitments(&self.engine.machine.changes());
        Ok(Step {
            notices: self.notices().map_err(|fault| self.failure(fault))?,
            seq: self.engine.seq(),
            conversation: utterance.conversation.clone(),
            time: utterance.time.as_ref().unwrap_or(self.engine.clock()).clone(),
            added,
            deleted,
            violations: self.violations(),
            advice: Vec::new(),
            turn,
            ended,
        })
    }

    fn turn_and_end(&mut self, utterance: &Utterance) -> Outcome<(Vec<Text>, bool)> {
        let ([conversation, speaker, addressee, _], Engine { machine, words, .. }) = (self.heading, &mut *self.engine);
        let mut parties = [(&utterance.speaker, speaker), (&utterance.addressee, addressee)];
        parties.sort();
        let mut turn = Vec::new();
        if let Some(expected) = words.expected {
            let among = machine.terms_mut().make(Id::LIST, &parties.map(|(_, id)| id))?;
            for (name, id) in parties {
                if machine.holds(expected, &[Some(conversation), Some(among), Some(id), None])? {
                    turn.push(name.clone());
                }
            }
            turn.dedup();
        }
        let ongoing = words.ongoing.map(|ongoing| machine.holds(ongoing, &[Some(conversation)])).transpose()?;
        Ok((turn, ongoing != Some(true)))
    }

    /// The commitments added and deleted, each list in the order of its policies.
    fn commitments(&self, changes: &[RowChange<'_>]) -> [Vec<Change>; 2] {
        let (Engine { machine, rules, words, .. }, mut sides) = (&*self.engine, [Vec::new(), Vec::new()]);
        for change in changes.iter().filter(|change| Some(change.relation) == words.commitment) {
            let row: [Value; 5] = std::array::from_fn(|column| machine.terms().value(change.row[column]));
            let mut by: Vec<Text> = change.rules.iter().map(|&rule| rules.0.label(rule)).collect();
            by.sort();
            by.dedup();
            sides[usize::from(change.effect == Effect::Delete)]
                .push(Change { commitment: Commitment::from_row(row), by });
        }
        for side in &mut sides {
            side.sort_by(|left, right| (&left.by, &left.commitment).cmp(&(&right.by, &right.commitment)));
        }
        sides
    }

    /// The incidents and outcomes that the step recorded, and the status of each commitment that it restates.
    pub(crate) fn notices(&mut self) -> Outcome<Vec<Notice>> {
        let Engine { machine, words, .. } = &mut *self.engine;
        let Some(DealRelations { restates, status, terms: agreed, incident, outcome, .. }) = words.deals else {
            return Ok(Vec::new());
        };
        let notice = |development: fn(Text) -> Development, row: &[Id], terms: &Terms| {
            let Commitment { conversation, debtor, creditor, action, among } =
                Commitment::from_row(std::array::from_fn(|column| terms.value(row[column])));
            let development = development(terms.value(row[5]).into_plain_text());
            let due = terms.as_number(row[6]).filter(|_| matches!(development, Development::Status(_)));
            Notice { development, conversation, debtor, creditor, action, among, due, terms: None, handle: None }
        };
        let mut notices = Vec::new();
        for (relation, development) in
            [(incident, Development::Incident as fn(_) -> _), (outcome, Development::Outcome)]
        {
            notices.extend(
                machine.added().filter(|it| it.0 == relation).map(|(_, row)| notice(development, row, machine.terms())),
            );
        }
        let given = |row: &[Id]| row.iter().copied().map(Some).chain([None, None]).collect::<Vec<_>>();
        for columns in machine.stored(restates).map(given).collect::<Vec<_>>() {
            let rows = machine.select(status, &columns)?;
            let terms = machine.select(agreed, &columns[..6])?.iter().next().map(|row| machine.terms().value(row[5]));
            for row in rows.iter() {
                let it = notice(Development::Status, row, machine.terms());
                let debt = (it.debtor.as_str(), it.creditor.as_str(), &it.action);
                let handle = Some(Handle::of_commitment((&it.conversation, &it.among), debt, terms.as_ref()));
                notices.push(Notice { terms: terms.clone(), handle, ..it });
            }
        }
        notices.sort();
        notices.dedup();
        Ok(notices)
    }

    /// What the step changed, once concluded, with who may see each change. `None` if there is nothing.
    ///
    /// For an utterance this is only what someone other than its two parties may see.
    pub fn effects(&mut self) -> Result<Option<Effects>, Error> {
        let Engine { machine, rules, words, .. } = &*self.engine;
        let parties = matches!(self.trigger, Trigger::Utterance(_)).then(|| &self.heading[1..3]);
        let mut changes = machine.changes();
        changes.retain(|change| {
            let relation = &rules.0[change.relation];
            parties.is_none_or(|parties| vocabulary::is_seen_by_others(relation, change.row, parties, machine.terms()))
        });
        if changes.is_empty() {
            return Ok(None);
        }
        let mut effects = match self.trigger {
            Trigger::Utterance(said) => Effects::nothing(self.engine.clock().clone(), Some(said.conversation.clone())),
            Trigger::Timer(alarm) => self.engine.effects_of_nothing(alarm),
        };
        [effects.update.added, effects.update.deleted] = self.commitments(&changes);
        // The notices say what became of the built-ins' own rows.
        let is_told = |id| Some(id) == words.commitment || words.deals.is_some() && rules.0[id].is_weak;
        let facts = changes.iter().filter(|change| !is_told(change.relation)).map(|change| {
            let (relation, values) = (&rules.0[change.relation], machine.terms().values(change.row));
            let audience = vocabulary::audience(relation, &values);
            (change.effect, Value::compound(relation.name.clone(), values), audience)
        });
        let mut facts: Vec<(Effect, Value, Audience)> = facts.collect();
        facts.sort_by(|left, right| left.1.cmp(&right.1));
        for (effect, fact, audience) in facts {
            let Effects { update: Update { gained, lost, .. }, gained_seen_by, lost_seen_by, .. } = &mut effects;
            let side = if effect == Effect::Add { (gained, gained_seen_by) } else { (lost, lost_seen_by) };
            side.0.push(fact);
            side.1.push(audience);
        }
        let mut notices = self.notices().map_err(|fault| self.failure(fault))?;
        if let Trigger::Utterance(said) = self.trigger {
            notices.retain(|notice| !notice.among.iter().all(|agent| said.is_witnessed_by(agent)));
        }
        effects.update.notices = notices;
        effects.update.turn = self.expected_among(&effects)?;
        Ok(Some(effects))
    }

    /// Those who may see some of the effects, and are now expected to speak in their conversation.
    fn expected_among(&mut self, effects: &Effects) -> Result<Vec<Text>, Error> {
        let Engine { machine, words, .. } = &mut *self.engine;
        let Some((expected, conversation)) = words.expected.zip(effects.update.conversation.as_ref()) else {
            return Ok(Vec::new());
        };
        let mut turn = Vec::new();
        for agent in effects.named_agents() {
            let row = machine.intern_row(&[conversation.clone().into(), agent.clone().into()]);
            // A report that cannot be made must not decide whether the step stands, since a quiet replay makes none.
            match row.and_then(|row| machine.holds(expected, &[Some(row[0]), None, Some(row[1]), None])) {
                Ok(true) => turn.push(agent),
                Err(fault) if *fault.cause() == Cause::Interrupted => return Err(self.failure(fault)),
                _ => {}
            }
        }
        Ok(turn)
    }
}

impl Engine {
    /// The effects of a timer's step that changed nothing.
    pub(super) fn effects_of_nothing(&self, Alarm { timer, row, .. }: &Alarm) -> Effects {
        let program = self.program();
        let (event, state) = (&program[program.timers[*timer].event], &program[program.timers[*timer].state]);
        let conversation = vocabulary::conversation_column(state).and_then(|column| row[column].as_text());
        let mut effects = Effects::nothing(self.clock().clone(), conversation.map(Text::from));
        effects.update.timer = Some(Value::compound(event.name.clone(), row.iter().cloned()));
        effects.timer_seen_by = Some(vocabulary::audience(state, row));
        effects
    }
}
