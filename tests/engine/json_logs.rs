//! Logs as one JSON array, and as objects over several lines.

use std::io::Read;

use spondeo::{Entry, Limits, LogError, LogReader};

fn read(text: &str) -> Result<Vec<(usize, Entry)>, LogError> {
    LogReader::new("-", text.as_bytes()).limits(Limits { line: 40, ..Limits::default() }).collect()
}

#[test]
fn each_layout_gives_the_same_entries_with_their_first_lines() {
    for (text, lines) in [
        (r#"[{"time":1},{"time":2}]"#, [1, 1]),
        ("\r\n[\r\n  {\r\n    \"time\": 1\r\n  },\r\n  {\"time\": 2}\r\n]\r\n", [3, 6]),
        ("{\n \"time\": 1\n}\n\n{\n \"time\": 2\n}", [1, 5]),
        ("{\"time\": 1}\n[]\n[{\"time\": 2}]", [1, 3]),
    ] {
        assert_eq!(read(text).unwrap(), [1, 2].map(|time| (lines[time - 1], Entry::Clock((time as i64).into()))));
    }
    assert_eq!(read(&format!("[{}{{\"time\":1}}]", "{\"time\":1},".repeat(50))).unwrap().len(), 51);
}

#[test]
fn errors_have_their_true_places() {
    for (text, line, column, words) in [
        ("[\n{\"time\": 1},\n{\n  \"time\": x\n}]", 4, 11, "expected"),
        (r#"[{"time":1},{"time":x}]"#, 1, 21, "expected"),
        ("[{\"time\": 1}\n {\"time\": 2}]", 2, 2, "`,` or `]`"),
        ("[{\"time\": 1},\n]", 2, 1, "a JSON object"),
        ("[{\"time\": 1}", 1, 13, "no closing"),
        ("{\"time\": 1}\n{\"time\": 2\n{\"time\": 3}\n", 2, 10, "cut short"),
        (&format!("[\n{{{}\"time\": 1}}]", "\n".repeat(40)), 2, 1, "`line` limit"),
    ] {
        let error = read(text).unwrap_err();
        assert_eq!((error.line, error.problem.place.as_ref().unwrap().column), (line, column), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn an_entry_is_given_before_what_follows_it_is_read() {
    struct Unready;
    impl Read for Unready {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            panic!("read too far")
        }
    }
    for start in ["[{\"time\": 1}", "{\n\"time\": 1\n}"] {
        let first = LogReader::new("-", start.as_bytes().chain(Unready)).next();
        assert_eq!(first, Some(Ok((1, Entry::Clock(1.into())))));
    }
}
