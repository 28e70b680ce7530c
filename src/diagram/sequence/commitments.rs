//! The right of the picture: a bar for each commitment in its debtor's colour, and a line for each change.

use std::collections::BTreeSet;

use super::model::{Row, RowKind, Sequence};
use crate::conversation::{Development, Notice};
use crate::diagram::canvas::{Area, Canvas, Colour, DOWN, FAINT, Font, INK, LATE, PAPER, Pen, WRONG, hue};
use crate::diagram::text::{self, Block, LINE};
use crate::values::{Date, Name};

const CAUSE_COLUMNS: usize = 24;
const TEXT_COLUMNS: usize = 56;

/// The space between columns, and between lines.
const GUTTER: i32 = 12;
const LEADING: i32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Added,
    Deleted,
    /// A reply is overdue, or a commitment has an incident.
    Overdue,
    Status,
    Held,
    Violation,
}

pub(super) struct PanelLine {
    mark: Mark,
    /// The position of the commitment that it is about.
    life: Option<usize>,
    cause: Block,
    text: Block,
}

impl PanelLine {
    fn new(mark: Mark, life: Option<usize>, cause: &str, text: impl ToString) -> Self {
        Self { mark, life, cause: Block::new(cause, CAUSE_COLUMNS), text: Block::new(text, TEXT_COLUMNS) }
    }

    fn height(&self) -> i32 {
        self.cause.height().max(self.text.height()) + LEADING
    }
}

fn lines(sequence: &Sequence, row: &Row) -> Vec<PanelLine> {
    let deleted = row.deleted.iter().map(|&life| (Mark::Deleted, life, sequence.commitments[life].deleted.as_ref()));
    let added = row.added.iter().map(|&life| (Mark::Added, life, Some(&sequence.commitments[life].added)));
    // What a notice tells of a commitment that the row adds or deletes goes on that line.
    let notices = || row.notices.iter().zip(row.noticed.iter().copied());
    let is_merged = |notice: &Notice, life: Option<usize>| match notice.development {
        Development::Incident(_) => false,
        Development::Outcome(_) => life.is_some_and(|life| row.deleted.contains(&life)),
        Development::Status(_) => life.is_some_and(|life| row.added.contains(&life)),
    };
    let due = |notice: &Notice| notice.due.as_ref().map(|due| format!(", due {}", Date(due))).unwrap_or_default();
    let changes = deleted.chain(added).map(|(mark, life, endpoint)| {
        let merged = notices().filter(|&(notice, of)| of == Some(life) && is_merged(notice, of));
        let more: String = merged.map(|(it, _)| format!(": {}{}", it.development.word(), due(it))).collect();
        PanelLine::new(mark, Some(life), endpoint.map_or("", |it| &it.words), sequence.commitment_words(life) + &more)
    });
    // A breach is both an incident and a status.
    let mut told = BTreeSet::new();
    let apart = notices().filter(|&(it, life)| !is_merged(it, life) && told.insert((it.development.word(), life)));
    let notices = apart.map(|(notice, life)| {
        let mark = if matches!(notice.development, Development::Incident(_)) { Mark::Overdue } else { Mark::Status };
        let text = format!("{} owes {} {}{}", Name(&notice.debtor), Name(&notice.creditor), notice.action, due(notice));
        PanelLine::new(mark, life, notice.development.word(), text)
    });
    let others = match &row.event {
        RowKind::Utterance { violations, .. } => {
            violations.iter().map(|violation| PanelLine::new(Mark::Violation, None, "violation", violation)).collect()
        }
        RowKind::Overdue { reply, commitment, .. } => {
            vec![PanelLine::new(Mark::Overdue, *commitment, "overdue", sequence.overdue_words(reply))]
        }
        RowKind::Timer { gained, lost, .. } => {
            let facts =
                lost.iter().map(|fact| (Mark::Deleted, fact)).chain(gained.iter().map(|fact| (Mark::Added, fact)));
            facts.map(|(mark, fact)| PanelLine::new(mark, None, "timer", fact)).collect()
        }
        RowKind::Before | RowKind::Rules { .. } | RowKind::Elsewhere { .. } => Vec::new(),
    };
    changes.chain(notices).chain(others).collect()
}

pub(super) struct CommitmentPanel {
    /// The lines of each row, and last those for what is still held.
    rows: Vec<Vec<PanelLine>>,
    /// For each commitment, the middle of its bar and its colour.
    bars: Vec<(i32, Colour)>,
    badge_width: i32,
    /// Where the causes start, where the text starts, and where it ends.
    columns: [i32; 3],
}

