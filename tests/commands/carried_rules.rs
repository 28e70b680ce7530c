//! A log that carries its rules, as an export does.

use crate::common::spondeo;
use crate::promises::{OWED, log_with_rules};

fn printed(arguments: &[&str]) -> String {
    let ran = spondeo(arguments, log_with_rules());
    assert!(ran.status < 2, "{ran:?}");
    ran.stdout
}

#[test]
fn every_command_runs_each_step_under_the_rules_of_its_time() {
    let shown = printed(&["run", "-"]);
    assert!(shown.contains("\nthe rules change to <rules>, <pfp>\n\n3. a -> b: accept"), "{shown}");
    assert!(shown.ends_with(&printed(&["run", "-", "--quiet"])) && shown.contains("3 utterances, 1 violation"));
    assert_eq!(printed(&["run", "-", "--json"]).lines().count(), 3);
    assert!(spondeo(&["run", "-", "--profile"], log_with_rules()).stderr.contains("violation(P, closed"));

    assert_eq!(printed(&["query", OWED, "--log", "-"]), "Owed = sing\n");
    assert_eq!(printed(&["query", "closed(X), said(3, _, _, a, _, _)", "--log", "-"]), "X = shop\n");
    assert_eq!(spondeo(&["query", "edition(X)", "--log", "-"], log_with_rules()).status, 2);
    assert!(printed(&["why", "closed(shop)", "--log", "-"]).contains("closed(shop)"));
    assert!(printed(&["what-if", "a -> b: accept add(a, b, dance)", "--log", "-"]).contains("100% closed"));
    assert!(!printed(&["moves", "a", "--log", "-"]).contains("accept"));
}

#[test]
fn the_option_replaces_all_the_rules_that_a_log_carries() {
    assert_eq!(printed(&["query", OWED, "--log", "-", "--rules", "pfp"]), "Owed = dance\nOwed = sing\n");
    let shown = printed(&["run", "-", "--rules", "pfp"]);
    assert!(shown.contains("0 violations") && !shown.contains("rules change"), "{shown}");
}
