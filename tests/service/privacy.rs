//! What an agent can fetch is the same in any two worlds that differ only in what it did not witness.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Client, Service, Site, description, line};

/// Views that would show a rival's bid through a total, a negation or an error, were they computed from everything.
const RULES: &str = r#"
import contract_net.
import deals.
state bid(C, Manager, Bidder, Price) seen by Manager, Bidder.
+bid(C, Manager, Bidder, Price) :- between(C, Bidder, Manager, _), informs(bid(_, Price)).
lowest(C, Least) :- bid(C, _, _, _), Least = min { Price : bid(C, _, _, Price) }.
winning(C, Bidder) :- bid(C, _, Bidder, Price), not (bid(C, _, _, Other), Other < Price).
reserve(777).
cheap(Bidder) :- bid(_, _, Bidder, Price), reserve(Most), Price < Most.
violation(P, dear, "too dear") :-
    tries_inform(P, check), between(C, From, To, _), open(C, From, To, add(_, _, N), _), 10 / N > 99.
"#;

/// What bob witnesses. Between any two lines, the others do as they like.
const SHARED: [&str; 8] = [
    "boss -> bob in tender id 1: propose add(bob, boss, offer(roof)) by 25",
    "bob -> boss in tender id 1: accept add(bob, boss, offer(roof))",
    "bob -> boss in tender id 2: propose delete(bob, boss, offer(roof)); propose add(boss, bob, evaluate(roof, 90)) by 35; inform bid(roof, 90)",
    "boss -> bob in tender: accept delete(bob, boss, offer(roof))",
    "boss -> bob in tender: accept add(boss, bob, evaluate(roof, 90))",
    "bob -> carol in side: propose add(carol, bob, lunch); propose add(carol, bob, tea); propose add(carol, bob, 0)",
    "carol -> bob in side: accept add(carol, bob, dinner); reject add(carol, bob, lunch)",
    "bob -> boss in tender: inform goodbye",
];

const GOALS: [&str; 17] = [
    "commitment(C, Among, Debtor, Creditor, Action)",
    "commitment(tender, _, boss, carol, evaluate(roof, Price))",
    "said(Seq, C, Time, Speaker, Addressee, Point)",
    "N = count { said(_, _, _, _, _, _) }, M = count { open(_, _, _, _, _) }",
    "bid(_, _, _, Price), X = Price / 0",
    "bid(_, _, carol, Price), Price < text",
    "lowest(tender, Least)",
    "winning(tender, bob)",
    "winning(tender, carol)",
    "cheap(Bidder)",
    "not ongoing(tender)",
    "turn(C, Agent)",
    "move(C, boss, To, Points, Holes, Duty)",
    "now(Time)",
    "open(_, _, _, add(_, _, A), _), B = A * 2",
    "open(_, _, _, add(_, _, A), _), B = 2 / A",
    "obligation(_, _, A), B = A * 2",
];

/// The rival's part, in which it also withdraws and deletes. One world has none of it.
fn rivalry(price: &str) -> Vec<String> {
    let evaluate = format!("add(boss, carol, evaluate(roof, {price}))");
    vec![
        "boss -> carol in tender id rival: propose add(carol, boss, offer(roof)) by 1000".into(),
        "carol -> boss in tender id 1: accept add(carol, boss, offer(roof))".into(),
        format!(
            "carol -> boss in tender: propose delete(carol, boss, offer(roof)); propose {evaluate}; inform bid(roof, {price})"
        ),
        format!("boss -> carol in tender: accept {evaluate}"),
        "boss -> carol in tender: propose add(bob, carol, fetch) by 45".into(),
        "carol -> boss in secret: propose add(boss, bob, bribe) by 55".into(),
        "boss -> carol in secret: accept add(boss, bob, bribe)".into(),
        "carol -> dan in side: propose add(dan, carol, tea); propose add(dan, carol, lunch)".into(),
        "carol -> boss in secret: propose delete(boss, bob, bribe)".into(),
        "boss -> carol in secret: accept delete(boss, bob, bribe)".into(),
        "carol -> dan in side: reject add(dan, carol, tea)".into(),
        "boss -> carol in tender: reject add(bob, carol, fetch)".into(),
        "dan -> carol in side: reject add(dan, carol, lunch)".into(),
    ]
}

struct World {
    service: Service,
    agents: Vec<(&'static str, Client)>,
    _site: Site,
}

impl World {
    fn new(rules: &str) -> Self {
        let site = Site::new(&[("rules.dl", rules)]);
        let service = site.serve(&["--trust-times", "--rules", "rules.dl"]);
        let agents =
            ["bob", "boss", "carol", "dan", "--auditor"].map(|agent| (agent, service.with_token(&site.token(agent))));
        Self { service, agents: agents.into(), _site: site }
    }

    fn of(&self, agent: &str) -> &Client {
        &self.agents.iter().find(|it| it.0 == agent).unwrap().1
    }

