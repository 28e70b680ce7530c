//! A network between a node and its database, which a test can break.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Working,
    /// Nothing gets through, and neither end is told. What was sent arrives once it works again.
    Silent,
    /// Whatever is sent ends its connection.
    Broken,
    /// The next `COMMIT` arrives, or does not, and then its connection ends. The link is then working, or broken.
    AtCommit { arrives: bool, stays_broken: bool },
}

#[derive(Clone)]
pub struct Link {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Link {
    pub fn to(port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let shared = link.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                for (from, to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)] {
                    let link = shared.clone();
                    std::thread::spawn(move || link.carry(from, to));
                }
            }
        });
        link
    }

    pub fn set(&self, state: State) {
        *self.state.lock().unwrap() = state;
    }

    pub fn state(&self) -> State {
        *self.state.lock().unwrap()
    }

    fn carry(&self, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = vec![0; 1 << 16];
        _ = to.set_nodelay(true);
        loop {
            let length = from.read(&mut buffer).unwrap_or(0);
            while self.state() == State::Silent {
                std::thread::sleep(Duration::from_millis(10));
            }
            let bytes = &buffer[..length];
            match self.state() {
                State::AtCommit { arrives, stays_broken } if bytes == b"Q\0\0\0\x0bCOMMIT\0" => {
                    self.set(if stays_broken { State::Broken } else { State::Working });
                    _ = from.shutdown(Shutdown::Both);
                    // The server's end stays open, as it does when a network fails.
                    _ = arrives.then(|| to.write_all(bytes));
                    return std::mem::forget(to);
                }
                state if length == 0 || state == State::Broken || to.write_all(bytes).is_err() => break,
                _ => {}
            }
        }
        _ = [from, to].map(|stream| stream.shutdown(Shutdown::Both));
    }
}
