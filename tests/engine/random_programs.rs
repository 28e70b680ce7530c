//! The engine against the naive evaluator, on random programs and random additions and deletions.

use fastrand::Rng;
use spondeo::{Engine, Loader, Point, RuleFile, Utterance, Value, View};

use crate::naive::{self, Atom, CALLS, Facts, Literal, Rule, Term, commas};

const DOMAIN: i64 = 6;
const OWNERS: [&str; 2] = ["ann", "bob"];

/// `edge` and `boxed` are state that an utterance puts or takes. `fixed` is facts.
const PRELUDE: &str = "
    event utterance(C, Speaker, Addressee, Time). event utters(Index, Point, Deadline).
    state edge(Owner, X, Y) seen by Owner. state boxed(Owner, Pair) seen by Owner.
    +edge(O, X, Y) :- utters(_, inform(put(edge(O, X, Y))), _).
    -edge(O, X, Y) :- utters(_, inform(take(edge(O, X, Y))), _).
    +boxed(O, P) :- utters(_, inform(put(boxed(O, P))), _).
    -boxed(O, P) :- utters(_, inform(take(boxed(O, P))), _).
    public fixed. fixed(0, 1). fixed(1, 2). load fixed(X: number, Y: number) from \"fixed.csv\".
";
const DATA: &str = "y,x\n2,2\n0,4\n2,1\n";

struct Generator {
    random: Rng,
    /// Each view's name, arity and stratum.
    views: Vec<(String, usize, usize)>,
    variables: usize,
    /// Whether every goal has a known column, so that recursive views are answered without a table.
    is_narrow: bool,
}

impl Generator {
    fn new(seed: u64, is_narrow: bool) -> Self {
        Self { random: Rng::with_seed(seed), views: Vec::new(), variables: 0, is_narrow }
    }

    fn fresh(&mut self, bound: &mut Vec<Term>) -> Term {
        self.variables += 1;
        bound.push(Term::Var(format!("V{}", self.variables)));
        bound[bound.len() - 1].clone()
    }

    fn known(&mut self, bound: &[Term]) -> Term {
        let variable = self.random.choice(bound).filter(|_| self.random.u8(..8) > 0).cloned();
        variable.unwrap_or_else(|| Term::Int(self.random.i64(0..DOMAIN)))
    }

    /// An atom over a stratum below `above`. With no `bound` to extend, it binds nothing.
    fn atom(&mut self, above: usize, known: &[Term], mut bound: Option<&mut Vec<Term>>) -> Atom {
        let views: Vec<_> = self.views.iter().filter(|view| view.2 < above).cloned().collect();
        let (view, base) = (self.random.choice(views).filter(|_| self.random.u8(..5) < 3), self.random.u8(..5));
        let mut term = || match (self.random.u8(..10), bound.as_mut()) {
            (0, _) => Term::Any,
            (choice, Some(bound)) if choice < 6 || known.is_empty() => self.fresh(bound),
            _ => self.known(known),
        };
        match (view, base) {
            (Some((name, arity, _)), _) => Atom(name, (0..arity).map(|_| term()).collect()),
            (_, 0) => Atom("fixed".into(), vec![term(), term()]),
            (_, 1) => Atom("boxed".into(), vec![Term::Any, Term::Pair([term(), term()].into())]),
            _ => Atom("edge".into(), vec![Term::Any, term(), term()]),
        }
    }

    /// A body that is safe from left to right.
    fn body(&mut self, stratum: usize, depth: usize, bound: &mut Vec<Term>) -> Vec<Literal> {
        self.body_within(stratum, stratum + usize::from(depth == 0), depth, bound)
    }

    /// Alternatives that each test, or that each give one variable a value. They may be recursive if the body is.
    fn either(&mut self, stratum: usize, reach: usize, bound: &mut Vec<Term>) -> Literal {
        let (known, given) = (bound.clone(), self.random.bool().then(|| self.fresh(bound)));
        let alternatives = (0..2 + usize::from(self.random.u8(..4) == 0)).map(|_| {
            let mut inside = known.clone();
            let mut body = match self.random.bool() {
                true => self.body_within(stratum, reach, 2, &mut inside),
                false => vec![Literal::Compare(self.known(&known), "<", self.known(&known))],
            };
            body.extend(given.clone().map(|given| Literal::Sum(given, self.known(&inside), Term::Int(0))));
            body
        });
        Literal::Either(alternatives.collect())
    }

