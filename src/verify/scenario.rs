//! Loading a scenario beside the rules that it is about.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::error::VerifyError;
use super::relations::ScenarioRelations;
use super::setup::{Bound, Player, Setup};
use super::validation;
use crate::analysis::{BUILT_INS, Loader, RuleFile, Rules};
use crate::limits::Limits;
use crate::syntax::{Diagnostic, Diagnostics};
use crate::values::Name;

/// The name and text of each built-in scenario, the most general first. Each is about the built-in rules of that name.
pub const SCENARIOS: [(&str, &str); 4] = [
    ("pfp", include_str!("../../rules/scenarios/pfp.dl")),
    ("deals", include_str!("../../rules/scenarios/deals.dl")),
    ("ask_time", include_str!("../../rules/scenarios/ask_time.dl")),
    ("contract_net", include_str!("../../rules/scenarios/contract_net.dl")),
];

const MEANING_NAME: &str = "<scenario>";
const MEANING: &str = include_str!("../../rules/scenarios/scenario.dl");
const MEANING_OF_DEALS: &str = include_str!("../../rules/scenarios/scenario_deals.dl");

/// Agents, what they may talk about, bounds and properties, together with the rules of a protocol.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(super) name: String,
    pub(super) rules: Rules,
    /// What a transcript has to load to replay a run.
    pub(super) replayed_under: Vec<String>,
    pub(super) limits: Limits,
    pub(super) relations: ScenarioRelations,
    pub(super) setup: Setup,
    pub(super) interrupt: Arc<AtomicBool>,
}

/// A scenario that is yet to be loaded.
#[derive(Clone, Debug)]
#[must_use]
pub struct ScenarioLoader {
    name: PathBuf,
    /// The texts that stand for the scenario's file or its built-in's rules, and the names they were loaded by.
    loaded: Option<(Vec<RuleFile>, Vec<PathBuf>)>,
    rules: Vec<PathBuf>,
    bounds: BTreeMap<String, Bound>,
    limits: Limits,
    interrupt: Arc<AtomicBool>,
}

impl Scenario {
    /// The built-in scenario of this name, or else the file at this path.
    pub fn named(name_or_path: impl AsRef<Path>) -> ScenarioLoader {
        let name = name_or_path.as_ref().to_owned();
        let (rules, bounds, limits, interrupt) = Default::default();
        ScenarioLoader { name, loaded: None, rules, bounds, limits, interrupt }
    }

    /// The scenario in rules that were loaded from `names`, whose files are not read again. If nobody `plays` in them,
    /// it is the built-in scenario of the most specific built-in that is named, if there is one.
    pub fn in_rules(rules: &Rules, names: &[PathBuf]) -> Option<ScenarioLoader> {
        let program = &rules.0;
        let plays = program.shared("plays").filter(|&plays| program[plays].arity == 2);
        let cast = plays.map(|plays| validation::first_arguments(program, plays)).unwrap_or_default();
        let names: Vec<_> = names.iter().filter_map(|name| loadable(name)).collect();
        let is_named = |name: &&str| names.iter().any(|it| it.as_os_str() == *name);
        let name = match cast.first() {
            Some((_, span)) => program.sources[span.source].name(),
            None => SCENARIOS.iter().rev().map(|(name, _)| *name).find(is_named)?,
        };
        Some(ScenarioLoader { loaded: Some((rules.files(), names)), ..Self::named(name) })
    }

    /// The protocol and the scenario as one set of rules, in which goals are checked.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// What is suspicious about the scenario or its protocol. That it leaves part of its meaning unused is not.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.rules.warnings().iter().filter(|warning| !is_in_meaning(warning))
    }

    /// The first agent that plays a role, or else the agent with this name.
    pub fn player(&self, role: &str) -> Result<&Player, VerifyError> {
        let players = || self.setup.players.iter();
        players().find(|it| it.role == role).or_else(|| players().find(|it| it.agent == role)).ok_or_else(|| {
            let roles: BTreeSet<_> = players().map(|player| Name(&player.role).to_string()).collect();
            VerifyError::UnknownRole { asked: role.to_owned(), known: Vec::from_iter(roles).join(", ") }
        })
    }
}

