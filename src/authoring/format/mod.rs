//! One layout for rule files.
//!
//! It works on the lossless tree, so that every comment and every spelling survives. Of the author's own layout it keeps only
//! blank lines, whether a comment has a line to itself, and whether every condition of a rule has.

mod layout;
mod nesting;
mod spacing;

use std::sync::Arc;

use crate::syntax::tree::Statement;
use crate::syntax::{self, Diagnostic, Diagnostics, Origin, Source, SourceId};

/// The text of a rule file in the standard layout. A file with a syntax error is refused.
///
/// The result is parsed again, and is given only if its statements and comments are those of the original.
///
/// ```
/// # use spondeo::{Source, authoring};
/// let file = Source::new("path.dl", "path(X,Y):-edge(X,Y).   % one hop");
/// assert_eq!(authoring::format(&file)?, "path(X, Y) :- edge(X, Y). % one hop\n");
/// # Ok::<(), spondeo::Diagnostics>(())
/// ```
pub fn format(file: &Source) -> Result<String, Diagnostics> {
    let statements = parse(file.clone())?;
    let text = settled(file.text());
    let spellings = |text| spacing::tokens(text).into_iter().map(|token| token.text);
    let is_same = text == file.text()
        || parse(Source::new(file.name(), &text)).is_ok_and(|after| after == statements)
            && spellings(&text).eq(spellings(file.text()));
    if !is_same {
        let message = format!("{} is left as it is: the standard layout would change what it says", file.name());
        return Err(Diagnostic::error("unformattable", message).into());
    }
    Ok(text)
}

/// A new line break can leave a comment at the start or the end of a line, where the layout treats it differently. It
/// then stays there, so laying out the result again soon changes nothing.
fn settled(text: &str) -> String {
    let mut earlier = vec![text.to_owned()];
    loop {
        let tokens = spacing::tokens(&earlier[earlier.len() - 1]);
        let next = layout::lay_out(&nesting::nest(tokens));
        if earlier.contains(&next) {
            return next;
        }
        earlier.push(next);
    }
}

/// Each statement as the parser understood it, with its `%!` comment.
fn parse(file: Source) -> Result<Vec<(String, Option<String>)>, Diagnostics> {
    let parsed = syntax::parse_file(SourceId::LOOSE, &Arc::new(file), Origin::File);
    if !parsed.mistakes.is_empty() {
        return Err(Diagnostics(parsed.mistakes));
    }
    let doc = |statement: Statement| match statement {
        Statement::Rule(rule) => rule.doc,
        Statement::Declaration(declaration) => declaration.doc,
        Statement::Timer(timer) => timer.doc,
        Statement::Load(load) => load.doc,
        Statement::Action(action) => action.doc,
        Statement::Activity(activity) => activity.doc,
        _ => None,
    };
    Ok(parsed.statements.into_iter().map(|statement| (statement.to_string(), doc(statement))).collect())
}
