//! The REPL on a store.

use spondeo::Limits;
use spondeo::store::Store;

use crate::common::{folder, spondeo_in};
use crate::{AGREE, ASK, answer_in, last_entry};

const STORE: [&str; 2] = ["--store", "talk.db"];

#[test]
fn the_repl_and_the_library_carry_on_from_one_another() {
    let files = folder(&[]);
    answer_in(files.path(), &[&STORE[..], &["--rules", "ask_time"]].concat(), &[ASK, "time 3"]);
    let mut store = Store::open(files.path().join("talk.db"), None, Limits::default()).unwrap();
    assert_eq!(store.apply(&AGREE.parse().unwrap()).unwrap().turn, ["bob"]);

    let second = spondeo_in(files.path(), &STORE, ASK);
    assert!(second.status == 2 && second.stderr.contains("talk.db: another process is writing"), "{second:?}");
    drop(store);

    assert_eq!(answer_in(files.path(), &STORE, &["turn(_, A), now(T)"]), "A = bob, T = 3\n");
    assert!(answer_in(files.path(), &STORE, &[":why commitment(_, _, _, _, get_time)"]).contains("Policy 3"));
}

#[test]
fn nothing_changes_a_stores_past() {
    let files = folder(&[]);
    let supposed = format!(":what-if {AGREE}");
    let ran = last_entry(files.path(), &STORE, &[ASK, &supposed, ":undo", "a(1).", ":load ask_time", ":turns"]);
    assert_eq!((ran.stdout.as_str(), ran.stderr.matches("without `--store`").count()), ("bob\n", 3));
    assert_eq!(answer_in(files.path(), &STORE, &[":history"]).lines().count(), 1);
}

#[test]
fn a_transcript_may_name_the_stores_own_rules() {
    let files = folder(&[]);
    assert_eq!(answer_in(files.path(), &STORE, &["rules deals", ASK, ":turns"]), "bob\n");
    assert_eq!(last_entry(files.path(), &STORE, &["rules ask_time"]).status, 2);
}
