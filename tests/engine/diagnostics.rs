//! What is refused or warned of at load, and which text is underlined.

use spondeo::{Diagnostic, Rules};

fn problems(text: &str) -> Vec<Diagnostic> {
    Rules::from_text(text).map_or_else(|problems| problems.0, |rules| rules.warnings().to_vec())
}

#[track_caller]
fn reports(text: &str, code: &str, underlined: &str, words: &str) {
    let found = problems(text);
    let [problem] = found.as_slice() else { panic!("{text} gave {found:#?}") };
    assert_eq!((problem.code.as_str(), problem.text.as_str()), (code, underlined), "{problem}");
    assert!(problem.to_string().contains(words), "{problem}");
}

#[test]
fn syntax_errors_point_at_the_text_that_was_not_consumed() {
    reports("p(a). ) q(b).", "syntax", ")", "expected a fact");
    reports("p(a b).", "syntax", "b", "expected `,` or `)`");
    reports("p(a)\nq(b).", "syntax", "", "<rules>:1:5");
    reports("p(a). q(X) :- p(X), \\+ p(b).", "syntax", "\\", "written `not`");
    reports("p(1). q(Y) :- p(X), Y is X + 1.", "syntax", "is", "arithmetic is `Y = X + 1`");
    reports("p(1). q(X) :- p(X), X =< 1.", "syntax", "=<", "`<=`");
    reports("p(\"open).\nq(b).", "syntax", "\"open).", "no closing quote");
    reports("p(“a”).", "syntax", "“", "straight quotes");
    reports("p(1e99).", "syntax", "1e99", "overflow");
    reports("p({a: 1, a: 2}).", "syntax", "a", "given twice");
}

#[test]
fn names_are_checked() {
    reports("parent(a, b). q(X) :- parnet(X, _).", "undefined_relation", "parnet", "did you mean `parent`?");
    reports("q(X) :- commitment(_, _, X, _, _).", "undefined_relation", "commitment", "import pfp");
    reports("import pfp. q(X) :- waiting(X, _, _, _).", "undefined_relation", "waiting", "private");
    reports("p(a). q(X) :- p(X, _).", "wrong_arity", "p(X, _)", "takes 1 argument, not 2");
    reports("import pfp. q(X) :- turn(X).", "wrong_arity", "turn(X)", "turn(Conversation, Agent)");
    reports("import pfq.", "unreadable_file", "pfq", "did you mean `pfp`?");
    reports("p(1). q(X) :- p(X), X is numbr.", "undefined_kind", "numbr", "`number`");
    reports("state s(A). state s(A).", "declared_twice", "s", "also declared");
    reports("state s(Agent) seen by Agnet.", "unknown_column", "Agnet", "`Agent`");
}

#[test]
fn unsafe_variables_are_named() {
    reports("p(a). q(X, Y) :- p(X).", "unsafe_variable", "Y", "nothing gives `Y` a value");
    reports("p(a). q(X) :- not p(X).", "unsafe_variable", "X", "only test");
    reports("p(1). q(Y) :- p(_), Y = Z + 1.", "unsafe_variable", "Z", "`Z`");
    reports("p(a, 1). q(A, S) :- S = sum { N : p(A, N) }.", "unsafe_variable", "A", "group");
    reports("agent(Alice).", "unsafe_variable", "Alice", "\"Alice\"");
}

#[test]
fn a_cycle_is_printed() {
    reports(
        "n(1). a(X) :- n(X), not b(X). b(X) :- c(X). c(X) :- a(X).",
        "unstratified",
        "not b(X)",
        "a -> not b -> c -> a",
    );
    reports("a(1). a(N) :- N = count { a(_) }.", "unstratified", "count { a(_) }", "aggregation: a -> count a");
    reports("import pfp. violation(0, c, m) :- accepts(_).", "unstratified", "accepts(_)", "violation -> accepts");
}

#[test]
fn events_state_and_views_are_kept_apart() {
    reports("import pfp. +seen(X) :- informs(X).", "wrong_head", "seen(X)", "declare `state seen");
    reports("state s(X). p(1). s(X) :- p(X).", "wrong_head", "s(X)", "`+s(...)`");
    reports("state s(X). p(1). +s(X) :- p(X).", "effect_without_event", "+s(X) :- p(X).", "no event");
    reports("import pfp. turn(c, A) :- informs(A).", "view_of_event", "informs(A)", "informs");
}

