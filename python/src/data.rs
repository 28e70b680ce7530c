//! What all results have in common: they cannot be changed, and they compare, hash, pickle, print and display.

use std::io;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use serde::Serialize;

use crate::failure::Result;
use crate::values::{self, Object, ToPython};

/// The characters of its text that the `repr` of a result shows.
const LONGEST_REPR: usize = 400;

/// Declares a Python class that holds data of the library.
///
/// Each attribute is an expression of that data. `shown` is its text, and `read` makes it from JSON text.
macro_rules! data {
    (
        $(#[doc = $doc:literal])+
        $class:ident($it:ident: $data:ty) { $($attribute:ident: $value:expr),+ $(,)? }
        shown: $shown:expr,
        read: $read:expr,
        $(methods { $($methods:tt)* })?
    ) => {
        $(#[doc = $doc])+
        #[pyclass(frozen, module = "spondeo")]
        pub struct $class(pub $crate::stack::Nested<$data>);

        impl From<$data> for $class {
            fn from(data: $data) -> Self {
                Self(data.into())
            }
        }

        impl ToPython for $data {
            fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
                Ok(Bound::new(py, $class::from(self.clone()))?.into_any())
            }
        }

        #[pymethods]
        impl $class {
            $(
                #[getter]
                fn $attribute<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
                    let $it = &*self.0;
                    guarded(|| ToPython::to_python(&$value, py))
                }
            )+

            #[classattr]
            fn __match_args__(py: Python<'_>) -> PyResult<Bound<'_, pyo3::types::PyTuple>> {
                pyo3::types::PyTuple::new(py, [$(stringify!($attribute)),+])
            }

            /// Its attributes by name, as for a row of a DataFrame.
            fn to_dict<'py>(&self, py: Python<'py>) -> Result<Bound<'py, pyo3::types::PyDict>> {
                let dict = pyo3::types::PyDict::new(py);
                $(dict.set_item(stringify!($attribute), self.$attribute(py)?)?;)+
                Ok(dict)
            }

            /// Reads the JSON form, which the service gives: as text, or parsed with `parse_float=Decimal`.
            #[classmethod]
            #[pyo3(signature = (json, /))]
            fn from_json(_class: &Bound<'_, pyo3::types::PyType>, json: &Object<'_>) -> Result<Self> {
                let read: fn(&str) -> serde_json::Result<$data> = $read;
                guarded(|| Ok(read(&$crate::data::json_text(json)?)?.into()))
            }

            /// The JSON form, with every digit.
            fn to_json(&self) -> Result<String> {
                guarded(|| Ok(serde_json::to_string(&*self.0)?))
            }

            fn __eq__(&self, other: &Self) -> bool {
                $crate::stack::with_stack(|| *self.0 == *other.0)
            }

            fn __hash__(&self) -> Result<u64> {
                self.to_json().map(|json| $crate::values::hash(&json))
            }

            fn __str__(&self) -> Result<String> {
                let $it = &*self.0;
                guarded(|| Ok($shown))
            }

            fn __repr__(&self) -> Result<String> {
                Ok($crate::data::repr(stringify!($class), &self.__str__()?))
            }

            fn _repr_html_<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
                Ok(py.import("spondeo._display")?.call_method1("html", (self.__str__()?,))?)
            }

            fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Object<'py>, (String,))> {
                Ok((py.get_type::<Self>().getattr("from_json")?, (self.to_json()?,)))
            }

            $($($methods)*)?
        }
    };
}

pub(crate) use data;

/// JSON that is given as text, as bytes or as what it parses to.
pub fn json_text(json: &Object<'_>) -> Result<String> {
    if let Ok(text) = json.cast::<PyString>() {
        Ok(values::text(text)?.to_owned())
    } else if json.is_instance_of::<PyBytes>() {
        Ok(json.call_method0("decode")?.extract()?)
    } else {
        values::to_json(json)
    }
}

/// The `read` of data that has serde's own.
pub fn deserialized<T: serde::de::DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json)
}

/// `<Class text>`, on one line.
pub fn repr(class: &str, text: &str) -> String {
    let line = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" | ");
    match line.char_indices().nth(LONGEST_REPR) {
        Some((end, _)) => format!("<{class} {}...>", &line[..end]),
        None => format!("<{class} {line}>"),
    }
}

/// What the command would print, without its colours.
pub fn rendered(render: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut styled = Vec::new();
    _ = render(&mut styled);
    anstream::adapter::strip_str(String::from_utf8_lossy(&styled).trim_end()).to_string()
}

/// Data that Python gets as the dicts and lists of its JSON form.
pub struct AsJson<T>(pub T);

impl<T: Serialize> ToPython for AsJson<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        Ok(py.import("spondeo._values")?.call_method1("loads", (serde_json::to_string(&self.0)?,))?)
    }
}

/// A `spondeo.Diagram`.
pub fn diagram(py: Python<'_>, svg_and_mermaid: (String, String)) -> Result<Object<'_>> {
    Ok(py.import("spondeo._display")?.call_method1("Diagram", svg_and_mermaid)?)
}
