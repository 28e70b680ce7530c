//! Explanations speak of alternatives, `for all`, aggregates and calls as they were written.

use spondeo::explain::{Depth, Reason};
use spondeo::{Engine, Rules};

const RULES: &str = "line(o1, bolt). line(o1, nut). line(o2, bolt). stock(bolt, 5). stock(nut, 0). vip(ann). cost(o1, 9.999). cost(o2, 3).
    full(O) :- cost(O, _), for all { line(O, I) : stock(I, N), N > 0 }.
    cheap(O) :- vip(O) or (cost(O, C), @round(C, 1, half_up) < 10).
    best(O) :- O = min { X by C : cost(X, C) }.
    again(X) :- again(X) or vip(X).";

fn why(goal: &str, depth: Depth) -> spondeo::explain::Explanation {
    Engine::new(&Rules::from_text(RULES).unwrap()).unwrap().view().why(goal, depth).unwrap()
}

#[test]
fn a_summary_has_the_conditions_as_written_with_their_values() {
    for (goal, lines) in [
        ("full(o2)", &["and for all { line(o2, I) : stock(I, N), N > 0 }", "stock(bolt, 5): a fact"][..]),
        ("full(o1)", &["needs for all { line(o1, I) :", "the case line(o1, nut) needs 0 > 0 (N > 0)"]),
        ("cheap(o2)", &["because (vip(o2) or (cost(o2, 3), @round(3, 1, half_up) < 10))"]),
        (
            "cheap(o1)",
            &["alternative 1 needs vip(o1)", "alternative 2 needs @round(9.999", "@round(9.999, 1, half_up) = 10"],
        ),
        ("best(O)", &["min { X by C : cost(X, C) } = o2", "cost(o2, 3): a fact"]),
        ("X = @item([a], 3)", &["it needs @item([a], 3) to have a value"]),
    ] {
        let text = why(goal, Depth::BRIEF).to_string();
        assert!(lines.iter().all(|line| text.contains(line)), "{text}");
    }
    assert!(!why("best(O)", Depth::FULL).to_string().contains("o1"));
}

#[test]
fn a_rule_with_alternatives_misses_once() {
    let nodes = why("cheap(o1)", Depth::FULL).nodes;
    assert_eq!(nodes.iter().filter(|node| matches!(node.reason, Reason::Missed { .. })).count(), 1);
}

#[test]
fn a_proof_takes_the_alternative_that_is_not_circular() {
    let nodes = why("again(ann)", Depth::FULL).nodes;
    let alternatives = nodes.iter().find(|node| node.reason == Reason::Alternatives).unwrap();
    assert_eq!(nodes[alternatives.premises[0]].statement, "vip(ann)");
}
