//! What a scenario says before anything is said: who takes part, how it opens, and its bounds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Serialize, Serializer};

use super::clock::Stops;
use super::error::{VerifyError, refusal};
use super::relations::ScenarioRelations;
use super::simulator::Simulator;
use super::validation::first_arguments;
use crate::analysis::Rules;
use crate::analysis::program::{Program, Provenance, RelationId};
use crate::conversation::{Operation, Point, Utterance};
use crate::limits::Limits;
use crate::syntax::Diagnostic;
use crate::values::{Number, Text, Value};

/// Each agent is a bit in a word.
pub(super) const MOST_AGENTS: usize = u32::BITS as usize;

/// The bound on how far the clock may move. Without it, that is as far as for deadlines.
const CLOCK: &str = "clock";

/// The bound on how far it may move on from there, from one timer to the next.
const TIMERS: &str = "timers";

/// How much of something a run may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// This much.
    AtMost(u32),
    /// Any amount.
    Unbounded,
}

/// An agent and its role.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Player {
    /// The agent.
    pub agent: Text,
    /// Its role.
    pub role: Text,
}

#[derive(Clone, Debug)]
pub(super) struct Setup {
    pub players: Vec<Player>,
    /// Sorted.
    pub agents: Vec<Text>,
    pub opening: Vec<Utterance>,
    pub bounds: BTreeMap<Text, Bound>,
    pub most_points: usize,
    /// The operations that may be proposed at the start.
    pub operations: BTreeSet<Value>,
    pub dispensable: BTreeSet<Text>,
    pub stops: Stops,
}

impl From<u32> for Bound {
    fn from(most: u32) -> Self {
        Self::AtMost(most)
    }
}

impl std::str::FromStr for Bound {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "unbounded" => Ok(Self::Unbounded),
            _ => text.parse().map(Self::AtMost).map_err(|_| "a bound is a whole number, or `unbounded`"),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtMost(most) => most.fmt(out),
            Self::Unbounded => out.write_str("unbounded"),
        }
    }
}

impl Serialize for Bound {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::AtMost(most) => most.serialize(out),
            Self::Unbounded => out.collect_str(self),
        }
    }
}

impl Setup {
    /// Whether the clock may move to this time.
    pub fn clock_may_reach(&self, time: &Number) -> bool {
        self.allows(&["deadlines", CLOCK], time)
    }

    /// Whether a timer that is set for this time fires.
    pub fn timer_may_fire(&self, time: &Number) -> bool {
        self.allows(&["deadlines", CLOCK, TIMERS], time)
    }

    fn allows(&self, bounds: &[&str], time: &Number) -> bool {
        bounds.iter().filter_map(|name| self.bounds.get(*name)).any(|bound| match *bound {
            Bound::AtMost(most) => *time <= u64::from(most).into(),
            Bound::Unbounded => true,
        })
    }

    pub fn read(rules: &Rules, limits: Limits, relations: &ScenarioRelations) -> Result<Self, VerifyError> {
        let mut reader = Reader { program: &rules.0, relations, simulator: Simulator::new(rules, limits, *relations)? };
        let players = reader.players()?;
        let agents: Vec<_> = BTreeSet::from_iter(players.iter().map(|it| it.agent.clone())).into_iter().collect();
        if !(2..=MOST_AGENTS).contains(&agents.len()) {
            let message = format!("a scenario has 2 to {MOST_AGENTS} agents, and this one has {}", agents.len());
            return Err(refusal(Diagnostic::error("bad_scenario", message).help("name each: `plays(alice, buyer).`")));
        }
        let bounds = reader.bounds()?;
        let stops = Stops::new(&rules.0, relations);
        if let (Some(span), Some(Bound::Unbounded)) = (stops.everywhere, bounds.get(CLOCK)) {
            let message = "this rule can tell any two times apart, so the bound `clock` cannot be `unbounded`";
            return Err(refusal(rules.0.error_at(span, "bad_scenario", message).help("give it a whole number")));
        }
        let most_points = if let Some(&Bound::AtMost(most)) = bounds.get("points") { most as usize } else { 0 };
        let dispensable =
            reader.simulator.rows(relations.dispensable)?.into_iter().map(|[name]| name.into_plain_text());
        Ok(Self {
            dispensable: dispensable.collect(),
            opening: reader.opening(&agents)?,
            operations: reader.operations(&agents)?,
            players,
            agents,
            bounds,
            most_points,
            stops,
        })
    }
}

struct Reader<'a> {
    program: &'a Program,
    relations: &'a ScenarioRelations,
    simulator: Simulator,
}

