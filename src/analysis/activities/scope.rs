//! The variables of the rules that are made from one clause.

use std::collections::{BTreeMap, BTreeSet};

use super::build::{self, term};
use super::patterns::{self, Fresh, substitute};
use super::resolved::{CheckedClause, Owed};
use crate::syntax::tree::Term;

pub(super) struct Scope<'a> {
    pub fresh: Fresh,
    pub roles: BTreeMap<&'a str, Term>,
    pub conversation: Term,
}

/// A commitment, in the variables of a scope.
pub(super) struct Commitment {
    pub debtor: Term,
    pub creditor: Term,
    pub action: Term,
}

impl Commitment {
    pub fn added(&self) -> Term {
        term!(add((self.debtor), (self.creditor), (self.action)))
    }

    pub fn deleted(&self) -> Term {
        term!(delete((self.debtor), (self.creditor), (self.action)))
    }
}

impl<'a> Scope<'a> {
    pub fn new(clause: &CheckedClause<'a>) -> Self {
        let owed = || clause.ties.iter().map(|(_, owed, _)| owed).chain([&clause.subject]);
        let in_patterns =
            owed().map(|owed| &owed.action).chain(clause.informs.iter().copied()).flat_map(patterns::variables);
        let in_conditions = clause.conditions.iter().flat_map(|(body, _)| patterns::mentioned(body));
        let mut fresh = Fresh::avoiding(in_patterns.chain(in_conditions).chain(clause.chosen.iter().cloned()));
        let named: BTreeSet<_> = owed().flat_map(|owed| owed.roles).collect();
        let roles = named.into_iter().map(|role| (role, fresh.variable(role))).collect();
        Self { conversation: fresh.variable("c"), roles, fresh }
    }

    /// Each wildcard of the action becomes a variable, so that what it matched can be written again.
    pub fn commitment(&mut self, owed: &Owed<'_>) -> Commitment {
        let action =
            substitute(&owed.action, |name| name.cloned().map_or_else(|| self.fresh.variable("any"), build::variable));
        let [debtor, creditor] = owed.roles.map(|role| self.roles[role].clone());
        Commitment { debtor, creditor, action }
    }
}
