//! `spondeo lsp`: the Language Server Protocol, as a skin over the library's `editor`.

mod answers;
mod files;
mod server;
mod snippets;

use anyhow::Result;
use clap::Args;
use lsp_server::Connection;

use crate::cli::output::Verdict;

/// Serve an editor, by the Language Server Protocol on standard input and output
#[derive(Args)]
pub struct Lsp {
    /// Some editors ask for standard input and output by name
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> Result<Verdict> {
        let (connection, threads) = Connection::stdio();
        let parameters = serde_json::from_value(connection.initialize(answers::capabilities())?)?;
        let was_shut_down = server::serve(&connection, &parameters)?;
        drop(connection);
        threads.join()?;
        Ok(Verdict::finding_if(!was_shut_down))
    }
}
