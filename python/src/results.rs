//! Steps, their parts, the items of lists, and explanations.

use std::io::Write;

use pyo3::prelude::*;
use serde::Deserialize;
use spondeo::cli::render;
use spondeo::internal::Name;
use spondeo::{Development, Handle, Held, Number, Text, Value};

use crate::calls::guarded;
use crate::data::{AsJson, data, deserialized, rendered};
use crate::failure::Result;
use crate::values::{Object, ToPython};

data! {
    /// What one utterance did.
    Step(it: spondeo::Step) {
        seq: it.seq,
        conversation: it.conversation,
        time: it.time,
        added: it.added,
        deleted: it.deleted,
        notices: it.notices,
        violations: it.violations,
        advice: it.advice,
        turn: it.turn,
        ended: it.ended,
    }
    shown: rendered(|out| {
        writeln!(out, "utterance {}{}", it.seq, render::located(&it.conversation))?;
        render::effects(out, it)
    }),
    read: deserialized,
}

data! {
    /// What a timer did, or what an utterance between others changed of an agent's view.
    Update(it: spondeo::Update) {
        timer: it.timer,
        conversation: it.conversation,
        time: it.time,
        added: it.added,
        deleted: it.deleted,
        notices: it.notices,
        gained: it.gained,
        lost: it.lost,
        turn: it.turn,
        error: it.error,
    }
    shown: rendered(|out| render::update(out, it)),
    read: deserialized,
}

impl ToPython for spondeo::Outcome {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        match self {
            Self::Step(step) => step.to_python(py),
            Self::Timer(update) => update.to_python(py),
        }
    }
}

data! {
    /// A commitment that a step added or deleted.
    Change(it: spondeo::Change) {
        debtor: it.commitment.debtor,
        creditor: it.commitment.creditor,
        action: it.commitment.action,
        conversation: it.commitment.conversation,
        among: it.commitment.among,
        by: it.by,
    }
    shown: it.to_string(),
    read: deserialized,
}

data! {
    /// Something that happened to a commitment: it has one of `status`, `incident` and `outcome`.
    Notice(it: spondeo::Notice) {
        debtor: it.debtor,
        creditor: it.creditor,
        action: it.action,
        conversation: it.conversation,
        among: it.among,
        status: matches!(it.development, Development::Status(_)).then_some(it.development.word()),
        incident: matches!(it.development, Development::Incident(_)).then_some(it.development.word()),
        outcome: matches!(it.development, Development::Outcome(_)).then_some(it.development.word()),
        due: it.due,
        terms: it.terms,
        handle: it.handle,
    }
    shown: it.to_string(),
    read: deserialized,
}

data! {
    /// Something wrong with one point.
    Violation(it: spondeo::Violation) { code: it.code, message: it.message, point: it.point, stands: it.stands }
    shown: it.to_string(),
    read: deserialized,
}

data! {
    /// A commitment that is held, and how it stands.
    Commitment(it: Held) {
        debtor: it.commitment.debtor,
        creditor: it.commitment.creditor,
        action: it.commitment.action,
        conversation: it.commitment.conversation,
        among: it.commitment.among,
        status: it.status,
        terms: it.terms,
        due: it.due,
        handle: it.handle,
    }
    shown: it.to_string(),
    read: read_held,
}

/// `#[serde(flatten)]` would read the action's numbers as floats, so the text is read twice.
fn read_held(json: &str) -> serde_json::Result<Held> {
    #[derive(Deserialize)]
    struct Standing {
        status: Option<Text>,
        terms: Option<Value>,
        due: Option<Number>,
        handle: Handle,
    }
    let Standing { status, terms, due, handle } = deserialized(json)?;
    Ok(Held { commitment: deserialized(json)?, status, terms, due, handle })
}

data! {
    /// A proposal that awaits a reply.
    Proposal(it: spondeo::Proposal) {
        proposer: it.proposer,
        addressee: it.addressee,
        operation: it.operation,
        conversation: it.conversation,
        deadline: it.deadline,
        handle: it.handle(),
    }
    shown: format!(
        "{} proposed to {}{}: {}",
        Name(&it.proposer),
        Name(&it.addressee),
        render::located(&it.conversation),
        it.spelt()
    ),
    read: deserialized,
}

data! {
    /// An agent that is expected to speak.
    Turn(it: spondeo::Turn) { agent: it.agent, conversation: it.conversation }
    shown: format!("{}{}", Name(&it.agent), render::located(&it.conversation)),
    read: deserialized,
}

data! {
    /// A reply that is past its deadline.
    Overdue(it: spondeo::Overdue) {
        debtor: it.debtor,
        creditor: it.creditor,
        operation: it.operation,
        conversation: it.conversation,
    }
    shown: render::overdue(it),
    read: deserialized,
}

data! {
    /// An action that an agent has to perform.
    Obligation(it: spondeo::Obligation) { agent: it.agent, action: it.action, conversation: it.conversation }
    shown: format!("{} has to do {}{}", Name(&it.agent), it.action, render::located(&it.conversation)),
    read: deserialized,
}

data! {
    /// Why a goal holds or fails, or what an utterance did. It prints in plain words, and is true if it holds.
    Explanation(it: spondeo::explain::Explanation) {
        holds: it.holds,
        summary: it.summary,
        roots: it.roots,
        more: it.more,
        nodes: AsJson(&it.nodes),
        rules: AsJson(&it.rules),
        utterances: AsJson(&it.utterances),
        timers: AsJson(&it.timers),
    }
    shown: it.to_string().trim_end().to_owned(),
    read: deserialized,
    methods {
        fn __bool__(&self) -> bool {
            self.0.holds
        }
    }
}
