//! Who may play a role, and the inputs of declared actions.

use spondeo::{Engine, Loader, RuleFile, Rules};

use crate::common::{engine, say};

const LICENSED: &str = "import contract_net. licensed(meg). banned(main, cy).
    activity guarded {
        use contract_net.
        Agent plays manager if licensed(Agent).
        Agent plays bidder in C if not banned(C, Agent).
    }";

fn messages(engine: &mut Engine, line: &str) -> String {
    say(&mut engine.transaction(), line)[0].violations.iter().map(|it| it.message.as_str()).collect()
}

fn may_call_for_bids(engine: &mut Engine, agent: &str, conversation: Option<&str>) -> bool {
    engine.seen_by(agent).moves(agent, conversation).unwrap().all().any(|it| it.to_string().contains("offer("))
}

#[test]
fn only_those_whom_an_activity_names_may_play_its_roles_and_lowering_keeps_that() {
    let guarded = Rules::from_text(LICENSED).unwrap();
    assert!(guarded.warnings().is_empty(), "{:?}", guarded.warnings());
    for mut engine in [engine(LICENSED), engine(&format!("{} licensed(meg). banned(main, cy).", guarded.lowered()))] {
        assert_eq!(messages(&mut engine, "meg -> bo: propose add(bo, meg, offer(wall))"), "");
        assert_eq!(messages(&mut engine, "meg -> cy in other: propose add(cy, meg, offer(wall))"), "");
        assert!(messages(&mut engine, "meg -> cy: propose add(cy, meg, offer(wall))").contains("cy may not play"));
        assert_eq!(
            messages(&mut engine, "bo -> meg: propose add(meg, bo, offer(wall))"),
            "in guarded, bo may not play the manager (Agent plays manager if licensed(Agent))"
        );
        assert!(messages(&mut engine, "meg -> bo: propose add(bo, meg, execute(wall))").contains("inputs"));
    }
}

#[test]
fn a_template_is_offered_only_to_those_who_may_play_its_role() {
    let mut guarded = engine(LICENSED);
    for conversation in [None, Some("main")] {
        assert!(may_call_for_bids(&mut guarded, "meg", conversation));
        assert!(!may_call_for_bids(&mut guarded, "bo", conversation));
    }
    assert!(may_call_for_bids(&mut engine("import contract_net."), "bo", None));
}

#[test]
fn the_clause_of_one_place_is_no_use_to_the_players_of_another() {
    let mut engine = engine(
        "action sell(Item) by seller for buyer.
        activity sale { role seller = seller of sell. }
        activity chain {
            use sale as retail. use sale as wholesale.
            role shop = seller of retail. role mill = seller of wholesale.
            sam plays shop. mo plays mill.
            shop proposes sell(Item) in retail { if Item = loaf. }
            mill proposes sell(Item) in wholesale { if Item = flour. }
        }",
    );
    assert_eq!(messages(&mut engine, "sam -> ann: propose add(sam, ann, sell(loaf))"), "");
    assert_eq!(messages(&mut engine, "mo -> ann: propose add(mo, ann, sell(flour))"), "");
    assert!(messages(&mut engine, "sam -> ann: propose add(sam, ann, sell(flour))").contains("may not play the mill"));
}

#[test]
fn a_role_that_is_not_there_is_refused_and_one_that_is_shows_its_players() {
    let problems = Rules::from_text(&LICENSED.replace("plays manager", "plays manger")).unwrap_err().to_string();
    assert!(problems.contains("`guarded` has no role `manger`"), "{problems}");
    let rules = Rules::from_text(LICENSED).unwrap();
    let guarded = rules.activities().iter().find(|it| it.name == "guarded").unwrap();
    assert!(guarded.mermaid().contains("Agent plays manager if licensed"));
}

#[test]
fn a_declared_action_takes_only_its_own_number_of_inputs() {
    let mut engine = engine("import contract_net. action rest.");
    for action in ["execute(roof)", "execute", "execute(a, b, c)", "{execute: roof}", "rest(1)", "describe_task"] {
        let message = messages(&mut engine, &format!("a -> b: propose add(b, a, {action})"));
        assert!(message.contains("wrong number of inputs: it is declared as"), "{action}: {message}");
    }
    assert_eq!(messages(&mut engine, "a -> b: propose add(b, a, rest); propose add(b, a, other(1))"), "");
}

#[test]
fn stored_rules_with_an_earlier_actions_file_keep_their_meaning() {
    let earlier = "import pfp. kind reported. view activity_uses(Outer, Inner).";
    let saved = |text: &str| {
        let files = [("<actions>", earlier), ("mine.dl", text)]
            .map(|(name, text)| RuleFile { name: name.into(), text: text.into() });
        files.iter().fold(Loader::new().add("pfp"), Loader::add_saved).finish()
    };
    let mut engine =
        Engine::new(&saved("action pay(Sum). action_resembles(1). undeclared_action(2, 3).").unwrap()).unwrap();
    assert_eq!(messages(&mut engine, "a -> b: propose add(b, a, pay(1, 2))"), "");
    let problems =
        saved("action pay(Sum). activity sale { role payer = debtor of pay. ann plays payer. }").unwrap_err();
    assert!(problems.to_string().contains("knows nothing of `plays`"), "{problems}");
}
