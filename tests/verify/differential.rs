//! Random small scenarios, each explored by the verifier and by a plain search of the public engine.
//!
//! The plain search tries every utterance in every state, and lets time pass one unit at a time.

use std::collections::{BTreeSet, HashSet};

use spondeo::verify::{Budget, CheckKind, Finding, Report, Scenario};
use spondeo::{Engine, Operation, Point, Utterance, Value};

use crate::common::folder;

const LAST_TIME: u64 = 2;

/// `over` shows the plain search what is beyond the scenario's own bound.
const BASE: &str = "import pfp.
    plays(a, x). plays(b, y).
    topic(b, a, add(a, b, JOB)). topic(a, b, add(a, b, JOB)). topic(a, b, delete(a, b, JOB)).
    news(b, a, waiver). kind lasting = JOB.
    bound(Name, unbounded) :- Name in [repeats, refusals, cancellations].
    bound(own, 0). spends(own, P) :- tries_inform(P, nothing).
    state over(Bound). +over(own) :- spends(own, _).
    state mark(M). -mark(m) :- agreed(delete(_, _, _)).
    state due(C, Time). timer rings for due at Time. -due(C, T) :- rings(C, T).
    never(held) :- commitment(_, _, a, b, JOB).
    never(both) :- open(_, a, b, _, _), open(_, b, a, _, _).
    never(marked) :- mark(_), not ongoing(_).
    at_end(clear) :- not mark(_).
";

const PARTS: &[&str] = &[
    "tries_propose(P, add(_, _, _), _)",
    "tries_propose(P, delete(_, _, _), _)",
    "tries_accept(P, _)",
    "tries_reject(P, _)",
];
const CODES: &[&str] =
    &["deadline_passed", "not_held", "already_held", "no_open_proposal", "own_proposal", "late_reply"];
const COMPANY: &[&str] = &[
    "not tries_inform(_, waiver)",
    "not tries_reject(_, _)",
    "not tries_accept(_, _)",
    "not (tries_propose(Q, _, _), Q != P)",
    "1 = count { I : utters(I, _, _) }",
    "P = 0",
    "not utters(1, _, _)",
    "between(_, a, _, _)",
];
const STATES: &[&str] =
    &["mark(_)", "not mark(_)", "commitment(_, _, a, b, JOB)", "not open(_, b, a, _, _)", "ongoing(_)"];
const TIMES: &[&str] =
    &["now(T), T >= 2", "now(T), T < 1", "now(T), 1 < T", "now(1)", "now(T), open(_, _, _, _, By), By != null, By < T"];
const EFFECTS: &[&str] = &[
    "+mark(m) :- accepts(_), TIME.",
    "+mark(m) :- rejects(_, _), informs(_).",
    "+mark(m) :- agreed(_), utterance(_, _, _, T), T > 0.",
    "+due(main, T + 1) :- agreed(add(_, _, _)), now(T). +mark(m) :- rings(_, _), STATE.",
    "+due(main, 1) :- accepts(_). -commitment(C, M, a, b, JOB) :- rings(C, _), commitment(C, M, a, b, JOB).",
    "-commitment(C, M, a, b, JOB) :- between(C, a, b, M), informs(pin).",
];

struct Case {
    text: String,
    job: Value,
    points: u32,
    deadlines: u64,
    has_counters: bool,
}

fn case(seed: u64) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
    let mut text = BASE.to_owned();
    for head in ["violation(P, CODE, no)", pick(&["violation(P, CODE, no)", "spends(own, P)"])] {
        let [state, time] = [pick(STATES), pick(TIMES)];
        let (head, when) = (head.replace("CODE", pick(CODES)), pick(&["1 = 1", "1 = 1", state, time]));
        text += &format!("{head} :- {}, {}, {when}.\n", pick(PARTS), pick(COMPANY));
    }
    for effect in [pick(EFFECTS), EFFECTS[seed as usize % EFFECTS.len()]] {
        text += &(effect.replace("TIME", pick(TIMES)).replace("STATE", pick(STATES)) + "\n");
    }
    text += &format!(
        "never(timed) :- {}, {}.\npossible(timed) :- {}, {}.\n",
        pick(STATES),
        pick(TIMES),
        pick(STATES),
        pick(TIMES)
    );
    let job = if pick(&["owed", "done"]) == "owed" { Value::compound("inform", ["pin".into()]) } else { "go".into() };
    let (points, deadlines, has_counters) =
        [(2, 0, false), (1, 1, false), (2, 0, false), (1, 0, true)][seed as usize % 4];
    let counters = if has_counters { "unbounded" } else { "0" };
    text += &format!(
        "bound(points, {points}). bound(deadlines, {deadlines}). bound(clock, {LAST_TIME}). bound(counters, {counters}).\n"
    );
    Case { text: text.replace("JOB", &job.to_string()), job, points, deadlines, has_counters }
}

fn holds(engine: &mut Engine, goal: &str) -> bool {
    !engine.query(goal).unwrap().is_empty()
}

