//! Problems with a text, each with its place and, where we can give it, help.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::{Place, Source, Span};
use crate::values::Escaped;

/// How much of a line is kept on either side of the underlined text.
const CONTEXT_CHARACTERS: usize = 120;
const LONGEST_MESSAGE: usize = 600;

/// Whether a problem stops the text from being used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The text is refused.
    Error,
    /// The text is accepted, but probably does not say what was meant.
    Warning,
}

/// One problem. It displays as a compiler's message does, with the text underlined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "service", derive(schemars::JsonSchema))]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// A stable name for this kind of problem.
    pub code: String,
    /// What is wrong, in one line.
    pub message: String,
    /// Where it is, unless it concerns no text.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The underlined text.
    pub text: String,
    /// What to do about it.
    pub help: Option<String>,
    #[serde(skip)]
    surroundings: [String; 2],
    #[serde(skip)]
    fixes: Vec<Fix>,
}

/// An edit that would mend a problem, for an editor to offer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fix {
    /// The first of these, in the underlined text, becomes the second.
    Replace(String, String),
    /// The file imports this built-in.
    Import(&'static str),
}

fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

impl Diagnostic {
    /// An error that concerns no place.
    pub fn error(code: &str, message: impl fmt::Display) -> Self {
        Self {
            severity: Severity::Error,
            code: code.to_owned(),
            message: shortened(&message.to_string(), LONGEST_MESSAGE),
            place: None,
            text: String::new(),
            help: None,
            surroundings: Default::default(),
            fixes: Vec::new(),
        }
    }

    pub(crate) fn warning(code: &str, message: impl fmt::Display) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub(crate) fn at(mut self, source: &Arc<Source>, span: Span) -> Self {
        let (text, range) = (source.text(), span.range());
        let before: Vec<char> =
            text[..range.start].chars().rev().take(CONTEXT_CHARACTERS).take_while(|&c| c != '\n').collect();
        let after = text[range.end..].chars().take(CONTEXT_CHARACTERS).take_while(|&c| c != '\n');
        self.surroundings = [before.iter().rev().collect(), after.collect()];
        self.place = Some(source.place(range.start));
        self.text = shortened(&text[range], LONGEST_MESSAGE);
        self
    }

    /// Adds advice.
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn fix(mut self, fix: Fix) -> Self {
        self.fixes.insert(0, fix);
        self
    }

    pub(crate) fn replace(self, old: &str, new: impl Into<String>) -> Self {
        self.fix(Fix::Replace(old.to_owned(), new.into()))
    }

    /// The likeliest comes first.
    #[cfg(feature = "cli")]
    pub(crate) fn fixes(&self) -> &[Fix] {
        &self.fixes
    }

    /// Adds "did you mean" if one of the known names is close to the one given.
    pub(crate) fn suggest<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(given, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")).replace(given, name),
            None => self,
        }
    }

    /// The message with its underlined text, in colour if asked.
    pub fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(Escaped(&self.message).to_string()).id(&self.code));
        let mut columns = None;
        if let Some(place) = &self.place {
            let [before, text, after] = [&self.surroundings[0], &self.text, &self.surroundings[1]].map(|part| {
                let lines: Vec<_> =
                    part.split('\n').map(|line| Escaped(&line.replace('\t', " ")).to_string()).collect();
                lines.join("\n")
            });
            let underline = AnnotationKind::Primary.span(before.len()..before.len() + text.len());
            let snippet = Snippet::source(format!("{before}{text}{after}")).line_start(place.line);
            group = group.element(snippet.path(Escaped(&place.file).to_string()).annotation(underline));
            let at = |column| format!("{}:{}:{column}", Escaped(&place.file), place.line);
            columns = Some([at(before.chars().count() + 1), at(place.column)]);
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(Escaped(help).to_string()));
        }
        let rendered = if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group]);
        // The renderer counts the columns of the snippet, which may be cut or have escapes in it.
        match columns {
            Some([counted, actual]) => rendered.replacen(&counted, &actual, 1),
            None => rendered,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

/// Every problem found in some text, in the order of the text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{}", self.render(false))]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Whether any problem is an error.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|problem| problem.severity == Severity::Error)
    }

    /// All the messages, in colour if asked.
    pub fn render(&self, colour: bool) -> String {
        self.0.iter().map(|problem| problem.render(colour)).collect::<Vec<_>>().join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(problem: Diagnostic) -> Self {
        Self(vec![problem])
    }
}

/// The known name that the given one is most likely a misspelling of.
pub(crate) fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let slips = given.chars().count().div_ceil(3).min(4);
    let (length, lower) = (given.chars().count(), given.to_lowercase());
    let comparable =
        known.into_iter().filter(|name| name.len() < 100 && name.chars().count().abs_diff(length) <= slips);
    let distances = comparable.map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name));
    distances
        .filter(|&(distance, name)| distance <= slips && distance < name.len() && name != given)
        .min()
        .map(|it| it.1)
}
