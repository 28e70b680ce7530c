//! A million rows of CSV, beside a pass of the `csv` crate that does nothing with them.

use std::fmt::Write;
use std::fs;

use anyhow::{Result, ensure};
use spondeo::{Engine, Rules};

use crate::measure::{race, row, scratch, timed};

const ROWS: usize = 1_000_000;

pub fn run() -> Result<()> {
    let (data, rules, mut random) = (scratch("orders.csv"), scratch("orders.dl"), fastrand::Rng::with_seed(1));
    let mut text = String::from("id,customer,city,amount\n");
    for id in 0..ROWS {
        let (customer, city, cents) = (random.u32(..50_000), random.u32(..300), random.u32(..100_000));
        writeln!(text, "order{id},customer{customer},city{city},{}.{:02}", cents / 100, cents % 100)?;
    }
    fs::write(&data, text)?;
    fs::write(&rules, r#"load order(Id: text, Customer: text, City: text, Amount: number) from "orders.csv"."#)?;

    let pass = || {
        let (mut reader, mut record, mut rows) = (csv::Reader::from_path(&data)?, csv::StringRecord::new(), 0);
        while reader.read_record(&mut record)? {
            rows += 1;
        }
        Ok(rows)
    };
    // What is loaded is freed only once it has been timed.
    let (mut checked, mut loaded) = (None, None);
    let [bare, read, interned] = race([
        &mut || timed(pass),
        &mut || {
            checked = None;
            timed(|| Ok(checked.insert(Rules::load([&rules])?).relations().count()))
        },
        &mut || {
            loaded = None;
            timed(|| Ok(loaded.insert(Engine::new(&Rules::load([&rules])?)?).seq() as usize))
        },
    ])?;
    let counted = loaded.map(|mut engine| engine.query("N = count { order(_, _, _, _) }")).transpose()?;
    ensure!(counted.is_some_and(|it| it.to_string().trim() == bare.output), "the engine has other rows than the file");
    row("1,000,000 rows of CSV, read and typed", read.seconds, ("a bare pass of `csv`", bare.seconds), "s", 3.0);
    row("the same, and in an engine's tables", interned.seconds, ("the same", bare.seconds), "s", 3.0);
    Ok(())
}
