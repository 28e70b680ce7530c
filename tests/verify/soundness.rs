//! The shortcuts of the search, checked against searches that take none.

use spondeo::verify::{Budget, Report, Scenario};
use spondeo::{Engine, Filter, Operation, Point, Utterance};

use crate::common::{engine, folder, project};
use crate::{gist, verify_in};

fn explored(scenario: &Scenario, reuse: bool) -> Report {
    scenario.explore(Budget { reuse, ..Budget::default() }, |_| {}).unwrap().report()
}

/// Checks that reuse changes nothing but the work, and says how many times less that is.
fn saving(scenario: &Scenario) -> u64 {
    let [reused, plain] = [true, false].map(|reuse| explored(scenario, reuse));
    match reused.independent {
        Some(_) => assert_eq!(gist(&reused), gist(&plain)),
        None => assert_eq!(Report { trials: plain.trials, ..reused.clone() }, plain),
    }
    plain.trials / reused.trials
}

#[test]
fn reuse_gives_the_same_graph_for_independent_bidders_with_far_less_work() {
    let two = std::fs::read_to_string(project("examples/scenarios/three_bidders.dl")).unwrap().replace(", cat]", "]");
    let files = folder(&[("s.dl", &two)]);
    assert!(saving(&Scenario::named(files.path().join("s.dl")).bound("counters", 0).load().unwrap()) > 10);
}

#[test]
fn reuse_gives_the_same_graph_for_two_agents_whatever_is_left_of_the_bounds() {
    let purchase = Scenario::named(project("examples/scenarios/purchase.dl"));
    for scenario in [purchase, Scenario::named("contract_net").bound("refusals", 0), Scenario::named("ask_time")] {
        saving(&scenario.load().unwrap());
    }
}

#[test]
fn reuse_gives_the_same_graph_when_one_pair_depends_on_another() {
    saving(&Scenario::named(project("examples/scenarios/subcontracting.dl")).bound("counters", 0).load().unwrap());

    let base =
        "import pfp.\nplays(m, boss). plays(A, hand) :- A in [a, b].\ntopic(m, A, add(A, m, go)) :- plays(A, hand).
                kind lasting = go.\nbound(counters, 0). bound(deadlines, 1).\n";
    let refuse = "violation(P, no, no) :- tries_accept(P, _),";
    let ties = [
        String::new(),
        format!("{refuse} commitment(_, _, _, m, go)."),
        format!("{refuse} 2 = count {{ A : open(_, m, A, _, _) }}."),
        format!("{refuse} between(_, Me, _, _), turn(_, Other), Other != Me."),
        format!("{refuse} between(_, Me, _, _), not (open(_, m, Other, _, _), Other != Me)."),
        format!("{refuse} rival(Other), open(_, m, Other, _, _). rival(b) :- between(_, a, _, _)."),
        format!(
            "{refuse} near(Other), commitment(_, _, Other, _, go). near(A) :- between(_, A, _, _). near(B) :- near(A), next(A, B). next(a, b)."
        ),
        format!("state shut(Why). +shut(once) :- rejects(_, _). {refuse} shut(_)."),
        format!(
            "state met(A). +met(A) :- accepts(_), between(_, _, _, Among), A in Among. {refuse} between(_, _, _, Among), B in Among, met(B)."
        ),
        "state seen(What). +seen(reply) :- accepts(_). -seen(reply) :- rejects(_, _).".to_owned(),
        "-open(C, m, b, Op, By) :- between(C, a, _, _), accepts(_), open(C, m, b, Op, By).".to_owned(),
    ];
    let mut sizes = Vec::new();
    for tie in ties {
        let files = folder(&[("s.dl", &format!("{base}{tie}"))]);
        let scenario = Scenario::named(files.path().join("s.dl")).load().unwrap();
        saving(&scenario);
        let report = explored(&scenario, true);
        sizes.push((report.states, report.transitions));
    }
    assert!(sizes[1..].iter().all(|size| *size != sizes[0]), "each tie has an effect: {sizes:?}");
}

/// Walks the tree of conversations with the public engine alone, trying every set of one or two conceivable points.
/// Its one bound is on the number of proposals and counters together.
fn count_runs(engine: &mut Engine, utterances: &[Utterance], proposals_left: usize) -> u64 {
    let mut runs = 0;
    for utterance in utterances {
        let is_proposal = |point: &&Point| matches!(point, Point::Propose { .. } | Point::Counter { .. });
        let Some(left) = proposals_left.checked_sub(utterance.points.iter().filter(is_proposal).count()) else {
            continue;
        };
        runs += engine.supposing(|engine| {
            if !engine.apply_quietly(utterance).unwrap().is_empty() {
                return 0;
            }
            let has_ended = engine.view().turns(Filter::default()).unwrap().is_empty();
            u64::from(has_ended) + count_runs(engine, utterances, left)
        });
    }
    runs
}

#[test]
fn the_count_of_runs_is_that_of_trying_everything() {
    let operations = [Operation::add("bob", "alice", "go"), Operation::delete("bob", "alice", "go")];
    let mut points = Vec::new();
    for operation in &operations {
        points.extend([Point::propose, Point::Accept, Point::Reject].map(|point| point(operation.clone())));
        points.extend(operations.iter().map(|old| Point::counter(operation.clone(), old.clone())));
    }
    let sets = (0..points.len()).flat_map(|first| (first..points.len()).map(move |second| [first, second]));
    let sets = sets.map(|[first, second]| if first == second { vec![first] } else { vec![first, second] });
    let utterances: Vec<_> = sets
        .flat_map(|set| {
            let chosen: Vec<_> = set.into_iter().map(|point| points[point].clone()).collect();
            [Utterance::new("alice", "bob", chosen.clone()), Utterance::new("bob", "alice", chosen)]
        })
        .collect();
    let expected = count_runs(&mut engine("import pfp."), &utterances, 3);

    let scenario = "import pfp.\nplays(alice, a). plays(bob, b).\noption(bob, alice, go).\nkind lasting = go.
                    bound(points, 2). bound(Name, unbounded) :- Name in [counters, repeats, refusals, cancellations].
                    bound(offers, 3). spends(offers, P) :- tries_propose(P, _, _).";
    let (_, report) = verify_in(folder(&[("s.dl", scenario)]).path(), &["s.dl"]);
    assert!(expected > 1000);
    assert_eq!(report["runs"], expected.to_string());
}
