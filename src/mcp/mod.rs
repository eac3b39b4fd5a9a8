//! The MCP server: the same requests as the command line, over JSON-RPC on standard input and
//! output. Each call runs in this process, on a thread of its own, so a wait blocks no other call.

mod budget;
mod client;
mod input;
mod order;
mod progress;
mod reading_order;
mod server;
mod stdio;
mod tool;
mod toolset;
mod waits;

use std::path::PathBuf;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::budget::DefaultBudget;
use self::server::ToolServer;
use crate::commands::Toolset;
use crate::core::Context;
use crate::shell;
use crate::sys;
use crate::transcript::LiveTranscript;

/// Serve MCP on standard input and output
#[derive(Debug, clap::Args)]
pub struct Serve {
    /// The sets of tools to offer, separated by commas
    #[arg(
        long,
        value_name = "SETS",
        value_delimiter = ',',
        default_value = "terminal"
    )]
    #[arg(action = clap::ArgAction::Append)]
    toolsets: Vec<Toolset>,
    /// Offer only the tools that change nothing
    #[arg(long)]
    read_only: bool,
    /// The bytes of output in a reply, log's selectors included, unless the call gives max_bytes
    #[arg(long, value_name = "BYTES")]
    max_bytes: Option<u64>,
    /// Keep a private transcript of every call in this file, without what a send types
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl Serve {
    /// Serves until the client closes our standard input.
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        if let Some(path) = shell::login_path() {
            sys::set_search_path(&path);
        }
        let create = |path: PathBuf| LiveTranscript::create(&path, context);
        let recording = self.record.map(create).transpose()?;
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder
            .enable_time()
            .max_blocking_threads(2 * waits::MAX_WAITS)
            .build()?;
        let (transport, closed) = stdio::open()?;
        let budget = DefaultBudget(self.max_bytes);
        let server = ToolServer::new(context, &self.toolsets, self.read_only, budget, recording);
        let serving = async {
            match server.serve(transport).await {
                Err(ServerInitializeError::ConnectionClosed(_)) => {}
                running => drop(running?.waiting().await?),
            }
            anyhow::Ok(())
        };
        // Without this, rmcp would give running calls five seconds to answer a client that has
        // gone.
        let outcome = runtime.block_on(async {
            tokio::select! {
                outcome = serving => outcome,
                () = closed => Ok(()),
            }
        });
        runtime.shutdown_timeout(stdio::SHUTDOWN_GRACE);
        outcome
    }
}
