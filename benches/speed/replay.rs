//! `spondeo run --quiet`, as a whole process.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::measure::{Ran, baseline, process, process_into, race, row, source, spondeo, workload};

const UTTERANCES: usize = 1_000_000;
const LIVE: usize = 10_000;
const CROWD: usize = 1_000_000;
/// Speakers are drawn at random, so it takes this many utterances for 98% of the crowd to have spoken.
const CROWD_UTTERANCES: usize = 4 * CROWD;
const WALL_CLOCK: &str = "--wall-clock";
const MIB: f64 = (1 << 20) as f64;

pub fn run() -> Result<()> {
    let hand_coded = baseline("hand_coded")?;
    let by_hand = |log: &Path| process(Command::new(&hand_coded).arg(log));
    let under = |rules: &str, log: &Path| process(spondeo().args(["run", "--quiet", "--rules", rules]).arg(log));
    let ours = |log: &Path| under("deals", log);
    let in_json = |log: &Path| process_into(spondeo().args(["run", "--json"]).arg(log), Stdio::null());
    let (many, whole) = (workload(UTTERANCES, LIVE, &[WALL_CLOCK])?, workload(UTTERANCES, LIVE, &[])?);
    let one = workload(UTTERANCES, LIVE, &[WALL_CLOCK, "--one-conversation"])?;
    let long = workload(10 * UTTERANCES, LIVE, &[WALL_CLOCK])?;
    let crowd = workload(CROWD_UTTERANCES, CROWD, &[WALL_CLOCK])?;

    let [base, floor, on_whole, floor_on_whole, plain, reported, in_one] = race([
        &mut || ours(&many),
        &mut || by_hand(&many),
        &mut || ours(&whole),
        &mut || by_hand(&whole),
        &mut || under("pfp", &many),
        &mut || in_json(&many),
        &mut || ours(&one),
    ])?;
    let (at_length, crowded) = (ours(&long)?, ours(&crowd)?);
    let prolog = process(Command::new("swipl").arg("-O").arg(source("baselines/policies.pl")).arg(&many))?;
    for (ran, baseline) in [(&base, &floor), (&plain, &floor), (&on_whole, &floor_on_whole), (&base, &prolog)] {
        agree(ran, baseline)?;
    }
    for (ran, log) in [(&in_one, &one), (&at_length, &long), (&crowded, &crowd)] {
        agree(ran, &by_hand(log)?)?;
    }

    let each = |ran: &Ran, utterances: usize| ran.seconds * 1e6 / utterances as f64;
    let usual = ("the first row", each(&base, UTTERANCES));
    let with_cpu = |work: &str, ours: &Ran, (name, theirs): (&str, &Ran)| {
        let [work, name] =
            [(work, ours), (name, theirs)].map(|(it, ran)| format!("{it} (CPU {:.2} s)", ran.cpu_seconds));
        row(&work, ours.seconds, (&name, theirs.seconds), "s", 1.5);
    };
    with_cpu("1,000,000 utterances, 10,000 live, wall-clock times", &base, ("`hand_coded`", &floor));
    with_cpu("the same with whole-number times", &on_whole, ("`hand_coded`", &floor_on_whole));
    with_cpu("`run --json`", &reported, ("`--quiet`", &base));
    row("the first row", base.seconds, ("SWI-Prolog, not reading", prolog.number("applying", 1)?), "s", 1.0);
    row("the same", base.seconds, ("under `pfp` alone", plain.seconds), "s", 1.1);
    row("ten times the history: an utterance", each(&at_length, 10 * UTTERANCES), usual, "µs", 1.25);
    row("ten times the history: peak memory", at_length.bytes / MIB, (usual.0, base.bytes / MIB), "MiB", 1.25);
    row("all in one conversation: an utterance", each(&in_one, UTTERANCES), usual, "µs", 1.5);
    row("1,000,000 live: an utterance", each(&crowded, CROWD_UTTERANCES), usual, "µs", 3.0);
    row("1,000,000 live: peak memory for each", crowded.bytes / 1024.0 / CROWD as f64, ("allowed", 1.0), "KiB", 1.0);
    Ok(())
}

fn agree(ours: &Ran, baseline: &Ran) -> Result<()> {
    let counts =
        |ran: &Ran, distance| anyhow::Ok((ran.number("commitment", distance)?, ran.number("violation", distance)?));
    ensure!(counts(ours, -1)? == counts(baseline, 1)?, "{} differs from {}", ours.output, baseline.output);
    Ok(())
}
