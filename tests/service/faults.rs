//! Three nodes under load, which are killed, paused and cut off while their database crashes.
//!
//! `SPONDEO_FAULTS` sets how many faults there are, and `SPONDEO_SEED` which.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::link::{Link, State};
use crate::harness::postgres::{Postgres, url_at};
use crate::harness::{Client, Service, Site, eventually};

const CLIENTS: usize = 12;
/// A client gives up on a node after this, and sends the same to another.
const CLIENT_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Pause,
    Silence,
    Reset,
    LostCommit,
    DatabaseCrash,
}

struct Node {
    site: Site,
    link: Link,
    /// A fault holds this for as long as it lasts.
    process: Mutex<Option<Service>>,
    client: Mutex<Client>,
}

impl Node {
    fn start(server: &Postgres) -> Self {
        let link = Link::to(server.port);
        let site = Site::at(url_at(link.port), &[]);
        let process = site.serve(&[]);
        Self {
            client: Client::with_patience(&process.url, CLIENT_PATIENCE).into(),
            process: Some(process).into(),
            site,
            link,
        }
    }

    fn suffer(&self, fault: Fault, process: &mut Option<Service>, time: Duration, mut random: Rng) {
        match fault {
            Fault::Kill => *process = None,
            Fault::Pause => process.iter().for_each(|it| it.signal("STOP")),
            Fault::Silence => self.link.set(State::Silent),
            Fault::Reset => self.link.set(State::Broken),
            _ => self.link.set(State::AtCommit { arrives: random.bool(), stays_broken: random.bool() }),
        }
        std::thread::sleep(time);
        self.link.set(State::Working);
        process.get_or_insert_with(|| eventually(|| self.site.try_serve())).signal("CONT");
        *self.client.lock().unwrap() = Client::with_patience(&process.as_ref().unwrap().url, CLIENT_PATIENCE);
    }
}

/// Two agents agree on a job and drop it again, in a conversation for each. Every third offer is left to fall overdue.
fn utterance(client: usize, number: usize) -> Value {
    let (job, agents) = (number / 5, [format!("buyer{client}"), format!("seller{client}")]);
    let operation = |verb: &str, action: &str| json!({verb: [agents[1], agents[0], action]});
    let (speaker, point) = match number % 5 {
        0 => (0, json!({"propose": operation("add", "work")})),
        1 => (1, json!({"accept": operation("add", "work")})),
        2 => (1, json!({"propose": operation("delete", "work")})),
        3 => (0, json!({"accept": operation("delete", "work")})),
        _ if job % 3 == 0 => (0, json!({"propose": operation("add", "more"), "reply_in": 0.5})),
        _ => (0, json!({"inform": "done"})),
    };
    json!({"conversation": format!("c{client}-{job}"), "id": number, "points": [point],
           "speaker": agents[speaker], "addressee": agents[1 - speaker]})
}

/// Tries nodes at random until one answers. Any answer but 200 and 503 is a fault of ours.
fn from_any(nodes: &[Node], random: &mut Rng, call: impl Fn(&Client) -> Option<crate::harness::Answer>) -> Value {
    eventually(|| {
        let client = nodes[random.usize(..nodes.len())].client.lock().unwrap().clone();
        call(&client).filter(|answer| answer.status != 503).map(|answer| answer.ok())
    })
}

/// Gives the number that each utterance was acknowledged with.
fn speak(client: usize, nodes: &[Node], is_over: &AtomicBool, reads: &AtomicUsize) -> Vec<(u64, Value)> {
    let (mut random, mut acknowledged) = (Rng::with_seed(client as u64), Vec::new());
    for number in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
        let said = utterance(client, number);
        let step = from_any(nodes, &mut random, |node| node.try_post("/v1/utterances", said.to_string()).ok());
        let place = [("conversation", said["conversation"].as_str().unwrap())];
        let mut read = |list: &str| {
            from_any(nodes, &mut random, |node| node.try_get(&format!("/v1/{list}"), &place).ok())[list].take()
        };
        if number % 2 == 0 {
            assert_eq!(
                read("history").as_array().unwrap().iter().filter(|it| it["seq"].is_u64()).count(),
                number % 5 + 1
            );
        } else {
            let is_open = said["points"][0].get("propose").is_some();
            assert_eq!(read("proposals").as_array().unwrap().len(), usize::from(is_open), "a stale read after {said}");
        }
        reads.fetch_add(1, Ordering::Relaxed);
        acknowledged.push((step["seq"].as_u64().unwrap(), said));
        std::thread::sleep(Duration::from_millis(random.u64(..20)));
    }
    acknowledged
}

