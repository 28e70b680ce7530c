//! Steps and summaries, for people.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;
use spondeo::internal::{Date, Escaped, Name, RuleProfile};
use spondeo::{
    Advice, Answers, Change, Difference, Entry, Held, MAIN, Move, Moves, Notice, Number, Operation, Outcome, Overdue,
    RuleChange, Step, Text, Update, Utterance, Value,
};

use crate::cli::output::{ADDED, DELETED, FAINT, STRONG, UNWISE, WRONG};
use crate::cli::screen::Screen;

/// `1 reply`, `2 replies`.
pub fn counted(count: impl Display, one: &str, many: &str) -> String {
    let count = count.to_string();
    format!("{count} {}", if count == "1" { one } else { many })
}

/// ` in c`, for any conversation but the default one.
pub fn located(conversation: &str) -> String {
    if conversation == MAIN { String::new() } else { format!(" in {}", Name(conversation)) }
}

/// One of the steps that an entry led to.
pub fn outcome(out: &mut impl Write, entry: &Entry, outcome: &Outcome) -> io::Result<()> {
    match (outcome, entry) {
        (Outcome::Timer(timer), _) => update(out, timer),
        (Outcome::Step(step), Entry::Utterance(utterance)) => {
            utterance_heading(out, utterance, step.seq).and_then(|()| effects(out, step))
        }
        (Outcome::Step(step), _) => effects(out, step),
    }
}

/// An utterance that was skipped, because its speaker had said it already under the same id.
pub fn repeat(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    let Entry::Utterance(utterance) = entry else { return Ok(()) };
    writeln!(out, "{FAINT}skipped as a repeat: {}{FAINT:#}", Utterance { meta: None, ..utterance.clone() })
}

/// A step as a line of JSON has it. A repeat has its first answer, and `"repeat": true`.
pub fn outcome_as_json(outcome: &Outcome, is_repeat: bool) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Shown<'a> {
        First(&'a Outcome),
        Repeat {
            #[serde(flatten)]
            first: &'a Outcome,
            repeat: bool,
        },
    }
    if is_repeat { Shown::Repeat { first: outcome, repeat: true } } else { Shown::First(outcome) }
}

/// The steps that an entry led to. Straight under what was typed, the effects of an utterance need no heading.
pub fn outcomes(
    screen: &mut Screen,
    entry: &Entry,
    all: &[Outcome],
    is_repeat: bool,
    is_under: bool,
) -> io::Result<()> {
    screen.show_all(all.iter().map(|it| outcome_as_json(it, is_repeat)), |out| match all {
        _ if is_repeat => repeat(out, entry),
        [Outcome::Step(step), rest @ ..] if is_under => {
            effects(out, step).and_then(|()| rest.iter().try_for_each(|it| outcome(out, entry, it)))
        }
        _ => all.iter().try_for_each(|it| outcome(out, entry, it)),
    })
}

/// The answers to a question.
pub fn answers(screen: &mut Screen, answers: &Answers) -> io::Result<()> {
    screen.show_all(answers.iter(), |out| write!(out, "{answers}"))
}

fn utterance_heading(out: &mut impl Write, utterance: &Utterance, seq: u64) -> io::Result<()> {
    let shown = Utterance { meta: None, ..utterance.clone() }.abbreviated();
    writeln!(out, "{STRONG}{seq}. {shown:#}{STRONG:#}")
}

/// What an utterance did: deletions, additions, violations, and whose turn it is.
pub fn effects(out: &mut impl Write, step: &Step) -> io::Result<()> {
    changes(out, &step.deleted, &step.added)?;
    notices(out, &step.notices)?;
    for violation in &step.violations {
        writeln!(out, "   {WRONG}! {violation}{WRONG:#}")?;
    }
    advice(out, "   ", "?", &step.advice)?;
    if step.ended && step.turn.is_empty() { writeln!(out, "   {FAINT}ended{FAINT:#}") } else { turn(out, &step.turn) }
}

