//! Scenarios whose rules have timers.

use serde_json::Value as Json;
use spondeo::verify::{Budget, Report, Scenario};

use crate::common::{folder, spondeo_in};
use crate::{failed, verify_in};

/// A job that is agreed lapses after a delay.
fn lapsing(delay: u32, more: &str) -> String {
    format!(
        "import pfp.
         plays(m, boss). plays(a, hand). topic(m, A, add(A, m, go)) :- plays(A, hand).
         kind lasting = go. bound(counters, 0).
         state due(Conversation, Debtor, Time).
         timer lapses for due at Time.
         history lapsed(Debtor).
         +due(C, D, T + {delay}) :- agreed(add(D, _, go)), between(C, _, _, _), now(T).
         +lapsed(D) :- lapses(_, D, _).
         @policy(\"lapse\")
         -commitment(C, Among, D, m, go) :- lapses(C, D, _), commitment(C, Among, D, m, go).
         {more}"
    )
}

const NEVER_LAPSES: &str = "never(\"a job lapses\") :- due(_, D, _), not commitment(_, _, D, m, go).";

fn verified(scenario: &str, arguments: &[&str]) -> (Json, tempfile::TempDir) {
    let files = folder(&[("s.dl", scenario)]);
    (verify_in(files.path(), &[&["s.dl", "--counterexample", "out.conv"], arguments].concat()).1, files)
}

fn counterexample(files: &tempfile::TempDir) -> String {
    std::fs::read_to_string(files.path().join("out.conv")).unwrap()
}

#[test]
fn the_clock_moves_to_a_timer_and_the_counterexample_replays() {
    for bound in [["--deadlines", "3"], ["--bound", "clock=3"]] {
        let (report, files) = verified(&lapsing(3, NEVER_LAPSES), &bound);
        assert_eq!(failed(&report), ["never"]);
        assert!(counterexample(&files).ends_with("accept add(a, m, go)\ntime 3\n"), "{}", counterexample(&files));
        let goal = "due(_, D, T), lapsed(D), not commitment(_, _, D, m, go)";
        assert_eq!(spondeo_in(files.path(), &["query", goal, "--log", "out.conv"], "").stdout, "D = a, T = 3\n");
    }
}

#[test]
fn a_timer_beyond_the_bounds_is_never_plainly_verified() {
    let (report, files) = verified(&lapsing(3, &format!("{NEVER_LAPSES} dispensable(lapse).")), &["--deadlines", "2"]);
    assert_eq!((&report["outcome"], &report["unfired_timer"]), (&"incomplete".into(), &3.into()));
    assert!(report["checks"].as_array().unwrap().iter().all(|check| check["result"] == "undecided"), "{report}");
    let ran = spondeo_in(files.path(), &["verify", "s.dl"], "");
    assert!(ran.status == 2 && ran.stderr.contains("lapses(main, a, 3) is set for time 3"), "{ran:?}");

    // It fires if the job is agreed at time 0, and not if at time 1.
    let (report, files) = verified(&lapsing(1, "bound(clock, 1)."), &[]);
    assert_eq!((&report["outcome"], &report["unfired_timer"]), (&"verified_up_to_clock".into(), &2.into()));
    let ran = spondeo_in(files.path(), &["verify", "s.dl"], "");
    assert!(ran.status == 0 && ran.stdout.contains("verified only until the clock stops"), "{ran:?}");
}

#[test]
fn the_clock_is_unbounded_only_if_it_has_a_last_stop() {
    let files = folder(&[("s.dl", &lapsing(3, "bound(clock, unbounded)."))]);
    let stderr = spondeo_in(files.path(), &["verify", "s.dl"], "").stderr;
    assert!(stderr.contains("cannot be `unbounded`") && stderr.contains("s.dl:7:"), "{stderr}");

    let fixed = lapsing(0, NEVER_LAPSES).replace("T + 0", "86400");
    let (report, files) = verified(&fixed, &["--bound", "clock=unbounded"]);
    assert_eq!(failed(&report), ["never"]);
    assert!(counterexample(&files).contains("time 86400\n") && report["states"].as_u64() < Some(20), "{report}");
}

#[test]
fn a_timer_that_is_due_at_once_is_part_of_the_utterance() {
    let (report, _) =
        verified(&lapsing(0, "never(\"a job is held\") :- commitment(_, _, _, m, go). dispensable(go)."), &[]);
    assert_eq!(report["outcome"], "verified", "{report}");
    let (report, files) = verified(&lapsing(0, NEVER_LAPSES), &[]);
    assert!(failed(&report).contains(&"never"));
    assert!(!std::fs::read_to_string(files.path().join("out.conv")).unwrap_or_default().contains("time"));
}

#[test]
fn a_timer_on_the_way_to_a_deadline_fires_first() {
    let reminder = "state bell(Time). bell(1). timer rings for bell at Time. -bell(T) :- rings(T).
                    never(\"the bell is missed\") :- bell(T), now(Now), Now >= T. possible(late) :- now(2).";
    assert_eq!(
        verified(&lapsing(0, &format!("{reminder} dispensable(go).")), &["--deadlines", "2"]).0["outcome"],
        "verified"
    );
}

#[test]
fn a_timer_that_fails_or_never_ends_fails_evaluation() {
    let failing = "-due(C, D, T) :- lapses(C, D, T), T > D.";
    let endless = "+due(C, D, T - 1) :- lapses(C, D, T).";
    for (delay, rule, cause) in
        [(1, failing, "cannot compare"), (0, failing, "cannot compare"), (0, endless, "`timers`")]
    {
        let scenario = lapsing(delay, &format!("{rule} dispensable(lapse). dispensable(go)."));
        let (report, files) = verified(&scenario, &["--bound", "clock=1", "--limit", "timers=500"]);
        assert_eq!(failed(&report), ["evaluation"]);
        assert!(report.to_string().contains(cause), "{report}");
        assert_eq!(counterexample(&files).ends_with("time 1\n"), delay == 1);
        let drawn = spondeo_in(files.path(), &["diagram", "out.conv", "--limit", "timers=500"], "");
        assert!(drawn.stdout.contains("accept"), "{drawn:?}");
    }
}

#[test]
fn reading_a_history_of_ones_own_is_refused() {
    let files = folder(&[("s.dl", &lapsing(1, "never(again) :- lapsed(a)."))]);
    assert!(spondeo_in(files.path(), &["verify", "s.dl"], "").stderr.contains("this reads `lapsed`"));
}

#[test]
fn reuse_gives_the_same_graph_when_timers_tie_pairs_together() {
    let ties = [
        "",
        "-commitment(C, Among, D, m, go) :- lapses(C, _, _), commitment(C, Among, D, m, go). -open(C, m, D, Op, By) :- lapses(C, _, _), open(C, m, D, Op, By).",
        "state mark(D). +mark(D) :- lapses(_, D, _), open(_, m, Other, _, _), Other != D.",
        "+due(C, b, T) :- lapses(C, a, T), not open(C, m, b, _, _).",
    ];
    for delay in [0, 1] {
        let sizes = ties.map(|tie| {
            let files = folder(&[("s.dl", &lapsing(delay, &format!("plays(b, hand). bound(clock, 2). {tie}")))]);
            let scenario = Scenario::named(files.path().join("s.dl")).load().unwrap();
            let explore = |reuse| scenario.explore(Budget { reuse, ..Budget::default() }, |_| {}).unwrap().report();
            let [reused, plain] = [true, false].map(explore);
            assert_eq!(Report { trials: plain.trials, ..reused.clone() }, plain);
            assert!(reused.trials < plain.trials || !tie.is_empty());
            (plain.states, plain.transitions)
        });
        assert!(sizes[1..].iter().all(|size| *size != sizes[0]), "each tie has an effect: {sizes:?}");
    }
}
