//! Conversations, drawn.

use spondeo::diagram::Sequence;
use spondeo::internal::{MOST_MARKS, RowKind};
use spondeo::{Change, Point, Utterance, Value};

use crate::common::{engine, project, spondeo};
use crate::pictures::{assert_is_tidy, words};
use crate::support::{LIMIT, after, assert_has, figure_6, random_utterance};

fn events(sequence: &Sequence) -> Vec<String> {
    let name = |event: &RowKind| match event {
        RowKind::Utterance { seq, .. } => seq.to_string(),
        RowKind::Overdue { deadline, commitment, .. } => format!("{commitment:?} due {}", deadline.as_ref().unwrap()),
        other => format!("{other:?}"),
    };
    sequence.rows.iter().map(|row| name(&row.event)).collect()
}

#[test]
fn figure_6_has_the_papers_four_commitments() {
    let sequence = figure_6(4).view().diagram("main").unwrap();
    let lives = sequence.commitments.iter().map(|life| {
        let (start, end) = (&life.added, life.deleted.as_ref().unwrap());
        format!("{} at {}, {} at {}", start.by[0], start.row + 1, end.by[0], end.row + 1)
    });
    assert_eq!(lives.collect::<Vec<_>>(), ["1A at 1, 2A at 2", "3 at 2, 3 at 4", "4 at 2, 5 at 4", "1A at 3, 2A at 4"]);
    assert!(sequence.ended && !figure_6(3).view().diagram("main").unwrap().ended);
    assert_is_tidy(&sequence.svg());
}

#[test]
fn the_pictures_in_the_docs_are_what_the_binary_draws() {
    for (name, source) in [("figure_6", "rules/transcripts/figure_6.conv"), ("contract_net", "--rules=contract_net")] {
        let drawn = spondeo(&["diagram", source], "").stdout;
        let kept = std::fs::read_to_string(project(&format!("docs/{name}.svg"))).unwrap();
        assert!(drawn.lines().eq(kept.lines()), "run: spondeo diagram {source} > docs/{name}.svg");
    }
}

#[test]
fn rows_agree_with_the_steps_in_random_conversations() {
    for seed in 0..8 {
        let rules = if seed % 2 == 0 { "import ask_time.".into() } else { format!("{LIMIT}limit(a, 7).") };
        let (mut random, mut engine, mut steps) = (fastrand::Rng::with_seed(seed), engine(&rules), Vec::new());
        for time in 0..80 {
            let pair = [["a", "b"], ["a", "Zoë"], ["山田", "b"], ["שרה", "a"]][random.usize(..4)];
            steps.push(engine.apply(&random_utterance(&mut random, pair, &["x", "x", "y"], time)).unwrap());
        }
        let sequence = engine.view().diagram("x").unwrap();
        let mut steps = steps.iter().filter(|step| step.conversation == "x");
        for row in &sequence.rows {
            let RowKind::Utterance { seq, violations, .. } = &row.event else { continue };
            let (step, lives) = (steps.next().unwrap(), &sequence.commitments);
            let change = |life: usize, by: &[_]| Change { commitment: lives[life].commitment.clone(), by: by.to_vec() };
            let added: Vec<_> = row.added.iter().map(|&it| change(it, &lives[it].added.by)).collect();
            let deleted: Vec<_> =
                row.deleted.iter().map(|&it| change(it, &lives[it].deleted.as_ref().unwrap().by)).collect();
            assert_eq!((*seq, &added, &deleted), (step.seq, &step.added, &step.deleted));
            assert_eq!(violations.len(), step.violations.len());
            for (drawn, reported) in violations.iter().zip(&step.violations) {
                // A step adds hindsight to the end of a message.
                assert_eq!((drawn.point, &drawn.code, drawn.stands), (reported.point, &reported.code, reported.stands));
                assert!(reported.message.starts_with(&drawn.message), "{reported} against {drawn}");
            }
        }
        assert_eq!((steps.next(), sequence.agents.len()), (None, 5));
        assert_is_tidy(&sequence.svg());
    }
}

#[test]
fn overdue_replies_and_violations_are_marked_where_they_happen() {
    let transcript =
        "a -> b: propose add(b, a, sing) by 10; propose add(b, a, dance) by 5; propose add(b, a, hum) by 30
                      b -> a at 12: accept add(b, a, sing)
                      b -> b: inform hello
                      time 30";
    let sequence = after("import pfp.", transcript).view().diagram("main").unwrap();
    assert_eq!(events(&sequence), ["1", "Some(0) due 5", "Some(2) due 10", "2", "3", "Some(1) due 30"]);
    for picture in [words(&sequence.svg()), sequence.mermaid()] {
        ["the deadline 10 passes", "b has not answered a", "late_reply", "still held"]
            .iter()
            .for_each(|it| assert_has(&picture, it));
    }
    assert_is_tidy(&sequence.svg());
}

#[test]
fn a_range_starts_from_what_was_held_before_it() {
    let sequence = figure_6(4).view().diagram_of("main", 3..=3).unwrap();
    assert_eq!(events(&sequence), ["Before", "3"]);
    assert_eq!((sequence.rows[0].added.len(), sequence.commitments.len(), sequence.ended), (2, 3, false));
    assert_is_tidy(&sequence.svg());
}

#[test]
fn a_change_made_from_another_conversation_has_a_row() {
    let rules = "import pfp.\n-commitment(C, A, D, Cr, X) :- informs(reset(C)), commitment(C, A, D, Cr, X).";
    let transcript =
        "a -> b: propose add(b, a, sing)\na -> b in other: inform hello\na -> b in other: inform reset(main)";
    let sequence = after(rules, transcript).view().diagram("main").unwrap();
    assert_eq!(events(&sequence), ["1", "Elsewhere { seq: Some(3) }"]);
    assert_eq!(sequence.commitments[0].deleted.as_ref().unwrap().by, ["<rules>:2"]);
}

#[test]
fn a_huge_term_is_cut_short_and_stays_in_the_data() {
    let mut engine = engine("import pfp.");
    let data = Value::from("long ".repeat(50_000));
    engine.apply(&Utterance::new("a".repeat(5000), "b", [Point::Inform(data)])).unwrap();
    engine.apply(&Utterance::new("b", "c", [])).unwrap();
    let sequence = engine.view().diagram("main").unwrap();
    assert!(sequence.svg().len() < 10_000 && serde_json::to_string(&sequence).unwrap().len() > 250_000);
    assert_has(&sequence.svg(), "…");
    assert_is_tidy(&sequence.svg());
}

#[test]
fn names_written_from_right_to_left_keep_their_places() {
    let svg = after("import pfp.", "a -> b: propose add(שרה, דוד, x)").view().diagram("main").unwrap().svg();
    assert_has(&svg, "add(שרה\u{200e}, דוד\u{200e}, x)");
}

#[test]
fn too_much_to_draw_is_refused_and_a_range_of_it_is_not() {
    let mut engine = engine("import pfp.");
    let utterance = Utterance::new("a", "b", []);
    (0..=MOST_MARKS).for_each(|_| _ = engine.apply_quietly(&utterance).unwrap());
    assert_has(&engine.view().diagram("main").unwrap_err().to_string(), "draw a range of it");
    assert_eq!(engine.view().diagram_of("main", 10_000..).unwrap().rows.len(), 2);
}
