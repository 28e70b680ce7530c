//! New rules apply from now on.

use spondeo::{
    Comparison, Difference, Dropped, Engine, Entry, Error, Limits, Loader, LogReader, RuleChange, Rules, Stranded,
    Value,
};

use crate::common::{ask, engine, say};

const PAID: &str = "ann -> bob at 1: propose add(ann, bob, pay)
    bob -> ann: accept add(ann, bob, pay)
    ann -> bob: propose delete(ann, bob, pay)
    bob -> ann: accept delete(ann, bob, pay)";

const RECEIPT: &str =
    "import pfp. violation(P, no_receipt, no) :- tries_accept(P, delete(_, _, _)), not tries_inform(_, receipt).";

const NOTES: &str = "import pfp. state note(Text). note(first). +note(X) :- informs(X).";

fn rules(text: &str) -> Rules {
    Rules::from_text(text).unwrap()
}

#[test]
fn a_debt_that_was_paid_stays_paid() {
    let mut engine = engine("import pfp.");
    say(&mut engine, PAID);
    engine.change_rules(&rules(RECEIPT), Stranded::Refuse).unwrap();
    assert_eq!(ask(&mut engine, "commitment(_, _, _, _, A)"), [""; 0]);
    let steps = say(&mut engine, PAID);
    assert_eq!((steps[3].seq, steps[3].violations[0].code.as_str()), (8, "no_receipt"));
}

#[test]
fn stranded_rows_are_named_unless_they_are_to_be_dropped() {
    for new in ["import pfp.", "import pfp. state note(Text, Author).", "import pfp. note(first)."] {
        let mut engine = engine(NOTES);
        (1..=6).for_each(|note| _ = say(&mut engine, &format!("a -> b: inform {note}")));
        let before = engine.snapshot();
        let refusal = engine.change_rules(&rules(new), Stranded::Refuse).unwrap_err().to_string();
        assert_eq!(
            refusal,
            "the new rules have no state for note(1), note(2), note(3), note(4), note(5) and 2 more like them"
        );
        assert_eq!(engine.snapshot(), before);
        assert_eq!(engine.change_rules(&rules(new), Stranded::Drop).unwrap().len(), 7);
        assert_eq!(engine.state().0, Default::default());
    }
}

#[test]
fn rules_that_would_take_no_more_utterances_are_refused() {
    let mut engine = engine("import pfp.");
    say(&mut engine, "a -> b: inform 1");
    let refusal = engine.change_rules(&rules("price(1)."), Stranded::Drop).unwrap_err();
    assert!(refusal.to_string().starts_with("these rules take no utterances"));
}

#[test]
fn only_state_that_is_new_starts_with_the_facts_in_its_file() {
    let mut engine = engine(NOTES);
    say(&mut engine, "a -> b: inform second");
    let new = "import pfp. state note(Text). note(other). state budget(Sum). budget(5).";
    engine.change_rules(&rules(new), Stranded::Refuse).unwrap();
    assert_eq!(ask(&mut engine, "note(X), budget(5)"), ["X = first", "X = second"]);

    let mut unused = crate::common::engine(NOTES);
    unused.change_rules(&rules(new), Stranded::Refuse).unwrap();
    assert_eq!(ask(&mut unused, "note(X)"), ["X = other"]);
}

#[test]
fn private_state_follows_its_file_when_that_moves() {
    let file = |word| {
        format!("import pfp. private seen. state seen(X). +seen(X) :- informs({word}(X)). {word}(X) :- seen(X).")
    };
    let both = |folder| {
        let loader = Loader::new().add_text(&format!("{folder}/a.dl"), &file("a"));
        loader.add_text(&format!("{folder}/b.dl"), &file("b")).finish().unwrap()
    };
    let mut engine = Engine::new(&both("old")).unwrap();
    say(&mut engine, "x -> y: inform a(1); inform b(2)");
    engine.change_rules(&both("new"), Stranded::Refuse).unwrap();
    assert_eq!(ask(&mut engine, "a(A), b(B)"), ["A = 1, B = 2"]);
}

