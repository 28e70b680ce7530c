//! A conversation in a store. The REPL adds utterances and times to it, and changes neither its past nor its rules.

use anyhow::Result;
use spondeo::internal::{Archive, News};
use spondeo::store::Store;
use spondeo::{Entry, Filter, Limits, LogReader, Outcome, Selection, Step, Update};

use super::names::Names;

pub struct StoreSession {
    pub store: Store,
    pub names: Names,
    /// The step of the last utterance since the REPL started.
    pub last_step: Option<Step>,
}

impl StoreSession {
    pub fn new(mut store: Store) -> Self {
        let mut names = Names::default();
        // A store's history may be far longer than what it still holds.
        for held in store.explore(|engine| engine.view().commitments(Filter::default())).unwrap_or_default() {
            names.agents.extend(held.among);
            names.conversations.insert(held.conversation);
        }
        Self { store, names, last_step: None }
    }

    pub fn enter(&mut self, entry: &Entry) -> Result<Vec<Outcome>> {
        let outcomes = self.store.enter(entry)?;
        for outcome in &outcomes {
            if let (Entry::Utterance(utterance), Outcome::Step(step)) = (entry, outcome) {
                self.names.note(utterance);
                self.last_step = Some(step.clone());
            }
        }
        Ok(outcomes)
    }

    /// The updates that an agent was told of, each with the number of the agent's utterance that it follows.
    pub fn updates(&self, witness: Option<&str>) -> Result<Vec<(u64, Update)>> {
        let selection = Selection { conversation: None, witness };
        let events = Archive::open(self.store.path())?.latest_updates(selection, 0, usize::MAX)?.into_iter();
        Ok(events
            .filter_map(|it| if let News::Update(update) = it.news { Some((it.seq, *update)) } else { None })
            .collect())
    }

    /// The whole log, which starts with its rules.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut log = Vec::new();
        Archive::open(self.store.path())?.export::<anyhow::Error>(&mut log)?;
        let reader = LogReader::new("<store>", log.as_slice()).limits(Limits { line: log.len(), ..Limits::default() });
        reader.map(|item| Ok(item?.1)).collect()
    }
}
