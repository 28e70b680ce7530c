//! Conversations and checks that several of these tests share.

use spondeo::explain::{Depth, Explanation, Reason};
use spondeo::{Engine, Operation, Point, Utterance, Value};

use crate::common::{engine, project, say};

/// A limit on what an agent owes in all conversations, with a message that quotes a hidden fact.
pub const LIMIT: &str = r#"import pfp.
violation(P, over_limit, f"{Payer} would owe {Total}, and may owe {Limit}") :-
    tries_accept(P, add(Payer, _, pay(Amount))), between(_, Payer, _, _), limit(Payer, Limit),
    Total = Amount + sum { Owed : commitment(_, _, Payer, _, pay(Owed)) }, Total > Limit.
"#;

/// A payment is due ten seconds after it is agreed. Then it is recorded as missed, and a fine takes its place.
pub const FINES: &str = r#"import pfp.
state promised(Conversation, Debtor, Due) seen by Debtor.
timer falls_due for promised at Due.
history missed(Conversation, Debtor, Time) seen by Debtor.
+promised(C, D, T + 10) :- agreed(add(D, _, pay(_))), between(C, _, _, _), now(T).
-promised(C, D, T) :- agreed(delete(D, _, pay(_))), between(C, _, _, _), promised(C, D, T).
+missed(C, D, T) :- falls_due(C, D, T).
@policy("lapse")
-commitment(C, Among, D, To, pay(N)) :- falls_due(C, D, _), commitment(C, Among, D, To, pay(N)).
@policy("fine")
+commitment(C, Among, D, To, fine) :- falls_due(C, D, _), commitment(C, Among, D, To, pay(_)).
"#;

pub const DEAL: &str = "ann -> bob: propose add(bob, ann, pay(5))\nbob -> ann: accept add(bob, ann, pay(5))\n";

pub fn after(rules: &str, transcript: &str) -> Engine {
    let mut engine = engine(rules);
    say(&mut engine, transcript);
    engine
}

/// An engine after the first utterances of Figure 6.
pub fn figure_6(utterances: usize) -> Engine {
    let text = std::fs::read_to_string(project("rules/transcripts/figure_6.conv")).unwrap();
    let lines: Vec<_> = text.lines().filter(|line| line.contains("->")).take(utterances).collect();
    after("import ask_time.", &lines.join("\n"))
}

/// The short answer to a question.
pub fn brief(engine: &mut Engine, question: &str) -> String {
    engine.view().explain(question, Depth::BRIEF).unwrap().summary.join("\n")
}

pub fn full(engine: &mut Engine, question: &str) -> Explanation {
    let explanation = engine.view().explain(question, Depth::FULL).unwrap();
    assert_is_whole(&explanation);
    explanation
}

/// Nothing is left unexplored, every node is reached from a root, and there is no cycle.
pub fn assert_is_whole(explanation: &Explanation) {
    let nodes = &explanation.nodes;
    assert!(nodes.iter().all(|node| node.reason != Reason::Unexplored), "{explanation}");
    let mut parents = vec![0; nodes.len()];
    nodes.iter().flat_map(|node| node.links()).for_each(|link| parents[link] += 1);
    let mut free: Vec<_> = (0..nodes.len()).filter(|&id| parents[id] == 0).collect();
    assert!(free.iter().all(|id| explanation.roots.contains(id)), "{explanation}");
    let mut freed = 0;
    while let Some(id) = free.pop() {
        freed += 1;
        for link in nodes[id].links() {
            parents[link] -= 1;
            free.extend((parents[link] == 0).then_some(link));
        }
    }
    assert_eq!(freed, nodes.len(), "a cycle in {:#?}", explanation.nodes);
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text:.4000}");
}

/// An utterance from so few choices that replies often meet their proposals, and often do not.
pub fn random_utterance(random: &mut fastrand::Rng, pair: [&str; 2], conversations: &[&str], time: i64) -> Utterance {
    let operation = |random: &mut fastrand::Rng| {
        let action = [Value::from("get_time"), Value::compound("pay", [Value::from(5_i64)])][random.usize(..2)].clone();
        if random.u8(..3) == 0 {
            Operation::delete(pair[0], pair[1], action)
        } else {
            Operation::add(pair[0], pair[1], action)
        }
    };
    let points: Vec<_> = (0..random.usize(1..=3))
        .map(|_| match random.u8(..9) {
            0..2 => Point::propose(operation(random)),
            2 => Point::propose(operation(random)).by(time + random.i64(0..4)),
            3..7 => Point::Accept(operation(random)),
            7 => Point::Reject(operation(random)),
            _ => Point::counter(operation(random), operation(random)),
        })
        .collect();
    let first = random.usize(..2);
    let conversation = conversations[random.usize(..conversations.len())];
    Utterance::new(pair[first], pair[1 - first], points).in_conversation(conversation).at(time)
}
