//! All that one agent can say to another in a state.
//!
//! Every set of sayable points is put to the engine, since a point that is forbidden alone may be allowed in company.
//! A set is passed over only if the rules prove that it is no transition: it has a point that is futile, which means
//! that it meets a violation in any company, or it has within it a set that is beyond a bound for good.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::HashMap;

use super::acts::{Act, Acts, Points};
use super::budget::{Limit, Meter};
use super::channel::{Channel, Choices, Refused};
use super::error::{VerifyError, refusal};
use super::flow::spending_only_grows;
use super::futility::Situation;
use super::scenario::Scenario;
use super::simulator::{Delta, Offer, Simulator, Trial};
use crate::conversation::{Error, Point};
use crate::syntax::Diagnostic;
use crate::values::Value;

/// Past this many, refusals are no longer remembered. That costs only time.
const MOST_REMEMBERED: usize = 2_000_000;

/// What all channels share.
pub(super) struct Chooser<'a> {
    pub simulator: Simulator,
    pub acts: Acts,
    pub meter: Meter<'a>,
    scenario: &'a Scenario,
    spending_only_grows: bool,
    points: HashMap<Offer, u32>,
    /// Each point with its deadline, by number.
    values: Vec<[Value; 2]>,
    remembered: usize,
}

/// The search of one channel in one state.
struct Search<'a> {
    channel: &'a mut Channel,
    sayable: &'a [u32],
    refused: Refused,
    tried_early: HashMap<Points, Result<Trial, Error>>,
    found: Choices,
}

impl<'a> Chooser<'a> {
    pub fn new(simulator: Simulator, meter: Meter<'a>, scenario: &'a Scenario) -> Self {
        let spending_only_grows = spending_only_grows(&scenario.rules.0, &scenario.relations);
        let (acts, points, values) = Default::default();
        Self { simulator, acts, meter, scenario, spending_only_grows, points, values, remembered: 0 }
    }

    /// The choices in the state that the simulator has loaded.
    pub fn choices(&mut self, channel: &mut Channel) -> Result<Rc<Choices>, VerifyError> {
        if let Some(known) = channel.choices.get(&self.simulator) {
            return Ok(Rc::clone(known));
        }
        let offers = self.simulator.sayable(&channel.heading)?;
        let points = self.numbered(offers)?;
        let refused = channel.refused.get(&self.simulator).map(std::mem::take).unwrap_or_default();
        let mut search =
            Search { channel, sayable: &points, refused, tried_early: HashMap::default(), found: Choices::default() };
        self.extend(&mut search, &[], &points, true)?;
        let found = Rc::new(search.found);
        if self.meter.budget.reuse {
            search.channel.refused.keep(&self.simulator, search.refused);
            search.channel.choices.keep(&self.simulator, Rc::clone(&found));
        }
        Ok(found)
    }

    /// Tries the chosen points with each set of further ones.
    fn extend(
        &mut self,
        search: &mut Search<'_>,
        chosen: &[u32],
        further: &[u32],
        seeks_company: bool,
    ) -> Result<(), VerifyError> {
        let with = |point: u32| chosen.iter().copied().chain([point]).collect::<Points>();
        let has_room = chosen.len() + 1 < self.scenario.setup.most_points;
        let mut hopeful = Vec::new();
        for &point in further {
            if let Some(companions) = self.attempt(search, with(point))?.filter(|_| has_room) {
                hopeful.push(point);
                self.extend(search, &with(point), if seeks_company { &companions } else { &[] }, false)?;
            }
        }
        for (position, &point) in hopeful.iter().enumerate() {
            self.extend(search, &with(point), &hopeful[position + 1..], seeks_company)?;
        }
        Ok(())
    }

