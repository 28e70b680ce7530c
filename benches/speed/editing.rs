//! From an edit of a long file to its diagnostics, and to the answer to a request, through `spondeo lsp`.

use std::io::BufReader;
use std::process::{ChildStdin, ChildStdout, Stdio};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::measure::{race, row, spondeo, timed};

const LINES: usize = 2000;
const ALLOWED_MS: f64 = 50.0;

struct Server(ChildStdin, BufReader<ChildStdout>);

impl Server {
    fn tell(&mut self, method: &str, params: Value) -> Result<()> {
        Ok(Message::from(Notification::new(method.into(), params)).write(&mut self.0)?)
    }

    /// How many items the answer has.
    fn ask(&mut self, method: &str, params: Value) -> Result<usize> {
        Message::from(Request::new(0.into(), method.into(), params)).write(&mut self.0)?;
        loop {
            if let Message::Response(answer) = self.next()? {
                return Ok(answer.response_result.ok().context("it refused")?.as_array().map_or(0, Vec::len));
            }
        }
    }

    /// How many diagnostics it gives for a version.
    fn diagnostics(&mut self, version: i32) -> Result<usize> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.next()?
                && params["version"] == version
            {
                return Ok(params["diagnostics"].as_array().map_or(0, Vec::len));
            }
        }
    }

    fn next(&mut self) -> Result<Message> {
        Message::read(&mut self.1)?.context("the server has gone")
    }
}

pub fn run() -> Result<()> {
    let rule = |n: usize| {
        format!(
            "%! Whether Agent owes more than {n}.\nover{n}(C, Agent) :-\n    commitment(C, _, Agent, _, pay(N)), N > {n}, not turn(C, Agent).\n\n"
        )
    };
    let exchange = |n: usize| {
        format!(
            "conversation c{n}\nann -> bob: propose add(bob, ann, pay({n}))\nbob -> ann: accept add(bob, ann, pay({n}))\nexpect commitment(c{n}, _, bob, ann, pay({n}))\n"
        )
    };
    // The rules do not import `deals`, so each edit is checked both without it and beside it.
    measure("rules", "file:///a.dl", &(0..LINES / 4).map(rule).collect::<String>(), "p(C) :- tu")?;
    measure("a transcript", "file:///a.conv", &(0..LINES / 4).map(exchange).collect::<String>(), "bob -> ann: pro")
}

fn measure(what: &str, uri: &str, text: &str, typed: &str) -> Result<()> {
    let mut child = spondeo().arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    let (mut server, mut version) = (Server(input, BufReader::new(output)), 0);
    server.ask("initialize", json!({"capabilities": {}}))?;
    server.tell("initialized", json!({}))?;
    server.tell(
        "textDocument/didOpen",
        json!({"textDocument": {"uri": uri, "languageId": "", "version": 0, "text": text}}),
    )?;
    ensure!(server.diagnostics(0)? == 0, "the file has problems before any edit");
    let place = json!({"textDocument": {"uri": uri}, "position": {"line": LINES, "character": typed.len()}});
    let mut edit = |completes: bool| {
        version += 1;
        let change = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text.to_owned() + typed}]});
        timed(|| {
            server.tell("textDocument/didChange", change)?;
            let found = if completes {
                server.ask("textDocument/completion", place.clone())
            } else {
                server.diagnostics(version)
            }?;
            ensure!(found > 0, "it found nothing");
            Ok(found)
        })
    };
    for (until, completes) in [("its diagnostics", false), ("a completion", true)] {
        let [ran] = race([&mut || edit(completes)])?;
        row(
            &format!("from an edit of 2,000 lines of {what} to {until}"),
            ran.seconds * 1e3,
            ("allowed", ALLOWED_MS),
            "ms",
            1.0,
        );
    }
    drop(server);
    Ok(child.wait().map(drop)?)
}
