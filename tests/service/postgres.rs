//! What is particular to a store in PostgreSQL. With `SPONDEO_TEST_POSTGRES` set to a URL, the other tests run there too.

use std::process::Command;

use spondeo::store::{Store, StoreError};
use spondeo::{Limits, Utterance};

use crate::common::ran;
use crate::harness::link::{Link, State};
use crate::harness::postgres::{PASSWORD, Postgres, url_at};
use crate::harness::{BINARY, Site, eventually, line};

const OFFER: &str = "ann -> bob id 1: propose add(bob, ann, pay(\"a\\u0000b\"))";

fn said(line: &str) -> Utterance {
    line.parse().unwrap()
}

#[test]
fn a_store_moves_there_and_back_whole() {
    let Some(server) = Postgres::start("") else { return };
    let (site, url) = (Site::on_file(&[("own.dl", "import deals. own(1).")]), server.url() + "?store=shop");
    let (ann, service) = (site.token("ann"), site.serve(&["--allow-unknown-addressees"]));
    let first = service.with_token(&ann).say(OFFER).ok();
    site.output(&["change-rules", "--rules", "own.dl", "--apply"]);
    assert!(site.run(&["move", &url]).stderr.contains("another process is writing"));
    service.terminate();

    assert!(site.output(&["move", &url]).starts_with("1 utterance moved and checked"));
    assert!(site.run(&["move", &url]).stderr.contains("?store=shop exists already"));
    site.output(&["move", "back.db", "--store", &url]);
    for store in [&url, "back.db"] {
        for command in [&["export"][..], &["inspect"], &["token", "list"]] {
            assert_eq!(site.output(&[command, &["--store", store]].concat()), site.output(command));
        }
        assert_eq!(site.serve(&["--store", store]).with_token(&ann).say(OFFER).ok(), first);
    }
    assert!(site.run(&["export", "--store", &server.url()]).stderr.contains("the database has no such store"));
}

#[test]
fn stores_of_one_database_are_apart_and_each_has_one_writer() {
    let Some(server) = Postgres::start("") else { return };
    let open = |name: &str| Store::open(server.url() + name, None, Limits::default());
    let (mut default, mut other) = (open("").unwrap(), open("?store=other").unwrap());
    assert_eq!([&mut default, &mut other].map(|store| store.apply(&said(OFFER)).unwrap().seq), [1, 1]);
    assert!(matches!(open("?store=default"), Err(StoreError::InUse)));
    assert!(!format!("{default:?}").contains(PASSWORD));
    drop(default);
    assert_eq!(open("?store=default").unwrap().engine().seq(), 1);
    assert_eq!(server.sql("SELECT string_agg(name, ' ' ORDER BY name) FROM spondeo.stores"), "default other");
}

#[test]
fn a_commit_whose_answer_is_lost_is_settled_by_the_log() {
    let Some(server) = Postgres::start("") else { return };
    let link = Link::to(server.port);
    let mut store = Store::open(url_at(link.port), None, Limits::default()).unwrap();
    for (id, (arrives, stays_broken)) in (1..).zip([(true, false), (false, false), (true, true), (false, true)]) {
        let offer = said(&format!("ann -> bob id {id}: propose add(bob, ann, pay({id}))"));
        link.set(State::AtCommit { arrives, stays_broken });
        match store.apply(&offer) {
            Ok(step) => assert_eq!((step.seq, arrives, stays_broken), (id, true, false)),
            Err(StoreError::Uncertain(_)) => assert!(stays_broken),
            Err(error) => assert!(matches!(error, StoreError::Unavailable(_)) && !arrives && !stays_broken, "{error}"),
        }
        link.set(State::Working);
        let retry = store.submit(&spondeo::store::Submission::new(offer)).unwrap();
        assert_eq!((retry.step.seq, retry.is_retry), (id, arrives));
    }
    assert_eq!(store.explore(|engine| engine.query("open(_, _, _, Op, _)")).unwrap().len(), 4);
}

#[test]
fn a_writer_that_was_cut_off_cannot_append_once_another_has_taken_over() {
    let Some(server) = Postgres::start("") else { return };
    let link = Link::to(server.port);
    let mut old = Store::open(url_at(link.port), None, Limits::default()).unwrap();
    // It is cut off within a transaction, and so holds the lock.
    let outcome = old.group(|group| {
        group.submit(&spondeo::store::Submission::new(said("old -> bob: inform 1")))?;
        link.set(State::Silent);
        let mut new = eventually(|| Store::open(server.url(), None, Limits::default()).ok());
        new.apply(&said("new -> bob: inform 1")).map(|_| link.set(State::Working))
    });
    assert!(matches!(outcome, Err(StoreError::Unavailable(_) | StoreError::Deposed)), "{outcome:?}");
    assert!(matches!(old.apply(&said("old -> bob: inform 2")), Err(StoreError::Deposed)));
    let exported = Site::at(server.url(), &[]).output(&["export"]);
    assert!(exported.contains("\"new\"") && !exported.contains("\"speaker\":\"old\""));
}

