//! What an agent reads, and the work that it takes, are the same whatever strangers have done.

use spondeo::explain::Depth;
use spondeo::{Engine, Error, Filter, Limits};

use crate::common::{engine, say};

const RULES: &str = r#"
import deals.
state notice(Conversation, Text).
public notice.
+notice(C, Text) :- between(C, _, _, _), informs(notice(Text)).
history noted(Conversation, Among, Note) seen by Among.
+noted(C, Among, Note) :- between(C, _, _, Among), informs(note(Note)).
owes(Debtor, Creditor, Action) :- open(_, _, _, add(Debtor, Creditor, Action), _).
owes(Debtor, Last, Action) :- owes(Debtor, Middle, _), owes(Middle, Last, Action).
violation(P, dear, "too dear") :-
    tries_inform(P, check), between(C, Speaker, Addressee, _), open(C, Speaker, Addressee, add(_, _, N), _), 10 / N > 99.
"#;

const OWN: [&str; 7] = [
    "bo -> ann in order: propose add(ann, bo, tea) by 5",
    "bo -> ann in order: propose add(ann, bo, 0)",
    "bo -> ann in order: propose add(bo, ann, rum); inform note(tea); inform note(rum); inform notice(rum)",
    "ann -> bo in order: propose add(bo, ann, pay(1), {due: 7})",
    "bo -> ann in order: accept add(bo, ann, pay(1), {due: 7}); inform notice(tea)",
    "ann -> bo in order: propose add(bo, ann, gin)",
    "bo -> ann in order at 9: reject add(bo, ann, gin)",
];

const GOALS: [&str; 14] = [
    "commitment(order, Among, Debtor, Creditor, Action)",
    "commitment(order, [cy, dan], dan, cy, reply(add(dan, cy, rum)))",
    "open(order, cy, dan, add(dan, cy, rum), null)",
    "open(_, _, _, add(_, _, A), _), B = A * 2",
    "open(_, _, _, add(_, _, A), _), B = 2 / A",
    "open(_, _, _, add(_, _, A), _), B = [add(dan, cy, A)]",
    "obligation(_, _, A), B = A * 2",
    "owes(_, _, A), B = 2 / A",
    "noted(_, _, A), B = A * 2",
    "notice(_, A), B = A * 2",
    "said(_, order, _, _, _, Point), B = Point * 2",
    "N = count { open(order, _, _, _, _) }",
    "status(C, Among, Debtor, Creditor, Action, Status, Due)",
    "move(C, bo, To, Points, Holes, Duty)",
];

/// Before each of bo's lines, strangers make this many proposals in his conversation and withdraw some. They use his
/// values before he does, ask what he will ask, and have an answer to his proposals tried and undone.
fn world(rules: &str, strangers: usize, seed: u64) -> Engine {
    let (mut engine, mut random) = (engine(rules), fastrand::Rng::with_seed(seed));
    for line in OWN {
        let mut operations: Vec<_> = (0..strangers)
            .map(|n| ["rum", "gin", "tea"].get(n).map_or_else(|| format!("pay({})", random.u32(..)), |it| (*it).into()))
            .map(|action| format!("add(dan, cy, {action})"))
            .collect();
        for verb in ["propose", "reject"] {
            random.shuffle(&mut operations);
            for operation in &operations {
                say(&mut engine, &format!("cy -> dan in order: {verb} {operation}; inform note({operation})"));
            }
            operations.truncate(strangers / 2);
        }
        say(&mut engine, line);
        if strangers > 0 && random.bool() {
            GOALS.iter().for_each(|goal| _ = engine.seen_by("cy").query(goal));
            engine.seen_by("ann").moves("ann", None).unwrap();
        }
    }
    engine
}

fn shown(result: Result<impl std::fmt::Debug, Error>) -> String {
    result.map_or_else(|error| error.to_string(), |it| format!("{it:?}"))
}

/// Each of bo's reads, with the work that it took.
fn reads(engine: &mut Engine) -> Vec<(String, u64)> {
    let mut all = Vec::new();
    for goal in GOALS {
        all.push((shown(engine.seen_by("bo").query(goal).map(|it| it.to_string())), engine.last_work()));
    }
    for filter in [Filter::default(), Filter { conversation: Some("order"), agent: Some("bo") }] {
        all.push((shown(engine.seen_by("bo").commitments(filter)), engine.last_work()));
        all.push((shown(engine.seen_by("bo").proposals(filter)), engine.last_work()));
        all.push((shown(engine.seen_by("bo").turns(filter)), engine.last_work()));
        all.push((shown(engine.seen_by("bo").overdue(filter)), engine.last_work()));
        all.push((shown(engine.seen_by("bo").obligations(filter)), engine.last_work()));
    }
    all
}

#[test]
fn reads_give_the_same_bytes_for_the_same_work() {
    let mut worlds = [0, 2, 3, 6, 40].map(|strangers| world(RULES, strangers, strangers as u64));
    let alone = reads(&mut worlds[0]);
    assert_eq!(alone.iter().filter(|(text, _)| text.contains("is not a number")).count(), 5, "{alone:?}");
    assert!(alone.iter().all(|&(_, work)| work > 0));
    let mut refused = 0;
    for work in [Limits::default().work, 1, 3, 10, 30, 100, 300] {
        let [alone, others @ ..] = worlds.each_mut().map(|engine| {
            engine.set_limits(Limits { work, ..Limits::default() });
            reads(engine)
        });
        refused += alone.iter().filter(|(text, _)| text.contains("`work` limit")).count();
        others.iter().flat_map(|other| other.iter().zip(&alone)).for_each(|(other, alone)| assert_eq!(other, alone));
    }
    assert!(refused > GOALS.len());
}

#[test]
fn a_step_with_two_errors_fails_with_the_same_one() {
    let errors = (0..8).map(|seed| {
        let checking = "bo -> ann in order: inform check".parse().unwrap();
        world(RULES, seed, seed as u64).apply(&checking).unwrap_err().to_string()
    });
    let errors: Vec<_> = errors.collect();
    assert!(errors[0].contains("10 / N") && errors.iter().all(|error| *error == errors[0]), "{errors:?}");
}

#[test]
fn explanations_and_diagrams_meet_the_work_limit_at_the_same_point() {
    let questions = [
        "commitment(order, _, bo, ann, pay(1))",
        "commitment(order, _, bo, ann, pay(2))",
        "open(C, ann, bo, add(bo, ann, gin), _)",
        "in_breach(C, Among, Debt)",
        "5",
        "bo -> ann in order: accept add(bo, ann, gin)",
    ];
    let (mut worlds, mut refused) = ([0, 30].map(|strangers| world("import deals.", strangers, 1)), Vec::new());
    for work in [300, 5_000, 15_000, 100_000, Limits::default().work] {
        let [alone, crowded] = worlds.each_mut().map(|engine| {
            engine.set_limits(Limits { work, ..Limits::default() });
            let mut view = engine.seen_by("bo");
            let explained = questions.map(|it| shown(view.explain(it, Depth::FULL).map(|it| it.to_string())));
            [&explained[..], &[shown(view.diagram("order"))]].concat()
        });
        assert_eq!(alone, crowded);
        refused.push(alone.iter().filter(|text| text.contains("`work` limit")).count());
    }
    assert_eq!((refused[0], refused[4]), (questions.len() + 1, 0), "{refused:?}");
}
