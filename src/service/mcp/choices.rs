//! What an agent can do next: its duties and its other moves, as calls.
//!
//! The rows of `duty` and `move` are kept sorted by counterpart. A page takes the first few of each counterpart and
//! skips the rest, and tries only the moves that it shows. So a flood from one sender costs a page no more than a few do.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::calls::proposal_handle;
use super::handles::Found;
use super::paging::{MOST_LISTED, Pager, in_turn};
use super::parameters::{Named, Page, Paged};
use super::results::{Call, Duty, Next, Standing, Unanswered};
use super::size::{self, LONG_VALUE, SHORT_VALUE};
use super::tool_call::{Asker, ToolCall};
use super::verbatim;
use crate::conversation::spelling::Spelt;
use crate::conversation::{self, Handle, Move, Operation, Overdue, Point, Utterance, View};
use crate::explain::Depth;
use crate::service::problem::{Problem, Result};
use crate::store::lists::sort_key::SortKey;
use crate::store::lists::sorted_rows::{Listing, Onward, SortedRows};
use crate::values::{Number, Text, Value};

const TOO_LATE: &str = "it is too late to agree, but `reject` still closes the proposal";

/// How much a result says of what is next.
#[derive(Clone)]
pub(super) enum Extent {
    /// One duty, to this agent if it is owed any. With none, the moves that carry things forward.
    AfterSpeaking(Option<Text>),
    /// A duty to each counterpart, and the moves that carry things forward.
    Glance,
    /// A page of everything.
    All(Option<Page>),
}

// The tiers of moves that meet no duty. The first carries things forward: it has no holes, and gives nothing up.
const FORWARD: u8 = 0;
const WITHDRAWAL: u8 = 1;
const TEMPLATE: u8 = 2;
/// These are listed with their duties.
const REPLY: u8 = 3;

fn is_reply(act: &Value) -> bool {
    matches!(act.as_compound(), Some(("reply", [_])))
}

fn tier([.., points, holes, duty]: &[Value; 6]) -> u8 {
    let first = points.as_list().and_then(<[_]>::first).and_then(Value::as_compound);
    match first {
        _ if is_reply(duty) => REPLY,
        _ if holes.as_list().is_some_and(|holes| !holes.is_empty()) => TEMPLATE,
        Some(("reject" | "counter", _)) => WITHDRAWAL,
        Some((_, [operation])) if matches!(operation.as_compound(), Some(("delete", _))) => WITHDRAWAL,
        _ => FORWARD,
    }
}

/// A claim comes before the other moves of its tier.
fn is_no_claim([.., points, _, _]: &[Value; 6]) -> bool {
    let first = points.as_list().and_then(<[_]>::first).and_then(Value::as_compound);
    !matches!(first, Some(("propose", [operation])) if matches!(operation.as_compound(), Some(("done", _))))
}

/// Duties with a deadline come first, then replies, then the rest.
fn rank([.., act, by]: &[Value; 5]) -> u8 {
    if by.as_number().is_some() { 0 } else { 2 - u8::from(is_reply(act)) }
}

fn number(small: u8) -> Value {
    i64::from(small).into()
}

fn has_part(whole: &Value, part: &Value) -> bool {
    match whole {
        _ if whole == part => true,
        Value::List(parts) | Value::Compound(_, parts) => parts.iter().any(|it| has_part(it, part)),
        _ => false,
    }
}

/// Works out one agent's choices, in its own view.
pub(super) struct Chooser<'a, 'v> {
    pub asker: &'a Asker,
    pub view: &'a mut View<'v>,
    pub rows: &'a mut SortedRows,
}

impl ToolCall<'_> {
    pub async fn moves(&self) -> Result<Standing> {
        let (asker, Named { handle }, Paged { page }) = (self.asker()?, self.arguments.read()?, self.arguments.read()?);
        let next = match handle {
            None => self.next(asker, Extent::All(page)).await?,
            Some(handle) => self.choose(asker, move |chooser| chooser.answers_to(&handle, page.clone())).await?,
        };
        Ok(Standing { you: self.agent.clone(), next })
    }

    pub async fn next(&self, asker: Asker, extent: Extent) -> Result<Next> {
        self.choose(asker, move |chooser| chooser.next(&extent)).await
    }

    pub async fn choose<T: Send + 'static>(
        &self,
        asker: Asker,
        work: impl Fn(&mut Chooser<'_, '_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let reader = self.reader()?;
        self.service
            .list(&reader, move |view, lists| work(&mut Chooser { asker: &asker, view, rows: lists.rows }))
            .await
    }
}

