//! The tools' schemas, against what the makers of models say that they take.

use serde_json::{Value, json};

use crate::common::project;
use crate::harness::Site;

fn is_name(name: &str) -> bool {
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    is_plain && name.len() <= 63 && name.starts_with(|first: char| first.is_ascii_alphabetic())
}

/// The keywords that all three take. Gemini's `parameters` has one type for each schema, and Anthropic has no bounds.
fn assert_is_portable(schema: &Value) {
    let kind = schema["type"].as_str().unwrap_or_else(|| panic!("{schema}"));
    assert!(["string", "number", "integer", "boolean", "array"].contains(&kind), "{schema}");
    let is_known = |keyword: &String| ["type", "description", "enum", "items"].contains(&keyword.as_str());
    assert!(schema.as_object().unwrap().keys().all(is_known), "{schema}");
    assert!(schema["enum"].as_array().into_iter().flatten().all(|it| it.as_str().is_some_and(|it| !it.is_empty())));
    if kind == "array" {
        assert_is_portable(&schema["items"]);
    }
}

/// OpenAI's strict mode: closed objects, all required, 5,000 properties. Anthropic's: 20 tools, and over all of them 24
/// optional parameters and 16 unions. These schemas are flat and have no unions, so depth is no matter.
#[test]
fn the_schemas_keep_to_the_published_limits_and_name_the_declared_actions() {
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", project("examples/freight/freight.dl").to_str().unwrap()]);
    for (path, is_strict) in [("/mcp", false), ("/mcp?schemas=strict", true)] {
        let tools = service.rpc(path, "tools/list", json!({})).ok()["result"]["tools"].take();
        assert!(tools.as_array().unwrap().len() <= 20);
        for tool in tools.as_array().unwrap() {
            let (input, name) = (&tool["inputSchema"], tool["name"].as_str().unwrap());
            let properties = input["properties"].as_object().unwrap();
            assert!(is_name(name) && tool["description"].as_str().unwrap().len() <= 1024);
            assert!(properties.len() <= 5000 && properties.keys().all(|name| is_name(name)));
            properties.values().for_each(assert_is_portable);
            assert_eq!((&input["type"], &input["additionalProperties"]), (&json!("object"), &json!(false)));
            assert_eq!(input["required"].as_array().unwrap().len() == properties.len(), is_strict, "{name}");
            assert!(tool["outputSchema"]["properties"]["error"].is_object());
            assert_eq!(tool["annotations"]["readOnlyHint"], !properties.contains_key("dry_run"));
            let names_actions = input.to_string().contains("pay(Load: text, Amount: number) if Amount > 0");
            assert_eq!(names_actions, ["propose", "counter", "say"].contains(&name));
        }
    }
}

#[test]
fn a_client_may_fill_every_parameter_with_a_blank() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    let tools = service.rpc("/mcp", "tools/list", json!({})).ok()["result"]["tools"].take();
    let filled = |name: &str, mut arguments: Value| {
        let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
        for (parameter, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let blanks = json!({"string": "", "number": 0, "integer": 0, "boolean": false, "array": []});
            let blank = schema["enum"].get(0).unwrap_or(&blanks[schema["type"].as_str().unwrap()]);
            arguments.as_object_mut().unwrap().entry(parameter).or_insert(blank.clone());
        }
        let result = service.tool(name, arguments);
        assert!(result["error"].is_null(), "{name}: {result}");
        result
    };
    for action in ["go", "stay"] {
        filled(
            "propose",
            json!({"agent": "a", "conversation": "c", "to": "b", "debtor": "b", "creditor": "a", "action": action}),
        );
        let duty = filled("wait_for_my_turn", json!({"agent": "b", "conversation": "c"}))["must"][0].take();
        assert!(duty["seconds_left"].is_null());
        assert_eq!(filled("accept", json!({"agent": "b", "handle": duty["handle"]}))["ended"], true);
    }
    for tool in ["how_it_works", "what_do_i_owe", "what_may_i_say", "why", "read"] {
        filled(tool, json!({"agent": "b", "conversation": "c"}));
    }
}
