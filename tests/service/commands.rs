//! `export`, `import` and `change-rules`.

use crate::harness::Site;
use crate::speaking::{ACCEPT, PROPOSE};

const LOG: &str = r#"alice -> bob at 1 id first force request meta "{\"trace\": 1.50}": propose add(bob, alice, get_time) by 10
time 4
bob -> alice at 2 id [1, x]: accept add(bob, alice, get_time)
bob -> alice in "Zoë's": propose add(bob, alice, pay(0.10)) by 6; accept add(x, y, z)
time 7
"#;

#[test]
fn a_log_goes_through_a_store_unchanged() {
    let site = Site::new(&[("log.conv", &format!("rules ask_time\n{LOG}"))]);
    let imported = site.run(&["import", "log.conv"]);
    assert_eq!((imported.status, &*imported.stdout), (1, "3 utterances imported, with 1 violation\n"));
    let exported = site.output(&["export"]);
    assert!(
        [r#""id":"first""#, r#""meta":{"trace":1.50}"#, r#""force":"request""#].iter().all(|it| exported.contains(it))
    );
    for form in ["--json", "--quiet"] {
        let original = site.run(&["run", form, "log.conv"]).stdout;
        assert_eq!(site.pipe(&["run", form, "-"], &exported).stdout, original);
    }
    site.pipe(&["import", "-", "--store", "copy.db"], &exported.replace('\n', "\r\n"));
    assert_eq!(site.output(&["export", "--store", "copy.db"]), exported);
}

#[test]
fn an_import_is_whole_or_nothing_and_skips_what_is_there() {
    let site = Site::new(&[]);
    let numbered = |count| (0..count).map(|it| format!("a -> b id {it}: inform {it}\n")).collect::<String>();
    site.pipe(&["import", "-"], &numbered(2));
    let before = site.output(&["export"]);
    for (last, cause) in
        [("a -> b: infrom 1", "401"), ("a -> b id 0: inform other", "line 401: a has already used the id 0")]
    {
        let ran = site.pipe(&["import", "-"], &(numbered(400) + last));
        assert!(
            ran.status == 2 && ran.stderr.contains(cause) && ran.stderr.contains("nothing was imported"),
            "{ran:?}"
        );
        assert_eq!(site.output(&["export"]), before);
    }
    let ran = site.pipe(&["import", "-"], &numbered(3));
    assert_eq!(ran.stdout, "1 utterance imported, with 0 violations; 2 with the same id and content skipped\n");
}

#[test]
fn a_command_that_only_reads_makes_no_store() {
    let site = Site::on_file(&[]);
    for command in [
        &["export"][..],
        &["inspect"],
        &["backup", "copy.db"],
        &["repair-clock", "copy.db"],
        &["token", "list"],
        &["change-rules", "-r", "pfp", "--apply"],
        &["import", "none.conv"],
    ] {
        assert_eq!(site.run(command).status, 2);
    }
    assert!(!site.path("spondeo.db").exists());
}

#[test]
fn an_edited_rule_file_changes_nothing_until_the_change_is_applied() {
    let rules = |most| {
        format!("import pfp.\nviolation(P, too_dear, \"no\") :- tries_accept(P, add(_, _, pay(Sum))), Sum > {most}.\n")
    };
    let site = Site::new(&[("limit.dl", &rules(100))]);
    let service = site.serve(&["--rules", "limit.dl"]);
    [PROPOSE, ACCEPT].into_iter().for_each(|said| _ = service.say(said).ok());
    std::fs::write(site.path("limit.dl"), rules(5)).unwrap();

    let preview = site.run(&["change-rules", "--rules", "limit.dl"]);
    assert_eq!(preview.status, 1);
    for part in [
        "edited: limit.dl",
        "Sum > 5",
        "too_dear",
        "lost: commitment(main, [alice, bob], bob, alice, pay(10))",
        "1 step would differ",
    ] {
        assert!(preview.stdout.contains(part), "{part} is not in {}", preview.stdout);
    }
    drop(service);
    let refused = site.run(&["import", "-", "--rules", "limit.dl"]);
    assert!(refused.status == 2 && refused.stderr.contains("spondeo change-rules"), "{refused:?}");
    assert_eq!(site.serve(&[]).list("obligations")[0]["action"]["pay"][0], 10);

    assert!(site.output(&["change-rules", "--rules", "limit.dl", "--apply"]).contains("in force from now on"));
    std::fs::remove_file(site.path("limit.dl")).unwrap();
    let service = site.serve(&[]);
    assert_eq!(service.list("obligations")[0]["action"]["pay"][0], 10);
    service.say("alice -> bob: propose add(bob, alice, pay(9))").ok();
    assert_eq!(
        service.say("bob -> alice: accept add(bob, alice, pay(9))").json()["error"]["violations"][0]["code"],
        "too_dear"
    );
    assert_eq!(service.list("history")[1]["step"]["added"][0]["by"][0], "3");
    assert!(site.output(&["inspect"]).contains("rules from utterance 3: limit.dl"));
}

#[test]
fn the_preview_names_the_step_that_other_rules_fail_on() {
    let broken = "import pfp.\nviolation(P, odd, \"no\") :- tries_accept(P, add(_, _, Action)), Action > 1.\n";
    let site = Site::new(&[("broken.dl", broken)]);
    site.pipe(&["import", "-"], &format!("{PROPOSE}\n{ACCEPT}\n"));
    let ran = site.run(&["change-rules", "--rules", "broken.dl"]);
    assert!(ran.status == 2 && ran.stderr.contains("utterance 2 cannot be replayed"), "{ran:?}");
    assert!(!site.output(&["inspect"]).contains("broken"));
}

#[test]
fn a_backup_of_a_running_store_is_a_whole_store_that_only_its_owner_can_read() {
    use std::os::unix::fs::PermissionsExt;

    let site = Site::new(&[]);
    let (alice, service) = (site.token("alice"), site.serve(&[]));
    site.token("bob");
    service.with_token(&alice).say(PROPOSE).ok();
    site.output(&["backup", "copy.db"]);
    assert_eq!(site.path("copy.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(site.run(&["backup", "copy.db"]).stderr.contains("exists already"));
    assert_eq!(site.output(&["export", "--store", "copy.db"]), site.output(&["export"]));
    assert_eq!(site.serve(&["--store", "copy.db"]).with_token(&alice).list("proposals").len(), 1);
}

#[test]
fn a_copy_in_rollback_mode_is_run_in_wal_mode() {
    let site = Site::on_file(&[]);
    site.pipe(&["import", "-"], PROPOSE);
    let open = |name| rusqlite::Connection::open(site.path(name)).unwrap();
    let mode = || open("copy.db").query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0)).unwrap();
    open("spondeo.db").execute("VACUUM INTO ?", [site.path("copy.db").to_str()]).unwrap();
    assert_eq!(mode(), "delete");
    drop(site.serve(&["--store", "copy.db"]));
    assert_eq!(mode(), "wal");
}

#[test]
fn a_new_store_takes_nothing_from_the_wal_of_one_that_was_deleted() {
    let site = Site::on_file(&[]);
    site.serve(&[]).say(PROPOSE).ok();
    std::fs::remove_file(site.path("spondeo.db")).unwrap();
    assert!(site.path("spondeo.db-wal").exists() && site.serve(&[]).list("history").is_empty());
}
