//! The language server: what it works out, and the whole of it through Neovim.

#[path = "../common/mod.rs"]
mod common;

use std::path::PathBuf;
use std::rc::Rc;

use spondeo::internal::editor::{self, Colour, Document, Location, RenameError, Workspace};

/// Files that are open and in no folder. `|` marks the cursor in the first.
struct Editor {
    workspace: Workspace,
    paths: Vec<PathBuf>,
    document: Rc<Document>,
    cursor: usize,
}

impl Editor {
    fn with(files: &[(&str, &str)]) -> Self {
        let mut workspace = Workspace::default();
        let paths: Vec<_> = files.iter().map(|(name, _)| PathBuf::from("/nowhere").join(name)).collect();
        paths.iter().zip(files).for_each(|(path, file)| workspace.set_text(path, Some(file.1.replacen('|', "", 1))));
        Self {
            document: workspace.document(&paths[0]).unwrap(),
            cursor: files[0].1.find('|').unwrap_or(0),
            workspace,
            paths,
        }
    }

    fn rename(&mut self, new: &str) -> Result<Vec<String>, RenameError> {
        editor::rename(&mut self.workspace, &self.document, self.cursor, new, &self.paths).map(places)
    }

    fn candidates(&self) -> Vec<String> {
        editor::complete(&self.document, self.cursor).candidates.into_iter().map(|it| it.text).collect()
    }

    fn problems(&self) -> Vec<editor::Problem> {
        let replay =
            self.document.is_transcript().then(|| editor::replay(&self.document, self.document.source.text().len()));
        editor::problems(&self.document, replay.as_ref())
    }
}

fn places(all: Vec<Location>) -> Vec<String> {
    let mut places: Vec<_> =
        all.iter().map(|it| format!("{}@{}", it.source.name().replace("/nowhere/", ""), it.range.start)).collect();
    places.sort();
    places
}

#[test]
fn each_first_quick_fix_mends_its_problem() {
    for (broken, mended) in [
        ("p(1)\nq(2).", "p(1).\nq(2)."),
        ("p(1). q(X) :- p(X), X == 1.", "p(1). q(X) :- p(X), X = 1."),
        ("price(1). q(X) :- prise(X).", "price(1). q(X) :- price(X)."),
        ("p(1, 2). q(X) :- p(X, Y).", "p(1, 2). q(X) :- p(X, _)."),
        ("p(1). q(Y) :- p(X), Y = abs(X).", "p(1). q(Y) :- p(X), Y = @abs(X)."),
        ("p(X) :- X = @lenght(a).", "p(X) :- X = @length(a)."),
        (
            "% Mine.\n\n%! Doc.\nq(A) :- mandate(A, _, _).",
            "% Mine.\n\nimport approval.\n%! Doc.\nq(A) :- mandate(A, _, _).",
        ),
    ] {
        let (fix, mut text) =
            (Editor::with(&[("a.dl", broken)]).problems().remove(0).fixes.remove(0), broken.to_owned());
        text.replace_range(fix.range, &fix.text);
        assert_eq!(text, mended);
        assert!(Editor::with(&[("a.dl", mended)]).problems().is_empty(), "{mended}");
    }
}

#[test]
fn renaming_follows_what_a_name_means_and_not_how_it_is_spelt() {
    let mut editor = Editor::with(&[
        ("a.dl", "|p(1). q(p(X)) :- p(X)."),
        ("b.dl", "import \"a.dl\". r :- p(1)."),
        ("c.dl", "import \"a.dl\". private p. p(2)."),
        ("d.dl", "p(3)."),
        ("e.conv", "rules \"b.dl\"\nexpect p(1)\nann -> bob: inform p(1)"),
        ("f.dl", "import \"a.dl\". theirs(1)."),
    ]);
    assert_eq!(editor.rename("s").unwrap(), ["a.dl@0", "a.dl@17", "b.dl@20", "e.conv@20"]);
    assert_eq!(editor.rename("q"), Err(RenameError::Taken("q".into())));
    assert_eq!(editor.rename("theirs"), Err(RenameError::Taken("theirs".into())));
    assert_eq!(editor.rename("S"), Err(RenameError::Malformed("S".into())));

    let variable = "p(1). q(f\"{X}\") :- p((|X)). r(X) :- p(X).";
    assert_eq!(Editor::with(&[("a.dl", variable)]).rename("Y").unwrap(), ["a.dl@11", "a.dl@22"]);
    assert!(matches!(Editor::with(&[("a.dl", "|p(1). q :- p(1), .")]).rename("s"), Err(RenameError::Unparsed(_))));
}

#[test]
fn an_action_is_renamed_in_activities_terms_and_utterances() {
    let rules = "action |pay(N) by a for b. activity s { role x = a of pay. role y = b of pay. x proposes pay(_). } p(pay(1), pay).";
    let mut editor =
        Editor::with(&[("a.dl", rules), ("t.conv", "rules \"a.dl\"\npay -> b: propose add(pay, b, pay(1))")]);
    assert_eq!(editor.rename("tip").unwrap(), ["a.dl@100", "a.dl@53", "a.dl@7", "a.dl@72", "a.dl@88", "t.conv@43"]);
}

