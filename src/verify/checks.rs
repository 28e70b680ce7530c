//! Deciding each check from the graph. A failure stands even if the graph is not whole; a success needs all of it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::acts::{Label, Transcript};
use super::explore::Exploration;
use super::graph::{Edge, StateId, UNREACHABLE};
use super::silence::SilentSearch;
use super::vacuity::vacuous;
use super::witnesses::{EVERYONE, StateSummary};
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

impl Exploration {
    pub(super) fn checks(&self) -> Vec<Check> {
        let check = |kind, claim: &str, finding| Check { kind, claim: claim.to_owned(), finding };
        let deadlock = self.deadlock();
        // Turn-taking passes over the states that are stuck, so with any of those it has not been shown.
        let turn_taking = match self.turn_taking() {
            Finding::Holds if deadlock != Finding::Holds => Finding::Undecided,
            finding => finding,
        };
        let mut checks = vec![
            check(CheckKind::Deadlock, "no deadlock", deadlock),
            check(CheckKind::Livelock, "no livelock", self.livelock()),
            check(CheckKind::TurnTaking, "it is always someone's turn, and they have a move", turn_taking),
        ];
        // If not even the able can finish, this would only be an echo.
        let can_finish = checks.iter().all(|check| check.finding == Finding::Holds);
        let less_able = if can_finish { self.less_able() } else { Finding::Undecided };
        checks.extend([
            check(CheckKind::LessAble, "an agent that never counters can always finish", less_able),
            check(CheckKind::LeftOver, "only lasting commitments are left at an end", self.left_over()),
            check(CheckKind::Unreached, "every action and policy is reached", self.reach()),
            check(CheckKind::Evaluation, "no rule fails on an utterance", self.evaluation()),
        ]);
        let (witnesses, relations, vacuous) = (&self.witnesses, &self.scenario.relations, vacuous(&self.scenario));
        for (kind, prefix, view, properties) in [
            (CheckKind::Never, "never", relations.never, &witnesses.never),
            (CheckKind::Possible, "possible", relations.possible, &witnesses.possible),
            (CheckKind::AtEnd, "at every end", relations.at_end, &witnesses.at_end),
            (CheckKind::DespiteSilence, "despite silence", relations.despite_silence, &witnesses.despite_silence),
        ] {
            for (name, state) in properties {
                let vacuity = vacuous.iter().find(|it| it.0 == view && it.1 == *name).map(|it| it.2.clone());
                let finding = match (kind, *state, vacuity) {
                    (CheckKind::Never, Some(_), _) => self.fault(*state, |_| {
                        format!("it happens{}", witnesses.evidence.get(name).map_or("", String::as_str))
                    }),
                    (CheckKind::AtEnd, Some(_), vacuity) => self.fault(*state, |_| {
                        format!(
                            "it does not hold at this end{}",
                            vacuity.map(|it| format!(", and {it}")).unwrap_or_default()
                        )
                    }),
                    (_, _, Some(reason)) => Finding::Fails { reason, counterexample: None },
                    (_, Some(_), _) => Finding::Holds,
                    _ if witnesses.unevaluated.contains(&view) => Finding::Undecided,
                    (CheckKind::DespiteSilence, ..) => self.despite_silence(name),
                    (CheckKind::Possible, ..) => self.absence("it happens in no state".into()),
                    _ => self.success(),
                };
                checks.push(check(kind, &format!("{prefix}: {}", name.to_plain_text()), finding));
            }
        }
        checks
    }

    fn summary(&self, state: StateId) -> StateSummary {
        self.summaries[state as usize]
    }

    fn success(&self) -> Finding {
        if self.limit.is_none() { Finding::Holds } else { Finding::Undecided }
    }

    fn failure(&self, path: &[Label], reason: String) -> Finding {
        Finding::Fails { reason, counterexample: Some(self.transcript(path)) }
    }

    /// A failure at a state, if there is such a state.
    fn fault(&self, state: Option<StateId>, reason: impl FnOnce(StateId) -> String) -> Finding {
        state.map_or_else(|| self.success(), |state| self.failure(&self.path_to(state), reason(state)))
    }

    /// The failure of something to happen.
    fn absence(&self, reason: String) -> Finding {
        if self.limit.is_none() { Finding::Fails { reason, counterexample: None } } else { Finding::Undecided }
    }

    fn is_stuck(&self, state: StateId) -> bool {
        !self.summary(state).is_end && self.graph.edges(state).is_empty()
    }

    fn deadlock(&self) -> Finding {
        let stuck =
            self.graph.explored().find(|state| self.is_stuck(*state) && !self.witnesses.excused.contains(state));
        self.fault(stuck, |_| "this is no end, and within the bounds nobody can say anything".into())
    }

    fn livelock(&self) -> Finding {
        let is_way_out = |&state: &StateId| {
            !self.graph.explored().contains(&state)
                || self.summary(state).is_end
                || self.is_stuck(state)
                || self.witnesses.excused.contains(&state)
        };
        let distances = self.reversed.distances(self.graph.ids().filter(is_way_out), |_| Some(1));
        let trapped = self.graph.ids().find(|&state| distances[state as usize] == UNREACHABLE);
        self.fault(trapped, |_| "agents can talk on from here, but never to an end".into())
    }

