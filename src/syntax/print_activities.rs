//! Actions and activities as text that parses back the same, each on one line.

use std::fmt::{self, Display, Formatter};

use super::tree::Term;
use super::tree::activities::{
    Action, Activity, Clause, Constraint, ConstraintForm, InputType, Item, Part, Player, RecordField, Subject,
};
use crate::values::{Name, write_separated};

fn write_block<T: Display>(out: &mut Formatter<'_>, items: &[T]) -> fmt::Result {
    if items.is_empty() { out.write_str(".") } else { write_separated(out, [" { ", " ", " }"], items) }
}

impl Display for Action {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}action {}", if self.is_reported { "reported " } else { "" }, self.signature())?;
        self.roles.iter().try_for_each(|[debtor, creditor]| write!(out, " by {debtor} for {creditor}"))?;
        write_separated(out, [if self.outputs.is_empty() { "" } else { " gives " }, ", ", ""], &self.outputs)?;
        write_separated(out, [if self.conditions.is_empty() { "" } else { " if " }, ", ", ""], &self.conditions)?;
        write_block(out, &self.parts)
    }
}

impl Action {
    /// Its name and its inputs, with their types.
    pub fn signature(&self) -> String {
        let typed = |(input, takes): (&Term, _)| match takes {
            &InputType::Any => input.to_string(),
            takes => format!("{input}: {takes}"),
        };
        let inputs: Vec<_> = self.head.arguments.iter().zip(&self.types).map(typed).collect();
        if inputs.is_empty() { self.head.to_string() } else { format!("{}({})", self.head.relation, inputs.join(", ")) }
    }
}

impl Display for InputType {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => out.write_str("_"),
            Self::Kind(kind) => kind.fmt(out),
            Self::List(item) => write!(out, "[{item}]"),
            Self::Record { fields, open } => {
                let fields = fields.iter().map(ToString::to_string).chain(open.then(|| "..".into()));
                write_separated(out, ["{", ", ", "}"], fields)
            }
        }
    }
}

impl Display for RecordField {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", Name(&self.key), self.takes)?;
        self.name.iter().try_for_each(|name| write!(out, " as {name}"))
    }
}

impl Display for Part {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} does {}", self.performer, self.action)?;
        self.beneficiary.iter().try_for_each(|beneficiary| write!(out, " for {beneficiary}"))?;
        out.write_str(".")
    }
}

impl Display for Activity {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "activity {}", self.name)?;
        write_block(out, &self.items)
    }
}

impl Display for Item {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Use { activity, alias: None } => write!(out, "use {activity}."),
            Self::Use { activity, alias: Some(alias) } => write!(out, "use {activity} as {alias}."),
            Self::Role { name, parts } => {
                let parts = parts.iter().map(|[role, whole]| format!("{role} of {whole}"));
                write_separated(out, [&format!("role {name} = "), " + ", "."], parts)
            }
            Self::Player(player) => player.fmt(out),
            Self::Clause(clause) => clause.fmt(out),
        }
    }
}

impl Player {
    /// The statement without its full stop.
    pub fn spelling(&self) -> String {
        self.to_string().trim_end_matches('.').to_owned()
    }
}

impl Display for Player {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} plays {}", self.agent, self.role)?;
        self.conversation.iter().try_for_each(|conversation| write!(out, " in {conversation}"))?;
        write_separated(out, [if self.conditions.is_empty() { "" } else { " if " }, ", ", "."], &self.conditions)
    }
}

impl Clause {
    /// `proposes` or `discharges`.
    pub fn verb(&self) -> &'static str {
        if self.discharges { "discharges" } else { "proposes" }
    }
}

impl Display for Clause {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} {}", self.role, self.verb(), self.subject)?;
        write_block(out, &self.constraints)
    }
}

impl Display for Subject {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.action.fmt(out)?;
        self.within.iter().try_for_each(|activity| write!(out, " in {activity}"))
    }
}

impl Display for Constraint {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.form {
            ConstraintForm::About(tie, subject) => write!(out, "{} {subject}.", tie.keywords()),
            ConstraintForm::Inform(data) => write!(out, "with inform {data}."),
            ConstraintForm::If(body) => write_separated(out, ["if ", ", ", "."], body),
            ConstraintForm::Choose(variables) => write_separated(out, ["choose ", ", ", "."], variables),
            ConstraintForm::Revise(variables) => write_separated(out, ["revise ", ", ", "."], variables),
        }
    }
}
