//! Makes the OpenAPI document from the routes, and from the schemas of the types that they name.
//!
//! The description of a type or a field is the first paragraph of its doc comment.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value as Json, json};

use super::route::{Content, Handler, Reply, Route};
use crate::service::problem::{Code, ErrorBody};

const ABOUT: &str =
    "Who owes what to whom, whose turn it is, what each may say next, and why. A request that fails changes nothing.";
const TOKEN: &str = "From `spondeo token issue`. Needed once the store has had one.";
const NEXT: &str = "Pass it as `after` for the next page. Null on the last.";
const OTHER_FAILURE: &str = "The body came too slowly, or the service is full, stopping or failing.";

pub(super) fn document(routes: &[Route]) -> Json {
    let mut settings = SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(without_rust));
    settings.definitions_path = "/components/schemas".into();
    let mut schemas = settings.into_generator();
    let (mut paths, mut failures) = (json!({}), json!({}));
    for route in routes {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, &mut schemas, &mut failures);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Spondeo", "version": "1", "description": ABOUT},
        "servers": [{"url": "/"}],
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": TOKEN}},
            "responses": failures,
            "schemas": schemas.take_definitions(true),
        },
    })
}

/// Drops what only a Rust programmer can use: the widths of integers, and the links and examples of doc comments.
fn without_rust(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Json::String(text)) = schema.get_mut("description") {
        *text = text.split("\n\n").next().unwrap_or_default().replace('\n', " ").replace("[`", "`").replace("`]", "`");
    }
}

/// Routes share the descriptions of their failures, which it adds to `failures`.
fn operation(route: &Route, schemas: &mut SchemaGenerator, failures: &mut Json) -> Json {
    let header = route.request_header.map(|(name, description)| {
        json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}})
    });
    let parameters: Vec<_> = route.parameters.iter().map(|parameter| parameter.describe()).chain(header).collect();
    let mut operation = json!({"operationId": route.name, "summary": route.summary, "parameters": parameters});
    if let Some(body) = route.body {
        operation["requestBody"] =
            json!({"required": true, "content": {"application/json": {"schema": body(schemas)}}});
    }
    let common: &[Code] = match route.handler {
        Handler::Guarded(_) => &[Code::BadRequest, Code::Unauthorized, Code::Forbidden, Code::TooManyRequests],
        Handler::Public(_) => {
            operation["security"] = json!([]);
            &[Code::Forbidden]
        }
    };
    let error = json!({"application/json": {"schema": schemas.subschema_for::<ErrorBody>()}});
    let mut failure = |name: &str, description: &str| {
        failures[name] = json!({"description": description, "content": error});
        json!({"$ref": format!("#/components/responses/{name}")})
    };
    let responses = &mut operation["responses"];
    responses["default"] = failure("Failure", OTHER_FAILURE);
    for &code in common.iter().chain(&route.failures) {
        let name = code.status().canonical_reason().unwrap_or_default().replace(' ', "");
        responses[code.status().as_str()] = failure(&name, cause(code));
    }
    for reply in &route.replies {
        responses[reply.status.as_str()] = response(reply, schemas);
    }
    operation
}

/// What the status of a code means. Codes that share a status share this.
fn cause(code: Code) -> &'static str {
    match code {
        Code::BadRequest => "A parameter or the body is malformed.",
        Code::Unauthorized => "The token is missing, unknown or revoked.",
        Code::Forbidden => "The token does not allow this, or the request comes from where it may not.",
        Code::NotAcceptable => "The Accept header lacks application/json or text/event-stream.",
        Code::WrongMediaType => "The Content-Type header is not application/json.",
        Code::Unavailable => "It cannot take utterances now.",
        Code::IdTaken => "The speaker has used this id for a different utterance.",
        Code::TooLarge => "The body or the goal is past its limit.",
        Code::Refused | Code::EvaluationFailed | Code::OverLimit => {
            "A point would have no effect, or a rule met a bad value or a limit."
        }
        Code::TooManyRequests => "The agent is past its rate, or has too many streams open.",
        Code::DiskFull => "There is no room to record it.",
        _ => OTHER_FAILURE,
    }
}

fn response(reply: &Reply, schemas: &mut SchemaGenerator) -> Json {
    let mut response = json!({"description": reply.description});
    if let Some((name, description)) = reply.header {
        response["headers"][name] = json!({"description": description, "schema": {"type": "string"}});
    }
    for content in &reply.contents {
        let (media_type, media) = match content {
            Content::Json(shape) => ("application/json", json!({"schema": shape(schemas)})),
            Content::Text(media_type) => (*media_type, json!({"schema": {"type": "string"}})),
            Content::Page(lists) => {
                let mut fields = Map::new();
                for &(name, item) in lists {
                    fields.insert(name.into(), json!({"type": "array", "items": item(schemas)}));
                }
                fields.insert("next".into(), json!({"type": ["string", "null"], "description": NEXT}));
                let names: Vec<_> = fields.keys().collect();
                ("application/json", json!({"schema": {"type": "object", "properties": fields, "required": names}}))
            }
            // OpenAPI 3.1 has no way of its own to describe the items of a stream.
            Content::Events(kinds) => {
                let kinds: Map<_, _> = kinds.iter().map(|&(kind, data)| (kind.into(), data(schemas).into())).collect();
                ("text/event-stream", json!({"schema": {"type": "string"}, "x-events": kinds}))
            }
        };
        response["content"][media_type] = media;
    }
    response
}
