//! Every shipped activity verifies, and the well-known protocols fail to once they are broken.

use spondeo::Rules;
use spondeo::internal::{BUILT_INS, SCENARIOS};

use crate::common::{folder, project};
use crate::{failed, verify, verify_in};

fn assert_verifies(arguments: &[&str]) {
    let (status, report) = verify(arguments);
    assert_eq!((status, report["outcome"].as_str()), (0, Some("verified")), "{arguments:?}: {:?}", failed(&report));
}

/// A copy of an example's folder, whose rules have `broken` in place of `sound`.
fn broken_copy(example: &str, sound: &str, broken: &str) -> tempfile::TempDir {
    let copy = folder(&[]);
    for entry in project("examples").join(example).read_dir().unwrap() {
        let entry = entry.unwrap();
        std::fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    let rules = copy.path().join(format!("{example}.dl"));
    let text = std::fs::read_to_string(&rules).unwrap();
    assert_eq!(text.matches(sound).count(), 1, "{sound}");
    std::fs::write(&rules, text.replace(sound, broken)).unwrap();
    copy
}

fn assert_fails(copy: &tempfile::TempDir, arguments: &[&str], claim: &str) {
    let (status, report) = verify_in(copy.path(), arguments);
    let checks = report["checks"].as_array().unwrap();
    let is_found = checks.iter().any(|check| check["claim"] == claim && check["result"] == "fails");
    assert!(status == 1 && is_found, "{report}");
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
fn the_well_known_protocols_verify() {
    for example in ["english_auction", "iterated_contract_net", "two_phase_commit"] {
        let scenario = format!("examples/{example}/scenario.dl");
        assert_verifies(&[&scenario]);
    }
}

#[test]
fn an_auction_with_no_increment_has_no_one_highest_bidder() {
    let copy = broken_copy("english_auction", "Price + Increment", "Price + 0 * Increment");
    assert_fails(&copy, &["scenario.dl", "--bound", "proposals=1"], "never: the winner is not the one highest bidder");
}

#[test]
fn a_round_that_is_over_only_for_proposals_lets_an_old_bid_win() {
    let sound = "(tries_propose(P, Op, _) or tries_accept(P, Op))";
    let copy = broken_copy("iterated_contract_net", sound, "tries_propose(P, Op, _)");
    assert_fails(&copy, &["scenario.dl"], "never: an award on a bid that is not of the last round");
}

#[test]
fn a_coordinator_that_takes_silence_for_a_yes_breaks_atomicity() {
    let sound = "for all { database(D) : vote(Tx, D, _, yes) }";
    let copy = broken_copy("two_phase_commit", sound, "not vote(Tx, _, _, no)");
    assert_fails(&copy, &["scenario.dl"], "never: one commits and another aborts");
}

#[test]
fn two_phase_commit_blocks_if_the_coordinator_falls_silent() {
    let (status, report) = verify(&["examples/two_phase_commit/blocking.dl"]);
    assert_eq!((status, failed(&report)), (1, vec!["despite_silence"]));
}

#[test]
fn contract_net_verifies_with_deadlines_and_with_cancellations() {
    for wider in ["deadlines=1", "cancellations=1"] {
        assert_verifies(&["contract_net", "--counters", "0", "--bound", "refusals=0", "--bound", wider]);
    }
}
