//! What made a change: `utterance 2 accepted what utterance 1 proposed`, or `the clock reached 10`.

use super::wording::{Wording, and_list};
use crate::conversation::{Operation, Point};
use crate::explain::grounds::{points_behind, state_behind};
use crate::values::Date;

/// How many points of one utterance are told.
const MOST_POINTS: usize = 8;

pub(super) fn because(wording: &mut Wording<'_>, change: usize) -> String {
    if let Some(timer) = wording.timer(wording.node(change)) {
        return format!("the clock reached {}", Date(&timer.time));
    }
    let points = points(wording, change).into_iter().take(MOST_POINTS);
    let clauses: Vec<_> = points.map(|point| clause(wording, change, point)).collect();
    let utterance = wording.utterance(wording.node(change).utterance);
    if clauses.is_empty() { format!("of {utterance}") } else { format!("{utterance} {}", and_list(clauses)) }
}

fn points<'a>(wording: &Wording<'a>, change: usize) -> Vec<&'a Point> {
    let said = wording.said(wording.node(change).utterance).map_or(&[][..], |said| &said.points);
    points_behind(&wording.explanation.nodes, change).into_iter().filter_map(|point| said.get(point)).collect()
}

fn clause(wording: &mut Wording<'_>, change: usize, point: &Point) -> String {
    let (verb, answered) = match point {
        Point::Accept(operation) => ("accepted", operation),
        Point::Reject(operation) => ("rejected", operation),
        Point::Counter { rejecting, .. } => ("countered", rejecting),
        Point::Propose { operation, .. } => return format!("proposed {operation}"),
        Point::Declare(operation) => return format!("declared {operation}"),
        Point::Inform(data) => return format!("informed of {data}"),
    };
    let speaker = |number| wording.said(number).map(|said| &said.speaker);
    match (proposal(wording, change, answered), point) {
        (Some(number), _) => {
            let is_own = speaker(Some(number)) == speaker(wording.node(change).utterance);
            let verb = if is_own && matches!(point, Point::Reject(_)) { "withdrew" } else { verb };
            format!("{verb} what {} proposed", wording.utterance(Some(number)))
        }
        (None, Point::Counter { operation, .. }) => format!("countered with {operation}"),
        (None, _) => format!("{verb} {answered}"),
    }
}

/// The earlier utterance that proposed an operation, if the change relied on what that did.
fn proposal(wording: &Wording<'_>, change: usize, answered: &Operation) -> Option<u64> {
    let proposes = |point: &&Point| match point {
        Point::Propose { operation, .. } | Point::Counter { operation, .. } => operation == answered,
        _ => false,
    };
    let mut state = state_behind(&wording.explanation.nodes, change).into_iter();
    wording.node(state.find(|&id| points(wording, id).iter().any(proposes))?).utterance
}
