//! The roles' machines.

use spondeo::verify::{Budget, Observation, RoleMachine, Scenario};
use spondeo::{Engine, Filter, MAIN, Rules};

use crate::common::{folder, project, spondeo, spondeo_in};
use crate::manager::Manager;
use crate::{TIGHT, dialogue};

fn machine(scenario: &str, role: &str) -> RoleMachine {
    let files = folder(&[("s.dl", scenario)]);
    let scenario = Scenario::named(files.path().join("s.dl")).bound("counters", 0).load().unwrap();
    scenario.explore(Budget::default(), |_| {}).unwrap().machine(role).unwrap()
}

#[test]
fn any_walk_of_a_table_is_compliant_and_knows_what_the_engine_knows() {
    let mut random = fastrand::Rng::with_seed(7);
    for (name, role) in [("pfp", "addressee"), ("ask_time", "teller"), ("contract_net", "manager")] {
        let scenario = Scenario::named(name).bound("refusals", 0).load().unwrap();
        let table = scenario.explore(Budget::default(), |_| {}).unwrap().machine(role).unwrap();
        let rules = Rules::load([name]).unwrap();
        for _ in 0..50 {
            let (mut engine, mut state) = (Engine::new(&rules).unwrap(), &table.states[0]);
            while let Some(transition) = random.choice(&state.transitions) {
                match &transition.event {
                    Observation::Send(said) | Observation::Receive(said) => {
                        assert_eq!(engine.apply(said).unwrap().violations, [])
                    }
                    Observation::Time(time) => _ = engine.advance(time.clone()).unwrap(),
                }
                state = &table.states[transition.to];
                let mut view = engine.seen_by(table.agent.clone());
                assert_eq!(view.commitments(Filter::default()).unwrap(), state.commitments);
                assert_eq!(view.has_ended(MAIN).unwrap(), state.ended);
            }
            assert!(state.ended);
        }
    }
}

#[test]
fn a_bidder_s_table_is_the_same_with_or_without_a_rival() {
    let three = std::fs::read_to_string(project("examples/scenarios/three_bidders.dl")).unwrap();
    let [alone, rivalled] =
        ["[ann]", "[ann, ben]"].map(|bidders| machine(&three.replace("[ann, ben, cat]", bidders), "bidder"));
    assert_eq!(alone.states.len(), rivalled.states.len());
    let events = |table: &RoleMachine| {
        let mut all: Vec<_> =
            table.states.iter().flat_map(|it| &it.transitions).map(|it| format!("{:?}", it.event)).collect();
        all.sort();
        all
    };
    assert_eq!(events(&alone), events(&rivalled));
}

#[test]
fn a_table_never_sends_what_an_unseen_utterance_may_have_forbidden() {
    let base =
        "import pfp.\nplays(m, boss). plays(A, hand) :- A in [a, b].\ntopic(m, A, add(A, m, go)) :- plays(A, hand).\n";
    let accepts = |scenario: &str| serde_json::to_string(&machine(scenario, "hand")).unwrap().contains("accept");
    assert!(accepts(base));
    assert!(!accepts(&format!("{base}violation(P, taken, taken) :- tries_accept(P, _), commitment(_, _, _, m, go).")));
}

#[test]
fn a_role_that_cannot_know_what_to_say_is_not_exported() {
    let scenario = "import pfp. plays(m, boss). plays(A, hand) :- A in [a, b]. kind lasting = go.
        topic(m, A, add(A, m, go)) :- plays(A, hand). bound(counters, 0).
        taken :- commitment(_, _, _, m, go).
        violation(P, taken, taken) :- tries_accept(P, _), taken.
        violation(P, free, free) :- tries_reject(P, add(A, _, _)), between(_, A, _, _), not taken.";
    let ran = spondeo_in(folder(&[("s.dl", scenario)]).path(), &["verify", "s.dl", "--export", "hand"], "");
    assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains("no table can be made for a"), "{ran:?}");
}

