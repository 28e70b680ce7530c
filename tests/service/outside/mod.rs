//! The service with the programs that others use it through. `.ci/run` installs those, and runs these ignored tests.

mod nginx;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use crate::common::project;
use crate::harness::{BINARY, PATIENCE, Site, description};
use crate::speaking::{ACCEPT, PROPOSE};

/// What a command that has to succeed prints.
#[track_caller]
fn output(command: &mut Command) -> String {
    let ran = command.env("NO_PROXY", "*").output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let [out, errors] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(ran.status.success(), "{command:?}\n{out}\n{errors}");
    out
}

/// A program that runs until this is dropped.
struct Running(Child, Receiver<String>);

impl Running {
    fn start(command: &mut Command) -> Self {
        let started = command.env("NO_PROXY", "*").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
        let (lines, (sender, receiver)) = (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self(child, receiver)
    }

    fn line(&self) -> String {
        self.1.recv_timeout(PATIENCE).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs `npm install` in tests/service/outside"]
fn eventsource_resumes_with_no_gap_though_it_was_cut_off_before_any_news() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say(PROPOSE).ok();
    let (script, address) = (project("tests/service/outside/follow.js"), service.address().to_owned());
    let follower = Running::start(Command::new("node").arg(script).arg(format!("{}/v1/events", service.url)));
    assert_eq!(follower.line(), "start 2");
    drop(service);

    // On another port, so that the client cannot hear it as it happens.
    site.serve(&[]).say(ACCEPT).ok();
    let _service = site.start(Command::new(BINARY).args(["serve", "--listen", &address]));
    assert_eq!([follower.line(), follower.line()], ["start 2", "step 3"]);
}

#[test]
#[ignore = "needs `npm install` in tests/service/outside"]
fn a_generated_typescript_client_passes_strict_checks_and_works() {
    let (here, document) = (project("tests/service/outside"), description().to_string());
    let client = std::fs::read_to_string(here.join("client.ts")).unwrap();
    let files = [("openapi.json", &*document), ("client.ts", &client), ("package.json", r#"{"type": "module"}"#)];
    let site = Site::new(&files);
    std::os::unix::fs::symlink(here.join("node_modules"), site.path("node_modules")).unwrap();
    let run = |program: &str, arguments: &[&str]| {
        output(Command::new(here.join("node_modules/.bin").join(program)).args(arguments).current_dir(site.path("")))
    };
    run("openapi-typescript", &["openapi.json", "--output", "api.ts"]);
    run("tsc", &["--strict", "--module", "nodenext", "--target", "es2022", "client.ts"]);

    let service = site.serve(&[]);
    let script = format!("import {{agree}} from './client.js'; console.log(`${{await agree('{}')}}`)", service.url);
    let printed = output(Command::new("node").args(["--input-type=module", "-e", &script]).current_dir(site.path("")));
    assert_eq!(printed, "refused,bob owes alice\n");
}

#[test]
#[ignore = "needs `npm install` in tests/service/outside"]
fn the_official_typescript_client_of_mcp_carries_a_freight_deal_to_payment() {
    let here = project("tests/service/outside");
    let script = std::fs::read_to_string(here.join("freight.ts")).unwrap();
    let site = Site::new(&[("freight.ts", &script), ("package.json", r#"{"type": "module"}"#)]);
    std::os::unix::fs::symlink(here.join("node_modules"), site.path("node_modules")).unwrap();
    let options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "freight.ts"];
    output(Command::new(here.join("node_modules/.bin/tsc")).args(options).current_dir(site.path("")));
    let service = site.serve(&["--rules", project("examples/freight/freight.dl").to_str().unwrap()]);
    output(Command::new("node").args(["freight.js", &service.url]).current_dir(site.path("")));
    assert_eq!(service.query("outcome(l1, _, shipper, ace, pay(l1, 2400), Outcome, _)")[0]["Outcome"], "done");
}

#[test]
#[ignore = "needs the Python package `mcp`"]
fn a_contract_net_over_mcp_keeps_to_its_calls_and_bytes() {
    let site = Site::new(&[]);
    let service = site.serve(&["--rules", "contract_net"]);
    output(Command::new("python3").arg(project("tests/service/outside/contract_net.py")).arg(&service.url));
    assert_eq!(service.list("commitments").len(), 0);
}

#[test]
#[ignore = "needs schemathesis"]
fn schemathesis_finds_no_server_error_and_no_mismatch() {
    let site = Site::new(&[]);
    let service = site.serve(&["--trust-times"]);
    service.say(PROPOSE).ok();
    let mut command = Command::new("schemathesis");
    command.args(["run", &format!("{}/openapi.json", service.url), "--seed", "1", "--max-examples", "25"]);
    // A stream never ends, and no schema can say which strings are goals, cursors or tokens.
    command.args(["--exclude-path", "/v1/events", "--checks", "all", "--exclude-checks", "positive_data_acceptance"]);
    command.args(["--generation-with-security-parameters", "false", "--generation-database", "none"]);
    output(command.args(["--phases", "coverage,fuzzing", "--no-color"]).current_dir(site.path("")));
    assert!(service.list("history").len() > 1, "none of its utterances was recorded");
}
