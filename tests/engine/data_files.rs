//! Facts from CSV, TSV and JSON Lines, as people save them.

use spondeo::explain::Depth;
use spondeo::{Diagnostics, Engine, Loader, Rules};

const COLUMNS: &str = "Item: text, UnitPrice: number";
const CLEAN: &str = "I = \"007\", P = 12.5; I = \"Zoë, \\\"Z\\\"\", P = -3";

fn load(columns: &str, name: &str, bytes: impl AsRef<[u8]>) -> Result<Rules, Diagnostics> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    std::fs::write(folder.path().join("p.dl"), format!("load price({columns}) from \"{name}\".")).unwrap();
    Rules::load([folder.path().join("p.dl")])
}

fn rows(rules: &Rules) -> String {
    Engine::new(rules).unwrap().query("price(I, P)").unwrap().to_string().trim().replace('\n', "; ")
}

fn problem(columns: &str, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let first = load(columns, name, bytes).unwrap_err().0.remove(0);
    let place = first.place.unwrap();
    format!("{}:{} {} ({})", place.line, place.column, first.message, first.help.unwrap_or_default())
}

#[test]
fn files_as_spreadsheets_save_them_give_the_same_rows() {
    let clean = "item,unit_price\n007,12.50\n\"Zoë, \"\"Z\"\"\",-3\n";
    let in_utf_16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("a.csv", clean.into()),
        ("a.CSV", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into()),
        ("a.csv", clean.replace('\n', "\r").trim_end().into()),
        ("a.csv", format!("Prices, 2030\n\n{}\n,,\n", clean.replace('\n', ",,\n")).into()),
        ("a.csv", "sep=;\nUnit Price;Note;ITEM\n12,5;;007\n-3;\"a\nb\";\"Zoë, \"\"Z\"\"\"\n".into()),
        ("a.csv", "item , unit price\n 007 , 1.25E+01\n\"Zoë, \"\"Z\"\"\",\u{a0}-3\n".into()),
        ("a.txt", in_utf_16("Item\tUnitPrice\r\n007\t+12.5\r\nZoë, \"Z\"\t-3\r\n")),
        (
            "a.jsonl",
            "{\"item\":\"007\",\"unit_price\":12.50}\n\n{\"x\":[],\"UnitPrice\":\"-3\",\"Item\":\"Zoë, \\\"Z\\\"\"}"
                .into(),
        ),
    ] {
        let bytes: Vec<u8> = bytes;
        let loaded = load(COLUMNS, name, &bytes).unwrap_or_else(|problems| panic!("{problems}"));
        assert_eq!(rows(&loaded), CLEAN, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_repeated_row_is_one_fact() {
    let text: String = (0..300).map(|row| format!("i{},1\n", row % 100 / 2)).collect();
    let mut engine = Engine::new(&load(COLUMNS, "a.csv", format!("item,unit_price\n{text}")).unwrap()).unwrap();
    assert_eq!(engine.query("N = sum { P : price(_, P) }").unwrap().to_string(), "N = 50\n");
}

#[test]
fn every_type_is_read() {
    for (takes, cells, values) in [
        ("time", "1970-01-01 01:00:00+01:00\nb,5", "0; I = b, P = 5"),
        ("duration", "1h30m", "5400"),
        ("boolean", "TRUE\nb,no", "true; I = b, P = false"),
        ("json", "\"{\"\"f\"\": [1]}\"", "f(1)"),
        ("number or null", "\nb\nc,null", "null; I = b, P = null; I = c, P = null"),
        ("text", "\" x \"\nb,", "\" x \"; I = b, P = \"\""),
    ] {
        let rules = load(&format!("I: text, \"#\": {takes}"), "a.csv", format!("i,#\na,{cells}")).unwrap();
        assert_eq!(rows(&rules), format!("I = a, P = {values}"), "{takes}");
    }
}

#[test]
fn an_error_names_the_row_the_column_and_the_cause() {
    for (text, wanted) in [
        ("item,unit_price\n\"a\nb\",1\n\nc,$5\n", "5:3 row 4, column `UnitPrice`: \"$5\" is not a number"),
        ("item,unit_price\na,\"1,000\"\n", "a comma may be a decimal mark"),
        ("item;unit_price\na;1.000\n", "may have a decimal mark or a separator of thousands"),
        ("item,unit_price\na,1,000\n", "2:1 row 2 has more cells than the header"),
        ("item,unit_price\na,\n", "it is empty (if that is allowed, write `UnitPrice: number or null`)"),
        ("unit_price,item\n1\n", "row 2, column `Item`: the row ends before it"),
        ("unit_price,item\n1,\"a\n2,b\n", "row 2 opens a quote that it does not close"),
        ("unit_price,item\n1, \"a\"\n", "a space before its quote"),
        ("item\tunit_price\n\"Hi\" he said\t1\n", "it goes on after its closing quote"),
        ("item,unit_prise\n", "1:1 the header has no column `UnitPrice` (is it unit_prise?)"),
        ("item,ITEM,unit_price\n", "the header has several columns `Item`"),
        ("", "the header has no column `Item`"),
    ] {
        let found = problem(COLUMNS, "a.csv", text);
        assert!(found.contains(wanted), "{text:?} gives {found}");
    }
    assert!(problem("T: time", "a.csv", "t\n1/3/2030\n").contains("`@parse_time`"));
    assert!(problem(COLUMNS, "a.csv", b"item,unit_price\nZo\xeb,1\n").starts_with("2:3 cannot read"));
    assert!(problem(COLUMNS, "a.xlsx", "PK").contains("CSV UTF-8"));
    assert!(problem(COLUMNS, "a.jsonl", "\n{\"item\": 7}").contains("row 2, column `Item`: it is a number"));
    assert!(problem(COLUMNS, "a.jsonl", "[\n").contains("row 1 is not one JSON object"));
}

#[test]
fn saved_rules_have_their_data_and_explanations_cite_its_rows() {
    let files = load(COLUMNS, "a.csv", "item,unit_price\nbolt,1\n\nnut,2\n").unwrap().files();
    let rules = files.iter().rev().fold(Loader::new(), Loader::add_saved).finish().unwrap();
    assert_eq!(rows(&rules), "I = bolt, P = 1; I = nut, P = 2");
    let why = Engine::new(&rules).unwrap().view().why("price(nut, _)", Depth::BRIEF).unwrap().to_string();
    assert!(why.trim().ends_with("a.csv:4:1"), "{why}");
    assert_eq!(Loader::new().add_saved(&files[0]).finish().unwrap_err().0[0].code, "unreadable_file");
}
