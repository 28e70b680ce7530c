//! `spondeo check`

use serde_json::json;
use spondeo::{Limits, Source, authoring};

use crate::common::{folder, spondeo, spondeo_in};
use crate::{json_lines, utf16};

/// Each problem as its code and the text that it underlines.
fn problems(text: &str) -> Vec<String> {
    let checked = authoring::check(&[Source::new("test.dl", text)], &[], Limits::default());
    checked.problems.0.iter().map(|problem| format!("{}: {}", problem.code, problem.text)).collect()
}

const FAMILY: &str = "\
parent(ann, bob).
broken(X :- parent(X, _).
child(X) :- parnet(_, X).
orphan(X) :- not parent(_, X).
elder(X) :- parent(X).
proud(X) :- parent(X, Child).
";

#[test]
fn one_run_reports_every_problem_in_the_order_of_the_file() {
    let ran = spondeo(&["check", "--json", "-"], FAMILY);
    let found: Vec<_> = json_lines(&ran.stdout).iter().map(|it| json!([it["line"], it["code"]])).collect();
    let codes = ["syntax", "undefined_relation", "unsafe_variable", "wrong_arity", "singleton_variable"];
    assert_eq!(found, (2..).zip(codes).map(|problem| json!(problem)).collect::<Vec<_>>());
    assert_eq!(ran.status, 1);
}

#[test]
fn a_problem_is_underlined_and_comes_with_help() {
    let ran = spondeo(&["check", "-"], FAMILY);
    assert!(ran.stdout.contains("3 | child(X) :- parnet(_, X).\n  |             ^^^^^^\n"), "{}", ran.stdout);
    assert!(ran.stdout.contains("help: did you mean `parent`?"));
    assert!(ran.stdout.ends_with("4 errors, 1 warning\n"));
}

#[test]
fn warnings_alone_are_no_finding() {
    let ran = spondeo(&["check", "-"], "size(3).\nodd(X) :- size(X), X > 5, X < 2.\n");
    assert!(ran.stdout.contains("warning[never_fires]"), "{}", ran.stdout);
    assert_eq!(ran.status, 0);
}

#[test]
fn a_condition_that_nothing_matches_can_never_fire() {
    assert_eq!(problems("colour(red). pale(X) :- colour(X), colour(pink)."), ["never_fires: colour(pink)"]);
}

#[test]
fn a_file_that_uses_the_protocol_is_checked_beside_it() {
    let ran = spondeo(&["check", "-"], "busy(A) :- turn(_, A).");
    assert_eq!(ran.stdout, "no problems (checked beside deals, which is used but not imported)\n");
    assert_eq!(problems("busy(A) :- turn(A)."), ["wrong_arity: turn(A)"]);
    assert!(spondeo(&["check", "-"], "busy(A) :- trun(_, A).").stdout.contains("did you mean `turn`?"));
}

#[test]
fn plain_datalog_may_use_the_protocols_names() {
    assert_eq!(problems("open(door). turn(X) :- open(X). late(X) :- missing(X)."), ["undefined_relation: missing"]);
}

#[test]
fn the_problems_of_activities_are_reported_together() {
    let text = "
        action cook(Dish) by chef for diner { waiter does serve(Dish). chef does chop(Herb). }
        action serve(Dish).
        action chop(Herb).
        action wash by a for b { a does rinse. }
        activity meal {
            role host = chef of cook.
            role guest = diner of cook.
            guest proposes cook(Dish).
        }";
    let wanted =
        ["undeclared_role: waiter", "unsupplied_input: Herb", "undeclared_action: rinse", "unsupplied_input: Dish"];
    assert_eq!(problems(text), wanted);
    let circle = "action outer by a for b { a does inner for b. } action inner by a for b { a does outer for b. }";
    assert_eq!(problems(circle), ["circular_action: inner"]);
}

const MEAL: &str = "action cook(Dish) by chef for diner gives bill(Sum). action pay(Sum) by payer for payee.";

#[test]
fn an_error_in_the_roles_does_not_hide_those_in_the_clauses() {
    let clauses = "guest proposes cook(Dish). waiter proposes cook(soup). guest proposes cok(soup).";
    let in_clauses = ["undeclared_role: waiter", "undeclared_action: cok", "unsupplied_input: Dish"];
    for (roles, first) in [
        ("role host = chf of cook.", "undeclared_role: chf"),
        ("role host = chef of coook.", "undeclared_action: coook"),
        ("role host = diner of cook.", "declared_twice: diner"),
        ("role host = payer of pay + payee of pay.", "one_sided_action: meal"),
    ] {
        let mut found = problems(&format!("{MEAL} activity meal {{ role guest = diner of cook. {roles} {clauses} }}"));
        let mut wanted = [&[first], &in_clauses[..]].concat();
        found.sort();
        wanted.sort_unstable();
        assert_eq!(found, wanted, "{roles}");
    }
    let unused =
        format!("{MEAL} activity meal {{ use drinks. role guest = diner of cook. guest proposes cook(Dish). }}");
    assert_eq!(problems(&unused), ["undeclared_activity: drinks", "unsupplied_input: Dish"]);
}

#[test]
fn the_clauses_do_not_echo_an_error_in_the_roles() {
    let sound = format!(
        "{MEAL} activity meal {{
            role host = chef of cook + payee of pay.
            role guest = diner of cook + payer of pay.
            guest proposes cook(Dish) {{ choose Dish. }}
            host proposes pay(Sum) {{ with discharge cook(_). with inform bill(Sum). }}
        }}
        activity dinner {{ use meal. role boss = host of meal. boss proposes pay(9). guest proposes cook(soup). }}"
    );
    assert_eq!(problems(&sound), [""; 0]);
    for (right, wrong, wanted) in [
        ("chef of", "chf of", &["undeclared_role: chf"][..]),
        ("payer of", "payor of", &["undeclared_role: payor"]),
        ("payee of pay", "payee of py", &["undeclared_action: py"]),
        ("of cook", "of cok", &["undeclared_action: cok"; 2]),
        ("payer of", "payee of", &["declared_twice: payee"]),
        ("use meal", "use mael", &["undeclared_activity: mael"]),
        ("use meal.", "use meal. use meal.", &["declared_twice: meal"]),
        ("host of meal", "hots of meal", &["undeclared_role: hots"]),
    ] {
        assert_eq!(problems(&sound.replace(right, wrong)), wanted, "{wrong}");
    }
}

#[test]
fn files_are_one_program_and_a_problem_names_its_own_file() {
    let files = folder(&[("rules/a.dl", "import b.\na(X) :- b(X), c(X).\n"), ("rules/b.dl", "b(1).\nb(1, 2).\n")]);
    std::fs::write(files.path().join("c.dl"), utf16("c(1).\n")).unwrap();
    let found = json_lines(&spondeo_in(files.path(), &["check", "--json", "rules", "c.dl"], "").stdout);
    assert_eq!(found.iter().map(|it| json!([it["file"], it["line"]])).collect::<Vec<_>>(), [json!(["rules/b.dl", 2])]);
}

#[test]
fn a_missing_file_is_a_failure_and_a_missing_import_is_a_finding() {
    for arguments in [&["check", "absent.dl"][..], &["check", "pfp", "--rules", "absent.dl"]] {
        let ran = spondeo(arguments, "");
        assert_eq!(ran.status, 2);
        assert!(!ran.stdout.contains("no problems"));
    }
    let ran = spondeo(&["check", "-"], "import pfq.");
    assert!(ran.stdout.contains("did you mean `pfp`?"));
    assert_eq!(ran.status, 1);
}
