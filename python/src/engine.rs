//! The engine, which is a view of everything that can also be changed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyDelta, PyTuple, PyType};
use spondeo::store::Store;
use spondeo::{Dropped, Entry, InMemory, Stranded};

use crate::backend::{Backend, Undo};
use crate::calls::{guarded, released};
use crate::data::AsJson;
use crate::failure::{Failure, Result};
use crate::results::Step;
use crate::rules::{self, Rules};
use crate::sharing::Shared;
use crate::utterances::with_speech;
use crate::values::{self, Object, ToPython};
use crate::view::View;

/// Any number of conversations among any number of agents, under `deals` unless other rules are given.
///
/// With `store`, a file or a postgres:// URL, each utterance is there before it is answered.
/// With `history=False`, none is kept.
#[pyclass(frozen, extends = View, module = "spondeo")]
pub struct Engine(Arc<Shared>);

impl Engine {
    fn over(backend: Backend) -> PyClassInitializer<Self> {
        let shared = Arc::new(Shared::new(backend));
        PyClassInitializer::from(View { shared: Arc::clone(&shared), agent: None }).add_subclass(Self(shared))
    }

    fn get<'py, T: ToPython + Send>(&self, py: Python<'py>, get: fn(&spondeo::Engine) -> T) -> Result<Object<'py>> {
        self.0.call(py, |backend| backend.read(|engine| Ok(get(engine))))?.to_python(py)
    }
}

#[pymethods]
impl Engine {
    #[new]
    #[pyo3(signature = (*rules, text=None, limits=None, history=true, store=None))]
    fn new(
        rules: &Bound<'_, PyTuple>,
        text: Option<&str>,
        limits: Option<&Object<'_>>,
        history: bool,
        store: Option<PathBuf>,
    ) -> Result<PyClassInitializer<Self>> {
        if store.is_some() && !history {
            return Err(Failure::input("bad_value", "a store always keeps history"));
        }
        guarded(|| {
            let (py, limits) = (rules.py(), rules::read_limits(limits)?);
            let load = || rules::load(rules, text, limits);
            let Some(path) = store else {
                let rules = load()?;
                return released(py, || match history {
                    true => Ok(spondeo::Engine::with(&rules, limits, InMemory::default())?.into()),
                    false => Ok(spondeo::Engine::with(&rules, limits, Dropped)?.into()),
                });
            };
            // A store that is given no rules runs under its own.
            let rules = (!rules.is_empty() || text.is_some()).then(load).transpose()?;
            released(py, || Ok(Store::open(path, rules.as_ref(), limits)?.into()))
        })
        .map(Self::over)
    }

    #[getter]
    fn rules(&self, py: Python<'_>) -> Result<Rules> {
        self.0.call(py, |backend| backend.read(|engine| Ok(Rules(engine.rules().clone().into()))))
    }

