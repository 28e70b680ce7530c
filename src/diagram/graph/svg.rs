//! A graph in layers, drawn. Edges run straight through a layer and bend only between two, and a label lies on its edge.

use foldhash::HashMap;

use super::layers::{Layers, Route};
use super::model::{Edge, Graph, MOST_GRAPH_PARTS, Shape};
use super::spacing;
use crate::conversation::Error;
use crate::diagram::canvas::{Area, Canvas, DOWN, FAINT, Font, HEAD, INK, MARGIN, PAPER, Pen, RULE, SHADE, UP, hue};
use crate::diagram::text::{Block, LINE};
use crate::explain::refusal;

const PADDING: i32 = 10;

/// The least space between two edges where they meet a node.
const PORT: i32 = 14;

impl Graph {
    /// The graph as an SVG document that needs nothing else. One too large to read is refused.
    pub fn svg(&self) -> Result<String, Error> {
        let (nodes, edges) = (self.nodes.len(), self.edges.len());
        if self.edges.iter().any(|edge| edge.from.max(edge.to) >= nodes) {
            return Err(refusal("foreign_node", "an edge names a node of another graph".into()));
        }
        let layers = (nodes + edges <= MOST_GRAPH_PARTS).then(|| Layers::of(self)).flatten();
        let too_large = || refusal("too_large", format!("{nodes} nodes and {edges} edges are too many to draw"));
        let title = Block::new(&self.title, 100);
        let top = MARGIN + title.height() + self.caption.height();
        let layout = Layout::new(self, layers.ok_or_else(too_large)?, top + PADDING);

        let mut canvas = Canvas::default();
        canvas.text(MARGIN, MARGIN, &title, Font::Bold(INK));
        canvas.text(MARGIN, MARGIN + title.height(), &self.caption, Font::Plain(FAINT));
        let routes = self.edges.iter().zip(&layout.layers.routes);
        routes.clone().for_each(|(edge, route)| layout.draw_edge(&mut canvas, edge, route));
        for (edge, route) in routes.filter(|(edge, _)| edge.label.height() > 0) {
            let area = layout.areas[route.label];
            canvas.rectangle(area, 3, PAPER, Pen::Thin(RULE));
            canvas.text(area.x + (area.width - edge.label.width()) / 2, area.y + 2, &edge.label, Font::Plain(INK));
        }
        self.nodes
            .iter()
            .zip(&layout.areas)
            .for_each(|((label, shape), &area)| draw_node(&mut canvas, label, *shape, area));
        let right = layout
            .areas
            .iter()
            .map(|area| area.x + area.width)
            .fold(MARGIN + title.width().max(self.caption.width()), i32::max);
        let bottom = layout.bands.last().map_or(top, |band| band.1);
        Ok(canvas.finish(&self.title, right + MARGIN, bottom + MARGIN))
    }
}

fn draw_node(canvas: &mut Canvas, label: &Block, shape: Shape, area: Area) {
    let (radius, (colour, fill)) = match shape {
        Shape::Start => (LINE, hue(1)),
        Shape::Strong => (4, hue(0)),
        Shape::Plain | Shape::End => (4, (INK, SHADE)),
    };
    canvas.rectangle(area, radius, fill, Pen::Solid(colour));
    if shape == Shape::End {
        canvas.rectangle(area.grown(-3), 2, fill, Pen::Thin(colour));
    }
    let (x, y) = (area.x + (area.width - label.width()) / 2, area.y + (area.height - label.height()) / 2);
    canvas.text(x, y, label, Font::Plain(INK));
}

struct Layout {
    layers: Layers,
    areas: Vec<Area>,
    /// The top and bottom of each layer.
    bands: Vec<(i32, i32)>,
    /// Where the edge to a neighbouring cell meets a node.
    ports: HashMap<(usize, usize), i32>,
}

