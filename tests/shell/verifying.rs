//! `:verify`.

use crate::common::{folder, spondeo_in};
use crate::{ASK, answer_in, last_entry};

const SCENARIO: &str = "import pfp. plays(a, asker). plays(b, doer). topic(a, b, add(b, a, go)).
    kind lasting = go. bound(counters, 0).";

#[test]
fn it_prints_what_the_subcommand_prints() {
    let files = folder(&[("s.dl", SCENARIO)]);
    for (start, entry, arguments) in [
        (&[][..], ":verify pfp --counters 2", &["verify", "pfp", "--counters", "2"][..]),
        (&["-r", "pfp"], ":verify --counters 2", &["verify", "pfp", "--counters", "2"]),
        (&["-r", "s.dl"], ":verify", &["verify", "s.dl"]),
    ] {
        let wanted = spondeo_in(files.path(), arguments, "").stdout;
        assert!(wanted.contains("verified within"), "{wanted}");
        assert_eq!(answer_in(files.path(), start, &[ASK, entry]), wanted);
    }
}

#[test]
fn typed_statements_count_and_a_failure_is_a_finding() {
    let files = folder(&[("s.dl", SCENARIO)]);
    let entries = ["never(agreed) :- commitment(_, _, _, _, go).", ":verify --counterexample bad.conv"];
    let ran = last_entry(files.path(), &["-r", "s.dl"], &entries);
    assert!(ran.status == 1 && ran.stdout.contains("FAILS  never: agreed"), "{ran:?}");
    assert!(spondeo_in(files.path(), &["run", "bad.conv"], "").stdout.contains("+ b owes a go"));
}

#[test]
fn a_whole_scenario_may_be_typed() {
    let entries = ["plays(a, x). plays(b, y). topic(a, b, add(b, a, go)). kind lasting = go.", ":verify --counters 0"];
    let report = answer_in(folder(&[]).path(), &["-r", "pfp"], &entries);
    assert!(report.starts_with("<typed>: a as x, b as y") && report.contains("verified within"), "{report}");
}

#[test]
fn rules_with_no_scenario_are_refused() {
    let ran = last_entry(folder(&[("r.dl", "import pfp.")]).path(), &["-r", "r.dl"], &[":verify"]);
    assert!(ran.status == 2 && ran.stderr.contains("hold no scenario"), "{ran:?}");
}

#[test]
#[cfg(feature = "store")]
fn a_store_s_built_in_has_its_scenario() {
    let report = answer_in(folder(&[]).path(), &["-r", "pfp", "--store", "s.db"], &[":verify"]);
    assert!(report.starts_with("pfp: alice") && report.contains("verified within"), "{report}");
}
