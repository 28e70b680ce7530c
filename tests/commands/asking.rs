//! The commands that ask about a replayed log.

use crate::common::{folder, spondeo, spondeo_in};

const OFFER: &str = "ann -> bob: propose add(bob, ann, pay(1.50)) by 5\ncy -> bob: inform secret\n";

fn output(arguments: &[&str]) -> (i32, String) {
    let ran = spondeo(&[arguments, &["--log", "-"]].concat(), OFFER);
    (ran.status, ran.stdout)
}

#[test]
fn a_query_exits_0_whatever_its_answers() {
    assert_eq!(output(&["query", "turn(C, Agent)"]), (0, "C = main, Agent = bob\n".into()));
    assert_eq!(output(&["query", "turn(C, ann)"]), (0, "no\n".into()));
    assert_eq!(output(&["query", "turn(C, ann)", "--json"]), (0, String::new()));
    assert_eq!(output(&["query", "open(_, _, _, add(_, _, X), _)", "--json"]), (0, "{\"X\":{\"pay\":[1.5]}}\n".into()));
    assert_eq!(output(&["query", "trun(C, ann)"]).0, 2);
}

#[test]
fn csv_tells_text_from_numbers_and_from_formulas() {
    let goal = r#"X in ["007", 7, -7, "-7", " =1+1", "a,\"b\"\n", null, f(1)], N = 1.50"#;
    let rows = ["X,N", "null", "-7", "7", "\"' =1+1\"", "\"'-7\"", "\"007\"", "\"a,\"\"b\"\"\n\"", r#""{""f"":[1]}""#];
    let wanted: String =
        rows.iter().map(|row| if *row == "X,N" { "X,N\n".into() } else { format!("{row},1.5\n") }).collect();
    assert_eq!(output(&["query", goal, "--csv"]).1, wanted);
    assert_eq!(output(&["query", "1 > 2", "--csv"]).1, "holds\nfalse\n");
}

#[test]
fn a_query_can_read_history_as_all_or_as_one() {
    let goal = "N = count { said(_, _, _, _, _, _) }";
    assert_eq!(output(&["query", goal]).1, "N = 2\n");
    assert_eq!(output(&["query", goal, "--as", "ann"]).1, "N = 1\n");
}

#[test]
fn a_listed_move_is_a_line_that_run_takes() {
    let moves: serde_json::Value = serde_json::from_str(&output(&["moves", "bob", "--json"]).1).unwrap();
    let acceptance = moves["must"][0]["moves"][0].to_string();
    let (status, step) = output(&["what-if", &acceptance, "--json"]);
    assert_eq!(status, 0);
    assert!(step.contains(r#""action":{"pay":[1.5]},"among":["ann","bob"],"by":["3"]"#), "{step}");
    assert_eq!(output(&["what-if", "bob -> ann: accept add(bob, ann, pay(2))"]).0, 1);
}

#[test]
fn an_overdue_reply_is_a_finding() {
    assert_eq!(spondeo(&["run", "--quiet", "-"], OFFER).status, 0);
    assert_eq!(spondeo(&["run", "--quiet", "-"], format!("{OFFER}time 5")).status, 1);
}

#[test]
fn the_profile_lists_each_rules_work_and_plan() {
    let files = folder(&[("r.dl", "e(1, 2). e(2, 3).\np(X, Y) :- e(X, Y).\np(X, Z) :- p(X, Y), e(Y, Z).")]);
    let ran = spondeo_in(files.path(), &["query", "p(1, Z)", "--rules", "r.dl", "--profile"], "");
    assert_eq!(ran.stdout, "Z = 2\nZ = 3\n");
    assert!(ran.stderr.contains("r.dl:3") && ran.stderr.contains("e(Y, Z)"), "{}", ran.stderr);
}

#[test]
fn lowered_rules_behave_as_the_declarations_do() {
    let files = folder(&[("lowered.dl", &spondeo(&["lower", "contract_net"], "").stdout)]);
    let lowered = files.path().join("lowered.dl");
    for case in ["awarded", "bid_without_call", "counter_swaps_task"] {
        let log = format!("tests/conformance/contract_net/{case}.jsonl");
        let run = |rules| spondeo(&["run", "--json", "--rules", rules, &log], "").stdout;
        assert_eq!(run(lowered.to_str().unwrap()), run("contract_net"));
    }
}
