//! A naive evaluator to check the real one against: every rule, on everything, left to right, until nothing is new.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use spondeo::Value;

pub type Facts = BTreeMap<String, BTreeSet<Vec<Value>>>;

/// One match of some conditions.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Bindings {
    values: BTreeMap<String, Value>,
    /// The row or the item that a condition took, where its variables do not tell.
    choices: Vec<(*const Literal, usize)>,
}

#[derive(Clone, Debug)]
pub enum Term {
    Any,
    Var(String),
    Int(i64),
    Pair(Box<[Term; 2]>),
}

#[derive(Clone, Debug)]
pub struct Atom(pub String, pub Vec<Term>);

#[derive(Clone, Debug)]
pub enum Literal {
    Holds(Atom),
    Not(Atom),
    NotAll(Vec<Literal>),
    Either(Vec<Vec<Literal>>),
    ForAll(Vec<Literal>, Vec<Literal>),
    Compare(Term, &'static str, Term),
    /// `Result = (Left + Right) mod 6`
    Sum(Term, Term, Term),
    /// `Result = ` one of the [`CALLS`] on two numbers from 0 to 5.
    Call(Term, usize, Term, Term),
    In(Term, Vec<Term>),
    Aggregate {
        result: Term,
        function: &'static str,
        value: Option<Term>,
        key: Option<Term>,
        body: Vec<Literal>,
    },
}

#[derive(Clone, Debug)]
pub struct Rule(pub Atom, pub Vec<Literal>);

type Model = fn(i64, i64) -> Option<i64>;

/// Calls on `$1` and `$2`, each with what it gives in plain Rust.
pub const CALLS: [(&str, Model); 9] = [
    ("@abs($1 - $2)", |a, b| Some((a - b).abs())),
    ("@max(@min($1, $2), 1)", |a, b| Some(a.min(b).max(1))),
    ("@round($1 / ($2 + 1), 0, ceiling)", |a, b| Some((a + b) / (b + 1))),
    ("@div(@power($1, $2), 2) mod 6", |a, b| Some(a.pow(b as u32) / 2 % 6)),
    ("@item(@reverse(@sort(@append(@range(0, $1), [$2]))), $2)", nth_greatest),
    ("@length(@slice(@join(@split(abcde, \"\"), \"\"), $1, $2))", |a, b| Some((b - a).max(0))),
    ("@to_number(@item(@captures(f\"{$1}{$2}\", \"^[0-2](.)\"), 1))", |a, b| (a < 3).then_some(b)),
    ("@get(@put({k0: $1}, k1, $2), f\"k{$1}\")", |a, b| [a, b].get(a as usize).copied()),
    ("@get(@calendar(@add_days($1 * 1h, $2, \"UTC\"), \"UTC\"), day) - 1", |_, b| Some(b)),
];

/// The item at position `b`, from the greatest, among `b` and the numbers below `a`.
fn nth_greatest(a: i64, b: i64) -> Option<i64> {
    let mut items: Vec<_> = (0..a).chain([b]).collect();
    items.sort_unstable();
    items.into_iter().nth_back(b as usize)
}

/// A few random programs have products so large that they would take minutes here.
const MOST_STEPS: usize = 20_000;

thread_local!(static STEPS: Cell<usize> = const { Cell::new(0) });

/// Evaluates strata in order, unless that takes too many steps.
pub fn evaluate(strata: &[Vec<Rule>], mut facts: Facts) -> Option<Facts> {
    STEPS.set(0);
    for rules in strata {
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for Rule(Atom(relation, head), body) in rules {
                for bindings in solve(body, Bindings::default(), &facts) {
                    let row = head.iter().map(|term| value(term, &bindings)).collect();
                    grew |= facts.entry(relation.clone()).or_default().insert(row);
                }
            }
        }
    }
    (STEPS.get() <= MOST_STEPS).then_some(facts)
}

