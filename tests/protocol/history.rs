//! History that rules append to, and reading any history by its known columns.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use spondeo::{
    Dropped, Engine, Error, History, HistoryError, HistoryRow, InMemory, Limits, Retention, RowHistory, RowSelection,
    Rules, Said, Selection,
};

use crate::chatter;
use crate::common::{ask, engine, say};

const REFUSALS: &str = "import pfp.
    history refused(Conversation, Among, Agent, Op, Time) seen by Among.
    +refused(C, Among, Agent, Op, T) :- between(C, Agent, _, Among), rejects(_, Op), now(T).
";

const THREE_STRIKES: &str = "violation(P, shunned, no) :-
    tries_propose(P, _, _), between(_, _, Agent, _), count { refused(_, _, Agent, _, _) } >= 2.";

fn refusal(by: &str, to: &str, time: usize) -> String {
    format!("{to} -> {by} at {time}: propose add({by}, {to}, x)\n{by} -> {to}: reject add({by}, {to}, x)\n")
}

/// Keeps everything outside the engine, and counts the rows and utterances that it is asked for.
#[derive(Default)]
struct Outside {
    said: InMemory,
    rows: Vec<HistoryRow>,
    read: Arc<Mutex<usize>>,
}

impl History for Outside {
    fn retention(&self) -> Retention {
        Retention::External
    }

    fn append(&mut self, said: Said) {
        self.said.append(said);
    }

    fn read(&mut self, _: Selection<'_>, _: &mut dyn FnMut(&Said) -> ControlFlow<()>) -> Result<(), HistoryError> {
        Err(HistoryError::Unreadable("only numbered reads are expected".into()))
    }

    fn read_numbered(
        &mut self,
        selection: Selection<'_>,
        after: u64,
        visit: &mut dyn FnMut(u64, &Said) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        self.said.read_numbered(selection, after, &mut |number, said| {
            *self.read.lock().unwrap() += 1;
            visit(number, said)
        })
    }

    fn rows(&mut self) -> Option<&mut dyn RowHistory> {
        Some(self)
    }
}

impl RowHistory for Outside {
    fn append_row(&mut self, row: HistoryRow) {
        self.rows.push(row);
    }

    fn read_rows(
        &mut self,
        selection: RowSelection<'_>,
        visit: &mut dyn FnMut(&HistoryRow) -> ControlFlow<()>,
    ) -> Result<(), HistoryError> {
        let selected = self.rows.iter().filter(|row| selection.includes(row));
        _ = selected.inspect(|_| *self.read.lock().unwrap() += 1).try_for_each(visit);
        Ok(())
    }
}

fn with(rules: &str, history: impl History + 'static) -> Engine {
    Engine::with(&Rules::from_text(rules).unwrap(), Limits::default(), history).unwrap()
}

#[test]
fn an_agent_sees_only_the_rows_that_name_it() {
    let mut engine = engine(REFUSALS);
    say(&mut engine, &[refusal("bob", "ann", 1), refusal("bob", "cy", 2)].concat());
    assert_eq!(ask(&mut engine, "refused(_, _, bob, _, T)"), ["T = 1", "T = 2"]);
    for (agent, count) in [("bob", 2), ("ann", 1), ("di", 0)] {
        let answers = engine.seen_by(agent).query("N = count { refused(_, _, _, _, _) }").unwrap();
        assert_eq!(answers.to_string(), format!("N = {count}\n"));
    }
    assert_eq!(engine.state().0, Default::default());
}

#[test]
fn a_goal_with_known_columns_reads_only_its_rows_and_leaves_none_in_memory() {
    let history = Outside::default();
    let read = Arc::clone(&history.read);
    let mut engine = with(REFUSALS, history);
    say(&mut engine, &refusal("bob", "ann", 1));
    let values = engine.value_count();
    (2..50).for_each(|time| {
        _ = say(&mut engine, &format!("conversation c\n{}", refusal(&format!("x{time}"), "cy", time)))
    });
    for (goal, rows) in [
        ("refused(_, _, bob, _, _)", 1),
        ("A in [bob, x7], N = count { refused(_, _, A, _, _) }", 2),
        ("refused(main, _, A, _, _), refused(_, _, A, _, _)", 2),
        ("said(_, main, _, _, _, _)", 2),
        ("said(_, _, _, bob, _, _)", 2),
        ("said(9, _, _, _, _, _)", 2),
    ] {
        assert!(!ask(&mut engine, goal).is_empty(), "{goal}");
        assert_eq!(std::mem::take(&mut *read.lock().unwrap()), rows, "{goal}");
    }
    assert!(engine.value_count() <= values + 2, "{} values, from {values}", engine.value_count());
}

