//! The left of the picture: a lifeline for each agent, and an arrow for each utterance.

use super::model::{RowKind, Sequence, circumstances};
use crate::conversation::{Utterance, Violation};
use crate::diagram::canvas::{Area, Canvas, Colour, FAINT, Font, HEAD, INK, LATE, PAPER, Pen, WRONG, hue};
use crate::diagram::text::Block;
use crate::values::{Name, Number};

/// The space between a lifeline and a label.
const INSET: i32 = 12;

/// The space under a label for its arrow.
const ARROW: i32 = 12;

const NAME_COLUMNS: usize = 20;
const LABEL_COLUMNS: usize = 52;

/// What one row shows here.
pub(super) struct Label {
    blocks: Vec<(Block, Colour)>,
    /// The lifelines of the speaker and the addressee.
    arrow: Option<(usize, usize)>,
    colour: Colour,
}

impl Label {
    fn caption(text: &str, colour: Colour) -> Self {
        Self { blocks: vec![(Block::new(text, LABEL_COLUMNS), colour)], arrow: None, colour }
    }

    fn of(sequence: &Sequence, seq: u64, utterance: &Utterance, violations: &[Violation], clock: &mut Number) -> Self {
        let [from, to] = [&utterance.speaker, &utterance.addressee].map(|it| sequence.lifeline(it).unwrap_or(0));
        let is_crowded = sequence.agents.len() > 2;
        let columns = if sequence.agents.len() > 3 && from.abs_diff(to) < 2 { 36 } else { LABEL_COLUMNS };
        // Far down a wide picture, the names at its top are out of sight.
        let parties = is_crowded.then(|| format!("{} → {}", Name(&utterance.speaker), Name(&utterance.addressee)));
        let heading: Vec<_> = parties.into_iter().chain(circumstances(utterance, clock)).collect();
        let heading = (!heading.is_empty()).then(|| (Block::new(heading.join(", "), columns), FAINT));
        let points = utterance.points.iter().enumerate().map(|(index, point)| {
            (
                Block::of_all(sequence.point_lines(point, seq), columns),
                if violations.iter().any(|it| it.point == index) { WRONG } else { INK },
            )
        });
        let colour = if violations.is_empty() { INK } else { WRONG };
        Self { blocks: heading.into_iter().chain(points).collect(), arrow: Some((from, to)), colour }
    }

    fn width(&self) -> i32 {
        self.blocks.iter().map(|(block, _)| block.width()).max().unwrap_or(0)
    }

    fn text_height(&self) -> i32 {
        self.blocks.iter().map(|(block, _)| block.height()).sum()
    }

    pub fn height(&self) -> i32 {
        self.text_height() + self.arrow.map_or(0, |(from, to)| if from == to { 2 * ARROW } else { ARROW })
    }
}

pub(super) struct Lifelines {
    names: Vec<Block>,
    /// Where each lifeline is, and last where this part of the picture ends.
    places: Vec<i32>,
    /// One for each row, and one for the outcome.
    pub labels: Vec<Label>,
}

impl Lifelines {
    pub fn new(sequence: &Sequence, left: i32) -> Self {
        let mut clock = Number::ZERO;
        let labels = sequence.rows.iter().map(|row| match &row.event {
            RowKind::Utterance { seq, utterance, violations } => {
                Label::of(sequence, *seq, utterance, violations, &mut clock)
            }
            overdue @ RowKind::Overdue { .. } => Label::caption(&overdue.caption(sequence), LATE),
            timer @ RowKind::Timer { .. } => Label::caption(&timer.caption(sequence), INK),
            other => Label::caption(&other.caption(sequence), FAINT),
        });
        let labels: Vec<_> = labels.chain([Label::caption(sequence.outcome(), FAINT)]).collect();
        let names: Vec<_> = sequence.agents.iter().map(|agent| Block::new(Name(agent), NAME_COLUMNS)).collect();
        let half = |position: usize| names.get(position).map_or(0, |name| name.width() / 2 + INSET);
        let mut gaps: Vec<_> = (0..names.len()).map(|it| half(it) + half(it + 1) + INSET).collect();
        // Each label spans some gaps. The shortest spans are widened first, which often serves the longer ones too.
        let span = |label: &Label| match label.arrow {
            Some((from, to)) => from.min(to)..from.max(to).max(from.min(to) + 1),
            None => 0..names.len().saturating_sub(1).max(1),
        };
        let mut needs: Vec<_> = labels.iter().map(|label| (span(label), label.width() + 2 * INSET)).collect();
        needs.sort_by_key(|(span, _)| span.len());
        for (span, width) in needs {
            let Some(spanned) = gaps.get_mut(span) else { continue };
            let (lack, count) = (width - spanned.iter().sum::<i32>(), spanned.len() as i32);
            spanned.iter_mut().for_each(|gap| *gap += (lack.max(0) + count - 1) / count);
        }
        let mut places = vec![left + half(0)];
        gaps.iter().enumerate().for_each(|(position, gap)| places.push(places[position] + gap));
        Self { names, places, labels }
    }

    pub fn right(&self) -> i32 {
        self.places[self.names.len()]
    }

    pub fn names_height(&self) -> i32 {
        self.names.iter().map(Block::height).max().unwrap_or(0) + INSET
    }

    pub fn draw_names(&self, canvas: &mut Canvas, y: i32) {
        for (position, (name, &x)) in self.names.iter().zip(&self.places).enumerate() {
            let ((colour, tint), width, height) = (hue(position), name.width() + 2 * INSET, self.names_height());
            canvas.rectangle(Area { x: x - width / 2, y, width, height }, 4, tint, Pen::Solid(colour));
            canvas.centred(x, y + (height - name.height()) / 2, name, Font::Bold(colour));
        }
    }

    pub fn draw_lines(&self, canvas: &mut Canvas, top: i32, bottom: i32) {
        for (position, x) in self.places[..self.names.len()].iter().enumerate() {
            canvas.path(format_args!("M{x} {top}V{bottom}"), Pen::Thin(hue(position).0));
        }
    }

    pub fn draw_label(&self, canvas: &mut Canvas, label: &Label, top: i32) {
        let (from, to) = label.arrow.unwrap_or_default();
        let (start, end) = (self.places[from], self.places[to]);
        let (x, mut y) = (if end < start { start - INSET - label.width() } else { start + INSET }, top);
        let area = Area { x, y, width: label.width(), height: label.text_height() };
        if self.places.iter().any(|place| (x..x + area.width).contains(place)) {
            canvas.fill(area.grown(1), PAPER);
        }
        for (block, colour) in &label.blocks {
            canvas.text(x, y, block, Font::Plain(colour));
            y += block.height();
        }
        let (y, way) = (y + ARROW / 2, if end > start { 1 } else { -1 });
        match label.arrow {
            Some(_) if from == to => {
                canvas.path(format_args!("M{start} {y}h32v{ARROW}H{}", start + HEAD), Pen::Solid(label.colour));
                canvas.head(start, y + ARROW, (way, 0), label.colour);
            }
            Some(_) => {
                canvas.path(format_args!("M{start} {y}H{}", end - way * HEAD), Pen::Solid(label.colour));
                canvas.head(end, y, (way, 0), label.colour);
            }
            None => {}
        }
    }
}
