//! Each kind of failure: a rule file is broken, the fault is caught, and its counterexample replays.

use spondeo::internal::BUILT_INS;
use spondeo::{Engine, Rules};
use tempfile::TempDir;

use crate::common::{ask, folder, say, spondeo_in};
use crate::{TIGHT, asking, failed, verify_in};

/// A copy of the built-in rules with one edit, and a scenario `s.dl`.
fn edited(file: &str, old: &str, new: &str, scenario: &str) -> TempDir {
    let files = folder(&[("s.dl", scenario)]);
    for (name, text) in BUILT_INS {
        assert!(name != file || text.contains(old), "{file} no longer has `{old}`");
        let text = if name == file { text.replace(old, new) } else { text.to_owned() };
        std::fs::write(files.path().join(format!("{name}.dl")), text).unwrap();
    }
    files
}

fn with_policy(rules: &str) -> TempDir {
    folder(&[("s.dl", &asking(rules))])
}

/// Checks that `kind` is the first failure, and that its counterexample has this many messages and replays clean.
/// Gives an engine in the state that it leads to.
fn caught(files: &TempDir, arguments: &[&str], kind: &str, messages: u64) -> Engine {
    std::fs::create_dir(files.path().join("out")).unwrap();
    let (status, report) = verify_in(files.path(), &[arguments, &["--counterexample", "out/found.conv"]].concat());
    assert_eq!((status, failed(&report).first()), (1, Some(&kind)), "{report:#}");
    assert!(kind != "deadlock" || report["checks"][2]["result"] != "holds", "a stuck agent has no move");
    let ran = spondeo_in(files.path(), &["run", "out/found.conv"], "");
    assert!(ran.status == 0 && ran.stdout.contains(", 0 violations"), "{ran:?}");

    let transcript = std::fs::read_to_string(files.path().join("out/found.conv")).unwrap();
    let rules = transcript.lines().find_map(|line| line.strip_prefix("rules ")).unwrap();
    let mut engine = Engine::new(&Rules::load([serde_json::from_str::<String>(rules).unwrap()]).unwrap()).unwrap();
    say(&mut engine, &transcript);
    assert_eq!(engine.seq(), messages, "{transcript}");
    engine
}

#[test]
fn deadlock() {
    let files = with_policy(
        r#"violation(P, no, "no") :- tries_propose(P, delete(_, _, _), _). bound(counters, 0). bound(proposals, 1)."#,
    );
    let mut engine = caught(&files, &["s.dl"], "deadlock", 2);
    assert_eq!(ask(&mut engine, "turn(main, A)"), ["A = bob"]);
    assert!(
        engine.view().moves("bob", None).unwrap().all().all(|way| !way.holes.is_empty()),
        "only templates are left"
    );
}

#[test]
fn livelock() {
    let rules = r#"violation(P, no, "no") :- tries_accept(P, delete(_, _, _)). bound(refusals, unbounded)."#;
    let mut engine = caught(&with_policy(rules), &["s.dl"], "livelock", 2);
    assert_eq!(ask(&mut engine, "obligation(main, A, get_time)"), ["A = bob"]);
}

#[test]
fn nobody_has_the_turn() {
    let files = edited(
        "pfp",
        "turn(C, Agent) :- expected(C, _, Agent, _).",
        "turn(C, Agent) :- expected(C, _, Agent, reply(_)).",
        &asking(""),
    );
    let mut engine = caught(&files, &["s.dl"], "turn_taking", 2);
    assert_eq!((ask(&mut engine, "turn(_, A)").len(), ask(&mut engine, "ongoing(C)").len()), (0, 1));
}

#[test]
fn the_agent_whose_turn_it_is_has_no_move() {
    let gagged = r#"violation(P, gagged, "no") :- utters(P, _, _), between(C, bob, _, _), open(C, alice, bob, _, _)."#;
    let mut engine = caught(&with_policy(gagged), &["s.dl"], "turn_taking", 1);
    assert_eq!(ask(&mut engine, "turn(main, A)"), ["A = bob"]);
}

