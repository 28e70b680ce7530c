//! The loop over an editor's messages. Diagnostics are worked out when no message is waiting, so typing is never behind.

use std::collections::HashMap;

use anyhow::Result;
use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};

use super::answers::Answerer;
use super::files::path_of;

/// The code of a request that was understood, and cannot be done.
const REQUEST_FAILED: i32 = -32803;

/// Says whether the editor asked it to shut down before it left.
pub fn serve(connection: &Connection, parameters: &lsp::InitializeParams) -> Result<bool> {
    let mut server = Server { answerer: Answerer::new(parameters), versions: HashMap::new(), stale: Vec::new() };
    loop {
        while connection.receiver.is_empty()
            && let Some(uri) = server.stale.pop()
        {
            let diagnostics = server.answerer.diagnostics(&uri).unwrap_or_default();
            let news = lsp::PublishDiagnosticsParams { version: server.versions.get(&uri).copied(), uri, diagnostics };
            connection.sender.send(Notification::new("textDocument/publishDiagnostics".into(), news).into())?;
        }
        match connection.receiver.recv() {
            Ok(Message::Request(request)) if connection.handle_shutdown(&request)? => return Ok(true),
            Ok(Message::Request(request)) => connection.sender.send(server.answer(request).into())?,
            Ok(Message::Notification(notification)) if notification.method == "exit" => return Ok(false),
            Ok(Message::Notification(notification)) => {
                // A notification has no answer in which to refuse it.
                server.note(notification).unwrap_or_else(crate::cli::output::note);
            }
            Ok(Message::Response(_)) => {}
            Err(_) => return Ok(false),
        }
    }
}

struct Server {
    answerer: Answerer,
    /// The version of each open document.
    versions: HashMap<lsp::Uri, i32>,
    /// The documents whose diagnostics may have changed, the most pressing last.
    stale: Vec<lsp::Uri>,
}

impl Server {
    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        match self.answerer.answer(&method, params) {
            Ok(Some(result)) => Response::new_ok(id, result),
            Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no method {method}")),
            Err(error) if error.is::<serde_json::Error>() => {
                Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string())
            }
            Err(error) => Response::new_err(id, REQUEST_FAILED, format!("{error:#}")),
        }
    }

    fn note(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let lsp::DidOpenTextDocumentParams { text_document: opened } = serde_json::from_value(params)?;
                self.change(opened.uri, Some((opened.version, opened.text)));
            }
            "textDocument/didChange" => {
                use lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument as Whole;
                let lsp::DidChangeTextDocumentParams { text_document: changed, mut content_changes } =
                    serde_json::from_value(params)?;
                if let Some(Whole(whole)) = content_changes.pop() {
                    self.change(changed.text_document_identifier.uri, Some((changed.version, whole.text)));
                }
            }
            "textDocument/didClose" => {
                self.change(serde_json::from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri, None);
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.answerer.workspace.reload();
                self.mark_all_stale();
            }
            _ => {}
        }
        Ok(())
    }

    fn change(&mut self, uri: lsp::Uri, edition: Option<(i32, String)>) {
        let (version, text) = edition.unzip();
        self.answerer.set_text(&path_of(&uri), text);
        match version {
            Some(version) => self.versions.insert(uri.clone(), version),
            None => self.versions.remove(&uri),
        };
        self.mark_all_stale();
        self.stale.retain(|other| *other != uri);
        self.stale.push(uri);
    }

    fn mark_all_stale(&mut self) {
        let others: Vec<_> = self.versions.keys().filter(|uri| !self.stale.contains(uri)).cloned().collect();
        self.stale.splice(..0, others);
    }
}
