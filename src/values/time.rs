//! Times and durations, which are both numbers of seconds.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;

use super::number::Number;
use super::print::Name;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const UNITS: [(char, i64); 5] = [('w', 604_800), ('d', 86_400), ('h', 3600), ('m', 60), ('s', 1)];

/// September 2001, in Unix seconds. A smaller time is taken to be on a simulation's own clock.
const EARLIEST_WALL_TIME: i64 = 1_000_000_000;

/// Displays a wall-clock time as a date and time in UTC, and any other as its number. Both read back equal.
#[derive(Clone, Copy, Debug)]
pub struct Date<'a>(pub &'a Number);

impl fmt::Display for Date<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.0.to_string();
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let seconds = whole.parse().ok().filter(|&seconds| seconds >= EARLIEST_WALL_TIME);
        match seconds.and_then(|seconds| EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok()) {
            Some(date) => write!(out, "{date}{fraction}Z"),
            None => out.write_str(&digits),
        }
    }
}

/// Displays whole minutes as a duration such as `30d` or `1h30m`, and any other seconds as their number.
pub(crate) struct Duration<'a>(pub &'a Number);

impl fmt::Display for Duration<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(mut rest) = self.0.as_i64().filter(|&seconds| seconds > 0 && seconds % 60 == 0) else {
            return write!(out, "{}", self.0);
        };
        // People say 30 days, and not 4 weeks and 2 days.
        for (unit, seconds) in &UNITS[1..] {
            if rest >= *seconds {
                write!(out, "{}{unit}", rest / seconds)?;
            }
            rest %= seconds;
        }
        Ok(())
    }
}

/// Text that is not an RFC 3339 time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a time: write a number, or a date and time with its offset, such as \"2030-01-31T12:00:00Z\"")]
pub struct TimeError(String);

/// Reads an RFC 3339 time as exact Unix seconds. A leap second counts as the second before it.
pub fn parse_time(text: &str) -> Result<Number, TimeError> {
    unix_seconds(text).ok_or_else(|| {
        let start: String = text.chars().take(60).collect();
        TimeError(Name(&start).to_string())
    })
}

/// jiff's timestamps end before the year 9999 does and stop at nanoseconds, so this adds up the pieces itself.
fn unix_seconds(text: &str) -> Option<Number> {
    let (whole, after_point) = text.split_at(text.find(['.', ',']).map_or(text.len(), |point| point + 1));
    let (fraction, offset) = after_point.split_at(after_point.bytes().take_while(u8::is_ascii_digit).count());
    let to_nanoseconds = [whole, &fraction[..fraction.len().min(9)], offset].concat();
    let pieces = Pieces::parse(&to_nanoseconds).ok()?;
    let time = pieces.time()?;
    let local = pieces.date().to_datetime(time.with().subsec_nanosecond(0).build().ok()?);
    let since_epoch = local.duration_since(EPOCH).as_secs();
    let seconds = Number::from(since_epoch - i64::from(pieces.to_numeric_offset()?.seconds()));
    if fraction.is_empty() { Some(seconds) } else { seconds.checked_add(&format!("0.{fraction}").parse().ok()?).ok() }
}

/// Reads a duration such as `90m`, `1h30m` or `-1.5d` as seconds. The units are `w`, `d`, `h`, `m` and `s`, in that order.
pub fn parse_duration(text: &str) -> Option<Number> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (mut rest, mut total) = (unsigned, Number::ZERO);
    for (unit, seconds) in UNITS {
        let Some((count, after)) = rest.split_once(unit) else { continue };
        if !count.splitn(2, '.').all(|digits| !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit())) {
            return None;
        }
        let part = count.parse::<Number>().ok()?.checked_mul(&(sign * seconds).into()).ok()?;
        (rest, total) = (after, total.checked_add(&part).ok()?);
    }
    (rest.is_empty() && !unsigned.is_empty()).then_some(total)
}
