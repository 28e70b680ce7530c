//! Graphs, drawn.

use spondeo::diagram::{Graph, Shape};
use spondeo::internal::MOST_GRAPH_PARTS;

use crate::pictures::{assert_is_tidy, overlap, rectangles, words};
use crate::support::assert_has;

const NODE: &str = "#f6f8fa";
const LABEL: &str = "#ffffff";

#[test]
fn in_random_graphs_everything_is_drawn_and_nothing_overlaps() {
    for seed in 0..40 {
        let (mut random, mut graph) = (fastrand::Rng::with_seed(seed), Graph::new("random"));
        let label = |random: &mut fastrand::Rng, name: String| name + &"\nmore words".repeat(random.usize(..3));
        let nodes: Vec<_> =
            (0..=seed).map(|it| graph.node(label(&mut random, format!("n{it}.")), Shape::Plain)).collect();
        for edge in 0..2 * seed {
            let [from, to] = [(); 2].map(|()| nodes[random.usize(..nodes.len())]);
            graph.edge(from, to, label(&mut random, format!("e{edge}.")));
            graph.dashed_edge(to, nodes[random.usize(..nodes.len())], "");
        }
        let svg = graph.svg().unwrap();
        assert_is_tidy(&svg);
        let (boxes, labels, words) = (rectangles(&svg, NODE), rectangles(&svg, LABEL), words(&svg));
        assert_eq!(
            (boxes.len(), labels.len(), svg.matches("Z\"").count()),
            (nodes.len(), 2 * seed as usize, 4 * seed as usize)
        );
        (0..2 * seed).for_each(|edge| assert_has(&words, &format!("e{edge}.")));
        let all = [boxes, labels].concat();
        assert!((0..all.len()).all(|one| all[..one].iter().all(|other| !overlap(&all[one], other))), "seed {seed}");
    }
}

#[test]
fn a_cycle_runs_down_from_its_start() {
    let mut graph = Graph::new("cycle");
    let [last, middle] = ["last", "middle"].map(|name| graph.node(name, Shape::Plain));
    let start = graph.node("start", Shape::Start);
    [(last, start), (middle, last), (start, middle)].into_iter().for_each(|(from, to)| graph.edge(from, to, ""));
    let svg = graph.svg().unwrap();
    let (plain, start) = (rectangles(&svg, NODE), rectangles(&svg, "#e6f6ea"));
    assert!(start[0][3] < plain[1][1] && plain[1][3] < plain[0][1]);
}

#[test]
fn an_empty_graph_is_drawn_and_a_huge_or_foreign_one_is_refused() {
    let mut graph = Graph::new("");
    assert_is_tidy(&graph.svg().unwrap());
    let nodes: Vec<_> = (0..=MOST_GRAPH_PARTS).map(|_| graph.node("", Shape::Plain)).collect();
    assert_has(&graph.svg().unwrap_err().to_string(), "too many to draw");
    let mut other = Graph::new("other");
    other.edge(nodes[0], nodes[1], "");
    assert_has(&other.svg().unwrap_err().to_string(), "another graph");
}
