//! The grammar of a statement that loads facts from a file.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{map_opt, opt};
use nom::sequence::delimited;

use super::grammar::Grammar;
use super::terms::commas;
use super::tokens::{self, Parsed, expect, keyword, symbol};
use super::tree::{ColumnType, DataColumn, Load};
use crate::values::Text;

impl Grammar {
    /// What follows the word `load`.
    pub(super) fn load<'a>(&self, doc: Option<String>, input: &'a str) -> Parsed<'a, Load> {
        let opening = expect("`(`, as in `load price(Item: text, Amount: number) from \"prices.csv\".`", symbol("("));
        let (rest, (relation, columns, _, path)) = (
            |input| self.lower_name(input),
            delimited(
                opening,
                |input| commas(|input| self.data_column(input), input),
                expect("`,` or `)`", symbol(")")),
            ),
            expect("`from`", keyword("from")),
            expect("a path in quotes", |input| self.word(tokens::quoted, input)),
        )
            .parse(input)?;
        Ok((rest, Load { relation, columns, path, doc }))
    }

    fn data_column<'a>(&self, input: &'a str) -> Parsed<'a, DataColumn> {
        let name = |input| alt((tokens::variable.map(Text::from), tokens::name)).parse(input);
        let takes = map_opt(tokens::lower_word, |word| ColumnType::ALL.into_iter().find(|it| it.name() == word));
        let (rest, (name, _, takes, null)) = (
            expect("the name of a column", |input| self.word(name, input)),
            expect("`:` and the column's type", symbol(":")),
            expect("`text`, `number`, `time`, `duration`, `boolean` or `json`", takes),
            opt((keyword("or"), expect("`null`", keyword("null")))),
        )
            .parse(input)?;
        Ok((rest, DataColumn { name, takes, may_be_null: null.is_some() }))
    }
}
