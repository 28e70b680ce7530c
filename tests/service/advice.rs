//! Advice over HTTP.

use crate::harness::Site;

#[test]
fn a_what_if_and_a_page_of_moves_have_advice_and_a_post_has_none() {
    let site = Site::new(&[]);
    let service = site.serve(&[]);
    service.say("ann -> bob: propose add(ann, bob, pay(12))").ok();
    let lower: spondeo::Utterance = "ann -> bob: propose add(ann, bob, pay(10))".parse().unwrap();
    let tried = service.post("/v1/what-if", serde_json::to_string(&lower).unwrap()).ok();
    assert_eq!(tried["steps"][0]["advice"][0]["code"], "older_offer");
    assert!(service.say(&lower.to_string()).ok().get("advice").is_none());

    let moves = service.get("/v1/moves", &[("as", "ann")]).ok();
    let withdrawal = moves["may"].as_array().unwrap().iter().find(|it| it.get("suggested").is_some()).unwrap();
    assert_eq!(withdrawal["points"], tried["steps"][0]["advice"][0]["remedies"][0]["points"]);
    assert_eq!(service.post("/v1/utterances", withdrawal.to_string()).ok()["deleted"].as_array().unwrap().len(), 1);
}
