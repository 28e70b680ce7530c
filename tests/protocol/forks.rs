//! A fork is an engine that has heard the same, and nothing that one does reaches another.

use fastrand::Rng;
use spondeo::{Engine, Rules, Utterance};

use crate::chatter;

fn replayed(rules: &Rules, said: &[Utterance]) -> Engine {
    let mut engine = Engine::new(rules).unwrap();
    said.iter().for_each(|utterance| _ = engine.apply(utterance).unwrap());
    engine
}

#[test]
fn each_of_a_family_of_forks_is_as_if_it_had_been_replayed() {
    const GOALS: [&str; 4] =
        ["turn(C, A)", "said(N, _, _, ann, _, P)", "advice(_, A, _, _, Code, _)", "record(A, K, N)"];
    let rules = Rules::load(["deals", "contract_net"]).unwrap();
    for seed in 0..3 {
        let mut random = Rng::with_seed(seed);
        let mut family = vec![(Engine::new(&rules).unwrap(), Vec::new())];
        for _ in 0..80 {
            let member = random.usize(..family.len());
            let (engine, said) = &mut family[member];
            let utterance = chatter::utterance(&mut random, engine);
            engine.apply(&utterance).unwrap();
            said.push(utterance);
            engine.view().query(random.choice(GOALS).unwrap()).unwrap();
            if random.u8(..12) == 0 {
                let fork = (engine.fork().unwrap(), said.clone());
                family.push(fork);
            }
        }
        for (mut engine, said) in family {
            let mut plain = replayed(&rules, &said);
            assert_eq!(engine.snapshot(), plain.snapshot(), "seed {seed}");
            assert_eq!(engine.seen_by("ann").moves("ann", None).unwrap(), plain.view().moves("ann", None).unwrap());
            for goal in GOALS {
                assert_eq!(engine.query(goal).unwrap().to_rows(), plain.query(goal).unwrap().to_rows(), "{goal}");
            }
        }
    }
}

#[test]
fn a_fork_keeps_what_a_transaction_then_undoes() {
    let mut engine = Engine::new(&Rules::load(["deals"]).unwrap()).unwrap();
    let offer = "ann -> bob: propose add(bob, ann, sing)".parse().unwrap();
    let mut fork = engine.supposing(|engine| engine.apply(&offer).and_then(|_| engine.fork())).unwrap();
    assert_eq!((engine.seq(), fork.view().history(None).unwrap().len()), (0, 1));
    let step = fork.apply(&"bob -> ann: accept add(bob, ann, sing)".parse().unwrap()).unwrap();
    assert_eq!(step.added[0].to_string(), "bob owes ann sing");
}

#[test]
fn a_plan_that_a_fork_makes_is_not_used_by_its_parent() {
    let text = "n(1). inner(X, one_of_a_kind) :- n(X). outer(Y) :- n(X), on(X), inner(X, Y), now(_).
        import pfp. on(1) :- open(_, _, _, _, _).";
    let mut engine = Engine::new(&Rules::from_text(text).unwrap()).unwrap();
    assert!(engine.query("outer(Y)").unwrap().is_empty());
    for mut member in [engine.fork().unwrap(), engine] {
        member
            .apply(&format!("ann -> bob: propose add(bob, ann, f({}))", member.value_count()).parse().unwrap())
            .unwrap();
        assert_eq!(member.query("outer(Y)").unwrap().to_string(), "Y = one_of_a_kind\n");
    }
}
