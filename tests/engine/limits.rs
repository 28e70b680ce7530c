//! Input past a limit is refused, and a failed step leaves no trace.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use spondeo::internal::BUILT_INS;
use spondeo::{Cause, Dropped, Engine, Error, EvalError, Limits, Rules, Utterance, Value};

use crate::common::{ask, engine, say};

fn failure(rules: &str, goal: &str) -> EvalError {
    let limits = Limits { work: 2_000_000, facts: 50_000, ..Limits::default() };
    match Engine::with(&Rules::from_text(rules).unwrap(), limits, Dropped).unwrap().query(goal) {
        Err(Error::Evaluation(error)) => error,
        other => panic!("{rules} gave {other:?}"),
    }
}

#[test]
fn recursion_without_end_is_refused_and_its_rule_named() {
    for rule in [
        "n(X + 1) :- n(X).",
        "n(X * 2 + 1) :- n(X).",
        "n(s(X)) :- n(X).",
        "n(t(X, X)) :- n(X).",
        "n(t(X, Y)) :- n(X), n(Y).",
        "n(f\"{X}{X}\") :- n(X).",
        "n(X + Y + 1) :- n(X), n(Y).",
    ] {
        let error = failure(&format!("n(0).\n{rule}"), "n(X)");
        assert_eq!(error.place.as_ref().map(|place| place.line), Some(2), "{error}");
        assert!(error.to_string().len() < 250, "{error}");
    }
}

#[test]
fn a_huge_product_is_refused() {
    let rules = "d(X) :- X in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]. n(A * 100 + B * 10 + C) :- d(A), d(B), d(C).";
    assert!(failure(rules, "n(A), n(B), n(C), n(D)").cause.is_limit());
    assert!(failure(rules, "N = count { n(A), n(B), n(C), A + B + C < 0 }").cause.is_limit());
}

#[test]
fn deep_nesting_is_refused_on_a_small_stack() {
    let deep = |open: &str, close: &str, depth: usize| format!("{}1{}", open.repeat(depth), close.repeat(depth));
    for (open, close) in [
        ("f(", ")"),
        ("[", "]"),
        ("{a: ", "}"),
        ("(", ")"),
        ("-", ""),
        ("1 + ", ""),
        ("f\"{", "}\""),
        ("count { 1 = ", "}"),
    ] {
        let refusal = Rules::from_text(&format!("p(X) :- X = {}.", deep(open, close, 50_000))).unwrap_err();
        assert!(refusal.0[0].message.contains("nested more than"), "{open}: {refusal}");
    }
    assert!(Rules::from_text(&format!("p :- {}q.", "not ".repeat(50_000))).is_err());
    assert!(Rules::from_text(&format!("q. p :- q{}.", ", q".repeat(50_000))).is_err());
    assert!(deep("f(", ")", Limits::DEEPEST).parse::<Value>().is_ok());
    assert_eq!(failure("", &format!("X = {}", deep("[", "]", 129))).cause, Cause::TooDeep(128));
}

#[test]
fn the_deepest_terms_and_the_longest_rules_fit_a_small_stack() {
    for (open, close) in [("f(", ")"), ("[", "]"), ("{a: ", "}")] {
        let term = format!("{}Y{}", open.repeat(Limits::DEEPEST), close.repeat(Limits::DEEPEST));
        let rules = Rules::from_text(&format!("q(1). p({term}) :- q(Y).")).unwrap();
        let mut engine = Engine::with(&rules, Limits { depth: Limits::DEEPEST, ..Limits::default() }, Dropped).unwrap();
        assert_eq!(ask(&mut engine, "p(X)"), [format!("X = {}", term.replace('Y', "1"))]);
    }
    // A long goal ends in a chain of views on demand. That leads to a recursive view, whose rule does the same again.
    let joins: String = (0..195).map(|n| format!("w(_X{n}, _X{}), ", n + 1)).collect();
    let chain = |name| (1..=245).map(|n| format!("{name}{n}(A, B) :- {name}{}(A, B).\n", n - 1)).collect::<String>();
    let mut engine = engine(&format!(
        "state v0(A, B) seen by A. v0(a, a). w(A, B) :- v0(A, B). {}
        r(A, B) :- v0(A, B). r(_X0, Z) :- r(_X0, _), {joins} v245(_X195, Z). u0(A, B) :- r(A, B). {}",
        chain("v"),
        chain("u")
    ));
    assert_eq!(engine.seen_by("a").query(&format!("{joins} u245(_X195, Z)")).unwrap().to_string(), "Z = a\n");
}