fn solve(body: &[Literal], bindings: Bindings, facts: &Facts) -> Vec<Bindings> {
    body.iter()
        .fold(vec![bindings], |all, literal| all.into_iter().flat_map(|one| extend(literal, one, facts)).collect())
}

fn extend(literal: &Literal, bindings: Bindings, facts: &Facts) -> Vec<Bindings> {
    if STEPS.replace(STEPS.get() + 1) > MOST_STEPS {
        return Vec::new();
    }
    let only_if = |holds: bool| if holds { vec![bindings.clone()] } else { Vec::new() };
    let equal = |term: &Term, wanted: &Value| unify(term, wanted, bindings.clone());
    let int = |term: &Term, bindings: &Bindings| value(term, bindings).as_number().unwrap().as_i64().unwrap();
    match literal {
        Literal::Holds(Atom(relation, terms)) => {
            let may_fit = |row: &&Vec<Value>| terms.iter().zip(*row).all(|(term, it)| may_match(term, it, &bindings));
            let fit = |(position, row): (usize, &Vec<Value>)| {
                let mut found =
                    terms.iter().zip(row).try_fold(bindings.clone(), |so_far, (a, b)| unify(a, b, so_far))?;
                // Rows that differ only where there is a wildcard are different matches.
                found.choices.extend(terms.iter().any(has_wildcard).then_some((std::ptr::from_ref(literal), position)));
                Some(found)
            };
            facts.get(relation).into_iter().flatten().filter(may_fit).enumerate().filter_map(fit).collect()
        }
        Literal::Not(atom) => only_if(extend(&Literal::Holds(atom.clone()), bindings.clone(), facts).is_empty()),
        Literal::NotAll(body) => only_if(solve(body, bindings.clone(), facts).is_empty()),
        Literal::Either(all) => {
            let each = all.iter().flat_map(|alternative| solve(alternative, bindings.clone(), facts));
            let each = each.map(|mut found| {
                // Within alternatives, it makes no difference where in a list an item was found.
                let own = found.choices.split_off(bindings.choices.len());
                found.choices.extend(own.into_iter().filter(|(literal, _)| !literal.is_null()));
                found
            });
            each.collect::<BTreeSet<_>>().into_iter().collect()
        }
        Literal::ForAll(cases, conclusion) => only_if(
            solve(cases, bindings.clone(), facts).into_iter().all(|case| !solve(conclusion, case, facts).is_empty()),
        ),
        Literal::Call(result, call, left, right) => {
            let found = CALLS[*call].1(int(left, &bindings), int(right, &bindings));
            found.and_then(|found| equal(result, &found.into())).into_iter().collect()
        }
        Literal::Compare(left, comparison, right) => {
            let (left, right) = (int(left, &bindings), int(right, &bindings));
            only_if(match *comparison {
                "=" => left == right,
                "!=" => left != right,
                "<" => left < right,
                _ => left >= right,
            })
        }
        Literal::Sum(result, left, right) => {
            equal(result, &((int(left, &bindings) + int(right, &bindings)) % 6).into()).into_iter().collect()
        }
        Literal::In(item, list) => {
            let at = |(position, member): (usize, &Term)| {
                let mut found = equal(item, &value(member, &bindings))?;
                found.choices.push((std::ptr::null(), position));
                Some(found)
            };
            (0..).zip(list).filter_map(at).collect()
        }
        Literal::Aggregate { result, function, value, key, body } => {
            let matches = solve(body, bindings.clone(), facts);
            let values = || matches.iter().map(|one| value.as_ref().map_or(0, |value| int(value, one)));
            let keys = || matches.iter().filter_map(|one| Some(int(key.as_ref()?, one)));
            let mut sorted: Vec<_> = values().collect();
            sorted.sort_unstable();
            let total = match (*function, value) {
                ("min", _) if key.is_some() => keys().zip(values()).min().map(|pair| pair.1),
                ("max", _) if key.is_some() => keys().map(|key| -key).zip(values()).min().map(|pair| pair.1),
                ("average", _) => values().sum::<i64>().checked_div(matches.len() as i64),
                ("list", _) => sorted.get(1).copied(),
                ("set", _) => values().collect::<BTreeSet<_>>().into_iter().nth(1),
                ("count", None) => Some(matches.len() as i64),
                ("count", _) => Some(values().collect::<BTreeSet<_>>().len() as i64),
                ("sum", _) => Some(values().sum()),
                ("min", _) => values().min(),
                _ => values().max(),
            };
            total.and_then(|total| equal(result, &total.into())).into_iter().collect()
        }
    }
}

