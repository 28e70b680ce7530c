//! Functions of text. A character is a Unicode code point, and no result depends on a language or a region.

use super::call::{Call, Failure, Function, Gives, quoted};
use crate::values::number::NumberError;
use crate::values::value::{Text, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "join(List, Separator)",
        "The items as one text, with the separator between them. What is not text is put in as it is written.",
        r#"@join([a, 2], "-") = "a-2""#,
        |call| {
            let (items, separator) = (call.list(0)?, call.text(1)?);
            call.make_room(items.len() as u64 * separator.len() as u64)?;
            Ok(items.into_iter().map(Value::into_plain_text).collect::<Vec<_>>().join(&separator).into())
        },
    ),
    Function::new(
        "split(Text, Separator)",
        r#"The pieces between the separators, or with `""` the characters."#,
        r#"@split("a,b,", ",") = [a, b, ""]"#,
        |call| {
            let (text, separator) = (call.text(0)?, call.text(1)?);
            let characters = || text.split_inclusive(|_| true).map(Value::from).collect();
            Ok(Value::List(if separator.is_empty() {
                characters()
            } else {
                text.split(&*separator).map(Value::from).collect()
            }))
        },
    ),
    Function::new(
        "replace(Text, Old, New)",
        "The text with each `Old` replaced by `New`, from left to right.",
        r#"@replace("a-b-c", "-", "") = abc"#,
        |call| {
            let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
            call.make_room(text.matches(&*old).count() as u64 * new.len() as u64)?;
            Ok(text.replace(&*old, &new).into())
        },
    ),
    Function::new("upper(Text)", "The text in capitals.", r#"@upper("Zoë") = "ZOË""#, |call| {
        Ok(call.text(0)?.to_uppercase().into())
    }),
    Function::new("lower(Text)", "The text in small letters.", r#"@lower("BOB") = bob"#, |call| {
        Ok(call.text(0)?.to_lowercase().into())
    }),
    Function::new("trim(Text)", "The text without space at its ends.", r#"@trim(" bob ") = bob"#, |call| {
        Ok(call.text(0)?.trim().into())
    }),
    Function::new("starts_with(Text, Prefix)", "Whether the text starts so.", "@starts_with(order_7, order)", |call| {
        test(call, |text, prefix| text.starts_with(prefix))
    })
    .giving(Gives::Truth),
    Function::new("ends_with(Text, Suffix)", "Whether the text ends so.", r#"@ends_with("a.csv", ".csv")"#, |call| {
        test(call, |text, suffix| text.ends_with(suffix))
    })
    .giving(Gives::Truth),
    Function::new("contains(Text, Part)", "Whether the part is in the text.", "@contains(freight, eight)", |call| {
        test(call, |text, part| text.contains(part))
    })
    .giving(Gives::Truth),
    Function::new(
        "to_text(Value)",
        "Text as it is, and any other value as it is written.",
        r#"@to_text(12.50) = "12.5""#,
        |call| Ok(call.value(0)?.into_plain_text().into()),
    ),
    Function::new(
        "to_number(Text)",
        "The number that the text spells, exactly. Any other text is an error.",
        r#"@to_number("-1.5e3") = -1500"#,
        |call| to_number(&call.text(0)?),
    ),
];

fn test(call: &mut dyn Call, holds: fn(&str, &str) -> bool) -> Result<Value, Failure> {
    Ok(holds(&call.text(0)?, &call.text(1)?).into())
}

fn to_number(text: &Text) -> Result<Value, Failure> {
    match crate::values::Number::from_decimal(text) {
        Err(NumberError::Malformed) => Err(Failure::BadArgument(format!("{} does not spell a number", quoted(text)))),
        number => Ok(Value::Number(number?)),
    }
}
