//! The rows of a relation as one reader sees them, in the order of a key, from any place on.
//!
//! A long list is sorted once and kept. It has every row that holds, and may have some that no longer do:
//!
//! - Each change that its reader may see is noted. At the next read the rules are traced from those changes to the rows
//!   that they may have given, and only those rows are looked for.
//! - A row is checked when it is about to be given, and dropped if it has gone.
//!
//! A relation that depends on the clock or on history can change with no step's help, so it is read whole each time.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Bound, ControlFlow};
use std::time::{Duration, Instant};

use super::sort_key::SortKey;
use crate::analysis::program::RelationId;
use crate::conversation::{Audience, Error, OpenStep, View, vocabulary};
use crate::log::overdue::tracing::{ChangedRow, Tracer};
use crate::values::{Text, Value};

/// A shorter list is quickly sorted again.
const SHORTEST_KEPT: usize = 64;
const MOST_LISTS_OF_A_READER: usize = 8;
/// A list that is not read for this long is dropped.
pub(super) const LONGEST_IDLE: Duration = Duration::from_secs(600);

/// Which rows to list, and in what order.
pub(crate) struct Listing<const N: usize> {
    pub relation: &'static str,
    /// The values that some columns must have.
    pub given: [Option<Value>; N],
    pub key: fn(&[Value; N]) -> SortKey,
}

/// Where a walk through a list goes from a row.
pub(crate) enum Onward {
    Next,
    /// To the first later row whose key follows this one.
    After(SortKey),
    Stop,
}

#[derive(Debug)]
struct List {
    relation: RelationId,
    /// The address of its key's function. If one function has two, a list is only sorted twice.
    order: usize,
    given: Vec<Option<Value>>,
    rows: BTreeSet<(SortKey, Vec<Value>)>,
    /// The changes since `rows` was last brought up to date.
    changes: Vec<ChangedRow>,
    /// How many more changes it may take before sorting it again is as cheap, and frees the rows that have gone.
    changes_left: usize,
    last_read: Instant,
}

/// The lists that are kept for one engine. It must [note](SortedRows::note) each step of that engine.
#[derive(Debug, Default)]
pub(crate) struct SortedRows {
    /// Each reader's lists, of which the last was read most lately.
    lists: HashMap<Option<Text>, Vec<List>>,
    tracers: HashMap<RelationId, Tracer>,
}

impl SortedRows {
    /// Notes what a concluded step changed.
    pub fn note(&mut self, step: &mut OpenStep<'_>) {
        if self.lists.is_empty() {
            return;
        }
        let machine = &*step.machine();
        for change in machine.changes() {
            let values = machine.terms().values(change.row);
            let readers: Vec<_> = match vocabulary::audience(&machine.program[change.relation], &values) {
                Audience::Everyone => self.lists.keys().cloned().collect(),
                Audience::Agents(agents) => agents.into_iter().map(Some).chain([None]).collect(),
            };
            // A loss is traced through the rules alone, so what tracing costs does not depend on hidden rows.
            let changed =
                ChangedRow { relation: change.relation, row: values.into_iter().map(Some).collect(), is_gain: false };
            for reader in readers {
                let Some(lists) = self.lists.get_mut(&reader) else { continue };
                for list in lists.iter_mut().filter(|list| self.tracers[&list.relation].reads(change.relation)) {
                    list.changes.push(changed.clone());
                    list.changes_left -= 1;
                }
                lists.retain(|list| list.changes_left > 0);
            }
        }
    }

