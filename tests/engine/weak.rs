//! A weak name never captures one that a user's file defines.

use spondeo::{Engine, InMemory, Limits, Loader, Rules, Stranded};

use crate::common::{ask, folder, say};

const LIBRARY: &str = "weak. view fee(N). score(1). kind big = large. best(N) :- score(N). charged(N) :- fee(N).
    huge(X) :- X in [large, vast], X is big.";

/// An engine for files, with their rules saved and loaded again.
fn loaded(files: &[(&str, &str)]) -> Engine {
    let folder = folder(files);
    let rules = Rules::load(files.iter().map(|(name, _)| folder.path().join(name))).unwrap_or_else(|it| panic!("{it}"));
    Engine::new(&rules.files().iter().fold(Loader::new(), Loader::add_saved).finish().unwrap()).unwrap()
}

#[test]
fn users_keep_the_names_that_they_define_and_see_the_rest() {
    let own = "score(a, b). kind big = vast. seen(N) :- best(N).";
    let engine = &mut loaded(&[("own.dl", own), ("other.dl", "two(X) :- score(X, _)."), ("lib.dl", LIBRARY)]);
    assert_eq!(ask(engine, "score(A, B), two(A), seen(N)"), ["A = a, B = b, N = 1"]);
    assert_eq!(ask(engine, "huge(X), Y in [large, vast], Y is big"), ["X = large, Y = vast"]);
    let scores: Vec<_> = engine.rules().relations().filter(|it| it.name == "score").map(|it| it.arity).collect();
    assert_eq!(scores, [2]);
}

#[test]
fn importing_a_wholly_weak_file_shares_its_names() {
    let files = [("own.dl", "import middle. score(2)."), ("middle.dl", "import \"lib/a.dl\"."), ("lib/a.dl", LIBRARY)];
    assert_eq!(ask(&mut loaded(&files), "best(N)"), ["N = 1", "N = 2"]);
    let files = [("own.dl", "import lib. score(2)."), ("lib.dl", "weak score. score(1). best(N) :- score(N).")];
    assert_eq!(ask(&mut loaded(&files), "best(N), score(M)"), ["N = 1, M = 2"]);
}

#[test]
fn an_empty_view_takes_rows_of_its_width_from_any_file() {
    assert_eq!(ask(&mut loaded(&[("own.dl", "fee(3)."), ("lib.dl", LIBRARY)]), "charged(N)"), ["N = 3"]);
    for own in ["fee(3, 4).", "view fee(N). fee(3)."] {
        assert!(ask(&mut loaded(&[("own.dl", own), ("lib.dl", LIBRARY)]), "charged(N)").is_empty());
    }
}

#[test]
fn a_fact_called_weak_that_rules_read_is_still_a_fact() {
    assert_eq!(ask(&mut loaded(&[("own.dl", "weak. grade(low) :- weak.")]), "grade(G)"), ["G = low"]);
}

#[test]
fn state_and_history_of_one_name_stay_apart_through_changes_and_snapshots() {
    let noting = |what: &str| {
        format!(
            "import pfp. state heard(X). history noted(X). told(X) :- utters(_, inform(X), _).
             +heard({what}(X)) :- told(X). +noted({what}(X)) :- told(X)."
        )
    };
    let library = noting("library") + " weak. kept(X) :- heard(X), noted(X).";
    let own = || Loader::new().add_text("own.dl", &noting("own"));
    let both = own().add_text("lib.dl", &library).finish().unwrap();
    let mut engine = Engine::new(&own().finish().unwrap()).unwrap();
    say(&mut engine, "a -> b: inform 1");
    engine.change_rules(&both, Stranded::Refuse).unwrap();
    say(&mut engine, "a -> b: inform 2");
    let restored = Engine::restore(&both, Limits::default(), InMemory::default(), &engine.snapshot()).unwrap();
    for engine in [&mut { restored }, &mut engine] {
        assert_eq!(ask(engine, "heard(X)"), ["X = own(1)", "X = own(2)"]);
        assert_eq!(ask(engine, "noted(X)"), ["X = own(1)", "X = own(2)"]);
        assert_eq!(ask(engine, "kept(X)"), ["X = library(2)"]);
    }
    let alone = Loader::new().add_text("lib.dl", &library).finish().unwrap();
    assert_eq!(engine.change_rules(&alone, Stranded::Drop).unwrap().len(), 2);
    assert_eq!(ask(&mut engine, "heard(X), noted(Y)"), ["X = library(2), Y = library(2)"]);
}
