//! The operations that run no other operation: tests, comparisons, arithmetic, formatted text, and emitting a row.
//!
//! A computation gives nothing if an operand cannot be built, and an error if an operand is of the wrong kind.

use std::cmp::Ordering;

use super::context::Context;
use crate::engine::fault::{Cause, Outcome};
use crate::engine::meter::cost;
use crate::engine::pattern::Pattern;
use crate::engine::plan::Operation;
use crate::engine::rows::Rows;
use crate::engine::terms::{Id, Terms};
use crate::values::{Operator, Text};

/// Whether an operation that has at most one result holds.
#[inline]
pub(super) fn test(cx: &mut Context, operation: &Operation, frame: &mut [Id]) -> Outcome<bool> {
    match operation {
        Operation::Match { value, pattern, wanted } => {
            let terms = &mut cx.data.terms;
            Ok(value.build(frame, terms)?.is_some_and(|id| pattern.matches(id, frame, terms)) == *wanted)
        }
        Operation::Is { value, shape, wanted } => {
            let terms = &mut cx.data.terms;
            let fits = value.build(frame, terms)?.is_some_and(|id| shape.fits(id, terms, &mut terms.hasher()));
            Ok(fits == *wanted)
        }
        Operation::Fetch(relation, columns) => {
            let Context { history, data, meter, viewer, .. } = cx;
            history.fetch(data, meter, *viewer, *relation, columns, frame).map(|()| true)
        }
        Operation::Part { source, part, pattern } => {
            cx.charge(cx.data.terms.unpack(frame[*source]).map_or(0, |(_, parts)| parts.len() as u64))?;
            Ok(part
                .of(frame[*source], &mut cx.data.terms)?
                .is_some_and(|id| pattern.matches(id, frame, &cx.data.terms)))
        }
        _ => Ok(false),
    }
}

/// Adds a row to the results, and says whether they are enough.
#[inline]
pub(super) fn emit(cx: &mut Context, columns: &[Pattern], frame: &[Id], out: &mut Rows) -> Outcome<bool> {
    cx.charge(cost::row(columns.len()))?;
    for column in columns {
        match column.build(frame, &mut cx.data.terms) {
            Ok(Some(id)) => out.cells.push(id),
            failure => {
                out.abandon_row();
                return failure.map(|_| false);
            }
        }
    }
    out.end_row();
    cx.meter.has_enough(out)
}

#[inline]
fn operands(cx: &mut Context, left: &Pattern, right: &Pattern, frame: &[Id]) -> Outcome<Option<(Id, Id)>> {
    let terms = &mut cx.data.terms;
    Ok(left.build(frame, terms)?.zip(right.build(frame, terms)?))
}

#[inline]
pub(crate) fn compare(cx: &mut Context, left: &Pattern, right: &Pattern, frame: &[Id]) -> Outcome<Option<Ordering>> {
    operands(cx, left, right, frame)?.map(|(left, right)| order_of(cx, left, right)).transpose()
}

#[inline]
pub(crate) fn order_of(cx: &mut Context, left: Id, right: Id) -> Outcome<Ordering> {
    if let Some((left, right)) = left.as_small().zip(right.as_small()) {
        return Ok(left.cmp(&right));
    }
    cx.charge(u64::from(cx.data.terms.size(left).min(cx.data.terms.size(right)) / 4))?;
    order(left, right, &cx.data.terms)
}

pub(super) fn arithmetic(
    cx: &mut Context,
    left: &Pattern,
    operator: Operator,
    right: &Pattern,
    frame: &[Id],
) -> Outcome<Option<Id>> {
    let Some((left, right)) = operands(cx, left, right, frame)? else { return Ok(None) };
    let terms = &cx.data.terms;
    let number = |id| terms.as_number(id).ok_or_else(|| Cause::not_a_number(&terms.value(id)));
    let (left, right) = (number(left)?, number(right)?);
    let result = operator.apply(&left, &right)?;
    let is_whole = [&left, &right, &result].iter().all(|number| number.as_i64().is_some());
    cx.charge(if is_whole { 2 } else { cost::DECIMAL })?;
    Ok(Some(cx.data.terms.number(&result)))
}

pub(super) fn format(cx: &mut Context, pieces: &[Pattern], frame: &[Id]) -> Outcome<Option<Id>> {
    let mut text = Text::default();
    for piece in pieces {
        let Some(id) = piece.build(frame, &mut cx.data.terms)? else { return Ok(None) };
        cx.charge(cost::CALL + u64::from(cx.data.terms.size(id)))?;
        text.push_str(&cx.data.terms.value(id).to_plain_text());
    }
    cx.data.terms.text(&text).map(Some)
}

/// The order of two values, which is an error where they first differ in kind.
fn order(left: Id, right: Id, terms: &Terms) -> Outcome<Ordering> {
    if let Some((left, right)) = terms.as_text(left).zip(terms.as_text(right)) {
        return Ok(left.cmp(right));
    }
    if let Some((left, right)) = terms.as_number(left).zip(terms.as_number(right)) {
        return Ok(left.cmp(&right));
    }
    if terms.kind(left) != terms.kind(right) {
        return Err(Cause::incomparable(&terms.value(left), &terms.value(right)).into());
    }
    match terms.unpack(left).zip(terms.unpack(right)) {
        Some(((our_tag, ours), (their_tag, theirs))) if our_tag == their_tag => {
            match ours.iter().zip(theirs).find(|(ours, theirs)| ours != theirs) {
                Some((&ours, &theirs)) => order(ours, theirs, terms),
                None => Ok(ours.len().cmp(&theirs.len())),
            }
        }
        _ => Ok(terms.value(left).cmp(&terms.value(right))),
    }
}