    /// A body whose plain atoms are over strata below `reach`.
    fn body_within(&mut self, stratum: usize, reach: usize, depth: usize, bound: &mut Vec<Term>) -> Vec<Literal> {
        let mut body = vec![Literal::Holds(self.atom(reach, &bound.clone(), Some(bound)))];
        for _ in 0..self.random.usize(0..=3 - depth) {
            let (known, comparison) = (bound.clone(), self.random.choice(["=", "!=", "<", ">="]).unwrap());
            let literal = match self.random.u8(..16) {
                0 | 1 => Literal::Not(self.atom(stratum, &known, None)),
                2 => Literal::Compare(self.known(&known), comparison, self.known(&known)),
                3 => Literal::Sum(self.fresh(bound), self.known(&known), self.known(&known)),
                4 => Literal::In(self.fresh(bound), vec![self.known(&known), self.known(&known)]),
                5 if depth < 2 => Literal::NotAll(self.body(stratum, depth + 1, &mut known.clone())),
                12 | 13 if depth < 2 || self.random.u8(..4) == 0 => self.either(stratum, reach, bound),
                14 if depth < 2 => {
                    let mut inside = known.clone();
                    Literal::ForAll(self.body(stratum, 2, &mut inside), self.body(stratum, 2, &mut inside))
                }
                15 => Literal::Call(
                    self.fresh(bound),
                    self.random.usize(..CALLS.len()),
                    self.known(&known),
                    self.known(&known),
                ),
                6 | 7 if depth < 2 => {
                    let mut inside = known.clone();
                    let (function, inner) = (
                        self.random.choice(["count", "sum", "min", "max", "average", "list", "set"]).unwrap(),
                        self.body(stratum, depth + 1, &mut inside),
                    );
                    let value = (function != "count" || self.random.bool()).then(|| self.known(&inside));
                    let key = (["min", "max"].contains(&function) && self.random.bool()).then(|| self.known(&inside));
                    // A total must not feed a recursion that would make ever larger ones.
                    let total = self.fresh(&mut Vec::new());
                    body.push(Literal::Aggregate { result: total.clone(), function, value, key, body: inner });
                    Literal::Sum(self.fresh(bound), total, Term::Int(0))
                }
                _ => Literal::Holds(self.atom(reach, &known, Some(bound))),
            };
            body.push(literal);
        }
        body
    }

    /// A rule that joins two relations end to end, or takes one as it is. Such rules make left, right and double recursion.
    fn chain(&mut self, name: &str, stratum: usize) -> Rule {
        let [x, y, z] = ["X", "Y", "Z"].map(|it| Term::Var(it.into()));
        let mut link = |from: &Term, to: &Term| {
            let ends =
                if self.random.u8(..8) == 0 { vec![to.clone(), from.clone()] } else { vec![from.clone(), to.clone()] };
            let views: Vec<_> = self.views.iter().filter(|view| view.2 <= stratum).collect();
            Literal::Holds(match self.random.u8(..6) {
                0 | 1 => Atom(name.into(), ends),
                2 => Atom(self.random.choice(views).unwrap().0.clone(), ends),
                3 => Atom("fixed".into(), ends),
                _ => Atom("edge".into(), [vec![Term::Any], ends].concat()),
            })
        };
        let bodies = [vec![link(&x, &z)], vec![link(&x, &y), link(&y, &z)], vec![link(&x, &y), link(&y, &z)]];
        let (mut body, ends) = (self.random.choice(bodies).unwrap(), [x, z]);
        match self.random.u8(..10) {
            0 => body.push(Literal::Compare(self.known(&ends), "<", self.known(&ends))),
            1 => body.extend(self.body(0, 1, &mut Vec::new())),
            _ => {}
        }
        Rule(Atom(name.into(), ends.into()), body)
    }

    fn chains(&mut self) -> Vec<Vec<Rule>> {
        self.views = (0..self.random.usize(1..4)).map(|n| (format!("v{n}"), 2, self.random.usize(..2))).collect();
        let mut strata = vec![Vec::new(); 2];
        for (name, _, stratum) in self.views.clone() {
            strata[stratum]
                .extend((0..self.random.usize(2..5)).map(|_| self.chain(&name, stratum)).collect::<Vec<_>>());
        }
        strata
    }

