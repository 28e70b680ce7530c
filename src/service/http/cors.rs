//! Tells a browser that a page from a listed origin may call the service and read its answers (CORS).

use axum::extract::Request;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_ORIGIN, ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE,
    ACCESS_CONTROL_REQUEST_HEADERS,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};

/// Answers the question that a browser asks first, with no token. GET and POST are always allowed, so it lists headers.
pub(super) fn preflight(request: &Request) -> Option<Response> {
    let headers =
        request.headers().get(ACCESS_CONTROL_REQUEST_HEADERS).filter(|_| request.method() == Method::OPTIONS)?;
    let allowed = [(ACCESS_CONTROL_ALLOW_HEADERS, headers.clone()), (ACCESS_CONTROL_MAX_AGE, 600.into())];
    Some((StatusCode::NO_CONTENT, allowed).into_response())
}

pub(super) fn share(response: Response, origin: HeaderValue) -> Response {
    let all = HeaderValue::from_static("*");
    ([(ACCESS_CONTROL_ALLOW_ORIGIN, origin), (ACCESS_CONTROL_EXPOSE_HEADERS, all)], response).into_response()
}
