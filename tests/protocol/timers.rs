//! Timers: their order, their steps, and what happens when one goes wrong.

use fastrand::Rng;
use spondeo::{Dropped, Engine, Entry, InMemory, Limits, LogReader, Outcome, Rules, Update, Value};

use crate::chatter;
use crate::common::{ask, engine, say};

/// `inform at(Name, Time)` sets an alarm, and `inform off(Name)` cancels it.
const ALARMS: &str = "import pfp.
    state alarm(Conversation, Agent, Name, Time) seen by Agent.
    state rang(Agent, Name, Time) seen by Agent.
    timer rings for alarm at Time.
    +alarm(C, A, Name, T) :- between(C, A, _, _), informs(at(Name, T)).
    -alarm(C, A, Name, T) :- between(C, A, _, _), informs(off(Name)), alarm(C, A, Name, T).
    +rang(A, Name, Now) :- rings(_, A, Name, _), now(Now).
";

fn enter(engine: &mut Engine, lines: &str) -> Vec<Outcome> {
    LogReader::new("test", lines.as_bytes()).flat_map(|entry| engine.enter(&entry.unwrap().1).unwrap()).collect()
}

/// Each step as the utterance's number, or as the timer's time and what it gained.
fn outline(outcomes: &[Outcome]) -> Vec<String> {
    let line = |outcome: &Outcome| match outcome {
        Outcome::Step(step) => step.seq.to_string(),
        Outcome::Timer(Update { time, error: Some(_), .. }) => format!("{time}: failed"),
        Outcome::Timer(Update { time, gained, .. }) => format!("{time}: {}", Value::List(gained.clone())),
    };
    outcomes.iter().map(line).collect()
}

fn with_timers(rules: &str, timers: u64) -> Engine {
    Engine::with(&Rules::from_text(rules).unwrap(), Limits { timers, ..Limits::default() }, InMemory::default())
        .unwrap()
}

#[test]
fn each_fires_at_its_own_time_before_any_utterance_at_or_after_it() {
    let mut engine = engine(ALARMS);
    let steps = enter(
        &mut engine,
        "ann -> bob at 1: inform at(z, 5); inform at(y, 7); inform at(x, 5); inform at(w, 9); inform at(v, null)
         ann -> bob at 7: inform off(y); inform off(w)
         time 100",
    );
    assert_eq!(outline(&steps), ["1", "5: [rang(ann, x, 5)]", "5: [rang(ann, z, 5)]", "7: [rang(ann, y, 7)]", "2"]);
    assert_eq!((engine.seq(), engine.next_timer()), (2, None));
}

#[test]
fn one_that_is_due_when_it_is_set_fires_straight_after_the_step_that_set_it() {
    let mut engine = engine(&format!("{ALARMS} +alarm(C, A, z, 0) :- rings(C, A, a, _)."));
    let steps = enter(&mut engine, "ann -> bob at 10: inform at(a, 10); inform at(b, 10); inform at(c, 11)");
    let chained = "10: [alarm(main, ann, z, 0), rang(ann, a, 10)]";
    assert_eq!(outline(&steps), ["1", chained, "10: [rang(ann, z, 10)]", "10: [rang(ann, b, 10)]"]);
    assert_eq!(engine.next_timer(), Some(&11.into()));
}

#[test]
fn a_step_can_cancel_another_of_the_same_instant() {
    let mut engine = engine(&format!("{ALARMS} -alarm(C, A, b, T) :- rings(C, A, a, T)."));
    let steps = enter(&mut engine, "ann -> bob: inform at(a, 5); inform at(b, 5)\ntime 5");
    assert_eq!(outline(&steps), ["1", "5: [rang(ann, a, 5)]"]);
}

#[test]
fn one_that_changes_nothing_is_not_reported() {
    let mut engine = engine("import pfp. timer missed for open at Deadline.");
    assert_eq!(outline(&enter(&mut engine, "a -> b: propose add(b, a, x) by 5\ntime 9")), ["1"]);
}

#[test]
fn a_step_reports_commitments_and_whose_turn_it_is() {
    let mut engine = engine(
        "import pfp. timer missed for open at Deadline.
         @policy(sorry) +commitment(C, [A, B], B, A, inform(sorry)) :- missed(C, A, B, _, _).",
    );
    say(&mut engine, "ann -> bob in order: propose add(bob, ann, x) by 5");
    let updates = engine.advance(6).unwrap();
    let expected = r#"[{"timer":{"missed":["order","ann","bob",{"add":["bob","ann","x"]},5]},"conversation":"order","time":5,"added":[{"conversation":"order","debtor":"bob","creditor":"ann","action":{"inform":["sorry"]},"among":["ann","bob"],"by":["sorry"]}],"deleted":[],"gained":[],"lost":[],"turn":["bob"]}]"#;
    assert_eq!(serde_json::to_string(&updates).unwrap(), expected);
    assert_eq!(engine.seen_by("ann").cut(&updates[0]).unwrap(), Update { turn: Vec::new(), ..updates[0].clone() });
    assert_eq!(engine.seen_by("cy").cut(&updates[0]), None);
}

