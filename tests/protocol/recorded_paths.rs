//! A step that follows a recorded path does what the plans of its rules do.

use std::fs::File;

use fastrand::Rng;
use spondeo::{Engine, Entry, Limits, LogReader, Rules, Utterance};

use crate::chatter;
use crate::common::project;

/// An engine that is made to record every step, and one that runs only plans, as it does while it is profiled.
struct Pair {
    by_paths: Engine,
    by_plans: Engine,
}

impl Pair {
    /// Forks share their paths, so each case also meets those of all the cases before it.
    fn forked_from(engine: &Engine) -> Self {
        let (by_paths, mut by_plans) = (engine.fork().unwrap(), engine.fork().unwrap());
        by_plans.start_profile();
        Self { by_paths, by_plans }
    }

    fn enter(&mut self, entry: &Entry) {
        let entered = |engine: &mut Engine| engine.enter(entry).map_err(|error| error.to_string());
        let expected = entered(&mut self.by_plans);
        // The first miss is noted, the second is recorded, and the third step follows the path.
        for _ in 0..2 {
            assert_eq!(self.by_paths.supposing(entered), expected, "{entry:?}");
        }
        assert_eq!(entered(&mut self.by_paths), expected, "{entry:?}");
        assert_eq!(self.by_paths.state(), self.by_plans.state(), "{entry:?}");
    }
}

fn said(line: &str) -> Entry {
    Entry::Utterance(line.parse().unwrap())
}

#[test]
fn for_every_case_of_deals() {
    let engine = Engine::new(&Rules::load(["deals"]).unwrap()).unwrap();
    let mut cases: Vec<_> =
        project("tests/conformance/deals").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "conv"));
    cases.sort();
    assert!(cases.len() > 40);
    for case in cases {
        let mut pair = Pair::forked_from(&engine);
        LogReader::new("case.conv", File::open(case).unwrap()).for_each(|entry| pair.enter(&entry.unwrap().1));
    }
}

#[test]
fn for_random_talk() {
    let engine = Engine::new(&Rules::load(["deals", "contract_net"]).unwrap()).unwrap();
    for seed in 0..4 {
        let (mut random, mut pair) = (Rng::with_seed(seed), Pair::forked_from(&engine));
        for _ in 0..40 {
            let utterance = chatter::utterance(&mut random, &mut pair.by_paths);
            pair.enter(&Entry::Utterance(utterance));
        }
    }
}

#[test]
fn for_a_value_that_is_too_deep_only_in_an_event_that_is_never_built() {
    let wrapped = format!("{}X{}", "w(".repeat(12), ")".repeat(12));
    let text = format!("import pfp. state seen(N). big({wrapped}) :- informs(X). +seen(1) :- big(_).");
    let mut pair = Pair::forked_from(&Engine::new(&Rules::from_text(&text).unwrap()).unwrap());
    pair.enter(&said("a -> b: inform small"));
    let depth = Limits::default().depth - 1;
    let deep: Utterance = format!("a -> b: inform {}x{}", "f(".repeat(depth), ")".repeat(depth)).parse().unwrap();
    pair.enter(&Entry::Utterance(deep.clone()));
    assert!(pair.by_paths.apply(&deep).unwrap_err().to_string().contains("in `big(w("));
}

#[test]
fn a_recorded_step_does_less_work() {
    let mut pair = Pair::forked_from(&Engine::new(&Rules::load(["deals"]).unwrap()).unwrap());
    pair.enter(&said("ann -> bob: propose add(bob, ann, sing)"));
    assert!(pair.by_paths.last_work() < pair.by_plans.last_work());
}
