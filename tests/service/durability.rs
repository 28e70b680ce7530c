//! What was acknowledged is never lost, and what failed leaves nothing behind.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::harness::{Answer, BINARY, Client, Site, eventually, line, skip};

/// Each client proposes and has it accepted, again and again, so an utterance that was lost would get the next refused.
fn utterance(client: usize, number: usize) -> String {
    let operation = format!("add(b{client}, a{client}, job({}))", number / 2);
    line(&match number % 2 {
        0 => format!("a{client} -> b{client} in c{client} id {number}: propose {operation}"),
        _ => format!("b{client} -> a{client} in c{client} id {number}: accept {operation}"),
    })
}

/// Checks that the store is whole, and that `run` derives from its log what the service answered and holds.
fn assert_consistent(site: &Site, service: &Client) {
    site.output(&["inspect"]);
    let log = site.output(&["export"]);
    let parsed = |text: String| text.lines().map(|it| serde_json::from_str(it).unwrap()).collect::<Vec<Value>>();
    let steps: Vec<_> = service.list("history").iter_mut().map(|it| it["step"].take()).collect();
    assert_eq!(parsed(site.pipe(&["run", "--json", "-"], &log).stdout), steps);
    let goal = "commitment(C, Among, Debtor, Creditor, Action)";
    assert_eq!(json!(parsed(site.pipe(&["query", "--json", "--log", "-", goal], &log).stdout)), service.query(goal));
}

#[test]
fn what_was_acknowledged_survives_kill_9() {
    let (site, mut random) = (Site::new(&[]), fastrand::Rng::with_seed(7));
    let mut acknowledged: Vec<Vec<String>> = vec![Vec::new(); 8];
    for _ in 0..12 {
        let (service, count, enough) = (site.serve(&[]), AtomicUsize::new(0), random.usize(1..250));
        std::thread::scope(|scope| {
            for (client, answers) in acknowledged.iter_mut().enumerate() {
                let (service, count) = (service.clone(), &count);
                // The first is a retry of what was under way at the last kill, which may or may not be there.
                scope.spawn(move || {
                    while let Ok(answer) = service.try_post("/v1/utterances", utterance(client, answers.len())) {
                        answer.ok();
                        answers.push(answer.text);
                        count.fetch_add(1, Ordering::Relaxed);
                    }
                });
            }
            eventually(|| (count.load(Ordering::Relaxed) >= enough).then_some(()));
            drop(service);
        });
    }
    let service = site.serve(&[]);
    let before = service.list("history").len();
    for (client, answers) in acknowledged.iter().enumerate() {
        for (number, first) in answers.iter().enumerate() {
            assert_eq!(&service.post("/v1/utterances", utterance(client, number)).text, first);
        }
    }
    assert_eq!(service.list("history").len(), before);
    assert_consistent(&site, &service);
}

#[test]
fn a_kill_while_the_store_is_being_made_does_no_harm() {
    for micros in (0..30_000).step_by(1500) {
        let site = Site::new(&[]);
        let mut command = Command::new(BINARY);
        command.args(["serve", "--listen", "127.0.0.1:0"]).current_dir(site.path(""));
        let mut child =
            command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(micros));
        child.kill().unwrap();
        child.wait().unwrap();
        site.serve(&[]).post("/v1/utterances", utterance(0, 0)).ok();
    }
}

/// Speaks until a write fails, checks that this changed nothing, and gives the failure and the number that it had.
fn fill(service: &Client) -> (Answer, usize) {
    let attempts = (0..10_000).map(|number| (service.post("/v1/utterances", utterance(0, number)), number));
    let (failure, count) = { attempts }.find(|(answer, _)| answer.status != 200).unwrap();
    assert!(count > 2, "{failure:?}");
    for _ in 0..3 {
        assert_eq!(service.post("/v1/utterances", utterance(0, count)).status, failure.status);
    }
    assert_eq!(service.list("history").len(), count);
    assert_eq!(service.list("proposals").len(), count % 2);
    assert_eq!(service.list("commitments").len(), count.div_ceil(2));
    assert_eq!(service.get("/health", &[]).ok()["status"], "cannot_write");
    service.get("/ready", &[]).fails(503, "unavailable");
    assert_eq!(service.post("/v1/utterances", utterance(0, count - 1)).ok()["seq"], count);
    (failure, count)
}

