//! Files that are old, new, damaged or something else.

use serde_json::json;

use crate::common::project;
use crate::harness::Site;

const EXPORTED: &str = include_str!("fixtures/format_1.jsonl");

/// A copy of the store that the first release wrote. It is never made again: a new format gets a new fixture.
fn fixture() -> Site {
    let site = Site::on_file(&[]);
    std::fs::copy(project("tests/service/fixtures/format_1.db"), site.path("spondeo.db")).unwrap();
    site
}

/// The same store in the present format, and closed.
fn migrated() -> Site {
    let site = fixture();
    site.output(&["import", "-"]);
    site
}

fn tamper(site: &Site, sql: &str) {
    rusqlite::Connection::open(site.path("spondeo.db")).unwrap().execute_batch(sql).unwrap();
}

/// Checks that the service refuses the file for this cause, and leaves it as it was.
#[track_caller]
fn assert_refused(site: &Site, cause: &str) {
    let before = std::fs::read(site.path("spondeo.db")).unwrap();
    // An address that it cannot have keeps it from serving, should it take the file.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let ran = site.run(&["serve", "--listen", &taken.local_addr().unwrap().to_string()]);
    assert!(ran.status == 2 && ran.stderr.starts_with("error: spondeo.db: ") && ran.stderr.contains(cause), "{ran:?}");
    assert!(before == std::fs::read(site.path("spondeo.db")).unwrap());
}

#[test]
fn a_store_of_format_1_still_works() {
    let site = fixture();
    assert_eq!(site.output(&["export"]).split_once('\n').unwrap().1, EXPORTED);
    assert_eq!(site.output(&["token", "list"]), "token 1: agent alice\ntoken 2: agent bob, revoked\n");
    let service = site.serve(&["--trust-times"]);
    let alice =
        service.with_token(std::fs::read_to_string(project("tests/service/fixtures/format_1.token")).unwrap().trim());
    let retry = alice.post("/v1/utterances", EXPORTED.lines().next().unwrap());
    assert_eq!((retry.ok()["seq"].as_u64(), retry.headers.contains_key("idempotent-replayed")), (Some(1), true));
    let kinds: Vec<_> = alice.events(&[("after", "0")]).take(7).map(|event| event.kind).collect();
    assert_eq!(kinds, ["step", "step", "step", "turn", "overdue", "step", "turn"]);
    // Policy 5 is in the rules that the store carries, and the proposal is from after its snapshot.
    let step = alice.say("alice -> bob: accept delete(bob, alice, get_time)").ok();
    assert!(step["deleted"].as_array().unwrap().iter().any(|change| change["by"] == json!(["5"])), "{step}");
}

#[test]
fn a_second_writer_is_refused_by_any_path() {
    let site = Site::on_file(&[("log.conv", "a -> b: inform 1\n")]);
    let _service = site.serve(&[]);
    std::os::unix::fs::symlink("spondeo.db", site.path("link.db")).unwrap();
    assert_refused(&site, "another process is writing");
    let ran = site.run(&["import", "log.conv", "--store", "link.db"]);
    assert!(ran.status == 2 && ran.stderr.contains("another process is writing"), "{ran:?}");
}

#[test]
fn a_newer_format_is_refused() {
    let site = fixture();
    tamper(&site, "PRAGMA user_version = 3");
    assert_refused(&site, "format 3, which is newer");
    assert_eq!(site.run(&["export"]).status, 2);
}

#[test]
fn another_kind_of_file_is_refused() {
    assert_refused(&Site::on_file(&[("spondeo.db", EXPORTED)]), "not a Spondeo store");
    assert_refused(&Site::on_file(&[("spondeo.db", "x")]), "not a Spondeo store");
    let empty = Site::on_file(&[("spondeo.db", "")]);
    assert_refused(&empty, "this file is empty");
    assert!(empty.run(&["token", "issue", "a"]).stderr.contains("this file is empty"));
    let site = Site::on_file(&[]);
    tamper(&site, "CREATE TABLE recipes (name)");
    assert_refused(&site, "not a Spondeo store");
}

