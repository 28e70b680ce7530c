//! Regular expressions. A search takes time in proportion to the text and to the pattern, whatever both are.

use foldhash::HashMap;
use regex_automata::nfa::thompson::pikevm::{Cache, PikeVM};
use regex_automata::nfa::thompson::{Compiler, Config};
use regex_syntax::hir::{Hir, HirKind};

use super::call::{Failure, Function, Gives, quoted};
use crate::values::value::{Text, Value};

const LONGEST_PATTERN: usize = 4096;
const MOST_GROUPS: usize = 32;
const MOST_COMPILED_BYTES: usize = 2 << 20;
/// More than this many are not kept from one step or query to the next.
const MOST_KEPT: usize = 32;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "matches(Text, Pattern)",
        "Whether the pattern matches anywhere in the text. `^` and `$` tie it to the ends.",
        r#"@matches("AB-1234", "^[A-Z]{2}-[0-9]+$")"#,
        |call| {
            let (text, pattern) = (call.text(0)?, call.text(1)?);
            Ok(call.search(&text, &pattern)?.is_some().into())
        },
    )
    .giving(Gives::Truth),
    Function::new(
        "captures(Text, Pattern)",
        "The first match, and then what each group in brackets matched, or `null`. With no match it has no value.",
        r#"@captures("gate B12", "([A-Z])([0-9]+)") = ["B12", "B", "12"]"#,
        |call| {
            let (text, pattern) = (call.text(0)?, call.text(1)?);
            call.search(&text, &pattern)?.map(Value::List).ok_or(Failure::Absent)
        },
    )
    .giving(Gives::Optional),
];

#[derive(Debug)]
pub(super) struct Regex {
    machine: PikeVM,
    cache: Cache,
    work_to_compile: u64,
    work_for_each_byte: u64,
    is_paid_for: bool,
}

impl Regex {
    pub fn new(pattern: &str) -> Result<Self, Failure> {
        let refuse = |why: &dyn ToString| {
            Failure::BadArgument(format!("{} is no regular expression: {}", quoted(pattern), why.to_string()))
        };
        if pattern.len() > LONGEST_PATTERN {
            return Err(refuse(&format_args!("it is longer than {LONGEST_PATTERN} bytes")));
        }
        let tree = regex_syntax::ParserBuilder::new().nest_limit(50).build().parse(pattern).map_err(|it| match it {
            regex_syntax::Error::Parse(error) => refuse(error.kind()),
            regex_syntax::Error::Translate(error) => refuse(error.kind()),
            other => refuse(&other),
        })?;
        let groups = tree.properties().explicit_captures_len();
        if groups > MOST_GROUPS {
            return Err(refuse(&format_args!("it has more than {MOST_GROUPS} groups")));
        }
        let config = Config::new().nfa_size_limit(Some(MOST_COMPILED_BYTES));
        let machine = Compiler::new().configure(config).build_from_hir(&tree).and_then(PikeVM::new_from_nfa);
        let machine = machine.map_err(|_| refuse(&"it is too large once its repetitions are written out"))?;
        let cache = machine.create_cache();
        let work_to_compile = (machine.get_nfa().memory_usage() + cache.memory_usage()) as u64;
        let work_for_each_byte = (1 + positions(&tree)).saturating_mul(2 + groups as u64 / 4);
        Ok(Self { machine, cache, work_to_compile, work_for_each_byte, is_paid_for: false })
    }
}

/// How many places in a pattern a search can be at, all at once.
fn positions(pattern: &Hir) -> u64 {
    let inside = pattern.kind().subs().iter().map(positions).fold(1, u64::saturating_add);
    match pattern.kind() {
        HirKind::Literal(text) => text.0.len() as u64,
        HirKind::Repetition(it) => inside.saturating_mul(it.max.unwrap_or(it.min).max(1).into()),
        _ => inside,
    }
}

/// The patterns that have been compiled.
///
/// Each step or query pays once for each pattern that it uses, so its work does not depend on who came before.
#[derive(Debug, Default)]
pub(crate) struct Patterns(HashMap<Text, Regex>);

impl Patterns {
    /// Starts a step or a query.
    #[inline]
    pub fn start(&mut self) {
        if self.0.len() > MOST_KEPT {
            self.0 = HashMap::default();
        }
        self.0.values_mut().for_each(|regex| regex.is_paid_for = false);
    }

    /// As [`Call::search`](super::call::Call::search), with its work counted by `spend`.
    pub fn search(
        &mut self,
        text: &str,
        pattern: &str,
        mut spend: impl FnMut(u64) -> Result<(), Failure>,
    ) -> Result<Option<Vec<Value>>, Failure> {
        let regex = match self.0.entry(pattern.into()) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(place) => match Regex::new(pattern) {
                Ok(regex) => place.insert(regex),
                Err(refusal) => return spend(MOST_COMPILED_BYTES as u64).and(Err(refusal)),
            },
        };
        if !std::mem::replace(&mut regex.is_paid_for, true) {
            // Reading a class such as `(?i)\pL` takes long, however little of it is left.
            spend(regex.work_to_compile + 2000 * pattern.len() as u64)?;
        }
        spend(regex.work_for_each_byte.saturating_mul(1 + text.len() as u64))?;
        let mut groups = regex.machine.create_captures();
        regex.machine.captures(&mut regex.cache, text, &mut groups);
        Ok(groups.is_match().then(|| groups.iter().map(|span| span.map(|span| &text[span]).into()).collect()))
    }
}
