//! The signature and the doc of a name.

use std::ops::Range;

use super::document::Document;
use super::mentions::Symbol;
use crate::analysis::program::{KindDefinition, Program, Relation};
use crate::syntax::lossless::Tree;
use crate::syntax::tree::Word;
use crate::syntax::{SourceId, Span};
use crate::values::{Function, functions};

/// What a name means.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    /// Such as `state open(Conversation, From, To, Op, By)`.
    pub signature: String,
    /// The names of its columns, inputs or parameters.
    pub parameters: Vec<String>,
    /// Its `%!` comment, or what a function gives.
    pub doc: Option<String>,
}

impl Description {
    pub(super) fn of_function(function: &Function) -> Self {
        let doc = Some(format!("{}\n\n{}", function.doc, function.example));
        Self {
            signature: format!("@{}", function.signature),
            parameters: function.parameters().map(Into::into).collect(),
            doc,
        }
    }

    /// One that is not declared takes the names of its columns, and its doc, from its first rule.
    pub(super) fn of_relation(relation: &Relation, program: &Program) -> Self {
        let first = relation.rules.first().and_then(|&rule| program[rule].written.as_ref());
        let column = |at: usize| match (relation.columns.get(at), first) {
            (Some(name), _) => name.to_string(),
            (None, Some(rule)) => rule.head.arguments.get(at).map_or_else(|| "_".into(), ToString::to_string),
            (None, None) => "_".to_owned(),
        };
        let parameters: Vec<_> = (0..relation.arity).map(column).collect();
        let columns = if parameters.is_empty() { String::new() } else { format!("({})", parameters.join(", ")) };
        let doc = relation.doc.clone().or_else(|| first?.doc.clone());
        Self { signature: format!("{} {}{columns}", relation.kind.keyword(), relation.name), parameters, doc }
    }

    pub(super) fn of_action(name: &str, program: &Program) -> Option<Self> {
        let action = program.lowered.actions.iter().find(|action| action.name == name)?;
        Some(Self {
            signature: format!("action {}", action.signature),
            parameters: action.inputs.clone(),
            doc: action.doc.clone(),
        })
    }
}

/// The name at an offset, and each thing that it may mean.
pub fn describe(document: &Document, offset: usize) -> Option<(Range<usize>, Vec<Description>)> {
    let (mention, program) = (document.mention_at(offset)?, document.program());
    let name = &document.source.text()[mention.range.clone()];
    let plain = |signature: String, doc| vec![Description { signature, parameters: Vec::new(), doc }];
    let meanings = match &mention.symbol {
        Symbol::Relation(id) => vec![Description::of_relation(&program[*id], program)],
        Symbol::Action(name) => vec![Description::of_action(name, program)?],
        Symbol::Function(name) => functions().filter(|it| it.name() == name).map(Description::of_function).collect(),
        Symbol::Activity(name) => {
            plain(format!("activity {name}"), program.lowered.activities.iter().find(|it| it.name == name)?.doc.clone())
        }
        Symbol::Kind(id) => {
            let doc = matches!(program.kinds[id.0], KindDefinition::BuiltIn(_)).then(|| "It is built in.".to_owned());
            plain(format!("kind {name}"), doc)
        }
        Symbol::File(id) => plain(program.sources[*id].name().to_owned(), None),
        Symbol::Variable(..) | Symbol::Role | Symbol::Column | Symbol::Data => return None,
    };
    Some((mention.range.clone(), meanings))
}

/// What the brackets that are open at an offset belong to, and which argument is being typed.
pub fn describe_call(document: &Document, offset: usize) -> Option<(Description, usize)> {
    let ((name, is_function, done), program) =
        (Tree::of(&document.source.text()[..offset]).open_call()?, document.program());
    let word =
        Word { text: name.into(), span: Span { source: document.id.unwrap_or(SourceId::LOOSE), start: 0, end: 0 } };
    let description = match program.names.resolve(&word) {
        _ if is_function => {
            Description::of_function(functions().find(|it| it.name() == name && done < it.parameters().count())?)
        }
        Some(id) => Description::of_relation(&program[id], program),
        None => Description::of_action(name, program)?,
    };
    Some((description, done))
}
