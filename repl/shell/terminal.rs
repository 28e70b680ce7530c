//! The REPL on a terminal: prompts, editing, history and Ctrl-C.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use anyhow::Result;
use etcetera::BaseStrategy;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use spondeo::Source;
use spondeo::internal::Typed;

use super::completion::Vocabulary;
use super::input::{Gatherer, Input};
use super::interpreter::enter_all;
use super::state::Shell;
use super::words::listed;
use crate::cli::output::{STRONG, Verdict};

const HISTORY_ENTRIES: usize = 10_000;

pub fn run(mut shell: Shell) -> Result<Verdict> {
    let interrupt = shell.screen.interrupt();
    signal_hook::flag::register(signal_hook::consts::SIGINT, shell.screen.interrupt())?;
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_ENTRIES)?.build();
    let mut editor = Editor::<Vocabulary, FileHistory>::with_config(config)?;
    editor.set_helper(Some(Vocabulary::default()));
    // The REPL is as useful without a history, so one that cannot be kept is no error.
    let history = history_file();
    history.iter().for_each(|path| _ = editor.load_history(path));
    greet(&mut shell)?;

    let mut gatherer = Gatherer::new(shell.backend.engine().limits().line);
    while !shell.has_quit {
        editor.helper_mut().into_iter().for_each(|vocabulary| vocabulary.update(&mut shell));
        let prompt = shell.focus.prompt(gatherer.is_waiting());
        let inputs = match editor.readline(&(&prompt, format!("{STRONG}{prompt}{STRONG:#}"))) {
            Ok(text) => gather(&mut gatherer, &text),
            Err(ReadlineError::Interrupted) => {
                gatherer.finish();
                continue;
            }
            Err(ReadlineError::Eof) => break,
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                shell.tally.report(anyhow::anyhow!("that was not UTF-8"), &mut shell.screen)?;
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        for input in &inputs {
            editor.add_history_entry(&input.text)?;
        }
        history.iter().for_each(|path| _ = editor.append_history(path));
        interrupt.store(false, Ordering::Relaxed);
        shell.screen.echoes = inputs.len() > 1;
        enter_all(&mut shell, &inputs)?;
        interrupt.store(false, Ordering::Relaxed);
    }
    Ok(Verdict::Fine)
}

/// A paste or a recalled entry comes as several lines. If it is all rules it stays whole, so they may be in any order.
fn gather(gatherer: &mut Gatherer, text: &str) -> Vec<Input> {
    let is_rule_file = || spondeo::authoring::format(&Source::new("", text)).is_ok() && Typed::of(text) != Typed::Goal;
    if text.contains('\n') && !gatherer.is_waiting() && is_rule_file() {
        return vec![Input { text: text.to_owned(), line: 1 }];
    }
    text.trim_end().split('\n').flat_map(|line| gatherer.push(line, 1)).collect()
}

fn history_file() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    let folder = folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("spondeo");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

fn greet(shell: &mut Shell) -> Result<()> {
    let (version, rules) = (env!("CARGO_PKG_VERSION"), listed(&shell.backend.rule_names()));
    writeln!(shell.screen, "{STRONG}Spondeo {version}{STRONG:#}, with the rules {rules}")?;
    match shell.backend.engine().seq() {
        0 => shell.screen.remark("Try   alice -> bob: propose add(bob, alice, get_time)   or :help. Ctrl-D leaves."),
        said => {
            shell.screen.remark(format_args!("Carrying on after utterance {said}. :help helps, and Ctrl-D leaves."))
        }
    }?;
    Ok(shell.screen.flush()?)
}
