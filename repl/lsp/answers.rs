//! The answer to each request.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use gen_lsp_types as lsp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use spondeo::internal::editor::{self, Colour, Description, Document, LineOutcome, Problem, Workspace};
use spondeo::{Outcome, Severity, authoring};

use super::files::{Positions, locations, path_of, sources_under, uri_of};
use super::snippets::snippet;
use crate::cli::render;

/// The protocol's name for each colour, in the order of [`Colour`].
const TOKEN_TYPES: [&str; 14] = [
    "comment",
    "string",
    "number",
    "keyword",
    "variable",
    "parameter",
    "macro",
    "function",
    "struct",
    "event",
    "type",
    "method",
    "namespace",
    "interface",
];

/// What a line did is cut to this many characters beside it. Hovering shows all.
const LONGEST_HINT: usize = 120;

pub fn capabilities() -> Json {
    json!({
        "textDocumentSync": {"openClose": true, "change": lsp::TextDocumentSyncKind::Full, "save": true},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "completionProvider": {"triggerCharacters": ["@", ":"]},
        "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "codeActionProvider": {"codeActionKinds": [lsp::CodeActionKind::QuickFix]},
        "documentFormattingProvider": true,
        "inlayHintProvider": true,
        "semanticTokensProvider": {"legend": {"tokenTypes": TOKEN_TYPES, "tokenModifiers": []}, "full": true},
    })
}

pub struct Answerer {
    pub workspace: Workspace,
    folders: Vec<PathBuf>,
    /// The open files, each with whether its lines end in CR LF.
    open: HashMap<PathBuf, bool>,
    takes_snippets: bool,
}

impl Answerer {
    pub fn new(parameters: &lsp::InitializeParams) -> Self {
        let folders = match &parameters.workspace_folders_initialize_params.workspace_folders {
            Some(lsp::WorkspaceFolders::WorkspaceFolderList(all)) => all.iter().map(|it| path_of(&it.uri)).collect(),
            _ => Vec::new(),
        };
        let completion = parameters.capabilities.text_document.as_ref().and_then(|it| it.completion.as_ref());
        let takes_snippets = completion.and_then(|it| it.completion_item.as_ref()?.snippet_support) == Some(true);
        Self { workspace: Workspace::default(), folders, open: HashMap::new(), takes_snippets }
    }

    pub fn set_text(&mut self, path: &Path, text: Option<String>) {
        match &text {
            Some(text) => self.open.insert(path.to_owned(), text.contains("\r\n")),
            None => self.open.remove(path),
        };
        self.workspace.set_text(path, text);
    }

    /// `None` if there is no such method.
    pub fn answer(&mut self, method: &str, params: Json) -> Result<Option<Json>> {
        fn by<P: DeserializeOwned, R: Serialize>(params: Json, answer: impl FnOnce(P) -> Result<R>) -> Result<Json> {
            Ok(serde_json::to_value(answer(serde_json::from_value(params)?)?)?)
        }
        let result = match method {
            "textDocument/hover" => by(params, |at| self.hover(&at)),
            "textDocument/definition" => {
                by(params, |at| self.at(&at).and_then(|it| locations(&editor::definitions(&it.0, it.1))))
            }
            "textDocument/references" => by(params, |it| self.references(&it)),
            "textDocument/prepareRename" => by(params, |at| {
                let (document, offset) = self.at(&at)?;
                Ok(Positions::of(&document.source).range(&editor::renamable(&document, offset)?))
            }),
            "textDocument/rename" => by(params, |it| self.rename(&it)),
            "textDocument/completion" => by(params, |at| self.complete(&at)),
            "textDocument/signatureHelp" => {
                by(params, |at| self.at(&at).map(|it| editor::describe_call(&it.0, it.1).map(signature)))
            }
            "textDocument/documentSymbol" => {
                by(params, |it: lsp::DocumentSymbolParams| symbols(&*self.document(&it.text_document)?))
            }
            "workspace/symbol" => by(params, |it: lsp::WorkspaceSymbolParams| self.symbols_like(&it.query)),
            "textDocument/codeAction" => by(params, |it| self.quick_fixes(&it)),
            "textDocument/formatting" => by(params, |it: lsp::DocumentFormattingParams| self.format(&it.text_document)),
            "textDocument/inlayHint" => by(params, |it| self.hints(&it)),
            "textDocument/semanticTokens/full" => {
                by(params, |it: lsp::SemanticTokensParams| Ok(colours(&*self.document(&it.text_document)?)))
            }
            _ => return Ok(None),
        };
        result.map(Some)
    }