    fn say(&self, said: &str) -> String {
        self.of(said.split(' ').next().unwrap()).post("/v1/utterances?record=all", line(said)).ok().to_string()
    }
}

/// Every path, with every kind of question, each with its status and its bytes.
fn everything(client: &Client) -> Vec<String> {
    let (mut all, mut asked) = (Vec::new(), BTreeSet::new());
    let mut get = |path: &'static str, query: &[(&str, &str)]| {
        let answer = client.get(path, query);
        asked.insert(path);
        all.push(format!("{path} {query:?}: {} {}", answer.status, answer.text));
        if query == [("limit", "1")]
            && let Some(next) = answer.json()["next"].as_str()
        {
            all.push(client.get(path, &[("limit", "1"), ("after", next)]).text);
        }
    };
    for conversation in ["tender", "side", "secret"].map(|name| ("conversation", name)) {
        for path in
            ["/v1/commitments", "/v1/due", "/v1/obligations", "/v1/proposals", "/v1/turns", "/v1/overdue", "/v1/moves"]
        {
            [&[conversation][..], &[("agent", "boss")], &[("limit", "1")], &[]]
                .iter()
                .for_each(|query| get(path, query));
        }
        get("/v1/history", &[conversation]);
        get("/v1/history", &[conversation, ("after", "1"), ("limit", "2")]);
        get("/v1/diagram", &[conversation]);
        get("/v1/diagram", &[conversation, ("format", "mermaid")]);
    }
    for goal in GOALS.map(|goal| ("goal", goal)) {
        get("/v1/query", &[goal]);
        get("/v1/why", &[goal, ("depth", "full")]);
        get("/v1/why-not", &[goal, ("depth", "3"), ("format", "text")]);
    }
    (0..=10).for_each(|number| get("/v1/why-not", &[("utterance", &number.to_string()), ("depth", "full")]));
    [&[("agent", "carol")][..], &[("limit", "1")], &[("order", "latest"), ("limit", "1")], &[]]
        .iter()
        .for_each(|query| get("/v1/conversations", query));
    get("/v1/value", &[("text", "bid(80)")]);
    ["/v1/history", "/v1/me", "/v1/rules", "/metrics", "/health", "/ready", "/openapi.json"]
        .into_iter()
        .for_each(|path| get(path, &[]));
    for probe in [
        "bob -> boss in tender: accept add(boss, carol, evaluate(roof, 80))",
        "bob -> carol in tender: reject add(bob, carol, fetch)",
        "bob -> boss in tender: propose delete(boss, carol, evaluate(roof, 80)); propose delete(boss, bob, bribe)",
        "bob -> boss in tender id 1: propose add(boss, bob, execute(roof, 80))",
        "bob -> carol in side: inform check; accept add(bob, carol, nothing)",
    ] {
        for path in ["/v1/what-if", "/v1/why-not-say", "/v1/utterances"] {
            asked.insert(path);
            all.push(client.post(path, line(probe)).text);
        }
    }
    all.push(client.post("/v1/clock", json!({"time": 0}).to_string()).text);
    all.extend(every_tool(client));
    let count = client.events(&[]).start;
    all.extend(client.events(&[("after", "0")]).take(count as usize).map(|event| format!("{event:?}")));
    all.push(client.get("/v1/events", &[("after", &(count + 1).to_string())]).text);
    asked.extend(["/v1/clock", "/mcp", "/v1/events"]);
    let paths = description()["paths"].as_object().unwrap().keys();
    let missing: Vec<_> = paths.filter(|path| !asked.contains(path.as_str())).collect();
    assert!(missing.is_empty(), "these paths are not compared: {missing:?}");
    all
}

/// Every MCP tool, with calls that say nothing.
fn every_tool(client: &Client) -> Vec<String> {
    let (mut all, mut called) = (Vec::new(), BTreeSet::new());
    for (conversation, to) in [("tender", "boss"), ("side", "carol"), ("secret", "carol"), ("*", "boss")] {
        let mut call = |tool: &'static str, mut arguments: Value| {
            arguments["conversation"] = conversation.into();
            called.insert(tool);
            all.push(format!("{tool} {arguments}: {}", client.tool(tool, arguments.clone())));
        };
        for tool in ["how_it_works", "what_do_i_owe", "what_may_i_say", "why", "read"] {
            call(tool, json!({}));
        }
        (1..=9).for_each(|number| call("read", json!({"utterance": number})));
        (1..=9).for_each(|number| call("read", json!({"event": number})));
        call("why", json!({"debtor": "boss", "creditor": "bob", "action": "bribe", "depth": 3}));
        call("why", json!({"goal": "open(_, _, _, add(_, _, A), _), B = 2 / A"}));
        call("wait_for_my_turn", json!({"timeout": 0}));
        let mut terms = json!({"to": to, "debtor": "carol", "creditor": "bob", "action": "tea", "dry_run": true});
        ["propose", "accept", "reject"].into_iter().for_each(|tool| call(tool, terms.clone()));
        terms["rejecting_action"] = "lunch".into();
        call("counter", terms);
        call("say", json!({"to": to, "points": ["inform check"], "dry_run": true}));
    }
    let listed = client.rpc("/mcp", "tools/list", json!({})).ok();
    let tools = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    assert_eq!(tools.collect::<BTreeSet<_>>(), called, "a tool is not compared");
    all.push(listed.to_string());
    all
}

