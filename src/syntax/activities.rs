//! The grammar of actions and activities.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, verify};
use nom::multi::separated_list1;
use nom::sequence::preceded;

use super::grammar::Grammar;
use super::terms::commas;
use super::tokens::{self, Parsed, expect, full_stop, keyword, refuse, symbol};
use super::tree::activities::{
    Action, Activity, Clause, Constraint, ConstraintForm, InputType, Item, Part, Player, RecordField, Subject, Tie,
};
use super::tree::{Atom, Term, TermForm, Word};
use crate::values::{Name, Value};

/// Items between braces or, in place of an empty block, a full stop.
fn block<'a, T>(mut item: impl FnMut(&'a str) -> Parsed<'a, T>, input: &'a str) -> Parsed<'a, Vec<T>> {
    let Ok((mut rest, _)) = symbol("{")(input) else { return Ok((full_stop("`{` or `.`", input)?.0, Vec::new())) };
    let mut items = Vec::new();
    loop {
        if let Ok((after, _)) = (symbol("}"), opt(symbol("."))).parse(rest) {
            return Ok((after, items));
        }
        let (after, next) = item(rest)?;
        items.push(next);
        rest = after;
    }
}

impl Grammar {
    /// What follows the word `action`.
    pub(super) fn action<'a>(&self, is_reported: bool, doc: Option<String>, input: &'a str) -> Parsed<'a, Action> {
        let role = |input| self.lower_name(input);
        let (rest, ((head, types), roles, outputs, conditions, parts)) = (
            |input| self.signature(input),
            opt((keyword("by"), role, expect("`for`", keyword("for")), role)
                .map(|(_, debtor, _, creditor)| [debtor, creditor])),
            opt(preceded(keyword("gives"), |input| commas(|input| self.required_term(input), input))),
            opt(preceded(keyword("if"), |input| self.body(input))),
            |input| block(|input| self.part(input), input),
        )
            .parse(input)?;
        let (outputs, conditions) = (outputs.unwrap_or_default(), conditions.unwrap_or_default());
        Ok((rest, Action { doc, is_reported, head, types, conditions, roles, outputs, parts }))
    }

    /// `pay(Load, Amount: number)`
    fn signature<'a>(&self, input: &'a str) -> Parsed<'a, (Atom, Vec<InputType>)> {
        let (mut rest, relation) = expect("an action", |input| self.word(tokens::lower_word, input))(input)?;
        let typed = |input| {
            let takes = opt(preceded(symbol(":"), |input| self.input_type(false, input)));
            (|input| self.required_term(input), takes.map(|it| it.unwrap_or(InputType::Any))).parse(input)
        };
        let mut inputs = Vec::new();
        if let Ok((mut inside, _)) = symbol("(")(rest) {
            if symbol(")")(inside).is_err() {
                (inside, inputs) = commas(typed, inside)?;
            }
            rest = expect("`,` or `)`", symbol(")"))(inside)?.0;
        }
        let (arguments, types) = inputs.into_iter().unzip();
        Ok((rest, (Atom { relation, arguments, span: self.span(input, rest) }, types)))
    }

    fn input_type<'a>(&self, is_in_list: bool, input: &'a str) -> Parsed<'a, InputType> {
        self.nested(10, input, || {
            if let Ok((rest, _)) = symbol("[")(input) {
                let (rest, item) = self.input_type(true, rest)?;
                return Ok((expect("`]`", symbol("]"))(rest)?.0, InputType::List(Box::new(item))));
            }
            if let Ok((rest, _)) = symbol("{")(input) {
                return self.record_type(is_in_list, rest);
            }
            let kind = (|input| self.word(tokens::lower_word, input)).map(InputType::Kind);
            let any = verify(tokens::variable, |name: &str| name == "_").map(|_| InputType::Any);
            expect("a kind, such as `text` or `number`", alt((kind, any)))(input)
        })
    }

    fn record_type<'a>(&self, is_in_list: bool, input: &'a str) -> Parsed<'a, InputType> {
        let (mut fields, mut rest) = (Vec::<RecordField>::new(), input);
        loop {
            if let Ok((after, (dots, _))) = (opt(symbol("..")), symbol("}")).parse(rest) {
                return Ok((after, InputType::Record { fields, open: dots.is_some() }));
            }
            let (after, key) = expect("a key", tokens::name)(rest)?;
            if fields.iter().any(|field| field.key == key) {
                return refuse(rest, after, format_args!("the key {} is given twice", Name(&key)));
            }
            let (typed, takes) = self.input_type(is_in_list, expect("`:`", symbol(":"))(after)?.0)?;
            let variable = expect("a variable", |input| self.word(tokens::variable, input));
            let (after, name) = opt(preceded(keyword("as"), variable)).parse(typed)?;
            if is_in_list && name.is_some() {
                return refuse(typed, after, "a field in a list has many values, so it cannot have a name");
            }
            fields.push(RecordField { key, takes, name });
            rest = if symbol("}")(after).is_ok() { after } else { expect("`as`, `,` or `}`", symbol(","))(after)?.0 };
        }
    }

    fn named_action<'a>(&self, input: &'a str) -> Parsed<'a, Atom> {
        expect("an action", |input| self.atom(input))(input)
    }

    fn part<'a>(&self, input: &'a str) -> Parsed<'a, Part> {
        let performer = |input| self.word(|input| alt((tokens::lower_word, tokens::variable)).parse(input), input);
        let (rest, (performer, _, action, beneficiary)) = (
            expect("a performer or `}`", performer),
            expect("`does`", keyword("does")),
            |input| self.named_action(input),
            opt(preceded(keyword("for"), expect("a role", performer))),
        )
            .parse(input)?;
        Ok((full_stop("`for` or `.`", rest)?.0, Part { performer, action, beneficiary }))
    }

    /// What follows the word `activity`.
    pub(super) fn activity<'a>(&self, doc: Option<String>, input: &'a str) -> Parsed<'a, Activity> {
        let (rest, name) = self.lower_name(input)?;
        let (rest, items) = block(|input| self.item(input), rest)?;
        Ok((rest, Activity { doc, name, items }))
    }

    fn item<'a>(&self, input: &'a str) -> Parsed<'a, Item> {
        let name = |input| self.lower_name(input);
        // `use plays as other.` takes in an activity that is called `plays`.
        let start = (|input| self.name_or_variable(input), keyword("plays"), name).parse(input);
        if let Ok((rest, (agent, _, role))) = start
            && agent.to_string() != "use"
        {
            return self.player(agent, role, rest).map(|(rest, player)| (rest, Item::Player(player)));
        }
        let (rest, first) =
            expect("`use`, `role`, a role, `Agent plays` or `}`", |input| self.word(tokens::lower_word, input))(input)?;
        let (rest, item) = match first.text.as_str() {
            "use" => (name, opt(preceded(keyword("as"), name)))
                .map(|(activity, alias)| Item::Use { activity, alias })
                .parse(rest)?,
            "role" => {
                let part = (name, expect("`of`", keyword("of")), name).map(|(role, _, whole)| [role, whole]);
                let role = (name, expect("`=`", symbol("=")), separated_list1(symbol("+"), part));
                role.map(|(name, _, parts)| Item::Role { name, parts }).parse(rest)?
            }
            _ => {
                return self.clause(first, rest).map(|(rest, clause)| (rest, Item::Clause(clause)));
            }
        };
        Ok((full_stop("`.`", rest)?.0, item))
    }

    fn name_or_variable<'a>(&self, input: &'a str) -> Parsed<'a, Term> {
        let is_plain = |term: &Term| {
            matches!(term.form, TermForm::Variable(_) | TermForm::Wildcard | TermForm::Scalar(Value::Text(_)))
        };
        verify(|input| self.operand(input), is_plain).parse(input)
    }

    /// What follows `Agent plays role`.
    fn player<'a>(&self, agent: Term, role: Word, input: &'a str) -> Parsed<'a, Player> {
        let (rest, (conversation, conditions)) = (
            opt(preceded(keyword("in"), expect("a conversation", |input| self.name_or_variable(input)))),
            opt(preceded(keyword("if"), |input| self.body(input))),
        )
            .parse(input)?;
        let span = agent.span.to(self.span(input, rest));
        let player = Player { agent, role, conversation, conditions: conditions.unwrap_or_default(), span };
        Ok((full_stop("`in`, `if` or `.`", rest)?.0, player))
    }

    fn clause<'a>(&self, role: Word, input: &'a str) -> Parsed<'a, Clause> {
        let verb = expect("`proposes` or `discharges`", alt((keyword("proposes"), keyword("discharges"))));
        let (rest, (verb, subject)) = (verb, |input| self.subject(input)).parse(input)?;
        let span = role.span.to(self.span(input, rest));
        let (rest, constraints) = block(|input| self.constraint(input), rest)?;
        Ok((rest, Clause { role, discharges: verb == "discharges", subject, constraints, span }))
    }

    fn subject<'a>(&self, input: &'a str) -> Parsed<'a, Subject> {
        let within = opt(preceded(keyword("in"), |input| self.lower_name(input)));
        (|input| self.named_action(input), within).map(|(action, within)| Subject { action, within }).parse(input)
    }

    fn constraint<'a>(&self, input: &'a str) -> Parsed<'a, Constraint> {
        let about = |tie| (|input| self.subject(input)).map(move |subject| ConstraintForm::About(tie, subject));
        let variables = |input| commas(expect("a variable", |input| self.word(tokens::variable, input)), input);
        let companion = alt((
            preceded(keyword("propose"), about(Tie::WithPropose)),
            preceded(keyword("discharge"), about(Tie::WithDischarge)),
            preceded(keyword("inform"), |input| self.required_term(input)).map(ConstraintForm::Inform),
        ));
        let form = alt((
            preceded(keyword("with"), expect("`propose`, `discharge` or `inform`", companion)),
            preceded(keyword("while"), about(Tie::While)),
            preceded(keyword("unless"), about(Tie::Unless)),
            preceded(keyword("if"), |input| self.body(input)).map(ConstraintForm::If),
            preceded(keyword("choose"), variables).map(ConstraintForm::Choose),
            preceded(keyword("revise"), variables).map(ConstraintForm::Revise),
        ));
        let (rest, form) = expect("`with`, `while`, `unless`, `if`, `choose`, `revise` or `}`", form)(input)?;
        Ok((full_stop("`.`", rest)?.0, Constraint { form, span: self.span(input, rest) }))
    }
}
