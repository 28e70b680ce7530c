//! Turns, so that one agent's load does not become another's wait.
//!
//! A bearer takes a turn for each piece of work that it has the sequencer or a reader do. Light work is free. For the
//! rest it owes a pause, in proportion to the processor time that was used. A bearer that owes more than [`CREDIT`]
//! waits, but only while some other bearer that owes little is using the service. So a service with one busy client
//! runs at full speed, and nothing is ever refused here: the clock decides only who waits.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::locks::locked;

/// A bearer may owe this much without waiting.
const CREDIT: Duration = Duration::from_secs(1);
/// The most that one piece of work adds to a debt.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A quiet bearer counts as present for this long after each call.
const PRESENCE: Duration = Duration::from_millis(500);
/// What a call owes for having had to queue behind its own bearer's.
const QUEUEING: Duration = Duration::from_millis(2);
/// Bodies up to this long are parsed for nothing.
const FREE_BYTES: usize = 4096;
const PAUSE_PER_BYTE: Duration = Duration::from_nanos(200);
/// A bearer has this many places for each kind of work, and a call takes one or more of them.
const PLACES: u32 = 64;
const POINTS_IN_A_PLACE: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) enum Work {
    /// Every other speaker waits for it, and each replica does it again.
    Post,
    /// It takes one replica and one processor.
    Read,
}

impl Work {
    fn pause(self, used: Duration) -> Duration {
        // An unoptimised build is about this much slower, and should find the same calls light.
        let used = used / if cfg!(debug_assertions) { 20 } else { 1 };
        match self {
            Self::Post => used.saturating_sub(Duration::from_micros(300)) * 200,
            Self::Read => used.saturating_sub(Duration::from_millis(1)) * 10,
        }
    }

    /// How many calls of this kind one bearer may have under way.
    fn at_once(self, has_company: bool, is_quiet: bool) -> u32 {
        match (self, has_company, is_quiet) {
            (_, true, false) => 1,
            (Self::Read, ..) | (Self::Post, false, false) => 2,
            (Self::Post, true, true) => 4,
            (Self::Post, false, true) => PLACES,
        }
    }
}

/// The last two quiet bearers to be served, latest first, and when. Of two, one is not the bearer who is asking.
#[derive(Debug, Default)]
pub(super) struct Company(Mutex<[Option<(usize, Instant)>; 2]>);

/// What one bearer has under way, and what it owes.
#[derive(Debug)]
pub(super) struct Pace {
    number: usize,
    /// `None` if nobody is made to wait for anyone else.
    company: Option<Arc<Company>>,
    /// One for each kind of [`Work`].
    places: [Arc<Semaphore>; 2],
    paid_by: Mutex<Instant>,
}

impl Pace {
    /// No two bearers may have the same number.
    pub fn new(number: usize, company: Option<Arc<Company>>) -> Self {
        let places = [(); 2].map(|()| Arc::new(Semaphore::new(PLACES as usize)));
        Self { number, company, places, paid_by: Mutex::new(Instant::now()) }
    }

    /// Work is paid for only afterwards, so a post of many `points` takes more places: few are let in on credit.
    pub async fn turn(self: Arc<Self>, work: Work, points: usize) -> Turn {
        let (now, places) = (Instant::now(), &self.places[work as usize]);
        let has_company = self.company_until().is_some_and(|until| until > now);
        let wanted = PLACES / work.at_once(has_company, self.company.is_none() || self.is_quiet(now));
        let wanted = wanted.max((points / POINTS_IN_A_PLACE).min(PLACES as usize) as u32);
        if has_company && places.available_permits() < wanted as usize {
            self.owe(QUEUEING, now);
        }
        let _places = Arc::clone(places).acquire_many_owned(wanted).await.ok();
        self.pause().await;
        Turn(Some(Arc::new(Taken { pace: self, work, _places })))
    }

