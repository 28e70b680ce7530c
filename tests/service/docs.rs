//! The examples in the docs that need a running service.
//!
//! Each `sh` fence is run, and the fence after it, if it is `json` or `text`, is what it prints, with `...` for
//! anything. `spondeo serve` is given a free port, which stands for the default one in all that follows.

use std::collections::HashMap;
use std::process::Command;

use serde_json::Value;

use crate::common::project;
use crate::harness::{BINARY, Client, Service, Site, StdioClient};

const ADDRESS: &str = "127.0.0.1:7474";

pub fn fences(page: &str) -> Vec<(String, String)> {
    let page = std::fs::read_to_string(project(page)).unwrap();
    let fence = |text: &str| text.split_once('\n').map(|(info, body)| (info.to_owned(), body.to_owned())).unwrap();
    page.split("```").skip(1).step_by(2).map(fence).collect()
}

#[track_caller]
fn assert_matches(found: &str, expected: &str) {
    let [found, expected] = [found, expected].map(|text| text.split_whitespace().collect::<String>());
    let parts: Vec<_> = expected.split("...").collect();
    let matches = match parts.as_slice() {
        [first, middle @ .., last] => {
            let inside = found.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
            inside
                .and_then(|inside| middle.iter().try_fold(inside, |rest, part| Some(rest.split_once(part)?.1)))
                .is_some()
        }
        _ => found == expected,
    };
    assert!(matches, "expected {expected}\n   found {found}");
}

fn serve(site: &Site, command: &str) -> Service {
    site.serve(&command.split_whitespace().skip(2).collect::<Vec<_>>())
}

#[test]
fn two_agents_agree_with_curl() {
    assert_eq!(spondeo::internal::DEFAULT_ADDRESS.to_string(), ADDRESS);
    let (site, fences) = (Site::new(&[]), fences("docs/service.md"));
    let service = serve(&site, &fences.iter().find(|(_, text)| text.starts_with("spondeo serve")).unwrap().1);
    let mut checked = 0;
    for pair in fences.windows(2).filter(|pair| pair[0].0 == "sh" && !pair[0].1.starts_with("spondeo serve")) {
        let script = format!("spondeo() {{ \"$0\" \"$@\"; }}\n{}", pair[0].1.replace(ADDRESS, service.address()));
        let mut shell = Command::new("sh");
        let output = site.enter(shell.args(["-c", &script, BINARY])).env("NO_PROXY", "*").output().unwrap();
        assert_matches(&String::from_utf8(output.stdout).unwrap(), &pair[1].1);
        checked += 1;
    }
    assert!(checked >= 5);
}

/// The page's dialogue is `agent calls tool {arguments}` and then its result, with a blank line between calls.
#[test]
fn two_agents_agree_with_an_mcp_configuration() {
    let (site, fences) = (Site::new(&[]), fences("docs/mcp.md"));
    let service = serve(&site, &fences.iter().find(|(_, text)| text.starts_with("spondeo serve")).unwrap().1);
    let configurations = fences.iter().filter(|(_, text)| text.contains("mcpServers"));
    let mut servers =
        configurations.map(|(_, text)| serde_json::from_str::<Value>(text).unwrap()["mcpServers"]["spondeo"].take());
    let (by_command, by_url) = (servers.next().unwrap(), servers.next().unwrap());
    assert_eq!(by_command["command"], "spondeo");
    let arguments = by_command["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    let mut alice = StdioClient::start(Command::new(BINARY).args(arguments).args(["--url", &service.url]));
    let path = by_url["url"].as_str().unwrap().strip_prefix(&format!("http://{ADDRESS}")).unwrap();
    let bob: &Client = &service;

    let mut calls = HashMap::<_, usize>::new();
    for exchange in fences.iter().find(|(_, text)| text.starts_with("alice calls")).unwrap().1.split("\n\n") {
        let (call, expected) = exchange.split_once("\n=> ").unwrap();
        let [agent, _, tool, arguments] = call.splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{call}") };
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        let found = match agent {
            "alice" => alice.tool(tool, arguments),
            _ => bob.rpc(path, "tools/call", serde_json::json!({"name": tool, "arguments": arguments})).ok()["result"]
                ["structuredContent"]
                .take(),
        };
        assert_matches(&found.to_string(), expected);
        *calls.entry(agent).or_default() += 1;
    }
    assert_eq!((calls.len(), service.list("commitments").len(), service.list("turns").len()), (2, 1, 0));
}