#[test]
fn an_error_in_an_imported_file_is_shown_and_the_rest_still_works() {
    let editor = Editor::with(&[("a.dl", "import \"b.dl\".\nq(X) :- |p(X)."), ("b.dl", "p(1). r(")]);
    assert!(editor.problems()[0].diagnostic.message.starts_with("/nowhere/b.dl:1:9: expected"));
    assert_eq!(places(editor::definitions(&editor.document, editor.cursor)), ["b.dl@0"]);
}

#[test]
fn completion_goes_by_the_place() {
    for (text, wanted, unwanted) in [
        ("own(1). p(Amount) :- o|", "own", "import"),
        ("own(1). p(Amount) :- own(A|", "Amount", "own"),
        ("kind coin. p(X) :- X is |", "coin", "p"),
        ("p(X) :- X = @|", "length", "p"),
        ("import |", "deals", "not"),
        ("p(1).\n|", "state", "not"),
    ] {
        let found = Editor::with(&[("a.dl", text)]).candidates();
        assert!(found.iter().any(|it| it == wanted) && found.iter().all(|it| it != unwanted), "{text} gives {found:?}");
    }
    assert!(Editor::with(&[("a.dl", "p(1). % a|")]).candidates().is_empty());
}

#[test]
fn a_reply_is_completed_from_the_moves_at_its_own_line_and_time() {
    let offer = "conversation sale\nann -> bob: propose add(bob, ann, pay(1)) by 10\n";
    let candidates = |line: &str| {
        Editor::with(&[("a.conv", &format!("{offer}{line}\nbob -> ann: reject add(bob, ann, pay(1))"))]).candidates()
    };
    assert_eq!(candidates("|")[0], "bob -> ann in sale: accept add(bob, ann, pay(1))");
    assert_eq!(candidates("bob -> ann: a|")[..2], ["accept add(bob, ann, pay(1))", "reject add(bob, ann, pay(1))"]);
    let second = Editor::with(&[("a.conv", "bob -> ann: inform x; |")]);
    assert!(editor::complete(&second.document, second.cursor).range.is_empty());
    for line in ["bob -> ann at 11: |", "bob -> cy: |", "bob -> ann in other: |"] {
        assert!(candidates(line).iter().all(|it| !it.starts_with("accept")), "{line}");
    }
}

#[test]
fn a_transcript_goes_on_past_a_bad_line_and_warns_of_what_it_does_not_expect() {
    let wrong = "ann -> bob: accept add(bob, ann, x)\n";
    let text =
        format!("ann -> bo\n{wrong}expect violation no_open_proposal\n{wrong}expect trun(_, _)\nexpect turn(_, _)");
    let found: Vec<_> = Editor::with(&[("a.conv", &text)]).problems().into_iter().map(|it| it.diagnostic).collect();
    let found: Vec<_> = found.iter().map(|it| (it.place.as_ref().unwrap().line, it.code.as_str())).collect();
    assert_eq!(found, [(1, "syntax"), (4, "no_open_proposal"), (5, "undefined_relation"), (6, "unmet")]);
}

#[test]
fn a_word_is_a_keyword_only_where_it_is_no_name() {
    let editor = Editor::with(&[("a.dl", "state state(X). p(Y) :- state(Y), (Y = view or not Y in [is]).")]);
    let words = editor::colours(&editor.document).into_iter().filter(|(_, colour)| *colour == Colour::Keyword);
    let words: Vec<_> = words.map(|(range, _)| &editor.document.source.text()[range]).collect();
    assert_eq!(words, ["state", "or", "not", "in"]);
}

#[test]
fn nothing_fails_at_any_place_in_any_start_of_a_file() {
    let rules = "%! é\nkind k = f(_).\nload d(A: text) from \"d.csv\".\np(f\"{@abs(X)}😀\") :- X in [1] or for all { q(X) : X > 1 }.";
    for (name, text) in
        [("a.dl", rules), ("a.conv", "rules \"no.dl\"\né -> b: propose [\n  add(é, b, x)]\nexpect p(\"😀\")")]
    {
        for end in (0..=text.len()).filter(|&end| text.is_char_boundary(end)) {
            let mut editor = Editor::with(&[(name, &text[..end])]);
            let (document, length) = (Rc::clone(&editor.document), end);
            assert!(
                editor.problems().iter().all(|it| text[..length].get(it.range.clone()).is_some()),
                "{}",
                &text[..end]
            );
            assert!(editor::colours(&document).iter().all(|(range, _)| text[..length].get(range.clone()).is_some()));
            editor.cursor = end;
            _ = (
                editor.candidates(),
                editor.rename("z"),
                editor::describe(&document, end),
                editor::describe_call(&document, end),
            );
        }
    }
}

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn neovim_works_with_the_set_up_in_the_manual() {
    let (folder, manual) =
        (tempfile::tempdir().unwrap(), std::fs::read_to_string(common::project("docs/editor.md")).unwrap());
    let set_up = manual.split_once("```lua\n").unwrap().1.split_once("```").unwrap().0;
    std::fs::write(folder.path().join("init.lua"), set_up).unwrap();
    let ours = PathBuf::from(env!("CARGO_BIN_EXE_spondeo")).parent().unwrap().to_owned();
    let path =
        std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())));
    let mut neovim = std::process::Command::new("nvim");
    neovim
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l"])
        .arg(common::project("tests/editor/neovim.lua"));
    neovim.current_dir(&folder).env("PATH", path.unwrap()).env("HOME", folder.path()).env_remove("XDG_CACHE_HOME");
    let output = neovim.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("all is well"), "{said}");
}