#[test]
fn a_commitment_outlives_the_activity_unless_it_is_declared() {
    let unreported = |more| edited("ask_time", "reported action", "action", &asking(more));
    let mut engine = caught(&unreported(""), &["s.dl"], "left_over", 2);
    assert_eq!(ask(&mut engine, "commitment(_, _, _, _, A), not ongoing(_)"), ["A = get_time"]);
    let declared = unreported(r#"kind lasting = get_time. dispensable("4"). dispensable("5")."#);
    assert_eq!(verify_in(declared.path(), &["s.dl"]).0, 0);
}

#[test]
fn execution_without_an_evaluated_bid() {
    let files = edited("contract_net", "with discharge evaluate(Task, Bid).", "choose Task, Bid.", "");
    let arguments =
        [&["contract_net", "--rules", "contract_net.dl", "--points", "3", "--bound", "proposals=2"], &TIGHT[..]]
            .concat();
    let mut engine = caught(&files, &arguments, "never", 2);
    assert_eq!(ask(&mut engine, "commitment(_, _, Debtor, _, execute(_, _))"), ["Debtor = bidder"]);
}

#[test]
fn a_property_of_every_end() {
    let told = "state told(A).\n+told(A) :- agreed(delete(_, A, get_time)).\nat_end(\"alice is told\") :- told(alice).";
    let mut engine = caught(&with_policy(told), &["s.dl"], "at_end", 2);
    assert!(ask(&mut engine, "told(_)").is_empty() && ask(&mut engine, "ongoing(_)").is_empty());
}

#[test]
fn what_should_be_possible_is_not() {
    let possible = "possible(\"bob asks\") :- open(_, bob, alice, add(_, _, _), _).";
    assert_eq!(verify_in(with_policy(possible).path(), &["s.dl"]).0, 0);
    let files = with_policy(&format!(
        "{possible}\nviolation(P, no, no) :- tries_propose(P, add(_, _, _), _), between(_, bob, _, _)."
    ));
    let (status, report) = verify_in(files.path(), &["s.dl"]);
    assert_eq!((status, failed(&report)), (1, vec!["possible"]));
}

#[test]
fn actions_and_policies_that_no_run_reaches() {
    let files = edited(
        "contract_net",
        "with discharge evaluate(Task, Bid).",
        "with discharge evaluate(Task, Bid). with inform bid(Task, Bid).",
        "",
    );
    let (status, report) =
        verify_in(files.path(), &[&["contract_net", "--rules", "contract_net.dl"], &TIGHT[..]].concat());
    assert_eq!((status, failed(&report)), (1, vec!["unreached", "possible"]));
    assert_eq!(report["unreached"], serde_json::json!(["execute", "perform_task", "receive_result", "1B", "2C"]));

    let files =
        with_policy("state fined(A).\n@policy(\"fine\")\n+fined(A) :- between(_, A, _, _), agreed(add(_, _, shout)).");
    let (status, report) = verify_in(files.path(), &["s.dl"]);
    assert_eq!((status, failed(&report), &report["unreached"][0]), (1, vec!["unreached"], &serde_json::json!("fine")));
}

#[test]
fn a_less_able_agent_cannot_finish() {
    let rules = r#"
        state haggled(Op).
        +haggled(Op) :- utters(_, counter(Op, _), _).
        violation(P, no, "a counter is not refused") :-
            utters(P, reject(Op), _), haggled(Op), between(C, Speaker, Addressee, _), open(C, Addressee, Speaker, Op, _),
            Op = add(_, _, _)."#;
    let mut engine = caught(&with_policy(rules), &["s.dl"], "less_able", 2);
    assert_eq!(ask(&mut engine, "haggled(Op), open(_, _, _, Op, _)").len(), 1);
}

#[test]
fn a_rule_that_fails_on_a_value() {
    let files = with_policy(r#"violation(P, big, "too big") :- tries_accept(P, delete(_, _, Action)), Action > 3."#);
    let (status, report) = verify_in(files.path(), &["s.dl"]);
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["kind"] == "evaluation").unwrap();
    let transcript = check["counterexample"].as_str().unwrap();
    for command in ["run", "diagram"] {
        let ran = spondeo_in(files.path(), &[command, "-"], transcript);
        assert!(status == 1 && ran.status == 0 && ran.stdout.contains("get_time"), "{ran:?}");
    }
    let (before, failing) = transcript.rsplit_once("% ").unwrap();
    let ran = spondeo_in(files.path(), &["run", "-"], format!("{before}{failing}"));
    assert!(ran.status == 2 && ran.stderr.contains("cannot compare"), "{ran:?}");
}

#[test]
fn an_utterance_that_no_move_offers_is_still_found() {
    let files = with_policy(
        "bound(points, 2).\nstate both(Op).\n+both(Op) :- utters(_, reject(Op), _), utters(_, propose(Op), _).\nnever(both) :- both(_).",
    );
    caught(&files, &["s.dl"], "never", 2);
}

#[test]
fn a_counterexample_lets_time_pass() {
    let files = with_policy("bound(deadlines, 1).\nnever(late) :- overdue(_, _, _, _).");
    assert_eq!(spondeo_in(files.path(), &["verify", "s.dl", "--counterexample", "late.conv"], "").status, 1);
    assert!(spondeo_in(files.path(), &["run", "-q", "late.conv"], "").stdout.contains("1 reply overdue"));
}
