//! An activity as a grid: a row for each action and a column for each role, with the role's part where they cross.
//! Data flows down the left, from action to action.

use super::parts::{details, flow_words, heading, part};
use crate::analysis::{ActivityInfo, Flow};
use crate::diagram::canvas::{Area, Canvas, DOWN, FAINT, Font, HEAD, INK, MARGIN, NONE, PAPER, Pen, hue};
use crate::diagram::text::{Block, LINE};

const PADDING: i32 = 10;

/// The space between two flows that run side by side.
const LANE: i32 = 14;

const COLUMNS: usize = 48;

/// A name in bold, over more lines.
struct Card(Block, Block);

impl Card {
    fn new(name: String, lines: Vec<String>) -> Self {
        Self(Block::new(name, COLUMNS), Block::of_all(lines, COLUMNS))
    }

    fn width(&self) -> i32 {
        self.0.width().max(self.1.width()) + 2 * PADDING
    }

    fn height(&self) -> i32 {
        self.0.height() + self.1.height() + PADDING
    }

    fn draw(&self, canvas: &mut Canvas, x: i32, y: i32, font: Font) {
        canvas.text(x + PADDING, y + PADDING / 2, &self.0, font);
        canvas.text(x + PADDING, y + PADDING / 2 + self.0.height(), &self.1, Font::Plain(INK));
    }
}

struct Row<'a> {
    action: Card,
    /// The part of each role that has one, by its column.
    parts: Vec<(usize, Card)>,
    /// The flows into it with their labels. One from the row above comes first.
    inflows: Vec<(&'a Flow, Block)>,
    top: i32,
    bottom: i32,
}

impl Row<'_> {
    fn inflows_height(&self) -> i32 {
        self.inflows.iter().map(|(_, label)| label.height() + 4).sum::<i32>() + LINE + HEAD
    }

    /// How far in from the left its flows' labels start.
    fn labels_inset(&self) -> i32 {
        LANE * (self.inflows.len() as i32 + 1)
    }

    fn width(&self) -> i32 {
        self.inflows.iter().map(|(_, label)| self.labels_inset() + label.width()).fold(self.action.width(), i32::max)
    }
}

/// Whether the flow at this place among a row's drops straight from the row above.
fn is_straight(place: usize, flow: &Flow) -> bool {
    place == 0 && flow.from + 1 == flow.to
}

impl ActivityInfo {
    /// The activity as an SVG document that needs nothing else.
    pub fn svg(&self) -> String {
        let title =
            Card(Block::new(&self.name, 100), Block::of_all(self.doc.iter().map(|it| it.replace('\n', " ")), 100));
        let roles: Vec<_> = self.roles.iter().map(|role| Card::new(role.name.clone(), role.players.clone())).collect();
        let roles_top = MARGIN + title.height() + PADDING;
        let rows = self.rows(roles_top + roles.iter().map(Card::height).max().unwrap_or(0) - LINE);
        let bottom = rows.last().map_or(roles_top, |row| row.bottom) + PADDING;
        let lanes = lanes(&rows);
        let left = MARGIN + LANE * lanes.iter().flatten().map(|lane| lane + 1).max().unwrap_or(0);
        let mut widths: Vec<_> = roles.iter().map(Card::width).collect();
        rows.iter().flat_map(|row| &row.parts).for_each(|(role, part)| widths[*role] = widths[*role].max(part.width()));

        let mut canvas = Canvas::default();
        title.draw(&mut canvas, MARGIN - PADDING, MARGIN - PADDING / 2, Font::Bold(INK));
        let mut edges = vec![left + rows.iter().map(Row::width).max().unwrap_or(0) + PADDING];
        for (position, (role, width)) in roles.iter().zip(&widths).enumerate() {
            let ((colour, tint), x) = (hue(position), edges[position]);
            let area = Area { x, y: roles_top, width: width + 2 * PADDING, height: bottom - roles_top };
            canvas.rectangle(area, 8, tint, Pen::Thin(colour));
            role.draw(&mut canvas, x + PADDING, roles_top, Font::Bold(colour));
            edges.push(x + width + 3 * PADDING);
        }
        let right = edges[roles.len()];
        for row in &rows {
            let height = row.bottom - row.top;
            canvas.rectangle(Area { x: left, y: row.top, width: right - left, height }, 8, NONE, Pen::Solid(INK));
            row.action.draw(&mut canvas, left, row.top + PADDING, Font::Bold(INK));
            for (role, part) in &row.parts {
                let area = Area {
                    x: edges[*role] + PADDING,
                    y: row.top + PADDING,
                    width: widths[*role],
                    height: part.height(),
                };
                canvas.rectangle(area, 4, PAPER, Pen::Thin(hue(*role).0));
                part.draw(&mut canvas, area.x, area.y, Font::Bold(hue(*role).0));
            }
        }
        draw_flows(&mut canvas, &rows, &lanes, left);
        canvas.finish(&format!("Activity {}", self.name), right.max(title.width()) + MARGIN, bottom + MARGIN)
    }

