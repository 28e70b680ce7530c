//! `spondeo mcp`

use anyhow::Result;
use clap::Args;
use spondeo::internal::{Bridge, DEFAULT_ADDRESS};

use crate::cli::output::Verdict;

/// Speak MCP on standard input and output, on behalf of a running service
///
/// If the service needs a token, put it in the environment as SPONDEO_TOKEN.
#[derive(Args)]
pub struct Mcp {
    /// The agent that the client is [default: the token's, or with no token the one that each call names]
    #[arg(long, short, value_name = "NAME")]
    agent: Option<String>,

    /// Where the service listens
    #[arg(long, value_name = "URL", default_value_t = format!("http://{DEFAULT_ADDRESS}"))]
    url: String,

    /// Mark every parameter as required, for a model in a strict mode. A blank then means absent
    #[arg(long)]
    strict_schemas: bool,
}

impl Mcp {
    pub fn run(self) -> Result<Verdict> {
        // An option would show the token to everyone who can list processes.
        let token = std::env::var("SPONDEO_TOKEN").ok().filter(|token| !token.is_empty());
        Bridge::new(&self.url, self.agent.as_deref(), token.as_deref())?
            .with_strict_schemas(self.strict_schemas)
            .run()?;
        Ok(Verdict::Fine)
    }
}