#[test]
fn a_new_timer_fires_only_for_times_still_to_come() {
    let mut engine = engine("import pfp.");
    say(&mut engine, "a -> b: propose add(b, a, x) by 5; propose add(b, a, y) by 15\ntime 10");
    let new = "import pfp. timer missed for open at Deadline. state late(Op). +late(Op) :- missed(_, _, _, Op, _).";
    engine.change_rules(&rules(new), Stranded::Refuse).unwrap();
    engine.advance(20).unwrap();
    assert_eq!(ask(&mut engine, "late(add(_, _, A)), now(T)"), ["A = y, T = 20"]);
}

#[test]
fn new_rules_can_read_what_was_said_before_them_if_it_was_kept() {
    let new = rules("import pfp. violation(P, again, no) :- tries_inform(P, X), said(_, _, _, _, _, inform(X)).");
    let mut engine = engine("import pfp.");
    let mut forgetful = Engine::with(engine.rules(), Limits::default(), Dropped).unwrap();
    _ = [&mut engine, &mut forgetful].map(|engine| say(engine, "a -> b: inform 1"));
    engine.change_rules(&new, Stranded::Refuse).unwrap();
    assert_eq!(say(&mut engine, "a -> b: inform 1")[0].violations[0].code, "again");
    assert!(matches!(forgetful.change_rules(&new, Stranded::Refuse), Err(Error::History(_))));
}

#[test]
fn a_change_can_be_undone() {
    let mut engine = engine(NOTES);
    say(&mut engine, "a -> b: inform 1");
    let before = engine.snapshot();
    engine.supposing(|engine| {
        for text in [NOTES, "import pfp.", RECEIPT] {
            say(engine, "a -> b: inform 2");
            engine.change_rules(&rules(text), Stranded::Drop).unwrap();
        }
    });
    assert_eq!(engine.snapshot(), before);
    say(&mut engine, "a -> b: inform 3");
    assert_eq!(engine.query("note(X)").unwrap().to_rows().concat(), [1.into(), 3.into(), Value::from("first")]);
}

#[test]
fn a_change_reads_back_from_a_log_or_a_transcript_however_long_it_is() {
    let entry = Entry::Rules(RuleChange::new(&rules(RECEIPT), Stranded::Drop));
    let limits = Limits { line: 100, ..Limits::default() };
    for (name, line) in [("a.jsonl", serde_json::to_string(&entry).unwrap()), ("a.conv", entry.to_string())] {
        let read = |limits| LogReader::new(name, line.as_bytes()).limits(limits).collect::<Result<Vec<_>, _>>();
        assert_eq!(read(limits).unwrap(), [(1, entry.clone())]);
        let refusal = read(Limits { file: 1000, ..limits }).unwrap_err().to_string();
        assert!(refusal.contains("longer than the `file` limit of 1000 bytes"), "{refusal}");
    }
}

#[test]
fn a_comparison_finds_the_utterances_and_the_timers_that_differ() {
    let timer = |fact| {
        format!("timer missed for open at Deadline. state late(X). +late({fact}) :- missed(_, _, _, add(_, _, X), _).")
    };
    let mut engines =
        [format!("import pfp. {}", timer("X")), format!("{RECEIPT} {} -late(y) :- missed(_, _, _, _, 6).", timer("X"))]
            .map(|text| engine(&text));
    let log = format!("a -> b: propose add(b, a, x) by 5; propose add(b, a, y) by 6\ntime 9\n{PAID}");
    let mut comparison = Comparison::new(10);
    for (_, entry) in LogReader::new("log.conv", log.as_bytes()).map(Result::unwrap) {
        let [before, after] = engines.each_mut().map(|engine| engine.enter(&entry).unwrap());
        comparison.add(&entry, &before, &after);
    }
    let (count, differences) = comparison.finish();
    let [Difference::Timer { before: Some(timer), after: None }, Difference::Utterance { after, .. }] =
        &differences[..]
    else {
        panic!("{differences:?}")
    };
    assert_eq!((count, timer.time.as_i64(), after.seq), (2, Some(6), 5));
}