    /// A file that is not open has none.
    pub fn diagnostics(&mut self, uri: &lsp::Uri) -> Option<Vec<lsp::Diagnostic>> {
        let path = Some(path_of(uri)).filter(|path| self.open.contains_key(path))?;
        let document = self.workspace.document(&path)?;
        let positions = Positions::of(&document.source);
        Some(problems(&document).iter().map(|problem| diagnostic(problem, &positions)).collect())
    }

    fn document(&mut self, lsp::TextDocumentIdentifier { uri }: &lsp::TextDocumentIdentifier) -> Result<Rc<Document>> {
        self.workspace.document(&path_of(uri)).with_context(|| format!("cannot read {uri}"))
    }

    fn at(&mut self, at: &lsp::TextDocumentPositionParams) -> Result<(Rc<Document>, usize)> {
        let document = self.document(&at.text_document)?;
        let offset = Positions::of(&document.source).offset(at.position);
        Ok((document, offset))
    }

    /// The files that may mention a name. With no folder to go by, they are those beside the open ones.
    fn files(&self) -> Vec<PathBuf> {
        let beside =
            self.open.keys().filter(|_| self.folders.is_empty()).filter_map(|path| path.parent().map(Path::to_owned));
        let mut files = sources_under(&self.folders.iter().cloned().chain(beside).collect::<Vec<_>>());
        files.extend(self.open.keys().cloned());
        files.sort();
        files.dedup();
        files
    }

    fn hover(&mut self, at: &lsp::TextDocumentPositionParams) -> Result<Option<lsp::Hover>> {
        let (document, offset) = self.at(at)?;
        let mut found = editor::describe(&document, offset)
            .map(|(range, meanings)| (range, meanings.iter().map(in_full).collect::<Vec<_>>().join("\n\n")));
        if found.is_none() && document.is_transcript() {
            let lines = editor::replay(&document, document.source.text().len()).lines;
            let line = lines.iter().find(|line| line.range.start <= offset && offset <= line.range.end);
            found = line.map(|line| (line.range.clone(), what_it_did(line)));
        }
        // Docs and values are the users' own text, so none of it is sent as Markdown.
        Ok(found.filter(|(_, value)| !value.is_empty()).map(|(range, value)| lsp::Hover {
            contents: lsp::MarkupContent { kind: lsp::MarkupKind::PlainText, value }.into(),
            range: Some(Positions::of(&document.source).range(&range)),
        }))
    }

    fn references(&mut self, asked: &lsp::ReferenceParams) -> Result<Vec<lsp::Location>> {
        let ((document, offset), files) = (self.at(&asked.text_document_position_params)?, self.files());
        locations(&editor::references(
            &mut self.workspace,
            &document,
            offset,
            &files,
            asked.context.include_declaration,
        ))
    }

    fn rename(&mut self, asked: &lsp::RenameParams) -> Result<lsp::WorkspaceEdit> {
        // A file that is not open may have changed since it was read, and an edit to it would then land elsewhere.
        self.workspace.reload();
        let ((document, offset), files) = (self.at(&asked.text_document_position_params)?, self.files());
        let places = editor::rename(&mut self.workspace, &document, offset, &asked.new_name, &files)?;
        Ok(edits(locations(&places)?.into_iter().map(|it| (it.uri, it.range, asked.new_name.clone()))))
    }

    fn complete(&mut self, at: &lsp::TextDocumentPositionParams) -> Result<Vec<lsp::CompletionItem>> {
        let (document, offset) = self.at(at)?;
        let editor::Completion { range, candidates } = editor::complete(&document, offset);
        let range = Positions::of(&document.source).range(&range);
        let item = |(number, candidate): (usize, editor::Candidate)| {
            let new_text = if self.takes_snippets { snippet(&candidate) } else { candidate.text.clone() };
            lsp::CompletionItem {
                kind: Some(kinds(candidate.sort).0),
                detail: Some(candidate.description.signature).filter(|it| !it.is_empty()),
                documentation: candidate.description.doc.map(Into::into),
                sort_text: Some(format!("{number:06}")),
                insert_text_format: self.takes_snippets.then_some(lsp::InsertTextFormat::Snippet),
                text_edit: Some(lsp::TextEdit { range, new_text }.into()),
                label: candidate.text,
                ..Default::default()
            }
        };
        Ok(candidates.into_iter().enumerate().map(item).collect())
    }

