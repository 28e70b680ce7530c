//! Counting work and rows, so that evaluation is limited by what it does and not by the clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::fault::{Cause, Outcome};
use super::rows::Rows;
use super::terms::Terms;
use crate::limits::Limits;

/// What things cost, in units of looking at one row. Each is priced by its time or its memory, whichever is more.
pub(super) mod cost {
    pub const NEW_VALUE: u64 = 40;
    pub const ROUND: u64 = 100;
    pub const CALL: u64 = 10;
    pub const DECIMAL: u64 = 300;
    pub const FETCH: u64 = 200;
    pub const ERROR: u64 = 100;
    /// What tabling holds: a goal, a call that waits for answers, and an answer.
    pub const GOAL: u64 = 100;
    pub const SUSPENSION: u64 = 50;
    pub const ANSWER: u64 = 30;
    /// No one thing counts as more, so that the count cannot overflow.
    pub const MOST: u64 = u64::MAX / 4;

    /// Deriving a row. Up to four columns pack into one number, which is far cheaper to hold and to sort.
    pub const fn row(columns: usize) -> u64 {
        (if columns <= 4 { 1 + columns / 3 } else { 2 * columns }) as u64
    }
}

/// How much work is done between checks of the limit and the interrupt flag.
const CHECK_INTERVAL: u64 = 1024;

#[derive(Clone, Debug)]
pub(super) struct Meter {
    spent: u64,
    next_check: u64,
    pub limit: u64,
    /// The `facts` limit.
    pub most_facts: usize,
    values_counted: u64,
    pub interrupt: Arc<AtomicBool>,
}

impl Meter {
    pub fn new(limits: &Limits) -> Self {
        Self {
            spent: 0,
            next_check: 0,
            limit: limits.work,
            most_facts: limits.facts,
            values_counted: 0,
            interrupt: Arc::default(),
        }
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Starts counting again, from the given amount.
    #[inline]
    pub fn restart(&mut self, spent: u64, terms: &Terms) {
        (self.spent, self.next_check, self.values_counted) =
            (spent, (spent + CHECK_INTERVAL).min(self.limit), terms.made);
    }

    #[inline]
    pub fn charge(&mut self, units: u64, terms: &Terms) -> Outcome<()> {
        self.spent += units;
        if self.spent > self.next_check { self.check(terms) } else { Ok(()) }
    }

    #[cold]
    fn check(&mut self, terms: &Terms) -> Outcome<()> {
        self.restart(self.spent + (terms.made - self.values_counted) * cost::NEW_VALUE, terms);
        if self.interrupt.load(Ordering::Relaxed) || crate::interrupt::is_requested() {
            Err(Cause::Interrupted.into())
        } else if self.spent > self.limit {
            Err(Cause::TooMuchWork(self.limit).into())
        } else {
            Ok(())
        }
    }

    pub fn check_size(&self, facts: usize) -> Outcome<()> {
        if facts > self.most_facts { Err(Cause::TooManyFacts(self.most_facts).into()) } else { Ok(()) }
    }

    /// Whether as many rows have been found as were asked for. Now and then it checks that they are not too many.
    #[inline]
    pub fn has_enough(&self, out: &mut Rows) -> Outcome<bool> {
        if out.len() >= out.next_dedup {
            self.check_distinct(out)?;
        }
        Ok(out.len() >= out.enough)
    }

    /// Removes duplicates, which bounds the memory that derivation takes, and checks how many rows are left.
    #[cold]
    pub fn check_distinct(&self, rows: &mut Rows) -> Outcome<()> {
        rows.dedup();
        rows.next_dedup = rows.next_dedup.max(rows.len() + (rows.len() * 3).min(self.most_facts / 3));
        self.check_size(rows.len())
    }
}