impl ScenarioLoader {
    /// Loads these rules too. For a built-in scenario, they take the place of the built-in rules.
    pub fn rules(mut self, name_or_path: impl AsRef<Path>) -> Self {
        self.rules.push(name_or_path.as_ref().to_owned());
        self
    }

    /// Sets a bound in place of the scenario's own.
    pub fn bound(mut self, name: &str, most: impl Into<Bound>) -> Self {
        self.bounds.insert(name.to_owned(), most.into());
        self
    }

    /// Sets the limits of each step of the engine.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Has raising this flag stop an exploration, as a limit does.
    pub fn interrupted_by(self, interrupt: Arc<AtomicBool>) -> Self {
        Self { interrupt, ..self }
    }

    /// Reads and checks the files.
    pub fn load(self) -> Result<Scenario, VerifyError> {
        let name = self.name.to_string_lossy().into_owned();
        let built_in = SCENARIOS.iter().find(|(known, _)| *known == name);
        let mut files = self.rules.clone();
        let (texts, loaded_names) = self.loaded.clone().unwrap_or_default();
        if self.loaded.is_none() && (built_in.is_none() || files.is_empty()) {
            files.insert(0, self.name.clone());
        }
        let own_name = built_in.map_or_else(|| name.clone(), |_| format!("<scenario {name}>"));
        let load = |meaning: &str| {
            let loader = texts.iter().fold(Loader::new().limits(self.limits), Loader::add_saved);
            let mut loader = files.iter().fold(loader, Loader::add);
            if let Some((_, text)) = built_in {
                loader = loader.add_saved(&RuleFile { name: own_name.clone(), text: (*text).to_owned() });
            }
            loader.add_saved(&self.with_bounds(meaning)).finish().map_err(|problems| plainly(problems, &name))
        };
        let mut rules = load(MEANING)?;
        if rules.0.shared("open_claim").is_some_and(|id| rules.0[id].is_weak) {
            rules = load(&[MEANING, MEANING_OF_DEALS].concat())?;
        }
        let relations = ScenarioRelations::new(&rules.0)?;
        validation::validate(&rules.0, &relations, &own_name)?;
        Ok(Scenario {
            setup: Setup::read(&rules, self.limits, &relations)?,
            replayed_under: loaded_names.iter().chain(&files).map(|file| file.to_string_lossy().into_owned()).collect(),
            limits: self.limits,
            interrupt: self.interrupt,
            name,
            rules,
            relations,
        })
    }

    fn with_bounds(&self, meaning: &str) -> RuleFile {
        let overridden = self.bounds.iter().map(|(name, most)| format!("overridden({}, {most}).\n", Name(name)));
        RuleFile { name: MEANING_NAME.into(), text: overridden.fold(meaning.to_owned(), |text, fact| text + &fact) }
    }
}

/// The name by which a transcript can load a file. Stores and logs call a built-in `<name>`.
fn loadable(name: &Path) -> Option<PathBuf> {
    match name.to_str().and_then(|name| name.strip_prefix('<')?.strip_suffix('>')) {
        Some(inner) => BUILT_INS.iter().any(|(built_in, _)| *built_in == inner).then(|| inner.into()),
        None => Some(name.to_owned()),
    }
}

fn is_in_meaning(problem: &Diagnostic) -> bool {
    problem.place.as_ref().is_some_and(|place| place.file == MEANING_NAME)
}

/// Without a protocol, every line of `scenario.dl` would be a problem of its own.
fn plainly(problems: Diagnostics, name: &str) -> Diagnostics {
    let is_echo = |problem: &Diagnostic| problem.code == "undefined_relation" && is_in_meaning(problem);
    let (echoes, mut own): (Vec<_>, Vec<_>) = problems.0.into_iter().partition(is_echo);
    if !echoes.is_empty() {
        let problem = Diagnostic::error("bad_scenario", format!("{name} has no protocol to verify"));
        own = vec![problem.help("import one, as with `import pfp.`")];
    }
    Diagnostics(own)
}
