//! A candidate for completion as a snippet, in which Tab goes from one place to fill to the next.

use spondeo::internal::editor::{Candidate, holes};

pub fn snippet(Candidate { text, description, .. }: &Candidate) -> String {
    let (mut out, mut names, mut end) = (String::new(), Vec::new(), 0);
    for hole in holes(text) {
        // One hole may stand in several places, which are then filled together.
        let name = &text[hole.start + 1..hole.end];
        names.extend((!names.contains(&name)).then_some(name));
        let number = names.iter().position(|known| *known == name).unwrap_or_default();
        out += &(escaped(&text[end..hole.start]) + &place(number, name));
        end = hole.end;
    }
    out += &escaped(&text[end..]);
    let arguments: Vec<_> = description.parameters.iter().enumerate().map(|(at, name)| place(at, name)).collect();
    if arguments.is_empty() { out } else { format!("{out}({})", arguments.join(", ")) }
}

fn place(number: usize, name: &str) -> String {
    format!("${{{}:{}}}", number + 1, escaped(name))
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('$', "\\$").replace('}', "\\}")
}
