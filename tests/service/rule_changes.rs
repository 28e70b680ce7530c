//! New rules apply from now on: in a running service, and through an export.

use serde_json::json;

use crate::harness::Site;

const RECEIPT: &str = r#"import pfp.
state receipt(Conversation, Action).
public receipt.
+receipt(C, A) :- utterance(C, _, _, _), utters(_, inform(receipt(A)), _).
violation(P, no_receipt, "no") :- tries_accept(P, delete(_, _, A)), utterance(C, _, _, _), not receipt(C, A).
"#;

fn debt(amount: u32) -> [String; 4] {
    let said = [
        "a -> b id _: propose add",
        "b -> a id _: accept add",
        "a -> b id _: propose delete",
        "b -> a id _: accept delete",
    ];
    [0, 1, 2, 3].map(|it| format!("{}(a, b, pay({amount}))", said[it].replace('_', &format!("[{amount}, {it}]"))))
}

/// A debt that was paid with no receipt, then the rule that asks for one, then a debt that cannot be paid.
fn changed_while_serving() -> Site {
    let site = Site::new(&[("receipt.dl", RECEIPT)]);
    let service = site.serve(&[]);
    debt(1).iter().for_each(|said| _ = service.say(said).ok());
    assert_eq!(service.list("commitments"), [(); 0].map(|()| json!(null)));
    let preview = site.run(&["change-rules", "--rules", "receipt.dl"]);
    assert!(
        preview.status == 1 && preview.stdout.contains("gained: commitment(main, [a, b], a, b, pay(1))"),
        "{preview:?}"
    );

    site.output(&["change-rules", "--rules", "receipt.dl", "--apply"]);
    assert_eq!((service.list("commitments").len(), service.query("receipt(_, A)")), (0, json!([])));
    let answers = debt(2).map(|said| service.say(&said).status);
    assert_eq!(answers, [200, 200, 200, 422]);
    service.say("b -> a id r: inform receipt(pay(3))").ok();
    site
}

#[test]
fn a_running_service_takes_new_rules_and_does_not_judge_the_past_again() {
    let site = changed_while_serving();
    let service = site.serve(&[]);
    assert_eq!(service.query("commitment(_, _, a, b, pay(N))"), json!([{"N": 2}]));
    assert!(site.output(&["inspect"]).contains("rules from utterance 5: receipt.dl"));
}

#[test]
fn stranded_rows_are_named_and_stop_a_change_unless_they_are_dropped() {
    for is_running in [true, false] {
        let site = changed_while_serving();
        let _service = is_running.then(|| site.serve(&[]));
        assert!(site.run(&["change-rules", "--rules", "pfp"]).stdout.contains("stranded: receipt(main, pay(3))"));
        let refused = site.run(&["change-rules", "--rules", "pfp", "--apply"]);
        assert!(
            refused.status == 2 && refused.stderr.contains("receipt(main, pay(3)): add --drop-stranded"),
            "{refused:?}"
        );
        assert_eq!(site.output(&["inspect"]).lines().count(), 3);
        assert!(
            site.output(&["change-rules", "--rules", "pfp", "--apply", "--drop-stranded"])
                .contains("dropped: receipt(")
        );
        assert!(site.output(&["inspect"]).ends_with("rules from utterance 9: <pfp>\n"));
    }
}

#[test]
fn an_export_carries_its_rules_into_a_new_store_and_into_no_other() {
    let site = changed_while_serving();
    let exported = site.output(&["export"]);
    let import = |options: &[&str], log: &str| site.pipe(&[&["import", "-", "--store"], options].concat(), log);
    // An import that fails leaves the store new.
    assert_eq!(import(&["copy.db"], &format!("{exported}nonsense\n")).status, 2);
    assert_eq!(import(&["copy.db"], &exported).status, 0);
    assert_eq!(site.output(&["export", "--store", "copy.db"]), exported);
    assert!(import(&["copy.db"], &exported).stdout.contains("0 utterances imported"));
    let earlier_rules = exported.lines().next().unwrap();
    let new_utterance = r#"{"speaker":"a","addressee":"b","points":[]}"#;
    assert!(import(&["copy.db"], &format!("{earlier_rules}\n{new_utterance}\n")).stderr.contains("other rules"));

    drop(site.serve(&["--store", "other.db"]));
    for log in [exported.as_str(), "rules ask_time\n"] {
        assert!(import(&["other.db"], log).stderr.contains("never changes a store's rules"));
    }
    assert_eq!(import(&["other.db", "--rules", "deals"], &exported).status, 0);
    assert_eq!(site.output(&["inspect", "--store", "other.db"]).lines().count(), 2);
}

#[test]
fn a_store_keeps_the_data_that_its_rules_load() {
    let rules = "import pfp. load price(Item: text, Amount: number) from \"prices.csv\".";
    let site = Site::new(&[("prices.dl", rules), ("prices.csv", "item,amount\nbolt,1\n")]);
    site.serve(&["--rules", "prices.dl"]).say("a -> b id 1: inform hello").ok();
    std::fs::write(site.path("prices.csv"), "item,amount\nbolt,2\n").unwrap();
    let service = site.serve(&[]);
    assert_eq!(service.query("price(bolt, N)"), json!([{"N": 1}]));

    assert!(site.output(&["change-rules", "--rules", "prices.dl", "--apply"]).contains("edited: <data prices.csv>"));
    assert_eq!(service.query("price(bolt, N)"), json!([{"N": 2}]));
    std::fs::remove_file(site.path("prices.csv")).unwrap();
    let replayed = crate::common::spondeo(&["query", "price(bolt, N)", "--log", "-"], site.output(&["export"]));
    assert_eq!(replayed.stdout, "N = 2\n", "{replayed:?}");
}
