//! The native half of `spondeo.verify`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use spondeo::Limits;
use spondeo::internal::Bound::{AtMost, Unbounded};
use spondeo::verify::{Budget, Scenario};

use crate::calls::{released, should_stop};
use crate::data::rendered;
use crate::failure::Result;
use crate::rules::read_limits;
use crate::values::Object;

/// Verifies a scenario, and gives the report as JSON, the report as text, and the warnings about its rules.
#[pyfunction]
#[pyo3(signature = (scenario, rules, bounds, limits, states, transitions, trials))]
#[expect(clippy::too_many_arguments, reason = "they are the keywords of `verify`")]
pub fn explore(
    py: Python<'_>,
    scenario: PathBuf,
    rules: Vec<PathBuf>,
    bounds: BTreeMap<String, Option<u32>>,
    limits: Option<&Object<'_>>,
    states: Option<u32>,
    transitions: Option<u32>,
    trials: Option<u64>,
) -> Result<(String, String, Vec<String>)> {
    let (limits, usual) = (read_limits(limits)?, Budget::default());
    let budget = Budget {
        states: states.unwrap_or(usual.states),
        transitions: transitions.unwrap_or(usual.transitions),
        trials: trials.unwrap_or(usual.trials),
        ..usual
    };
    released(py, || {
        let scenario = load_scenario(&scenario, &rules, &bounds, limits)?;
        let exploration = scenario.explore(budget, |_| {})?;
        if should_stop() {
            return Ok(Default::default());
        }
        let report = exploration.report();
        let text = rendered(|out| spondeo::cli::render_report(out, &report, None));
        Ok((serde_json::to_string(&report)?, text, scenario.warnings().map(ToString::to_string).collect()))
    })
}

/// Loads a scenario beside some rules. A bound of `None` is no bound.
pub fn load_scenario(
    name: &Path,
    rules: &[PathBuf],
    bounds: &BTreeMap<String, Option<u32>>,
    limits: Limits,
) -> Result<Scenario> {
    let loader = rules.iter().fold(Scenario::named(name).limits(limits), |loader, rules| loader.rules(rules));
    Ok(bounds.iter().fold(loader, |loader, (name, most)| loader.bound(name, most.map_or(Unbounded, AtMost))).load()?)
}
