//! The configuration that the manual prints, with only its port, its certificate and the service's address changed.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use serde_json::json;

use super::{Running, output};
use crate::docs::fences;
use crate::harness::{Service, Site, eventually, line};
use crate::speaking::PROPOSE;

struct Proxy<'a> {
    site: &'a Site,
    port: u16,
    _nginx: Running,
}

impl<'a> Proxy<'a> {
    fn start(site: &'a Site, service: &Service) -> Self {
        let certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=deals.example -out deals.crt -keyout deals.key";
        output(Command::new("openssl").args(certificate.split(' ')).current_dir(site.path("")));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (_, mut printed) = fences("docs/service.md").into_iter().find(|(info, _)| info == "nginx").unwrap();
        let listen = format!("listen 127.0.0.1:{port}");
        for (from, to) in [("listen 443", &*listen), ("/etc/nginx/tls/", ""), ("127.0.0.1:7474", service.address())] {
            assert!(printed.contains(from), "{from}");
            printed = printed.replace(from, to);
        }
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};"));
        // One process, which keeps its user. Some builds look up a default user that does not exist.
        let (main, folders) = ("user root; daemon off; master_process off; pid nginx.pid; events {}", folders.concat());
        std::fs::write(site.path("nginx.conf"), format!("{main} http {{ access_log off; {folders} {printed} }}"))
            .unwrap();
        let mut nginx = Command::new("nginx");
        let mut nginx = Running::start(nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(site.path("")));
        eventually(|| {
            assert_eq!(nginx.0.try_wait().unwrap(), None, "nginx did not start");
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        Self { site, port, _nginx: nginx }
    }

    fn curl(&self, path: &str, arguments: &[&str]) -> Command {
        let (mut curl, port) = (Command::new("curl"), self.port);
        curl.args(["-sSN", "--cacert", "deals.crt", "--resolve", &format!("deals.example:{port}:127.0.0.1")]);
        curl.arg(format!("https://deals.example:{port}{path}")).args(arguments).current_dir(self.site.path(""));
        curl
    }
}

#[test]
#[ignore = "needs nginx"]
fn through_nginx_a_service_with_no_tokens_is_closed_whatever_host_is_named() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let proxy = Proxy::start(&site, &service);
    for host in ["Host: deals.example", "Host: localhost"] {
        let answer = output(&mut proxy.curl("/v1/utterances", &["-H", host, "-d", &line(PROPOSE)]));
        assert!(answer.contains("is a sign of a proxy"), "{answer}");
    }
    assert!(service.list("history").is_empty());
}

#[test]
#[ignore = "needs nginx"]
fn through_nginx_agents_speak_ask_and_hear_at_once() {
    let site = Site::new(&[]);
    let [alice, bob] = ["alice", "bob"].map(|agent| format!("Authorization: Bearer {}", site.token(agent)));
    let service = site.serve(&[]);
    let proxy = Proxy::start(&site, &service);
    let events = Running::start(&mut proxy.curl("/v1/events", &["-H", &bob]));
    assert_eq!(events.line(), "id: 0");
    assert!(output(&mut proxy.curl("/v1/utterances", &["-H", &alice, "-d", &line(PROPOSE)])).contains(r#""seq":1"#));
    while events.line() != "event: step" {}

    let long_goal = format!("goal=turn(C, A), A != \"{}\"", "é".repeat(4000));
    let answers = output(&mut proxy.curl("/v1/query", &["-H", &bob, "-G", "--data-urlencode", &long_goal]));
    assert!(answers.contains(r#""A":"bob""#), "{answers}");
    let params = json!({"name": "wait_for_my_turn", "arguments": {"conversation": "main"}});
    let wait = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
    let mut mcp = proxy.curl("/mcp", &["-H", &bob, "-H", "Accept: application/json, text/event-stream", "-d", &wait]);
    assert!(output(mcp.args(["-H", "Content-Type: application/json"])).contains("your_turn"));
    assert!(output(&mut proxy.curl("/v1/history", &[])).contains("unauthorized"));
}
