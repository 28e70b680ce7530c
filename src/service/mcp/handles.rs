//! Finds what a handle names, so that a call need give nothing else.

use std::ops::ControlFlow;

use super::parameters::Address;
use super::tool_call::Asker;
use crate::conversation::{Error, Filter, Handle, Held, Proposal, View};
use crate::service::problem::{Problem, Result};
use crate::store::lists::sort_key::SortKey;
use crate::store::lists::sorted_rows::{Listing, SortedRows};
use crate::values::Value;

pub(super) enum Found {
    Proposal(Proposal),
    Commitment(Held),
}

impl Asker {
    pub fn find(&self, view: &mut View<'_>, rows: &mut SortedRows, handle: &Handle) -> Result<Found> {
        let found = match handle.is_of_proposal() {
            true => proposal(view, rows, handle)?.map(Found::Proposal),
            false => self.commitment(view, handle)?.map(Found::Commitment),
        };
        found.ok_or_else(|| Error::UnknownHandle(handle.clone()).into())
    }

    fn commitment(&self, view: &mut View<'_>, handle: &Handle) -> Result<Option<Held>> {
        let mut all = view.commitments(Filter { conversation: self.conversation.as_deref(), agent: None })?;
        all.retain(|it| !matches!(it.action.as_compound(), Some(("reply", [_]))));
        Ok(view.describe(all)?.into_iter().find(|held| held.handle == *handle))
    }
}

fn proposal(view: &mut View<'_>, rows: &mut SortedRows, handle: &Handle) -> Result<Option<Proposal>> {
    let key = |row: &[Value; 5]| SortKey::new([&Proposal::from_row(row.clone()).handle().into(), &row[1]]);
    let (listing, mut first) = (Listing { relation: "open", given: [const { None }; 5], key }, None);
    let take = |_: &mut View<'_>, _: &SortKey, row| {
        first = Some(Proposal::from_row(row));
        Ok::<_, Problem>(ControlFlow::Break(()))
    };
    _ = rows.each(view, &listing, Some(&SortKey::new([&handle.clone().into()])), take)?;
    Ok(first.filter(|proposal| proposal.handle() == *handle))
}

impl Found {
    /// Its conversation, and the agent's counterpart there.
    pub fn address(&self, agent: &str) -> Address {
        let (conversation, pair) = match self {
            Self::Proposal(it) => (&it.conversation, vec![it.proposer.clone(), it.addressee.clone()]),
            Self::Commitment(it) => (&it.commitment.conversation, it.commitment.among.clone()),
        };
        Address { conversation: Some(conversation.clone()), to: pair.into_iter().find(|name| name != agent) }
    }
}
