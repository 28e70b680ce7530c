//! `spondeo verify`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueEnum, ValueHint};
use indicatif::ProgressBar;
use serde::Serialize;
use spondeo::Query;
use spondeo::internal::{BUILT_INS, Bound, Escaped, Progress};
use spondeo::verify::{
    Budget, Exploration, Limit, Listing, Outcome, Report, Scenario, ScenarioLoader, Transcript, VerifyError,
};

use super::render;
use crate::cli::options::RuleOptions;
use crate::cli::output::Verdict;
use crate::cli::screen::Screen;

/// Explore every compliant conversation of a scenario, check the protocol, and count its runs
#[derive(Args)]
#[command(mut_arg("rules", |rules| rules.help(
    "Rules to load beside a scenario file, or in place of those of a built-in scenario. May repeat"
)))]
pub struct Verify {
    /// A scenario file, or a built-in: deals, pfp, ask_time, contract_net
    #[arg(required = true, value_hint = ValueHint::FilePath)]
    scenario: Option<PathBuf>,

    #[command(flatten)]
    rules: RuleOptions,

    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,

    /// Write the first counterexample to this file, as a transcript
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    counterexample: Option<PathBuf>,

    /// Count and list the runs at whose end this goal holds
    #[arg(long, value_name = "GOAL")]
    runs: Option<String>,

    /// How many of those runs to list, shortest first
    #[arg(long, value_name = "N", default_value_t = 5, requires = "runs")]
    most: usize,

    /// Print this role's state machine as JSON in place of the report, if the scenario verifies
    #[arg(long, value_name = "ROLE", conflicts_with = "runs")]
    export: Option<String>,

    /// Print that machine as a picture
    #[arg(long, value_name = "FORMAT", requires = "export", conflicts_with = "json")]
    picture: Option<Picture>,

    /// Draw every state and transition, however many, and merge none
    #[arg(long, requires = "picture")]
    exact: bool,

    #[command(flatten)]
    bounds: Bounds,

    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
#[command(next_help_heading = "Bounds, in place of the scenario's")]
struct Bounds {
    /// Counters between each pair of agents: a number, or `unbounded`
    #[arg(long, value_name = "N")]
    counters: Option<Bound>,

    /// Proposals that each pair may make again
    #[arg(long, value_name = "N")]
    repeats: Option<Bound>,

    /// Points in one utterance
    #[arg(long, value_name = "N")]
    points: Option<Bound>,

    /// Instants at which deadlines may pass
    #[arg(long, value_name = "N")]
    deadlines: Option<Bound>,

    /// Any bound: also proposals, refusals, cancellations, withdrawals, or one of the scenario's own. May repeat
    #[arg(long = "bound", value_name = "NAME=N", value_parser = parse_bound)]
    named: Vec<(String, Bound)>,
}

#[derive(Args)]
#[command(next_help_heading = "Limits, past which the result is incomplete")]
struct Limits {
    /// States to keep
    #[arg(long, value_name = "N", default_value_t = Budget::default().states)]
    max_states: u32,

    /// Transitions to keep
    #[arg(long, value_name = "N", default_value_t = Budget::default().transitions)]
    max_transitions: u32,

    /// Utterances to try, compliant or not
    #[arg(long, value_name = "N", default_value_t = Budget::default().trials)]
    max_trials: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Picture {
    Svg,
    Mermaid,
}

#[derive(Serialize)]
struct Findings<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    goal: Option<&'a Listing>,
}

fn parse_bound(text: &str) -> Result<(String, Bound), &'static str> {
    let (name, most) = text.split_once('=').ok_or("write it as NAME=N, such as refusals=2")?;
    Ok((name.to_owned(), most.parse()?))
}

/// Hands on the error within, which is what the binary knows how to show.
fn unwrapped(error: VerifyError) -> anyhow::Error {
    match error {
        VerifyError::Refused(problems) => problems.into(),
        VerifyError::Engine(error) => error.into(),
        other => other.into(),
    }
}

impl Verify {
    pub fn run(self, screen: &mut Screen) -> Result<Verdict> {
        self.run_in(None, spondeo::Limits::default(), screen)
    }

