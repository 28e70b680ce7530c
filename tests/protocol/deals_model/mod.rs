//! A plain imperative model of deals, which shares no logic with the rule files, and the test that holds them to it.

mod chatter;
mod comparison;
mod faults;
mod forms;
mod ledger;
mod speaking;
