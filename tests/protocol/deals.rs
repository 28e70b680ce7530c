//! `deals` on its examples, and on logs that have none of its forms.

use std::fs;

use fastrand::Rng;
use spondeo::{Engine, Entry, LogReader, Rules, Step, Stranded, Utterance};

use crate::chatter::{self, SHIPPED};
use crate::common::{ask, engine, folder, project, say, spondeo};

#[test]
fn every_case_meets_its_expectations() {
    let ran = spondeo(&["test", "tests/conformance/deals"], "");
    assert!(ran.stdout.contains("44 passed, 0 failed"), "{ran:?}");
}

/// An engine with some rules alone, and one with `deals` beside them.
struct Twins([Engine; 2]);

impl Twins {
    fn new(rules: &str) -> Self {
        Self(["", "import deals."].map(|deals| engine(&format!("import {rules}. {deals}"))))
    }

    /// Tells both, and compares their steps. Neither is told an utterance that has a `third_party`.
    fn agree_on(&mut self, utterance: &Utterance) -> bool {
        let [plain, deals] = &mut self.0;
        if deals.what_if([utterance]).unwrap()[0].violations.iter().any(|it| it.code == "third_party") {
            return false;
        }
        let step = Step { notices: Vec::new(), ..deals.apply(utterance).unwrap() };
        assert_eq!(step, plain.apply(utterance).unwrap(), "{utterance}");
        true
    }
}

#[test]
fn the_plain_cases_give_the_same_steps_but_for_third_parties() {
    let mut differing = Vec::new();
    for rules in SHIPPED {
        let twins = Twins::new(rules).0.map(|engine| engine.rules().clone());
        let files = fs::read_dir(project("tests/conformance").join(rules)).unwrap().map(|entry| entry.unwrap().path());
        for log in files.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")) {
            let mut twins = Twins(twins.each_ref().map(|rules| Engine::new(rules).unwrap()));
            for entry in LogReader::new("case", &fs::read(&log).unwrap()[..]) {
                match entry.unwrap().1 {
                    Entry::Utterance(utterance) if !twins.agree_on(&utterance) => {
                        differing.push(log.file_stem().unwrap().to_owned())
                    }
                    Entry::Clock(time) => twins.0.iter_mut().for_each(|it| _ = it.advance(time.clone()).unwrap()),
                    _ => {}
                }
            }
        }
    }
    differing.sort();
    differing.dedup();
    assert_eq!(differing, ["third_party_debtor", "third_party_has_no_turn"]);
}

#[test]
fn random_plain_logs_give_the_same_steps_and_the_same_state() {
    for (rules, seed) in SHIPPED.into_iter().zip(1..) {
        let (mut twins, mut random, mut compared) = (Twins::new(rules), Rng::with_seed(seed), 0);
        for _ in 0..250 {
            let utterance = chatter::utterance(&mut random, &mut twins.0[0]);
            compared += usize::from(twins.agree_on(&utterance));
        }
        assert_eq!(twins.0[0].state(), twins.0[1].state());
        assert!(compared > 100, "{compared}");
    }
}

#[test]
fn pfp_alone_refuses_each_form_and_names_deals() {
    let mut engine = engine("import pfp.");
    say(&mut engine, "a -> b: propose add(b, a, x)\nb -> a: accept add(b, a, x)");
    let before = engine.state();
    let forms = ["[add(a, b, y), add(b, a, z)]", "add(a, b, y, {within: 5})", "done(b, a, x)"];
    let points =
        forms.iter().flat_map(|form| ["propose", "accept", "reject", "declare"].map(|it| format!("{it} {form}")));
    for point in points.chain(["declare delete(b, a, x)".into()]) {
        let violations = say(&mut engine, &format!("a -> b: {point}")).remove(0).violations;
        assert!(violations.iter().any(|it| it.message.contains("`deals`")), "{point}: {violations:?}");
        assert_eq!(engine.state(), before);
    }
}

#[test]
fn what_is_held_and_open_under_pfp_goes_on_under_deals() {
    let [mut changed, deals] = Twins::new("ask_time").0;
    let plain = "a -> b: propose add(b, a, get_time); propose add(b, a, x); propose add(a, b, y) by 50
        b -> a: accept add(b, a, get_time); accept add(b, a, x); propose delete(b, a, x)";
    say(&mut changed, plain);
    assert_eq!(changed.change_rules(deals.rules(), Stranded::Refuse).unwrap(), []);
    assert_eq!(ask(&mut changed, "status(_, _, b, a, A, active, null)").len(), 3);
    let steps =
        say(&mut changed, "a -> b: declare done(b, a, get_time); declare delete(b, a, x)\nb -> a: accept add(a, b, y)");
    assert!(steps.iter().all(|step| step.violations.is_empty()));
    assert_eq!(ask(&mut changed, "commitment(_, _, _, _, A)"), ["A = y"]);
    assert_eq!(ask(&mut changed, "outcome(_, _, _, _, A, O, _)"), ["A = get_time, O = done", "A = x, O = released"]);
}

#[test]
fn a_users_own_relations_keep_their_meaning() {
    let own = "import pfp. status(gold, ann). outcome(fine). record(ann, 3).
        violation(P, own, f\"{S} {O} {N}\") :- tries_inform(P, _), status(S, A), outcome(O), record(A, N).";
    let folder = folder(&[("own.dl", own)]);
    let mut engine = Engine::new(&Rules::load([folder.path().join("own.dl"), "deals".into()]).unwrap()).unwrap();
    let deal = "ann -> bob: propose add(bob, ann, x, {due: 5})\nbob -> ann: accept add(bob, ann, x, {due: 5})";
    say(&mut engine, deal);
    let steps = say(&mut engine, "ann -> bob at 9: declare done(bob, ann, x); inform hello");
    assert_eq!(steps[0].violations.iter().map(|it| it.message.as_str()).collect::<Vec<_>>(), ["gold fine 3"]);
    assert_eq!(steps[0].notices.iter().map(|it| it.development.word()).collect::<Vec<_>>(), ["late"]);
    assert_eq!(ask(&mut engine, "status(S, _), outcome(O), record(_, N)"), ["S = gold, O = fine, N = 3"]);
}
