//! The two halves of the picture, set side by side and row by row.

use super::commitments::CommitmentPanel;
use super::lifelines::Lifelines;
use super::model::{RowKind, Sequence};
use crate::diagram::canvas::{Canvas, FAINT, Font, INK, MARGIN, Pen, RULE};
use crate::diagram::text::{Block, LINE};

/// The space above and below what a row holds.
const PADDING: i32 = 8;

/// With more rows than this, the names are at the bottom too.
const SHORT: usize = 12;

impl Sequence {
    /// The picture as an SVG document that needs nothing else.
    pub fn svg(&self) -> String {
        let number = |event: &RowKind| if let RowKind::Utterance { seq, .. } = event { Some(*seq) } else { None };
        let numbers: Vec<_> = self.rows.iter().map(|row| Block::of_all(number(&row.event), 20)).collect();
        let lifelines = Lifelines::new(self, MARGIN + numbers.iter().map(Block::width).max().unwrap_or(0));
        let panel = CommitmentPanel::new(self, lifelines.right());
        let title = Block::of_all(self.needs_title().then(|| self.title()), 100);
        let heading = Block::new("shared commitments", 100);
        let right = panel.right().max(lifelines.right() + heading.width()).max(MARGIN + title.width());

        let mut canvas = Canvas::default();
        canvas.text(MARGIN, MARGIN, &title, Font::Bold(INK));
        let names_top = MARGIN + title.height() + if self.needs_title() { PADDING } else { 0 };
        let lines_top = names_top + lifelines.names_height();
        canvas.text(lifelines.right(), (names_top + lines_top - LINE) / 2, &heading, Font::Bold(FAINT));
        let (mut tops, mut y) = (Vec::new(), lines_top + PADDING);
        for (row, label) in lifelines.labels.iter().enumerate() {
            canvas.path(format_args!("M{MARGIN} {y}H{right}"), Pen::Thin(RULE));
            tops.push(y + PADDING);
            y += label.height().max(panel.height(row)) + 2 * PADDING;
        }
        lifelines.draw_lines(&mut canvas, lines_top, y);
        lifelines.draw_names(&mut canvas, names_top);
        if self.rows.len() > SHORT {
            lifelines.draw_names(&mut canvas, y);
            y += lifelines.names_height();
        }
        for (row, (label, &top)) in lifelines.labels.iter().zip(&tops).enumerate() {
            numbers.get(row).into_iter().for_each(|number| canvas.text(MARGIN, top, number, Font::Bold(FAINT)));
            lifelines.draw_label(&mut canvas, label, top);
        }
        panel.draw(&mut canvas, &tops);
        canvas.finish(&self.title(), right + MARGIN, y + MARGIN)
    }
}
