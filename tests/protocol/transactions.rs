//! Scopes that roll back, and marks that have gone stale.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::common::{engine, say};

const SAY: &str = "a -> b: inform hello";

#[test]
fn a_scope_is_kept_only_if_it_and_every_one_around_it_is_committed() {
    let mut engine = engine("import pfp.");
    for (inner_commits, outer_commits, seq) in [(true, false, 0), (false, true, 1), (true, true, 3)] {
        let mut outer = engine.transaction();
        say(&mut outer, SAY);
        let mut inner = outer.transaction();
        say(&mut inner, SAY);
        if inner_commits {
            inner.commit()
        } else {
            drop(inner)
        }
        if outer_commits {
            outer.commit()
        } else {
            drop(outer)
        }
        assert_eq!((engine.seq(), engine.view().history(None).unwrap().len() as u64), (seq, seq));
    }
}

#[test]
fn a_panic_rolls_a_scope_back() {
    let mut engine = engine("import pfp.");
    let fails = |engine: &mut spondeo::Engine| {
        say(engine, SAY);
        std::panic::resume_unwind(Box::new(()))
    };
    catch_unwind(AssertUnwindSafe(|| engine.supposing(fails))).unwrap_err();
    assert_eq!(engine.seq(), 0);
}

#[test]
fn a_stale_mark_neither_commits_nor_undoes_another_transaction() {
    for commits in [true, false] {
        let (mut engine, mut other) = (engine("import pfp."), engine("import pfp."));
        let foreign = other.begin();
        let (outer, stale) = (engine.begin(), engine.begin());
        engine.rollback(outer);

        let (outer, inner) = (engine.begin(), engine.begin());
        say(&mut engine, SAY);
        for mark in [stale, foreign] {
            if commits {
                engine.commit(mark)
            } else {
                engine.rollback(mark)
            }
            assert_eq!(engine.seq(), 1);
        }
        engine.rollback(inner);
        assert_eq!(engine.seq(), 0);
        engine.commit(outer);
    }
}
