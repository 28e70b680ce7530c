//! Pages: each item once, whatever its size, and the same items as a list that is worked out afresh.

use serde_json::{Value, json};
use spondeo::store::Store;
use spondeo::{Filter, Limits};

use crate::common;
use crate::harness::{Client, Site};

/// Reads all of some lists, and hands each page's items to `meanwhile`.
fn paged(
    client: &Client,
    path: &str,
    lists: &[&str],
    query: &[(&str, &str)],
    meanwhile: impl Fn(&Value),
) -> Vec<Value> {
    let (mut items, mut after) = (Vec::new(), None::<String>);
    loop {
        let query: Vec<_> = query.iter().copied().chain(after.as_deref().map(|after| ("after", after))).collect();
        let page = client.get(path, &query).ok();
        items.extend(lists.iter().flat_map(|list| page[list].as_array().unwrap()).inspect(|it| meanwhile(it)).cloned());
        let Some(next) = page["next"].as_str() else { return items };
        assert!(next.len() < 4000, "{next}");
        after = Some(next.into());
    }
}

#[test]
fn items_with_long_keys_are_each_given_once_while_the_list_shrinks() {
    let goal = ("goal", "open(_, _, ann, Op, _)");
    for (path, list, more, operation) in [
        ("/v1/proposals", "proposals", None, "/operation"),
        ("/v1/moves", "must", None, "/act/reply/0"),
        ("/v1/query", "answers", Some(goal), "/Op"),
    ] {
        let site = Site::new(&[]);
        let service = site.serve(&[]);
        for number in 0..8 {
            service.say(&format!("cy -> ann: propose add(ann, cy, [{}, {number}])", "x".repeat(3000))).ok();
        }
        let accept = |item: &Value| {
            let points = json!([{"accept": item.pointer(operation)}]);
            service
                .post("/v1/utterances", json!({"speaker": "ann", "addressee": "cy", "points": points}).to_string())
                .ok();
        };
        let query: Vec<_> = [("as", "ann"), ("limit", "3")].into_iter().chain(more).collect();
        assert_eq!(paged(&service, path, &[list], &query, accept).len(), 8);
        assert_eq!(service.list("proposals").len(), 0);
    }
}

#[test]
fn lists_that_are_kept_in_order_agree_with_the_library_after_any_changes() {
    let sorted = |items: Vec<Value>| {
        let mut items: Vec<_> = items.iter().map(Value::to_string).collect();
        items.sort();
        items
    };
    let purchase = common::project("examples/purchase.dl");
    for rules in ["deals", purchase.to_str().unwrap()] {
        let (site, mut random) = (Site::new(&[]), fastrand::Rng::with_seed(12));
        let service = site.serve(&["--rules", rules, "--trust-times"]);
        let offers: Vec<_> = (0..70).map(|number| format!("propose add(ann, cy, job({number}))")).collect();
        service.say(&format!("cy -> ann: {}", offers.join("; "))).ok();
        let read = |list: &str, lists: &[&str]| {
            paged(&service, &format!("/v1/{list}"), lists, &[("as", "ann"), ("limit", "25")], |_| ())
        };
        let read_all = || {
            [read("moves", &["must", "may"]), read("proposals", &["proposals"]), read("commitments", &["commitments"])]
        };
        let before = read_all();
        for number in 0..12 {
            let moves = service.get("/v1/moves", &[("as", "ann"), ("limit", "6")]).ok();
            let must = moves["must"].as_array().unwrap().iter().flat_map(|duty| duty["moves"].as_array().unwrap());
            let ready: Vec<_> =
                must.chain(moves["may"].as_array().unwrap()).filter(|it| it["holes"].is_null()).collect();
            service.post("/v1/utterances", random.choice(ready).unwrap().to_string()).ok();
            service.say(&format!("cy -> ann: reject add(ann, cy, job({}))", 69 - number)).ok();
            let (from, to) = [("bo", "ann"), ("ann", "bo"), ("bo", "cy")][number % 3];
            service.say(&format!("{from} -> {to} in c{}: propose add({to}, {from}, job({number}))", number % 2)).ok();
        }
        let after = read_all();
        assert_ne!(before, after);
        drop(service);

        let afresh = Store::open(site.store(), None, Limits::default()).unwrap().explore(|engine| {
            let (mut view, all) = (engine.seen_by("ann"), Filter::default());
            let mut moves = view.moves("ann", None).unwrap();
            view.advise(moves.all_mut()).unwrap();
            let moves = moves.must.iter().map(|it| json!(it)).chain(moves.may.iter().map(|it| json!(it)));
            let proposals = view.proposals(all).unwrap().into_iter().map(|proposal| {
                let mut item = json!(proposal);
                item["handle"] = json!(proposal.handle());
                item
            });
            [json!(moves.collect::<Vec<_>>()), proposals.collect(), json!(view.held(all).unwrap())]
        });
        assert_eq!(after.map(sorted), afresh.map(|list| sorted(list.as_array().unwrap().clone())));
    }
}

