//! Goals whose variables are given values.

use spondeo::explain::Depth;
use spondeo::{Engine, Query, Rules, Value};

use crate::common::{engine, say};

const FACTS: &str = r#"import pfp. owes(ann, 3). owes(bob, 12). owes(cy, 20). owes("a), owes(B", 1).
    has(ann, pay(3)). has(bob, [1, 2]). has(cy, {due: 5, to: ann}). has(di, abs(-3))."#;

fn ask(engine: &mut Engine, goal: &str, parameters: &[(&str, Value)]) -> String {
    let query = Query::with_parameters(engine.rules(), goal, parameters).unwrap();
    engine.view().ask(&query).unwrap().to_string()
}

#[test]
fn a_parameter_answers_and_explains_as_its_value_does_when_written_out() {
    let mut engine = engine(FACTS);
    for (goal, value) in [
        ("owes(Given, N)", "bob"),
        ("owes(Given, _)", "di"),
        ("owes(A, N), N > Given", "10"),
        ("owes(A, N), X = N * Given", "0.1"),
        ("owes(A, _), A != Given", "ann"),
        ("owes(A, _), not (owes(A, N), N < Given)", "12"),
        ("T = sum { N : owes(_, N), N >= Given }", "12"),
        ("T = sum { Given : owes(_, _) }", "2"),
        ("owes(A, _), A in Given", "[ann, cy]"),
        ("has(A, pay(Given))", "3"),
        ("has(A, [H | Given])", "[2]"),
        ("has(A, [1 | Given])", "[2]"),
        ("has(A, {due: Given, ..})", "5"),
        ("has(A, {due: Given, to: ann})", "5"),
        ("has(A, {pay: Given})", "[3]"),
        ("X = [Given, Given], Given is number", "1"),
    ] {
        let (written, parameters) = (goal.replace("Given", value), [("Given", value.parse().unwrap())]);
        assert_eq!(ask(&mut engine, goal, &parameters), ask(&mut engine, &written, &[]), "{goal}");
        let query = Query::with_parameters(engine.rules(), goal, &parameters).unwrap();
        let explanation = engine.view().why_of(&query, Depth::FULL).unwrap();
        assert_eq!(explanation.holds, !engine.query(&written).unwrap().is_empty(), "{goal}");
    }
}

#[test]
fn a_value_is_only_ever_data() {
    let mut engine = engine(FACTS);
    assert_eq!(ask(&mut engine, "owes(Who, N)", &[("Who", "a), owes(B".into())]), "N = 1\n");
    for text in ["_", "Anyone", "\"", "ann\n"] {
        assert_eq!(ask(&mut engine, "owes(Who, N)", &[("Who", text.into())]), "no\n");
    }
    let (call, time) = (Value::compound("sqrt", [4.into()]), "2030-01-31T12:00:00Z");
    assert!(engine.query("X = sqrt(4)").is_err() && engine.query(&format!("a > \"{time}\"")).is_err());
    assert_eq!(ask(&mut engine, "X = Given", &[("Given", call)]), "X = sqrt(4)\n");
    assert_eq!(ask(&mut engine, "a > Given", &[("Given", time.into())]), "yes\n");
}

#[test]
fn mistakes_in_the_goal_or_the_names_are_refused() {
    let rules = engine(FACTS).rules().clone();
    let refusal = |goal, names: &[&str]| {
        let parameters: Vec<_> = names.iter().map(|&name| (name, Value::from(1))).collect();
        Query::with_parameters(&rules, goal, &parameters).unwrap_err().0.remove(0)
    };
    let misspelt = refusal("owes(Agent, N)", &["Agnet"]);
    assert_eq!(misspelt.message, "the goal has no variable `Agnet`");
    assert!(misspelt.help.unwrap().contains("Agent"));
    assert_eq!(refusal("owes(_, N)", &["_"]).code, "unknown_parameter");
    assert_eq!(refusal("owes(A, N)", &["N", "N"]).code, "repeated_parameter");
    assert_eq!(refusal("owes(A, N), N > Most", &["A"]).code, "unsafe_variable");
    assert_eq!(refusal("X = sqrt(N)", &["N"]).code, "not_a_function");
}

#[test]
fn a_query_keeps_its_parameters_under_other_rules_and_in_an_agents_view() {
    let query =
        Query::with_parameters(&Rules::load(["pfp"]).unwrap(), "turn(C, Who)", &[("Who", "bob".into())]).unwrap();
    let mut engine = engine(FACTS);
    say(&mut engine, "ann -> bob: propose add(bob, ann, sing)\nann -> cy: propose add(cy, ann, sing)");
    assert_eq!(engine.view().ask(&query).unwrap().to_string(), "C = main\n");
    assert!(engine.seen_by("cy").ask(&query).unwrap().is_empty());
    let written = engine.view().why("turn(C, bob)", Depth::FULL).unwrap();
    assert_eq!(engine.view().why_of(&query, Depth::FULL).unwrap().to_string(), written.to_string());
}