    fn program(&mut self) -> Vec<Vec<Rule>> {
        self.views = (0..self.random.usize(2..7))
            .map(|n| (format!("v{n}"), self.random.usize(1..4), self.random.usize(..3)))
            .collect();
        let mut strata = vec![Vec::new(); 3];
        for (name, arity, stratum) in self.views.clone() {
            for _ in 0..self.random.usize(1..4) {
                let mut bound = Vec::new();
                let body = self.body(stratum, 0, &mut bound);
                strata[stratum].push(Rule(Atom(name.clone(), (0..arity).map(|_| self.known(&bound)).collect()), body));
            }
        }
        strata
    }

    /// The program with its rules and their bodies in a random order.
    fn text(&mut self, strata: &[Vec<Rule>]) -> String {
        let mut rules: Vec<Rule> = strata.concat();
        self.random.shuffle(&mut rules);
        rules.iter_mut().for_each(|rule| self.random.shuffle(&mut rule.1));
        rules.iter().fold(PRELUDE.to_owned(), |text, Rule(head, body)| format!("{text}{head} :- {}.\n", commas(body)))
    }

    /// Puts and takes some facts in one step, in the engine and in the model.
    fn change(&mut self, engine: &mut Engine, state: &mut Facts, puts_in_ten: u8) {
        let (mut put, mut taken) = (Vec::new(), Vec::new());
        for _ in 0..self.random.usize(1..5) {
            let held = state
                .iter()
                .filter(|(name, _)| *name != "fixed")
                .flat_map(|(name, rows)| rows.iter().map(move |row| (name.clone(), row.clone())));
            let owner = Value::from(self.random.choice(OWNERS).unwrap());
            let [x, y] = [(); 2].map(|()| Value::from(self.random.i64(0..DOMAIN)));
            match self.random.choice(held.collect::<Vec<_>>()) {
                Some(fact) if self.random.u8(..10) >= puts_in_ten => taken.push(fact),
                _ if self.random.u8(..3) > 0 => put.push(("edge".to_owned(), vec![owner, x, y])),
                _ => put.push((
                    "boxed".to_owned(),
                    vec![owner, Value::compound(self.random.choice(["pair", "pair", "other"]).unwrap(), [x, y])],
                )),
            }
        }
        let point = |verb: &str, (name, row): &(String, Vec<Value>)| {
            Point::Inform(Value::compound(verb, [Value::compound(name, row.clone())]))
        };
        let points = put.iter().map(|fact| point("put", fact)).chain(taken.iter().map(|fact| point("take", fact)));
        engine.apply(&Utterance::new("a", "b", points)).unwrap();
        put.into_iter().for_each(|(name, row)| _ = state.entry(name).or_default().insert(row));
        taken.into_iter().for_each(|(name, row)| _ = state.entry(name).or_default().remove(&row));
    }

    /// Asks about some views, with some columns given.
    fn compare(&mut self, mut view: View<'_>, expected: &Facts, context: &str) {
        for (name, arity, _) in self.views.clone().into_iter().filter(|_| self.random.bool()).collect::<Vec<_>>() {
            let known = self.is_narrow.then(|| self.random.usize(..arity));
            let given: Vec<_> = (0..arity)
                .map(|at| {
                    (known == Some(at) || self.random.u8(..3) == 0).then(|| Value::from(self.random.i64(0..DOMAIN)))
                })
                .collect();
            let columns: Vec<_> = given
                .iter()
                .zip(0..)
                .map(|(value, n)| value.as_ref().map_or(format!("X{n}"), Value::to_string))
                .collect();
            let goal = format!("{name}({})", commas(&columns));
            let fits = |row: &&Vec<Value>| {
                row.iter().zip(&given).all(|(value, given)| given.as_ref().is_none_or(|given| given == value))
            };
            let free = |row: &Vec<Value>| {
                row.iter().zip(&given).filter(|(_, given)| given.is_none()).map(|(value, _)| value.clone()).collect()
            };
            let wanted: Vec<Vec<Value>> = expected.get(&name).into_iter().flatten().filter(fits).map(free).collect();
            assert_eq!(view.query(&goal).unwrap().to_rows(), wanted, "{goal} in {context}");
        }
    }
}