impl CommitmentPanel {
    pub fn new(sequence: &Sequence, left: i32) -> Self {
        let held = |life: usize| PanelLine::new(Mark::Held, Some(life), "still held", sequence.commitment_words(life));
        let mut rows: Vec<_> = sequence.rows.iter().map(|row| lines(sequence, row)).collect();
        rows.push(sequence.held().map(held).collect());
        let badge_width = (text::width(&sequence.commitments.len().to_string()) + 6).max(LINE);
        // A bar takes the leftmost lane that is free.
        let (mut bars, mut free, mut edge) = (Vec::<(i32, Colour)>::new(), BTreeSet::new(), left);
        for row in &sequence.rows {
            free.extend(row.deleted.iter().map(|&life| bars[life].0));
            for &life in &row.added {
                let lane = free.pop_first().unwrap_or(edge + badge_width / 2);
                edge = edge.max(lane - badge_width / 2 + badge_width + LEADING);
                let debtor = sequence.lifeline(&sequence.commitments[life].commitment.debtor);
                bars.push((lane, debtor.map_or(FAINT, |debtor| hue(debtor).0)));
            }
        }
        let widest =
            |part: fn(&PanelLine) -> &Block| rows.iter().flatten().map(|it| part(it).width()).max().unwrap_or(0);
        let (causes, text) = (edge + GUTTER, edge + GUTTER + widest(|it| &it.cause) + 2 * GUTTER + LEADING);
        let columns = [causes, text, text + widest(|it| &it.text)];
        Self { rows, bars, badge_width, columns }
    }

    pub fn right(&self) -> i32 {
        self.columns[2]
    }

    pub fn height(&self, row: usize) -> i32 {
        self.rows[row].iter().map(PanelLine::height).sum::<i32>() - LEADING
    }

    /// Draws every row from its top. Badges go over all the bars.
    pub fn draw(&self, canvas: &mut Canvas, tops: &[i32]) {
        let (mut badges, mut starts) = (Canvas::default(), vec![0; self.bars.len()]);
        for (lines, &(mut y)) in self.rows.iter().zip(tops) {
            for line in lines {
                self.draw_words(canvas, line, y);
                if let Some(life) = line.life {
                    let ((x, colour), middle) = (self.bars[life], y + LINE / 2);
                    canvas.path(format_args!("M{x} {middle}H{}", self.columns[0] - LEADING), Pen::Dotted(FAINT));
                    match line.mark {
                        Mark::Added => starts[life] = middle,
                        Mark::Overdue | Mark::Status => {}
                        _ => canvas.path(format_args!("M{x} {}V{middle}", starts[life]), Pen::Bar(colour)),
                    }
                    self.draw_badge(&mut badges, line.mark, life, y);
                }
                y += line.height();
            }
        }
        canvas.cover(badges);
    }

    fn draw_words(&self, canvas: &mut Canvas, line: &PanelLine, y: i32) {
        let (sign, colour) = match line.mark {
            Mark::Added => ("+", INK),
            Mark::Deleted => ("−", FAINT),
            Mark::Overdue => ("!", LATE),
            Mark::Violation => ("!", WRONG),
            Mark::Held | Mark::Status => ("", INK),
        };
        let [causes, text, _] = self.columns;
        canvas.text(causes, y, &line.cause, Font::Bold(colour));
        canvas.text(text - GUTTER - LEADING, y, &Block::of_all(sign.chars(), 1), Font::Bold(colour));
        canvas.text(text, y, &line.text, Font::Plain(colour));
    }

    fn draw_badge(&self, canvas: &mut Canvas, mark: Mark, life: usize, y: i32) {
        let ((x, own), width) = (self.bars[life], self.badge_width);
        let colour = if mark == Mark::Overdue { LATE } else { own };
        let (fill, figure) = if mark == Mark::Deleted { (PAPER, colour) } else { (colour, PAPER) };
        if mark == Mark::Held {
            canvas.head(x, y + LINE + LEADING + 1, DOWN, colour);
        }
        let radius = if matches!(mark, Mark::Overdue | Mark::Status) { 2 } else { LINE / 2 };
        canvas.rectangle(Area { x: x - width / 2, y, width, height: LINE }, radius, fill, Pen::Solid(colour));
        canvas.centred(x, y, &Block::new(life + 1, TEXT_COLUMNS), Font::Bold(figure));
    }
}