    /// `loaded` is what to verify if no scenario is named, and `limits` hold if none is set.
    pub fn run_in(
        self,
        loaded: Option<ScenarioLoader>,
        limits: spondeo::Limits,
        screen: &mut Screen,
    ) -> Result<Verdict> {
        screen.use_json_if(self.json || self.export.is_some() && self.picture.is_none())?;
        let loader = self.scenario.as_ref().map(Scenario::named).or(loaded).context(
            "the loaded rules hold no scenario: say who takes part with `plays(Agent, Role).`, or name a scenario",
        )?;
        let loader = loader.limits(self.rules.limits_or(limits)).interrupted_by(screen.interrupt());
        let scenario = self.load(loader).map_err(unwrapped)?;
        scenario.warnings().try_for_each(|warning| screen.warn(warning, "\n"))?;
        let goal = self.runs.as_ref().map(|goal| Query::new(scenario.rules(), goal)).transpose()?;
        self.export.iter().try_for_each(|role| scenario.player(role).map(drop))?;
        let mut exploration = self.explore(&scenario).map_err(unwrapped)?;
        screen.go_on()?;
        let report = exploration.report();
        self.counterexample.iter().try_for_each(|path| save_counterexample(path, &report))?;
        let is_verified = matches!(report.outcome, Outcome::Verified | Outcome::VerifiedUpToClock);
        match &self.export {
            Some(role) if is_verified => self.export(&mut exploration, role, screen)?,
            Some(_) => {
                let mut words = Vec::new();
                render::report(&mut words, &report, None)?;
                screen.complain([&report], String::from_utf8(words)?.trim_end())?;
            }
            None => {
                let goal = goal.filter(|_| report.limit.is_none());
                let listing = goal.map(|goal| exploration.runs(&goal, self.most)).transpose().map_err(unwrapped)?;
                let goal = listing.as_ref();
                screen.show(Findings { report: &report, goal }, |out| render::report(out, &report, goal))?;
            }
        }
        match (report.outcome, &report.limit) {
            (Outcome::Incomplete, Some(limit)) => Err(anyhow!("incomplete: {limit}; {}", advice(limit))),
            _ => Ok(Verdict::finding_if(!is_verified)),
        }
    }

    fn load(&self, loader: ScenarioLoader) -> Result<Scenario, VerifyError> {
        let Bounds { counters, repeats, points, deadlines, named } = &self.bounds;
        let usual = [("counters", counters), ("repeats", repeats), ("points", points), ("deadlines", deadlines)];
        let bounds = usual.into_iter().filter_map(|(name, most)| Some((name, (*most)?)));
        let bounds = bounds.chain(named.iter().map(|(name, most)| (name.as_str(), *most)));
        let loader = bounds.fold(loader, |loader, (name, most)| loader.bound(name, most));
        self.rules.rules.iter().fold(loader, |loader, rules| loader.rules(rules)).load()
    }

    fn explore(&self, scenario: &Scenario) -> Result<Exploration, VerifyError> {
        let Limits { max_states: states, max_transitions: transitions, max_trials: trials } = self.limits;
        let spinner = ProgressBar::new_spinner();
        let show = |Progress { states, explored, transitions, trials }| {
            spinner.set_message(format!(
                "{explored} of {states} states explored, {transitions} transitions, {trials} trials"
            ));
        };
        let exploration = scenario.explore(Budget { states, transitions, trials, ..Budget::default() }, show);
        spinner.finish_and_clear();
        exploration
    }

    fn export(&self, exploration: &mut Exploration, role: &str, screen: &mut Screen) -> Result<()> {
        let machine = exploration.machine(role).map_err(unwrapped)?;
        let graph = || if self.exact { machine.exact_picture() } else { machine.picture() };
        let picture = match self.picture {
            // A table has no words: exporting one has chosen JSON.
            None => return Ok(screen.show(&machine, |_| Ok(()))?),
            Some(Picture::Mermaid) => graph().mermaid(),
            Some(Picture::Svg) => graph().svg().context("to draw this machine, tighten the bounds")?,
        };
        Ok(screen.write_all(picture.as_bytes())?)
    }
}

fn advice(limit: &Limit) -> &'static str {
    match limit {
        Limit::States(_) => "tighten the bounds, or raise --max-states",
        Limit::Transitions(_) => "tighten the bounds, or raise --max-transitions",
        Limit::Trials(_) => "tighten the bounds, or raise --max-trials",
        Limit::Clock { .. } => "let the clock reach it, with --bound clock=N",
        Limit::Engine(_) => "raise it with --limit NAME=NUMBER",
    }
}

fn save_counterexample(path: &Path, report: &Report) -> Result<()> {
    let Some((check, reason, transcript)) =
        report.failures().find_map(|(check, reason, it)| Some((check, reason, it?)))
    else {
        return Ok(());
    };
    // A transcript's paths start at its own folder.
    let is_elsewhere = path.parent().is_some_and(|folder| folder != Path::new(""));
    let locate = |name: &String| match BUILT_INS.iter().all(|(built_in, _)| built_in != name) && is_elsewhere {
        true => std::path::absolute(name).map(|path| path.to_string_lossy().into_owned()),
        false => Ok(name.clone()),
    };
    let rules = transcript.rules.iter().map(locate).collect::<Result<_, _>>()?;
    let transcript = Transcript { rules, ..transcript.clone() };
    let text = format!("% Claim: {}\n% But {}\n{transcript}", Escaped(&check.claim), Escaped(reason));
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
