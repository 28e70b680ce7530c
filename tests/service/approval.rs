//! What the other party can learn of an approval through the service.

use crate::harness::Site;

const MANDATE: &str = "import approval. mandate(buyer, boss, 500). cost(pay(N), N) :- to_price(pay(N)).";

#[test]
fn an_approval_leaves_no_trace_in_what_the_other_party_reads() {
    let request = "add(buyer, boss, approval(shop, add(buyer, shop, pay(900))), {optional: true, within: 60})";
    let read_by_shop = |rules: &str, needs_approval: bool| {
        let site = Site::new(&[("rules.dl", rules)]);
        let service = site.serve(&["--trust-times", "--rules", "rules.dl"]);
        service.say("shop -> buyer: propose add(buyer, shop, pay(900))").ok();
        if needs_approval {
            assert_eq!(
                service.say("buyer -> shop: accept add(buyer, shop, pay(900))").json()["error"]["code"],
                "refused"
            );
            service.say(&format!("buyer -> boss: propose {request}")).ok();
            service.say(&format!("boss -> buyer: accept {request}")).ok();
        }
        service.say("buyer -> shop: accept add(buyer, shop, pay(900))").ok();
        service.say("buyer -> shop: propose add(shop, buyer, deliver)").ok();
        let is_last = |data: &str| data.contains("deliver");
        let events = service.events(&[("as", "shop"), ("after", "0")]).map(|it| format!("{} {}", it.id, it.data));
        let mut read: Vec<_> = events.take_while(|data| !is_last(data)).collect();
        for list in ["commitments", "history"] {
            read.push(service.get(&format!("/v1/{list}"), &[("as", "shop")]).ok().to_string());
        }
        read
    };
    assert_eq!(read_by_shop(MANDATE, true), read_by_shop(&MANDATE.replace("500", "1000"), false));
}