#[test]
fn a_file_that_may_grow_no_further_gives_an_error_and_changes_nothing() {
    let site = Site::on_file(&[]);
    let script = r#"ulimit -f 1000 && exec "$0" serve --listen 127.0.0.1:0"#;
    let service = site.start(Command::new("sh").args(["-c", script, BINARY]));
    let (failure, count) = fill(&service);
    assert!(failure.fails(500, "internal").contains("I/O error"));
    drop(service);

    let service = site.serve(&[]);
    assert_eq!(service.post("/v1/utterances", utterance(0, count)).ok()["seq"], count + 1);
    assert_consistent(&site, &service);
}

#[test]
fn a_full_disk_gives_an_error_and_the_service_carries_on_once_there_is_room() {
    let site = Site::on_file(&[("disk/keep", "")]);
    // The small disk exists only for the one process, and goes when it does.
    let on_small_disk = |script: &str| {
        let mut command = Command::new("unshare");
        let script = format!("mount -t tmpfs -o size=2m none disk && {script}");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, BINARY]).current_dir(site.path(""));
        command
    };
    if !on_small_disk("true").output().is_ok_and(|it| it.status.success()) {
        return skip("the test on a disk that is really full, because `unshare` cannot make a small one here");
    }
    let script =
        r#"head -c 1500000 /dev/zero > disk/ballast && exec "$0" serve --store disk/s.db --listen 127.0.0.1:0"#;
    let service = site.start(&mut on_small_disk(script));
    let (failure, count) = fill(&service);
    assert!(failure.fails(507, "disk_full").contains("the disk is full"));

    let disk = std::path::PathBuf::from(format!("/proc/{}/cwd/disk", service.id()));
    // It has tried the disk by itself after this long, and must not have found room.
    std::thread::sleep(std::time::Duration::from_millis(600));
    service.get("/ready", &[]).fails(503, "unavailable");
    std::fs::remove_file(disk.join("ballast")).unwrap();
    crate::harness::eventually(|| (service.get("/ready", &[]).status == 200).then_some(()));
    assert_eq!(service.post("/v1/utterances", utterance(0, count)).ok()["seq"], count + 1);
    assert_eq!(service.get("/health", &[]).ok()["status"], "ok");
    for suffix in ["", "-wal"] {
        std::fs::copy(disk.join(format!("s.db{suffix}")), site.path(&format!("spondeo.db{suffix}"))).unwrap();
    }
    assert_consistent(&site, &service);
}

#[cfg(target_os = "linux")]
#[test]
fn after_a_failed_sync_the_answer_claims_nothing_and_a_retry_is_right_either_way() {
    let Some(shim) = crate::harness::fault_shim() else { return };
    for crashes in [true, false] {
        let (site, mut command) = (Site::on_file(&[]), Command::new(BINARY));
        command.args(["serve", "--listen", "127.0.0.1:0"]).env("LD_PRELOAD", &shim).env("FAIL_SYNC_IF", "failing");
        let mut service = site.start(&mut command);
        service.post("/v1/utterances", utterance(0, 0)).ok();
        std::fs::write(site.path("failing"), "").unwrap();
        let failure = service.post("/v1/utterances", utterance(0, 1));
        assert!(failure.fails(500, "internal").contains("may or may not have been recorded"));
        if crashes {
            drop(service);
            service = site.serve(&[]);
        } else {
            // This would be refused if the acceptance were gone for good, and nobody knows that yet.
            service.post("/v1/utterances", utterance(0, 3)).fails(500, "internal");
            std::fs::remove_file(site.path("failing")).unwrap();
        }
        let retry = service.post("/v1/utterances", utterance(0, 1));
        assert_eq!((retry.ok()["seq"].as_u64(), retry.headers.contains_key("idempotent-replayed")), (Some(2), crashes));
        drop(service);
        let service = site.serve(&[]);
        assert_eq!(service.list("history").len(), 2);
        assert_consistent(&site, &service);
    }
}
