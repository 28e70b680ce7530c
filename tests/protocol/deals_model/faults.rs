//! What is wrong with an operation, and who may act alone.

use std::collections::{BTreeMap, BTreeSet};

use super::forms::{Debt, Leg, SPEAKS_FOR, Terms, Verb, adds, deletes, names};
use super::ledger::Ledger;

/// The codes of the violations of a proposal of these legs.
pub fn faults(ledger: &Ledger, legs: &[Leg]) -> BTreeSet<&'static str> {
    let mut codes = BTreeSet::new();
    let mut note = |code, applies: bool| _ = applies && codes.insert(code);
    for Leg { verb, debt } in legs {
        let is_held = ledger.held.contains_key(debt);
        note("reserved_action", debt.is_to("reply"));
        if let Verb::Add(terms) = verb {
            let is_party = |agent: &str| ledger.among.iter().any(|party| party == agent);
            note("already_held", is_held && !deletes(legs, debt));
            note("bad_terms", are_bad(terms, ledger.clock));
            note("third_party", !(is_party(&debt.debtor) || debt.debtor == SPEAKS_FOR.1 && is_party(SPEAKS_FOR.0)));
        } else {
            note("not_held", !is_held && !debt.is_to("reply"));
        }
        let mentions = legs.iter().filter(|leg| leg.debt == *debt).count();
        note("bad_terms", mentions > if adds(legs, debt) && deletes(legs, debt) { 2 } else { 1 });
    }
    note("bad_terms", !bad_waits(ledger, legs).is_empty());
    codes
}

fn are_bad(terms: &Terms, clock: i64) -> bool {
    terms.is_malformed
        || terms.due.is_some_and(|due| due <= clock || terms.within.is_some() || terms.when.is_some())
        || terms.when.as_ref().is_some_and(|(_, on)| on.is_to("reply") || on.is_duty())
        || [terms.within, terms.confirm_within].into_iter().flatten().any(|seconds| seconds <= 0)
}

/// What would wait, after these legs, on what is gone, on a `done` that has no date, or on itself.
/// Each fault is its kind, and the commitments that have a share in it.
pub fn bad_waits(ledger: &Ledger, legs: &[Leg]) -> BTreeSet<(&'static str, Vec<Debt>)> {
    let kept = ledger.held.iter().filter(|(debt, _)| !names(legs, debt));
    let mut after: BTreeMap<_, _> = kept.map(|(debt, held)| (debt, (&held.terms, held.waits_on.as_ref()))).collect();
    for leg in legs {
        if let Verb::Add(terms) = &leg.verb {
            after.insert(&leg.debt, (terms, terms.when.as_ref()));
        }
    }
    let awaited = |debt: &Debt| after.get(debt).and_then(|(_, waits_on)| *waits_on).map(|(_, on)| on.clone());
    let fault = |debt: &Debt, (event, on): &(String, Debt)| {
        let chain: Vec<_> = std::iter::successors(Some(on.clone()), awaited).take(after.len()).collect();
        let is_new = adds(legs, debt);
        match after.get(on) {
            _ if chain.contains(debt) => Some(("circular", BTreeSet::from_iter(chain).into_iter().collect())),
            None => is_new.then(|| ("missing", vec![debt.clone(), on.clone()])),
            Some((terms, _)) if event != "done" || terms.due.is_some() || terms.within.is_some() => None,
            Some(_) if is_new => Some(("undated", vec![debt.clone(), on.clone()])),
            Some(_) => deletes(legs, on).then(|| ("undated", vec![on.clone()])),
        }
    };
    after.iter().filter_map(|(debt, (_, waits_on))| fault(debt, (*waits_on)?)).collect()
}

/// The outcome of a declaration of a leg whose commitment is held, if the speaker may make it.
pub fn alone(ledger: &Ledger, speaker: &str, Leg { verb, debt }: &Leg) -> Option<&'static str> {
    let held = &ledger.held[debt];
    let is_awaited = |event| !ledger.waiting(event, debt).is_empty();
    let may_release = !is_awaited("done")
        || held.is_breached
        || is_awaited("released") && (!ledger.has_claim(debt) || held.is_disputed);
    let may_cancel = held.terms.is_optional || is_awaited("cancelled") && held.due.is_none_or(|due| ledger.clock < due);
    let costs_debtor = ledger.waiting("done", debt).iter().any(|waiter| waiter.debtor == debt.debtor);
    match verb {
        _ if held.waits_on.as_ref().is_some_and(|(event, _)| event == "released" || event == "cancelled") => None,
        Verb::Done if speaker == debt.creditor && !costs_debtor => Some("done"),
        Verb::Delete if speaker == debt.creditor && may_release => Some("released"),
        Verb::Delete if speaker == debt.debtor && may_cancel => Some("cancelled"),
        _ => None,
    }
}
