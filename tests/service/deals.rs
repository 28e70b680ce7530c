//! Deals in a store: what the clock does to them, the record, and a change from `pfp`.

use serde_json::{Value, json};

use crate::common::NO_TWO_BREACHES;
use crate::harness::{Client, Site};

fn agree(service: &Client, [one, other]: [&str; 2], time: u32, operation: &str) -> u16 {
    service.say(&format!("{one} -> {other} at {time}: propose {operation}")).ok();
    service.say(&format!("{other} -> {one} at {time}: accept {operation}")).status
}

/// The incidents and outcomes in all of an agent's events so far, each with its time.
fn heard(service: &Client, agent: &str) -> Vec<String> {
    let count = service.events(&[("as", agent)]).start as usize;
    let mut heard = Vec::new();
    for event in service.events(&[("as", agent), ("after", "0")]).take(count) {
        let Some(report) = event.data.get(&event.kind) else { continue };
        for notice in report["notices"].as_array().into_iter().flatten() {
            let word = notice.get("incident").or(notice.get("outcome")).and_then(Value::as_str);
            heard.extend(
                word.map(|word| format!("{} {word} at {}", notice["action"].as_str().unwrap(), report["time"])),
            );
        }
    }
    heard
}

#[test]
fn both_parties_hear_once_of_what_happens_to_a_deal_across_restarts() {
    let site = Site::new(&[]);
    let serve = || site.serve(&["--rules", "deals", "--trust-times"]);
    let deal = "[add(bob, ann, haul, {due: 10, confirm_within: 5}), add(bob, ann, wash, {due: 20, optional: true}), \
        add(ann, bob, tip, {when: done(bob, ann, wash)}), add(bob, ann, sing)]";
    let service = serve();
    assert_eq!(agree(&service, ["ann", "bob"], 1, deal), 200);
    service.say("bob -> ann at 12: propose done(bob, ann, haul); propose done(bob, ann, sing)").ok();
    drop(service);
    let service = serve();
    service.say("ann -> bob at 13: reject done(bob, ann, sing)").ok();
    service.say("cy -> di at 30: inform hello").ok();
    drop(service);
    let all =
        ["haul breached at 10", "sing disputed at 13", "haul late at 17", "tip lapsed at 20", "wash expired at 20"];
    let service = serve();
    for party in ["ann", "bob"] {
        let (mut heard, mut all) = (heard(&service, party), all);
        heard.sort();
        all.sort();
        assert_eq!(heard, all);
    }
    assert!(heard(&service, "cy").is_empty());
}

#[test]
fn a_policy_reads_the_record_from_the_store() {
    let site = Site::new(&[("carriers.dl", NO_TWO_BREACHES)]);
    for (shipper, time, status) in [("ann", 10, 200), ("cy", 20, 200), ("di", 30, 422)] {
        let service = site.serve(&["--rules", "carriers.dl", "--trust-times"]);
        let haul = format!("add(bob, {shipper}, haul(l1), {{within: 5}})");
        assert_eq!(agree(&service, [shipper, "bob"], time, &haul), status);
    }
}

#[test]
fn a_store_of_format_1_changes_to_deals_and_its_commitments_go_on_as_active() {
    let (site, then) = crate::migration::fixture("crashed");
    site.output(&["change-rules", "--rules", "deals", "--apply"]);
    let service = site.serve(&["--trust-times"]);
    let client = |who: &str| service.with_token(then["tokens"][who].as_str().unwrap());
    let statuses = || client("--auditor").query("status(_, _, _, Creditor, _, Status, null)");
    assert_eq!(statuses(), json!([{"Creditor": "bob", "Status": "active"}, {"Creditor": "cy", "Status": "active"}]));
    client("bob").say("bob -> cy in last at 31: accept add(bob, cy, pay(9))").ok();
    client("bob").say("bob -> alice at 31: declare done(alice, bob, pay(80.25))").ok();
    assert_eq!(statuses(), json!([{"Creditor": "cy", "Status": "active"}]));
    assert_eq!(client("alice").query("record(alice, done, N)"), json!([{"N": 1}]));
}
