//! The REPL's commands. Each module lists its own, and help and completion are made from those lists.

pub mod command;
mod conversing;
mod explaining;
mod help;
mod listings;
mod loading;
mod reasoning;
mod rules;
pub mod table;
mod tools;
