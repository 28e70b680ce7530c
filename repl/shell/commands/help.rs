//! `:help`.

use std::io::Write;

use anyhow::{Result, ensure};
use spondeo::internal::{Escaped, FUNCTIONS, Function, functions};

use super::command::Command;
use crate::cli::output::STRONG;
use crate::cli::shell::state::Shell;

const ENTRIES: &str = "\
  alice -> bob: propose add(bob, alice, get_time) by 10    an utterance; more under :help utterances
  turn(main, Agent)                                        a question
  friend(alice, bob).                                      a fact, since it ends in a full stop
  busy(A) :- turn(_, A).                                   a rule, on one line or several
  N = @length([a, b])                                      a function; all are under :help functions
";

const UTTERANCES: &str = "\
alice -> bob: propose add(bob, alice, get_time) by 10
bob -> alice: accept add(bob, alice, get_time)
bob -> alice: propose delete(bob, alice, get_time); inform time(\"12:00\")
alice -> bob at 12: reject delete(bob, alice, get_time)
alice -> bob in sale: propose add(alice, bob, pay(10))
bob -> alice in sale: counter add(alice, bob, pay(12)) rejecting add(alice, bob, pay(10))
";

pub fn show(
    shell: &mut Shell,
    topic: &str,
    groups: &[(&str, &[Command])],
    find: fn(&str) -> Result<&'static Command>,
) -> Result<()> {
    let out = &mut shell.screen;
    let relation = shell.backend.engine().rules().relations().find(|relation| relation.name == topic);
    let action = shell.backend.engine().rules().actions().iter().find(|action| action.name == topic).cloned();
    match (topic, relation) {
        ("", _) => {
            write!(out, "{STRONG}Type{STRONG:#}\n  {ENTRIES}")?;
            for (title, commands) in groups {
                writeln!(out, "{STRONG}{title}{STRONG:#}")?;
                for Command { name, usage, summary, .. } in *commands {
                    writeln!(out, "  {:35}{summary}", format!(":{name} {usage}"))?;
                }
            }
        }
        ("utterance" | "utterances", _) => out.write_all(UTTERANCES.as_bytes())?,
        ("function" | "functions", None) => {
            for (title, group) in FUNCTIONS {
                writeln!(out, "{STRONG}{title}{STRONG:#}")?;
                group.iter().try_for_each(|it| writeln!(out, "  @{:35}{}", it.signature, it.example))?;
            }
            writeln!(out, ":help @round says more about one.")?;
        }
        _ if let Some(name) = topic.strip_prefix('@') => {
            let named: Vec<_> = functions().filter(|function| function.name() == name).collect();
            ensure!(!named.is_empty(), "there is no such function: `:help functions` lists them");
            for Function { signature, doc, example, .. } in named {
                writeln!(out, "{STRONG}@{signature}{STRONG:#}\n{}\n  {example}", textwrap::fill(doc, 100))?;
            }
        }
        (_, relation) if (relation.is_some() || action.is_some()) && find(topic).is_err() => {
            let relation = relation.map(|it| (super::rules::signature(&it), it.doc));
            for (signature, doc) in
                relation.into_iter().chain(action.map(|it| (format!("action {}", it.signature), it.doc)))
            {
                writeln!(out, "{STRONG}{}{STRONG:#}", Escaped(&signature))?;
                doc.iter().try_for_each(|doc| writeln!(out, "{}", Escaped(doc)))?;
            }
        }
        _ => {
            let Command { name, usage, summary, examples, .. } = find(topic)?;
            writeln!(out, "{STRONG}:{name} {usage}{STRONG:#}  {summary}")?;
            examples.iter().try_for_each(|example| writeln!(out, "  {}", format!(":{name} {example}").trim_end()))?;
        }
    }
    Ok(())
}
