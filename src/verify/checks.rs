//! Deciding each check from the faults that were found. A failure stands even if the search met a limit; a success
//! needs all of it.

use serde::Serialize;

use super::acts::Transcript;
use super::relations::ScenarioRelations;
use super::scenario::Scenario;
use super::vacuity::vacuous;
use crate::analysis::program::RelationId;
use crate::values::{Name, Text, Value};

/// One claim about a protocol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    /// What sort of claim.
    pub kind: CheckKind,
    /// The claim in words.
    pub claim: String,
    /// Whether it is so.
    #[serde(flatten)]
    pub finding: Finding,
}

/// The sorts of [`Check`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    /// No rule meets a value that it cannot handle.
    Evaluation,
    /// No unfinished state is without a move.
    Deadlock,
    /// No moves go on for ever with no end in reach.
    Livelock,
    /// In every unfinished state it is someone's turn, and they have a move.
    TurnTaking,
    /// Only lasting commitments are held at an end.
    LeftOver,
    /// Every action and policy is reached, unless it is dispensable.
    Unreached,
    /// An agent that never counters, and rejects every counter, can always finish.
    LessAble,
    /// One of the scenario's `never` properties.
    Never,
    /// One of its `possible` properties.
    Possible,
    /// One of its `at_end` properties.
    AtEnd,
    /// One of its `despite_silence` properties.
    DespiteSilence,
}

/// What became of a [`Check`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Finding {
    /// It is so.
    Holds,
    /// It is not so.
    Fails {
        /// What is wrong.
        reason: String,
        /// A shortest conversation that shows it. That something never happens has none.
        counterexample: Option<Transcript>,
    },
    /// A limit or another failure stood in the way.
    Undecided,
}

/// A shortest run to a state that settles a check, and words about that state.
#[derive(Debug)]
pub(super) struct Fault {
    pub run: Transcript,
    pub reason: String,
}

/// The sorts of property that a scenario can state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PropertyKind {
    Never,
    Possible,
    AtEnd,
    DespiteSilence,
}

#[derive(Debug)]
pub(super) struct Property {
    pub kind: PropertyKind,
    pub name: Value,
    /// What makes it fail or, if it is a `possible`, hold.
    pub witness: Option<Fault>,
    /// Whether its rules gave an answer in every state.
    pub is_evaluated: bool,
}

/// All that a search found wrong.
#[derive(Debug)]
pub(super) struct Faults {
    pub deadlock: Option<Transcript>,
    pub livelock: Option<Transcript>,
    /// With a bit for each agent that has the floor.
    pub out_of_turn: Option<(Transcript, u32)>,
    /// Looked for only if there is none of those three.
    pub less_able: Option<Fault>,
    pub left_over: Option<Fault>,
    /// The actions and policies that no run reaches, each after the word for what it is.
    pub unreached: Vec<(&'static str, Text)>,
    pub evaluation: Option<Fault>,
    pub properties: Vec<Property>,
}

impl PropertyKind {
    pub fn view(self, relations: &ScenarioRelations) -> RelationId {
        match self {
            Self::Never => relations.never,
            Self::Possible => relations.possible,
            Self::AtEnd => relations.at_end,
            Self::DespiteSilence => relations.despite_silence,
        }
    }
}

/// `is_whole` says that every state was explored.
pub(super) fn checks(scenario: &Scenario, faults: Faults, is_whole: bool) -> Vec<Check> {
    let check = |kind, claim: &str, finding| Check { kind, claim: claim.to_owned(), finding };
    let finding = |fault| finding(fault, is_whole);
    let because = |reason: &'static str| move |run| Fault { run, reason: reason.to_owned() };
    let deadlock =
        finding(faults.deadlock.map(because("this is no end, and within the bounds nobody can say anything")));
    let livelock = finding(faults.livelock.map(because("agents can talk on from here, but never to an end")));
    // Turn-taking passes over the states that are stuck, so with any of those it has not been shown.
    let turn_taking = match faults.out_of_turn {
        None if deadlock != Finding::Holds => Finding::Undecided,
        fault => finding(fault.map(|(run, floor)| Fault { run, reason: whose_turn(scenario, floor) })),
    };
    // If not even the able can finish, this would only be an echo.
    let can_finish = [&deadlock, &livelock, &turn_taking].into_iter().all(|it| *it == Finding::Holds);
    let less_able = if can_finish { finding(faults.less_able) } else { Finding::Undecided };
    let left_over = faults.left_over.map(|it| Fault { reason: format!("at this end, {}", it.reason), ..it });
    let needed = faults.unreached.iter().filter(|(_, name)| !scenario.setup.dispensable.contains(name));
    let reach = match needed.map(|(what, name)| format!("{what} {}", Name(name))).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => finding(None),
        names => absence(format!("no run reaches {names}; if that is meant, add `dispensable(Name).`"), is_whole),
    };
    let mut checks = vec![
        check(CheckKind::Deadlock, "no deadlock", deadlock),
        check(CheckKind::Livelock, "no livelock", livelock),
        check(CheckKind::TurnTaking, "it is always someone's turn, and they have a move", turn_taking),
        check(CheckKind::LessAble, "an agent that never counters can always finish", less_able),
        check(CheckKind::LeftOver, "only lasting commitments are left at an end", finding(left_over)),
        check(CheckKind::Unreached, "every action and policy is reached", reach),
        check(CheckKind::Evaluation, "no rule fails on an utterance", finding(faults.evaluation)),
    ];
    let vacuous = vacuous(scenario);
    checks.extend(faults.properties.into_iter().map(|property| {
        let view = property.kind.view(&scenario.relations);
        let vacuity = vacuous.iter().find(|it| it.0 == view && it.1 == property.name).map(|it| it.2.clone());
        check_property(property, vacuity, is_whole)
    }));
    checks
}

