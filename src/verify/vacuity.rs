//! Finding the properties that name something which nothing could produce, and so check nothing.
//!
//! Each column gets the set of names that could stand anywhere in its values. A name is a piece of text, or a
//! compound's name with its number of inputs. The sets start from the facts, the agents and the declared actions, and
//! grow through the rules. Every `not` and comparison is taken to hold, so what the rules only prevent is still there.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigUint;

use super::flow::{Column, arguments, literals};
use super::scenario::Scenario;
use crate::analysis::program::{KindDefinition, Program, RelationId};
use crate::analysis::rule::{Computation, Condition, Literal, Rule, Term};
use crate::conversation::{MAIN, Point};
use crate::syntax::tree::Effect;
use crate::values::{Name, Text, Value};

type Symbol = (Text, usize);

/// A bit for each symbol. Bit 0 says that there may be any other too.
type Symbols = BigUint;

/// For each variable of a rule, its symbols, once something has bound it.
type Variables = Vec<Option<Symbols>>;

#[derive(Default)]
struct Producible {
    bits: BTreeMap<Symbol, u64>,
    columns: BTreeMap<Column, Symbols>,
}

/// Each vacuous rule of a property, as the property's relation, its name and the reason.
pub(super) fn vacuous(scenario: &Scenario) -> Vec<(RelationId, Value, String)> {
    let (program, relations) = (&scenario.rules.0, &scenario.relations);
    let rules =
        [relations.never, relations.possible, relations.at_end, relations.despite_silence].map(|id| &program[id].rules);
    let (mut producible, mut found) = (None, Vec::new());
    // The properties of deals are for any scenario, so they may name what this one lacks.
    let is_own = |rule: &&Rule| rule.span.source != program[relations.plays].span.source;
    for property in rules.into_iter().flatten().map(|&rule| &program[rule]).filter(is_own) {
        if let Term::Value(name) = &property.head.arguments[0] {
            let producible = producible.get_or_insert_with(|| Producible::of(scenario));
            let reason =
                with_helpers(program, property).into_iter().find_map(|rule| producible.stranger(program, rule));
            found.extend(reason.map(|reason| (property.head.relation, name.clone(), reason)));
        }
    }
    found
}

/// A property's rule, and those of the views, events and state of its own file that it rests on.
fn with_helpers<'a>(program: &'a Program, property: &'a Rule) -> Vec<&'a Rule> {
    let (mut rules, mut met, mut done) = (vec![property], BTreeSet::new(), 0);
    while let Some(&rule) = rules.get(done) {
        for relation in rule.atoms().map(|atom| atom.relation) {
            if program[relation].span.source == property.span.source && met.insert(relation) {
                rules.extend(program.rules.iter().filter(|it| it.head.relation == relation));
            }
        }
        done += 1;
    }
    rules
}

