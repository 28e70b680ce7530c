//! Actions, obligations and activities.

use std::collections::BTreeSet;

use fastrand::Rng;
use spondeo::{Engine, Move, Operation, Rules, Utterance, Value};

use crate::chatter::AGENTS;
use crate::common::{ask, engine, project, say};

const NESTED: &str = "
    action serve(Dish) by cook for guest { cook does prepare(Dish). cook does pass(Dish) for guest. }
    action feast by cook for guest { cook does prepare(soup). }
    action pass(Dish) by giver for taker { giver does hold(Dish). taker does take(Dish). }
    action prepare(Dish). action hold(Dish). action take(Dish).";

fn agree(engine: &mut Engine, [one, other]: [&str; 2], operation: &str) {
    let steps = say(engine, &format!("{one} -> {other}: propose {operation}\n{other} -> {one}: accept {operation}"));
    assert!(steps.iter().all(|step| step.violations.is_empty()), "{steps:?}");
}

fn deeds(engine: &mut Engine) -> Vec<String> {
    ask(engine, "obligation(main, A, X), X != reply(_)")
}

#[test]
fn obligations_reach_through_composites_and_last_while_some_commitment_supports_them() {
    let mut engine = engine(NESTED);
    agree(&mut engine, ["ann", "bob"], "add(bob, ann, serve(soup))");
    assert_eq!(
        deeds(&mut engine),
        ["A = ann, X = take(soup)", "A = bob, X = hold(soup)", "A = bob, X = prepare(soup)"]
    );
    agree(&mut engine, ["ann", "bob"], "add(bob, ann, feast)");
    agree(&mut engine, ["ann", "bob"], "delete(bob, ann, serve(soup))");
    assert_eq!(deeds(&mut engine), ["A = bob, X = prepare(soup)"]);
}

#[test]
fn nobody_is_obliged_by_a_commitment_that_is_not_shared_with_them() {
    let mut engine = engine(NESTED);
    agree(&mut engine, ["ann", "bob"], "add(cy, ann, serve(soup))");
    agree(&mut engine, ["ann", "bob"], "add(cy, ann, undeclared)");
    agree(&mut engine, ["ann", "bob"], "add(bob, cy, undeclared)");
    assert_eq!(deeds(&mut engine), ["A = ann, X = take(soup)", "A = bob, X = undeclared"]);
}

#[test]
fn a_forbidden_proposal_is_told_the_unmet_constraint() {
    let mut engine = engine("import contract_net.");
    agree(&mut engine, ["m", "b"], "add(b, m, offer(t))");
    let step = &say(&mut engine, "b -> m: propose delete(b, m, offer(t)); propose add(m, b, evaluate(t, 5))")[0];
    let [violation] = step.violations.as_slice() else { panic!("{step:?}") };
    assert_eq!((violation.point, violation.code.as_str()), (1, "not_allowed"));
    assert!(violation.message.contains("inform bid(t, 5)"), "{violation}");
}

#[test]
fn an_outer_activity_narrows_the_one_that_it_uses() {
    let mut engine = Engine::new(&Rules::load([project("examples/subcontracting.dl")]).unwrap()).unwrap();
    let step = &say(&mut engine, "builder -> roofer: propose add(roofer, builder, offer(part(house, roof)))")[0];
    assert!(step.violations[0].message.contains("execute(house, ?any)"), "{step:?}");
}

/// Fills each hole with a name or with terms that nobody has used.
fn fill(template: &Move, random: &mut Rng) -> Utterance {
    let others: Vec<_> = AGENTS.into_iter().filter(|agent| *agent != template.speaker).collect();
    let (other, fresh) = (random.choice(others).unwrap(), Value::from(random.i64(..)));
    let filling = |hole: &str| match hole {
        "addressee" | "debtor" | "creditor" => other.into(),
        "operation" => Operation::add(other, other, fresh.clone()).to_value(),
        _ => fresh.clone(),
    };
    template.fill(&template.holes.iter().map(|hole| (hole.as_str(), filling(hole))).collect::<Vec<_>>()).unwrap()
}

