//! Each log under `tests/conformance/RULES/` gives the steps in the `.expected` file beside it.

use std::collections::BTreeMap;
use std::fs;

use serde_json::value::RawValue;
use spondeo::Value;

use crate::chatter::SHIPPED;
use crate::common::{project, spondeo};

type Fields = BTreeMap<String, Box<RawValue>>;

/// What the cases fix about a step. The order of lists does not count.
fn essence(line: &str) -> [Vec<Vec<Value>>; 4] {
    let step: Fields = serde_json::from_str(line).unwrap();
    let chosen = |item: &Fields, keys: &[&str]| -> Vec<Value> {
        keys.iter().map(|&key| serde_json::from_str(item[key].get()).unwrap()).collect()
    };
    let sorted = |list: &str, keys: &[&str]| {
        let items: Vec<Fields> = serde_json::from_str(step[list].get()).unwrap();
        let mut items: Vec<_> = items.iter().map(|item| chosen(item, keys)).collect();
        items.sort();
        items
    };
    let [added, deleted] = ["added", "deleted"].map(|it| sorted(it, &["debtor", "creditor", "action", "among", "by"]));
    let head = chosen(&step, &["seq", "conversation", "turn", "ended"]);
    [vec![head], added, deleted, sorted("violations", &["point", "code"])]
}

#[test]
fn every_case_gives_its_expected_steps_and_status() {
    let mut cases = 0;
    for rules in SHIPPED {
        let files = fs::read_dir(project("tests/conformance").join(rules)).unwrap().map(|entry| entry.unwrap().path());
        for log in files.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")) {
            let expected: Vec<_> =
                fs::read_to_string(log.with_extension("expected")).unwrap().lines().map(essence).collect();
            let ran = spondeo(&["run", "--json", "--rules", rules, log.to_str().unwrap()], "");
            assert_eq!(ran.stdout.lines().map(essence).collect::<Vec<_>>(), expected, "{}", log.display());
            let has_violation = expected.iter().any(|[.., violations]| !violations.is_empty());
            assert_eq!(ran.status, i32::from(has_violation), "{}", log.display());
            cases += 1;
        }
    }
    assert_eq!(cases, 62);
}
