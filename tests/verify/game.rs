//! A scenario as a game agrees with an engine that takes the same entries.

use fastrand::Rng;
use spondeo::verify::{Budget, Scenario, VerifyError};
use spondeo::{Engine, Query, Value};

use crate::common;

const TWO_BUYERS: &str = "import pfp. plays(ann, seller). plays(bob, buyer). plays(cy, buyer).
    topic(ann, Buyer, add(Buyer, ann, pay)) :- plays(Buyer, buyer).
    bound(counters, 0). bound(deadlines, 1). kind lasting = pay.";

#[test]
fn each_agent_sees_what_its_own_view_of_an_engine_holds() {
    let folder = common::folder(&[("two.dl", TWO_BUYERS)]);
    let scenario = Scenario::named(folder.path().join("two.dl")).load().unwrap();
    let mut game = scenario.explore(Budget::default(), |_| {}).unwrap().into_game().unwrap();
    let owed = Query::new(scenario.rules(), "commitment(C, Among, D, To, Action)").unwrap();
    for mut random in (0..20).map(Rng::with_seed) {
        let (mut engine, mut number) = (Engine::new(scenario.rules()).unwrap(), 0);
        loop {
            assert_eq!(game.ask(number, &owed).unwrap().to_rows(), engine.view().ask(&owed).unwrap().to_rows());
            let (state, mut moves) = (game.state(number), Vec::new());
            for (agent, part) in game.agents().iter().zip(&state.agents) {
                let facts = part.facts.iter().filter_map(|&fact| agent.facts[fact].as_compound());
                let seen: Vec<&[Value]> = facts.filter(|it| it.0 == "commitment").map(|it| it.1).collect();
                assert_eq!(seen, engine.seen_by(agent.name.as_str()).ask(&owed).unwrap().to_rows());
                moves.extend(part.moves.iter().map(|(&action, &next)| (&agent.utterances[action], next)));
            }
            number = match (random.choice(moves), state.wait) {
                (Some((utterance, next)), wait) if wait.is_none() || random.bool() => {
                    assert_eq!(engine.apply(utterance).unwrap().violations, []);
                    next
                }
                (_, Some((time, next))) => engine.advance(time).map(|_| next).unwrap(),
                _ => break assert!(state.is_end),
            };
        }
    }
}

#[test]
fn a_graph_with_states_left_out_is_no_game() {
    let scenario = Scenario::named("pfp").load().unwrap();
    let partial = scenario.explore(Budget { states: 3, ..Budget::default() }, |_| {}).unwrap();
    assert!(matches!(partial.into_game(), Err(VerifyError::Incomplete(_))));
}
