//! Nodes in even layers, labels in odd ones, and an order within each that keeps crossings few.
//!
//! An edge has a cell in every layer that it passes, so it goes around whatever else is there.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::model::{Graph, Shape};

/// Edges that pass more layers than this in all would make a picture that nobody can follow.
const MOST_CELLS: usize = 200_000;

const SWEEPS: usize = 12;

/// A node, a label, or a place where an edge passes a layer.
#[derive(Debug, Default)]
pub(super) struct Cell {
    pub layer: usize,
    pub above: Vec<usize>,
    pub below: Vec<usize>,
}

/// An edge as cells from top to bottom. That of a loop ends at its label.
#[derive(Debug)]
pub(super) struct Route {
    pub cells: Vec<usize>,
    pub label: usize,
}

#[derive(Debug)]
pub(super) struct Layers {
    /// The nodes come first, at their own positions.
    pub cells: Vec<Cell>,
    /// The cells of each layer, from left to right.
    pub rows: Vec<Vec<usize>>,
    pub routes: Vec<Route>,
}

impl Layers {
    /// `None` if that would take too many cells.
    pub fn of(graph: &Graph) -> Option<Self> {
        let depths = depths(graph);
        let passed: usize = graph.edges.iter().map(|edge| 2 * depths[edge.from].abs_diff(depths[edge.to])).sum();
        if passed > MOST_CELLS {
            return None;
        }
        let mut cells: Vec<_> = depths.iter().map(|depth| Cell { layer: 2 * depth, ..Cell::default() }).collect();
        let mut routes = Vec::new();
        for edge in &graph.edges {
            let goes_up = depths[edge.from] > depths[edge.to];
            let (top, bottom) = if goes_up { (edge.to, edge.from) } else { (edge.from, edge.to) };
            let layers = cells[top].layer + 1..cells[bottom].layer.max(cells[top].layer + 2);
            let between = cells.len()..cells.len() + layers.len();
            cells.extend(layers.map(|layer| Cell { layer, ..Cell::default() }));
            let label = if goes_up { between.end - 1 } else { between.start };
            let path: Vec<_> = [top].into_iter().chain(between).chain((top != bottom).then_some(bottom)).collect();
            for pair in path.windows(2) {
                cells[pair[0]].below.push(pair[1]);
                cells[pair[1]].above.push(pair[0]);
            }
            routes.push(Route { cells: path, label });
        }
        let mut rows = vec![Vec::new(); cells.iter().map(|cell| cell.layer + 1).max().unwrap_or(0)];
        cells.iter().enumerate().for_each(|(id, cell)| rows[cell.layer].push(id));
        let mut layers = Self { cells, rows, routes };
        layers.order();
        Some(layers)
    }

    /// Sweeps down and up, moving each cell to the mean position of its neighbours, and keeps the best that it sees.
    fn order(&mut self) {
        let mut places = vec![0; self.cells.len()];
        let note = |row: &[usize], places: &mut [usize]| (0..).zip(row).for_each(|(place, &id)| places[id] = place);
        self.rows.iter().for_each(|row| note(row, &mut places));
        let mut best = (self.crossings(&places), self.rows.clone());
        for goes_down in [true, false].into_iter().cycle().take(SWEEPS) {
            for step in 0..self.rows.len() {
                let layer = if goes_down { step } else { self.rows.len() - 1 - step };
                let mean = |&id: &usize| {
                    let others = if goes_down { &self.cells[id].above } else { &self.cells[id].below };
                    let sum: usize = others.iter().map(|&other| 1000 * places[other]).sum();
                    sum.checked_div(others.len())
                };
                // A cell with no neighbours on that side stays beside the one on its left.
                let means = self.rows[layer].iter().scan(0, |last, id| {
                    *last = mean(id).unwrap_or(*last);
                    Some((*last, *id))
                });
                let mut means: Vec<_> = means.collect();
                means.sort_by_key(|(mean, _)| *mean);
                self.rows[layer] = means.into_iter().map(|(_, id)| id).collect();
                note(&self.rows[layer], &mut places);
            }
            let crossings = self.crossings(&places);
            if crossings < best.0 {
                best = (crossings, self.rows.clone());
            }
        }
        self.rows = best.1;
    }

    fn crossings(&self, places: &[usize]) -> usize {
        let mut crossings = 0;
        for row in &self.rows {
            let mut ends: Vec<usize> = Vec::new();
            for &id in row {
                let own = self.cells[id].below.iter().map(|&below| places[below]);
                crossings += own.clone().map(|end| ends.len() - ends.partition_point(|&it| it <= end)).sum::<usize>();
                own.for_each(|end| ends.insert(ends.partition_point(|&it| it <= end), end));
            }
        }
        crossings
    }
}

/// The longest way down to each node, once the edges that close cycles are turned around.
fn depths(graph: &Graph) -> Vec<usize> {
    let count = graph.nodes.len();
    let mut links = DiGraph::<(), (), usize>::default();
    (0..count).for_each(|_| _ = links.add_node(()));
    links.extend_with_edges(graph.edges.iter().map(|edge| (edge.from, edge.to)));
    let starts = (0..count).filter(|&node| graph.nodes[node].1 == Shape::Start);
    let (mut search, mut finished) = (DfsPostOrder::empty(&links), Vec::new());
    for root in starts.chain(0..count) {
        search.move_to(NodeIndex::new(root));
        finished.extend(std::iter::from_fn(|| search.next(&links)));
    }
    // A search finishes a node after all that it leads to, but for those that lead back to it.
    let mut depths = vec![None; count];
    for &node in finished.iter().rev() {
        let deepest = links.neighbors_undirected(node).filter_map(|other| depths[other.index()]).max();
        depths[node.index()] = Some(deepest.map_or(0, |depth| depth + 1));
    }
    depths.into_iter().flatten().collect()
}
