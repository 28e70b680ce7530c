//! Actions: what is wrong with one, and the obligations that it brings.

use std::collections::BTreeMap;

use super::build::{self, Output, atom, holds, member, not, term};
use super::declarations::Declarations;
use super::patterns::{self, Fresh, any_inputs, as_term, substitute, variable_name};
use crate::syntax::Diagnostic;
use crate::syntax::tree::activities::{Action, Part};
use crate::syntax::tree::{Term, Word};
use crate::values::{MAX_DEPTH, Text};

/// A composite may share its parts, and so unfold to exponentially many.
const MOST_UNFOLDED_TERMS: usize = 200_000;
const DEEPEST_COMPOSITE: usize = 100;

/// The actions in which nothing is wrong.
pub(super) fn sound_actions<'a>(declared: &mut Declarations<'a>) -> Vec<&'a Action> {
    let mut sound: Vec<&Action> = declared.actions.values().copied().collect();
    sound.retain(|action| check_action(declared, action));
    sound
}

fn check_action<'a>(declared: &mut Declarations<'a>, action: &'a Action) -> bool {
    let mut is_sound = declared.is_plain(&action.outputs);
    let mut inputs = Vec::new();
    for input in &action.head.arguments {
        match variable_name(input).filter(|name| !inputs.contains(name)) {
            Some(name) => inputs.push(name),
            None => {
                declared.refuse("bad_pattern", "each input of an action is a variable of its own", input.span);
                is_sound = false;
            }
        }
    }
    if let Some([_, creditor]) = action.roles.as_ref().filter(|[debtor, creditor]| debtor.text == creditor.text) {
        declared.refuse("declared_twice", "the debtor's role and the creditor's need different names", creditor.span);
    }
    let mut supplied: Vec<Text> = inputs.iter().copied().cloned().collect();
    for part in &action.parts {
        let performers = || action.role_names().into_iter().chain(inputs.iter().map(|input| input.as_str()));
        for name in [&part.performer].into_iter().chain(&part.beneficiary) {
            if !performers().any(|known| name.text == known) {
                let message = format!("`{}` has no role or input `{name}`", action.head.relation);
                declared.unknown("undeclared_role", message, name, performers());
                is_sound = false;
            }
        }
        let Some(inner) = declared.action(&part.action) else {
            is_sound = false;
            continue;
        };
        for leaf in part.action.arguments.iter().flat_map(patterns::leaves) {
            if !variable_name(leaf).is_some_and(|name| supplied.contains(name)) {
                let problem = Diagnostic::error("unsupplied_input", format!("nothing supplies the input `{leaf}`"));
                let help = format!("make it an input of `{}`, or an output of an earlier part", action.head.relation);
                declared.report(problem.help(help), leaf.span);
                is_sound = false;
            }
        }
        supplied.extend(new_outputs(inner));
    }
    is_sound
}

pub(super) fn lower<'a>(declared: &mut Declarations<'a>, action: &'a Action, out: &mut Output) {
    let (span, whole) = (action.head.span, as_term(&action.head));
    if action.is_reported {
        out.kind(span, "reported", any_inputs(&action.head));
    }
    if action.parts.is_empty() {
        return;
    }
    out.kind(span, "composite", any_inputs(&action.head));
    let mut fresh = Fresh::avoiding(patterns::variables(&whole));
    let [debtor, creditor] = action.role_names().map(|role| fresh.variable(role));
    let (conversation, among) = (fresh.variable("c"), fresh.variable("among"));
    let held = holds(atom!(commitment(conversation, among, debtor, creditor, whole)));
    let binds = out.knows_deals.then(|| not(atom!(dormant(conversation, among, debtor, creditor, whole))));
    let mut unfolding = Unfolding { declared, path: Vec::new(), terms: 0, found: BTreeMap::new() };
    if unfolding.unfold(action, [debtor, creditor], &whole).is_some() {
        for [performer, individual] in unfolding.found.into_values() {
            let body = [held.clone(), member(&performer, &among)].into_iter().chain(binds.clone());
            out.rule(span, atom!(obligation(conversation, performer, individual)), body);
        }
    }
}

