//! The engine and the model agree after every entry of long random conversations.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use spondeo::{Engine, Point, Query, Rules, Utterance, Value};

use super::chatter::{Chatter, operation};
use super::forms::{Debt, SETTING};
use super::ledger::Ledger;
use super::speaking::say;

const RELATIONS: [(&str, &str); 7] = [
    ("commitment", "C, S, D, K, A"),
    ("open", "C, P, Q, O, T"),
    ("status", "C, S, D, K, A, W, T"),
    ("outcome", "C, S, D, K, A, W, T"),
    ("incident", "C, S, D, K, A, W, T"),
    ("turn", "C, D"),
    ("obligation", "C, D, A"),
];

/// The first gets most of the talk. The others must be left alone by it.
const PAIRS: [(&str, [&str; 2]); 3] = [("main", ["ann", "bob"]), ("main", ["bob", "cy"]), ("other", ["ann", "bob"])];

/// The rows of those relations that the model has for one pair.
fn facts(conversation: &str, ledger: &Ledger) -> Vec<Value> {
    let mut facts = Vec::new();
    let mut note = |name, columns: &[&[Value]]| {
        facts.push(Value::compound(name, [conversation.into()].into_iter().chain(columns.concat())))
    };
    let among = [Value::List(ledger.among.iter().map(|agent| agent.as_str().into()).collect())];
    let time = |time: Option<i64>| time.map_or(Value::Null, Value::from);
    for ((proposer, operation), by) in &ledger.open {
        let (addressee, reply) = (Value::from(ledger.other(proposer)), Value::compound("reply", [operation.clone()]));
        note("open", &[&[proposer.as_str().into(), addressee.clone(), operation.clone(), time(*by)]]);
        note("commitment", &[&among, &[addressee.clone(), proposer.as_str().into(), reply.clone()]]);
        note("obligation", &[&[addressee, reply]]);
    }
    for (debt, held) in &ledger.held {
        note("commitment", &[&among, &debt.columns()]);
        note("status", &[&among, &debt.columns(), &[ledger.status(debt).into(), time(held.due)]]);
        if held.binds() && ledger.among.contains(&debt.debtor) {
            note("obligation", &[&[debt.debtor.as_str().into(), debt.action.clone()]]);
        }
        assert!(held.waits_on.as_ref().is_none_or(|(_, on)| ledger.held.contains_key(on)), "{debt:?} waits in vain");
    }
    for (name, rows) in [("outcome", &ledger.outcomes), ("incident", &ledger.incidents)] {
        for (debt, word, at) in rows {
            note(name, &[&among, &debt.columns(), &[(*word).into(), (*at).into()]]);
        }
    }
    for agent in ledger.among.iter().filter(|agent| ledger.has_turn(agent)) {
        note("turn", &[&[agent.as_str().into()]]);
    }
    facts
}

/// An engine and the model, which are told the same.
struct Trial<'a> {
    engine: Engine,
    queries: &'a [(&'a str, Query)],
    ledgers: [Ledger; 3],
    transcript: String,
    /// The codes, outcomes and incidents that came up.
    seen: &'a mut BTreeMap<&'static str, usize>,
}

