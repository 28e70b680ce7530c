//! Where a request may come from.
//!
//! A browser names the page behind a request in `Origin`, and the server that it means in `Host`. A page whose name is
//! made to resolve to this machine (DNS rebinding) has the same name in both, so no name but `localhost` is taken for
//! the service's own. The operator lists any other.

use std::net::IpAddr;
use std::str::FromStr;

use axum::http::header::{FORWARDED, HOST, ORIGIN, VIA};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Version};

use super::gate::Gate;
use super::problem::{Code, Result};
use crate::values::Name;

/// The scheme, host and port of a web page, such as `https://app.example`. Make one with `parse`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    scheme: String,
    host: String,
    port: Option<u16>,
}

/// Some text is not an [`Origin`].
#[derive(Debug, thiserror::Error)]
#[error("{} is not an origin, which is a scheme and a host with no path, as in https://app.example", Name(.0))]
pub struct OriginError(String);

impl FromStr for Origin {
    type Err = OriginError;

    fn from_str(text: &str) -> Result<Self, OriginError> {
        let lower = text.strip_suffix('/').unwrap_or(text).to_ascii_lowercase();
        let origin = lower.split_once("://").and_then(|(scheme, authority)| Self::new(scheme, authority));
        origin.ok_or_else(|| OriginError(text.into()))
    }
}

impl Origin {
    fn new(scheme: &str, authority: &str) -> Option<Self> {
        let parsed = Authority::from_str(authority).ok()?;
        let host = parsed.host();
        let port = match authority.strip_prefix(host)? {
            "" => [("http", 80), ("https", 443)].into_iter().find(|it| it.0 == scheme).map(|it| it.1),
            port => Some(port.strip_prefix(':')?.parse().ok()?),
        };
        let is_named = !scheme.is_empty() && !host.is_empty() && !host.contains('*');
        is_named.then(|| Self { scheme: scheme.into(), host: host.to_ascii_lowercase(), port })
    }

    fn address(&self) -> Option<IpAddr> {
        self.host.trim_matches(['[', ']']).parse().ok()
    }

    fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.address().is_some_and(|it| it.is_loopback())
    }

    /// Whether a page from here was served by the server that a request is for.
    fn is_own(&self, server: &Self) -> bool {
        let is_same_machine =
            (self.is_loopback() && server.is_loopback()) || (self.address().is_some() && self.host == server.host);
        is_same_machine && (&self.scheme, self.port) == (&server.scheme, server.port)
    }
}

/// Refuses a foreign page always and, with no tokens, whatever seems to come from another machine.
///
/// Gives the request's `Origin` header if it is one of those listed.
pub(super) async fn check(
    headers: &HeaderMap,
    version: Version,
    listed: &[Origin],
    gate: &Gate,
) -> Result<Option<HeaderValue>> {
    let server = headers.get(HOST).and_then(|host| Origin::new("http", host.to_str().ok()?));
    let is_local = server.as_ref().is_some_and(Origin::is_loopback);
    let sign = sign_of_proxy(headers, version).or_else(|| (!is_local).then(|| "the Host header is foreign".into()));
    if let Some(sign) = sign
        && gate.is_open().await?
    {
        let message = format_args!("without tokens this service answers only its own machine, and {sign}");
        let help = "call it directly as localhost, or issue tokens with `spondeo token issue`";
        return Err(Code::Forbidden.because(message).help(help));
    }
    let mut allowed = None;
    for header in headers.get_all(ORIGIN) {
        match header.to_str().ok().and_then(|text| text.parse::<Origin>().ok()) {
            Some(origin) if listed.contains(&origin) => allowed = Some(header.clone()),
            Some(origin) if server.as_ref().is_some_and(|server| origin.is_own(server)) => {}
            // The live page behind a proxy. A page that only borrows the service's name has no token.
            _ if headers.get("sec-fetch-site").is_some_and(|it| it == "same-origin") && !gate.is_open().await? => {}
            _ => {
                let help = "to let a web page call this service, start it with `--allow-origin` and the page's origin";
                return Err(Code::Forbidden.because("the Origin header is foreign").help(help));
            }
        }
    }
    Ok(allowed)
}

/// A proxy may rewrite `Host` to a loopback one. It need leave none of these signs, so they are only a backstop.
fn sign_of_proxy(headers: &HeaderMap, version: Version) -> Option<String> {
    if version < Version::HTTP_11 {
        return Some("HTTP/1.0 is a sign of a proxy".into());
    }
    let mut names = headers.keys();
    let name =
        names.find(|&it| it == FORWARDED || it == VIA || it == "x-real-ip" || it.as_str().starts_with("x-forwarded-"));
    name.map(|name| format!("the header {name} is a sign of a proxy"))
}
