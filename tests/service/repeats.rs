//! What a store's engine knows from the file: the ids that were used, and what closed a proposal.

use spondeo::store::{Store, StoreError, Submission};
use spondeo::{Error, Limits, Utterance};

use crate::common::folder;
use crate::harness::{Site, line};

fn utterance(line: &str) -> Utterance {
    line.parse().unwrap()
}

#[test]
fn what_is_only_tried_on_a_store_meets_the_ids_in_its_file_and_none_is_held_in_memory() {
    let folder = folder(&[]);
    let mut store = Store::open(folder.path().join("store.db"), None, Limits::default()).unwrap();
    let proposal = utterance("ann -> bob id a1: propose add(bob, ann, sing)");
    let first = store.apply(&proposal).unwrap();
    assert_eq!(store.explore(|engine| engine.apply(&proposal)).unwrap(), first);
    let other = store.explore(|engine| engine.apply(&utterance("ann -> bob id a1: inform 1")));
    assert!(matches!(other, Err(Error::IdTaken { .. })), "{other:?}");
    assert!(!serde_json::to_string(&store.engine().snapshot()).unwrap().contains("a1"));
}

#[test]
fn a_store_says_what_closed_a_proposal() {
    let folder = folder(&[]);
    let mut store = Store::open(folder.path().join("store.db"), None, Limits::default()).unwrap();
    store.apply(&utterance("ann -> bob at 1: propose add(bob, ann, sing)")).unwrap();
    store.apply(&utterance("ann -> bob at 2: reject add(bob, ann, sing)")).unwrap();
    let refused = store.submit(&Submission::new(utterance("bob -> ann: accept add(bob, ann, sing)")));
    let Err(StoreError::Refused(violations)) = refused else { panic!("{refused:?}") };
    assert!(violations[0].message.ends_with("to accept; ann withdrew it at time 2"), "{violations:?}");
}

#[test]
fn an_agent_that_tries_a_repeat_gets_its_first_answer_in_its_own_numbering() {
    let site = Site::new(&[]);
    site.token("bob");
    let tokens = ["ann", "cy"].map(|agent| site.token(agent));
    let service = site.serve(&[]);
    let [ann, cy] = tokens.map(|token| service.with_token(&token));
    let proposal = "ann -> bob id a1: propose add(bob, ann, sing)";
    cy.say("cy -> bob: inform 1").ok();
    let first = ann.say(proposal).ok();
    ann.say("ann -> bob: inform 2").ok();
    let tried = ann.post("/v1/what-if", format!("[{}, {}]", line(proposal), line("ann -> bob: inform 3"))).ok();
    assert_eq!((&tried["steps"][0], &tried["steps"][1]["seq"]), (&first, &3.into()));
    ann.post("/v1/what-if", line("ann -> bob id a1: inform 1")).fails(409, "id_taken");
}