    #[getter]
    fn limits<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.get(py, |engine| AsJson(engine.limits()))
    }

    /// How many utterances it has applied.
    #[getter]
    fn seq<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.get(py, spondeo::Engine::seq)
    }

    /// The greatest time seen so far.
    #[getter]
    fn clock<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.get(py, |engine| engine.clock().clone())
    }

    /// The next time at which a timer is set to fire.
    #[getter]
    fn next_timer<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        self.get(py, |engine| engine.next_timer().cloned())
    }

    /// Applies an utterance. A point with a violation is no error: it is in the step.
    #[pyo3(signature = (utterance, *, advice=false))]
    fn apply(&self, py: Python<'_>, utterance: &Object<'_>, advice: bool) -> Result<Step> {
        guarded(|| {
            with_speech(utterance, |speech| {
                self.0.call(py, |backend| {
                    backend.settle(speech).and_then(|it| backend.apply(&it, advice)).map(Step::from)
                })
            })
        })
    }

    /// Applies an utterance, and gives its step in order with those of the timers before and after it.
    fn enter<'py>(&self, py: Python<'py>, utterance: &Object<'_>) -> Result<Object<'py>> {
        guarded(|| {
            let outcomes = with_speech(utterance, |speech| {
                self.0.call(py, |backend| {
                    backend.settle(speech).and_then(|it| backend.enter(&Entry::Utterance(it.into_owned())))
                })
            });
            outcomes?.to_python(py)
        })
    }

    /// The step that an utterance would take, with its advice. It leaves no trace.
    fn dry_run(&self, py: Python<'_>, utterance: &Object<'_>) -> Result<Step> {
        guarded(|| {
            with_speech(utterance, |speech| {
                self.0.call(py, |backend| {
                    let utterance = backend.settle(speech)?;
                    backend.read(|engine| Ok(engine.supposing(|engine| engine.apply_with_advice(&utterance))?.into()))
                })
            })
        })
    }

    /// Moves the clock to a time, or on by a `timedelta`, and gives what the timers on the way did.
    fn advance<'py>(&self, py: Python<'py>, time: &Object<'_>) -> Result<Object<'py>> {
        guarded(|| {
            let (seconds, is_relative) = (values::read_time(time)?, time.is_instance_of::<PyDelta>());
            let outcomes = self.0.call(py, |backend| {
                let time = if is_relative {
                    backend.read(|engine| Ok(engine.clock().checked_add(&seconds)?))?
                } else {
                    seconds
                };
                backend.enter(&Entry::Clock(time))
            });
            outcomes?.to_python(py)
        })
    }

    /// Puts other rules in force. State that they have no place for is an error or, with `drop`, is given back.
    #[pyo3(signature = (rules, *, drop=false))]
    fn change_rules<'py>(&self, py: Python<'py>, rules: &Object<'py>, drop: bool) -> Result<Object<'py>> {
        guarded(|| {
            let limits = self.0.call(py, |backend| backend.read(|engine| Ok(engine.limits())))?;
            let rules = rules::load(&PyTuple::new(py, [rules])?, None, limits)?;
            let stranded = if drop { Stranded::Drop } else { Stranded::Refuse };
            self.0.call(py, |backend| backend.change_rules(&rules, stranded))?.to_python(py)
        })
    }

    /// A `with` block at whose end all that was done in it is undone. Other threads wait until then.
    fn what_if(engine: Py<Self>) -> WhatIf {
        WhatIf { engine, undo: Mutex::default() }
    }

    /// An independent engine, in memory, with the same state and history.
    fn fork(&self, py: Python<'_>) -> Result<Py<Self>> {
        Ok(Py::new(py, Self::over(self.0.call(py, |backend| backend.fork())?))?)
    }

    /// What one agent knows: the commitments shared with it, the utterances that it witnessed, and public facts.
    fn seen_by(&self, agent: &str) -> View {
        View { shared: Arc::clone(&self.0), agent: Some(agent.into()) }
    }

    /// Frees the engine, and lets another process write to its store.
    fn close(&self, py: Python<'_>) -> Result<()> {
        released(py, || self.0.close())
    }

    fn __enter__(engine: Py<Self>) -> Py<Self> {
        engine
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) -> Result<()> {
        self.close(py)
    }

    fn __copy__(&self, py: Python<'_>) -> Result<Py<Self>> {
        self.fork(py)
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, py: Python<'_>, _memo: &Object<'_>) -> Result<Py<Self>> {
        self.fork(py)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Object<'py>, (String,))> {
        Ok((py.get_type::<Self>().getattr("_unpickle")?, (self.0.call(py, Backend::pickle)?,)))
    }

    #[classmethod]
    fn _unpickle(class: &Bound<'_, PyType>, json: &str) -> Result<Py<Self>> {
        Ok(Py::new(class.py(), Self::over(released(class.py(), || Backend::unpickle(json))?))?)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let described = |it: &spondeo::Engine| format!("<Engine at utterance {}, time {}>", it.seq(), it.clock());
        match self.0.call(py, |backend| backend.read(|engine| Ok(described(engine)))) {
            Ok(text) => Ok(text),
            Err(Failure::Described { code, .. }) => Ok(format!("<Engine, {code}>")),
            Err(Failure::Python(raised)) => Err(raised),
        }
    }
}

/// The `with` block of `Engine.what_if`.
#[pyclass(frozen, module = "spondeo")]
pub struct WhatIf {
    engine: Py<Engine>,
    /// One for each time that the block has been entered and not left.
    undo: Mutex<Vec<Undo>>,
}

impl WhatIf {
    fn end(&self) -> Result<()> {
        let (shared, undo) = (&self.engine.get().0, self.undo.lock().unwrap_or_else(PoisonError::into_inner).pop());
        let Some(undo) = undo else { return Ok(()) };
        let ended = shared.with_backend(|backend| {
            backend.end_what_if(undo);
            Ok(())
        });
        shared.let_go();
        match ended {
            Err(Failure::Described { code, .. }) if code == "closed" => Ok(()),
            ended => ended,
        }
    }
}

/// A block that was never left would keep other threads out for good.
impl Drop for WhatIf {
    fn drop(&mut self) {
        while !self.undo.get_mut().unwrap_or_else(PoisonError::into_inner).is_empty() {
            _ = guarded(|| self.end());
        }
    }
}

#[pymethods]
impl WhatIf {
    fn __enter__(&self, py: Python<'_>) -> Result<Py<Engine>> {
        let mut has_begun = false;
        let entered = released(py, || {
            self.engine.get().0.keep(|backend| {
                let undo = backend.begin_what_if();
                self.undo.lock().unwrap_or_else(PoisonError::into_inner).push(undo);
                has_begun = true;
                Ok(())
            })
        });
        // After a signal there will be no `__exit__`.
        if entered.is_err() && has_begun {
            guarded(|| self.end())?;
        }
        entered.map(|()| self.engine.clone_ref(py))
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) -> Result<()> {
        released(py, || self.end())
    }
}
