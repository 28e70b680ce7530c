//! One path of the interface: its handler, what it takes and what it answers.

use axum::http::{Method, StatusCode};
use axum::response::Response;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::call::Call;
use super::parameter::Parameter;
use crate::service::operations::Service;
use crate::service::problem::{Code, Result};

/// Gives the schema of a type, and adds those that it refers to to the generator.
pub(super) type Shape = fn(&mut SchemaGenerator) -> Schema;

pub(super) fn shape<T: JsonSchema>() -> Shape {
    SchemaGenerator::subschema_for::<T>
}

pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    /// What a generated client calls it.
    pub name: &'static str,
    pub summary: &'static str,
    pub handler: Handler,
    pub parameters: Vec<Parameter>,
    /// A header that it reads, with a description.
    pub request_header: Option<(&'static str, &'static str)>,
    pub body: Option<Shape>,
    pub replies: Vec<Reply>,
    /// How it can fail, besides the ways that any path can.
    pub failures: Vec<Code>,
}

pub(super) enum Handler {
    /// It tells nothing of any conversation, and needs no token.
    Public(fn(&Service) -> Result<Response>),
    Guarded(Box<dyn Fn(Call) -> BoxFuture<'static, Result<Response>> + Send + Sync>),
}

/// What a route answers with one status.
pub(super) struct Reply {
    pub status: StatusCode,
    pub description: &'static str,
    pub contents: Vec<Content>,
    /// A header that it may have, with a description.
    pub header: Option<(&'static str, &'static str)>,
}

pub(super) enum Content {
    Json(Shape),
    /// A JSON object with these lists, each with the shape of an item, and `next`.
    Page(Vec<(&'static str, Shape)>),
    /// Text of this media type.
    Text(&'static str),
    /// Server-sent events of these kinds, each with the shape of its data.
    Events(Vec<(&'static str, Shape)>),
}

impl Reply {
    pub fn ok(description: &'static str, contents: impl Into<Vec<Content>>) -> Self {
        Self { status: StatusCode::OK, description, contents: contents.into(), header: None }
    }
}

impl Route {
    fn new(method: Method, path: &'static str, name: &'static str, summary: &'static str, handler: Handler) -> Self {
        let (parameters, replies, failures) = Default::default();
        Self { method, path, name, summary, handler, parameters, request_header: None, body: None, replies, failures }
    }

    pub fn public(
        path: &'static str,
        name: &'static str,
        handle: fn(&Service) -> Result<Response>,
        summary: &'static str,
    ) -> Self {
        Self::new(Method::GET, path, name, summary, Handler::Public(handle))
    }

    pub fn get<F: Future<Output = Result<Response>> + Send + 'static>(
        path: &'static str,
        name: &'static str,
        handle: fn(Call) -> F,
        summary: &'static str,
    ) -> Self {
        Self::new(Method::GET, path, name, summary, Handler::Guarded(Box::new(move |call| handle(call).boxed())))
    }

    pub fn post<F: Future<Output = Result<Response>> + Send + 'static>(
        path: &'static str,
        name: &'static str,
        handle: fn(Call) -> F,
        summary: &'static str,
    ) -> Self {
        Self { method: Method::POST, ..Self::get(path, name, handle, summary) }
    }

    /// It reads JSON of this type.
    pub fn body<T: JsonSchema>(self) -> Self {
        Self { body: Some(shape::<T>()), ..self }.fails(&[Code::TooLarge])
    }

    pub fn takes(mut self, parameters: &[Parameter]) -> Self {
        self.parameters.extend(parameters);
        self
    }

    pub fn reads_header(self, name: &'static str, description: &'static str) -> Self {
        Self { request_header: Some((name, description)), ..self }
    }

    pub fn replies(mut self, reply: Reply) -> Self {
        self.replies.push(reply);
        self
    }

    /// It succeeds with JSON of this type.
    pub fn gives<T: JsonSchema>(self, description: &'static str) -> Self {
        self.replies(Reply::ok(description, [Content::Json(shape::<T>())]))
    }

    /// It succeeds with a page of one list, whose items are of this type.
    pub fn lists<T: JsonSchema>(self, list: &'static str) -> Self {
        self.replies(Reply::ok("A page.", [Content::Page(vec![(list, shape::<T>())])])).fails(&[Code::OverLimit])
    }

    pub fn fails(mut self, codes: &[Code]) -> Self {
        self.failures.extend(codes);
        self
    }
}
