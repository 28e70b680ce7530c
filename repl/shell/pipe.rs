//! The REPL on a pipe or a file: no banner and no prompts, and an exit status that tells how it went.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Result, anyhow};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input::Gatherer;
use super::interpreter::enter_all;
use super::state::Shell;
use crate::cli::output::Verdict;
use crate::cli::screen::Status;

pub fn run(mut shell: Shell) -> Result<Verdict> {
    shell.position.source = "<stdin>";
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(io::stdin());
    let mut input = BufReader::with_capacity(1 << 20, decoded);
    let longest = shell.backend.engine().limits().line;
    let (mut gatherer, mut ready) = (Gatherer::new(longest), Vec::new());
    for number in 1.. {
        let Some(line) = read_line(&mut input, longest)? else { break };
        if let Ok(text) = &line {
            ready.extend(gatherer.push(text, number));
        }
        // Answer before waiting, since whoever writes the next line may be waiting too.
        if line.is_err() || !input.buffer().contains(&b'\n') {
            enter_all(&mut shell, &std::mem::take(&mut ready))?;
        }
        if shell.has_quit {
            break;
        }
        if let Err(fault) = line {
            gatherer.finish();
            shell.tally.report(anyhow!("line {number} {fault}"), &mut shell.screen)?;
            shell.screen.end(number, Status::Error)?;
        }
    }
    ready.extend(gatherer.finish());
    enter_all(&mut shell, &ready)?;
    shell.tally.verdict()
}

/// The next line without its ending, or what is wrong with it.
fn read_line(input: &mut impl BufRead, longest: usize) -> io::Result<Option<Result<String, String>>> {
    let mut bytes = Vec::new();
    if input.take((longest as u64).saturating_add(2)).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    let is_whole = bytes.pop_if(|last| *last == b'\n').is_some();
    bytes.pop_if(|last| *last == b'\r');
    if bytes.len() > longest {
        if !is_whole {
            input.skip_until(b'\n')?;
        }
        return Ok(Some(Err(format!("is longer than the `line` limit of {longest} bytes"))));
    }
    if bytes.trim_ascii().contains(&b'\r') {
        return Ok(Some(Err("has lone carriage returns in it: save the file with LF or CRLF endings".to_owned())));
    }
    Ok(Some(String::from_utf8(bytes).map_err(|_| "is not UTF-8".to_owned())))
}