    /// Visits a row for each key after the given one, in order, until `visit` breaks.
    pub fn each<const N: usize, E: From<Error>>(
        &mut self,
        view: &mut View<'_>,
        listing: &Listing<N>,
        after: Option<&SortKey>,
        mut visit: impl FnMut(&mut View<'_>, &SortKey, [Value; N]) -> Result<ControlFlow<()>, E>,
    ) -> Result<ControlFlow<()>, E> {
        let onward = |flow: ControlFlow<()>| if flow.is_break() { Onward::Stop } else { Onward::Next };
        self.walk(view, listing, after, |view, key, row| visit(view, key, row).map(onward))
    }

    /// The same, but `visit` can skip rows, which then cost nothing.
    pub fn walk<const N: usize, E: From<Error>>(
        &mut self,
        view: &mut View<'_>,
        listing: &Listing<N>,
        after: Option<&SortKey>,
        mut visit: impl FnMut(&mut View<'_>, &SortKey, [Value; N]) -> Result<Onward, E>,
    ) -> Result<ControlFlow<()>, E> {
        let program = view.engine().program();
        let Some(relation) = vocabulary::find(program, listing.relation, N, vocabulary::LASTING) else {
            return Ok(ControlFlow::Continue(()));
        };
        let tracer = self.tracers.entry(relation).or_insert_with(|| Tracer::new(program, relation));
        let can_be_kept = !tracer.follows_clock() && vocabulary::history_read_by(program, [relation]).next().is_none();
        let reader = view.agent().cloned();
        let kept = self.lists.get_mut(&reader).and_then(|lists| {
            let wanted = (relation, listing.key as usize, listing.given.as_slice());
            let position = lists.iter().position(|list| (list.relation, list.order, &*list.given) == wanted)?;
            Some(lists.remove(position))
        });
        let kept = kept.and_then(|mut list| list.catch_up(view, listing, tracer).ok().map(|()| list));
        let is_exact = kept.is_none();
        let mut list = kept.map_or_else(|| List::new(view, listing, relation), Ok)?;

        let from = |after: Option<&SortKey>| {
            let start = after.map_or(Bound::Unbounded, |key| Bound::Included((key.clone(), Vec::new())));
            list.rows.range((start, Bound::Unbounded))
        };
        let (mut rest, mut last, mut gone, mut outcome) = (from(after), after.cloned(), Vec::new(), Ok(Onward::Next));
        while let Some(item @ (key, row)) = rest.next() {
            if last.as_ref() == Some(key) {
                continue;
            }
            let row: [Value; N] = std::array::from_fn(|column| row[column].clone());
            let holds = match is_exact {
                true => Ok(true),
                false => view.matching(listing.relation, &row.clone().map(Some)).map(|rows| !rows.is_empty()),
            };
            match holds {
                Ok(true) => (last, outcome) = (Some(key.clone()), visit(view, key, row)),
                Ok(false) => gone.push(item.clone()),
                Err(error) => outcome = Err(error.into()),
            }
            match &outcome {
                Ok(Onward::After(place)) if place > key => (rest, last) = (from(Some(place)), Some(place.clone())),
                Ok(Onward::Next | Onward::After(_)) => {}
                Ok(Onward::Stop) | Err(_) => break,
            }
        }
        gone.iter().for_each(|item| _ = list.rows.remove(item));
        if can_be_kept && list.rows.len() >= SHORTEST_KEPT {
            self.keep(reader, list, is_exact);
        }
        outcome.map(|onward| if let Onward::Stop = onward { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn keep(&mut self, reader: Option<Text>, list: List, is_new: bool) {
        if is_new {
            self.lists.retain(|_, lists| {
                lists.retain(|list| list.last_read.elapsed() < LONGEST_IDLE);
                !lists.is_empty()
            });
        }
        let lists = self.lists.entry(reader).or_default();
        lists.drain(..(lists.len() + 1).saturating_sub(MOST_LISTS_OF_A_READER));
        lists.push(List { last_read: Instant::now(), ..list });
    }
}

impl List {
    fn new<const N: usize>(view: &mut View<'_>, listing: &Listing<N>, relation: RelationId) -> Result<Self, Error> {
        let rows = view.matching(listing.relation, &listing.given)?;
        let rows: BTreeSet<_> = rows.into_iter().map(|row| ((listing.key)(&row), row.into())).collect();
        let (given, changes_left) = (listing.given.to_vec(), rows.len() + SHORTEST_KEPT);
        Ok(Self {
            relation,
            order: listing.key as usize,
            given,
            rows,
            changes: Vec::new(),
            changes_left,
            last_read: Instant::now(),
        })
    }

    /// Adds the rows that its changes may have given.
    fn catch_up<const N: usize>(
        &mut self,
        view: &mut View<'_>,
        listing: &Listing<N>,
        tracer: &mut Tracer,
    ) -> Result<(), Error> {
        let changes = std::mem::take(&mut self.changes);
        let touched = view.unrestricted().evaluate(|machine| tracer.touched(machine, changes))?;
        let narrowed = touched.iter().filter_map(|pattern| {
            let mut pairs = pattern.iter().zip(&listing.given);
            let agrees = pairs.all(|(found, given)| found.is_none() || given.is_none() || found == given);
            agrees.then(|| std::array::from_fn(|column| pattern[column].clone().or(listing.given[column].clone())))
        });
        for pattern in narrowed.collect::<BTreeSet<[Option<Value>; N]>>() {
            let rows = view.matching(listing.relation, &pattern)?;
            self.rows.extend(rows.into_iter().map(|row| ((listing.key)(&row), row.into())));
        }
        Ok(())
    }
}
