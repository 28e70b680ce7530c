//! The standard layout.

use spondeo::internal::BUILT_INS;
use spondeo::{Source, authoring};

fn format(text: &str) -> String {
    authoring::format(&Source::new("test.dl", text)).unwrap_or_else(|problems| panic!("{problems}\n{text}"))
}

#[test]
fn spacing_is_made_regular_and_spellings_are_kept() {
    for (messy, tidy) in [
        ("", ""),
        ("a(1).b( 2.50 ,\"bob\" ) .", "a(1).\nb(2.50, \"bob\").\n"),
        ("\n\na.\n\n\n\nb.\n\n", "a.\n\nb.\n"),
        ("p(Y):-q(X),Y=-X*(2+3)-1.", "p(Y) :- q(X), Y = -X * (2 + 3) - 1.\n"),
        ("p({a:-1,b:[H|T]}):-q({k:H,..},T).", "p({a: -1, b: [H | T]}) :- q({k: H, ..}, T).\n"),
        ("p(N):-N=sum{V:q(V)},not(r,s).", "p(N) :- N = sum { V : q(V) }, not (r, s).\n"),
        ("p(X):-q(X),(not(r,s)or(X>1,X< 5)).", "p(X) :- q(X), (not (r, s) or (X > 1, X < 5)).\n"),
        ("p:-for all{q(X):@abs(X)>1}.", "p :- for all { q(X) : @abs(X) > 1 }.\n"),
        ("p(B):-B=min{X by -N:q(X,N)}.", "p(B) :- B = min { X by -N : q(X, N) }.\n"),
        ("load p(A:text,\"b\":time or null)from\"p.csv\".", "load p(A: text, \"b\": time or null) from \"p.csv\".\n"),
        ("@policy(\"9\") + s(X):-e(X).", "@policy(\"9\")\n+s(X) :- e(X).\n"),
        ("p(f\"{ X }  :- %\"):-q(X).", "p(f\"{ X }  :- %\") :- q(X).\n"),
        ("action a by x for y{x does b.y does c.}", "action a by x for y {\n    x does b.\n    y does c.\n}\n"),
    ] {
        assert_eq!(format(messy), tidy);
    }
}

#[test]
fn comments_stay_where_they_were() {
    let messy = "%! Doc.\np(X):-q(X), % first\n% own line\nr(X /* inline */).  % last\n% end";
    let tidy = "%! Doc.\np(X) :-\n    q(X), % first\n    % own line\n    r(X /* inline */). % last\n% end\n";
    assert_eq!(format(messy), tidy);
}

#[test]
fn a_long_rule_fills_lines_under_its_head() {
    let condition = |number| format!("a_rather_long_condition_{number}(Conversation, Agent)");
    let [a, b, c] = [1, 2, 3].map(condition);
    assert_eq!(format(&format!("p(Agent):-{a},{b},{c}.")), format!("p(Agent) :-\n    {a}, {b},\n    {c}.\n"));
}

#[test]
fn a_rule_with_one_condition_to_a_line_stays_so() {
    assert_eq!(format("p(X):-\n\tq(X),\n\tr(X)."), "p(X) :-\n    q(X),\n    r(X).\n");
    assert_eq!(format("p(X):-\n\tq(X),\n\tr(X),s(X)."), "p(X) :- q(X), r(X), s(X).\n");
}

/// Puts something after some of the commas and opening brackets that are outside comments and quotes.
fn scatter(text: &str, random: &mut fastrand::Rng, mut filler: impl FnMut(&mut fastrand::Rng) -> String) -> String {
    let mut scattered = String::new();
    for line in text.split_inclusive('\n') {
        let (code, rest) = line.split_at(line.find(['%', '"']).unwrap_or(line.len()));
        for piece in code.split_inclusive([',', '(', '[']) {
            scattered += piece;
            if piece.ends_with([',', '(', '[']) && random.u8(..4) == 0 {
                scattered += &filler(random);
            }
        }
        scattered += rest;
    }
    scattered
}

#[test]
fn the_authors_spacing_makes_no_difference() {
    let mut random = fastrand::Rng::with_seed(1);
    for (_, text) in BUILT_INS.iter().cycle().take(25) {
        // With its first condition beside its head, no rule is a list.
        let text = &text.replace(":-\n", ":-");
        let messy = scatter(text, &mut random, |random| [" ", "\t  ", "\n", "\r\n   "][random.usize(..4)].into());
        assert_eq!(format(&messy), format(text));
    }
}

#[test]
fn comments_anywhere_are_kept_in_order_and_formatting_is_idempotent() {
    let mut random = fastrand::Rng::with_seed(2);
    for (_, text) in BUILT_INS.iter().cycle().take(50) {
        let mut count = 0;
        let messy = scatter(text, &mut random, |random| {
            count += 1;
            let shapes = ["% #\n", "\n% #\n", "/* # */", "\n/* # */ ", "/* #\n */", "/* # */\n"];
            shapes[random.usize(..shapes.len())].replace('#', &format!("#{count}#"))
        });
        let tidy = format(&messy);
        let kept: Vec<u32> = tidy.split('#').skip(1).step_by(2).map(|number| number.parse().unwrap()).collect();
        assert_eq!(kept, (1..=count).collect::<Vec<_>>());
        assert_eq!(format(&tidy), tidy);
    }
}

#[test]
fn formatting_is_idempotent_with_comments_between_any_tokens() {
    let shapes = [" % c\n", "\n% c\n", "/* c */", "\n/* c */ ", "/* a\nb */", "/* c */\n", "\n\n/* a\n\nb */\n\n"];
    let mut random = fastrand::Rng::with_seed(3);
    for sample in [
        "p ( A , B ) . weak a , b . kind k = a ( _ ) | [ b ] .",
        "@ policy ( \"1\" ) + s ( { a : - X , .. } ) :- e ( [ X | _ ] ) , not ( q , X < 1h ) , 1 = sum { V : r ( V ) } * 2 .",
        "state s ( A , B ) seen by A . action a by x for y { x does b . y does c . }",
        "a_rather_long_name_for_a_relation ( Conversation , another_long_name_for_a_term ( Debtor , Creditor ) , Action ) :- q .",
    ] {
        let tokens: Vec<_> = sample.split(' ').collect();
        let singly = (0..tokens.len()).flat_map(|at| shapes.map(|shape| vec![(at, shape)]));
        let mut one = || (random.usize(..tokens.len()), shapes[random.usize(..shapes.len())]);
        for comments in singly.chain((0..150).map(|_| (0..5).map(|_| one()).collect())) {
            let after = |at| comments.iter().filter(|it| it.0 == at).map(|it| it.1).collect::<String>();
            let messy: String = tokens.iter().zip(0..).map(|(token, at)| format!("{token} {}", after(at))).collect();
            let tidy = format(&messy);
            assert_eq!(format(&tidy), tidy, "{messy}");
        }
    }
    let tidy = format("p(A, B/* a\nb */).");
    assert_eq!(format(&tidy), tidy);
}