#[test]
fn an_agent_is_told_only_of_the_rows_that_it_may_see() {
    let mut engine = engine(&format!("{ALARMS} state told(Agent) seen by Agent. +told(cy) :- rings(_, _, _, _)."));
    say(&mut engine, "ann -> bob in secret: inform at(a, 5)");
    let update = engine.advance(5).unwrap().remove(0);
    let told = Update { time: 5.into(), gained: vec!["told(cy)".parse().unwrap()], ..Update::default() };
    assert_eq!(engine.seen_by("cy").cut(&update), Some(told));
    assert_eq!(engine.seen_by("ann").cut(&update).unwrap().conversation.unwrap(), "secret");
    assert_eq!(engine.seen_by("bob").cut(&update), None);
}

#[test]
fn one_that_fails_is_reported_and_stops_nothing() {
    let mut engine = engine(&format!("{ALARMS} +rang(A, 1 / N, 0) :- rings(_, A, N, _), N is number."));
    let steps =
        enter(&mut engine, "ann -> bob: inform at(0, 5); inform at(a, 5)\nann -> bob at 6: inform hello\ntime 7");
    assert_eq!(outline(&steps), ["1", "5: failed", "5: [rang(ann, a, 5)]", "2"]);
    let Outcome::Timer(failure) = &steps[1] else { panic!("a timer") };
    assert!(failure.error.as_ref().unwrap().starts_with("division by zero, in `1 / N`"), "{failure:?}");
    assert_eq!(engine.seen_by("ann").cut(failure).unwrap().error.unwrap(), "the message is withheld");
    assert_eq!(engine.seen_by("bob").cut(failure), None);
}

#[test]
fn a_time_that_is_no_number_fails_the_step_that_would_set_it() {
    let mut engine = engine(ALARMS);
    let error = engine.apply(&"ann -> bob: inform at(a, tomorrow)".parse().unwrap()).unwrap_err().to_string();
    assert!(error.starts_with("the text tomorrow is not a number, in `+alarm("), "{error}");
    let rules = Rules::from_text("state due(Time). timer falls for due at Time. due(soon).").unwrap();
    assert!(Engine::new(&rules).unwrap_err().to_string().starts_with("the text soon is not a number"));
}

#[test]
fn one_that_sets_itself_without_end_is_stopped_at_the_same_place_however_the_clock_moves() {
    // At once, later, and twice over each time.
    for (again, expected) in [("N + 1, T", 4), ("N + 1, T + 1", 301), ("2 * N + K, T + 1", 601)] {
        let rules = format!("{ALARMS} +alarm(C, A, {again}) :- rings(C, A, N, T), N is number, K in [0, 1], K >= 0.");
        let runs = [1000, 7].map(|stride| {
            let mut engine = with_timers(&rules, 300);
            let mut steps = enter(&mut engine, "ann -> bob: inform at(1, 5); inform at(other, 900)");
            (1..=1000 / stride + 1)
                .for_each(|tick| steps.extend(enter(&mut engine, &format!("time {}", tick * stride))));
            assert_eq!(ask(&mut engine, "rang(ann, other, T)"), ["T = 900"]);
            assert_eq!(say(&mut engine, "ann -> bob: inform hello")[0].seq, 2);
            steps
        });
        assert_eq!(runs[0], runs[1]);
        assert_eq!(runs[0].len(), expected + 2, "{again}");
        let Outcome::Timer(last) = &runs[0][expected] else { panic!("a timer") };
        assert!(last.error.as_ref().unwrap().contains("the `timers` limit of 300"), "{last:?}");
    }
}

#[test]
fn a_periodic_timer_goes_on_for_as_long_as_anyone_speaks() {
    let mut engine = with_timers(&format!("{ALARMS} +alarm(C, A, N, T + 1) :- rings(C, A, N, T)."), 10);
    say(&mut engine, "ann -> bob: inform at(tick, 1)");
    (1..=10).for_each(|round| _ = say(&mut engine, &format!("cy -> di at {}: inform hello", round * 10)));
    assert_eq!(ask(&mut engine, "N = count { rang(_, _, _) }"), ["N = 100"]);
}