#[test]
fn long_chains_of_views_need_no_stack_and_no_repeated_work() {
    let rules: String = (1..3000).map(|n| format!("v{n}(X, Z) :- v{0}(X, Y), v{0}(Y, Z).\n", n - 1)).collect();
    let mut engine = engine(&format!("state v0(X, Y) seen by X. v0(a, a). v0(b, b).\n{rules}"));
    assert_eq!(ask(&mut engine, "v2999(a, X)"), ["X = a"]);
    assert_eq!(engine.seen_by("b").query("v2999(X, _)").unwrap().to_string(), "X = b\n");
}

#[test]
fn a_failed_step_changes_nothing() {
    let mut engine = engine("import pfp. violation(P, low, low) :- tries_inform(P, N), 10 / N < 1.");
    say(&mut engine, "a -> b at 1: propose add(a, b, x)");
    let (before, values) = (engine.snapshot(), engine.value_count());
    let error = engine.apply(&"b -> a at 9: accept add(a, b, x); inform 0".parse::<Utterance>().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "division by zero, in `10 / N` at <rules>:1:59");
    assert_eq!((engine.snapshot(), engine.value_count()), (before, values));
    assert_eq!(ask(&mut engine, "now(T), N = count { said(_, _, _, _, _, _) }"), ["T = 1, N = 1"]);
}

#[test]
fn an_error_in_a_view_that_no_policy_reads_waits_for_a_query() {
    let mut engine = engine("import pfp. half(H) :- commitment(_, _, _, _, pay(N)), H = N / 2.");
    assert_eq!(ask(&mut engine, "half(H)"), [""; 0]);
    say(&mut engine, "a -> b: propose add(a, b, pay(lots))\nb -> a: accept add(a, b, pay(lots))");
    assert!(engine.query("half(H)").is_err());
    say(&mut engine, "a -> b: propose delete(a, b, pay(lots))\nb -> a: accept delete(a, b, pay(lots))");
    assert_eq!(ask(&mut engine, "half(H)"), [""; 0]);
}

#[test]
fn an_interrupted_query_can_be_asked_again() {
    let (mut engine, flag) = (engine("n(0). n(X + 1) :- n(X), X < 5000."), Arc::new(AtomicBool::new(true)));
    engine.set_interrupt(Arc::clone(&flag));
    assert!(matches!(engine.query("n(5000)"), Err(Error::Evaluation(EvalError { cause: Cause::Interrupted, .. }))));
    flag.store(false, Ordering::Relaxed);
    assert_eq!(ask(&mut engine, "n(5000)"), ["yes"]);
}

#[test]
fn damaged_rule_files_never_panic() {
    let mut random = Rng::with_seed(3);
    let pieces =
        ["(", ")", "{", "}", ".", ",", "\"", "not ", "_", "X", "é", "\n", ":-", "1 / 0", "[", "|", "?", "%", "f\""];
    for _ in 0..400 {
        let mut text = random.choice(BUILT_INS).unwrap().1.to_owned();
        for _ in 0..random.u8(1..4) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.ceil_char_boundary(start + random.usize(..8));
            text.replace_range(start..end, random.choice(pieces).unwrap());
        }
        match Rules::from_text(&text) {
            Ok(rules) => {
                _ = Engine::new(&rules).unwrap().apply(&"a -> b: propose add(b, a, offer(x))".parse().unwrap())
            }
            Err(problems) => assert!(problems.to_string().contains("error["), "{problems}"),
        }
    }
}
