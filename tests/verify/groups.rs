//! Scenarios that are explored as independent groups. `differential.rs` compares them with the whole at random.

use num_bigint::BigUint;
use serde_json::{Value as Json, json};
use spondeo::verify::{Budget, Scenario};

use crate::common::{engine, folder, project, say, spondeo_in};
use crate::{failed, verify_in};

const TEN: &str = "ann, ben, cat, dan, eve, ned, pam, sue, tom, zoe";

const ERRANDS: &str = "import pfp. plays(manager, boss). plays(A, hand) :- A in [ann, zoe].
    option(A, manager, go) :- plays(A, hand). kind lasting = go. bound(counters, 0). bound(cancellations, 0).";

fn bidders(names: &str, more: &str) -> String {
    let three = std::fs::read_to_string(project("examples/scenarios/three_bidders.dl")).unwrap();
    three.replace("ann, ben, cat", names) + more
}

fn report(text: &str, arguments: &[&str]) -> Json {
    verify_in(folder(&[("s.dl", text)]).path(), &[&["s.dl"], arguments].concat()).1
}

#[test]
fn ten_bidders_verify_with_the_work_of_ten_single_ones() {
    let [one, ten] = ["ann", TEN].map(|names| report(&bidders(names, ""), &["--counters", "0"]));
    let states = one["states"].as_u64().unwrap();
    assert_eq!((&ten["outcome"], &ten["states"]), (&json!("verified"), &json!(10 * states)));
    assert_eq!(ten["independent"]["states"], BigUint::from(states).pow(10).to_string());
    assert_eq!(ten["independent"]["groups"][9], json!(["manager", "zoe"]));
    assert_eq!(
        (&ten["shortest"], ten["longest"].as_u64()),
        (&one["shortest"], one["longest"].as_u64().map(|it| it * 10))
    );
}

#[test]
fn a_fault_that_takes_several_groups_has_a_shortest_real_counterexample() {
    let awards = "count { Bidder : commitment(_, _, Bidder, manager, execute(_, _)) }";
    let report =
        report(&bidders("ann, ben, cat, zoe", &format!("never(crowd) :- 3 = {awards}.")), &["--counters", "0"]);
    assert_eq!(failed(&report), ["never"]);
    let run = report["checks"].as_array().unwrap().iter().find_map(|it| it["counterexample"].as_str()).unwrap();
    let mut engine = engine("import contract_net.");
    let steps = say(&mut engine, run.split_once('\n').unwrap().1);
    // A call and its acceptance, a bid, an award and its acceptance, three times.
    assert!(steps.len() == 15 && steps.iter().all(|step| step.violations.is_empty()), "{run}");
    assert!(!engine.query(&format!("3 = {awards}")).unwrap().is_empty());
}

#[test]
fn only_the_pairs_that_a_rule_ties_become_one_group() {
    let tie = "violation(P, no, no) :- tries_accept(P, _), between(_, ben, manager, _), evaluated(ann).";
    let report = report(&bidders("ann, ben, cat", tie), &["--counters", "0", "--bound", "withdrawals=0"]);
    assert_eq!(report["independent"]["groups"], json!([["ann", "ben", "manager"], ["cat", "manager"]]));
}

#[test]
fn state_that_is_only_added_to_ties_nothing() {
    let loose = bidders("ann, ben, cat", "").replace("between(_, _, _, Among), Bidder in Among, ", "");
    assert!(!loose.contains("Among"));
    assert_eq!(report(&loose, &["--counters", "0"])["independent"]["groups"].as_array().unwrap().len(), 3);
}

#[test]
fn a_clock_that_can_move_ties_all_pairs() {
    let text = format!("{ERRANDS} never(late) :- now(T), T > 1.");
    let is_split = |clock| !report(&text, &["--bound", clock])["independent"].is_null();
    assert_eq!(["clock=0", "clock=1"].map(is_split), [true, false]);
}

#[test]
fn tables_games_and_listed_runs_are_those_of_the_whole() {
    let files = folder(&[("s.dl", &format!("{ERRANDS} opening(1, manager, zoe, [propose(add(zoe, manager, go))])."))]);
    let scenario = Scenario::named(files.path().join("s.dl")).load().unwrap();
    let goal = spondeo::Query::new(scenario.rules(), "commitment(_, _, ann, _, go)").unwrap();
    let [grouped, whole] = [true, false].map(|reuse| {
        let mut exploration = scenario.explore(Budget { reuse, ..Budget::default() }, |_| {}).unwrap();
        assert_eq!(exploration.report().independent.is_some(), reuse);
        let tables = ["ann", "zoe", "manager"].map(|role| {
            let states = exploration.machine(role).unwrap().states.into_iter().map(|state| {
                let mut events: Vec<_> = state.transitions.iter().map(|it| format!("{:?}", it.event)).collect();
                events.sort();
                format!("{} {} {:?} {events:?}", state.ended, state.turn, state.commitments)
            });
            let mut states: Vec<_> = states.collect();
            states.sort();
            states
        });
        (tables, exploration.runs(&goal, 3).unwrap(), exploration.into_game().unwrap().state_count())
    });
    assert_eq!(grouped, whole);
}

#[test]
fn a_bidder_s_table_needs_only_its_own_group() {
    let files = folder(&[("s.dl", &bidders("ann, ben, cat", ""))]);
    let export = |role| {
        spondeo_in(files.path(), &["verify", "s.dl", "--counters", "0", "--max-states", "1000", "--export", role], "")
    };
    assert_eq!(export("bidder").status, 0);
    let ran = export("manager");
    assert!(ran.status == 2 && ran.stderr.contains("1000 states"), "{ran:?}");
}
