//! How a service runs, and the limits on those who call it.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use crate::log::open_counts::OpenLimits;

/// Where a service listens, and where a bridge looks for it, unless told otherwise.
pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7474));

/// Bytes in a request's line and headers.
pub(super) const LONGEST_HEAD: usize = 64 << 10;
/// Bytes in a goal or a question.
pub(super) const LONGEST_QUESTION: usize = 8 << 10;
/// Utterances in one what-if.
pub(super) const MOST_SUPPOSED: usize = 1000;
/// How long a client has to send a request's head, and then its body.
pub(super) const SENDING_TIME: Duration = Duration::from_secs(30);
/// Values nest deeply, and are read, printed and dropped by recursion.
pub(super) const STACK_BYTES: usize = 8 << 20;

/// How a service runs. The limits on evaluation are those that its store was opened with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Whether callers say what time it is, as in a simulation. The clock then moves only when they move it.
    pub trusts_times: bool,
    /// Bytes in the body of a request.
    pub body: NonZeroUsize,
    /// Connections open at once.
    pub connections: NonZeroUsize,
    /// Requests a second from one agent. As many may come at once.
    pub rate: NonZeroU32,
    /// Whether an agent whose calls are heavy is made to wait while others are using the service. It needs tokens.
    pub paces: bool,
    /// Proposals that an agent may have open towards one other. With `None`, 10,000 if it has a token.
    pub open_to_one: Option<usize>,
    /// Proposals that an agent may have open in all. With `None`, 100,000 if it has a token.
    pub open_in_all: Option<usize>,
    /// Whether an agent with a token may address one that has never had any.
    pub allows_unknown_addressees: bool,
}

impl Settings {
    pub(super) fn open_limits(&self, has_token: bool) -> Option<OpenLimits> {
        let usual = |limit| if has_token { limit } else { usize::MAX };
        let (to_one, in_all) = (self.open_to_one.unwrap_or(usual(10_000)), self.open_in_all.unwrap_or(usual(100_000)));
        (to_one.min(in_all) < usize::MAX).then_some(OpenLimits { to_one, in_all })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            trusts_times: false,
            body: const { NonZeroUsize::new(1 << 20).unwrap() },
            connections: const { NonZeroUsize::new(800).unwrap() },
            rate: const { NonZeroU32::new(10_000).unwrap() },
            paces: true,
            open_to_one: None,
            open_in_all: None,
            allows_unknown_addressees: false,
        }
    }
}
