//! The URL of a store in PostgreSQL. No message quotes it, since a password may be anywhere in one that is mistyped.

use std::fmt::{self, Debug, Display, Formatter};
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use crate::store::error::{Result, StoreError};

const DEFAULT_STORE: &str = "default";
const LONGEST_NAME: usize = 63;
const CONNECT_SECONDS: u64 = 5;

/// The client ignores a parameter that it does not know, which is not safe for one such as `channel_binding`.
const PARAMETERS: [&str; 15] = [
    "store",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "application_name",
    "options",
    "connect_timeout",
    "target_session_attrs",
];

#[derive(Clone)]
pub struct Url {
    pub options: PgConnectOptions,
    pub store: String,
    pub connect_timeout: Duration,
}

fn bad(what: impl Display) -> StoreError {
    StoreError::BadUrl(what.to_string())
}

impl Url {
    /// What the URL leaves out comes from the `PG*` variables and the password file.
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = || {
            bad("write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with one host, \
                 and with %40 for @, %2F for /, %3F for ? and %23 for # in a password")
        };
        let url = url::Url::parse(text).map_err(|_| malformed())?;
        if !["postgres", "postgresql"].contains(&url.scheme()) || !url.has_authority() {
            return Err(bad("it must start with postgres:// or postgresql://"));
        }
        let has_stray_sign = url.path().contains(['@', '=']) || url.query_pairs().any(|(key, _)| key.contains('@'));
        if has_stray_sign || url.fragment().is_some() || url.host_str().is_some_and(|host| host.contains(',')) {
            return Err(malformed());
        }
        if let Some(place) = url.query_pairs().position(|(key, _)| !PARAMETERS.contains(&&*key)) {
            return Err(bad(format_args!("its parameter {} is none of {}", place + 1, PARAMETERS.join(", "))));
        }
        let given = |key: &str| url.query_pairs().filter(|it| it.0 == key).last().map(|it| it.1.into_owned());
        let setting = |key, variable| given(key).or_else(|| std::env::var(variable).ok()).filter(|it| !it.is_empty());

        let store = given("store").unwrap_or_else(|| DEFAULT_STORE.into());
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-.".contains(it);
        if !(1..=LONGEST_NAME).contains(&store.len()) || !store.chars().all(is_plain) {
            return Err(bad(format_args!("a store's name has 1 to {LONGEST_NAME} letters, digits, `_`, `-` and `.`")));
        }
        let seconds = setting("connect_timeout", "PGCONNECT_TIMEOUT").map_or(Ok(0), |it| it.parse());
        let seconds = seconds.map_err(|_| bad("`connect_timeout` is a whole number of seconds"))?;
        if given("target_session_attrs").is_some_and(|it| !["any", "read-write", "primary"].contains(&&*it)) {
            return Err(bad("`target_session_attrs` must allow the primary server"));
        }
        if std::env::var("PGCHANNELBINDING").is_ok_and(|it| it == "require") {
            return Err(bad("channel binding is not supported: unset PGCHANNELBINDING, and use sslmode=verify-full"));
        }
        let mode = setting("sslmode", "PGSSLMODE").map_or(Ok(PgSslMode::Prefer), |it| it.parse());
        let mode =
            match mode.map_err(|_| bad("`sslmode` is disable, allow, prefer, require, verify-ca or verify-full"))? {
                // As in libpq.
                PgSslMode::Require if setting("sslrootcert", "PGSSLROOTCERT").is_some() => PgSslMode::VerifyCa,
                // The client would take this for `disable`.
                PgSslMode::Allow => PgSslMode::Prefer,
                mode => mode,
            };
        let mut options = PgConnectOptions::from_url(&url).map_err(|_| malformed())?.ssl_mode(mode);
        if options.get_application_name().is_none() {
            options = options.application_name("spondeo");
        }
        // PgBouncer refuses a connection that sets it.
        let options = options.extra_float_digits(None).disable_statement_logging();
        Ok(Self {
            options,
            store,
            connect_timeout: Duration::from_secs(if seconds == 0 { CONNECT_SECONDS } else { seconds }),
        })
    }
}

impl Display for Url {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (options, user) = (&self.options, self.options.get_username());
        let host = options.get_socket().map_or(options.get_host().into(), |folder| folder.to_string_lossy());
        let (host, database) = (host.replace('/', "%2F"), options.get_database().unwrap_or(user));
        write!(out, "postgres://{user}@{host}:{}/{database}", options.get_port())?;
        if self.store == DEFAULT_STORE { Ok(()) } else { write!(out, "?store={}", self.store) }
    }
}

impl Debug for Url {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}
