//! What is behind a Python engine: an engine in memory, or a store.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use spondeo::internal::Archive;
use spondeo::store::{Store, StoreError};
use spondeo::{
    Diagnostics, Dropped, Engine, Entry, Error, History, HistoryError, InMemory, Limits, LogReader, Mark, Outcome,
    RuleChange, RuleFile, Rules, Said, Snapshot, Step, Stranded, Utterance, Value,
};

use crate::failure::{Failure, Result};
use crate::rules::load_saved;
use crate::speech::Speech;

pub enum Backend {
    Memory(Box<Engine>),
    Store {
        store: Box<Store>,
        /// The process that opened it. SQLite's locks do not pass to a child.
        process: u32,
        /// The entries of each open what-if, outermost first. A store's engine never stays ahead of its file, so each
        /// call takes them again.
        supposed: Vec<Vec<Entry>>,
    },
}

/// What ends a what-if.
pub enum Undo {
    RollBack(Mark),
    /// So many of a store's what-ifs stay open.
    KeepFirst(usize),
}

/// An engine as it is pickled.
#[derive(Serialize, Deserialize)]
struct Saved {
    files: Vec<RuleFile>,
    limits: Limits,
    snapshot: Snapshot,
    history: Option<Vec<Said>>,
}

impl From<Engine> for Backend {
    fn from(engine: Engine) -> Self {
        Self::Memory(engine.into())
    }
}

impl From<Store> for Backend {
    fn from(store: Store) -> Self {
        Self::Store { store: store.into(), process: std::process::id(), supposed: Vec::new() }
    }
}

impl Backend {
    /// Whether it is a store that came with the memory of a parent process, which alone may use or close it.
    pub fn is_inherited(&self) -> bool {
        matches!(self, Self::Store { process, .. } if *process != std::process::id())
    }

    /// Lends the engine for work that changes no state.
    pub fn read<T>(&mut self, work: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        match self {
            Self::Memory(engine) => work(engine),
            Self::Store { store, supposed, .. } => store.explore(|engine| {
                supposed.iter().flatten().try_for_each(|entry| engine.enter_quietly(entry).map(drop))?;
                work(engine)
            }),
        }
    }

    /// The utterance with its deadlines fixed. Those of a retry count from when it was first said.
    pub fn settle<'a>(&mut self, speech: &'a Speech) -> Result<Cow<'a, Utterance>> {
        let Speech { utterance: given, relative } = speech;
        if relative.is_empty() {
            return Ok(Cow::Borrowed(given));
        }
        self.read(|engine| {
            let now = speech.settled(engine.clock())?;
            if given.id.is_none()
                || !matches!(engine.supposing(|it| it.apply_quietly(&now)), Err(Error::IdTaken { .. }))
            {
                return Ok(now);
            }
            let history = engine.seen_by(given.speaker.clone()).history(Some(&given.conversation))?;
            let mut earlier = history.into_iter().map(|said| said.utterance);
            let first = earlier.find(|it| it.speaker == given.speaker && it.id == given.id);
            first.and_then(|it| it.time).map_or(Ok(now), |time| speech.settled(&time))
        })
    }

    pub fn apply(&mut self, utterance: &Utterance, with_advice: bool) -> Result<Step> {
        let apply = if with_advice { Engine::apply_with_advice } else { Engine::apply };
        let record = |store: &mut Store| {
            let advised = with_advice.then(|| store.explore(|engine| apply(engine, utterance))).transpose()?;
            Ok(Step { advice: advised.map(|step| step.advice).unwrap_or_default(), ..store.apply(utterance)? })
        };
        self.change(|engine| apply(engine, utterance), record, || Entry::Utterance(utterance.clone()))
    }

    pub fn enter(&mut self, entry: &Entry) -> Result<Vec<Outcome>> {
        self.change(|engine| engine.enter(entry), |store| store.enter(entry), || entry.clone())
    }

    pub fn change_rules(&mut self, rules: &Rules, stranded: Stranded) -> Result<Vec<Value>> {
        let entry = || Entry::Rules(RuleChange::new(rules, stranded));
        self.change(|engine| engine.change_rules(rules, stranded), |store| store.change_rules(rules, stranded), entry)
    }

    /// Makes one change, which is given in the form that each kind of backend needs.
    fn change<T>(
        &mut self,
        in_memory: impl FnOnce(&mut Engine) -> std::result::Result<T, Error>,
        in_store: impl FnOnce(&mut Store) -> std::result::Result<T, StoreError>,
        entry: impl FnOnce() -> Entry,
    ) -> Result<T> {
        match self {
            Self::Memory(engine) => return Ok(in_memory(engine)?),
            Self::Store { store, supposed, .. } if supposed.is_empty() => return Ok(in_store(store)?),
            Self::Store { .. } => {}
        }
        let report = self.read(|engine| Ok(in_memory(engine)?))?;
        if let Self::Store { supposed, .. } = self
            && let Some(innermost) = supposed.last_mut()
        {
            innermost.push(entry());
        }
        Ok(report)
    }

    /// A store's history is on disk, so its fork is made by replaying its log.
    pub fn fork(&self) -> Result<Self> {
        let (store, supposed) = match self {
            Self::Memory(engine) => return Ok(engine.fork()?.into()),
            Self::Store { store, supposed, .. } => (store, supposed),
        };
        let (mut log, limits) = (Vec::new(), store.engine().limits());
        Archive::open(store.path())?.export::<Failure>(&mut log)?;
        let mut fork = Engine::with(store.engine().rules(), limits, InMemory::default())?;
        for line in LogReader::new("store.jsonl", log.as_slice()).limits(limits) {
            fork.enter_quietly(&line.map_err(|error| Diagnostics::from(*error.problem))?.1)?;
        }
        supposed.iter().flatten().try_for_each(|entry| fork.enter_quietly(entry).map(drop))?;
        Ok(fork.into())
    }

    pub fn begin_what_if(&mut self) -> Undo {
        match self {
            Self::Memory(engine) => Undo::RollBack(engine.begin()),
            Self::Store { supposed, .. } => {
                supposed.push(Vec::new());
                Undo::KeepFirst(supposed.len() - 1)
            }
        }
    }

    pub fn end_what_if(&mut self, undo: Undo) {
        match (undo, self) {
            (Undo::RollBack(mark), Self::Memory(engine)) => engine.rollback(mark),
            (Undo::KeepFirst(count), Self::Store { supposed, .. }) => supposed.truncate(count),
            _ => {}
        }
    }

    pub fn pickle(&mut self) -> Result<String> {
        let Self::Memory(engine) = self else {
            return Err(Failure::misuse("store", "a store has one writer, and cannot be pickled: pickle its `fork()`"));
        };
        let history = match engine.view().history(None) {
            Err(Error::History(HistoryError::Dropped)) => None,
            history => Some(history?),
        };
        let (files, limits, snapshot) = (engine.rules().files(), engine.limits(), engine.snapshot());
        Ok(serde_json::to_string(&Saved { files, limits, snapshot, history })?)
    }

    pub fn unpickle(json: &str) -> Result<Self> {
        let Saved { files, limits, snapshot, history } = serde_json::from_str(json)?;
        let rules = load_saved(&files)?;
        let Some(history) = history else { return Ok(Engine::restore(&rules, limits, Dropped, &snapshot)?.into()) };
        let mut kept = InMemory::default();
        history.into_iter().for_each(|said| kept.append(said));
        Ok(Engine::restore(&rules, limits, kept, &snapshot)?.into())
    }
}