fn has_wildcard(term: &Term) -> bool {
    matches!(term, Term::Any) || matches!(term, Term::Pair(parts) if parts.iter().any(has_wildcard))
}

/// Rules out most rows without copying the bindings.
fn may_match(term: &Term, wanted: &Value, bindings: &Bindings) -> bool {
    match term {
        Term::Int(int) => Value::from(*int) == *wanted,
        Term::Var(name) => bindings.values.get(name).is_none_or(|known| known == wanted),
        Term::Any | Term::Pair(_) => true,
    }
}

fn unify(term: &Term, wanted: &Value, mut bindings: Bindings) -> Option<Bindings> {
    match term {
        Term::Any => Some(bindings),
        Term::Int(int) => (Value::from(*int) == *wanted).then_some(bindings),
        Term::Var(name) => {
            (bindings.values.entry(name.clone()).or_insert_with(|| wanted.clone()) == wanted).then_some(bindings)
        }
        Term::Pair(parts) => match wanted.as_compound()? {
            ("pair", [left, right]) => unify(&parts[1], right, unify(&parts[0], left, bindings)?),
            _ => None,
        },
    }
}

fn value(term: &Term, bindings: &Bindings) -> Value {
    match term {
        Term::Any => unreachable!("a wildcard has no value"),
        Term::Int(int) => (*int).into(),
        Term::Var(name) => bindings.values[name].clone(),
        Term::Pair(parts) => Value::compound("pair", parts.iter().map(|part| value(part, bindings))),
    }
}

pub fn commas(items: &[impl Display]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => write!(out, "_"),
            Self::Var(name) => write!(out, "{name}"),
            Self::Int(int) => write!(out, "{int}"),
            Self::Pair(parts) => write!(out, "pair({})", commas(&**parts)),
        }
    }
}

impl Display for Atom {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}({})", self.0, commas(&self.1))
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Holds(atom) => write!(out, "{atom}"),
            Self::Not(atom) => write!(out, "not {atom}"),
            Self::NotAll(body) => write!(out, "not ({})", commas(body)),
            Self::Either(all) => {
                write!(out, "({})", all.iter().map(|it| format!("({})", commas(it))).collect::<Vec<_>>().join(" or "))
            }
            Self::ForAll(cases, conclusion) => write!(out, "for all {{ {} : {} }}", commas(cases), commas(conclusion)),
            Self::Call(result, call, left, right) => {
                write!(
                    out,
                    "{result} = {}",
                    CALLS[*call].0.replace("$1", &left.to_string()).replace("$2", &right.to_string())
                )
            }
            Self::Compare(left, comparison, right) => write!(out, "{left} {comparison} {right}"),
            Self::Sum(result, left, right) => write!(out, "{result} = ({left} + {right}) mod 6"),
            Self::In(item, list) => write!(out, "{item} in [{}]", commas(list)),
            Self::Aggregate { result, function, value, key, body } => {
                let key = key.as_ref().map(|key| format!(" by {key}")).unwrap_or_default();
                let value = value.as_ref().map(|value| format!("{value}{key} : ")).unwrap_or_default();
                let total = format!("{function} {{ {value}{} }}", commas(body));
                // Every value is to be a whole number.
                match *function {
                    "average" => write!(out, "{result} = @div({total}, 1)"),
                    "list" | "set" => write!(out, "{result} = @item({total}, 1)"),
                    _ => write!(out, "{result} = {total}"),
                }
            }
        }
    }
}
