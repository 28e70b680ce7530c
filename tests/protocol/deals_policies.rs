//! Users' policies beside `deals`: those written for plain operations, and those that read the record.

use spondeo::{Dropped, Engine, Limits, Rules};

use crate::common::{NO_TWO_BREACHES, ask, engine, project, say};

/// `one` proposes the operation to `other`, who accepts it. Gives the codes of the violations.
fn agree(engine: &mut Engine, [one, other]: [&str; 2], operation: &str) -> Vec<String> {
    let steps = say(engine, &format!("{one} -> {other}: propose {operation}\n{other} -> {one}: accept {operation}"));
    let mut codes: Vec<_> = steps.iter().flat_map(|step| &step.violations).map(|it| it.code.to_string()).collect();
    codes.dedup();
    codes
}

fn spending_limit() -> Engine {
    let guide = std::fs::read_to_string(project("docs/authoring.md")).unwrap();
    let (_, last_version) = guide.rsplit_once("```prolog file=limit.dl\n").unwrap();
    engine(last_version.split_once("```").unwrap().0)
}

#[test]
fn the_guides_spending_limit_is_not_passed_by_any_form() {
    for parties in [["shop", "alice"], ["alice", "shop"]] {
        let mut engine = spending_limit();
        let order = "[add(shop, alice, send, {due: 9}), add(alice, shop, pay(a, 60), {when: done(shop, alice, send)})]";
        assert!(agree(&mut engine, parties, order).is_empty());
        for too_much in [
            "[add(alice, shop, pay(b, 30)), add(alice, shop, pay(c, 30))]",
            "[add(alice, shop, pay(b, 50)), add(shop, alice, pay(b, 50))]",
            "add(alice, shop, pay(b, 50), {within: 5})",
            "add(alice, shop, pay(b, 50), {optional: true})",
            "add(alice, shop, pay(b, 50), {when: breached(shop, alice, send)})",
            "[delete(alice, shop, pay(a, 60)), add(alice, shop, pay(a, 60)), add(alice, shop, pay(b, 50))]",
            "[delete(alice, shop, pay(a, 60)), add(alice, shop, pay(a, 160))]",
        ] {
            assert_eq!(agree(&mut engine, parties, too_much), ["over_limit"], "{too_much}");
        }
        let negative = "[add(alice, shop, pay(b, -50)), add(alice, shop, pay(c, 10))]";
        assert_eq!(agree(&mut engine, parties, negative), ["bad_input", "no_open_proposal"]);
        // New terms count once, and a leg that fits is taken.
        let fits = "[delete(alice, shop, pay(a, 60)), add(alice, shop, pay(a, 60)), add(alice, shop, pay(b, 40))]";
        assert!(agree(&mut engine, parties, fits).is_empty());
        assert_eq!(ask(&mut engine, "Owed = sum { N : commitment(_, _, alice, _, pay(_, N)) }"), ["Owed = 100"]);
    }
}

#[test]
fn the_record_counts_each_kind_and_an_agent_sees_only_its_own_dealings() {
    let mut engine = engine("import deals.");
    agree(&mut engine, ["cy", "bob"], "add(bob, cy, x, {due: 5})");
    let deal = "[add(bob, ann, a), add(bob, ann, b), add(bob, ann, c, {due: 5}), add(bob, ann, d, {optional: true}), \
        add(bob, ann, e), add(bob, ann, f)]";
    agree(&mut engine, ["ann", "bob"], deal);
    agree(&mut engine, ["bob", "ann"], "[done(bob, ann, a), done(bob, ann, b), delete(bob, ann, f)]");
    say(
        &mut engine,
        "bob -> ann at 6: declare delete(bob, ann, d); propose done(bob, ann, e)
        ann -> bob: declare done(bob, ann, c); reject done(bob, ann, e)",
    );
    let record = |engine: &mut Engine, reader: Option<&str>, agent: &str| {
        let mut view = if let Some(reader) = reader { engine.seen_by(reader) } else { engine.view() };
        let rows = view.query(&format!("record({agent}, Kind, Count), Count > 0")).unwrap().to_rows();
        rows.iter().map(|row| format!("{} {}", row[1], row[0])).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(record(&mut engine, None, "bob"), "2 breached, 1 cancelled, 1 disputed, 2 done, 1 late");
    assert_eq!(record(&mut engine, None, "ann"), "1 disputed");
    assert_eq!(record(&mut engine, Some("ann"), "bob"), "1 breached, 1 cancelled, 1 disputed, 2 done, 1 late");
    assert_eq!(record(&mut engine, Some("cy"), "bob"), "1 breached");
    assert_eq!(record(&mut engine, Some("cy"), "ann"), "");
}

#[test]
fn a_policy_reads_the_record_with_no_history_kept() {
    let mut engine = Engine::with(&Rules::from_text(NO_TWO_BREACHES).unwrap(), Limits::default(), Dropped).unwrap();
    let empty = serde_json::to_string(&engine.snapshot().state).unwrap();
    agree(&mut engine, ["ann", "zed"], "add(zed, ann, sing)");
    agree(&mut engine, ["ann", "zed"], "delete(zed, ann, sing)");
    assert_eq!(serde_json::to_string(&engine.snapshot().state).unwrap(), empty);
    assert!(!serde_json::to_string(&engine.snapshot()).unwrap().contains("sing"), "a discharge is kept nowhere");
    for (shipper, time) in [("ann", 10), ("cy", 20)] {
        let haul = format!("add(bob, {shipper}, haul(l1), {{due: {time}}})");
        assert!(agree(&mut engine, [shipper, "bob"], &haul).is_empty());
        engine.advance(time).unwrap();
    }
    assert_eq!(agree(&mut engine, ["bob", "di"], "[add(bob, di, haul(l2)), add(di, bob, pay)]"), ["unreliable"]);
    assert!(agree(&mut engine, ["zed", "di"], "add(zed, di, haul(l2))").is_empty());
}
