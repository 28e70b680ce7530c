//! Several nodes that serve one store.

use serde_json::{Value, json};

use crate::harness::link::{Link, State};
use crate::harness::postgres::{Postgres, url_at};
use crate::harness::{BINARY, Client, Site, eventually, line};
use crate::timers;

fn is_sequencer(node: &Client) -> bool {
    node.get("/metrics", &[]).text.contains("spondeo_sequencer 1")
}

#[test]
fn a_follower_answers_as_the_sequencer_does() {
    let Some(server) = Postgres::start("") else { return };
    let site =
        Site::at(server.url(), &[("limit.dl", "import deals. violation(P, no, \"no\") :- utters(P, inform(bad), _).")]);
    let [first, second, third] = [(); 3].map(|()| site.serve(&[]));
    assert_eq!([&first, &second, &third].map(|node| is_sequencer(node)), [true, false, false]);
    assert!(site.run(&["serve", "--listen", "127.0.0.1:0", "--rules", "pfp"]).stderr.contains("other rules"));

    let mut events = third.events(&[("as", "bob")]);
    let offer = json!({"conversation": "c", "id": 1, "speaker": "ann", "addressee": "bob",
        "points": [{"propose": {"add": ["bob", "ann", {"pay": [0.10]}]}, "reply_in": "1h"}]});
    let step = second.post("/v1/utterances", offer.to_string()).ok();
    let (told, turn) = (events.next().unwrap(), events.next().unwrap());
    assert_eq!((&told.data["step"]["seq"], turn.kind.as_str()), (&step["seq"], "turn"));
    assert_eq!(first.events(&[("as", "bob"), ("after", &told.id.to_string())]).next().unwrap(), turn);
    for node in [&first, &second, &third] {
        let retry = node.post("/v1/utterances", offer.to_string());
        assert_eq!((retry.ok(), retry.headers.contains_key("idempotent-replayed")), (step.clone(), true));
    }
    let deep = format!("ann -> bob in deep: inform {}1{}", "[".repeat(40), "]".repeat(40));
    assert_eq!(second.say(&deep).status, first.say(&deep).status);
    for refused in ["ann -> bob in c id 1: inform other", "bob -> ann in c: accept add(bob, ann, nothing)"] {
        let [own, passed_on] = [&first, &second].map(|node| node.say(refused)).map(|it| (it.status, it.json()));
        assert!(own.0 >= 400 && own == passed_on, "{own:?} {passed_on:?}");
    }

    let handle = first.list("proposals")[0]["handle"].as_str().unwrap().to_owned();
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| second.tool("wait_for_my_turn", json!({"agent": "cy", "conversation": "d"})));
        third.say(&format!("bob -> ann in c: accept {handle}")).ok();
        third.say("bob -> cy in d: propose add(cy, bob, pay(1))").ok();
        assert_eq!(waiting.join().unwrap()["status"], "your_turn");
    });
    let page = first.get("/v1/commitments", &[("limit", "1")]).ok();
    let rest = third.get("/v1/commitments", &[("after", page["next"].as_str().unwrap())]).ok();
    assert_eq!(rest["commitments"].as_array().unwrap()[..], second.list("commitments")[1..]);

    site.output(&["change-rules", "--rules", "limit.dl", "--apply"]);
    third.say("ann -> bob: inform bad").fails(422, "refused");
    let (ann, _) = (site.token("ann"), site.token("bob"));
    second.get("/v1/turns", &[]).fails(401, "unauthorized");
    second.with_token(&ann).say("ann -> bob: inform good").ok();
    site.output(&["token", "revoke", "ann"]);
    second.with_token(&ann).get("/v1/turns", &[]).fails(401, "unauthorized");
}