    fn symbols_like(&mut self, query: &str) -> Result<Vec<lsp::SymbolInformation>> {
        let (query, mut found) = (query.to_lowercase(), Vec::new());
        for path in self.files().iter().filter(|path| path.extension().is_some_and(|it| it == "dl")) {
            let may_have_it =
                self.workspace.source(path).is_some_and(|source| source.text().to_lowercase().contains(&query));
            if let Some(document) = may_have_it.then(|| self.workspace.document(path)).flatten() {
                found.extend(symbols(&document)?);
            }
        }
        found.retain(|symbol| symbol.base_symbol_information.name.to_lowercase().contains(&query));
        Ok(found)
    }

    fn quick_fixes(&mut self, asked: &lsp::CodeActionParams) -> Result<Vec<lsp::CodeAction>> {
        let document = self.document(&asked.text_document)?;
        let (positions, mut actions) = (Positions::of(&document.source), Vec::new());
        let [start, end] = [asked.range.start, asked.range.end].map(|position| positions.offset(position));
        for problem in problems(&document).iter().filter(|it| it.range.start <= end && start <= it.range.end) {
            actions.extend(problem.fixes.iter().map(|fix| lsp::CodeAction {
                title: fix.title.clone(),
                kind: Some(lsp::CodeActionKind::QuickFix),
                diagnostics: Some(vec![diagnostic(problem, &positions)]),
                edit: Some(edits([(asked.text_document.uri.clone(), positions.range(&fix.range), fix.text.clone())])),
                ..Default::default()
            }));
        }
        Ok(actions)
    }

    /// A transcript, or a file that does not parse, is left as it is.
    fn format(&mut self, file: &lsp::TextDocumentIdentifier) -> Result<Option<Vec<lsp::TextEdit>>> {
        let (document, has_returns) = (self.document(file)?, self.open.get(&path_of(&file.uri)) == Some(&true));
        let (source, range) = (&document.source, 0..document.source.text().len());
        let text = authoring::format(source).ok().filter(|text| !document.is_transcript() && text != source.text());
        let new_text = text.map(|text| if has_returns { text.replace('\n', "\r\n") } else { text });
        Ok(new_text.map(|new_text| vec![lsp::TextEdit { range: Positions::of(source).range(&range), new_text }]))
    }

    fn hints(&mut self, asked: &lsp::InlayHintParams) -> Result<Vec<lsp::InlayHint>> {
        let document = self.document(&asked.text_document)?;
        let positions = Positions::of(&document.source);
        let lines = if document.is_transcript() {
            editor::replay(&document, document.source.text().len()).lines
        } else {
            Vec::new()
        };
        let hint = |line: &LineOutcome| {
            let position = Some(positions.position(line.range.end))
                .filter(|it| (asked.range.start..=asked.range.end).contains(it))?;
            let whole = what_it_did(line);
            let parts: Vec<_> = whole.lines().map(|line| line.trim().split("  ").next().unwrap_or_default()).collect();
            let mut label = parts.join("; ");
            if let Some((end, _)) = label.char_indices().nth(LONGEST_HINT) {
                label.replace_range(end.., "...");
            }
            let hint = lsp::InlayHint::new(
                position,
                label.into(),
                None,
                None,
                Some(whole.clone().into()),
                Some(true),
                None,
                None,
            );
            Some(hint).filter(|_| !whole.is_empty())
        };
        Ok(lines.iter().filter_map(hint).collect())
    }
}

fn problems(document: &Document) -> Vec<Problem> {
    let replay = document.is_transcript().then(|| editor::replay(document, document.source.text().len()));
    editor::problems(document, replay.as_ref())
}

