//! Functions of times, which are seconds since 1970.
//!
//! Zones come from the database that is compiled in, never from the machine, so that a log replays the same anywhere.

use bigdecimal::RoundingMode;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{Span, Timestamp, ZonedDateTime};

use super::call::{Call, Failure, Function, quoted};
use crate::values::number::Number;
use crate::values::time::parse_time;
use crate::values::value::Value;

/// The work of finding a zone, and a time in it.
const CALENDAR: u64 = 200;
const BILLION: i64 = 1_000_000_000;
/// A directive of a format can be padded to this many characters.
const WIDEST_FIELD: u64 = 255;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "parse_time(Text)",
        "The time that RFC 3339 text spells. It must have its offset.",
        r#"@parse_time("2030-01-31T13:00:00+01:00") = 2030-01-31T12:00:00Z"#,
        |call| {
            call.spend(CALENDAR)?;
            parse_time(&call.text(0)?).map(Value::Number).map_err(bad)
        },
    ),
    Function::new(
        "parse_time(Text, Format, Zone)",
        "The time that text spells in a format. It is in the zone unless the text says otherwise, and at midnight if \
         the text has only a date.",
        r#"@parse_time("31/01/2030", "%d/%m/%Y", "Europe/Paris") = 2030-01-30T23:00:00Z"#,
        |call| {
            let (text, format, zone) = (call.text(0)?, call.text(1)?, zone_at(call, 2)?);
            let read = || {
                let pieces = strtime::parse(format.as_str(), text.as_str())?;
                match (pieces.iana_time_zone(), pieces.offset(), pieces.timestamp()) {
                    (Some(_), ..) => Ok(pieces.to_zoned_datetime_with(&TimeZoneDatabase::bundled())?.timestamp()),
                    (_, None, None) => zone.to_timestamp(pieces.to_datetime()?),
                    _ => pieces.to_timestamp(),
                }
            };
            seconds(read().map_err(|cause| bad(format!("{} is no time in that format: {cause}", quoted(&text))))?)
        },
    ),
    Function::new(
        "format_time(Time)",
        "The time as RFC 3339 text in UTC, rounded to the floor at nine places.",
        r#"@format_time(86400) = "1970-01-02T00:00:00Z""#,
        |call| {
            call.spend(CALENDAR)?;
            Ok(instant(&call.number(0)?)?.0.to_string().into())
        },
    ),
    Function::new(
        "format_time(Time, Format, Zone)",
        "The time in a zone, with directives such as `%Y`, `%m`, `%d`, `%H`, `%M` and `%S` filled in. Names are English.",
        r#"@format_time(2030-01-31T12:00:00Z, "%a %H:%M", "Asia/Tokyo") = "Thu 21:00""#,
        |call| {
            let (format, (time, _)) = (call.text(1)?, local(call, 2)?);
            call.make_room(format.matches('%').count() as u64 * WIDEST_FIELD)?;
            BrokenDownTime::from(&time).to_string(format.as_str()).map(Value::from).map_err(bad)
        },
    ),
    Function::new(
        "calendar(Time, Zone)",
        "A record of `year`, `month`, `day`, `hour`, `minute`, `second`, and `weekday` from 1 for Monday.",
        r#"{weekday: 4, hour: 21, ..} = @calendar(2030-01-31T12:00:00Z, "Asia/Tokyo")"#,
        |call| {
            let (time, rest) = local(call, 1)?;
            let second = fraction(time.subsec_nanosecond())?.checked_add(&i64::from(time.second()).into())?;
            let weekday = time.weekday().to_monday_one_offset();
            let parts = [time.month(), time.day(), time.hour(), time.minute(), weekday].map(|it| i64::from(it).into());
            let others = [("year", i64::from(time.year()).into()), ("second", second.checked_add(&rest)?.into())];
            Ok(Value::record(["month", "day", "hour", "minute", "weekday"].into_iter().zip(parts).chain(others)))
        },
    ),
    Function::new(
        "start_of_day(Time, Zone)",
        "The first moment of that day in the zone.",
        r#"@start_of_day(2030-01-31T12:00:00Z, "Europe/Paris") = 2030-01-30T23:00:00Z"#,
        |call| seconds(local(call, 1)?.0.start_of_day().map_err(bad)?.timestamp()),
    ),
    Function::new(
        "add_days(Time, Days, Zone)",
        "The same time on the zone's clocks, so many days later. A time that they skip moves forward by the gap, and \
         of one that they repeat the first counts.",
        r#"@add_days(2030-03-30T12:00:00+01:00, 1, "Europe/Paris") = 2030-03-31T12:00:00+02:00"#,
        |call| add(call, Span::try_days),
    ),
    Function::new(
        "add_months(Time, Months, Zone)",
        "Likewise for months. A day that the month lacks becomes its last.",
        r#"@add_months(2030-01-31T12:00:00Z, 1, "UTC") = 2030-02-28T12:00:00Z"#,
        |call| add(call, Span::try_months),
    ),
];

fn bad(cause: impl ToString) -> Failure {
    Failure::BadArgument(cause.to_string())
}

pub(super) fn zone(name: &str) -> Result<TimeZone, Failure> {
    let found = TimeZoneDatabase::bundled().get(name).ok().filter(|zone| !zone.is_unknown());
    found.ok_or_else(|| bad(format!(r#"{} is no time zone: write one such as "Europe/Paris" or "UTC""#, quoted(name))))
}

fn zone_at(call: &mut dyn Call, at: usize) -> Result<TimeZone, Failure> {
    call.spend(CALENDAR)?;
    zone(&call.text(at)?)
}

/// A time to the nanosecond, and what is left of it.
fn instant(time: &Number) -> Result<(Timestamp, Number), Failure> {
    let (whole, close) = (time.rounded(0, RoundingMode::Floor)?, time.rounded(9, RoundingMode::Floor)?);
    let nanoseconds = close.checked_sub(&whole)?.checked_mul(&BILLION.into())?.as_i64().unwrap_or_default();
    let found = whole.as_i64().and_then(|seconds| Timestamp::new(seconds, nanoseconds as i32).ok());
    Ok((found.ok_or_else(|| bad(format!("{time} seconds is beyond the calendar")))?, time.checked_sub(&close)?))
}

/// The first argument in the zone that another names, and what is left of it past the nanosecond.
fn local(call: &mut dyn Call, zone: usize) -> Result<(ZonedDateTime, Number), Failure> {
    let (time, rest) = instant(&call.number(0)?)?;
    Ok((time.to_zoned_datetime(zone_at(call, zone)?), rest))
}

fn fraction(nanoseconds: i32) -> Result<Number, Failure> {
    Ok(Number::from(nanoseconds).checked_div(&BILLION.into())?)
}

fn exact_seconds(time: Timestamp) -> Result<Number, Failure> {
    Ok(fraction(time.subsec_nanosecond())?.checked_add(&time.as_second().into())?)
}

fn seconds(time: Timestamp) -> Result<Value, Failure> {
    exact_seconds(time).map(Value::Number)
}

fn add(call: &mut dyn Call, unit: fn(Span, i64) -> Result<Span, jiff::Error>) -> Result<Value, Failure> {
    let ((time, rest), count) = (local(call, 2)?, call.whole(1)?);
    let later = unit(Span::new(), count).and_then(|span| time.checked_add(span));
    let later = later.map_err(|_| bad("the result is beyond the calendar"))?;
    Ok(exact_seconds(later.timestamp())?.checked_add(&rest)?.into())
}