fn check_property(property: Property, vacuity: Option<String>, is_whole: bool) -> Check {
    let fails = |run, reason| Finding::Fails { reason, counterexample: Some(run) };
    let finding = match (property.kind, property.witness, vacuity) {
        (PropertyKind::Never, Some(Fault { run, reason }), _) => fails(run, format!("it happens{reason}")),
        (PropertyKind::AtEnd, Some(Fault { run, .. }), vacuity) => {
            let vacuity = vacuity.map(|it| format!(", and {it}")).unwrap_or_default();
            fails(run, format!("it does not hold at this end{vacuity}"))
        }
        (_, _, Some(reason)) => Finding::Fails { reason, counterexample: None },
        (PropertyKind::Possible, Some(_), _) => Finding::Holds,
        _ if !property.is_evaluated => Finding::Undecided,
        (PropertyKind::Possible, ..) => absence("it happens in no state".into(), is_whole),
        (_, fault, _) => finding(fault, is_whole),
    };
    let (kind, prefix) = match property.kind {
        PropertyKind::Never => (CheckKind::Never, "never"),
        PropertyKind::Possible => (CheckKind::Possible, "possible"),
        PropertyKind::AtEnd => (CheckKind::AtEnd, "at every end"),
        PropertyKind::DespiteSilence => (CheckKind::DespiteSilence, "despite silence"),
    };
    Check { kind, claim: format!("{prefix}: {}", property.name.to_plain_text()), finding }
}

fn finding(fault: Option<Fault>, is_whole: bool) -> Finding {
    match fault {
        Some(Fault { run, reason }) => Finding::Fails { reason, counterexample: Some(run) },
        None if is_whole => Finding::Holds,
        None => Finding::Undecided,
    }
}

/// The failure of something to happen.
fn absence(reason: String, is_whole: bool) -> Finding {
    if is_whole { Finding::Fails { reason, counterexample: None } } else { Finding::Undecided }
}

fn whose_turn(scenario: &Scenario, floor: u32) -> String {
    let due = scenario.setup.agents.iter().enumerate().filter(|(agent, _)| floor >> agent & 1 == 1);
    match due.map(|(_, name)| Name(name).to_string()).collect::<Vec<_>>().join(" and ") {
        nobody if nobody.is_empty() => "this is no end, and it is nobody's turn".into(),
        names => format!("it is the turn of {names}, who can say nothing"),
    }
}
