//! The inputs of declared actions: rules that say which of them do not fit, and what the holes of a template take.
//!
//! A *field* is an input, or a place in one such as `Trip.seats`. Kinds are checked first, and conditions only of an action
//! whose kinds all fit, so a condition never meets a value that it cannot compare.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::build::{self, Output, atom, equal, holds, is, member, not, not_all, value};
use super::declarations::Declarations;
use super::patterns::{self, Fresh, any_inputs, as_term, mentioned};
use crate::syntax::tree::activities::{Action, InputType, RecordField};
use crate::syntax::tree::{Literal, Term, TermForm, Word};
use crate::values::{Kind, Text, Value};

/// The hook that only an `actions.dl` which knows of types, and of the legs of deals, has.
pub(super) const HOOK: &str = "action_misfit";

/// What an input of a declared action takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Takes {
    /// As it is declared, such as `number` or `{to: text}`. It is `_` where any kind will do.
    pub kind: String,
    /// The conditions that mention the input, such as `Amount > 0`.
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
}

impl fmt::Display for Takes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.kind)?;
        self.condition.iter().try_for_each(|condition| write!(out, " if {condition}"))
    }
}

/// What the actions of a program take.
#[derive(Debug, Default)]
pub(crate) struct Signatures {
    /// For each action, by name and number of inputs, its fields.
    fields: BTreeMap<(Text, usize), Vec<(Path, Takes)>>,
    /// What a whole action takes, where only declared ones are allowed.
    any_action: Option<Takes>,
}

/// The position of an input, and the keys that lead from it to a field.
type Path = (usize, Vec<Text>);

impl Signatures {
    /// The parts of an action that have a type, each with what it takes.
    pub fn of<'a>(&'a self, action: &'a Value) -> Vec<(&'a Value, &'a Takes)> {
        let (name, inputs) = action.as_compound().unwrap_or_default();
        let field = |record: &'a Value, key: &Text| match record {
            Value::Record(record) => record.fields().iter().find(|(name, _)| name == key).map(|(_, field)| field),
            _ => None,
        };
        let fields = self.fields.get(&(name.into(), inputs.len())).into_iter().flatten();
        let found = fields.filter_map(|((at, keys), takes)| Some((keys.iter().try_fold(&inputs[*at], field)?, takes)));
        found.chain(self.any_action.iter().map(|takes| (action, takes))).collect()
    }
}

/// Says what an action is declared as, and which other values have its name.
pub(super) fn lower_name(action: &Action, out: &mut Output) {
    let (span, name) = (action.head.span, &action.head.relation.text);
    out.kind(span, "declared_action", any_inputs(&action.head));
    // A compound is a record with one field, so this takes it with any number of inputs.
    let with_inputs = record([(name.clone(), build::wildcard())], false);
    let bare = (!action.head.arguments.is_empty()).then(|| value(name.as_str()));
    let (other, declaration) = (build::variable("Action"), value(action.signature().as_str()));
    for namesake in bare.into_iter().chain([with_inputs]) {
        let body = [holds(atom!(undeclared_action(other))), equal(&other, &namesake)];
        out.rule(span, atom!(action_resembles(other, declaration)), body);
    }
}

/// Lowers `only declared actions.`, if a file says it.
pub(super) fn lower_only_declared(
    declared: &mut Declarations<'_>,
    actions: &[&Action],
    all: &mut Signatures,
    out: &mut Output,
) {
    const MOST_LISTED: usize = 12;
    let Some(span) = declared.only_declared else { return };
    if actions.is_empty() && declared.problems.is_empty() {
        declared.refuse("undeclared_action", "no action is declared, so none would be allowed", span);
    }
    if declared.require_hook(HOOK, "`only declared actions`", span) {
        let listed = actions.iter().take(MOST_LISTED).map(|action| action.signature());
        let listed = listed.chain((actions.len() > MOST_LISTED).then(|| "...".into())).collect::<Vec<_>>().join(" | ");
        out.rule(span, atom!(only_declared_actions((value(listed.as_str())))), []);
        all.any_action = Some(Takes { kind: listed, condition: None });
    }
}

