//! Where lines break.
//!
//! A statement that fits takes one line. Otherwise its body starts on a new line, and conditions fill the lines
//! from there, unless the author gave each its own line. Brackets are opened up only when what they are part of
//! is too long for a line of its own.

use unicode_width::UnicodeWidthStr;

use super::nesting::{Group, Node, width};
use super::spacing::Token;
use crate::syntax::lossless::Role;

const LINE_WIDTH: usize = 100;
const INDENT: usize = 4;

pub(super) fn lay_out(file: &[Node<'_>]) -> String {
    let mut page = Page::default();
    page.statements(file, 0);
    if !page.text.is_empty() {
        page.text.push('\n');
    }
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
    /// The width of the last line.
    column: usize,
    /// The indent of the last line.
    margin: usize,
    lines: usize,
    /// The indent of the new line that the next token starts, if it starts one.
    next_line: Option<usize>,
    follows_comment: bool,
}

/// Splits off the comments at the start.
fn comments<'a, 'b>(nodes: &'a [Node<'b>]) -> (&'a [Node<'b>], &'a [Node<'b>]) {
    nodes.split_at(nodes.iter().take_while(|node| node.token.is_comment()).count())
}

/// Splits nodes after each comma.
fn items<'a, 'b>(nodes: &'a [Node<'b>]) -> impl Iterator<Item = &'a [Node<'b>]> {
    nodes.split_inclusive(|node| node.token.role == Role::Comma)
}

