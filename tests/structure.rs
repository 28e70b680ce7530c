//! The shape of the source: layers depend one way, and so do the files of a layer.
//!
//! A file imports another if it has a path, in a `use` or in code, to something that the other defines. Re-exports are
//! followed to the defining file. The test needs no build of the crate:
//! `rustc --edition 2024 --test tests/structure.rs -o target/structure && target/structure`

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;

/// The layers of the library, lowest first. The binary is above them all.
const LAYERS: [&str; 16] = [
    "values",
    "limits",
    "interrupt",
    "syntax",
    "analysis",
    "engine",
    "conversation",
    "log",
    "explain",
    "diagram",
    "authoring",
    "editor",
    "verify",
    "store",
    "service",
    "internal",
];

/// The layers that other programs can name.
const PUBLIC: [&str; 7] = ["explain", "diagram", "authoring", "verify", "store", "service", "internal"];

/// The names along a path. A module's start at the root of its crate, which has none.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    /// Every path that it mentions, as written.
    paths: Vec<Names>,
    /// The paths that its `use` lines give a name to. The name of a glob is `*`.
    uses: Vec<(String, Names)>,
    /// The names of the items that it defines.
    items: BTreeSet<String>,
}

/// The words and symbols of Rust source, without its comments, strings and characters.
fn tokens(source: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let past =
        |text: &str, from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let (mut rest, mut tokens) = (source.trim_start(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let after_hashes = rest.trim_start_matches('b').strip_prefix('r').map(|raw| raw.trim_start_matches('#'));
        let length = match first {
            '/' if rest.starts_with("//") => past(rest, 2, "\n"),
            '/' if rest.starts_with("/*") => past(rest, 2, "*/"),
            '\'' if rest[1..].starts_with('\\') => past(rest, 3, "'"),
            '\'' if rest.chars().nth(2) == Some('\'') => 2 + rest[1..].chars().next().unwrap().len_utf8(),
            '"' => {
                let mut is_escaped = false;
                let closes = |c| {
                    let was_escaped = is_escaped;
                    is_escaped = c == '\\' && !was_escaped;
                    c == '"' && !was_escaped
                };
                2 + rest[1..].find(closes).unwrap()
            }
            _ if after_hashes.is_some_and(|raw| raw.starts_with('"')) => {
                let start = past(rest, 0, "\"");
                past(rest, start, &format!("\"{}", "#".repeat(rest[..start].matches('#').count())))
            }
            _ => {
                let word = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                let length = if rest.starts_with("::") { 2 } else { word.max(first.len_utf8()) };
                tokens.push(&rest[..length]);
                length
            }
        };
        rest = rest[length..].trim_start();
    }
    tokens
}

/// Reads one path from the front of the tokens, or all those in a tree of them, each with the name that it goes by.
fn read_paths(tokens: &mut &[&str], mut path: Names, found: &mut Vec<(String, Names)>) {
    loop {
        match **tokens {
            ["{", ..] => {
                while let ["{" | ",", next, ..] = **tokens {
                    *tokens = &tokens[1..];
                    if next != "}" {
                        read_paths(tokens, path.clone(), found);
                    }
                }
                *tokens = &tokens[1..];
                return;
            }
            [name, "::", next, ..] if next != "<" => {
                path.push(name.to_owned());
                *tokens = &tokens[2..];
            }
            [name, ..] => {
                path.extend((name != "self").then(|| name.to_owned()));
                let (alias, length) = if let [_, "as", alias, ..] = **tokens { (Some(alias), 3) } else { (None, 1) };
                found.push((alias.map_or_else(|| path[path.len() - 1].clone(), str::to_owned), path));
                *tokens = &tokens[length..];
                return;
            }
            [] => return,
        }
    }
}

impl Module {
    fn read(file: &str, source: &str) -> Self {
        let mut module = Self { file: file.to_owned(), ..Self::default() };
        let all = tokens(source);
        // In a module that is written inside the file, `super` is the file itself.
        let (mut rest, mut depth, mut inline_depths) = (all.as_slice(), 0, Vec::new());
        while !rest.is_empty() {
            let mut found = Vec::new();
            let is_use = rest[0] == "use" && rest[1] != "<";
            match *rest {
                ["(", "in", ..] => rest = &rest[rest.iter().position(|&token| token == ")").unwrap()..],
                [first, next, ..] if is_use || next == "::" && first.starts_with(char::is_alphabetic) => {
                    rest = &rest[usize::from(is_use)..];
                    read_paths(&mut rest, Names::new(), &mut found);
                }
                _ => {
                    match *rest {
                        ["mod", _, "{", ..] => inline_depths.push(depth + 1),
                        ["struct" | "enum" | "trait" | "type" | "fn" | "const" | "static", name, ..] if depth == 0 => {
                            module.items.insert(name.to_owned());
                        }
                        ["{", ..] => depth += 1,
                        ["}", ..] => {
                            inline_depths.pop_if(|inline| *inline == depth);
                            depth -= 1;
                        }
                        _ => {}
                    }
                    rest = &rest[1..];
                }
            }
            for (name, mut path) in found {
                let ups = path.iter().take(inline_depths.len()).take_while(|name| *name == "super").count();
                path.drain(..ups);
                module.uses.extend((is_use && depth == 0).then(|| (name, path.clone())));
                module.paths.push(path);
            }
        }
        module
    }
}

/// The modules of one crate.
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    /// From files, each with its path from the crate's folder and its text.
    fn of<'a>(folder: &str, files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let module = |(file, source): (&str, &str)| {
            let mut names: Names = file.trim_end_matches(".rs").split('/').map(String::from).collect();
            names.pop_if(|name| name == "mod" || file == "lib.rs");
            (names, Module::read(&format!("{folder}/{file}"), source))
        };
        Self(files.into_iter().map(module).collect())
    }

    fn open(folder: &str) -> Self {
        let root = Path::new(option_env!("CARGO_MANIFEST_DIR").unwrap_or(".")).join(folder);
        let (mut waiting, mut files) = (vec![root.clone()], Vec::new());
        while let Some(path) = waiting.pop() {
            if path.is_dir() {
                waiting.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
                files.push((name, fs::read_to_string(&path).unwrap()));
            }
        }
        Self::of(folder, files.iter().map(|(name, source)| (name.as_str(), source.as_str())))
    }

    /// The modules in which a path that starts in `from` looks up an item, up to the one that defines it.
    /// There are none if the path does not lead to an item of this crate.
    fn route(&self, from: &[String], path: &[String]) -> Vec<Names> {
        let [name, rest @ ..] = path else { return Vec::new() };
        let child = [from, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => return self.route(&[], rest),
            "self" => return self.route(from, rest),
            "super" => return self.route(&from[..from.len() - 1], rest),
            _ if self.0.contains_key(&child) && !rest.is_empty() => return self.route(&child, rest),
            _ => {}
        }
        let module = &self.0[from];
        if name == "*" || module.items.contains(name) {
            return vec![from.to_vec()];
        }
        let onward = |(alias, used): &(String, Names)| match alias.as_str() {
            "*" => Some([&used[..used.len() - 1], path].concat()).filter(|longer| longer[0] != "super"),
            _ => (alias == name && used[0] != *name).then(|| [used, rest].concat()),
        };
        let mut routes =
            module.uses.iter().filter_map(onward).filter(|it| it.len() < 20).map(|it| self.route(from, &it));
        routes.find(|route| !route.is_empty()).map_or(Vec::new(), |route| [vec![from.to_vec()], route].concat())
    }

    /// Makes a crate of what is compiled as the library's module `name`, and lists its paths into the library's
    /// private modules, which the compiler lets through.
    fn detach_from(&mut self, library: &Self, name: &str) -> Vec<String> {
        let is_private = |module: &str| library.0.contains_key(&vec![module.to_owned()]) && !PUBLIC.contains(&module);
        let mut faults = Vec::new();
        for Module { file, paths, uses, .. } in self.0.values_mut() {
            for path in paths.iter_mut().chain(uses.iter_mut().map(|(_, path)| path)) {
                match path.as_slice() {
                    [root, module, ..] if root == "crate" && module == name => drop(path.remove(1)),
                    [root, module, ..] if root == "crate" || root == "spondeo" && is_private(module) => {
                        faults.push(format!("{file} goes past the public API: `{}`", path.join("::")));
                    }
                    _ => {}
                }
            }
        }
        faults
    }

    /// What is wrong with the imports, a line for each fault. A binary has no layers.
    fn faults(&self, layers: &[&str]) -> BTreeSet<String> {
        let height = |module: &[String]| layers.iter().position(|layer| module.first().is_some_and(|it| it == layer));
        let (mut faults, mut imports) = (BTreeSet::new(), BTreeMap::<&str, BTreeSet<&str>>::new());
        for (from, Module { file, paths, .. }) in &self.0 {
            if !layers.is_empty() && !from.is_empty() && height(from).is_none() {
                faults.insert(format!("{file} is in no known layer"));
            }
            for path in paths {
                let route = self.route(from, path);
                let Some(defining) = route.last().filter(|defining| *defining != from) else { continue };
                let target = self.0[defining].file.as_str();
                if !layers.is_empty() && !from.is_empty() {
                    let is_direct = path[0] == "crate" || path[0] == "super";
                    if is_direct && route[0].is_empty() {
                        faults.insert(format!("{file} imports through lib.rs: `{}`", path.join("::")));
                    }
                    if height(defining) > height(from) {
                        faults.insert(format!("{file} imports {target}, of a higher layer"));
                    }
                }
                if height(defining) == height(from) {
                    imports.entry(file).or_default().insert(target);
                }
            }
        }
        let circles = imports.keys().filter_map(|file| shortest_circle(file, &imports));
        faults.into_iter().chain(circles.map(|circle| format!("import circle: {}", circle.join(" -> ")))).collect()
    }
}

