//! Exact decimal numbers.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::num_traits::Pow;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

const WHOLE_DIGITS: i64 = 40;
const DECIMAL_PLACES: i64 = 60;
/// Well short of `DECIMAL_PLACES`, so that a rounded quotient can still be multiplied exactly.
const QUOTIENT_DIGITS: i64 = 20;
const SHORT_PLACES: u8 = 18;
/// Reading digits takes quadratic time, so a longer spelling is refused unread.
const LONGEST_SPELLING: usize = 400;

/// An exact decimal, of up to 40 digits before the point and 60 after it.
///
/// ```
/// # use spondeo::Number;
/// let sum = "0.1".parse::<Number>()?.checked_add(&"0.2".parse()?)?;
/// assert_eq!(sum, "0.30".parse()?);
/// # Ok::<(), spondeo::NumberError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Number(Digits);

/// Each number has one form: the first of these that holds it, with no zero at the end of its places.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Digits {
    Whole(i64),
    /// Digits, and how many of them are after the point. Prices and times are like this, and need no allocation.
    Short(i64, u8),
    Decimal(Box<BigDecimal>),
}

/// Why a number could not be read or computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    /// The text does not spell a number.
    #[error("not a number")]
    Malformed,
    /// Too many digits before the point.
    #[error("overflow: a number holds at most {WHOLE_DIGITS} digits before the point")]
    Overflow,
    /// Too many digits after the point.
    #[error("a number holds at most {DECIMAL_PLACES} decimal places exactly")]
    Inexact,
    /// The divisor is zero.
    #[error("division by zero")]
    DivisionByZero,
}

/// An arithmetic operator of the rule language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "mod",
        }
    }

    pub fn apply(self, left: &Number, right: &Number) -> Result<Number, NumberError> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
            Self::Modulo => left.checked_mod(right),
        }
    }
}

impl Number {
    /// Zero.
    pub const ZERO: Self = Self(Digits::Whole(0));

