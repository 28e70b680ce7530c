//! A conversation as a Mermaid sequence diagram. Its bars can only nest, so commitments are numbered notes instead.

use super::model::{Endpoint, Row, RowKind, Sequence, circumstances};
use crate::diagram::mermaid::label;
use crate::diagram::text::Block;
use crate::values::{Name, Number};

const COLUMNS: usize = 76;

const WRONG: &str = "rgba(207, 34, 46, 0.15)";
const LATE: &str = "rgba(212, 167, 44, 0.25)";

fn lines(texts: impl IntoIterator<Item = impl ToString>) -> String {
    label(&Block::of_all(texts, COLUMNS))
}

impl Sequence {
    /// The picture as the source of a Mermaid sequence diagram.
    pub fn mermaid(&self) -> String {
        let mut statements = Vec::new();
        for (position, agent) in self.agents.iter().enumerate() {
            statements.push(format!("participant a{position} as {}", lines([Name(agent)])));
        }
        statements.push("participant shared as shared commitments".into());
        statements.extend(self.needs_title().then(|| self.across(&self.title())));
        let mut clock = Number::ZERO;
        self.rows.iter().for_each(|row| statements.extend(self.statements(row, &mut clock)));
        statements.push(self.across(self.outcome()));
        let held = self.held().map(|life| format!("({}) {}", life + 1, self.commitment_words(life)));
        statements.extend(
            Some(lines(held)).filter(|it| !it.is_empty()).map(|it| format!("Note over shared: still held<br/>{it}")),
        );
        statements.iter().fold("sequenceDiagram\n".into(), |text, statement| text + "    " + statement + "\n")
    }

    fn across(&self, text: &str) -> String {
        format!("Note over a0,a{}: {}", self.agents.len().saturating_sub(1), lines([text]))
    }

    fn statements(&self, row: &Row, clock: &mut Number) -> Vec<String> {
        let change = |verb: &str, life: usize, endpoint: &Endpoint| {
            let what = format!("({}) {}", life + 1, self.commitment_words(life));
            if endpoint.words.is_empty() { what } else { format!("{} {verb} {what}", endpoint.words) }
        };
        let deleted =
            row.deleted.iter().filter_map(|&it| Some(change("deletes", it, self.commitments[it].deleted.as_ref()?)));
        let facts = match &row.event {
            RowKind::Timer { gained, lost, .. } => vec![("deletes", lost), ("adds", gained)],
            _ => Vec::new(),
        };
        let facts =
            facts.into_iter().flat_map(|(verb, facts)| facts.iter().map(move |it| format!("the timer {verb} {it}")));
        let changes = lines(
            deleted
                .chain(row.added.iter().map(|&it| change("adds", it, &self.commitments[it].added)))
                .chain(facts)
                .chain(row.notices.iter().filter(|notice| notice.is_news()).map(ToString::to_string)),
        );
        let (first, problems, colour) = match &row.event {
            RowKind::Utterance { seq, utterance, violations } => {
                let [from, to] = [&utterance.speaker, &utterance.addressee].map(|it| self.lifeline(it).unwrap_or(0));
                let heading = circumstances(utterance, clock).map(|it| lines([it]));
                let parts: Vec<_> = heading
                    .into_iter()
                    .chain(utterance.points.iter().map(|it| lines(self.point_lines(it, *seq))))
                    .collect();
                (format!("a{from}->>a{to}: {seq}. {}", parts.join("<br/>")), lines(violations), WRONG)
            }
            RowKind::Overdue { reply, commitment, .. } => {
                let which = commitment.map(|life| format!(" ({})", life + 1)).unwrap_or_default();
                (
                    self.across(&row.event.caption(self)),
                    lines([format!("overdue{which}, {}", self.overdue_words(reply))]),
                    LATE,
                )
            }
            RowKind::Before | RowKind::Timer { .. } | RowKind::Rules { .. } | RowKind::Elsewhere { .. } => {
                (self.across(&row.event.caption(self)), String::new(), "")
            }
        };
        let notes = [&changes, &problems].into_iter().filter(|it| !it.is_empty());
        let statements = [first].into_iter().chain(notes.map(|note| format!("Note over shared: {note}")));
        if problems.is_empty() {
            return statements.collect();
        }
        let indented = statements.map(|statement| format!("    {statement}"));
        [format!("rect {colour}")].into_iter().chain(indented).chain(["end".into()]).collect()
    }
}
