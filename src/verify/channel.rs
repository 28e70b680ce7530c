//! One agent speaking to another, and what has been learnt of that in earlier states.
//!
//! A step, with the timers that it sets off, depends on just the facts in its [`Footprint`], so what was found in one state holds in every state that
//! agrees on those. That is how independent pairs of agents stay cheap.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::acts::{Label, Points};
use super::facts::Toggles;
use super::futility::Futility;
use super::memo::Memo;
use super::scenario::Scenario;
use super::simulator;
use crate::conversation::Utterance;
use crate::log::footprint::{Footprint, PossibleEvents, Views};
use crate::values::Value;

/// Sets of points that are not compliant, each with its companions and, for a single point, its violations' codes.
pub(super) type Refused = HashMap<Points, (Points, Vec<Value>)>;

/// All that can be said on a channel in one state.
#[derive(Debug, Default)]
pub(super) struct Choices {
    pub moves: Vec<(Label, Toggles)>,
    /// The first utterance on which a rule failed, in its own step or in a timer's, and how.
    pub failure: Option<(Label, String)>,
}

pub(super) struct Channel {
    pub parties: [usize; 2],
    pub heading: [Value; 4],
    /// The utterance being tried.
    pub utterance: Utterance,
    pub choices: Memo<Rc<Choices>>,
    /// Compliance reads less than a whole step does: not the bounds, nor the state that properties keep.
    pub refused: Memo<Refused>,
    pub futility: Futility,
}

impl Channel {
    /// One in each direction.
    pub fn of_pairs(scenario: &Scenario, pairs: &BTreeSet<[usize; 2]>) -> Vec<Self> {
        let (program, relations, agents) = (&scenario.rules.0, &scenario.relations, &scenario.setup.agents);
        let directed: BTreeSet<_> =
            pairs.iter().flat_map(|&[first, second]| [[first, second], [second, first]]).collect();
        let channel = |parties: [usize; 2]| {
            let [speaker, addressee] = parties.map(|agent| agents[agent].clone());
            let heading = simulator::heading(&speaker, &addressee);
            let [conversation, from, to, among] = heading.clone().map(|value| Some(vec![value]));
            let events = PossibleEvents::new(program)
                .with_utterance([conversation.clone(), from.clone(), to.clone()])
                .with(relations.prompt, vec![conversation, from, to, among])
                .with_timers_set();
            let judging = [relations.verdict, relations.companion];
            Self {
                choices: Memo::new(Footprint::of_steps(&events, Views::Whole)),
                refused: Memo::new(Footprint::of_deriving(&events, &judging)),
                utterance: Utterance::new(speaker, addressee, []),
                futility: Futility::default(),
                parties,
                heading,
            }
        };
        directed.into_iter().map(channel).collect()
    }
}
