//! The HTTP interface. Every request passes the same checks here, and then goes to its route's handler.

mod call;
mod conversations;
mod cors;
mod describing;
mod events;
mod explaining;
mod goal;
mod lists;
mod monitoring;
mod openapi;
mod pages;
mod parameter;
mod route;
mod routes;
mod speaking;

use std::sync::Arc;
use std::time::Instant;

use axum::extract::Request;
use axum::http::header::{ALLOW, CACHE_CONTROL, CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, Method};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing};

pub(super) use self::call::Call;
use self::route::{Handler, Route};
use self::routes::ROUTES;
use super::operations::Service;
use super::origin::{self, Origin};
use super::problem::{Code, ErrorBody, Problem, Result};

pub(super) fn router(service: &Arc<Service>, origins: &Arc<[Origin]>) -> Router {
    let handler = |route: Option<&'static Route>| {
        let (service, origins) = (Arc::clone(service), Arc::clone(origins));
        move |request: Request| respond(service, origins, route, request)
    };
    let add = |router: Router, route: &'static Route| router.route(route.path, routing::any(handler(Some(route))));
    ROUTES.iter().fold(super::page::router(), add).fallback(handler(None))
}

async fn respond(
    service: Arc<Service>,
    origins: Arc<[Origin]>,
    route: Option<&'static Route>,
    mut request: Request,
) -> Response {
    let start = Instant::now();
    let mut response = match origin::check(request.headers(), request.version(), &origins, &service.gate).await {
        Err(problem) => problem.into_response(),
        Ok(None) => dispatch(&service, route, &mut request).await.into_response(),
        Ok(Some(listed)) => match cors::preflight(&request) {
            Some(permission) => cors::share(permission, listed),
            None => cors::share(dispatch(&service, route, &mut request).await.into_response(), listed),
        },
    };
    if !call::discard(request.into_body()).await {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    service.metrics.count_request(route.map_or("unknown", |route| route.path), response.status(), start.elapsed());
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// A request that reaches a handler is taken, and an empty one is left in its place.
async fn dispatch(service: &Arc<Service>, route: Option<&'static Route>, request: &mut Request) -> Result<Response> {
    let Route { method, path, parameters, handler, .. } = route.ok_or_else(|| {
        let paths: Vec<_> = ROUTES.iter().map(|route| route.path).collect();
        let problem = Code::NotFound.because(format_args!("there is nothing at {}", request.uri().path()));
        problem.help(format!("the paths are {}", paths.join(", ")))
    })?;
    if request.method() != method && (request.method(), method) != (&Method::HEAD, &Method::GET) {
        let problem = Code::WrongMethod.because(format_args!("{path} takes {method}"));
        return Ok(([(ALLOW, method.as_str())], problem).into_response());
    }
    match handler {
        Handler::Public(handle) => handle(service),
        Handler::Guarded(handle) => {
            let caller = service.gate.admit(request.headers()).await?;
            service.allowances.count_holder(&caller)?;
            let call = Call::new(Arc::clone(service), caller.clone(), request, parameters)?;
            handle(call).await.map_err(|problem| caller.is_told(problem))
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let advice = match self.code {
            Code::Unauthorized => Some([(WWW_AUTHENTICATE, "Bearer")]),
            Code::TooManyRequests | Code::Unavailable => Some([(RETRY_AFTER, "1")]),
            _ => None,
        };
        (self.code.status(), advice, Json(ErrorBody { error: self })).into_response()
    }
}