fn value_symbols(value: &Value, found: &mut Vec<Symbol>) {
    match value {
        Value::Text(text) => found.push((text.clone(), 0)),
        Value::Compound(name, parts) => {
            found.push((name.clone(), parts.len()));
            parts.iter().for_each(|part| value_symbols(part, found));
        }
        Value::List(items) => items.iter().for_each(|item| value_symbols(item, found)),
        Value::Record(record) => record.fields().iter().for_each(|(_, field)| value_symbols(field, found)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// The symbols that are written in a term.
fn symbols(term: &Term) -> Vec<Symbol> {
    let mut found = Vec::new();
    match term {
        Term::Var(_) => {}
        Term::Value(value) => value_symbols(value, &mut found),
        Term::Compound(name, parts) => {
            found.extend([(name.clone(), parts.len())].into_iter().chain(parts.iter().flat_map(symbols)))
        }
        Term::List(items, rest) => found.extend(items.iter().chain(rest.as_deref()).flat_map(symbols)),
        Term::Record(fields, _) => found.extend(fields.iter().flat_map(|(_, field)| symbols(field))),
    }
    found
}

/// Lets the variables of a term have only these symbols.
fn narrow(term: &Term, set: &Symbols, variables: &mut Variables) {
    term.each_variable(&mut |variable| {
        variables[variable] = Some(match variables[variable].take() {
            Some(known) if set.bit(0) => known,
            Some(known) if !known.bit(0) => known & set,
            _ => set.clone(),
        });
    });
}

impl Producible {
    fn of(Scenario { rules, relations, setup, .. }: &Scenario) -> Self {
        let (program, mut this) = (&rules.0, Self::default());
        for id in program.relation_ids() {
            let cells = program[id].facts.iter().flat_map(|fact| fact.values.into_iter().enumerate());
            cells.for_each(|(at, value)| _ = this.add_value((id, at), value));
        }
        let agents = Value::List(setup.agents.iter().cloned().map(Value::from).collect());
        for event in [relations.utterance, relations.prompt] {
            this.add_value((event, 0), MAIN.into());
            (1..4).for_each(|at| _ = this.add_value((event, at), agents.clone()));
        }
        let point = (relations.utters, 1);
        let declared = rules.actions().iter().map(|it| (it.name.as_str().into(), it.inputs.len()));
        let declared = this.set(declared.collect());
        this.add(point, &declared);
        this.add_value(point, agents);
        this.add_value(
            point,
            Value::List(setup.opening.iter().flat_map(|it| &it.points).map(Point::to_value).collect()),
        );
        let mut copies = vec![((relations.sayable, 0), point), ((relations.companion, 0), point)];
        if let Some(term) = relations.utters_term {
            this.add((term, 1), &Symbols::from(1_u8));
            copies.extend([(point, (term, 0)), (point, (term, 2))]);
        }
        for timer in &program.timers {
            copies.extend((0..program[timer.state].arity).map(|at| ((timer.state, at), (timer.event, at))));
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for rule in program.rules.iter().filter(|rule| rule.effect != Some(Effect::Delete)) {
                let variables = this.variables(&rule.body, vec![None; rule.variables.len()]);
                for (at, term) in rule.head.arguments.iter().enumerate() {
                    let set = this.of_term(term, &variables).unwrap_or(Symbols::from(1_u8));
                    has_grown |= this.add((rule.head.relation, at), &set);
                }
            }
            copies.iter().for_each(|&(from, to)| has_grown |= this.add(to, &this.column(from)));
        }
        this
    }

    fn column(&self, column: Column) -> Symbols {
        self.columns.get(&column).cloned().unwrap_or_default()
    }

    fn set(&mut self, symbols: Vec<Symbol>) -> Symbols {
        let mut set = Symbols::ZERO;
        for symbol in symbols {
            let next = self.bits.len() as u64 + 1;
            set.set_bit(*self.bits.entry(symbol).or_insert(next), true);
        }
        set
    }

    fn add(&mut self, column: Column, set: &Symbols) -> bool {
        let known = self.columns.entry(column).or_default();
        let all = &*known | set;
        std::mem::replace(known, all) != *known
    }

    fn add_value(&mut self, column: Column, value: Value) -> bool {
        let set = self.set(symbols(&Term::Value(value)));
        self.add(column, &set)
    }

    /// `None` if one of its variables is not bound.
    fn of_term(&mut self, term: &Term, variables: &Variables) -> Option<Symbols> {
        let mut set = Some(self.set(symbols(term)));
        term.each_variable(&mut |it| set = set.take().zip(variables[it].as_ref()).map(|(set, more)| set | more));
        set
    }

    fn variables(&mut self, body: &[Literal], mut variables: Variables) -> Variables {
        for (column, term) in arguments(&Vec::from_iter(body)) {
            narrow(term, &self.column(column), &mut variables);
        }
        let mut waiting: Vec<_> = body.iter().filter(|literal| literal.atom().is_none()).collect();
        loop {
            let bound: Vec<_> = variables.iter().map(Option::is_some).collect();
            let Some(next) = waiting.iter().position(|literal| literal.is_ready(&bound)) else { return variables };
            let (target, set) = match &waiting.remove(next).condition {
                Condition::Unify(source, target) | Condition::Unify(target, source) if source.is_bound(&bound) => {
                    (target, self.of_term(source, &variables))
                }
                Condition::Member { item, list, .. } => (item, self.of_term(list, &variables)),
                Condition::Compute(result, computation) => {
                    let is_number = matches!(computation, Computation::Arithmetic(..));
                    (&Term::Var(*result), Some(Symbols::from(u8::from(!is_number))))
                }
                _ => continue,
            };
            // A condition that only tests a variable leaves its symbols, so that a typo in the test can be seen.
            target.each_variable(&mut |it| variables[it] = variables[it].take().or_else(|| set.clone()));
        }
    }

    /// What is wrong with the first condition of a rule that names something which cannot be there.
    fn stranger(&mut self, program: &Program, rule: &Rule) -> Option<String> {
        let mut variables = self.variables(&rule.body, vec![None; rule.variables.len()]);
        for nested in literals(&rule.body).into_iter().filter_map(Literal::nested) {
            let inner = self.variables(&nested.body, variables.clone());
            variables.iter_mut().zip(inner).for_each(|(outer, inner)| *outer = outer.take().or(inner));
        }
        literals(&rule.body).into_iter().find_map(|literal| {
            let tested = |term: &Term| if let Term::Var(it) = term { variables[*it].clone() } else { None };
            let complaint = match &literal.condition {
                Condition::Atom(_) => {
                    arguments(&[literal]).into_iter().find_map(|(column, term)| self.lacks(&self.column(column), term))
                }
                Condition::Unify(left, right) => {
                    [(left, right), (right, left)].into_iter().find_map(|(a, b)| self.lacks(&tested(a)?, b))
                }
                Condition::Member { item, list, .. } => {
                    self.lacks(&tested(item).unwrap_or(1_u8.into()), list).or_else(|| self.lacks(&tested(list)?, item))
                }
                // A kind lists alternatives, of which a scenario may need only some.
                Condition::Is(term, kind) => match &program.kinds[kind.0] {
                    KindDefinition::Patterns(patterns) => {
                        let all = patterns.iter().map(|pattern| self.lacks(&tested(term)?, pattern));
                        all.collect::<Option<Vec<_>>>()?.into_iter().next()
                    }
                    KindDefinition::BuiltIn(_) => None,
                },
                _ => None,
            }?;
            let place = program.sources.place(literal.span);
            Some(format!("it is vacuous: at {}:{}, {complaint}", place.file, place.line))
        })
    }

    /// The first symbol of a term that is not in a set, in words, with the nearest one that is.
    fn lacks(&self, set: &Symbols, term: &Term) -> Option<String> {
        let is_there = |symbol: &Symbol| set.bit(0) || self.bits.get(symbol).is_some_and(|&bit| set.bit(bit));
        let missing = symbols(term).into_iter().find(|symbol| !is_there(symbol))?;
        let distance = |(name, inputs): &&Symbol| {
            let is_other_sort = (*inputs == 0) != (missing.1 == 0) && *name != missing.0;
            (strsim::osa_distance(name, &missing.0) + usize::from(is_other_sort), inputs.abs_diff(missing.1))
        };
        let nearest = self.bits.keys().filter(|symbol| is_there(symbol)).min_by_key(distance);
        let advice = nearest.map(|nearest| format!("; the nearest is {}", spelt(nearest))).unwrap_or_default();
        Some(format!("nothing in the scenario or its rules can produce {} there{advice}", spelt(&missing)))
    }
}

/// `bob`, or `pay(_, _)`.
fn spelt((name, inputs): &Symbol) -> String {
    if *inputs == 0 { Name(name).to_string() } else { format!("{}({})", Name(name), vec!["_"; *inputs].join(", ")) }
}
