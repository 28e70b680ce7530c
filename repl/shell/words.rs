//! The words of a command's argument, and how the paths among them are shown.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use spondeo::internal::Escaped;

/// Splits an argument at spaces outside quotes.
pub fn words(argument: &str) -> Result<Vec<String>> {
    shlex::split(argument).context("a quote is not closed")
}

/// The words of an argument without `--force`, and whether that was among them.
pub fn forced(argument: &str) -> Result<(Vec<String>, bool)> {
    let (flags, others): (Vec<_>, _) = words(argument)?.into_iter().partition(|word| word == "--force");
    Ok((others, !flags.is_empty()))
}

/// One or more files or built-ins.
pub fn paths(argument: &str) -> Result<Vec<PathBuf>> {
    let paths: Vec<_> = words(argument)?.into_iter().map(PathBuf::from).collect();
    if paths.is_empty() {
        bail!("name a file or a built-in");
    }
    Ok(paths)
}

pub fn shown(path: &Path) -> String {
    Escaped(&path.to_string_lossy()).to_string()
}

/// Paths with commas between.
pub fn listed(paths: &[PathBuf]) -> String {
    if paths.is_empty() { "none".into() } else { paths.iter().map(|it| shown(it)).collect::<Vec<_>>().join(", ") }
}