#[test]
fn another_node_takes_over_and_a_timer_fires_once() {
    let Some(server) = Postgres::start("") else { return };
    let site = Site::at(server.url(), &[("timers.dl", timers::RULES)]);
    let [first, second] = [(); 2].map(|()| site.serve(&["--rules", "timers.dl"]));
    second.say("bob -> ann: inform promise(cy, 1)").ok();
    first.signal("STOP");
    // The post waits in the database for whichever node is next.
    second.say("bob -> ann: inform 2").ok();
    first.signal("CONT");
    assert_eq!(first.say("bob -> ann: inform 3").ok()["seq"], 3);
    assert_eq!([&first, &second].map(|node| is_sequencer(node)), [false, true]);
    drop(second);
    assert_eq!(first.say("bob -> ann: inform 4").ok()["seq"], 4);
    assert_eq!(first.list("history").iter().filter(|it| it.get("update").is_some()).count(), 1);
    assert_eq!(first.query("missed(_, Debtor, _, _)"), json!([{"Debtor": "bob"}]));
}

#[test]
fn while_the_database_is_away_every_node_says_to_try_again() {
    let Some(server) = Postgres::start("") else { return };
    let (site, link) = (Site::at(server.url(), &[]), Link::to(server.port));
    let nodes = [site.serve(&[]), site.serve(&["--store", &url_at(link.port)])];
    let offer = line("ann -> bob id 1: propose add(bob, ann, pay(1))");
    let assert_is_away = |node: &Client| {
        for answer in [node.post("/v1/utterances", &offer), node.get("/v1/turns", &[])] {
            assert_eq!(answer.fails(503, "unavailable"), "the service cannot reach its database");
            assert!(answer.headers.contains_key("retry-after"));
        }
        eventually(|| (node.get("/ready", &[]).status == 503).then_some(()));
        node.get("/health", &[]).ok();
    };
    server.crash();
    nodes.iter().for_each(|node| assert_is_away(node));
    server.control(&["start"]);
    for node in &nodes {
        eventually(|| {
            (node.get("/ready", &[]).status == 200 && node.post("/v1/utterances", &offer).status == 200).then_some(())
        });
        assert_eq!(node.list("turns").len(), 1);
    }
    link.set(State::Silent);
    assert_is_away(&nodes[1]);
}

#[test]
#[cfg(target_os = "linux")]
fn all_nodes_keep_the_time_of_the_database() {
    let Some((server, shim)) = Postgres::start("").zip(crate::harness::fault_shim()) else { return };
    let site = Site::at(server.url(), &[]);
    let mut times = Vec::new();
    for error in ["86400", "-86400"] {
        let mut command = std::process::Command::new(BINARY);
        let node = site.start(
            command.args(["serve", "--listen", "127.0.0.1:0"]).env("LD_PRELOAD", &shim).env("CLOCK_ERROR", error),
        );
        times.push(server.sql("SELECT extract(epoch FROM now()) - 1").parse::<f64>().unwrap());
        times.extend(Value::as_f64(&node.say("ann -> bob: inform 1").ok()["time"]));
        node.terminate();
    }
    assert!(times[0] < times[1] && times[1] < times[3] && times[3] < times[0] + 3600.0, "{times:?}");
}

#[test]
fn no_node_acknowledges_what_a_synchronous_standby_lacks() {
    let Some(server) = Postgres::start("synchronous_commit = local") else { return };
    let site = Site::at(server.url(), &[]);
    let nodes = [(); 2].map(|()| site.serve(&[]));
    let wait_for = |standby: &str| {
        server.sql(&format!("ALTER SYSTEM SET synchronous_standby_names = '{standby}'"));
        server.control(&["reload"]);
        // The server takes it up a moment later.
        std::thread::sleep(std::time::Duration::from_millis(500));
    };
    wait_for("absent");
    nodes[1].say("ann -> bob id 1: inform 1").fails(503, "unavailable");
    wait_for("");
    let retry = eventually(|| Some(nodes[1].say("ann -> bob id 1: inform 1")).filter(|it| it.status == 200));
    assert_eq!(retry.ok()["seq"], 1);
}
