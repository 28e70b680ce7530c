//! Loading rules, and reading limits.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spondeo::internal::{DEFAULT_RULES, Name};
use spondeo::{Limits, Loader, RuleFile};

use crate::calls::released;
use crate::data::diagram;
use crate::failure::{Failure, Result};
use crate::stack::Nested;
use crate::values::{self, Object};

/// Checked rules, which any number of engines can share: built-ins by name, files by path, and text.
#[pyclass(frozen, module = "spondeo")]
pub struct Rules(pub Nested<spondeo::Rules>);

#[pymethods]
impl Rules {
    #[new]
    #[pyo3(signature = (*names, text=None))]
    fn new(names: &Bound<'_, PyTuple>, text: Option<&str>) -> Result<Self> {
        load(names, text, Limits::default()).map(|rules| Self(rules.into()))
    }

    /// The text of each file, imports included.
    #[getter]
    fn files<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyDict>> {
        pyo3::types::IntoPyDict::into_py_dict(self.0.files().into_iter().map(|file| (file.name, file.text)), py)
    }

    #[getter]
    fn activities(&self) -> Vec<String> {
        self.0.activities().iter().map(|activity| activity.name.to_string()).collect()
    }

    /// Draws a declared activity.
    fn diagram<'py>(&self, py: Python<'py>, activity: &str) -> Result<Object<'py>> {
        let Some(found) = self.0.activities().iter().find(|it| it.name == activity) else {
            let message = format!("there is no activity {}: choose among {:?}", Name(activity), self.activities());
            return Err(Failure::input("no_such_activity", message));
        };
        diagram(py, released(py, || Ok((found.svg(), found.mermaid())))?)
    }

    fn __repr__(&self) -> String {
        format!("<Rules {}>", self.0.files().into_iter().map(|file| file.name).collect::<Vec<_>>().join(", "))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Object<'py>, (String,))> {
        Ok((py.get_type::<Self>().getattr("_unpickle")?, (serde_json::to_string(&self.0.files())?,)))
    }

    #[classmethod]
    fn _unpickle(class: &Bound<'_, pyo3::types::PyType>, files: &str) -> Result<Self> {
        released(class.py(), || Ok(Self(load_saved(&serde_json::from_str::<Vec<_>>(files)?)?.into())))
    }
}

/// The rules that a call's arguments name, or the default ones. Their warnings go to Python's.
pub fn load(names: &Bound<'_, PyTuple>, text: Option<&str>, limits: Limits) -> Result<spondeo::Rules> {
    let mut paths = Vec::new();
    for name in names {
        match name.cast::<Rules>() {
            Ok(rules) if names.len() == 1 && text.is_none() => return Ok((*rules.get().0).clone()),
            Ok(_) => return Err(Failure::input("wrong_rules", "a `Rules` is whole, and goes with no other rules")),
            Err(_) => paths.push(name.extract::<PathBuf>()?),
        }
    }
    paths.extend((paths.is_empty() && text.is_none()).then(|| DEFAULT_RULES.into()));
    let rules = released(names.py(), || {
        let loader = paths.iter().fold(Loader::new().limits(limits), Loader::add);
        Ok(Nested::from(text.iter().fold(loader, |loader, text| loader.add_text("<rules>", text)).finish()?))
    })?;
    let warnings: Vec<_> = crate::stack::with_stack(|| rules.warnings().iter().map(ToString::to_string).collect());
    names.py().import("spondeo._errors")?.call_method1("warn", (warnings,))?;
    Ok((*rules).clone())
}

pub fn load_saved(files: &[RuleFile]) -> Result<spondeo::Rules> {
    Ok(files.iter().fold(Loader::new(), Loader::add_saved).finish()?)
}

/// The default limits, but for those in a dict.
pub fn read_limits(given: Option<&Object<'_>>) -> Result<Limits> {
    let Some(given) = given else { return Ok(Limits::default()) };
    match serde_json::from_str::<Limits>(&values::to_json(given)?)? {
        limits if limits.depth <= Limits::DEEPEST => Ok(limits),
        _ => Err(Failure::input("bad_value", format_args!("`depth` is at most {}", Limits::DEEPEST))),
    }
}
