//! Spondeo beside its baselines, in one run: `cargo bench --bench speed`.
//!
//! `-- replay`, `deals`, `latency`, `queries`, `narrow`, `isolation`, `datalog`, `data` and `editing` choose parts.
//! It needs `python3`
//! with `clingo`, and `swipl`. Generated logs, some 4 GB, are kept under `target/tmp`.

mod compiled;
mod data;
mod datalog;
mod deals;
mod editing;
mod isolation;
mod latency;
mod measure;
mod narrow;
mod queries;
mod replay;

use anyhow::Result;

/// The command's own, so that the library is measured as the command runs it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    match &chosen[..] {
        [child, name] if child == "compiled" => return datalog::run_compiled(name),
        [child, live] if child == "live-deals" => return deals::run_with(live.parse()?),
        _ => {}
    }
    // A child's peak memory starts from its parent's, so the parts that measure children come first.
    let parts = [
        ("replay", replay::run as fn() -> _),
        ("deals", deals::run),
        ("datalog", datalog::run),
        ("data", data::run),
        ("editing", editing::run),
        ("queries", queries::run),
        ("narrow", narrow::run),
        ("isolation", isolation::run),
        ("latency", latency::run),
    ];
    println!("| work | ours | against | ratio | must be | met |\n| --- | --- | --- | --- | --- | --- |");
    parts.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name)).try_for_each(|it| it.1())
}
