//! Functions of numbers.

use bigdecimal::RoundingMode;

use super::call::{Call, Failure, Function, quoted};
use crate::values::value::Value;

/// The work of arithmetic that does not fit in a machine's word.
const DECIMAL: u64 = 300;

const MODES: [(&str, RoundingMode); 7] = [
    ("half_even", RoundingMode::HalfEven),
    ("half_up", RoundingMode::HalfUp),
    ("half_down", RoundingMode::HalfDown),
    ("up", RoundingMode::Up),
    ("down", RoundingMode::Down),
    ("ceiling", RoundingMode::Ceiling),
    ("floor", RoundingMode::Floor),
];

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("abs(Number)", "The number without its sign.", "@abs(-2.5) = 2.5", |call| {
        Ok(call.number(0)?.abs().into())
    }),
    Function::new("min(A, B)", "The lesser of two values of one kind.", "@min(3, 7) = 3", |call| {
        of_one_kind(call).map(|(first, second)| first.min(second))
    }),
    Function::new("max(A, B)", "The greater of two values of one kind.", "@max(3, 7) = 7", |call| {
        of_one_kind(call).map(|(first, second)| first.max(second))
    }),
    Function::new(
        "round(Number, Places, Mode)",
        "The number with so many decimal places, or with -2 to hundreds. `half_even`, `half_up` and `half_down` go to \
         the nearest, and say where a half goes. `up` is away from zero and `down` towards it. `ceiling` never makes \
         it less, and `floor` never more.",
        "@round(2.665, 2, half_even) = 2.66",
        |call| {
            let (number, places, mode) = (call.number(0)?, call.whole(1)?, mode(&call.text(2)?)?);
            call.spend(DECIMAL)?;
            Ok(number.rounded(places, mode)?.into())
        },
    ),
    Function::new(
        "div(Number, Divisor)",
        "The whole quotient, rounded to the floor, so that `mod` gives what is left.",
        "@div(-7, 2) = -4",
        |call| {
            let (number, divisor) = (call.number(0)?, call.number(1)?);
            call.spend(if number.as_i64().and(divisor.as_i64()).is_some() { 2 } else { DECIMAL })?;
            Ok(number.whole_quotient(&divisor)?.into())
        },
    ),
    Function::new(
        "power(Number, Exponent)",
        "The number to a whole power. It is exact if it ends within 60 places, and otherwise rounded as a quotient is.",
        "@power(1.05, 2) = 1.1025",
        |call| {
            let (number, exponent) = (call.number(0)?, call.whole(1)?);
            // The exact power is worked out first, in time that grows with the square of its digits.
            let words = number.digits_in_power(exponent) / 19;
            call.spend(words.saturating_mul(words).saturating_add(DECIMAL))?;
            Ok(number.power(exponent)?.into())
        },
    ),
];

fn of_one_kind(call: &mut dyn Call) -> Result<(Value, Value), Failure> {
    let (first, second) = (call.value(0)?, call.value(1)?);
    if first.kind() == second.kind() {
        Ok((first, second))
    } else {
        Err(Failure::WrongKind(second, first.kind().name()))
    }
}

pub(super) fn mode(name: &str) -> Result<RoundingMode, Failure> {
    MODES.iter().find(|mode| mode.0 == name).map(|mode| mode.1).ok_or_else(|| {
        let known = MODES.map(|mode| mode.0).join(", ");
        Failure::BadArgument(format!("{} is not a way of rounding: those are {known}", quoted(name)))
    })
}