/// Whether a statement is a rule of several conditions, each of which the author started on a new line.
fn is_listed(statement: &[Node<'_>]) -> bool {
    let Some(neck) = statement.iter().position(|node| node.token.role == Role::Neck) else { return false };
    let starts_line = |item: &[Node<'_>]| item.iter().take(comments(item).0.len() + 1).any(|it| it.token.breaks > 0);
    let body = &statement[neck + 1..];
    items(body).nth(1).is_some() && items(body).all(starts_line)
}

impl Page {
    fn statements(&mut self, mut nodes: &[Node<'_>], indent: usize) {
        let (mut may_skip_line, mut line_has_code) = (false, true);
        while let [first, ..] = nodes {
            let is_comment = first.token.is_comment();
            // A comment stays on the line of what it follows, and a statement on the line of a comment that leads it.
            if first.token.breaks > 0 || line_has_code && !is_comment {
                if first.token.breaks > 1 && may_skip_line {
                    self.text.push('\n');
                }
                (self.next_line, line_has_code) = (Some(indent), false);
            }
            let (statement, rest) = nodes.split_at(extent(nodes));
            self.statement(statement, indent);
            may_skip_line = if is_comment { may_skip_line || !line_has_code } else { first.token.text != "@" };
            (nodes, line_has_code) = (rest, line_has_code || !is_comment);
        }
    }

    fn statement(&mut self, nodes: &[Node<'_>], indent: usize) {
        let is_listed = is_listed(nodes);
        if !is_listed && self.fits(nodes, 0) {
            return self.flat(nodes, indent);
        }
        let (nodes, block) = nodes.split_at(nodes.iter().position(Node::is_block).unwrap_or(nodes.len()));
        let is_definition = matches!(nodes, [first, second, ..]
            if ["kind", "role"].contains(&first.token.text) && second.token.role == Role::Operand);
        let neck =
            nodes.iter().position(|node| node.token.role == Role::Neck || is_definition && node.token.text == "=");
        let first_comma = || nodes.iter().position(|node| node.token.role == Role::Comma);
        let (head, body) = nodes.split_at(neck.or_else(first_comma).map_or(nodes.len(), |last| last + 1));
        self.phrase(head, indent);
        if is_listed {
            items(body).for_each(|condition| self.fill(condition, indent + INDENT, true));
        } else {
            self.fill(body, indent + INDENT, neck.is_some());
        }
        for node in block {
            self.token(&node.token, indent);
            if let Some(group) = &node.group {
                self.statements(&group.inside, indent + INDENT);
                self.next_line = (!group.inside.is_empty()).then_some(indent);
                self.token(&group.close, indent);
            }
        }
    }

    /// Puts as many items on each line as fit. One that takes several lines has them to itself.
    fn fill(&mut self, nodes: &[Node<'_>], indent: usize, mut starts_line: bool) {
        for item in items(nodes) {
            let (before, item) = comments(item);
            let (remarks, labels) =
                before.split_at(before.iter().rposition(|it| it.token.ends_line()).map_or(0, |at| at + 1));
            self.flat(remarks, indent);
            if item.is_empty() && labels.is_empty() {
                continue;
            }
            let code = item.iter().take_while(|node| !node.token.ends_line()).count();
            if starts_line || !self.fits(labels, width(&item[..code])) {
                self.next_line = Some(indent);
            }
            self.flat(labels, indent);
            let lines = self.lines + usize::from(self.next_line.is_some());
            self.phrase(item, indent);
            starts_line = self.lines > lines;
        }
    }

    /// Writes nodes that have no comma between them, a word at a time. A word has no space in it but in brackets.
    fn phrase(&mut self, nodes: &[Node<'_>], indent: usize) {
        let is_joined = |_: &Node<'_>, next: &Node<'_>| next.token.is_tight || next.token.role == Role::Neck;
        let words: Vec<_> = nodes.chunk_by(is_joined).collect();
        for (position, word) in words.iter().enumerate() {
            let rest = || words[position + 1..].iter().map(|word| width(word)).fold(0, usize::saturating_add);
            let next = words.get(position + 1).copied().unwrap_or_default();
            // These words go to the next line with what they introduce.
            let wrap = match word[0].token.text {
                _ if position == 0 => None,
                "|" => Some((width(next), indent)),
                "or" if word[0].token.role == Role::Operator => Some((width(next), indent)),
                "from" => Some((width(next), indent + INDENT)),
                "+" | "-" | "*" | "/" | "mod" => Some((width(next), indent + INDENT)),
                "seen" | "gives" | "if" => Some((rest(), indent + INDENT)),
                _ => None,
            };
            if let Some((_, margin)) = wrap.filter(|&(more, _)| !self.fits(word, more)) {
                self.next_line = Some(margin);
            }
            for (at, node) in word.iter().enumerate() {
                let after = word[at + 1..].iter().take_while(|node| node.group.is_none()).count();
                let fits = self.fits(&word[at..=at + after], 0);
                self.token(&node.token, indent + if position == 0 { 0 } else { INDENT });
                match &node.group {
                    Some(group) if fits || group.inside.is_empty() => self.flat_group(group, indent),
                    Some(group) => self.open_up(group),
                    None => {}
                }
            }
        }
    }

    fn open_up(&mut self, group: &Group<'_>) {
        let margin = self.margin;
        self.fill(&group.inside, margin + INDENT, true);
        self.next_line = Some(margin);
        self.token(&group.close, margin);
    }

    fn fits(&self, nodes: &[Node<'_>], more: usize) -> bool {
        let has_space = nodes.first().is_some_and(|first| !first.token.is_tight);
        let wanted = width(nodes).saturating_add(more);
        match self.next_line {
            Some(indent) => wanted.saturating_add(indent) <= LINE_WIDTH + usize::from(has_space),
            None => wanted.saturating_add(self.column) <= LINE_WIDTH,
        }
    }

    fn flat(&mut self, nodes: &[Node<'_>], indent: usize) {
        for node in nodes {
            self.token(&node.token, indent);
            node.group.iter().for_each(|group| self.flat_group(group, indent));
        }
    }

    fn flat_group(&mut self, group: &Group<'_>, indent: usize) {
        self.flat(&group.inside, indent);
        self.token(&group.close, indent);
    }

    /// Writes a token. `indent` is for a line that a comment makes it start, or makes the next token start.
    fn token(&mut self, token: &Token<'_>, indent: usize) {
        if token.is_comment() && token.breaks > 0 {
            self.next_line.get_or_insert(indent);
        }
        if let Some(margin) = self.next_line.take() {
            if !self.text.is_empty() {
                self.text.push('\n');
            }
            self.text.extend(std::iter::repeat_n(' ', margin));
            (self.column, self.margin, self.lines) = (margin, margin, self.lines + 1);
        } else if !token.is_tight || self.follows_comment && token.role == Role::Operand {
            self.text.push(' ');
            self.column += 1;
        }
        self.text.push_str(token.text);
        self.column = match token.text.rsplit_once('\n') {
            Some((_, last_line)) => last_line.width(),
            None => self.column + token.text.width(),
        };
        self.follows_comment = token.is_comment();
        if token.ends_line() {
            self.next_line = Some(indent);
        }
    }
}

/// How many nodes make up what starts a line here: a comment, a `@policy` label or a statement.
fn extent(nodes: &[Node<'_>]) -> usize {
    let through = |is_last: fn(&Node<'_>) -> bool| nodes.iter().position(is_last).map_or(nodes.len(), |last| last + 1);
    match nodes[0].token.text {
        _ if nodes[0].token.is_comment() => 1,
        "@" => through(|node| node.group.is_some()),
        _ => {
            let end = through(|node| node.token.role == Role::Stop || node.is_block());
            // A block may have a full stop after it.
            match comments(&nodes[end..]) {
                (between, [next, ..]) if next.token.role == Role::Stop => end + between.len() + 1,
                _ => end,
            }
        }
    }
}
