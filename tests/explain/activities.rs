//! Explanations and pictures of activities.

use spondeo::{Engine, Rules};

use crate::common::{engine, project, say};
use crate::pictures::{assert_is_tidy, words};
use crate::support::{assert_has, brief, full};

fn example(name: &str) -> Rules {
    Rules::load([project(&format!("examples/{name}.dl"))]).unwrap()
}

/// The text of the line that an explanation cites after the given words.
fn cited_line(rules: &Rules, text: &str, words: &str) -> String {
    assert_has(text, words);
    let place = text.split(words).nth(1).unwrap().split("` at ").nth(1).unwrap().lines().next().unwrap();
    let parts: Vec<_> = place.rsplitn(3, ':').collect();
    let file = rules.files().into_iter().find(|file| file.name == parts[2]).unwrap();
    file.text.lines().nth(parts[1].parse::<usize>().unwrap() - 1).unwrap().trim().to_owned()
}

#[test]
fn a_forbidden_proposal_points_at_each_unmet_constraint() {
    let mut engine = engine("import contract_net.");
    let text = brief(&mut engine, "b -> m: propose add(m, b, evaluate(roof, 3))");
    assert_has(&text, "not_allowed");
    assert_eq!(cited_line(engine.rules(), &text, "`with discharge offer"), "with discharge offer(Task).");
    assert_eq!(cited_line(engine.rules(), &text, "bid(Task, Bid"), "with inform bid(Task, Bid).");
    let text = brief(&mut engine, "b -> m: propose add(b, m, offer(roof))");
    assert_eq!(cited_line(engine.rules(), &text, "`manager proposes"), "manager proposes offer(Task) {");
}

#[test]
fn a_commitment_that_an_activity_kept_out_points_at_the_constraint() {
    let mut engine = engine("import contract_net.");
    say(&mut engine, "m -> b: propose add(b, m, execute(roof, 3))");
    let text = brief(&mut engine, "commitment(_, _, b, m, reply(add(b, m, execute(roof, 3))))");
    assert_eq!(cited_line(engine.rules(), &text, "`with discharge"), "with discharge evaluate(Task, Bid).");
}

#[test]
fn a_constraint_across_activities_names_the_commitment_in_its_way() {
    let mut engine = Engine::new(&example("subcontracting")).unwrap();
    let transcript = std::fs::read_to_string(project("examples/subcontracting.conv")).unwrap();
    say(&mut engine, &transcript.lines().filter(|line| line.contains("->")).take(8).collect::<Vec<_>>().join("\n"));
    let text = brief(&mut engine, "builder -> owner: propose delete(builder, owner, execute(house, 900))");
    assert_eq!(cited_line(engine.rules(), &text, "`unless"), "unless execute(part(Task, _), _) in sub.");
    assert_has(&text, "roofer owes builder execute(part(house, roof), 200): Policy 3");

    let obligation = full(&mut engine, "obligation(main, roofer, perform_task(_, _))");
    assert_has(&obligation.summary[0], "` at <tendering>:");
    assert_has(&full(&mut engine, "7").to_string(), "`with discharge evaluate(Task, Bid)` at <contract_net>:");
}

#[test]
fn contract_net_is_drawn_with_its_actions_roles_and_data() {
    let rules = Rules::load(["contract_net"]).unwrap();
    let (svg, mermaid) = (words(&rules.activities()[0].svg()), rules.activities()[0].mermaid());
    for part in ["manager", "bidder", "offer(Task)", "submitter (creditor)", "does perform_task(Task, Bid)"] {
        assert_has(&svg, part);
        assert_has(&mermaid, part);
    }
    assert_has(&svg, "from offer: Task, Bid (with discharge)");
    assert_has(&mermaid, r#"n2 -->|"Task, Bid (with discharge)"| n3"#);
}

#[test]
fn composed_and_empty_activities_are_tidy() {
    for rules in [example("purchase"), example("subcontracting"), Rules::from_text("activity idle { }").unwrap()] {
        rules.activities().iter().for_each(|activity| assert_is_tidy(&activity.svg()));
    }
}

#[test]
fn alternative_clauses_are_drawn_apart_and_a_flow_passes_through_a_condition() {
    let rules = Rules::load([project("tests/explain/cases/iterated.dl")]).unwrap();
    let (mermaid, svg) = (rules.activities()[0].mermaid(), rules.activities()[0].svg());
    let places =
        ["either manager proposes call(Task, 1)", "choose Task", "or manager proposes call(Task, Next)", "if Next"]
            .map(|words| mermaid.find(words).unwrap_or_else(|| panic!("no `{words}` in {mermaid}")));
    assert!(places.is_sorted(), "{mermaid}");
    assert!(mermaid.contains("n3 -->|\"Task, Round (with discharge)\"| n2"), "{mermaid}");
    assert!(svg.contains("or manager proposes call(Task, Next)"));
    assert_is_tidy(&svg);
}