#[test]
fn settings_that_would_lose_data_are_overridden_or_refused() {
    let Some(server) = Postgres::start("synchronous_commit = off\nwal_writer_delay = 10s") else { return };
    let mut store = Store::open(server.url(), None, Limits::default()).unwrap();
    for seq in 1..=3 {
        assert_eq!(store.apply(&said("ann -> bob: inform 1")).unwrap().seq, seq);
        server.crash();
        server.control(&["start"]);
    }
    server.configure("fsync = off");
    server.control(&["restart"]);
    assert!(matches!(store.apply(&said("ann -> bob: inform 1")), Err(StoreError::NotDurable)));
}

#[test]
fn a_service_stops_if_the_database_comes_back_with_less() {
    let Some(server) = Postgres::start("") else { return };
    let lose = || server.sql("DELETE FROM spondeo.rows WHERE kind = 0 AND number > 1");
    let (link, site) = (Link::to(server.port), Site::on_file(&[]));
    // Behind a pooler, connections outlast the loss, and a read or a write has to notice it.
    for noticed_by in ["connecting", "reading", "writing"] {
        let service = site.serve(&["--store", &url_at(link.port)]);
        service.say(OFFER).ok();
        if noticed_by == "connecting" {
            link.set(State::Broken);
            eventually(|| (service.get("/ready", &[]).status == 503).then_some(()));
        }
        lose();
        link.set(State::Working);
        match noticed_by {
            "reading" => _ = service.try_get("/v1/turns", &[]).map(|it| it.fails(503, "unavailable")),
            "writing" => {
                _ = service
                    .try_post("/v1/utterances", line("ann -> bob: inform 1"))
                    .map(|it| it.fails(503, "unavailable"))
            }
            _ => {}
        }
        assert!(!service.wait().success());
        assert!(site.errors().contains("has lost records"), "{}", site.errors());
    }
}

#[test]
fn tls_and_the_usual_variables_are_honoured() {
    let Some(server) = Postgres::start("") else { return };
    let site = Site::on_file(&[]);
    let issue = |url: &str, variables: &[(&str, &str)]| {
        ran(Command::new(BINARY).args(["token", "issue", "ann", "--store", url]).envs(variables.iter().copied()), "")
    };
    assert!(issue(&server.url(), &[("PGSSLMODE", "require")]).stderr.contains("does not support TLS"));
    assert!(issue(&server.url(), &[("PGSSLMODE", "requir")]).stderr.contains("`sslmode` is"));

    for name in ["server", "other"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout data/{name}.key -out data/{name}.crt \
             -subj /CN={name} -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:false"
        );
        server.run("openssl", &request.split(' ').collect::<Vec<_>>());
        std::fs::copy(server.path(&format!("data/{name}.crt")), site.path(name)).unwrap();
    }
    server.configure("ssl = on");
    std::fs::write(server.path("data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n").unwrap();
    server.control(&["restart"]);
    let trusting =
        |name: &str, mode: &str| format!("{}?sslmode={mode}&sslrootcert={}", server.url(), site.path(name).display());
    for (url, works) in [
        (server.url(), true),
        (server.url() + "?sslmode=disable", false),
        (trusting("server", "verify-full").replace("127.0.0.1", "localhost"), true),
        (trusting("server", "verify-full"), false),
        (trusting("server", "verify-ca"), true),
        (trusting("other", "require"), false),
    ] {
        let found = issue(&url, &[]);
        assert_eq!(found.status == 0, works, "{url}: {found:?}");
    }
    let port = server.port.to_string();
    let variables = [
        ("PGHOST", "127.0.0.1"),
        ("PGPORT", &port),
        ("PGUSER", "spondeo"),
        ("PGDATABASE", "postgres"),
        ("PGPASSWORD", PASSWORD),
    ];
    assert!(issue("postgres://", &variables).stderr.starts_with("token 4"));
}

#[test]
fn no_message_shows_a_password() {
    let site = Site::on_file(&[]);
    site.token("ann");
    // A link that is broken stands for a server that is away.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let link = Link::to(silent.local_addr().unwrap().port());
    link.set(State::Broken);
    for form in [
        "postgres://u:SECRET@HOST/db",
        "postgresql://u@HOST/db?password=SECRET",
        "postgres://u@HOST/db?passwd=SECRET",
        "postgres://u:1/SECRET@HOST/db",
        "postgres://u:1?SECRET@HOST/db",
        "postgres://u:1#SECRET@HOST/db",
        "postgres://u:SECRET@SECRET@HOST/db",
        "postgres://u:SECRET",
        "postgress://u:SECRET@HOST/db",
        "postgres:/u:SECRET@HOST/db",
        "'postgres://u:SECRET@HOST/db'",
        "postgres://u@HOST/db&password=SECRET",
        "user=u password=SECRET",
    ] {
        let url = &form.replace("HOST", &format!("127.0.0.1:{}", link.port));
        let places: [&[&str]; 8] = [
            &["--store"],
            &["serve", "--store"],
            &["token", "issue", "a", "-s"],
            &["backup"],
            &["move"],
            &["import"],
            &["repair-clock"],
            &["serve"],
        ];
        for place in places {
            let found = site.run(&[place, &[url]].concat());
            assert!(found.status == 2 && !format!("{found:?}").contains("SECRET"), "{place:?} {url}: {found:?}");
        }
    }
    assert!(!Site::at("postgres://u:SECRET@HOST/db", &[]).output(&["serve", "--help"]).contains("SECRET"));
}
