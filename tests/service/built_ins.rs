//! A store whose built-ins have an earlier text.

use spondeo::store::Store;
use spondeo::{Limits, Loader, RuleFile, Rules};

use crate::common::{folder, spondeo_in};

#[test]
fn inspect_names_an_outdated_built_in_and_a_command_that_takes_up_the_new_text() {
    let (folder, name) = (folder(&[]), "my store's.db");
    let mut files = Rules::from_text("import ask_time. mine(1).").unwrap().files();
    files.iter_mut().filter(|file| file.name == "<pfp>").for_each(|RuleFile { text, .. }| text.push_str("% earlier\n"));
    let earlier = files.iter().fold(Loader::new(), Loader::add_saved).finish().unwrap();
    let mut store = Store::open(folder.path().join(name), Some(&earlier), Limits::default()).unwrap();
    store.apply(&"ann -> bob: propose add(bob, ann, get_time)".parse().unwrap()).unwrap();
    drop(store);

    let note = spondeo_in(folder.path(), &["inspect", "--store", name], "").stderr;
    assert!(note.contains("a newer text of pfp than"), "{note}");
    let command = shlex::split(note.lines().nth(1).unwrap()).unwrap();
    let changed = spondeo_in(folder.path(), &command[1..].iter().map(String::as_str).collect::<Vec<_>>(), "");
    assert!(changed.status == 0 && changed.stdout.starts_with("edited: <pfp>"), "{changed:?}");

    let after = spondeo_in(folder.path(), &["inspect", "--store", name], "");
    assert_eq!(after.stderr, "");
    assert!(after.stdout.contains("rules from utterance 2: <rules>, <ask_time>"), "{after:?}");
}
