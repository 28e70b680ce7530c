//! The engine as a service, over HTTP and MCP.
//!
//! ```
//! use spondeo::Limits;
//! use spondeo::service::{Server, Settings};
//! use spondeo::store::Store;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("spondeo.db");
//! let store = Store::open(&path, None, Limits::default())?;
//! let server = Server::bind(store, "127.0.0.1:0".parse()?, Settings::default())?;
//! println!("listening on {}", server.address());
//! let stop = server.stopper();
//! let running = std::thread::spawn(|| server.run());
//! stop();
//! # running.join().expect("no panic")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! One thread, the sequencer, owns the store and commits utterances in groups. Everything else reads it: queries
//! on replicas of the engine, history and events straight from the log. So no reader can hold up a speaker.
//!
//! On PostgreSQL, several nodes may serve one store. In all but one, that thread is a follower in place of a sequencer.

mod allowance;
mod caller;
mod clock;
mod draft;
mod follower;
mod gate;
mod http;
mod locks;
pub(crate) mod mcp;
mod metrics;
mod node;
mod notifier;
mod open_files;
mod operations;
mod origin;
mod pacing;
mod page;
mod problem;
mod queue;
mod readers;
mod role;
mod schemas;
mod screening;
mod sequencer;
mod server;
pub(crate) mod settings;
mod waits;

pub use origin::{Origin, OriginError};
pub use server::{ServeError, Server};
pub use settings::Settings;
