//! Users' text stays text in SVG and in Mermaid.

use std::process::Command;

use spondeo::diagram::{Graph, Sequence, Shape};
use spondeo::internal::{Escaped, Name};
use spondeo::{Operation, Point, Rules, Utterance, Value};

use crate::common::{engine, project};
use crate::pictures::{assert_is_tidy, words};
use crate::support::assert_has;

const AWKWARD: &[&str] = &[
    "</text><script>",
    "a & b ]]> &lt;",
    "<b>x</b><br/>y",
    "a;b #35; #1",
    "%% c %%{init}%%",
    "x\nend",
    "\"] --> q[\"",
    "a|b{c}[d]",
    "**b** _i_ `c`",
    "$$x^2$$",
    "fa:fa-car",
    "wrap: x",
    "direction LR",
    "style a:#f00;",
    "1) a",
    "- a",
    "[a](b) www.a.b",
    "ﬂ°°60¶ß",
    "\u{0}\u{1b}",
    "\u{202e}a\\n",
    "a@{shape: x}",
    "end",
    "山田 Zoë",
];

fn sequence_of(text: &str) -> Sequence {
    let (mut engine, operation) = (engine("import pfp."), Operation::add(text, "b", text));
    let points = [Point::propose(operation.clone()).by(1), Point::Inform(Value::from(text)), Point::Accept(operation)];
    let utterance = Utterance { force: Some(text.into()), ..Utterance::new(text, "b", points).in_conversation(text) };
    engine.apply(&utterance).unwrap();
    engine.advance(2).unwrap();
    engine.seen_by(text).diagram(text).unwrap()
}

fn graph_of(text: &str) -> Graph {
    let mut graph = Graph::new(text);
    let nodes = [Shape::Start, Shape::Plain, Shape::Strong, Shape::End].map(|shape| graph.node(text, shape));
    graph.edge(nodes[0], nodes[1], text);
    graph.dashed_edge(nodes[2], nodes[3], text);
    graph
}

fn graph_lines(text: &str) -> Vec<String> {
    text.lines().map(|line| Escaped(line).to_string()).collect()
}

#[test]
fn awkward_text_reads_back_from_svg() {
    for text in AWKWARD {
        let (sequence, graph) = (sequence_of(text).svg(), graph_of(text).svg().unwrap());
        [&sequence, &graph].into_iter().for_each(|svg| assert_is_tidy(svg));
        assert_has(&words(&sequence), &format!("inform {}", Name(text)));
        assert_has(&words(&graph), &graph_lines(text).join("\n"));
    }
}

#[test]
fn awkward_text_adds_no_statement_to_mermaid() {
    let count = |text| [sequence_of(text).mermaid(), graph_of(text).mermaid()].map(|source| source.lines().count());
    AWKWARD.iter().for_each(|text| assert_eq!(count(text), count("plain"), "{text}"));
}

#[test]
#[ignore = "needs Node.js, and `npm install` in tests/explain/mermaid"]
fn mermaid_itself_parses_every_picture_and_shows_the_same_text() {
    let case = |source: String, shows: Vec<String>| serde_json::json!({ "source": source, "shows": shows });
    let mut cases = Vec::new();
    for text in AWKWARD {
        cases.push(case(sequence_of(text).mermaid(), vec![format!("inform {}", Name(text))]));
        cases.push(case(graph_of(text).mermaid(), graph_lines(text)));
    }
    for activity in Rules::load([project("examples/subcontracting.dl")]).unwrap().activities() {
        cases.push(case(activity.mermaid(), vec!["does perform_task(Task, Bid)".into()]));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &cases).unwrap();
    let ran = Command::new("node").arg(project("tests/explain/mermaid/check.mjs")).arg(file.path()).output().unwrap();
    let printed = String::from_utf8_lossy(&ran.stdout) + String::from_utf8_lossy(&ran.stderr);
    assert_eq!(printed.trim(), format!("{} rendered", cases.len()));
}
