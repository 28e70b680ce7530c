//! Which rules the tests have fired.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use crate::analysis::{BUILT_INS, RuleInfo, Rules};
use crate::conversation::Engine;
use crate::syntax::Place;

/// How much of the rules under test the tests have fired. A rule fires when it derives something.
///
/// The rules under test are those of the files that the tests load. Built-ins count only if they load nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Coverage {
    /// How many rules are under test.
    pub rules: usize,
    /// Those that no test fired, in the order of their files.
    pub unfired: Vec<Unfired>,
}

/// A rule that no test fired.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unfired {
    /// The rule.
    #[serde(flatten)]
    pub rule: RuleInfo,
    /// The part of an action or activity that it was lowered from, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
}

/// The rules of all tests so far. Tests reach a file by different paths, so it is known by its text.
#[derive(Debug, Default)]
pub(super) struct Tally {
    files: HashMap<String, usize>,
    /// By file, line, column and relation: a declaration stands for several rules, and fires if any for a relation does.
    rules: BTreeMap<(usize, usize, usize, String), (Unfired, bool)>,
}

fn is_built_in(rule: &RuleInfo) -> bool {
    let name = rule.place.file.strip_prefix('<').and_then(|name| name.strip_suffix('>'));
    BUILT_INS.iter().any(|(built_in, _)| Some(*built_in) == name)
}

/// The text of each declaration that rules were lowered from, on one line.
fn declarations(Rules(program): &Rules) -> HashMap<Place, String> {
    let spans = program.rules.iter().filter(|rule| rule.is_lowered()).map(|rule| rule.span);
    let described = spans.map(|span| {
        let words: Vec<_> = program.sources[span.source].text()[span.range()].split_whitespace().collect();
        (program.sources.place(span), words.join(" ").trim_end_matches('.').to_owned())
    });
    described.collect()
}

impl Tally {
    pub fn add(&mut self, engine: &Engine) {
        let mut numbers = HashMap::new();
        for file in engine.rules().files() {
            let next = self.files.len();
            numbers.insert(file.name, *self.files.entry(file.text).or_insert(next));
        }
        let declarations = declarations(engine.rules());
        let program = &engine.rules().0;
        // Analysis makes rules too, such as one for the matches of an aggregate.
        let written = program.rule_ids().filter(|&id| program[id].written.is_some());
        let written: HashSet<_> = written.map(|id| engine.rules().describe(id)).map(|it| (it.place, it.text)).collect();
        for profile in
            engine.profile().into_iter().filter(|it| written.contains(&(it.rule.place.clone(), it.rule.text.clone())))
        {
            let (has_fired, rule) = (profile.has_fired(), profile.rule);
            let Some(&file) = numbers.get(&rule.place.file) else { continue };
            // Each action brings a check of its number of inputs, and may bring a template. Neither is its author's to test.
            let is_given = rule.text.starts_with("action_resembles(") || rule.text.contains(" is constrained)");
            if is_given && declarations.contains_key(&rule.place) {
                continue;
            }
            let key =
                (file, rule.place.line, rule.place.column, rule.text.chars().take_while(|it| *it != '(').collect());
            let new = || Unfired { rule: rule.clone(), declaration: declarations.get(&rule.place).cloned() };
            let (known, had_fired) = self.rules.entry(key).or_insert_with(|| (new(), false));
            *had_fired |= has_fired;
            if is_built_in(&known.rule) {
                known.rule = rule;
            }
        }
    }

    pub fn coverage(&self) -> Coverage {
        let only_built_ins = self.rules.values().all(|(known, _)| is_built_in(&known.rule));
        let under_test = || self.rules.values().filter(|(known, _)| only_built_ins || !is_built_in(&known.rule));
        let unfired = under_test().filter(|(_, has_fired)| !has_fired).map(|(known, _)| known.clone());
        Coverage { rules: under_test().count(), unfired: unfired.collect() }
    }
}
