//! The value that the text of a cell has under its column's type.

use crate::syntax::tree::ColumnType;
use crate::values::{Name, Number, NumberError, Value, parse_duration, parse_time};

/// What is wrong with a cell, and perhaps what to do about it.
pub(super) type Complaint = (String, Option<String>);

/// `has_decimal_comma` says that the file is from a place where a comma may stand for the point.
#[inline]
pub(super) fn parse(text: &str, takes: ColumnType, has_decimal_comma: bool) -> Result<Value, Complaint> {
    match takes {
        ColumnType::Text => Ok(text.into()),
        ColumnType::Number => number(text, has_decimal_comma).map(Value::Number),
        ColumnType::Time => number(text, has_decimal_comma).or_else(|_| parse_time(text)).map(Value::Number).map_err(|_| {
            let help = "write its offset too, as in 2030-01-31T12:00:00Z. Or load it as `text`, and give its format and \
                        zone to `@parse_time`";
            complaint(text, "is not a time that can be read in only one way", help)
        }),
        ColumnType::Duration => (number(text, has_decimal_comma).ok().or_else(|| parse_duration(text)))
            .map(Value::Number)
            .ok_or_else(|| complaint(text, "is not a duration", "write seconds, or units as in 1h30m")),
        ColumnType::Boolean => match text.to_lowercase().as_str() {
            "true" | "yes" | "1" => Ok(true.into()),
            "false" | "no" | "0" => Ok(false.into()),
            _ => Err(complaint(text, "is neither true nor false", "write true or false, yes or no, 1 or 0")),
        },
        ColumnType::Json => serde_json::from_str(text).map_err(|cause| complaint(text, "is not JSON", &cause.to_string())),
    }
}

#[cold]
fn complaint(text: &str, what: &str, help: &str) -> Complaint {
    (format!("{} {what}", Name(&text.chars().take(60).collect::<String>())), Some(help.to_owned()))
}

#[inline]
fn number(text: &str, has_decimal_comma: bool) -> Result<Number, Complaint> {
    if has_decimal_comma {
        return number_with_comma(text);
    }
    Number::from_decimal(text).map_err(|cause| not_a_number(text, cause))
}

fn number_with_comma(text: &str) -> Result<Number, Complaint> {
    let may_be_grouped = text
        .trim_start_matches('-')
        .split_once([',', '.'])
        .is_some_and(|(whole, rest)| (1..=3).contains(&whole.len()) && whole != "0" && rest.len() == 3);
    let number = Number::from_decimal(&text.replacen(',', ".", 1)).map_err(|cause| not_a_number(text, cause))?;
    if may_be_grouped {
        let help =
            "save the file with commas between its cells and points in its numbers, and no separator of thousands";
        return Err(complaint(text, "may have a decimal mark or a separator of thousands", help));
    }
    Ok(number)
}

#[cold]
fn not_a_number(text: &str, cause: NumberError) -> Complaint {
    let help = match cause {
        NumberError::Malformed if text.contains(',') => {
            "a comma may be a decimal mark or a separator of thousands: write 1234.5".to_owned()
        }
        NumberError::Malformed => {
            "write only digits, a minus and a point: no unit, currency, percent sign or separator of thousands"
                .to_owned()
        }
        other => other.to_string(),
    };
    complaint(text, "is not a number", &help)
}
