//! What is held, what is open, what was said, and any other question with a list for an answer.

use std::ops::ControlFlow;

use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;

use super::call::Call;
use super::events::RecordedUpdate;
use super::goal::Goal;
use super::pages::{Page, cursor};
use crate::conversation::{Commitment, Error, Filter, Handle, Held, Obligation, Overdue, Proposal, Turn, View};
use crate::service::problem::{Code, Result};
use crate::store::lists::sort_key::SortKey;
use crate::store::lists::sorted_rows::Listing;
use crate::store::{News, StreamEvent};
use crate::values::Value;

/// A relation that is served as a list. Its first column is the conversation.
struct Served<const N: usize, T> {
    name: &'static str,
    relation: &'static str,
    /// The column of the agent that a row is up to.
    agent: usize,
    key: fn(&[Value; N]) -> SortKey,
    item: fn(&mut View<'_>, [Value; N]) -> Result<T, Error>,
}

impl<const N: usize, T: Serialize + 'static> Served<N, T> {
    async fn page(self, call: Call) -> Result<Response> {
        let (reader, page, after) = (call.reader()?, Page::new(&call, &[self.name])?, cursor(&call)?);
        let mut listing = Listing { relation: self.relation, given: std::array::from_fn(|_| None), key: self.key };
        listing.given[0] = call.text("conversation").map(Value::from);
        listing.given[self.agent] = call.text("agent").map(Value::from);
        // Only the list of commitments takes this parameter, and its creditor follows its debtor.
        call.text("creditor").into_iter().for_each(|creditor| listing.given[self.agent + 1] = Some(creditor.into()));
        let page = call.service.list(&reader, move |view, lists| {
            let mut page = page.clone();
            let add =
                |view: &mut View<'_>, key: &SortKey, row| page.add_sorted(self.name, key, &(self.item)(view, row)?);
            lists.rows.each(view, &listing, after.as_ref(), add).map(|_| page)
        });
        Ok(page.await?.into_response())
    }
}

fn whole<const N: usize>(row: &[Value; N]) -> SortKey {
    SortKey::new(row)
}

pub(super) async fn commitments(call: Call) -> Result<Response> {
    Served {
        name: "commitments",
        relation: "commitment",
        agent: 2,
        key: whole,
        item: |view, row| Ok(view.describe([Commitment::from_row(row)])?.remove(0)),
    }
    .page(call)
    .await
}

pub(super) async fn obligations(call: Call) -> Result<Response> {
    Served {
        name: "obligations",
        relation: "obligation",
        agent: 1,
        key: whole,
        item: |_, row| Ok(Obligation::from_row(row)),
    }
    .page(call)
    .await
}

pub(super) async fn due(call: Call) -> Result<Response> {
    let (reader, page, after) = (call.reader()?, Page::new(&call, &["due"])?, cursor(&call)?);
    let (conversation, agent) = (call.text("conversation"), call.text("agent"));
    let key = |Held { commitment: it, due, .. }: &Held| {
        let names = [&it.conversation, &it.debtor, &it.creditor].map(|name| Value::from(name.clone()));
        let among = Value::List(it.among.iter().cloned().map(Value::from).collect());
        SortKey::new([&due.clone().into()].into_iter().chain(&names).chain([&it.action, &among]))
    };
    let page = call.service.ask(&reader, move |view, _| {
        let all = view.due(Filter { conversation: conversation.as_deref(), agent: agent.as_deref() })?;
        page.clone().fill("due", after.as_ref(), all.iter().map(|it| (key(it), it)))
    });
    Ok(page.await?.into_response())
}

/// A proposal that awaits a reply, with its handle.
#[derive(Serialize, JsonSchema)]
pub(super) struct ListedProposal {
    #[serde(flatten)]
    proposal: Proposal,
    /// A reply may give this in place of the operation.
    handle: Handle,
}

impl ListedProposal {
    fn of(proposal: Proposal) -> Self {
        Self { handle: proposal.handle(), proposal }
    }
}

pub(super) async fn proposals(call: Call) -> Result<Response> {
    // A proposal whose deadline is put off is the same item.
    let key = |[proposal @ .., _deadline]: &[Value; 5]| SortKey::new(proposal);
    Served {
        name: "proposals",
        relation: "open",
        agent: 2,
        key,
        item: |_, row| Ok(ListedProposal::of(Proposal::from_row(row))),
    }
    .page(call)
    .await
}

pub(super) async fn turns(call: Call) -> Result<Response> {
    Served { name: "turns", relation: "turn", agent: 1, key: whole, item: |_, row| Ok(Turn::from_row(row)) }
        .page(call)
        .await
}

pub(super) async fn overdue(call: Call) -> Result<Response> {
    Served { name: "overdue", relation: "overdue", agent: 1, key: whole, item: |_, row| Ok(Overdue::from_row(row)) }
        .page(call)
        .await
}

