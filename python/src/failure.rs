//! The library's errors as the exceptions of `spondeo/_errors.py`. One can be made without the GIL.

use std::fmt::Display;

use pyo3::prelude::*;
use spondeo::store::StoreError;
use spondeo::verify::VerifyError;
use spondeo::{Diagnostic, Diagnostics, Error, FillError, HistoryError, NumberError, Severity};

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    Python(PyErr),
    Described { class: &'static str, code: String, message: String, diagnostics: Vec<Diagnostic> },
}

impl Failure {
    pub fn new(class: &'static str, code: &str, message: impl Display) -> Self {
        Self::Described { class, code: code.into(), message: message.to_string(), diagnostics: Vec::new() }
    }

    pub fn input(code: &str, message: impl Display) -> Self {
        Self::new("InputError", code, message)
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new("InternalError", "internal", message)
    }

    /// The engine cannot take this call as things stand.
    pub fn misuse(code: &str, message: &str) -> Self {
        Self::new("Error", code, message)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Python(error) => error,
            Failure::Described { class, code, message, diagnostics } => Python::attach(|py| {
                let arguments = (class, message, code, serde_json::to_string(&diagnostics).unwrap_or_default());
                let made = py.import("spondeo._errors").and_then(|it| it.call_method1("make_error", arguments));
                made.map_or_else(|error| error, Self::from_value)
            }),
        }
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Diagnostics> for Failure {
    fn from(problems: Diagnostics) -> Self {
        let first = problems.0.iter().find(|problem| problem.severity == Severity::Error);
        let code = first.map(|problem| problem.code.clone()).unwrap_or_default();
        Self::Described { class: "InputError", code, message: problems.to_string(), diagnostics: problems.0 }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let (class, code) = match &error {
            Error::Refused(problems) => return problems.clone().into(),
            Error::Evaluation(cause) => {
                let (class, code) = if cause.cause.is_limit() {
                    ("LimitError", "over_limit")
                } else {
                    ("EvaluationError", "evaluation_failed")
                };
                let mut problem = Diagnostic::error(code, &cause.cause);
                (problem.place, problem.text) = (cause.place.clone(), cause.text.clone().unwrap_or_default());
                let (code, message) = (code.into(), error.to_string());
                return Self::Described { class, code, message, diagnostics: vec![problem] };
            }
            Error::TooManyPoints { .. } => ("LimitError", "over_limit"),
            Error::History(HistoryError::Dropped) => ("Error", "no_history"),
            Error::History(_) => ("StoreError", "store"),
            Error::IdTaken { .. } => ("InputError", "id_taken"),
            Error::UnknownHandle(_) => ("InputError", "unknown_handle"),
            Error::OutdatedHandle { .. } => ("InputError", "outdated_handle"),
            Error::AmbiguousHandle(_) => ("InputError", "ambiguous_handle"),
            Error::Stranded(_) => ("InputError", "stranded"),
            _ => ("InputError", "wrong_rules"),
        };
        Self::new(class, code, error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Engine(error) => error.into(),
            StoreError::IdTaken { .. } => Self::input("id_taken", error),
            StoreError::TooLong(_) => Self::new("LimitError", "over_limit", error),
            StoreError::InUse => Self::new("StoreError", "in_use", error),
            StoreError::Uncertain(_) => Self::new("StoreError", "uncertain", error),
            _ => Self::new("StoreError", "store", error),
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Python(error.into())
    }
}

impl From<VerifyError> for Failure {
    fn from(error: VerifyError) -> Self {
        match error {
            VerifyError::Refused(problems) => problems.into(),
            VerifyError::Engine(error) => error.into(),
            _ => Self::new("Error", "verify", error),
        }
    }
}

impl From<FillError> for Failure {
    fn from(error: FillError) -> Self {
        Self::input("bad_filling", error)
    }
}

impl From<NumberError> for Failure {
    fn from(error: NumberError) -> Self {
        Self::input("bad_value", error)
    }
}

/// The JSON was most often made from a dict, so a line and a column in it would only mislead.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        let place = format!(" at line {} column {}", error.line(), error.column());
        Self::input("bad_json", message.strip_suffix(&place).filter(|_| error.is_data()).unwrap_or(&message))
    }
}
