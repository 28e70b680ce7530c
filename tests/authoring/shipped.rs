//! The shipped rules, held to what the tools ask of anyone's.

use std::path::Path;

use spondeo::Limits;
use spondeo::authoring::{Suite, Transcript};
use spondeo::internal::BUILT_INS;

use crate::common::{project, spondeo};

#[test]
fn every_shipped_rule_is_fired_by_a_test_that_passes() {
    let mut suite = Suite::new(Limits::default());
    let folders = ["rules/tests", "tests/conformance/deals"].map(|folder| project(folder).read_dir().unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut loaded = Vec::new();
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "conv")) {
        let mut test = Transcript::open(&path, Limits::default()).unwrap();
        if test.rules == [Path::new("deals")] {
            test.rules = vec![project("rules/deals.dl")];
        }
        let result = suite.run(&test).unwrap_or_else(|error| panic!("{error}"));
        assert!(result.expectations > 0 && result.failures.is_empty(), "{result:#?}");
        loaded.extend(spondeo::Rules::load(&test.rules).unwrap().files().into_iter().map(|file| file.text));
    }
    for (name, text) in BUILT_INS {
        assert!(loaded.iter().any(|file| file == text), "no test loads {name}");
    }
    let coverage = suite.coverage();
    assert_eq!(coverage.unfired, []);
    assert!(coverage.rules > 100, "the tests name the files by their paths, so that the files count");
}

#[test]
fn the_examples_meet_their_expectations() {
    let ran = spondeo(&["test", "examples/purchase.conv", "examples/subcontracting.conv"], "");
    assert!(ran.stdout.contains("2 passed, 0 failed"), "{ran:?}");
}

#[test]
fn the_examples_in_folders_meet_their_expectations_and_fire_every_rule() {
    for example in ["english_auction", "freight", "iterated_contract_net", "netbill", "two_phase_commit"] {
        let tests = [example, "refusals"].map(|name| format!("examples/{example}/{name}.conv"));
        let ran = spondeo(&["test", &tests[0], &tests[1]], "");
        assert!(ran.stdout.contains("2 passed, 0 failed") && !ran.stdout.contains("No test fired"), "{ran:?}");
    }
}

#[test]
fn the_well_known_protocols_and_their_scenarios_draw_no_warning() {
    for example in ["english_auction", "iterated_contract_net", "two_phase_commit"] {
        let scenario = format!("examples/{example}/scenario.dl");
        assert_eq!(spondeo(&["check", &scenario], "").stdout, "no problems\n", "{example}");
    }
}

#[test]
fn the_built_ins_draw_no_warning() {
    // The parts of `deals` are checked with it.
    for (name, _) in BUILT_INS.into_iter().filter(|(name, _)| !name.starts_with("deals_")) {
        assert_eq!(spondeo(&["check", name], "").stdout, "no problems\n");
    }
}

#[test]
fn the_shipped_files_are_in_the_standard_layout() {
    let ran = spondeo(&["fmt", "--check", "rules", "examples", "benches"], "");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, ""));
}
