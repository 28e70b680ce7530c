//! How advice reaches an agent. What it says is tested by the transcripts in `rules/tests`.

use spondeo::explain::Depth;
use spondeo::{Advice, Dropped, Engine, Limits, Rules, Utterance};

const CAPACITY: &str = "import deals.
    uses_capacity(store(Lot, Tons), tons, Tons) :- in_play(store(Lot, Tons)).
    has_capacity(bob, tons, 10).";

fn said(line: &str) -> Utterance {
    line.parse().unwrap()
}

fn after(rules: &str, lines: &[&str]) -> Engine {
    let mut engine = Engine::new(&Rules::from_text(rules).unwrap()).unwrap();
    lines.iter().for_each(|line| assert_eq!(engine.apply(&said(line)).unwrap().violations, []));
    engine
}

fn codes(advice: &[Advice]) -> Vec<&str> {
    advice.iter().map(|it| it.code.as_str()).collect()
}

const STORING: [&str; 3] = [
    "ann -> bob in a: propose add(bob, ann, store(l1, 6))",
    "bob -> ann in a: accept add(bob, ann, store(l1, 6))",
    "cy -> bob in b: propose add(bob, cy, store(l2, 5))",
];
const TOO_MUCH: &str = "bob -> cy in b: accept add(bob, cy, store(l2, 5))";

#[test]
fn advice_comes_with_a_move_and_a_what_if_and_refuses_nothing() {
    let mut engine = after(CAPACITY, &STORING);
    let before = engine.state();
    let mut moves = engine.seen_by("bob").moves("bob", Some("b")).unwrap();
    engine.seen_by("bob").advise(moves.all_mut()).unwrap();
    let advised: Vec<_> = moves.all().filter(|it| !it.advice.is_empty()).collect();
    assert_eq!(advised.iter().map(ToString::to_string).collect::<Vec<_>>(), [TOO_MUCH]);
    assert_eq!(advised[0].advice[0].message, "bob would owe 11 of tons, and has only 10");
    assert_eq!(engine.what_if([&said(TOO_MUCH)]).unwrap()[0].advice, advised[0].advice);
    assert_eq!(engine.state(), before);

    let sent_back: Utterance = serde_json::from_str(&serde_json::to_string(advised[0]).unwrap()).unwrap();
    let step = engine.apply(&sent_back).unwrap();
    assert_eq!((step.added.len(), step.violations, step.advice), (1, vec![], vec![]));
}

#[test]
fn a_remedy_can_be_said_and_removes_the_advice() {
    let mut engine = after("import deals.", &["ann -> bob: propose add(ann, bob, pay(12))"]);
    let lower = said("ann -> bob: propose add(ann, bob, pay(10))");
    let advice = engine.view().advice_on(&lower).unwrap();
    assert_eq!(codes(&advice), ["older_offer"]);
    let steps = engine.what_if([&advice[0].remedies[0], &lower]).unwrap();
    assert!(steps.iter().all(|step| step.violations.is_empty() && step.advice.is_empty()), "{steps:?}");
}

#[test]
fn advice_knows_only_what_the_speaker_may_see() {
    let prying = "import deals. advice(C, A, B, P, pry, X) :- considers(C, A, B, P, _), commitment(_, _, _, _, X).";
    let mut engine = after(prying, &["cy -> di: propose add(cy, di, secret)"]);
    assert_eq!(engine.what_if([&said("ann -> bob: inform hello")]).unwrap()[0].advice, []);
    assert_eq!(codes(&engine.view().advice_on(&said("cy -> bob: inform hello")).unwrap()), ["pry"]);
    assert_eq!(engine.seen_by("ann").advice_on(&said("cy -> bob: inform hello")).unwrap(), []);

    let mut engine = after(CAPACITY, &[]);
    assert_eq!(engine.seen_by("bob").query("has_capacity(_, _, N)").unwrap().to_string(), "N = 10\n");
    assert!(engine.seen_by("cy").query("has_capacity(_, _, N)").unwrap().is_empty());
}

#[test]
fn a_step_does_the_same_work_with_the_rules_of_advice_as_without() {
    let work = |rules: &str| {
        let mut engine = after(rules, &STORING);
        engine.apply_quietly(&said(TOO_MUCH)).unwrap();
        engine.last_work()
    };
    assert_eq!(work(CAPACITY), work("import deals_claims."));
}

#[test]
fn why_tells_what_advice_rests_on() {
    let mut engine = after(CAPACITY, &STORING);
    let supposed = engine.seen_by("bob").why_not_say(&said(TOO_MUCH), None, Depth::BRIEF).unwrap();
    let standing = engine.seen_by("bob").why("advice(b, bob, _, _, _, _)", Depth::BRIEF).unwrap();
    for why in [supposed, standing] {
        let summary = why.summary.join("\n");
        assert!(
            summary.contains("advice over_capacity: bob would owe 11 of tons, and has only 10: Policy over_capacity")
        );
        assert!(summary.contains("bob owes ann store(l1, 6) in a: Policy 3, because utterance 2"), "{summary}");
    }
}

#[test]
fn a_refused_point_has_no_advice_and_a_later_time_is_heeded() {
    let mut engine = after("import deals.", &["ann -> bob: propose add(ann, bob, pay(12)) by 10"]);
    let mut advice = |line| engine.what_if([&said(line)]).unwrap().remove(0).advice;
    assert_eq!(codes(&advice("ann -> bob at 5: propose add(ann, bob, pay(10))")), ["older_offer"]);
    assert_eq!(advice("ann -> bob at 5: propose add(ann, bob, pay(10)) by 5"), []);
    assert_eq!(advice("ann -> bob at 10: propose add(ann, bob, pay(10))"), []);
}

#[test]
fn advice_that_fails_says_so_and_spoils_nothing_else() {
    let rules = "import deals. advice(C, A, B, P, odd, f\"{1 / N}\") :- would_add(C, A, B, P, _, _, pay(N), _).";
    let step = after(rules, &[]).what_if([&said("ann -> bob: propose add(ann, bob, pay(0))")]).unwrap().remove(0);
    assert_eq!((codes(&step.advice), step.added.len()), (vec!["advice_failed"], 1));
    assert!(step.advice[0].message.contains("division by zero"), "{step:?}");
}

#[test]
fn advice_does_without_history_that_was_dropped() {
    let mut engine = Engine::with(&Rules::load(["deals"]).unwrap(), Limits::default(), Dropped).unwrap();
    engine.apply(&said("ann -> bob: propose add(ann, bob, pay(12))")).unwrap();
    let advice = engine.view().advice_on(&said("ann -> bob: propose add(ann, bob, pay(10))")).unwrap();
    assert_eq!(codes(&advice), ["older_offer"]);
    assert!(engine.query("said(_, _, _, _, _, _)").is_err());
}

#[test]
fn advice_on_an_acceptance_costs_the_same_however_much_else_the_agent_has() {
    let work = |others: usize| {
        let mut engine = after("import deals.", &["cy -> bob: propose add(bob, cy, sing)"]);
        for other in 0..others {
            engine
                .apply(&said(&format!(
                    "cy -> bob: propose add(bob, cy, hum({other})); propose add(bob, cy, rest({other}))"
                )))
                .unwrap();
            engine.apply(&said(&format!("bob -> cy: accept add(bob, cy, hum({other}))"))).unwrap();
        }
        engine.view().advice_on(&said("bob -> cy: accept add(bob, cy, sing)")).unwrap();
        engine.last_work()
    };
    assert_eq!(work(2), work(100));
}