fn diagnostic(Problem { range, diagnostic, .. }: &Problem, positions: &Positions<'_>) -> lsp::Diagnostic {
    let help = diagnostic.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    lsp::Diagnostic {
        range: positions.range(range),
        severity: Some(match diagnostic.severity {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            Severity::Warning => lsp::DiagnosticSeverity::Warning,
        }),
        code: Some(diagnostic.code.clone().into()),
        source: Some("spondeo".into()),
        message: format!("{}{help}", diagnostic.message).into(),
        ..Default::default()
    }
}

/// The steps of a line as `spondeo run` shows them.
fn what_it_did(line: &LineOutcome) -> String {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    _ = line.outcomes.iter().try_for_each(|outcome| match outcome {
        Outcome::Step(step) => render::effects(&mut text, step),
        Outcome::Timer(update) => render::update(&mut text, update),
    });
    textwrap::dedent(&anstream::adapter::strip_str(&String::from_utf8_lossy(&text)).to_string()).trim_end().to_owned()
}

fn in_full(Description { signature, doc, .. }: &Description) -> String {
    doc.as_ref().map_or_else(|| signature.clone(), |doc| format!("{signature}\n\n{doc}"))
}

fn signature((description, argument): (Description, usize)) -> lsp::SignatureHelp {
    let parameter = |name: String| lsp::ParameterInformation { label: name.into(), documentation: None };
    let information = lsp::SignatureInformation {
        label: description.signature,
        documentation: description.doc.map(Into::into),
        parameters: Some(description.parameters.into_iter().map(parameter).collect()),
        active_parameter: None,
    };
    lsp::SignatureHelp {
        signatures: vec![information],
        active_signature: Some(0),
        active_parameter: Some((argument as u32).into()),
    }
}

fn edits(all: impl IntoIterator<Item = (lsp::Uri, lsp::Range, String)>) -> lsp::WorkspaceEdit {
    let mut changes = HashMap::<_, Vec<_>>::new();
    all.into_iter()
        .for_each(|(uri, range, new_text)| changes.entry(uri).or_default().push(lsp::TextEdit { range, new_text }));
    lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() }
}

fn symbols(document: &Document) -> Result<Vec<lsp::SymbolInformation>> {
    let (uri, positions) = (uri_of(&document.source)?, Positions::of(&document.source));
    let symbol = |editor::Heading { range, sort }| {
        let location = lsp::Location::new(uri.clone(), positions.range(&range));
        let base = lsp::BaseSymbolInformation::new(document.source.text()[range].to_owned(), kinds(sort).1, None, None);
        lsp::SymbolInformation::new(None, location, base)
    };
    Ok(editor::outline(document).into_iter().map(symbol).collect())
}

fn kinds(sort: Colour) -> (lsp::CompletionItemKind, lsp::SymbolKind) {
    use lsp::{CompletionItemKind as Item, SymbolKind as Symbol};
    match sort {
        Colour::View | Colour::Function => (Item::Function, Symbol::Function),
        Colour::State => (Item::Struct, Symbol::Struct),
        Colour::Event => (Item::Event, Symbol::Event),
        Colour::Kind => (Item::Enum, Symbol::Enum),
        Colour::Action => (Item::Method, Symbol::Method),
        Colour::Activity => (Item::Module, Symbol::Module),
        Colour::Keyword => (Item::Keyword, Symbol::Key),
        Colour::Variable | Colour::Column | Colour::Role => (Item::Variable, Symbol::Variable),
        Colour::Comment | Colour::Text | Colour::Number => (Item::Value, Symbol::String),
    }
}

/// The protocol gives each token's place from the last one's, and lets none run over a line.
fn colours(document: &Document) -> lsp::SemanticTokens {
    let (positions, mut last, mut data) = (Positions::of(&document.source), lsp::Position::default(), Vec::new());
    for (range, colour) in editor::colours(document) {
        let mut start = range.start;
        for piece in document.source.text()[range].split('\n') {
            let (position, length) = (positions.position(start), piece.encode_utf16().count() as u32);
            let delta_start = position.character - if position.line == last.line { last.character } else { 0 };
            data.push(lsp::SemanticToken {
                delta_line: position.line - last.line,
                delta_start,
                length,
                token_type: colour as u32,
                token_modifiers_bitset: 0,
            });
            (last, start) = (position, start + piece.len() + 1);
        }
    }
    lsp::SemanticTokens { result_id: None, data }
}
