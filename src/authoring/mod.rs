//! For authors of rule files: checking them, testing them and laying them out.

pub(crate) mod check;
mod coverage;
pub(crate) mod expectation;
mod format;
mod suite;
mod transcript;
pub(crate) mod typed;

pub use check::{Checked, check};
pub use coverage::{Coverage, Unfired};
pub use expectation::Mismatch;
pub use format::format;
pub use suite::{Failure, Suite, TestResult};
pub use transcript::Transcript;