impl Chooser<'_, '_> {
    pub fn now(&self) -> Number {
        self.view.engine().clock().clone()
    }

    pub fn next(&mut self, extent: &Extent) -> Result<Next> {
        let page = if let Extent::All(page) = extent { page.clone() } else { None };
        let is_first_page = page.is_none();
        let mut pager = Pager::new(self.asker, "what_may_i_say", json!({"conversation": self.asker.scope()}), page);
        let is_whole = matches!(extent, Extent::All(_));
        let mut duties = self.duties(pager.needs("must", if is_whole { MOST_LISTED } else { 2 }))?;
        let counterparts = duties.iter().map(|[_, _, to, ..]| to).collect::<BTreeSet<_>>().len();
        let ([most, share], [most_moves, moves_share]) = match extent {
            Extent::AfterSpeaking(to) => {
                let is_owed = |row: &[Value; 5]| row[2].as_text() == to.as_deref() && !self.is_late(row);
                if let Some(owed) = duties.iter().position(is_owed) {
                    duties[..=owed].rotate_right(1);
                }
                ([1, 0], [8, 1500])
            }
            Extent::Glance => ([counterparts.clamp(2, MOST_LISTED), 6000], [8, 1500]),
            Extent::All(_) => ([MOST_LISTED, 8500], [MOST_LISTED, 4500]),
        };
        let must =
            pager.fill(("must", most, share), &duties, |row| self.duty(row.clone(), None, is_whole).map(Some))?;
        let unlisted = duties.iter().skip(must.len()).filter(|row| is_first_page && !self.is_late(row));
        let also_waiting =
            size::listed(unlisted.map(|row| row[2].to_plain_text()).collect::<BTreeSet<_>>(), SHORT_VALUE);

        let is_busy = matches!(extent, Extent::AfterSpeaking(_)) && must.iter().any(|duty| duty.overdue.is_none());
        let count = if is_busy { 0 } else { pager.needs("may", most_moves) };
        let candidates = self.candidates(count, if is_whole { REPLY } else { WITHDRAWAL })?;
        let is_listed = |call: &Call| must.iter().any(|duty| duty.choices.contains(call));
        let mut may = pager.fill(("may", most_moves, moves_share), candidates, |row| {
            if !is_whole && self.is_proposed_to_agent(&row)? {
                return Ok(None);
            }
            Ok(self.other_move(&row)?.filter(|call| !is_listed(call)))
        })?;
        // A model tends to take the first that it is offered.
        may.sort_by_key(|call| !call.advice.is_empty());
        if let Extent::AfterSpeaking(_) = extent {
            return Ok(Next { must, may, also_waiting, ..Next::default() });
        }
        let unanswered = self.unanswered(&mut pager)?;
        Ok(Next { must, may, unanswered, also_waiting, more: pager.more })
    }

    /// The call for a row of `move`, if it is allowed and meets no duty.
    pub fn other_move(&mut self, candidate: &[Value; 6]) -> Result<Option<Call>> {
        self.view.other_move(candidate)?.map_or(Ok(None), |way| self.asker.offer(self.view, way))
    }

    /// Whether a row of `move` proposes what the other agent has proposed already, which is better accepted.
    fn is_proposed_to_agent(&mut self, [here, agent, other, .., duty]: &[Value; 6]) -> Result<bool> {
        let Some(("propose", [operation])) = duty.as_compound() else { return Ok(false) };
        let [here, other, agent, operation] = [here, other, agent, operation].map(|it| Some(it.clone()));
        Ok(!self.view.matching("open", &[here, other, agent, operation, None])?.is_empty())
    }

    /// A pattern for the agent's rows of a relation whose first columns are the conversation and the agent.
    pub fn own<const N: usize>(&self) -> [Option<Value>; N] {
        let known = [self.asker.conversation.clone(), Some(self.asker.agent.clone())];
        std::array::from_fn(|column| known.get(column).cloned().flatten().map(Value::from))
    }

