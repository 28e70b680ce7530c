//! The effects of a step, which are collected while it is judged and then applied at once.

use std::ops::Range;

use smallvec::SmallVec;

use crate::analysis::program::{Program, RelationId, RuleId};
use crate::engine::eval::context::Context;
use crate::engine::fault::Outcome;
use crate::engine::plan::EntryPoint;
use crate::engine::storage::database::Database;
use crate::engine::storage::origin::Origin;
use crate::engine::storage::undo::UndoLog;
use crate::engine::terms::{Id, same};
use crate::syntax::tree::{Effect, RelationKind};

/// Up to this many effects, comparing each pair is faster than hashing.
const FEW: usize = 16;

/// A net change that a step made.
#[derive(Debug)]
pub(crate) struct RowChange<'a> {
    pub relation: RelationId,
    pub effect: Effect,
    pub row: &'a [Id],
    /// Every rule that called for it.
    pub rules: SmallVec<[RuleId; 2]>,
}

#[derive(Debug)]
struct Pending {
    rule: RuleId,
    relation: RelationId,
    effect: Effect,
    cells: Range<usize>,
    is_overruled: bool,
    changed: bool,
}

#[derive(Debug, Default)]
pub(crate) struct PendingEffects {
    pending: Vec<Pending>,
    cells: Vec<Id>,
}

impl PendingEffects {
    #[inline]
    pub fn forget(&mut self) {
        self.pending.clear();
        self.cells.clear();
    }

    #[inline]
    pub fn add(
        &mut self,
        data: &Database,
        rule: RuleId,
        relation: RelationId,
        effect: Effect,
        row: impl Iterator<Item = Id>,
    ) {
        let start = self.cells.len();
        self.cells.extend(row);
        self.pending.push(Pending {
            rule,
            relation,
            effect,
            cells: start..self.cells.len(),
            is_overruled: false,
            changed: false,
        });
        let row = &self.cells[start..];
        // The waits for memory overlap if all of a step's effects ask for theirs now.
        data.tables[relation.0].prefetch(row, &data.terms);
    }

    /// Refuses an effect that would set a timer for something that is no time.
    pub fn check_times(&self, cx: &mut Context) -> Outcome<()> {
        for Pending { rule, relation, cells, .. } in self.pending.iter().filter(|it| it.effect == Effect::Add) {
            if cx.data.timers.is_for(*relation)
                && let Err(fault) = cx.data.timers.check(*relation, &self.cells[cells.clone()], &cx.data.terms)
            {
                return Err(fault.at(&cx.plan(*rule, EntryPoint::Head(0))?.site));
            }
        }
        Ok(())
    }

    /// Where a fact is both added and deleted, deletion wins. A row of history only counts as a change.
    #[inline]
    pub fn apply(&mut self, program: &Program, data: &mut Database, undo: &mut UndoLog, step: u64) {
        self.mark_overruled();
        for Pending { rule, relation, effect, cells, is_overruled, changed } in &mut self.pending {
            let row = &self.cells[cells.clone()];
            *changed = match effect {
                Effect::Delete => undo.remove(data, *relation, row),
                Effect::Add if program[*relation].kind == RelationKind::History => {
                    data.version += 1;
                    true
                }
                Effect::Add => !*is_overruled && undo.insert(data, *relation, row, Origin { step, rule: Some(*rule) }),
            };
        }
    }

    #[inline]
    fn mark_overruled(&mut self) {
        let Self { pending, cells } = self;
        let key = |it: &Pending| (it.relation, &cells[it.cells.clone()]);
        if pending.len() > FEW {
            let deleted: foldhash::HashSet<_> =
                pending.iter().filter(|it| it.effect == Effect::Delete).map(key).collect();
            return pending
                .iter_mut()
                .for_each(|it| it.is_overruled = it.effect == Effect::Add && deleted.contains(&key(it)));
        }
        for at in 0..pending.len() {
            let added = &pending[at];
            let deletes_it = |it: &Pending| {
                it.effect == Effect::Delete && it.relation == added.relation && same(key(it).1, key(added).1)
            };
            pending[at].is_overruled = added.effect == Effect::Add && pending.iter().any(deletes_it);
        }
    }

    /// What [`PendingEffects::apply`] added. This is quicker than [`PendingEffects::changes`], which sorts.
    #[inline]
    pub fn added(&self) -> impl Iterator<Item = (RelationId, &[Id])> {
        let added = self.pending.iter().filter(|it| it.changed && it.effect == Effect::Add);
        added.map(|it| (it.relation, &self.cells[it.cells.clone()]))
    }

    /// What [`PendingEffects::apply`] changed.
    pub fn changes(&self) -> Vec<RowChange<'_>> {
        let key = |pending: &Pending| (pending.relation, pending.effect, &self.cells[pending.cells.clone()]);
        let mut all: SmallVec<[&Pending; FEW]> = self.pending.iter().collect();
        all.sort_unstable_by_key(|pending| (key(pending), pending.rule));
        let groups = all.chunk_by(|left, right| key(left) == key(right));
        let change = |group: &[&Pending]| {
            let (relation, effect, row) = key(group[0]);
            let mut rules: SmallVec<_> = group.iter().map(|pending| pending.rule).collect();
            rules.dedup();
            RowChange { relation, effect, row, rules }
        };
        groups.filter(|group| group.iter().any(|pending| pending.changed)).map(change).collect()
    }

    /// The rows that [`PendingEffects::apply`] did not add, because a rule deletes them.
    pub fn overruled(&self) -> Vec<(RelationId, &[Id])> {
        let overruled = self.pending.iter().filter(|it| it.is_overruled);
        overruled.map(|it| (it.relation, &self.cells[it.cells.clone()])).collect()
    }
}