fn record(fields: impl IntoIterator<Item = (Text, Term)>, open: bool) -> Term {
    build::of(TermForm::Record { fields: fields.into_iter().collect(), open })
}

struct Field<'a> {
    /// How messages call it.
    name: String,
    /// There is none inside a list.
    path: Option<Path>,
    takes: &'a InputType,
    variable: Term,
    /// The conditions that give the variable its value.
    source: Vec<Literal>,
}

impl<'a> Field<'a> {
    fn is_in(&self, conditions: &[Literal]) -> bool {
        patterns::variable_name(&self.variable).is_some_and(|name| mentioned(conditions).contains(name))
    }

    /// The fields directly inside this one.
    fn inner(&self, fresh: &mut Fresh) -> Vec<Field<'a>> {
        let source = |last| self.source.iter().cloned().chain([last]).collect();
        match self.takes {
            InputType::Any | InputType::Kind(_) => Vec::new(),
            InputType::List(takes) => {
                let (name, variable) = (format!("{}[]", self.name), fresh.variable("item"));
                vec![Field { name, path: None, takes, source: source(member(&variable, &self.variable)), variable }]
            }
            InputType::Record { fields, .. } => Vec::from_iter(fields.iter().map(|it| {
                let named = it.name.as_ref().map(|name| build::variable(name.text.clone()));
                let variable = named.unwrap_or_else(|| fresh.variable("field"));
                Field {
                    name: format!("{}.{}", self.name, it.key),
                    path: self.path.clone().map(|(at, keys)| (at, [keys, vec![it.key.clone()]].concat())),
                    takes: &it.takes,
                    source: source(equal(&self.variable, &record([(it.key.clone(), variable.clone())], true))),
                    variable,
                }
            })),
        }
    }

    /// Each way for it to be of another kind: the field to blame, what that takes, and the conditions for it.
    fn misfits(&self) -> Vec<(String, &'a InputType, Vec<Literal>)> {
        let is_built_in = |kind: Kind| is(&self.variable, &build::word(kind.name()));
        let itself = |conditions| (self.name.clone(), self.takes, conditions);
        match self.takes {
            InputType::Any => Vec::new(),
            InputType::Kind(kind) => vec![itself(vec![not_all([is(&self.variable, kind)])])],
            InputType::List(_) => vec![itself(vec![not_all([is_built_in(Kind::List)])])],
            InputType::Record { fields, open } => {
                let has = |fields: &[_], open| {
                    let key = |it: &RecordField| (it.key.clone(), build::wildcard());
                    equal(&self.variable, &record(fields.iter().map(key), open))
                };
                let lacks = fields.chunks(1).map(|one| {
                    let conditions = vec![is_built_in(Kind::Record), not_all([has(one, true)])];
                    (format!("{}.{}", self.name, one[0].key), &one[0].takes, conditions)
                });
                let is_no_record = vec![not_all([is_built_in(Kind::Record)]), not_all([has(fields, *open)])];
                let has_more = (!open).then(|| vec![has(fields, true), not_all([has(fields, false)])]);
                lacks.chain([is_no_record].into_iter().chain(has_more).map(itself)).collect()
            }
        }
    }
}