    /// Tries a set of points. If it is worth adding to them, gives their companions.
    fn attempt(&mut self, search: &mut Search<'_>, points: Points) -> Result<Option<Points>, VerifyError> {
        if let Some((companions, codes)) = search.refused.get(&points) {
            return Ok((!self.is_futile(search.channel, search.sayable, &points, codes)).then(|| companions.clone()));
        }
        if self.ends_beyond_bound(search, &points)? {
            return Ok(None);
        }
        let trial = match search.tried_early.remove(&points) {
            Some(trial) => trial,
            None => self.trial(search.channel, &points)?,
        };
        let [speaker, addressee] = search.channel.parties;
        let act = || Act::Say { speaker, addressee, points: points.clone() };
        let trial = match trial {
            Err(Error::Evaluation(error)) if !error.cause.is_limit() => {
                search.found.failure.get_or_insert_with(|| (self.acts.label(act(), false), error.to_string()));
                return Ok(Some(Points::new()));
            }
            trial => trial?,
        };
        if let Some(Delta { toggles, timer_failure }) = trial.taken {
            let label = self.acts.label(act(), trial.is_sophisticated);
            search.found.moves.push((label, toggles));
            if let (None, Some(failure)) = (&search.found.failure, timer_failure) {
                search.found.failure = Some((label, failure));
            }
        }
        // What is left of the bounds differs between the states that share refusals, so this is not among them.
        if trial.is_overspent && self.spending_only_grows {
            return Ok(None);
        }
        let companions = self.numbered(trial.companions)?;
        let is_futile = self.is_futile(search.channel, search.sayable, &points, &trial.codes);
        if !trial.is_compliant && self.remembered < MOST_REMEMBERED {
            search.refused.insert(points, (companions.clone(), trial.codes));
            self.remembered += 1;
        }
        Ok((!is_futile).then_some(companions))
    }

    fn trial(&mut self, channel: &mut Channel, points: &[u32]) -> Result<Result<Trial, Error>, Limit> {
        self.meter.count_trial()?;
        channel.utterance.points.clear();
        channel.utterance.points.extend(points.iter().map(|&point| self.acts.points[point as usize].clone()));
        Ok(self.simulator.attempt(&channel.utterance))
    }

    /// Whether the last two of three or more points are beyond a bound for good, as two counters may be. That pair has
    /// its own turn only later, so it is tried now and the result is kept until then.
    fn ends_beyond_bound(&mut self, search: &mut Search<'_>, points: &[u32]) -> Result<bool, Limit> {
        let [_, .., first, second] = *points else { return Ok(false) };
        let pair = Points::from_slice(&[first, second]);
        let position = |point| search.sayable.iter().position(|&it| it == point);
        let has_own_turn = position(first).zip(position(second)).is_some_and(|(first, second)| first < second);
        if !self.spending_only_grows || !has_own_turn || search.refused.contains_key(&pair) {
            return Ok(false);
        }
        let trial = match search.tried_early.entry(pair) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(self.trial(search.channel, &[first, second])?),
        };
        Ok(trial.as_ref().is_ok_and(|trial| trial.is_overspent))
    }

    /// Whether a single point, which meets violations with these codes, is proved to meet one in any company.
    fn is_futile(&mut self, channel: &mut Channel, sayable: &[u32], points: &[u32], codes: &[Value]) -> bool {
        if codes.is_empty() || self.scenario.setup.most_points == 1 {
            return false;
        }
        let (Channel { heading, futility, .. }, Self { scenario, simulator, values, .. }) = (channel, self);
        let mut situation = Situation { scenario, simulator, heading, points: values, sayable };
        futility.is_known(points[0], &situation)
            || codes.iter().any(|code| futility.proves(points[0], code, &mut situation))
    }

    /// The numbers of some points, in the order in which people would say them.
    fn numbered(&mut self, offers: Vec<Offer>) -> Result<Points, VerifyError> {
        let mut numbers = offers.into_iter().map(|offer| self.number(offer)).collect::<Result<Points, _>>()?;
        numbers.sort_unstable_by_key(|&number| {
            let point = &self.acts.points[number as usize];
            (matches!(point, Point::Inform(_)), matches!(point, Point::Propose { .. }), point)
        });
        Ok(numbers)
    }

    fn number(&mut self, offer: Offer) -> Result<u32, VerifyError> {
        if let Some(&number) = self.points.get(&offer) {
            return Ok(number);
        }
        let [value, deadline] = &self.simulator.seen.offers[&offer];
        let malformed = || refusal(Diagnostic::error("bad_scenario", format!("{value} is not a well-formed point")));
        let point = Point::from_value(value).ok_or_else(malformed)?;
        // A scenario may spell a list or a time otherwise than the rules will see it.
        self.values.push([point.to_value(), deadline.clone()]);
        self.acts.points.push(deadline.as_number().cloned().into_iter().fold(point, Point::by));
        Ok(*self.points.entry(offer).or_insert(self.acts.points.len() as u32 - 1))
    }
}