/// Every utterance of the scenario's terms, at a time.
fn utterances(case: &Case, now: u64, owes_pin: bool) -> Vec<Utterance> {
    let [add, delete] = [Operation::add("a", "b", case.job.clone()), Operation::delete("a", "b", case.job.clone())];
    let (both, mut all) = ([add, delete], Vec::new());
    for (speaker, addressee, topics, news) in
        [("a", "b", &both[..], owes_pin.then_some("pin")), ("b", "a", &both[..1], Some("waiver"))]
    {
        let mut offers: Vec<_> = topics.iter().cloned().map(Point::propose).collect();
        for old in both.iter().filter(|_| case.has_counters) {
            offers.extend(topics.iter().map(|new| Point::counter(new.clone(), old.clone())));
        }
        let mut points: Vec<_> =
            [Point::Accept, Point::Reject].iter().flat_map(|reply| both.clone().map(reply)).collect();
        points.extend((now + 1..=case.deadlines).flat_map(|by| offers.iter().map(move |offer| offer.clone().by(by))));
        points.extend(offers.into_iter().chain(news.map(|data| Point::Inform(data.into()))));
        for (first, point) in points.iter().enumerate() {
            all.push(Utterance::new(speaker, addressee, [point.clone()]));
            let seconds = points[first + 1..].iter().filter(|_| case.points > 1);
            all.extend(seconds.map(|second| Utterance::new(speaker, addressee, [point.clone(), second.clone()])));
        }
    }
    all
}

/// An utterance, or else the next unit of time.
type Move = Option<Utterance>;

/// Whether the move is allowed.
fn make(engine: &mut Engine, step: &Move) -> bool {
    let next = engine.clock().as_i64().unwrap() as u64 + 1;
    match step {
        Some(utterance) => engine.apply_quietly(utterance).unwrap().is_empty() && !holds(engine, "over(_)"),
        None => next <= LAST_TIME && engine.advance(next).is_ok(),
    }
}

/// The numbers of states and transitions, and the claims that some state settles.
fn plain_search(case: &Case, scenario: &Scenario) -> (usize, usize, BTreeSet<String>) {
    let mut engine = Engine::new(scenario.rules()).unwrap();
    let (mut pending, mut seen) = (vec![Vec::<Move>::new()], HashSet::new());
    let (mut transitions, mut settled) = (0, BTreeSet::new());
    while let Some(path) = pending.pop() {
        engine.supposing(|engine| {
            assert!(path.iter().all(|step| make(engine, step)));
            let (is_silent, before) = (path.iter().all(Option::is_none), transitions);
            let owes_pin = holds(engine, "commitment(_, _, a, _, inform(pin))");
            let now = engine.clock().as_i64().unwrap() as u64;
            for step in utterances(case, now, owes_pin).into_iter().map(Some).chain([None]) {
                let key = |engine: &mut Engine| {
                    format!("{:?} {} {}", engine.state(), engine.clock(), is_silent && step.is_none())
                };
                if let Some(key) = engine.supposing(|engine| make(engine, &step).then(|| key(engine))) {
                    transitions += 1;
                    pending.extend(seen.insert(key).then(|| [path.clone(), vec![step]].concat()));
                }
            }
            for kind in ["never", "possible"] {
                let names = engine.query(&format!("{kind}(Name)")).unwrap().to_rows();
                settled.extend(names.iter().map(|name| format!("{kind}: {}", name[0])));
            }
            let is_ongoing = holds(engine, "ongoing(_)");
            settled.extend(
                (!is_silent && !is_ongoing && !holds(engine, "at_end(_)")).then(|| "at every end: clear".into()),
            );
            settled.extend(
                (is_ongoing && transitions == before && engine.next_timer().is_none()).then(|| "no deadlock".into()),
            );
        });
    }
    (seen.len() + 1, transitions, settled)
}

/// The claims for which the verifier found a state.
fn settled(report: &Report) -> BTreeSet<String> {
    let checks = report.checks.iter().filter(|check| match check.kind {
        CheckKind::Possible => check.finding == Finding::Holds,
        CheckKind::Never | CheckKind::AtEnd | CheckKind::Deadlock => {
            matches!(check.finding, Finding::Fails { counterexample: Some(_), .. })
        }
        _ => false,
    });
    checks.map(|check| check.claim.clone()).collect()
}

fn compare(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let case = case(seed);
        // A view that computes with the clock changes no step, but makes the verifier stop at every time.
        let every_time = format!("{}view later(T). later(T + 1) :- now(T).", case.text);
        let files = folder(&[("few.dl", &case.text), ("all.dl", &every_time)]);
        let scenarios = ["few.dl", "all.dl"].map(|name| Scenario::named(files.path().join(name)).load().unwrap());
        let [few, all] = scenarios.each_ref().map(|it| it.explore(Budget::default(), |_| {}).unwrap().report());
        let plain = plain_search(&case, &scenarios[0]);
        assert_eq!((all.states, all.transitions, settled(&all)), plain, "seed {seed}:\n{}", case.text);
        assert_eq!(settled(&few), plain.2, "seed {seed}:\n{}", case.text);
    }
}

#[test]
fn a_plain_search_finds_the_same_states_and_verdicts() {
    compare(0..12);
}

#[test]
#[ignore = "slow"]
fn a_plain_search_agrees_on_many_more() {
    compare(12..120);
}