fn cause_faults(count: usize, mut random: Rng, nodes: &[Node], server: &Mutex<Postgres>) -> BTreeMap<Fault, usize> {
    use Fault::{DatabaseCrash, Kill, LostCommit, Pause, Reset, Silence};
    let mut caused = BTreeMap::new();
    std::thread::scope(|scope| {
        for _ in 0..count {
            let fault = random
                .choice([Kill, Kill, Pause, Pause, Silence, Silence, Reset, LostCommit, LostCommit, DatabaseCrash])
                .unwrap();
            // Some outlast the lease, and some do not.
            let time =
                Duration::from_millis(if random.u8(..3) == 0 { random.u64(1500..2200) } else { random.u64(..400) });
            let (node, own_random) = (&nodes[random.usize(..nodes.len())], random.fork());
            // A fault waits for the last one in the same place to end.
            let (started, has_started) = std::sync::mpsc::channel::<()>();
            scope.spawn(move || {
                if fault == DatabaseCrash {
                    let server = server.lock().unwrap();
                    server.crash();
                    server.control(&["start"]);
                } else {
                    let mut process = node.process.lock().unwrap();
                    drop(started);
                    node.suffer(fault, &mut process, time, own_random);
                }
            });
            _ = has_started.recv();
            *caused.entry(fault).or_default() += 1;
            std::thread::sleep(Duration::from_millis(random.u64(..500)));
        }
    });
    caused
}

#[test]
fn nothing_acknowledged_is_lost_or_repeated_and_no_read_is_stale() {
    let Some(server) = Postgres::start("synchronous_commit = off") else { return };
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let (nodes, site) = ([(); 3].map(|()| Node::start(&server)), Site::at(server.url(), &[]));
    let (server, is_over, reads) = (Mutex::new(server), AtomicBool::new(false), AtomicUsize::new(0));
    let (caused, mut acknowledged) = std::thread::scope(|scope| {
        let (nodes, is_over, reads) = (&nodes, &is_over, &reads);
        let clients: Vec<_> =
            (0..CLIENTS).map(|client| scope.spawn(move || speak(client, nodes, is_over, reads))).collect();
        let (count, random) = (setting("SPONDEO_FAULTS", 30) as usize, Rng::with_seed(setting("SPONDEO_SEED", 1)));
        let server = &server;
        let caused = scope.spawn(move || cause_faults(count, random, nodes, server)).join();
        is_over.store(true, Ordering::Relaxed);
        (caused.unwrap(), clients.into_iter().flat_map(|it| it.join().unwrap()).collect::<Vec<_>>())
    });

    let exported = site.output(&["export"]);
    let lines = exported.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let logged: Vec<_> = lines.filter(|line| line.get("speaker").is_some()).collect();
    acknowledged.sort_by_key(|(seq, _)| *seq);
    let name = |said: &Value| (said["speaker"].clone(), said["id"].clone());
    assert!(acknowledged.iter().map(|(seq, said)| (*seq, name(said))).eq((1..).zip(logged.iter().map(name))));
    assert!(logged.iter().map(|said| said["time"].as_f64().unwrap()).is_sorted());

    let mut replayed = spondeo::Engine::new(&spondeo::Rules::load(["deals"]).unwrap()).unwrap();
    spondeo::LogReader::new("export.jsonl", exported.as_bytes())
        .for_each(|it| _ = replayed.enter(&it.unwrap().1).unwrap());
    let late = logged.iter().filter(|said| said["points"][0].get("reply_by").is_some()).count();
    for node in &nodes {
        let node = Client::new(&node.client.lock().unwrap().url);
        eventually(|| (node.get("/ready", &[]).status == 200).then_some(()));
        for goal in ["commitment(C, Among, Debtor, Creditor, Action)", "open(C, From, To, Operation, By)"] {
            let sorted = |answers: Value| {
                answers.as_array().unwrap().iter().map(Value::to_string).collect::<std::collections::BTreeSet<_>>()
            };
            let wanted = replayed.query(goal).unwrap().iter().map(|it| serde_json::to_value(it).unwrap()).collect();
            assert_eq!(sorted(node.query(goal)), sorted(wanted));
        }
        let overdue = node.events(&[("after", "0")]).filter(|event| event.kind == "overdue").take(late);
        assert_eq!(
            overdue.map(|it| it.data["conversation"].to_string()).collect::<std::collections::BTreeSet<_>>().len(),
            late
        );
    }
    assert!(site.output(&["inspect"]).contains("undamaged"));
    println!("{caused:?}: {} utterances, {reads:?} reads, {late} deadlines", logged.len());
    assert!(late > 0);
}
