//! The bytes that a store takes for each utterance of the workload, with all its tables.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Utterances, and negotiations under way. With many under way, the index and the snapshot take the most.
const WORKLOADS: [(u64, u64); 2] = [(100_000, 1_000), (200_000, 100_000)];

pub fn measure(folder: &Path) -> Result<()> {
    println!("| utterances | live negotiations | bytes an utterance |\n| --- | --- | --- |");
    for (utterances, live) in WORKLOADS {
        let (store, mut workload) = (folder.join(format!("size-{live}.db")), Command::new("python3"));
        workload.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/workload.py"));
        let mut workload = workload.args([utterances, live].map(|it| it.to_string())).stdout(Stdio::piped()).spawn()?;
        let mut import = Command::new(env!("CARGO_BIN_EXE_spondeo"));
        import.args(["import", "-", "--store"]).arg(&store).stdin(workload.stdout.take().context("no output")?);
        ensure!(import.stdout(Stdio::null()).status()?.success() && workload.wait()?.success(), "the import failed");
        println!("| {utterances} | {live} | {} |", store.metadata()?.len() / utterances);
    }
    println!("\nThe goal is at most 350.\n");
    Ok(())
}