    /// Parsing comes before a turn, on the threads that talk to every client.
    pub async fn before_parsing(&self, bytes: usize) {
        if bytes > FREE_BYTES {
            self.pause().await;
            self.owe(PAUSE_PER_BYTE * u32::try_from(bytes).unwrap_or(u32::MAX), Instant::now());
        }
    }

    async fn pause(&self) {
        while let Some(wait) = self.wait(Instant::now()) {
            tokio::time::sleep(wait).await;
        }
    }

    /// How long it has to wait as things stand.
    fn wait(&self, now: Instant) -> Option<Duration> {
        let owed = self.debt(now).saturating_sub(CREDIT);
        Some(owed.min(self.company_until()?.saturating_duration_since(now))).filter(|wait| !wait.is_zero())
    }

    fn debt(&self, now: Instant) -> Duration {
        locked(&self.paid_by).saturating_duration_since(now)
    }

    fn is_quiet(&self, now: Instant) -> bool {
        self.debt(now) < CREDIT / 2
    }

    fn company_until(&self) -> Option<Instant> {
        let latest = *locked(&self.company.as_ref()?.0);
        latest.into_iter().flatten().find(|(number, _)| *number != self.number).map(|(_, seen)| seen + PRESENCE)
    }

    /// Work that kept nobody waiting does not pile up: with no company, only the last of it is owed for.
    fn owe(&self, pause: Duration, now: Instant) {
        let has_company = self.company_until().is_some_and(|until| until > now);
        let most_carried = if has_company { CREDIT + LONGEST_PAUSE } else { CREDIT };
        let paid_by = &mut *locked(&self.paid_by);
        *paid_by = (*paid_by).clamp(now, now + most_carried) + pause.min(LONGEST_PAUSE);
    }

    fn served(&self, pause: Duration, now: Instant) {
        self.owe(pause, now);
        if let Some(company) = self.company.as_ref().filter(|_| self.is_quiet(now)) {
            let latest = &mut *locked(&company.0);
            let other = latest.iter().flatten().find(|(number, _)| *number != self.number).copied();
            *latest = [Some((self.number, now)), other];
        }
    }
}

#[derive(Debug)]
struct Taken {
    pace: Arc<Pace>,
    work: Work,
    _places: Option<OwnedSemaphorePermit>,
}

/// Leave to have some work done. It goes with the work, so hanging up neither ends the turn nor saves the cost.
///
/// The default is that of a local caller, who is not paced.
#[derive(Clone, Debug, Default)]
pub(super) struct Turn(Option<Arc<Taken>>);

impl Turn {
    /// Does work on this thread, and charges the bearer for it.
    pub fn spend<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.0.is_none() {
            return work();
        }
        let (result, cost) = measured(work);
        self.charge(cost);
        result
    }

    /// Charges the bearer for work that took so much processor time.
    pub fn charge(&self, cost: Duration) {
        self.0.iter().for_each(|taken| taken.pace.served(taken.work.pause(cost), Instant::now()));
    }
}

/// Does work on this thread, and gives the processor time that it took.
pub(super) fn measured<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let (start, result) = (processor_time(), work());
    (result, processor_time().saturating_sub(start))
}

/// The time for which this thread has run. Time in which it waited is not the caller's doing.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn processor_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn processor_time() -> Duration {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_debtor_waits_only_while_a_quiet_bearer_is_there() {
        let company = Arc::<Company>::default();
        let [busy, also_busy, quiet] = [0, 1, 2].map(|number| Pace::new(number, Some(Arc::clone(&company))));
        let now = Instant::now();
        busy.served(Duration::ZERO, now);
        (0..100).for_each(|_| busy.served(CREDIT / 4, now));
        also_busy.served(CREDIT * 5, now);
        assert_eq!(busy.wait(now), None);

        quiet.served(Duration::ZERO, now);
        assert_eq!([&busy, &also_busy, &quiet].map(|it| it.wait(now)), [Some(CREDIT / 4), Some(PRESENCE), None]);
        assert_eq!(also_busy.wait(now + PRESENCE), None);
    }
}