    fn is_late(&self, [.., by]: &[Value; 5]) -> bool {
        by.as_number().is_some_and(|by| by <= self.view.engine().clock())
    }

    /// At least the first so many rows of `duty`, in turn. Those that are past their deadline come last.
    fn duties(&mut self, count: usize) -> Result<Vec<[Value; 5]>> {
        let key = |row @ [conversation, _, to, act, by]: &[Value; 5]| {
            SortKey::new([to, &number(rank(row)), by, conversation, act])
        };
        let (listing, now) = (Listing { relation: "duty", given: self.own(), key }, self.now());
        let late = |[.., by]: &[Value; 5]| u8::from(by.as_number().is_some_and(|by| *by <= now));
        let end = |row: &[Value; 5]| match late(row) {
            0 => SortKey::new([&row[2], &number(3)]),
            _ => SortKey::new([&row[2], &number(0), &now.clone().into()]),
        };
        let rows = self.first_of_each(&listing, count, |row| Some(late(row)), end)?;
        Ok(in_turn(rows, |row| (late(row), row[2].clone(), (rank(row), row[4].clone()))))
    }

    /// At least the first so many rows of `move` below a tier, in turn. Opening moves count as templates.
    fn candidates(&mut self, count: usize, below: u8) -> Result<Vec<[Value; 6]>> {
        let key = |row: &[Value; 6]| {
            SortKey::new([&row[2], &number(tier(row)), &number(is_no_claim(row).into())].into_iter().chain(row))
        };
        let listing = Listing { relation: "move", given: self.own(), key };
        let end = |row: &[Value; 6]| SortKey::new([&row[2], &number(tier(row) + 1)]);
        let mut rows = self.first_of_each(&listing, count, |row| Some(tier(row)).filter(|&tier| tier < below), end)?;
        if TEMPLATE < below {
            rows.extend(self.view.openings(&self.asker.agent, self.asker.conversation.as_deref())?);
        }
        // The openings are no one sender's, and so do not wait for their turn.
        let sender = |row: &[Value; 6]| (row[2].clone(), row[2].as_hole().map(|_| row[3].clone()));
        Ok(in_turn(rows, |row| (tier(row), sender(row), ())))
    }