/// The shortest way from a file back to itself, turned to start at the first file by name and closed with it.
fn shortest_circle<'a>(start: &'a str, imports: &BTreeMap<&'a str, BTreeSet<&'a str>>) -> Option<Vec<&'a str>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(mut way) = ways.pop_front() {
        for &next in imports.get(way[way.len() - 1]).into_iter().flatten() {
            if next == start {
                let first = (0..way.len()).min_by_key(|&position| way[position])?;
                way.rotate_left(first);
                way.push(way[0]);
                return Some(way);
            }
            ways.extend(seen.insert(next).then(|| [way.as_slice(), &[next]].concat()));
        }
    }
    None
}

#[test]
fn imports_run_one_way() {
    let (library, mut command, python) = (Crate::open("src"), Crate::open("repl"), Crate::open("python/src"));
    assert!(library.0.len() > LAYERS.len() && !command.0.is_empty());
    let mut faults = command.detach_from(&library, "cli");
    faults.extend([library.faults(&LAYERS), command.faults(&[]), python.faults(&[])].into_iter().flatten());
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn the_command_is_held_to_the_public_api() {
    let library = Crate::of("src", [("engine.rs", ""), ("verify.rs", "")]);
    let source = "fn f() { crate::cli::a(); spondeo::verify::b(); spondeo::engine::c(); crate::verify::d(); }";
    assert_eq!(
        Crate::of("repl", [("mod.rs", source)]).detach_from(&library, "cli"),
        [
            "repl/mod.rs goes past the public API: `spondeo::engine::c`",
            "repl/mod.rs goes past the public API: `crate::verify::d`",
        ]
    );
}

#[test]
fn each_kind_of_fault_is_found() {
    let files = [
        ("lib.rs", "pub use low::Number; pub use high::*;"),
        ("low.rs", "pub struct Number; fn up() { crate::high::a::f::<u8>(); } fn all(_: crate::B) {}"),
        ("stray.rs", ""),
        ("high/mod.rs", "pub use b::B; pub struct Parent; use c::{self as see, C};"),
        ("high/a.rs", "use super::B; use crate::{Number, low}; pub fn f() {}"),
        ("high/b.rs", "use super::a; pub struct B; fn g() { a::f(); }"),
        ("high/c.rs", "use super::{Parent, d::D}; pub struct C;"),
        (
            "high/d.rs",
            r##"pub(in crate::high) struct D<'a>; // super::Parent
            const X: [&str; 2] = ["\" super::Parent \\", r#"" super::Parent"#]; const Q: char = '"';
            mod tests { use super::*; }"##,
        ),
    ];
    assert_eq!(
        Vec::from_iter(Crate::of("src", files).faults(&["low", "high"])),
        [
            "import circle: src/high/a.rs -> src/high/b.rs -> src/high/a.rs",
            "import circle: src/high/c.rs -> src/high/mod.rs -> src/high/c.rs",
            "src/high/a.rs imports through lib.rs: `crate::Number`",
            "src/low.rs imports src/high/a.rs, of a higher layer",
            "src/low.rs imports src/high/b.rs, of a higher layer",
            "src/low.rs imports through lib.rs: `crate::B`",
            "src/stray.rs is in no known layer",
        ]
    );
}
