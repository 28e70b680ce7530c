//! Stores that earlier builds wrote. The fixtures are never made again.
//!
//! Beside each of format 1 is what the first release answered: to each post, and to each token's reads.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::common::project;
use crate::harness::{BINARY, Site};
use crate::timers::outline;

/// One was left by `kill -9`, with commits only in its WAL. The rules of the other were changed to refuse its past.
const FIXTURES: [&str; 2] = ["crashed", "changed"];

pub fn fixture(name: &str) -> (Site, Value) {
    let (site, source) =
        (Site::on_file(&[]), |suffix: &str| project(&format!("tests/service/fixtures/format_1_{name}.{suffix}")));
    for suffix in ["db", "db-wal"].into_iter().filter(|suffix| source(suffix).exists()) {
        std::fs::copy(source(suffix), site.path(&format!("spondeo.{suffix}"))).unwrap();
    }
    (site, serde_json::from_slice(&std::fs::read(source("json")).unwrap()).unwrap())
}

fn format(site: &Site) -> u32 {
    spondeo::internal::Archive::open(site.path("spondeo.db")).unwrap().format()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// An answer without the fields that items of lists have gained since the first release.
fn without_later_fields(mut answer: Value) -> Value {
    for list in ["commitments", "proposals", "must"] {
        let items = answer.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        items.for_each(|item| item.as_object_mut().unwrap().retain(|name, _| name != "handle" && name != "due"));
    }
    answer
}

fn assert_served_as_before(site: &Site, then: &Value) {
    let service = site.serve(&["--trust-times"]);
    let client = |who: &str| service.with_token(text(&then["tokens"][who]));
    for (who, view) in then["views"].as_object().unwrap() {
        for (path, answer) in view["gets"].as_object().unwrap() {
            assert_eq!(without_later_fields(client(who).get(path, &[]).ok()), *answer, "{who} {path}");
        }
        let events = view["events"].as_array().unwrap();
        let found = client(who).events(&[("after", "0")]).take(events.len());
        assert_eq!(found.map(|it| json!({"id": it.id, "kind": it.kind, "data": it.data})).collect::<Vec<_>>(), *events);
        assert_eq!(client(who).events(&[]).start, events.len() as u64);
    }
    for post in then["posts"].as_array().unwrap() {
        let retry = client(text(&post["speaker"])).post("/v1/utterances", text(&post["body"]));
        assert_eq!((retry.ok(), retry.headers.contains_key("idempotent-replayed")), (post["answer"].clone(), true));
    }
    client("eve").get("/v1/history", &[]).fails(401, "unauthorized");
}

#[test]
fn a_migrated_store_gives_every_answer_that_it_gave() {
    for name in FIXTURES {
        let (site, then) = fixture(name);
        // The second time it starts from what a crash left of the migrated store.
        (0..2).for_each(|_| assert_served_as_before(&site, &then));
        assert_eq!(site.output(&["inspect"]), text(&then["inspect"]).replace("format 1", "format 2"));
    }
}

#[test]
fn commands_that_only_read_leave_the_format_as_it_is() {
    for name in FIXTURES {
        let (site, then) = fixture(name);
        assert_eq!(site.output(&["inspect"]), text(&then["inspect"]));
        let exported = site.output(&["export"]);
        let (rules, log) = exported.split_once('\n').unwrap();
        assert_eq!((rules.contains("limit.dl"), log), (name == "changed", text(&then["export"])));
        let held = site.pipe(&["query", "--json", "--log", "-", "commitment(C, G, D, E, A)"], &exported).stdout;
        assert_eq!(
            held.lines().count(),
            then["views"]["--auditor"]["gets"]["/v1/commitments"]["commitments"].as_array().unwrap().len()
        );
        assert!(site.run(&["change-rules", "--rules", "ask_time"]).stdout.contains("over 8 utterances"));
        site.output(&["backup", "copy.db"]);
        assert_eq!((format(&site), site.output(&["export", "--store", "copy.db"])), (1, exported));
    }
}

#[test]
fn a_store_is_not_migrated_under_a_running_service_but_its_tokens_can_be_changed() {
    let (site, then) = fixture("crashed");
    let lock = std::fs::File::create(site.path("spondeo.db-lock")).unwrap();
    lock.lock().unwrap();
    for command in [&["import", "-"][..], &["change-rules", "--rules", "ask_time", "--apply"]] {
        assert!(site.run(command).stderr.contains("another process is writing"));
    }
    let dan = site.token("dan");
    site.output(&["token", "revoke", "cy"]);
    assert_eq!(format(&site), 1);
    drop(lock);
    let service = site.serve(&[]);
    service.with_token(&dan).get("/v1/history", &[]).ok();
    service.with_token(text(&then["tokens"]["cy"])).get("/v1/history", &[]).fails(401, "unauthorized");
}

#[test]
fn the_same_rules_option_still_opens_a_store_whose_built_ins_have_changed_since() {
    let limit = "import pfp.\n\nviolation(P, too_dear, f\"{Sum} is over 50\") :- tries_accept(P, add(_, _, pay(Sum))), Sum > 50.\n";
    for (name, same, other) in [("crashed", "pfp", "limit.dl"), ("changed", "limit.dl", "pfp")] {
        let (site, _) = fixture(name);
        std::fs::write(site.path("limit.dl"), limit).unwrap();
        let before = site.output(&["export"]);
        assert!(site.run(&["import", "-", "--rules", other]).stderr.contains("other rules"));
        assert_eq!(format(&site), 1);
        site.output(&["import", "-", "--rules", same]);
        assert_eq!((format(&site), site.output(&["export"])), (2, before));
    }
}

/// The shim kills the process at its first write or sync, then in another run at its second, and so on to the last.
#[cfg(target_os = "linux")]
#[test]
fn a_kill_at_any_write_of_a_migration_loses_nothing() {
    let Some(shim) = crate::harness::fault_shim() else { return };
    let (original, then) = fixture("crashed");
    let contents = |site: &Site| {
        let (archive, mut log) = (spondeo::internal::Archive::open(site.path("spondeo.db")).unwrap(), Vec::new());
        archive.verify().unwrap();
        archive.export::<Box<dyn std::error::Error>>(&mut log).unwrap();
        (log, archive.tokens().unwrap(), archive.editions().unwrap())
    };
    let (expected, mut formats) = (contents(&original), Vec::new());
    for count in 1.. {
        let (site, _) = fixture("crashed");
        let mut import = Command::new(BINARY);
        import.args(["import", "-"]).current_dir(site.path("")).stdin(Stdio::null()).stdout(Stdio::null());
        if import.env("LD_PRELOAD", &shim).env("KILL_AT_WRITE", count.to_string()).status().unwrap().success() {
            break;
        }
        formats.push(format(&site));
        assert!(contents(&site) == expected, "write {count}");
        if count % 30 == 0 {
            assert_served_as_before(&site, &then);
        }
    }
    assert!(formats.is_sorted() && formats.contains(&1) && formats.contains(&2), "{formats:?}");
}

/// It has every kind of record, some before its snapshot and its index and some after. So this fails if a change to
/// the JSON of a record, to the dictionary or to the numbering of events would misread what users have stored.
#[test]
fn a_store_of_format_2_still_works() {
    let site = Site::on_file(&[]);
    std::fs::copy(project("tests/service/fixtures/format_2.db"), site.path("spondeo.db")).unwrap();
    assert!(site.output(&["inspect"]).starts_with("format 2, undamaged: 3 utterances, 1 token in force"));
    let service = site.serve(&["--trust-times"]);
    let auditor = service.with_token(include_str!("fixtures/format_2.token").trim());
    assert_eq!(auditor.query("missed(C, ann, gus, T)"), json!([{"C": "job", "T": 5}, {"C": "main", "T": 26}]));
    let all = ["step", "turn", "overdue", "update missed", "step", "update", "step", "update missed"];
    assert_eq!(outline(&auditor, &[]), all);
    assert_eq!(outline(&auditor, &[("as", "gus")]), ["update missed", "update notice", "update missed"]);
}