#[test]
fn the_python_bidder_follows_its_table_and_the_log_replays_clean() {
    let table = spondeo(&["verify", "contract_net", "--bound", "refusals=0", "--export", "bidder"], "");
    let files = folder(&[("bidder.json", &table.stdout)]);
    for (price, budget, paid) in [(40, 45, Some(40)), (45, 45, Some(45)), (45, 40, None)] {
        let mut manager = Manager::new("manager", "haul", budget, &["bidder"]);
        let log = dialogue::converse(&files.path().join("bidder.json"), price, &mut manager).unwrap();
        assert_eq!(manager.outcome().map(|(_, price)| *price), paid);
        let lines: String = log.iter().map(|utterance| serde_json::to_string(utterance).unwrap() + "\n").collect();
        let ran = spondeo(&["run", "-", "--quiet", "--rules", "contract_net"], lines);
        assert!(log.len() > 5 && ran.stdout.contains("0 violations, 0 commitments held"), "{ran:?}");
    }
}

/// The lines of text in an SVG document.
fn words(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text().map(String::from)).collect()
}

#[test]
fn a_small_machine_is_drawn_whole_with_what_is_owed_as_text() {
    let scenario = r#"import pfp. plays(a, asker). plays(b, doer). topic(a, b, add(b, a, "<i>\n")). kind lasting = _."#;
    let table = machine(scenario, "doer");
    let lines = words(&table.picture().svg().unwrap());
    for wanted in ["nothing is owed", r#"b owes a reply to +"<i>\n""#, r#"b owes "<i>\n""#, r#"accept +"<i>\n""#] {
        assert!(lines.iter().any(|line| line == wanted), "{wanted} in {lines:?}");
    }
    assert!((0..table.states.len()).all(|number| lines.contains(&format!("state {number}"))));
    assert!(!table.picture().mermaid().contains("Simplified") && !table.picture().mermaid().contains("<i>"));
}

#[test]
fn a_large_machine_is_simplified_and_its_picture_says_so() {
    let scenario = Scenario::named("contract_net").bound("refusals", 0).load().unwrap();
    let table = scenario.explore(Budget::default(), |_| {}).unwrap().machine("bidder").unwrap();
    let (lines, mermaid) = (words(&table.picture().svg().unwrap()), table.picture().mermaid());
    for wanted in ["bidder owes offer", "manager owes evaluate", "bidder owes execute"] {
        assert!(lines.iter().any(|line| line == wanted), "{wanted} in {lines:?}");
    }
    let size =
        |line: &String| if line.starts_with("state ") { Some(1) } else { line.strip_suffix(" states")?.parse().ok() };
    assert_eq!(lines.iter().filter_map(size).sum::<usize>(), table.states.len());
    for text in [&lines.join("\n"), &mermaid] {
        assert!(
            text.contains(&format!("{} states are merged", table.states.len())) && text.contains("arrows are drawn")
        );
    }
    assert!(mermaid.matches("->").count() <= 30);
}

#[test]
fn every_state_is_drawn_on_request() {
    let run = |more: &[&str]| {
        let export = ["verify", "contract_net", "--export", "bidder", "--bound", "withdrawals=0"];
        spondeo(&[&export, &TIGHT[..], more].concat(), "").stdout
    };
    let states = serde_json::from_str::<serde_json::Value>(&run(&[])).unwrap()["states"].as_array().unwrap().len();
    let lines = words(&run(&["--picture", "svg", "--exact"]));
    assert_eq!(lines.iter().filter(|line| line.starts_with("state ")).count(), states);
    assert!(lines.iter().any(|line| line == "accept +offer(haul)"));
}

#[test]
fn a_protocol_that_fails_is_not_exported() {
    let files = folder(&[("s.dl", &crate::asking("never(talk) :- ongoing(_)."))]);
    let ran = spondeo_in(files.path(), &["verify", "s.dl", "--export", "teller"], "");
    assert!(ran.status == 1 && ran.stdout.is_empty() && ran.stderr.contains("never: talk"), "{ran:?}");
}
