//! A goal costs what it reaches, and the parts of a body cost their sum. Work is counted, not timed.

use fastrand::Rng;
use spondeo::explain::Depth;
use spondeo::{Cause, Dropped, Engine, Error, Limits, Rules};

use crate::common::{ask, engine, say};

const RECURSIONS: [&str; 3] =
    ["r(X, Z) :- r(X, Y), e(Y, Z).", "r(X, Z) :- e(X, Y), r(Y, Z).", "r(X, Z) :- r(X, Y), r(Y, Z)."];

/// `r` is the closure of a chain of edges from 0 to `last`.
fn chain(last: usize, rules: &str) -> Engine {
    let edges: String = (0..last).map(|n| format!("e({n}, {}).\n", n + 1)).collect();
    engine(&format!("public e. {edges} r(X, Y) :- e(X, Y). {rules}"))
}

/// How many answers a goal has for everyone and for an agent, and the more that either costs.
fn cost(engine: &mut Engine, goal: &str) -> (usize, u64) {
    let (answers, work) = (engine.query(goal).unwrap().to_rows(), engine.last_work());
    assert_eq!(engine.seen_by("ann").query(goal).unwrap().to_rows(), answers, "{goal}");
    (answers.len(), work.max(engine.last_work()))
}

fn met_limit(engine: &mut Engine, agent: Option<&str>, goal: &str) -> bool {
    let answers = match agent {
        Some(agent) => engine.seen_by(agent).query(goal),
        None => engine.query(goal),
    };
    matches!(answers, Err(Error::Evaluation(error)) if matches!(error.cause, Cause::TooMuchWork(_)))
}

#[test]
fn a_recursive_goal_costs_what_it_reaches() {
    let others = "near(Y) :- r(1990, Y). many(N) :- N = count { r(1990, _) }.
        up(Y) :- r(1995, Y). up(Y) :- up(X), e(Y, X), Y > 1990.";
    let goals =
        [("r(1990, X)", 10), ("r(X, 10)", 10), ("r(1990, 1995)", 1), ("near(X)", 10), ("many(10)", 1), ("up(X)", 10)];
    for recursion in RECURSIONS {
        let mut engine = chain(2000, &format!("{recursion} {others}"));
        for (goal, answers) in goals {
            let (found, work) = cost(&mut engine, goal);
            assert!(found == answers && work < 8000, "{goal} under {recursion}: {found} for {work}");
        }
    }
}

#[test]
fn and_no_more_than_that_when_it_reaches_far() {
    for recursion in RECURSIONS {
        let mut engine = chain(2000, recursion);
        for (goal, answers) in [("r(0, X)", 2000), ("r(X, 2000)", 2000), ("r(0, 2000)", 1), ("r(1000, 999)", 0)] {
            let (found, work) = cost(&mut engine, goal);
            assert!(found == answers && work < 2000 * 800, "{goal} under {recursion}: {found} for {work}");
        }
    }
}

#[test]
fn so_does_one_in_a_step() {
    for recursion in RECURSIONS {
        let policy = "import pfp. violation(P, far, far) :- tries_inform(P, go(X, Y)), not r(X, Y).";
        let mut engine = chain(2000, &format!("{recursion} {policy}"));
        for (to, violations) in [(1995, 0), (2000, 0), (1990, 1)] {
            let step = engine.apply(&format!("a -> b: inform go(1990, {to})").parse().unwrap()).unwrap();
            assert_eq!(step.violations.len(), violations);
            assert!(to == 1990 || engine.last_work() < 8000, "{recursion}: {}", engine.last_work());
        }
    }
}

#[test]
fn a_proof_costs_what_it_reaches_and_cites_the_written_rules() {
    for recursion in RECURSIONS {
        let mut engine = chain(2000, recursion);
        engine.set_limits(Limits { work: 200_000, ..Limits::default() });
        for goal in ["r(1990, 1995)", "r(1990, X)", "r(X, 6)"] {
            let proofs = [engine.view().explain(goal, Depth::FULL), engine.seen_by("ann").explain(goal, Depth::FULL)];
            for proof in proofs.map(Result::unwrap) {
                let rules: Vec<_> = proof.rules.iter().map(|cited| cited.rule.text.as_str()).collect();
                assert!(rules.len() == 2 && rules.contains(&recursion), "{rules:?}");
                assert!(
                    proof.nodes.iter().all(|it| it.statement.starts_with('e') == it.premises.is_empty()),
                    "{proof}"
                );
            }
        }
    }
}

#[test]
fn proofs_through_cycles_end_in_facts() {
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let edges: String =
            (0..30).map(|_| format!("e({}, {}). ", random.u32(500..515), random.u32(500..515))).collect();
        let mut engine = chain(400, &format!("{} {edges} e(500, 501).", RECURSIONS[seed as usize % 3]));
        let proof = engine.view().explain("r(500, X)", Depth::FULL).unwrap();
        let mut proved = vec![false; proof.nodes.len()];
        for _ in &proof.nodes {
            for (id, node) in proof.nodes.iter().enumerate() {
                let is_derived = !node.premises.is_empty() && node.premises.iter().all(|&it| proved[it]);
                proved[id] = is_derived || node.statement.starts_with('e');
            }
        }
        assert!(proof.holds && proof.roots.iter().all(|&root| proved[root]), "{proof}");
    }
}

#[test]
fn a_view_gets_a_table_when_that_is_cheaper_and_a_goal_then_reads_it() {
    let mut engine = chain(1000, "public ends. ends(1000). ends(X) :- e(X, Y), ends(Y).");
    let (found, work) = cost(&mut engine, "e(X, _), ends(X)");
    assert!(found == 1000 && work < 1000 * 1000, "{work}");
    assert_eq!(ask(&mut engine, "ends(0)"), ["yes"]);
    assert!(engine.last_work() < 10);
}