#[test]
fn a_policy_reads_it_wherever_it_is_kept() {
    let rules = format!("{REFUSALS} {THREE_STRIKES}");
    for mut engine in [with(&rules, InMemory::default()), with(&rules, Outside::default()), with(&rules, Dropped)] {
        let third = "di -> bob: propose add(bob, di, x)";
        say(&mut engine, &refusal("bob", "ann", 1));
        let supposed = engine.supposing(|engine| say(engine, &(refusal("bob", "cy", 2) + third)));
        assert_eq!(supposed[2].violations[0].code, "shunned");
        assert_eq!(engine.supposing(|engine| say(engine, third))[0].violations, []);
        assert_eq!(say(&mut engine, &(refusal("bob", "cy", 2) + third)), supposed);
    }
}

#[test]
fn rows_that_the_engine_holds_are_in_its_snapshot() {
    let mut engine = with(&format!("{REFUSALS} {THREE_STRIKES}"), Dropped);
    say(&mut engine, &[refusal("bob", "ann", 1), refusal("bob", "cy", 2)].concat());
    let snapshot = serde_json::from_str(&serde_json::to_string(&engine.snapshot()).unwrap()).unwrap();
    let mut restored = Engine::restore(engine.rules(), engine.limits(), Dropped, &snapshot).unwrap();
    assert_eq!(say(&mut restored, "di -> bob: propose add(bob, di, x)")[0].violations[0].code, "shunned");
}

#[test]
fn with_no_keeper_rows_that_no_step_reads_are_dropped_and_reading_them_is_an_error() {
    let mut engine = with(REFUSALS, Dropped);
    say(&mut engine, &refusal("bob", "ann", 1));
    assert!(!serde_json::to_string(&engine.snapshot()).unwrap().contains("bob"));
    for goal in ["refused(_, _, _, _, _)", "not refused(_, _, bob, _, _)", "said(_, _, _, _, _, _)"] {
        assert!(matches!(engine.query(goal), Err(Error::History(HistoryError::Dropped))), "{goal}");
    }
}

#[test]
fn it_gives_the_answers_that_state_would() {
    let views = "link(A, B) :- refused(_, [A, B], _, _, _).
        linked(A, B) :- link(A, B).  linked(A, C) :- linked(A, B), link(B, C).
        tally(A, N) :- A in [ann, bob, cy], N = count { refused(_, _, A, _, _) }.
        latest(C, T) :- refused(C, _, _, _, _), T = max { U : refused(C, _, _, _, U) }.
        violation(P, again, no) :- tries_propose(P, Op, _), refused(_, _, _, Op, _), between(_, A, B, _), linked(A, B).";
    let rules = format!("{REFUSALS} {views}");
    let goals = [
        "linked(A, B)",
        "linked(ann, B)",
        "tally(A, N)",
        "latest(C, T)",
        "open(C, A, _, _, _), not refused(C, _, A, _, _)",
    ];
    for seed in 0..4 {
        let (mut random, mut state) =
            (Rng::with_seed(seed), engine(&rules.replace("history refused", "state refused")));
        let mut engines = [with(&rules, InMemory::default()), with(&rules, Outside::default())];
        for _ in 0..50 {
            let utterance = chatter::utterance(&mut random, &mut state);
            let (step, goal) = (state.apply(&utterance).unwrap(), random.choice(goals).unwrap());
            for engine in &mut engines {
                assert_eq!(engine.apply(&utterance).unwrap(), step, "seed {seed}");
                assert_eq!(ask(engine, goal), ask(&mut state, goal), "seed {seed}: {goal}");
                let [ours, theirs] = [engine, &mut state].map(|it| it.seen_by("bob").query(goal).unwrap().to_rows());
                assert_eq!(ours, theirs, "seed {seed}: {goal}");
            }
        }
        assert!(!ask(&mut state, "refused(_, _, _, _, _)").is_empty(), "seed {seed}");
    }
}

#[test]
fn rules_can_only_add_to_it() {
    for (text, expected) in [
        ("-refused(C, A, B, O, T) :- informs(_), refused(C, A, B, O, T).", "`refused` is history"),
        ("refused(a, b, c, d, e).", "`refused` is history"),
        ("private refused.", "`refused` is private"),
        ("+said(1, a, 0, a, b, x) :- informs(_).", "`said` is kept by the engine"),
    ] {
        let problems = Rules::from_text(&format!("{REFUSALS} {text}")).unwrap_err().to_string();
        assert!(problems.contains(expected), "{text}: {problems}");
    }
}
