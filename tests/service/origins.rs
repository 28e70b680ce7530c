//! Where a request may come from: hosts, web pages and proxies.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::harness::{Client, Site};
use crate::speaking::PROPOSE;

const FOREIGN: [&str; 6] =
    ["http://evil.example", "null", "http://localhost:1", "file://", "https://app.example:8443", "http://app.example"];

#[track_caller]
fn assert_refused_everywhere(client: &Client) {
    client.say(PROPOSE).fails(403, "forbidden");
    client.rpc("/mcp", "tools/list", json!({})).fails(403, "forbidden");
    for path in ["/v1/history", "/v1/events", "/health", "/metrics"] {
        assert!(!client.get(path, &[]).headers.contains_key("access-control-allow-origin"));
        client.get(path, &[]).fails(403, "forbidden");
    }
}

/// The whole answer to a request that the usual client cannot make.
fn exchange(client: &Client, head: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(client.address()).unwrap(), String::new());
    write!(stream, "{head}\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn a_foreign_host_or_a_sign_of_a_proxy_is_refused_until_there_are_tokens() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let hosts = ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example:80"].map(|it| ("host", it));
    let signs = ["Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"].map(|it| (it, "127.0.0.1"));
    let clients: Vec<_> = hosts.iter().chain(&signs).map(|(name, value)| service.with_header(name, value)).collect();
    clients.iter().for_each(assert_refused_everywhere);
    assert!(exchange(&service, "GET /health HTTP/1.0").starts_with("HTTP/1.0 403"));
    for host in ["localhost:1234", "[::1]", "LOCALHOST"] {
        assert!(service.with_header("host", host).list("history").is_empty());
    }
    let token = site.token("alice");
    clients.iter().for_each(|client| assert!(client.with_token(&token).list("history").is_empty()));
    assert!(exchange(&service, "GET /health HTTP/1.0").starts_with("HTTP/1.0 200"));
}

#[test]
fn a_foreign_origin_is_refused_with_tokens_or_without() {
    let site = Site::new(&[]);
    let service = site.serve(&["--allow-origin", "https://app.example"]);
    let check = |client: &Client| {
        FOREIGN.iter().for_each(|origin| assert_refused_everywhere(&client.with_header("origin", origin)));
        let rebound = client.with_header("host", "evil.example").with_header("origin", "http://evil.example");
        assert_refused_everywhere(&rebound);
        for origin in [&service.url, "https://app.example"] {
            client.with_header("origin", origin).rpc("/mcp", "tools/list", json!({})).ok();
        }
    };
    check(&service);
    let alice = service.with_token(&site.token("alice"));
    check(&alice);
    alice.with_header("host", "192.0.2.1:7474").with_header("origin", "http://192.0.2.1:7474").list("history");
}

#[test]
fn a_browser_is_told_that_a_listed_origin_may_send_a_token_and_read_the_answer() {
    let site = Site::new(&[]);
    site.token("alice");
    let service = site.serve(&["--allow-origin", "HTTPS://App.Example:443/"]);
    let ask = |origin: &str| {
        let headers = "Access-Control-Request-Method: POST\r\nAccess-Control-Request-Headers: authorization";
        exchange(&service, &format!("OPTIONS /v1/utterances HTTP/1.1\r\nOrigin: {origin}\r\n{headers}"))
    };
    let answer = ask("https://app.example");
    for part in ["HTTP/1.1 204", "allow-origin: https://app.example\r", "allow-headers: authorization\r"] {
        assert!(answer.contains(part), "{answer}");
    }
    assert!(ask("https://evil.example").starts_with("HTTP/1.1 403"));
    let answer = service.with_header("origin", "https://app.example").say(PROPOSE);
    answer.fails(401, "unauthorized");
    assert_eq!(answer.headers["access-control-allow-origin"], "https://app.example");
}

#[test]
fn what_is_not_an_origin_cannot_be_listed() {
    for text in ["*", "null", "app.example", "https://*.example", "https://a.example/b", "http://a:b", "http://a@b"] {
        let ran = Site::new(&[]).run(&["serve", "--listen", "127.0.0.1:0", "--allow-origin", text]);
        assert!(ran.status == 2 && ran.stderr.contains("is not an origin"), "{ran:?}");
    }
}

#[test]
fn a_refusal_that_needs_no_body_keeps_the_connection_or_says_that_it_does_not() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let refused = "POST /v1/utterances HTTP/1.1\r\nHost: evil.example\r\nContent-Length: 2\r\n\r\n";
    let next = "{}GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    for rest in [next, ""] {
        let (mut stream, mut answers) = (TcpStream::connect(service.address()).unwrap(), String::new());
        stream.write_all(refused.as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
        _ = stream.write_all(rest.as_bytes());
        _ = stream.read_to_string(&mut answers);
        let (first, second) = answers.split_once("HTTP/1.1 200").unwrap_or((&answers, ""));
        assert!(first.starts_with("HTTP/1.1 403"), "{answers}");
        assert_eq!(first.contains("connection: close"), second.is_empty(), "{answers}");
    }
}

#[test]
fn the_live_page_works_behind_a_proxy_once_there_are_tokens() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let page = service.with_header("origin", "https://deals.example");
    let own = page.with_header("sec-fetch-site", "same-origin");
    assert_refused_everywhere(&own);
    let token = site.token("--auditor");
    assert_eq!(own.with_token(&token).get("/v1/me", &[]).ok()["is_auditor"], true);
    page.with_header("sec-fetch-site", "cross-site").with_token(&token).get("/v1/me", &[]).fails(403, "forbidden");
}
