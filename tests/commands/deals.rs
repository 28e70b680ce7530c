//! Deals as people and programs meet them: steps, lists, handles, dates and durations.

use serde_json::{Value as Json, json};
use spondeo::internal::{Date, parse_time};
use spondeo::{Engine, Error, Filter, Number, Rules, Utterance, Value};

use crate::common::{folder, say, spondeo, spondeo_in};

const DEAL: &str = "[add(a, b, pay(9), {when: done(b, a, haul), within: 30d}), \
                    add(b, a, haul, {due: 2030-01-05T12:00:00Z})]";

fn proposed() -> (Engine, String) {
    let mut engine = Engine::new(&Rules::load(["deals"]).unwrap()).unwrap();
    say(&mut engine, &format!("a -> b at 2030-01-01T00:00:00Z: propose {DEAL}"));
    let handle = engine.view().proposals(Filter::default()).unwrap()[0].handle().to_string();
    (engine, handle)
}

fn haul(engine: &mut Engine) -> String {
    engine.view().held(Filter { agent: Some("b"), conversation: None }).unwrap()[0].handle.to_string()
}

fn utterance(line: &str) -> Utterance {
    line.parse().unwrap()
}

#[test]
fn a_handle_does_what_the_full_form_does_and_history_has_the_full_form() {
    let ((mut short, handle), (mut long, _)) = (proposed(), proposed());
    let json = json!({"speaker": "b", "addressee": "a", "points": [{"accept": handle}]});
    assert_eq!(serde_json::from_value::<Utterance>(json).unwrap(), utterance(&format!("b -> a: accept {handle}")));
    assert_eq!(say(&mut short, &format!("b -> a: accept {handle}")), say(&mut long, &format!("b -> a: accept {DEAL}")));
    let held = haul(&mut short);
    let by_handle = say(&mut short, &format!("a -> b: declare done({held})"));
    assert_eq!(by_handle, say(&mut long, "a -> b: declare done(b, a, haul)"));
    assert_eq!(by_handle[0].violations, []);
    assert_eq!(short.view().history(None).unwrap(), long.view().history(None).unwrap());
}

#[test]
fn a_handle_means_nothing_to_another_pair_or_in_another_conversation() {
    let (mut engine, handle) = proposed();
    for heading in ["c -> a", "b -> a in other"] {
        let refusal = engine.apply(&utterance(&format!("{heading}: accept {handle}")));
        assert!(matches!(refusal, Err(Error::UnknownHandle(_))), "{refusal:?}");
    }
    assert_eq!(engine.seq(), 1);
    for point in [format!("accept {}", &handle[..20]), format!("propose done({handle})"), format!("accept [{handle}]")]
    {
        assert!(format!("b -> a: {point}").parse::<Utterance>().is_err(), "{point}");
    }
}

#[test]
fn a_handle_for_terms_that_have_changed_is_refused() {
    let (mut engine, handle) = proposed();
    say(&mut engine, &format!("b -> a: accept {handle}"));
    let old = haul(&mut engine);
    let renewal = format!("[delete({old}), add(b, a, haul, {{within: 9d}})]");
    say(&mut engine, &format!("b -> a: propose {renewal}\na -> b: accept {renewal}"));
    let refusal = engine.apply(&utterance(&format!("b -> a: propose done({old})")));
    assert!(matches!(&refusal, Err(Error::OutdatedHandle { current, .. }) if current.to_string() == haul(&mut engine)));
}

#[test]
fn a_retry_with_a_handle_gets_the_first_answer() {
    let (mut engine, handle) = proposed();
    let accept = utterance(&format!("b -> a id 1: accept {handle}"));
    let accepted = engine.apply(&accept).unwrap();
    let confirm = utterance(&format!("a -> b id 1: declare done({})", haul(&mut engine)));
    let confirmed = engine.apply(&confirm).unwrap();
    assert_eq!((engine.apply(&accept).unwrap(), engine.apply(&confirm).unwrap()), (accepted, confirmed));
    let other = engine.apply(&utterance(&format!("b -> a id 1: reject {handle}")));
    assert!(matches!(other, Err(Error::IdTaken { .. })) && engine.seq() == 3, "{other:?}");
}

