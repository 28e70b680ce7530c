//! What the errors in an activity's roles and uses leave unknown.
//!
//! Its clauses are checked all the same. A check whose result could change once those errors are mended is left out,
//! since it would only echo them.

use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Doubts<'a> {
    /// The roles that may have been meant to be merged otherwise.
    pub roles: BTreeSet<&'a str>,
    /// Whether the actions that were placed may not be those that were meant.
    pub about_actions: bool,
    /// Whether a used activity is missing or unsound. It could have any role.
    pub lacks_use: bool,
}

impl Doubts<'_> {
    pub fn is_empty(&self) -> bool {
        self.roles.is_empty() && !self.about_actions
    }

    /// Whether none of these roles is in doubt.
    pub fn spare<'r>(&self, roles: impl IntoIterator<Item = &'r str>) -> bool {
        roles.into_iter().all(|role| !self.roles.contains(role))
    }
}
