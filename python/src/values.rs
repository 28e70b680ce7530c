//! Values in both directions.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use pyo3::IntoPyObjectExt;
use pyo3::basic::CompareOp;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use spondeo::internal::{MAX_DEPTH, parse_duration, parse_time};
use spondeo::{Handle, Number, Text, Value};

use crate::calls::guarded;
use crate::failure::{Failure, Result};
use crate::stack::{Nested, with_stack};

pub type Object<'py> = Bound<'py, PyAny>;

/// The memory that one value may take. A small Python object can hold one list a billion times.
const MOST_BYTES: usize = 256 << 20;

/// A value such as `pay(10)`, which is `Compound("pay", 10)` and matches `case Compound("pay", [amount])`.
#[pyclass(frozen, module = "spondeo")]
pub struct Compound(Nested<Value>);

#[pymethods]
impl Compound {
    #[new]
    #[pyo3(signature = (name, /, *args))]
    fn new(name: &Bound<'_, PyString>, args: &Bound<'_, PyTuple>) -> Result<Self> {
        guarded(|| Ok(Self(Value::Compound(text(name)?.into(), Reader::new().items(args, 1)?).into())))
    }

    #[classattr]
    fn __match_args__() -> (&'static str, &'static str) {
        ("name", "args")
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.as_compound().unwrap_or_default().0
    }

    #[getter]
    fn args<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        guarded(|| tuple(py, self.0.as_compound().unwrap_or_default().1))
    }

    fn __richcmp__(&self, other: &Self, comparison: CompareOp) -> bool {
        with_stack(|| comparison.matches(self.0.cmp(&other.0)))
    }

    fn __hash__(&self) -> u64 {
        with_stack(|| hash(&*self.0))
    }

    fn __str__(&self) -> String {
        with_stack(|| self.0.to_string())
    }

    /// As rules spell it, which is what reads best in a list of answers or a table.
    fn __repr__(&self) -> String {
        self.__str__()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, (String,))> {
        Ok((py.import("spondeo")?.getattr("parse_value")?, (self.__str__(),)))
    }
}

pub fn hash(data: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    data.hash(&mut hasher);
    hasher.finish()
}

/// Any value as the engine would give it back.
#[pyfunction]
#[pyo3(signature = (value, /))]
pub fn to_value<'py>(value: &Object<'py>) -> Result<Object<'py>> {
    guarded(|| read(value)?.to_python(value.py()))
}

/// The JSON text of any value, with every digit.
#[pyfunction]
#[pyo3(signature = (value, /))]
pub fn to_json(value: &Object<'_>) -> Result<String> {
    guarded(|| Ok(serde_json::to_string(&read(value)?)?))
}

/// Reads a value as rules spell it, such as `pay(10, {to: bob})`.
#[pyfunction]
#[pyo3(signature = (text, /))]
pub fn parse_value<'py>(text: &Bound<'py, PyString>) -> Result<Object<'py>> {
    guarded(|| self::text(text)?.parse::<Value>()?.to_python(text.py()))
}

/// The value that a Python object stands for.
pub fn read(object: &Object<'_>) -> Result<Value> {
    Reader::new().value(object, 0)
}

/// A call's keywords, as the values of holes or of parameters.
pub fn read_keywords(keywords: Option<&Bound<'_, PyDict>>) -> Result<Vec<(Text, Value)>> {
    let (mut reader, given) = (Reader::new(), keywords.map(|keywords| keywords.as_mapping()));
    given.map_or(Ok(Vec::new()), |given| reader.fields(given, 0))
}

pub fn borrowed(fields: &[(Text, Value)]) -> Vec<(&str, Value)> {
    fields.iter().map(|(name, value)| (name.as_str(), value.clone())).collect()
}