#[test]
fn a_goal_leads_to_no_endless_others() {
    let mut engine = engine("n(9). n(X) :- d(X), n(X + 1). m(f(f(a))). m(X) :- m(f(X)). d(X) :- X in [7, 8].");
    assert_eq!(["n(7)", "n(6)", "m(a)", "m(b)"].map(|goal| engine.query(goal).unwrap().len()), [1, 0, 1, 0]);
}

#[test]
fn a_goal_meets_the_errors_that_it_reaches_whatever_was_asked_before() {
    let bodies = ["w(X, Y, N), 1 / N > 0, r(Y, Z)", "r(Y, Z), 1 / N > 0, w(X, Y, N)", "r(X, Y), w(Y, Z, N), 1 / N > 0"];
    for body in bodies {
        // The zero from `dead` leads nowhere, so the rest of the body does not hold.
        let mut engine = engine(&format!(
            "w(a, b, 1). w(b, c, 1). w(x, y, 1). w(y, z, 0). w(z, end, 1). w(dead, stop, 0).
             r(X, Y) :- w(X, Y, _). r(X, Z) :- {body}."
        ));
        for _ in 0..2 {
            assert_eq!(ask(&mut engine, "r(a, Z)"), ["Z = b", "Z = c"]);
            assert_eq!(ask(&mut engine, "r(dead, Z)"), ["Z = stop"]);
            for goal in ["r(x, Z)", "r(x, _)", "r(X, Z)"] {
                assert!(engine.query(goal).unwrap_err().to_string().starts_with("division by zero"), "{goal}: {body}");
            }
        }
    }
}

fn numbers(rules: &str) -> Engine {
    let facts: String = (0..2000).map(|n| format!("a({n}). b({n}). c({n}).\n")).collect();
    engine(&format!("public a, b, c. {facts} {rules}"))
}

#[test]
fn a_product_is_not_computed_whole_for_a_narrow_goal() {
    let mut engine = numbers("pair(X, Y) :- a(X), b(Y). with_7(Y) :- pair(7, Y). both(X, Y) :- pair(X, Y), c(Y).");
    for (goal, answers) in [("pair(1, 2)", 1), ("pair(1, Y)", 2000), ("with_7(Y)", 2000), ("both(X, 3)", 2000)] {
        let (found, work) = cost(&mut engine, goal);
        assert!(found == answers && work < 30 * answers as u64, "{goal}: {found} for {work}");
    }
}

#[test]
fn parts_that_share_no_variable_cost_their_sum() {
    let mut engine = numbers(
        "p(X) :- a(X), b(Y), c(Z), Y > 5, Z > 5. q(X, Y) :- a(X), b(Y), X < 10, Y < 10.
         s(X) :- a(X), X < 3, b(Y), c(Y). public t. t(0). t(Y) :- t(X), X < 2, Y = X + 1, b(V), c(W), V > 5, W > 5.",
    );
    let goals =
        [("p(X)", 2000), ("q(X, Y)", 100), ("s(X)", 3), ("t(X)", 3), ("100 = count { a(X), b(Y), X < 10, Y < 10 }", 1)];
    for (goal, answers) in goals {
        let (found, work) = cost(&mut engine, goal);
        assert!(found == answers && work < 40_000, "{goal}: {found} for {work}");
    }
}

#[test]
fn a_part_that_only_has_to_hold_stops_at_its_first_match() {
    let (found, work) = cost(&mut numbers("public d. d(1). d(2). p(X) :- d(X), b(Y), c(Y), Y != 0."), "p(X)");
    assert!(found == 2 && work < 100, "{work}");
}

#[test]
fn an_error_in_a_part_counts_only_if_the_other_parts_hold() {
    let mut engine = engine("a(1). a(2). b(9). b(text). c(1). c(2).");
    assert!(engine.query("a(X), b(_Y), _Y > 5, c(_Z), _Z > 1").is_err());
    assert_eq!(ask(&mut engine, "a(X), b(_Y), _Y > 5, c(_Z), _Z > 2"), [""; 0]);
}

#[test]
fn parts_are_solved_apart_in_a_step() {
    let mut engine = numbers("import pfp. state got(X). +got(X) :- informs(X), b(Y), c(Z), Y > 5, Z > 5.");
    say(&mut engine, "a -> b: inform 1");
    assert!(engine.last_work() < 40_000);
    assert_eq!(ask(&mut engine, "got(X)"), ["X = 1"]);
}

#[test]
fn only_the_hosts_own_query_of_a_recursion_that_ends_may_take_longer() {
    let edges: String = (0..60).map(|n| format!("e({n}, {}). ", (n + 1) % 60)).collect();
    let text = format!(
        "import pfp. public e. {edges} r(X, Y) :- e(X, Y). r(X, Z) :- r(X, Y), r(Y, Z), X != 99. n(0). n(X + 1) :- n(X).
         violation(P, few, few) :- tries_inform(P, _), count {{ r(_, _) }} < 9."
    );
    let limits = Limits { work: 100_000, ..Limits::default() };
    let fresh = || Engine::with(&Rules::from_text(&text).unwrap(), limits, Dropped).unwrap();
    for goal in ["N = count { r(_, _) }", "r(0, X)"] {
        assert!(!met_limit(&mut fresh(), None, goal) && met_limit(&mut fresh(), Some("ann"), goal), "{goal}");
    }
    assert!(fresh().apply(&"a -> b: inform x".parse().unwrap()).is_err());
    let mut engine = fresh();
    assert!(met_limit(&mut engine, None, "n(X)") && engine.last_work() < 2 * limits.work);
}
