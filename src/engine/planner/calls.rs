//! What a rule of a recursive view may ask of its own stratum, when it answers a goal.

use crate::analysis::rule::{Atom, Literal, Term};

/// An atom, and a mask of its known columns.
type Known<'a> = (&'a Atom, u64);

/// Where a variable's value is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Rows,
    /// It is a part of the goal.
    Goal,
    /// It was made from one.
    Made,
}

/// The source of each variable. A call is never given a value that was made from the goal: in `n(X) :- n(X + 1).` each
/// goal would lead to a new one for ever, though the view itself may well be finite.
#[derive(Clone, Debug)]
pub(super) struct Sources(Vec<Source>);

impl Sources {
    pub fn new(variables: usize) -> Self {
        // Lists and records of the goal are taken apart later, so whatever no condition binds is from the goal too.
        Self(vec![Source::Goal; variables])
    }

    /// Takes in a condition, given the variables that had values before it.
    pub fn note(&mut self, literal: &Literal, bound: &[bool]) {
        let mut reads_goal = false;
        literal.each_variable(&mut |variable| reads_goal |= bound[variable] && self.0[variable] != Source::Rows);
        literal.each_variable(&mut |variable| {
            if literal.atom().is_some() {
                self.0[variable] = Source::Rows;
            } else if !bound[variable] {
                self.0[variable] = if reads_goal { Source::Made } else { Source::Rows };
            }
        });
    }

    /// Whether a call can be given the value of a term whose variables are all bound.
    pub fn can_pass(&self, term: &Term) -> bool {
        let mut source = Source::Rows;
        term.each_variable(&mut |variable| source = source.max(self.0[variable]));
        source == Source::Rows || source == Source::Goal && matches!(term, Term::Var(_))
    }
}

fn unknown_columns((atom, given): Known<'_>) -> Vec<&Term> {
    atom.arguments.iter().enumerate().filter(|(column, _)| given & 1 << column == 0).map(|it| it.1).collect()
}

/// Whether the head and its last call have the same distinct, unbound variables in their unknown columns.
pub(super) fn is_tail(head: Known<'_>, call: Known<'_>, bound: &[bool]) -> bool {
    let columns = unknown_columns(call);
    let is_new =
        |(at, term): (usize, &&Term)| matches!(term, Term::Var(it) if !bound[*it]) && !columns[..at].contains(term);
    columns == unknown_columns(head) && columns.iter().enumerate().all(is_new)
}

/// Whether a call hands on known columns of the head that the rule has no other use for.
pub(super) fn is_extended((head, known): Known<'_>, (call, given): Known<'_>, uses: &[usize]) -> bool {
    // In the goal, the call and the answer.
    let is_handed_on = |column: usize| {
        call.arguments[column] == head.arguments[column]
            && matches!(call.arguments[column], Term::Var(it) if uses[it] == 3)
    };
    call.relation == head.relation
        && given != 0
        && given & !known == 0
        && (0..call.arguments.len()).filter(|column| given & 1 << column != 0).all(is_handed_on)
}