impl Layout {
    fn new(graph: &Graph, layers: Layers, mut y: i32) -> Self {
        let mut sizes = vec![(0, 0); layers.cells.len()];
        for (id, (label, _)) in graph.nodes.iter().enumerate() {
            let ports = layers.cells[id].above.len().max(layers.cells[id].below.len()) as i32;
            sizes[id] = ((label.width() + 2 * PADDING).max(2 * PORT * ports + PORT), label.height().max(LINE) + LINE);
        }
        for (edge, route) in graph.edges.iter().zip(&layers.routes) {
            if edge.label.height() > 0 || edge.from == edge.to {
                sizes[route.label] = (edge.label.width().max(PORT) + PADDING, edge.label.height() + 4);
            }
        }
        let middles = spacing::middles(&layers, &sizes.iter().map(|size| size.0).collect::<Vec<_>>());
        let mut bands = Vec::new();
        for row in &layers.rows {
            let height = row.iter().map(|&id| sizes[id].1).max().unwrap_or(0);
            let slants = row.iter().flat_map(|&id| layers.cells[id].below.iter().map(move |&below| (id, below)));
            let widest = slants.map(|(id, below)| (middles[id] - middles[below]).abs()).max().unwrap_or(0);
            bands.push((y, y + height));
            y += height + (24 + widest / 8).min(160);
        }
        let area = |(id, &(width, height)): (usize, &(i32, i32))| {
            let (top, bottom) = bands[layers.cells[id].layer];
            Area { x: MARGIN + middles[id] - width / 2, y: (top + bottom - height) / 2, width, height }
        };
        let areas: Vec<_> = sizes.iter().enumerate().map(area).collect();
        let mut ports = HashMap::default();
        for (id, (cell, area)) in layers.cells.iter().zip(&areas).enumerate().take(graph.nodes.len()) {
            for mut side in [cell.above.clone(), cell.below.clone()] {
                side.sort_by_key(|&other| middles[other]);
                let count = side.len() as i32;
                let place = |position: i32| area.x + PORT / 2 + (area.width - PORT) * (2 * position + 1) / (2 * count);
                ports.extend((0..).zip(side).map(|(position, other)| ((id, other), place(position))));
            }
        }
        Self { layers, areas, bands, ports }
    }

    fn draw_edge(&self, canvas: &mut Canvas, edge: &Edge, Route { cells, .. }: &Route) {
        let pen = if edge.is_dashed { Pen::Dashed(FAINT) } else { Pen::Solid(FAINT) };
        let (first, last) = (self.areas[cells[0]], self.areas[cells[cells.len() - 1]]);
        let top = first.y + first.height;
        if edge.from == edge.to {
            let side = PORT / 2;
            let around = format!("V{}h{}V{}", last.y, 2 * side, self.bands[self.layers.cells[cells[1]].layer].0);
            canvas.path(self.course(cells, -side, top) + &around, pen);
            canvas.path(self.course(cells, side, top + HEAD), pen);
            canvas.head(self.place(cells[0], cells[1]) + side, top, UP, FAINT);
        } else if cells[0] == edge.from {
            canvas.path(format_args!("{}V{}", self.course(cells, 0, top), last.y - HEAD), pen);
            canvas.head(self.place(edge.to, cells[cells.len() - 2]), last.y, DOWN, FAINT);
        } else {
            canvas.path(format_args!("{}V{}", self.course(cells, 0, top + HEAD), last.y), pen);
            canvas.head(self.place(edge.to, cells[1]), top, UP, FAINT);
        }
    }

    /// Where an edge is within a cell, on its way to or from another.
    fn place(&self, cell: usize, other: usize) -> i32 {
        self.ports.get(&(cell, other)).copied().unwrap_or(self.areas[cell].x + self.areas[cell].width / 2)
    }

    /// A path from a height under the first cell to just above the layer of the last.
    fn course(&self, cells: &[usize], shift: i32, start: i32) -> String {
        let mut path = format!("M{} {start}", self.place(cells[0], cells[1]) + shift);
        for pair in cells.windows(2) {
            let (from, to) = (self.place(pair[0], pair[1]) + shift, self.place(pair[1], pair[0]) + shift);
            let layer = self.layers.cells[pair[0]].layer;
            // Beside a layer of nodes, a straight stretch leaves room for a head.
            let (above, below) = if layer.is_multiple_of(2) { (HEAD, 0) } else { (0, HEAD) };
            let (top, bottom) = (self.bands[layer].1 + above, self.bands[layer + 1].0 - below);
            let middle = top.midpoint(bottom);
            path += &format!("V{top}C{from} {middle} {to} {middle} {to} {bottom}");
        }
        path
    }
}
