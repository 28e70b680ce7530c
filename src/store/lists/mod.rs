//! Long lists that a replica keeps in order, so that reading a few items costs those items and not the whole list.
//!
//! What is kept is only a cache. It decides what a read costs, and never what the read gives.

pub(crate) mod conversations;
pub(crate) mod sort_key;
pub(crate) mod sorted_rows;