#[test]
fn a_store_whose_rows_were_changed_is_refused() {
    for sql in [
        "UPDATE records SET value = (SELECT value FROM records WHERE number = 2) WHERE number = 3",
        "UPDATE credentials SET value = (SELECT value FROM credentials WHERE number = 1)",
        "DELETE FROM postings WHERE number = 2",
        "DELETE FROM records WHERE number = 3",
        "DELETE FROM records WHERE number > 2",
        "DELETE FROM snapshot_parts",
        "DROP TABLE credentials",
    ] {
        let site = migrated();
        tamper(&site, sql);
        assert_refused(&site, "damaged");
    }
}

#[test]
fn a_store_of_format_1_whose_rows_were_changed_is_not_migrated() {
    for sql in [
        "UPDATE log SET body = replace(body, 'get_time', 'get_dime') WHERE entry = 1",
        "UPDATE rules SET files = replace(files, 'Policy', 'Police')",
        "UPDATE tokens SET is_revoked = 0",
        "UPDATE recent SET agent = 'eve' WHERE agent = 'bob'",
        "DELETE FROM recent",
        "DELETE FROM witnessed WHERE agent = 'bob' AND entry = 2",
        "DELETE FROM log WHERE entry = 2",
        "DELETE FROM log WHERE entry > 1",
        "DELETE FROM rules",
        "DROP TABLE tokens",
    ] {
        let site = fixture();
        tamper(&site, sql);
        assert_refused(&site, "damaged");
    }
}

#[test]
fn a_store_that_was_cut_short_is_refused() {
    for eighths in 1..8 {
        let site = fixture();
        let file = std::fs::File::options().write(true).open(site.path("spondeo.db")).unwrap();
        file.set_len(file.metadata().unwrap().len() * eighths / 8).unwrap();
        assert_refused(&site, "damaged");
    }
}

#[test]
fn a_flipped_bit_anywhere_is_either_refused_or_harmless() {
    use spondeo::internal::Archive;
    use spondeo::store::Store;

    let contents = |site: &Site| -> Result<_, Box<dyn std::error::Error>> {
        let store = Store::open(site.path("spondeo.db"), None, spondeo::Limits::default())?;
        let (archive, mut log) = (Archive::open(store.path())?, Vec::new());
        archive.export::<Box<dyn std::error::Error>>(&mut log)?;
        Ok((store.engine().snapshot(), log, archive.tokens()?, archive.editions()?))
    };
    let (expected, mut random) = (contents(&fixture()).unwrap(), fastrand::Rng::with_seed(1));
    let originals = [fixture(), migrated()].map(|site| std::fs::read(site.path("spondeo.db")).unwrap());
    let refusals = originals.iter().cycle().take(150).filter(|&original| {
        let used: Vec<_> = (0..original.len()).filter(|&place| original[place] != 0).collect();
        let (site, mut bytes, place) = (Site::on_file(&[]), original.clone(), used[random.usize(..used.len())]);
        bytes[place] ^= 1 << random.u8(..8);
        std::fs::write(site.path("spondeo.db"), bytes).unwrap();
        contents(&site).inspect(|found| assert!(*found == expected, "byte {place}")).is_err()
    });
    assert!(refusals.count() > 75);
}

#[test]
fn an_export_fails_if_the_end_of_the_log_is_lost() {
    let site = migrated();
    tamper(&site, "DELETE FROM records WHERE number = (SELECT max(number) FROM records)");
    let ran = site.run(&["export"]);
    assert!(
        ran.status == 2
            && ran.stderr.contains("damaged")
            && ran.stdout.lines().skip(1).take(3).eq(EXPORTED.lines().take(3)),
        "{ran:?}"
    );
}
