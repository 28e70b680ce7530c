//! The rule files that are compiled in.

/// The built-in that applies where no rules are named.
pub const DEFAULT_RULES: &str = "deals";

/// The name and text of each built-in rule file.
pub const BUILT_INS: [(&str, &str); 12] = [
    ("pfp", include_str!("../../rules/pfp.dl")),
    ("deals", include_str!("../../rules/deals.dl")),
    ("deals_forms", include_str!("../../rules/deals_forms.dl")),
    ("deals_faults", include_str!("../../rules/deals_faults.dl")),
    ("deals_outcomes", include_str!("../../rules/deals_outcomes.dl")),
    ("deals_claims", include_str!("../../rules/deals_claims.dl")),
    ("advice", include_str!("../../rules/advice.dl")),
    ("approval", include_str!("../../rules/approval.dl")),
    ("actions", include_str!("../../rules/actions.dl")),
    ("ask_time", include_str!("../../rules/ask_time.dl")),
    ("tendering", include_str!("../../rules/tendering.dl")),
    ("contract_net", include_str!("../../rules/contract_net.dl")),
];

pub(super) fn built_in(name: &str) -> Option<&'static str> {
    BUILT_INS.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

/// Whether a file is the text of a built-in, today's or a saved one. Those are named `<name>`.
pub(crate) fn is_built_in(file: &crate::syntax::Source) -> bool {
    is_built_in_name(file.name())
}

pub(crate) fn is_built_in_name(file: &str) -> bool {
    let name = file.strip_prefix('<').and_then(|name| name.strip_suffix('>'));
    name.is_some_and(|name| built_in(name).is_some() || name.starts_with("scenario"))
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    BUILT_INS.iter().map(|(name, _)| *name)
}

/// The first built-in that declares a relation for others to use.
pub(super) fn declaring(relation: &str) -> Option<&'static str> {
    let declares = |line: &str| {
        let (keyword, rest) = line.split_once(' ').unwrap_or_default();
        crate::syntax::tree::RelationKind::ALL.iter().any(|kind| kind.keyword() == keyword)
            && rest.strip_prefix(relation).is_some_and(|after| after.starts_with('('))
    };
    BUILT_INS.iter().find(|(_, text)| text.lines().any(declares)).map(|(name, _)| *name)
}
