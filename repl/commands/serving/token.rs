//! `spondeo token`

use std::io::Write;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, Subcommand};
use spondeo::internal::{Archive, Bearer, Name, Token};

use spondeo::store::StoreError;

use super::store_file::StoreFile;
use crate::cli::output::{self, Verdict};

#[derive(Subcommand)]
pub enum Command {
    Issue(Issue),
    List(List),
    Revoke(Revoke),
}

/// Print a new token. From then on the store's service asks every caller for one
#[derive(Args)]
#[command(group = ArgGroup::new("bearer").required(true))]
pub struct Issue {
    /// The agent that it speaks as
    #[arg(group = "bearer", value_parser = NonEmptyStringValueParser::new())]
    agent: Option<String>,

    /// Make it an auditor's, which reads everything and says nothing
    #[arg(long, group = "bearer")]
    auditor: bool,

    #[command(flatten)]
    store: StoreFile,
}

/// List the tokens by their numbers. The tokens themselves are not kept
#[derive(Args)]
pub struct List {
    #[command(flatten)]
    store: StoreFile,

    /// Print one JSON object for each
    #[arg(long)]
    json: bool,
}

/// Stop tokens from working, at once
#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub struct Revoke {
    /// Every token of this agent
    #[arg(group = "which")]
    agent: Option<String>,

    /// Every auditor's token
    #[arg(long, group = "which")]
    auditor: bool,

    /// The token with this number in the list
    #[arg(long, value_name = "N", group = "which")]
    number: Option<u64>,

    /// This token
    #[arg(long, value_name = "TOKEN", group = "which")]
    token: Option<String>,

    #[command(flatten)]
    store: StoreFile,
}

impl Command {
    pub fn run(self) -> Result<Verdict> {
        let mut out = output::plain_stdout();
        match self {
            Self::Issue(Issue { agent, store, .. }) => {
                if let Err(StoreError::Missing | StoreError::NoSuchStore) = Archive::open(&store.path) {
                    output::note(format_args!("{} does not exist, so this makes a new store", store.name()));
                }
                let issued =
                    Archive::open_or_create(&store.path).and_then(|archive| archive.issue_token(bearer(agent)));
                let (token, secret) = issued.with_context(|| store.name())?;
                output::note(format_args!("{}; it cannot be shown again", described(&token)));
                writeln!(out, "{secret}")?;
            }
            Self::List(List { store, json }) => {
                for token in store.archive()?.tokens().with_context(|| store.name())? {
                    if json { output::write_json(&mut out, &token) } else { writeln!(out, "{}", described(&token)) }?;
                }
            }
            Self::Revoke(revoke) => revoke.run()?.iter().try_for_each(|token| writeln!(out, "{}", described(token)))?,
        }
        out.flush()?;
        Ok(Verdict::Fine)
    }
}

impl Revoke {
    fn run(self) -> Result<Vec<Token>> {
        let bearer = bearer(self.agent);
        let revoked = self.store.archive()?.revoke_tokens(|token| match (self.number, &self.token) {
            (Some(number), _) => token.number == number,
            (_, Some(secret)) => token.has_secret(secret.trim()),
            _ => token.bearer == bearer,
        });
        let revoked = revoked.with_context(|| self.store.name())?;
        ensure!(
            !revoked.is_empty(),
            "{} has no such token that still works: see `spondeo token list`",
            self.store.name()
        );
        Ok(revoked)
    }
}

fn bearer(agent: Option<String>) -> Bearer {
    agent.map_or(Bearer::Auditor, |agent| Bearer::Agent(agent.into()))
}

fn described(token: &Token) -> String {
    let whose = match &token.bearer {
        Bearer::Agent(agent) => format!("agent {}", Name(agent)),
        Bearer::Auditor => "auditor".to_owned(),
    };
    format!("token {}: {whose}{}", token.number, if token.is_revoked { ", revoked" } else { "" })
}
