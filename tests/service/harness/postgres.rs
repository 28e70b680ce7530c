//! A PostgreSQL server of a test's own, on loopback.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::skip;

pub const PASSWORD: &str = "open-sesame";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// Dropping it stops it.
pub struct Postgres {
    folder: tempfile::TempDir,
    programs: PathBuf,
    user: Option<u32>,
    pub port: u16,
}

/// On the path, or where Debian puts them.
fn programs() -> Option<PathBuf> {
    let debian =
        Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten().map(|it| it.path().join("bin"));
    std::env::split_paths(&std::env::var_os("PATH")?).chain(debian).find(|folder| folder.join("initdb").exists())
}

impl Postgres {
    /// Starts one with these lines in its configuration. Without PostgreSQL, it says that the test is left out.
    pub fn start(settings: &str) -> Option<Self> {
        let Some(programs) = programs() else {
            skip(&format!(
                "{}, because PostgreSQL is not installed",
                std::thread::current().name().unwrap_or("a test")
            ));
            return None;
        };
        let folder = tempfile::tempdir().unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(folder.path(), user, user).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { folder, programs, user, port };
        server.write("password", PASSWORD);
        server.run(
            "initdb",
            &["-D", "data", "-U", "spondeo", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale"],
        );
        server.configure(settings);
        server.control(&["start"]);
        Some(server)
    }

    /// It takes effect at the next start.
    pub fn configure(&self, settings: &str) {
        let place = format!("listen_addresses = '127.0.0.1'\nport = {}\nunix_socket_directories = ''", self.port);
        self.write("data/postgresql.conf", &format!("{place}\nshared_buffers = 16MB\n{settings}\n"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Runs a program as the server's user, in its folder, and gives what it printed.
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let own = self.programs.join(program);
        let mut command = Command::new(if own.exists() { own } else { program.into() });
        self.user.into_iter().for_each(|user| _ = command.uid(user).gid(user));
        let output = command.args(arguments).current_dir(self.folder.path()).output().unwrap();
        let log = std::fs::read_to_string(self.path("log")).unwrap_or_default();
        assert!(output.status.success(), "{program}: {}{log}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn control(&self, arguments: &[&str]) {
        self.run("pg_ctl", &[&["-D", "data", "-l", "log", "--wait"], arguments].concat());
    }

    /// Stops it with no checkpoint. What it has not yet written to its log is lost.
    pub fn crash(&self) {
        self.control(&["stop", "--mode=immediate"]);
    }

    pub fn sql(&self, statement: &str) -> String {
        self.run("psql", &["-XAt", "-c", statement, &self.url()]).trim().to_owned()
    }

    pub fn url(&self) -> String {
        url_at(self.port)
    }
}

pub fn url_at(port: u16) -> String {
    format!("postgres://spondeo:{PASSWORD}@127.0.0.1:{port}/postgres")
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if self.path("data/postmaster.pid").exists() {
            self.crash();
        }
    }
}