    /// Whether an edge from a state is the passing of time, or comes from an agent that has the floor there.
    fn is_in_turn(&self, state: StateId, label: Label) -> bool {
        self.acts.speaker(label).is_none_or(|speaker| self.summary(state).floor >> speaker & 1 == 1)
    }

    fn turn_taking(&self) -> Finding {
        let is_out_of_turn = |&state: &StateId| {
            let is_move = |edge: &Edge| self.acts.speaker(edge.label).is_some() && self.is_in_turn(state, edge.label);
            self.summary(state).floor != EVERYONE
                && !self.is_stuck(state)
                && !self.graph.edges(state).iter().any(is_move)
        };
        self.fault(self.graph.explored().find(is_out_of_turn), |state| {
            let agents = self.scenario.setup.agents.iter().enumerate();
            let due = agents.filter(|(agent, _)| self.summary(state).floor >> agent & 1 == 1);
            match due.map(|(_, name)| Name(name).to_string()).collect::<Vec<_>>().join(" and ") {
                nobody if nobody.is_empty() => "this is no end, and it is nobody's turn".into(),
                names => format!("it is the turn of {names}, who can say nothing"),
            }
        })
    }

    /// The other side may say anything on the way, but the way out must need nobody to speak out of turn.
    fn less_able(&self) -> Finding {
        let mut sophisticated = 0_u32;
        for edge in self.graph.ids().flat_map(|state| self.graph.edges(state)).filter(|it| it.label.is_sophisticated())
        {
            sophisticated |= self.acts.speaker(edge.label).map_or(0, |speaker| 1 << speaker);
        }
        // The graph is the same for all agents that have nothing to forgo, so one stands for them.
        let plain = sophisticated.trailing_ones() as usize;
        let agents = self.scenario.setup.agents.iter().enumerate();
        let trapped = agents.filter(|&(agent, _)| sophisticated >> agent & 1 == 1 || agent == plain).filter_map(
            |(agent, name)| {
                let is_open = |label: Label| !label.is_sophisticated() || self.acts.speaker(label) != Some(agent);
                let length = |back: Edge| (is_open(back.label) && self.is_in_turn(back.to, back.label)).then_some(1);
                let distances =
                    self.reversed.distances(self.ends().chain(self.witnesses.excused.iter().copied()), length);
                Some((self.graph.path_from_start(is_open, |state| distances[state as usize] == UNREACHABLE)?, name))
            },
        );
        trapped.min_by_key(|(path, _)| path.len()).map_or(Finding::Holds, |(path, name)| {
            let name = Name(name);
            self.failure(
                &path,
                format!("if {name} never counters and accepts no counter, no turns lead from here to an end"),
            )
        })
    }

    fn despite_silence(&self, name: &Value) -> Finding {
        let way_out = |state| !self.graph.explored().contains(&state) || self.witnesses.excused.contains(&state);
        let search = SilentSearch {
            reversed: &self.reversed,
            acts: &self.acts,
            agents: &self.scenario.setup.agents,
            waits: &|state| (!way_out(state)).then(|| self.summary(state).waits),
        };
        match self.witnesses.silences.endless_wait(name, &search) {
            Some((state, reason)) => self.failure(&self.path_to(state), reason),
            None => self.success(),
        }
    }

    fn left_over(&self) -> Finding {
        match &self.witnesses.left_over {
            Some((state, owing)) => self.failure(&self.path_to(*state), format!("at this end, {owing}")),
            None => self.success(),
        }
    }

    fn evaluation(&self) -> Finding {
        match &self.witnesses.failure {
            // An utterance that fails in its own step is no transition.
            Some((state, Some(label), error)) if self.graph.edges(*state).iter().all(|edge| edge.label != *label) => {
                let failing = self.entries(&[*label]).next().map(Box::new);
                let counterexample = Some(Transcript { failing, ..self.transcript(&self.path_to(*state)) });
                Finding::Fails { reason: error.clone(), counterexample }
            }
            Some((state, label, error)) => {
                self.failure(&[self.path_to(*state), Vec::from_iter(*label)].concat(), error.clone())
            }
            None => self.success(),
        }
    }

    /// The declared or negotiable actions, and the policies with effects, that no run reaches.
    pub(super) fn unreached(&self) -> Vec<(&'static str, Text)> {
        if self.limit.is_some() {
            return Vec::new();
        }
        let rules = &self.scenario.rules;
        let policies = |only_fired: bool| -> BTreeSet<_> {
            let effects =
                rules.0.rules.iter().zip(&self.simulator.seen.fired).filter(|(rule, _)| rule.effect.is_some());
            effects.filter(|(_, fired)| **fired || !only_fired).filter_map(|(rule, _)| rule.policy.clone()).collect()
        };
        let actions = self.witnesses.unreached.iter().map(|name| ("action", name.clone()));
        actions.chain((&policies(false) - &policies(true)).into_iter().map(|name| ("policy", name))).collect()
    }

    fn reach(&self) -> Finding {
        let needed = self.unreached().into_iter().filter(|(_, name)| !self.scenario.setup.dispensable.contains(name));
        match needed.map(|(what, name)| format!("{what} {}", Name(&name))).collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => self.success(),
            names => self.absence(format!("no run reaches {names}; if that is meant, add `dispensable(Name).`")),
        }
    }
}
