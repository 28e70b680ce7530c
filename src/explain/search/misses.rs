//! How near a rule comes to giving something.
//!
//! Its conditions are taken in the order in which they are written, and each is kept if it can be met together with
//! those kept so far. The nearest rule is the one with the fewest left over.

use std::cmp::Reverse;

use super::scope::{Pattern, Scope, substitute};
use super::solver::{Problem, Solver, WAYS_COMPARED, Way, unless_bad_value};
use crate::analysis::program::{Program, RuleId};
use crate::analysis::rule::{Atom, Condition, Literal, Term, bind};
use crate::engine::Search;
use crate::engine::{Id, Outcome};
use crate::values::{Text, Value};

/// The most of a body that can be met. Conditions go by their position in it.
pub(super) struct Attempt {
    pub met: Vec<usize>,
    pub failed: Vec<usize>,
    /// The least way to meet them, and whether another gives the first failed condition other values.
    pub way: Way,
    pub others: bool,
    /// The variables that had values when the first condition failed.
    bound_before: Vec<bool>,
}

/// A rule, and the most of it that can be met in giving a pattern.
pub(super) struct Miss {
    pub rule: RuleId,
    /// What the pattern asks of the head beyond its known values, and then the rule's body.
    pub body: Vec<Literal>,
    pub asked: usize,
    names: Vec<Text>,
    pub attempt: Attempt,
}

impl Attempt {
    /// With a `head`, a way that fails for lack of that very head is shown only if there is no other.
    pub fn of(
        solver: &mut Solver<'_>,
        body: &[Literal],
        variables: usize,
        given: &[(&Term, Id)],
        head: Option<&Atom>,
    ) -> Outcome<Option<Attempt>> {
        let (mut kept, mut met, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut bound, mut bound_before) = (vec![false; variables], None);
        given.iter().for_each(|(term, _)| term.each_variable(&mut |variable| bound[variable] = true));
        // A condition that meets a bad value waits, since a guard that is written after it may yet be kept.
        let (mut waiting, mut erring): (Vec<_>, _) = ((0..body.len()).collect(), Vec::new());
        while let Some(place) = waiting.iter().position(|it| body[*it].is_ready(&bound) && !erring.contains(it)) {
            let next = waiting[place];
            let tried = [kept.as_slice(), &[&body[next]]].concat();
            let search = Search { body: &tried, variables, given, output: &[], most: 1, below: None };
            match unless_bad_value(solver.machine.search(search))? {
                None => erring.push(next),
                Some(found) if found.is_empty() => {
                    bound_before.get_or_insert_with(|| bound.clone());
                    failed.push(waiting.remove(place));
                }
                Some(_) => {
                    met.push(waiting.remove(place));
                    bind(tried.iter().copied(), &mut bound);
                    (kept, erring) = (tried, Vec::new());
                }
            }
        }
        let problem = Problem { body: &kept, variables, given, below: None };
        let ways = match unless_bad_value(solver.ways(problem, WAYS_COMPARED))? {
            Some(ways) => ways,
            None => unless_bad_value(solver.ways(problem, 1))?.unwrap_or_default(),
        };
        let lacked = failed.first().and_then(|&first| body[first].atom());
        let is_circular = |way: &Way| lacked.zip(head).is_some_and(|(lacked, head)| is_alike(lacked, head, way));
        let Some(way) = ways.iter().min_by_key(|way| is_circular(way)).cloned() else { return Ok(None) };
        if failed.is_empty() {
            failed = erring;
        }
        let mut others = false;
        if let Some(&first) = failed.first() {
            body[first].each_variable(&mut |variable| others |= ways.iter().any(|it| it[variable] != way[variable]));
        }
        met.sort_unstable();
        Ok(Some(Attempt { met, failed, way, others, bound_before: bound_before.unwrap_or(bound) }))
    }
}

impl Miss {
    /// `None` if the rule's head cannot match the pattern.
    pub fn find(solver: &mut Solver<'_>, id: RuleId, pattern: &Pattern) -> Outcome<Option<Miss>> {
        let (rule, mut known, mut left) = (&solver.program[id], Vec::new(), Vec::new());
        let mut pairs = rule.head.arguments.iter().zip(&pattern.arguments);
        if !pairs.all(|(head, asked)| align(head, asked, &mut known, &mut left)) {
            return Ok(None);
        }
        let mut uses = vec![0; pattern.names.len()];
        pattern.arguments.iter().for_each(|argument| argument.each_variable(&mut |variable| uses[variable] += 1));
        left.retain(|(_, asked)| !matches!(asked, Term::Var(variable) if uses[*variable] == 1));
        let unify = |(head, asked)| {
            let asked = substitute(&asked, &|variable| Term::Var(rule.variables.len() + variable));
            Literal { condition: Condition::Unify(head, asked), span: rule.span, text: "=".into() }
        };
        let asked = left.len();
        let body: Vec<_> = left.into_iter().map(unify).chain(rule.body_as_written().iter().cloned()).collect();
        let names = [solver.names(id), pattern.names.clone()].concat();
        let given = known.iter().map(|(term, value)| Ok((*term, solver.machine.terms_mut().intern(value)?)));
        let given = given.collect::<Outcome<Vec<_>>>()?;
        let attempt = Attempt::of(solver, &body, names.len(), &given, Some(&rule.head))?;
        Ok(attempt.map(|attempt| Miss { rule: id, body, asked, names, attempt }))
    }

    /// The atom at which it first failed, with only the values that were known by then.
    pub fn first_lack(&self, program: &Program) -> Option<Pattern> {
        let known = self.attempt.way.iter().zip(&self.attempt.bound_before);
        let values = known.map(|(value, &is_bound)| value.clone().filter(|_| is_bound)).collect();
        Some(Scope { values, ..self.scope(program) }.pattern(self.failed().next()?.atom()?))
    }

    pub fn failed(&self) -> impl Iterator<Item = &Literal> {
        self.attempt.failed.iter().map(|&position| &self.body[position])
    }

    pub fn scope<'a>(&'a self, program: &'a Program) -> Scope<'a> {
        Scope { program, body: &self.body, chosen: &[], names: &self.names, values: self.attempt.way.clone() }
    }

    /// Lower is nearer: fewer conditions unmet, and then more met before the first that is not.
    pub fn distance(&self) -> impl Ord + use<> {
        let Attempt { met, failed, .. } = &self.attempt;
        let progress = met.iter().filter(|&it| *it >= self.asked && failed.first().is_none_or(|first| it < first));
        (self.body.len() - met.len(), Reverse(progress.count()), self.rule)
    }
}

/// Splits the matching of a head's term with a pattern's into known values and what is left to unify.
/// It is `false` if they cannot match.
fn align<'a>(head: &'a Term, asked: &Term, known: &mut Vec<(&'a Term, Value)>, left: &mut Vec<(Term, Term)>) -> bool {
    match (head, asked) {
        (_, Term::Value(value)) => known.push((head, value.clone())),
        (Term::Compound(a, ours), Term::Compound(b, theirs)) if a == b && ours.len() == theirs.len() => {
            return ours.iter().zip(theirs).all(|(ours, theirs)| align(ours, theirs, known, left));
        }
        _ => left.push((head.clone(), asked.clone())),
    }
    head.overlaps(asked)
}

/// Whether two atoms are the same once these values are filled in.
fn is_alike(left: &Atom, right: &Atom, way: &Way) -> bool {
    let fill = |term| substitute(term, &|variable| way[variable].clone().map_or(Term::Var(variable), Term::Value));
    left.relation == right.relation && left.arguments.iter().map(fill).eq(right.arguments.iter().map(fill))
}