    /// The number as an integer, if it is one that fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        if let Digits::Whole(whole) = self.0 { Some(whole) } else { None }
    }

    /// The nearest floating-point number.
    pub fn to_f64(&self) -> f64 {
        self.decimal().to_f64().unwrap_or(f64::NAN)
    }

    /// The floating-point number that prints as this one does, if it is plain that there is one.
    pub(super) fn as_printable_f64(&self) -> Option<f64> {
        // Every float keeps 15 digits, and one that is very small prints with an exponent.
        let Digits::Short(digits, places @ ..=4) = self.0 else { return None };
        (digits.unsigned_abs() < 10_u64.pow(f64::DIGITS)).then(|| digits as f64 / 10_i32.pow(places.into()) as f64)
    }

    /// The exact sum.
    pub fn checked_add(&self, other: &Self) -> Result<Self, NumberError> {
        self.unbounded_add(other).bounded()
    }

    /// The exact difference.
    pub fn checked_sub(&self, other: &Self) -> Result<Self, NumberError> {
        self.unbounded_sub(other).bounded()
    }

    /// The exact product.
    pub fn checked_mul(&self, other: &Self) -> Result<Self, NumberError> {
        self.combine(other, i64::checked_mul, |left, right| left * right).bounded()
    }

    /// The quotient: exact if it ends, otherwise rounded to 20 decimal places or, below 1, 20 significant digits.
    pub fn checked_div(&self, divisor: &Self) -> Result<Self, NumberError> {
        if *divisor == Self::ZERO {
            return Err(NumberError::DivisionByZero);
        }
        let exactly = |left: i64, right| (left.checked_rem(right)? == 0).then(|| left / right);
        self.combine(divisor, exactly, quotient).bounded()
    }

    /// The remainder, which takes the sign of the divisor.
    pub fn checked_mod(&self, divisor: &Self) -> Result<Self, NumberError> {
        if *divisor == Self::ZERO {
            return Err(NumberError::DivisionByZero);
        }
        let rest = self.combine(divisor, i64::checked_rem, |left, right| left % right);
        let signs_differ = rest != Self::ZERO && (rest < Self::ZERO) != (*divisor < Self::ZERO);
        if signs_differ { rest.checked_add(divisor) } else { Ok(rest) }
    }

    /// Reads digits with at most a sign, a point and an exponent.
    #[inline]
    pub(crate) fn from_decimal(text: &str) -> Result<Self, NumberError> {
        if let Some(number) = Self::from_short_spelling(text) {
            return Ok(number);
        }
        let is_digits = |part: &str| part.bytes().all(|it| it.is_ascii_digit());
        let is_signed = |part: &str| is_digits(part.strip_prefix(['+', '-']).unwrap_or(part));
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, ""));
        let (whole, places) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if is_signed(whole) && is_digits(places) && is_signed(exponent) {
            text.parse()
        } else {
            Err(NumberError::Malformed)
        }
    }

    pub(super) fn abs(self) -> Self {
        if self < Self::ZERO { Self::ZERO.unbounded_sub(&self) } else { self }
    }

    pub(super) fn rounded(&self, places: i64, mode: RoundingMode) -> Result<Self, NumberError> {
        if places >= DECIMAL_PLACES || places >= 0 && self.as_i64().is_some() {
            return Ok(self.clone());
        }
        // Any coarser unit gives zero or an overflow, just as this one does.
        let places = places.max(-WHOLE_DIGITS - 1);
        Self::from_normalized(self.decimal().with_scale_round(places, mode).normalized()).bounded()
    }

    pub(super) fn whole_quotient(&self, divisor: &Self) -> Result<Self, NumberError> {
        self.unbounded_sub(&self.checked_mod(divisor)?).checked_div(divisor)
    }

    /// About how many digits it takes to work out a power exactly.
    pub(super) fn digits_in_power(&self, exponent: i64) -> u64 {
        let (top, bottom) = self.fraction();
        (top.bits().max(bottom.bits()).saturating_sub(1)).saturating_mul(exponent.unsigned_abs()) / 2
    }

    pub(super) fn power(&self, exponent: i64) -> Result<Self, NumberError> {
        let (top, bottom) = self.fraction();
        let [top, bottom] = [top, bottom].map(|it| Pow::pow(it, exponent.unsigned_abs()));
        let (top, bottom) = if exponent < 0 { (bottom, top) } else { (top, bottom) };
        if bottom.is_zero() {
            return Err(NumberError::DivisionByZero);
        }
        if top.bits() > bottom.bits() + 4 * WHOLE_DIGITS as u64 {
            return Err(NumberError::Overflow);
        }
        Self::from_normalized(ratio(top, &bottom).normalized()).bounded()
    }

    /// Two whole numbers of which it is the quotient.
    fn fraction(&self) -> (BigInt, BigInt) {
        let places = self.decimal().fractional_digit_count().max(0);
        (self.decimal().with_scale(places).into_bigint_and_exponent().0, BigInt::from(10).pow(places as u32))
    }

    /// A running total may pass the bounds on its way; only its final value is checked.
    pub(crate) fn unbounded_add(&self, other: &Self) -> Self {
        let short = self.aligned(other).and_then(|(left, right, places)| Self::short(left + right, places));
        short.unwrap_or_else(|| self.combine(other, i64::checked_add, |left, right| left + right))
    }

    pub(crate) fn unbounded_sub(&self, other: &Self) -> Self {
        let short = self.aligned(other).and_then(|(left, right, places)| Self::short(left - right, places));
        short.unwrap_or_else(|| self.combine(other, i64::checked_sub, |left, right| left - right))
    }

    pub(crate) fn bounded(self) -> Result<Self, NumberError> {
        if let Digits::Decimal(decimal) = &self.0 {
            check_bounds(decimal)?;
        }
        Ok(self)
    }

    fn combine(
        &self,
        other: &Self,
        small: impl FnOnce(i64, i64) -> Option<i64>,
        large: impl FnOnce(BigDecimal, BigDecimal) -> BigDecimal,
    ) -> Self {
        match self.as_i64().zip(other.as_i64()).and_then(|(left, right)| small(left, right)) {
            Some(whole) => whole.into(),
            None => Self::from_normalized(large(self.decimal(), other.decimal()).normalized()),
        }
    }

    fn from_normalized(decimal: BigDecimal) -> Self {
        let (digits, places) = decimal.as_bigint_and_scale();
        let inline = match u8::try_from(places) {
            Ok(places @ 1..=SHORT_PLACES) => digits.to_i64().map(|digits| Digits::Short(digits, places)),
            _ => decimal.is_integer().then(|| decimal.to_i64()).flatten().map(Digits::Whole),
        };
        Self(inline.unwrap_or_else(|| Digits::Decimal(Box::new(decimal))))
    }

    /// The number with these digits, of which so many are after the point, if it needs no allocation.
    fn short(digits: i128, mut places: u8) -> Option<Self> {
        let mut digits = i64::try_from(digits).ok()?;
        while places > 0 && digits % 10 == 0 {
            (digits, places) = (digits / 10, places - 1);
        }
        Some(Self(if places == 0 { Digits::Whole(digits) } else { Digits::Short(digits, places) }))
    }

    /// The digits of two numbers that need no allocation, to the same number of places.
    #[inline]
    fn aligned(&self, other: &Self) -> Option<(i128, i128, u8)> {
        let parts = |number: &Self| match number.0 {
            Digits::Whole(whole) => Some((whole, 0)),
            Digits::Short(digits, places) => Some((digits, places)),
            Digits::Decimal(_) => None,
        };
        let (left, right) = (parts(self)?, parts(other)?);
        let most = left.1.max(right.1);
        let scaled = |(digits, places): (i64, u8)| i128::from(digits) * i128::from(10_i64.pow((most - places).into()));
        Some((scaled(left), scaled(right), most))
    }

    /// Reads what counts, prices and times are like, `-12.50`, in machine arithmetic.
    #[inline]
    fn from_short_spelling(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
        if unsigned.len() > usize::from(SHORT_PLACES) || !unsigned.first()?.is_ascii_digit() {
            return None;
        }
        let (mut digits, mut point) = (0_i64, None);
        for (position, &byte) in unsigned.iter().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
                b'.' if point.is_none() => point = Some(position),
                _ => return None,
            }
        }
        let places = point.map_or(0, |point| unsigned.len() - 1 - point) as u8;
        Self::short(if unsigned.len() < text.len() { -digits } else { digits }.into(), places)
    }

    fn cmp_decimals(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0, self.aligned(other)) {
            (.., Some((left, right, _))) => left.cmp(&right),
            (Digits::Decimal(left), Digits::Decimal(right), _) => left.cmp(right),
            _ => self.decimal().cmp(&other.decimal()),
        }
    }

    fn decimal(&self) -> BigDecimal {
        match &self.0 {
            Digits::Whole(whole) => BigDecimal::from(*whole),
            Digits::Short(digits, places) => BigDecimal::new((*digits).into(), (*places).into()),
            Digits::Decimal(decimal) => (**decimal).clone(),
        }
    }
}

