//! The types of an action's inputs: in messages, in templates and in the tools.

use serde_json::json;
use spondeo::{Engine, Rules, Source, Stranded, authoring};

use crate::common::{engine, say};

const TYPED: &str = "\
only declared actions.
kind currency = eur | usd.
action pay(Load: text, Amount: number, In: currency) if Amount > 0, Amount < 1000.
action stay(From: number, To: number, Note) if To - From = Nights, Nights >= 1.
action book(Trip: {to: text, seats: number as Seats, via: [{at: text, ..}]}) if Seats <= 4.
";

fn messages(engine: &mut Engine, action: &str) -> Vec<String> {
    let steps = say(&mut engine.transaction(), &format!("a -> b: propose add(a, b, {action})"));
    let each = steps[0].violations.iter().flat_map(|it| it.message.split("; "));
    each.map(|message| message.split_once("), `").map_or(message, |it| it.1).into()).collect()
}

fn templates(engine: &mut Engine, agent: &str) -> Vec<String> {
    engine.seen_by(agent).moves(agent, Some("main")).unwrap().all().map(ToString::to_string).collect()
}

#[test]
fn a_violation_names_the_field_and_what_it_takes_and_lowering_keeps_that() {
    let rules = Rules::from_text(TYPED).unwrap();
    assert_eq!(rules.warnings(), []);
    let trip = "Trip` takes a record {to: text, seats: number as Seats, via: [{at: text, ..}]}";
    let nights = "takes a number such that To - From = Nights, Nights >= 1";
    for mut engine in [engine(TYPED), engine(&format!("{} kind currency = eur | usd.", rules.lowered()))] {
        for (action, expected) in [
            ("pay(l1, 950, eur)", &[][..]),
            ("pay(l1, \"950\", eur)", &["Amount` takes a number"]),
            ("pay(l1, -950, eur)", &["Amount` takes a number such that Amount > 0"]),
            ("pay(1, 950, yen)", &["In` takes a value of the kind currency", "Load` takes text"]),
            ("stay(1, 2, [any])", &[]),
            ("stay(2, 2, x)", &[&format!("From` {nights}"), &format!("To` {nights}")]),
            ("book({to: rome, seats: 4, via: [{at: pisa, by: bus}]})", &[]),
            ("book({to: rome, seats: 5, via: []})", &["Trip.seats` takes a number such that Seats <= 4"]),
            ("book({to: rome, seats: two, via: []})", &["Trip.seats` takes a number"]),
            ("book({to: rome, via: []})", &["Trip.seats` takes a number"]),
            ("book({to: rome, seats: 1, via: pisa})", &["Trip.via` takes a list [{at: text, ..}]"]),
            ("book({to: rome, seats: 1, via: [{at: 1}]})", &["Trip.via[].at` takes text"]),
            ("book({to: rome, seats: 1, via: [], pets: 1})", &[trip]),
            ("book(rome)", &[trip]),
        ] {
            let mut found = messages(&mut engine, action);
            found.sort();
            assert_eq!(found, expected, "{action}");
        }
        assert!(
            messages(&mut engine, "pya(l1, 950, eur)")[0].contains("| pay(Load: text, Amount: number, In: currency) |")
        );
    }
}

#[test]
fn templates_carry_the_types_of_their_holes() {
    let mut typed = engine(&format!("import deals. {TYPED}"));
    let opening = templates(&mut typed, "a");
    assert_eq!(opening.len(), 3, "one for each action, and none for any action: {opening:?}");
    let stay = "stay(?from, ?to, ?note))  % ?from: number if To - From = Nights, Nights >= 1; ?to: number if";
    assert!(opening.iter().any(|it| it.contains(stay)), "{opening:?}");
    let moves = typed.seen_by("a").moves("a", None).unwrap();
    let pay = moves.all().find(|it| it.types.contains_key("amount")).unwrap();
    let amount = json!({"kind": "number", "if": "Amount > 0, Amount < 1000"});
    let types = json!({"load": {"kind": "text"}, "amount": amount, "in": {"kind": "currency"}});
    assert_eq!(serde_json::to_value(pay).unwrap()["types"], types);

    say(&mut typed, "a -> b: propose [add(a, b, pay(l1, 5, eur)), add(b, a, stay(1, 2, x))]");
    let replies = templates(&mut typed, "b");
    assert_eq!(replies.iter().filter(|it| it.contains("% ?action: book(")).count(), 2, "{replies:?}");
}

#[test]
fn a_clause_s_template_has_the_types_of_the_fields_that_it_leaves_open() {
    let mut engine = engine(
        "action book(Trip: {to: text, seats: number as Seats}) if Seats <= 4.
        activity travel {
            role agency = debtor of book. role guest = creditor of book.
            guest proposes book({to: rome, seats: N}) { choose N. }
        }",
    );
    let offered = templates(&mut engine, "a");
    assert!(offered.iter().any(|it| it.ends_with("% ?n: number if Seats <= 4")), "{offered:?}");
}

#[test]
fn a_proposal_that_is_older_than_the_types_cannot_be_accepted() {
    let mut engine = engine("import deals.");
    say(&mut engine, "a -> b: propose add(a, b, pay(l1, -950, eur), {within: 60})");
    engine.change_rules(&Rules::from_text(&format!("import deals. {TYPED}")).unwrap(), Stranded::Refuse).unwrap();
    let steps = say(&mut engine, "b -> a: accept add(a, b, pay(l1, -950, eur), {within: 60})");
    assert_eq!(steps[0].violations[0].code, "bad_input");
}

#[test]
fn mistakes_in_types_are_reported_where_they_are() {
    for (text, at) in [
        ("action pay(N: numbr).", "numbr"),
        ("action pay(N: 3).", "3"),
        ("action pay(N: number) if 1 < 2.", "1 < 2"),
        ("action pay(N: number) if N > Limit.", "N > Limit"),
        ("action pay(N: {a: text as N}).", "N"),
        ("action pay(N: {a: text, a: text}).", "a"),
        ("action pay(N: [{a: text as A}]).", "as A"),
        ("only declared actions.", "only declared actions"),
    ] {
        let problems = Rules::from_text(text).unwrap_err();
        assert_eq!(problems.0[0].text.trim(), at, "{problems}");
    }
}

#[test]
fn the_formatter_lays_out_types() {
    let cramped = "only  declared actions .\naction pay(N:number,T:{a:[text],b:_ as B,..})if -1<N,(N+1)>B.";
    assert_eq!(
        authoring::format(&Source::new("", cramped)).unwrap(),
        "only declared actions.\naction pay(N: number, T: {a: [text], b: _ as B, ..}) if -1 < N, (N + 1) > B.\n"
    );
}