#[test]
fn doubtful_rules_are_warned_of() {
    reports("p(a, b). q(X) :- p(X, Other).", "singleton_variable", "Other", "only once");
    reports("p(X) :- p(X).", "never_fires", "p(X)", "nothing ever makes `p` true");
    reports("p(f(1)). q(X) :- p(g(X)).", "never_fires", "p(g(X))", "this shape");
    reports("p(1). q(X) :- p(X), not p(X).", "never_fires", "not p(X)", "contradicts `p(X)`");
    reports("p(1). q(X) :- p(X), X < 3, X > 5.", "never_fires", "X < 3", "contradicts `X > 5`");
    reports("p(1). q(X) :- p(X), 1 > 2.", "never_fires", "1 > 2", "never true");
    assert_eq!(problems("p(1). q(X) :- p(X), X >= 3, X <= 3."), []);
}

#[test]
fn every_problem_is_reported_in_one_run() {
    let found = problems("p(a b).\nq(X) :- r(X).\ns(X) :- p(X)\nt(X, Y) :- q(X).\nu(1). u(1, 2).\n");
    let found: Vec<_> =
        found.iter().map(|problem| (problem.place.as_ref().unwrap().line, problem.code.as_str())).collect();
    assert_eq!(
        found,
        [(1, "syntax"), (2, "undefined_relation"), (3, "syntax"), (4, "unsafe_variable"), (5, "wrong_arity")]
    );
}

#[test]
fn declarations_are_checked() {
    let with = |items: &str| {
        format!("import tendering. activity a {{ role m = caller of offer. role b = offerer of offer. {items} }}")
    };
    reports(&with("boss proposes offer(T) { choose T. }"), "undeclared_role", "boss", "no role `boss`");
    reports(&with("role x = calller of execute."), "undeclared_role", "calller", "executor, client");
    reports(&with("m proposes ofer(T) { choose T. }"), "undeclared_action", "ofer", "did you mean `offer`?");
    reports(&with("m proposes execute(T, 1) { choose T. }"), "undeclared_action", "execute(T, 1)", "not part of `a`");
    reports(&with("m proposes offer(Task)."), "unsupplied_input", "Task", "choose Task");
    reports(&with("m proposes offer(T) { if price(T). }"), "undefined_relation", "price", "`price`");
    reports(&with("use a."), "circular_activity", "a", "a -> a");
    reports("action a { debtor does b. } action b { debtor does a. }", "circular_action", "a", "a -> b -> a");
    reports("action a(X) { debtor does b(Y). } action b(X).", "unsupplied_input", "Y", "input of `a`");
    reports("action a by x for y { z does b. } action b.", "undeclared_role", "z", "no role or input");
}

#[test]
fn a_mistake_in_one_action_does_not_hide_a_cycle_in_others() {
    let text = "action a { debtor does b. } action b { debtor does a. } action c { debtor does missing. }";
    let codes: Vec<_> = Rules::from_text(text).unwrap_err().0.into_iter().map(|problem| problem.code).collect();
    assert_eq!(codes, ["circular_action", "undeclared_action"]);
}

#[test]
fn a_word_may_have_combining_marks() {
    assert_eq!(crate::common::ask(&mut crate::common::engine("p(ส่ง). p(e\u{301}te\u{301})."), "p(X)").len(), 2);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let shown = Rules::from_text("p(\u{1b}[2J\u{9b}\u{202e}).").unwrap_err().to_string();
    assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown:?}");
}

#[test]
fn a_column_far_along_a_line_is_right() {
    let shown = Rules::from_text(&format!("p(\"{}\", X).", "é".repeat(300))).unwrap_err().to_string();
    assert!(shown.contains(" --> <rules>:1:307\n"), "{shown}");
}

#[test]
fn the_built_ins_have_no_warnings() {
    assert_eq!(Rules::load(spondeo::internal::BUILT_INS.map(|(name, _)| name)).unwrap().warnings(), []);
}
