//! Reading the store, off the threads that talk to clients and away from the one that writes.
//!
//! A question runs on a replica of the engine. Only some of the replicas may be kept by long questions, so a quick one
//! always finds a free replica soon. The clock decides only who waits: whether a question is refused is decided by work.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Semaphore, oneshot};

use super::locks::locked;
use super::problem::{Problem, Result};
use crate::limits::Limits;
use crate::store::{Archive, Location, Replica, StoreError};

const POOL_SIZE: usize = 4;
const LONG_QUESTIONS_AT_ONCE: usize = 2;
/// A question that runs longer than this is a long one.
const QUICK: Duration = Duration::from_millis(100);

/// Things that are opened when needed and then kept. The last one used is the next, so few are ever opened.
struct Pool<T> {
    open: Box<dyn Fn() -> Result<T, StoreError> + Send + Sync>,
    idle: Mutex<Vec<T>>,
    places: Arc<Semaphore>,
}

impl<T: Send + 'static> Pool<T> {
    fn new(open: impl Fn() -> Result<T, StoreError> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self { open: Box::new(open), idle: Mutex::default(), places: Arc::new(Semaphore::new(POOL_SIZE)) })
    }

    async fn with<R: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut T) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let (pool, place) = (Arc::clone(self), Arc::clone(&self.places).acquire_owned().await);
        let running = tokio::task::spawn_blocking(move || {
            let idle = locked(&pool.idle).pop();
            let mut thing = idle.map_or_else(&pool.open, Ok).map_err(Problem::in_store)?;
            let result = work(&mut thing);
            locked(&pool.idle).push(thing);
            drop(place);
            result
        });
        running.await.map_err(Problem::internal)?
    }
}

/// Stops a question when dropped, as it is when the client hangs up.
#[derive(Default)]
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(super) struct Readers {
    archives: Arc<Pool<Archive>>,
    replicas: Arc<Pool<Replica>>,
    long_questions: Semaphore,
}

impl Readers {
    pub fn new(location: &Location, limits: Limits) -> Self {
        let (location, same_location) = (location.clone(), location.clone());
        Self {
            archives: Pool::new(move || Archive::at(&location)),
            replicas: Pool::new(move || Replica::at(&same_location, limits)),
            long_questions: Semaphore::new(LONG_QUESTIONS_AT_ONCE),
        }
    }

    /// Reads a bounded part of the log.
    pub async fn look_up<R: Send + 'static>(
        &self,
        read: impl FnOnce(&Archive) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        self.archives.with(|archive| read(archive)).await
    }

    /// Runs a question on a replica that has all that was acknowledged so far. It may be stopped and run again.
    pub async fn ask<R: Send + 'static>(
        &self,
        question: impl Fn(&mut Replica) -> Result<R> + Send + Sync + 'static,
    ) -> Result<R> {
        let (question, cancel) = (Arc::new(question), CancelOnDrop::default());
        let (start, started) = oneshot::channel();
        let mut running = std::pin::pin!(self.run(Arc::clone(&question), Arc::clone(&cancel.0), Some(start)));
        tokio::select! {
            answer = &mut running => return answer,
            () = async { _ = started.await; tokio::time::sleep(QUICK).await } => {}
        }
        if let Ok(_long) = self.long_questions.try_acquire() {
            return running.await;
        }
        drop(cancel);
        if let Ok(answer) = running.await {
            return Ok(answer);
        }
        let (_long, cancel) = (self.long_questions.acquire().await, CancelOnDrop::default());
        self.run(question, Arc::clone(&cancel.0), None).await
    }

    async fn run<R: Send + 'static>(
        &self,
        question: Arc<impl Fn(&mut Replica) -> Result<R> + Send + Sync + 'static>,
        interrupt: Arc<AtomicBool>,
        start: Option<oneshot::Sender<()>>,
    ) -> Result<R> {
        let work = move |replica: &mut Replica| {
            replica.catch_up().map_err(Problem::in_store)?;
            drop(start);
            replica.interruptibly(interrupt, |replica| question(replica))
        };
        self.replicas.with(work).await
    }
}