    fn rows(&self, mut y: i32) -> Vec<Row<'_>> {
        let (flows, mut rows) = (self.distinct_flows(), Vec::new());
        for (position, stage) in self.stages.iter().enumerate() {
            let parts =
                self.roles.iter().enumerate().filter_map(|(column, role)| Some((column, part(stage, &role.name)?)));
            let parts: Vec<_> = parts.map(|(column, part)| (column, Card::new(part.name, part.duties))).collect();
            let mut inflows: Vec<_> = flows.iter().copied().filter(|flow| flow.to == position).collect();
            inflows.sort_by_key(|flow| (flow.from + 1 != position, flow.from));
            let label = |flow: &Flow| format!("from {}: {}", self.stages[flow.from].action.name, flow_words(flow));
            let inflows = inflows.into_iter().map(|flow| (flow, Block::new(label(flow), COLUMNS))).collect();
            let mut row = Row { action: Card::new(heading(stage), details(stage)), parts, inflows, top: 0, bottom: 0 };
            let outflows = flows.iter().filter(|flow| flow.from == position).count() as i32;
            let cards = row.parts.iter().map(|(_, part)| part.height()).fold(row.action.height(), i32::max);
            row.top = y + row.inflows_height();
            row.bottom = row.top + cards.max(HEAD * outflows) + 2 * PADDING;
            y = row.bottom;
            rows.push(row);
        }
        rows
    }
}

/// For each flow in the order of the rows, the lane left of them that it takes, unless it is straight.
fn lanes(rows: &[Row<'_>]) -> Vec<Option<i32>> {
    let flows = rows.iter().flat_map(|row| row.inflows.iter().enumerate());
    // The first and last row that each passes.
    let span = |flow: &Flow| (flow.from.min(flow.to), flow.from.max(flow.to));
    let spans: Vec<_> = flows.map(|(place, (flow, _))| (!is_straight(place, flow)).then(|| span(flow))).collect();
    let mut order: Vec<_> = spans.iter().enumerate().filter_map(|(flow, span)| Some(((*span)?, flow))).collect();
    order.sort_unstable();
    let (mut lanes, mut ends) = (vec![None; spans.len()], Vec::new());
    for ((first, last), flow) in order {
        let lane = ends.iter().position(|&end| end < first).unwrap_or(ends.len());
        ends.resize(ends.len().max(lane + 1), 0);
        (ends[lane], lanes[flow]) = (last, Some(lane as i32));
    }
    lanes
}

fn draw_flows(canvas: &mut Canvas, rows: &[Row<'_>], lanes: &[Option<i32>], left: i32) {
    let (mut lanes, mut exits) = (lanes.iter(), vec![0; rows.len()]);
    for row in rows {
        let mut y = row.top - row.inflows_height() + PADDING;
        for ((place, (flow, label)), lane) in (1..).zip(&row.inflows).zip(&mut lanes) {
            let (x, source) = (left + row.labels_inset() - LANE * place, &rows[flow.from]);
            let start = match lane {
                Some(lane) => {
                    exits[flow.from] += HEAD;
                    let (exit, lane) = (source.top + PADDING + exits[flow.from], left - LANE * (lane + 1));
                    format!("M{left} {exit}H{lane}V{}H{x}", y + LINE / 2)
                }
                None => format!("M{x} {}", source.bottom),
            };
            let colour = if flow.data.is_empty() { FAINT } else { INK };
            let pen = if flow.data.is_empty() { Pen::Dashed(colour) } else { Pen::Solid(colour) };
            canvas.path(format_args!("{start}V{}", row.top - HEAD), pen);
            canvas.head(x, row.top, DOWN, colour);
            canvas.text(left + row.labels_inset(), y, label, Font::Plain(colour));
            y += label.height() + 4;
        }
    }
}