/// The list has three parts, whose keys start with 0, 1 and 2: duties, other moves, and opening moves.
pub(super) async fn moves(call: Call) -> Result<Response> {
    let (reader, page, after) = (call.reader()?, Page::new(&call, &["must", "may"])?, cursor(&call)?);
    let agent = call.text("agent").or(reader.viewer().cloned()).map_or_else(|| call.required("agent"), Ok)?;
    if reader.viewer().is_some_and(|viewer| *viewer != agent) {
        return Err(Code::Forbidden.because("an agent can list only its own moves"));
    }
    let conversation = call.text("conversation");
    let (place, speaker) = (conversation.clone().map(Value::from), Some(Value::from(agent.clone())));
    let duties = Listing {
        relation: "duty",
        given: [place.clone(), speaker.clone(), None, None, None],
        key: |[conversation, _, to, act, by]| {
            SortKey::new([&0.into(), &by.as_number().is_none().into(), by, conversation, to, act])
        },
    };
    let candidates = Listing {
        relation: "move",
        given: [place, speaker, None, None, None, None],
        key: |row| SortKey::new([&1.into()].into_iter().chain(row)),
    };
    let page = call.service.list(&reader, move |view, lists| {
        let (mut page, after) = (page.clone(), after.as_ref());
        let is_past = |part: i64| after.and_then(SortKey::first) > Some(&part.into());
        let add_duty = |view: &mut View<'_>, key: &SortKey, row| {
            let mut duty = view.duty(row)?;
            view.advise(&mut duty.moves)?;
            page.add_sorted("must", key, &duty)
        };
        if !is_past(0) && lists.rows.each(view, &duties, after, add_duty)?.is_break() {
            return Ok(page);
        }
        let add_move = |view: &mut View<'_>, key: &SortKey, row| {
            let mut way = view.other_move(&row)?;
            view.advise(&mut way)?;
            way.map_or(Ok(ControlFlow::Continue(())), |it| page.add_sorted("may", key, &it))
        };
        if !is_past(1) && lists.rows.each(view, &candidates, after, add_move)?.is_break() {
            return Ok(page);
        }
        let mut openings = Vec::new();
        for row in view.openings(&agent, conversation.as_deref())? {
            openings.extend(view.other_move(&row)?.map(|it| (SortKey::new([&2.into()].into_iter().chain(&row)), it)));
        }
        page.fill("may", after, openings.into_iter())
    });
    Ok(page.await?.into_response())
}

pub(super) async fn query(call: Call) -> Result<Response> {
    let (reader, page, after) = (call.reader()?, Page::new(&call, &["answers"])?, cursor(&call)?);
    let goal = Goal::of(&call)?;
    let page = call.service.ask(&reader, move |view, _| {
        let answers = view.ask(&goal.query(view)?)?;
        page.clone().fill("answers", after.as_ref(), answers.iter().map(|it| (SortKey::new(it.values()), it)))
    });
    Ok(page.await?.into_response())
}

/// The cursor of history is an utterance's number, so a reader can also start from one that it knows.
///
/// An update has no number, so a page that ends with one adds a dot and the id of that update's event.
pub(super) async fn history(call: Call) -> Result<Response> {
    const EVENTS_AT_ONCE: usize = 32;
    let (reader, mut page, conversation) = (call.reader()?, Page::new(&call, &["history"])?, call.text("conversation"));
    let (seq, event) = match call.text("after").as_ref().and_then(|after| after.split_once('.')) {
        Some((seq, event)) => {
            let foreign = || Code::BadRequest.because("`after` is not the `next` of an earlier page");
            seq.parse().ok().zip(event.parse().ok().map(Some)).ok_or_else(foreign)?
        }
        None => (call.parsed("after")?.unwrap_or(0), None),
    };
    let page = call.service.look_up(&reader, move |archive, witness| {
        let start = if event.is_some() {
            archive.position(witness, event)
        } else {
            archive.position_after_utterance(witness, seq)
        };
        let (Some(mut position), mut cursor) = (start?, None) else { return Ok(page) };
        loop {
            let events = archive.events(&mut position, conversation.as_deref(), EVENTS_AT_ONCE)?;
            if events.is_empty() {
                return Ok(page);
            }
            for StreamEvent { number, seq, news } in events {
                let (flow, place) = match &news {
                    News::Step(recorded) => (page.add("history", recorded)?, seq.to_string()),
                    News::Update(update) => {
                        (page.add("history", &RecordedUpdate { after_seq: seq, update })?, format!("{seq}.{number}"))
                    }
                    News::Turn(_) | News::Overdue(_) => continue,
                };
                if flow.is_break() {
                    page.next = cursor;
                    return Ok(page);
                }
                cursor = Some(place);
            }
        }
    });
    Ok(page.await?.into_response())
}