#[test]
fn finding_a_handle_costs_the_same_however_much_others_hold() {
    let work = [3, 100].map(|others| {
        let (mut engine, handle) = proposed();
        say(&mut engine, &format!("b -> a: accept {handle}"));
        for n in 0..others {
            say(&mut engine, &format!("a -> c{n}: propose add(a, c{n}, x)\nc{n} -> a: accept add(a, c{n}, x)"));
        }
        let claim = utterance(&format!("b -> a: propose done({})", haul(&mut engine)));
        engine.resolve(&claim).and_then(|_| engine.resolve(&claim)).unwrap();
        engine.last_work()
    });
    assert_eq!(work[0], work[1]);
}

#[test]
fn a_users_own_status_is_not_taken_for_that_of_deals() {
    let rules = "import deals. status(C, Among, D, Cr, A, mine, 7) :- commitment(C, Among, D, Cr, A).";
    let mut engine = Engine::new(&Rules::from_text(rules).unwrap()).unwrap();
    let steps = say(&mut engine, "a -> b: propose add(a, b, x, {due: 5})\nb -> a: accept add(a, b, x, {due: 5})");
    assert_eq!(steps[1].notices[0].to_string(), "active: a owes b x, due 5");
    assert_eq!(engine.view().held(Filter::default()).unwrap()[0].to_string(), "a owes b x: active, due 5");
}

#[test]
fn run_shows_a_deal_once_and_counts_a_breach_as_a_finding() {
    let (_, handle) = proposed();
    let log = format!(
        "a -> b: propose {}\nb -> a: accept {handle}\ntime 2030-01-06T00:00:00Z",
        DEAL.replace("), a", "),\n a")
    );
    let ran = spondeo(&["run", "-"], &log);
    assert_eq!((ran.status, ran.stdout.matches("add(b, a, haul").count()), (1, 1), "{}{}", ran.stdout, ran.stderr);
    for line in [
        "at 2030-01-05T12:00:00Z: haul, which b owes a, falls due",
        "   * breached: b owes a haul, due 2030-01-05T12:00:00Z",
        "2 utterances, 0 violations, 2 commitments held, 0 replies overdue, 1 breached",
    ] {
        assert!(ran.stdout.lines().any(|it| it.starts_with(line)), "{line} in {}", ran.stdout);
    }
    assert_eq!(spondeo(&["run", "-", "--quiet"], log + "\na -> b: declare done(b, a, haul)").status, 0);
    let plain = spondeo(&["run", "-", "--json"], "a -> b: propose add(a, b, x)\nb -> a: accept add(a, b, x)");
    assert!(!plain.stdout.contains("handle"), "{}", plain.stdout);
}

#[test]
fn due_lists_what_an_agent_shares_soonest_first() {
    let deal = "[add(a, b, later, {due: 90}), add(b, a, sooner, {within: 1m}), add(a, b, never)]";
    let log = format!(
        "a -> b: propose {deal}\nb -> a: accept {deal}; propose add(a, b, x) by 70\nc -> a: propose add(a, c, y) by 5"
    );
    let ran = spondeo(&["due", "b", "--json", "--log", "-"], log);
    let times: Vec<_> =
        ran.stdout.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()["due"].take()).collect();
    assert_eq!(times, [60, 70, 90], "{}", ran.stderr);
}

#[test]
fn the_repl_moves_the_clock_by_a_duration_and_saves_the_full_form() {
    let (place, (_, handle)) = (folder(&[]), proposed());
    let typed = format!("a -> b: propose {DEAL}\nb -> a: accept {handle}\n:time +1d12h\n:save talk.conv\n");
    let ran = spondeo_in(place.path(), &[], typed);
    let saved = std::fs::read_to_string(place.path().join("talk.conv")).expect(&ran.stderr);
    assert!(saved.ends_with(&format!("b -> a: accept {DEAL}\ntime 129600\n")), "{saved}");
}

#[test]
fn dates_and_durations_read_back_equal() {
    for time in ["0", "-3.5", "999999999.9", "1000000000", "1893456000.001", "253402300799.000000000001", "1e13"] {
        let time: Number = time.parse().unwrap();
        assert_eq!(Date(&time).to_string().parse::<Value>().unwrap(), time.clone().into());
        let said = utterance(&format!(
            "a -> b at {time}: propose [add(a, b, x, {{due: {time}}}), add(a, b, y, {{within: {time}}})] by {time}"
        ));
        assert_eq!([utterance(&format!("{said}")), utterance(&format!("{said:#}"))], [said.clone(), said]);
    }
    assert_eq!(Date(&parse_time("2030-01-01T01:00:00.5+01:00").unwrap()).to_string(), "2030-01-01T00:00:00.5Z");
}
