//! An agent's own view.

use fastrand::Rng;
use spondeo::{Engine, Rules};

use crate::chatter::{self, AGENTS, SHIPPED};
use crate::common::{engine, say};

const EVERYTHING: [&str; 8] = [
    "commitment(C, Among, Debtor, Creditor, Action)",
    "open(C, Proposer, Addressee, Op, By)",
    "turn(C, Agent)",
    "overdue(C, Debtor, Creditor, Op)",
    "obligation(C, Agent, Action)",
    "said(Seq, C, Time, Speaker, Addressee, Point)",
    "ongoing(C)",
    "N = count { commitment(_, _, _, _, _) }",
];

#[test]
fn an_engine_fed_only_what_an_agent_witnessed_holds_its_view() {
    for (seed, name) in (0..18).zip(SHIPPED.into_iter().cycle()) {
        let rules = Rules::load([name]).unwrap();
        let mut all = Engine::new(&rules).unwrap();
        let said = chatter::converse(&mut Rng::with_seed(seed), &mut all, 80);
        for agent in AGENTS {
            let mut own = Engine::new(&rules).unwrap();
            said.iter().filter(|it| it.is_witnessed_by(agent)).for_each(|it| _ = own.apply(it).unwrap());
            own.advance(all.clock().clone()).unwrap();
            for goal in EVERYTHING {
                let (seen, held) = (all.seen_by(agent).query(goal).unwrap(), own.query(goal).unwrap());
                assert_eq!(seen.to_rows(), held.to_rows(), "{goal} for {agent} under {name}, seed {seed}");
            }
            assert_eq!(all.seen_by(agent).moves(agent, None).unwrap(), own.view().moves(agent, None).unwrap());
        }
    }
}

#[test]
fn nothing_shows_through_a_negation_a_total_an_error_or_a_rule_files_facts() {
    let mut engine = engine(
        "import pfp. public price. price(5). reserve(40).
         bid(N) :- open(_, _, _, add(_, _, bid(N)), _).
         lowest(N) :- N = min { B : bid(B) }.
         alone(N) :- bid(N), not (bid(M), M != N).
         share(S) :- bid(N), S = 100 / N.",
    );
    say(&mut engine, "ann -> boss: propose add(ann, boss, bid(50))\nbob -> boss: propose add(bob, boss, bid(0))");
    assert_eq!(engine.query("lowest(N)").unwrap().to_string(), "N = 0\n");
    let answer = engine.seen_by("ann").query("lowest(L), alone(A), share(S), price(P), not reserve(_)").unwrap();
    assert_eq!(answer.to_string(), "L = 50, A = 50, S = 2, P = 5\n");
}