#[test]
fn any_number_of_timers_can_each_set_a_sequel() {
    let mut engine = with_timers(&format!("{ALARMS} +alarm(C, A, N, T + 1) :- rings(C, A, N, T), T < 8."), 5);
    (0..50).for_each(|name| _ = say(&mut engine, &format!("ann -> bob: inform at({name}, 5)")));
    engine.advance(100).unwrap();
    assert_eq!(ask(&mut engine, "N = count { rang(_, _, 8) }"), ["N = 50"]);
}

#[test]
fn they_can_be_undone_supposed_and_restored() {
    let mut engine = engine(ALARMS);
    say(&mut engine, "ann -> bob: inform at(a, 5); inform at(b, 6)\ntime 5");
    let supposed = engine.supposing(|engine| engine.advance(9)).unwrap();
    assert_eq!(ask(&mut engine, "rang(_, Name, _)"), ["Name = a"]);
    let mut restored = Engine::restore(engine.rules(), engine.limits(), Dropped, &engine.snapshot()).unwrap();
    assert_eq!(supposed.len(), 1);
    assert_eq!([engine.advance(9).unwrap(), restored.advance(9).unwrap()], [supposed.clone(), supposed]);
}

#[test]
fn an_utterance_that_fails_takes_back_the_timers_before_it() {
    let mut engine = engine(ALARMS);
    say(&mut engine, "ann -> bob: inform at(a, 5)");
    let before = engine.snapshot();
    engine.apply(&"ann -> bob at 9: inform at(b, never)".parse().unwrap()).unwrap_err();
    assert_eq!(engine.snapshot(), before);
}

#[test]
fn finding_the_next_one_costs_the_same_however_many_are_set() {
    let work = [20, 2000].map(|count| {
        let mut engine = engine(ALARMS);
        (1..=count).for_each(|time| _ = say(&mut engine, &format!("ann -> bob: inform at({time}, {time})")));
        assert_eq!(engine.advance(1).unwrap().len(), 1);
        engine.last_work()
    });
    assert_eq!(work[0], work[1]);
}

#[test]
fn random_talk_has_the_same_steps_whether_the_clock_jumps_or_creeps() {
    let rules = "import ask_time.
        state grace(Conversation, Proposer, Addressee, Op, Until) seen by Proposer.
        timer missed for open at Deadline.
        timer lapses for grace at Until.
        +grace(C, P, A, Op, By + 2) :- missed(C, P, A, Op, By).
        -grace(C, P, A, Op, T) :- lapses(C, P, A, Op, T).
        -open(C, P, A, Op, By) :- lapses(C, P, A, Op, _), open(C, P, A, Op, By).
        -commitment(C, Among, A, P, reply(Op)) :- lapses(C, P, A, Op, _), commitment(C, Among, A, P, reply(Op)).";
    for seed in 0..6 {
        let said = chatter::converse(&mut Rng::with_seed(seed), &mut engine(rules), 60);
        let [mut jumping, mut creeping, mut quiet] = [(); 3].map(|()| engine(rules));
        let (mut jumped, mut crept) = (Vec::new(), Vec::new());
        for utterance in said {
            for time in creeping.clock().as_i64().unwrap()..=utterance.time.as_ref().unwrap().as_i64().unwrap() {
                crept.extend(creeping.enter(&Entry::Clock(time.into())).unwrap());
            }
            quiet.apply_quietly(&utterance).unwrap();
            let entry = Entry::Utterance(utterance);
            jumped.extend(jumping.enter(&entry).unwrap());
            crept.extend(creeping.enter(&entry).unwrap());
        }
        assert!(jumped.len() > 62, "seed {seed} fired no timer");
        assert_eq!(jumped, crept, "seed {seed}");
        assert_eq!([creeping.snapshot(), quiet.snapshot()], [jumping.snapshot(), jumping.snapshot()], "seed {seed}");
    }
}

#[test]
fn mistakes_in_a_timer_are_refused() {
    for (text, expected) in [
        ("timer t for p at T. p(1).", "a timer is for state, and `p` is not declared as state"),
        ("state p(Time). timer t for p at Tim.", "`p` has no column `Tim`"),
        ("state p(Time). timer p for p at Time.", "`p` is declared twice"),
        ("state p(Time). timer t for p at Time. t(T) :- p(T).", "`t` is a timer"),
        ("state p(Time). timer t(Time).", "expected `for`"),
    ] {
        let problems = Rules::from_text(text).unwrap_err().to_string();
        assert!(problems.contains(expected), "{text}: {problems}");
    }
    assert_eq!(ask(&mut engine("timer(1). timer(2)."), "timer(X)"), ["X = 1", "X = 2"]);
}