#[test]
fn conversations_are_listed_as_the_reader_knows_them() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    let say = |time: u32, transcript: &str| {
        service.post("/v1/clock", json!({"time": time}).to_string()).ok();
        service.say(transcript).ok();
    };
    let list = |query: &[_]| paged(&service, "/v1/conversations", &["conversations"], query, |_| ());
    say(10, "bo -> ann in order: propose add(ann, bo, x)");
    assert_eq!(list(&[("as", "ann")])[0]["turn"], json!(["ann"]));
    say(20, "cy -> di in order: propose add(di, cy, x)");
    say(30, "cy -> di in secret: inform 1");
    say(40, "ann -> cy in chat: inform 1");
    say(50, "ann -> bo in order: reject add(ann, bo, x)");
    say(60, "cy -> di in order: inform 1");
    let item = |name, parties: &[&str], turn: &[&str], seq, time| json!({"conversation": name, "parties": parties, "turn": turn, "ended": turn.is_empty(), "status": if turn.is_empty() { "finished" } else { "talking" }, "last_seq": seq, "last_time": time});
    let own = [item("chat", &["ann", "cy"], &[], 2, 40), item("order", &["ann", "bo"], &[], 3, 50)];
    assert_eq!(list(&[("as", "ann"), ("limit", "1")]), own);
    assert_eq!(list(&[("agent", "bo")]), [item("order", &["ann", "bo", "cy", "di"], &["di"], 6, 60)]);
    assert_eq!(list(&[("limit", "2")]).len(), 3);
    assert_eq!(list(&[("as", "nobody")]).len(), 0);

    say(70, "ann -> bo in deal: propose add(bo, ann, x)");
    say(80, "bo -> ann in deal: accept add(bo, ann, x)");
    let names =
        |query: &[_]| list(query).iter().map(|it| it["conversation"].as_str().unwrap().to_owned()).collect::<Vec<_>>();
    assert_eq!(names(&[("order", "latest"), ("limit", "1")]), ["deal", "order", "chat", "secret"]);
    assert_eq!(names(&[("status", "agreed")]), ["deal"]);
    assert_eq!(names(&[("status", "finished"), ("search", "DI")]), ["secret"]);
    let owed_to =
        |agent| service.get("/v1/commitments", &[("creditor", agent)]).ok()["commitments"].as_array().unwrap().len();
    assert_eq!([owed_to("ann"), owed_to("bo")], [1, 0]);
}

#[test]
fn a_goal_with_parameters_is_paged_and_explained() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    for (agent, price) in ["ann", "bob"].into_iter().flat_map(|agent| (1..=7).map(move |price| (agent, price))) {
        service.say(&format!("cy -> {agent}: propose add({agent}, cy, pay({price}))")).ok();
    }
    let goal = ("goal", "open(_, _, Who, add(_, _, pay(N)), _), N > Limit");
    let given = ("parameters", r#"{"Who": "ann", "Limit": 1.99999999999999999999}"#);
    let answers = paged(&service, "/v1/query", &["answers"], &[goal, given, ("limit", "2")], |_| ());
    assert_eq!(answers, (2..=7).map(|price| json!({"N": price})).collect::<Vec<_>>());

    let list = [("goal", "X in Items"), ("parameters", r#"{"Items": [1, 2]}"#)];
    assert_eq!(service.get("/v1/query", &list).ok()["answers"], json!([{"X": 1}, {"X": 2}]));
    assert_eq!(service.get("/v1/why", &[goal, given]).ok()["holds"], true);
    let too_high = ("parameters", r#"{"Who": "ann", "Limit": 7}"#);
    assert_eq!(service.get("/v1/why-not", &[goal, too_high]).ok()["holds"], false);

    for (wrong, cause) in [
        (r#"{"Whom": "ann", "Limit": 1}"#, "no variable `Whom`"),
        (r#"{"Limit": 1, "Limit": 2}"#, "given twice"),
        ("[1]", "not an object"),
        ("Who=ann", "`parameters` is wrong"),
    ] {
        let message = service.get("/v1/query", &[goal, ("parameters", wrong)]).fails(400, "bad_request");
        assert!(message.contains(cause), "{message}");
    }
    service.get("/v1/why", &[("utterance", "1"), given]).fails(400, "bad_request");
}