/// A search for the individual actions that a composite comes to.
struct Unfolding<'d, 'a> {
    declared: &'d mut Declarations<'a>,
    /// The composites that are being unfolded, outermost first.
    path: Vec<&'a Action>,
    /// How many terms have been copied.
    terms: usize,
    /// Each performer and individual action, under their spelling.
    found: BTreeMap<[String; 2], [Term; 2]>,
}

impl<'a> Unfolding<'_, 'a> {
    /// Unfolds an action, for a debtor, a creditor and inputs that are terms of the rule being made.
    fn unfold(&mut self, action: &'a Action, parties: [Term; 2], with_inputs: &Term) -> Option<()> {
        let names = action.role_names().map(Text::from).into_iter().chain(patterns::variables(&as_term(&action.head)));
        let given = parties.into_iter().chain(with_inputs.parts().into_iter().cloned());
        let mut meanings: BTreeMap<Text, Term> = names.zip(given).collect();
        self.path.push(action);
        for part in &action.parts {
            let inner = *self.declared.actions.get(part.action.relation.text.as_str())?;
            let mut meaning = |name: Option<&str>| self.copy(name.and_then(|name| meanings.get(name)));
            let whole = substitute(&as_term(&part.action), |name| meaning(name.map(Text::as_str)));
            let parties = [part.performer.text.as_str(), beneficiary(action, part)].map(|role| meaning(Some(role)));
            // What a part will give is not known when the commitment is adopted, so later parts refer to it.
            for output in new_outputs(inner) {
                let name = build::value(Fresh::default().hole(&output).as_str());
                meanings.entry(output).or_insert_with(|| term!(output(name, (self.copy(Some(&whole))))));
            }
            self.check(inner, &part.action.relation)?;
            if inner.parts.is_empty() {
                let [performer, _] = parties;
                self.found.insert([performer.to_string(), whole.to_string()], [performer, whole]);
            } else {
                self.unfold(inner, parties, &whole)?;
            }
        }
        self.path.pop().map(drop)
    }

    /// A copy of a term. Where there is none, or no room for one, a problem is reported and any term will do.
    fn copy(&mut self, term: Option<&Term>) -> Term {
        let Some(term) = term.filter(|_| self.terms <= MOST_UNFOLDED_TERMS) else { return term!(_) };
        let mut waiting = vec![(term, 0)];
        while let Some((part, depth)) = waiting.pop() {
            self.terms += if depth > MAX_DEPTH { MOST_UNFOLDED_TERMS } else { 1 };
            waiting.extend(part.parts().into_iter().map(|inner| (inner, depth + 1)));
        }
        term.clone()
    }

    fn check(&mut self, inner: &Action, mention: &Word) -> Option<()> {
        let outermost = &self.path[0].head.relation;
        if let Some(start) = self.path.iter().position(|outer| std::ptr::eq(*outer, inner)) {
            let names: Vec<_> = self.path[start..].iter().map(|outer| outer.head.relation.text.as_str()).collect();
            // Every action on or above the cycle finds it. The first by name on it reports it.
            if start == 0 && names.iter().all(|name| *name >= names[0]) {
                let message = format!("`{mention}` contains itself: {} -> {mention}", names.join(" -> "));
                self.declared.refuse("circular_action", message, mention.span);
            }
            return None;
        }
        if self.terms > MOST_UNFOLDED_TERMS || self.path.len() > DEEPEST_COMPOSITE {
            self.declared.refuse("too_large", format_args!("`{outermost}` unfolds to too many parts"), outermost.span);
            return None;
        }
        Some(())
    }
}

/// Whom a part is done for: as stated, or else the creditor, or if the creditor does it the debtor.
fn beneficiary<'a>(whole: &'a Action, part: &'a Part) -> &'a str {
    let [debtor, creditor] = whole.role_names();
    part.beneficiary.as_ref().map_or(if part.performer.text == creditor { debtor } else { creditor }, |word| &word.text)
}

/// The variables of an action's outputs that are not among its inputs.
fn new_outputs(action: &Action) -> Vec<Text> {
    let inputs = patterns::variables(&as_term(&action.head));
    action.outputs.iter().flat_map(patterns::variables).filter(|name| !inputs.contains(name)).collect()
}
