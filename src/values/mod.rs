//! The one kind of value that rules, transcripts and JSON share.

mod functions;
mod json;
mod json_text;
mod meta;
mod number;
mod print;
mod time;
mod value;

pub(crate) use functions::{Call, Failure, Gives, Patterns, check_constant};
pub use functions::{FUNCTIONS, Function, functions};
pub(crate) use json_text::without_place;
pub use meta::Meta;
pub(crate) use number::Operator;
pub use number::{Number, NumberError};
pub use print::{Escaped, Name};
pub(crate) use print::{continues_word, starts_text, starts_variable, write_separated};
pub(crate) use time::Duration;
pub use time::{Date, TimeError, parse_duration, parse_time};
pub use value::{Kind, MAX_DEPTH, Record, Text, Value};