/// Each piece of advice after a mark, and under it its remedies.
fn advice(out: &mut impl Write, margin: &str, mark: &str, all: &[Advice]) -> io::Result<()> {
    for advice in all {
        writeln!(out, "{UNWISE}{margin}{mark} {advice}{UNWISE:#}")?;
        advice.remedies.iter().try_for_each(|it| writeln!(out, "{margin}  remedy: {}", it.clone().abbreviated()))?;
    }
    Ok(())
}

/// A move as a line of a transcript, with its advice in comments.
pub fn advised_move(out: &mut impl Write, way: &Move) -> io::Result<()> {
    writeln!(out, "   {:#}", way.clone().abbreviated())?;
    advice(out, "     % ", "?", &way.advice)?;
    advice(out, "     % ", "suggested:", &way.suggested)
}

/// A timer, and under it what it did.
pub fn update(out: &mut impl Write, update: &Update) -> io::Result<()> {
    writeln!(out, "{STRONG}{}{STRONG:#}", timer(update))?;
    timer_effects(out, update)
}

/// `at 10: falls_due(main, bob, 10)`. An agent may see what a timer did, and not the timer.
pub fn timer(update: &Update) -> String {
    format!("at {}: {}", Date(&update.time), update.occasion().unwrap_or("a hidden step".into()))
}

fn timer_effects(out: &mut impl Write, update: &Update) -> io::Result<()> {
    changes(out, &update.deleted, &update.added)?;
    notices(out, &update.notices)?;
    // When a deal closes a proposal, the deletion of its reply has said so.
    let is_news = |fact: &&Value| update.notices.is_empty() || !matches!(fact.as_compound(), Some(("open", _)));
    for (sign, style, facts) in [('-', DELETED, &update.lost), ('+', ADDED, &update.gained)] {
        facts.iter().filter(is_news).try_for_each(|fact| writeln!(out, "   {style}{sign} {fact}{style:#}"))?;
    }
    update.error.iter().try_for_each(|error| writeln!(out, "   {WRONG}! failed: {}{WRONG:#}", Escaped(error)))?;
    turn(out, &update.turn)
}

fn notices(out: &mut impl Write, all: &[Notice]) -> io::Result<()> {
    for notice in all.iter().filter(|notice| notice.is_news()) {
        let handle = notice.handle.as_ref().map(|handle| format!("  {FAINT}{handle}{FAINT:#}")).unwrap_or_default();
        writeln!(out, "   * {notice}{handle}")?;
    }
    Ok(())
}

/// A commitment, how it stands, and its handle.
pub fn held(held: &Held) -> String {
    let (line, handle) = (held.to_string(), held.handle.to_string());
    if line.contains(&handle) { line } else { format!("{line}  {FAINT}{handle}{FAINT:#}") }
}

fn changes(out: &mut impl Write, deleted: &[Change], added: &[Change]) -> io::Result<()> {
    for (sign, style, changes) in [('-', DELETED, deleted), ('+', ADDED, added)] {
        for change in changes {
            writeln!(out, "   {style}{sign} {change}{style:#}  {FAINT}[{}]{FAINT:#}", causes(change))?;
        }
    }
    Ok(())
}

fn turn(out: &mut impl Write, agents: &[Text]) -> io::Result<()> {
    let names: Vec<_> = agents.iter().map(|agent| Name(agent).to_string()).collect();
    if names.is_empty() { Ok(()) } else { writeln!(out, "   {FAINT}turn: {}{FAINT:#}", names.join(", ")) }
}

pub fn rule_change(out: &mut impl Write, change: &RuleChange) -> io::Result<()> {
    let names: Vec<_> = change.files.iter().map(|file| file.name.as_str()).collect();
    writeln!(out, "{STRONG}the rules change to {}{STRONG:#}", Escaped(&names.join(", ")))
}

