//! Plain words for the relations through which the library reports on conversations.

use std::fmt::Display;

use crate::analysis::program::{Program, RelationId};
use crate::conversation::MAIN;
use crate::values::{Date, Escaped, Value, starts_variable};

/// What is said of a fact.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tense {
    Holds,
    Absent,
    Gone,
}

/// A sentence on a row, whose arguments may be variables if it is absent.
pub(super) fn in_words<T: Display>(program: &Program, of: RelationId, row: &[T], tense: Tense) -> Option<String> {
    let name = program[of].name.as_str();
    if program.shared("utters").is_none() || program.shared(name) != Some(of) {
        return None;
    }
    let spelt = row.iter().map(|argument| Some(argument.to_string()).filter(|it| !it.starts_with(starts_variable)));
    let spelt: Vec<_> = spelt.collect();
    let known: Vec<_> = spelt.iter().map(Option::as_deref).collect();
    let words = match (name, known.as_slice()) {
        ("commitment", &[_, among, debtor, creditor, action]) => owing(among, debtor, creditor, action, tense),
        ("open", &[_, proposer, addressee, operation, deadline]) => {
            let until =
                deadline.filter(|it| *it != "null").map(|it| format!(" until {}", date(it))).unwrap_or_default();
            let (whose, to, what) = (whose(proposer), anyone(addressee), anything(operation));
            format!("{whose} proposal to {to} of {what} {} open{until}", is(proposer, tense))
        }
        ("turn", &[_, agent]) => format!("it {} {} turn", is(agent, tense), whose(agent)),
        ("overdue", &[_, None, None, None]) => "no reply is overdue".into(),
        ("overdue", &[_, debtor, creditor, operation]) => {
            let (whose, to, what) = (whose(debtor), anyone(creditor), anything(operation));
            format!("{whose} reply to {to} about {what} {} overdue", is(debtor, tense))
        }
        ("obligation", &[_, agent, action]) => {
            format!("{} to do {}", does(agent, ["has", "have"], tense), anything(action))
        }
        ("utters", &[_, Some(point), None]) => return Some(format!("no point is {point}")),
        ("advice", &[.., Some(code), Some(message)]) if program[of].is_weak && tense == Tense::Holds => {
            return Some(format!("advice {code}: {}", Escaped(&message.parse::<Value>().ok()?.to_plain_text())));
        }
        ("considers", &[_, Some(agent), Some(other), Some(point), _]) if program[of].is_weak => {
            format!("{agent} would say {point} to {other}")
        }
        _ if program[of].is_weak => of_a_deal(name, &known, tense)?,
        _ => return None,
    };
    Some(match known[0] {
        None | Some(MAIN) => words,
        Some(conversation) => format!("{words} in {conversation}"),
    })
}

/// The words for what `deals` keeps of a commitment, and for what it reports.
fn of_a_deal(name: &str, row: &[Option<&str>], tense: Tense) -> Option<String> {
    let is = is(Some(""), tense);
    if let &[_, _, Some(debtor), creditor, Some(action), word, time] = row {
        let it = format!("{debtor}'s {action} for {}", anyone(creditor));
        let [due, at] = [", due before", " at"].map(|lead| {
            time.filter(|it| *it != "null").map(|time| format!("{lead} {}", date(time))).unwrap_or_default()
        });
        return Some(match (name, word, tense) {
            ("status", Some(status), _) => format!("{it} {is} {status}{due}"),
            ("outcome", Some(outcome), Tense::Holds) => format!("{it} ended as {outcome}{at}"),
            ("outcome", Some(outcome), _) => format!("{it} has not ended as {outcome}{at}"),
            ("outcome", None, _) => format!("{it} has not ended{at}"),
            ("incident", Some(incident), Tense::Holds) => format!("{it} was {incident}{at}"),
            ("incident", Some(incident), _) => format!("{it} has not been {incident}{at}"),
            _ => return None,
        });
    }
    let it = debt(row.get(2).copied()??)?;
    Some(match (name, &row[3..]) {
        ("waits_on", &[Some(condition), Some(other)]) => {
            format!("{} for {} to be {condition}", does(Some(&it), ["waits", "wait"], tense), debt(other)?)
        }
        ("due_at", &[Some(time)]) => format!("{it} {is} due before {}", date(time)),
        ("in_breach", []) => format!("{it} {is} breached"),
        ("in_dispute", []) => format!("{it} {is} disputed"),
        ("open_claim", &[Some("null")]) => format!("{it} {is} claimed"),
        ("open_claim", &[Some(deadline)]) => format!("{it} {is} claimed, to be answered before {}", date(deadline)),
        ("agreed_terms", &[Some(terms)]) => format!("{it} {is} on the terms {terms}"),
        _ => return None,
    })
}

fn date(spelt: &str) -> String {
    match spelt.parse() {
        Ok(Value::Number(time)) => Date(&time).to_string(),
        _ => spelt.to_owned(),
    }
}

/// `carrier's haul` for `debt(carrier, shipper, haul)`, unless it has variables in it.
fn debt(spelt: &str) -> Option<String> {
    match spelt.parse::<Value>().ok()?.as_compound()? {
        ("debt", [debtor, _, action]) => Some(format!("{debtor}'s {action}")),
        _ => None,
    }
}

fn owing(
    among: Option<&str>,
    debtor: Option<&str>,
    creditor: Option<&str>,
    action: Option<&str>,
    tense: Tense,
) -> String {
    let (from, to) = (anyone(debtor), anyone(creditor));
    let others = among.filter(|&among| among != format!("[{from}, {to}]") && among != format!("[{to}, {from}]"));
    let shared = others.map(|among| format!(", shared among {among}")).unwrap_or_default();
    format!("{} {to} {}{shared}", does(debtor, ["owes", "owe"], tense), anything(action))
}

/// A subject and its verb. `nobody` is a denial already.
fn does(subject: Option<&str>, [third_person, bare]: [&str; 2], tense: Tense) -> String {
    match (subject, tense) {
        (None, _) => format!("nobody {third_person}"),
        (Some(subject), Tense::Holds) => format!("{subject} {third_person}"),
        (Some(subject), Tense::Absent) => format!("{subject} does not {bare}"),
        (Some(subject), Tense::Gone) => format!("{subject} no longer {third_person}"),
    }
}

fn is(subject: Option<&str>, tense: Tense) -> &'static str {
    match (subject, tense) {
        (None, _) | (_, Tense::Holds) => "is",
        (_, Tense::Absent) => "is not",
        (_, Tense::Gone) => "is no longer",
    }
}

fn whose(agent: Option<&str>) -> String {
    format!("{}'s", agent.unwrap_or("nobody"))
}

fn anyone(agent: Option<&str>) -> &str {
    agent.unwrap_or("anyone")
}

fn anything(thing: Option<&str>) -> &str {
    thing.unwrap_or("anything")
}
