//! A service to test, and clients for it.

mod client;
pub mod link;
pub mod postgres;
mod schema;
mod stdio;

use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use client::{Answer, Client, line};
pub use schema::{conforms, description};
pub use stdio::StdioClient;

use crate::common::{self, Ran};

pub const BINARY: &str = env!("CARGO_BIN_EXE_spondeo");
/// Only a test that is failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

const STORE: &str = "SPONDEO_STORE";

/// A folder, and the store that commands use there.
pub struct Site(tempfile::TempDir, String);

impl Site {
    /// Its store is a file or, if `SPONDEO_TEST_POSTGRES` is the URL of a database, a new one there.
    pub fn new(files: &[(&str, &str)]) -> Self {
        match std::env::var("SPONDEO_TEST_POSTGRES") {
            Ok(url) => Self::at(format!("{url}?store=test-{}", fastrand::u64(..)), files),
            Err(_) => Self::on_file(files),
        }
    }

    /// For a test of what is particular to files.
    pub fn on_file(files: &[(&str, &str)]) -> Self {
        Self::at("spondeo.db", files)
    }

    pub fn at(store: impl Into<String>, files: &[(&str, &str)]) -> Self {
        Self(common::folder(files), store.into())
    }

    pub fn is_on_file(&self) -> bool {
        !self.1.contains("://")
    }

    /// The store's path or URL.
    pub fn store(&self) -> PathBuf {
        if self.is_on_file() { self.path(&self.1) } else { self.1.clone().into() }
    }

    /// Gives a command the folder and its store.
    pub fn enter<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.current_dir(self.0.path()).env(STORE, &self.1)
    }

    /// What the last service to start has printed on standard error.
    pub fn errors(&self) -> String {
        std::fs::read_to_string(self.path("errors")).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: &str) -> Ran {
        common::ran(self.enter(Command::new(BINARY).args(arguments)), input)
    }

    /// What a command that has to succeed prints.
    pub fn output(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.status, 0, "{ran:?}");
        ran.stdout
    }

    /// A token for an agent, or for `--auditor`.
    pub fn token(&self, bearer: &str) -> String {
        self.output(&["token", "issue", bearer]).trim().to_owned()
    }

    pub fn serve(&self, options: &[&str]) -> Service {
        self.start(Command::new(BINARY).args(["serve", "--listen", "127.0.0.1:0"]).args(options))
    }

    /// Runs a command that becomes a service, and waits until it listens.
    pub fn start(&self, command: &mut Command) -> Service {
        self.try_start(command).unwrap_or_else(|| panic!("{}", self.errors()))
    }

    pub fn try_serve(&self) -> Option<Service> {
        self.try_start(Command::new(BINARY).args(["serve", "--listen", "127.0.0.1:0"]))
    }

    fn try_start(&self, command: &mut Command) -> Option<Service> {
        let errors = std::fs::File::create(self.path("errors")).unwrap();
        let mut child = self.enter(command).stdout(Stdio::piped()).stderr(errors).spawn().unwrap();
        let mut first = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut first).unwrap();
        let url = first.trim().strip_prefix("listening on ");
        let service = Service { child, client: Client::new(url.unwrap_or_default()) };
        url.map(|_| service)
    }
}

/// A running `spondeo serve`, and a client of it with no token. Dropping it is `kill -9`.
pub struct Service {
    child: Child,
    client: Client,
}

impl Service {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.id())]).status().unwrap().success());
    }

    pub fn terminate(self) -> ExitStatus {
        self.signal("TERM");
        self.wait()
    }

    pub fn wait(mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap())
    }
}

impl Deref for Service {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Says so even where the output of tests is captured.
pub fn skip(reason: &str) {
    _ = writeln!(std::io::stderr(), "SKIPPED: {reason}");
}

/// Builds `faults.c`, to be given as `LD_PRELOAD`.
#[cfg(target_os = "linux")]
pub fn fault_shim() -> Option<tempfile::TempPath> {
    let library = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap().into_temp_path();
    let source = common::project("tests/service/harness/faults.c");
    let Ok(status) = Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source).status() else {
        skip("a test with a failing disk, because there is no C compiler");
        return None;
    };
    assert!(status.success());
    Some(library)
}