/// Steps that go differently under other rules, each with the lines that only one side has.
pub fn differences(out: &mut impl Write, differences: &[Difference]) -> io::Result<()> {
    for difference in differences {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        match difference {
            Difference::Utterance { utterance, before, after } => {
                utterance_heading(out, utterance, after.seq)?;
                effects(&mut old, before).and(effects(&mut new, after))?;
            }
            Difference::Timer { before, after } => {
                let heading = after.as_ref().or(before.as_ref()).map(timer).unwrap_or_default();
                writeln!(out, "{STRONG}{heading}{STRONG:#}")?;
                before.iter().try_for_each(|it| timer_effects(&mut old, it))?;
                after.iter().try_for_each(|it| timer_effects(&mut new, it))?;
            }
        }
        let (old, new) = (String::from_utf8_lossy(&old), String::from_utf8_lossy(&new));
        for (label, lines, others) in [("before:", &old, &new), ("now:", &new, &old)] {
            let others: HashSet<_> = others.lines().collect();
            for line in lines.lines().filter(|line| !others.contains(line)) {
                writeln!(out, "   {label:7} {}", line.trim_start())?;
            }
        }
    }
    Ok(())
}

fn causes(change: &Change) -> String {
    // A rule with no label goes by `file:line`.
    let is_place = |label: &str| label.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok());
    let named =
        change.by.iter().map(|label| format!("{}{}", if is_place(label) { "" } else { "Policy " }, Escaped(label)));
    named.collect::<Vec<_>>().join(", ")
}

pub fn overdue(late: &Overdue) -> String {
    let Overdue { conversation, debtor, creditor, operation } = late;
    let operation = Operation::from_value(operation).map_or_else(|| operation.to_string(), |it| it.to_string());
    format!("{} has not answered {}{}: {operation}", Name(debtor), Name(creditor), located(conversation))
}

/// An agent's duties, each with the ways to meet it, and then what else it may say.
pub fn moves(out: &mut impl Write, agent: &str, moves: &Moves, clock: &Number) -> io::Result<()> {
    let agent = Name(agent);
    for duty in &moves.must {
        let when = match &duty.by {
            Some(deadline) if deadline <= clock => format!(", overdue since {}", Date(deadline)),
            Some(deadline) => format!(", before {}", Date(deadline)),
            None => String::new(),
        };
        let (to, place) = (Name(&duty.to), located(&duty.conversation));
        writeln!(out, "{STRONG}{agent} must {}, to {to}{place}{when}{STRONG:#}", duty.abbreviated_act())?;
        duty.moves.iter().try_for_each(|way| advised_move(out, way))?;
    }
    writeln!(out, "{STRONG}{agent} may{}{STRONG:#}", if moves.may.is_empty() { " say nothing else" } else { "" })?;
    moves.may.iter().try_for_each(|way| advised_move(out, way))
}

/// The rules that ran, costliest first.
pub fn by_cost(mut rules: Vec<RuleProfile>) -> Vec<RuleProfile> {
    rules.retain(|rule| !rule.plans.is_empty());
    rules.sort_by_key(|rule| std::cmp::Reverse(rule.work()));
    rules
}

/// Those rules, each with its plans.
pub fn profile(out: &mut impl Write, rules: Vec<RuleProfile>) -> io::Result<()> {
    let rules = by_cost(rules);
    let total: u64 = rules.iter().map(RuleProfile::work).sum();
    writeln!(out, "{STRONG}Profile: {total} units of work{STRONG:#}")?;
    for entry in &rules {
        let share = 100.0 * entry.work() as f64 / total as f64;
        let policy =
            entry.rule.policy.as_ref().map(|label| format!(" (Policy {})", Escaped(label))).unwrap_or_default();
        let head = entry.rule.text.split(" :- ").next().unwrap_or_default();
        let head = head.rsplit_once("\") ").filter(|_| entry.rule.policy.is_some()).map_or(head, |(_, head)| head);
        writeln!(out, "\n{STRONG}{share:5.1}%  {}{policy}{STRONG:#}  {}", entry.rule.place, Escaped(head))?;
        for plan in &entry.plans {
            writeln!(out, "        work {}, runs {}, rows {}", plan.work, plan.runs, plan.derived)?;
            plan.steps.iter().try_for_each(|step| writeln!(out, "          {FAINT}{}{FAINT:#}", Escaped(step)))?;
        }
    }
    out.flush()
}
