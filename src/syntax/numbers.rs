//! Numbers as people write them: plainly, as a time, or as a duration.
//!
//! Some spellings read as one thing to a person and as another to the grammar: `2026-03-01` is a subtraction, `1,000` is
//! two numbers, and `10%` starts a comment. They are refused, except in saved rules, which keep the meaning that they had.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::take_while_m_n;
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{opt, recognize};

use super::tokens::{self, Complaint, Mistake, Parsed, refuse, skip_space};
use crate::values::{Number, continues_word, parse_duration, parse_time, starts_variable};

/// Where a text comes from, which decides how much is refused as likely to be misread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Rules from a store or a log. Nothing is.
    Saved,
    /// A rule file, where generated facts such as `edge(522,241)` are common.
    File,
    /// A goal. The number of a relation's columns is checked, so commas are in doubt only further in.
    Goal,
    /// A line of a transcript, or a value on its own.
    Line,
}

fn digits<'a>(least: usize, most: usize) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
    move |input| take_while_m_n(least, most, |c: char| c.is_ascii_digit())(input)
}

/// The spelling of a date with a time of day, whether or not it is a real one and has its offset.
pub(crate) fn time_spelling(input: &str) -> Parsed<'_, &str> {
    let date = (digits(4, 4), char('-'), digits(2, 2), char('-'), digits(2, 2));
    let more = || opt((char(':'), digits(2, 2)));
    let offset = alt((recognize(one_of("Zz")), recognize((one_of("+-"), digits(2, 4), more()))));
    recognize((date, one_of("Tt"), digit1, more(), more(), opt((char('.'), digit1)), opt(offset)))
        .parse(skip_space(input))
}

/// A number, a time or a duration.
pub(crate) fn quantity(input: &str) -> Parsed<'_, Number> {
    let input = skip_space(input);
    let (rest, number) = tokens::number(input)?;
    if rest.starts_with('-')
        && let Ok((rest, time)) = time_spelling(input)
    {
        return match parse_time(time) {
            Ok(seconds) => Ok((rest, seconds)),
            Err(_) => refuse(input, rest, format_args!("`{time}` is not a time with its offset, such as `{A_TIME}`")),
        };
    }
    if !rest.starts_with(['w', 'd', 'h', 'm', 's']) {
        return Ok((rest, number));
    }
    let mut end = rest.trim_start_matches(continues_word);
    while let Some(fraction) = end.strip_prefix('.').filter(|after| after.starts_with(|c: char| c.is_ascii_digit())) {
        end = fraction.trim_start_matches(continues_word);
    }
    // What is no duration may still be a number before a word, as in `7mod 2`.
    Ok(parse_duration(&input[..input.len() - end.len()]).map_or((rest, number), |seconds| (end, seconds)))
}

const A_TIME: &str = "2030-01-31T12:00:00Z";

/// A [`quantity`] that cannot be misread. `is_column` says that it may be an argument of a relation.
pub(crate) fn unambiguous(origin: Origin, is_column: bool, input: &str) -> Parsed<'_, Number> {
    let (rest, number) = quantity(input)?;
    let written = &input[..input.len() - rest.len()];
    if origin == Origin::Saved {
        return Ok((rest, number));
    }
    if let Some(end) = rest.strip_prefix('%') {
        let message = format!("`%` starts a comment: write a fraction such as 0.1, or the text \"{written}%\"");
        return refuse(input, end, message);
    }
    if let Some(end) = (written.len() <= 4 && rest.starts_with(['-', '/'])).then(|| after_date(input)).flatten() {
        let date = &input[..input.len() - end.len()];
        let advice = format!("write a time such as `{A_TIME}`, or the text \"{date}\", or put spaces around the signs");
        return refuse(input, end, format_args!("`{date}` looks like a date, but is arithmetic: {advice}"));
    }
    let is_any_group_doubtful = origin == Origin::Line || origin == Origin::Goal && !is_column;
    if let Some(Ok((end, group))) = rest.strip_prefix(',').map(digit1::<_, ()>)
        && group.len() == 3
        && (is_any_group_doubtful || group.starts_with('0'))
        && matches!(digits(1, 3)(written.trim_start_matches('-')), Ok(("", _)))
    {
        let second: u16 = group.parse().unwrap_or_default();
        let advice = format!("write `{written}{group}` for one, or `{written}, {second}` for two");
        return refuse(input, end, format_args!("`{written},{group}` could be one number or two: {advice}"));
    }
    Ok((rest, number))
}

/// The input after a date such as `2026-03-01`, `1/3/2026`, `01/03/26` or `2026-03`, if it starts with one.
fn after_date(input: &str) -> Option<&str> {
    let (rest, (first, sign, second)) = (digit1::<_, ()>, one_of("-/"), digit1).parse(input).ok()?;
    let (rest, third) = opt((char::<_, ()>(sign), digit1).map(|(_, digits)| digits)).parse(rest).ok()?;
    let is_padded = |part: &str| part.len() == 2 && part.starts_with('0');
    let is_year = |part: &str| part.len() == 4 && matches!(part.parse(), Ok(1900..=2199 | 9999));
    let is_day = |part: &str| part.len() <= 2 && matches!(part.parse(), Ok(1..=31));
    let is_date = match third {
        Some(third) => {
            is_day(second) && (is_year(first) && third.len() <= 2 || is_day(first) && is_year(third))
                || [first, second, third].into_iter().any(is_padded)
        }
        None => is_year(first) && is_padded(second) || is_padded(first) && is_year(second),
    };
    is_date.then_some(rest)
}

/// Refuses a comment at the end of a goal that reads as a remainder, as in `X = 7 % 2`.
pub(super) fn no_remainder_sign(input: &str) -> Parsed<'_, ()> {
    let Some(comment) = input.trim_start_matches([' ', '\t']).strip_prefix('%') else { return Ok((input, ())) };
    let text = comment.lines().next().unwrap_or_default().trim();
    let after_operand = text.trim_start_matches(continues_word).trim_start();
    if text.starts_with(|c: char| c.is_ascii_digit() || starts_variable(c))
        && (after_operand.is_empty() || after_operand.starts_with([',', '.', '=', '!', '<', '>', '+', '-', '*', '/']))
    {
        let message = "`%` starts a comment: write `mod` for a remainder, or end the goal with `.` before a comment";
        return refuse_at(&input[input.len() - comment.len() - 1..], message);
    }
    Ok((input, ()))
}

/// Fails for good at a `%`, which [`refuse`] would skip as a comment.
pub(crate) fn refuse_at<'a, T>(sign: &'a str, message: &str) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Mistake { rest: sign, complaint: Complaint::Other(message.into(), 1) }))
}
