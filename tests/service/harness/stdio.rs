//! An MCP client that starts a command.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct StdioClient {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl StdioClient {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(child.stdout.take().unwrap()), child };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.request("initialize", hello)["serverInfo"]["name"], "spondeo");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let line = self.exchange(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    /// Sends a line, and reads the line that answers it.
    pub fn exchange(&mut self, message: impl std::fmt::Display) -> String {
        self.send(message);
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        line
    }

    pub fn tool(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))["structuredContent"].take()
    }
}

/// A client ends its server by closing the input.
impl Drop for StdioClient {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let status = super::eventually(|| self.child.try_wait().unwrap());
        assert!(status.success() || std::thread::panicking());
    }
}
