//! The nodes and edges of a graph, and its Mermaid form.

use crate::diagram::mermaid::label;
use crate::diagram::text::Block;

/// A graph with more nodes and edges than this is not drawn as SVG.
pub const MOST_GRAPH_PARTS: usize = 5000;

const COLUMNS: usize = 44;
const CAPTION_COLUMNS: usize = 100;

/// A directed graph to draw. It may have cycles, loops and several edges between two nodes.
///
/// ```
/// use spondeo::diagram::{Graph, Shape};
///
/// let mut graph = Graph::new("a door");
/// let (shut, open) = (graph.node("shut", Shape::Start), graph.node("open", Shape::End));
/// graph.edge(shut, open, "push");
/// graph.dashed_edge(open, shut, "a draught");
/// assert!(graph.svg()?.contains("a draught"));
/// # Ok::<(), spondeo::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Graph {
    pub(super) title: String,
    pub(super) caption: Block,
    pub(super) nodes: Vec<(Block, Shape)>,
    pub(super) edges: Vec<Edge>,
}

/// A node of the [`Graph`] that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

/// How a node looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A box.
    Plain,
    /// A rounded box, which goes at the top.
    Start,
    /// A box that stands out.
    Strong,
    /// A box with a double outline.
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) label: Block,
    pub(super) is_dashed: bool,
}

impl Graph {
    /// An empty graph.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), caption: Block::default(), nodes: Vec::new(), edges: Vec::new() }
    }

    /// Sets the text under the title, which says how to read the graph.
    pub fn caption(&mut self, text: impl AsRef<str>) {
        self.caption = Block::of_all(text.as_ref().lines(), CAPTION_COLUMNS);
    }

    /// Adds a node. In every label a newline breaks the line, and long lines wrap.
    pub fn node(&mut self, label: impl AsRef<str>, shape: Shape) -> NodeId {
        self.nodes.push((Block::of_all(label.as_ref().lines(), COLUMNS), shape));
        NodeId(self.nodes.len() - 1)
    }

    /// Adds an arrow.
    pub fn edge(&mut self, from: NodeId, to: NodeId, label: impl AsRef<str>) {
        self.connect(from, to, label.as_ref(), false);
    }

    /// Adds a dashed arrow.
    pub fn dashed_edge(&mut self, from: NodeId, to: NodeId, label: impl AsRef<str>) {
        self.connect(from, to, label.as_ref(), true);
    }

    fn connect(&mut self, NodeId(from): NodeId, NodeId(to): NodeId, label: &str, is_dashed: bool) {
        self.edges.push(Edge { from, to, label: Block::of_all(label.lines(), COLUMNS), is_dashed });
    }

    /// The graph as the source of a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let mut text = String::from("flowchart TB\n");
        for (position, (block, shape)) in self.nodes.iter().enumerate() {
            let (open, close) = match shape {
                Shape::Plain | Shape::Strong => ("[", "]"),
                Shape::Start => ("([", "])"),
                Shape::End => ("[[", "]]"),
            };
            let words = Some(label(block)).filter(|it| !it.is_empty()).unwrap_or_else(|| "#160;".into());
            text += &format!("    n{position}{open}\"{words}\"{close}\n");
            text.extend((*shape == Shape::Strong).then(|| format!("    style n{position} stroke-width:3px\n")));
        }
        for Edge { from, to, label: block, is_dashed } in &self.edges {
            let words = Some(label(block)).filter(|it| !it.is_empty()).map(|it| format!("|\"{it}\"|"));
            let arrow = if *is_dashed { "-.->" } else { "-->" };
            text += &format!("    n{from} {arrow}{} n{to}\n", words.unwrap_or_default());
        }
        if self.caption.height() > 0 {
            text += &format!("    caption[\"{}\"]\n    style caption fill:none,stroke:none\n", label(&self.caption));
        }
        text
    }
}
