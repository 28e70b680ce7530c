//! An agent's reads, whose cost must not follow what strangers hold in a conversation of the same name.

use anyhow::{Result, ensure};
use spondeo::explain::Depth;
use spondeo::{Engine, Error, Filter, Operation, Point, Rules, Utterance, Value, View};

use crate::measure::{race, row, timed};

const FEW: usize = 950;
const MANY: usize = 100 * FEW;
const OWN: usize = 10;
const ORDER: Filter<'_> = Filter { conversation: Some("order"), agent: None };

/// A read, which says how much it found.
type Read = fn(&mut View<'_>) -> Result<usize, Error>;

pub fn run() -> Result<()> {
    let rules = Rules::from_text("import deals.")?;
    let [mut small, mut large] = [crowded(&rules, FEW)?, crowded(&rules, MANY)?];
    let cases: [(&str, usize, Read); 9] = [
        ("commitments", 2_000, |view| Ok(view.commitments(Filter::default())?.len())),
        ("proposals in `order`", 2_000, |view| Ok(view.proposals(ORDER)?.len())),
        ("turns", 2_000, |view| Ok(view.turns(Filter::default())?.len())),
        ("overdue replies", 2_000, |view| Ok(view.overdue(Filter::default())?.len())),
        ("obligations in `order`", 2_000, |view| Ok(view.obligations(ORDER)?.len())),
        ("`open(order, ...)`", 2_000, |view| Ok(view.query("open(order, From, To, Op, By)")?.len())),
        ("`said(_, order, ...)`", 2_000, |view| Ok(view.query("said(_, order, _, _, _, Point)")?.len())),
        ("`why`", 20, |view| Ok(view.why("commitment(order, _, _, _, deliver(0))", Depth::FULL)?.to_string().len())),
        ("diagram", 20, |view| Ok(view.diagram("order")?.rows.len())),
    ];
    for (title, times, read) in cases {
        let repeat = |engine: &mut Engine| timed(|| (0..times).map(|_| Ok(read(&mut engine.seen_by("ann"))?)).sum());
        let [few, many] = race([&mut || repeat(&mut small), &mut || repeat(&mut large)])?;
        ensure!(few.output == many.output && few.number("=", 1)? > 0.0, "the answers differ or are empty: {title}");
        let [few, many] = [few, many].map(|ran| ran.seconds * 1e6 / times as f64);
        row(&format!("an agent's {title}, 95,000 proposals of strangers"), many, ("950", few), "µs", 1.5);
    }
    Ok(())
}

/// Ann has accepted half of Bo's proposals, and is late with the rest. Cy's to Dan lie between them.
fn crowded(rules: &Rules, strangers: usize) -> Result<Engine> {
    let mut engine = Engine::new(rules)?;
    for own in 0..OWN {
        for order in (own..strangers).step_by(OWN) {
            let operation = Operation::add("dan", "cy", Value::compound("deliver", [Value::from(order as i64)]));
            engine.apply_quietly(&Utterance::new("cy", "dan", [Point::propose(operation)]).in_conversation("order"))?;
        }
        engine.apply_quietly(&format!("bo -> ann in order: propose add(ann, bo, deliver({own})) by 5").parse()?)?;
        if own % 2 == 0 {
            engine.apply_quietly(&format!("ann -> bo in order: accept add(ann, bo, deliver({own}))").parse()?)?;
        }
    }
    engine.advance(10)?;
    Ok(engine)
}
