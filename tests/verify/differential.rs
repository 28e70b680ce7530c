//! Random small scenarios, each explored by the verifier and by a plain search of the public engine.
//!
//! The plain search tries every utterance in every state, and lets time pass one unit at a time.

use std::collections::{BTreeSet, HashSet};

use spondeo::internal::Bound;
use spondeo::verify::{Budget, CheckKind, Finding, Report, Scenario};
use spondeo::{Engine, Entry, Operation, Point, Utterance, Value};

use crate::common::folder;
use crate::gist;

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
    /// Each deals with `b`, and with nobody else.
    debtors: &'static [&'static str],
    last_time: u64,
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
    Case {
        text: text.replace("JOB", &job.to_string()),
        job,
        debtors: &["a"],
        last_time: LAST_TIME,
        points,
        deadlines,
        has_counters,
    }
}

fn holds(engine: &mut Engine, goal: &str) -> bool {
    !engine.query(goal).unwrap().is_empty()
}

/// Every utterance of the scenario's terms between a debtor and `b`, in the engine's state.
fn utterances(case: &Case, debtor: &str, engine: &mut Engine) -> Vec<Utterance> {
    let owes_pin = holds(engine, &format!("commitment(_, _, {debtor}, _, inform(pin))"));
    let (now, has_news) = (engine.clock().as_i64().unwrap() as u64, case.text.contains("news("));
    let [add, delete] =
        [Operation::add(debtor, "b", case.job.clone()), Operation::delete(debtor, "b", case.job.clone())];
    let (both, mut all) = ([add, delete], Vec::new());
    for (speaker, addressee, topics, news) in
        [(debtor, "b", &both[..], owes_pin.then_some("pin")), ("b", debtor, &both[..1], has_news.then_some("waiver"))]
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
fn make(case: &Case, engine: &mut Engine, step: &Move) -> bool {
    let next = engine.clock().as_i64().unwrap() as u64 + 1;
    match step {
        Some(utterance) => engine.apply_quietly(utterance).unwrap().is_empty() && !holds(engine, "over(_)"),
        None => next <= case.last_time && engine.advance(next).is_ok(),
    }
}

/// The numbers of states and transitions, and the claims that some state settles.
fn plain_search(case: &Case, scenario: &Scenario) -> (usize, usize, BTreeSet<String>) {
    let mut engine = Engine::new(scenario.rules()).unwrap();
    let (mut pending, mut seen) = (vec![Vec::<Move>::new()], HashSet::new());
    let (mut transitions, mut settled) = (0, BTreeSet::new());
    while let Some(path) = pending.pop() {
        engine.supposing(|engine| {
            assert!(path.iter().all(|step| make(case, engine, step)));
            let (is_silent, before) = (path.iter().all(Option::is_none), transitions);
            let all: Vec<_> = case.debtors.iter().flat_map(|debtor| utterances(case, debtor, engine)).collect();
            for step in all.into_iter().map(Some).chain([None]) {
                let key = |engine: &mut Engine| {
                    format!("{:?} {} {}", engine.state(), engine.clock(), is_silent && step.is_none())
                };
                if let Some(key) = engine.supposing(|engine| make(case, engine, &step).then(|| key(engine))) {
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

/// Two debtors, whose names sort on either side of their creditor's.
const TWO_PAIRS: &str = "import pfp.
    plays(b, y). plays(D, x) :- D in [a, c].
    topic(b, D, add(D, b, JOB)) :- plays(D, x).
    topic(D, b, Op) :- plays(D, x), Op in [add(D, b, JOB), delete(D, b, JOB)].
    bound(counters, 0). state over(Bound).
    state mark(D). +mark(D) :- between(_, b, D, _), rejects(_, delete(_, _, _)).
    owes(D) :- commitment(_, _, D, b, JOB). possible(owed) :- owes(_).
";

/// What goes wrong within a pair, or sets one pair apart.
const QUIRKS: &[&str] = &[
    "",
    "violation(P, no, no) :- tries_accept(P, delete(c, _, _)).",
    "violation(P, no, no) :- utters(P, _, _), between(_, b, D, _), mark(D).",
    "violation(P, no, no) :- utters(P, _, _), between(_, _, _, Among), D in Among, mark(D).",
    "violation(P, no, no) :- utters(P, _, _), between(_, _, _, [a, b]), mark(a).",
    "violation(P, no, no) :- tries_accept(P, delete(a, _, Job)), Job > 1.",
    "-mark(D) :- between(_, D, b, _), accepts(_).",
    "unfinished(D) :- mark(D).",
    "unfinished(D) :- mark(D). turn(main, b) :- mark(a).",
    "opening(1, b, c, [propose(add(c, b, JOB))]).",
    "mark(a). -mark(a) :- between(_, a, b, _), rejects(_, _).",
];
const TIES: &[&str] = &[
    "violation(P, no, no) :- tries_accept(P, add(_, _, _)), owes(_).",
    "+mark(a) :- accepts(_), between(_, c, _, _).",
    "-mark(a) :- accepts(_), between(_, c, _, _).",
    "unfinished(idle) :- not owes(a), not mark(c).",
];
const CONDITIONS: &[&str] = &[
    "owes(a), owes(c)",
    "owes(D), not mark(D)",
    "owes(D), mark(E), D != E",
    "plays(D, x), not owes(D), mark(_)",
    "2 = count { D : mark(D) }",
    "3 = count { open(_, _, _, _, _) }",
    "mark(_), not ongoing(_)",
    "not (plays(D, x), not owes(D))",
    "not (owes(D), mark(D))",
    "not mark(c)",
    "turn(_, a), turn(_, c), not turn(_, b)",
    "owes(D), mark(E), D < E",
    "only(a), mark(c). only(D) :- owes(D), not (owes(E), E != D)",
];

fn case_of_two_pairs(seed: u64) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
    let tie = if seed % 4 == 3 { TIES[seed as usize / 4 % TIES.len()] } else { pick(&["", "kind lasting = JOB."]) };
    let mut text = format!("{TWO_PAIRS}{}\n{tie}\n", QUIRKS[seed as usize % QUIRKS.len()]);
    for head in ["never(one)", "never(two)", "possible(three)", "at_end(clear)"] {
        text += &format!("{head} :- {}.\n", pick(CONDITIONS));
    }
    text += pick(&["despite_silence(closed, D) :- open(_, b, D, _, _).\n", "despite_silence(free, b) :- owes(_).\n"]);
    let job = if pick(&["owed", "done"]) == "owed" { Value::compound("inform", ["pin".into()]) } else { "go".into() };
    let text = text.replace("JOB", &job.to_string());
    Case { text, job, debtors: &["a", "c"], last_time: 0, points: 1, deadlines: 0, has_counters: false }
}

/// Each counterexample is compliant, and one of a property ends where that property says.
fn assert_real(scenario: &Scenario, report: &Report) {
    for (check, _, counterexample) in report.failures() {
        let Some(counterexample) = counterexample else { continue };
        let mut engine = Engine::new(scenario.rules()).unwrap();
        for entry in &counterexample.entries {
            assert!(matches!(entry, Entry::Utterance(it) if engine.apply_quietly(it).unwrap().is_empty()), "{check:?}");
        }
        let goal = match check.kind {
            CheckKind::Never => format!("never({})", check.claim.trim_start_matches("never: ")),
            CheckKind::AtEnd => "not unfinished(_), not at_end(_)".to_owned(),
            CheckKind::LeftOver => "not unfinished(_), commitment(_, _, _, _, _)".to_owned(),
            CheckKind::Deadlock | CheckKind::TurnTaking => "unfinished(_)".to_owned(),
            _ => continue,
        };
        assert!(holds(&mut engine, &goal), "{check:?}");
    }
}

/// With no repeats the runs can be counted, and with any number the plain search needs to know no bounds.
fn compare_groups(seeds: std::ops::Range<u64>) {
    let (mut split, count) = (0, seeds.end - seeds.start);
    for seed in seeds {
        let case = case_of_two_pairs(seed);
        let files = folder(&[("s.dl", &case.text)]);
        let is_bounded = seed % 3 == 0;
        let bounds = ["repeats", "refusals", "cancellations"].into_iter().filter(|_| !is_bounded);
        let loader = Scenario::named(files.path().join("s.dl"));
        let scenario = bounds.fold(loader, |it, name| it.bound(name, Bound::Unbounded)).load().unwrap();
        let explore = |reuse| scenario.explore(Budget { reuse, ..Budget::default() }, |_| {}).unwrap().report();
        let [grouped, whole] = [true, false].map(explore);
        assert_eq!(gist(&grouped), gist(&whole), "seed {seed}:\n{}", case.text);
        assert_real(&scenario, &grouped);
        split += u64::from(grouped.independent.is_some());
        // The plain search knows only the usual start and ends, and no failing rules.
        if !is_bounded && ["opening", "unfinished", "Job >"].iter().all(|it| !case.text.contains(it)) {
            let found = (whole.states, whole.transitions, settled(&grouped));
            assert_eq!(found, plain_search(&case, &scenario), "seed {seed}:\n{}", case.text);
        }
    }
    assert!(split >= count / 2 && split < count, "{split} of {count} were split");
}

#[test]
fn a_plain_search_finds_the_same_states_and_verdicts() {
    compare(0..12);
}

#[test]
fn independent_groups_give_what_the_whole_does() {
    compare_groups(0..16);
}

#[test]
#[ignore = "slow"]
fn independent_groups_agree_on_many_more() {
    compare_groups(16..300);
}

#[test]
#[ignore = "slow"]
fn a_plain_search_agrees_on_many_more() {
    compare(12..120);
}
