//! `spondeo serve`

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::{NonZeroU32, NonZeroUsize};

use anyhow::{Context, Result};
use clap::Args;
use spondeo::internal::{DEFAULT_ADDRESS, Escaped};
use spondeo::service::{Origin, ServeError, Server, Settings};

use super::store_file::{StoreFile, named_rules};
use crate::cli::options::RuleOptions;
use crate::cli::output::{self, Verdict};
use crate::cli::render::counted;

const OWN_RULES: &str = "A rule file, or a built-in: deals, pfp, approval, ask_time, contract_net. May repeat [default: the store's own, or for a new store deals]";

/// Serve a store to agents, over HTTP and MCP. Any number of nodes can serve one that is in PostgreSQL
#[derive(Args)]
#[command(mut_arg("rules", |rules| rules.help(OWN_RULES)))]
pub struct Serve {
    #[command(flatten)]
    store: StoreFile,

    /// Where to listen; port 0 takes any that is free. Without tokens, only on loopback
    #[arg(long, value_name = "HOST:PORT", default_value_t = DEFAULT_ADDRESS, value_parser = parse_address)]
    listen: SocketAddr,

    #[command(flatten)]
    rules: RuleOptions,

    /// Take each utterance's time from its caller and move the clock only on request, as a simulation needs
    #[arg(long)]
    trust_times: bool,

    /// Let web pages from this origin call the service, as in https://app.example. May repeat
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,

    /// The longest body of a request
    #[arg(long, value_name = "BYTES", default_value_t = Settings::default().body)]
    max_body: NonZeroUsize,

    /// The most connections open at once
    #[arg(long, value_name = "N", default_value_t = Settings::default().connections)]
    max_connections: NonZeroUsize,

    /// The most requests a second from one agent
    #[arg(long, value_name = "N", default_value_t = Settings::default().rate)]
    max_rate: NonZeroU32,

    /// The most proposals that an agent may have open towards one other [default: 10000 with tokens]
    #[arg(long, value_name = "N")]
    max_open_to_one: Option<usize>,

    /// The most proposals that an agent may have open in all [default: 100000 with tokens]
    #[arg(long, value_name = "N")]
    max_open: Option<usize>,

    /// With tokens, take utterances to an agent that has never had one
    #[arg(long)]
    allow_unknown_addressees: bool,

    /// Never make an agent with heavy calls wait for the sake of others
    #[arg(long)]
    no_pacing: bool,
}

fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let addresses = text.to_socket_addrs().map_err(|cause| format!("{cause}; write it as in {DEFAULT_ADDRESS}"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that host has no address".into())
}

impl Serve {
    pub fn run(self) -> Result<Verdict> {
        let Self { trust_times: trusts_times, max_body: body, max_connections: connections, max_rate: rate, .. } = self;
        let settings = Settings {
            trusts_times,
            body,
            connections,
            rate,
            paces: !self.no_pacing,
            open_to_one: self.max_open_to_one,
            open_in_all: self.max_open,
            allows_unknown_addressees: self.allow_unknown_addressees,
        };
        let in_store = |error| match error {
            ServeError::Store(error) => anyhow::Error::from(error).context(self.store.name()),
            other => other.into(),
        };
        let (rules, limits) = (named_rules(&self.rules)?, self.rules.limits());
        let mut server =
            Server::open(&self.store.path, rules.as_ref(), limits, self.listen, settings).map_err(in_store)?;
        let archive = self.store.archive()?;
        let editions = archive.editions().with_context(|| self.store.name())?;
        let held = counted(archive.seq(None).with_context(|| self.store.name())?, "utterance", "utterances");
        drop(archive);
        server.allow_origins(self.allow_origin);
        server.handle_signals()?;
        if server.connections() < connections {
            let most = counted(server.connections(), "connection", "connections");
            output::note(format_args!("the limit on open files leaves room for only {most}; `ulimit -Hn` shows it"));
        }
        let callers = match server.needs_tokens()? {
            true => "callers need a token",
            false => "with no tokens, any program on this machine may speak as any agent",
        };
        output::note(format_args!("{} holds {held}; {callers}", Escaped(&self.store.name())));
        if !server.is_sequencer() {
            output::note("another node is the sequencer, and this one follows it");
        }
        output::note(format_args!("to watch and take part, open http://{}/ in a browser", server.address()));
        self.store.note_outdated_built_ins(&editions);
        // Whoever started the service may have stopped reading, which is no reason not to serve.
        _ = writeln!(io::stdout(), "listening on http://{}", server.address());
        server.run().map_err(in_store)?;
        Ok(Verdict::Fine)
    }
}