/// Plays the shared lines with the hidden ones among them, and gives all that bob could learn at three points.
fn as_bob_sees_it(hidden: Vec<String>, seed: u64) -> (Vec<String>, String) {
    let (world, mut random, mut hidden) = (World::new(RULES), fastrand::Rng::with_seed(seed), hidden.into_iter());
    let mut seen = Vec::new();
    for (round, said) in SHARED.iter().enumerate() {
        hidden.by_ref().take(random.usize(2..=3)).for_each(|said| _ = world.say(&said));
        world.of("boss").post("/v1/clock", json!({"time": round * 10}).to_string()).ok();
        let step = world.say(said);
        seen.extend(said.starts_with("bob").then_some(step));
        if [2, 5, 7].contains(&round) {
            seen.extend(everything(world.of("bob")));
        }
    }
    seen.push(world.say(SHARED[1]));
    assert_eq!(world.service.get("/health", &[]).status, 200);
    (seen, world.of("--auditor").query("bid(tender, _, carol, Price)").to_string())
}

#[test]
fn one_bidder_learns_nothing_of_another() {
    let worlds = [Vec::new(), rivalry("80"), rivalry("price_on_request")];
    let [alone, underbid, odd] = std::thread::scope(|scope| {
        let mut seed = 0..;
        let running = worlds
            .map(|hidden| (hidden, seed.next().unwrap()))
            .map(|(hidden, seed)| scope.spawn(move || as_bob_sees_it(hidden, seed)));
        running.map(|it| it.join().unwrap())
    });
    assert_eq!([&*alone.1, &*underbid.1, &*odd.1], ["[]", r#"[{"Price":80}]"#, r#"[{"Price":"price_on_request"}]"#]);
    assert!(
        alone.0.iter().any(|seen| seen.contains(r#"{"Least":90}"#))
            && alone.0.iter().all(|seen| !seen.contains("reserve(777)"))
    );
    for error in ["is not a number", "10 / N"] {
        assert!(alone.0.iter().any(|seen| seen.contains(error)), "no read failed with {error}");
    }
    for other in [underbid.0, odd.0] {
        alone.0.iter().zip(&other).for_each(|(alone, other)| assert_eq!(alone, other));
        assert_eq!(alone.0.len(), other.len());
    }
}

#[test]
fn a_conversation_ends_for_one_agent_while_it_goes_on_for_others() {
    let world = World::new("import pfp.");
    world.say("boss -> carol: propose add(carol, boss, go)");
    world.say("boss -> bob: propose add(bob, boss, go)");
    let step = world.of("bob").say("bob -> boss: reject add(bob, boss, go)").ok();
    assert_eq!((&step["seq"], &step["ended"]), (&json!(2), &json!(true)));
    let whole = &world.of("--auditor").list("history")[2]["step"];
    assert_eq!((&whole["seq"], &whole["ended"]), (&json!(3), &json!(false)));
}

#[test]
fn a_rule_that_reads_what_is_hidden_does_not_quote_it_to_others() {
    let world = World::new(
        r#"import pfp.
        limit(bob, 4242). limit(carol, unlimited_by_secret_deal).
        violation(P, over_limit, f"the limit is {Most}") :-
            tries_propose(P, add(Agent, _, pay(Sum)), _), utterance(_, Agent, _, _), limit(Agent, Most), Sum > Most."#,
    );
    assert!(world.say("bob -> boss: propose add(bob, boss, pay(5000))").contains("the limit is 4242"));
    let boss = world.of("boss");
    let heard = [
        boss.get("/v1/history", &[]).text,
        boss.get("/v1/why-not", &[("utterance", "1"), ("depth", "full")]).text,
        boss.get("/v1/diagram", &[("conversation", "main")]).text,
        boss.events(&[("after", "0")]).next().unwrap().data.to_string(),
        boss.tool("wait_for_my_turn", json!({"conversation": "main", "timeout": 0})).to_string(),
    ];
    heard.iter().for_each(|text| assert!(text.contains("over_limit") && !text.contains("4242"), "{text}"));

    let failing = line("carol -> boss: propose add(carol, boss, pay(1))");
    for path in ["/v1/utterances", "/v1/what-if", "/v1/why-not-say"] {
        let message = world.of("carol").post(path, &failing).fails(422, "evaluation_failed");
        assert!(!message.contains("secret"), "{message}");
    }
    assert!(world.of("--auditor").post("/v1/what-if", &failing).text.contains("secret"));
}
