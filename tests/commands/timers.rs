//! Timers' steps in what the commands print.

use serde_json::{Value, json};

use crate::common::{Ran, folder, spondeo_in};
use crate::promises::{FIRED, PROMISE, PROMISES};

fn under_promises(arguments: &[&str], log: &str) -> Ran {
    spondeo_in(folder(&[("promises.dl", PROMISES)]).path(), &[arguments, &["--rules", "promises.dl"]].concat(), log)
}

#[test]
fn run_shows_a_timer_before_the_utterance_that_passes_its_time() {
    let log = format!("{PROMISE}\nalice -> bob at 12: inform hello\n");
    let ran = under_promises(&["run", "-"], &log);
    assert!(ran.status == 0 && ran.stdout.contains(&format!("\n\n{FIRED}\n2. alice -> bob at 12")), "{ran:?}");

    let json = under_promises(&["run", "-", "--json"], &log).stdout;
    let steps: Vec<Value> = json.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(steps.iter().map(|step| step.get("seq")).collect::<Vec<_>>(), [Some(&json!(1)), None, Some(&json!(2))]);
    assert_eq!((&steps[1]["time"], &steps[1]["gained"]), (&json!(10), &json!([{"missed": ["main", "bob", 8]}])));
}

#[test]
fn a_failed_timer_is_a_finding_and_stops_nothing() {
    let log = format!("bob -> alice: inform promise(much, 5)\n{PROMISE}\ntime 20\n");
    let [words, quiet, json] =
        [&[][..], &["--quiet"], &["--json"]].map(|how| under_promises(&[&["run", "-"], how].concat(), &log));
    assert_eq!([words.status, quiet.status, json.status], [1; 3]);
    assert!(words.stdout.contains("at 5: falls_due(main, bob, much, 5)\n   ! failed: "), "{words:?}");
    assert!(words.stdout.contains(FIRED) && words.stdout.ends_with(&quiet.stdout), "{words:?}");
    assert!(quiet.stdout.contains(", 1 timer failed\n   failed at 5: falls_due(main, bob, much, 5): "), "{quiet:?}");
    assert_eq!(json.stdout.matches(r#""error":"#).count(), 1);

    let asked = under_promises(&["query", "missed(_, _, Fine)", "--log", "-"], &log);
    assert!(asked.status == 0 && asked.stdout == "Fine = 8\n" && asked.stderr.contains("1 timer failed"), "{asked:?}");
}

#[test]
fn what_if_supposes_a_time() {
    assert_eq!(under_promises(&["what-if", "time 9", "time 10", "--log", "-"], PROMISE).stdout, FIRED);
    let failing = under_promises(&["what-if", "--json", "bob -> alice: inform promise(much, 0)"], "");
    assert!(failing.status == 1 && failing.stdout.lines().nth(1).unwrap().contains("error"), "{failing:?}");
}
