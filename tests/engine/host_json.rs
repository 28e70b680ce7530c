//! A program that depends on the crate: its own JSON parses as it would without it, and our numbers stay exact.

use serde::Deserialize;
use serde_json::{from_str, from_value, json, to_string, to_value};
use spondeo::{Engine, Meta, Number, Rules, Step, Utterance, Value};

const LONGEST: &str =
    "1234567890123456789012345678901234567891.123456789012345678901234567890123456789012345678901234567891";

fn offer(amount: &str) -> String {
    let point = format!(r#"{{"propose":{{"add":["a","b",{{"pay":[{amount}]}}]}},"reply_by":{amount}}}"#);
    format!(r#"{{"conversation":"c","time":0.5,"speaker":"a","addressee":"b","points":[{point}],"meta":[{amount}]}}"#)
}

#[derive(Debug, Deserialize, PartialEq)]
struct Flattened<T> {
    #[serde(flatten)]
    inner: T,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(untagged)]
enum Untagged<T> {
    One(T),
}

#[test]
fn the_hosts_own_json_parses_as_it_would_without_us() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Price {
        price: f64,
    }

    assert_eq!(from_str::<Flattened<Price>>(r#"{"price": 1.5}"#).unwrap().inner, Price { price: 1.5 });
    assert_eq!(from_str::<Untagged<f64>>("1.5").unwrap(), Untagged::One(1.5));
    assert_eq!(from_str::<serde_json::Value>(r#"{"b": 1.50, "a": 1}"#).unwrap().to_string(), r#"{"a":1,"b":1.5}"#);
}

#[test]
fn utterances_and_steps_keep_every_digit_as_text() {
    let utterance: Utterance = from_str(&offer(LONGEST)).unwrap();
    assert_eq!(to_string(&utterance).unwrap(), offer(LONGEST));
    assert_eq!(serde_json::from_reader::<_, Utterance>(offer(LONGEST).as_bytes()).unwrap(), utterance);
    let step = Engine::new(&Rules::load(["pfp"]).unwrap()).unwrap().apply(&utterance).unwrap();
    let json = to_string(&step).unwrap();
    assert!(json.contains(LONGEST), "{json}");
    assert_eq!(from_str::<Step>(&json).unwrap(), step);
}

#[test]
fn a_number_passes_through_a_float_whole_or_not_at_all() {
    for amount in ["12.5", "1800000000.007", "18446744073709551615"] {
        let utterance: Utterance = from_str(&offer(amount)).unwrap();
        assert_eq!(from_value::<Utterance>(to_value(&utterance).unwrap()).unwrap(), utterance);
        assert_eq!(from_str::<Flattened<Utterance>>(&offer(amount)).unwrap().inner, utterance);
        assert_eq!(from_str::<Untagged<Utterance>>(&offer(amount)).unwrap(), Untagged::One(utterance));
    }
    for digits in ["1e-60", "1e30", "0.30000000000000004", "1767225600.1234567"] {
        let number: Number = digits.parse().unwrap();
        assert_eq!(from_value::<Number>(to_value(&number).unwrap()).unwrap(), number);
    }
    assert_eq!(from_value::<Value>(json!({"pay": [0.1]})).unwrap().to_string(), "pay(0.1)");

    let long: Utterance = from_str(&offer(LONGEST)).unwrap();
    assert!(to_value(&long).unwrap_err().to_string().contains("cannot hold"));
    assert!(to_value(&long.meta).is_err());
    assert!(from_str::<Flattened<Utterance>>(&offer(LONGEST)).unwrap_err().to_string().contains("may be rounded"));
}

#[test]
fn meta_is_any_json_with_its_numbers_as_spelt() {
    let meta: Meta = r#" {"z": [1.50, -0, 1E999, {"a": []}], "k": 1, "k": "\u00e9\"", "": null} "#.parse().unwrap();
    assert_eq!(meta.to_string(), r#"{"":null,"k":"é\"","z":[1.50,-0,1e+999,{"a":[]}]}"#);
    let nested = |depth| ("[".repeat(depth) + &"]".repeat(depth)).parse::<Meta>();
    assert!(nested(127).is_ok() && nested(100_000).is_err());
    assert!(r#""\ud800""#.parse::<Meta>().is_err());
}