fn check(seed: u64, is_narrow: bool, program: fn(&mut Generator) -> Vec<Vec<Rule>>) -> Option<()> {
    let mut generator = Generator::new(seed, is_narrow);
    let strata = program(&mut generator);
    let text = generator.text(&strata);
    let mut engine = engine(&text);
    let mut state = first_state();
    for step in 0..16 {
        let context = format!("seed {seed}, step {step}:\n{text}");
        generator.change(&mut engine, &mut state, if step < 8 { 9 } else { 4 });
        generator.compare(engine.view(), &naive::evaluate(&strata, state.clone())?, &context);
        match generator.random.u8(..6) {
            0 => engine.supposing(|engine| {
                let mut supposed = state.clone();
                generator.change(engine, &mut supposed, 5);
                generator.compare(engine.view(), &naive::evaluate(&strata, supposed)?, &context);
                Some(())
            })?,
            1 => {
                let mut visible = state.clone();
                visible
                    .iter_mut()
                    .filter(|(name, _)| *name != "fixed")
                    .for_each(|(_, rows)| rows.retain(|row| row[0] == "ann".into()));
                generator.compare(engine.seen_by("ann"), &naive::evaluate(&strata, visible)?, &context);
            }
            _ => {}
        }
    }
    Some(())
}

/// The same programs as events, each copied into state. There are few facts, so that steps repeat their recorded paths.
fn check_events(seed: u64) -> Option<()> {
    let mut generator = Generator::new(seed, false);
    let strata = generator.program();
    let rules = generator.text(&strata).replace(PRELUDE, "").replace(":-", ":- tick,");
    let mut text = format!("{PRELUDE}tick :- utterance(_, _, _, _).\n{rules}");
    for (name, arity, _) in &generator.views {
        let row = format!("{name}({})", commas(&(0..*arity).map(|n| format!("X{n}")).collect::<Vec<_>>()));
        text += &format!("state last_{row}. +last_{row} :- {row}. -last_{row} :- tick, last_{row}, not {row}.\n");
    }
    let mut engine = engine(&text);
    let mut state = first_state();
    for step in 0..30 {
        let mut expected = naive::evaluate(&strata, state.clone())?;
        generator.change(&mut engine, &mut state, 4);
        for (name, arity, _) in &generator.views {
            let goal = format!("last_{name}({})", commas(&(0..*arity).map(|n| format!("X{n}")).collect::<Vec<_>>()));
            let wanted: Vec<_> = expected.remove(name).into_iter().flatten().collect();
            assert_eq!(engine.query(&goal).unwrap().to_rows(), wanted, "{goal}, seed {seed}, step {step}:\n{text}");
        }
    }
    Some(())
}

fn first_state() -> Facts {
    let fixed = [[0, 1], [1, 2], [2, 2], [4, 0]].map(|row| row.map(Value::from).to_vec());
    Facts::from([("fixed".to_owned(), fixed.into())])
}

/// Set `SPONDEO_SEEDS` to try more programs. A check gives `None` if the naive evaluator gave up before its last step.
fn for_seeds(check: impl Fn(u64) -> Option<()>) {
    let seeds: u64 = std::env::var("SPONDEO_SEEDS").map_or(120, |seeds| seeds.parse().unwrap());
    let finished = (0..seeds).filter_map(check).count() as u64;
    assert!(finished * 10 >= seeds * 8, "only {finished} of {seeds} programs were checked to the end");
}

#[test]
fn views_agree_with_the_naive_evaluator() {
    for_seeds(|seed| check(seed, false, Generator::program));
}

#[test]
fn narrow_goals_agree_with_the_naive_evaluator() {
    for_seeds(|seed| check(seed, true, Generator::program));
}

#[test]
fn and_so_do_those_of_left_right_and_double_recursion() {
    for_seeds(|seed| check(seed, true, Generator::chains));
}

#[test]
fn events_agree_with_the_naive_evaluator() {
    for_seeds(check_events);
}

/// Random aggregates may range over nothing, which only saved rules are allowed to do.
fn engine(text: &str) -> Engine {
    let files =
        [("random.dl", text), ("<data fixed.csv>", DATA)].map(|it| RuleFile { name: it.0.into(), text: it.1.into() });
    let rules = files.iter().fold(Loader::new(), Loader::add_saved).finish();
    Engine::new(&rules.unwrap_or_else(|problems| panic!("{problems}"))).unwrap()
}
