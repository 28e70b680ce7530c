//! A move of the clock costs a kept view what it changes.

use fastrand::Rng;
use spondeo::internal::{newly_overdue, watch_overdue};
use spondeo::{Engine, Entry, Filter, View};

use crate::common::{engine, say};

const LINKS: &str = "import pfp. public grace. grace(2). state link(X, Y, Until, Agent) seen by Agent.
    +link(X, Y, T, ann) :- informs(put(X, Y, T)). -link(X, Y, T, ann) :- informs(take(X, Y)), link(X, Y, T, ann).";

/// Ways to compare the time `T` of a link with the clock. Only the last has no one time at which it changes.
const COMPARISONS: [&str; 8] = [
    "now(N), N < T",
    "now(N), T <= N",
    "now(N), N - T < 3, N + 4 >= T",
    "now(N), grace(G), N > T + G",
    "now(N), not (T != 7, T <= N)",
    "not (now(N), N > T)",
    "now(N), (N - T) / 3 < 1",
    "now(N), (N + T) mod 3 > 0",
];

fn reach(comparison: &str, is_apart: bool) -> Engine {
    let live = format!("link(Y, Z, T, _), {comparison}");
    engine(&match is_apart {
        true => format!("{LINKS} live(Y, Z) :- {live}. r(Y, Z) :- live(Y, Z). r(X, Z) :- r(X, Y), live(Y, Z)."),
        false => format!("{LINKS} r(Y, Z) :- {live}. r(X, Z) :- r(X, Y), {live}."),
    })
}

fn move_clock(engine: &mut Engine, time: i64) {
    engine.enter(&Entry::Clock(time.into())).unwrap();
}

#[test]
fn a_kept_recursive_view_agrees_with_one_that_is_computed_afresh() {
    for seed in 0..48 {
        let mut random = Rng::with_seed(seed);
        let mut engine = match seed / 8 % 3 {
            2 => engine(&format!(
                "{LINKS} s(Y, Z, T) :- link(Y, Z, T, _). s(X, Z, U) :- s(X, Y, T), link(Y, Z, U, _), {}. r(X, Y) :- s(X, Y, _).",
                COMPARISONS[seed as usize % 8]
            )),
            way => reach(COMPARISONS[seed as usize % 8], way == 0),
        };
        // An agent's view is computed for each query.
        let compare = |engine: &mut Engine| {
            let afresh = engine.seen_by("ann").query("r(X, Y)").unwrap().to_rows();
            assert_eq!(engine.query("r(X, Y)").unwrap().to_rows(), afresh, "seed {seed}");
        };
        for time in 1..25 {
            for _ in 0..random.u8(..3) {
                let (x, y, until) = (random.u8(..6), random.u8(..6), time + random.i64(-2..8));
                let point =
                    if random.u8(..4) > 0 { format!("put({x}, {y}, {until})") } else { format!("take({x}, {y})") };
                say(&mut engine, &format!("a -> b: inform {point}"));
            }
            move_clock(&mut engine, time);
            match random.u8(..4) {
                0 => {}
                1 => engine.supposing(|engine| {
                    move_clock(engine, time + 4);
                    compare(engine);
                }),
                _ => compare(&mut engine),
            }
        }
    }
}

fn view_of<'a>(engine: &'a mut Engine, agent: Option<&str>) -> View<'a> {
    match agent {
        Some(agent) => engine.seen_by(agent),
        None => engine.view(),
    }
}

fn profiled(engine: &mut Engine, work: impl FnOnce(&mut Engine)) -> u64 {
    engine.start_profile();
    work(engine);
    engine.profile().iter().map(|rule| rule.work()).sum()
}

#[test]
fn it_costs_the_same_beside_many_rows_that_the_clock_does_not_pass() {
    for (comparison, is_apart) in COMPARISONS[..6].iter().zip([true, false].into_iter().cycle()) {
        let [few, many] = [20, 300].map(|others| {
            let mut engine = reach(comparison, is_apart);
            let points: Vec<_> = (0..others).map(|n| format!("inform put(x{n}, y{n}, {})", 1000 + n)).collect();
            say(&mut engine, &format!("a -> b: {}; inform put(a, b, 10); inform put(b, c, 20)", points.join("; ")));
            engine.query("r(X, Y)").unwrap();
            profiled(&mut engine, |engine| {
                move_clock(engine, 15);
                engine.query("r(a, Y)").unwrap();
            })
        });
        assert!(few > 0 && many <= few + 20, "{comparison}: {few} against {many}");
    }
}

#[test]
fn so_does_finding_what_has_become_overdue() {
    let [few, many] = [20, 300].map(|others| {
        let mut engine = engine("import pfp.");
        for n in 0..others {
            say(
                &mut engine,
                &format!("a -> b in c{n}: propose add(b, a, x) by {}", if n % 2 == 0 { 1 } else { 100 + n }),
            );
        }
        let newly_at = |engine: &mut Engine, time, agent: Option<&str>| {
            let mut engine = engine.transaction();
            watch_overdue(&mut view_of(&mut engine, agent)).unwrap();
            move_clock(&mut engine, time);
            newly_overdue(&mut view_of(&mut engine, agent)).unwrap()
        };
        assert_eq!(newly_at(&mut engine, 2, None).len(), others / 2);
        move_clock(&mut engine, 2);
        assert_eq!(newly_at(&mut engine, 3, None), []);
        assert_eq!(newly_at(&mut engine, 103, Some("b")).len(), 2);
        assert_eq!(newly_at(&mut engine, 103, Some("c")), []);
        assert_eq!(engine.view().overdue(Filter::default()).unwrap().len(), others / 2);
        profiled(&mut engine, |engine| assert_eq!(newly_at(engine, 103, None).len(), 2))
    });
    assert_eq!(few, many);
}
