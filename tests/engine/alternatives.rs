//! `or`, `for all` and the aggregates that collect, average and pick.

use spondeo::{Engine, Rules};

const FACTS: &str = "
    owes(ann, bob, 60). owes(ann, cy, 60). owes(bob, cy, 5). lent(ann, bob, 60). vip(ann). word(a, x).
    edge(1, 2). edge(2, 3).";

fn ask(rules: &str, goal: &str) -> String {
    let rules = Rules::from_text(&format!("{FACTS} {rules}")).unwrap();
    let answers = Engine::new(&rules).unwrap().query(goal);
    answers.map_or_else(|error| error.to_string(), |answers| answers.to_string().trim().replace('\n', "; "))
}

fn problem(rules: &str) -> String {
    let problems = Rules::from_text(&format!("{FACTS} {rules}")).map_or_else(|it| it.0, |it| it.warnings().to_vec());
    problems.iter().map(|it| format!("{}: {}", it.code, it.message)).collect::<Vec<_>>().join("; ")
}

#[test]
fn alternatives_give_values_test_them_and_recurse() {
    assert_eq!(ask("", "vip(X) or owes(_, X, 5)"), "X = ann; X = cy");
    assert_eq!(
        ask("", "owes(_, cy, N), ((N > 9, K = big) or (N <= 9, K = small))"),
        "N = 5, K = small; N = 60, K = big"
    );
    assert_eq!(ask("", "owes(X, _, _), not (vip(X) or lent(X, _, _))"), "X = bob");
    assert_eq!(ask("", "(1 + 2) * 2 = 6, (3) in [3]"), "yes");
    let path = "path(X, Z) :- edge(X, Z) or (path(X, Y), path(Y, Z)).";
    assert_eq!(ask(path, "path(1, Z)"), "Z = 2; Z = 3");
}

#[test]
fn the_items_of_a_written_list_may_be_patterns() {
    assert_eq!(ask("", "_A in [a(1), b(2), c(3)], _A in [a(X), b(X)], X > 0"), "X = 1; X = 2");
    assert_eq!(ask("", "A in [a(1), c(3)], not A in [a(_), b(_)]"), "A = c(3)");
    assert_eq!(ask("", "X = 1, N = count { _ in [X, X] }"), "X = 1, N = 2");
}

#[test]
fn a_guard_beside_alternatives_protects_each() {
    assert_eq!(ask("", "((X in [0, 2], Y = 4 / X) or (X = 1, Y = 1)), X != 0"), "X = 1, Y = 1; X = 2, Y = 2");
    assert!(ask("", "X = 0, (X = 0 or 4 / X > 1)").contains("division by zero"));
}

#[test]
fn a_match_counts_once_unless_its_alternatives_have_variables_of_their_own() {
    assert_eq!(ask("", "T = sum { N : owes(A, _, N), (N + 1 > 10 or vip(A)) }"), "T = 120");
    assert_eq!(ask("", "T = sum { N : owes(ann, _, N) or lent(ann, _, N) }"), "T = 180");
    assert_eq!(ask("", "T = count { owes(ann, B, 60) or lent(ann, B, 60) }"), "T = 2");
    assert_eq!(ask("", "T = sum { N : owes(A, _, N), (A in [cy, ann] or N > 10) }"), "T = 120");
    assert_eq!(ask("", "T = sum { N : owes(A, _, N), ((vip(A), (N > 10 or N > 20)) or N > 30) }"), "T = 120");
    assert_eq!(ask("", "T = count { X in [1, 2] or X in [2, 3] }"), "T = 3");
}

#[test]
fn for_all_holds_of_no_cases() {
    assert_eq!(ask("", "X in [ann, bob, cy], for all { owes(X, _, N) : N > 9 }"), "X = ann; X = cy");
    assert_eq!(ask("", "for all { owes(A, B, _) : lent(A, B, _) or B = cy }"), "yes");
}

#[test]
fn aggregates_collect_average_and_pick() {
    let all = "L = list { N : owes(_, _, N) }, S = set { N : owes(_, _, N) }, A = average { N : owes(_, cy, N) }";
    assert_eq!(ask("", all), "L = [5, 60, 60], S = [5, 60], A = 32.5");
    assert_eq!(ask("", "L = min { B by N : owes(_, B, N) }, G = max { B by N : owes(_, B, N) }"), "L = cy, G = bob");
    assert_eq!(ask("", "L = list { N : owes(cy, _, N) }"), "L = []");
    assert_eq!(ask("", "A = average { N : owes(cy, _, N) }"), "no");
    assert!(ask("", "X = min { a by K : K in [1, b] }").contains("cannot compare"));
}

#[test]
fn what_is_unclear_or_unsafe_is_refused() {
    assert!(problem("p(X) :- vip(X), vip(X) or vip(X).").contains("can be read in two ways"));
    assert!(problem("p(X) :- vip(X) or vip(X), vip(X).").contains("can be read in two ways"));
    assert_eq!(problem("p(X) :- vip(X) or vip(ann)."), "unsafe_variable: nothing gives `X` a value");
    assert_eq!(problem("p(X) :- vip(X) or (vip(X), Y > 1)."), "unsafe_variable: nothing gives `Y` a value");
    assert!(problem("p(X) :- vip(X), for all { vip(Y) : p(Y) }.").contains("p -> for all p"));
    assert!(problem(&format!("p :- vip(X){}.", ", (X = a or X = b)".repeat(40))).starts_with("too_large"));
    assert_eq!(problem("p(X) :- (X = 1 or X = 2), (X = 2 or X = 3)."), "");
    assert!(problem("p(X) :- vip(X) or edge(X, 9).").contains("this alternative can never hold"));
}

#[test]
fn the_new_words_are_still_names() {
    let rules = "or(for). all(list). load(set). p(X) :- or(X), all(list). action a(X) by s for t if X = list { s does b(X). } action b(X).";
    assert_eq!(ask(rules, "p(X)"), "X = for");
}
