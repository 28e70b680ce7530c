//! An activity as a Mermaid flowchart.

use super::parts::{Part, details, flow_words, heading, part};
use crate::analysis::{ActivityInfo, StageInfo};
use crate::diagram::graph::{Graph, Shape};

impl ActivityInfo {
    /// The activity as the source of a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let mut graph = Graph::new(&self.name);
        let roles: Vec<_> = self
            .roles
            .iter()
            .map(|role| graph.node([vec![role.name.clone()], role.players.clone()].concat().join("\n"), Shape::Start))
            .collect();
        let words = |stage: &StageInfo| [vec![heading(stage)], details(stage)].concat().join("\n");
        let stages: Vec<_> = self.stages.iter().map(|stage| graph.node(words(stage), Shape::Strong)).collect();
        for (stage, &node) in self.stages.iter().zip(&stages) {
            for (role, &from) in self.roles.iter().zip(&roles) {
                if let Some(Part { name, duties }) = part(stage, &role.name) {
                    graph.dashed_edge(from, node, [vec![name], duties].concat().join("\n"));
                }
            }
        }
        self.distinct_flows()
            .into_iter()
            .for_each(|flow| graph.edge(stages[flow.from], stages[flow.to], flow_words(flow)));
        graph.mermaid()
    }
}
