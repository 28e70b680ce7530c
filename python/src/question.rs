//! Telling what a question is about, for a client that has to choose the service's path for it.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use spondeo::internal::Question;

use crate::calls::guarded;
use crate::failure::Result;
use crate::values::{Object, ToPython};

/// Reads the text that `why` takes as a goal, the number of an utterance, or an utterance.
#[pyfunction]
#[pyo3(signature = (text, /))]
pub fn parse_question<'py>(py: Python<'py>, text: &str) -> Result<Object<'py>> {
    guarded(|| match text.parse()? {
        Question::Goal(goal) => Ok(goal.into_bound_py_any(py)?),
        Question::Said(number) => Ok(number.into_bound_py_any(py)?),
        Question::Supposed(utterance) => utterance.to_python(py),
    })
}