fn whole_digits(decimal: &BigDecimal) -> i64 {
    (decimal.digits() as i64).saturating_sub(decimal.fractional_digit_count())
}

fn check_bounds(normalized: &BigDecimal) -> Result<(), NumberError> {
    if whole_digits(normalized) > WHOLE_DIGITS {
        Err(NumberError::Overflow)
    } else if normalized.fractional_digit_count() > DECIMAL_PLACES {
        Err(NumberError::Inexact)
    } else {
        Ok(())
    }
}

fn quotient(dividend: BigDecimal, divisor: BigDecimal) -> BigDecimal {
    let digits = |decimal: BigDecimal| decimal.with_scale(DECIMAL_PLACES).into_bigint_and_exponent().0;
    ratio(digits(dividend), &digits(divisor))
}

fn ratio(top: BigInt, bottom: &BigInt) -> BigDecimal {
    let places = DECIMAL_PLACES + 1;
    let top = top * BigInt::from(10).pow(places as u32);
    let (truncated, rest) = (&top / bottom, &top % bottom);
    // One more digit stands for all that was cut off, so that rounding sees it.
    let cut_off: BigInt = rest.signum() * bottom.signum();
    let close = BigDecimal::new(truncated * 10 + cut_off, places + 1).normalized();
    if close.fractional_digit_count() <= DECIMAL_PLACES {
        return close;
    }
    let places = (QUOTIENT_DIGITS - whole_digits(&close).min(0)).min(DECIMAL_PLACES);
    close.with_scale_round(places, RoundingMode::HalfEven)
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        if let Some(number) = Self::from_short_spelling(text) {
            return Ok(number);
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, ""));
        if text.len() > LONGEST_SPELLING || exponent.trim_start_matches(['+', '-', '0']).len() > 9 {
            let small = exponent.starts_with('-') || mantissa.find('.').is_some_and(|point| point < 40);
            return Err(if small { NumberError::Inexact } else { NumberError::Overflow });
        }
        let decimal = BigDecimal::from_str(text).map_err(|_| NumberError::Malformed)?;
        if decimal.is_zero() {
            return Ok(Self::ZERO);
        }
        let decimal = decimal.normalized();
        check_bounds(&decimal)?;
        Ok(Self::from_normalized(decimal))
    }
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self(Digits::Whole(whole))
    }
}

