//! Every shipped activity verifies.

use spondeo::Rules;
use spondeo::internal::{BUILT_INS, SCENARIOS};

use crate::common::project;
use crate::{failed, verify};

fn assert_verifies(arguments: &[&str]) {
    let (status, report) = verify(arguments);
    assert_eq!((status, report["outcome"].as_str()), (0, Some("verified")), "{arguments:?}: {:?}", failed(&report));
}

#[test]
fn each_built_in_scenario_verifies() {
    SCENARIOS.iter().for_each(|(name, _)| assert_verifies(&[name]));
}

#[test]
fn each_built_in_activity_has_a_scenario() {
    for (name, _) in BUILT_INS.iter().filter(|(name, _)| !Rules::load([name]).unwrap().activities().is_empty()) {
        assert!(SCENARIOS.iter().any(|(scenario, _)| scenario == name), "{name}");
    }
}

#[test]
fn each_example_scenario_verifies() {
    for entry in project("examples/scenarios").read_dir().unwrap() {
        assert_verifies(&[entry.unwrap().path().to_str().unwrap()]);
    }
}

#[test]
fn the_examples_of_deals_verify() {
    assert_verifies(&["examples/freight/scenario.dl"]);
    assert_verifies(&["examples/netbill/scenario.dl", "--bound", "early_claims=0"]);
}

#[test]
fn contract_net_verifies_with_deadlines_and_with_cancellations() {
    for wider in ["deadlines=1", "cancellations=1"] {
        assert_verifies(&["contract_net", "--counters", "0", "--bound", "refusals=0", "--bound", wider]);
    }
}
