//! Commitments with their status, terms, due time and handle.
//!
//! These read only the relations that `deals` marks weak, so a user's own `status` is never taken for one of them.
//! What is due or breached is found from the rows of deals alone, and costs nothing for plain commitments.

use std::fmt;

use serde::Serialize;

use super::error::Error;
use super::handle::{self, Handle};
use super::notice::write_terms;
use super::spelling::Spelt;
use super::step::Commitment;
use super::view::{Filter, Proposal, View};
use crate::analysis::program::RelationId;
use crate::engine::{Machine, Outcome};
use crate::values::{Escaped, Number, Text, Value};

/// A commitment that is held, and how it stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Held {
    /// The commitment.
    #[serde(flatten)]
    pub commitment: Commitment,
    /// Under `deals`: `conditional`, `breached`, `claimed`, `optional` or `active`. A reply has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Text>,
    /// The terms on which it was agreed, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<Value>,
    /// The time before which it has to be done, if there is one. For a reply, that is the deadline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<Number>,
    /// Its handle or, for a reply, that of the proposal.
    pub handle: Handle,
}

/// The handle is left out, and so is the status of a commitment that is active and has no terms.
impl fmt::Display for Held {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.commitment.briefly().fmt(out)?;
        let status = self.status.as_deref().filter(|&status| status != "active" || self.terms.is_some());
        status.iter().try_for_each(|status| write!(out, ": {}", Escaped(status)))?;
        write_terms(out, self.due.as_ref(), self.terms.as_ref())
    }
}

impl Proposal {
    /// Displays its operation as a transcript has it. The flag `#` puts each leg of a list on a line of its own.
    pub fn spelt(&self) -> impl fmt::Display {
        Spelt(&self.operation)
    }

    /// Its handle, which a reply may give in place of the operation.
    pub fn handle(&self) -> Handle {
        Handle::of_proposal((&self.conversation, &handle::sorted(&self.proposer, &self.addressee)), &self.operation)
    }
}

impl View<'_> {
    /// The commitments held, sorted, and how each stands. The filter's agent is the debtor.
    pub fn held(&mut self, filter: Filter<'_>) -> Result<Vec<Held>, Error> {
        self.commitments(filter).and_then(|all| self.describe(all))
    }

    /// The commitments and the replies that have a due time, soonest first. The filter's agent is the debtor.
    pub fn due(&mut self, filter: Filter<'_>) -> Result<Vec<Held>, Error> {
        let mut dated = self.of_deals(self.engine.words.deals.map(|deals| deals.dated), filter)?;
        for open in self.proposals(filter)?.into_iter().filter(|open| open.deadline.is_some()) {
            let Proposal { conversation, proposer: creditor, addressee: debtor, operation, .. } = open;
            let (among, action) = (handle::sorted(&debtor, &creditor).into(), Value::compound("reply", [operation]));
            dated.push(Commitment { conversation, debtor, creditor, action, among });
        }
        let mut all = self.describe(dated)?;
        all.sort_by(|left, right| (&left.due, &left.commitment).cmp(&(&right.due, &right.commitment)));
        Ok(all)
    }

    /// The commitments that are breached and still owed, sorted. The filter's agent is the debtor.
    pub fn breached(&mut self, filter: Filter<'_>) -> Result<Vec<Commitment>, Error> {
        self.of_deals(self.engine.words.deals.map(|deals| deals.breached), filter)
    }

    /// How each of these commitments stands.
    pub fn describe(&mut self, commitments: impl IntoIterator<Item = Commitment>) -> Result<Vec<Held>, Error> {
        let (deals, open) = (self.engine.words.deals, self.engine.words.open);
        let describe = |machine: &mut Machine, commitment: Commitment| {
            let Commitment { conversation, debtor, creditor, action, among } = &commitment;
            let [here, from, to] = [conversation, debtor, creditor].map(|name| Value::from(name.clone()));
            if let Some((operation, handle)) = commitment.awaited().zip(commitment.proposal_handle()) {
                let open = select::<5>(machine, open, &[&here, &to, &from, operation])?;
                let due = open.first().and_then(|[.., deadline]| deadline.as_number().cloned());
                return Ok(Held { commitment, status: None, terms: None, due, handle });
            }
            let sharers = Value::List(among.iter().cloned().map(Value::from).collect());
            let row = [&here, &sharers, &from, &to, action];
            let terms = select::<6>(machine, deals.map(|it| it.terms), &row)?.pop().map(|[.., terms]| terms);
            let status = select::<7>(machine, deals.map(|it| it.status), &row)?.pop();
            let (status, due) =
                status.map(|[.., status, due]| (status.into_plain_text(), due.as_number().cloned())).unzip();
            let handle = Handle::of_commitment((conversation, among), (debtor, creditor, action), terms.as_ref());
            Ok(Held { commitment, status, terms, due: due.flatten(), handle })
        };
        self.evaluate(|machine| commitments.into_iter().map(|commitment| describe(machine, commitment)).collect())
    }

    fn of_deals(&mut self, relation: Option<RelationId>, filter: Filter<'_>) -> Result<Vec<Commitment>, Error> {
        let here = filter.conversation.map(Value::from);
        let mut rows = self.starting_with(relation, here.as_ref().as_slice())?;
        rows.retain(|[_, _, debtor, _, _]| filter.agent.is_none_or(|agent| debtor.as_text() == Some(agent)));
        rows.sort_unstable();
        Ok(rows.into_iter().map(Commitment::from_row).collect())
    }

    /// The rows of a relation whose first columns have these values. One that the rules lack has none.
    pub(super) fn starting_with<const N: usize>(
        &mut self,
        relation: Option<RelationId>,
        given: &[&Value],
    ) -> Result<Vec<[Value; N]>, Error> {
        self.evaluate(|machine| select(machine, relation, given))
    }
}

fn select<const N: usize>(
    machine: &mut Machine,
    relation: Option<RelationId>,
    given: &[&Value],
) -> Outcome<Vec<[Value; N]>> {
    let (Some(relation), mut columns) = (relation, [None; N]) else { return Ok(Vec::new()) };
    for (column, value) in columns.iter_mut().zip(given) {
        *column = Some(machine.terms_mut().intern(value)?);
    }
    let rows = machine.select(relation, &columns)?;
    Ok(rows.iter().map(|row| std::array::from_fn(|column| machine.terms().value(row[column]))).collect())
}
