//! Where the input at hand starts, so that an error in it is given that place.

use spondeo::{Diagnostics, Line, Place, Query, Rules, Source};

pub struct Position {
    /// What messages call the input.
    pub source: &'static str,
    pub line: usize,
}

impl Default for Position {
    fn default() -> Self {
        Self { source: "<input>", line: 1 }
    }
}

impl Position {
    pub fn place(&self) -> Place {
        Place { file: self.source.into(), line: self.line, column: 1 }
    }

    /// Reads a line of a transcript. An utterance that names no conversation is in the given one.
    pub fn parse_line(&self, text: &str, conversation: &str) -> Result<Option<Line>, Diagnostics> {
        spondeo::internal::parse_line(self.locate(text), conversation).map_err(|problem| Diagnostics::from(*problem))
    }

    pub fn parse_goal(&self, goal: &str, rules: &Rules) -> Result<Query, Diagnostics> {
        Query::from_source(rules, self.locate(goal))
    }

    fn locate(&self, text: &str) -> Source {
        Source::new(self.source, text).from_line(self.line)
    }
}