impl Reader<'_> {
    /// A problem with a row, at its place if it is written as a fact.
    fn problem(&self, relation: RelationId, row: &[Value], message: String) -> Diagnostic {
        let holders = self.program.relations.iter().filter(|it| it.provenance == Provenance::FactsOf(relation));
        match holders.chain([&self.program[relation]]).find_map(|it| it.facts.place_of(row)) {
            Some(span) => self.program.error_at(span, "bad_scenario", message),
            None => Diagnostic::error("bad_scenario", message),
        }
    }

    fn players(&mut self) -> Result<Vec<Player>, VerifyError> {
        let rows = self.simulator.rows(self.relations.plays)?;
        let player = |row: &[Value; 2]| match row {
            [Value::Text(agent), role] => Ok(Player { agent: agent.clone(), role: role.to_plain_text() }),
            [other, _] => {
                Err(refusal(self.problem(self.relations.plays, row, format!("{other} is no name for an agent"))))
            }
        };
        rows.iter().map(player).collect()
    }

    fn bounds(&mut self) -> Result<BTreeMap<Text, Bound>, VerifyError> {
        let spent =
            [self.relations.usual, self.relations.spends].map(|relation| first_arguments(self.program, relation));
        let known: Vec<_> = spent.into_iter().flatten().filter_map(|(name, _)| Some(name?.into_plain_text())).collect();
        let mut bounds = BTreeMap::new();
        for row in self.simulator.rows::<2>(self.relations.allowance)? {
            let name = row[0].to_plain_text();
            let problem = |message| self.problem(self.relations.bound, &row, message);
            if !known.contains(&name) && name != CLOCK && name != TIMERS {
                let problem = problem(format!("nothing counts against a bound `{name}`"));
                return Err(refusal(problem.suggest(&name, known.iter().map(Text::as_str))));
            }
            let whole = row[1].as_number().and_then(Number::as_i64).and_then(|most| u32::try_from(most).ok());
            let most = whole.map(Bound::AtMost).or((row[1].as_text() == Some("unbounded")).then_some(Bound::Unbounded));
            let wanted = match (name.as_str(), most) {
                ("points", None | Some(Bound::AtMost(0) | Bound::Unbounded)) => "a whole number from 1",
                ("deadlines", None | Some(Bound::Unbounded)) => "a whole number",
                (_, None) => "a whole number, or `unbounded`",
                (_, Some(most)) if bounds.insert(name.clone(), most).is_none() => continue,
                _ => "given once",
            };
            return Err(refusal(problem(format!("the bound `{name}` has to be {wanted}"))));
        }
        match known.iter().find(|name| !bounds.contains_key(*name)) {
            None => Ok(bounds),
            Some(name) => {
                let problem = Diagnostic::error("bad_scenario", format!("`{name}` is spent, but has no bound"));
                Err(refusal(problem.help(format!("give it one: `bound({name}, 1).`"))))
            }
        }
    }

    fn agent(&self, relation: RelationId, row: &[Value], column: usize, agents: &[Text]) -> Result<Text, VerifyError> {
        agents.iter().find(|agent| row[column].as_text() == Some(agent)).cloned().ok_or_else(|| {
            let shown = Value::compound(self.program[relation].name.clone(), row.iter().cloned());
            let problem = self.problem(relation, row, format!("{} plays no role, yet is in {shown}", row[column]));
            refusal(problem.suggest(&row[column].to_plain_text(), agents.iter().map(Text::as_str)))
        })
    }

    fn opening(&mut self, agents: &[Text]) -> Result<Vec<Utterance>, VerifyError> {
        let opening = self.relations.opening;
        let rows = self.simulator.rows(opening)?;
        let utterance = |row: &[Value; 4]| {
            let points = row[3].as_list().and_then(|all| all.iter().map(Point::from_value).collect::<Option<Vec<_>>>());
            let points = points
                .ok_or_else(|| refusal(self.problem(opening, row, format!("{} is no list of points", row[3]))))?;
            Ok(Utterance::new(self.agent(opening, row, 1, agents)?, self.agent(opening, row, 2, agents)?, points))
        };
        rows.iter().map(utterance).collect()
    }

    fn operations(&mut self, agents: &[Text]) -> Result<BTreeSet<Value>, VerifyError> {
        for relation in [self.relations.option, self.relations.news, self.relations.topic] {
            for row in self.simulator.rows::<3>(relation)? {
                (0..2).try_for_each(|column| self.agent(relation, &row, column, agents).map(drop))?;
            }
        }
        let rows = self.simulator.rows(self.relations.topic)?;
        let operation = |row: &[Value; 3]| match Operation::from_value(&row[2]) {
            Some(_) => Ok(row[2].clone()),
            None => Err(refusal(self.problem(self.relations.topic, row, format!("{} is no operation", row[2])))),
        };
        rows.iter().map(operation).collect()
    }
}
