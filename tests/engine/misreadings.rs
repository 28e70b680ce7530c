//! Text that looks right and would mean something else is refused, unless it was saved.

use spondeo::internal::parse_time;
use spondeo::{Engine, Loader, RuleFile, Rules, Source, Utterance, authoring};

use crate::common::{ask, engine};

const FACTS: &str = "cost(a, 1). cost(a, 4). n(-2).\n";

/// Each rule with what its refusal says.
const MISREAD: &[(&str, &str)] = &[
    ("p(S, M) :- cost(S, N), M = min { N : cost(S, N) }.", "another name"),
    ("p(S, M) :- cost(S, N), M = sum { N * 2 : cost(S, N) }.", "another name"),
    ("p(S, M) :- cost(S, N), M = count { N : cost(S, N) }.", "another name"),
    ("p(S, M) :- cost(S, N), M = count { cost(S, N) }.", "another name"),
    ("p(S, sum(N)) :- cost(S, N).", "sum { N"),
    ("p(abs(X)) :- n(X).", "not a function"),
    ("p(X) :- n(X), abs(X) != 2.", "write `@abs(X)`"),
    ("p(X) :- n(X), cost(_, N), not abs(X) = N.", "not a function"),
    ("p(X) :- n(X), abs(X) in [1, 2].", "not a function"),
    ("p(M) :- n(X), cost(_, N), M = max(X, N).", "write `@max(X, N)`"),
    ("p(M) :- n(X), M = round(X) + 1.", "not a function"),
    ("p(M) :- M = max { abs(X) : n(X) }.", "not a function"),
    ("due(2026-03-01).", "looks like a date"),
    ("due([01/03/2026]).", "looks like a date"),
    ("p(X) :- n(X), X < 2026/3/1.", "looks like a date"),
    (r#"p :- "2026-03-01T12:00:00+02:00" < "2026-03-01T11:00:00Z"."#, "without quotes"),
    (r#"due("2026-03-01T12:00:00+02:00"). d(T) :- due(T). p(M) :- M = min { T : d(T) }."#, "without quotes"),
    ("pay(1,000).", "`1000` for one"),
    ("pay([12,345,050]).", "for two"),
    ("rate(10% of all\n).", "starts a comment"),
];

#[test]
fn misread_rules_are_refused_with_what_to_write_and_still_load_when_saved() {
    for (rule, advice) in MISREAD {
        let text = format!("{FACTS}{rule}");
        let problems = Rules::from_text(&text).expect_err(rule);
        assert!(problems.0.len() == 1 && problems.to_string().contains(advice), "{rule}\n{problems}");
        Loader::new().add_saved(&RuleFile { name: "old.dl".into(), text }).finish().expect(rule);
    }
    assert!(authoring::format(&Source::new("a.dl", "due(2026-03-01).")).is_err());
}

#[test]
fn saved_rules_keep_their_answers() {
    let text = r#"due(2026-03-01). pay(1,000). p :- "2026-03-01T11:00:00Z" < "2026-03-01T12:00:00+02:00"."#.into();
    let rules = Loader::new().add_saved(&RuleFile { name: "old.dl".into(), text }).finish().unwrap();
    assert_eq!(ask(&mut Engine::new(&rules).unwrap(), "due(D), pay(A, B), p"), ["D = 2022, A = 1, B = 0"]);
}

#[test]
fn what_cannot_be_misread_is_accepted() {
    for (rule, goal, answer) in [
        ("edge(522,241).", "edge(522,241), not edge(1,100), X = 1", "X = 1"),
        ("p(X) :- X = 1000-10-5.", "p(X) % the rest", "X = 985"),
        ("p(T) :- n(X), T = sum { X : cost(_, _) }.", "p(T)", "T = -4"),
        ("job(sum(1, 2)). p(X) :- job(A), A = sum(X, _), A != max(_).", "p(X)", "X = 1"),
        ("kind job = max(_). p(max(X)) :- n(X).", "p(A)", "A = max(-2)"),
        ("p(\"sum\"(X), do(max(X)), round(X)) :- n(X).", "p(A, _, _)", "A = sum(-2)"),
        ("p(V) :- n(X), V = max { W : W in [X, 0 - (X)] }.", "p(V), L = count { _ in [a, a] }", "V = 2, L = 2"),
        ("p(7mod 2).", "p(X), N = count { n(_), 2026-03-01T12:00:00+02:00 < 2026-03-01T11:00:00Z }", "X = 1, N = 1"),
        ("p([30d, 90m, 1h30m, 45s, 2w, -1.5h]).", "p(X)", "X = [2592000, 5400, 5400, 45, 1209600, -5400]"),
        ("p(T) :- T = 1970-01-02T00:00:00Z-1h.", "p(T), N = count { T < 1970-01-02T00:00:00Z }", "T = 82800, N = 1"),
    ] {
        let tidy = authoring::format(&Source::new("a.dl", &format!("{FACTS}{rule}"))).expect(rule);
        assert_eq!(ask(&mut engine(&tidy), goal), [answer], "{rule}");
    }
    for text in ["p(30m1h).", "p(1h30).", "p(5ms).", "p(2026-03-01T12:00:00).", "p(2026-02-30T12:00:00Z)."] {
        assert!(Rules::from_text(text).is_err(), "{text}");
    }
}

#[test]
fn goals_and_transcripts_are_held_to_the_same() {
    for goal in ["X = abs(-3)", "X = 7 % 2", "X = pay(1,500)", "X = 2026-03-01", "n(N), M = max { N : n(N) }"] {
        assert!(engine(FACTS).query(goal).is_err(), "{goal}");
    }
    for (point, advice) in [
        ("inform pay(1,500)", "`1500` for one"),
        ("inform 10% ; propose add(a, b, pay)", "starts a comment"),
        ("inform 10 % ; propose add(a, b, pay)", "starts a comment"),
        ("inform due(2026-03-01)", "looks like a date"),
        ("propose add(a, b, pay) by 1,000", "`1000` for one"),
    ] {
        let problems = format!("a -> b: {point}").parse::<Utterance>().expect_err(point);
        assert!(problems.to_string().contains(advice), "{problems}");
    }
    let said: Utterance = "a -> b at 1m: inform [max(1, 500), 1970-01-01T00:00:09Z, 2h] % a note".parse().unwrap();
    assert_eq!(said.to_string(), "a -> b at 60: inform [max(1, 500), 9, 7200]");
}

#[test]
fn every_rfc_3339_time_is_read() {
    for (text, seconds) in [
        ("9999-12-31T23:59:59Z", "253402300799"),
        ("9999-12-31T23:59:59.9999999-23:59", "253402387139.9999999"),
        ("0000-01-01T00:00:00+23:59", "-62167305540"),
        ("1969-12-31t23:59:59.75z", "-0.25"),
        ("1970-01-01 00:00:00.000000000001-00:00", "0.000000000001"),
        ("1998-12-31T23:59:60Z", "915148799"),
    ] {
        assert_eq!(parse_time(text).unwrap().to_string(), seconds);
    }
    for text in ["2026-03-01", "2026-02-29T00:00:00Z", "2026-03-01T24:00:00Z", "2026-03-01T12:30.5Z"] {
        assert!(parse_time(text).is_err(), "{text}");
    }
}

#[test]
fn an_error_that_a_user_causes_is_at_the_users_line() {
    for (text, code) in [
        ("violation(P, z, \"z\") :- agreed(_), utters(P, _, _).", "unstratified"),
        ("state commitment(A).", "declared_twice"),
        ("timer violation for open at Deadline.", "declared_twice"),
        ("ongoing(C) :- utterance(C, _, _, _).", "view_of_event"),
        ("commitment(a).", "wrong_arity"),
    ] {
        let problems = Rules::from_text(&format!("import pfp.\n{text}")).expect_err(text);
        assert!(problems.0.iter().any(|problem| problem.code == code), "{problems}");
        let mut places = problems.0.iter().flat_map(|problem| &problem.place);
        assert!(places.all(|place| (place.file.as_str(), place.line) == ("<rules>", 2)), "{problems}");
    }
}

#[test]
fn no_clash_with_a_name_of_a_built_in_is_reported_inside_it() {
    for relation in Rules::load(["contract_net"]).unwrap().relations().step_by(5) {
        for clash in [format!("state {}(A, B, C, D, E, F, G, H, I).", relation.name), format!("{}.", relation.name)] {
            let Err(problems) = Rules::from_text(&format!("import contract_net. {clash}")) else { continue };
            assert!(problems.0.iter().flat_map(|it| &it.place).all(|place| place.file == "<rules>"), "{problems}");
        }
    }
}