    /// The first rows in each tier of each counterpart, who is in the third column. `end` is a key past a row's tier.
    fn first_of_each<const N: usize>(
        &mut self,
        listing: &Listing<N>,
        count: usize,
        tier: impl Fn(&[Value; N]) -> Option<u8>,
        end: impl Fn(&[Value; N]) -> SortKey,
    ) -> Result<Vec<[Value; N]>> {
        let (mut rows, mut taken) = (Vec::new(), BTreeMap::<_, usize>::new());
        let visit = |_: &mut View<'_>, _: &SortKey, row: [Value; N]| {
            let so_far = tier(&row).map(|tier| taken.entry((row[2].clone(), tier)).or_default());
            let Some(so_far) = so_far.filter(|so_far| **so_far < count) else { return Ok(Onward::After(end(&row))) };
            *so_far += 1;
            rows.push(row);
            Ok::<_, Problem>(Onward::Next)
        };
        if count > 0 {
            _ = self.rows.walk(self.view, listing, None, visit)?;
        }
        Ok(rows)
    }

    /// The duty to answer one proposal, with a whole page of its choices.
    fn answers_to(&mut self, handle: &Handle, page: Option<Page>) -> Result<Next> {
        let Found::Proposal(open) = self.asker.find(self.view, self.rows, handle)? else {
            return self.next(&Extent::All(page));
        };
        let (agent, act) = (self.asker.agent.clone(), Value::compound("reply", [open.operation]));
        let other = if open.proposer == agent { open.addressee } else { open.proposer };
        let row = [Some(open.conversation.into()), Some(agent.into()), Some(other.into()), Some(act), None];
        let Some(row) = self.view.matching("duty", &row)?.pop() else { return self.next(&Extent::All(page)) };
        let page = page.unwrap_or(Page { list: "choices".into(), start: 0 });
        Ok(Next { must: vec![self.duty(row, Some(page), true)?], ..Next::default() })
    }

    fn duty(&mut self, row: [Value; 5], page: Option<Page>, is_whole: bool) -> Result<Duty> {
        let (is_late, now) = (self.is_late(&row), self.now());
        let conversation::Duty { conversation, to, act, handle, by, mut moves } = self.view.duty(row)?;
        // A counter with anything at all says nothing that the tool's description does not.
        let is_blank =
            |point: &Value| matches!(point.as_compound(), Some(("counter", [new, _])) if new.as_hole().is_some());
        moves.retain(|way| is_whole || !way.points.iter().any(is_blank));
        let (mut spelt, mut cannot_accept) = (act.to_string(), None);
        if let Some(("reply", [operation])) = act.as_compound() {
            spelt = format!("reply({})", Spelt(operation));
            let acceptance = Value::compound("accept", [operation.clone()]);
            if !is_late && !moves.iter().any(|way| way.points.contains(&acceptance)) {
                cannot_accept = self.why_not_accept(&conversation, &to, operation);
                moves.splice(..0, self.moves_about(&conversation, operation)?);
            }
        }
        let arguments = json!({"conversation": conversation, "handle": handle});
        let mut pager = Pager::new(self.asker, "what_may_i_say", arguments, page);
        let share = if handle.is_some() { 2400 } else { 4000 };
        let choices = pager.fill(("choices", MOST_LISTED, share), moves, |way| self.asker.offer(self.view, way))?;
        let left = by.filter(|_| !is_late).and_then(|by| by.checked_sub(&now).ok());
        Ok(Duty {
            act: size::short(spelt, LONG_VALUE),
            seconds_left: left.map(|left| verbatim::wrap(&left.to_string())),
            overdue: is_late.then_some(TOO_LATE),
            more: if handle.is_some() { pager.more } else { Vec::new() },
            conversation,
            to,
            handle,
            cannot_accept,
            choices,
        })
    }

    /// A failure to explain is no reason to withhold the choices.
    fn why_not_accept(&mut self, conversation: &str, to: &str, operation: &Value) -> Option<String> {
        let acceptance = Point::Accept(Operation::from_value(operation)?);
        let said = Utterance::new(self.asker.agent.clone(), to, [acceptance]).in_conversation(conversation);
        let explanation = self.view.why_not_say(&said, None, Depth::BRIEF).ok()?.to_string();
        // The first line repeats the proposal, and the reasons end at a blank one.
        let reasons: Vec<_> = explanation.lines().skip(1).take_while(|line| !line.is_empty()).map(str::trim).collect();
        Some(size::short(reasons.join("; "), 2 * SHORT_VALUE))
    }

    /// The moves that meet no duty, give nothing up and mention a proposal, as a request to approve it does.
    fn moves_about(&mut self, conversation: &str, operation: &Value) -> Result<Vec<Move>> {
        let (here, agent, no_holes) = (conversation.into(), self.asker.agent.clone().into(), Value::List(Vec::new()));
        let pattern = [Some(here), Some(agent), None, None, Some(no_holes), Some(Value::Null)];
        let mut moves = Vec::new();
        let is_about = |row: &&[Value; 6]| tier(row) == FORWARD && has_part(&row[3], operation);
        for row in self.view.matching("move", &pattern)?.iter().filter(is_about) {
            moves.extend(self.view.other_move(row)?);
        }
        Ok(moves)
    }

    fn unanswered(&mut self, pager: &mut Pager) -> Result<Vec<Unanswered>> {
        let ([here, agent], asker) = (self.own(), self.asker);
        let rows = in_turn(self.view.matching("overdue", &[here, None, agent, None])?, |row| (0, row[1].clone(), ()));
        pager.fill(("unanswered", MOST_LISTED, 1200), rows, |row| {
            let Overdue { conversation, debtor, creditor, operation } = Overdue::from_row(row);
            let handle = proposal_handle(&conversation, [&creditor, &debtor], &operation);
            let (proposal, withdraw) =
                (size::short(Spelt(&operation), SHORT_VALUE), asker.call("reject", json!({"handle": handle})));
            Ok(Some(Unanswered { conversation, overdue_from: debtor, proposal, withdraw }))
        })
    }
}