/// Lowers the kinds and the conditions of an action's inputs.
pub(super) fn lower_types(declared: &mut Declarations<'_>, action: &Action, all: &mut Signatures, out: &mut Output) {
    let (span, whole) = (action.head.span, as_term(&action.head));
    let is_untyped = action.conditions.is_empty() && action.types.iter().all(|it| matches!(it, InputType::Any));
    if is_untyped || !declared.require_hook(HOOK, "types", span) {
        return;
    }
    let mut names: BTreeSet<Text> = patterns::variables(&whole).into_iter().collect();
    for name in action.types.iter().flat_map(field_names).filter(|name| !names.insert(name.text.clone())) {
        declared.refuse("declared_twice", format_args!("two fields are called `{name}`"), name.span);
    }
    let mut fresh = Fresh::avoiding(names.iter().cloned().chain(mentioned(&action.conditions)));
    let tried = fresh.variable("action");
    let input = |(at, (variable, takes)): (usize, (&Term, _))| {
        let (name, variable) = (variable.to_string(), variable.clone());
        Field { name, path: Some((at, Vec::new())), takes, variable, source: Vec::new() }
    };
    let mut fields: Vec<_> = action.head.arguments.iter().zip(&action.types).enumerate().map(input).collect();
    let mut next = 0;
    while let Some(field) = fields.get(next) {
        fields.extend(field.inner(&mut fresh));
        next += 1;
    }

    let matched = [holds(atom!(action_tried(_, tried))), equal(&tried, &whole)];
    for field in &fields {
        for (name, takes, conditions) in field.misfits() {
            let head = atom!(action_misfit(tried, (value(name.as_str())), (value(in_words(takes).as_str()))));
            out.rule(span, head, [&matched[..], &field.source, &conditions].concat());
        }
    }
    let groups = independent_groups(&action.conditions, &names);
    for group in &groups {
        let about: Vec<_> = fields.iter().filter(|field| field.is_in(group)).collect();
        if about.is_empty() {
            declared.refuse("unknown_input", "this condition is about none of the inputs", group[0].span);
        }
        let mut body = matched.to_vec();
        body.extend(about.iter().flat_map(|field| field.source.iter().cloned()));
        body.extend([not(atom!(action_misfit(tried, _, _))), not_all(group.clone())]);
        for field in about {
            let takes = format!("{} such that {}", in_words(field.takes), spelling(group));
            let head = atom!(action_unmet(tried, (value(field.name.as_str())), (value(takes.as_str()))));
            out.rule(group[0].span, head, body.clone());
        }
    }

    let described = |field: &Field<'_>| {
        let path = field.path.as_ref()?;
        let is_inside = |other: &&Field<'_>| {
            other.path.as_ref().is_some_and(|(at, keys)| *at == path.0 && keys.starts_with(&path.1))
        };
        let about = groups.iter().filter(|group| fields.iter().filter(is_inside).any(|other| other.is_in(group)));
        let condition = Some(spelling(&about.flatten().cloned().collect::<Vec<_>>())).filter(|it| !it.is_empty());
        let says_something = condition.is_some() || !matches!(field.takes, InputType::Any);
        says_something.then(|| (path.clone(), Takes { kind: field.takes.to_string(), condition }))
    };
    let key = (action.head.relation.text.clone(), action.types.len());
    all.fields.insert(key, fields.iter().filter_map(described).collect());
}

/// The variables that `as` gives to fields.
fn field_names(takes: &InputType) -> Vec<&Word> {
    let InputType::Record { fields, .. } = takes else { return Vec::new() };
    fields.iter().flat_map(|field| field.name.iter().chain(field_names(&field.takes))).collect()
}

/// Splits conditions as finely as their own variables allow, so that a message has only those which failed.
fn independent_groups(conditions: &[Literal], fields: &BTreeSet<Text>) -> Vec<Vec<Literal>> {
    let mut groups: Vec<Vec<Literal>> = Vec::new();
    for condition in conditions.chunks(1) {
        let own = &mentioned(condition) - fields;
        let mut group: Vec<_> = groups.extract_if(.., |group| !mentioned(group).is_disjoint(&own)).flatten().collect();
        group.extend_from_slice(condition);
        groups.push(group);
    }
    groups
}

fn spelling(conditions: &[Literal]) -> String {
    conditions.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn in_words(takes: &InputType) -> String {
    match takes {
        InputType::Any => "a value".into(),
        InputType::Kind(kind) if kind.text == Kind::Text.name() => "text".into(),
        InputType::Kind(kind) if Kind::ALL.iter().any(|it| kind.text == it.name()) => format!("a {kind}"),
        InputType::Kind(kind) => format!("a value of the kind {kind}"),
        InputType::List(_) => format!("a list {takes}"),
        InputType::Record { .. } => format!("a record {takes}"),
    }
}
