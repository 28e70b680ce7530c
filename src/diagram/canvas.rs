//! The few shapes of SVG that the pictures use.
//!
//! There are no ids, style sheets or links, so a picture can be put into any page, and beside any other.

use std::fmt::Display;

use super::text::{Block, LINE};
use crate::values::Escaped;

pub(super) type Colour = &'static str;

pub(super) const INK: Colour = "#1f2328";
pub(super) const FAINT: Colour = "#656d76";
pub(super) const RULE: Colour = "#d0d7de";
pub(super) const SHADE: Colour = "#f6f8fa";
pub(super) const PAPER: Colour = "#ffffff";
pub(super) const WRONG: Colour = "#cf222e";
pub(super) const LATE: Colour = "#9a6700";
pub(super) const NONE: Colour = "none";

/// The space around a picture.
pub(super) const MARGIN: i32 = 16;

/// The colour of the agent or role at a position, and a tint of it.
pub(super) fn hue(position: usize) -> (Colour, Colour) {
    const HUES: [(Colour, Colour); 6] = [
        ("#0969da", "#e7f2fd"),
        ("#1a7f37", "#e6f6ea"),
        ("#8250df", "#f3edfd"),
        ("#bc4c00", "#fdf0e5"),
        ("#bf3989", "#fdecf6"),
        ("#1b7c83", "#e3f5f6"),
    ];
    HUES[position % HUES.len()]
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Area {
    pub fn grown(self, by: i32) -> Self {
        Self { x: self.x - by, y: self.y - by, width: self.width + 2 * by, height: self.height + 2 * by }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Pen {
    Thin(Colour),
    Solid(Colour),
    Dashed(Colour),
    Dotted(Colour),
    Bar(Colour),
}

impl Pen {
    fn attributes(self) -> String {
        match self {
            Self::Thin(colour) => format!(r#"stroke="{colour}""#),
            Self::Solid(colour) => format!(r#"stroke="{colour}" stroke-width="1.5""#),
            Self::Dashed(colour) => format!(r#"stroke="{colour}" stroke-width="1.5" stroke-dasharray="5 4""#),
            Self::Dotted(colour) => format!(r#"stroke="{colour}" stroke-dasharray="1 3""#),
            Self::Bar(colour) => format!(r#"stroke="{colour}" stroke-width="4""#),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Font {
    Plain(Colour),
    Bold(Colour),
}

/// Where an arrow points, as a step in x and y.
pub(super) type Direction = (i32, i32);

pub(super) const UP: Direction = (0, -1);
pub(super) const DOWN: Direction = (0, 1);

/// The length of an arrow's head.
pub(super) const HEAD: i32 = 8;

#[derive(Debug, Default)]
pub(super) struct Canvas(String);

impl Canvas {
    pub fn rectangle(&mut self, Area { x, y, width, height }: Area, radius: i32, fill: Colour, pen: Pen) {
        let place = format!(r#"x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}""#);
        self.0 += &format!("<rect {place} fill=\"{fill}\" {}/>\n", pen.attributes());
    }

    pub fn fill(&mut self, area: Area, colour: Colour) {
        self.rectangle(area, 0, colour, Pen::Thin(NONE));
    }

    pub fn path(&mut self, commands: impl Display, pen: Pen) {
        self.0 += &format!("<path d=\"{commands}\" fill=\"none\" {}/>\n", pen.attributes());
    }

    /// The head of an arrow, with its tip at a point.
    pub fn head(&mut self, x: i32, y: i32, (right, down): Direction, colour: Colour) {
        let corner = |side: i32| format!("{} {}", x - HEAD * right + side * down, y - HEAD * down + side * right);
        self.0 += &format!("<path d=\"M{x} {y}L{}L{}Z\" fill=\"{colour}\"/>\n", corner(4), corner(-4));
    }

    /// Text, from its top left corner.
    pub fn text(&mut self, x: i32, top: i32, block: &Block, font: Font) {
        self.lines(x, top, block, font, "");
    }

    /// Text with each line centred, from the middle of its top.
    pub fn centred(&mut self, x: i32, top: i32, block: &Block, font: Font) {
        self.lines(x, top, block, font, r#" text-anchor="middle""#);
    }

    fn lines(&mut self, x: i32, top: i32, block: &Block, font: Font, anchor: &str) {
        let (colour, weight) = match font {
            Font::Plain(colour) => (colour, ""),
            Font::Bold(colour) => (colour, r#" font-weight="bold""#),
        };
        for (row, line) in (0..).zip(&block.lines) {
            let y = top + LINE * row + 12;
            self.0 += &format!("<text x=\"{x}\" y=\"{y}\" fill=\"{colour}\"{weight}{anchor}>{}</text>\n", xml(line));
        }
    }

    /// Draws another canvas over this one.
    pub fn cover(&mut self, other: Self) {
        self.0 += &other.0;
    }

    pub fn finish(self, title: &str, width: i32, height: i32) -> String {
        let size = format!(r#"width="{width}" height="{height}""#);
        let font = r#"font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="12""#;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {width} {height}\" {font} \
             direction=\"ltr\" xml:space=\"preserve\" role=\"img\">\n\
             <title>{}</title>\n<rect {size} fill=\"{PAPER}\"/>\n{}</svg>\n",
            xml(&Escaped(title).to_string()),
            self.0
        )
    }
}

/// Character data. [`Escaped`] has spelt out the characters that XML cannot hold.
fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