/// A time or a duration, in seconds.
pub fn read_time(object: &Object<'_>) -> Result<Number> {
    match read(object)? {
        Value::Number(seconds) => Ok(seconds),
        Value::Text(text) => parse_time(&text)
            .or_else(|cause| parse_duration(&text).ok_or(cause))
            .map_err(|cause| Failure::input("bad_value", cause)),
        _ => Err(wrong_type("a time is a number, a datetime, a timedelta or a str", object)),
    }
}

pub fn text<'a>(string: &'a Bound<'_, PyString>) -> Result<&'a str> {
    string.to_str().map_err(|cause| Failure::input("bad_value", format_args!("text has a lone surrogate ({cause})")))
}

pub fn wrong_type(wanted: &str, found: &Object<'_>) -> Failure {
    let name = found.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("{wanted}, not {name}")).into()
}

/// Reads one value within bounds, so that an object which holds itself is an error.
struct Reader {
    bytes_left: usize,
}

impl Reader {
    fn new() -> Self {
        Self { bytes_left: MOST_BYTES }
    }

    fn count(&mut self, depth: usize, text_bytes: usize) -> Result<()> {
        let past = |message: String| Failure::new("LimitError", "over_limit", message);
        if depth > MAX_DEPTH {
            return Err(past(format!("a value is nested more than {MAX_DEPTH} deep, or holds itself")));
        }
        let left = self.bytes_left.checked_sub(size_of::<Value>() + text_bytes);
        self.bytes_left = left.ok_or_else(|| past(format!("a value takes more than {} MiB", MOST_BYTES >> 20)))?;
        Ok(())
    }

    fn count_whole(&mut self, value: &Value, depth: usize) -> Result<()> {
        match value {
            Value::Text(text) => self.count(depth, text.len()),
            Value::List(items) => self.count_parts(items, depth, 0),
            Value::Compound(name, arguments) => self.count_parts(arguments, depth, name.len()),
            Value::Record(record) => {
                let key_bytes = record.fields().iter().map(|(key, _)| key.len()).sum();
                self.count_parts(record.fields().iter().map(|(_, field)| field), depth, key_bytes)
            }
            _ => self.count(depth, 0),
        }
    }

    fn count_parts<'a>(
        &mut self,
        parts: impl IntoIterator<Item = &'a Value>,
        depth: usize,
        bytes: usize,
    ) -> Result<()> {
        self.count(depth, bytes)?;
        parts.into_iter().try_for_each(|part| self.count_whole(part, depth + 1))
    }

    fn text(&mut self, string: &Bound<'_, PyString>, depth: usize) -> Result<Text> {
        let text = text(string)?;
        self.count(depth, text.len()).map(|()| text.into())
    }

    fn value(&mut self, object: &Object<'_>, depth: usize) -> Result<Value> {
        if let Ok(string) = object.cast::<PyString>() {
            return self.text(string, depth).map(Value::Text);
        }
        if let Ok(compound) = object.cast::<Compound>() {
            let value = &*compound.get().0;
            return self.count_whole(value, depth).map(|()| value.clone());
        }
        self.count(depth, 0)?;
        if object.is_none() {
            Ok(Value::Null)
        } else if object.is_instance_of::<PyBool>() {
            Ok(object.is_truthy()?.into())
        } else if let Some(whole) = object.cast::<PyInt>().ok().and_then(|whole| whole.extract::<i64>().ok()) {
            Ok(whole.into())
        } else if let Ok(float) = object.cast::<PyFloat>() {
            // Like Python, Rust prints the fewest digits that tell a float from every other.
            Ok(Value::Number(format!("{:e}", float.value()).parse()?))
        } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
            self.items(object, depth + 1).map(Value::List)
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            self.fields(mapping, depth + 1).map(Value::record)
        } else if let Ok(truth) = object.extract::<bool>() {
            // NumPy's.
            Ok(truth.into())
        } else {
            static SPELL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            let digits = SPELL.import(object.py(), "spondeo._values", "spell_number")?.call1((object,))?;
            Ok(Value::Number(digits.str()?.to_str()?.parse()?))
        }
    }

    fn items(&mut self, sequence: &Object<'_>, depth: usize) -> Result<Vec<Value>> {
        sequence.try_iter()?.map(|item| self.value(&item?, depth)).collect()
    }

    fn fields(&mut self, mapping: &Bound<'_, PyMapping>, depth: usize) -> Result<Vec<(Text, Value)>> {
        // A copy, since reading a field may run Python code that changes the mapping.
        let fields = mapping.items()?;
        let field = |field: Object<'_>| {
            let (key, value): (Object<'_>, Object<'_>) = field.extract()?;
            let name = key.cast::<PyString>().map_err(|_| wrong_type("the keys of a record are str", &key))?;
            // `{"pay": [10]}` is the compound `pay(10)`, which is one level.
            let is_compound = depth > 0 && fields.len() == 1 && value.is_instance_of::<PyList>();
            Ok((self.text(name, 0)?, self.value(&value, depth - usize::from(is_compound))?))
        };
        fields.iter().map(field).collect()
    }
}

