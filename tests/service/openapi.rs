//! The OpenAPI document against the server. Every other test's answers are held against it too, by their client.

use std::collections::BTreeSet;

use serde_json::json;

use crate::common::project;
use crate::harness::{Answer, Site, conforms, description, line};
use crate::speaking::PROPOSE;

/// The names that an error's help lists after "are".
fn listed(answer: &Answer) -> BTreeSet<String> {
    let help = answer.json()["error"]["help"].as_str().unwrap().to_owned();
    help.split_once(" are ").into_iter().flat_map(|(_, names)| names.split(", ")).map(String::from).collect()
}

#[test]
fn the_server_has_exactly_the_paths_methods_and_parameters_that_it_describes() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    assert_eq!(&service.get("/openapi.json", &[]).ok(), description());
    let paths = description()["paths"].as_object().unwrap();
    assert_eq!(listed(&service.get("/v1", &[])), paths.keys().cloned().collect());
    service.say(PROPOSE).ok();
    for (path, item) in paths {
        let (method, operation) = item.as_object().unwrap().iter().next().unwrap();
        let send = |is_get, query: &str, body: &str| match is_get {
            true => service.get(&format!("{path}{query}"), &[]),
            false => service.post(&format!("{path}{query}"), body),
        };
        let is_get = method == "get";
        assert_eq!(send(!is_get, "", "").headers["allow"], method.to_uppercase(), "{path}");
        if operation["security"] != json!([]) {
            let parameters = operation["parameters"].as_array().unwrap().iter();
            let names = parameters.filter(|it| it["in"] == "query").map(|it| it["name"].as_str().unwrap().to_owned());
            assert_eq!(listed(&send(is_get, "?unknown=1", "")), names.collect(), "{path}");
        }
        let (query, body) = match path.as_str() {
            "/v1/events" | "/mcp" => continue,
            "/v1/query" | "/v1/why" | "/v1/why-not" => ("?goal=turn(C,A)", String::new()),
            "/v1/moves" => ("?agent=bob", String::new()),
            "/v1/diagram" => ("?conversation=main", String::new()),
            "/v1/value" => ("?text=pay(1)", String::new()),
            "/v1/clock" => ("", json!({"time": 1}).to_string()),
            _ => ("", line(PROPOSE)),
        };
        if let Some(schema) = operation.pointer("/requestBody/content/application~1json/schema") {
            conforms(&serde_json::from_str(&body).unwrap(), schema).unwrap();
        }
        assert_eq!(send(is_get, query, &body).status, 200, "{path}");
    }
}

#[test]
fn the_described_utterance_is_the_one_that_logs_have() {
    let schema = json!({"$ref": "#/components/schemas/Utterance"});
    let logs = project("tests/conformance/pfp").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for log in logs.filter(|path| path.extension().is_some_and(|it| it == "jsonl")) {
        for text in std::fs::read_to_string(log).unwrap().lines() {
            conforms(&serde_json::from_str(text).unwrap(), &schema).unwrap();
        }
    }
    let transcripts = project("tests/conformance/deals").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let texts: Vec<_> = transcripts.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let deals: Vec<spondeo::Utterance> = texts.iter().flat_map(|it| it.lines()).flat_map(str::parse).collect();
    assert!(deals.len() > 100);
    deals.iter().for_each(|utterance| conforms(&json!(utterance), &schema).unwrap());
    for points in [json!([{"accept": {"add": ["a", "b"]}}]), json!([{"inform": 1, "reply_by": 2}]), json!({})] {
        let utterance = json!({"speaker": "a", "addressee": "b", "points": points});
        assert!(conforms(&utterance, &schema).is_err());
        assert!(serde_json::from_str::<spondeo::Utterance>(&utterance.to_string()).is_err());
    }
}
