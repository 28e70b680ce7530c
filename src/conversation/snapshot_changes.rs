//! Bringing a snapshot up to date from what has changed, so that nobody has to stop the engine or replay its steps.
//!
//! Each transaction's edits are read from the undo log just before it is committed. An added row is noted by its ids,
//! which stay valid while it is held, so one that soon goes again is never turned into values.

use std::collections::BTreeMap;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::engine::Engine;
use super::position::Position;
use super::snapshot::{Snapshot, full_name};
use crate::analysis::program::RelationId;
use crate::engine::Id;
use crate::syntax::tree::RelationKind;
use crate::values::Value;

/// A row, and the step that added it or, if it was removed, none.
type Edit = (Vec<Value>, Option<u64>);

/// The net changes to one engine's state under one set of rules.
#[derive(Debug, Default)]
pub(crate) struct ChangeTracker {
    added: HashSet<(RelationId, SmallVec<[Id; 8]>)>,
    removed: Vec<(RelationId, Vec<Value>)>,
}

/// What makes one snapshot into a later one under the same rules, for an engine whose history is kept elsewhere.
#[derive(Debug)]
pub(crate) struct SnapshotChanges {
    position: Position,
    /// For each relation, in the order in which they apply.
    edits: BTreeMap<String, Vec<Edit>>,
}

impl ChangeTracker {
    /// Notes the outermost transaction, which is about to be committed. Gives `false` if it changed the rules, and the
    /// tracker is then of no more use.
    pub fn note(&mut self, engine: &Engine) -> bool {
        if !engine.superseded.is_empty() {
            return false;
        }
        // The clock is a row too, but a snapshot has it apart.
        let edits = engine.machine.uncommitted().filter(|edit| engine.program()[edit.0].kind == RelationKind::State);
        for (relation, row, is_added) in edits {
            let key = (relation, SmallVec::from_slice(row));
            if is_added {
                self.added.insert(key);
            } else if !self.added.remove(&key) {
                self.removed.push((relation, engine.machine.terms().values(row)));
            }
        }
        true
    }

    /// How many rows [`ChangeTracker::take`] would give.
    pub fn rows(&self) -> usize {
        self.added.len() + self.removed.len()
    }

    /// The changes since this was last called. No transaction may be open.
    pub fn take(&mut self, engine: &mut Engine) -> SnapshotChanges {
        let (Self { added, removed }, mut edits) = (std::mem::take(self), BTreeMap::<_, Vec<Edit>>::new());
        removed.into_iter().for_each(|(relation, row)| edits.entry(relation).or_default().push((row, None)));
        for (relation, row) in added {
            let step = engine.machine.origin(relation, &row).map(|origin| origin.step);
            edits.entry(relation).or_default().push((engine.machine.terms().values(&row), step));
        }
        let named = edits.into_iter().map(|(relation, edits)| (full_name(engine.program(), relation), edits));
        SnapshotChanges { position: engine.position.clone(), edits: named.collect() }
    }
}

impl SnapshotChanges {
    /// Adds the changes that came straight after these.
    pub fn append(&mut self, later: Self) {
        self.position = later.position;
        later.edits.into_iter().for_each(|(name, edits)| self.edits.entry(name).or_default().extend(edits));
    }

    /// Applies them to the snapshot that they start from.
    pub fn apply_to(self, snapshot: &mut Snapshot) {
        Position { seq: snapshot.seq, clock: snapshot.clock, repeats: snapshot.repeats } = self.position;
        for (name, edits) in self.edits {
            let steps = snapshot.added_at.remove(&name).into_iter().flatten().chain(std::iter::repeat(0));
            let mut rows: BTreeMap<_, _> = snapshot.state.0.remove(&name).into_iter().flatten().zip(steps).collect();
            for (row, step) in edits {
                match step {
                    Some(step) => rows.insert(row, step),
                    None => rows.remove(&row),
                };
            }
            if !rows.is_empty() {
                let (rows, steps) = rows.into_iter().unzip();
                snapshot.state.0.insert(name.clone(), rows);
                snapshot.added_at.insert(name, steps);
            }
        }
    }
}
