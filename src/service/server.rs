//! Listening, accepting connections, and stopping.

use std::io;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Runtime;

use super::follower::Follower;
use super::http;
use super::node::Node;
use super::open_files::{self, MOST_TURNED_AWAY};
use super::operations::Service;
use super::origin::Origin;
use super::problem::Code;
use super::role::Role;
use super::sequencer::Sequencer;
use super::settings::{LONGEST_HEAD, SENDING_TIME, STACK_BYTES, Settings};
use crate::analysis::Rules;
use crate::limits::Limits;
use crate::store::{Archive, Location, Standby, Store, StoreError};

/// How long the requests under way have to finish once the service is told to stop.
const GRACE: Duration = Duration::from_secs(3);
const TIDYING_INTERVAL: Duration = Duration::from_secs(10);

/// A service could not start, or did not end well.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// Anyone who could reach that address could speak as anyone.
    #[error("without tokens the service listens only on loopback, which {0} is not: see `spondeo token issue`")]
    NeedsTokens(SocketAddr),
    /// The address could not be had.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The store could not be read.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The system would not give a thread or a signal handler.
    #[error("cannot start the service: {0}")]
    System(#[from] io::Error),
    /// The thread that writes to the store panicked.
    #[error("the service stopped because its writer failed")]
    WriterFailed,
}

/// A service that is listening, and will answer once it is [run](Server::run). It has an async runtime of its own.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    service: Arc<Service>,
    node: Node,
    role: Role,
    origins: Vec<Origin>,
    runtime: Runtime,
}

impl Server {
    /// Listens on an address, which has to be a loopback one unless the store has tokens.
    ///
    /// It raises the process's soft limit on open files, if the connections need that.
    pub fn bind(store: Store, address: SocketAddr, settings: Settings) -> Result<Self, ServeError> {
        Self::start(store.location.clone(), store.engine().limits(), address, settings, |node| {
            Ok(Role::Sequencer(Sequencer::new(store, node)?.into(), Vec::new()))
        })
    }

    /// Opens a store as [`Store::open`] does, and listens as [`Server::bind`] does.
    ///
    /// If the store is in PostgreSQL and has a writer, this becomes one more node that serves it.
    pub fn open(
        store: impl AsRef<Path>,
        rules: Option<&Rules>,
        limits: Limits,
        address: SocketAddr,
        settings: Settings,
    ) -> Result<Self, ServeError> {
        let location = Location::new(store.as_ref())?;
        match Store::open(store, rules, limits) {
            Err(StoreError::InUse) if location.is_remote() => {
                let standby = Standby::open(&location, rules, limits)?;
                Self::start(location, limits, address, settings, |node| {
                    Ok(Role::Follower(Follower::new(Some(standby), Vec::new(), node)))
                })
            }
            store => Self::bind(store?, address, settings),
        }
    }

    fn start(
        location: Location,
        limits: Limits,
        address: SocketAddr,
        mut settings: Settings,
        role: impl FnOnce(&Node) -> Result<Role, StoreError>,
    ) -> Result<Self, ServeError> {
        settings.connections = open_files::make_room_for(settings.connections);
        let (service, node) = Service::new(location, limits, settings)?;
        let role = role(&node)?;
        if !address.ip().is_loopback() && !service.gate.has_seen_tokens() {
            return Err(ServeError::NeedsTokens(address));
        }
        let runtime =
            tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
        let listener =
            runtime.block_on(async { listen(address) }).map_err(|cause| ServeError::Listen(address, cause))?;
        let (address, service) = (listener.local_addr()?, Arc::new(service));
        Ok(Self { address, listener, service, node, role, origins: Vec::new(), runtime })
    }

    /// Lets web pages from these origins call it. Those from any other are refused.
    pub fn allow_origins(&mut self, origins: impl IntoIterator<Item = Origin>) {
        self.origins.extend(origins);
    }

    /// The most connections that it takes at once: fewer than were set, if the limit on open files is too low.
    pub fn connections(&self) -> NonZeroUsize {
        self.service.settings.connections
    }

    /// Where it listens, with the port that it got if it asked for any.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether callers need a token, as they do once the store has had one.
    pub fn needs_tokens(&self) -> Result<bool, StoreError> {
        Archive::at(&self.node.location)?.has_tokens()
    }

    /// Whether it starts as the node that writes to the store, and not as a follower of another.
    pub fn is_sequencer(&self) -> bool {
        matches!(self.role, Role::Sequencer(..))
    }

    /// A function that makes [`Server::run`] finish what is under way and return.
    pub fn stopper(&self) -> impl Fn() + Send + Sync + use<> {
        let stopping = self.service.stopping.clone();
        move || stopping.cancel()
    }

    /// Makes SIGTERM and Ctrl-C stop it, for a process that does nothing else.
    pub fn handle_signals(&self) -> Result<(), ServeError> {
        let (_inside, stop) = (self.runtime.enter(), self.stopper());
        let signalled = stop_signal()?;
        self.runtime.spawn(async move {
            signalled.await;
            stop();
        });
        Ok(())
    }

    /// Serves until it is stopped, and then closes the store.
    pub fn run(self) -> Result<(), ServeError> {
        let Self { listener, service, node, role, origins, runtime, .. } = self;
        let stop_when_dropped = service.stopping.clone().drop_guard();
        let callers = runtime.handle().clone();
        let writer = std::thread::Builder::new().name("sequencer".into()).stack_size(STACK_BYTES).spawn(move || {
            let _stop = stop_when_dropped;
            role.run(&node, &callers)
        })?;
        runtime.block_on(accept(listener, service, origins.into()));
        // This drops the last hold on the service, and with it the sequencer's queue.
        drop(runtime);
        Ok(writer.join().map_err(|_| ServeError::WriterFailed)??)
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

/// The usual backlog of 128 would make some of a crowd that connects at once wait a second and try again.
fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(1024)
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    // Once this signal has a handler, a write past the limit on a file's size fails instead of ending the process.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()> + use<>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}

async fn accept(listener: TcpListener, service: Arc<Service>, origins: Arc<[Origin]>) {
    let most = service.settings.connections.get();
    let refusal = Code::Unavailable.because(format_args!("the service has its limit of {most} connections open"));
    let (routes, refusing) = (http::router(&service, &origins), Router::new().fallback(async || refusal));
    let (welcome, unwelcome) = (GracefulShutdown::new(), GracefulShutdown::new());
    let mut tidying = tokio::time::interval(TIDYING_INTERVAL);
    loop {
        tokio::select! {
            () = service.stopping.cancelled() => break,
            _ = tidying.tick() => service.tidy(),
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) if welcome.count() < most => attend(stream, &routes, true, &welcome, &service),
                Ok((stream, _)) if unwelcome.count() < MOST_TURNED_AWAY => {
                    attend(stream, &refusing, false, &unwelcome, &service);
                }
                Ok(_) => {}
                // The process may be out of descriptors until a connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }
    drop(listener);
    _ = tokio::time::timeout(GRACE, welcome.shutdown()).await;
}

fn attend(stream: TcpStream, routes: &Router, may_stay: bool, among: &GracefulShutdown, service: &Service) {
    _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(SENDING_TIME).max_buf_size(LONGEST_HEAD).keep_alive(may_stay);
    let connection = among.watch(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone())));
    let open = service.metrics.connections.clone();
    open.inc();
    tokio::spawn(async move {
        // A connection that breaks is its client's affair.
        _ = connection.await;
        open.dec();
    });
}
