//! Putting what a handle names in its place.
//!
//! This comes before the step, so rules, history and logs have only the full form. It reads only the rows that the
//! speaker and the addressee share in the conversation, and hashes each of them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::engine::Engine;
use super::error::Error;
use super::handle::{self, Handle};
use super::operation::Operation;
use super::step::Commitment;
use super::utterance::{Point, Utterance};
use super::view::View;
use crate::values::Value;

/// What the handles of one conversation's pair name. A commitment is there as its `add`.
#[derive(Default)]
struct Named(BTreeMap<Handle, Vec<Operation>>);

impl Named {
    fn insert(&mut self, handle: Handle, operation: Operation) {
        let known = self.0.entry(handle).or_default();
        if !known.contains(&operation) {
            known.push(operation);
        }
    }

    fn get(&self, handle: &Handle) -> Result<&Operation, Error> {
        match self.0.get(handle).map(Vec::as_slice) {
            Some([only]) => Ok(only),
            Some(_) => Err(Error::AmbiguousHandle(handle.clone())),
            None => Err(match self.in_place_of(handle) {
                Some((current, _)) => Error::OutdatedHandle { given: handle.clone(), current: current.clone() },
                None => Error::UnknownHandle(handle.clone()),
            }),
        }
    }

    /// The commitment that a handle names, whatever its terms.
    fn in_place_of(&self, handle: &Handle) -> Option<(&Handle, &Operation)> {
        let found = self.0.iter().find(|(known, _)| !handle.is_of_proposal() && known.has_commitment_of(handle));
        found.and_then(|(known, operations)| Some((known, operations.first()?)))
    }
}

/// The utterance with each handle replaced by what `look_up` gives.
fn expanded<'a, E>(said: &Utterance, look_up: impl Fn(&Handle) -> Result<&'a Operation, E>) -> Result<Utterance, E> {
    let in_full = |leg: &Operation| match leg.handle.as_deref() {
        None => Ok(Operation { rest: Vec::new(), ..leg.clone() }),
        Some(handle) if handle.is_of_proposal() => look_up(handle).cloned(),
        Some(handle) => look_up(handle).map(|added| Operation { verb: leg.verb, ..added.clone() }),
    };
    let mut said = said.clone();
    for operation in said.points.iter_mut().flat_map(Point::operations_mut) {
        if let Some(whole) = Operation::list(operation.legs().map(in_full).collect::<Result<Vec<_>, E>>()?) {
            *operation = whole;
        }
    }
    Ok(said)
}

impl Utterance {
    #[inline]
    pub(crate) fn handles(&self) -> impl Iterator<Item = &Handle> {
        let legs = self.points.iter().flat_map(Point::operations).flat_map(Operation::legs);
        legs.filter_map(|leg| leg.handle.as_deref())
    }

    /// The same with its handles read against an earlier utterance, since what they named may be gone by now.
    pub(crate) fn resolved_as_in(&self, first: &Self) -> Option<Cow<'_, Self>> {
        if self.handles().next().is_none() {
            return Some(Cow::Borrowed(self));
        }
        let among = handle::sorted(&first.speaker, &first.addressee);
        let (pair, mut named) = ((first.conversation.as_str(), among.as_slice()), Named::default());
        for operation in first.points.iter().flat_map(Point::operations) {
            named.insert(Handle::of_proposal(pair, &operation.to_value()), operation.clone());
            for Operation { debtor, creditor, action, .. } in operation.legs() {
                let added = Operation::add(debtor.clone(), creditor.clone(), action.clone());
                named.insert(Handle::of_commitment(pair, (debtor, creditor, action), None), added);
            }
        }
        let look_up =
            |handle: &Handle| named.get(handle).or_else(|_| named.in_place_of(handle).map(|it| it.1).ok_or(()));
        expanded(self, look_up).ok().map(Cow::Owned)
    }
}

impl Engine {
    /// The utterance with the full form in place of each [`Handle`]. Applying an utterance does this first.
    ///
    /// A repeat is read as it was the first time.
    #[inline]
    pub fn resolve<'a>(&mut self, utterance: &'a Utterance) -> Result<Cow<'a, Utterance>, Error> {
        if utterance.is_plain() || utterance.handles().next().is_none() {
            return Ok(Cow::Borrowed(utterance));
        }
        self.resolve_handles(utterance)
    }

    #[cold]
    fn resolve_handles<'a>(&mut self, utterance: &'a Utterance) -> Result<Cow<'a, Utterance>, Error> {
        if let Some((first, id)) = self.first_delivery(utterance)?.zip(utterance.id.as_ref()) {
            let taken = || Error::IdTaken { speaker: utterance.speaker.clone(), id: id.clone() };
            return utterance.resolved_as_in(&first.utterance).ok_or_else(taken);
        }
        let named = self.named_for(utterance)?;
        expanded(utterance, |handle| named.get(handle)).map(Cow::Owned)
    }

    fn named_for(&mut self, utterance @ Utterance { conversation, .. }: &Utterance) -> Result<Named, Error> {
        let (among, mut named) = (handle::sorted(&utterance.speaker, &utterance.addressee), Named::default());
        let (open, commitment) = (self.words.open, self.words.commitment);
        let mut view = self.seen_by(utterance.speaker.clone());
        let [here, one, other] = [conversation, &among[0], &among[1]].map(|name| Value::from(name.clone()));
        if utterance.handles().any(Handle::is_of_proposal) {
            for [proposer, addressee] in [[&one, &other], [&other, &one]] {
                for [.., operation, _] in view.starting_with::<5>(open, &[&here, proposer, addressee])? {
                    let handle = Handle::of_proposal((conversation, &among), &operation);
                    Operation::from_value(&operation).into_iter().for_each(|it| named.insert(handle.clone(), it));
                }
            }
        }
        if !utterance.handles().all(Handle::is_of_proposal) {
            let rows = view.starting_with(commitment, &[&here, &Value::List(vec![one, other])])?;
            for held in view.describe(rows.into_iter().map(Commitment::from_row))? {
                let Commitment { debtor, creditor, action, .. } = held.commitment;
                if !held.handle.is_of_proposal() {
                    named.insert(held.handle, Operation::add(debtor, creditor, action));
                }
            }
        }
        Ok(named)
    }
}

impl View<'_> {
    /// As [`Engine::resolve`], which reads only what the speaker sees.
    pub(crate) fn resolve<'a>(&mut self, utterance: &'a Utterance) -> Result<Cow<'a, Utterance>, Error> {
        self.engine.resolve(utterance)
    }
}
