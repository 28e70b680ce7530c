//! MCP's transport: waits that are given up, and requests that are refused before a message is read.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{BINARY, Client, Service, Site, StdioClient, eventually};

fn long_wait() -> Value {
    let params = json!({"name": "wait_for_my_turn", "arguments": {"conversation": "main", "timeout": 3600}});
    json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params})
}

fn cancellation(id: u32) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

/// Sends a message, and leaves its answer unread.
fn send(service: &Service, token: &str, message: &Value) -> TcpStream {
    let (mut stream, body) = (TcpStream::connect(service.address()).unwrap(), message.to_string());
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n\
        Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-11-25";
    write!(stream, "{head}\r\nAuthorization: Bearer {token}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    stream
}

fn answer(stream: TcpStream) -> String {
    BufReader::new(stream).lines().map(Result::unwrap).collect()
}

fn has_room(agent: &Client) -> bool {
    let result = agent.tool("wait_for_my_turn", json!({"conversation": "main", "timeout": 0}));
    assert!(result["status"] == "timeout" || result["error"]["code"] == "too_many_requests", "{result}");
    result["status"] == "timeout"
}

/// Starts waits until one has the agent's last place. Looking for room takes that place for a moment.
fn fill_last_place(agent: &Client, mut start_wait: impl FnMut()) {
    eventually(|| {
        start_wait();
        std::thread::sleep(std::time::Duration::from_millis(300));
        (!has_room(agent)).then_some(())
    });
}

#[test]
fn a_wait_that_is_cancelled_or_abandoned_frees_its_place() {
    let site = Site::new(&[]);
    let [token, other] = ["alice", "bob"].map(|agent| site.token(agent));
    let service = site.serve(&[]);
    let alice = service.with_token(&token);
    let _streams: Vec<_> = (0..63).map(|_| alice.events(&[])).collect();

    let mut waits = Vec::new();
    fill_last_place(&alice, || waits.push(send(&service, &token, &long_wait())));
    for (token, id, frees) in [(&other, 7, false), (&token, 8, false), (&token, 7, true)] {
        assert!(answer(send(&service, token, &cancellation(id))).starts_with("HTTP/1.1 202"));
        assert_eq!(has_room(&alice), frees);
    }
    assert!(waits.drain(..).map(answer).any(|text| text.contains("this wait was cancelled")));

    fill_last_place(&alice, || waits.push(send(&service, &token, &long_wait())));
    drop(waits);
    eventually(|| has_room(&alice).then_some(()));

    let mut command = Command::new(BINARY);
    let mut bridge = StdioClient::start(command.args(["mcp", "--url", &service.url]).env("SPONDEO_TOKEN", &token));
    fill_last_place(&alice, || bridge.send(long_wait()));
    bridge.send(cancellation(7));
    eventually(|| has_room(&alice).then_some(()));
}

#[test]
fn wrong_headers_get_errors_in_our_form_and_wrong_messages_in_that_of_json_rpc() {
    let site = Site::new(&[]);
    let (service, ping) = (site.serve(&[]), json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}).to_string());
    service.post("/mcp", &ping).fails(406, "not_acceptable");
    let client = service.with_header("accept", "application/json, text/event-stream");
    assert!(client.post("/mcp", &ping).fails(415, "wrong_media_type").contains("application/json"));
    let client = client.with_header("content-type", "application/json");
    client.post("/mcp", &ping).ok();
    assert_eq!(client.post("/mcp", "{").json()["error"]["code"], -32700);
    assert_eq!(client.with_header("mcp-protocol-version", "1999-01-01").post("/mcp", &ping).status, 400);
}
