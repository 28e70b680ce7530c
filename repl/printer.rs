//! Output that is written on a thread of its own, while the engine works.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};

const BATCH_ITEMS: usize = 256;
const BATCHES_AHEAD: usize = 4;

/// Takes items to be printed in order.
pub struct Printer<T> {
    batch: Vec<T>,
    batches: SyncSender<Vec<T>>,
    /// Batches come back to be freed by the thread that allocated them, which is much the faster.
    spent: Receiver<Vec<T>>,
}

impl<T> Printer<T> {
    pub fn print(&mut self, item: T) -> io::Result<()> {
        self.batch.push(item);
        if self.batch.len() < BATCH_ITEMS { Ok(()) } else { self.flush() }
    }

    /// Has all that it was given written soon. It fails as a closed pipe does, once writing has failed.
    pub fn flush(&mut self) -> io::Result<()> {
        let mut next = self.spent.try_recv().unwrap_or_default();
        next.clear();
        self.batches.send(std::mem::replace(&mut self.batch, next)).or(Err(io::ErrorKind::BrokenPipe.into()))
    }
}

/// Lets `work` print. Gives its result, and what came of writing all that it printed.
pub fn printing<T: Send, Out: Write, R>(
    open: impl FnOnce() -> Out + Send,
    show: impl Fn(&mut Out, &T) -> io::Result<()> + Send,
    work: impl FnOnce(&mut Printer<T>) -> R,
) -> io::Result<(R, io::Result<()>)> {
    let ((send, batches), (give_back, spent)) = (mpsc::sync_channel::<Vec<T>>(BATCHES_AHEAD), mpsc::channel());
    let write = move || {
        let mut out = open();
        while let Ok(first) = batches.recv() {
            for batch in std::iter::once(first).chain(batches.try_iter()) {
                batch.iter().try_for_each(|item| show(&mut out, item))?;
                _ = give_back.send(batch);
            }
            out.flush()?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let writer = std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, write)?;
        let mut printer = Printer { batch: Vec::new(), batches: send, spent };
        let result = work(&mut printer);
        _ = printer.flush();
        drop(printer);
        Ok((result, writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })
}