impl Trial<'_> {
    fn advance(&mut self, time: i64) -> Result<(), String> {
        self.transcript += &format!("time {time}\n");
        let updates = self.engine.advance(time).unwrap();
        assert!(updates.iter().all(|update| update.error.is_none()), "{updates:?}");
        self.compare(time)
    }

    fn say(&mut self, pair: usize, utterance: Utterance) -> Result<(), String> {
        let utterance = utterance.in_conversation(PAIRS[pair].0);
        self.transcript += &format!("{utterance}\n");
        let wanted = say(&mut self.ledgers[pair], &utterance);
        let found = self.engine.apply_quietly(&utterance).map_err(|error| error.to_string())?;
        let found: BTreeSet<_> = found.iter().map(|it| (it.point, it.code.as_str())).collect();
        if found != wanted {
            return Err(format!("only the engine: {:?}\nonly the model: {:?}", &found - &wanted, &wanted - &found));
        }
        wanted.iter().for_each(|(_, code)| *self.seen.entry(code).or_default() += 1);
        self.compare(self.ledgers[pair].clock)
    }

    fn compare(&mut self, time: i64) -> Result<(), String> {
        self.ledgers.iter_mut().for_each(|ledger| ledger.advance(time));
        let wanted: BTreeSet<_> = PAIRS.iter().zip(&self.ledgers).flat_map(|(pair, it)| facts(pair.0, it)).collect();
        let mut found = BTreeSet::new();
        for (name, query) in self.queries {
            let rows = self.engine.view().ask(query).unwrap().to_rows();
            found.extend(rows.into_iter().map(|row| Value::compound(*name, row)));
        }
        let engine = found.difference(&wanted).map(|fact| format!("only the engine: {fact}\n"));
        let model = wanted.difference(&found).map(|fact| format!("only the model: {fact}\n"));
        if found == wanted { Ok(()) } else { Err(engine.chain(model).collect()) }
    }

    /// The two withdraw every proposal and discharge every commitment.
    fn wind_up(&mut self, pair: usize) -> Result<(), String> {
        let ([one, other], clock) = (PAIRS[pair].1, self.ledgers[pair].clock);
        while let Some((_, open)) = self.ledgers[pair].open.keys().next() {
            let point = Point::Reject(spondeo::Operation::from_value(open).unwrap());
            self.say(pair, Utterance::new(one, other, [point]).at(clock))?;
        }
        let legs: Vec<_> = self.ledgers[pair].held.keys().map(|debt: &Debt| debt.under("delete")).collect();
        if !legs.is_empty() {
            self.say(pair, Utterance::new(one, other, [Point::propose(operation(legs.clone()))]).at(clock))?;
            self.say(pair, Utterance::new(other, one, [Point::Accept(operation(legs))]).at(clock))?;
        }
        Ok(())
    }

    fn run(&mut self, random: &mut Rng) -> Result<(), String> {
        for _ in 0..random.usize(20..120) {
            let pair = random.usize(..16).saturating_sub(13);
            let is_silent = random.u8(..12) == 0;
            let mut chatter = Chatter { random, ledger: &self.ledgers[pair] };
            if is_silent {
                let time = chatter.time();
                self.advance(time)?;
            } else {
                let utterance = chatter.utterance();
                self.say(pair, utterance)?;
            }
        }
        (0..PAIRS.len()).try_for_each(|pair| self.wind_up(pair))?;
        for (_, word, _) in self.ledgers.iter().flat_map(|ledger| ledger.outcomes.iter().chain(&ledger.incidents)) {
            *self.seen.entry(word).or_default() += 1;
        }
        let left = self.engine.state().0;
        if left.is_empty() { Ok(()) } else { Err(format!("left when all has ended: {left:?}")) }
    }
}

#[test]
fn deals_agree_with_the_model_on_random_conversations() {
    let seeds = std::env::var("SPONDEO_SEEDS").map_or(20, |count| count.parse().unwrap());
    let rules = Rules::from_text(SETTING).unwrap();
    let queries = RELATIONS.map(|(name, columns)| (name, Query::new(&rules, &format!("{name}({columns})")).unwrap()));
    let mut seen = BTreeMap::new();
    for seed in 0..seeds {
        let ledgers = PAIRS.map(|(_, among)| Ledger { among: among.map(String::from), ..Ledger::default() });
        let engine = Engine::new(&rules).unwrap();
        let mut trial = Trial { engine, queries: &queries, ledgers, transcript: String::new(), seen: &mut seen };
        if let Err(difference) = trial.run(&mut Rng::with_seed(seed)) {
            panic!("seed {seed}:\n{}{difference}", trial.transcript);
        }
    }
    assert_eq!(seen.len(), 21, "each of 11 codes, 8 outcomes and 2 incidents comes up: {seen:?}");
}
