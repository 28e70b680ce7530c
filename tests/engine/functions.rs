//! Functions: their results, their errors and their cost.

use spondeo::internal::functions;
use spondeo::{Cause, Engine, Error, Rules};

fn engine() -> Engine {
    Engine::new(&Rules::from_text("").unwrap()).unwrap()
}

fn ask(goal: &str) -> String {
    engine().query(goal).map_or_else(|error| error.to_string(), |answers| answers.to_string().trim().to_owned())
}

fn cause(goal: &str) -> Cause {
    match engine().query(goal) {
        Err(Error::Evaluation(error)) => error.cause,
        other => panic!("{goal} gives {other:?}"),
    }
}

#[test]
fn every_example_holds_and_is_in_the_manual() {
    let manual = include_str!("../../docs/functions.md");
    for function in functions() {
        assert_eq!(ask(function.example), "yes", "{}", function.example);
        let row = format!("| `@{}` | {} | `{}` |", function.signature, function.doc, function.example);
        assert!(manual.contains(&row), "docs/functions.md lacks {row}");
    }
}

#[test]
fn results_are_exact_or_rounded_as_documented() {
    for (call, result) in [
        ("[@round(2.5, 0, half_even), @round(2.5, 0, half_up), @round(2.5, 0, half_down)]", "[2, 3, 2]"),
        (
            "[@round(-2.1, 0, up), @round(-2.9, 0, down), @round(-2.9, 0, ceiling), @round(-2.1, 0, floor)]",
            "[-3, -2, -2, -3]",
        ),
        ("[@round(1250, -2, half_even), @round(0.004, 2, up), @round(7, -1000000000, down)]", "[1200, 0.01, 0]"),
        ("[@div(7, 2), @div(7, -2), @div(7.5, 2.5), @div(1e30 + 1, 1e15)]", "[3, -4, 3, 1000000000000000]"),
        (
            "[@power(2, 100), @power(2, -2), @power(0, 0), @power(-1, 999999999999)]",
            "[1267650600228229401496703205376, 0.25, 1, -1]",
        ),
        ("@power(1.05, 40)", "7.03998871212464624493"),
        ("@power(3, -1)", "0.33333333333333333333"),
        ("@abs(-9223372036854775808)", "9223372036854775808"),
        (r#"[@slice("Zoë!", 1, 3), @slice([a, b, c], -2, 99), @slice(abc, 2, 1)]"#, r#"[oë, [b, c], ""]"#),
        (r#"[@split("", ","), @split("ab", ""), @upper("ß")]"#, r#"[[""], [a, b], "SS"]"#),
        ("[@get(items(a), items), @keys(items(a)), @put({}, k, [1])]", "[[a], [items], k(1)]"),
        (r#"@captures("ab", "(x)?(b)")"#, "[b, null, b]"),
        ("@range(3, 1)", "[]"),
        (r#"@format_time(@add_days(2030-03-30T02:30:00+01:00, 1, "Europe/Paris"))"#, r#""2030-03-31T01:30:00Z""#),
        (r#"@format_time(@add_days(2030-10-26T02:30:00+02:00, 1, "Europe/Paris"))"#, r#""2030-10-27T00:30:00Z""#),
        (r#"@add_months(-0.000000000001, -1, "UTC")"#, "-2678400.000000000001"),
        (r#"@get(@calendar(-0.25, "UTC"), second)"#, "59.75"),
        (r#"@parse_time("1970-01-01 02:00 +0100", "%F %R %z", "Asia/Tokyo")"#, "3600"),
    ] {
        assert_eq!(ask(&format!("X = {call}")), format!("X = {result}"), "{call}");
    }
}

#[test]
fn what_is_not_there_makes_a_condition_false_and_its_negation_true() {
    assert_eq!(ask("X = @item([a], 1)"), "no");
    assert_eq!(ask("@get({a: 1}, b) != 1"), "no");
    assert_eq!(ask("not @get({a: 1}, b) = _, not @item([a], -2) = a"), "yes");
    assert_eq!(ask("not @get({a: 1}, a) = 1"), "no");
}

#[test]
fn a_bad_argument_is_an_error_that_a_guard_prevents() {
    for (goal, message) in [
        ("X = @abs(a)", "the text a is not a number, in `@abs(a)`"),
        ("X = @min(1, a)", "the text a is not a number"),
        ("X = @item([a], 0.5)", "is not a whole number"),
        (r#"X = @to_number("1_000")"#, r#""1_000" does not spell a number"#),
        ("X = @div(1, 0)", "division by zero"),
        ("X = @power(0, -1)", "division by zero"),
        ("X = @power(10, 40)", "overflow"),
        (r#"@matches(a, "(")"#, "is no regular expression: unclosed group"),
        (r#"X = @calendar(0, "Mars/Olympus")"#, "is no time zone"),
        (r#"X = @add_days(0, 99999999999, "UTC")"#, "beyond the calendar"),
    ] {
        assert!(ask(goal).contains(message), "{goal} gives {}", ask(goal));
    }
    assert_eq!(ask(r#"N = @to_number(T), T in ["1", x], @matches(T, "^[0-9]+$")"#), r#"N = 1, T = "1""#);
}

#[test]
fn mistakes_in_a_rule_are_found_before_it_runs() {
    for (body, code) in [
        ("X = @abz(1)", "undefined_function"),
        ("X = @get(a)", "wrong_arity"),
        ("X = 1, @abs(X)", "not_a_condition"),
        ("X = @round(1, 2, nearest)", "bad_argument"),
        (r#"X = @calendar(1, "Paris")"#, "bad_argument"),
        (r#"X = a, @matches(X, "[")"#, "bad_argument"),
    ] {
        assert_eq!(Rules::from_text(&format!("p(X) :- {body}.")).unwrap_err().0[0].code, code, "{body}");
    }
}

#[test]
fn a_large_result_is_refused_before_it_is_made() {
    let long = "T = @join(@range(0, 20000), \"\")";
    for goal in ["X = @range(0, 1000000000000)".to_owned(), format!("{long}, X = @replace(T, \"\", T)")] {
        assert!(matches!(cause(&goal), Cause::TooLarge(_)), "{goal}");
    }
    for goal in ["X = @power(1.1, 999999999999)".to_owned(), format!("{long}, @matches(T, \"(a?){{1000}}b\")")] {
        assert!(matches!(cause(&goal), Cause::TooMuchWork(_)), "{goal}");
    }
}

#[test]
fn an_item_costs_the_same_however_long_its_list() {
    let mut engine = engine();
    engine.set_limits(spondeo::Limits { work: 1_000_000, ..engine.limits() });
    let answers = engine.query("_L = @range(0, 5000), N = sum { @item(_L, I) + @length(_L) : I in _L }").unwrap();
    assert_eq!(answers.to_string(), "N = 37497500\n");
}
