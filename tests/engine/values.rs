//! Every value prints in both forms and reads back equal.

use fastrand::Rng;
use spondeo::internal::parse_time;
use spondeo::{Number, Value};

use crate::common::engine;

const TEXTS: [&str; 17] = [
    "bob",
    "Bob",
    "",
    "true",
    "not",
    "in",
    "f",
    "count",
    "?",
    "12",
    "Zoë O'Neil",
    "代理",
    "a\"\\{b}% /*",
    "\n\t\u{1b}\u{9b}\u{202e}\u{feff}",
    "😀",
    "$serde_json::private::Number",
    "$serde_json::private::RawValue",
];
const NUMBERS: [&str; 8] = [
    "0",
    "-12.50",
    "1e30",
    "1e-60",
    "1073741824",
    "-1073741825",
    "18446744073709551616",
    "0.1234567890123456789012345",
];

fn random_value(random: &mut Rng, depth: u8) -> Value {
    let text = random.choice(TEXTS).unwrap();
    let parts = |random: &mut Rng| (0..random.u8(..4)).map(|_| random_value(random, depth - 1)).collect::<Vec<_>>();
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => random.choice([Value::Null, true.into(), false.into()]).unwrap(),
        1 => random.choice(NUMBERS).unwrap().parse::<Number>().unwrap().into(),
        2 => text.into(),
        3 => parts(random).into(),
        4 => Value::compound(text, parts(random)),
        _ => Value::record(parts(random).into_iter().map(|field| (random.choice(TEXTS).unwrap(), field))),
    }
}

#[test]
fn values_read_back_from_text_from_json_and_from_the_engine() {
    let (mut random, mut engine) = (Rng::with_seed(7), engine(""));
    for _ in 0..3000 {
        let value = random_value(&mut random, 3);
        let (text, json) = (value.to_string(), serde_json::to_string(&value).unwrap());
        assert!(!text.contains(char::is_control), "{text:?}");
        assert_eq!(text.parse::<Value>().unwrap(), value, "{text}");
        assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), value, "{json}");
        assert_eq!(engine.query(&format!("X = {text}")).unwrap().to_rows(), [[value]], "{text}");
    }
}

#[test]
fn spellings_of_one_value_are_equal() {
    for (text, json) in [
        ("bob", r#""bob""#),
        ("'bob'", r#""b\u006fb""#),
        (r#""\ud83d\ude00""#, r#""😀""#),
        ("3", "3.000"),
        ("0", "-0.0e999"),
        ("{items: [a, b]}", r#"{"items": ["a", "b"]}"#),
        ("items(a, b)", r#"{"items": ["a", "b"]}"#),
        ("{b: 1, a: [2]}", r#"{"a": [2], "b": 1}"#),
        (r#""f(x)""#, r#""f(x)""#),
    ] {
        assert_eq!(text.parse::<Value>().unwrap(), serde_json::from_str::<Value>(json).unwrap());
    }
}

#[test]
fn a_short_decimal_is_the_number_that_its_exponent_form_is() {
    let mut random = Rng::with_seed(3);
    for _ in 0..5000 {
        let sign = random.choice(["", "-"]).unwrap();
        let mut digits = || (0..random.u8(1..12)).map(|_| random.choice(['0', '0', '9', '4']).unwrap()).collect();
        let (whole, fraction): (String, String) = (digits(), digits());
        let scaled: Number = format!("{sign}{whole}{fraction}e-{}", fraction.len()).parse().unwrap();
        let plain: Number = format!("{sign}{whole}.{fraction}").parse().unwrap();
        assert_eq!((plain.to_string(), plain), (scaled.to_string(), scaled));
    }
}

#[test]
fn a_number_that_cannot_be_held_is_an_error() {
    for json in ["1e40", "1e-61", "1e999999999999", &"9".repeat(100_000), r#"{"a": 1, "a": 2}"#] {
        assert!(serde_json::from_str::<Value>(json).is_err(), "{json:.20}");
    }
}

#[test]
fn times_are_exact_unix_seconds() {
    assert_eq!(parse_time("1970-01-01T01:00:00.25+01:00").unwrap().to_string(), "0.25");
    assert_eq!(parse_time("2030-01-31T12:00:00Z").unwrap(), 1_896_091_200.into());
    assert!(parse_time("2030-01-31T12:00:00").is_err());
}