/// What can be an attribute of a result.
pub trait ToPython {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>>;
}

impl ToPython for Value {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        static RECORD: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        match self {
            Self::Null => Ok(py.None().into_bound(py)),
            Self::Bool(truth) => truth.to_python(py),
            Self::Number(number) => number.to_python(py),
            Self::Text(text) => text.to_python(py),
            Self::List(items) => tuple(py, items).map(Bound::into_any),
            Self::Compound(..) => Ok(Compound(self.clone().into()).into_bound_py_any(py)?),
            Self::Record(record) => {
                let fields = dict(py, record.fields().iter().map(|(key, field)| (key, field)))?;
                Ok(RECORD.import(py, "spondeo._values", "Record")?.call1((fields,))?)
            }
        }
    }
}

fn tuple<'py>(py: Python<'py>, items: &[Value]) -> Result<Bound<'py, PyTuple>> {
    Ok(PyTuple::new(py, items.iter().map(|item| item.to_python(py)).collect::<Result<Vec<_>>>()?)?)
}

pub fn dict<'a, 'py, T: ToPython + 'a>(
    py: Python<'py>,
    fields: impl IntoIterator<Item = (&'a Text, &'a T)>,
) -> Result<Object<'py>> {
    let dict = PyDict::new(py);
    for (key, value) in fields {
        dict.set_item(key.as_str(), value.to_python(py)?)?;
    }
    Ok(dict.into_any())
}

impl ToPython for Number {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        static DECIMAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Some(whole) = self.as_i64() {
            return Ok(whole.into_bound_py_any(py)?);
        }
        Ok(match self.to_string() {
            digits if digits.contains('.') => DECIMAL.import(py, "decimal", "Decimal")?.call1((digits,))?,
            digits => py.get_type::<PyInt>().call1((digits,))?,
        })
    }
}

impl<T: ToPython> ToPython for Option<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.as_ref().map_or_else(|| Ok(py.None().into_bound(py)), |it| it.to_python(py))
    }
}

impl<T: ToPython> ToPython for Vec<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let list = PyList::empty(py);
        for item in self {
            list.append(item.to_python(py)?)?;
        }
        Ok(list.into_any())
    }
}

impl<T: ToPython> ToPython for BTreeMap<Text, T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        dict(py, self)
    }
}

impl<T: ToPython + ?Sized> ToPython for &T {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        T::to_python(self, py)
    }
}

/// Implements [`ToPython`] by what PyO3 makes of an expression.
macro_rules! converted {
    ($($source:ty: $it:ident => $plain:expr),+ $(,)?) => {$(
        impl ToPython for $source {
            fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
                let $it = self;
                Ok($plain.into_bound_py_any(py)?)
            }
        }
    )+};
}

converted!(
    bool: it => it,
    u64: it => it,
    usize: it => it,
    str: it => it,
    String: it => it,
    Text: it => it.as_str(),
    Handle: it => it.to_string(),
    spondeo::Takes: it => it.to_string(),
);