impl From<i32> for Number {
    fn from(whole: i32) -> Self {
        i64::from(whole).into()
    }
}

impl From<u64> for Number {
    fn from(whole: u64) -> Self {
        i64::try_from(whole).map_or_else(|_| Self::from_normalized(BigDecimal::from(whole).normalized()), Self::from)
    }
}

impl Default for Number {
    fn default() -> Self {
        Self::ZERO
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Digits::Whole(left), Digits::Whole(right)) => left.cmp(right),
            (Digits::Short(left, places), Digits::Short(right, same)) if places == same => left.cmp(right),
            _ => self.cmp_decimals(other),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Digits::Whole(whole) => whole.fmt(out),
            Digits::Short(digits, places) => {
                let (sign, size, unit) =
                    (if *digits < 0 { "-" } else { "" }, digits.unsigned_abs(), 10_u64.pow((*places).into()));
                write!(out, "{sign}{}.{:02$}", size / unit, size % unit, usize::from(*places))
            }
            Digits::Decimal(decimal) => decimal.write_plain_string(out),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_agrees_with_big_decimals() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut pair = || {
            let spelling =
                BigDecimal::new((random.i64(..) >> random.u8(..64)).into(), random.i64(0..22)).to_plain_string();
            (spelling.parse::<Number>().unwrap(), spelling.parse::<BigDecimal>().unwrap().normalized())
        };
        for _ in 0..5000 {
            let ((left, big_left), (right, big_right)) = (pair(), pair());
            assert_eq!(left, Number::from_normalized(big_left.clone()));
            assert_eq!(left.to_string(), big_left.to_plain_string());
            assert_eq!(serde_json::to_string(&left).unwrap(), left.to_string());
            assert_eq!(left.cmp(&right), big_left.cmp(&big_right));
            assert_eq!(left.checked_add(&right), Ok(Number::from_normalized((&big_left + &big_right).normalized())));
            assert_eq!(left.checked_sub(&right), Ok(Number::from_normalized((big_left - big_right).normalized())));
        }
    }
}