#[test]
fn agents_that_pick_random_moves_meet_no_violation() {
    let [purchase, subcontracting] = ["examples/purchase.dl", "examples/subcontracting.dl"].map(project);
    for (files, deepest) in [
        (vec!["ask_time".into()], "get_time"),
        (vec!["contract_net".into()], "execute("),
        (vec![purchase.clone()], "deliver("),
        (vec![subcontracting], "offer(part("),
        (vec!["contract_net".into(), "ask_time".into(), purchase], "pay("),
    ] {
        let (rules, mut adopted) = (Rules::load(&files).unwrap(), BTreeSet::new());
        for seed in 0..12 {
            let (mut random, mut engine) = (Rng::with_seed(seed), Engine::new(&rules).unwrap());
            for _ in 0..120 {
                let agent = random.choice(AGENTS).unwrap();
                let moves = engine.seen_by(agent).moves(agent, Some("main")).unwrap();
                // Favouring duties carries some conversations through to their last stage.
                let duties: Vec<_> = moves.must.iter().flat_map(|duty| &duty.moves).collect();
                let dutiful = random.choice(duties).filter(|_| random.u8(..5) > 0);
                let chosen = dutiful.or(random.choice(&moves.may)).unwrap();
                let utterance = fill(chosen, &mut random);
                // A template is judged once filled, and one with no terms to choose may name what is held already.
                let has_only_names = !chosen.holes.is_empty() && chosen.holes.iter().all(|hole| hole == "addressee");
                let tried = engine.what_if([&utterance]).unwrap().remove(0).violations;
                if has_only_names && tried.iter().any(|violation| violation.code == "already_held") {
                    continue;
                }
                let step = engine.apply(&utterance).unwrap();
                assert_eq!(step.violations, [], "{utterance} under {files:?}, seed {seed}");
                adopted.extend(step.added.iter().map(|change| change.commitment.action.to_string()));
            }
        }
        assert!(adopted.iter().any(|action| action.starts_with(deepest)), "{files:?} never reached {deepest}");
    }
}

#[test]
fn a_move_is_not_offered_with_a_companion_that_is_held_already() {
    let mut engine = Engine::new(&Rules::load([project("examples/purchase.dl")]).unwrap()).unwrap();
    let offers_delivery = |engine: &mut Engine| {
        engine
            .view()
            .moves("shop", None)
            .unwrap()
            .all()
            .any(|it| it.to_string().contains("add(shop, ann, deliver(lamp))"))
    };
    agree(&mut engine, ["ann", "shop"], "add(shop, ann, quote(lamp))");
    assert!(offers_delivery(&mut engine));
    say(
        &mut engine,
        "shop -> ann: propose delete(shop, ann, quote(lamp)); inform price(lamp, 5); \
             propose add(shop, ann, deliver(lamp)); propose add(ann, shop, pay(lamp, 5))
         ann -> shop: reject delete(shop, ann, quote(lamp)); \
             accept add(shop, ann, deliver(lamp)); accept add(ann, shop, pay(lamp, 5))",
    );
    assert!(!offers_delivery(&mut engine));
}

#[test]
fn a_proposal_alongside_supplies_inputs_and_only_the_whole_is_offered() {
    let mut engine = engine(
        "reported action view(Flat). action rent(Flat, Sum). action deposit(Flat, Sum).
         activity letting {
             role owner = debtor of view + debtor of rent + creditor of deposit.
             role tenant = creditor of view + creditor of rent + debtor of deposit.
             owner proposes rent(Flat, Sum) { with discharge view(Flat). with propose deposit(Flat, Sum). choose Sum. }
             owner proposes deposit(Flat, Sum) { with propose rent(Flat, Sum). }
         }",
    );
    agree(&mut engine, ["ann", "bob"], "add(bob, ann, view(loft))");
    let moves = engine.view().moves("bob", None).unwrap();
    let offers: Vec<_> = moves.all().filter(|it| it.to_string().contains("deposit")).collect();
    let [offer] = offers[..] else { panic!("{offers:?}") };
    assert_eq!(engine.apply(&offer.fill(&[("sum", 900.into())]).unwrap()).unwrap().violations, []);
}

#[test]
fn a_variable_inside_formatted_text_is_a_variable_of_the_condition() {
    let declared = r#"
        action order(Size) by seller for buyer.
        activity shop {
            role buyer = buyer of order.
            buyer proposes order(Size) { choose Size. if f"size {Size}" != "size 0". }
        }"#;
    let steps = say(
        &mut engine(declared),
        "ann -> bob: propose add(bob, ann, order(0))\nann -> bob: propose add(bob, ann, order(1))",
    );
    assert_eq!(steps.iter().map(|step| step.violations.len()).collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn a_composite_that_unfolds_too_wide_or_too_deep_is_refused_at_its_declaration() {
    let doubling: String =
        (0..40).map(|n| format!("action a{n:02}(X) {{ debtor does a{:02}(f(X, X)). }}\n", n + 1)).collect();
    let nesting = format!("{}X{}", "f(".repeat(100), ")".repeat(100));
    let deepening: String =
        (0..3).map(|n| format!("action a{n}(X) {{ debtor does a{}({nesting}). }}\n", n + 1)).collect();
    for text in [doubling + "action a40(X).", deepening + "action a3(X)."] {
        let first = Rules::from_text(&text).unwrap_err().0.remove(0);
        assert_eq!((first.code.as_str(), first.place.map(|place| place.line)), ("too_large", Some(1)));
    }
}
