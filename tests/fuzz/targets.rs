//! What must hold of any bytes that are given to each parser. The fuzzer looks for a panic in these.

use spondeo::authoring::format;
use spondeo::{Engine, Limits, Line, Loader, LogReader, RuleFile, Rules, Source};

/// Runs the target of this name.
pub fn run(target: &str, bytes: &[u8]) {
    match target {
        "rules" => rules(bytes),
        "transcripts" => lines("a.conv", bytes, |line| line.to_string()),
        "logs" => lines("a.jsonl", bytes, |line| match line {
            Line::Entry(entry) => serde_json::to_string(entry).unwrap(),
            other => panic!("a log has no line such as {other}"),
        }),
        "facts" => facts(bytes),
        other => panic!("there is no target {other}"),
    }
}

fn limits() -> Limits {
    Limits { work: 20_000, size: 10_000, ..Limits::default() }
}

/// Loads files from memory alone, and reads each relation.
fn load_and_read(files: &[(&str, &str)]) {
    let files = files.iter().map(|(name, text)| RuleFile { name: name.to_string(), text: text.to_string() });
    let rules: Rules = match files.fold(Loader::new(), |loader, file| loader.add_saved(&file)).finish() {
        Ok(rules) => rules,
        Err(problems) => return assert!(!problems.render(false).is_empty()),
    };
    let Ok(mut engine) = Engine::with(&rules, limits(), spondeo::InMemory::default()) else { return };
    for relation in rules.relations().filter(|relation| relation.kind != "event").take(3) {
        let columns: Vec<_> = (0..relation.arity).map(|column| format!("X{column}")).collect();
        let goal = format!("{}({})", relation.name, columns.join(", "));
        _ = engine.query(&goal).map(|answers| answers.to_string());
        _ = engine.view().why(&goal, spondeo::explain::Depth(3)).map(|why| why.to_string());
    }
}

/// A file that parses can be laid out, and then stays as it is.
fn rules(bytes: &[u8]) {
    let Ok(source) = Source::read("a.dl", bytes, limits()) else { return };
    match format(&source) {
        Ok(text) => assert_eq!(format(&Source::new("a.dl", &text)).as_ref(), Ok(&text)),
        Err(problems) => assert!(problems.0.iter().all(|problem| problem.code == "syntax"), "{problems}"),
    }
    load_and_read(&[("a.dl", source.text())]);
    // These two would read files of the machine.
    if !source.text().contains("import") && !source.text().contains("load") {
        _ = Rules::from_text(source.text()).map_err(|problems| problems.render(false));
    }
}

/// Each line that is read can be written, and reads back equal.
fn lines(name: &str, bytes: &[u8], write: fn(&Line) -> String) {
    for line in LogReader::new(name, bytes).lines() {
        match line {
            Ok((_, line)) => {
                let written = write(&line);
                let again: Vec<_> =
                    LogReader::new(name, written.as_bytes()).lines().map(|it| it.map(|it| it.1)).collect();
                assert_eq!(again, [Ok(line)], "{written}");
            }
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
}

/// The first byte picks the format and the type of the second column.
fn facts(bytes: &[u8]) {
    let Some((&choice, bytes)) = bytes.split_first() else { return };
    let Ok(source) = Source::read("", bytes, limits()) else { return };
    let name = ["a.csv", "a.jsonl"][usize::from(choice % 2)];
    let types = ["text", "number", "time", "duration", "boolean", "json", "number or null", "text or null"];
    let rules = format!("load p(A: text, B: {}) from \"{name}\".", types[usize::from(choice / 2 % 8)]);
    load_and_read(&[("a.dl", &rules), (&format!("<data {name}>"), source.text())]);
}
