//! The live page. Its files are built in and served as they are, and it calls only the public HTTP interface.
//!
//! `main.js` chooses a view by the address. A view reads what it needs and gives elements, and does so again whenever
//! `live.js` hears of a change.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::routing::get;

/// Trusted Types with no policy make the browser refuse to turn any text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($media_type:literal: $($name:literal),+) => {
        [$((concat!("/page/", $name), concat!($media_type, "; charset=utf-8"), include_str!($name))),+]
    };
}

/// They tell nothing of any store, so anyone may have them.
pub(super) fn router() -> Router {
    let scripts = files!("text/javascript": "agent.js", "api.js", "conversation.js", "dom.js", "ledger.js", "live.js",
        "main.js", "moves.js", "overview.js", "parts.js", "route.js", "rules.js", "speaking.js", "terms.js", "why.js", "words.js");
    let others = [files!("text/css": "style.css"), files!("image/svg+xml": "icon.svg")].concat();
    let index = ("/", "text/html; charset=utf-8", include_str!("index.html"));
    scripts.into_iter().chain(others).chain([index]).fold(Router::new(), |router, (path, media_type, text)| {
        let headers = [
            (CONTENT_TYPE, media_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (REFERRER_POLICY, "same-origin"),
            (CACHE_CONTROL, "no-cache"),
        ];
        router.route(path, get(async move || (headers, text)))
    })
}
